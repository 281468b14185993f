// The list of plugins: their state, their rights, and what they have done lately.
import { groupBy } from "../base/collections.js";
import type { Endpoint } from "../engine/model/http.js";
import type { EngineReport } from "../engine/model/observer.js";
import type { PluginHealth } from "../engine/model/plugin.js";
import { type Listing, listingsOf, type PluginHolds } from "./holds.js";
import { someHookCalls } from "./hook-calls.js";
import type { Build, Recorder } from "./recorder/recorder.js";
import { BUCKET_MS } from "./recorder/series.js";
import { type Present, standingOf } from "./rows.js";
import type { HoldView, HookView, PluginList, PluginStatus, PluginView } from "./views.js";

const MOST_HOOK_CALLS = 8;

export interface PluginSources extends Pick<Present, "election" | "staleness"> {
  recorder: Recorder;
  report(): EngineReport;
  /** Every plugin that is wanted, also one that does not run. Without it, the engine's are listed. */
  states?(): PluginState[];
  holds?(plugin: string): PluginHolds;
  fromFiles?: boolean;
}

type PluginState = PluginStatus & { name: string; orphans?: number };

function statesOf({ states, report }: PluginSources): PluginState[] {
  return states?.() ?? report().plugins.map(({ name, health }) => ({ name, ...statusOf(health) }));
}

export function presentOf(sources: PluginSources): Present {
  const { recorder, election, staleness, holds } = sources;
  const states = statesOf(sources);
  return {
    election,
    staleness,
    statuses: new Map(states.map((state) => [state.name, state])),
    holds: holds && states.flatMap((state) => listingsOf(recorder, state.name, state, holds(state.name))),
  };
}

/** By plugin and state. */
function countStates(recorder: Recorder, present: Present): Map<string, number> {
  const counts = new Map<string, number>();
  for (const history of recorder.histories()) {
    const key = `${history.calls[0]!.trace.plugin} ${standingOf(history, present).state}`;
    counts.set(key, (counts.get(key) ?? 0) + 1);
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

function originOf({ url, urlFrom, pods }: Pick<Endpoint, "url" | "urlFrom" | "pods">): string {
  if (urlFrom) return `the URL in Secret ${urlFrom.namespace}/${urlFrom.name}`;
  return url ? new URL(url).origin : `port ${pods?.port} of Pods in ${pods?.namespace}`;
}

/** `paging` may have `search.HOLD` and `from.HOLD` for each hold, which is named `PLUGIN.REASON`. */
export function listPlugins(sources: PluginSources, paging = new URLSearchParams()): PluginList {
  const { recorder, election, fromFiles } = sources;
  const present = presentOf(sources);
  const counts = countStates(recorder, present);
  const running = sources.report().plugins;
  const hookCalls = groupBy(recorder.hooks.calls(), ({ trace }) => trace.plugin);
  const holdView = (hold: Listing): HoldView => {
    const [search, from] = ["search", "from"].map((key) => paging.get(`${key}.${hold.plugin}.${hold.reason}`));
    return hold.view(search ?? "", Number(from) || 0);
  };
  const plugins = statesOf(sources).map(({ name, orphans, phase, reason, message, held }): PluginView => {
    const { health, reconcilers = [] } = running.find((plugin) => plugin.name === name) ?? {};
    const definition = health && recorder.build(name)?.definition;
    const { reads = [], owns = [], patches = [], deletes = [], endpoints = [] } = definition ?? {};
    const total = (count: (reconciler: (typeof reconcilers)[number]) => number): number =>
      reconcilers.reduce((sum, reconciler) => sum + count(reconciler), 0);
    return {
      name,
      health,
      status: { phase, reason, message, held },
      holds: present.holds?.filter(({ plugin }) => plugin === name).map(holdView) ?? [],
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
      hookCalls: someHookCalls(recorder, hookCalls.get(name) ?? [], MOST_HOOK_CALLS),
      objects: total(({ objects }) => objects),
      failing: counts.get(`${name} failing`) ?? 0,
      warning: counts.get(`${name} warning`) ?? 0,
      queued: total(({ queue }) => queue.depth),
      active: total(({ queue }) => queue.active),
      buckets: recorder.buckets(name),
    };
  });
  return { replica: election?.identity, fromFiles, bucketMs: BUCKET_MS, plugins };
}
