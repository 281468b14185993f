// Decides what becomes of a child that its owner no longer has a use for. The gate then says whether a delete may go.
import type { CachedObject } from "../cache/cached-object.js";
import type { PlannedChild, PlannedDelete } from "../model/abi.js";
import { isStripped, type Mark, referenceOf } from "../ownership/marks.js";
import type { OwnerState, Protection } from "../ownership/owner.js";
import { isProved, ownerKindOf, ownershipOf } from "../ownership/verdict.js";
import type { Contents, RemovalIntent, Tie, Write } from "./change-set.js";
import { isContainer } from "./containers.js";
import { defaultRemoval, printChild } from "./content.js";
import { contentHash } from "./fields/create-only-paths.js";
import { release, writeMark } from "./ownership-patches.js";

/** It names the version that was judged, so that it cannot hit an object that has changed hands since. */
export function deleteOf(
  { uid, resourceVersion }: CachedObject,
  { propagation = "Background", evict }: Omit<PlannedDelete, "target"> = {},
): Write {
  // The server spends a disruption budget before it checks a version, so an eviction that named one could waste it.
  const options = { propagationPolicy: propagation, preconditions: evict ? { uid } : { uid, resourceVersion } };
  return {
    action: evict ? "evict" : "delete",
    type: "delete",
    body: { apiVersion: "v1", kind: "DeleteOptions", ...options },
  };
}

/** Whether the child is shared, and one of its owners would delete it if it were the last. */
export const lastOwnerDeletes = ({ marks }: CachedObject): boolean =>
  marks.length > 1 && marks.some(({ value }) => value.onRemoval === "delete");

/** Why an object is to be released where its owner lets go of it, and not deleted, if so. */
export function whyReleased(live: CachedObject, mark: Mark, state: OwnerState): string | undefined {
  if (mark.value.onRemoval === "orphan") return "its plan said that it is never to be deleted";
  if (state === "living") return undefined;
  if (mark.value.takenOver && mark.value.retain) return "the cluster that first made this Secret may still need it";
  return isStripped(live, mark) ? "its owner reference was removed, as --cascade=orphan does" : undefined;
}

/** The write that deletes or releases a child, if it is the owner's and nothing else is removing it. */
export function decideRemoval(
  { owner, observed, holds, orphans }: Tie & Contents & Protection,
  live: CachedObject,
): Write | undefined {
  const { verdict, mark } = ownershipOf(live, owner, observed);
  // The host puts back a mark that it knew, but deletes nothing by it: someone may have taken it off to keep the child.
  if (verdict !== "owned" || !live.marks.some(({ id }) => id === owner.id)) return undefined;
  const namedBy = (observed?.uid === live.uid && observed.ownerUid) || owner.orphanedBy;
  const isOfSuccessor = owner.state === "living" && referenceOf(live, mark)?.uid === owner.uid;
  const wasOrphaned =
    owner.orphanedBy !== undefined && (owner.orphans || (namedBy === owner.orphanedBy && !isOfSuccessor));
  const isSpared = holds || orphans || wasOrphaned || whyReleased(live, mark, owner.state);
  // Even a mark without proof keeps the object: its owner may be about to take it back.
  if (isSpared || live.marks.length > 1) return release(live, mark, owner);
  // The garbage collector is at work on it already.
  if (live.terminating || (owner.state === "gone" && referenceOf(live, mark))) return undefined;
  return deleteOf(live);
}

/** The write that keeps a child from its owner's deletes or from the garbage collector, and changes nothing else. */
export function decideOrphaning(intent: RemovalIntent, live: CachedObject): Write | undefined {
  const ownership = ownershipOf(live, intent.owner, intent.observed);
  if (!isProved(ownership) || live.terminating) return undefined;
  const { mark } = ownership;
  const isSpared = intent.orphans || intent.holds || intent.inDoubt;
  const reference = isSpared ? referenceOf(live, mark) : undefined;
  const onRemoval = intent.orphans ? "orphan" : mark.value.onRemoval;
  // A retained Secret goes with its owner, so no finalizer need wait for that.
  const retain =
    mark.value.retain || ((intent.owner.state === "living" ? intent.retain : undefined) ?? mark.value.retain);
  if (!reference && onRemoval === mark.value.onRemoval && retain === mark.value.retain) return undefined;
  const unreferenced = isSpared && { referenced: undefined, kind: ownerKindOf(live, mark) };
  const value = { ...mark.value, onRemoval, retain, ...unreferenced };
  return writeMark(live, { id: mark.id, value }, reference && live.references.filter((other) => other !== reference));
}

/** Why `live` may not be deleted to make way for a child whose change the server refuses as immutable, if so. */
export function whyNotRecreate({ owner }: Tie, live: CachedObject, child?: PlannedChild): string | undefined {
  const mark = live.ownedBy(owner.id) && ownershipOf(live, owner).mark!.value;
  if (child?.shared || live.marks.length > 1) return "it is shared";
  if (isContainer(live)) return "replacing it would delete all that is in it, which only a plan's `deletes` may";
  if (!mark) return "it was not made or adopted by this owner";
  if (mark.retain && child && child.onRemoval !== "delete") return "no plan could bring its content back";
  if (child && (child.onRemoval ?? defaultRemoval(live)) === "orphan") return "it is to be orphaned";
  if (decideRemoval({ owner }, live)?.type !== "delete") return "this owner may not delete it";
  // The new one would differ from the plan just as this one does, and be deleted in its turn.
  return child && mark.hash === contentHash(child, printChild(child.object)) ? "its plan has not changed" : undefined;
}
