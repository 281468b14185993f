// What an object reads, the object, and what it owns, joined by lines.
import type { ObjectRef } from "../../engine/model/abi.js";
import type { ReadView, Reconciled, RequestView, TargetView } from "../views.js";
import { h, type Child } from "./dom.js";
import { addressOf, clusterTag } from "./parts.js";
import { DONE, placeOf } from "./words.js";

/** A node's height and gap in object.css. */
const ROW = 54;
const MOST_NODES = 6;

interface Item {
  tone: string;
  node: Element;
}

function face(title: string, cluster: string | undefined, note: string | undefined, line: string): Child {
  return [
    h("span.head", {}, h("b", {}, title), clusterTag(cluster), note && h("small", {}, note)),
    h("span.line", {}, line),
  ];
}

/** A read leads to the one object that it found, or else to a search for its kind beside the `reader`. */
function readItem({ subject, cluster, filter, found, object, causedWrite }: ReadView, reader: ObjectRef): Item {
  const tone = causedWrite ? "accent" : "plain";
  const line = [filter, found !== undefined && `${found.toLocaleString("en")} found`].filter(Boolean).join(" · ");
  const search = found !== undefined && !object && `kind:${subject}`;
  const href = search ? `${addressOf(reader)}&${new URLSearchParams({ search })}` : object && addressOf(object);
  const attributes = { href, title: line, "data-search": search };
  const content = face(subject, cluster, causedWrite ? "cause" : undefined, line);
  return { tone, node: h("li", {}, h(`${href ? "a" : "div"}.node.${tone}`, attributes, content)) };
}

function targetItem({ target, problem, stays, lastAction }: TargetView): Item {
  const tone = stays ? "warning" : problem ? "failing" : lastAction ? "accent" : "plain";
  const note = problem ? problem.split(":")[0] : lastAction && DONE[lastAction];
  const attributes = { href: addressOf(target), title: problem ?? placeOf(target) };
  return {
    tone,
    node: h("li", {}, h(`a.node.${tone}`, attributes, face(target.kind, target.cluster, note, placeOf(target)))),
  };
}

const REQUESTS: Record<RequestView["result"], [tone: string, note: string]> = {
  sent: ["accent", "sent"],
  failed: ["failing", "failed"],
  pending: ["waiting", "pending"],
  earlier: ["plain", "done earlier"],
};

function requestItem({ request, result }: RequestView): Item {
  const [tone, note] = REQUESTS[result];
  const line = `${request.method} ${request.path}`;
  const content = face(`Endpoint ${request.endpoint}`, undefined, note, line);
  return { tone, node: h("li", {}, h(`div.node.${tone}`, { title: line }, content)) };
}

function fold(items: Item[], unlisted: number, unfolded: boolean): Item[] {
  const folded = !unfolded && items.length > MOST_NODES;
  const shown = folded ? items.slice(0, MOST_NODES - 1) : items;
  const rest = items.length - shown.length + unlisted;
  if (rest === 0) return shown;
  const more = h("button.node.more", { "data-unfold": true, disabled: !folded }, `${rest.toLocaleString("en")} more`);
  return [...shown, { tone: "plain", node: h("li", {}, more) }];
}

function wires(items: Item[], rows: number, side: "in" | "out"): Element {
  const height = rows * ROW;
  const paths = items.map(({ tone }, index) => {
    const y = height / 2 + (index - (items.length - 1) / 2) * ROW;
    const [from, to] = side === "in" ? [y, height / 2] : [height / 2, y];
    return h(`path.${tone}`, { d: `M0 ${from}C50 ${from} 50 ${to} 100 ${to}` });
  });
  return h(
    "svg.wires",
    { height, viewBox: `0 0 100 ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" },
    paths,
  );
}

function column(label: string, items: Item[], empty: string): Element {
  const nodes = items.map(({ node }) => node);
  return h("ul", { "aria-label": label }, nodes.length > 0 ? nodes : h("li.nothing", {}, empty));
}

export function graph(view: Reconciled, unfolded: boolean): Element {
  const { object, state, reads, targets, requests, moreTargets, calls } = view;
  const left = fold(
    reads.map((read) => readItem(read, object)),
    0,
    unfolded,
  );
  const right = fold([...targets.map(targetItem), ...requests.map(requestItem)], moreTargets, unfolded);
  const rows = Math.max(left.length, right.length, 1);
  return h(
    "div.card.graph",
    {},
    h("h3", {}, "Reads"),
    h("h3.right", {}, "Writes"),
    column("Reads", left, calls.some(({ recorded }) => recorded) ? "Nothing but itself" : "No longer on record"),
    wires(left, rows, "in"),
    h(
      `div.node.centre.${state}`,
      { title: placeOf(object) },
      face(object.kind, object.cluster, undefined, placeOf(object)),
    ),
    wires(right, rows, "out"),
    column("Writes", right, "Nothing"),
  );
}
