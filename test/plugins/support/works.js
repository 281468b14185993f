import { CLUSTER_NAME } from "./ocm.js";

/** Starts manifest-work, with a fresh namespace on the managed cluster for the test's manifests. */
export async function startAgent({ hub, managed, start }) {
  const [namespace, host] = await Promise.all([managed.namespace(), start(), hub.namespace(CLUSTER_NAME)]);
  await host.install("manifest-work", { config: { clusterName: CLUSTER_NAME } });
  await host.settle();
  const configMap = (name, data) => ({ apiVersion: "v1", kind: "ConfigMap", metadata: { namespace, name }, data });
  return { hub, managed, host, namespace, configMap };
}
