// Whether a mark is proof of ownership. A mark alone is not: controllers copy annotations, and backups restore them.
import { member } from "../../base/json.js";
import { type ManagedFieldsEntry, objectKey, type ObjectMeta } from "../../kube/objects.js";
import { childManager, isChildManager, type Mark, MARK_PREFIX, type MarkedObject } from "./marks.js";

// The server stamps managedFields just before it sets creationTimestamp, so the two can fall either side of a second.
const STAMP_GAP_SECONDS = 1;

/** Undefined for a missing or malformed timestamp. */
export function secondsOf(timestamp: unknown): number | undefined {
  return Date.parse(String(timestamp)) / 1000 || undefined;
}

export function holdsMark({ fieldsV1 }: ManagedFieldsEntry, { id }: Mark): boolean {
  return member(member(member(fieldsV1, "f:metadata"), "f:annotations"), `f:${MARK_PREFIX}${id}`) !== undefined;
}

/** The entries that show that the host wrote this mark. */
function entriesFor(mark: Mark, managedFields: ManagedFieldsEntry[]): ManagedFieldsEntry[] {
  const manager = childManager(mark);
  const own = managedFields.filter((entry) => entry.manager === manager);
  if (own.length > 0 || !managedFields.some((entry) => isChildManager(entry.manager))) return own;
  // Past ten Update managers the server folds the oldest into one, and a shared child can have more owners than that.
  return managedFields.filter((entry) => entry.manager === "ancient-changes" && holdsMark(entry, mark));
}

/** When the host last changed the object for this mark's owner, in seconds, if managedFields say. */
export function lastWriteOf(mark: Mark, managedFields: ManagedFieldsEntry[] = []): number | undefined {
  return Math.max(0, ...entriesFor(mark, managedFields).map(({ time }) => secondsOf(time) ?? 0)) || undefined;
}

/**
 * A mark that names its object's UID is proof, whatever becomes of managedFields. The request that creates a child
 * cannot know the UID. Its proof is its field manager, unless the object is younger than that manager's last write.
 */
export function isProof(mark: Mark, metadata: ObjectMeta, managedFields: ManagedFieldsEntry[]): boolean {
  if (mark.value.uid !== undefined) return mark.value.uid === metadata.uid;
  const { namespace, name, creationTimestamp, ownerReferences } = metadata;
  if (mark.value.key !== undefined && !mark.value.key.endsWith(`/${objectKey(namespace, name)}`)) return false;
  const writtenAt = lastWriteOf(mark, managedFields);
  if (writtenAt === undefined) return entriesFor(mark, managedFields).length > 0;
  // Restores drop owner references, which settles the close cases.
  const lostReference = mark.value.referenced && !ownerReferences?.length;
  return (secondsOf(creationTimestamp) ?? 0) <= writtenAt + (lostReference ? 0 : STAMP_GAP_SECONDS);
}

/** A time, in seconds, at which the mark's owner existed. */
export function ownerSeenAt(live: MarkedObject, mark: Mark): number {
  return lastWriteOf(mark, live.managedFields) ?? live.createdAt;
}
