// What waits for approval. It is the list that `reconcilium approve` prints, a page at a time.
import type { HeldView, HoldView } from "../views.js";
import { diffList } from "./calls.js";
import { h, type Child } from "./dom.js";
import { refLink } from "./parts.js";
import { count, wouldOf } from "./words.js";

// Longer ones would hide the next entries.
const MOST_OPEN_FIELDS = 6;

function entry({ action, target, request, owner, details = [], diff }: HeldView): Element {
  const tone = ["delete", "evict", "fail"].includes(action) ? "failing" : action === "create" ? "ok" : "accent";
  const isOwner = target && [target.namespace, target.name].filter(Boolean).join("/") === owner;
  const fields = diff ? diff.changes.length + diff.more : 0;
  return h(
    "li.write",
    { "data-key": JSON.stringify([action, target, request, owner]) },
    h(
      "p",
      {},
      h(`span.verb.${tone}`, {}, wouldOf({ action, target })),
      " ",
      target ? refLink(target) : request,
      !isOwner && h("span.muted", {}, ` for ${owner}`),
    ),
    fields > 0
      ? h("details", { open: fields <= MOST_OPEN_FIELDS }, h("summary", {}, count(fields, "field")), diffList(diff))
      : details.length > 0 && h(action === "fail" ? "p.problem.failing" : "p.diff", {}, details.join("\n")),
  );
}

/** `entries` are in the order of their headings. */
export function heldList(entries: HeldView[], key = ""): Element {
  const items = entries.map((it, at) => [
    it.heading !== entries[at - 1]?.heading && h("li.heading", { "data-key": it.heading }, it.heading),
    entry(it),
  ]);
  // A new key scrolls it back to the top.
  return h("ul.held-list", { "data-key": key, tabindex: 0 }, items);
}

function pager(id: string, { matches, from, pageSize, entries }: HoldView): Child {
  const button = (label: string, to: number): Element =>
    h("button", { "data-hold": id, "data-from": to, disabled: to < 0 || to >= matches }, label);
  const [first, last, all] = [from + 1, from + entries.length, matches].map((it) => it.toLocaleString("en"));
  if (matches <= pageSize) return h("span.muted", {}, matches > 0 ? count(matches, "change") : "Nothing matches");
  return [
    h("span.muted", {}, `${first}–${last} of ${all}`),
    button("Previous", from - pageSize),
    button("Next", from + pageSize),
  ];
}

function howToApprove(plugin: string, { approval, reason }: HoldView, isSecond: boolean, fromFiles?: boolean): Child {
  const command = (text: string): Element => h("code.command", {}, text);
  if (fromFiles) {
    const annotation = `metadata:\n  annotations:\n    reconcilium.dev/approve: "${approval}"`;
    return [h("p", {}, "To approve this, add the annotation to the Plugin in its file:"), command(annotation)];
  }
  return [
    h("p", {}, "To approve this, run either of these:"),
    command(`reconcilium approve ${plugin}${isSecond && reason === "DeletionsHeld" ? " --running" : ""}`),
    command(`kubectl annotate --overwrite plugin ${plugin} reconcilium.dev/approve=${approval}`),
  ];
}

export function holdParts(plugin: string, holds: HoldView[], paging: URLSearchParams, fromFiles?: boolean): Child {
  return holds.map((hold, index) => {
    const { reason, deletes, failures, writes, unlisted, from, entries } = hold;
    const id = `${plugin}.${reason}`;
    const words = paging.get(`search.${id}`) ?? "";
    const totals = Object.entries({ delete: deletes, failure: failures, write: writes })
      .flatMap(([noun, total]) => (total > 0 ? count(total, noun) : []))
      .join(", ");
    const label = "Search names, fields and values";
    const rest = `${count(unlisted, "more write")} need no approval, and only the replica that rehearsed them lists them.`;
    return h(
      "div.part",
      { "data-key": id },
      h("h3", {}, reason === "UpgradeHeld" ? `Held upgrade: ${totals}` : `${totals} held`),
      h(
        "div.hold-bar",
        {},
        h("input", { type: "search", "data-hold": id, value: words, placeholder: label, "aria-label": label }),
        pager(id, hold),
      ),
      entries.length > 0 && heldList(entries, `${from} ${words}`),
      unlisted > 0 && h("p.muted", {}, rest),
      howToApprove(plugin, hold, index > 0, fromFiles),
    );
  });
}
