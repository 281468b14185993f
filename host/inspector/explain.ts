// Answers "why" for one object: its own calls, and those of whoever writes to it.
import { groupBy } from "../base/collections.js";
import { isObject, member, stringifyJson, type Json } from "../base/json.js";
import type { ObjectQuery, ObjectRef, Outcome, PlannedRequest } from "../engine/model/abi.js";
import { identityOf } from "../engine/model/scopes.js";
import type { CallTrace, ReadTrace, RequestTrace } from "../engine/model/observer.js";
import { LEADER_KEY } from "../engine/model/plugin.js";
import { objectKey } from "../kube/objects.js";
import type { Mask } from "./recorder/mask.js";
import { listAt, parseOrText } from "./recorder/sensitivity.js";
import {
  acceptedWrites,
  acted,
  firstFailure,
  stays,
  wentWrong,
  type History,
  type RecordedCall,
} from "./recorder/history.js";
import type { Recorder } from "./recorder/recorder.js";
import { maskForHistory } from "./recorder/recording.js";
import { foundBy, inputFinder, lastPlanOf, outcomesOf } from "./relations.js";
import { holderOf, rowOf, standingOf, type Election, type Present } from "./rows.js";
import { namesKind } from "./search.js";
import { someHookCalls } from "./hook-calls.js";
import { callView } from "./timeline.js";
import type {
  Assignment,
  Explanation,
  ObjectRow,
  ReadView,
  Reconciled,
  RequestView,
  HeldView,
  TargetView,
  Trigger,
  Written,
} from "./views.js";

const MOST_MATCHES = 20;
const MOST_READS = 100;
const MOST_TARGETS = 200;

/** `kind` is as kubectl takes it. A namespace or cluster that is left out matches any. */
export type ObjectFilter = Pick<ObjectRef, "kind" | "name" | "namespace" | "cluster">;

function isWanted(ref: ObjectRef, { kind, name, namespace, cluster }: ObjectFilter): boolean {
  return (
    ref.name === name &&
    namesKind(kind, ref) &&
    (namespace === undefined || !ref.namespace || ref.namespace === namespace) &&
    (cluster === undefined || (ref.cluster ?? "") === cluster)
  );
}

function refOf({ cluster, apiVersion, kind, namespace, name }: ObjectRef): ObjectRef {
  return { cluster, apiVersion, kind, namespace, name };
}

function problemIn(mask: Mask, outcome: Outcome | undefined): Pick<TargetView, "problem" | "stays"> {
  if (!outcome || outcome.ok) return {};
  return { problem: `${outcome.reason}: ${mask.text(outcome.message ?? "")}`, stays: stays(outcome) };
}

function filterOf({ namespace, name, labelSelector, where, owned }: ObjectQuery): string {
  const text = (value: unknown): string => (typeof value === "string" ? value : stringifyJson(value));
  const conditions = Object.entries(isObject(where) ? where : {}).map(([path, value]) => `${path} = ${text(value)}`);
  const place = name ? [namespace, name].filter(Boolean).map(text).join("/") : namespace && `in ${text(namespace)}`;
  return (
    [owned && "its children", place, ...conditions, labelSelector && text(labelSelector)].filter(Boolean).join(", ") ||
    "all"
  );
}

function readView(mask: Mask, trace: CallTrace, read: ReadTrace, lastWriter: CallTrace | undefined): ReadView {
  const query = parseOrText(mask.query(trace, read.query));
  const causes = lastWriter?.causes ?? [];
  if (member(query, "outcomes")) {
    const causedWrite = causes.some(({ type }) => type === "outcomes");
    return { subject: "Outcomes", filter: "of its last plan", causedWrite };
  }
  const http = member(query, "http");
  if (http) {
    const status = member(parseOrText(read.reply), "status");
    const pod = member(member(http, "pod"), "name");
    const filter = `GET ${member(http, "path")}${pod ? ` on Pod ${pod}` : ""} · ${typeof status === "number" ? status : "no answer"}`;
    const causedWrite = causes.some((cause) => cause.query === read.query);
    return { subject: `Endpoint ${member(http, "endpoint")}`, filter, causedWrite };
  }
  const algorithm = member(member(query, "function"), "algorithm");
  if (algorithm) return { subject: "A new key", filter: String(algorithm), causedWrite: false };
  if (!isObject(query) || typeof query.kind !== "string")
    return { subject: "Random bytes", filter: "", causedWrite: false };
  const asked = query as unknown as ObjectQuery;
  const causedWrite = causes.some((cause) => cause.query === read.query);
  const found = foundBy(read);
  return {
    cluster: asked.cluster,
    subject: asked.kind,
    filter: filterOf(asked),
    found: found.length,
    object: found.length === 1 ? found[0] : undefined,
    causedWrite,
  };
}

