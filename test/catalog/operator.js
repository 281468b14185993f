// One control plane, one registry and the latest host, with the steps that a platform team would take on them.
import { pushModule } from "#host/catalog/oci/artifact.js";
import { parseReference } from "#host/catalog/oci/reference.js";
import { startCluster } from "../support/cluster.js";
import { pluginDocument, startHost } from "../support/host.js";
import { until } from "../support/until.js";
import { readyCondition } from "./kubectl.js";
import { childOf, CONFIG_MAPS, manifest } from "./modules.js";
import { LOGIN, startRegistry } from "./registry.js";

const ACCOUNT = { namespace: "default", name: "trusted" };
export const FINALIZER = "example.com/cleanup";
export let cluster, registry, host;

export const start = async (options) => (host = await startHost({ kubeconfig: cluster.kubeconfig, ...options }));
export const documentOf = (name, source, spec) => pluginDocument({ name, source, serviceAccount: ACCOUNT, ...spec });

export async function store(name, module) {
  const binaryData = { module: Buffer.from(module).toString("base64") };
  await cluster.apply({ ...CONFIG_MAPS, metadata: { namespace: "default", name }, binaryData });
  return { configMap: { namespace: "default", name, key: "module" } };
}

export const install = async (name, module, spec) => cluster.apply(documentOf(name, await store(name, module), spec));
export const push = async (reference, module) =>
  `${reference}@${await pushModule(parseReference(reference), module, manifest(), { credentials: async () => LOGIN })}`;

export function becomes(name, reason) {
  return until(`Plugin ${name} is ${reason}`, async () => {
    const ready = await readyCondition(cluster, name);
    if (ready?.reason !== reason) throw new Error(JSON.stringify(ready));
    return ready;
  });
}

export const copied = (namespace, name, value, version = "1") =>
  until(`${name} has the copy "${value}" by version ${version}`, async () => {
    const child = await cluster.get(childOf(namespace, name));
    return child.data.value === value && child.data.version === version && child;
  });

export const finalizersOf = async (namespace, name) =>
  (await cluster.get({ ...CONFIG_MAPS, namespace, name })).metadata.finalizers ?? [];

export function useServers(test, options) {
  test.before(async () => {
    [cluster, registry] = await Promise.all([startCluster(options), startRegistry()]);
    await cluster.create({
      apiVersion: "rbac.authorization.k8s.io/v1",
      kind: "ClusterRoleBinding",
      metadata: { name: "trusted" },
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
      subjects: [{ kind: "ServiceAccount", ...ACCOUNT }],
    });
  });
  test.after.each(async () => {
    await host?.kill();
    await cluster.request("DELETE", "/apis/reconcilium.dev/v1alpha1/plugins");
  });
  test.after(() => Promise.all([cluster?.stop(), registry?.stop()]));
}
