// The messages of ABI 1. docs/abi.md says what each field means.
import type { Json, JsonObject } from "../../base/json.js";
import type { KubeObject } from "../../kube/objects.js";
import type { LabelSelector } from "../../kube/selectors.js";
import type { ServiceAccount } from "./plugin.js";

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
  cluster?: string;
  namespace?: string;
  name?: string;
  labelSelector?: string | LabelSelector;
  where?: JsonObject;
  select?: string[];
  owned?: boolean;
  optional?: boolean;
}

export type Headers = Record<string, string>;

/** For an endpoint that the operator grants as `pods`. */
export type PodRef = { namespace: string; name: string };

export interface HttpQuery {
  http: { endpoint: string; path: string; pod?: PodRef; headers?: Headers; maxAge?: number };
  optional?: boolean;
}

export type Query = ObjectQuery | HttpQuery | { outcomes: true } | { random: number };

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
  /** For the children, then the patches, then the deletes. */
  items: Outcome[] | null;
  /** Absent where the plan held none. */
  requests?: RequestOutcome[];
}

export interface RandomReply {
  base64: string;
}

export type Reply = ObjectsReply | HttpReply | OutcomesReply | RandomReply;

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
  | "DeletionsHeld";

export type Outcome = ObjectRef & { ok: boolean; reason?: OutcomeReason; message?: string };

export type OnRemoval = "delete" | "orphan";

export interface PlannedChild {
  object: KubeObject;
  cluster?: string;
  /** One child in each of these. `parsePlan` expands it, so the rest of the host never sees this key. */
  namespaces?: string[];
  keep?: boolean;
  createOnly?: boolean;
  createOnlyPaths?: string[];
  force?: boolean;
  adopt?: boolean;
  shared?: boolean;
  onRemoval?: OnRemoval;
  recreate?: boolean;
  /** By the Secret's key. */
  generate?: Record<string, { length?: number; characters?: string }>;
}

export type Target = ObjectRef & { uid?: string; resourceVersion?: string };

export interface PlannedPatch {
  target: Target;
  type?: "apply" | "merge" | "json";
  subresource?: string;
  body: Json;
}

export interface PlannedDelete {
  target: Target;
  propagation?: "Background" | "Foreground" | "Orphan";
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
  /** It neither waits for the requests before it, nor holds up those after it. */
  independent?: boolean;
  /** Seconds after a success, when it is sent again if it is still planned. */
  repeatAfter?: number;
}

export interface PlannedEvent {
  type?: "Normal" | "Warning";
  reason: string;
  message?: string;
}

export interface Plan {
  children?: PlannedChild[];
  status?: JsonObject;
  patches?: PlannedPatch[];
  deletes?: PlannedDelete[];
  requests?: PlannedRequest[];
  events?: PlannedEvent[];
  errors?: string[];
  requeueAfter?: number;
  hold?: boolean;
  executor?: ServiceAccount;
}
