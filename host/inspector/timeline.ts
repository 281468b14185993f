// The view of one recorded call: what triggered it, and what it changed.
import { isObject, member, stringifyJson, type Json } from "../base/json.js";
import type { ObjectRef } from "../engine/model/abi.js";
import { identityOf } from "../engine/model/scopes.js";
import type { CallTrace, Cause, RequestTrace, WriteTrace } from "../engine/model/observer.js";
import { textsIn } from "../kube/secrets.js";
import { diffOf } from "./recorder/changes.js";
import type { Mask } from "./recorder/mask.js";
import { listAt, parseOrText } from "./recorder/sensitivity.js";
import type { RecordedCall } from "./recorder/history.js";
import { concernViews, stateOf } from "./rows.js";
import type { CallView, CauseView, WriteView } from "./views.js";

const MOST_WRITES = 50;
const MOST_CAUSES = 10;
const MOST_ERRORS = 50;
const LONGEST_BODY = 1_000;

const WITHOUT_OBJECT: Record<Cause["type"], string> = {
  start: "the plugin started",
  object: "the object changed",
  read: "the answer to a read changed",
  child: "a child changed",
  outcomes: "the outcomes of its last plan changed",
  rights: "permissions changed",
  source: "a kind that it reads became available or unavailable",
  requeue: "its requeueAfter time came",
  retry: "a retry after a failure",
};
const HAPPENED = {
  added: "was added",
  changed: "changed",
  deleted: "was deleted",
  selected: "is now selected",
  unselected: "is no longer selected",
};

/** How a call saw the object that a cause names: null if it was not there, undefined if the call did not look. */
function observedIn(mask: Mask, trace: CallTrace, { type, query }: Cause, ref: ObjectRef): Json | undefined {
  if (type === "object") return member(parseOrText(mask.request(trace) ?? ""), "object");
  const read = trace.reads.find((candidate) => candidate.query === query);
  const isIt = (metadata: Json | undefined): boolean =>
    isObject(metadata) && metadata.name === ref.name && (metadata.namespace ?? "") === (ref.namespace ?? "");
  return (
    read &&
    (listAt(parseOrText(mask.reply(trace, read)), "items").find((item) => isIt(member(item, "metadata"))) ?? null)
  );
}

function causeView(mask: Mask, { trace, previous }: RecordedCall, cause: Cause): CauseView {
  const object = cause.object ?? (cause.type === "object" ? trace.object : undefined);
  const http = cause.query && member(parseOrText(mask.query(trace, cause.query)), "http");
  if (http) return { text: `endpoint ${member(http, "endpoint")} changed its answer to GET ${member(http, "path")}` };
  if (!object || !["object", "read", "child"].includes(cause.type)) return { text: WITHOUT_OBJECT[cause.type] };
  const isDeleted =
    cause.type === "object" && cause.change === "unselected" && trace.result === "gone" && !trace.departed;
  const text = HAPPENED[isDeleted ? "deleted" : (cause.change ?? "changed")];
  if (!previous) return { text, object };
  const [before, after] = mask.numbering(() =>
    [previous.trace, trace].map((it) => observedIn(mask, it, cause, object)),
  );
  return { text, object, diff: before !== undefined && after ? diffOf(before ?? undefined, after) : undefined };
}

/** One change can trigger a reconcile in several ways: as itself, as a child, and through each read that shows it. */
function causeViews(mask: Mask, call: RecordedCall): CauseView[] {
  const views = new Map<string, CauseView>();
  for (const cause of call.trace.causes.slice(0, MOST_CAUSES)) {
    const view = causeView(mask, call, cause);
    const key = `${view.object && identityOf(view.object)} ${view.text}`;
    if (!views.get(key)?.diff?.changes.length) views.set(key, view);
  }
  return [...views.values()];
}

function writeView(mask: Mask, trace: CallTrace, write: WriteTrace): WriteView {
  const { before, after, ...view } = mask.numbering(() => mask.write(trace, write));
  if (after === undefined) return view;
  if (view.action === "delete") return { ...view, terminating: true };
  return { ...view, diff: diffOf(before === undefined ? undefined : parseOrText(before), parseOrText(after)) };
}

function shortened({ request, outcome, sensitive }: RequestTrace): RequestTrace {
  const cut = <T extends { body?: string }>(message: T): T => {
    const { body = "" } = message;
    return {
      ...message,
      base64: undefined,
      body: body.length > LONGEST_BODY ? `${body.slice(0, LONGEST_BODY)}…` : body,
    };
  };
  return { request: cut(request), outcome: outcome && cut(outcome), sensitive };
}

function gaugeLines(mask: Mask, trace: CallTrace): string[] {
  const gauges = trace.plan?.includes('"metrics"') ? listAt(parseOrText(mask.plan(trace)!), "metrics") : [];
  const lines = gauges.slice(0, MOST_WRITES).map((gauge) => {
    const labels = Object.entries(member(gauge, "labels") ?? {}).map(([key, text]) => `${key}=${stringifyJson(text)}`);
    const series = textsIn(member(gauge, "name")).join() + (labels.length > 0 ? `{${labels.join(", ")}}` : "");
    return `${series} ${textsIn(member(gauge, "value")).join()}`.slice(0, LONGEST_BODY);
  });
  return gauges.length > lines.length ? [...lines, `and ${gauges.length - lines.length} more`] : lines;
}

export function callView(mask: Mask, call: RecordedCall, writes = call.trace.writes): CallView {
  const { trace } = call;
  const refusedFirst = writes.toSorted((left, right) => Number(!left.refusal) - Number(!right.refusal));
  return {
    id: call.id,
    state: stateOf(trace),
    recorded: trace.request !== undefined,
    repeats: call.repeats,
    result: trace.result,
    message: mask.message(trace),
    errors: trace.errors.slice(0, MOST_ERRORS).map((error) => mask.text(error)),
    startedAt: trace.startedAt,
    queuedMs: trace.queuedMs,
    callMs: trace.callMs,
    totalMs: trace.totalMs,
    skippedWrites: trace.skippedWrites,
    requeueAfter: trace.requeueAfter,
    slowedMs: trace.slowedMs,
    departed: trace.departed,
    causes: causeViews(mask, call),
    concerns: concernViews(mask, trace),
    prunes: trace.plan?.includes('"prune"') && member(parseOrText(trace.plan), "prune") === true,
    writes: refusedFirst.slice(0, MOST_WRITES).map((write) => writeView(mask, trace, write)),
    moreWrites: Math.max(0, writes.length - MOST_WRITES),
    requests: trace.requests?.slice(0, MOST_WRITES).map((request) => shortened(mask.sent(request))),
    events: trace.events.map((event) => ({ ...event, message: mask.prose(trace, event.message) })),
    gauges: gaugeLines(mask, trace),
    logs: mask.logs(trace),
  };
}
