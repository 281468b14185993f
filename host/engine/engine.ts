import { randomBytes } from "node:crypto";
import { type Clock, systemClock } from "../base/clock.js";
import { Failure, InputError, messageOf } from "../base/errors.js";
import { jsonEqual } from "../base/json.js";
import { type Logger, silentLogger } from "../base/log.js";
import type { Cluster } from "../kube/cluster.js";
import { ClusterContext } from "./context/cluster-context.js";
import type { EngineContext } from "./context/engine-context.js";
import { noteUnwatched } from "./controller/orphans.js";
import { sendOverNetwork } from "./endpoints/network.js";
import type { OwnerKey, Removal } from "./gate/hold-record.js";
import { Holds } from "./gate/holds.js";
import type { Findings } from "./gate/upgrade-hold.js";
import { Hooks } from "./hooks/hooks.js";
import { Finalizers } from "./lifecycle/finalizers.js";
import { cleanUpAfter } from "./lifecycle/removal.js";
import type { EndpointTransport } from "./model/http.js";
import type { CallTrace, EngineObserver, EngineReport, Gauge, Staleness } from "./model/observer.js";
import {
  HOME,
  type KeySource,
  LEADER_KEY,
  type PluginDefinition,
  type PluginHealth,
  revisionOf,
  scopesOf,
  type ShardAssignment,
} from "./model/plugin.js";
import type { Tracer } from "./model/tracing.js";
import type { HostView } from "./ownership/owner.js";
import { PreviousVersion } from "./preview/previous-version.js";
import { Rehearsal } from "./preview/rehearsal.js";
import { rehearseUpgrade, type UpgradeOptions } from "./preview/upgrade.js";
import { generateKey } from "./read/new-keys.js";
import { RunningPlugin } from "./running-plugin.js";
import { type Inventory, pluginsWithRecords } from "./state/inventory.js";

export interface EngineOptions {
  /** The home cluster has the name "". The caller closes them. */
  clusters: Cluster[];
  /** Where plugins' inventories are kept. */
  namespace: string;
  clock?: Clock;
  log?: Logger;
  observers?: EngineObserver[];
  assignment?: ShardAssignment;
  /** Other replicas are assigned the rest, and write at the same time. */
  sharded?: boolean;
  random?(count: number): Uint8Array;
  keys?: KeySource;
  tracer?: Tracer;
  /** The default is the network. */
  http?: EndpointTransport;
  /** Stamped on inventories and marks, so that the plugins of hosts that get theirs elsewhere do not seem removed. */
  catalog?: string;
  /** It writes nothing, and its previews speak for whichever host wrote a mark. */
  readOnly?: boolean;
}

/** What outlasts a plugin's versions. */
interface PluginRecord {
  holds: Holds;
  /** It is running or suspended. */
  installed?: boolean;
  /** The stop or removal that the next version must wait for. */
  stopping?: Promise<unknown>;
  /** As this host knew it when the plugin stopped, should someone have deleted the stored one. */
  inventory?: Inventory;
}

/**
 * Runs plugins against clusters, as controller-runtime's Manager runs controllers.
 *
 * It guarantees that at most one version of a plugin writes at a time, and only for the objects that this replica is
 * assigned. Production and fixtures differ only in the clusters and the options.
 */
export class Engine {
  readonly hooks: Hooks;
  /** By name, those of the Plugin resources, for the Events of singletons. */
  readonly uids = new Map<string, string>();
  /** The plugins that are being fetched or started. Only a catalog knows of those. */
  loading: () => string[] = () => [];
  private readonly clusters: Map<string, ClusterContext>;
  private readonly context: EngineContext;
  private readonly finalizers: Finalizers;
  private readonly running = new Map<string, RunningPlugin>();
  private readonly records = new Map<string, PluginRecord>();
  private readonly host: HostView;
  /** For each takeover in progress, the clusters that have yet to catch up. */
  private readonly catchUps = new Set<Set<string>>();

  constructor(options: EngineOptions) {
    const { clock = systemClock, log = silentLogger, observers = [], namespace, catalog = "default" } = options;
    const { readOnly = false, assignment = { isAssigned: () => !readOnly } } = options;
    this.clusters = new Map(options.clusters.map((api) => [api.name, new ClusterContext(api, log)]));
    const name = readOnly ? undefined : `${namespace}/${catalog}`;
    this.host = { name, clusters: new Set(), running: new Map(), removed: new Set() };
    this.context = {
      clock,
      log,
      assignment,
      sharded: options.sharded ?? false,
      replicated: options.assignment !== undefined,
      isLeader: () => assignment.isAssigned(LEADER_KEY),
      inventories: { api: this.cluster(HOME).api, namespace, catalog },
      host: this.host,
      uids: this.uids,
      isCatchingUp: (clusters) => [...this.catchUps].some((behind) => clusters.some((name) => behind.has(name))),
      cluster: (name) => this.cluster(name),
      holds: (plugin) => this.holds(plugin),
      allHolds: () => [...this.records.values()].map(({ holds }) => holds),
      plugins: () => [...this.running.values()],
      isLoadingOther: (plugin) => this.loading().some((name) => name !== plugin),
      http: options.http ?? sendOverNetwork,
      random: options.random ?? randomBytes,
      keys: options.keys ?? generateKey,
      tracer: options.tracer,
      notify: (message) => {
        for (const observer of observers) {
          try {
            message(observer);
          } catch (error) {
            log.error(`an observer failed: ${messageOf(error)}`);
          }
        }
      },
      tracesObjects: observers.some(({ call, onlyCounts }) => call && !onlyCounts),
      finalizersOn: (kind) => this.finalizers.on(kind),
    };
    this.finalizers = new Finalizers(this.context);
    this.hooks = new Hooks(clock);
  }

