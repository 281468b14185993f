// Plugins' own gauges. prom-client cannot hold them: it wants one set of labels for each name, and it takes the labels
// {a: "1,b:2"} and {a: "1", b: "2"} for the same series.
import { groupBy } from "../../base/collections.js";
import type { Gauge } from "../../engine/model/observer.js";

const PREFIX = "reconcilium_custom_";

const escaped = (text: string): string => text.replaceAll("\\", "\\\\").replaceAll("\n", "\\n");

function sample({ name, labels, value }: Gauge): string {
  const pairs = Object.entries(labels).map(([key, text]) => `${key}="${escaped(text).replaceAll('"', '\\"')}"`);
  return `${PREFIX}${name}{${pairs.join()}} ${value}\n`;
}

/** In Prometheus's text format. Plugins that use one name share its family. */
export function customExposition(gauges: Gauge[]): string {
  const families = [...groupBy(gauges, ({ name }) => name)].map(([name, samples]) => {
    const help = samples.find((it) => it.help.trim())?.help.trim() ?? "A plugin's own gauge.";
    return `\n# HELP ${PREFIX}${name} ${escaped(help)}\n# TYPE ${PREFIX}${name} gauge\n${samples.map(sample).join("")}`;
  });
  return families.join("");
}
