import type { ObjectList, ObjectRow, RelatedRow } from "../views.js";
import { h, type Child } from "./dom.js";
import { addressOf, clusterTag, time } from "./parts.js";
import { count, placeOf } from "./words.js";

// A reason usually comes last, and a failure's place in the source too.
const [HEAD, TAIL] = [80, 160];
// The API server ends many refusals with a pattern, which would push the reason out.
const PATTERN = / \((e\.g\. .*?)?regex used for validation is '.*?'\)(?=$|[,\];\n])/g;

function messageLine(message: string | undefined): Child {
  if (!message) return undefined;
  const whole = message.replace(PATTERN, "");
  const [head, tail] = [whole.slice(0, HEAD).replace(/ \S*$/, ""), whole.slice(-TAIL).replace(/^\S* /, "")];
  const text = whole.length > HEAD + TAIL ? `${head} … ${tail}` : whole;
  return h("span.message", { title: message }, text);
}

function row({ plugin, reconciler, object, state, message, at }: ObjectRow): Element {
  const href = addressOf(object);
  return h(
    "li",
    { "data-key": `${plugin} ${reconciler} ${href}` },
    h(
      `a.row.${state}`,
      { href, "aria-current": href === location.hash && "page" },
      h("span.dot", { role: "img", "aria-label": state }),
      h("span.name", { title: placeOf(object) }, placeOf(object)),
      time(at),
      h("span.about", {}, `${object.kind} · ${plugin} `, clusterTag(object.cluster)),
      messageLine(message),
    ),
  );
}

function relatedRow({ object, plugin, role, state, message, at }: RelatedRow): Element {
  const href = addressOf(object);
  return h(
    "li",
    { "data-key": href },
    h(
      `a.related.${state ?? "plain"}`,
      { href, "aria-current": href === location.hash && "page" },
      h("span.dot", state ? { role: "img", "aria-label": state } : {}),
      h("span.name", { title: placeOf(object) }, placeOf(object)),
      at !== undefined && time(at),
      h("span.about", {}, `${object.kind} · ${plugin} · ${role} `, clusterTag(object.cluster)),
      messageLine(message),
    ),
  );
}

export function objectList(list: ObjectList, searching: boolean): Child {
  const { total, failing, rows, related, relatedFirst, truncated } = list;
  const failures =
    failing > 0 && h("button.link.failing", { "data-search": "is:failing" }, `${failing.toLocaleString("en")} failing`);
  const groups = [
    (rows.length > 0 || related.length === 0) &&
      h(
        "div",
        { "data-key": "reconciled" },
        h("p.tally", {}, count(total, "object"), failures),
        h("ul", {}, rows.map(row)),
      ),
    related.length > 0 &&
      h("div", { "data-key": "related" }, h("p.tally", {}, "Related objects"), h("ul", {}, related.map(relatedRow))),
  ];
  const nothing = searching ? "Nothing matches." : "No object has been reconciled yet.";
  return [
    relatedFirst ? groups.toReversed() : groups,
    rows.length + related.length === 0 && h("p.hint", {}, nothing),
    truncated && h("p.hint", {}, "Only the first are shown. Search for the others."),
  ];
}
