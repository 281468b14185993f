// Keeps each object's latest calls. They are kept raw, since most are never looked at: whatever shows one must pass
// it through a Mask.
import { systemClock, type Clock } from "../../base/clock.js";
import type { PluginDefinition } from "../../engine/model/plugin.js";
import { identityOf } from "../../engine/model/scopes.js";
import type { CallTrace, EngineObserver, ExchangeTrace, HookTrace } from "../../engine/model/observer.js";
import type { CallLimits } from "../../sandbox/sandbox.js";
import { isRepeat, leastInformative, sawDeletion, type History, type RecordedCall } from "./history.js";
import { HookLog } from "./hook-log.js";
import { mayPlanStatus } from "./sensitivity.js";
import { Series, type Bucket } from "./series.js";
import { detailBytes, ReplyPool, summaryBytes, withoutDetail } from "./size-estimate.js";
import { UpgradeLog } from "./upgrade-log.js";

const DEFAULT_BYTES = 64 * 1024 * 1024;
// Besides the budget for reconciles.
const HOOKS_SHARE = 1 / 4;
const UPGRADE_SHARE = 1 / 4;
const CALLS_PER_OBJECT = 12;
const BUILDS_PER_PLUGIN = 3;
// Calls are evicted in batches, since finding a Set's oldest entry is not free.
const FULL_AFTER_EVICTION = 0.9;

export interface Build {
  definition: Omit<PluginDefinition, "guest" | "config">;
  bytes: Uint8Array;
  limits: CallLimits;
}

/** The exchanges with one outside service, since the host started. */
export interface Exchanges {
  total: number;
  /** No answer, 401, 403, 429 or 5xx. */
  failed: number;
  last: Pick<ExchangeTrace, "status" | "ms">;
}

export class Recorder implements EngineObserver {
  readonly hooks: HookLog;
  readonly upgrades: UpgradeLog;
  private readonly clock: Clock;
  /** Details and summaries each get half of the budget. */
  private readonly halfBytes: number;
  private readonly byKey = new Map<string, History>();
  private readonly builds = new Map<string, Build[]>();
  private readonly series = new Map<string, Series>();
  private readonly exchanges = new Map<string, Map<string, Exchanges>>();
  private readonly replies = new ReplyPool();
  // Each is in the order of eviction.
  private readonly detailed = new Set<RecordedCall>();
  private readonly superseded = new Set<RecordedCall>();
  private readonly latest = new Set<RecordedCall>();
  private detailTotal = 0;
  private summaryTotal = 0;
  private nextId = 1;

  constructor({ maxBytes = DEFAULT_BYTES, clock = systemClock }: { maxBytes?: number; clock?: Clock } = {}) {
    this.halfBytes = maxBytes / 2;
    this.clock = clock;
    this.hooks = new HookLog(maxBytes * HOOKS_SHARE);
    this.upgrades = new UpgradeLog(maxBytes * UPGRADE_SHARE);
  }

  get bytes(): number {
    return this.detailTotal + this.replies.bytes + this.summaryTotal;
  }

  /** Keeps what is sensitive in a plugin's config and endpoints, for masking, and its module, for recordings. */
  installed(
    { guest: _guest, config: _config, ...definition }: PluginDefinition,
    bytes: Uint8Array,
    limits: CallLimits,
  ): void {
    this.upgrades.remove(definition.name);
    const same = this.build(definition.name, definition.digest);
    // Calls that were made under this module's earlier config are still kept.
    const paths = [...(same?.definition.sensitiveConfig ?? []), ...definition.sensitiveConfig];
    definition.sensitiveConfig = [...new Map(paths.map((path) => [JSON.stringify(path), path])).values()];
    definition.endpoints &&= definition.endpoints.map((endpoint) => ({
      ...endpoint,
      sensitive:
        endpoint.sensitive || !!same?.definition.endpoints?.some((old) => old.name === endpoint.name && old.sensitive),
    }));
    const others = this.builds.get(definition.name)?.filter((build) => build !== same) ?? [];
    this.builds.set(definition.name, [{ definition, bytes, limits }, ...others].slice(0, BUILDS_PER_PLUGIN));
  }

  call(trace: CallTrace): void {
    this.count(trace);
    const key = `${trace.plugin}/${trace.reconciler}/${identityOf(trace.object)}`;
    let history = this.byKey.get(key);
    if (!history) this.byKey.set(key, (history = { key, calls: [], derivedStatus: false }));
    history.derivedStatus ||= trace.sensitive && mayPlanStatus(trace);
    const last = history.calls.at(-1);
    if (trace.departed === "maybe" && (sawDeletion(trace) || (last && sawDeletion(last.trace))))
      trace = { ...trace, departed: undefined };
    if (last?.detail && isRepeat(last.trace, trace)) {
      last.repeats = { count: (last.repeats?.count ?? 0) + 1, lastAt: trace.startedAt };
      return;
    }
    if (last && this.latest.delete(last)) this.superseded.add(last);

    const detail = { bytes: detailBytes(trace), replies: trace.reads.map((read) => this.replies.hold(read)) };
    const previous = history.calls.findLast((earlier) => earlier.trace.result !== "waiting");
    const call = { id: this.nextId++, history, trace, detail, previous: previous?.detail && previous };
    history.calls.push(call);
    (trace.result === "gone" ? this.superseded : this.latest).add(call);
    this.detailed.add(call);
    this.detailTotal += detail.bytes;
    this.summaryTotal += summaryBytes(trace);

    if (history.calls.length > CALLS_PER_OBJECT) this.forget(leastInformative(history));
    this.makeRoom();
  }

