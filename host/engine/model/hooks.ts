// Admission and conversion hooks: the messages of ABI 1, and what comes of a call. docs/webhooks.md has the rules.
import type { JsonObject } from "../../base/json.js";
import { groupOf, type KubeObject } from "../../kube/objects.js";
import type { PatchOperation } from "../../kube/patches.js";
import type { AdmissionHook } from "./plugin.js";

/** The kind of write that an admission hook is asked about. */
export type Operation = AdmissionHook["operations"][number];

/** Who is making a write. */
export type UserInfo = { username?: string; uid?: string; groups?: string[]; extra?: Record<string, string[]> };

/** One write, as the API server shows it to a webhook. */
export interface Admission {
  operation: Operation;
  /** Null for DELETE. With `generateName` it may have no name yet. */
  object: KubeObject | null;
  /** Null for CREATE. */
  oldObject: KubeObject | null;
  userInfo: UserInfo;
  dryRun: boolean;
}

export interface AdmissionRequest extends Admission {
  admission: string;
  config: JsonObject;
  now: string;
}

export interface AdmissionOutput {
  /** The message for the user. */
  deny?: string;
  warnings?: string[];
  /** The whole object, from a hook of type `mutate`. */
  object?: KubeObject;
}

export interface ConversionRequest {
  conversion: string;
  object: KubeObject;
  /** An apiVersion. */
  to: string;
  config: JsonObject;
}

export type ConversionOutput = { object: KubeObject } | { error: string };

/** What a hook said. `mode` and `failurePolicy` have not been applied to it, and its texts hold no secret value. */
export type Verdict = { warnings: string[] } & (
  | { result: "allowed" }
  | { result: "changed"; object: KubeObject; patch: PatchOperation[] }
  | { result: "denied" | "failed"; message: string }
);

export interface HookName {
  plugin: string;
  hook: string;
}

// Whoever repairs a cluster or a plugin needs these, and the host asks for reviews while it answers a hook.
const EXEMPT_GROUPS = [
  "admissionregistration.k8s.io",
  "authentication.k8s.io",
  "authorization.k8s.io",
  "coordination.k8s.io",
];

/** Whether no admission hook may be for this kind. */
export function isExemptKind({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  const group = groupOf(apiVersion);
  return EXEMPT_GROUPS.includes(group) || (group === "reconcilium.dev" && kind === "Plugin");
}
