// An object that the cache no longer has may only have left `for`, so the server is asked before its children go.
import { CRDS, NAMESPACES } from "../../kube/built-in-kinds.js";
import type { Cluster } from "../../kube/cluster.js";
import { hasCode } from "../../kube/errors.js";
import type { Resource } from "../../kube/objects.js";
import type { RequestTarget } from "../../kube/request.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { Reconciled, ReconcilerContext } from "../context/reconciler-context.js";
import type { ChangeSet, RemovalIntent } from "../diff/change-set.js";
import { diff } from "../diff/diff.js";
import { HOME } from "../model/plugin.js";
import { ownerSeenAt, secondsOf } from "../ownership/proof.js";
import { ownershipOf } from "../ownership/verdict.js";
import type { ObjectState } from "../state/object-state.js";
import { snapshotOfGone } from "./snapshot.js";

/** Undefined where there is no such object, or the host may not read it. */
async function creationTime(
  api: Cluster,
  resource: RequestTarget["resource"],
  name: string,
): Promise<number | undefined> {
  try {
    return secondsOf((await api.request({ method: "GET", resource, name })).metadata.creationTimestamp);
  } catch (error) {
    if (hasCode(error, 403, 404)) return undefined;
    throw error;
  }
}

/** Since when this cluster has been able to hold objects of this kind, if that can be learnt. */
async function servedSince(api: Cluster, { plural, group }: Resource): Promise<number | undefined> {
  const defined = group.includes(".") ? await creationTime(api, CRDS, `${plural}.${group}`) : undefined;
  return defined ?? creationTime(api, NAMESPACES, "kube-system");
}

/**
 * That an owner cannot be found is evidence of its deletion only if we are looking where it lived. On a rebuilt cluster,
 * or under a CRD that was made again, every owner is missing until it has been restored.
 */
async function withoutUnproven(
  set: ChangeSet,
  { cluster, informer }: ReconcilerContext,
  state: ObjectState,
): Promise<ChangeSet> {
  let oldestOwner = Infinity;
  for (const { createdAt } of informer.values()) oldestOwner = Math.min(oldestOwner, createdAt);
  let since: Promise<number | undefined> | undefined;
  const proven: ChangeSet = { ...set, changes: [], doubts: [...set.doubts] };
  for (const change of set.changes) {
    const { ref, live, owner, observed } = change.intent as RemovalIntent;
    // The last write may have been made from the cache of a cluster that had gone by then.
    const seenAt = state.createdAt ?? ownerSeenAt(live, ownershipOf(live, owner, observed).mark!);
    // Another owner that was there at the time shows as much, and costs no request.
    const start = oldestOwner <= seenAt ? oldestOwner : await (since ??= servedSince(cluster.api, informer.resource!));
    // A child that was not restored shows by itself that its cluster was not rebuilt.
    if (start === undefined ? (ref.cluster ?? HOME) === cluster.name : start <= seenAt) proven.changes.push(change);
    else proven.doubts.push({ ref, doubt: "its owner's cluster or CRD may have been made again" });
  }
  return proven;
}

/** `alive` is set where the object exists after all, and `set` then waits for its deletion. Throws ApiError. */
export async function resolveGone(
  reconciler: ReconcilerContext,
  reconciled: Reconciled,
  state: ObjectState,
): Promise<{ set: ChangeSet; alive?: CachedObject }> {
  const whole = diff(snapshotOfGone(reconciled, reconciler.plugin.informers, state.applied));
  const set = { ...whole, changes: whole.changes.filter(({ write }) => write) };
  if (set.changes.length === 0 && !state.mayHaveFinalizer) return { set };
  const alive = await reconciler.cluster.cache.fetch(reconciled.self.resource, reconciled.self.ref);
  return alive || state.deletionSeen ? { set, alive } : { set: await withoutUnproven(set, reconciler, state) };
}
