import { launch } from "../support/host.js";

/** kubectl as the cluster's administrator. It gives stdout, or throws with stderr. */
export async function kubectl(cluster, args, input) {
  const flags = ["--kubeconfig", cluster.kubeconfigFor("admin")];
  const text = typeof input === "object" ? JSON.stringify(input) : input;
  const { code, stdout, stderr } = await launch(cluster.plane.binaries.kubectl, [...flags, ...args], { input: text })
    .exited;
  if (code !== 0) throw new Error(`kubectl ${args.join(" ")}: ${stderr}`);
  return stdout;
}

export const pluginRef = (name) => ({ apiVersion: "reconcilium.dev/v1alpha1", kind: "Plugin", name });

/** The Ready condition of the Plugin's present generation, if it has one yet. */
export async function readyCondition(cluster, name) {
  const { metadata, status } = await cluster.get(pluginRef(name));
  const ready = status.conditions?.find(({ type }) => type === "Ready");
  return status.observedGeneration === metadata.generation ? { ...ready, digest: status.digest } : undefined;
}
