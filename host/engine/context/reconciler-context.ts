import type { Logger } from "../../base/log.js";
import { objectKey } from "../../kube/objects.js";
import { CachedObject, projection } from "../cache/cached-object.js";
import type { End } from "../cache/cluster-cache.js";
import type { CacheEntry } from "../cache/partial-object.js";
import type { TrackedInformer } from "../cache/tracked-informer.js";
import type { Subject } from "../diff/change-set.js";
import type { Snapshot } from "../diff/diff.js";
import type { OwnerKey } from "../gate/hold-record.js";
import { HOME, type Reconciler, shardKeyOf, SINGLETON, type Scope } from "../model/plugin.js";
import { hasSelectors, identityOf, selectionFor, splitKey } from "../model/scopes.js";
import { fieldManager, groupKindOf, type Mark, ownerId, type OwnerName } from "../ownership/marks.js";
import type { Owner } from "../ownership/owner.js";
import type { ObjectState } from "../state/object-state.js";
import type { ClusterContext } from "./cluster-context.js";
import type { PluginContext } from "./plugin-context.js";

const ALWAYS_SELECTED = [".metadata.generation", ".metadata.deletionTimestamp"];

// An owner that is made again with a mistake may end too before it has taken its children over.
const MOST_ENDS = 8;

/** A reconciled object, as it is when its reconcile begins. */
export interface Reconciled {
  /** It has no `live` once the object has been deleted, or has left `for`. */
  self: Subject;
  /** The object as the owner of children on this cluster. */
  ownerOn(cluster: string | undefined): Owner;
}

export const generationOf = (live: CachedObject): number | undefined =>
  live.generation ?? (Number(live.resourceVersion) || undefined);

/** The garbage collector soon takes its finalizer `orphan` off, so what was seen counts until `forgetOrphaning`. */
function endOf(last: CacheEntry, before: End | undefined): End {
  const orphans = last instanceof CachedObject && last.terminating && last.finalizers.includes("orphan");
  const uids = [...new Set([last.uid, ...(before?.uids ?? [])])].slice(0, MOST_ENDS);
  return { uids, orphanedBy: orphans ? last.uid : before?.orphanedBy };
}

/** What all reconciles of one reconciler share. Hold its informer before the next await. */
export class ReconcilerContext {
  /** The reconciled objects' cluster, and their informer. */
  readonly cluster: ClusterContext;
  readonly informer: TrackedInformer;
  readonly kind: string;
  readonly finalizer: Snapshot["finalizer"];
  readonly log: Logger;
  readonly statusManager: string;
  /** An object's JSON, as a request gives it. */
  readonly project: (object: CachedObject) => string;
  private stopped = false;

  constructor(
    readonly plugin: PluginContext,
    readonly definition: Reconciler,
  ) {
    const { cluster, select } = definition.for;
    this.cluster = plugin.cluster(cluster);
    this.informer = definition.singleton
      ? this.cluster.cache.informerOf({ ...SINGLETON, metadata: { name: plugin.name } })
      : this.cluster.cache.informerFor(selectionFor(definition.for));
    this.kind = groupKindOf(definition.for);
    this.finalizer =
      definition.finalizer === undefined ? undefined : { plugin: plugin.name, finalizer: definition.finalizer };
    this.log = plugin.log.with({ reconciler: definition.name });
    this.statusManager = fieldManager(plugin.name, "status", definition.name.slice(0, 40));
    this.project = projection(select && [...select, ...ALWAYS_SELECTED]);
  }

  get hasChildrenElsewhere(): boolean {
    return this.plugin.definition.owns.some((scope) => (scope.cluster ?? HOME) !== this.cluster.name);
  }

  /** Marks on other clusters need the identity of the owners' own. */
  async identifyCluster(): Promise<void> {
    const isAway = ({ cluster = HOME }: Scope): boolean => cluster !== HOME;
    if (isAway(this.definition.for) && this.plugin.definition.owns.some(isAway))
      await this.plugin.cluster(HOME).identify();
    if (this.hasChildrenElsewhere) this.plugin.engine.host.clusters.add(await this.cluster.identify());
  }

  /** The key of an object in the record of sent requests. */
  recordKey(key: string): string {
    return `${this.definition.name}/${key.includes("/") ? key : `/${key}`}`;
  }

  /** The key of an object in the plugin's holds. */
  ownerKey(key: string): OwnerKey {
    return { reconciler: this.definition.name, key };
  }

  /** Whether this replica may reconcile the object with this key, at this moment. */
  isAssigned(key: string): boolean {
    return (
      !this.stopped && this.plugin.engine.assignment.isAssigned(shardKeyOf(this.plugin.name, this.definition, key))
    );
  }

  /**
   * The cluster's cache has room only for the ends that whoever takes over could not do without. To a watch with a
   * selector, a change of labels looks like a deletion, so such an end is passed on only once the server confirms it.
   */
  noteEnd(last: CacheEntry, state: ObjectState | undefined, isCertain = false): void {
    const { cache } = this.cluster;
    const identity = this.identityOf(last);
    const end = endOf(last, state?.ended ?? cache.ended.peek(identity));
    if (state) state.ended = end;
    if (!isCertain && !end.orphanedBy && !this.hasChildrenElsewhere) return;
    const share = (alive?: CachedObject): unknown => alive || cache.ended.set(identity, end);
    if (isCertain || !hasSelectors(this.definition.for) || (last as CachedObject).terminating) share();
    else cache.fetch(this.informer.resource!, last).then(share, () => this.forgetEnd(last, state));
  }

