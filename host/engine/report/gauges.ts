// A plan's `metrics`. They only report, so one that is refused costs the plan nothing else.
import { InputError } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import * as shape from "../../base/shape.js";
import type { ObjectRef } from "../model/abi.js";
import type { Gauge } from "../model/observer.js";
import { atMost, PLAN_LIMITS } from "../model/parse.js";
import type { Redactor } from "./redactor.js";

const NAME = /^(?!__)[a-zA-Z_]\w{0,127}$/;
const NAME_RULE = "at most 128 letters, digits and underscores, with no digit or two underscores first";
const PLACE = shape.NOWHERE.at("plan").at("metrics");

const planned = shape.record(
  {
    name: shape.matching(NAME, NAME_RULE),
    value: (value, place) => (typeof value === "bigint" ? Number(value) : shape.number(value, place)),
  },
  { labels: shape.mapOf(shape.text), help: shape.text },
);
const list = atMost(PLAN_LIMITS.gauges, shape.anything);

/** Through UTF-8, as a scraper will see it: two broken surrogates must not count as different labels. */
const shown = (text: string, redactor: Redactor): string => Buffer.from(redactor.redact(text)).toString();

function gaugeOf(entry: Json, place: shape.Place, own: Gauge["labels"], redactor: Redactor): Gauge {
  const { name, value, labels: stated = {}, help = "" } = planned(entry, place);
  // To Prometheus an empty label is none.
  const pairs = Object.entries(stated).filter(([, text]) => text !== "");
  const { gaugeLabels, gaugeCharacters } = PLAN_LIMITS;
  if (pairs.length > gaugeLabels) place.refuse(`${pairs.length} labels are more than the limit of ${gaugeLabels}`);
  if (help.length + pairs.flat().join("").length > gaugeCharacters) {
    place.refuse(`its labels and help have more characters than the limit of ${gaugeCharacters}`);
  }
  if ([name, String(value), ...pairs.map(([key]) => key)].some((text) => redactor.reveals(text))) {
    place.refuse("its name, its value or a label's name is a secret");
  }
  const labels = { ...own };
  for (const [key, text] of pairs.sort(([left], [right]) => (left < right ? -1 : 1))) {
    if (!NAME.test(key)) place.at("labels").at(key).refuse(`expected a name of ${NAME_RULE}`);
    if (Object.hasOwn(own, key)) place.at("labels").at(key).refuse("the host sets this label; choose another name");
    labels[key] = shown(text, redactor);
  }
  return { name, value, labels, help: shown(help, redactor) };
}

/** Gives those that are fit to show, with the host's labels, and what is wrong with the first that is not. */
export function checkGauges(
  metrics: Json,
  { plugin, reconciler, object }: { plugin: string; reconciler: string; object: ObjectRef },
  redactor: Redactor,
): { gauges: Gauge[]; problem?: string } {
  const own = { plugin, reconciler, ...(object.namespace && { namespace: object.namespace }), name: object.name };
  const gauges = new Map<string, Gauge>();
  const problems: string[] = [];
  const attempt = (step: () => void): void => {
    try {
      step();
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      problems.push(error.message);
    }
  };
  const add = (entry: Json, place: shape.Place): void => {
    const gauge = gaugeOf(entry, place, own, redactor);
    const series = gauge.name + JSON.stringify(gauge.labels);
    if (gauges.has(series)) place.refuse("an earlier gauge has the same name and labels, once secrets are masked");
    gauges.set(series, gauge);
  };
  attempt(() => list(metrics, PLACE).forEach((entry, index) => attempt(() => add(entry, PLACE.at(index)))));
  const more = problems.length > 1 ? ` (and ${problems.length - 1} more)` : "";
  return { gauges: [...gauges.values()], problem: problems[0] && problems[0] + more };
}

/** One plugin's gauges, by whatever stands for each object. */
export class Gauges {
  private readonly byOwner = new Map<object, Gauge[]>();
  private total = 0;

  /** Replaces the object's own. Where they do not fit it has none, and the result says so. */
  set(owner: object, gauges: Gauge[] = []): string | undefined {
    this.total -= this.byOwner.get(owner)?.length ?? 0;
    this.byOwner.delete(owner);
    if (gauges.length === 0) return undefined;
    if (this.total + gauges.length > PLAN_LIMITS.pluginGauges) {
      return PLACE.describe(
        `with these the plugin would have more gauges than the limit of ${PLAN_LIMITS.pluginGauges}`,
      );
    }
    this.byOwner.set(owner, gauges);
    this.total += gauges.length;
    return undefined;
  }

  of(owner: object): Gauge[] {
    return this.byOwner.get(owner) ?? [];
  }
}
