// Which orphans may be released or deleted, and the requests that do it.
import { messageOf } from "../../base/errors.js";
import { CachedObject } from "../../engine/cache/cached-object.js";
import type { Write } from "../../engine/diff/change-set.js";
import { release } from "../../engine/diff/ownership-patches.js";
import { deleteOf, whyReleased } from "../../engine/diff/removal.js";
import { patchRequest } from "../../engine/execute/writer.js";
import { deleteRequest } from "../../engine/gate/gate.js";
import { referenceOf } from "../../engine/ownership/marks.js";
import { isCopy } from "../../engine/ownership/verdict.js";
import { nameOf } from "../../inspector/page/words.js";
import { CRDS, NAMESPACES } from "../../kube/built-in-kinds.js";
import { hasCode } from "../../kube/errors.js";
import { collectionOf, isOfKind } from "../../kube/kinds.js";
import type { KubeObject } from "../../kube/objects.js";
import type { Marked, SearchResult } from "./search.js";
import type { Child } from "./states.js";

export type Action = "release" | "delete";

/** An object, with those of its marks that are orphaned. */
export interface Orphan extends Marked {
  children: Child[];
  /** Why it may not be deleted. */
  kept?: string;
}

export type Result = { result: "released" | "deleted" | "kept" | "failed"; message?: string };

function whyKept({ live, children }: Orphan): string | undefined {
  const marks = children.map(({ mark }) => mark);
  if (marks.some(({ id }) => !live.ownedBy(id))) return "its mark alone is no proof that the plugin made it";
  const released = marks.map((mark) => whyReleased(live, mark, "gone")).find(Boolean);
  if (released) return released;
  if (children.some(({ mayBeClaimed }) => mayBeClaimed)) return "an owner of the same name may yet take it over";
  const sharer = live.marks.find((mark) => !marks.includes(mark) && !isCopy(live, mark))?.value;
  if (sharer) return `it is shared with ${sharer.object} of plugin "${sharer.plugin}"`;
  const other = live.references.find((reference) => !marks.some((mark) => referenceOf(live, mark) === reference));
  return other && `${other.kind} ${other.name} owns it too`;
}

/** Whether the server deletes `inner` with `outer`. */
function holds(outer: Marked, inner: Marked): boolean {
  if (outer.cluster !== inner.cluster) return false;
  if (isOfKind(outer.live, NAMESPACES)) return inner.live.namespace === outer.live.name;
  if (isOfKind(outer.live, CRDS)) return collectionOf(inner.resource) === outer.live.name;
  return inner.live.references.some(({ uid }) => uid === outer.live.uid);
}

function whyUnknown({ cluster, live }: Orphan, unseen: SearchResult["unseen"]): string | undefined {
  const kinds = unseen.filter((it) => it.cluster === cluster).map(({ resource }) => resource);
  const mayHold = isOfKind(live, NAMESPACES)
    ? kinds.some(({ namespaced }) => namespaced)
    : isOfKind(live, CRDS) && kinds.some((resource) => collectionOf(resource) === live.name);
  return mayHold ? "it may hold children of a kind that could not be listed" : undefined;
}

/** `marked` has the children of every plugin, none of which may go down with an orphan. */
export function orphansAmong(
  children: Child[],
  action: Action,
  { marked, unseen }: Pick<SearchResult, "marked" | "unseen">,
): Orphan[] {
  const byUid = new Map<string, Orphan>();
  for (const child of children.filter(({ state }) => state === "Orphaned")) {
    const { cluster, resource, live } = child;
    byUid.set(live.uid, { cluster, resource, live, children: [...(byUid.get(live.uid)?.children ?? []), child] });
  }
  const orphans = [...byUid.values()];
  if (action === "release") return orphans;
  for (const orphan of orphans) orphan.kept = whyKept(orphan) ?? whyUnknown(orphan, unseen);
  const staying = marked.filter(
    ({ live }) =>
      (byUid.get(live.uid)?.kept ?? !byUid.has(live.uid)) &&
      !live.terminating &&
      live.marks.some((mark) => !isCopy(live, mark)),
  );
  keepHolders(orphans, staying);
  return orphans;
}

/** Keeps each orphan whose deletion would take one of `objects` with it. */
export function keepHolders(orphans: Orphan[], objects: Marked[]): void {
  const staying = [...objects];
  // `staying` grows during this loop: what is kept for another's sake must not go down with a third.
  for (const inner of staying) {
    for (const orphan of orphans) {
      if (orphan.kept || !holds(orphan, inner)) continue;
      const { apiVersion, kind, namespace, name } = inner.live;
      orphan.kept = `that would delete ${nameOf({ apiVersion, kind, namespace, name })} too`;
      staying.push(orphan);
    }
  }
}

function send({ cluster, resource, live }: Marked, write: Write): Promise<KubeObject> {
  const target = { resource, ref: live };
  return cluster.api.request(
    write.type === "delete" ? deleteRequest(target, write) : patchRequest(target, write, false),
  );
}

/** Each request names the UID and the version that were judged. */
export async function remove(orphan: Orphan, action: Action): Promise<Result> {
  if (orphan.kept) return { result: "kept", message: orphan.kept };
  try {
    if (action === "delete") {
      await send(orphan, deleteOf(orphan.live));
      return { result: "deleted" };
    }
    let { live } = orphan;
    for (const { mark } of orphan.children) live = new CachedObject(await send(orphan, release(live, mark)));
    return { result: "released" };
  } catch (error) {
    if (hasCode(error, 404) && action === "delete") return { result: "deleted" };
    const changed = hasCode(error, 404, 409);
    return { result: "failed", message: changed ? "it has changed since it was listed" : messageOf(error) };
  }
}
