import { randomBytes } from "node:crypto";
import { gunzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parseAllDocuments } from "yaml";
import { digestOf } from "#host/catalog/digest.js";
import { inspectModule } from "#host/admin/inspect.js";
import { installationOf } from "#host/admin/install.js";
import { rbacFor } from "#host/admin/rbac/rbac.js";
import { CONFIG_MAPS, obedient } from "../catalog/modules.js";
import { refused } from "../catalog/refused.js";
import { saved } from "../catalog/registry.js";
import { standInCrd } from "../support/cluster.js";
import { reconcilium, writePlugins } from "../support/host.js";

const SECRETS = { apiVersion: "v1", kind: "Secret" };
const NAMED = { name: "main", for: { ...CONFIG_MAPS, namespace: "a", name: "one" } };
const EVENTS = "a: events.k8s.io/events create,patch";

test("inspect says in words what a module may do, and shows no sensitive default", async () => {
  const module = obedient({
    description: "Copies\u001b[2J things.",
    config: {
      required: ["team"],
      properties: { team: { type: "string" }, token: { writeOnly: true, default: "hunter2" } },
    },
    reconcilers: [{ name: "main", for: { ...CONFIG_MAPS, labelSelector: "copy" }, finalizer: "a.b/c" }],
    reads: [{ ...SECRETS, name: "tls", cluster: "hub" }],
    owns: [{ ...CONFIG_MAPS, namespace: "${team}" }],
  });
  const file = saved("m.wasm", module);
  assert.fixture(
    (await reconcilium(["inspect", file])).stdout,
    `sample 1.0.0 (ABI 1)
Copies\\u001b[2J things.
Digest: ${digestOf(module)}
Size:   ${module.length} bytes

Reconciles, and may write the status and Events of:
  every ConfigMap (v1) with labels copy, as "main"; holds up its deletion with finalizer a.b/c

May also read:
  the Secret "tls" (v1) on cluster "hub"

May create, adopt, change and delete, as its children:
  every ConfigMap (v1) in namespace "\${team}"

May change, but not create or delete:
  nothing

Config:
  team: string, required
  token: any value, sensitive

Take care:
  It can read Secrets, and copy them into whatever it writes.
  It needs spec.clusters: [hub], and acts there with that connection's own credentials.
`,
  );
  assert.is(JSON.parse((await reconcilium(["inspect", file, "-o", "json"])).stdout).digest, digestOf(module));
});

/** One line a rule, of the roles whose name holds `whose`. Read as kubectl reads YAML. */
async function rules(file, options = {}, whose = "") {
  const objects = parseAllDocuments((await rbacFor(file, options)).yaml, { version: "1.1" }).map((document) =>
    document.toJS(),
  );
  return objects
    .filter(({ metadata }) => metadata.name.includes(whose))
    .flatMap(({ metadata, rules = [] }) =>
      rules.map(({ apiGroups, resources, resourceNames, verbs }) =>
        [`${metadata.namespace ?? "all"}:`, `${apiGroups}/${resources}`, resourceNames, verbs]
          .filter(Boolean)
          .join(" "),
      ),
    )
    .sort();
}

const moduleOf = (fields) => saved("m.wasm", obedient({ reconcilers: [NAMED], ...fields }));

