// Saves what a release writes and offers, so that every later one can be held to it:
//
//   node test/compat/generate.js BUILT_CHECKOUT test/compat/releases/VERSION && npm run format
//
// The folder must hold plugin/: copy the last release's, and add to it what the new one brought.
// Never run this on the folder of an earlier release to make a test pass.
import fs from "node:fs";
import path from "node:path";
import { startCluster } from "../support/cluster.js";
import { freePort } from "../support/free-port.js";
import { launch, scratchFolder } from "../support/host.js";
import { tool } from "../support/tools.js";
import { until } from "../support/until.js";
import * as sample from "./installation.js";
import { askInspector, commandsOf, exportsOf, metricsOf, routesOf } from "./surface.js";

if (process.argv.length !== 4) {
  console.error("usage: node test/compat/generate.js BUILT_CHECKOUT test/compat/releases/VERSION");
  process.exit(2);
}
const [checkout, folder] = process.argv.slice(2).map((given) => path.resolve(given));
const main = path.join(checkout, "dist/cli/main.js");
const { configMap, deployment, gadget, gizmo, plugin, secret, widget, HOST_ACCOUNT } = sample;
const NAMESPACES = [HOST_ACCOUNT.namespace, "ops", "shop", "elsewhere", "shared", "files"];
const SPECS = {
  sample: {
    source: { configMap: { namespace: "ops", name: "module", key: "module" } },
    admission: {},
    // Only the fixtures have a Widget that uses it.
    endpoints: { stock: { url: "https://stock.invalid/" } },
  },
  reloader: { source: { bundled: "reloader" } },
  mirror: { source: { bundled: "mirror" }, config: { sourceNamespace: "shared" } },
  janitor: {
    source: { bundled: "janitor" },
    config: { kinds: [{ apiVersion: "v1", kind: "ConfigMap" }] },
    maxDeletions: 2,
  },
};

const save = (name, text) => fs.writeFileSync(path.join(folder, name), text);
const saveJson = (name, value) => save(name, JSON.stringify(value, null, 2));

async function outputOf(program, ...args) {
  const { code, stdout, stderr } = await launch(program, args, { cwd: folder }).exited;
  if (code !== 0) throw new Error(`${args.join(" ")} failed:\n${stdout}${stderr}`);
  return stdout;
}
const released = (...args) => outputOf(process.execPath, main, ...args);

async function saveRbac(cluster) {
  const { namespace, name } = HOST_ACCOUNT;
  const chart = [
    path.join(checkout, "deploy/helm/reconcilium"),
    "--show-only=templates/rbac.yaml",
    "--set=webhooks.enabled=true",
  ];
  const flags = [`--namespace=${namespace}`, "--set=image.repository=example.com/reconcilium"];
  const texts = [await outputOf(await tool("helm"), "template", name, ...chart, ...flags)];
  for (const [account, { source, config = {}, endpoints = {} }] of Object.entries(SPECS)) {
    const args = [
      source.bundled ?? "plugin.wasm",
      `--service-account=ops/${account}`,
      `--host-account=${namespace}/${name}`,
      `--kubeconfig=${cluster.kubeconfig}`,
      ...Object.entries(config).map(
        ([key, value]) => `--set=${key}=${typeof value === "string" ? value : JSON.stringify(value)}`,
      ),
      ...Object.entries(endpoints).map(([key, { url }]) => `--endpoint=${key}=${url}`),
    ];
    texts.push(await released("rbac", ...args));
  }
  save("rbac.yaml", texts.map((text) => text.replace(/^---\n/, "")).join("---\n"));
}

async function createUsersObjects(cluster) {
  const labelled = (object, labels, annotations) => ({
    ...object,
    metadata: { ...object.metadata, labels, annotations },
  });
  const container = { name: "main", image: "example.com/web:1", envFrom: [{ configMapRef: { name: "settings" } }] };
  const template = { metadata: { labels: { app: "web" } }, spec: { containers: [container] } };
  const pods = { selector: { matchLabels: { app: "web" } }, template };
  const asleep = { "reconcilium.dev/sleep": "* * * * *", "reconcilium.dev/wake": "0 0 29 2 *" };
  const mirrored = [{ "reconcilium.dev/mirror": "true" }, { "reconcilium.dev/mirror-to": "shop|elsewhere" }];
  const objects = [
    labelled(configMap("shop", "settings", { level: "info" }), { input: "true" }),
    configMap("shop", "index", { note: "kept" }),
    configMap("shop", "a-found", { colour: "faded", note: "kept" }),
    labelled(deployment("web", pods), { "reconcilium.dev/reload": "true" }),
    labelled(deployment("night", { ...pods, replicas: 3 }), { "reconcilium.dev/downscale": "true" }, asleep),
    labelled(configMap("shared", "bundle", { ca: "one" }), ...mirrored),
    labelled({ ...secret("shared", "registry"), stringData: { user: "ada" } }, ...mirrored),
    ...[1, 2, 3].map((number) => labelled(configMap("ops", `expired-${number}`), { "reconcilium.dev/ttl": "1s" })),
    widget("a", { colour: "green" }),
    widget("b", { colour: "blue" }),
    ...Object.entries(SPECS).map(([name, spec]) =>
      plugin(name, { ...spec, serviceAccount: { namespace: "ops", name } }),
    ),
  ];
  for (const object of objects) await cluster.create(object);
}

