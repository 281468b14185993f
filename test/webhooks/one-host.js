// One engine and listener in this process, with plugins written as functions.
import { Agent, request } from "undici";
import { suite } from "uvu";
import { createLogger } from "#host/base/log.js";
import { Cluster } from "#host/kube/cluster.js";
import { connect } from "#host/kube/kubeconfig.js";
import { unregister } from "#host/webhooks/unregister.js";
import { Webhooks } from "#host/webhooks/webhooks.js";
import { startEngine } from "../support/engine.js";
import { until } from "../support/until.js";
import { CONFIG_MAP } from "./definitions.js";
import { cluster, HOST_NAMESPACE, MUTATING, registrations, VALIDATING } from "./setup.js";

export const SECRET = {
  apiVersion: "v1",
  kind: "Secret",
  namespace: HOST_NAMESPACE,
  name: "reconcilium-webhooks.test",
};
export const CONFIGURATION = `reconcilium.${HOST_NAMESPACE}.test`;
export let run, namespace, logs;
let webhooks, api;

export async function start(settings = { ephemeral: true }, context = {}) {
  const log = createLogger({ format: "json", write: (line) => logs.push(JSON.parse(line).message) });
  run = await startEngine(cluster);
  api = new Cluster("", (await connect({ kubeconfig: cluster.kubeconfig })).transport);
  const own = { cluster: api, namespace: HOST_NAMESPACE, catalog: "test", isLeader: () => true, log, ...context };
  webhooks = await Webhooks.start(run.engine.hooks, { listen: { host: "127.0.0.1", port: 0 }, ...settings }, own);
}

export async function stop() {
  await webhooks?.close();
  await Promise.all([run?.stop(), api?.close()]);
  webhooks = run = api = undefined;
}

/** Gives what `reconcilium unregister` prints. */
export async function unregisterAll() {
  const api = new Cluster("", (await connect({ kubeconfig: cluster.kubeconfig })).transport);
  const lines = [];
  for await (const line of unregister(api, HOST_NAMESPACE, false)) lines.push(line);
  await api.close();
  return lines;
}

export const becomes = (name, wanted) =>
  until(`${name} is ${wanted}`, () => {
    const health = run.engine.health(name);
    if ((health.reason ?? health.state) !== wanted) throw new Error(JSON.stringify(health));
    return health;
  });

export async function install(plugin, answer) {
  run.install(plugin, answer);
  await becomes(plugin.name, "Ready");
}

export const configMap = (name, data, metadata) => ({
  ...CONFIG_MAP,
  metadata: { namespace, name, ...metadata },
  data,
});
export const stamped = (object) => ({ object: { ...object, data: { ...object.data, stamp: "yes" } } });
export const noneLeft = () => until("no registration is left", async () => (await registrations()).length === 0);

/** A create as kubectl sees it. */
export async function tryCreate(data, query = "", signal) {
  const dispatcher = new Agent({ connect: { ca: cluster.plane.certificate } });
  const headers = { authorization: `Bearer ${cluster.plane.token()}`, "content-type": "application/json" };
  const body = JSON.stringify(configMap(undefined, data, { generateName: "try-" }));
  const url = `${cluster.server}/api/v1/namespaces/${namespace}/configmaps${query}`;
  const response = await request(url, { method: "POST", dispatcher, headers, body, signal });
  const answer = await response.body.json();
  await dispatcher.close();
  return {
    code: response.statusCode,
    warnings: String(response.headers.warning ?? "").replaceAll("\\", ""),
    ...answer,
  };
}

export function hostSuite(name) {
  const test = suite(name);
  test.before.each(async () => {
    namespace = await cluster.namespace();
    logs = [];
  });
  test.after.each(async () => {
    await stop();
    for (const kind of [MUTATING, VALIDATING]) await cluster.delete({ ...kind, name: CONFIGURATION });
    await cluster.delete(SECRET);
  });

  return test;
}