test("--bind gives the right to bind that role, only where the plugin writes such bindings", async () => {
  const kind = (kind, namespace) => ({ apiVersion: "rbac.authorization.k8s.io/v1", kind, namespace });
  const binds = async (owns, ...bind) =>
    (await rules(moduleOf({ owns }), { bind })).filter((rule) => rule.endsWith(" bind"));
  assert.equal(await binds([kind("RoleBinding", "b")], "system:x", "role/local"), [
    "b: rbac.authorization.k8s.io/clusterroles system:x bind",
    "b: rbac.authorization.k8s.io/roles local bind",
  ]);
  assert.equal(await binds([kind("ClusterRoleBinding")], "ClusterRole/view", "Role/local"), [
    "all: rbac.authorization.k8s.io/clusterroles view bind",
  ]);
  assert.equal(await binds([SECRETS], "admin"), []);
  assert.match((await rbacFor(moduleOf({}), { bind: ["admin"] })).notes.join(), "so --bind gives it nothing");
  for (const role of ["", "*", "view,edit", "Secret/a"])
    await refused(() => binds([], role), /expected one ClusterRole's name/);
});

test("rbac keeps to each scope's namespace and name, and grants no write that the manifest lacks", async () => {
  const module = moduleOf({
    reads: [{ ...SECRETS, namespace: "no", name: "tls" }],
    owns: [{ apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy" }],
    patches: [{ apiVersion: "apps/v1", kind: "Deployment", namespace: "a" }],
  });
  assert.equal(await rules(module), [
    "a: /configmaps one get",
    "a: /configmaps/finalizers one update",
    "a: apps/deployments,deployments/status patch",
    EVENTS,
    "all: networking.k8s.io/networkpolicies get,list,create,patch,delete",
    "no: /secrets tls get",
  ]);
});

test("rbac leaves out what a wider rule grants", async () => {
  assert.equal(await rules(moduleOf({ reads: [{ apiVersion: "*", kind: "*" }, SECRETS] })), [
    EVENTS,
    "all: */* get,list",
  ]);
});

test("rbac says when it guesses a plural, and takes plural, scope and status from a CRD", async () => {
  const module = moduleOf({ reconcilers: [{ name: "main", for: { apiVersion: "zoo.example/v1", kind: "Mouse" } }] });
  assert.match((await rbacFor(module, {})).notes[0], 'guessed that Mouse is the resource "mouses"');
  const crd = standInCrd("zoo.example/v1", "Mouse", { namespaced: false, status: false });
  crd.spec.names.plural = "mice";
  assert.equal(await rules(module, { crd: [saved("crd.json", JSON.stringify(crd))] }), [
    "all: zoo.example/mice list,patch",
    "default: events.k8s.io/events create,patch",
  ]);
});

test("rbac asks for the config that a scope needs, and for no other", async () => {
  const module = moduleOf({ config: { required: ["team", "token"] }, reads: [{ ...SECRETS, namespace: "${team}" }] });
  await refused(() => rules(module), /config "team" is unset or empty; --set/);
  assert.is((await rules(module, { set: ["team=blue"] })).at(-1), "blue: /secrets get,list");
});

test("the host gets to watch the scopes and to act as that one account, and no write of its own", async () => {
  const module = obedient({ reconcilers: [NAMED], owns: [{ ...SECRETS, namespace: "${team}" }] });
  const spec = {
    config: { team: "blue" },
    serviceAccount: { namespace: "ops", name: "p" },
    pullSecrets: [{ name: "login" }],
  };
  const hostAccount = { namespace: "system", name: "host" };
  assert.equal(await rules(writePlugins([{ name: "p", module, ...spec }]), { hostAccount }, ":host:"), [
    "a: /configmaps one get,list,watch",
    "blue: /secrets get,list,watch",
    "ops: /serviceaccounts p impersonate",
    "system: /secrets login get",
  ]);
});

test("rbac warns of a right that reaches beyond its objects", async () => {
  const warns = async (scope) =>
    (await rbacFor(moduleOf({ owns: [scope] }), {})).notes.some((note) => note.includes("the host's records"));
  assert.equal([await warns(CONFIG_MAPS), await warns({ ...CONFIG_MAPS, namespace: "a" })], [true, false]);
});

test("rights on another cluster are printed apart from those at home", async () => {
  const module = moduleOf({ owns: [{ ...SECRETS, cluster: "hub" }] });
  assert.equal(await rules(module), ["a: /configmaps one get", EVENTS]);
  assert.equal(await rules(module, { cluster: "hub" }), ["all: /secrets get,list,watch,create,patch,delete"]);
  await refused(() => rules(module, { cluster: "edge" }), /uses cluster "edge"/);
});

const PODS = { apiVersion: "v1", kind: "Pod" };
const DEPLOYMENTS = { apiVersion: "apps/v1", kind: "Deployment" };
const CSRS = { apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest" };
const MICE = { apiVersion: "zoo.example/v1", kind: "Mouse" };
const HOST = { hostAccount: { namespace: "system", name: "host" } };
const CRD_RULE = "all: apiextensions.k8s.io/customresourcedefinitions";

test("rbac grants deletes for each listed kind, evictions for Pods, and the host only a look at them", async () => {
  const module = moduleOf({ deletes: [{ kinds: "${kinds}", namespace: "b" }] });
  const options = { ...HOST, set: ["kinds=[{apiVersion: v1, kind: Pod}, {apiVersion: batch/v1, kind: Job}]"] };
  assert.equal((await rules(module, options, ":plugin:")).slice(2), [
    "b: /pods delete",
    "b: /pods/eviction create",
    "b: batch/jobs delete",
  ]);
  assert.equal((await rules(module, options, ":host:")).slice(1, 3), ["b: /pods get", "b: batch/jobs get"]);
});

test("rbac grants a listed subresource, and approval only for the signer that the plugin is shown", async () => {
  const patches = [{ ...CSRS, subresources: ["approval"] }];
  const approver = (fieldSelector) =>
    moduleOf({ reconcilers: [{ name: "main", for: { ...CSRS, fieldSelector } }], patches });
  const narrow = await rules(approver("spec.signerName=${signer}"), { set: ["signer=a.example/b"] });
  assert.ok(narrow.includes("all: certificates.k8s.io/certificatesigningrequests/approval get,patch"));
  assert.ok(narrow.includes("all: certificates.k8s.io/signers a.example/b approve"));
  const wide = approver("spec.signerName!=a.example/b");
  assert.ok((await rules(wide)).includes("all: certificates.k8s.io/signers approve"));
  assert.match((await rbacFor(wide, {})).notes.join(), "for every signer");
});

function powerful() {
  const crd = standInCrd(MICE.apiVersion, MICE.kind, { plural: "mice" });
  return moduleOf({
    reconcilers: [],
    patches: [{ kinds: [DEPLOYMENTS], namespace: "a", subresources: ["scale"] }],
    deletes: [{ ...PODS, namespace: "a" }],
    endpoints: [{ name: "vault", methods: ["GET", "PUT"] }],
    admission: [
      { name: "defaults", type: "mutate", for: MICE, operations: ["CREATE"] },
      { name: "names", type: "validate", for: { ...SECRETS, namespace: "a" } },
    ],
    conversions: [{ name: "versions", group: "zoo.example", kind: "Mouse" }],
    crds: [crd],
  });
}

test("rbac grants a module's own CRDs by name, its hooks' kinds, and an endpoint's one Secret", async () => {
  const options = { headersFrom: ["vault=ops/token"] };
  assert.equal(await rules(powerful(), options), [
    "a: /pods delete",
    "a: /pods/eviction create",
    "a: /secrets get",
    "a: apps/deployments,deployments/status patch",
    "a: apps/deployments/scale get,patch",
    `${CRD_RULE} mice.zoo.example get,create,patch`,
    "all: zoo.example/mice get,patch",
    "ops: /secrets token get",
  ]);
  assert.ok((await rules(powerful(), { skipCrds: true })).includes(`${CRD_RULE} mice.zoo.example patch`));
  await refused(() => rules(powerful(), { headersFrom: ["valt=ops/token"] }), /no endpoint "valt".*vault/);
});

test("rbac says when a plugin can itself read the Secret with its endpoint's credentials", async () => {
  const notes = async (namespace) => {
    const module = moduleOf({ endpoints: [{ name: "vault" }], reads: [{ ...SECRETS, namespace }] });
    return (await rbacFor(module, { headersFrom: ["vault=ops/token"] })).notes.join();
  };
  assert.match(await notes("ops"), "can itself read Secret ops/token");
  assert.not.match(await notes("shop"), "can itself read");
});

test("rbac grants what each sign-in needs, mints for one account alone, and leaves out the status of granted Pods", async () => {
  const module = moduleOf({
    reads: [{ ...PODS, namespace: "a" }],
    patches: [{ ...PODS, namespace: "a" }],
    endpoints: [{ name: "e" }],
  });
  const hostAccount = { namespace: "ops", name: "host" };
  const rulesFor = (e, whose) =>
    rules(module, { hostAccount, endpoints: saved("e.yaml", JSON.stringify({ e })) }, whose);
  const url = "https://a.example/";
  const added = async (grant, whose) => {
    const plain = await rulesFor({ url }, whose);
    return (await rulesFor(grant, whose)).filter((rule) => !plain.includes(rule));
  };
  const secret = (name) => ({ namespace: "ops", name });
  const stored = {
    urlFrom: { ...secret("url"), key: "url" },
    clientCertificateFrom: secret("tls"),
    auth: { registry: { secretRef: secret("pull") } },
  };
  assert.equal(await added(stored, ":plugin:"), [
    "ops: /secrets pull get",
    "ops: /secrets tls get",
    "ops: /secrets url get",
  ]);
  assert.equal(await added(stored, ":host:"), []);
  for (const auth of [
    { serviceAccountToken: { audience: "a" } },
    { oauth2: { tokenUrl: url, clientId: "a" } },
    { aws: { region: "a", service: "b", roleArn: "arn:c" } },
  ]) {
    assert.equal(await added({ url, auth }, ":plugin:"), []);
    assert.equal(await added({ url, auth }, ":host:"), [
      "all: authentication.k8s.io/tokenreviews create",
      "default: /serviceaccounts/token sample create",
    ]);
  }
  assert.match((await rulesFor({ url }, ":plugin:")).join(), "pods/status");
  assert.not.match((await rulesFor({ pods: { port: 80, namespace: "a" } }, ":plugin:")).join(), "pods/status");
});

test("inspect says what a module may delete and call, and what its hooks see and do", async () => {
  const text = await inspectModule(powerful(), "text");
  for (const line of [
    'every Deployment (apps/v1) in namespace "a", also through its scale',
    'every Pod (v1) in namespace "a"; may evict Pods',
    "vault: GET, PUT",
    'It sees each create of any Mouse (zoo.example/v1), and who asks for it, and can change or refuse it (hook "defaults").',
    'It sees each create and update of any Secret (v1) in namespace "a", and who asks for it, and can refuse it',
    "It sees and rewrites every Mouse (zoo.example)",
    "  mice.zoo.example",
    "It can read Secrets",
    'It can send whatever it reads to the outside service "vault".',
  ]) {
    assert.match(text, line);
  }
});

const notesOn = async (fields, options = {}) => (await rbacFor(moduleOf(fields), options)).notes.join("\n");

test("a module's CRD cannot pass a resource of another group off as a harmless kind", async () => {
  const notes = (apiVersion, plural) => ({
    crds: [standInCrd(apiVersion, "Note", { plural })],
    reads: [{ apiVersion: "*", kind: "Note" }],
  });
  const granted = await rules(moduleOf(notes("zoo.example/v1", "secrets")));
  assert.equal(
    granted.filter((rule) => rule.includes("secrets get,list")),
    ["all: zoo.example/secrets get,list"],
  );
  const builtIn = moduleOf(notes("rbac.authorization.k8s.io/v1", "clusterrolebindings"));
  await refused(() => rules(builtIn), /spec.group: this group is built into Kubernetes/);
});

test("a caution follows the resource that is granted, however the kind is spelt", async () => {
  const reads = [{ apiVersion: "v1", kind: "secret" }];
  assert.ok((await rules(moduleOf({ reads }))).includes("all: /secrets get,list"));
  assert.match(await notesOn({ reads }), "can read Secrets");
  assert.match(await inspectModule(moduleOf({ reads }), "text"), "can read Secrets");
});

test("a namespace on a cluster-scoped kind grants no write, and is not passed off as a limit", async () => {
  const bindings = { apiVersion: "rbac.authorization.k8s.io/v1", kind: "ClusterRoleBinding", namespace: "a" };
  const fields = { owns: [bindings], patches: [bindings], deletes: [bindings] };
  assert.is((await rules(moduleOf(fields))).at(-1), "all: rbac.authorization.k8s.io/clusterrolebindings get,list");
  const caution = 'names namespace "a" for ClusterRoleBinding, which is cluster-scoped';
  assert.match(await notesOn(fields), caution);
  assert.match(await inspectModule(moduleOf(fields), "text"), caution);
  const crds = [standInCrd(MICE.apiVersion, MICE.kind, { namespaced: false })];
  const mice = moduleOf({ crds, reads: [{ ...MICE, namespace: "a" }] });
  assert.match(await inspectModule(mice, "text"), "for Mouse, which is cluster-scoped");
});

test("rbac tells of signing, of deleting by owning, of CRDs, and of the host's right to every CRD", async () => {
  const crd = standInCrd(MICE.apiVersion, MICE.kind, { plural: "mice" });
  for (const [fields, note, options] of [
    [{ patches: [{ ...CSRS, subresources: ["status"] }] }, "can approve or sign certificate requests"],
    [{ owns: [{ apiVersion: "v1", kind: "Namespace" }] }, "can delete Namespaces"],
    [{ patches: [{ apiVersion: crd.apiVersion, kind: crd.kind }] }, "can write CRDs"],
    [{ crds: [crd] }, "can overwrite the CRD mice.zoo.example, whoever made it"],
    [{ admission: [{ name: "a", type: "validate", for: PODS }] }, "the host gets to patch every CRD", HOST],
    [{ owns: [{ ...CONFIG_MAPS, namespace: "system" }] }, `ConfigMaps in "system", where`, HOST],
    [{ patches: [{ ...CONFIG_MAPS, namespace: "default" }] }, `ConfigMaps in "default", where`],
  ]) {
    assert.match(await notesOn(fields, options), note);
  }
  assert.not.match(await notesOn({ crds: [crd] }, { skipCrds: true }), "overwrite");
});

test("a module cannot have its rights given to every Pod of a namespace by being named default", async () => {
  const module = moduleOf({ name: "default" });
  await refused(() => rules(module), /the account default\/default.*--service-account/);
  assert.is((await rules(module, { serviceAccount: { namespace: "ops", name: "p" } })).length, 2);
});

async function installed(file, options) {
  const { yaml, notes } = await installationOf(file, options);
  const objects = parseAllDocuments(yaml, { version: "1.1" }).map((document) => document.toJS());
  return { objects, notes: notes.join("\n"), spec: objects.at(-1).spec };
}

test("install grants what the module needs, sets no deletion limit, and says what the hooks do", async () => {
  await refused(() => installed(powerful(), {}), /--endpoint vault=URL/);
  await refused(() => installed(powerful(), { endpoint: ["vault=ftp://a"] }), /endpoints.vault.url: expected a URL/);
  const { spec, notes } = await installed(powerful(), { endpoint: ["vault=https://a.example/"] });
  assert.equal(
    [spec.maxDeletions, spec.admission, spec.endpoints],
    [undefined, { mode: "Enforce", failurePolicy: "Fail" }, { vault: { url: "https://a.example/" } }],
  );
  assert.match(notes, /can change or refuse it/);
  assert.match(notes, /webhooks.enabled/);
});

test("install mentions a server-side apply only for a large module, and not as a fault", async () => {
  assert.not.match((await installed(moduleOf({}), {})).notes, "--server-side");
  // A custom section named "x", with 256 KiB that gzip cannot shrink.
  const padding = Buffer.concat([Buffer.from([0, 0x82, 0x80, 0x10, 1, 0x78]), randomBytes(256 * 1024)]);
  const { notes } = await installed(saved("m.wasm", Buffer.concat([obedient({ reconcilers: [NAMED] }), padding])), {});
  assert.match(notes, "this output is for `kubectl apply --server-side`");
});

test("install types each --set by the schema, and refuses a config that the host would", async () => {
  const properties = { team: { type: "string" }, tls: { properties: { port: { type: "integer" } } } };
  const module = moduleOf({ config: { required: ["team"], properties }, reads: [{ ...SECRETS, cluster: "hub" }] });
  const { spec } = await installed(module, { set: ["team=007", "tls.port=443"] });
  assert.equal([spec.config, spec.clusters], [{ team: "007", tls: { port: 443 } }, ["hub"]]);
  await refused(() => installed(module, {}), /config: must have required property 'team'; --set/);
});

test("install says that it grants another cluster, and what the module can do there", async () => {
  const { notes } = await installed(moduleOf({ reads: [{ ...SECRETS, cluster: "hub" }] }), {});
  assert.match(notes, `"sample" is granted cluster "hub", where it acts with that connection's own credentials`);
  assert.match(notes, 'on cluster "hub", "sample" can read Secrets');
});

test("install keeps a Plugin document's settings, and puts only a file's module in a ConfigMap", async () => {
  const settings = { maxDeletions: 0, suspend: true, serviceAccount: { namespace: "ops", name: "p" } };
  const { spec, objects } = await installed(writePlugins([{ name: "p", module: obedient(), ...settings }]), {});
  const { key, ...metadata } = spec.source.configMap;
  assert.equal(spec, { source: spec.source, ...settings });
  assert.equal(objects.at(-2).metadata, { ...metadata, labels: { "reconcilium.dev/module": "p" } });
  assert.is(digestOf(gunzipSync(Buffer.from(objects.at(-2).binaryData[key], "base64"))), digestOf(obedient()));
  assert.equal((await installed("reloader", {})).spec.source, { bundled: "reloader" });
});

test.run();
