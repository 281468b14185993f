import { Json, list, Resource, Selector } from "reconcilium/sdk";
import { Affinity } from "./affinity";

enum Priority {
  NoMatch,
  ByKind,
  ByLabels,
  ByName,
}

export class Rule {
  readonly affinity: Affinity;
  readonly overriders: Json;

  constructor(
    readonly policy: string,
    rule: Json,
  ) {
    this.affinity = new Affinity(rule.get("targetCluster"));
    this.overriders = rule.get("overriders");
  }
}

/** The rules of the policies that select this namespace, in the order in which they apply: the most specific last. */
export function rulesFor(namespace: Resource): Rule[] {
  const policies = list("policy.karmada.io/v1alpha1", "ClusterOverridePolicy").select(".spec").all();
  const byPriority: Rule[][] = [[], [], [], []];
  for (let i = 0; i < policies.length; i++) {
    const spec = policies[i].get("spec");
    const priority = priorityOf(spec.get("resourceSelectors"), namespace);
    if (priority == Priority.NoMatch) continue;
    let rules = spec.get("overrideRules").items();
    // The deprecated form has its one rule's fields in the spec itself.
    if (rules.length == 0) rules = [spec];
    for (let r = 0; r < rules.length; r++) byPriority[priority].push(new Rule(policies[i].name, rules[r]));
  }
  return byPriority.flat();
}

function priorityOf(selectors: Json, namespace: Resource): Priority {
  let best = selectors.length == 0 ? Priority.ByKind : Priority.NoMatch;
  for (let i = 0; i < selectors.length; i++) best = max(best, score(selectors.item(i), namespace));
  return best;
}

function score(selector: Json, namespace: Resource): Priority {
  if (!selector.get("apiVersion").is("v1") || !selector.get("kind").is("Namespace")) return Priority.NoMatch;
  if (selector.get("namespace").asString() != "") return Priority.NoMatch;
  const name = selector.get("name").asString();
  if (name != "") return name == namespace.name ? Priority.ByName : Priority.NoMatch;
  const labels = selector.get("labelSelector");
  if (!labels.isObject) return Priority.ByKind;
  return Selector.from(labels).value.matches(namespace.labels) ? Priority.ByLabels : Priority.NoMatch;
}
