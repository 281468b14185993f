// Wording that the page and `why` share.
import type { ObjectRef } from "../../engine/model/abi.js";
import type { RequestTrace, WriteTrace } from "../../engine/model/observer.js";
import type { CallView, Explanation, HeldView, HookCallView, WriteView, Written } from "../views.js";

export const DONE: Record<WriteTrace["action"], string> = {
  create: "created",
  update: "updated",
  delete: "deleted",
  evict: "evicted",
  mark: "marked",
  release: "released",
  status: "set status",
  patch: "patched",
  finalizer: "set finalizers",
};

/** Each completes "it would …". */
const WOULD: Record<HeldView["action"], string> = {
  create: "create",
  update: "update",
  delete: "delete",
  evict: "evict",
  mark: "mark",
  release: "release",
  status: "set the status of",
  patch: "patch",
  finalizer: "set the finalizers of",
  request: "send",
  fail: "fail on",
};

type Change = Pick<HeldView, "action" | "target" | "request">;

/** A DELETE to an outside service is held as a delete, but has no object. */
export const wouldOf = ({ action, target }: Change): string => WOULD[target ? action : "request"];

export function changeOf(change: Change): string {
  return `${wouldOf(change)} ${change.target ? nameOf(change.target) : change.request}`;
}

/** Why the object of a write that removes it is still there. */
export function remainsOf({ action, refusal, terminating }: WriteView): string | undefined {
  if (terminating) return "It was left terminating, to wait for its finalizers or its grace period.";
  if (action !== "release" || refusal) return undefined;
  return (
    "It stays, and is no longer this owner's child. The host leaves a child that is shared or orphaned, and by default " +
    "a Namespace, CRD, volume or claim."
  );
}

export function verbOf({ action, subresource, refusal, terminating }: WriteView): string {
  if (terminating) return "began to delete";
  if (subresource) return refusal ? `patch of ${subresource} refused` : `patched ${subresource} of`;
  return refusal ? `${action} refused` : DONE[action];
}

export function requestOf({ request }: Pick<RequestTrace, "request">): string {
  const { name, endpoint, method, path, pod, independent, repeatAfter } = request;
  const notes = [`"${name}"`, independent && "independent", repeatAfter && `repeated after ${repeatAfter} s`];
  const where = pod ? ` on Pod ${pod.namespace}/${pod.name}` : "";
  return `${method} ${path} to endpoint ${endpoint}${where} (${notes.filter(Boolean).join(", ")})`;
}

export function answerOf({ outcome }: Pick<RequestTrace, "outcome">): string {
  return outcome?.status ? `answered ${outcome.status}` : (outcome?.error ?? "not sent");
}

/** What a hook was asked, without the object. */
export function occasionOf({ hook }: Pick<HookCallView, "hook">): string {
  if (hook.type === "convert") return `conversion to ${hook.to}`;
  return `${hook.operation.toLowerCase()}${hook.dryRun ? " (dry run)" : ""} by ${hook.user || "an unknown user"}`;
}

export function verdictOf({ hook }: Pick<HookCallView, "hook">): string {
  if (hook.type === "convert") return hook.verdict;
  if (hook.verdict === "allowed") return hook.warnings.length > 0 ? "warned" : "allowed";
  return hook.enforced || hook.verdict === "failed" ? hook.verdict : `would have ${hook.verdict}`;
}

export function placeOf({ namespace, name }: ObjectRef): string {
  return `${namespace ? `${namespace}/` : ""}${name || "(no name yet)"}`;
}

