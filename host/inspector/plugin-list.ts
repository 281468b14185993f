// The list of plugins: their state, their rights, and what they have done lately.
import type { HookTrace } from "../engine/model/hooks.js";
import type { Endpoint } from "../engine/model/http.js";
import type { EngineReport } from "../engine/model/observer.js";
import type { PluginHealth } from "../engine/model/plugin.js";
import { hookCallView } from "./hook-calls.js";
import type { Build, Recorder } from "./recorder/recorder.js";
import { BUCKET_MS } from "./recorder/series.js";
import { currentState, type Election } from "./rows.js";
import type { HookCallView, HookView, PluginList, PluginStatus, PluginView } from "./views.js";

const MOST_HOOK_CALLS = 5;

export interface PluginSources {
  recorder: Recorder;
  report(): EngineReport;
  /** Every plugin that is wanted, also one that does not run. Without it, the engine's are listed. */
  states?(): (PluginStatus & { name: string; orphans?: number })[];
  /** Absent where the host has no other replicas. */
  election?: Election;
}

function failingByPlugin({ recorder, election }: PluginSources): Map<string, number> {
  const counts = new Map<string, number>();
  for (const history of recorder.histories()) {
    const { plugin } = history.calls[0]!.trace;
    if (currentState(history, election) === "failing") counts.set(plugin, (counts.get(plugin) ?? 0) + 1);
  }
  return counts;
}

function statusOf({ state, ...rest }: PluginHealth): PluginStatus {
  return { phase: state, reason: state, message: "", ...rest };
}

function hooksOf(recorder: Recorder, { name: plugin, admission, conversions = [] }: Build["definition"]): HookView[] {
  const hooks = new Map<string, HookView>();
  const add = (name: string, type: HookView["type"], kind: string): void => {
    const kinds = [...(hooks.get(`${type} ${name}`)?.kinds ?? []), kind];
    const enforced = type === "convert" || admission?.mode === "Enforce";
    hooks.set(`${type} ${name}`, { name, type, kinds, enforced, totals: recorder.hooks.totals(plugin, name) });
  };
  for (const hook of admission?.hooks ?? []) add(hook.name, hook.type, hook.for.kind);
  for (const { name, kind } of conversions) add(name, "convert", kind);
  return [...hooks.values()];
}

function isNotable({ hook }: HookTrace): boolean {
  return ["denied", "failed"].includes(hook.verdict) || ("warnings" in hook && hook.warnings.length > 0);
}

function hookCallsOf(recorder: Recorder, plugin: string): HookCallView[] {
  return recorder.hooks
    .calls()
    .filter(({ trace }) => trace.plugin === plugin)
    .sort((left, right) => Number(isNotable(right.trace)) - Number(isNotable(left.trace)))
    .slice(0, MOST_HOOK_CALLS)
    .map((call) => hookCallView(recorder, call));
}

function originOf({ url, urlFrom, pods }: Pick<Endpoint, "url" | "urlFrom" | "pods">): string {
  if (urlFrom) return `the URL in Secret ${urlFrom.namespace}/${urlFrom.name}`;
  return url ? new URL(url).origin : `port ${pods?.port} of Pods in ${pods?.namespace}`;
}

export function listPlugins(sources: PluginSources): PluginList {
  const { recorder, election } = sources;
  const failing = failingByPlugin(sources);
  const running = sources.report().plugins;
  const states: ReturnType<NonNullable<PluginSources["states"]>> =
    sources.states?.() ?? running.map(({ name, health }) => ({ name, ...statusOf(health) }));
  const plugins = states.map(({ name, orphans, phase, reason, message, held }): PluginView => {
    const { health, reconcilers = [] } = running.find((plugin) => plugin.name === name) ?? {};
    const definition = health && recorder.build(name)?.definition;
    const { reads = [], owns = [], patches = [], deletes = [], endpoints = [] } = definition ?? {};
    const total = (count: (reconciler: (typeof reconcilers)[number]) => number): number =>
      reconcilers.reduce((sum, reconciler) => sum + count(reconciler), 0);
    return {
      name,
      health,
      status: { phase, reason, message, held },
      orphans,
      digest: definition?.digest,
      serviceAccount: definition?.serviceAccount,
      rights: { reconciles: definition?.reconcilers.map((it) => it.for) ?? [], reads, owns, patches, deletes },
      endpoints: endpoints.map(({ name: endpoint, methods, auth = {}, ...address }) => ({
        name: endpoint,
        methods,
        origin: originOf(address),
        signIn: Object.keys(auth)[0],
        exchanges: recorder.exchangesWith(name, endpoint),
      })),
      hooks: definition ? hooksOf(recorder, definition) : [],
      hookCalls: hookCallsOf(recorder, name),
      objects: total(({ objects }) => objects),
      failing: failing.get(name) ?? 0,
      queued: total(({ queue }) => queue.depth),
      active: total(({ queue }) => queue.active),
      buckets: recorder.buckets(name),
    };
  });
  return { replica: election?.identity, bucketMs: BUCKET_MS, plugins };
}
