import type { HookCallView } from "../views.js";
import { diffList, footer, logSection, section } from "./calls.js";
import { h } from "./dom.js";
import { pill, refLink, time } from "./parts.js";
import { occasionOf, placeOf, verdictOf } from "./words.js";

const TONES = { allowed: "plain", converted: "plain", changed: "accent", denied: "failing", failed: "failing" };

function hookItem(call: HookCallView, open: boolean): Element {
  const { id, plugin, name, object, hook, message, diff } = call;
  const warnings = "warnings" in hook ? hook.warnings : [];
  const tone = hook.verdict === "allowed" && warnings.length > 0 ? "waiting" : TONES[hook.verdict];
  const headline = [
    h("span.kind", {}, object.kind),
    ` ${placeOf(object)}`,
    h("span.muted", {}, ` · ${occasionOf(call)} · hook ${name}`),
  ];
  return h(
    `li.${tone}`,
    { "data-key": id },
    h(
      "details.card.call",
      { open },
      h("summary", {}, h("span.headline", {}, headline), pill(tone, verdictOf(call)), time(call.startedAt)),
      h(
        "dl",
        {},
        section("Hook", [h("p", {}, h("b", {}, plugin), ` / ${name}, for `, refLink(object))]),
        section("Reason", message ? [h("p.problem.failing", {}, message)] : []),
        section(
          "Warnings",
          warnings.map((warning) => h("p.problem.waiting", {}, warning)),
        ),
        section("Changes", diff?.changes.length ? [diffList(diff)] : []),
        logSection(call),
      ),
      footer(call),
    ),
  );
}

/** The call numbered `openId` starts open. */
export function hookTimeline(calls: HookCallView[], openId?: number): Element {
  return h(
    "ol.timeline",
    {},
    calls.toSorted((left, right) => right.id - left.id).map((call) => hookItem(call, call.id === openId)),
  );
}