export function nameOf(ref: ObjectRef): string {
  return `${ref.cluster ? `${ref.cluster}:` : ""}${ref.kind} ${placeOf(ref)}`;
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function duration(ms: number): string {
  if (ms >= 1000) return `${Number((ms / 1000).toFixed(1))} s`;
  return `${ms >= 10 ? Math.round(ms) : Number(ms.toPrecision(2))} ms`;
}

export function ago(at: number): string {
  const seconds = Math.max(0, Math.floor((Date.now() - at) / 1000));
  const units = [
    [86_400, "d"],
    [3600, "h"],
    [60, "min"],
  ] as const;
  const [size, unit] = units.find(([least]) => seconds >= least) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit} ago`;
}

export function resultOf(call: CallView): string {
  const { result, state, departed, writes, moreWrites, requests = [], errors, concerns } = call;
  const warnings = concerns.filter(({ type }) => type === "warning").length;
  if (result === "failed" || result === "waiting") return result;
  const refused = writes.filter(({ refusal }) => refusal).length;
  const sent = writes.length + moreWrites - refused;
  const parts = [
    result === "gone" && (departed ? "no call" : "gone"),
    sent > 0 && count(sent, "write"),
    requests.length > 0 && count(requests.length, "request"),
    state === "held" ? "held" : errors.length > 0 && count(errors.length, "error"),
    warnings > 0 && count(warnings, "warning"),
  ];
  return parts.filter(Boolean).join(", ") || (refused > 0 ? "refused" : "no change");
}

export function timingOf(call: CallView): string[] {
  const { queuedMs, callMs, totalMs, skippedWrites, requeueAfter, slowedMs, prunes = false } = call;
  return [
    `${duration(queuedMs)} queued`,
    `${duration(callMs)} in the plugin`,
    `${duration(totalMs)} in all`,
    skippedWrites > 0 && `${skippedWrites} already as planned`,
    prunes && "the plan has prune",
    requeueAfter !== undefined && `again in ${requeueAfter} s`,
    slowedMs !== undefined && `in a write loop: held back ${duration(slowedMs)}`,
  ].filter((part) => part !== false);
}

export function relationOf({ relation, planned, lastWrite }: Written): string {
  if (relation === "patches") return "Patched for";
  if (relation === "deletes") return lastWrite ? "Deleted for" : "To be deleted for";
  if (relation === undefined) return "Planned by";
  return planned ? "Owned by" : "Last written for";
}

export function noWriteOf({ problem, stays, owner }: Written): string {
  if (problem && !stays) return "No write to it has succeeded, as far as the recorder goes back.";
  if (owner.state !== "ok") return "No write to it is on record.";
  return "No write to it is on record: it was as planned when this host started, or the record has been dropped.";
}

/** A call's errors, without those that its concerns say. */
export function problemsOf({ state, message, errors, concerns }: CallView): string[] {
  const all = new Set([message, ...(state === "held" ? [] : errors)]);
  return [...all].filter((text) => text && !concerns.some((it) => it.text.endsWith(`: ${text}`))) as string[];
}

/** A Warning that is also a concern is said once. */
export function eventsOf({ events, concerns }: CallView): CallView["events"] {
  return events.filter(({ reason, message }) => !concerns.some(({ text }) => text.startsWith(`${reason}: ${message}`)));
}

export function repeatsOf({ repeats }: CallView): string | undefined {
  return repeats && `${repeats.count + 1} times, last ${ago(repeats.lastAt)}`;
}

/** The object that an explanation is about, if this replica has any record of it. */
export function subjectOf({ reconciled, written, woke, readers, hooks, held }: Explanation): ObjectRef | undefined {
  const own = reconciled[0]?.object ?? written[0]?.target ?? held[0]?.target;
  return own ?? woke[0]?.cause ?? readers[0]?.input ?? hooks[0]?.object;
}

export const NO_RECORD = "no plugin has reconciled it, written to it or read it, as far as the recorder goes back";

/** Says which replica to ask, unless this one knows all. */
export function whereToAsk({ assignment, reconciled, written }: Explanation): string | undefined {
  if (!assignment) return undefined;
  const { replica, holder, sharded, unreconciled } = assignment;
  const isOurs = holder === replica;
  if (!sharded) {
    if (isOurs) return undefined;
    return holder
      ? `This replica is on standby. Ask the leader, ${holder}.`
      : "No replica is the leader at the moment.";
  }
  const who = holder ? `replica ${holder}` : "no replica at the moment";
  if (reconciled.length + written.length > 0) {
    return isOurs ? undefined : `This record is out of date: its shard is now held by ${who}.`;
  }
  const shard = `An object of this kind and name is reconciled by ${isOurs ? "this replica" : who}.`;
  const others = "A child, or an object that is only read, is known to the replicas that have its owner or readers.";
  return unreconciled ? others : `${shard} ${others}`;
}

export const LEVELS = ["debug", "info", "warn", "error"];
