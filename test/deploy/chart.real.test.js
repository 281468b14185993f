// The chart is installed on a real API server. No Pod runs there, so the host is started here, as the chart would start it.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse, parseAllDocuments } from "yaml";
import { VERSION } from "#host/base/version.js";
import { kubectl, pluginRef, readyCondition } from "../catalog/kubectl.js";
import { CONFIG_MAPS, obedient, order } from "../catalog/modules.js";
import { run, saved, serve, signer, startRegistry } from "../catalog/registry.js";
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

const helm = (...args) =>
  run("helm", [...args, "--kubeconfig", cluster.kubeconfigFor("admin"), "-n", RELEASE.namespace]);

async function deploy(command, ...flags) {
  await helm(command, RELEASE.name, CHART, ...flags);
  ({ template } = (await cluster.get({ apiVersion: "apps/v1", kind: "Deployment", ...RELEASE })).spec);
}

async function rendered(values) {
  const file = saved("values.json", JSON.stringify({ image: { repository: "r" }, ...values }));
  const objects = parseAllDocuments(await run("helm", ["template", "r", CHART, "-n", "ns", "-f", file]));
  const byKind = Object.fromEntries(objects.map((object) => [object.get("kind"), object.toJS()]));
  return { ...byKind, pod: byKind.Deployment.spec.template.spec };
}

/** What RBAC refused. A hook's denials, which may have the same code, are of the administrator's requests. */
const forbiddenSince = async (since) =>
  (await cluster.audit({ since }))
    .filter(({ responseStatus, user }) => responseStatus?.code === 403 && user.username !== "admin")
    .map(({ user, verb, requestURI }) => `${user.username} ${verb} ${requestURI}`);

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
  await deploy("install", "-f", saved("values.json", JSON.stringify(values)));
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
  assert.equal(await forbiddenSince(since), []);
});

test("the heap's limit follows the container's, unless the user sets Node's options", async () => {
  const own = { name: "NODE_OPTIONS", value: "--max-old-space-size=1" };
  const cases = [
    [{}, 576],
    [{ resources: { limits: { memory: "0.5Gi" } } }, 256],
    [{ resources: { limits: { memory: 2 ** 33 } } }, 5952],
    [{ resources: { limits: { memory: null } } }, undefined],
    [{ extraEnv: [own] }, 1],
  ];
  for (const [values, mebibytes] of cases) {
    const { env } = (await rendered(values)).pod.containers[0];
    assert.equal(env, mebibytes && [{ ...own, value: `--max-old-space-size=${mebibytes}` }]);
  }
});

test("an issuer gives a Certificate for the webhooks' Service, whose Secret the host is given", async () => {
  const { Certificate, pod } = await rendered({ webhooks: { enabled: true, issuerRef: { name: "ca" } } });
  const [{ args, volumeMounts }] = pod.containers;
  const { name } = pod.volumes.find(({ secret }) => secret?.secretName === Certificate.spec.secretName);
  assert.equal(Certificate.spec.dnsNames, ["r-webhooks.ns.svc"]);
  assert.ok(args.includes("--webhook-service=ns/r-webhooks"));
  assert.ok(args.includes(`--webhook-cert-dir=${volumeMounts.find((mount) => mount.name === name).mountPath}`));
});

test("the webhooks' port is a value, but for one that the host cannot listen on", async () => {
  const withPort = (port) => rendered({ webhooks: { enabled: true, port } });
  const [{ args, ports }] = (await withPort(10250)).pod.containers;
  assert.ok(args.includes("--webhook-listen=:10250"));
  assert.equal(ports.at(-1), { name: "webhooks", containerPort: 10250 });
  for (const port of [443, 8080]) assert.match(await withPort(port).catch(String), /webhooks.port/);
});

test("a given certificate cannot be in the Secret that the host writes", async () => {
  const webhooks = { enabled: true, certSecret: "reconcilium-webhooks" };
  assert.match(await rendered({ webhooks }).catch(String), "the host keeps its tokens in");
});

