import type { Held, PatchScope } from "../../engine/model/plugin.js";
import type { Bucket } from "../recorder/series.js";
import type { EndpointView, HookView, PluginList, PluginView } from "../views.js";
import { h, type Child } from "./dom.js";
import { hookTimeline } from "./hooks.js";
import { clusterTag, failingButton, notice, pill } from "./parts.js";
import { count, duration } from "./words.js";

const [WIDTH, HEIGHT] = [240, 44];

function toneOf({ status }: PluginView): string {
  return { Ready: "ok", Loading: "waiting", Waiting: "failing", Refused: "failing", Suspended: "plain" }[status.phase];
}

function isWell({ status, failing }: PluginView): boolean {
  return status.phase === "Ready" && failing === 0;
}

function chart(label: string, figure: string, values: number[], tone: string): Element {
  const peak = Math.max(...values) || 1;
  const step = WIDTH / values.length;
  const bars = values.map((value, index) =>
    value > 0
      ? `M${index * step} ${HEIGHT}v-${Math.max(2, (value / peak) * HEIGHT).toFixed(1)}h${step - 1}V${HEIGHT}z`
      : "",
  );
  const size = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", "aria-hidden": "true" };
  const caption = h("figcaption", {}, h("span", {}, label), h("strong", {}, figure));
  return h(`figure.chart.${tone}`, {}, caption, h("svg", size, h("path", { d: bars.join("") })));
}

function charts(buckets: Bucket[], bucketMs: number): Element {
  const of = (key: keyof Bucket): number[] => buckets.map((bucket) => bucket[key]);
  const total = (key: keyof Bucket): number => of(key).reduce((sum, value) => sum + value, 0);
  const calls = total("calls");
  const peak = (Math.max(...of("calls")) * 1000) / bucketMs;
  const latencies = buckets.map((bucket) => bucket.calls && bucket.totalMs / bucket.calls);
  return h(
    "div.charts",
    {},
    chart("Rate", calls ? `${count(calls, "call")}, peak ${peak}/s` : "idle", of("calls"), "accent"),
    chart("Latency", calls ? `${duration(total("totalMs") / calls)} mean` : "–", latencies, "calm"),
    chart(
      "Errors",
      total("failures") ? total("failures").toLocaleString("en") : "none in 2 min",
      of("failures"),
      "failing",
    ),
  );
}

function scope(shown: PatchScope): Element {
  const { apiVersion, kind, cluster, namespace, name, labelSelector, fieldSelector, subresources = [] } = shown;
  const parts = subresources.length > 0 && `and its ${subresources.join(" and ")}`;
  const filter = [parts, namespace && `in ${namespace}`, name, labelSelector, fieldSelector].filter(Boolean).join(", ");
  const subject = kind === "*" ? "any kind" : kind;
  return h("span.scope", { title: apiVersion }, subject, filter && h("small", {}, filter), clusterTag(cluster));
}

function scopeList({ rights: scopes, serviceAccount: account }: PluginView): Element {
  const lines = Object.entries(scopes).filter(([, list]) => list.length > 0);
  return h(
    "dl.scopes",
    {},
    lines.map(([verb, list]) => h("div", {}, h("dt", {}, verb), h("dd", {}, list.map(scope)))),
    h(
      "div",
      {},
      h("dt", {}, "runs as"),
      h("dd", {}, account ? `${account.namespace}/${account.name}` : "the host itself"),
    ),
  );
}

function hold(plugin: string, { token, deletions, examples }: Held): Element {
  const unlisted = deletions - examples.length;
  return h(
    "div.part",
    {},
    h("h3", {}, `${count(deletions, "delete")} held`),
    h(
      "ul",
      {},
      examples.map((example) => h("li", {}, example)),
      unlisted > 0 && h("li.muted", {}, `and ${unlisted.toLocaleString("en")} more`),
    ),
    h("code.command", {}, `kubectl annotate --overwrite plugin ${plugin} reconcilium.dev/approve=${token}`),
  );
}

