// Publishes a finished reconcile as Events, log lines and a trace. All text that leaves here has been redacted.
import { LRUCache } from "lru-cache";
import { groupBy } from "../../base/collections.js";
import { traceOfCall } from "../call/call-plugin.js";
import type { ReconcilerContext } from "../context/reconciler-context.js";
import type { Step } from "../diff/change-set.js";
import type { Writer } from "../execute/writer.js";
import type { PlannedEvent } from "../model/abi.js";
import type { CallTrace } from "../model/observer.js";
import type { Waiting } from "../model/plugin.js";
import { describe, isSecret } from "../model/scopes.js";
import { digest } from "../ownership/marks.js";
import type { Redactor } from "../report/redactor.js";
import type { AppliedState, ObjectState } from "../state/object-state.js";
import { concernsOf } from "./concerns.js";
import { type Finished, isHeld } from "./outcomes.js";

type Event = Required<PlannedEvent>;

/** What the controller knows of a reconcile. */
export type Timing = Pick<CallTrace, "causes" | "startedAt" | "queuedMs" | "totalMs" | "slowedMs">;

// Events expire after an hour, so a fault that lasts is said again.
const REPEAT_WARNINGS_MS = 10 * 60_000;

// Of the server's warnings: so many Events a reconcile, which leaves the object's burst room for its failures.
const MOST_SERVER_WARNINGS = 10;
const REMEMBERED_SERVER_WARNINGS = 1_000;
const MOST_CONCERNS = 20;
const SKIPPABLE: Step[] = ["child", "prune", "status", "patch"];

const keyOf = ({ type, reason, message }: Event): string => digest(`${type} ${reason} ${message}`);

/** What an operator must fix for this object to get on. */
export function problemOf({ problem, errors, redactor }: Finished): Waiting | undefined {
  const found = problem ?? errors.find((error) => error.problem)?.problem;
  return found && { ...found, message: redactor.shorten(found.message) };
}

/** The host's own Warnings: at most one for each reason. */
function warningsOf(
  plugin: string,
  { result, message, problem, plan, set, errors, outcomes, results, redactor }: Finished,
  { slowedMs }: Timing,
): Event[] {
  const warnings: Event[] = [];
  const warn = (reason: string, text: string): void => {
    if (!warnings.some((it) => it.reason === reason))
      warnings.push({ type: "Warning", reason, message: redactor.shorten(text) });
  };
  if (result === "failed") warn("PluginFailed", `plugin "${plugin}" failed: ${message}`);
  if (problem?.reason === "SignInFailed") warn(problem.reason, problem.message);
  if (plan?.errors?.length && !plan.events?.some(({ type }) => type === "Warning"))
    warn("ReconcileError", plan.errors.join("; "));
  for (const error of errors) warn(error.reason, error.message);
  const [kept, ...more] = outcomes.filter(({ reason }) => reason === "Kept");
  const others = more.length > 0 ? ` (and ${more.length} more)` : "";
  // The outcomes of a plan's own entries come first.
  const isNamed = kept && results.some(({ change, error }) => change.step === "delete" && error?.reason === "Kept");
  const verb = isNamed ? "deletes" : "leaves out";
  if (kept) warn("ChildKept", `the plan ${verb} ${describe(kept)}${others}, which stays: ${kept.message}`);
  for (const {
    change: { intent, ref },
    sent,
    error,
  } of results) {
    if (intent?.step === "prune" && intent.holds && sent && !error)
      warn("ChildKept", `${describe(ref)} is released, and not deleted, since it holds ${describe(intent.holds)}`);
    if (intent?.step !== "child" || !intent.keptKeys?.length) continue;
    const keys = `generated ${intent.keptKeys.length > 1 ? "keys" : "key"} ${intent.keptKeys.join(", ")}`;
    const wayOut = "such a key stays until it is removed by hand, or the Secret is planned with `onRemoval: delete`";
    warn("ChildKept", `the plan leaves out the ${keys} of ${describe(ref)}; ${wayOut}`);
  }
  const unpruned = set?.unpruned && describe(set.unpruned);
  if (unpruned)
    warn(
      "ChildKept",
      `nothing is pruned, such as ${unpruned}, while a child's name or kind is unclear, unless the plan sets \`prune\``,
    );
  if (slowedMs)
    warn(
      "WriteLoop",
      "each write for this object leads to another, so they are being slowed; is something undoing them?",
    );
  return warnings;
}

/** The server's warnings that this object has not been told of. Those with the same text are told together. */
export function serverWarnings({ warnings }: Writer, redactor: Redactor, applied?: AppliedState): Event[] {
  if (warnings.length === 0) return [];
  const told =
    applied?.serverWarnings ?? new LRUCache({ maxSize: REMEMBERED_SERVER_WARNINGS, sizeCalculation: () => 1 });
  if (applied) applied.serverWarnings = told;
  const keyOf = ({ target, text }: Writer["warnings"][number]): string => digest(`${describe(target)} ${text}`);
  const fresh = groupBy(
    warnings.filter((warning) => !told.has(keyOf(warning))),
    ({ text }) => text,
  );
  return [...fresh].slice(0, MOST_SERVER_WARNINGS).map(([text, same]) => {
    for (const warning of same) told.set(keyOf(warning), true);
    const targets = [...new Set(same.map(({ target }) => describe(target)))].sort();
    const subject = targets[0] + (targets.length > 1 ? ` and ${targets.length - 1} more` : "");
    return { type: "Warning", reason: "ServerWarning", message: redactor.shorten(`${subject}: ${text}`) };
  });
}

