import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { readDocuments } from "#host/base/documents.js";
import { buildPlugin } from "#host/author/build/build.js";
import { manifestOf, withManifest } from "#host/catalog/manifest.js";
import { startCluster } from "../../test/support/cluster.js";
import { startHost } from "../../test/support/host.js";
import { until } from "../../test/support/until.js";
import { imageEnv, imageNodeArgs } from "../image-node.js";
import { watch } from "./measure.js";

const STAND_INS = fileURLToPath(new URL("../../host/demo/crds", import.meta.url));
const RENEW_SECONDS = 2;
const modules = new Map();

/** Runs `action` on a fresh control plane that has these CRDs: from `crdFolder` where it has them, else stand-ins. */
export async function onFreshCluster({ crdFolder }, plurals, action) {
  const cluster = await startCluster();
  try {
    const files = plurals.map((plural) => {
      const real = crdFolder && fs.readdirSync(crdFolder).find((file) => file.includes(`_${plural}.`));
      return real ? path.join(crdFolder, real) : path.join(STAND_INS, `${plural}.yaml`);
    });
    const crds = (await Promise.all(files.map(readDocuments))).flat().map(({ value }) => value);
    await cluster.installCrds(crds);
    // The server holds every create of a kind for the first moments after its CRD is made.
    const servedAt = Date.now();
    await until("the CRDs are past their first seconds", () => crds.length === 0 || Date.now() - servedAt > 5_000);
    return await action(cluster);
  } finally {
    await cluster.stop();
  }
}

/** `options.main` may be the command line of another build, to compare with. */
export function hostOn({ main }, { kubeconfig }, plugins, more) {
  const image = { env: { ...imageEnv, ...more?.env }, nodeArgs: [...imageNodeArgs, ...(more?.nodeArgs ?? [])] };
  return startHost({ main, kubeconfig, plugins, ...more, ...image });
}

/** `folder` is relative to this one. */
export async function moduleOf(folder) {
  if (!modules.has(folder)) modules.set(folder, await buildPlugin(fileURLToPath(new URL(folder, import.meta.url))));
  return modules.get(folder).bytes;
}

export const copierModule = () => moduleOf("plugin");
export const workload = async () => ({ name: "workload", module: await moduleOf("workload") });
export const starter = async () => ({ name: "replicator", module: await moduleOf("../../host/author/init/template") });

export function withScopes(plugin, scopes) {
  return { ...plugin, module: withManifest(plugin.module, { ...manifestOf(plugin.module), ...scopes }) };
}

export const reconciles = (host, result = '[^"]*') => host.metric("controller_runtime_reconcile_total", { result });

/** `stop` gives the most seconds by which a renewal of the host's Lease came later than it was due. */
export async function watchRenewals(cluster) {
  const times = [performance.now()];
  const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
  const close = await watch(cluster, leases, () => times.push(performance.now()));
  return {
    async stop() {
      times.push(performance.now());
      await close();
      return Math.max(0, ...times.slice(1).map((at, index) => (at - times[index]) / 1000 - RENEW_SECONDS));
    },
  };
}

export const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };
export const SECRET = { apiVersion: "v1", kind: "Secret" };
export const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";

export function gate(name, value = "0") {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "default", name }, data: { value } };
}

/** About 2 KB of JSON. */
export function filled(name, metadata) {
  const data = Object.fromEntries(Array.from({ length: 16 }, (_, key) => [`key-${key}`, name.padEnd(100, "x")]));
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: "default", name, ...metadata }, data };
}

/** What the copier copies, once `gateName` exists. */
export function source(name, gateName = "gate") {
  return filled(name, { labels: { copy: "yes" }, annotations: { gate: gateName } });
}

export const exists = (cluster, name) => cluster.get({ ...CONFIG_MAP, name });

/** An object for the plugin in workload/. */
export function task(name, kind, data = { count: 0 }) {
  const texts = Object.entries(data).map(([key, value]) => [key, String(value)]);
  const metadata = { namespace: "default", name, labels: { task: kind } };
  return { ...CONFIG_MAP, metadata, data: Object.fromEntries(texts) };
}

export function deployment(name, envFrom, metadata = { labels: { "reconcilium.dev/reload": "true" } }) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: [{ name: "app", image: "app", envFrom }] } };
  const spec = { selector: { matchLabels: labels }, template };
  return { apiVersion: "apps/v1", kind: "Deployment", metadata: { namespace: "default", name, ...metadata }, spec };
}