  /** Work is ready or in progress. Timers do not count. */
  get busy(): boolean {
    const parts = [...this.running.values(), ...this.clusters.values()];
    return (
      this.catchUps.size > 0 ||
      [...this.records.values()].some(({ stopping }) => stopping) ||
      parts.some(({ busy }) => busy)
    );
  }

  /**
   * Installs or upgrades. The version before stops at once, and this one reconciles nothing until `notBefore` resolves.
   * If it throws, nothing has changed; otherwise the engine unloads the guest in its time.
   */
  install(definition: PluginDefinition, notBefore?: Promise<void>): void {
    const { name } = definition;
    this.requireClusters(definition);
    this.finalizers.claim(definition);
    const earlier = this.running.get(name);
    const previous = earlier && PreviousVersion.keep(this.context, earlier.definition, definition);
    void this.suspend(name);
    const record = Object.assign(this.recordOf(name), { installed: true });
    this.host.removed.delete(name);
    this.host.present?.add(name);
    this.host.running.set(
      name,
      definition.reconcilers.map((reconciler) => reconciler.name),
    );
    const { context, finalizers, hooks } = this;
    const plugin = new RunningPlugin(definition, context, finalizers, hooks, record.stopping, notBefore);
    plugin.context.previous = previous;
    this.running.set(name, plugin);
    if (!earlier) return;
    plugin.context.endpoints.inherit(earlier.context.endpoints);
    noteUnwatched(earlier.context, plugin.context);
  }

  /** What `install` does first. Throws an InputError if another plugin has one of them. */
  claimFinalizers(definition: PluginDefinition): void {
    this.finalizers.claim(definition);
  }

  /** Throws what `install` would. A version that is recorded as having taken over is not rehearsed again. */
  requireInstallable(definition: PluginDefinition): void {
    this.requireClusters(definition);
    this.finalizers.requireFree(definition);
  }

  /** What the plugin has waiting for approval. Configure it before the first `install`. */
  holds(name: string): Holds {
    return this.recordOf(name).holds;
  }

  /**
   * What `next` would do that `running` would not, for `judgeUpgrade`. It writes nothing, and leaves both guests
   * loaded. Rejects with a Failure that says why, where it cannot tell yet.
   */
  async rehearseUpgrade(
    next: PluginDefinition,
    running: PluginDefinition | undefined,
    options: Pick<UpgradeOptions, "approval" | "isFirst">,
    signal: AbortSignal,
  ): Promise<Findings> {
    const holds = this.holds(next.name);
    const traces: CallTrace[] = [];
    const settings = {
      ...options,
      limit: holds.settings.limit,
      // An upgrade that was approved may be tried again, as after a crash.
      isApproved: (change: Removal) => holds.record.revision === revisionOf(next) && holds.isApproved(change),
      traced: this.context.tracesObjects ? (trace: CallTrace) => void traces.push(trace) : undefined,
    };
    // Only a CRD that the upgrade changes makes the objects other than they are.
    const crds = next.crds?.filter((it) => !running?.crds?.some((other) => jsonEqual(it, other)));
    const against = (baseline?: Rehearsal): Promise<Findings> =>
      this.rehearse({ ...next, crds }, signal, (it) => rehearseUpgrade(it, baseline, settings));
    const findings = await (running ? this.rehearse({ ...running, crds: undefined }, signal, against) : against());
    this.context.notify((observer) => observer.upgrade?.(next.name, traces, revisionOf(next)));
    return findings;
  }

  /** Gives `use` a version that need not be installed, with the caches that it needs. */
  async rehearse<T>(
    definition: PluginDefinition,
    signal: AbortSignal,
    use: (rehearsal: Rehearsal) => Promise<T>,
  ): Promise<T> {
    this.requireClusters(definition);
    const rehearsal = new Rehearsal(this.context, definition, signal);
    return use(rehearsal).finally(() => rehearsal.close());
  }

  /** How many orphans each running plugin has. It looks at every child. */
  orphans(): Map<string, number> {
    return new Map([...this.running].map(([name, plugin]) => [name, plugin.orphans]));
  }

  /** From the last plan of each object that this replica is assigned. */
  gauges(): Gauge[] {
    return [...this.running.values()].flatMap(({ gauges }) => gauges);
  }

  /** Stops a plugin. Its finalizers and its inventory stay. */
  async suspend(name: string): Promise<void> {
    const plugin = this.running.get(name);
    this.running.delete(name);
    this.host.running.delete(name);
    if (plugin) this.recordOf(name).inventory = plugin.context.inventory;
    await (plugin ? this.whileStopping(name, plugin.stop()) : this.records.get(name)?.stopping);
  }

