// What came of a reconcile, for the plugin's next call, for the controller and for the report.
import { messageOf } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { ApiError } from "../../kube/errors.js";
import { RBAC_HINT } from "../auth/accounts.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { Result, Step } from "../diff/change-set.js";
import { decidesAll } from "../gate/rules.js";
import type { ObjectRef, Outcome, OutcomeReason } from "../model/abi.js";
import { writeErrorOf } from "../model/api-errors.js";
import { Cancelled, StaleObject, type WriteError } from "../model/errors.js";
import type { Gauge } from "../model/observer.js";
import { type PluginDefinition, type Waiting, waiting } from "../model/plugin.js";
import { describe, isSecret, isWildcard } from "../model/scopes.js";
import { checkGauges } from "../report/gauges.js";
import type { AppliedState } from "../state/object-state.js";
import type { Planned } from "./plan-object.js";

/** Something that the host could not do, as it is reported. */
export interface StepError {
  reason: OutcomeReason | "SignInFailed" | "InvalidMetric";
  message: string;
  /** Set where an operator must step in. It makes the Plugin unready. */
  problem?: Waiting;
}

export interface Finished extends Planned {
  results: Result[];
  outcomes: Outcome[];
  errors: StepError[];
  gauges?: Gauge[];
  /** The object changed under the call, which must be made again. */
  stale: boolean;
  /** Every delete that the object wants was asked for. */
  conclusive: boolean;
  /** The plugin was stopped, or this replica lost the object. */
  cancelled: boolean;
}

/** Each completes "cannot …". */
const VERBS: Record<Step, string> = {
  addFinalizer: "add the finalizer to",
  child: "apply",
  recreate: "apply",
  orphan: "orphan",
  prune: "remove",
  status: "write the status of",
  patch: "patch",
  delete: "delete",
  removeFinalizer: "remove the finalizer from",
};
const STEPS_WITH_OUTCOMES: Step[] = ["child", "patch", "delete"];

export const isHeld = ({ reason }: StepError): boolean => reason === "DeletionsHeld";

const hintFor = ({ kind }: ObjectRef): string =>
  kind.endsWith("RoleBinding") ? `${RBAC_HINT}, and --bind ROLE lets it bind a role that it does not hold` : RBAC_HINT;

function stepError({ owns }: PluginDefinition, verb: string, ref: ObjectRef, error: WriteError): StepError {
  const { reason, cause } = error;
  const message = `cannot ${verb} ${describe(ref)}: ${error.message}`;

  if (cause === "rbac") return { reason, message, problem: waiting("Forbidden", `${message}; ${hintFor(ref)}`) };
  if (cause === "inventory") return { reason, message, problem: waiting("Unavailable", error.message) };
  // Under a wildcard the kind is the user's choice, and so not the plugin's problem.
  const lacksKind = reason === "NotServed" && !owns.some(isWildcard);
  return { reason, message, problem: lacksKind ? waiting(reason, error.message) : undefined };
}

function errorOfThrown({ definition, log }: PluginContext, { thrown, self, redactor }: Planned): StepError[] {
  if (thrown === undefined || thrown instanceof StaleObject || thrown instanceof Cancelled) return [];
  if (thrown instanceof ApiError && !self.live)
    return [stepError(definition, "confirm the deletion of", self.ref, writeErrorOf(thrown))];
  log.debug(redactor.redact(String((thrown as Error).stack)));
  return [{ reason: "Unavailable", message: `the host failed: ${messageOf(thrown)}` }];
}

export const gaugeError = (problem: string): StepError => ({
  reason: "InvalidMetric",
  message: `cannot export ${problem}`,
});

function gaugesOf(plugin: string, { plan, self, ownerOn, redactor }: Planned, errors: StepError[]): Gauge[] {
  const source = { plugin, reconciler: ownerOn(self.ref.cluster).name.reconciler, object: self.ref };
  const { gauges, problem } = checkGauges(plan!.metrics as unknown as Json, source, redactor);
  if (problem) errors.push(gaugeError(problem));
  return gauges;
}

export function finish(plugin: PluginContext, planned: Planned, results: Result[]): Finished {
  const { redactor, thrown, set } = planned;
  const secrets = ({ change: { intent }, live }: Result): (Json | undefined)[] =>
    intent && isSecret(intent.ref)
      ? [live?.object, intent.live?.object, intent.step === "child" ? intent.child.object : undefined]
      : [];
  redactor.addSecrets(() => results.flatMap(secrets));

  const outcomes: Outcome[] = [];
  const errors = errorOfThrown(plugin, planned);
  const kept: Outcome[] = [];
  let stale = thrown instanceof StaleObject;
  for (const { change, error } of results) {
    const { step, ref } = change;
    if (error?.cause === "stale") stale = true;
    else if (error && error.cause !== "waits" && error.reason !== "Kept")
      errors.push(stepError(plugin.definition, VERBS[step], ref, error));
    const stays = step === "prune" && (error?.reason === "Kept" || error?.reason === "DeletionsHeld");
    if (!stays && !STEPS_WITH_OUTCOMES.includes(step)) continue;
    // Spelled out, since a spread with further keys is slow, and this runs for every child.
    const { cluster, apiVersion, kind, namespace, name } = ref;
    const ok = { cluster, apiVersion, kind, namespace, name, ok: !error };
    (stays ? kept : outcomes).push(
      error ? { ...ok, reason: error.reason, message: redactor.redact(error.message) } : ok,
    );
  }
  outcomes.push(...kept);
  const conclusive = set !== undefined && thrown === undefined && !stale && decidesAll(set, results);
  return Object.assign(planned, {
    results,
    outcomes,
    errors,
    gauges: planned.plan?.metrics === undefined ? undefined : gaugesOf(plugin.name, planned, errors),
    stale,
    conclusive,
    cancelled: thrown instanceof Cancelled,
  });
}

/** Keeps a plan's outcomes for the next call, and says whether this call read others. */
export function updateOutcomes(applied: AppliedState, { self, call, outcomes, results }: Finished): boolean {
  // These say nothing yet of how the plan's entries fare.
  const isUnsettled = ({ change: { step }, error }: Result): boolean =>
    step === "addFinalizer" ? error !== undefined : error?.cause === "stale" && step !== "status";
  if (results.some(isUnsettled)) return false;
  applied.outcomes = {
    generation: self.live!.generation ?? null,
    items: outcomes,
    requests: applied.requests?.outcomes,
  };
  return call!.queries.readOtherOutcomes(applied.outcomes);
}
