// Whether an owner may have an object that its plan names, and from whom it takes it.
import type { PlannedChild } from "../model/abi.js";
import { type WriteError, writeError } from "../model/errors.js";
import { isSecret, splitKey } from "../model/scopes.js";
import { keyOf, type Mark, type MarkedObject, referenceOf, sameOwner } from "./marks.js";
import { migrateMark } from "./migrations.js";
import { allowedReference, isAbandoned, isFromOtherHub, type Owner, releaserOf } from "./owner.js";
import { ownerSeenAt } from "./proof.js";
import { isProved, ownerKindOf, type Ownership, rivalMark } from "./verdict.js";

export interface Claim {
  /** The mark whose terms carry over: the owner's own, or its predecessor's. Undefined for an adoption. */
  inherited: Mark | undefined;
  /** Earlier owners' marks, which must go with their references and their field managers. */
  superseded: Mark[];
}

/**
 * At home, a mark that names no other home is this installation's. On another cluster, a namesake from a second hub could be at work,
 * so only an owner that is younger than the mark takes over: two such hubs then cannot take a child back and forth.
 */
function isFromBeforeRebuild(mark: Mark, live: MarkedObject, { server, createdAt = 0 }: Owner): boolean {
  const { cluster, home } = mark.value;
  if (!server) return home === undefined;
  // With no cluster, the mark may be that of the other cluster's own host.
  return cluster === server || (cluster !== undefined && ownerSeenAt(live, mark) <= createdAt);
}

/** A restore puts a mark back under the same name. Under another name or kind, it is on someone's copy. */
const wasWrittenOn = ({ value: { key } }: Mark, { kind, namespace, name }: MarkedObject): boolean =>
  key === undefined || key === keyOf(kind, namespace, name);

/** Whether the owner's namespace may have been restored under another name, with this child in it. */
function hasMovedWithOwner({ id, value }: Mark, live: MarkedObject, { id: ours, name, namespace }: Owner): boolean {
  const isNamesake = splitKey(value.object).name === splitKey(name.object).name && value.cluster === name.cluster;
  const isUnclaimed = !live.ownedBy(id) && !live.marks.some((other) => other.id === ours);
  const hasItsName =
    value.key === undefined || (value.key.startsWith(`${live.kind}/`) && value.key.endsWith(`/${live.name}`));
  return isNamesake && isUnclaimed && hasItsName && live.namespace === namespace && namespace !== "";
}

/** Whether the mark names this very owner as it was known before a rename, a restore or a rebuild. */
export function isPredecessor(mark: Mark, live: MarkedObject, owner: Owner): boolean {
  const { id, name, host, kind } = owner;
  const { value } = mark;
  if (mark.id === id || (ownerKindOf(live, mark) ?? kind) !== kind) return false;
  const sameReconciler = value.plugin === name.plugin && value.reconciler === name.reconciler;
  if (!wasWrittenOn(mark, live)) return sameReconciler && hasMovedWithOwner(mark, live, owner);
  // A shared child may have gained our new mark already, so this holds beside that too.
  if (sameReconciler && value.cluster !== name.cluster)
    return isFromOtherHub(mark, owner) && isFromBeforeRebuild(mark, live, owner);
  // Any other mark beside our own is a co-owner's.
  if (live.marks.some((other) => other.id === id)) return false;
  if (!sameReconciler) {
    const sameObject = value.object === name.object && value.cluster === name.cluster;
    return sameObject && isAbandoned(mark, host);
  }
  return value.key === undefined && hasMovedWithOwner(mark, live, owner);
}

export function belongsTo(live: MarkedObject, mark: Mark): WriteError {
  const owner = `${mark.value.object} of plugin "${mark.value.plugin}"`;
  const wayOut = `if that owner will not come back, \`reconcilium children ${mark.value.plugin} --release\` frees it`;
  return writeError(
    "NotOwned",
    live.ownedBy(mark.id) ? `it belongs to ${owner}` : `it has the mark of ${owner}; ${wayOut}`,
  );
}

export function claimFor(
  child: PlannedChild,
  live: MarkedObject,
  owner: Owner,
  ownership: Ownership,
): Claim | WriteError {
  const held = isProved(ownership) ? ownership.mark : undefined;
  const own = held ?? (ownership.mark && wasWrittenOn(ownership.mark, live) ? ownership.mark : undefined);
  const ofOtherKind = held !== undefined && (ownerKindOf(live, held) ?? owner.kind) !== owner.kind;
  const predecessors = live.marks.filter((mark) => isPredecessor(mark, live, owner));
  const namesake = rivalMark(live, owner);
  if (namesake) return belongsTo(live, namesake);
  if (held && !ofOtherKind) return { inherited: held, superseded: predecessors };
  const foreign = live.marks.filter(({ id }) => id !== owner.id);
  const controller = live.references.find((reference) => reference.controller);
  const namesUs = controller !== undefined && sameOwner(controller, allowedReference(owner, live.namespace));
  const abandoned = child.adopt || namesUs ? foreign.filter((mark) => isAbandoned(mark, owner.host)) : [];
  const superseded = [...new Set([...(ofOtherKind ? [held] : []), ...predecessors, ...abandoned])];
  const inherited = own ?? (predecessors[0] && migrateMark(predecessors[0], live, owner.notes));

  const others = foreign.filter((mark) => !superseded.includes(mark));
  const shares = (child.keep ? inherited?.value : child)?.shared && others.every(({ value }) => value.shared);
  // A controller reference to this owner outweighs a mark that has no proof, unless it may have come with that mark.
  const isRival = (mark: Mark): boolean =>
    !namesUs || !!live.ownedBy(mark.id) || (mark.value.object === owner.name.object && wasWrittenOn(mark, live));
  const rival = shares ? undefined : others.find(isRival);
  if (rival) return belongsTo(live, rival);
  const cameWithMark = superseded.some((mark) => referenceOf(live, mark));
  if (controller && !namesUs && !cameWithMark && !others.some(({ id }) => live.ownedBy(id))) {
    return writeError("NotOwned", `it is controlled by ${controller.kind} ${controller.name}`);
  }
  // With its mark went all word of which of a Secret's keys were generated.
  const takesBack = live.releasedBy === releaserOf(owner, live) && (!isSecret(live) || child.onRemoval === "orphan");
  if (inherited || namesUs || takesBack || child.adopt || others.some((it) => wasWrittenOn(it, live)))
    return { inherited, superseded };
  return writeError("NotOwned", "it exists and is not ours; `adopt` would take it over");
}
