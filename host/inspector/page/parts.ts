// Small pieces that several views use.
import type { ObjectRef } from "../../engine/model/abi.js";
import { h, type Child } from "./dom.js";
import { ago, placeOf } from "./words.js";

export function addressOf({ cluster = "", kind, namespace = "", name }: ObjectRef): string {
  return `#${new URLSearchParams({ kind, name, namespace, cluster })}`;
}

export function clusterTag(cluster: string | undefined): Child {
  return cluster && h("span.tag", { title: "cluster" }, cluster);
}

export function refLink(ref: ObjectRef): Child {
  const link = h(
    "a.ref",
    { href: addressOf(ref), title: ref.apiVersion },
    h("span.kind", {}, ref.kind),
    " ",
    placeOf(ref),
  );
  return [link, ref.cluster && " ", clusterTag(ref.cluster)];
}

export function pill(tone: string, text: string): Element {
  return h(`span.pill.${tone}`, {}, text);
}

/** A count of the objects in one state, which lists them when it is pressed. */
export function stateButton(state: "failing" | "warning", total: number, search = ""): Child {
  const text = `${total.toLocaleString("en")} ${state === "failing" ? state : "with warnings"}`;
  return total > 0 && h(`button.pill.${state}`, { "data-search": `${search} is:${state}`.trim() }, text);
}

export function time(at: number): Element {
  return h("time", { datetime: new Date(at).toISOString(), title: new Date(at).toLocaleString() }, ago(at));
}

export function notice(title: string, ...texts: (string | undefined)[]): Element {
  return h(
    "div.notice",
    {},
    h("h1", {}, title),
    texts.map((text) => text && h("p", {}, text)),
  );
}
