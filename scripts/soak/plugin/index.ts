import { config, list, parseDuration, Plan, Resource } from "reconcilium/sdk";

/** Written without a thought for what a slip could cost, as a first plugin is. */
export function reconcile(database: Resource, plan: Plan): void {
  const timeout = parseDuration(database.at(".data.timeout").asString("30s"));
  if (!timeout.ok) return plan.warning("InvalidTimeout", timeout.error);

  const namespaces = list("v1", "Namespace").labelled(config().get("namespaces")).all();
  for (let i = 0; i < namespaces.length; i++) {
    const namespace = namespaces[i].name;
    plan.own(Resource.create("v1", "ConfigMap", database.at(".data.settings").asString(), namespace));
    if (database.at(".data.login").is("false")) continue;
    plan.own(Resource.create("v1", "Secret", `${database.name}-login`, namespace)).generate("password");
  }
}