/** Where the present failure began. Failing that, the last write since the last failure, or else the last call. */
function keyCallOf(history: History): RecordedCall {
  const { calls } = history;
  const last = calls.at(-1)!;
  if (!wentWrong(last.trace) && (last.trace.result !== "applied" || last.trace.concerns?.length)) return last;
  const sinceFailure = calls.slice(calls.findLastIndex(({ trace }) => wentWrong(trace)) + 1);
  return firstFailure(history) ?? sinceFailure.findLast(({ trace }) => acted(trace)) ?? last;
}

function requestViews(mask: Mask, history: History): RequestView[] {
  const sent = history.calls.flatMap(({ trace }) => trace.requests ?? []);
  const byName = new Map(sent.map((it) => [it.request.name, it]));
  const views = new Map<string, RequestView>();
  const add = (traced: RequestTrace, result: RequestView["result"]): void => {
    const { name, endpoint, method, path } = mask.sent(traced).request;
    views.set(name, { request: { name, endpoint, method, path }, result });
  };
  for (const traced of byName.values()) add(traced, traced.outcome?.ok ? "sent" : "failed");
  const last = lastPlanOf(history);
  const isPending = last?.concerns?.some(({ reason }) => reason === "RequestsPending");
  for (const request of listAt(parseOrText(last?.plan ?? ""), "requests") as unknown as PlannedRequest[]) {
    const before = byName.get(request.name)?.request;
    if (!before || (isPending && (before.path !== request.path || before.body !== request.body)))
      add({ request, sensitive: true }, isPending ? "pending" : "earlier");
  }
  return [...views.values()];
}

function reconciledView(recorder: Recorder, history: History, row: ObjectRow, { statuses }: Present): Reconciled {
  const status = row.state === "unchecked" ? undefined : statuses?.get(row.plugin);
  const mask = maskForHistory(recorder, history);
  const traces = history.calls.map(({ trace }) => trace);
  const lastReader = traces.findLast(({ reads }) => reads.length > 0);
  const lastWriter = traces.findLast((trace) => acceptedWrites(trace).length > 0);
  const reads = [...new Map(lastReader?.reads.map((read) => [read.query, read])).values()].slice(0, MOST_READS);
  const written = lastWriter && acceptedWrites(lastWriter);
  const actions = new Map(written?.map(({ target, action }) => [identityOf(target), action]));
  const targets = outcomesOf(history).map((outcome): TargetView => ({
    target: refOf(outcome),
    ...problemIn(mask, outcome),
    lastAction: actions.get(identityOf(outcome)),
  }));
  const rank = ({ problem, lastAction }: TargetView): number => (problem ? 0 : lastAction ? 1 : 2);
  return {
    ...row,
    outdated: status?.phase === "Refused" || status?.reason === "UpgradePending" ? status.reason : undefined,
    requests: requestViews(mask, history),
    reads: reads.map((read) => readView(mask, lastReader!, read, lastWriter)),
    targets: targets.sort((left, right) => rank(left) - rank(right)).slice(0, MOST_TARGETS),
    moreTargets: Math.max(0, targets.length - MOST_TARGETS),
    calls: history.calls.map((call) => callView(mask, call)).reverse(),
    keyCall: keyCallOf(history).id,
  };
}

function relationTo(target: ObjectRef, plan: string | undefined, lastAction: string | undefined): Written["relation"] {
  const aimsAtIt = (entry: Json): boolean =>
    (["kind", "name"] as const).every((key) => member(member(entry, "target"), key) === target[key]);
  const listed = (["deletes", "patches"] as const).find((list) => listAt(parseOrText(plan ?? ""), list).some(aimsAtIt));
  if (lastAction === "patch") return "patches";
  if (lastAction === "evict") return "deletes";
  if (lastAction) return listed === "deletes" ? listed : "owns";
  return plan === undefined ? undefined : (listed ?? "owns");
}

function writtenView(recorder: Recorder, history: History, owner: ObjectRow, target: ObjectRef): Written {
  const mask = maskForHistory(recorder, history);
  const isTarget = (ref: ObjectRef): boolean => ref.name === target.name && identityOf(ref) === identityOf(target);
  const writesOf = ({ trace }: RecordedCall): CallTrace["writes"] =>
    acceptedWrites(trace).filter((write) => isTarget(write.target));
  const writer = history.calls.findLast((call) => writesOf(call).length > 0);
  const outcome = outcomesOf(history).find(isTarget);
  const failure = owner.state === "failing" ? firstFailure(history) : undefined;
  const attempts = failure?.trace.writes.filter((write) => isTarget(write.target));
  return {
    target,
    owner,
    relation: relationTo(target, (writer?.trace ?? lastPlanOf(history))?.plan, writer && writesOf(writer)[0]!.action),
    planned: outcome !== undefined,
    ...problemIn(mask, outcome),
    lastWrite: writer && callView(mask, writer, writesOf(writer)),
    failure: failure && callView(mask, failure, attempts),
  };
}

function wantedTargets({ calls }: History, wanted: ObjectFilter): ObjectRef[] {
  const found = new Map<string, ObjectRef>();
  for (const { trace } of calls) {
    for (const outcome of trace.outcomes) if (isWanted(outcome, wanted)) found.set(identityOf(outcome), refOf(outcome));
    for (const { target } of trace.writes) if (isWanted(target, wanted)) found.set(identityOf(target), target);
  }
  // Writes to the object's own status and finalizer are shown with its calls.
  if (found.size > 0) found.delete(identityOf(calls[0]!.trace.object));
  return [...found.values()];
}

