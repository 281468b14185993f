export const WORK = { apiVersion: "work.karmada.io/v1alpha1", kind: "Work" };

export function namespaceNamed(name, metadata = {}) {
  return { apiVersion: "v1", kind: "Namespace", metadata: { name, ...metadata } };
}

export function memberCluster(name, { labels, ...spec } = {}) {
  const type = { apiVersion: "cluster.karmada.io/v1alpha1", kind: "Cluster" };
  return { ...type, metadata: { name, labels }, spec: { syncMode: "Push", ...spec } };
}

export function overridePolicy(name, spec) {
  return { apiVersion: "policy.karmada.io/v1alpha1", kind: "ClusterOverridePolicy", metadata: { name }, spec };
}

/** The Works that a plan would write. */
export function plannedWorks(plan) {
  return (plan.children ?? []).filter(({ keep }) => !keep).map(({ object }) => object);
}

export function manifestIn(work) {
  return work.spec.workload.manifests[0];
}

/** Deletes a Work as Karmada would, whose execution controller takes the finalizer off. */
export async function finishDeleting(cluster, work) {
  await cluster.delete(work);
  await cluster.patch(work, { metadata: { finalizers: null } });
}