test("one value turns webhooks on; a replica that stops answers until it is unready, and an uninstall leaves nothing", async () => {
  await deploy("upgrade", "--reuse-values", "--set", "webhooks.enabled=true,maxDeletions=0");
  const [{ args, ports, env }] = template.spec.containers;
  const service = await cluster.get({ apiVersion: "v1", kind: "Service", ...RELEASE, name: "reconcilium-webhooks" });
  const { containerPort } = ports.find(({ name }) => name === service.spec.ports[0].targetPort);
  assert.ok(args.includes(`--webhook-listen=:${containerPort}`) && args.includes("--max-deletions=0"));
  // Nothing here routes a cluster IP, so the Service is made to lead to loopback.
  const { name, labels, annotations } = service.metadata;
  const spec = { type: "ExternalName", externalName: "localhost" };
  await cluster.delete(service);
  await cluster.create({
    apiVersion: "v1",
    kind: "Service",
    metadata: { ...RELEASE, name, labels, annotations },
    spec,
  });
  const free = await serve(() => {});
  free.stop();
  const local = [
    `--webhook-listen=${free.host}`,
    `--webhook-service=${RELEASE.namespace}/${name}:${free.host.split(":")[1]}`,
  ];

  const namespace = await cluster.namespace();
  const module = obedient({
    reconcilers: undefined,
    admission: [{ name: "check", type: "validate", for: { ...CONFIG_MAPS, namespace } }],
    conversions: [{ name: "widget", group: "example.com", kind: WIDGETS.kind }],
  });
  const oci = (await reconcilium(["push", saved("m.wasm", module), `${registry.host}/hooks:v1`])).stdout.trim();
  await trusted.sign(oci);
  const plugin = pluginDocument({
    name: "hooks",
    source: { oci },
    serviceAccount: { namespace, name: "hooks" },
    admission: {},
  });
  const file = saved("plugin.json", JSON.stringify(plugin));
  await applyRbac(file, "--host-account", `${RELEASE.namespace}/${RELEASE.name}`);
  const since = await cluster.auditMark();
  host = await startHost({
    kubeconfig: await cluster.kubeconfigForServiceAccount(RELEASE.namespace, RELEASE.name),
    args: [...(await argumentsOutsidePod()).slice(1), ...local],
    env: Object.fromEntries(env.map(({ name, value }) => [name, value])),
  });
  await kubectl(cluster, ["apply", "-f", file]);
  await kubectl(cluster, ["wait", "--for=condition=Ready", "--timeout=60s", "plugin/hooks"]);
  const create = () =>
    cluster
      .create({
        ...CONFIG_MAPS,
        metadata: { namespace, generateName: "a" },
        data: { orders: order({ deny: "not here" }) },
      })
      .then(
        () => "created",
        ({ message }) => message,
      );
  await until("the hook denies", async () => (await create()).includes("not here"));
  assert.ok(
    await host.metric("controller_runtime_webhook_requests_total", { webhook: "/admit/hooks/check", code: "200" }),
  );
  assert.ok(await host.metric("reconcilium_hook_calls_total", { plugin: "hooks", result: "denied" }));
  const registered = async () => {
    const configurations = await cluster.list({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
    });
    const crds = await cluster.list({ apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" });
    return [...configurations, ...crds.filter(({ spec }) => spec.conversion.strategy === "Webhook")];
  };
  const [configuration, crd] = await registered();
  assert.equal([configuration.metadata.ownerReferences[0].name, crd.spec.names.kind], [name, WIDGETS.kind]);

  host.signal("SIGTERM");
  await until("it is unready", async () => (await host.get("/readyz")).status === 503);
  assert.match(await create(), "not here");
  assert.is((await host.exited).code, 0);
  assert.equal(await forbiddenSince(since), []);

  await cluster.delete(pluginRef("hooks"));
  await helm("uninstall", RELEASE.name);
  const flags = ["--namespace", RELEASE.namespace, "--kubeconfig", cluster.kubeconfigFor("admin")];
  assert.is((await reconcilium(["unregister", ...flags])).code, 0);
  assert.equal(await registered(), []);
  await until("writes go through", async () => (await create()) === "created");
});

test.run();
