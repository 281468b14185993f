// When an object is reconciled again, though nothing that it reads has changed.
import type { ObjectState } from "../state/object-state.js";
import type { Finished, StepError } from "./outcomes.js";
import type { WorkQueue } from "./workqueue.js";

const SOONEST_REQUEUE_MS = 100;
// How often in a row a reconcile that ran on a stale object is repeated without back-off.
const IMMEDIATE_REPEATS = 3;
// A dependency enqueues the object when these pass, so a timer would add nothing.
const WATCHED_REASONS: StepError["reason"][] = ["ExecutorDenied", "NotServed", "DeletionsHeld"];

function needsRetry({ result, call, plan, errors, cancelled }: Finished): boolean {
  // After a short gap in its Lease, this replica may have the object again by now.
  if (cancelled || result === "failed" || call?.queries.needsRetry || plan?.errors?.length) return true;
  return errors.some(({ reason }) => !WATCHED_REASONS.includes(reason));
}

export function scheduleNext(queue: WorkQueue<string>, state: ObjectState, finished: Finished, depth: number): void {
  const { stale, self, result, requeueAfter } = finished;
  state.staleRuns = stale ? state.staleRuns + 1 : 0;
  const repeatsAtOnce = state.staleRuns <= IMMEDIATE_REPEATS;
  if (stale && repeatsAtOnce) state.enqueue({ type: "object", object: self.ref, change: "changed", depth });
  if (needsRetry(finished) || !repeatsAtOnce)
    queue.retry(state.key, ++state.failures, () => state.noteTrigger({ type: "retry" }));
  else if (result !== "waiting") state.failures = 0;
  if (requeueAfter === undefined) return;
  const delayMs = Math.max(requeueAfter * 1000, SOONEST_REQUEUE_MS);
  queue.addAfter(state.key, delayMs, () => state.noteTrigger({ type: "requeue" }));
}
