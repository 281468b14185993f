import { isDnsLabel, isDnsSubdomain, Json, Outcome, outcomes, Plan, Resource } from "reconcilium/sdk";
import {
  COMPLETE,
  expire,
  findFinished,
  hasCompletionRule,
  hideVerdicts,
  isFromRule,
  reportCompletion,
} from "./completion";
import { reportLeftovers } from "./leftovers";
import { Manifest, manifestsOf } from "./manifest";
import { configure } from "./options";
import { findEarlierConditions, reportStatus } from "./status";
import { planManifest } from "./strategy";
import { reportIgnored } from "./unsupported";

/** A change of RBAC wakes a denied work at once. This is for authorizers that the host cannot watch. */
const DENIED_RETRY_SECONDS = 60;
/** The status has all of them. */
const MOST_ERRORS = 20;

export function reconcile(work: Resource, plan: Plan): void {
  if (work.terminating) return cleanUp(work, plan);
  const manifests = manifestsOf(work);
  configure(manifests, work);

  // As in OCM, a work is open again once its rules are taken away, but not for any other change.
  const completion = work.condition(COMPLETE);
  const byRule = isFromRule(completion);
  const complete = completion.get("status").is("True") && (!byRule || manifests.some((it) => hasCompletionRule(it)));
  const sameSpec = byRule && completion.get("observedGeneration").asInt() == work.generation;
  if (complete && (expire(work, plan) || !sameSpec)) return plan.leaveChildrenAlone();

  const executorProblem = useExecutor(work.at(".spec.executor"), plan);
  if (executorProblem != "") plan.leaveChildrenAlone();
  findEarlierConditions(work, manifests);
  findFinished(manifests, complete);
  for (let i = 0; i < manifests.length; i++) {
    const manifest = manifests[i];
    if (manifest.problem == "") manifest.problem = executorProblem;
    if (manifest.problem == "") planManifest(manifest, plan);
    if (manifest.problem != "" && executorProblem == "") keepOrphan(manifest, plan);
  }
  // An error also stops all pruning, which is right: a manifest that failed may stand for any child.
  const failed = manifests.filter((manifest) => manifest.problem != "").slice(0, MOST_ERRORS);
  for (let i = 0; i < failed.length; i++) plan.error(`manifest ${failed[i].ordinal}: ${failed[i].problem}`);

  if (!findOutcomes(work, manifests)) return;
  hideVerdicts(manifests);
  if (manifests.some((manifest) => manifest.denied)) plan.requeueAfter(DENIED_RETRY_SECONDS);
  reportStatus(work, manifests, plan);
  reportCompletion(work, manifests, plan);
  reportIgnored(work, manifests, plan);
  reportLeftovers(work, plan);
}

/** Gives what is wrong with the executor, or "". */
function useExecutor(executor: Json, plan: Plan): string {
  if (!executor.isObject) return "";
  if (!executor.at(".subject.type").is("ServiceAccount")) return "only support ServiceAccount type for the executor";
  const account = executor.at(".subject.serviceAccount");
  if (!account.isObject) return "the executor service account is nil";
  const namespace = account.get("namespace").asString();
  const name = account.get("name").asString();
  if (!isDnsLabel(namespace) || !isDnsSubdomain(name)) return "the executor service account has no valid name";
  plan.executor(namespace, name);
  return "";
}

/** False until the host has tried every planned manifest of this generation, so that status is written once. */
function findOutcomes(work: Resource, manifests: Manifest[]): bool {
  const planned = manifests.filter((manifest) => manifest.problem == "");
  if (planned.length == 0) return true;
  const last = outcomes();
  if (!last || last.generation != work.generation) return false;
  const byObject = new Map<string, Outcome>();
  for (let i = 0; i < last.items.length; i++) {
    const item = last.items[i];
    byObject.set(`${item.apiVersion} ${item.kind} ${item.namespace} ${item.name}`, item);
  }
  for (let i = 0; i < planned.length; i++) {
    const object = planned[i].object;
    const key = `${object.apiVersion} ${object.kind} ${object.namespace} ${object.name}`;
    if (!byObject.has(key)) return false;
    planned[i].outcome = byObject.get(key);
  }
  return true;
}

/** Drops every child but the orphans, which are named so that a delete option set at the last moment still counts. */
function cleanUp(work: Resource, plan: Plan): void {
  if (work.at(".spec.deleteOption.propagationPolicy").asString().endsWith("Orphan")) {
    const manifests = manifestsOf(work);
    configure(manifests, work);
    for (let i = 0; i < manifests.length; i++) keepOrphan(manifests[i], plan);
    // An orphan that cannot be seen may still be marked for deletion, so everything waits for it.
    const unseen = manifests.filter((manifest) => manifest.readError != "" && mayBeOrphan(manifest));
    if (unseen.length > 0) plan.error(`manifest ${unseen[0].ordinal} cannot be orphaned yet: ${unseen[0].readError}`);
  }
  plan.status.set("resourceStatus", work.at(".status.resourceStatus"));
  plan.condition("Deleting", true, "WorkDeleting", "ManifestWork is being deleted");
  reportLeftovers(work, plan);
}

/** Has the host note that the object is to stay, without applying its manifest. */
function keepOrphan(manifest: Manifest, plan: Plan): void {
  if (manifest.orphaned && (manifest.live != null || manifest.unserved)) plan.keep(manifest.object).orphanOnRemoval();
}

/** An orphaning rule names a resource, which is unknown until the manifest is mapped. */
function mayBeOrphan(manifest: Manifest): bool {
  return !manifest.mapped || (manifest.orphaned && manifest.problem == "");
}
