import type { JsonObject } from "../../base/json.js";
import type { KeyAlgorithm, KeyPair } from "../../base/keys.js";
import type { KubeObject } from "../../kube/objects.js";
import type { LabelSelector } from "../../kube/selectors.js";
import type { Guest } from "../../sandbox/sandbox.js";
import type { Endpoint } from "./http.js";

/** The name of the home cluster wherever a cluster is named. */
export const HOME = "";

export interface Scope {
  apiVersion: string;
  kind: string;
  cluster?: string;
  namespace?: string;
  name?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export const SINGLETON = { apiVersion: "reconcilium.dev/v1alpha1", kind: "Plugin" };

export interface Reconciler {
  name: string;
  for: Scope & { select?: string[] };
  finalizer?: string;
  /** Its one object is the Plugin's identity, which no server is asked for. `for` is then SINGLETON. */
  singleton?: boolean;
  /** Its objects are in one shard with those of the plugin's other serial reconcilers. */
  serial?: boolean;
  /** Its name in the manifest, which the module is told, where `kinds` made several reconcilers of that one. */
  handler?: string;
}

/** The scopes that the host watches. An admission hook's `for` is not among them. */
export function scopesOf(
  plugin: Pick<PluginDefinition, "reconcilers" | "reads" | "owns" | "patches" | "deletes">,
): Scope[] {
  const { reconcilers, reads, owns, patches, deletes = [] } = plugin;
  return [...reconcilers.flatMap((it) => (it.singleton ? [] : it.for)), ...reads, ...owns, ...patches, ...deletes];
}

export interface PatchScope extends Scope {
  /** Besides `status`, which every scope has. */
  subresources?: string[];
}

export interface AdmissionHook {
  name: string;
  type: "mutate" | "validate";
  for: Pick<Scope, "apiVersion" | "kind" | "namespace" | "labelSelector">;
  operations: ("CREATE" | "UPDATE" | "DELETE")[];
}

/** The operator's grant. */
export interface AdmissionSettings {
  mode: "Enforce" | "Warn";
  failurePolicy: "Fail" | "Ignore";
  namespaceSelector?: LabelSelector;
}

export interface Conversion {
  name: string;
  group: string;
  kind: string;
}

/** Names a service account. */
export type ServiceAccount = { namespace: string; name: string };

/** All that the engine needs to run a plugin. Its scopes are valid, and hold no `${key}` any more. */
export interface PluginDefinition {
  name: string;
  /** `sha256:…` of the module. */
  digest: string;
  /** A checksum of the module and its settings, which tells this version from others and reveals neither. */
  revision?: string;
  guest: Guest;
  config: JsonObject;
  /** The paths in `config` whose schema says `writeOnly`. */
  sensitiveConfig: string[][];
  /** Absent: the host's own permissions. */
  serviceAccount?: ServiceAccount;
  reconcilers: Reconciler[];
  reads: Scope[];
  owns: Scope[];
  patches: PatchScope[];
  deletes?: Scope[];
  endpoints?: Endpoint[];
  admission?: AdmissionSettings & { hooks: AdmissionHook[] };
  conversions?: Conversion[];
  /** To be applied before its reconcilers start. Absent under `spec.crds: Skip`. */
  crds?: KubeObject[];
}

export const revisionOf = ({ revision, digest }: PluginDefinition): string => revision ?? digest;

/** What a new version needs approval for. */
export type Approval = "Deletes" | "Changes" | "Never";

export interface HoldSettings {
  approval?: Approval;
  /** The most deletes in ten minutes. Undefined: no limit. */
  limit?: number;
  /** The tokens that an operator has approved. */
  approvals: string[];
}

/** What waits for approval, as a Plugin's status has it. */
export type Held = {
  token: string;
  deletions: number;
  /** Of an upgrade: its other writes, and the objects that it fails on. */
  changes?: number;
  failures?: number;
  examples: string[];
  /** `namespace/name` of the ConfigMap that lists it all. */
  configMap: string;
};

/** `Loading` passes by itself; a `Waiting` plugin's message says what to fix. */
export type PluginHealth =
  | { state: "Ready" }
  | { state: "Loading"; message: string }
  | {
      state: "Waiting";
      reason:
        | "NotServed"
        | "Forbidden"
        | "Unavailable"
        | "SignInFailed"
        | "InvalidManifest"
        | "CallsFailing"
        | "DeletionsHeld";
      message: string;
      held?: Held;
    };

export type Waiting = Extract<PluginHealth, { state: "Waiting" }>;

export const waiting = (reason: Waiting["reason"], message: string): Waiting => ({ state: "Waiting", reason, message });

/** The shard key of the work that one replica does for all. */
export const LEADER_KEY = "";

/** `key` is `namespace/name`, or `name`. Every release must agree on this, or two replicas would reconcile one object. */
export function shardKeyOf(plugin: string, { name, serial }: Pick<Reconciler, "name" | "serial">, key: string): string {
  return serial ? plugin : `${plugin}/${name}/${key.includes("/") ? key : `/${key}`}`;
}

/** Which objects this replica may reconcile. */
export interface ShardAssignment {
  /** Asked before each call and again just before each write, so it must be cheap and check its own deadline. */
  isAssigned(key: string): boolean;
}

export type Random = (count: number) => Uint8Array;

export interface KeyRequest {
  algorithm: KeyAlgorithm;
  /** How many keys the call has asked for before this one. */
  position: number;
  plugin: string;
  signal?: AbortSignal;
}

export type KeySource = (request: KeyRequest) => Promise<KeyPair>;
