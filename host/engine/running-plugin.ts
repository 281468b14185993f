import { sleep } from "../base/clock.js";
import { messageOf } from "../base/errors.js";
import { jsonEqual } from "../base/json.js";
import { ApiError } from "../kube/errors.js";
import { objectKey } from "../kube/objects.js";
import type { CachedObject } from "./cache/cached-object.js";
import type { TrackedInformer } from "./cache/tracked-informer.js";
import type { EngineContext, Neighbour } from "./context/engine-context.js";
import { PluginContext } from "./context/plugin-context.js";
import { ReconcilerContext } from "./context/reconciler-context.js";
import { Controller } from "./controller/controller.js";
import { EventHandlers } from "./controller/event-handlers.js";
import { findOrphans } from "./controller/orphans.js";
import { Races } from "./controller/races.js";
import type { OwnerKey } from "./gate/hold-record.js";
import type { Hooks, StartedHooks } from "./hooks/hooks.js";
import { CrdInstaller } from "./lifecycle/crds.js";
import { type Finalizers, objectsWithFinalizer } from "./lifecycle/finalizers.js";
import { RecordWriter } from "./lifecycle/record-writer.js";
import { retrying } from "./lifecycle/retrying.js";
import type { EngineReport, Gauge, Staleness } from "./model/observer.js";
import { type PluginDefinition, type PluginHealth, revisionOf, type Waiting, waiting } from "./model/plugin.js";
import { hasSelectors, isWildcard, splitKey } from "./model/scopes.js";
import type { Mark } from "./ownership/marks.js";
import { finalizerUse } from "./state/inventory-format.js";

// How soon one shard's held deletes show in the status that another replica writes.
const SHARD_POLL_MS = 5_000;
const WANTS_NOTHING = { held: [], wanted: new Set<string>(), decided: new Set<string>(), undecided: [] };

/**
 * One version of one plugin: its informers, a controller for each reconciler, and its health.
 *
 * It guarantees that no call starts before the version that it replaces has stopped, or before its inventory is read.
 * Its watches start at once, so an upgrade shares the caches of the version before.
 */
export class RunningPlugin implements Neighbour {
  health: PluginHealth = { state: "Loading", message: "starting" };
  readonly context: PluginContext;
  private readonly controllers: Controller[];
  private readonly handlers: EventHandlers[];
  private readonly hooks: StartedHooks;
  private readonly recordWriter: RecordWriter;
  private readonly crds: CrdInstaller;
  private readonly stopping: AbortController;
  /** Why it has not started yet. */
  private startBlocker: PluginHealth | undefined = this.health;
  private starting = true;
  private orphansUntold = false;

  constructor(
    readonly definition: PluginDefinition,
    private readonly engine: EngineContext,
    private readonly finalizers: Finalizers,
    hooks: Hooks,
    private readonly predecessorStopped: Promise<unknown> | undefined,
    private readonly notBefore: Promise<void> | undefined,
  ) {
    const refresh = (): void => this.refresh();
    this.context = new PluginContext(engine, definition, {
      childChanged: (informer, change) => this.handlers.forEach((it) => it.childChanged(informer, change)),
      childrenSynced: (informer) => {
        this.enqueueOwners(informer, "source");
        if (!this.startBlocker) this.enqueue(this.context.holds.owners);
      },
      stateChanged: refresh,
      rewound: (cluster) => this.rewound(cluster),
    });
    this.stopping = this.context.stopping;
    this.hooks = hooks.start(this.context, refresh);
    this.recordWriter = new RecordWriter(this.context, () => this.settled);
    const reconciled = (): void => this.afterWork();
    const races = new Races(this.context);
    this.controllers = definition.reconcilers.map(
      (it) => new Controller(new ReconcilerContext(this.context, it), races, refresh, reconciled),
    );
    this.handlers = this.controllers.map((controller) => new EventHandlers(controller, refresh));
    const informers = (): TrackedInformer[] => [
      ...this.controllers.map(({ context }) => context.informer),
      ...this.context.informers.all,
    ];
    this.crds = new CrdInstaller(this.context, informers, refresh);
    this.start().catch((error: unknown) => this.block(waiting("Unavailable", `cannot start: ${messageOf(error)}`)));
  }

  get busy(): boolean {
    const parts = [this.recordWriter, this.context.endpoints];
    return this.starting || parts.some(({ busy }) => busy) || this.controllers.some(({ queue }) => queue.busy);
  }

  get gauges(): Gauge[] {
    return this.controllers.flatMap(({ gauges }) => gauges);
  }

  get orphans(): number {
    return this.startBlocker ? 0 : findOrphans(this.context, this.controllers).length;
  }

  staleness({ reconciler, key }: OwnerKey): Staleness | undefined {
    if (this.context.informers.unsynced.length > 0) return "blocked";
    const controller = this.controllers.find(({ context }) => context.definition.name === reconciler);
    return controller ? controller.staleness(key) : "unselected";
  }

