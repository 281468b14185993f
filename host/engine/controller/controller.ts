import { messageOf } from "../../base/errors.js";
import { objectKey } from "../../kube/objects.js";
import { Dependencies, type Trigger } from "../cache/dependencies.js";
import type { ReconcilerContext } from "../context/reconciler-context.js";
import { Writer } from "../execute/writer.js";
import { Cancelled } from "../model/errors.js";
import type { CallTrace, Cause, Gauge, Staleness } from "../model/observer.js";
import type { PluginHealth, Waiting } from "../model/plugin.js";
import { describe, identityOf, needlessNamespace, splitKey } from "../model/scopes.js";
import { Redactor } from "../report/redactor.js";
import { type DeferredEvent, ObjectState } from "../state/object-state.js";
import { CircuitBreaker } from "./circuit-breaker.js";
import { trackDeletion } from "./departed.js";
import { gaugeError, isHeld } from "./outcomes.js";
import type { Priority } from "./priority-queue.js";
import type { Races } from "./races.js";
import { reconcile } from "./reconcile.js";
import { problemOf, report } from "./report.js";
import { Restores } from "./restores.js";
import { scheduleNext } from "./retries.js";
import { Turns } from "./turns.js";
import { STALLED_MS, WorkQueue } from "./workqueue.js";

export const MAX_CONCURRENT_RECONCILES = 32;
const MAX_CONCURRENT_RETRIES = 16;
const BACKGROUND_CAUSES: Cause["type"][] = ["start", "source", "retry", "requeue"];

function priorityOf({ failures }: ObjectState, { type, depth, urgent }: Trigger): Priority {
  if (urgent) return "urgent";
  if (type === "object" && !depth) return "edit";
  return failures > 0 || BACKGROUND_CAUSES.includes(type) ? "background" : "fresh";
}

/**
 * Runs one reconciler: its queue, and its objects' states.
 *
 * It guarantees that an object has one reconcile at a time, and another after any trigger that came meanwhile, unless
 * that was the echo of its own write. It assumes that EventHandlers enqueues objects, and RunningPlugin sets `enabled`.
 */
export class Controller {
  readonly queue: WorkQueue<string>;
  private readonly objects = new Map<string, ObjectState>();
  private readonly problems = new Map<string, Waiting>();
  private readonly breaker: CircuitBreaker;
  private readonly restores: Restores;
  private readonly turns = new Turns((key, hasTurn) => {
    const state = this.objects.get(key)!;
    if (hasTurn) this.queue.add(key, "urgent");
    else if (state.enqueued) this.schedule(state, { type: "read", depth: 1 });
  });
  /** The access review for its own objects. */
  private readonly access: Dependencies;
  private isEnabled = false;

  constructor(
    readonly context: ReconcilerContext,
    private readonly races: Races,
    private readonly healthChanged: () => void,
    private readonly reconciled: () => void,
  ) {
    const { engine, informers } = context.plugin;
    const { clock } = engine;
    this.restores = new Restores(context);
    const work = (key: string, waitedMs: number): Promise<void> => {
      const met: { redactor?: Redactor } = {};
      return this.process(key, waitedMs, met).catch((error: unknown) => this.recover(key, error, met.redactor));
    };
    this.queue = new WorkQueue(clock, work, {
      groupOf: (key) => splitKey(key).namespace,
      isBlocked: () => informers.clusters.some((name) => engine.cluster(name).api.silentMs >= 2 * STALLED_MS),
    });
    this.breaker = new CircuitBreaker(clock, healthChanged);
    this.access = new Dependencies({ enqueue: healthChanged });
  }

  /** Whether reconciles may start. */
  set enabled(enabled: boolean) {
    this.isEnabled = enabled;
    this.updateConcurrency();
  }

  /** Something that an operator must fix for some object to get on. */
  get problem(): Waiting | undefined {
    return this.breaker.problem ?? this.problems.values().next().value;
  }

  /** Whether every object has had its turn. */
  get settled(): boolean {
    return this.isEnabled && !this.queue.busy;
  }

  /** An object that waits for a read, or whose call has failed, is in no queue. */
  get hasPlannedAll(): boolean {
    for (const { applied } of this.objects.values()) if (applied && !applied.outcomes) return false;
    return true;
  }

  /** A Lease can lapse before anyone is told, and two replicas must not report one object. */
  get gauges(): Gauge[] {
    const { context } = this;
    return [...this.objects.values()].flatMap((state) => {
      const gauges = context.plugin.gauges.of(state);
      return gauges.length > 0 && context.isAssigned(state.key) ? gauges : [];
    });
  }

