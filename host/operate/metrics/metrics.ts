import { Counter, Registry } from "prom-client";
import type {
  CallTrace,
  EngineObserver,
  EngineReport,
  ExchangeTrace,
  Gauge,
  HookTrace,
} from "../../engine/model/observer.js";
import type { ElectionStatus } from "../election/elector.js";
import type { WantedPlugin } from "./exposition.js";
import { PluginCounters, ReconcilerCounters } from "./counters.js";
import { customExposition } from "./custom.js";

const codeOf = (status: number): string => (status === 0 ? "<error>" : String(status));

export class Metrics implements EngineObserver {
  readonly onlyCounts = true;
  private readonly plugins = new Map<string, PluginCounters>();
  private readonly registry = new Registry();
  private readonly requests = new Counter({
    name: "rest_client_requests_total",
    help: "Requests to an API server.",
    labelNames: ["code", "host", "method"],
    registers: [this.registry],
  });

  call(trace: CallTrace): void {
    this.ofReconciler(trace.plugin, trace.reconciler).add(trace);
  }

  exchange({ plugin, endpoint, method, status = 0, ms, signIn }: ExchangeTrace): void {
    const { exchanges, exchangeTime, signIns } = this.ofPlugin(plugin);
    if (signIn) return signIns.inc({ plugin, endpoint, code: codeOf(status) });
    exchanges.inc({ plugin, endpoint, method, code: codeOf(status) });
    exchangeTime.observe({ plugin, endpoint }, ms / 1000);
  }

  hook({ plugin, reconciler, hook }: HookTrace): void {
    this.ofPlugin(plugin).hookCalls.inc({ plugin, hook: reconciler, result: hook.verdict });
  }

  removed(plugin: string): void {
    this.plugins.delete(plugin);
  }

  /** For a Cluster's `onResponse`. */
  requestCounter(server: string): (method: string, code: number) => void {
    const host = URL.canParse(server) ? new URL(server).host : server;
    return (method, code) => this.requests.inc({ code: codeOf(code), host, method });
  }

  /** A request to a path such as `/admit/PLUGIN/HOOK` has begun. Call the result with its HTTP status when it ends. */
  webhookRequest(webhook: string): (code: number) => void {
    const { webhookRequests, webhookTime, webhooksInFlight } = this.ofPlugin(webhook.split("/")[2]!);
    const stopTimer = webhookTime.startTimer({ webhook });
    for (const code of [200, 500]) webhookRequests.inc({ webhook, code }, 0);
    webhooksInFlight.inc({ webhook });
    return (code) => {
      webhooksInFlight.dec({ webhook });
      webhookRequests.inc({ webhook, code });
      stopTimer();
    };
  }

  /** `wanted` also has the plugins that did not load, which the engine has never heard of. */
  async render(
    report: EngineReport,
    wanted: WantedPlugin[],
    election?: ElectionStatus,
    gauges: Gauge[] = [],
  ): Promise<string> {
    for (const { name, reconcilers } of report.plugins)
      for (const each of reconcilers) this.ofReconciler(name, each.name);
    const counted = [this.registry, ...Array.from(this.plugins.values(), ({ registry }) => registry)];
    // Loading it starts the process's own metrics, which sample the event loop from then on.
    const { exposition } = await import("./exposition.js");
    return (await exposition(counted, report, wanted, election)) + customExposition(gauges);
  }

  private ofPlugin(name: string): PluginCounters {
    if (!this.plugins.has(name)) this.plugins.set(name, new PluginCounters());
    return this.plugins.get(name)!;
  }

  private ofReconciler(plugin: string, name: string): ReconcilerCounters {
    const counters = this.ofPlugin(plugin);
    if (!counters.reconcilers.has(name)) counters.reconcilers.set(name, new ReconcilerCounters(counters, plugin, name));
    return counters.reconcilers.get(name)!;
  }
}
