// Hooks' latest calls. They are kept apart from reconciles: one list's conversion can make thousands.
import { LRUCache } from "lru-cache";
import type { HookTrace } from "../../engine/model/observer.js";
import type { RecordedCall } from "./history.js";
import { detailBytes, summaryBytes } from "./size-estimate.js";

const CALLS_PER_VERDICT = 20;

export interface HookCall extends RecordedCall {
  trace: HookTrace;
}

type Verdict = HookTrace["hook"]["verdict"];

export const isRefusal = (verdict: Verdict): boolean => verdict === "denied" || verdict === "failed";

/** One hook's calls that ended alike, so that a thousand allowed writes do not push out a denial. */
interface Group {
  plugin: string;
  hook: string;
  verdict: Verdict;
  total: number;
  calls: Set<HookCall>;
}

export class HookLog {
  private readonly groups = new Map<string, Group>();
  /** Each has half of the memory, or large objects' conversions would push out a denial. */
  private readonly refusals: LRUCache<HookCall, Group>;
  private readonly others: LRUCache<HookCall, Group>;

  constructor(maxBytes: number) {
    const half = (): LRUCache<HookCall, Group> =>
      new LRUCache({ maxSize: maxBytes / 2, dispose: (group, call) => group.calls.delete(call) });
    [this.refusals, this.others] = [half(), half()];
  }

  get bytes(): number {
    return this.refusals.calculatedSize + this.others.calculatedSize;
  }

  add(id: number, trace: HookTrace): void {
    const { plugin, reconciler: hook } = trace;
    const { verdict } = trace.hook;
    const key = `${plugin} ${hook} ${verdict} ${"warnings" in trace.hook && trace.hook.warnings.length > 0}`;
    const group = this.groups.get(key) ?? { plugin, hook, verdict, total: 0, calls: new Set() };
    this.groups.set(key, group);
    group.total++;
    const bytes = trace.reads.reduce((sum, { reply }) => sum + reply.length, detailBytes(trace) + summaryBytes(trace));
    const kept = this.keptWith(verdict);
    if (bytes > kept.maxSize) return;

    const call: HookCall = { id, trace, history: { key, calls: [], derivedStatus: false } };
    call.history.calls.push(call);
    group.calls.add(call);
    if (group.calls.size > CALLS_PER_VERDICT) kept.delete(group.calls.values().next().value!);
    kept.set(call, group, { size: Math.ceil(bytes) });
  }

  /** Newest first. */
  calls(): HookCall[] {
    return [...this.refusals.keys(), ...this.others.keys()].sort((left, right) => right.id - left.id);
  }

  /** Since the host started. */
  totals(plugin: string, hook: string): Partial<Record<Verdict, number>> {
    const totals: Partial<Record<Verdict, number>> = {};
    for (const { verdict, total, ...group } of this.groups.values()) {
      if (group.plugin === plugin && group.hook === hook) totals[verdict] = (totals[verdict] ?? 0) + total;
    }
    return totals;
  }

  removed(plugin: string): void {
    for (const [key, group] of this.groups) {
      if (group.plugin !== plugin) continue;
      for (const call of group.calls) this.keptWith(group.verdict).delete(call);
      this.groups.delete(key);
    }
  }

  private keptWith(verdict: Verdict): LRUCache<HookCall, Group> {
    return isRefusal(verdict) ? this.refusals : this.others;
  }
}
