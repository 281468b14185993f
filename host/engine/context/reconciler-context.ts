import type { Logger } from "../../base/log.js";
import { objectKey } from "../../kube/objects.js";
import { type CachedObject, projection } from "../cache/cached-object.js";
import type { TrackedInformer } from "../cache/tracked-informer.js";
import type { Subject } from "../diff/change-set.js";
import type { Snapshot } from "../diff/diff.js";
import { HOME, type Reconciler, shardKeyOf, SINGLETON } from "../model/plugin.js";
import { identityOf, selectionFor, splitKey } from "../model/scopes.js";
import { fieldManager, groupKindOf, type Mark, ownerId, type OwnerName } from "../ownership/marks.js";
import type { Owner, OwnerState } from "../ownership/owner.js";
import type { ObjectState } from "../state/object-state.js";
import type { ClusterContext } from "./cluster-context.js";
import type { PluginContext } from "./plugin-context.js";

const ALWAYS_SELECTED = [".metadata.generation", ".metadata.deletionTimestamp"];

/** A reconciled object, as it is when its reconcile begins. */
export interface Reconciled {
  /** It has no `live` once the object has been deleted, or has left `for`. */
  self: Subject;
  /** The object as the owner of children on this cluster. */
  ownerOn(cluster: string | undefined): Owner;
}

export const generationOf = (live: CachedObject): number | undefined =>
  live.generation ?? (Number(live.resourceVersion) || undefined);

function stateOf(object: CachedObject | undefined): OwnerState {
  if (!object?.terminating) return object ? "living" : "gone";
  return object.finalizers.includes("orphan") ? "orphaning" : "terminating";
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
    if (this.hasChildrenElsewhere) this.plugin.engine.host.clusters.add(await this.cluster.identify());
  }

  /** The key of an object in the record of sent requests. */
  recordKey(key: string): string {
    return `${this.definition.name}/${key.includes("/") ? key : `/${key}`}`;
  }

  /** Whether this replica may reconcile the object with this key, at this moment. */
  isAssigned(key: string): boolean {
    return (
      !this.stopped && this.plugin.engine.assignment.isAssigned(shardKeyOf(this.plugin.name, this.definition, key))
    );
  }

  reconciled(seen: ObjectState): Reconciled {
    const { namespace, name } = seen;
    const { cluster, apiVersion, kind } = this.definition.for;
    const ref = { cluster, apiVersion, kind, namespace: namespace || undefined, name };
    const live = this.informer.get(namespace, name);
    const self = { ref, identity: identityOf(ref), resource: this.informer.resource!, live };
    const endedUid = live?.terminating ? live.uid : (seen.endedUid ?? this.cluster.cache.ended.peek(self.identity));
    const formerUid = seen.applied && seen.applied.uid !== live?.uid ? seen.applied.uid : seen.formerUid;
    const owners: Record<string, Owner> = Object.create(null);
    return {
      self,
      ownerOn: (cluster = HOME) => (owners[cluster] ??= this.ownerOf(self, cluster, endedUid, formerUid)),
    };
  }

  private ownerOf({ ref, live }: Subject, cluster: string, endedUid?: string, formerUid?: string): Owner {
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
      state: stateOf(live),
      createdAt: live?.createdAt,
      reference: referable
        ? { apiVersion, kind, name, uid: live.uid, controller: true, blockOwnerDeletion: true }
        : undefined,
      server: cluster === HOME ? undefined : this.cluster.api.server,
      uid: live?.uid,
      generation: live && generationOf(live),
      endedUid,
      formerUid,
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
