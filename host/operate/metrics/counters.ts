// What is counted as it happens. Where controller-runtime has a name, it is used, so that dashboards work.
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import type { CallTrace } from "../../engine/model/observer.js";

/** Upper bounds, in seconds. */
const BUCKETS = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];
const RESULTS = ["success", "error", "requeue", "requeue_after"] as const;
const FAILURES = ["abort", "trap", "timeout", "memory", "protocol", "scope", "plan"];

/** Makes metrics whose names start with `prefix`, and which have at least the `shared` labels. */
class Subsystem {
  constructor(
    private readonly registry: Registry,
    private readonly prefix: string,
    private readonly shared: string[],
  ) {}

  counter(name: string, help: string, ...more: string[]): Counter {
    return new Counter(this.config(name, help, more));
  }

  gauge(name: string, help: string): Gauge {
    return new Gauge(this.config(name, help));
  }

  histogram(name: string, help: string): Histogram {
    return new Histogram({ ...this.config(name, help), buckets: BUCKETS });
  }

  private config(
    name: string,
    help: string,
    more: string[] = [],
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return { name: `${this.prefix}_${name}`, help, labelNames: [...this.shared, ...more], registers: [this.registry] };
  }
}

/** A plugin has a registry of its own, which is dropped whole when the plugin is removed. */
export class PluginCounters {
  readonly registry = new Registry();
  readonly reconcilers = new Map<string, ReconcilerCounters>();

  private readonly runtime = new Subsystem(this.registry, "controller_runtime", ["controller"]);
  readonly reconciles = this.runtime.counter("reconcile_total", "Reconciles.", "result");
  readonly errors = this.runtime.counter("reconcile_errors_total", "Reconciles that failed.");
  readonly panics = this.runtime.counter("reconcile_panics_total", "Calls that aborted or trapped.");
  readonly reconcileTime = this.runtime.histogram("reconcile_time_seconds", "Time for a call and its writes.");

  private readonly queue = new Subsystem(this.registry, "workqueue", ["name", "controller"]);
  readonly queueTime = this.queue.histogram("queue_duration_seconds", "Time spent waiting in the queue.");
  readonly workTime = this.queue.histogram("work_duration_seconds", "Time spent on one object.");

  private readonly own = new Subsystem(this.registry, "reconcilium_plugin", ["plugin", "reconciler"]);
  readonly cpu = this.own.counter("cpu_seconds_total", "Time for which calls held a worker thread.");
  readonly peakMemory = this.own.gauge("memory_peak_bytes", "The most memory that one call has had.");
  readonly failures = this.own.counter("failures_total", "Calls that gave no usable plan.", "cause");
  readonly writes = this.own.counter("writes_total", "Writes that went through.", "action");
  readonly refused = this.own.counter("writes_refused_total", "Writes that did not go through.", "reason");
  readonly skipped = this.own.counter("writes_skipped_total", "Writes that would have changed nothing.");
  readonly slowed = this.own.counter("slowed_total", "Reconciles delayed because of a write loop.");

  private readonly endpoint = new Subsystem(this.registry, "reconcilium_endpoint", ["plugin", "endpoint"]);
  readonly exchanges = this.endpoint.counter("requests_total", "Requests to an outside service.", "method", "code");
  readonly signIns = this.endpoint.counter("sign_ins_total", "Requests to the issuer of its tokens.", "code");
  readonly exchangeTime = this.endpoint.histogram("request_duration_seconds", "Time for one such request.");

  private readonly webhook = new Subsystem(this.registry, "controller_runtime_webhook", ["webhook"]);
  readonly webhookRequests = this.webhook.counter("requests_total", "Requests to a webhook.", "code");
  readonly webhookTime = this.webhook.histogram("latency_seconds", "Time to answer one.");
  readonly webhooksInFlight = this.webhook.gauge("requests_in_flight", "Those that are being answered.");

  private readonly hook = new Subsystem(this.registry, "reconcilium_hook", ["plugin", "hook"]);
  readonly hookCalls = this.hook.counter("calls_total", "Calls of a hook.", "result");
}

/** One reconciler's series. They start at zero, since `increase()` misses the first burst of one that starts with it. */
export class ReconcilerCounters {
  private readonly controller: string;
  private peakMemoryBytes = 0;

  constructor(
    private readonly counters: PluginCounters,
    private readonly plugin: string,
    private readonly reconciler: string,
  ) {
    const controller = (this.controller = `${plugin}/${reconciler}`);
    for (const result of RESULTS) counters.reconciles.inc({ controller, result }, 0);
    for (const each of [counters.errors, counters.panics]) each.inc({ controller }, 0);
    counters.reconcileTime.zero({ controller });
    for (const each of [counters.queueTime, counters.workTime]) each.zero({ name: controller, controller });
    for (const each of [counters.cpu, counters.skipped, counters.slowed]) each.inc({ plugin, reconciler }, 0);
    counters.peakMemory.set({ plugin, reconciler }, 0);
    for (const cause of FAILURES) counters.failures.inc({ plugin, reconciler, cause }, 0);
    for (const action of ["delete", "evict"]) counters.writes.inc({ plugin, reconciler, action }, 0);
  }

  add(trace: CallTrace): void {
    const { counters, controller, plugin, reconciler } = this;
    const { failure, memoryBytes = 0 } = trace;
    const result = resultOf(trace);
    counters.reconciles.inc({ controller, result });
    if (result === "error") counters.errors.inc({ controller });
    if (failure === "abort" || failure === "trap") counters.panics.inc({ controller });
    counters.reconcileTime.observe({ controller }, trace.totalMs / 1000);
    counters.workTime.observe({ name: controller, controller }, trace.totalMs / 1000);
    counters.queueTime.observe({ name: controller, controller }, trace.queuedMs / 1000);
    counters.cpu.inc({ plugin, reconciler }, trace.callMs / 1000);
    if (memoryBytes > this.peakMemoryBytes) {
      counters.peakMemory.set({ plugin, reconciler }, (this.peakMemoryBytes = memoryBytes));
    }
    if (trace.skippedWrites > 0) counters.skipped.inc({ plugin, reconciler }, trace.skippedWrites);
    if (trace.slowedMs) counters.slowed.inc({ plugin, reconciler });
    if (failure) counters.failures.inc({ plugin, reconciler, cause: failure });
    for (const { action, refusal } of trace.writes) {
      if (refusal) counters.refused.inc({ plugin, reconciler, reason: refusal.reason });
      else counters.writes.inc({ plugin, reconciler, action });
    }
  }
}

function resultOf({ result, errors, requeueAfter }: CallTrace): (typeof RESULTS)[number] {
  if (result === "waiting") return "requeue";
  if (result === "failed" || errors.length > 0) return "error";
  return requeueAfter === undefined ? "success" : "requeue_after";
}
