// Deleting a Namespace or a CRD deletes all that is in it, so one that holds something which must stay is released.
import { member } from "../../base/json.js";
import { CRDS, NAMESPACES } from "../../kube/built-in-kinds.js";
import { isOfKind } from "../../kube/kinds.js";
import { groupOf, type KubeObject } from "../../kube/objects.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { ObjectRef } from "../model/abi.js";
import { HOME } from "../model/plugin.js";
import { type KindRef, splitKey } from "../model/scopes.js";
import { isStripped, type Mark } from "../ownership/marks.js";
import { migrateMark } from "../ownership/migrations.js";
import type { Owner } from "../ownership/owner.js";
import { isCopy, rivalMark } from "../ownership/verdict.js";

export const isContainer = (ref: KindRef): boolean => isOfKind(ref, NAMESPACES) || isOfKind(ref, CRDS);

/** Whether the server deletes `inner` with this Namespace or CRD. */
export function isInside(inner: KindRef & { namespace?: string }, ref: ObjectRef, { spec }: KubeObject): boolean {
  if ((inner.cluster ?? HOME) !== (ref.cluster ?? HOME)) return false;
  if (isOfKind(ref, NAMESPACES)) return inner.namespace === ref.name;
  return groupOf(inner.apiVersion) === member(spec, "group") && inner.kind === member(member(spec, "names"), "kind");
}

/** Whether a mark says that the object must stay, which takes no proof. What `owner` has proof of, its plan decides. */
export function mustStay(live: CachedObject, owner?: Owner): boolean {
  const isRetained = (mark: Mark): boolean => Boolean(migrateMark(mark, live, owner?.notes).value.retain);
  const keeps = (mark: Mark): boolean => {
    const { onRemoval, cluster, object } = mark.value;
    // A retained Secret goes with its owners, and they go with their Namespace.
    const isOutside = cluster !== undefined || splitKey(object).namespace !== live.namespace;
    const wasOrphaned = isStripped(live, mark) && live.ownedBy(mark.id) !== undefined;
    return onRemoval === "orphan" || wasOrphaned || (isOutside && live.marks.some(isRetained));
  };
  const own = owner && !rivalMark(live, owner) && live.ownedBy(owner.id);
  return (
    !live.terminating && (!!live.releasedBy || live.marks.some((it) => it !== own && keeps(it) && !isCopy(live, it)))
  );
}
