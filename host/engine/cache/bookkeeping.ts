// What plugins are not shown of an object, and may not write: managedFields and the ownership marks.
import { isObject, type Json, member } from "../../base/json.js";
import type { KubeObject, ObjectMeta } from "../../kube/objects.js";
import { MANAGER_PREFIX, MARK_PREFIX } from "../ownership/marks.js";

export type Bookkeeping = Pick<ObjectMeta, "labels" | "annotations" | "managedFields">;

const isMark = (key: string): boolean => key.startsWith(MARK_PREFIX);

/** The key of a mark in this metadata, if it has one. */
export function markIn(metadata: Json | undefined): string | undefined {
  const keyIn = (map: Json | undefined): string | undefined =>
    isObject(map) ? Object.keys(map).find(isMark) : undefined;
  return keyIn(member(metadata, "labels")) ?? keyIn(member(metadata, "annotations"));
}

/** Whether it has a mark or a field manager of the host's. */
export function isWrittenByHost(metadata: ObjectMeta): boolean {
  return Boolean(
    markIn(metadata) ?? metadata.managedFields?.some(({ manager }) => manager?.startsWith(MANAGER_PREFIX)),
  );
}

function takeMarks(metadata: ObjectMeta, field: "labels" | "annotations"): Record<string, string> | undefined {
  const map = metadata[field];
  if (!map || !Object.keys(map).some(isMark)) return undefined;
  const entries = Object.entries(map);
  const visible = entries.filter(([key]) => !isMark(key));
  metadata[field] = visible.length > 0 ? Object.fromEntries(visible) : undefined;
  return Object.fromEntries(entries.filter(([key]) => isMark(key)));
}

/** Takes it out of `metadata`. */
export function takeBookkeeping(metadata: ObjectMeta): Bookkeeping {
  const { managedFields = [] } = metadata;
  metadata.managedFields = undefined;
  return { managedFields, labels: takeMarks(metadata, "labels"), annotations: takeMarks(metadata, "annotations") };
}

export function shownToPlugin(object: KubeObject): KubeObject {
  const metadata = { ...object.metadata };
  takeBookkeeping(metadata);
  return { ...object, metadata };
}

/** Puts the hidden marks back, so that replacing a whole map of annotations does not take them along. */
export function withMarks(object: KubeObject, hidden: Bookkeeping): KubeObject {
  const metadata = { ...object.metadata };
  for (const field of ["labels", "annotations"] as const) {
    if (hidden[field]) metadata[field] = { ...metadata[field], ...hidden[field] };
  }
  return { ...object, metadata };
}
