import { Json, Resource, Selector } from "reconcilium/sdk";

/** Whether a rule's `targetCluster` takes in this cluster. Each part that is there must hold. */
export function matchesAffinity(cluster: Resource, affinity: Json): bool {
  if (affinity.get("exclude").asStrings().includes(cluster.name)) return false;
  const names = affinity.get("clusterNames").asStrings();
  if (names.length > 0 && !names.includes(cluster.name)) return false;
  const labels = affinity.get("labelSelector");
  if (labels.isObject && !Selector.from(labels).value.matches(cluster.labels)) return false;
  const expressions = affinity.get("fieldSelector").get("matchExpressions").items();
  for (let i = 0; i < expressions.length; i++) if (!matchesField(cluster.get("spec"), expressions[i])) return false;
  return true;
}

function matchesField(spec: Json, expression: Json): bool {
  const key = expression.get("key").asString();
  if (key == "zone") return matchesZones(spec.get("zones").asStrings(), expression);
  const asLabels = Json.object();
  if ((key == "provider" || key == "region") && spec.get(key).asString() != "") asLabels.set(key, spec.get(key));
  return Selector.from(Json.object().set("matchExpressions", [expression])).value.matches(asLabels);
}

function matchesZones(zones: string[], expression: Json): bool {
  const operator = expression.get("operator");
  if (operator.is("Exists")) return zones.length > 0;
  if (operator.is("DoesNotExist")) return zones.length == 0;
  const wanted = expression.get("values").asStrings();
  let overlaps = false;
  for (let i = 0; i < zones.length; i++) if (wanted.includes(zones[i])) overlaps = true;
  return operator.is(overlaps ? "In" : "NotIn");
}