/** Lets a host under -f put a workload to sleep, and saves the last good version that it leaves on its disk. */
async function saveFileStore(cluster) {
  const cache = scratchFolder();
  const document = plugin("downscaler", { source: { bundled: "downscaler" }, maxDeletions: 5 });
  fs.writeFileSync(path.join(cache, "plugins.yaml"), JSON.stringify(document));
  const host = await sample.startFileHost(cluster, cache, { main });
  await until("the workload sleeps", async () => (await cluster.get(deployment("night"))).spec.replicas === 0);
  const file = await until("the version is stored", () =>
    fs.readdirSync(cache, { recursive: true }).find((name) => name.endsWith("downscaler.json")),
  );
  await host.stop();
  fs.copyFileSync(path.join(cache, file), path.join(folder, "last-good.json"));
}

async function saveObjects(cluster) {
  const registration = (type) => ({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: `${type}WebhookConfiguration`,
  });
  const lease = { apiVersion: "coordination.k8s.io/v1", kind: "Lease" };
  const types = [
    { apiVersion: "v1", kind: "Namespace" },
    { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" },
    configMap(),
    secret(),
    deployment(),
    widget(),
    gadget(),
    gizmo("v1"),
    plugin(),
    lease,
    registration("Mutating"),
    registration("Validating"),
  ];
  const lists = await Promise.all(types.map(({ apiVersion, kind }) => cluster.list({ apiVersion, kind })));
  // The UID of kube-system is the cluster's identity.
  const isOurs = ({ kind, metadata: { namespace, name } }) => {
    if (kind === "Namespace") return [...NAMESPACES, "kube-system"].includes(name);
    if (kind === "CustomResourceDefinition") return name.startsWith("gizmos.");
    return !namespace || (NAMESPACES.includes(namespace) && name !== "module");
  };
  const objects = lists.flat().filter(isOurs);
  for (const { metadata, spec } of objects) {
    delete metadata.resourceVersion;
    if (spec?.holderIdentity) spec.holderIdentity = spec.holderIdentity.replace(/^.*_/, "pod_");
  }
  saveJson("objects.json", objects);
}

const cluster = await startCluster();
try {
  await released("build", "plugin", "-o", "plugin.wasm");
  await released("test", "plugin");
  save("crd.yaml", await released("crd"));
  await sample.installCrds(cluster, folder);
  await saveRbac(cluster);
  for (const name of NAMESPACES) await cluster.namespace(name);
  await sample.installRolesAndModule(cluster, folder);
  await createUsersObjects(cluster);

  await saveFileStore(cluster);

  // The tests wait for this Lease to run out.
  const args = ["--leader-elect-lease-duration=3"];
  const host = await sample.startInstalledHost(cluster, { main, args, webhookPort: await freePort() });
  await sample.untilSettled(host);
  await sample.untilReason(cluster, "janitor", "DeletionsHeld");
  await sample.untilReason(cluster, "sample", "Running");
  await until("a Gizmo is converted", () => cluster.create(gizmo("v2", { replicas: 4 })));
  // mirror is left running its last good version.
  await sample.untilReason(cluster, "mirror", "Running");
  await cluster.patch(plugin("mirror"), { spec: { config: { typo: true } } });
  await sample.untilReason(cluster, "mirror", "InvalidConfig");
  // After an edit, some children have been updated, and the one that is only created differs from its plan.
  await cluster.patch(widget("a"), { spec: { colour: "red" } });
  await until("the edit is seen", async () => (await cluster.get(widget("a"))).status.colour === "red");
  await sample.untilSettled(host);
  await saveObjects(cluster);
  const call = await sample.latestCall(host);
  save("recording.json", await (await askInspector(host, `/api/recording?call=${call}`)).text());

  const routes = await routesOf(host, call);
  await sample.provokeFailures(cluster, host);
  const metrics = await metricsOf(host);
  await host.stop();
  saveJson("surface.json", { exports: exportsOf(checkout), commands: await commandsOf(main), routes, metrics });
} finally {
  await cluster.stop();
}
