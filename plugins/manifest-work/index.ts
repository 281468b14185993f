import { isDnsLabel, isDnsSubdomain, Json, outcomes, Plan, Resource } from "reconcilium/sdk";
import { Manifest, manifestsOf } from "./manifest";
import { isOrphaned } from "./options";
import { reportStatus } from "./status";
import { planManifest } from "./strategy";

/** A change of RBAC wakes a denied work at once. This is for authorizers that the host cannot watch. */
const DENIED_RETRY_SECONDS = 60;

export function reconcile(work: Resource, plan: Plan): void {
  if (work.terminating) return cleanUp(work, plan);
  if (work.condition("Complete").get("status").is("True")) return plan.leaveChildrenAlone();

  const executorProblem = useExecutor(work.at(".spec.executor"), plan);
  if (executorProblem != "") plan.leaveChildrenAlone();
  const manifests = manifestsOf(work);
  for (let i = 0; i < manifests.length; i++) {
    const manifest = manifests[i];
    if (manifest.problem == "") manifest.problem = executorProblem;
    if (manifest.problem == "") planManifest(work, manifest, plan);
    // An error also stops all pruning, which is right: this manifest may stand for any child.
    if (manifest.problem != "") plan.error(`manifest ${i}: ${manifest.problem}`);
  }

  if (!findOutcomes(work, manifests)) return;
  if (manifests.some((manifest) => manifest.denied)) plan.requeueAfter(DENIED_RETRY_SECONDS);
  reportStatus(work, manifests, plan);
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
  for (let i = 0; i < planned.length; i++) {
    planned[i].outcome = last.of(planned[i].object);
    if (!planned[i].outcome) return false;
  }
  return true;
}

/** Drops every child but the orphans, which are named so that a delete option set at the last moment still counts. */
function cleanUp(work: Resource, plan: Plan): void {
  if (work.at(".spec.deleteOption.propagationPolicy").asString().endsWith("Orphan")) {
    const manifests = manifestsOf(work);
    for (let i = 0; i < manifests.length; i++) {
      if (manifests[i].live && isOrphaned(work, manifests[i])) plan.keep(manifests[i].object).orphanOnRemoval();
    }
  }
  plan.status.set("resourceStatus", work.at(".status.resourceStatus"));
  plan.condition("Deleting", true, "WorkDeleting", "ManifestWork is being deleted");
}
