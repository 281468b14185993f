// `diff` for each power of a plan, against what a host then does under only the rights that `install` printed.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse, parseAllDocuments } from "yaml";
import { runPreview } from "#host/admin/diff/diff.js";
import { formatPreview } from "#host/admin/diff/text.js";
import { installationOf } from "#host/admin/install.js";
import { withManifest } from "#host/catalog/manifest.js";
import { kubectl } from "../catalog/kubectl.js";
import { CONFIG_MAPS, manifest, obedient, order } from "../catalog/modules.js";
import { saved, serve } from "../catalog/registry.js";
import { standInCrd, startCluster } from "../support/cluster.js";
import { launch, reconcilium, startHost, writePlugins } from "../support/host.js";
import { until } from "../support/until.js";
import { scripted } from "../support/wat.js";

const PODS = { apiVersion: "v1", kind: "Pod" };
const SECRETS = { apiVersion: "v1", kind: "Secret" };
const DEPLOYMENTS = { apiVersion: "apps/v1", kind: "Deployment" };
const POD_SPEC = { containers: [{ name: "a", image: "a" }], automountServiceAccountToken: false };

let cluster, service;
const received = [];

test.before(async () => {
  service = await serve((request, response) => (received.push(request.url), response.end()));
  cluster = await startCluster({ audit: true });
  await cluster.installCrds([parse((await reconcilium(["crd"])).stdout)]);
});
test.after(() => (service.stop(), cluster?.stop()));

const reconcilersIn = (namespace) => [{ name: "main", for: { ...CONFIG_MAPS, namespace, labelSelector: "parent" } }];
const ordering = (namespace, name, plan, kind = CONFIG_MAPS) =>
  cluster.apply({
    ...kind,
    metadata: { namespace, name, labels: { parent: "true" }, annotations: { a: order(plan) } },
  });
const targetOf = ({ apiVersion, kind, metadata: { namespace, name, uid } }) => ({
  apiVersion,
  kind,
  namespace,
  name,
  uid,
});

async function diff(plugin, options) {
  const preview = await runPreview(
    { kubeconfig: cluster.kubeconfig, files: [writePlugins([plugin])], ...options },
    () => {},
  );
  return { ...preview, text: formatPreview(preview) };
}

test("diff shows deletes, evictions, subresources, recreations, requests and warnings, and sends none", async () => {
  const namespace = await cluster.namespace("powers");
  const metadata = (name) => ({ namespace, name });
  await cluster.create({ apiVersion: "v1", kind: "ServiceAccount", metadata: metadata("default") });
  const stale = await cluster.create({ ...CONFIG_MAPS, metadata: metadata("stale") });
  const typo = await cluster.create({ ...CONFIG_MAPS, metadata: metadata("typo") });
  const pod = await cluster.create({ ...PODS, metadata: metadata("pod"), spec: POD_SPEC });
  const template = { metadata: { labels: { a: "b" } }, spec: POD_SPEC };
  const spec = { replicas: 3, selector: { matchLabels: { a: "b" } }, template };
  const web = await cluster.create({ ...DEPLOYMENTS, metadata: metadata("web"), spec });
  const module = obedient({
    reconcilers: reconcilersIn(namespace),
    owns: [
      { ...CONFIG_MAPS, namespace },
      { ...SECRETS, namespace },
    ],
    patches: [
      { ...DEPLOYMENTS, namespace, subresources: ["scale"] },
      { ...CONFIG_MAPS, namespace },
    ],
    deletes: [{ kinds: [CONFIG_MAPS, PODS], namespace }],
    endpoints: [{ name: "vault", methods: ["PUT"] }],
  });
  const plugin = { name: "powers", module, endpoints: { vault: { url: `http://${service.host}/` } } };
  const fixed = (value) => ({
    object: { ...CONFIG_MAPS, metadata: metadata("fixed"), immutable: true, data: { value } },
    recreate: true,
  });
  await ordering(namespace, "app", { children: [fixed("one")] });
  const host = await startHost({ kubeconfig: cluster.kubeconfig, plugins: [plugin] });
  await until("the child is made", () => cluster.get(fixed().object)).finally(() => host.stop());

  await ordering(namespace, "app", {
    children: [fixed("two"), { object: { ...SECRETS, metadata: metadata("login") }, generate: { password: {} } }],
    patches: [
      { target: targetOf(web), type: "merge", subresource: "scale", body: { spec: { replicas: 1 } } },
      { target: targetOf(typo), type: "merge", body: { dtaa: { a: "b" } } },
    ],
    deletes: [{ target: targetOf(stale) }, { target: targetOf(pod), evict: true }],
    requests: [{ name: "register", endpoint: "vault", method: "PUT", path: "/apps/a", body: "hunter2" }],
  });
  const since = await cluster.auditMark();
  const { text, totals, errors } = await diff({ ...plugin, config: { edited: true }, maxDeletions: 2 });
  assert.equal([errors, totals], [[], { create: 2, change: 2, delete: 3 }]);
  for (const part of [
    /^- delete ConfigMap powers\/stale /m,
    /^- evict Pod powers\/pod /m,
    /^- recreate ConfigMap powers\/fixed .*\n.*data/m,
    /^~ scale of Deployment powers\/web .*\n +~ .spec.replicas: 3 → 1$/m,
    /^ +\+ .data.password: "\[masked\]"$/m,
    /^> PUT \/apps\/a to endpoint vault .*\n +\[masked\]$/m,
    /^warning: .*unknown field "dtaa"/m,
    /^powers would be held: it would delete 3 objects/m,
  ]) {
    assert.match(text, part, text);
  }
  assert.match((await diff(plugin, { showSecrets: true })).text, "hunter2");
  assert.equal([await cluster.writes({ since }), received], [[], []]);
});

