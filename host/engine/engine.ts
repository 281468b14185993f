import { randomBytes } from "node:crypto";
import { type Clock, systemClock } from "../base/clock.js";
import { Failure, InputError, messageOf } from "../base/errors.js";
import { type Logger, silentLogger } from "../base/log.js";
import type { Cluster } from "../kube/cluster.js";
import { ClusterContext } from "./context/cluster-context.js";
import type { EngineContext } from "./context/engine-context.js";
import type { Given } from "./controller/plan-object.js";
import { sendOverNetwork } from "./endpoints/network.js";
import { DeletionPolicy } from "./gate/deletion-policy.js";
import { Hooks } from "./hooks/hooks.js";
import { Finalizers, whileLeader } from "./lifecycle/finalizers.js";
import type { EndpointTransport } from "./model/http.js";
import type { CallTrace, EngineObserver, EngineReport } from "./model/observer.js";
import {
  type DeletionSettings,
  type HeldDeletions,
  HOME,
  LEADER_KEY,
  type PluginDefinition,
  type PluginHealth,
  type ShardAssignment,
} from "./model/plugin.js";
import type { HostView } from "./ownership/owner.js";
import { plannedDeletions } from "./preview/deletions.js";
import { dryRun } from "./preview/dry-run.js";
import { Rehearsal } from "./preview/rehearsal.js";
import { RunningPlugin } from "./running-plugin.js";
import { Inventory, pluginsWithInventory } from "./state/inventory.js";
import { deleteRequestRecord } from "./state/request-record.js";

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
  /** The default is the network. */
  http?: EndpointTransport;
  /** Stamped on inventories and marks, so that the plugins of hosts that get theirs elsewhere do not seem removed. */
  catalog?: string;
  /** It writes nothing, and its previews speak for whichever host wrote a mark. */
  readOnly?: boolean;
}

/**
 * Runs plugins against clusters, as controller-runtime's Manager runs controllers.
 *
 * It guarantees that at most one version of a plugin writes at a time, and only for the objects that this replica is
 * assigned. Production and fixtures differ only in the clusters and the options.
 */
