// One installation of the sample plugin and some bundled ones.
// generate.js runs a release on it, and the tests run today's host.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseAllDocuments } from "yaml";
import { standInCrd } from "../support/cluster.js";
import { startHost } from "../support/host.js";
import { until } from "../support/until.js";
import { askInspector } from "./surface.js";

export const RELEASES = fileURLToPath(new URL("releases", import.meta.url));
export const HOST_ACCOUNT = { namespace: "reconcilium-system", name: "reconcilium" };

const object = (apiVersion, kind, namespace, name, rest) => ({
  apiVersion,
  kind,
  metadata: { namespace, name },
  ...rest,
});
export const configMap = (namespace, name, data) => object("v1", "ConfigMap", namespace, name, { data });
export const secret = (namespace, name) => object("v1", "Secret", namespace, name);
export const deployment = (name, spec) => object("apps/v1", "Deployment", "shop", name, { spec });
export const widget = (name, spec) => object("compat.example.com/v1", "Widget", "shop", name, { spec });
export const gizmo = (version, spec) => object(`compat.example.com/${version}`, "Gizmo", "shop", "g", { spec });
export const gadget = (name) => object("parts.example.com/v1", "Gadget", undefined, name);
export const plugin = (name, spec) => object("reconcilium.dev/v1alpha1", "Plugin", undefined, name, { spec });

export const readDocuments = (file) =>
  parseAllDocuments(fs.readFileSync(file, "utf8"))
    .map((document) => document.toJS())
    .filter(Boolean);

/** The Plugin CRD is the release's own, because Helm does not upgrade CRDs. */
export function installCrds(cluster, folder) {
  return cluster.installCrds([
    ...readDocuments(path.join(folder, "crd.yaml")),
    standInCrd("compat.example.com/v1", "Widget"),
    standInCrd("parts.example.com/v1", "Gadget", { namespaced: false }),
  ]);
}

/** Applies the release's RBAC and module. The namespaces must exist. */
export async function installRolesAndModule(cluster, folder) {
  for (const document of readDocuments(path.join(folder, "rbac.yaml"))) await cluster.apply(document);
  const module = fs.readFileSync(path.join(folder, "plugin.wasm"), "base64");
  await cluster.apply({ ...configMap("ops", "module"), binaryData: { module } });
}

/** Runs a host as the chart does, with no more rights than the release gave it. */
export async function startInstalledHost(cluster, { webhookPort, args = [], ...node } = {}) {
  const kubeconfig = await cluster.kubeconfigForServiceAccount(HOST_ACCOUNT.namespace, HOST_ACCOUNT.name);
  const flags = [`--namespace=${HOST_ACCOUNT.namespace}`, "--leader-elect", "--inspect=0", ...args];
  if (webhookPort)
    flags.push(`--webhook-listen=127.0.0.1:${webhookPort}`, `--webhook-url=https://127.0.0.1:${webhookPort}`);
  return startHost({ kubeconfig, args: flags, ...node });
}

/** Runs a second host, which takes its Plugins from `folder`/plugins.yaml and has that folder as its cache. */
export function startFileHost(cluster, folder, { main } = {}) {
  const args = ["--namespace=files", `--cache-dir=${folder}`];
  return startHost({ kubeconfig: cluster.kubeconfig, files: [path.join(folder, "plugins.yaml")], args, main });
}

export function untilReason(cluster, name, wanted) {
  return until(`${name} reports ${wanted}`, async () => {
    const { status } = await cluster.get(plugin(name));
    return status.conditions.some(({ type, reason }) => type === "Ready" && reason === wanted) && status;
  });
}

/** Waits until every object has been reconciled, and then no more are. */
export async function untilSettled(host) {
  const reconciles = () => host.metric("controller_runtime_reconcile_total");
  let last;
  await until("the host has settled", async () => {
    for (const { kind, metadata } of [widget("a"), widget("b"), deployment("web")]) {
      const { reconciled } = await (await askInspector(host, `/api/why?kind=${kind}&name=${metadata.name}`)).json();
      if (!reconciled.some(({ calls }) => calls[0]?.result === "applied")) return false;
    }
    const busy = (await host.metric("workqueue_depth")) + (await host.metric("controller_runtime_active_workers"));
    const before = last;
    last = await reconciles();
    return busy === 0 && last === before;
  });
}

/** The number of the latest call for Widget a that gave a plan. */
export async function latestCall(host) {
  const { reconciled } = await (await askInspector(host, "/api/why?kind=Widget&name=a")).json();
  return reconciled[0].calls.find(({ recorded, result }) => recorded && result === "applied").id;
}

/** Causes a failed call and a refused write, whose metrics have no samples until then. */
export async function provokeFailures(cluster, host) {
  const widgets = [widget("crash", { crash: true }), widget("invalid", { colour: "not a label value" })];
  for (const each of widgets) await cluster.create(each);
  for (const name of ["failures", "writes_refused"]) {
    await until(`${name} are counted`, async () => (await host.metric(`reconcilium_plugin_${name}_total`)) > 0);
  }
}
