export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
export const DEPLOYMENT = { apiVersion: "apps/v1", kind: "Deployment" };
export const CLAIM = { apiVersion: "cluster.open-cluster-management.io/v1alpha1", kind: "ClusterClaim" };

export const JOINED = {
  type: "ManagedClusterJoined",
  status: "True",
  reason: "Joined",
  message: "",
  lastTransitionTime: "2026-01-01T00:00:00Z",
};

/** A Deployment that asks to be rolled when the ConfigMap of its own name changes. */
export function reloadedDeployment(namespace, name) {
  const labels = { app: name };
  const containers = [{ name: "app", image: "app", envFrom: [{ configMapRef: { name } }] }];
  return {
    ...DEPLOYMENT,
    metadata: { namespace, name, labels: { "reconcilium.dev/reload": "true" } },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: { containers } } },
  };
}