  /** Call it once the object's successor has let go of all that was orphaned. */
  forgetOrphaning(state: ObjectState, identity: string): void {
    const { ended } = this.cluster.cache;
    const owner = this.ownerKey(state.key);
    state.ended &&= { uids: state.ended.uids };
    if (this.plugin.holds.endOf(owner)) this.plugin.holds.noteEnd(owner, undefined);
    if (ended.peek(identity)?.orphanedBy) ended.set(identity, { uids: ended.peek(identity)!.uids });
  }

  /** An object comes back under its UID if it had only left `for`, or was restored with etcd. */
  forgetEnd(live: CacheEntry, state: ObjectState | undefined): void {
    const { ended } = this.cluster.cache;
    if (state?.ended?.uids.includes(live.uid)) state.ended = undefined;
    if (ended.size > 0 && ended.peek(this.identityOf(live))?.uids.includes(live.uid))
      ended.delete(this.identityOf(live));
  }

  private identityOf({ namespace, name }: CacheEntry): string {
    return identityOf({ ...this.definition.for, namespace, name });
  }

  reconciled(seen: ObjectState): Reconciled {
    const { namespace, name } = seen;
    const { cluster, apiVersion, kind } = this.definition.for;
    const ref = { cluster, apiVersion, kind, namespace: namespace || undefined, name };
    const live = seen.assumed ?? this.informer.get(namespace, name);
    const self = { ref, identity: identityOf(ref), resource: this.informer.resource!, live };
    const stored = this.plugin.holds.endOf(this.ownerKey(seen.key));
    const latest = seen.ended ?? this.cluster.cache.ended.peek(self.identity);
    const known = stored?.orphanedBy
      ? { ...stored, ...latest, orphanedBy: latest?.orphanedBy ?? stored.orphanedBy }
      : (latest ?? (live ? undefined : stored));
    const end = live?.terminating ? endOf(live, known) : known;
    const formerUid = seen.applied && seen.applied.uid !== live?.uid ? seen.applied.uid : seen.formerUid;
    const owners: Record<string, Owner> = Object.create(null);
    return {
      self,
      ownerOn: (cluster = HOME) =>
        (owners[cluster] ??= this.ownerOf(self, cluster, end, { formerUid, lastCreatedAt: seen.createdAt })),
    };
  }

  private ownerOf(
    { ref, live }: Subject,
    cluster: string,
    end: End | undefined,
    { formerUid, lastCreatedAt }: Partial<Owner>,
  ): Owner {
    const { namespace = "", name } = ref;
    const ownerName = this.ownerName(objectKey(namespace, name), cluster);
    const id = ownerId(ownerName);
    const { apiVersion, kind } = this.definition.for;
    // Removing a Plugin leaves its children, so a singleton's are not given to the garbage collector.
    const referable = live && cluster === this.cluster.name && !this.definition.singleton;
    return {
      id,
      name: ownerName,
      namespace,
      kind: this.kind,
      state: !live ? "gone" : live.terminating ? "terminating" : "living",
      createdAt: live?.createdAt,
      reference: referable
        ? { apiVersion, kind, name, uid: live.uid, controller: true, blockOwnerDeletion: true }
        : undefined,
      server: cluster === HOME ? undefined : this.cluster.api.server,
      home: cluster === HOME ? undefined : this.plugin.cluster(HOME).identityAsHome,
      epoch: this.plugin.holds.stored.epoch,
      uid: live?.uid,
      generation: live && generationOf(live),
      clusterVersion: this.cluster.cache.version || undefined,
      endedUids: end?.uids,
      orphanedBy: end?.orphanedBy,
      orphans: end?.orphanedBy !== undefined && end.orphanedBy === (live?.uid ?? end.uids[0]),
      formerUid,
      lastCreatedAt,
      notes: this.plugin.inventory.notes,
      host: this.plugin.engine.host,
    };
  }

  /** Whether a mark on `cluster` names an object that could be one of this reconciler's. */
  isNamedBy({ value }: Mark, cluster: string): boolean {
    const { name: reconciler, for: scope } = this.definition;
    if (value.plugin !== this.plugin.name || value.reconciler !== reconciler) return false;
    const { namespace, name } = splitKey(value.object);
    const inScope = (scope.name ?? name) === name && (!namespace || (scope.namespace ?? namespace) === namespace);
    return inScope && value.cluster === this.ownerName(value.object, cluster).cluster;
  }

  /** How the marks on `cluster` name the object with this key. */
  ownerName(key: string, cluster: string): OwnerName {
    const elsewhere = cluster === this.cluster.name ? undefined : this.cluster.identity;
    return { plugin: this.plugin.name, reconciler: this.definition.name, object: key, cluster: elsewhere };
  }

  stop(): void {
    this.stopped = true;
  }
}
