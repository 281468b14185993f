// The chart is installed on a real API server. No Pod runs there, so the host is started here, as the chart would start it.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { VERSION } from "#host/base/version.js";
import { kubectl, pluginRef, readyCondition } from "../catalog/kubectl.js";
import { CONFIG_MAPS, obedient, order } from "../catalog/modules.js";
import { run, saved, signer, startRegistry } from "../catalog/registry.js";
import { standInCrd, startCluster } from "../support/cluster.js";
import { pluginDocument, reconcilium, scratchFolder, startHost } from "../support/host.js";
import { until } from "../support/until.js";

const CHART = fileURLToPath(new URL("../../deploy/helm/reconcilium", import.meta.url));
const RELEASE = { namespace: "reconcilium-system", name: "reconcilium" };
const HOST = `system:serviceaccount:${RELEASE.namespace}:${RELEASE.name}`;
const WIDGETS = { apiVersion: "example.com/v1", kind: "Widget" };
let cluster, registry, trusted, host, template;

/** The container's arguments, with each of its volumes as a folder here. */
async function argumentsOutsidePod() {
  const [{ args, volumeMounts }] = template.spec.containers;
  let moved = args;
  for (const { name, mountPath } of volumeMounts) {
    const folder = scratchFolder();
    const { configMap, secret } = template.spec.volumes.find((volume) => volume.name === name);
    const source = { apiVersion: "v1", kind: secret ? "Secret" : "ConfigMap", namespace: RELEASE.namespace };
    const { data = {} } =
      configMap || secret ? await cluster.get({ ...source, name: configMap?.name ?? secret.secretName }) : {};
    for (const [key, value] of Object.entries(data))
      fs.writeFileSync(path.join(folder, key), value, secret ? "base64" : "utf8");
    moved = moved.map((arg) => arg.replace(mountPath, folder));
  }
  return moved;
}

async function applyRbac(file, ...flags) {
  const { code, stdout, stderr } = await reconcilium([
    "rbac",
    file,
    "--kubeconfig",
    cluster.kubeconfigFor("admin"),
    ...flags,
  ]);
  assert.is(code, 0, stderr);
  await kubectl(cluster, ["apply", "-f-"], stdout);
}

test.before(async () => {
  [cluster, registry, trusted] = await Promise.all([startCluster({ audit: true }), startRegistry(), signer()]);
  await cluster.namespace(RELEASE.namespace, { "pod-security.kubernetes.io/enforce": "restricted" });
  const stringData = {
    kubeconfig: fs.readFileSync(await cluster.kubeconfigForServiceAccount("default", "hub"), "utf8"),
  };
  await cluster.create({ apiVersion: "v1", kind: "Secret", metadata: { ...RELEASE, name: "hub" }, stringData });
  const values = {
    image: { repository: "registry.example/reconcilium" },
    shards: 2,
    kubeApiQps: 200,
    trustKeys: [fs.readFileSync(trusted.publicKey, "utf8")],
    clusters: [{ name: "hub", secret: "hub" }],
  };
  const flags = [
    "--kubeconfig",
    cluster.kubeconfigFor("admin"),
    "-n",
    RELEASE.namespace,
    "-f",
    saved("values.json", JSON.stringify(values)),
  ];
  await run("helm", ["install", RELEASE.name, CHART, ...flags]);
  ({ template } = (await cluster.get({ apiVersion: "apps/v1", kind: "Deployment", ...RELEASE })).spec);
});
test.after(async () => {
  await host?.kill();
  await Promise.all([cluster?.stop(), registry?.stop()]);
});

test("the chart has this version, and the CRD that `crd` prints", async () => {
  assert.is(parse(fs.readFileSync(`${CHART}/Chart.yaml`, "utf8")).appVersion, VERSION);
  assert.is(fs.readFileSync(`${CHART}/crds/plugins.yaml`, "utf8"), (await reconcilium(["crd"])).stdout);
});

test("its Pod has a read-only root and meets the restricted Pod Security Standard", async () => {
  assert.is(template.spec.containers[0].securityContext.readOnlyRootFilesystem, true);
  await cluster.create({ apiVersion: "v1", kind: "Pod", metadata: RELEASE, spec: template.spec });
});