test("diff shows a delete that follows a child which a dry run cannot make", async () => {
  const namespace = await cluster.namespace("mover");
  const original = await cluster.create({ ...CONFIG_MAPS, metadata: { namespace, name: "original" } });
  const NAMESPACES = { apiVersion: "v1", kind: "Namespace" };
  await ordering(namespace, "app", {
    children: [
      { object: { ...NAMESPACES, metadata: { name: "archive" } } },
      { object: { ...CONFIG_MAPS, metadata: { namespace: "archive", name: "copy" } } },
    ],
    deletes: [{ target: targetOf(original) }],
  });
  const module = obedient({
    reconcilers: reconcilersIn(namespace),
    owns: [NAMESPACES, CONFIG_MAPS],
    deletes: [{ ...CONFIG_MAPS, namespace }],
  });
  const { totals, errors } = await diff({ name: "mover", module });
  assert.equal([errors, totals], [[], { create: 2, change: 0, delete: 1 }]);
});

test("what install prints runs a module, and diff gives the token with which its upgrade is then held", async () => {
  const namespace = await cluster.namespace("held");
  const build = (version) =>
    obedient({ reconcilers: reconcilersIn(namespace), owns: [{ ...CONFIG_MAPS, namespace }] }, version);
  const children = ["a", "b"].map((name) => ({ object: { ...CONFIG_MAPS, metadata: { name: `${name}-@` } } }));
  await ordering(namespace, "app", { children });
  async function install(module) {
    const flags = ["--name=held", "--service-account=held/plugin", "--max-deletions=1"];
    const { stdout: input } = await reconcilium(["install", saved("m.wasm", module), ...flags]);
    const kubectl = ["--kubeconfig", cluster.kubeconfigFor("admin"), "apply", "-f", "-"];
    const { code, stderr } = await launch(cluster.plane.binaries.kubectl, kubectl, { input }).exited;
    assert.is(code, 0, stderr);
    return parseAllDocuments(input).at(-1).toJS();
  }
  const plugin = await install(build("1"));
  const args = ["--inspect=0", `--namespace=${await cluster.namespace("host")}`];
  const host = await startHost({ kubeconfig: cluster.kubeconfig, args });
  const exists = (name) => cluster.get({ ...CONFIG_MAPS, namespace, name });
  try {
    await until("the first version has run", async () => (await exists("a-1")) && exists("b-1"));
    await until("it is ready", async () => (await cluster.get(plugin)).status.conditions?.[0].status === "True");
    const { held, text } = await diff({ ...plugin.spec, source: undefined, name: "held", module: build("2") });
    assert.match(text, `held would be held: it would delete 2 objects, and its limit is 1.`);
    assert.equal((await diff({ name: "held", module: build("2"), approval: "Never" }, { maxDeletions: 2 })).held, []);

    await install(build("2"));
    const { token } = await until("the upgrade is held", async () => (await cluster.get(plugin)).status.held);
    assert.is(token, held[0].token);
    const { origin, hash } = new URL((await host.logged(/"message":"inspector"/)).url);
    const headers = { authorization: `Bearer ${hash.replace("#token=", "")}` };
    const { plugins } = await (await fetch(`${origin}/api/plugins`, { headers })).json();
    assert.equal([plugins[0].status.reason, plugins[0].status.held.token], ["UpgradeHeld", token]);
    await cluster.patch(plugin, { metadata: { annotations: { "reconcilium.dev/approve": token } } });
    await until("the second version has run", async () => (await exists("a-2")) && !(await exists("a-1")));
  } finally {
    await host.stop();
  }

  // Only an upgrade is held for a delete by name, so diff must find the host's record, with no flag.
  const other = await cluster.create({ ...CONFIG_MAPS, metadata: { namespace, name: "other" } });
  await ordering(namespace, "app", { children, deletes: [{ target: targetOf(other) }] });
  const scopes = [{ ...CONFIG_MAPS, namespace }];
  const module = obedient({ reconcilers: reconcilersIn(namespace), owns: scopes, deletes: scopes }, "2");
  assert.match((await diff({ name: "held", module })).text, "held would be held: it would delete 1 object");
  await cluster.delete(plugin);
});

