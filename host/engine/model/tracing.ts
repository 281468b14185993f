// What the engine tells a tracer. No message, query, path or body is among it, since any of those may hold a secret.
import type { ObjectRef } from "./abi.js";
import type { CallTrace, Cause, WriteTrace } from "./observer.js";

/** One request that is under way. */
export interface RequestSpan {
  /** The W3C header that makes the server's spans children of this one. */
  traceparent: string;
  /** `code` is the HTTP status, where that is known. */
  end(ok: boolean, code?: number): void;
}

export interface ReconcileSpan {
  /** Call the result when the call has ended. */
  call(): (result: "output" | "waiting" | "failed" | "cancelled") => void;
  write(action: WriteTrace["action"], method: string, target: ObjectRef): RequestSpan;
  /** A plan's requests go in the background, so this may come after `end`. */
  exchange(endpoint: string, method: string): RequestSpan;
  /** A reconcile that was cancelled before it wrote has no trace. */
  end(
    trace?: Pick<CallTrace, "object" | "result" | "failure" | "queuedMs" | "callMs" | "skippedWrites">,
    failed?: boolean,
  ): void;
}

export type Tracer = (plugin: string, reconciler: string, causes: Cause[]) => ReconcileSpan;
