// Ownership marks are stored on users' objects: their names and format can never change without a migration.
import { hash as hashOf } from "node:crypto";
import { isObject, jsonEqual } from "../../base/json.js";
import {
  groupOf,
  type ManagedFieldsEntry,
  objectKey,
  type ObjectMeta,
  type OwnerReference,
} from "../../kube/objects.js";
import type { OnRemoval } from "../model/abi.js";

export const MARK_PREFIX = "owner.reconcilium.dev/";
/** What a released child keeps, so that its owner can take it back, and no plugin deletes the Namespace or CRD around it. */
export const RELEASED = "reconcilium.dev/released";
export const MANAGER_PREFIX = "reconcilium:";

export const markKeysOf = ({ annotations }: ObjectMeta): string[] =>
  Object.keys(annotations ?? {}).filter((key) => key.startsWith(MARK_PREFIX));

export interface OwnerName {
  plugin: string;
  reconciler: string;
  /** `namespace/name`, or `name`. */
  object: string;
  /** The identity of the owner's cluster, on a child in another one. */
  cluster?: string;
}

/** The value of the annotation `owner.reconcilium.dev/ID`. */
export interface MarkValue extends OwnerName {
  /** The owner's kind and group. Earlier releases left that to the owner reference. */
  kind?: string;
  /** `namespace/catalog` of the host that last wrote the mark. Only that one can know that the plugin was removed. */
  host?: string;
  /** That host's cluster, where the child is in another. The hosts of several clusters may write to one. */
  home?: string;
  /** The child's own UID, which no copy and no restored object has. Every write but the create sets it. */
  uid?: string;
  /** The child's `keyOf`, which no copy has. Only that can stand for a create's `uid`. */
  key?: string;
  onRemoval: OnRemoval;
  /**
   * For a Secret: whether it stays while its owner lives, because no later plan could bring its content back. A list
   * says yes, and names its generated keys. `true` says that nobody knows.
   */
  retain?: boolean | string[];
  /** For an owner in another cluster: which object that was, and how far it had come. See `Incarnation`. */
  ownerUid?: string;
  generation?: number;
  clusterVersion?: number;
  /** That of the hold record when this was written. A record with an earlier one has been restored or lost. */
  epoch?: number;
  shared?: true;
  /** The child was given a controller reference, so a missing one means that it was orphaned on purpose. */
  referenced?: true;
  /** It was the child of a namesake on another cluster, which may have been cloned and not rebuilt. */
  takenOver?: true;
  /** Earlier managers may still hold fields that the plan sets. */
  adopted?: true;
  /** Those managers, as they were at the first apply. Without `adopted`: the ones that restored the child. */
  earlier?: string[];
  /** Of the content last applied. Empty while an adoption has yet to apply any, and absent if created under `createOnly`. */
  hash?: string;
  /** Of content that another sharing owner's fields stand in the way of. */
  wants?: string;
  /** Never stored: the adoption left the earlier owners' references in place. */
  adopting?: true;
}

export interface Mark {
  id: string;
  value: MarkValue;
}

/** What ownership is judged from. The cache's objects have it. */
export interface MarkedObject {
  apiVersion: string;
  kind: string;
  uid: string;
  namespace: string;
  name: string;
  /** In seconds since the epoch. */
  createdAt: number;
  marks: readonly Mark[];
  /** Those of its marks that are proof. */
  owners: readonly Mark[];
  /** The value of RELEASED, while it has no mark. */
  releasedBy: string | undefined;
  references: readonly OwnerReference[];
  managedFields: ManagedFieldsEntry[] | undefined;
  ownedBy(id: string): Mark | undefined;
}

export function digest(text: string): string {
  return hashOf("sha256", text).slice(0, 20);
}

/** `Deployment.apps`, as Kubernetes prints a GroupKind. */
export function groupKindOf({ apiVersion, kind }: { apiVersion: string; kind: string }): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

export function ownerId({ plugin, reconciler, object, cluster }: OwnerName): string {
  return digest(JSON.stringify([plugin, reconciler, object, cluster ?? ""]));
}

