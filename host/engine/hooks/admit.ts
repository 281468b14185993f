// One admission hook's verdict on one write.
import { stringifyJson } from "../../base/json.js";
import { matchesLabels, parseLabelSelector } from "../../kube/selectors.js";
import { shownToPlugin } from "../cache/bookkeeping.js";
import type { PluginContext } from "../context/plugin-context.js";
import { formatTime } from "../model/format.js";
import type { Admission, AdmissionRequest, Verdict } from "../model/hooks.js";
import type { AdmissionHook } from "../model/plugin.js";
import { coversKind, coversObject } from "../model/scopes.js";
import type { Deadline } from "./deadline.js";
import { checked, HookCall, type HookFailure, lateFailure, UNLOADED } from "./hook-call.js";
import { verdictOf } from "./output.js";
import type { PluginHooks } from "./plugin-hooks.js";
import type { CallReads } from "./reads.js";
import { finishesDeletion, isRelease } from "./releases.js";

/** As for the API server, labels match if the object's or the old object's do. */
export function isFor(hook: AdmissionHook, { operation, object, oldObject }: Admission): boolean {
  const subject = object ?? oldObject;
  if (!subject || !hook.operations.includes(operation)) return false;
  if (!coversKind(hook.for, { apiVersion: subject.apiVersion, kind: subject.kind })) return false;
  if (!coversObject(hook.for, subject.metadata)) return false;
  if (!hook.for.labelSelector) return true;
  const selector = parseLabelSelector(hook.for.labelSelector);
  return [object, oldObject].some((it) => it && matchesLabels(selector, it.metadata.labels));
}

function callFor(plugin: PluginContext, hook: AdmissionHook, admission: Admission): HookCall {
  const { definition, engine } = plugin;
  const { operation, object, oldObject, userInfo, dryRun } = admission;
  const request = stringifyJson({
    admission: hook.name,
    operation,
    object: object && shownToPlugin(object),
    oldObject: oldObject && shownToPlugin(oldObject),
    userInfo,
    dryRun,
    config: definition.config,
    now: formatTime(engine.clock.now()),
  } satisfies AdmissionRequest);
  const objects = [object, oldObject].filter((it) => it !== null);
  return new HookCall(plugin, hook.name, objects, request);
}

type Decision = Verdict | { failure: HookFailure };

/** Calls the hook until it has all that it reads. */
async function decide(
  hooks: PluginHooks,
  call: HookCall,
  hook: AdmissionHook,
  { object }: Admission,
  deadline: Deadline,
): Promise<Decision | "stopped"> {
  let waitingFor: string | undefined;
  const attempt = async (dependencies: CallReads): Promise<Decision | undefined> => {
    const grant = hooks.grants.admission.get(hook)!;
    // The hook is being unregistered.
    if (grant.state === "refused") return { result: "allowed", warnings: [`not checked: ${grant.problem.message}`] };
    if (grant.state === "unknown") waitingFor = grant.problem?.message ?? "asking about its permissions";
    else {
      const end = await call.run("admission", dependencies, deadline);
      if (end.type === "cancelled") return hooks.stopped || deadline.passed ? undefined : { failure: UNLOADED };
      if (end.type === "failed") return { failure: end };
      if (end.type === "output") return checked(() => verdictOf(end.text, hook.type, object));
      const { reason, message } = end.on;
      // These take an operator, so waiting would only hold the user up.
      if (reason === "Forbidden" || reason === "NotServed") return { failure: { message } };
      waitingFor = message;
    }
    await deadline.race(dependencies.changed);
    return undefined;
  };
  while (!deadline.passed) {
    if (hooks.stopped) return "stopped";
    const decision = await deadline.race(hooks.reads.during(attempt));
    if (decision) return decision;
  }
  return { failure: lateFailure(deadline, waitingFor && `it was still waiting (${waitingFor})`) };
}

function redacted(decision: Decision, call: HookCall): Verdict {
  if ("failure" in decision) return { result: "failed", message: call.describeFailure(decision.failure), warnings: [] };
  const warnings = decision.warnings.map((warning) => call.redact(warning));
  return "message" in decision
    ? { ...decision, message: call.redact(decision.message), warnings }
    : { ...decision, warnings };
}

/**
 * A rule may forbid the removal of a finalizer or an owner. But a hook that says the same of the object as it stands
 * objects to something else, which this write does not touch.
 */
async function excusing(
  context: PluginHooks,
  hook: AdmissionHook,
  admission: Admission,
  decision: Decision,
  deadline: Deadline,
): Promise<Decision | "stopped"> {
  const resultOf = (it: Decision): Verdict["result"] => ("failure" in it ? "failed" : it.result);
  if (resultOf(decision) === "allowed" || deadline.passed || !isRelease(admission)) return decision;
  const unchanged = { ...admission, object: admission.oldObject };
  const before = await decide(context, callFor(context.plugin, hook, unchanged), hook, unchanged, deadline);
  if (before === "stopped") return before;
  return resultOf(before) === resultOf(decision) ? { result: "allowed", warnings: [] } : decision;
}

/** Gives undefined where this version of the plugin stopped before it could answer. */
export async function admit(
  context: PluginHooks,
  hook: AdmissionHook,
  admission: Admission,
  deadline: Deadline,
): Promise<Verdict | undefined> {
  const { plugin } = context;
  const { operation, userInfo, dryRun } = admission;
  if (finishesDeletion(admission)) return { result: "allowed", warnings: [] };
  const call = callFor(plugin, hook, admission);
  const first = await decide(context, call, hook, admission, deadline);
  const decision = first === "stopped" ? first : await excusing(context, hook, admission, first, deadline);
  if (decision === "stopped") return undefined;

  const verdict = redacted(decision, call);
  const summary = {
    type: hook.type,
    operation,
    user: userInfo.username ?? "",
    dryRun,
    enforced: plugin.definition.admission?.mode === "Enforce",
    verdict: verdict.result,
    warnings: verdict.warnings,
    changed: verdict.result === "changed" ? verdict.patch.map(({ path }) => call.redact(path)) : [],
  };
  const failure = "failure" in decision ? decision.failure : undefined;
  call.report(summary, "message" in verdict ? verdict.message : undefined, failure);
  return verdict;
}