  lacksOwner(mark: Mark, cluster: string): boolean {
    const controller = this.controllers.find((it) => it.context.isNamedBy(mark, cluster));
    const uid = controller?.uidOf(mark.value.object);
    return controller !== undefined && (!uid || uid !== (mark.value.ownerUid ?? uid));
  }

  enqueueAround(informer: TrackedInformer, child: CachedObject): void {
    if (!this.startBlocker) for (const handlers of this.handlers) handlers.enqueueAround(informer, child);
  }

  /** Enables or disables each controller, and works out the plugin's health. */
  refresh(): void {
    if (this.stopping.signal.aborted) return;
    const catchingUp = this.engine.isCatchingUp(this.context.informers.clusters);
    const mayRun = !this.startBlocker && !this.crds.blocker && this.hooks.isConverting && !catchingUp;
    for (const controller of this.controllers) controller.enabled = !controller.blocker() && mayRun;
    this.updateHealth();
    if (mayRun) this.afterWork();
  }

  private get settled(): boolean {
    return this.controllers.every(({ settled }) => settled);
  }

  /** Only once every object has had its turn is it known which children no plan takes back. */
  private afterWork(): void {
    this.recordWriter.schedule();
    this.endComparing();
    if (!this.orphansUntold || !this.settled) return;
    this.orphansUntold = this.context.informers.unsynced.length > 0;
    for (const ref of this.orphansUntold ? [] : findOrphans(this.context, this.controllers))
      this.context.noteOrphan(ref, "no owner claims it, as after a restore or a rebuild");
  }

  /** Lets go of an upgrade's or a restore's first writes, once every object that could act on them has had its turn. */
  private endComparing(): void {
    const { holds, previous, clock } = this.context;
    const { doubts } = holds;
    if ((doubts.writes.isEmpty && !previous) || !this.settled) return;
    if (doubts.isSettling(clock.now()) && !this.controllers.every((it) => it.hasPlannedAll)) return;
    doubts.writes.clear(previous !== undefined);
    if (previous && !previous.rest()) this.context.previous = undefined;
  }

  /** Enqueues those of these owners that this replica is assigned. */
  enqueue(owners: OwnerKey[]): void {
    const { holds, definition } = this.context;
    for (const owner of this.startBlocker ? [] : owners) {
      const controller = this.controllers.find(({ context }) => context.definition.name === owner.reconciler);
      const { namespace, name } = splitKey(owner.key);
      if (controller) controller.stateOf(namespace, name)?.enqueue({ type: "retry" });
      // Nothing will ask again for the deletes of a reconciler that has gone.
      else if (this.engine.isLeader())
        holds.report({ ...owner, revision: revisionOf(definition), object: undefined }, WANTS_NOTHING);
    }
    this.updateHealth();
  }

  private updateHealth(): void {
    if (this.stopping.signal.aborted) return;
    const problems = [
      this.context.holds.problem,
      this.crds.blocker,
      this.hooks.problem,
      ...this.controllers.map((controller) => controller.blocker()),
      this.startBlocker,
      this.context.endpoints.problem,
      ...this.context.informers.unsynced.map(problemWith),
      ...this.controllers.map(({ problem }) => problem),
      this.context.informers.loading,
    ].map((it) => this.crds.excuse(it));
    const health = problems.find((it) => it?.state === "Waiting") ?? problems.find(Boolean) ?? { state: "Ready" };
    if (jsonEqual(health, this.health)) return;
    this.health = health;
    this.crds.areDue ||= health.state === "Ready";
    if (health.state === "Ready") this.context.log.info("ready");
    else if (health.state === "Waiting") this.context.log.warn(health.message, { reason: health.reason });
    this.engine.notify((observer) => observer.health?.(this.definition.name, health));
  }

  /** Another replica may have added to it. */
  async reloadInventory(): Promise<void> {
    this.context.requestRecord?.forget();
    if (this.startBlocker) return;
    await this.readInventory();
    this.context.informers.watchChildren(this.context.inventory.content.kinds);
  }

  /** Enqueues the objects that this replica has been assigned. */
  onAcquired(): void {
    if (this.startBlocker) return;
    this.orphansUntold = true;
    void this.crds.ensure(this.hooks);
    for (const handlers of this.handlers) handlers.enqueueNew();
    for (const controller of this.controllers) void this.enqueueUnselected(controller);
    for (const informer of this.context.informers.ofChildren) if (informer.ready) this.enqueueOwners(informer, "start");
    // An owner that has gone with its children would otherwise stay in the hold.
    this.enqueue(this.context.holds.owners);
    void this.finalizers.retireUnused(this.context);
    void this.context.requestRecord?.sweep((key) => this.isGone(key));
  }

  async drain(): Promise<void> {
    await Promise.all(this.controllers.map((controller) => controller.drain()));
    await Promise.all([this.recordWriter.flush(), this.context.requestRecord?.flush()]);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.context.previous?.close();
    const stopped = [this.recordWriter, ...this.controllers].map((part) => part.stop());
    await Promise.all([...stopped, this.hooks.stop(), this.predecessorStopped]);
    for (const handlers of this.handlers) handlers.stop();
    this.context.close();
    await Promise.all([this.recordWriter.flush(), this.context.requestRecord?.flush({ close: true })]);
  }

