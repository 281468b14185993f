// When a terminating owner's finalizer may come off.
import type { CachedObject } from "../cache/cached-object.js";
import type { Progress, RemovalIntent, Result, Step } from "../diff/change-set.js";
import { isContainer, isInside } from "../diff/containers.js";
import { LAST_PRUNES } from "../diff/diff.js";
import { whyReleased } from "../diff/removal.js";
import type { OutcomeReason } from "../model/abi.js";
import type { WriteError } from "../model/errors.js";
import { referenceOf } from "../ownership/marks.js";

const PENDING: OutcomeReason[] = ["Unavailable", "Forbidden", "DisruptionBudget", "DeletionsHeld"];

/** Whether a terminating owner's failed write may yet go through. Any other must not keep its finalizer on for good. */
export function isPending(step: Step, { reason, cause }: WriteError): boolean {
  // A child and a status are about to go, so only a missing permission makes a refused update worth waiting for.
  const isMoot = (step === "child" || step === "status") && reason === "Forbidden" && cause !== "rbac";
  // What is held for another owner stays held when this one has gone.
  return PENDING.includes(reason) && !isMoot && cause !== "heldForOthers";
}

/** Whether any later host would leave the child too. A release that the server will never take is then not waited for. */
function staysAnyway({ owner, holds }: RemovalIntent, live: CachedObject, { reason, cause }: WriteError): boolean {
  const mark = live.ownedBy(owner.id);
  if (!mark || referenceOf(live, mark) || cause === "stale") return false;
  return (
    whyReleased(live, mark, "gone") !== undefined ||
    (reason !== "Kept" && (holds !== undefined || live.marks.length > 1))
  );
}

/** Whether a terminating owner's cleanup is done up to this phase. Taking its finalizer off is the last change. */
export function isCleanedUp({ results, requestsPending }: Progress, next: number): boolean {
  const isDone = ({ change: { intent, step, phase }, live, error }: Result): boolean => {
    if (phase >= next || error?.cause === "heldForOthers") return true;
    if (intent?.step === "prune" && live && error && staysAnyway(intent, live, error))
      return !isPending("child", error);
    if (error?.cause === "stale" || (error && (step === "orphan" || step === "prune"))) return false;
    if (error) return step === "status" || !isPending(step, error);
    // A dropped child that is terminating is still waited for, unless it is waiting for its owner.
    if (intent?.step !== "prune" || phase === LAST_PRUNES || !live?.ownedBy(intent.owner.id)) return true;
    return live.terminating && isContainer(live) && isInside(results.at(-1)!.change.ref, intent.ref, live.object);
  };
  return !requestsPending && results.every(isDone);
}
