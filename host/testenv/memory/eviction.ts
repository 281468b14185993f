// The `eviction` subresource: a Pod's delete, if its disruption budget allows one.
import { member, type Json, type JsonObject } from "../../base/json.js";
import { BUILT_IN_KINDS } from "../../kube/built-in-kinds.js";
import type { KubeObject } from "../../kube/objects.js";
import { matchesLabels, parseLabelSelector, type LabelSelector } from "../../kube/selectors.js";
import { itemsAt, valueAt } from "./fields.js";
import type { Registry, Write } from "./registry.js";
import type { DeleteOptions } from "./target.js";
import { StatusError } from "./status-errors.js";
import type { Storage } from "./storage.js";

const BUDGETS = BUILT_IN_KINDS.find(({ kind }) => kind === "PodDisruptionBudget")!;

const countIn = (budget: KubeObject, field: string): number => Number(member(budget.status, field) ?? 0);

function selects(budget: KubeObject, { metadata }: KubeObject): boolean {
  const selector = member(budget.spec, "selector") as LabelSelector | undefined;
  if (!selector || budget.metadata.namespace !== metadata.namespace) return false;
  return matchesLabels(parseLabelSelector(selector), metadata.labels);
}

/** The budget that this eviction would spend. A Pod that serves nothing spends none. */
function budgetFor(pod: KubeObject, storage: Storage): KubeObject | undefined {
  const phase = (valueAt(pod, "status.phase") ?? "Pending") as string;
  if (pod.metadata.deletionTimestamp || ["Pending", "Succeeded", "Failed"].includes(phase)) return undefined;
  const [budget, another] = storage.list(BUDGETS).filter((candidate) => selects(candidate, pod));
  if (another) {
    const message = "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support.";
    throw new StatusError(500, message);
  }
  const isReady = itemsAt(pod, "status.conditions").some(({ type, status }) => type === "Ready" && status === "True");
  if (!budget || isReady) return budget;
  const desired = countIn(budget, "desiredHealthy");
  const isHealthy = desired > 0 && countIn(budget, "currentHealthy") >= desired;
  return isHealthy || member(budget.spec, "unhealthyPodEvictionPolicy") === "AlwaysAllow" ? undefined : budget;
}

function checkAllows(budget: KubeObject): void {
  const refusal = (why: string, details?: JsonObject): StatusError =>
    new StatusError(429, "Cannot evict pod as it would violate the pod's disruption budget.", {
      causes: [{ reason: "DisruptionBudget", message: `The disruption budget ${budget.metadata.name} ${why}` }],
      ...details,
    });
  if (countIn(budget, "observedGeneration") < budget.metadata.generation!) {
    throw refusal("is still being processed by the server.", { retryAfterSeconds: 10 });
  }
  if (countIn(budget, "disruptionsAllowed") > 0) return;
  const [desired, current] = [countIn(budget, "desiredHealthy"), countIn(budget, "currentHealthy")];
  throw refusal(`needs ${desired} healthy pods and has ${current} currently`);
}

export function evict(registry: Registry, storage: Storage, request: Write, eviction: Json): void {
  const options = (member(eviction, "deleteOptions") ?? {}) as DeleteOptions & JsonObject;
  const write = {
    ...request,
    subresource: undefined,
    webhooks: undefined,
    dryRun: request.dryRun || options.dryRun !== undefined,
  };
  request.webhooks?.validate(write, registry.existing(write));
  const budget = budgetFor(registry.existing(write), storage);
  if (budget) {
    checkAllows(budget);
    const status = {
      disruptionsAllowed: countIn(budget, "disruptionsAllowed") - 1,
      disruptedPods: { [write.name]: registry.timestamp() },
    };
    const spend = { kind: BUDGETS, name: budget.metadata.name, subresource: "status", manager: "kube-apiserver" };
    registry.patch({ ...write, ...spend }, "merge", { status });
  }
  registry.delete(write, options);
}