function lastTrigger({ calls }: History, wanted: ObjectFilter): Omit<Trigger, "reader"> | undefined {
  for (const { trace } of calls.toReversed()) {
    const cause = trace.causes.find(
      ({ type, object }) => type === "read" && object && isWanted(object, wanted),
    )?.object;
    if (cause) return { cause, at: trace.startedAt, writes: acceptedWrites(trace).length };
  }
  return undefined;
}

/** `known` is a call for the object or for its owner. Without one, any reconciler of its kind is taken. */
function assignmentOf(recorder: Recorder, election: Election, wanted: ObjectFilter, known?: CallTrace): Assignment {
  const candidates = recorder
    .definitions()
    .flatMap(({ name: plugin, reconcilers }) =>
      reconcilers
        .filter(({ for: scope }) => isWanted({ ...wanted, ...scope, name: scope.name ?? wanted.name }, wanted))
        .map(({ name, serial }) => ({ plugin, reconciler: name, serial, object: wanted })),
    );
  const subject = known ?? candidates[0];
  const [replica, sharded] = [election.identity, election.shards > 1];
  if (subject) return { replica, sharded, holder: holderOf(election, subject) };
  return sharded
    ? { replica, sharded, unreconciled: true }
    : { replica, sharded, holder: election.holderOf(LEADER_KEY) };
}

export function explain(recorder: Recorder, wanted: ObjectFilter, present: Present = {}): Explanation {
  const { election, holds = [] } = present;
  const reconciled: History[] = [];
  const written: [History, ObjectRef][] = [];
  const triggered: [History, Omit<Trigger, "reader">][] = [];
  const readers: [History, ObjectRef][] = [];
  const inputsOf = inputFinder((ref) => isWanted(ref, wanted));
  for (const history of recorder.histories()) {
    const isItself = isWanted(history.calls[0]!.trace.object, wanted);
    if (isItself) reconciled.push(history);
    const targets = wantedTargets(history, wanted);
    for (const target of targets) written.push([history, target]);
    if (isItself || targets.length > 0) continue;
    const trigger = lastTrigger(history, wanted);
    const input = trigger ? undefined : inputsOf(history).find(({ length }) => length > 0)?.[0];
    if (trigger) triggered.push([history, trigger]);
    if (input) readers.push([history, input]);
  }
  const failingFirst = ([left]: [History, unknown], [right]: [History, unknown]): number =>
    Number(standingOf(right, present).state === "failing") - Number(standingOf(left, present).state === "failing");
  triggered.sort((left, right) => failingFirst(left, right) || right[1].at - left[1].at);
  readers.sort(failingFirst);
  const row = (history: History): ObjectRow => rowOf(recorder, history, present);
  const hooks = recorder.hooks.calls().filter(({ trace }) => isWanted(trace.object, wanted));
  const owners = reconciled.map(({ calls }) => calls[0]!.trace);
  const isForIt = ({ plugin, reconciler, owner }: HeldView): boolean =>
    owners.some(
      (it) =>
        it.plugin === plugin &&
        it.reconciler === reconciler &&
        objectKey(it.object.namespace, it.object.name) === owner,
    );
  const entries = holds.flatMap(({ entries }) =>
    entries.filter((it) => (it.target && isWanted(it.target, wanted)) || isForIt(it)),
  );
  // The running version and the held one may both want a delete.
  const alike = groupBy(entries, (it) =>
    stringifyJson([it.plugin, it.action, it.target && identityOf(it.target), it.request, it.owner]),
  );
  const held = [...alike.values()].map(([first]) => first!);
  // An object's writes are known to the replica that has its owner.
  const assigned = (reconciled[0] ?? written[0]?.[0])?.calls[0]!.trace;
  return {
    reconciled: reconciled
      .slice(0, MOST_MATCHES)
      .map((history) => reconciledView(recorder, history, row(history), present)),
    written: written
      .slice(0, MOST_MATCHES)
      .map(([history, target]) => writtenView(recorder, history, row(history), target)),
    woke: triggered.slice(0, MOST_MATCHES).map(([history, trigger]) => ({ ...trigger, reader: row(history) })),
    moreWoken: Math.max(0, triggered.length - MOST_MATCHES),
    readers: readers.slice(0, MOST_MATCHES).map(([history, input]) => ({ input, reader: row(history) })),
    moreReaders: Math.max(0, readers.length - MOST_MATCHES),
    assignment: election && assignmentOf(recorder, election, wanted, assigned),
    hooks: someHookCalls(recorder, hooks, MOST_MATCHES),
    held: held.slice(0, MOST_TARGETS),
    moreHeld: Math.max(0, held.length - MOST_TARGETS),
    truncated: Math.max(reconciled.length, written.length) > MOST_MATCHES,
  };
}
