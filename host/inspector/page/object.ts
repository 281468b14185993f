import type { ObjectRef } from "../../engine/model/abi.js";
import type { Explanation, ObjectRow, Reconciled, State, TargetView, Trigger, Written } from "../views.js";
import { timeline } from "./calls.js";
import { h, type Child } from "./dom.js";
import { addressOf, clusterTag, notice, pill, refLink, time } from "./parts.js";
import { graph } from "./graph.js";
import { heldList } from "./holds.js";
import { hookTimeline } from "./hooks.js";
import { count, NO_RECORD, noWriteOf, placeOf, relationOf, subjectOf, whereToAsk } from "./words.js";

const STATES: Record<State, string> = {
  ok: "In sync",
  failing: "Failing",
  held: "Held",
  warning: "Warning",
  waiting: "Waiting",
  unchecked: "Not checked",
  unselected: "No longer selected",
  moved: "Moved",
  gone: "Gone",
};

interface Display {
  /** The graph shows all of its nodes. */
  unfolded: boolean;
  /** The host still answers, so a state is current. */
  live: boolean;
}

function byWhom({ plugin, reconciler }: ObjectRow): Child {
  return [h("b", {}, plugin), h("span.muted", {}, ` / ${reconciler}`)];
}

function title(ref: ObjectRef): Element {
  const name = h("h1", {}, h("span.kind", {}, ref.kind), " ", placeOf(ref), " ", clusterTag(ref.cluster));
  return h("header.title", {}, name, h("code.muted", {}, ref.apiVersion));
}

function statePill(state: State, { live }: Display): Element {
  return live ? pill(state, STATES[state]) : pill("plain", "Unknown");
}

/** Each reason once, with all the children that stay for it. */
function staying(targets: TargetView[]): Child {
  const kept = targets.filter(({ stays }) => stays);
  const items = [...new Set(kept.map(({ problem }) => problem))].map((reason) => {
    const links = kept.filter(({ problem }) => problem === reason).map(({ target }) => h("span", {}, refLink(target)));
    return h("li", {}, links, h("p.problem.warning", {}, reason));
  });
  // The object's own message names one.
  return kept.length > 1 && [h("h3", {}, "Not deleted"), h("ul.card.woken", {}, items)];
}

function reconciledSection(view: Reconciled, display: Display): Element {
  const { state, message, outdated } = view;
  const note = `This is by the last good version of ${view.plugin}, since the one in its spec has not taken over: ${outdated}.`;
  return h(
    "section",
    { "data-key": `${view.plugin} ${view.reconciler} ${addressOf(view.object)}` },
    h("h2.role", {}, h("span", {}, "Reconciled by ", byWhom(view)), statePill(state, display)),
    message && h(`p.problem.${state}`, {}, message),
    outdated && h("p.problem.plain", {}, note),
    graph(view, display.unfolded),
    staying(view.targets),
    h("h3", {}, "Latest calls"),
    timeline(view.calls, view.keyCall),
  );
}

function writtenSection(view: Written): Element {
  const { owner, problem, stays, lastWrite, failure } = view;
  const role = h("span", {}, `${relationOf(view)} `, refLink(owner.object), " through ", byWhom(owner));
  return h(
    "section",
    { "data-key": `for ${owner.plugin} ${owner.reconciler} ${addressOf(owner.object)}` },
    h("h2.role", {}, role, owner.state !== "ok" && pill(owner.state, STATES[owner.state])),
    problem && h(`p.problem.${stays ? "warning" : "failing"}`, {}, problem),
    !problem && !failure && owner.message && h(`p.problem.${owner.state}`, {}, `Of its owner: ${owner.message}`),
    failure && [h("h3", {}, "Where the failure began"), timeline([failure], failure.id)],
    h("h3", {}, "Last write"),
    lastWrite ? timeline([lastWrite], (failure ?? lastWrite).id) : h("p.muted", {}, noWriteOf(view)),
  );
}

function readerRow(reader: ObjectRow, trigger?: Trigger): Element {
  const { state, message } = reader;
  return h(
    "li",
    {},
    h("span.headline", {}, refLink(reader.object), " through ", byWhom(reader)),
    state !== "ok" && pill(state, STATES[state]),
    trigger && [pill(trigger.writes > 0 ? "ok" : "plain", count(trigger.writes, "write")), time(trigger.at)],
    message && h(`p.problem.${state}`, {}, message),
  );
}

function readersSection(heading: string, rows: Element[], unlisted: number): Child {
  const more = unlisted > 0 && h("li.muted", {}, `and ${count(unlisted, "more object")}`);
  return (
    rows.length > 0 && h("section", { "data-key": heading }, h("h3", {}, heading), h("ul.card.woken", {}, rows, more))
  );
}

export function objectPage(explanation: Explanation, wanted: string, display: Display): Child {
  const { reconciled, written, woke, moreWoken, readers, moreReaders, hooks, held, moreHeld, truncated } = explanation;
  const ref = subjectOf(explanation);
  const advice = whereToAsk(explanation);
  if (!ref) return notice(wanted, `On this host, ${NO_RECORD}.`, advice);
  return [
    title(ref),
    advice && h("p.problem.waiting", {}, advice),
    held.length > 0 &&
      h(
        "section",
        { "data-key": "held" },
        h("h3", {}, h("a.ref", { href: "#" }, "Waits for approval")),
        heldList(held),
        moreHeld > 0 && h("p.muted", {}, `and ${count(moreHeld, "more change")}, which the plugin's card lists`),
      ),
    reconciled.map((view) => reconciledSection(view, display)),
    written.map(writtenSection),
    hooks.length > 0 &&
      h(
        "section",
        { "data-key": "hooks" },
        h("h3", {}, "Admission and conversion"),
        hookTimeline(hooks, reconciled.length === 0 || hooks[0]!.message ? hooks[0]!.id : undefined),
      ),
    readersSection(
      "Its changes woke",
      woke.map((trigger) => readerRow(trigger.reader, trigger)),
      moreWoken,
    ),
    readersSection(
      "Read by",
      readers.map(({ reader }) => readerRow(reader)),
      moreReaders,
    ),
    truncated && h("p.muted", {}, "More plugins or owners are at work on it than are shown."),
  ];
}
