// From a planned child and the live object to the one write that comes next.
import { jsonEqual, member } from "../../base/json.js";
import type { OwnerReference } from "../../kube/objects.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { PlannedChild } from "../model/abi.js";
import { isWriteError, writeError } from "../model/errors.js";
import { isSecret, matchesSelectors } from "../model/scopes.js";
import { type Claim, claimFor } from "../ownership/claim.js";
import {
  childManager,
  incarnationIn,
  isStripped,
  isSuccessor,
  keyOf,
  type Mark,
  type MarkValue,
  referenceOf,
  sameOwner,
  sameTerms,
} from "../ownership/marks.js";
import { allowedReference, hasGoneBack, isOfNamesake, type Owner } from "../ownership/owner.js";
import { isProved, ownershipOf } from "../ownership/verdict.js";
import type { Child, ChildIntent, Decision, Tie, Write } from "./change-set.js";
import { isContainer } from "./containers.js";
import { defaultRemoval, printChild, type Printed, textOfBody } from "./content.js";
import { contentHash, createOnlyAmong } from "./fields/create-only-paths.js";
import { normalize } from "./fields/normalize.js";
import { withLiveKeys } from "./generate.js";
import { release, restorersOf, writeMark } from "./ownership-patches.js";
import { decideContent, withoutOwner, withOwnership } from "./update-child.js";

// No object that exists has this version, so an apply that names it can only create. The server honours that atomically.
const CREATE_ONLY_VERSION = "1";

/** Who else may hold the fields that the plan sets. */
function historyOf(live: CachedObject, inherited: Mark | undefined): Pick<MarkValue, "adopted" | "earlier"> {
  const restorers = inherited && !live.ownedBy(inherited.id) ? restorersOf(live, inherited) : [];
  if (restorers.length > 0) return { earlier: restorers };
  // Those that stood in the way of the first owner stand in the way of one that joins it.
  const known = inherited ?? live.owners[0];
  return known ? { adopted: known.value.adopted, earlier: known.value.earlier } : { adopted: true };
}

/** A mark's `retain`. Undefined where the plan does not say. */
export function retention(child: Child): MarkValue["retain"] {
  const { object, generate, storesKeysIn, createOnly, createOnlyPaths, keep, onRemoval } = child;
  if (!isSecret(object) || (keep && onRemoval !== "delete")) return undefined;
  const hasFixedData = createOnly || createOnlyPaths?.some((path) => !path.startsWith(".metadata"));
  if (!(generate || storesKeysIn || hasFixedData) || onRemoval === "delete") return false;
  const fixed = createOnlyAmong(Object.keys(object.data ?? {}), child);
  return [...new Set([...Object.keys(generate ?? {}), ...(storesKeysIn ?? []), ...fixed])].sort();
}

/** Whether the child is to have a reference to its owner, so that the garbage collector deletes it with that. */
function isReferenced(
  { child, owner, holds, mayHoldMore, inDoubt }: ChildIntent,
  { onRemoval, shared }: Pick<MarkValue, "onRemoval" | "shared">,
  before: MarkValue | undefined,
  hasLostIt: boolean,
): boolean {
  if (onRemoval !== "delete" || shared || holds || !allowedReference(owner, child.object.metadata.namespace))
    return false;
  if (before?.referenced) return !(hasLostIt && inDoubt);
  // What a container lost its reference for may no longer be in any cache. The host asks the server before it deletes.
  const wasSpared = before?.onRemoval === "delete" && !before.shared && isContainer(child.object);
  return owner.state === "living" && !wasSpared && !mayHoldMore && !inDoubt;
}

/** Where it is not known which keys were made just once, a Secret stays retained while its plans repeat or leave any. */
function retainFor(child: Child, live: CachedObject | undefined, before: MarkValue | undefined): MarkValue["retain"] {
  const asked = retention(child) ?? (child.keep ? before?.retain : undefined);
  // A release leaves no word of what was generated.
  const wasMadeOnce = live?.releasedBy !== undefined || jsonEqual(before?.retain, []);
  if (asked !== false || !wasMadeOnce || child.onRemoval === "delete") return asked;
  const isRepeated = ([key, value]: [string, unknown]): boolean => (member(child.object.data, key) ?? value) === value;
  return Object.entries(live?.object.data ?? {}).some(isRepeated) && [];
}

function markFor(
  intent: ChildIntent,
  live: CachedObject | undefined,
  inherited: Mark | undefined,
  contentHash: string | undefined,
): Mark {
  const { child, owner } = intent;
  const before = inherited?.value;
  const kept = child.keep ? before : undefined;
  const onRemoval = child.onRemoval ?? kept?.onRemoval ?? defaultRemoval(child.object);
  const shared = (kept ? kept.shared : child.shared) || undefined;
  const referenced =
    isReferenced(intent, { onRemoval, shared }, before, !!live && isStripped(live, inherited)) || undefined;
  const { plugin, reconciler, object, cluster } = owner.name;
  const { kind } = owner;
  const { adopted, earlier } = live ? historyOf(live, inherited) : {};
  const [host, uid, hash] = [owner.host.name, live?.uid, contentHash ?? before?.hash];
  const key = keyOf(child.object.kind, child.object.metadata.namespace, child.object.metadata.name);
  const retain = retainFor(child, live, before);
  const [ownerUid, generation, clusterVersion] = cluster ? [owner.uid, owner.generation, owner.clusterVersion] : [];
  const takenOver = before?.takenOver ?? ((inherited && isOfNamesake(inherited, owner)) || undefined);
  // prettier-ignore
  const value: MarkValue = {
    plugin, reconciler, object, cluster, kind, host, home: owner.home, uid, key, onRemoval, retain, ownerUid, generation, clusterVersion,
    epoch: owner.epoch, shared, referenced, takenOver, adopted, earlier, hash,
  };
  return { id: owner.id, value };
}

