// One object's recorded calls, and the rules for which of them matter.
import { jsonEqual } from "../../base/json.js";
import { isDeletion } from "../../engine/gate/hold-record.js";
import type { Outcome } from "../../engine/model/abi.js";
import type { CallTrace, WriteTrace } from "../../engine/model/observer.js";
import { identityOf } from "../../engine/model/scopes.js";
import type { HeldReply } from "./size-estimate.js";

const ALWAYS_KEPT_CALLS = 4;

export interface RecordedCall {
  readonly id: number;
  readonly history: History;
  trace: CallTrace;
  /** Absent once its request, reads, plan, logs and diffs have been dropped to make room. */
  detail?: { bytes: number; replies: HeldReply[] };
  /** The call whose inputs this one's are compared with. It is kept for that even after it has left the history. */
  previous?: RecordedCall;
  /** The later retries that went the same way, and were folded into this one. */
  repeats?: { count: number; lastAt: number };
}

/** One object's calls by one reconciler, oldest first. Never empty. */
export interface History {
  readonly key: string;
  readonly calls: RecordedCall[];
  /** A call that was given a secret has planned the object's status. This outlasts that call. */
  derivedStatus: boolean;
}

/** A child that the host keeps, or a delete that it holds, is no failure. */
export const stays = ({ reason }: Outcome): boolean => reason === "Kept" || reason === "DeletionsHeld";

const isRefused = (outcome: Outcome): boolean => !outcome.ok && !stays(outcome);

export function wentWrong({ result, errors, heldErrors = 0, outcomes }: CallTrace): boolean {
  return result === "failed" || errors.length > heldErrors || outcomes.some(isRefused);
}

/** Whether this call showed or made its object's end, so that it has not merely left a selector. */
export function sawDeletion({ result, departed, causes, object, ...trace }: CallTrace): boolean {
  const isItself = ({ action, target, refusal }: WriteTrace): boolean =>
    isDeletion({ action }) && !refusal && identityOf(target) === identityOf(object);
  if (result !== "gone") return trace.writes.some(isItself);
  return !departed || causes.some(({ type, change }) => type === "object" && change === "deleted");
}

/** Whether it wrote anything, in a cluster or to an outside service. */
export function acted(trace: CallTrace): boolean {
  return acceptedWrites(trace).length > 0 || Boolean(trace.requests?.length);
}

export function acceptedWrites({ writes }: CallTrace): WriteTrace[] {
  return writes.filter(({ refusal }) => !refusal);
}

export function problemOf({ message, errors, outcomes }: CallTrace): string | undefined {
  return message ?? errors[0] ?? outcomes.find(isRefused)?.message;
}

function isIdleRetry(trace: CallTrace): boolean {
  const { causes } = trace;
  return causes.length > 0 && causes.every(({ type }) => type === "retry") && !acted(trace);
}

/** Whether both are retries that wrote nothing and said the same. */
export function isRepeat(earlier: CallTrace, later: CallTrace): boolean {
  const keys = ["digest", "result", "message", "errors", "outcomes", "concerns", "logs"] as const;
  return isIdleRetry(later) && isIdleRetry(earlier) && keys.every((key) => jsonEqual(earlier[key], later[key]));
}

/** The call with which the object's present failure began, if it is failing. */
export function firstFailure({ calls }: History): RecordedCall | undefined {
  const finished = calls.filter(({ trace }) => trace.result !== "waiting");
  const last = finished.at(-1)?.trace;
  if (!last || !wentWrong(last)) return undefined;
  // A retry may word the same failure differently, but is never its cause.
  let first: RecordedCall | undefined;
  for (const call of finished.toReversed()) {
    if (!wentWrong(call.trace)) break;
    if (first && !isIdleRetry(first.trace) && problemOf(call.trace) !== problemOf(first.trace)) break;
    first = call;
  }
  return first;
}

/** Calls that wrote nothing must not push out the one that explains the last write, or the present failure. */
export function leastInformative(history: History): RecordedCall {
  const failure = firstFailure(history);
  const candidates = history.calls.slice(0, -ALWAYS_KEPT_CALLS).filter((call) => call !== failure);
  return candidates.find(({ trace }) => !acted(trace)) ?? candidates[0]!;
}
