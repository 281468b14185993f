// What keeps an object from being in sync after a reconcile. Events are sent once, so they cannot say that.
import { type Json, member, parseJson } from "../../base/json.js";
import type { PlannedEvent } from "../model/abi.js";
import type { Concern, ReadTrace } from "../model/observer.js";
import type { Finished } from "./outcomes.js";

// Kubernetes marks no condition as good or bad, so its type must tell. Any other should be true.
const BAD_IF_TRUE = /(Degraded|Stalled|Failed|Failing|Failure|Error|Pressure|Unavailable|Pending|Denied|Invalid\w*)$/;
const NEITHER = /(Progressing|Reconciling|Suspended|Paused|Terminating|Deleting)$/;

const fromPlugin = (reason: string, message: string): Concern => ({ type: "warning", reason, message, byPlugin: true });

function badConditions(status: Json | undefined): Concern[] {
  const conditions = member(status, "conditions");
  return (Array.isArray(conditions) ? conditions : []).flatMap((condition) => {
    const [type, status, reason, message] = ["type", "status", "reason", "message"].map((key) => {
      const value = member(condition, key);
      return typeof value === "string" ? value : "";
    }) as [string, string, string, string];
    if (NEITHER.test(type) || BAD_IF_TRUE.test(type) !== (status === "True")) return [];
    return fromPlugin(`${type} is ${status}${reason && ` (${reason})`}`, message);
  });
}

/** A 404 is an answer like any other: the plugin asked whether something exists. */
function failedRead({ query, reply }: ReadTrace): Concern | [] {
  const http = query.includes('"http"') && member(parseJson(query), "http");
  if (!http) return [];
  const answer = parseJson(reply);
  const status = member(answer, "status");
  if (typeof status === "number" && (status < 400 || status === 404 || status === 410)) return [];
  const pod = member(member(http, "pod"), "name");
  const endpoint = `endpoint "${member(http, "endpoint")}"${pod ? ` on Pod ${pod}` : ""}`;
  const message = status ? `${endpoint} answered ${status} to a GET` : String(member(answer, "error"));
  return { type: "warning", reason: "ReadFailed", message };
}

/** `warnings` are the host's own. Nothing here has been redacted yet. */
export function concernsOf(
  { self: { live }, result, plan, call, problem }: Finished,
  warnings: Required<PlannedEvent>[],
  { statusManager, requestsPending }: { statusManager: string; requestsPending: boolean },
): Concern[] {
  if (result === "waiting")
    return problem ? [{ type: "warning", reason: problem.reason, message: problem.message }] : [];
  // A plan with no status leaves the one that an earlier plan set.
  const wroteStatus = !plan?.status && live?.managers.includes(statusManager);
  const waits = (reason: string, message: string): Concern => ({ type: "waiting", reason, message });
  return [
    ...badConditions(wroteStatus ? live!.object.status : plan?.status),
    ...(plan?.events ?? []).flatMap((it) => (it.type === "Warning" ? fromPlugin(it.reason, it.message ?? "") : [])),
    ...warnings.flatMap(({ reason, message }): Concern | [] => {
      // The others repeat the trace's errors.
      const type = reason === "DeletionsHeld" ? "held" : ["ChildKept", "WriteLoop"].includes(reason) && "warning";
      return type ? { type, reason, message } : [];
    }),
    ...(plan ? call!.queries.reads.flatMap(failedRead) : []),
    ...(requestsPending ? [waits("RequestsPending", "not all of its requests have succeeded yet")] : []),
    ...(live?.terminating ? [waits("Terminating", "it is being deleted")] : []),
  ];
}
