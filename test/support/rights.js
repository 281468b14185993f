// Gives a host and its plugins no more than an operator would: the chart's roles, and those that `rbac` prints.
import { fileURLToPath } from "node:url";
import { parseAllDocuments } from "yaml";
import { launch, reconcilium, writePlugins } from "./host.js";
import { tool } from "./tools.js";

const CHART = fileURLToPath(new URL("../../deploy/helm/reconcilium", import.meta.url));

async function applyPrinted(cluster, exited) {
  const { code, stdout, stderr } = await exited;
  if (code !== 0) throw new Error(stderr);
  for (const document of parseAllDocuments(stdout)) await cluster.apply(document.toJS());
}

const rbac = (cluster, plugins, flag) =>
  applyPrinted(cluster, reconcilium(["rbac", writePlugins(plugins), flag, `--kubeconfig=${cluster.kubeconfig}`]));

/** For a host in `namespace`, and `plugins` as `startHost` takes them. Gives the host's kubeconfig. */
export async function grantAtHome(cluster, namespace, plugins) {
  const chart = [CHART, "--show-only=templates/rbac.yaml", "--set=image.repository=example.com/reconcilium"];
  await Promise.all([
    applyPrinted(cluster, launch(await tool("helm"), ["template", namespace, ...chart, "-n", namespace]).exited),
    rbac(cluster, plugins, `--host-account=${namespace}/${namespace}`),
  ]);
  return cluster.kubeconfigForServiceAccount(namespace, namespace);
}

/** For the connection "hub" of plugins that all have one account. Gives its kubeconfig. */
export async function grantOnHub(hub, plugins) {
  const { namespace, name } = plugins[0].serviceAccount;
  await hub.namespace(namespace);
  await rbac(hub, plugins, "--cluster=hub");
  return hub.kubeconfigForServiceAccount(namespace, name);
}