  report(): EngineReport["plugins"][number] {
    const reconcilers = this.controllers.map(({ context, queue }) => ({
      name: context.definition.name,
      objects: context.informer.size,
      queue: queue.report(),
    }));
    return { name: this.definition.name, health: this.health, reconcilers };
  }

  private block(why: Waiting): void {
    this.startBlocker = why;
    this.starting = false;
    this.refresh();
  }

  /** Any plugin may have an inventory, but one that can do without must run where it may not be read. */
  private async readInventory(block?: (why: Waiting) => void): Promise<void> {
    const { owns, reconcilers } = this.definition;
    const { inventory, holds } = this.context;
    const limited = holds.settings.limit !== undefined;
    await retrying(this.context, "cannot start", () => holds.load(), block);
    const isNeeded = limited || owns.some(isWildcard) || reconcilers.some(({ finalizer }) => finalizer);
    const load = (): Promise<void> =>
      inventory.load().catch((error: unknown) => {
        if (isNeeded || (error instanceof ApiError && error.code !== 403)) throw error;
      });
    await retrying(this.context, `cannot read ${inventory.description}`, load, block);
  }

  private async followOtherShards(): Promise<void> {
    const { signal } = this.stopping;
    while (!signal.aborted) {
      await sleep(this.engine.clock, SHARD_POLL_MS, signal);
      // A read that fails is made again soon.
      if (!signal.aborted) await this.context.holds.load().catch(() => {});
    }
  }

  private async start(): Promise<void> {
    const { inventory, informers } = this.context;
    await this.predecessorStopped;
    await this.notBefore;
    const block = (why: Waiting): void => this.block(why);
    const identified = this.controllers.map(({ context }) =>
      retrying(this.context, "cannot identify the owners' cluster", () => context.identifyCluster(), block),
    );
    // Other plugins' Namespaces must know of this one's children, even while its hub is down.
    const watching = this.readInventory(block).then(() => informers.watchChildren(inventory.content.kinds));
    await Promise.all([watching, ...identified]);
    if (this.stopping.signal.aborted) return;
    void this.crds.ensure(this.hooks);
    // From here on it waits for a server or a timer, and the clusters report the first as `busy`.
    this.starting = false;
    await Promise.all(informers.all.map((informer) => informer.waitForSync(this.engine.clock)));
    if (this.stopping.signal.aborted) return;
    // The caches of other plugins may have seen a restore while this one was suspended.
    for (const cluster of informers.clusters) if (this.noteRewinds(cluster)) this.rewound(cluster);
    this.startBlocker = undefined;
    this.onAcquired();
    this.refresh();
    if (this.engine.sharded) await this.followOtherShards();
  }

  /** Says whether the plugin had missed any. */
  private noteRewinds(cluster: string): boolean {
    return this.context.holds.doubts.hearOfRewinds(cluster, this.engine.cluster(cluster).cache.rewinds);
  }

  private rewound(cluster: string | undefined): void {
    if (cluster !== undefined) this.noteRewinds(cluster);
    // An owner that has left `for` is known only by its children.
    for (const informer of this.context.informers.ofChildren) if (informer.ready) this.enqueueOwners(informer, "start");
    for (const controller of this.controllers) controller.rewound(cluster);
  }

  private enqueueOwners(informer: TrackedInformer, type: "start" | "source"): void {
    if (!this.startBlocker) for (const handlers of this.handlers) handlers.enqueueOwners(informer, type);
  }

  /** Finds the objects that left `for`, with the finalizer, while no host was watching. */
  private async enqueueUnselected(controller: Controller): Promise<void> {
    const { definition, cluster, informer } = controller.context;
    const use = finalizerUse(definition);
    if (!use || !hasSelectors(definition.for)) return;
    await retrying(this.context, "cannot look for finalizers left on objects", async () => {
      for (const { namespace, name } of (await objectsWithFinalizer(use, cluster)).objects) {
        const state = informer.entry(namespace, name) ? undefined : controller.stateOf(namespace, name);
        if (!state) continue;
        state.mayHaveFinalizer = true;
        state.enqueue({ type: "start" });
      }
    });
  }

  /** Whether this replica knows that the object with this key in the record of sent requests does not exist. */
  private isGone(recordKey: string): boolean {
    const { namespace, name } = splitKey(recordKey);
    const key = objectKey(namespace, name);
    const { context } = this.controllers.find((it) => it.context.recordKey(key) === recordKey) ?? {};
    if (!context?.isAssigned(key) || this.engine.isCatchingUp([context.cluster.name])) return false;
    return context.informer.ready && !context.informer.entry(namespace, name);
  }
}

function problemWith(informer: TrackedInformer): PluginHealth | undefined {
  const { reason, message } = informer.whyNotSynced(informer.selection.kind);
  return reason && { state: "Waiting", reason, message };
}
