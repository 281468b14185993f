// An object that the cache no longer has may only have left `for`, so the server is asked before its children go.
import { CRDS } from "../../kube/built-in-kinds.js";
import type { Cluster } from "../../kube/cluster.js";
import { hasCode } from "../../kube/errors.js";
import { collectionOf } from "../../kube/kinds.js";
import type { Resource } from "../../kube/objects.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { Reconciled, ReconcilerContext } from "../context/reconciler-context.js";
import type { Change, ChangeSet, RemovalIntent, Subject, Tie } from "../diff/change-set.js";
import { diff } from "../diff/diff.js";
import { HOME } from "../model/plugin.js";
import { isStripped } from "../ownership/marks.js";
import { wasSeenToEnd } from "../ownership/owner.js";
import { ownerSeenAt, secondsOf } from "../ownership/proof.js";
import { ownershipOf } from "../ownership/verdict.js";
import type { ObjectState } from "../state/object-state.js";
import { snapshotWithoutPlan } from "./snapshot.js";

// In place of the UID of an owner that went while no host watched.
const UNSEEN = "unseen";

/** One child that has lost its reference shows how the last owner of this name was deleted. Says whether that is news. */
export async function noteUnseenOrphaning(
  { cluster }: ReconcilerContext,
  { self }: Reconciled,
  state: ObjectState,
  children: (Tie & Subject)[],
): Promise<boolean> {
  const ending = self.live?.terminating ? self.live.uid : undefined;
  const orphanedBy = ending ?? UNSEEN;
  const { ended } = state;
  if (ended && ((self.live && !ending) || ended.orphanedBy === (ending ?? ended.uids[0]))) return false;
  const showsIt = ({ live, owner, observed }: Tie & Subject): boolean => {
    const mark = live?.ownedBy(owner.id);
    if (!mark || !isStripped(live!, mark)) return false;
    // An owner that lives can only be the successor of the one that was deleted.
    return owner.state !== "living" || (!observed && owner.createdAt! >= ownerSeenAt(live!, mark));
  };
  const isReferenced = ({ live, owner }: Tie & Subject): unknown => live?.ownedBy(owner.id)?.value.referenced;
  const isEarlier = (it: Tie & Subject): boolean =>
    !!it.live?.references.some(({ controller, uid }) => controller && uid !== it.owner.uid);
  const intact = children.find((it) => isReferenced(it) && !showsIt(it) && (ending || !self.live || isEarlier(it)));
  // The garbage collector takes every reference off, and someone who wants to keep one child takes only that.
  const evidence = ending && intact ? [] : [...children];
  // After a gap in the watches, the children's cache may be behind the owners'.
  if (intact && !children.every(isReferenced))
    evidence.push({ ...intact, live: await cluster.cache.fetch(intact.resource, intact.ref) });
  if (!evidence.some(showsIt)) return false;
  state.ended = { uids: [...new Set([orphanedBy, ...(ended?.uids ?? [])])], orphanedBy };
  return true;
}

/** When the kind's CRD was made, in seconds. Undefined where it has none, or the host may not read it. */
async function definedAt(api: Cluster, resource: Resource): Promise<number | undefined> {
  if (!resource.group.includes(".")) return undefined;
  try {
    const crd = await api.request({ method: "GET", resource: CRDS, name: collectionOf(resource) });
    return secondsOf(crd.metadata.creationTimestamp);
  } catch (error) {
    if (hasCode(error, 403, 404)) return undefined;
    throw error;
  }
}

/**
 * Under a CRD that was made again, every owner is missing until it has been restored. So children that are older than
 * the CRD stay. Those in other clusters are left to the gate, which holds them whatever their age.
 */
async function withoutUnproven(
  set: ChangeSet,
  { cluster }: ReconcilerContext,
  { resource }: Subject,
  state: ObjectState,
): Promise<ChangeSet> {
  const isHere = ({ ref }: Change): boolean => (ref.cluster ?? HOME) === cluster.name;
  const since = (set.changes.some(isHere) && (await definedAt(cluster.api, resource))) || 0;
  const isOlder = (change: Change): boolean => {
    const { live, owner, observed } = change.intent as RemovalIntent;
    return isHere(change) && (state.createdAt ?? ownerSeenAt(live, ownershipOf(live, owner, observed).mark!)) < since;
  };
  const doubts = set.changes.filter(isOlder).map(({ ref }) => ({ ref, doubt: "its owner's CRD has been made again" }));
  return { ...set, changes: set.changes.filter((change) => !isOlder(change)), doubts: [...set.doubts, ...doubts] };
}

/**
 * `alive` is set where the object exists after all, and `set` then waits for its deletion. `unasked`: nothing depended
 * on that. It updates `reconciled` where it learns how the object was deleted. Throws ApiError.
 */
export async function resolveGone(
  reconciler: ReconcilerContext,
  reconciled: Reconciled,
  state: ObjectState,
): Promise<{ set: ChangeSet; alive?: CachedObject; unasked?: true }> {
  const whole = diff(snapshotWithoutPlan(reconciled, reconciler.plugin, state.applied));
  const set = { ...whole, changes: whole.changes.filter(({ write }) => write) };
  // Any children are the garbage collector's, and only their going shows that the owner has not just left `for`.
  const children = whole.changes.map(({ intent }) => intent as RemovalIntent);
  const undecided = children.flatMap(({ live, owner }) => (live.ownedBy(owner.id) ? live.uid : []));
  const isHeld = reconciler.plugin.holds.concerns(reconciler.ownerKey(state.key));
  if (set.changes.length === 0 && !state.mayHaveFinalizer && !isHeld)
    return { set: { ...set, undecided }, unasked: true };
  const alive = await reconciler.cluster.cache.fetch(reconciled.self.resource, reconciled.self.ref);
  const owner = reconciled.ownerOn(HOME);
  if (alive) return { set, alive };
  // The host may have seen the end of a deletion, and not its beginning. It then never saw these children planned.
  const isSeen = wasSeenToEnd(owner, owner.formerUid);
  const unseen = children.filter(({ observed }) => !isSeen || !observed);
  if (await noteUnseenOrphaning(reconciler, reconciled, state, unseen))
    return resolveGone(reconciler, Object.assign(reconciled, reconciler.reconciled(state)), state);
  return { set: isSeen ? set : await withoutUnproven(set, reconciler, reconciled.self, state) };
}
