// `children`, on what a real host has written.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { childrenOf } from "#host/admin/children/children.js";
import { CONFIG_MAPS, obedient, order } from "../catalog/modules.js";
import { startCluster } from "../support/cluster.js";
import { pluginDocument, reconcilium, scratchFolder, startHost, writePlugins } from "../support/host.js";
import { until } from "../support/until.js";

const SECRETS = { apiVersion: "v1", kind: "Secret" };
const NAMESPACES = { apiVersion: "v1", kind: "Namespace" };
const DEPLOYMENTS = { apiVersion: "apps/v1", kind: "Deployment" };
const OWNS = [CONFIG_MAPS, SECRETS, NAMESPACES, DEPLOYMENTS];
const ACCOUNT = { namespace: "default", name: "plugin" };

let cluster, edge, host;

test.before(async () => {
  [cluster, edge] = await Promise.all([startCluster({ users: { reader: [], narrow: [] } }), startCluster()]);
  await cluster.installCrds([parse((await reconcilium(["crd"])).stdout)]);
  await cluster.namespace("away");
  await cluster.create({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRoleBinding",
    metadata: { name: "plugin" },
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", ...ACCOUNT }],
  });
  host = await startHost({ kubeconfig: cluster.kubeconfig, args: ["--cluster", `edge=${edge.kubeconfig}`] });
});
test.after(async () => {
  await host?.stop();
  await Promise.all([cluster?.stop(), edge?.stop()]);
});

const reconcilersIn = (namespace, kind = CONFIG_MAPS) => [
  { name: "main", for: { ...kind, namespace, labelSelector: "parent" } },
];
const pluginRef = (name) => ({ apiVersion: "reconcilium.dev/v1alpha1", kind: "Plugin", name });

/** A Plugin that reconciles the parents in a namespace of its own name. */
async function install(name, manifest, spec) {
  await cluster.namespace(name);
  const module = obedient({ reconcilers: reconcilersIn(name), owns: OWNS, ...manifest });
  const binaryData = { module: Buffer.from(module).toString("base64") };
  await cluster.apply({ ...CONFIG_MAPS, metadata: { namespace: "default", name }, binaryData });
  const source = { configMap: { namespace: "default", name, key: "module" } };
  await cluster.apply(pluginDocument({ name, source, serviceAccount: ACCOUNT, ...spec }));
  await until("the plugin runs", async () => (await cluster.get(pluginRef(name))).status.lastGood);
}

async function suspend(name) {
  await cluster.patch(pluginRef(name), { spec: { suspend: true } });
  const reason = async () => (await cluster.get(pluginRef(name))).status.conditions[0].reason;
  await until("it is suspended", async () => (await reason()) === "Suspended");
}

const child = (namespace, name, options, kind = CONFIG_MAPS) => ({
  object: { ...kind, metadata: { namespace, name } },
  ...options,
});

async function parent(namespace, name, children) {
  const metadata = { namespace, name, labels: { parent: "true" } };
  await cluster.apply({ ...CONFIG_MAPS, metadata, data: { orders: order({ children }) } });
  for (const { object, cluster: where } of children) {
    const marks = async () => Object.values((await (where ? edge : cluster).get(object)).metadata.annotations);
    await until("the child is made", async () => (await marks()).some((mark) => mark.includes(`${namespace}/${name}`)));
  }
  return { ...CONFIG_MAPS, namespace, name };
}

const exists = async (name) => Boolean(await cluster.get({ ...CONFIG_MAPS, namespace: "away", name }));

/** By each child's name: its result if it has one, else its state, and the cause. */
async function states(plugin, options) {
  const { children, errors } = await childrenOf(plugin, { kubeconfig: cluster.kubeconfig, note() {}, ...options });
  assert.equal(errors, []);
  const textOf = (row) => (row.result ? [row.result, row.message] : [row.state, row.reason]).filter(Boolean).join(": ");
  return Object.fromEntries(children.map((row) => [row.name, textOf(row)]));
}

