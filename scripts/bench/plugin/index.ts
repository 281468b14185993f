import { list, Plan, Resource } from "reconcilium/sdk";

/** The small plugin of the benchmarks: one read and one child. A change to what it reads leaves its plan as it is. */
export function reconcile(source: Resource, plan: Plan): void {
  const gate = source.annotations.get("gate").asString();
  if (!list("v1", "ConfigMap").inNamespace(source.namespace).named(gate).select(".data").first()) return;
  const copy = Resource.create("v1", "ConfigMap", `${source.name}-copy`, source.namespace);
  copy.set("data", source.get("data"));
  plan.own(copy);
}