function orphanNote({ name, orphans }: PluginView): Child {
  if (!orphans) return undefined;
  const command = h("code.command", {}, `reconcilium children ${name} --orphaned`);
  return h("div.part", {}, h("h3", {}, `${count(orphans, "orphan")}, which no owner will update or delete`), command);
}

function endpointRow({ name, methods, origin, signIn, exchanges }: EndpointView): Element {
  const { total = 0, failed = 0, last } = exchanges ?? {};
  const latest = last && `, last ${last.status ?? "unanswered"} in ${duration(last.ms)}`;
  return h(
    "li",
    {},
    h(
      "span.headline",
      {},
      name,
      h("span.muted", {}, ` ${methods.join(", ")} · ${origin}${signIn ? ` · signs in by ${signIn}` : ""}`),
    ),
    failed > 0 && pill("failing", `${failed.toLocaleString("en")} failed`),
    h("span.muted", {}, count(total, "exchange"), latest),
  );
}

function hookRow({ name, type, kinds, enforced, totals }: HookView): Element {
  const tally = Object.entries(totals).map(([verdict, total]) => `${total.toLocaleString("en")} ${verdict}`);
  return h(
    "li",
    {},
    h("span.headline", {}, name, h("span.muted", {}, ` ${type}s ${kinds.join(", ")}`)),
    !enforced && pill("waiting", "only warns"),
    h("span.muted", {}, tally.join(" · ") || "no calls"),
  );
}

function part(heading: string, rows: Element[], more?: Child): Child {
  return rows.length > 0 && h("div.part", { "data-key": heading }, h("h3", {}, heading), h("ul", {}, rows), more);
}

function card(plugin: PluginView, bucketMs: number, live: boolean): Element {
  const { name, health, status, digest, objects, failing, queued, active, hookCalls } = plugin;
  return h(
    "section.card.plugin",
    { "data-key": name, "aria-label": name },
    h(
      "header",
      {},
      h("h2", {}, name),
      live ? pill(toneOf(plugin), status.phase === "Ready" ? "Ready" : status.reason) : pill("plain", "Unknown"),
      failingButton(failing, `plugin:${name}`),
      h("code.muted", { title: digest }, digest?.slice(7, 19)),
      h("span.counts", {}, `${queued.toLocaleString("en")} queued · ${active} running`),
      h("button", { "data-search": `plugin:${name}` }, count(objects, "object")),
    ),
    status.phase !== "Ready" && h(`p.problem.${toneOf(plugin)}`, {}, status.message),
    status.held && hold(name, status.held),
    orphanNote(plugin),
    health && [charts(plugin.buckets, bucketMs), scopeList(plugin)],
    part("Outside services", plugin.endpoints.map(endpointRow)),
    part("Hooks", plugin.hooks.map(hookRow), hookCalls.length > 0 && hookTimeline(hookCalls)),
  );
}

export function pluginsPage({ plugins, bucketMs }: PluginList, live: boolean): Child {
  if (plugins.length === 0) return notice("No plugins are running", "They appear here as soon as they are loaded.");
  const unwellFirst = plugins.toSorted((left, right) => Number(isWell(left)) - Number(isWell(right)));
  return [
    h("header.title", {}, h("h1", {}, "Plugins"), h("p.muted", {}, "Charts show the last two minutes.")),
    unwellFirst.map((plugin) => card(plugin, bucketMs, live)),
  ];
}

export function pluginStrip({ plugins, replica }: PluginList): Child {
  const unready = plugins.filter((plugin) => !["Ready", "Suspended"].includes(plugin.status.phase)).length;
  const queued = plugins.reduce((sum, plugin) => sum + plugin.queued, 0);
  return [
    h("a", { href: "#" }, count(plugins.length, "plugin")),
    unready > 0 && pill("failing", `${unready} not ready`),
    failingButton(plugins.reduce((sum, plugin) => sum + plugin.failing, 0)),
    queued > 0 && pill("waiting", `${queued.toLocaleString("en")} queued`),
    replica && h("span.replica.muted", { title: replica }, `replica ${replica}`),
  ];
}
