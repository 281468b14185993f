import { config, Json, list, Plan, Resource, Result } from "reconcilium/sdk";
import { matchesAffinity } from "./affinity";
import { executionSpace, workName } from "./names";
import { applyOverriders } from "./overriders";
import { Rule, rulesFor } from "./rules";
import { isSkipped } from "./skip";
import { PERMANENT_ID, Work, WORK_API } from "./work";

export function reconcile(namespace: Resource, plan: Plan): void {
  // To remove a Work is to delete a namespace in a member cluster, with all that it holds.
  if (isSkipped(namespace, config().get("skipNamespaces").asStrings())) return plan.leaveChildrenAlone();

  const name = workName(namespace.name);
  const rules = rulesFor(namespace);
  const clusters = readClusters(rules);
  const permanentIds = readPermanentIds(name);
  for (let i = 0; i < clusters.length; i++) {
    const work = new Work(name, executionSpace(clusters[i].name));
    const applied = rulesOn(clusters[i], rules);
    const manifest = overridden(namespace.json, applied);
    if (manifest.ok) {
      work.carry(manifest.value, namespace.uid, permanentIds.get(work.namespace));
      work.record(applied);
      plan.own(work);
    } else {
      const message = `sync namespace(${namespace.name}) to cluster(${clusters[i].name}) failed due to: ${manifest.error}`;
      plan.keep(work);
      plan.warning("ApplyOverridePolicyFailed", message);
      plan.error(message);
    }
  }
}

/** A Cluster's labels and spec matter only to rules, so a namespace that has none is not woken by them. */
function readClusters(rules: Rule[]): Resource[] {
  const clusters = list("cluster.karmada.io/v1alpha1", "Cluster");
  if (!rules.some((rule) => rule.affinity.length > 0)) return clusters.select(".metadata.name").all();
  return clusters
    .select(".metadata.labels")
    .select(".spec.provider")
    .select(".spec.region")
    .select(".spec.zones")
    .all();
}

/** By execution space. The Works of Karmada's own controller have theirs too, before they are our children. */
function readPermanentIds(name: string): Json {
  const works = list(WORK_API, "Work")
    .where(".metadata.name", name)
    .labelled(PERMANENT_ID)
    .select(`.metadata.labels['${PERMANENT_ID}']`)
    .all();
  const ids = Json.object();
  for (let i = 0; i < works.length; i++) ids.set(works[i].namespace, works[i].labels.get(PERMANENT_ID));
  return ids;
}

function rulesOn(cluster: Resource, rules: Rule[]): Rule[] {
  const matching: Rule[] = [];
  for (let i = 0; i < rules.length; i++) if (matchesAffinity(cluster, rules[i].affinity)) matching.push(rules[i]);
  return matching;
}

function overridden(namespace: Json, rules: Rule[]): Result<Json> {
  let object = namespace.copy();
  for (let i = 0; i < rules.length; i++) {
    const result = applyOverriders(object, rules[i].overriders);
    if (!result.ok) return new Result(result.value, `policy "${rules[i].policy}": ${result.error}`);
    object = result.value;
  }
  return new Result(object);
}
