import { until } from "../../support/until.js";

export const MANIFEST_WORK = { apiVersion: "work.open-cluster-management.io/v1", kind: "ManifestWork" };
export const MANAGED_CLUSTER = { apiVersion: "cluster.open-cluster-management.io/v1", kind: "ManagedCluster" };
export const CLUSTER_NAME = "cluster1";
export const RBAC = "rbac.authorization.k8s.io/v1";
export const APPLY_VERBS = ["create", "update", "patch", "get"];

export function manifestWork(name, manifests, spec = {}) {
  return { ...MANIFEST_WORK, metadata: { namespace: CLUSTER_NAME, name }, spec: { workload: { manifests }, ...spec } };
}

export function executor(namespace, name) {
  return { subject: { type: "ServiceAccount", serviceAccount: { namespace, name } } };
}

export function userOf({ namespace, name }) {
  return `system:serviceaccount:${namespace}:${name}`;
}

export function conditionOf(holder, type) {
  return holder?.conditions?.find((condition) => condition.type === type);
}

/** Gives a service account these rules, in one namespace or else everywhere. The same `name` replaces them. */
export async function grant(cluster, { name, namespace, account, rules }) {
  const kind = namespace ? "Role" : "ClusterRole";
  const metadata = { namespace: namespace || undefined, name };
  await cluster.apply({ apiVersion: RBAC, kind, metadata, rules });
  return cluster.apply({
    apiVersion: RBAC,
    kind: `${kind}Binding`,
    metadata,
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind, name },
    subjects: [{ kind: "ServiceAccount", ...account }],
  });
}

/** Waits for a status of the work's current generation that `accepts`, and gives it. */
export function statusOf(hub, work, accepts = () => true) {
  return until(`work ${work.metadata.name} has the expected status`, async () => {
    const { metadata, status } = await hub.get(work);
    if (conditionOf(status, "Applied")?.observedGeneration === metadata.generation && accepts(status)) return status;
    throw new Error(`it is ${JSON.stringify(status)}`);
  });
}

export function isApplied(holder) {
  return conditionOf(holder, "Applied")?.status === "True";
}

export async function deleteWork(hub, work) {
  await hub.delete(work);
  await until(`work ${work.metadata.name} is gone`, async () => !(await hub.get(work)));
}