test("a removed Plugin's children are found, and deleted only after a yes; copied marks are passed over", async () => {
  await install("gone");
  const web = child("gone", "web", {}, DEPLOYMENTS);
  const template = { metadata: { labels: { a: "b" } }, spec: { containers: [{ name: "a", image: "a" }] } };
  web.object.spec = { selector: { matchLabels: { a: "b" } }, template };
  await parent("gone", "app", [web, child("away", "plain"), child("away", "precious", { onRemoval: "orphan" })]);
  const { metadata, spec } = await cluster.get(web.object);
  const ownerReferences = [{ ...DEPLOYMENTS, name: "web", uid: metadata.uid, controller: true }];
  const copy = { namespace: "gone", name: "web-1", annotations: metadata.annotations, ownerReferences };
  await cluster.create({
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: copy,
    spec: { ...spec, strategy: undefined },
  });

  const run = (flags, input) =>
    reconcilium(["children", "gone", "--kubeconfig", cluster.kubeconfig, ...flags], { input });
  assert.fixture(
    (await run([])).stdout,
    `CHILD                     OWNER                STATE
ConfigMap away/plain      ConfigMap gone/app   Owned
ConfigMap away/precious   ConfigMap gone/app   Owned
Deployment gone/web       ConfigMap gone/app   Owned
`,
  );
  assert.equal(await states("gone", { action: "delete" }), {});

  await cluster.delete(pluginRef("gone"));
  const [unanswered, declined] = [await run(["--delete"]), await run(["--delete"], "n\n")];
  assert.equal([unanswered.code, declined.code, await exists("plain")], [2, 1, true]);
  assert.match(declined.stderr, /Orphaned: its plugin was removed[^]*Delete 2 objects\?/);
  const { code, stdout } = await run(["--delete", "-o", "json"], "y\n");
  const results = JSON.parse(stdout).map(({ name, result }) => `${name} ${result}`);
  assert.equal([code, results], [0, ["plain deleted", "precious kept", "web deleted"]]);
  assert.equal([await exists("plain"), await exists("precious")], [false, true]);

  await run(["--release", "--yes"]);
  const released = await cluster.get(child("away", "precious").object);
  assert.equal([Object.keys(released.metadata.annotations), await states("gone")], [["reconcilium.dev/released"], {}]);
});

test("--delete keeps what is restored, shared with a living owner, orphaned on purpose, or holds any of those", async () => {
  await install("doubts");
  const shared = child("away", "shared", { shared: true });
  const both = child("away", "both", { shared: true });
  await parent("doubts", "living", [shared]);
  const dead = [
    await parent("doubts", "second", [both]),
    await parent("doubts", "first", [
      ...[shared, both, child("away", "restored"), child("doubts", "cascaded")],
      ...[
        child(undefined, "home", { onRemoval: "delete" }, NAMESPACES),
        child("home", "inner", { onRemoval: "orphan" }),
      ],
    ]),
  ];
  await suspend("doubts");
  for (const owner of dead) await cluster.delete(owner);
  await cluster.patch(child("doubts", "cascaded").object, { metadata: { ownerReferences: null } });
  const backup = await cluster.get(child("away", "restored").object);
  await cluster.delete(backup);
  await cluster.create({
    ...backup,
    metadata: { namespace: "away", name: "restored", annotations: backup.metadata.annotations },
  });

  assert.equal(await states("doubts", { action: "delete" }), {
    both: "deleted",
    cascaded: "kept: its owner reference was removed, as --cascade=orphan does",
    home: "kept: that would delete ConfigMap home/inner too",
    inner: "kept: its plan said that it is never to be deleted",
    restored: "kept: its mark alone is no proof that the plugin made it",
    shared: 'kept: it is shared with doubts/living of plugin "doubts"',
  });
  await states("doubts", { action: "release" });
  assert.equal(await states("doubts"), { shared: "Owned" });
});

test("a child whose owner comes back, or that changes, while the question stands is not deleted", async () => {
  await install("races");
  const owners = [
    await parent("races", "returns", [child("away", "claimed")]),
    await parent("races", "leaves", [child("away", "edited")]),
  ];
  await suspend("races");
  for (const owner of owners) await cluster.delete(owner);
  const confirm = async () => {
    await cluster.create({ ...CONFIG_MAPS, metadata: { namespace: "races", name: "returns" } });
    return cluster.patch(child("away", "edited").object, { data: { a: "b" } });
  };
  assert.equal(await states("races", { action: "delete", confirm }), {
    edited: "failed: it has changed since it was listed",
  });
  assert.equal([await exists("claimed"), await exists("edited")], [true, true]);
});

test("a Namespace stays if a child in it changes while the question stands", async () => {
  await install("nested");
  const inner = child("nest", "egg");
  const owner = await parent("nested", "app", [child(undefined, "nest", { onRemoval: "delete" }, NAMESPACES), inner]);
  await suspend("nested");
  await cluster.delete(owner);
  const confirm = () => cluster.patch(inner.object, { data: { a: "b" } });
  assert.equal(await states("nested", { action: "delete", confirm }), {
    egg: "failed: it has changed since it was listed",
    nest: "kept: that would delete ConfigMap nest/egg too",
  });
});

test("a Namespace stays for a user who cannot see all that it holds", async () => {
  await install("blind");
  const inner = child("unseen", "precious", { onRemoval: "orphan" }, SECRETS);
  await parent("blind", "app", [child(undefined, "unseen", { onRemoval: "delete" }, NAMESPACES), inner]);
  await cluster.delete(pluginRef("blind"));
  const [apiGroup, metadata] = ["rbac.authorization.k8s.io", { name: "narrow" }];
  const rules = [{ apiGroups: ["*"], resources: ["namespaces", "plugins"], verbs: ["get", "list", "delete"] }];
  await cluster.create({ apiVersion: `${apiGroup}/v1`, kind: "ClusterRole", metadata, rules });
  await cluster.create({
    apiVersion: `${apiGroup}/v1`,
    kind: "ClusterRoleBinding",
    metadata,
    roleRef: { apiGroup, kind: "ClusterRole", ...metadata },
    subjects: [{ apiGroup, kind: "User", ...metadata }],
  });
  const narrow = { kubeconfig: cluster.kubeconfigFor("narrow") };
  await until("the role counts", async () => (await states("blind", narrow)).unseen);
  assert.equal(await states("blind", { ...narrow, action: "delete" }), {
    unseen: "kept: it may hold children of a kind that could not be listed",
  });
});

