import type { Clock } from "../../base/clock.js";
import type { Logger } from "../../base/log.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { PluginInformers } from "../cache/plugin-informers.js";
import type { TrackedInformer } from "../cache/tracked-informer.js";
import type { Holds } from "../gate/holds.js";
import type { EndpointTransport } from "../model/http.js";
import type { EngineObserver } from "../model/observer.js";
import type { KeySource, Random, ShardAssignment } from "../model/plugin.js";
import type { KindRef } from "../model/scopes.js";
import type { Tracer } from "../model/tracing.js";
import type { Mark } from "../ownership/marks.js";
import type { HostView } from "../ownership/owner.js";
import type { InventoryLocation } from "../state/inventory.js";
import type { ClusterContext } from "./cluster-context.js";

/** A running plugin, as the owners of Namespaces and CRDs need to know it. */
export interface Neighbour {
  context: { name: string; informers: PluginInformers };
  /** Whether this mark on `cluster` names an owner of the plugin's that is missing, or has been replaced. */
  lacksOwner(mark: Mark, cluster: string): boolean;
  /** Enqueues the owners of the containers that the garbage collector could delete with this child in them. */
  enqueueAround(informer: TrackedInformer, child: CachedObject): void;
}

/** What every plugin of one engine shares. */
export interface EngineContext {
  clock: Clock;
  log: Logger;
  assignment: ShardAssignment;
  /** There may be other replicas. */
  replicated: boolean;
  /** Other replicas write at the same time. */
  sharded: boolean;
  /** Whether this replica does the work that one does for all. */
  isLeader(): boolean;
  inventories: InventoryLocation;
  host: HostView;
  /** By name, those of the Plugin resources. */
  uids: Map<string, string>;
  /** The caches of one of these clusters are catching up with the server, so no call that needs them may start. */
  isCatchingUp(clusters: string[]): boolean;
  /** Throws an InputError for a name that the host has no connection for. The default is home. */
  cluster(name?: string): ClusterContext;
  holds(plugin: string): Holds;
  allHolds(): Holds[];
  plugins(): Neighbour[];
  /** Some plugin other than this one has yet to show its children. */
  isLoadingOther(plugin: string): boolean;
  http: EndpointTransport;
  random: Random;
  keys: KeySource;
  tracer?: Tracer;
  notify(message: (observer: EngineObserver) => void): void;
  /** Some observer looks at the objects in a call's writes. */
  tracesObjects: boolean;
  /** The finalizers that the host manages on this kind, for any plugin. */
  finalizersOn(kind: KindRef): string[];
}
