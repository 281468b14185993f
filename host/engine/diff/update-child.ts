// Whether a child's content is as planned, and the apply that makes it so.
import type { KubeObject } from "../../kube/objects.js";
import type { CachedObject } from "../cache/cached-object.js";
import { writeError } from "../model/errors.js";
import { childManager, formatMark, type Mark, MARK_PREFIX, sameOwner, sameTerms } from "../ownership/marks.js";
import type { Owner } from "../ownership/owner.js";
import { type ChildIntent, type Decision, mayForce } from "./change-set.js";
import { type Printed, textOfBody } from "./content.js";
import { withLiveValues } from "./fields/create-only-paths.js";
import { stillHolds } from "./fields/drift.js";
import { evictFormerHolders, takeOver } from "./fields/field-transfers.js";
import { LiveField } from "./fields/live-field.js";
import { droppedFields, managedPart } from "./fields/managed-fields.js";
import { droppedPermanent, normalize, resetDerived, staleUnionMembers } from "./fields/normalize.js";
import { standInsFor, withEarlierManagers, writeMark } from "./ownership-patches.js";

/** Adds the way out to a message that says which fields of a child cannot change. */
export function recreateHint(fault: string): string {
  return `${fault}; delete the object, or give the child the option \`recreate\`, to have it created anew`;
}

/** The mark alone says whether the garbage collector may have a child, whatever references its plan gives it. */
export function withoutOwner(object: KubeObject, owner: Owner): KubeObject {
  const planned = object.metadata.ownerReferences;
  const kept = planned?.filter((it) => it.uid !== owner.uid && !sameOwner(it, owner.reference));
  return kept?.length === planned?.length
    ? object
    : { ...object, metadata: { ...object.metadata, ownerReferences: kept!.length > 0 ? kept : undefined } };
}

/** The object with the owner's mark and reference. */
export function withOwnership(object: KubeObject, owner: Owner, mark: Mark): KubeObject {
  const { metadata } = object;
  const others = metadata.ownerReferences?.filter((reference) => !sameOwner(reference, owner.reference));
  return {
    ...object,
    metadata: {
      ...metadata,
      annotations: { ...metadata.annotations, [MARK_PREFIX + mark.id]: formatMark(mark.value) },
      ownerReferences: mark.value.referenced ? [...(others ?? []), owner.reference!] : metadata.ownerReferences,
    },
  };
}

/** For a child that the owner may have. `wanted` is the mark that goes with this content. */
export function decideContent(
  { child, owner }: ChildIntent,
  live: CachedObject,
  wanted: Mark,
  printed: Printed,
): Decision {
  const proved = live.ownedBy(wanted.id);
  const markIsRight = proved !== undefined && sameTerms(proved.value, wanted.value);
  const manager = childManager(wanted);
  const entries = live.managedFields;
  const fields = LiveField.of(live.object, entries ?? [], manager);
  const content = withoutOwner(withLiveValues(child, normalize(child.object, fields), fields), owner);
  // The mark and the reference are judged by value: a patch may have changed them since the apply, and taken their fields.
  if (markIsRight && stillHolds(fields, content)) return undefined;
  const permanent = droppedPermanent(content, fields);
  if (permanent)
    return writeError("Invalid", recreateHint(`${permanent.toString().slice(1)} is immutable`), "immutable");

  const mark = fields.ours ? wanted : withEarlierManagers(wanted, live);
  const body = withOwnership(resetDerived(content, fields), owner, mark);
  const dropped = fields.others.length > 0 && droppedFields(fields.ours, managedPart(body));
  const eviction = dropped && evictFormerHolders(live, mark, dropped, child.force !== false);
  if (eviction) return eviction;

  // Two sharing owners that both move to the same new value would each wait on the other, so each says what it wants.
  const { hash } = mark.value;
  const opposed = live.owners.filter(({ id, value }) => id !== mark.id && (value.wants ?? value.hash) !== hash);
  const allies = live.owners.filter((coOwner) => !opposed.includes(coOwner)).map(childManager);
  const unopposed = opposed.length === 0 || { except: opposed.map(childManager) };
  const force = child.force === false ? { only: [manager, ...standInsFor(mark), ...allies] } : unopposed;
  const stale = staleUnionMembers(content, fields).filter(({ others }) =>
    others.every(({ entry }) => mayForce(force, entry.manager ?? "")),
  );
  if (stale.length > 0 && fields.ours) return takeOver(live, entries!, manager, stale);

  const announce = proved && opposed.length > 0 && proved.value.wants !== hash;
  body.metadata.uid = live.uid;
  body.metadata.resourceVersion = live.resourceVersion;
  return {
    action: "update",
    type: "apply",
    manager,
    body,
    text: textOfBody(body, child.object, printed),
    force,
    onConflict: announce ? writeMark(live, { id: mark.id, value: { ...proved.value, wants: hash } }) : undefined,
  };
}
