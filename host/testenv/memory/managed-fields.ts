// Who owns which field, and what a write does to that.
import { isObject, jsonEqual } from "../../base/json.js";
import type { KubeObject, ManagedFieldsEntry } from "../../kube/objects.js";
import * as sets from "./field-sets.js";
import type { Field, FieldSet } from "./field-sets.js";
import type { Kind } from "../../kube/kinds.js";
import { type Cause } from "../../kube/schema.js";
import { mergeSchemaOf } from "./merge-schema.js";
import { StatusError } from "./status-errors.js";
import { writesStatus } from "./subresources.js";

export interface FieldManager {
  kind: Kind;
  manager: string;
  subresource?: string;
  time: string;
}

type Manager = Omit<ManagedFieldsEntry, "fieldsV1"> & { owns: FieldSet };

const SERVER_METADATA = "name namespace uid resourceVersion generation creationTimestamp selfLink".split(" ");
const NEVER_OWNED = new Set([
  ...["apiVersion", "kind", "metadata"].map((name) => sets.fieldPath(name)),
  ...SERVER_METADATA.map((name) => sets.fieldPath("metadata", name)),
]);

/** The fields that this endpoint can change. */
function writableFields(object: KubeObject | undefined, { kind, subresource }: FieldManager): Map<string, Field> {
  if (!object) return new Map();
  const { managedFields: _, ...metadata } = object.metadata;
  const main = { ...object, metadata, ...(kind.hasStatus && { status: undefined }) };
  const fields = sets.fieldsOf(writesStatus(subresource) ? { status: object.status } : main, mergeSchemaOf(kind));
  for (const path of NEVER_OWNED) fields.delete(path);
  return fields;
}

function compare(before: Map<string, Field>, after: Map<string, Field>): { changed: string[]; removed: string[] } {
  // Null stands for an empty map or list, whose entries tell the difference.
  const holdsEntries = ({ leaf, value }: Field): boolean => !leaf || value === null;
  const differs = (old: Field | undefined, now: Field): boolean =>
    !old || (!(holdsEntries(old) && holdsEntries(now)) && !jsonEqual(old.value, now.value));
  return {
    changed: [...after].filter(([path, field]) => differs(before.get(path), field)).map(([path]) => path),
    removed: [...before.keys()].filter((path) => !after.has(path)),
  };
}

function decode(entries: ManagedFieldsEntry[]): Manager[] {
  return entries.map(({ fieldsV1, ...entry }) => ({ ...entry, owns: sets.fromFieldsV1(fieldsV1 ?? {}) }));
}

function withManagers(object: KubeObject, managers: Manager[]): KubeObject {
  const rank = ({ operation, time = "", manager, subresource = "" }: Manager): string =>
    [operation, time, manager, subresource].join("\0");
  const managedFields = managers
    .filter(({ owns }) => owns.size > 0)
    .sort((a, b) => (rank(a) < rank(b) ? -1 : 1))
    .map(({ owns, ...entry }) => ({ ...entry, fieldsV1: sets.toFieldsV1(owns) }));
  return { ...object, metadata: { ...object.metadata, managedFields } };
}

function entryFor(managers: Manager[], operation: string, { kind, manager, subresource, time }: FieldManager): Manager {
  const isOurs = (entry: Manager): boolean =>
    entry.manager === manager && entry.operation === operation && entry.subresource === subresource;
  if (!managers.some(isOurs)) managers.push({ manager, operation, subresource, time, owns: new Set() });
  return Object.assign(managers.find(isOurs)!, { apiVersion: kind.apiVersion, fieldsType: "FieldsV1" });
}

/** A write to the main endpoint may bring its own entries, or clear them with `[]` or `[{}]`. */
function entriesToKeep(live: KubeObject | undefined, next: KubeObject, writer: FieldManager): ManagedFieldsEntry[] {
  const given = writer.subresource ? undefined : next.metadata.managedFields;
  if (jsonEqual(given, []) || jsonEqual(given, [{}])) return [];
  const isSound = (entry: ManagedFieldsEntry): boolean =>
    ["Apply", "Update"].includes(entry.operation ?? "") && entry.fieldsType === "FieldsV1" && !!entry.apiVersion;
  return given?.every(isSound) ? given : (live?.metadata.managedFields ?? []);
}

