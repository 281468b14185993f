// The messages of ABI 1. docs/abi.md has the rules. Authors in TypeScript see the doc comments in their editors.
import type { Json, JsonObject } from "../../base/json.js";
import type { KeyAlgorithm, KeyPair } from "../../base/keys.js";
import type { KubeObject } from "../../kube/objects.js";
import type { LabelSelector } from "../../kube/selectors.js";

export interface ObjectRef {
  cluster?: string;
  apiVersion: string;
  kind: string;
  namespace?: string;
  name: string;
}

export interface Request {
  reconciler: string;
  object: KubeObject;
  config: JsonObject;
  now: string;
}

export interface ObjectQuery {
  apiVersion: string;
  kind: string;
  /** A connection's name. The default is the home cluster. */
  cluster?: string;
  namespace?: string;
  name?: string;
  /** Text as for `kubectl -l`, or a LabelSelector. */
  labelSelector?: string | LabelSelector;
  /** Paths, and the values that they must have, as in `{ ".spec.secretName": "tls" }`. The host indexes them. */
  where?: JsonObject;
  /** The paths to reply with, beside each object's identity. A change to any other wakes nothing. */
  select?: string[];
  /** Keeps only the reconciled object's children. */
  owned?: boolean;
  optional?: boolean;
}

/** HTTP headers, by name. */
export type Headers = Record<string, string>;

/** For an endpoint that the operator grants as `pods`. */
export type PodRef = { namespace: string; name: string };

export interface HttpQuery {
  http: {
    endpoint: string;
    path: string;
    pod?: PodRef;
    headers?: Headers;
    /** Seconds until the host fetches it again. The default is 300. */
    maxAge?: number;
  };
  optional?: boolean;
}

/** The one host function that the engine answers. */
export interface KeyQuery {
  function: { name: "crypto.generateKey"; algorithm: KeyAlgorithm };
}

export type Query = ObjectQuery | HttpQuery | KeyQuery | { outcomes: true } | { random: number };

/** The objects that a read found. `served` is false if the cluster lacks the kind, and `error` says why a read failed. */
export interface ObjectsReply {
  items: KubeObject[];
  served: boolean;
  resource?: string;
  namespaced?: boolean;
  error?: string;
}

/** It has `body` or `base64`. Header names are in lower case. */
export interface HttpResponse {
  status: number;
  headers: Headers;
  body?: string;
  base64?: string;
}

/** `error` is for an optional query that has no answer. */
export type HttpReply = HttpResponse | { error: string };

/**
 * `ok` says that the service answered with 2xx, or a DELETE with 404 or 410. Without an answer there is `error`.
 * `recorded`: it succeeded before a restart, and only its `status` is still known.
 */
export type RequestOutcome = { name: string; ok: boolean; error?: string; recorded?: boolean } & Partial<HttpResponse>;

export interface OutcomesReply {
  generation: number | null;
  /** For the children, then the patches, then the deletes, then the children that were left out and stay. */
  items: Outcome[] | null;
  /** Absent if the plan had no requests. */
  requests?: RequestOutcome[];
}

export interface RandomReply {
  base64: string;
}

export type Reply = ObjectsReply | HttpReply | OutcomesReply | RandomReply | { value: KeyPair } | { error: string };

/** Why a write did not happen. The page on the ABI explains each. */
export type OutcomeReason =
  | "ExecutorDenied"
  | "Escalation"
  | "Forbidden"
  | "Conflict"
  | "NotOwned"
  | "NotServed"
  | "Invalid"
  | "Unavailable"
  | "DisruptionBudget"
  | "DeletionsHeld"
  | "Kept";

/** What became of one child, patch or delete. */
export type Outcome = ObjectRef & { ok: boolean; reason?: OutcomeReason; message?: string };

/** What happens to a child that is no longer wanted: it is deleted, or left in place. */
export type OnRemoval = "delete" | "orphan";

export interface PlannedChild {
  object: KubeObject;
  /** A connection's name. The default is the home cluster. */
  cluster?: string;
  /** Makes it one child in each of these, in place of its own namespace. Its content is in the plan only once. */
  // `parsePlan` expands it, so the rest of the host never sees this key.
  namespaces?: string[];
  /** Spares it from removal without writing it. */
  keep?: boolean;
  /** Once it exists, its content is left alone. */
  createOnly?: boolean;
  /** Fields that are only set at creation, such as ".spec.replicas". */
  createOnlyPaths?: string[];
  /** False reports a conflict instead of taking another manager's fields. */
  force?: boolean;
  /** Takes over an existing object, unless another owner or controller has it. */
  adopt?: boolean;
  /** It may have several owners, if all say so, and goes with the last. */
  shared?: boolean;
  /** Only Namespaces, CRDs, PersistentVolumes and their claims are orphaned by default. */
  onRemoval?: OnRemoval;
  /** Deletes it and creates it again where the server refuses a change as immutable. */
  recreate?: boolean;
  /** Keys of a Secret that the host fills at random, once: by default with 24 letters and digits. */
  generate?: Record<string, { length?: number; characters?: string }>;
}

export type Target = ObjectRef & { uid?: string; resourceVersion?: string };

export interface PlannedPatch {
  target: Target;
  /** The default is "apply". A JSON patch needs a `test`, or the target's `resourceVersion`. */
  type?: "apply" | "merge" | "json";
  /** "status", or one that the manifest's scope lists, such as "scale". */
  subresource?: string;
  body: Json;
}

export interface PlannedDelete {
  target: Target;
  propagation?: "Background" | "Foreground" | "Orphan";
  /** Evicts a Pod, and tries again while a disruption budget refuses. */
  evict?: boolean;
}

export interface PlannedRequest {
  name: string;
  endpoint: string;
  method: string;
  path: string;
  pod?: PodRef;
  headers?: Headers;
  body?: string;
  /** It neither waits for the requests before it, nor makes those after it wait. */
  independent?: boolean;
  /** Seconds after a success, when it is sent again if it is still planned. */
  repeatAfter?: number;
}

export interface PlannedEvent {
  type?: "Normal" | "Warning";
  reason: string;
  message?: string;
}

/** A gauge, which the host serves as `reconcilium_custom_NAME`. */
export interface PlannedMetric {
  /** Letters, digits and underscores. */
  name: string;
  value: number;
  /** The host adds `plugin`, `reconciler`, and the object's `namespace` and `name`. */
  labels?: Record<string, string>;
  help?: string;
}

export interface Plan {
  children?: PlannedChild[];
  status?: JsonObject;
  patches?: PlannedPatch[];
  /** Objects to delete or evict: those in the manifest's `deletes`, or children of its own. */
  deletes?: PlannedDelete[];
  /** Writes to outside services, which are sent in order. */
  requests?: PlannedRequest[];
  /** Events about the object. Each is sent if the last plan did not have it. */
  events?: PlannedEvent[];
  /** All of the object's gauges. Those of its last plan go. */
  metrics?: PlannedMetric[];
  /** The plan is still applied, but nothing is deleted, and the call is made again with back-off. */
  errors?: string[];
  /** Seconds until another call, even if nothing changes. */
  requeueAfter?: number;
  /** Keeps the finalizer on a terminating object. */
  hold?: boolean;
  /** Children that the plan leaves out go even if it only warns, or if their replacements are refused. */
  prune?: boolean;
  /** A service account that must also be allowed every child, patch and delete. */
  executor?: { namespace: string; name: string };
}
