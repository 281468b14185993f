// Writes that change who owns an object and never its content. An apply with only marks would empty the object,
// so these are merge patches.
import type { JsonObject } from "../../base/json.js";
import type { ManagedFieldsEntry, OwnerReference } from "../../kube/objects.js";
import type { CachedObject } from "../cache/cached-object.js";
import {
  childManager,
  fieldManager,
  formatMark,
  MANAGER_PREFIX,
  type Mark,
  MARK_PREFIX,
  referenceOf,
  RELEASED,
} from "../ownership/marks.js";
import { type Owner, releaserOf } from "../ownership/owner.js";
import { holdsMark } from "../ownership/proof.js";
import type { FinalizerIntent, Write } from "./change-set.js";
import { isContainer } from "./containers.js";
import { appliedFields } from "./fields/managed-fields.js";

function metadataPatch(action: Write["action"], live: CachedObject, manager: string, metadata: object): Write {
  const { uid, resourceVersion } = live;
  return { action, type: "merge", manager, body: { metadata: { uid, resourceVersion, ...metadata } } };
}

// An empty list would mean "leave them as they are".
const orReset = (entries: ManagedFieldsEntry[]): JsonObject[] => (entries.length > 0 ? entries : [{}]);
const orNull = <T>(list: T[]): T[] | null => (list.length > 0 ? list : null);

/** Puts the mark on the object. It replaces the marks in `superseded`, and their managers' fields become its own. */
export function writeMark(
  live: CachedObject,
  mark: Mark,
  references?: OwnerReference[],
  superseded: Mark[] = [],
): Write {
  const manager = childManager(mark);
  const annotations = Object.fromEntries(superseded.map(({ id }): [string, string | null] => [MARK_PREFIX + id, null]));
  annotations[MARK_PREFIX + mark.id] = formatMark({ ...mark.value, uid: live.uid });
  const managers = superseded.map(childManager).filter((other) => other !== manager);
  return metadataPatch("mark", live, manager, {
    annotations,
    ownerReferences: references && orNull(references),
    managedFields: managers.length > 0 ? orReset(handedOver(live, managers, manager)) : undefined,
  });
}

/** The object's managedFields without these managers. The fields of the first one that applied go to `heir`. */
function handedOver(live: CachedObject, managers: string[], heir: string): ManagedFieldsEntry[] {
  const entries = live.managedFields ?? [];
  const rest = entries.filter(({ manager = "" }) => !managers.includes(manager));
  const applied = entries.find(({ manager = "", operation }) => managers.includes(manager) && operation === "Apply");
  return applied && !appliedFields(live, heir) ? [...rest, { ...applied, manager: heir }] : rest;
}

/** Takes one owner's mark, manager and reference off the object. An `owner` that lives can take it back. */
export function release(live: CachedObject, mark: Mark, owner?: Owner): Write {
  const releaser = owner?.state === "living" ? releaserOf(owner, live) : isContainer(live) ? null : mark.value.plugin;
  const manager = childManager(mark);
  const reference = referenceOf(live, mark);
  const { managedFields } = live.bookkeeping();
  const { retain } = mark.value;
  // A shared Secret keeps what this owner had generated in it, so the others must know of that.
  const heirs = (retain ? live.marks.filter(({ id }) => id !== mark.id) : []).map(({ id, value }) => {
    const keys = [...new Set([retain, value.retain].filter(Array.isArray).flat())].sort();
    return [MARK_PREFIX + id, formatMark({ ...value, uid: live.ownedBy(id) ? live.uid : value.uid, retain: keys })];
  });
  return metadataPatch("release", live, manager, {
    annotations: {
      ...Object.fromEntries(heirs),
      [MARK_PREFIX + mark.id]: null,
      [RELEASED]: live.marks.length === 1 ? releaser : undefined,
    },
    ownerReferences: reference && orNull(live.references.filter(({ uid }) => uid !== reference.uid)),
    managedFields: managedFields && orReset(managedFields.filter((entry) => entry.manager !== manager)),
  });
}

// The server makes these up, for the fields whose managers it has lost track of.
const UNKNOWN_MANAGERS = ["before-first-apply", "ancient-changes"];
const MOST_EARLIER_MANAGERS = 20;

function foreignAmong(managers: string[]): string[] {
  const isForeign = (manager: string): boolean =>
    !manager.startsWith(MANAGER_PREFIX) && !UNKNOWN_MANAGERS.includes(manager);
  return [...new Set(managers)].filter(isForeign).slice(0, MOST_EARLIER_MANAGERS);
}

/** The managers that wrote our mark, and so the rest of our child with it: a restore without managedFields leaves one. */
export function restorersOf(live: CachedObject, mark: Mark): string[] {
  const entries = live.managedFields ?? [];
  return foreignAmong(entries.filter((entry) => holdsMark(entry, mark)).map(({ manager = "" }) => manager));
}

/** The mark for our first apply to an object that exists. */
export function withEarlierManagers({ id, value }: Mark, live: CachedObject): Mark {
  const joinsOwners = live.owners.some((other) => other.id !== id && appliedFields(live, childManager(other)));
  return { id, value: value.adopted && !joinsOwners ? { ...value, earlier: foreignAmong(live.managers) } : value };
}

/** The managers that only have our fields because managedFields were lost. They are no rivals, even without `force`. */
export function standInsFor({ value }: Mark): string[] {
  return value.adopted ? [] : ["before-first-apply", ...(value.earlier ?? [])];
}

/** It changes nothing but managedFields, so that the apply which follows can remove a field. */
export function writeEntries(live: CachedObject, manager: string, entries: ManagedFieldsEntry[]): Write {
  return { ...metadataPatch("mark", live, manager, { managedFields: orReset(entries) }), preparatory: true };
}

/** Whether the child had this manager before our first apply. */
export function isEarlierManager(live: CachedObject, { value }: Mark, manager = ""): boolean {
  const hasAny = value.adopted === true || value.earlier !== undefined || live.managers.includes("before-first-apply");
  return hasAny && (UNKNOWN_MANAGERS.includes(manager) || value.earlier?.includes(manager) === true);
}

/** The whole list goes, under the version that it was read at, so only this one entry can change. */
export function decideFinalizer({ step, plugin, finalizer }: FinalizerIntent, live: CachedObject): Write | undefined {
  const wanted = step === "addFinalizer";
  if (live.finalizers.includes(finalizer) === wanted || (wanted && live.terminating)) return undefined;
  const finalizers = wanted ? [...live.finalizers, finalizer] : live.finalizers.filter((name) => name !== finalizer);
  return metadataPatch("finalizer", live, fieldManager(plugin, "finalizer", "host"), {
    finalizers: orNull(finalizers),
  });
}