/** A create, replace or patch: the writer takes every field that it changes. */
export function trackUpdate(live: KubeObject | undefined, next: KubeObject, writer: FieldManager): KubeObject {
  const managers = decode(entriesToKeep(live, next, writer));
  // An object whose entries were cleared is not tracked again until somebody applies.
  if (live && managers.length === 0) return withManagers(next, []);
  const after = writableFields(next, writer);
  const { changed, removed } = compare(writableFields(live, writer), after);
  for (const { owns } of managers) for (const path of [...changed, ...removed]) owns.delete(path);
  const ours = entryFor(managers, "Update", writer);
  // A Scale leaves out zero replicas, so nobody comes to own them.
  for (const path of changed) if (writer.subresource !== "scale" || after.get(path)!.value !== 0) ours.owns.add(path);
  if (changed.length > 0) ours.time = writer.time;
  return withManagers(next, managers);
}

function conflictsWith(others: Manager[], changed: string[]): StatusError | undefined {
  const causes: Cause[] = others.flatMap(({ manager, operation, apiVersion, subresource, owns }) => {
    const endpoint = subresource ? ` with subresource "${subresource}"` : "";
    const message = `conflict with "${manager}"${endpoint}${operation === "Update" ? ` using ${apiVersion}` : ""}`;
    const contested = changed.filter((path) => owns.has(path));
    return contested.map((path) => ({ reason: "FieldManagerConflict", message, field: sets.describePath(path) }));
  });
  if (causes.length === 0) return undefined;
  const list = causes.map(({ message, field }) => `${message}: ${field}`).join("\n");
  const count = `${causes.length} conflict${causes.length > 1 ? "s" : ""}`;
  return new StatusError(409, `Apply failed with ${count}: ${list}`, { causes });
}

function managersOf(live: KubeObject | undefined, writer: FieldManager): Manager[] {
  if (!live || live.metadata.managedFields) return decode(live?.metadata.managedFields ?? []);
  return decode(trackUpdate(undefined, live, { ...writer, manager: "before-first-apply" }).metadata.managedFields!);
}

/** Server-side apply: `applied` is the writer's whole intent. */
export function trackApply(
  live: KubeObject | undefined,
  applied: KubeObject,
  writer: FieldManager,
  force: boolean,
): KubeObject {
  const mergeSchema = mergeSchemaOf(writer.kind);
  const managers = managersOf(live, writer);
  const ours = entryFor(managers, "Apply", writer);
  const ownedBefore = ours.owns;
  const isEmptyMap = ({ value }: Field): boolean => isObject(value) && Object.keys(value).length === 0;
  const stated = [...writableFields(applied, writer)].filter(
    ([, field]) => field.leaf || !field.declared || isEmptyMap(field),
  );
  ours.owns = new Set(stated.map(([path]) => path));

  const merged = sets.merge(live, applied, mergeSchema) as KubeObject;
  const fields = writableFields(merged, writer);
  const owned = managers.flatMap(({ owns }) => [...owns]);
  const stillOwned = sets.withDeclaredParents(owned, fields);
  const givenUp = [...sets.withDeclaredParents(ownedBefore, fields)].filter((path) => !stillOwned.has(path));
  const next = sets.without(merged, new Set(givenUp), mergeSchema) as KubeObject;

  const { changed, removed } = compare(writableFields(live, writer), writableFields(next, writer));
  const others = managers.filter((manager) => manager !== ours);
  const conflict = force ? undefined : conflictsWith(others, changed);
  if (conflict) throw conflict;
  for (const { owns } of others) for (const path of [...changed, ...removed]) owns.delete(path);
  ours.time = changed.length + removed.length > 0 ? writer.time : undefined;
  return withManagers(next, managers);
}