/**
 * The references that `live` should have, or undefined where it has them. Adoption drops those of earlier owners, since
 * the garbage collector would delete the child with them.
 */
function correctedReferences(
  child: PlannedChild,
  live: CachedObject,
  owner: Owner,
  mark: Mark,
  { inherited, superseded }: Claim,
): OwnerReference[] | undefined {
  const ours = allowedReference(owner, live.namespace);
  const adopts = inherited ? mark.value.adopted && inherited.value.adopting : live.owners.length === 0;
  const planned = withoutOwner(child.object, owner).metadata.ownerReferences ?? [];
  const stays = (reference: OwnerReference): boolean => {
    if (reference.controller && sameOwner(reference, ours))
      return reference.uid === (mark.value.referenced && ours?.uid);
    if (superseded.some((earlier) => referenceOf(live, earlier)?.uid === reference.uid)) return false;
    if (reference.uid === ours?.uid && mark.value.referenced) return false;
    return !adopts || planned.some(({ uid }) => uid === reference.uid);
  };
  const kept = live.references.filter(stays);
  if (mark.value.referenced && !kept.some(({ uid }) => uid === ours!.uid)) return [...kept, ours!];
  return kept.length === live.references.length ? undefined : kept;
}

/** Whether this very version was found to be as the same plan wants it. */
function isUnchanged({ child, owner, observed }: ChildIntent, live: CachedObject, hash: string | undefined): boolean {
  if (observed?.appliedVersion !== live.resourceVersion || owner.state !== "living" || isContainer(live)) return false;
  const { value } = observed.mark;
  const sameOptions = value.onRemoval === (child.onRemoval ?? defaultRemoval(live)) && !value.shared === !child.shared;
  return (
    value.hash === hash &&
    sameOptions &&
    (value.retain === undefined || jsonEqual(value.retain, retention(child))) &&
    !hasGoneBack(owner, observed)
  );
}

function create(intent: ChildIntent, printed: Printed, hash: string | undefined): Write {
  const mark = markFor(intent, undefined, undefined, hash);
  const body = withOwnership(withoutOwner(normalize(intent.child.object), intent.owner), intent.owner, mark);
  body.metadata.resourceVersion = CREATE_ONLY_VERSION;
  return {
    action: "create",
    type: "apply",
    manager: childManager(mark),
    body,
    text: textOfBody(body, intent.child.object, printed),
  };
}

export function decideChild(planned: ChildIntent, live: CachedObject | undefined): Decision {
  const intent = live === planned.live ? planned : { ...planned, child: withLiveKeys(planned.child, live, planned) };
  const { child, owner, observed, scopes } = intent;
  const ending = owner.state !== "living";
  const printed = printChild(child.object);
  const hash = child.keep || child.createOnly ? undefined : contentHash(child, printed);
  if (!live) return child.keep || ending ? undefined : create(intent, printed, hash);
  if (isUnchanged(intent, live, hash)) return undefined;

  const ownership = ownershipOf(live, owner, observed);
  if (!child.keep && !isProved(ownership) && !scopes.some((scope) => matchesSelectors(scope, live.object))) {
    return writeError("NotOwned", "it exists, outside the scope's selector");
  }
  const claim = claimFor(child, live, owner, ownership);
  const inherited = isWriteError(claim) ? undefined : claim.inherited;
  // Neither of these takes anything new.
  if ((child.keep || ending) && (!inherited || live.terminating)) return undefined;
  if (live.terminating) return writeError("Conflict", "it is being deleted");
  if (isWriteError(claim)) return claim;
  if (ending && isStripped(live, inherited)) return release(live, inherited!);
  // An owner that a restore has brought back only to end must not take its successor's child along.
  if (ending && isSuccessor(owner, incarnationIn(inherited!.value))) return undefined;

  const { superseded } = claim;
  const mark = markFor(intent, live, inherited, hash);
  const coOwner = live.owners.find((other) => other.id !== owner.id && !superseded.includes(other));
  if (coOwner && !mark.value.shared) return writeError("Conflict", `it is shared with ${coOwner.value.object}`);

  const references = correctedReferences(child, live, owner, mark, claim);
  const proved = superseded.length === 0 ? live.ownedBy(owner.id) : undefined;
  if (child.keep || child.createOnly) {
    const unchanged = proved && !references && sameTerms(proved.value, mark.value);
    return unchanged ? undefined : writeMark(live, mark, references, superseded);
  }
  // An apply can add our mark and our reference, but cannot take away those that someone else wrote.
  if (superseded.length > 0 || (references && (proved || live.references.length > 0))) {
    const beforeContent = { id: mark.id, value: { ...mark.value, hash: inherited ? inherited.value.hash : "" } };
    return { ...writeMark(live, beforeContent, references, superseded), preparatory: true };
  }
  return decideContent(intent, live, mark, printed);
}

/** Whether the garbage collector may have been here: it deletes a referenced child, or strips its reference. */
export function lostReference({ owner, observed }: Tie, live: CachedObject | undefined): boolean {
  if (!live) return observed?.mark.value.referenced === true;
  const ownership = ownershipOf(live, owner, observed);
  return isProved(ownership) && isStripped(live, ownership.mark);
}