test("a plugin binds the roles that --bind names, and no other", async () => {
  const namespace = await cluster.namespace("binder");
  const group = "rbac.authorization.k8s.io";
  const BINDINGS = { apiVersion: `${group}/v1`, kind: "RoleBinding" };
  const rules = [{ apiGroups: [""], resources: ["secrets"], verbs: ["get"] }];
  await cluster.create({ ...BINDINGS, kind: "Role", metadata: { namespace, name: "local" }, rules });
  const binding = (kind, name) => ({
    ...BINDINGS,
    metadata: { namespace, name },
    roleRef: { apiGroup: group, kind, name },
    subjects: [{ kind: "User", name: "ada" }],
  });
  const bindings = [
    binding("ClusterRole", "system:node"),
    binding("Role", "local"),
    binding("ClusterRole", "cluster-admin"),
  ];
  await ordering(namespace, "app", { children: bindings.map((object) => ({ object })) });
  const module = saved(
    "m.wasm",
    obedient({ reconcilers: reconcilersIn(namespace), owns: [{ ...BINDINGS, namespace }] }),
  );
  const flags = ["--name=binder", "--bind", "system:node", "--bind", "Role/local"];
  const { stdout, stderr } = await reconcilium(["install", module, ...flags]);
  assert.match(stderr, 'may give the rights of system:node to anyone, itself included, in namespace "binder"');
  await kubectl(cluster, ["apply", "-f-"], stdout);
  const host = await startHost({ kubeconfig: cluster.kubeconfig });
  try {
    await host.logged(/cannot apply RoleBinding.*cluster-admin.*--bind ROLE/);
    const made = await Promise.all(bindings.map((each) => cluster.get(each)));
    assert.equal(made.map(Boolean), [true, true, false]);
  } finally {
    await host.stop();
  }
});

test("kubectl reads each text that install prints as that text", async () => {
  const document = "---\u2028apiVersion: v1\u2028kind: Secret\u2028metadata: {name: extra}";
  const texts = ["0o17", "0X1F", "1e3", "no", "Y", "~", "<<", "=", "", " a", "a\u0085b", "a\u007f\ufffe", "é😀"];
  for (const text of [...texts, `a\nb\u2028${document}`, `${"a".repeat(50)}\n \n\tb \n`]) {
    const config = { [text]: { list: [text], text } };
    const { yaml } = await installationOf(writePlugins([{ name: "p", module: obedient(), config }]), {});
    const plugin = yaml.split("\n---\n").at(-1);
    const read = await kubectl(cluster, ["label", "--local", "-f-", "a=b", "-o", "json"], plugin);
    assert.equal(JSON.parse(read).spec.config, config);
  }
});

test("diff lists the live objects that a rule would deny or change, in the namespaces that it covers", async () => {
  await Promise.all([cluster.namespace("ruled", { rules: "on" }), cluster.namespace("free")]);
  for (const namespace of ["ruled", "free"]) await ordering(namespace, "bad", { deny: "no owner" });
  await ordering("ruled", "good", {});
  const secret = await cluster.create({
    ...SECRETS,
    metadata: { namespace: "ruled", name: "key" },
    data: { a: "b2xkZXI=" },
  });
  const hook = (name, type, kind) => ({ name, type, for: { ...kind, labelSelector: "parent" } });
  const admission = { namespaceSelector: { matchLabels: { rules: "on" } } };
  const validating = obedient({ reconcilers: [], admission: [hook("check", "validate", CONFIG_MAPS)] });
  const denied = await diff({ name: "rules", module: validating, admission });
  assert.fixture(
    denied.text,
    `x deny ConfigMap ruled/bad  (rules, hook check, if it were written now)
    no owner

0 objects planned, 2 shown to hooks: admission would deny 1`,
  );

  const object = { ...secret, metadata: { ...secret.metadata, managedFields: undefined }, data: { a: "bmV3ZXI=" } };
  const mutating = withManifest(
    scripted({ object }),
    manifest({ reconcilers: [], admission: [{ name: "fill", type: "mutate", for: SECRETS }] }),
  );
  const { text } = await diff({ name: "rules", module: mutating, admission });
  assert.match(text, /^~ mutate Secret ruled\/key .*\n +~ .data.a: "\[masked\]" → "\[masked\]"$/m);
});

test("diff shows a module's CRD, and takes it for no error that its kind is not served yet", async () => {
  const kind = { apiVersion: "zoo.example/v1", kind: "Owl" };
  const crd = standInCrd(kind.apiVersion, kind.kind);
  const plugin = (definition) => ({
    name: "owls",
    module: obedient({ reconcilers: [{ name: "main", for: kind }], crds: [definition] }),
  });
  const first = await diff(plugin(crd));
  assert.equal([first.errors, await cluster.get(crd)], [[], undefined]);
  assert.match(first.text, "+ create CustomResourceDefinition owls.zoo.example  (owls)");
  await cluster.installCrds([crd]);
  assert.equal((await diff(plugin(crd))).writes, []);
  crd.spec.names.shortNames = ["ow"];
  assert.match((await diff(plugin(crd))).text, '+ .spec.names.shortNames: ["ow"]');
});

test.run();
