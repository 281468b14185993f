// What the entry that `reconcilium build` generates calls.
import { handOver } from "./host";
import { Plan } from "./plan";
import { request } from "./request";
import { Resource } from "./resource";

export { config, receiveRequest, reconciler } from "./request";

/** T is Resource, or a class that extends it. */
export function serve<T>(reconcile: (object: T, plan: Plan) => void, cluster: string, ownsChildren: bool): void {
  const object = instantiate<T>(request().get("object"));
  const resource: Resource = object;
  resource.cluster = cluster;
  const plan = new Plan(resource, ownsChildren);
  reconcile(object, plan);
  handOver(plan.toJson());
}
