// What plugins are not shown of an object, and may not write: managedFields and the ownership marks.
import { isObject, type Json, member, setMember } from "../../base/json.js";
import type { KubeObject, ObjectMeta } from "../../kube/objects.js";
import { MANAGER_PREFIX, MARK_PREFIX, RELEASED } from "../ownership/marks.js";

export type Bookkeeping = Pick<ObjectMeta, "labels" | "annotations" | "managedFields">;

const isMark = (key: string): boolean => key.startsWith(MARK_PREFIX) || key === RELEASED;

// It runs for every version of every object, so it makes no list of the keys.
function markAmong(map: Json | undefined): string | undefined {
  if (isObject(map)) for (const key in map) if (isMark(key)) return key;
  return undefined;
}

/** The key of a mark in this metadata, if it has one. */
export function markIn(metadata: Json | undefined): string | undefined {
  return markAmong(member(metadata, "annotations")) ?? markAmong(member(metadata, "labels"));
}

/** Whether it has a mark or a field manager of the host's. */
export function isWrittenByHost(metadata: ObjectMeta): boolean {
  return Boolean(
    markIn(metadata) ?? metadata.managedFields?.some(({ manager }) => manager?.startsWith(MANAGER_PREFIX)),
  );
}

function takeMarks(metadata: ObjectMeta, field: "labels" | "annotations"): Record<string, string> | undefined {
  const map = metadata[field];
  if (!markAmong(map)) return undefined;
  const marks: Record<string, string> = {};
  metadata[field] = undefined;
  for (const key in map) setMember(isMark(key) ? marks : (metadata[field] ??= {}), key, map[key]!);
  return marks;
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