  /** Stops a plugin and releases its finalizers. Its children stay. Rejects if it must be tried again. */
  async remove(name: string): Promise<void> {
    const cleanedUp = this.hooks.removing(name);
    const record = this.recordOf(name);
    const { installed } = record;
    record.installed = false;
    if (installed) this.host.removed.add(name);
    this.finalizers.unclaim(name);
    const removal = async (): Promise<void> => {
      if (installed) this.context.notify((observer) => observer.removed?.(name));
      if (this.context.isLeader()) await cleanUpAfter(name, record, this.context, this.finalizers);
      if (!record.installed && this.records.get(name) === record) this.records.delete(name);
    };
    await this.whileStopping(name, this.suspend(name).then(removal)).finally(cleanedUp);
  }

  /** Removes the plugins that went while no host was running. `names` has every plugin of this catalog. */
  async retireAbsent(names: string[]): Promise<void> {
    const installed = [...this.records].flatMap(([name, record]) => (record.installed ? name : []));
    const present = (this.host.present = new Set([...names, ...installed]));
    if (!this.context.isLeader()) return;
    const absent = (await pluginsWithRecords(this.context.inventories)).filter((name) => !present.has(name));
    const results = await Promise.allSettled(absent.map((name) => this.remove(name)));
    const failures = results.flatMap((result) => (result.status === "rejected" ? messageOf(result.reason) : []));
    if (failures.length > 0) throw new Failure(failures.join("; "));
  }

  staleness(name: string, owner: OwnerKey): Staleness | undefined {
    const plugin = this.running.get(name);
    return plugin ? plugin.staleness(owner) : "stopped";
  }

  health(name: string): PluginHealth | undefined {
    return this.running.get(name)?.health;
  }

  /** Call it whenever this replica has gained a shard, or regained one. Another may have written in the meantime. */
  async onAcquired(): Promise<void> {
    const behind = new Set(this.clusters.keys());
    this.catchUps.add(behind);
    this.refreshAll();
    // A plugin waits only for its own clusters.
    const catchUp = async (cluster: ClusterContext): Promise<void> => {
      await cluster.catchUp();
      behind.delete(cluster.name);
      for (const plugin of this.running.values()) {
        const { clusters } = plugin.context.informers;
        if (clusters.includes(cluster.name) && !clusters.some((name) => behind.has(name))) plugin.onAcquired();
      }
      this.refreshAll();
    };
    try {
      await Promise.all([...this.running.values()].map((plugin) => plugin.reloadInventory()));
      await Promise.all([...this.clusters.values()].map(catchUp));
    } finally {
      this.catchUps.delete(behind);
      this.refreshAll();
    }
  }

  /** Call it when this replica has lost a shard. It resolves when nothing more will be written for that one. */
  async drain(): Promise<void> {
    await Promise.all([...this.running.values()].map((plugin) => plugin.drain()));
  }

  /** Resolves when the caches hold all that the servers had. */
  async catchUp(): Promise<void> {
    await Promise.all([...this.clusters.values()].map((cluster) => cluster.catchUp()));
  }

  report(): EngineReport {
    const clusters = [...this.clusters.values()];
    const reviews = { entries: 0, hits: 0, misses: 0 };
    for (const counts of clusters.map((cluster) => cluster.reviews.report())) {
      for (const key of ["entries", "hits", "misses"] as const) reviews[key] += counts[key];
    }
    const plugins = [...this.running.values()].map((plugin) => plugin.report());
    return { plugins, caches: clusters.flatMap(({ cache }) => cache.report()), reviews };
  }

  async stop(): Promise<void> {
    await Promise.all([...this.running.keys()].map((name) => this.suspend(name)));
    await Promise.all([...this.records.values()].map(({ stopping }) => stopping));
    for (const cluster of this.clusters.values()) cluster.close();
  }

  private cluster(name = HOME): ClusterContext {
    const cluster = this.clusters.get(name);
    if (cluster) return cluster;
    throw new InputError(`there is no connection to cluster "${name}"; give the host --cluster ${name}=PATH`);
  }

  /** Throws an InputError where a scope names a cluster that the host has no connection to. */
  requireClusters(definition: PluginDefinition): void {
    for (const scope of scopesOf(definition)) this.cluster(scope.cluster);
  }

  private recordOf(name: string): PluginRecord {
    const changed = (freed: OwnerKey[]): void => this.running.get(name)?.enqueue(freed);
    const record = this.records.get(name) ?? {
      holds: new Holds(name, this.context.inventories, changed),
    };
    this.records.set(name, record);
    return record;
  }

  private refreshAll(): void {
    for (const plugin of this.running.values()) plugin.refresh();
  }

  private whileStopping(name: string, work: Promise<void>): Promise<void> {
    const record = this.recordOf(name);
    const stopped: Promise<unknown> = work
      .catch(() => {})
      .then(() => record.stopping === stopped && delete record.stopping);
    record.stopping = stopped;
    return work;
  }
}
