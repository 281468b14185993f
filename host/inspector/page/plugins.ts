import type { PatchScope } from "../../engine/model/plugin.js";
import type { Bucket } from "../recorder/series.js";
import type { EndpointView, HookView, PluginList, PluginView } from "../views.js";
import { h, type Child } from "./dom.js";
import { holdParts } from "./holds.js";
import { hookTimeline } from "./hooks.js";
import { clusterTag, notice, pill, stateButton } from "./parts.js";
import { count, duration } from "./words.js";

const [WIDTH, HEIGHT] = [240, 44];

function toneOf({ status }: PluginView): string {
  if (status.held) return "held";
  return { Ready: "ok", Loading: "waiting", Waiting: "failing", Refused: "failing", Suspended: "plain" }[status.phase];
}

/** What waits for someone comes first. */
function rankOf({ status, failing, warning }: PluginView): number {
  return [status.held, status.phase !== "Ready", failing, warning, true].findIndex(Boolean);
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

/** A held upgrade's message mostly repeats the list below it. */
function statusNote(plugin: PluginView): Child {
  const { status, health, holds } = plugin;
  if (status.phase === "Ready") return undefined;
  if (holds[0]?.reason !== "UpgradeHeld" || !health) return h(`p.problem.${toneOf(plugin)}`, {}, status.message);
  const summary = "The new version waits for your approval. The last good version keeps running meanwhile.";
  return h("details.problem.held", {}, h("summary", {}, summary), status.message);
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

function hookRow(plugin: string, { name, type, kinds, enforced, totals }: HookView): Element {
  const tally = Object.entries(totals).map(([verdict, total], at) => [
    at > 0 && " · ",
    h("button.link", { "data-search": `plugin:${plugin} is:${verdict}` }, `${total.toLocaleString("en")} ${verdict}`),
  ]);
  return h(
    "li",
    {},
    h("span.headline", {}, name, h("span.muted", {}, ` ${type}s ${kinds.join(", ")}`)),
    !enforced && pill("waiting", "only warns"),
    h("span.muted", {}, tally.length > 0 ? tally : "no calls"),
  );
}

function part(heading: string, rows: Element[], more?: Child): Child {
  return rows.length > 0 && h("div.part", { "data-key": heading }, h("h3", {}, heading), h("ul", {}, rows), more);
}

function card(
  plugin: PluginView,
  { bucketMs, fromFiles }: PluginList,
  paging: URLSearchParams,
  live: boolean,
): Element {
  const { name, health, status, digest, objects, failing, warning, queued, active, hookCalls } = plugin;
  return h(
    "section.card.plugin",
    { "data-key": name, "aria-label": name },
    h(
      "header",
      {},
      h("h2", {}, name),
      live ? pill(toneOf(plugin), status.phase === "Ready" ? "Ready" : status.reason) : pill("plain", "Unknown"),
      stateButton("failing", failing, `plugin:${name}`),
      stateButton("warning", warning, `plugin:${name}`),
      h("code.muted", { title: digest }, digest?.slice(7, 19)),
      h("span.counts", {}, `${queued.toLocaleString("en")} queued · ${active} running`),
      h("button", { "data-search": `plugin:${name}` }, count(objects, "object")),
    ),
    statusNote(plugin),
    holdParts(name, plugin.holds, paging, fromFiles),
    orphanNote(plugin),
    health && [charts(plugin.buckets, bucketMs), scopeList(plugin)],
    part("Outside services", plugin.endpoints.map(endpointRow)),
    part(
      "Hooks",
      plugin.hooks.map((hook) => hookRow(name, hook)),
      hookCalls.length > 0 && hookTimeline(hookCalls),
    ),
  );
}

export function pluginsPage(list: PluginList, paging: URLSearchParams, live: boolean): Child {
  const { plugins } = list;
  if (plugins.length === 0) return notice("No plugins are running", "They appear here as soon as they are loaded.");
  const unwellFirst = plugins.toSorted((left, right) => rankOf(left) - rankOf(right));
  return [
    h("header.title", {}, h("h1", {}, "Plugins"), h("p.muted", {}, "Charts show the last two minutes.")),
    unwellFirst.map((plugin) => card(plugin, list, paging, live)),
  ];
}

export function pluginStrip({ plugins, replica }: PluginList): Child {
  const unready = plugins.filter((plugin) => !["Ready", "Suspended"].includes(plugin.status.phase)).length;
  const total = (key: "queued" | "failing" | "warning"): number => plugins.reduce((sum, it) => sum + it[key], 0);
  const queued = total("queued");
  return [
    h("a", { href: "#" }, count(plugins.length, "plugin")),
    unready > 0 && h("a.pill.failing", { href: "#" }, `${unready} not ready`),
    stateButton("failing", total("failing")),
    stateButton("warning", total("warning")),
    queued > 0 && pill("waiting", `${queued.toLocaleString("en")} queued`),
    replica && h("span.replica.muted", { title: replica }, `replica ${replica}`),
  ];
}
