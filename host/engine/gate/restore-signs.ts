// What a child's mark shows of a restore of its owner's cluster.
import type { CachedObject } from "../cache/cached-object.js";
import type { ChangeSet, DeleteIntent, Intent, RemovalIntent } from "../diff/change-set.js";
import { incarnationIn, isSuccessor } from "../ownership/marks.js";
import { hasGoneBack, isFromOtherHub, wasSeenToEnd } from "../ownership/owner.js";
import { ownerSeenAt } from "../ownership/proof.js";
import { ownershipOf } from "../ownership/verdict.js";

export type Doubt = "ownerMissing" | "ownerReplaced";

/** A rebuilt, restored or swapped cluster looks as if its owners had been deleted or edited. */
export function doubtedOwner(intent: Intent, live: CachedObject): Doubt | undefined {
  const { owner, observed } = intent as RemovalIntent | DeleteIntent;
  const { mark } = ownershipOf(live, owner, observed);
  const seen = observed?.uid === live.uid ? observed : undefined;
  if (!mark?.value.cluster) return undefined;
  // The owner that last had this child as it wanted it.
  const named = mark.value.ownerUid ?? seen?.ownerUid;
  const before = { ...incarnationIn(mark.value), uid: named ?? owner.formerUid };
  // Failing that, only its age tells it from a later one of its name.
  const bornAt = owner.state === "gone" ? owner.lastCreatedAt : owner.formerUid ? undefined : owner.createdAt;
  const isYounger = !named && (bornAt ?? 0) > ownerSeenAt(live, mark);
  const isLost = owner.state === "gone" && !wasSeenToEnd(owner, owner.formerUid);
  if (wasSeenToEnd(owner, before.uid) && !isYounger && !isLost) return undefined;
  if (owner.state === "gone") return "ownerMissing";
  return isYounger || isSuccessor(owner, before) || (seen && hasGoneBack(owner, seen)) ? "ownerReplaced" : undefined;
}

/** A child whose mark shows a restore. */
interface Sign {
  uid: string;
  /** Its mark is about to be rewritten. */
  isListed: boolean;
  /** The owner itself has gone back, and is not another of its name. */
  isSameOwner: boolean;
}

export function signsOfRestore({ state, changes, unlisted = [] }: ChangeSet): Sign[] {
  const written = changes.flatMap(({ intent, write }) => (write && intent?.step === "child" ? intent : []));
  return (state === "living" ? [...written, ...unlisted] : []).flatMap((intent) => {
    const { live, owner, step } = intent;
    if (!live || live.terminating || !owner.name.cluster) return [];
    if (!doubtedOwner(intent, live) && !live.marks.some((mark) => isFromOtherHub(mark, owner))) return [];
    return {
      uid: live.uid,
      isListed: step === "child",
      isSameOwner: live.ownedBy(owner.id)?.value.ownerUid === owner.uid,
    };
  });
}