  hook(trace: HookTrace): void {
    this.count(trace);
    this.hooks.add(this.nextId++, trace);
  }

  upgrade(plugin: string, traces: CallTrace[], revision: string): void {
    // Without the values, the page still has the hold's record.
    this.upgrades.add(plugin, traces, revision).catch(() => this.upgrades.remove(plugin));
  }

  exchange({ plugin, endpoint, status, ms }: ExchangeTrace): void {
    if (!this.exchanges.has(plugin)) this.exchanges.set(plugin, new Map());
    const { total = 0, failed = 0 } = this.exchangesWith(plugin, endpoint) ?? {};
    const isFailure = status === undefined || [401, 403, 429].includes(status) || status >= 500;
    this.exchanges
      .get(plugin)!
      .set(endpoint, { total: total + 1, failed: failed + Number(isFailure), last: { status, ms } });
  }

  exchangesWith(plugin: string, endpoint: string): Exchanges | undefined {
    return this.exchanges.get(plugin)?.get(endpoint);
  }

  removed(plugin: string): void {
    this.hooks.removed(plugin);
    this.upgrades.remove(plugin);
    this.exchanges.delete(plugin);
    this.builds.delete(plugin);
    this.series.delete(plugin);
    for (const call of [...this.superseded, ...this.latest]) if (call.trace.plugin === plugin) this.forget(call);
  }

  histories(): Iterable<History> {
    return this.byKey.values();
  }

  find(id: number): RecordedCall | undefined {
    for (const call of this.detailed) if (call.id === id && call.history.calls.includes(call)) return call;
    return this.hooks.calls().find((call) => call.id === id);
  }

  /** Of the builds that are running. */
  definitions(): Build["definition"][] {
    return [...this.builds.values()].map(([running]) => running!.definition);
  }

  /** Without a digest, the build that is running. */
  build(plugin: string, digest?: string): Build | undefined {
    return this.builds.get(plugin)?.find(({ definition }) => digest === undefined || definition.digest === digest);
  }

  buckets(plugin: string): Bucket[] {
    return (this.series.get(plugin) ?? new Series()).buckets(this.clock.now());
  }

  private count(trace: CallTrace): void {
    let series = this.series.get(trace.plugin);
    if (!series) this.series.set(trace.plugin, (series = new Series()));
    series.add(trace, this.clock.now());
  }

  private makeRoom(): void {
    this.evict(this.detailed, () => this.detailTotal + this.replies.bytes, this.dropDetail);
    this.evict(this.superseded, () => this.summaryTotal, this.forget);
    this.evict(this.latest, () => this.summaryTotal, this.forget);
  }

  private evict(calls: Set<RecordedCall>, used: () => number, drop: (call: RecordedCall) => void): void {
    if (used() <= this.halfBytes) return;
    for (const call of calls) {
      drop.call(this, call);
      if (used() <= this.halfBytes * FULL_AFTER_EVICTION) return;
    }
  }

  private dropDetail(call: RecordedCall): void {
    if (!call.detail) return;
    this.detailed.delete(call);
    this.detailTotal -= call.detail.bytes;
    for (const held of call.detail.replies) this.replies.release(held);
    call.detail = undefined;
    call.trace = withoutDetail(call.trace);
    this.releasePrevious(call);
    for (const later of call.history.calls) if (later.previous === call) later.previous = undefined;
  }

  private releasePrevious(call: RecordedCall): void {
    const { previous, history } = call;
    call.previous = undefined;
    const needsIt = (other: RecordedCall): boolean => other === previous || other.previous === previous;
    if (previous && !history.calls.some(needsIt)) this.dropDetail(previous);
  }

  private forget(call: RecordedCall): void {
    const { key, calls } = call.history;
    const summary = summaryBytes(call.trace);
    this.superseded.delete(call);
    this.latest.delete(call);
    this.summaryTotal -= summary;
    calls.splice(calls.indexOf(call), 1);
    if (calls.length === 0) this.byKey.delete(key);
    if (!call.detail || !calls.some(({ previous }) => previous === call)) return this.dropDetail(call);
    // A later call is still compared with it, so all of it now counts as detail.
    call.detail.bytes += summary;
    this.detailTotal += summary;
    this.releasePrevious(call);
  }
}