  /** For each child that a plan has named, its UID and then its owner's id. */
  get namedChildren(): string[] {
    const children = [...this.objects.values()].flatMap(({ applied }) => [...(applied?.children.values() ?? [])]);
    return children.map(({ uid, mark }) => uid + mark.id);
  }

  /** Why no object can be reconciled just now, if so. */
  blocker(): PluginHealth | undefined {
    const { informer, definition, plugin } = this.context;
    const resource = informer.ready ? informer.resource : undefined;
    if (definition.for.namespace && resource?.namespaced === false)
      return { state: "Waiting", reason: "InvalidManifest", message: needlessNamespace(resource.kind) };
    if (definition.singleton) return undefined;
    const notSynced = resource
      ? plugin.checkRead(resource, definition.for, this.access)
      : informer.whyNotSynced(describe(definition.for));
    if (resource) this.access.commit();
    if (!notSynced) return undefined;
    const { reason, message } = notSynced;
    return reason ? { state: "Waiting", reason, message } : { state: "Loading", message };
  }

  staleness(key: string): Staleness | undefined {
    const state = this.objects.get(key);
    if (!this.isEnabled) return "blocked";
    if (!state) return "unselected";
    return state.enqueued || state.deferred ? "queued" : undefined;
  }

  /** Of the object with this key, if it is known to exist, in `for` or outside. */
  uidOf(key: string): string | undefined {
    const { namespace, name } = splitKey(key);
    return this.context.informer.entry(namespace, name)?.uid ?? this.objects.get(key)?.departedUid;
  }

  knows(namespace: string, name: string): boolean {
    return this.objects.has(objectKey(namespace, name));
  }

  /** Undefined where the object is assigned to another replica. */
  stateOf(namespace: string, name: string): ObjectState | undefined {
    const key = objectKey(namespace, name);
    if (!this.context.isAssigned(key)) return void this.forget(key);
    this.restores.met(key);
    const state = this.objects.get(key) ?? new ObjectState(namespace, name, this.schedule);
    this.objects.set(key, state);
    return state;
  }

  /** Enqueues the object if the change matters. During a reconcile that must wait: only a reply can show it to be an echo. */
  enqueueUnlessEcho(state: ObjectState, event: DeferredEvent): void {
    const { informer, change, type, matters } = event;
    if (state.deferred) state.deferred.push(event);
    else if (matters(change)) state.enqueue(informer.triggerFor(change, { type }));
  }

  enqueueKnown(trigger: Trigger, concerned: (state: ObjectState) => boolean = () => true): void {
    for (const state of this.objects.values()) if (concerned(state)) state.enqueue(trigger);
  }

  /**
   * After etcd is restored, the same resourceVersion can name other content, and the inventory may be an older one.
   * What did not go back with `cluster` may be newer than what the plans are now made from.
   */
  rewound(cluster?: string): void {
    const { plugin } = this.context;
    const isAhead = cluster !== undefined && this.restores.note(cluster, this.objects.keys());
    plugin.inventory.forget();
    for (const state of this.objects.values()) {
      state.applied?.forgetVersions();
      if (isAhead || state.applied) state.enqueue({ type: "source" });
    }
    this.reconciled();
  }

  /** Resolves when no reconcile is in progress for an object that this replica has lost. */
  async drain(): Promise<void> {
    const lost = [...this.objects.keys()].filter((key) => !this.context.isAssigned(key));
    await Promise.all(
      lost.map(async (key) => {
        await this.queue.finished(key);
        if (!this.context.isAssigned(key)) this.forget(key);
      }),
    );
  }

  async stop(): Promise<void> {
    this.context.stop();
    this.isEnabled = false;
    await this.queue.stop();
    this.breaker.stop();
    for (const key of [...this.objects.keys()]) this.forget(key);
    this.access.clear();
  }

  private updateConcurrency(): void {
    this.queue.concurrency = this.isEnabled ? MAX_CONCURRENT_RECONCILES : 0;
    this.queue.retryConcurrency = this.breaker.concurrency(MAX_CONCURRENT_RETRIES);
  }

  private readonly schedule = (state: ObjectState, trigger: Trigger): void => {
    const { key } = state;
    if (this.objects.get(key) !== state) return;
    const { plugin } = this.context;
    const { doubts } = plugin.holds;
    const cause = trigger.object && !doubts.writes.isEmpty && identityOf(trigger.object);
    if (cause && (trigger.depth || doubts.writes.mayYetLand(cause)))
      doubts.noteCauses(this.context.ownerKey(key), [cause]);
    if (trigger.type === "read" && trigger.object && this.turns.defers(key, trigger.object)) return;
    const delayMs = state.loop.remainingMs(trigger.depth, plugin.clock);
    if (delayMs > 0) this.queue.addAfter(key, delayMs);
    else this.queue.add(key, priorityOf(state, trigger));
  };