export class Engine {
  readonly hooks: Hooks;
  private readonly clusters: Map<string, ClusterContext>;
  private readonly context: EngineContext;
  private readonly finalizers: Finalizers;
  private readonly running = new Map<string, RunningPlugin>();
  /** Those that are running or suspended. */
  private readonly installed = new Set<string>();
  private readonly host: HostView;
  /** The stop or removal that the next version of a plugin must wait for. */
  private readonly stopping = new Map<string, Promise<unknown>>();
  /** The inventories of stopped plugins as this host knew them, should someone have deleted the stored ones. */
  private readonly lastInventories = new Map<string, Inventory>();
  private readonly deletionPolicies = new Map<string, DeletionPolicy>();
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
      isLeader: () => assignment.isAssigned(LEADER_KEY),
      inventories: { api: this.cluster(HOME).api, namespace, catalog },
      host: this.host,
      isCatchingUp: (clusters) => [...this.catchUps].some((behind) => clusters.some((name) => behind.has(name))),
      cluster: (name) => this.cluster(name),
      deletionPolicy: (plugin) => this.deletionPolicy(plugin),
      http: options.http ?? sendOverNetwork,
      random: options.random ?? randomBytes,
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
    return this.catchUps.size > 0 || this.stopping.size > 0 || parts.some(({ busy }) => busy);
  }

  /**
   * Installs or upgrades. The version before stops at once, and this one reconciles nothing until `notBefore` resolves.
   * If it throws, nothing has changed; otherwise the engine unloads the guest in its time.
   */
  install(definition: PluginDefinition, notBefore?: Promise<void>): void {
    const { name } = definition;
    this.requireClusters(definition);
    this.finalizers.claim(definition);
    void this.suspend(name);
    this.installed.add(name);
    this.host.removed.delete(name);
    this.host.present?.add(name);
    this.host.running.set(
      name,
      definition.reconcilers.map((reconciler) => reconciler.name),
    );
    const { context, finalizers, hooks } = this;
    this.running.set(
      name,
      new RunningPlugin(definition, context, finalizers, hooks, this.stopping.get(name), notBefore),
    );
  }

  /** Holds for every version of the plugin, from the next delete on. Call it before the first `install`. */
  limitDeletions(name: string, settings: DeletionSettings): void {
    this.deletionPolicy(name).settings = settings;
    this.running.get(name)?.deletionSettingsChanged();
  }

  /**
   * What this version would delete if it were installed now, but for what is approved. It writes nothing, and leaves
   * the guest loaded. Approving the token lets those deletes pass the limit.
   * Rejects with a Failure that says why, where it cannot tell yet.
   */
  async planDeletions(definition: PluginDefinition, signal: AbortSignal): Promise<HeldDeletions> {
    const policy = this.deletionPolicy(definition.name);
    const deletions = await this.rehearse(definition, signal, plannedDeletions);
    // This makes the token known, since its approval may have come first.
    policy.summarize(deletions);
    return policy.summarize(deletions.filter(({ uid }) => !policy.isApproved(uid)));
  }

  /** Sends this version's every change set as a dry run. Rejects with a Failure where it cannot see the objects. */
  dryRun(definition: PluginDefinition, traced: (trace: CallTrace, total: number) => void): Promise<void> {
    return this.rehearse(definition, new AbortController().signal, (rehearsal, given) =>
      dryRun(rehearsal, given, traced),
    );
  }

  /** How many orphans each running plugin has. It looks at every child. */
  orphans(): Map<string, number> {
    return new Map([...this.running].map(([name, plugin]) => [name, plugin.orphans]));
  }

  /** Stops a plugin. Its finalizers and its inventory stay. */
  async suspend(name: string): Promise<void> {
    const plugin = this.running.get(name);
    this.running.delete(name);
    this.host.running.delete(name);
    if (plugin) this.lastInventories.set(name, plugin.context.inventory);
    await (plugin ? this.whileStopping(name, plugin.stop()) : this.stopping.get(name));
  }

  /** Stops a plugin and releases its finalizers. Its children stay. Rejects if it must be tried again. */
  async remove(name: string): Promise<void> {
    const cleanedUp = this.hooks.removing(name);
    const installed = this.installed.delete(name);
    if (installed) this.host.removed.add(name);
    this.finalizers.unclaim(name);
    this.deletionPolicies.delete(name);
    await this.whileStopping(
      name,
      this.suspend(name).then(async () => {
        if (installed) this.context.notify((observer) => observer.removed?.(name));
        if (this.context.isLeader()) await this.cleanUpAfter(name);
        this.lastInventories.delete(name);
      }),
    ).finally(cleanedUp);
  }

  /** Removes the plugins that went while no host was running. `names` has every plugin of this catalog. */
  async retireAbsent(names: string[]): Promise<void> {
    const present = (this.host.present = new Set([...names, ...this.installed]));
    if (!this.context.isLeader()) return;
    const absent = (await pluginsWithInventory(this.context.inventories)).filter((name) => !present.has(name));
    const results = await Promise.allSettled(absent.map((name) => this.remove(name)));
    const failures = results.flatMap((result) => (result.status === "rejected" ? messageOf(result.reason) : []));
    if (failures.length > 0) throw new Failure(failures.join("; "));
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
    await Promise.all(this.stopping.values());
    for (const cluster of this.clusters.values()) cluster.close();
  }

  private cluster(name = HOME): ClusterContext {
    const cluster = this.clusters.get(name);
    if (cluster) return cluster;
    throw new InputError(`there is no connection to cluster "${name}"; give the host --cluster ${name}=PATH`);
  }

  /** Throws an InputError where a scope names a cluster that the host has no connection to. */
  requireClusters({ reconcilers, reads, owns, patches, deletes = [] }: PluginDefinition): void {
    for (const scope of [...reconcilers.map((it) => it.for), ...reads, ...owns, ...patches, ...deletes])
      this.cluster(scope.cluster);
  }

  private deletionPolicy(plugin: string): DeletionPolicy {
    const policy = this.deletionPolicies.get(plugin) ?? new DeletionPolicy();
    this.deletionPolicies.set(plugin, policy);
    return policy;
  }

  private refreshAll(): void {
    for (const plugin of this.running.values()) plugin.refresh();
  }

  private whileStopping(name: string, work: Promise<void>): Promise<void> {
    const stopped: Promise<unknown> = work
      .catch(() => {})
      .then(() => this.stopping.get(name) === stopped && this.stopping.delete(name));
    this.stopping.set(name, stopped);
    return work;
  }

  private async cleanUpAfter(plugin: string): Promise<void> {
    const stored = new Inventory(plugin, this.context.inventories);
    await stored.load();
    const inventory = stored.content.finalizers.length > 0 ? stored : (this.lastInventories.get(plugin) ?? stored);
    const beforeSend = whileLeader(this.context);
    for (const use of inventory.content.finalizers) await this.finalizers.release(inventory, use, beforeSend);
    await deleteRequestRecord(plugin, this.context.inventories, beforeSend);
    await stored.delete(beforeSend);
  }

  /** Works out change sets with a version that need not be installed. Rejects with a Failure where it cannot see the objects. */
  async rehearse<T>(
    definition: PluginDefinition,
    signal: AbortSignal,
    use: (rehearsal: Rehearsal, given: Given) => Promise<T>,
  ): Promise<T> {
    this.requireClusters(definition);
    const { clock, random } = this.context;
    const rehearsal = new Rehearsal(this.context, definition, signal);
    try {
      await rehearsal.sync();
      return await use(rehearsal, { now: clock.now(), random: () => random });
    } finally {
      rehearsal.close();
    }
  }
}