/** One manager's applies erase each other, so each purpose and owner has its own. Only `child` is proof. */
export function fieldManager(plugin: string, purpose: "child" | "status" | "patch" | "finalizer", id: string): string {
  return `${MANAGER_PREFIX}${plugin.slice(0, 63)}:${purpose}:${id}`;
}

export function childManager(mark: Mark): string {
  return fieldManager(mark.value.plugin, "child", mark.id);
}

export function isChildManager(manager = ""): boolean {
  return manager.startsWith(MANAGER_PREFIX) && manager.includes(":child:");
}

/** The controller reference that came with this mark, if it is still there. */
export function referenceOf(live: MarkedObject, mark: Mark): OwnerReference | undefined {
  if (!mark.value.referenced) return undefined;
  const { object, kind } = mark.value;
  const name = object.slice(object.lastIndexOf("/") + 1);
  return live.references.find((it) => it.controller && it.name === name && (!kind || kind === groupKindOf(it)));
}

export const keyOf = (kind: string, namespace: string | undefined, name: string): string =>
  `${kind}/${objectKey(namespace, name)}`;

export const isStripped = (live: MarkedObject, mark: Mark | undefined): boolean =>
  mark?.value.referenced === true && !referenceOf(live, mark);

/** Whether both name the same object, perhaps made again since. */
export function sameOwner(left: OwnerReference, right: OwnerReference | undefined): boolean {
  return (
    left.name === right?.name && left.kind === right.kind && groupOf(left.apiVersion) === groupOf(right.apiVersion)
  );
}

/** Whether a stored mark says of the child what `wanted` does. The rest is never by itself a reason to write. */
export function sameTerms(stored: MarkValue, wanted: MarkValue): boolean {
  return (
    stored.hash === wanted.hash &&
    stored.onRemoval === wanted.onRemoval &&
    stored.shared === wanted.shared &&
    stored.referenced === wanted.referenced &&
    stored.wants === wanted.wants &&
    (stored.retain === undefined || jsonEqual(stored.retain, wanted.retain)) &&
    !isSuccessor(incarnationIn(wanted), incarnationIn(stored))
  );
}

export interface Incarnation {
  uid?: string;
  /** Or the owner's resourceVersion, if its kind has none. */
  generation?: number;
  /** The latest resourceVersion seen of the owner's cluster. It also falls where a restore takes back a status, or a read. */
  clusterVersion?: number;
}

export function incarnationIn({ ownerUid, generation, clusterVersion }: MarkValue): Incarnation {
  return { uid: ownerUid, generation, clusterVersion };
}

/** Whether `now` is another object than `before`, or the same one from an earlier time, as after a restore. */
export function isSuccessor(now: Incarnation, before: Incarnation): boolean {
  const fell = (key: "generation" | "clusterVersion"): boolean => (now[key] ?? Infinity) < (before[key] ?? 0);
  return (before.uid ?? now.uid) !== now.uid || fell("generation") || fell("clusterVersion");
}

/** Keys come in a fixed order, so that equal marks are equal text. */
export function formatMark(value: MarkValue): string {
  const { plugin, reconciler, object, cluster, kind, host, uid, onRemoval, retain, ownerUid, generation } = value;
  const { home, key, clusterVersion, epoch, shared, referenced, takenOver, adopted, earlier, hash, wants } = value;
  // prettier-ignore
  return JSON.stringify({
    plugin, reconciler, object, cluster, kind, host, home, uid, key, onRemoval, retain, ownerUid, generation, clusterVersion,
    epoch, shared, referenced, takenOver, adopted, earlier, hash, wants,
  });
}

/** Anyone can edit an annotation, so one that makes no sense is no mark. */
export function parseMark(key: string, text: string): Mark | undefined {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  if (!isObject(value) || ![value.plugin, value.reconciler, value.object].every((part) => typeof part === "string")) {
    return undefined;
  }
  if (value.onRemoval !== "delete") value.onRemoval = "orphan";
  if (!Array.isArray(value.earlier)) value.earlier = undefined;
  return { id: key.slice(MARK_PREFIX.length), value: value as unknown as MarkValue };
}
