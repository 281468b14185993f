// What the engine tells those who watch it: metrics, the recorder, `dev`, `diff` and the fixture harness.
import type { FailureKind, GuestLog } from "../../sandbox/sandbox.js";
import type { ObjectRef, Outcome, PlannedEvent, PlannedMetric, PlannedRequest, RequestOutcome } from "./abi.js";
import type { WriteError } from "./errors.js";
import type { Operation, Verdict } from "./hooks.js";
import type { AdmissionHook, PluginHealth } from "./plugin.js";

/** Why an object was reconciled. */
export interface Cause {
  type: "start" | "object" | "read" | "child" | "outcomes" | "rights" | "source" | "requeue" | "retry";
  /** The object whose change it was. */
  object?: ObjectRef;
  /** A watch with a selector cannot tell an object that is made or deleted from one whose labels changed. */
  change?: "added" | "changed" | "deleted" | "selected" | "unselected";
  /** For `read`: the query whose answer changed. */
  query?: string;
}

export interface ReadTrace {
  query: string;
  reply: string;
  /** The reply holds Secrets, random bytes or what a sensitive endpoint said. */
  sensitive: boolean;
}

export interface WriteTrace {
  action: "create" | "update" | "delete" | "evict" | "mark" | "release" | "status" | "patch" | "finalizer";
  target: ObjectRef;
  /** For a patch through `scale`, `approval` and the like. */
  subresource?: string;
  /** The object as plugins see it, in JSON, before and after the write. */
  before?: string;
  after?: string;
  refusal?: Pick<WriteError, "reason" | "message">;
}

/** A request of a plan that was due. In a preview it has no outcome, since none is sent. Its bodies are raw. */
export interface RequestTrace {
  request: PlannedRequest;
  outcome?: RequestOutcome;
  /** As its endpoint says. */
  sensitive: boolean;
}

/** One exchange with an outside service, for a read or for a request. Without an answer it has no `status`. */
export interface ExchangeTrace {
  plugin: string;
  endpoint: string;
  method: string;
  status?: number;
  ms: number;
  /** It was with the issuer of the endpoint's tokens. */
  signIn?: boolean;
}

/** Something that keeps an object from being in sync, other than an error. */
export interface Concern {
  type: "held" | "warning" | "waiting";
  reason: string;
  message: string;
  /** The message is wholly the plugin's. */
  byPlugin?: boolean;
}

/**
 * Why an object's last reconcile may no longer say how it stands. `stopped`: its plugin does not run. `blocked`: it
 * cannot reconcile just now. `unselected`: it no longer has the object. `queued`: another reconcile is due.
 */
export type Staleness = "stopped" | "blocked" | "unselected" | "queued";

/**
 * One reconcile of one object. `request`, `reads`, `plan` and the writes' objects are raw, and may hold Secrets.
 * Every message, log and event has had known secret values removed.
 */
export interface CallTrace {
  plugin: string;
  digest: string;
  reconciler: string;
  serial?: boolean;
  object: ObjectRef;
  causes: Cause[];
  /** Milliseconds since the epoch. */
  startedAt: number;
  queuedMs: number;
  /** Time in the sandbox. */
  callMs: number;
  totalMs: number;
  /** The module's memory at the end of the call. */
  memoryBytes?: number;
  /**
   * `applied`: there was a plan; `errors` and `outcomes` say how it went.
   * `waiting`: dropped until something is known. `failed`: no usable plan.
   * `gone`: no call, since the object was deleted or left `for`; there may be writes.
   */
  result: "applied" | "waiting" | "failed" | "gone";
  /** For `gone`: it exists, and has left `for`; or it may, since the host had no need to ask. */
  departed?: "yes" | "maybe";
  /** For `waiting` and `failed`. */
  message?: string;
  /** `scope`: a read or write outside the manifest. `plan`: a malformed plan or query. */
  failure?: FailureKind | "scope" | "plan";
  /** The call was given a Secret, random bytes or sensitive config. */
  sensitive: boolean;
  request?: string;
  reads: ReadTrace[];
  plan?: string;
  logs: GuestLog[];
  writes: WriteTrace[];
  requests?: RequestTrace[];
  /** Children, patches and status that needed no write. */
  skippedWrites: number;
  outcomes: Outcome[];
  /** The plan's own errors, then the host's. Any of them means a retry. */
  errors: string[];
  /** How many of `errors` are deletes that wait for approval. */
  heldErrors?: number;
  /** Not for an observer that only counts. */
  concerns?: Concern[];
  /** The events that this reconcile sent, the host's warnings included. */
  events: Required<PlannedEvent>[];
  requeueAfter?: number;
  /** The object is in a write loop, and its next reconcile is held back this long. */
  slowedMs?: number;
}

/** One of a plan's `metrics`, masked, and with the host's labels. */
export type Gauge = Required<PlannedMetric>;

/**
 * One call of a hook. `reconciler` is the hook's name, `plan` its output, and `object` may have an empty name. It has
 * no causes and no writes. `result` is `applied` wherever there was a sound output, and otherwise `failed`.
 */
export interface HookTrace extends CallTrace {
  hook:
    | {
        type: AdmissionHook["type"];
        operation: Operation;
        user: string;
        dryRun: boolean;
        /** False under `mode: Warn`. */
        enforced: boolean;
        /** `message` has the text of a denial or a failure. */
        verdict: Verdict["result"];
        warnings: string[];
        /** The JSON pointers of what it changed. */
        changed: string[];
      }
    | { type: "convert"; to: string; verdict: "converted" | "failed" };
}

export interface EngineObserver {
  /** It has no use for the objects in a call's writes. */
  onlyCounts?: boolean;
  call?(trace: CallTrace): void;
  hook?(trace: HookTrace): void;
  exchange?(trace: ExchangeTrace): void;
  health?(plugin: string, health: PluginHealth): void;
  /** A rehearsal's calls, with the writes that the running version would not make. None unless some need approval. */
  upgrade?(plugin: string, traces: CallTrace[], revision: string): void;
  removed?(plugin: string): void;
}

export interface QueueReport {
  depth: number;
  active: number;
  /** The most that may be active just now. */
  limit: number;
  adds: number;
  retries: number;
  unfinishedMs: number;
  longestRunningMs: number;
}

export interface EngineReport {
  plugins: {
    name: string;
    health: PluginHealth;
    reconcilers: { name: string; objects: number; queue: QueueReport }[];
  }[];
  caches: { cluster: string; apiVersion: string; kind: string; scope: string; objects: number; silentMs: number }[];
  reviews: { entries: number; hits: number; misses: number };
}
