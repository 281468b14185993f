import type { RequestTrace } from "../../engine/model/observer.js";
import type { Diff, FieldChange } from "../recorder/changes.js";
import type { CallView, CauseView, WriteView } from "../views.js";
import { h, type Child } from "./dom.js";
import { pill, refLink, time } from "./parts.js";
import {
  answerOf,
  count,
  eventsOf,
  LEVELS,
  placeOf,
  problemsOf,
  remainsOf,
  repeatsOf,
  requestOf,
  resultOf,
  timingOf,
  verbOf,
} from "./words.js";

const OPEN_DIFFS = 2;

function change({ path, before, after }: FieldChange): Element {
  const values = [before !== undefined && h("del", {}, before), after !== undefined && h("ins", {}, after)];
  return h("li", {}, h("span.path", {}, path), h("span.values", {}, values));
}

export function diffList(diff: Diff | undefined): Child {
  if (!diff?.changes.length) return undefined;
  return h(
    "ul.diff",
    {},
    diff.changes.map(change),
    diff.more > 0 && h("li.muted", {}, `and ${count(diff.more, "more field")}`),
  );
}

function cause({ object, text, diff }: CauseView): Child {
  return [h("p", {}, object && [refLink(object), " "], text), diffList(diff)];
}

function write(view: WriteView, index: number): Element {
  const { action, target, refusal, diff } = view;
  const tone = refusal || action === "delete" || action === "evict" ? "failing" : action === "create" ? "ok" : "accent";
  const fields = diff ? diff.changes.length + diff.more : 0;
  const remains = remainsOf(view);
  return h(
    "div.write",
    {},
    h("p", {}, h(`span.verb.${tone}`, {}, verbOf(view)), " ", refLink(target)),
    refusal && h("p.problem.failing", {}, `${refusal.reason}: ${refusal.message}`),
    remains && h("p.muted", {}, remains),
    fields > 0 &&
      h(
        "details",
        { open: index < OPEN_DIFFS && action !== "create" },
        h("summary", {}, count(fields, "field")),
        diffList(diff),
      ),
  );
}

function request(sent: RequestTrace): Element {
  const bodies = [sent.request.body && `→ ${sent.request.body}`, sent.outcome?.body && `← ${sent.outcome.body}`];
  return h(
    "div.write",
    {},
    h("p", {}, requestOf(sent), " ", h(`span.verb.${sent.outcome?.ok ? "ok" : "failing"}`, {}, answerOf(sent))),
    bodies.map((text) => text && h("p.diff", {}, text)),
  );
}

export function section(label: string, content: Child[]): Child {
  return content.length > 0 && [h("dt", {}, label), h("dd", {}, content)];
}

export function logSection({ logs }: CallView): Child {
  return section(
    "Logs",
    logs.map(({ level, message }) => h("p.log", {}, h("span.muted", {}, LEVELS[level]), " ", message)),
  );
}

function headline({ causes: [first, ...others] }: CallView): Child {
  if (!first) return "Reconciled";
  const { object, text } = first;
  const subject = object
    ? [h("span.kind", {}, object.kind), ` ${placeOf(object)} ${text}`]
    : text[0]!.toUpperCase() + text.slice(1);
  return [subject, others.length > 0 && h("span.muted", {}, ` and ${count(others.length, "other cause")}`)];
}

function body(call: CallView): Element {
  const { concerns, writes, moreWrites } = call;
  const refused = (error: string): boolean => writes.some(({ refusal }) => refusal && error.includes(refusal.message));
  const problems = problemsOf(call).filter((error) => !refused(error));
  const tone = call.state === "failing" ? "failing" : "waiting";
  return h(
    "dl",
    {},
    section("Woken by", call.causes.length > 1 || call.causes[0]?.object ? call.causes.map(cause) : []),
    section(
      call.result === "waiting" ? "Waits" : "Errors",
      problems.map((text) => h(`p.problem.${tone}`, {}, text)),
    ),
    section(
      "Not in sync",
      concerns.map(({ type, text }) => h(`p.problem.${type}`, {}, text)),
    ),
    section("Writes", [...writes.map(write), ...(moreWrites > 0 ? [h("p.muted", {}, `and ${moreWrites} more`)] : [])]),
    section("Requests", call.requests?.map(request) ?? []),
    section(
      "Events",
      eventsOf(call).map((event) =>
        h(
          "p",
          {},
          h(`span.verb.${event.type === "Warning" ? "waiting" : "plain"}`, {}, event.reason),
          " ",
          event.message,
        ),
      ),
    ),
    section(
      "Gauges",
      call.gauges.map((line) => h("p.log", {}, line)),
    ),
    logSection(call),
  );
}

export function footer(call: CallView): Element {
  const download = call.recorded
    ? h("button", { "data-download": call.id }, "Download recording")
    : call.result !== "gone" && h("span", {}, "Its details were dropped to save memory.");
  return h("footer", {}, h("span", {}, [`Call ${call.id}`, ...timingOf(call)].join(" · ")), download);
}

function callItem(call: CallView, open: boolean, resolved: boolean): Element {
  const tone = call.state === "ok" && call.writes.length === 0 && !call.requests?.length ? "plain" : call.state;
  const repeats = repeatsOf(call);
  return h(
    `li.${tone}`,
    // A new key replaces the element, which closes an error once it is over.
    { "data-key": `${call.id} ${resolved}` },
    h(
      "details.card.call",
      { open },
      h(
        "summary",
        {},
        h("span.headline", {}, headline(call), repeats && h("span.muted", {}, ` · ${repeats}`)),
        pill(tone, resultOf(call)),
        time(call.startedAt),
      ),
      body(call),
      footer(call),
    ),
  );
}

/** `calls` are newest first, and the one numbered `openId` starts open. */
export function timeline(calls: CallView[], openId: number): Element {
  const lastSuccess = calls.findIndex(({ state }) => state === "ok");
  const isResolved = ({ state }: CallView, index: number): boolean =>
    state !== "ok" && lastSuccess >= 0 && index > lastSuccess;
  return h(
    "ol.timeline",
    {},
    calls.map((call, index) => callItem(call, call.id === openId, isResolved(call, index))),
  );
}