  private forget(key: string): void {
    const state = this.objects.get(key);
    // A reconcile in progress looks again when it ends.
    if (!state || state.deferred) return;
    state.dependencies.clear();
    this.context.plugin.gauges.set(state);
    state.lost = !this.context.isAssigned(key);
    this.turns.leave(key, { forgotten: true });
    this.objects.delete(key);
    this.queue.remove(key);
    const wasTroubled = [this.breaker.forget(key), this.problems.delete(key)];
    if (wasTroubled.includes(true)) this.healthChanged();
  }

  /** `met` gets what knows the secret values that the reconcile has met. */
  private async process(key: string, queuedMs: number, met: { redactor?: Redactor }): Promise<void> {
    const { context } = this;
    const { plugin } = context;
    const { clock } = plugin;
    const state = this.objects.get(key);
    if (!state || !context.isAssigned(key)) return this.forget(key);

    const [began, startedAt] = [clock.monotonic(), clock.now()];
    const causes = state.takeCauses();
    const { depth, delayMs } = state.loop.beginReconcile(began);
    const beforeSend = (): void => {
      if (state.lost || !context.isAssigned(key)) throw new Cancelled();
    };
    const span = plugin.engine.tracer?.(plugin.name, context.definition.name, causes);
    if (span) state.span = span;
    const writer = new Writer(plugin, { depth, beforeSend, span, tracesObjects: plugin.engine.tracesObjects });
    const deferred: DeferredEvent[] = (state.deferred = []);
    const result = await reconcile(context, state, { now: startedAt, writer, races: this.races });
    met.redactor = result.redactor;
    state.deferred = undefined;
    // An object that has left `for` asks to be polled, which a watch makes needless.
    const watched = result.departed && result.requeueAfter && trackDeletion(context, state);
    if (watched) result.requeueAfter = undefined;
    if (result.result === "waiting") state.dependencies.extend();
    else state.dependencies.commit();

    if (result.lostOn) {
      // Waiting in line is no step of a write loop.
      state.loop.noteTrigger(depth);
      this.turns.lost(key, result.lostOn);
    } else this.turns.leave(key);

    // A call that fails, waits or loses a race says nothing new.
    const noRoom = (result.plan ? !result.lostOn : !result.self.live) && plugin.gauges.set(state, result.gauges);
    if (noRoom) result.errors.push(gaugeError(noRoom));

    const wrote = writer.writes.length > 0;
    const slowedMs = (wrote && delayMs) || undefined;
    const timing = { causes, startedAt, queuedMs, totalMs: clock.monotonic() - began, slowedMs };
    const trace = wrote || !result.cancelled ? report(context, state, result, timing, writer) : undefined;
    if (span) state.span = undefined;
    span?.end(trace, trace?.result === "failed" || Boolean(trace?.errors.length));
    if (!context.isAssigned(key)) return this.forget(key);

    for (const event of deferred) if (!writer.isEcho(event.change)) this.enqueueUnlessEcho(state, event);
    if (trace) this.updateHealth(key, trace, problemOf(result));
    void this.queue.finished(key).then(this.reconciled);
    scheduleNext(this.queue, state, result, depth);
    // What was seen of an owner decides on its held deletes.
    if (!result.self.live && !watched && !this.queue.has(key) && !result.errors.some(isHeld)) this.forget(key);
  }

  /** A fault of the host's own costs one object a retry, and never ends the process. */
  private recover(key: string, error: unknown, redactor = new Redactor()): void {
    const stack = redactor.redact(String((error as Error).stack));
    this.context.log.error(`the host failed: ${redactor.redact(messageOf(error))}`, { object: key, stack });
    const state = this.objects.get(key);
    if (!state) return;
    state.deferred = undefined;
    state.dependencies.extend();
    this.turns.leave(key);
    this.queue.retry(key, ++state.failures);
  }

  private updateHealth(key: string, { result, message }: CallTrace, problem: Waiting | undefined): void {
    const before = this.problem?.message;
    if (problem) this.problems.set(key, problem);
    else this.problems.delete(key);
    if (result === "applied") this.breaker.succeeded(key);
    if (result === "failed") {
      this.breaker.failed(key, message!);
      this.updateConcurrency();
    }
    if (this.problem?.message !== before) this.healthChanged();
  }
}