test("the manifest of a held version in the host's files makes no orphans", async () => {
  await cluster.namespace("held");
  const folder = scratchFolder();
  const write = (reconcilers, owns) =>
    writePlugins([{ name: "held", module: obedient({ reconcilers, owns }), maxDeletions: 0 }], folder);
  const files = [write(reconcilersIn("held"), [CONFIG_MAPS])];
  const second = await startHost({ kubeconfig: cluster.kubeconfig, files });
  const record = { ...CONFIG_MAPS, namespace: "default", name: "reconcilium.holds.held" };
  await parent("held", "app", [child("away", "running")])
    .then(() => until("its version is recorded", () => cluster.get(record)))
    .finally(() => second.stop());
  const notes = [];
  const options = { files, note: (text) => notes.push(text) };
  assert.equal([await states("held", options), notes], [{ running: "Owned" }, []]);
  write(reconcilersIn("held"), [SECRETS]);
  assert.equal(await states("held", options), { running: "Owned" });
  assert.match(notes.join(), "not the version that last ran");
});

test("an upgrade that drops a kind from `owns`, or is for another kind, leaves orphans", async () => {
  await install("moved");
  await parent("moved", "app", [child("away", "map"), child("away", "secret", {}, SECRETS)]);
  const becomes = (expected) =>
    until("the states change", async () => (assert.equal(await states("moved"), expected), true));
  await install("moved", { owns: [CONFIG_MAPS] }, { approval: "Never" });
  await becomes({ map: "Owned", secret: "Orphaned: it is now outside `owns`" });
  await install("moved", { reconcilers: reconcilersIn("moved", SECRETS) });
  const orphaned = "Orphaned: its reconciler is now for Secret";
  await becomes({ map: orphaned, secret: orphaned });
});

test("children on a second cluster are listed, and left alone from a cluster that cannot see their owners", async () => {
  const clusters = [{ name: "edge", kubeconfig: edge.kubeconfig }];
  await install("far", { owns: [{ ...CONFIG_MAPS, cluster: "edge" }] }, { clusters: ["edge"] });
  await parent("far", "app", [child("default", "remote", { cluster: "edge" })]);
  assert.equal(await states("far", { clusters }), { remote: "Owned" });
  const notes = [];
  await states("far", { note: (text) => notes.push(text) });
  assert.match(notes.join(), "give --cluster edge=PATH");

  const onEdge = { kubeconfig: edge.kubeconfig };
  assert.match((await states("far", onEdge)).remote, "Unknown: its owner is on another cluster");
  assert.equal(await states("far", { ...onEdge, action: "delete" }), {});
  const swapped = { ...onEdge, clusters: [{ name: "hub", kubeconfig: cluster.kubeconfig }] };
  assert.match((await states("far", swapped)).remote, "Unknown: the installation default/cluster may still run");

  await cluster.delete(pluginRef("far"));
  assert.equal(await states("far", { clusters, action: "delete" }), { remote: "deleted" });
});

test("the children of a host that runs files are not orphans for want of a Plugin resource", async () => {
  await cluster.namespace("files");
  const plugins = [{ name: "files", module: obedient({ reconcilers: reconcilersIn("files"), owns: [CONFIG_MAPS] }) }];
  const files = [writePlugins(plugins)];
  const second = await startHost({ kubeconfig: cluster.kubeconfig, files });
  await parent("files", "app", [child("away", "filed")]).finally(() => second.stop());
  assert.match((await states("files")).filed, /^Unknown: .* give that host's -f files, or --assume-removed/);
  assert.equal(await states("files", { files }), { filed: "Owned" });
  assert.equal(await states("files", { assumeRemoved: true }), {
    filed: "Orphaned: its plugin is taken to be removed",
  });

  // With no record of the version that ran, the files are believed.
  await cluster.delete({ ...CONFIG_MAPS, namespace: "default", name: "reconcilium.holds.files" });
  const renamed = [{ ...reconcilersIn("files")[0], name: "renamed" }];
  const moved = { files: [writePlugins([{ name: "files", module: obedient({ reconcilers: renamed }) }])] };
  assert.match((await states("files", moved)).filed, /^Unknown: .* give its --namespace/);
  assert.match((await states("files", { ...moved, namespace: "default" })).filed, /^Orphaned: .* reconciler "main"/);

  const notes = [];
  await childrenOf("files", { kubeconfig: cluster.kubeconfigFor("reader"), files, note: (text) => notes.push(text) });
  assert.match(
    notes.join("\n"),
    /cannot tell which version runs: .*forbidden[^]*could not list .* so any children among them are missing/,
  );
});

test.run();
