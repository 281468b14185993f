// Who owns an object. Whatever updates, releases or deletes a child, or counts orphans, asks here.
import { groupKindOf, type Mark, type MarkedObject, referenceOf } from "./marks.js";
import { migrateMark } from "./migrations.js";
import { isFromOtherHome, isOfNamesake, type LastObserved, type Owner, sameInstallation } from "./owner.js";
import { ownerSeenAt } from "./proof.js";

/** Only a child that is `owned` is ever deleted. A plan that names a `doubted` or `restored` one takes it back. */
export type Ownership =
  | { verdict: "owned"; mark: Mark }
  /** The host wrote this mark on this object, but perhaps for another owner of the same name. */
  | { verdict: "doubted"; mark: Mark; doubt: string }
  /** It has the mark without proof, as after a restore from a backup. */
  | { verdict: "restored"; mark: Mark }
  /** Its own controller put the mark there, as a Deployment's annotations are copied to its ReplicaSets. */
  | { verdict: "copied"; mark: Mark }
  | { verdict: "foreign"; mark?: undefined };

export function ownershipOf(live: MarkedObject, owner: Owner, observed?: LastObserved): Ownership {
  const seen = observed?.uid === live.uid ? observed : undefined;
  const proved = live.ownedBy(owner.id) ?? (seen && wipedMark(live, seen));
  const found = proved ?? live.marks.find(({ id }) => id === owner.id);
  if (!found || rivalMark(live, owner)) return { verdict: "foreign" };

  const mark = migrateMark(found, live, owner.notes);
  if (!proved) return { verdict: isCopy(live, mark) ? "copied" : "restored", mark };
  // This owner's own plan has named this very object, and no other cluster's host has taken it since.
  const isKnown = seen && !isOfNamesake(mark, { home: owner.home, uid: owner.uid ?? seen.ownerUid });
  const doubt = isKnown ? undefined : doubtAbout(live, mark, owner);
  return doubt ? { verdict: "doubted", mark, doubt } : { verdict: "owned", mark };
}

/**
 * Owners of one name share an id where their clusters share an address. As with any other two, only one that is younger
 * than the mark takes the child over. `resolve` keeps every other such child out of the change set.
 */
export function rivalMark(live: MarkedObject, owner: Owner): Mark | undefined {
  const mark = owner.home ? live.ownedBy(owner.id) : undefined;
  const isRivals = mark && isOfNamesake(mark, owner) && ownerSeenAt(live, mark) > (owner.createdAt ?? Infinity);
  return isRivals ? mark : undefined;
}

/** Whether the host is known to have written the mark on this very object. */
export function isProved(ownership: Ownership | undefined): ownership is Ownership & { verdict: "owned" | "doubted" } {
  return ownership?.verdict === "owned" || ownership?.verdict === "doubted";
}

export function isCopy(live: MarkedObject, mark: Mark): boolean {
  return !live.ownedBy(mark.id) && !referenceOf(live, mark) && live.references.some(({ controller }) => controller);
}

/** The kind of the object that a mark names. */
export function ownerKindOf(live: MarkedObject, mark: Mark): string | undefined {
  const reference = referenceOf(live, mark);
  return reference ? groupKindOf(reference) : mark.value.kind;
}

/** The mark that we saw on this object before it was wiped, as by `kubectl replace`, unless it has a new owner. */
function wipedMark(live: MarkedObject, { mark, dropped }: LastObserved): Mark | undefined {
  if ((dropped || live.releasedBy) && !live.marks.some(({ id }) => id === mark.id)) return undefined;
  const markedForOthers = !mark.value.shared && live.marks.some(({ id }) => id !== mark.id);
  const ours = referenceOf(live, mark);
  const controlledByOthers = live.references.some(({ controller, uid }) => controller && uid !== ours?.uid);
  return markedForOthers || controlledByOthers ? undefined : mark;
}

function doubtAbout(live: MarkedObject, mark: Mark, owner: Owner): string | undefined {
  const { host, referenced } = mark.value;
  const kind = ownerKindOf(live, mark);
  const living = owner.state === "living";
  if (kind !== undefined && kind !== owner.kind)
    return `its owner is a ${kind}, and the reconciler is now for another kind`;
  if (living && !sameInstallation(mark, owner.host.name)) return `it was made by the installation ${host}`;
  if (isFromOtherHome(mark, owner.home)) return "it was made by the host of another cluster";
  // The kind is known; or the child lost its reference as its owner went, and will only be released.
  if (kind !== undefined || (referenced && !living)) return undefined;
  // An owner that is older than our last write may have caused it. Any other is only known to have the same name.
  const isYounger = (owner.createdAt ?? Infinity) > ownerSeenAt(live, mark);
  return isYounger ? "it may belong to another owner of the same name" : undefined;
}