test("by itself the host's account can read no Secret, change no Plugin and act as nobody", async () => {
  const asked = [
    ["get", "", "secrets"],
    ["list", "", "configmaps"],
    ["impersonate", "", "serviceaccounts"],
    ["patch", "reconcilium.dev", "plugins"],
    ["list", "reconcilium.dev", "plugins"],
  ];
  const answers = asked.map(async ([verb, group, resource]) => {
    const body = { spec: { user: HOST, resourceAttributes: { verb, group, resource } } };
    return (await cluster.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", { body })).body.status
      .allowed;
  });
  assert.equal(await Promise.all(answers), [false, false, false, false, true]);
});

test("under the chart's account and arguments, a plugin does all that its manifest allows with just what `rbac` prints", async () => {
  await cluster.installCrds([standInCrd(WIDGETS.apiVersion, WIDGETS.kind)]);
  const [namespace, far] = [await cluster.namespace(), await cluster.namespace()];
  const [secret, target] = [
    { apiVersion: "v1", kind: "Secret", name: "tls" },
    { apiVersion: "v1", kind: "ServiceAccount" },
  ];
  const module = obedient({
    reconcilers: [{ name: "main", for: { ...WIDGETS, namespace: "${team}" }, finalizer: "example.com/cleanup" }],
    reads: [
      { ...secret, namespace: "${team}" },
      { apiVersion: "v1", kind: "Namespace" },
    ],
    owns: [
      { ...CONFIG_MAPS, namespace: "${team}", name: "near" },
      { ...CONFIG_MAPS, cluster: "hub", namespace: far },
    ],
    patches: [{ ...target, namespace: "${team}" }],
  });
  const oci = (await reconcilium(["push", saved("m.wasm", module), `${registry.host}/all:v1`])).stdout.trim();
  await trusted.sign(oci);
  const spec = {
    source: { oci },
    config: { team: namespace },
    clusters: ["hub"],
    serviceAccount: { namespace, name: "all" },
  };
  const file = saved("plugin.json", JSON.stringify(pluginDocument({ name: "all", ...spec })));
  await applyRbac(file, "--host-account", `${RELEASE.namespace}/${RELEASE.name}`);
  await applyRbac(file, "--cluster", "hub", "--service-account", "default/hub");

  const since = await cluster.auditMark();
  const [command, ...args] = await argumentsOutsidePod();
  assert.is(command, "run");
  host = await startHost({
    kubeconfig: await cluster.kubeconfigForServiceAccount(RELEASE.namespace, template.spec.serviceAccountName),
    args,
  });
  for (const probe of ["startupProbe", "livenessProbe", "readinessProbe"]) {
    assert.is((await host.get(template.spec.containers[0][probe].httpGet.path)).status, 200);
  }
  await kubectl(cluster, ["apply", "-f", file]);
  await until("the Plugin is ready", async () => (await readyCondition(cluster, "all"))?.status === "True");

  const queries = [
    { ...secret, namespace },
    { apiVersion: "v1", kind: "Secret" },
    { apiVersion: "v1", kind: "Namespace" },
    { apiVersion: "v1", kind: "Namespace", name: far },
    { ...CONFIG_MAPS, owned: true },
  ];
  const children = [
    { object: { ...CONFIG_MAPS, metadata: { name: "near" } } },
    { cluster: "hub", object: { ...CONFIG_MAPS, metadata: { namespace: far, name: "far" } } },
  ];
  const patches = [
    {
      target: { ...target, namespace, name: "all" },
      type: "merge",
      body: { metadata: { labels: { patched: "yes" } } },
    },
  ];
  const widget = (plan) => ({
    ...WIDGETS,
    metadata: { namespace, name: "w" },
    spec: { orders: order(...queries, plan) },
  });
  const childCount = async () =>
    (await cluster.list(CONFIG_MAPS)).filter(({ metadata }) => ["near", "far"].includes(metadata.name)).length;
  const reasons = async () =>
    (await cluster.list({ apiVersion: "events.k8s.io/v1", kind: "Event", namespace })).map(({ reason }) => reason);

  await cluster.apply(
    widget({ children, patches, status: { done: true }, events: [{ reason: "Done", message: "all of it" }] }),
  );
  await until(
    "the plan is carried out",
    async () =>
      (await cluster.get(widget({}))).status.done && (await childCount()) === 2 && (await reasons()).includes("Done"),
  ).catch((error) => assert.unreachable(`${error.message}\n${host.stderr}`));
  assert.is((await cluster.get({ ...target, namespace, name: "all" })).metadata.labels.patched, "yes");
  await cluster.apply(widget({ children: [] }));
  await until("the children are pruned", async () => (await childCount()) === 0);
  await cluster.apply(widget({ misspelt: true }));
  await until("the host warns of the failed call", async () => (await reasons()).length > 1);
  await cluster.delete(pluginRef("all"));
  await host.logged(/plugin removed/);
  assert.is((await cluster.get(widget({}))).metadata.finalizers, undefined);
  assert.is(await host.stop(), 0);

  const forbidden = (await cluster.audit({ since })).filter(({ responseStatus }) => responseStatus?.code === 403);
  assert.equal(
    forbidden.map(({ user, verb, requestURI }) => `${user.username} ${verb} ${requestURI}`),
    [],
  );
});

test.run();