/** The Events that differ from the last reconcile's: the plan's, and the host's own. */
function newEvents(
  applied: AppliedState,
  { plan, redactor }: Finished,
  warnings: Event[],
  now: number,
): [Event[], Event[]] {
  const events = (plan?.events ?? []).map(({ type = "Normal", reason, message = "" }) => {
    return { type, reason: redactor.shorten(reason), message: redactor.shorten(message) };
  });
  const planned = events.filter((event) => !applied.planEvents?.includes(keyOf(event)));
  if (plan) applied.planEvents = events.length > 0 ? events.map(keyOf) : undefined;

  const recent = applied.warnings && now - applied.warnings.at < REPEAT_WARNINGS_MS ? applied.warnings : undefined;
  applied.warnings = warnings.length > 0 ? { keys: warnings.map(keyOf), at: recent?.at ?? now } : undefined;
  return [planned, warnings.filter((warning) => !recent?.keys.includes(keyOf(warning)))];
}

export function traceOf(
  { plugin, definition }: ReconcilerContext,
  finished: Finished,
  { causes, startedAt, queuedMs, totalMs, slowedMs }: Timing,
  { writes, requests, events }: Pick<CallTrace, "writes" | "requests" | "events">,
): CallTrace {
  const { self, call, plan, results, redactor } = finished;
  for (const { refusal } of writes) if (refusal) refusal.message = redactor.shorten(refusal.message);
  const errors = [...(plan?.errors ?? []), ...finished.errors.map(({ message }) => message)];
  // Assigned, since a spread with further keys is slow.
  return Object.assign(traceOfCall(plugin, call, redactor), {
    reconciler: definition.name,
    serial: definition.serial,
    object: self.ref,
    causes,
    startedAt,
    queuedMs,
    totalMs,
    result: finished.result,
    departed: finished.departed ? ("yes" as const) : finished.mayHaveDeparted ? ("maybe" as const) : undefined,
    message: finished.message && redactor.shorten(finished.message),
    failure: finished.failure,
    sensitive: call !== undefined && (call.sensitive || isSecret(self.ref)),
    writes,
    requests,
    skippedWrites: results.filter(({ change, sent, error }) => !sent && !error && SKIPPABLE.includes(change.step))
      .length,
    outcomes: finished.outcomes,
    errors: errors.map((error) => redactor.shorten(error)),
    events,
    requeueAfter: finished.requeueAfter,
    slowedMs,
  });
}

export function report(
  reconciler: ReconcilerContext,
  { applied, key: object }: ObjectState,
  finished: Finished,
  timing: Timing,
  writer: Writer,
): CallTrace {
  const { plugin, cluster, log } = reconciler;
  const { beforeSend } = writer.options;
  const { live } = finished.self;
  // `kubectl describe` finds Events by UID.
  const about =
    live && reconciler.definition.singleton ? { ...live, uid: plugin.engine.uids.get(plugin.name) ?? "" } : live;
  const warnings = warningsOf(plugin.name, finished, timing);
  let own = warnings;
  let planned: Event[] = [];
  // An object that is gone can have no Event, but its Warnings are still logged.
  if (about && applied && (finished.result !== "waiting" || own.length > 0)) {
    [planned, own] = newEvents(applied, finished, own, plugin.clock.monotonic());
    own.push(...serverWarnings(writer, finished.redactor, applied));
    for (const event of [...planned, ...own]) {
      // The host's own are sent as the host: the plugin's account may be the very thing that is broken.
      const impersonate = own.includes(event) ? undefined : plugin.senderOn(cluster.name).impersonate;
      cluster.events.record({ about, event, plugin: plugin.name, impersonate, beforeSend });
    }
  }
  const sent = {
    writes: writer.writes,
    requests: applied?.requests?.untraced.splice(0),
    events: about ? [...planned, ...own] : [],
  };
  const trace = traceOf(reconciler, finished, timing, sent);
  if (plugin.engine.tracesObjects) {
    const requestsPending = finished.plan !== undefined && applied?.requests?.allSucceeded === false;
    const safe = (text: string): string => finished.redactor.shorten(text);
    trace.heldErrors = finished.errors.filter(isHeld).length;
    trace.concerns = concernsOf(finished, warnings, { statusManager: reconciler.statusManager, requestsPending })
      .slice(0, MOST_CONCERNS)
      .map((concern) => ({ ...concern, reason: safe(concern.reason), message: safe(concern.message) }));
  }

  // A dropped call will be made again, and will say the same again.
  if (trace.result !== "waiting") plugin.pluginLog.write(trace.logs, log, object);
  for (const { action, target, refusal } of trace.writes)
    if (action === "release" && !refusal) log.info(`${describe(target)} is released, and stays`, { object });
  for (const { reason, message } of own) log.warn(message, { object, reason });
  log.debug(trace.message ?? trace.result, { object, writes: trace.writes.length });
  plugin.engine.notify((observer) => observer.call?.(trace));
  return trace;
}
