import { rootCertificates } from "node:tls";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { definePlugin } from "#host/catalog/definition.js";
import { limitsOf } from "#host/catalog/limits.js";
import { manifestOf, readManifestFile } from "#host/catalog/manifest.js";
import { parsePluginFile } from "#host/catalog/spec.js";
import { createInlineSandbox } from "#host/sandbox/inline.js";
import { withCustomSection } from "#host/sandbox/sections.js";
import { standInCrd } from "../support/cluster.js";
import { scripted } from "../support/wat.js";
import { CONFIG_MAPS, obedient } from "./modules.js";
import { refused } from "./refused.js";
import { saved, serve } from "./registry.js";

const sandbox = createInlineSandbox();
const define = (fields, settings) => definePlugin({ name: "p", bytes: obedient(fields), ...settings }, sandbox);
const reading = (scope) => ({ reads: [{ ...CONFIG_MAPS, ...scope }] });
const HEAD = "abi: 1\nname: a\nversion: 1.0.0\nreconcilers:\n  - name: r\n    for: {apiVersion: v1, kind: Pod}\n";
const read = (rest) => readManifestFile(saved("plugin.yaml", HEAD + rest));

test.after(() => sandbox.close());

test("a manifest's mistakes are refused at their line", async () => {
  await refused(() => read("    finaliser: a.b/c"), /plugin.yaml:7: .*did you mean "finalizer"/);
  await refused(() => read("    finalizer: cleanup"), /plugin.yaml:7: .*with a domain/);
  await refused(() => read("    singleton: true"), /plugin.yaml:6: .*put this scope under `reads`/);
  await refused(() => read("  - {name: s}"), /plugin.yaml:7: .*needs `for`, or else `singleton: true`/);
  await refused(() => read("  - {name: s, singleton: true, finalizer: a.b/c}"), /plugin.yaml:7: .*no object to put/);
  await refused(() => read("  - {name: r, for: {apiVersion: v1, kind: Node}}"), /:7: .*two reconcilers are named "r"/);
  await refused(
    () => read("owns:\n  - {apiVersion: v1, kind: Pod, labelSelector: 'a in'}"),
    /:8: owns\[0\].labelSelector/,
  );
  await refused(() => read("  - {name: s, for: {apiVersion: v1, kind: Pod, select: ['.a[']}}"), /:7: .*select\[0\]/);
  await refused(
    () => read("config:\n  properties:\n    a: {type: strin}"),
    /:9: config.properties.a.type: bad JSON Schema/,
  );
  await refused(() => read("config:\n  properties:\n    a: {writeonly: true}"), /:9: .*did you mean "writeOnly"/);
});

test("a namespace in `for` is refused for a kind that is known to have none", async () => {
  const [NAMESPACES, REGIONS] = [
    { apiVersion: "v1", kind: "Namespace" },
    { apiVersion: "a.example/v1", kind: "Region" },
  ];
  const reconciling = (scope) => ({ reconcilers: [{ name: "main", for: { ...scope, namespace: "team-a" } }] });
  const crds = [standInCrd(REGIONS.apiVersion, REGIONS.kind, { namespaced: false })];
  await refused(
    () => read("  - name: s\n    for:\n      apiVersion: v1\n      kind: Namespace\n      namespace: team-a"),
    /:11: reconcilers\[1\].for.namespace: Namespace is cluster-scoped/,
  );
  await refused(() => define({ ...reconciling(REGIONS), crds }), /Region is cluster-scoped/);
  const config = { kinds: [CONFIG_MAPS, NAMESPACES] };
  await refused(() => define(reconciling({ kinds: "${kinds}" }), { config }), /Namespace is cluster-scoped/);
  const admission = [{ name: "check", type: "validate", for: { ...NAMESPACES, namespace: "team-a" } }];
  await refused(() => define({ admission }), /admission\[0\].for.namespace: Namespace is cluster-scoped/);
  // The module's CRDs say nothing of another cluster, and in other scopes a namespace only ever narrows.
  await define({ ...reconciling({ ...REGIONS, cluster: "hub" }), crds }, { clusters: ["hub"] });
  await define(reading({ ...NAMESPACES, namespace: "team-a" }));
});

test("a module needs a manifest in JSON, for an ABI that the host has", async () => {
  await refused(() => manifestOf(scripted({})), /no manifest; `reconcilium pack`/);
  await refused(
    () => manifestOf(withCustomSection(scripted({}), "reconcilium.manifest", Buffer.from("{"))),
    /not JSON/,
  );
  await refused(() => manifestOf(obedient({ abi: 2 })), /abi: expected the number 1/);
  await refused(() => manifestOf(obedient({ reconcilers: [] })), /at least one reconciler/);
});

test("only apiVersion and kind may be a wildcard, and not in `for`", async () => {
  assert.is((await define(reading({ apiVersion: "*", kind: "*" }))).reads[0].kind, "*");
  for (const key of ["cluster", "namespace", "name"]) {
    await refused(() => define(reading({ [key]: "*" })), /cannot be "\*"/);
    await refused(() => define(reading({ [key]: "${a}" }), { config: { a: "*" }, clusters: ["*"] }), /cannot be "\*"/);
  }
  await refused(() => define({ reconcilers: [{ name: "r", for: { apiVersion: "v1", kind: "*" } }] }), /one kind/);
});

test("${key} takes its value from the config, defaults included", async () => {
  const config = { properties: { team: { default: "blue" } } };
  const scope = reading({ namespace: "team-${team}", labelSelector: "shard=${at.shard}" });
  const { reads } = await define({ config, ...scope }, { config: { at: { shard: 3 } } });
  assert.equal(reads, [{ ...CONFIG_MAPS, namespace: "team-blue", labelSelector: "shard=3" }]);
});

test("a ${key} that is unset, empty or unfit fails the load, and never widens the scope", async () => {
  const load = (config) => define(reading({ namespace: "${constructor}" }), { config });
  for (const config of [{}, { constructor: "" }, { constructor: null }]) {
    assert.is((await refused(() => load(config), /config "constructor" is unset or empty/)).reason, "InvalidConfig");
  }
  await refused(() => load({ constructor: ["a"] }), /must be text or a number/);
  await refused(() => load({ constructor: "a/b" }), /a namespace's name.*into "a\/b"/);
});

test("a scope's cluster must be granted by the Plugin", async () => {
  const { reason } = await refused(() => define(reading({ cluster: "hub" }), { clusters: ["edge"] }), /cluster "hub"/);
  assert.is(reason, "ClusterNotGranted");
  assert.is((await define(reading({ cluster: "hub" }), { clusters: ["hub"] })).reads[0].cluster, "hub");
});

test("defaults are filled in, long integers stay exact, and the given config is left alone", async () => {
  const properties = {
    a: { type: "integer" },
    b: { default: 2n ** 63n - 1n },
    c: { items: { properties: { d: { default: 1 } } } },
  };
  const given = { a: 2n ** 53n + 1n, c: [{}] };
  const { config } = await define({ config: { properties } }, { config: given });
  assert.equal(config, { a: 2n ** 53n + 1n, b: 2n ** 63n - 1n, c: [{ d: 1 }] });
  assert.equal(given.c, [{}]);
});

test("writeOnly values are found behind references, in lists and in maps", async () => {
  const secret = { $ref: "#/$defs/secret" };
  const properties = { list: { items: secret }, map: { additionalProperties: secret }, open: { writeOnly: false } };
  const given = { list: ["x"], map: { "a/b": "y" }, open: "z" };
  const { sensitiveConfig } = await define(
    { config: { $defs: { secret: { writeOnly: true } }, properties } },
    { config: given },
  );
  assert.equal(sensitiveConfig, [
    ["list", "0"],
    ["map", "a/b"],
  ]);
});

test("no error quotes a writeOnly value, or a key within one", async () => {
  const rules = [
    { type: "integer" },
    { type: "string", pattern: "^a$" },
    { enum: ["a"] },
    { additionalProperties: false, minLength: 99 },
  ];
  for (const rule of rules) {
    for (const token of ["hunter2", { hunter2: 1 }]) {
      const config = { properties: { token: { writeOnly: true, ...rule } } };
      assert.not.match(
        (await refused(() => define({ config }, { config: { token } }), /config.token: must/)).message,
        "hunter2",
      );
    }
  }
  const fields = { config: { properties: { token: { writeOnly: true } } }, ...reading({ name: "${token}" }) };
  assert.not.match(
    (await refused(() => define(fields, { config: { token: "hunter2" } }), /is writeOnly/)).message,
    "hunter2",
  );
});

const PLUGIN =
  "apiVersion: reconcilium.dev/v1alpha1\nkind: Plugin\nmetadata: {name: p}\nspec:\n  source: {file: m.wasm}\n";
const specs = (source) => parsePluginFile(Buffer.from(source), "in/p.yaml");

test("a misspelt config key gets its file, its line and the nearest right name", async () => {
  const config = { additionalProperties: false, required: ["replicas"], properties: { replicas: {} } };
  await refused(
    () => define({ config }, specs(`${PLUGIN}  config:\n    replica: 1`)[0]),
    /^in\/p.yaml:7: spec.config.replica: unknown key "replica"; did you mean "replicas"\?/,
  );
});

test("a schema may be in draft 7, and two may share an $id", async () => {
  for (const fallback of [1, 2]) {
    const properties = { pair: { items: [{ type: "string" }] }, n: { default: fallback } };
    const config = { $schema: "http://json-schema.org/draft-07/schema#", $id: "urn:x:same", properties };
    assert.is((await define({ config })).config.n, fallback);
    await refused(() => define({ config }, { config: { pair: [1] } }), /config.pair.0: must be string/);
  }
});

test("a schema's reference to another document is refused, not fetched", async () => {
  let requests = 0;
  const server = await serve((_request, response) => response.end(String(++requests)));
  const loading = refused(
    () => define({ config: { $ref: `http://${server.host}/schema` } }),
    /can't resolve reference/,
  );
  assert.is((await loading.finally(server.stop)).reason, "InvalidManifest");
  assert.is(requests, 0);
});

test("a schema that refers to itself for ever is refused", async () => {
  await refused(() => define({ config: { allOf: [{ $ref: "#" }] } }), /bad config schema/);
});

const PODS = { apiVersion: "v1", kind: "Pod" };
const JOBS = { apiVersion: "batch/v1", kind: "Job" };
const BY_KINDS = {
  reconcilers: [{ name: "any", for: { kinds: "${kinds}", labelSelector: "ttl" } }],
  deletes: [{ kinds: "${kinds}", namespace: "a" }],
  patches: [{ kinds: [JOBS], subresources: ["scale"] }],
};

test("`kinds` gives a scope and a reconciler for each kind, whose name outlasts its order and version", async () => {
  const { reconcilers, deletes, patches } = await define(BY_KINDS, { config: { kinds: [PODS, JOBS] } });
  assert.equal(reconcilers, [
    { name: "any/Pod", handler: "any", for: { ...PODS, labelSelector: "ttl" } },
    { name: "any/Job.batch", handler: "any", for: { ...JOBS, labelSelector: "ttl" } },
  ]);
  assert.equal(
    deletes,
    [PODS, JOBS].map((kind) => ({ ...kind, namespace: "a" })),
  );
  assert.equal(patches, [{ ...JOBS, subresources: ["scale"] }]);
  const later = await define(BY_KINDS, { config: { kinds: [{ ...JOBS, apiVersion: "batch/v2" }] } });
  assert.is(later.reconcilers[0].name, "any/Job.batch");
});

test("a config's bad `kinds` is refused at its line, and never widens a scope", async () => {
  const load = (kinds) => define(BY_KINDS, specs(`${PLUGIN}  config:\n    kinds: ${kinds}`)[0]);
  await refused(() => load(""), /config "kinds" is unset or empty/);
  await refused(() => load("[]"), /:6: spec.config: it lists no kinds/);
  await refused(() => load("Pod"), /:7: spec.config.kinds: expected a list/);
  await refused(() => load("\n    - {kind: Pod}"), /:8: spec.config.kinds\[0\]: "apiVersion" is missing/);
  await refused(() => load("[{apiVersion: v1, kind: '*'}]"), /kinds\[0\].kind: cannot be "\*"/);
  await refused(() => load("[{apiVersion: a/v1, kind: B}, {apiVersion: a/v2, kind: B}]"), /B.a is listed twice/);
  const kinds = Array.from({ length: 101 }, (_, i) => ({ apiVersion: "v1", kind: `K${i}` }));
  await refused(() => define(BY_KINDS, { config: { kinds } }), /at most 100 kinds/);
  const reads = Array(11).fill({ kinds: "${kinds}" });
  await refused(() => define({ reads }, { config: { kinds: kinds.slice(1) } }), /1100 scopes, and the limit is 1000/);
  const config = { properties: { kinds: { items: { properties: { kind: { writeOnly: true } } } } } };
  await refused(() => define({ ...BY_KINDS, config }, { config: { kinds: [PODS] } }), /is writeOnly/);
});

test("mistakes in deletes, subresources, endpoints and hooks are refused at their line", async () => {
  const hook = "{name: a, type: mutate, for: {apiVersion: v1, kind: Pod}";
  for (const [rest, message] of [
    ["deletes: [{kinds: [], kind: Pod}]", /or kinds, not both/],
    ["deletes: [{kinds: 'a${b}'}]", /expected a list of {apiVersion, kind}/],
    ["reads: [{apiVersion: v1, kind: Pod, subresources: [resize]}]", /unknown key "subresources"/],
    ["patches: [{apiVersion: v1, kind: Node, subresources: [proxy]}]", /"proxy" is not a part/],
    ["patches: [{apiVersion: v1, kind: Pod, subresources: [../x]}]", /expected a subresource/],
    ["endpoints: [{name: a, methods: [CONNECT]}]", /methods\[0\]: expected "GET"/],
    ["endpoints: [{name: a}, {name: a}]", /two endpoints are named "a"/],
    [`admission: [${hook}, operations: [DELETE]}]`, /no object to change/],
    [`admission: [${hook}, operations: []}]`, /at least one/],
    [
      "admission: [{name: a, type: validate, for: {kinds: [{apiVersion: coordination.k8s.io/v1, kind: Lease}]}}]",
      /no hook may be for Lease/,
    ],
    [`conversions: [{name: a, group: a.b, kind: C}]\nadmission: [${hook}}]`, /hook is named "a" too/],
    ["conversions: [{name: a, group: a.b, kind: C}, {name: b, group: a.b, kind: C}]", /C.a.b has two/],
  ]) {
    assert.match((await refused(() => read(rest), message)).message, /plugin.yaml:7: /);
  }
});

test("an endpoint takes its address from the spec, and is sensitive unless that says otherwise", async () => {
  const load = (endpoints) =>
    define({ endpoints: [{ name: "vault" }] }, specs(`${PLUGIN}  endpoints: ${endpoints}`)[0]);
  assert.equal((await load("{vault: {url: 'https://v.test/a/'}, spare: {url: 'http://s.test'}}")).endpoints, [
    { name: "vault", methods: ["GET"], sensitive: true, url: "https://v.test/a/" },
  ]);
  assert.is((await load("{vault: {url: 'https://v.test', sensitive: false}}")).endpoints[0].sensitive, false);
  assert.is((await refused(() => load("{}"), /:6: spec.endpoints: .*"vault"/)).reason, "EndpointNotGranted");
  await refused(() => load("{valt: {url: 'https://v.test'}}"), /endpoints.valt: .*did you mean "vault"/);
});

test("an endpoint's bad URL or CA is refused, and not quoted", async () => {
  for (const [fields, message] of [
    [{ url: "https://me:hunter2@v.test/" }, /url: .*credentials/],
    [{ url: "https://v.test/?key=hunter2" }, /url: .*query/],
    [{ url: "https://v.test/#" }, /url: .*fragment/],
    [{ url: "ftp://v.test/hunter2" }, /url: .*starts with https/],
    [{ url: "v.test:8200" }, /url: .*starts with https/],
    [{ url: "https:v.test" }, /url: .*starts with https/],
    [{ url: "https://v.test", auth: { oauth2: { tokenUrl: "https://me:hunter2@v.test" } } }, /tokenUrl: .*credentials/],
    [
      { url: "https://v.test", auth: { oauth2: { tokenUrl: "https://v.test" } } },
      /oauth2: give one of: secretRef, clientId/,
    ],
    [{ url: "https://v.test", auth: { aws: { region: "a", service: "b" } } }, /aws: give one of: secretRef, roleArn/],
    [{ url: "https://v.test", auth: { aws: { region: "other.test/", service: "b" } } }, /region: .*eu-west-1/],
    [{ url: "https://v.test", auth: { registry: {}, serviceAccountToken: { audience: "a" } } }, /auth: give only one/],
    [{ url: "https://v.test", auth: { serviceAccountToken: { audience: "" } } }, /audience: expected/],
    [{ url: "http://v.test", clientCertificateFrom: { namespace: "a", name: "b" } }, /clientCertificateFrom: .*https/],
    [{ pods: { port: 80 } }, /pods: "namespace" is missing/],
    [{ pods: { port: 80, namespace: "a" }, auth: { registry: {} } }, /auth.registry: .*needs a url/],
    [{ pods: { port: 65536, namespace: "a" } }, /port: .*65535/],
    [{ url: "https://v.test/a b" }, /url: .*a space/],
    [{ url: "https://v.test", caBundle: "aHVudGVyMg==" }, /caBundle: .*PEM/],
    [{ url: "http://v.test", caBundle: rootCertificates.slice(0, 2).join("\n") }, /caBundle: .*https/],
    [{ url: "https://v.test", caBundle: `${rootCertificates[0]}\n${rootCertificates[1].slice(0, 99)}` }, /PEM/],
  ]) {
    const error = await refused(() => specs(`${PLUGIN}  endpoints:\n    vault: ${JSON.stringify(fields)}`), message);
    assert.match(error.message, /^in\/p.yaml:7: spec.endpoints.vault\./);
    assert.not.match(error.message, "hunter2");
  }
});

test("an endpoint's grant is refused where the plugin's other powers make it useless or unsafe", async () => {
  const load = (fields, db) => define({ endpoints: [{ name: "db" }], ...fields }, { endpoints: { db }, admission: {} });
  const pods = { pods: { port: 8008, namespace: "db" } };
  await refused(
    () => load({}, { url: "https://v.test", auth: { serviceAccountToken: { audience: "v" } } }),
    /spec.serviceAccount must name one/,
  );
  await refused(() => load({ reads: [{ ...PODS, namespace: "web" }] }, pods), /`reads` has no Pods in namespace "db"/);
  const hook = { name: "inject", type: "mutate", for: PODS };
  await refused(() => load({ reads: [PODS], admission: [hook] }, pods), /hook "inject" may change a Pod/);
  const urlFrom = { namespace: "ops", name: "hook", key: "url" };
  const ofSecrets = (namespace) => ({ admission: [{ ...hook, for: { ...PODS, kind: "Secret", namespace } }] });
  await refused(() => load(ofSecrets("ops"), { urlFrom }), /hook "inject" may change the Secret/);
  await load(ofSecrets("shop"), { urlFrom });
  const { endpoints } = await load({ reads: [PODS], admission: [{ ...hook, operations: ["CREATE"] }] }, pods);
  assert.equal(endpoints[0].pods, pods.pods);
  await refused(
    () => specs(`${PLUGIN}  endpoints: {db: {url: "http://a", pods: {port: 1, namespace: a}}}`),
    /only one of: url, pods/,
  );
});

test("a module may hold only hooks, and admission needs the operator's grant", async () => {
  const fields = { reconcilers: undefined, admission: [{ name: "check", type: "validate", for: PODS }] };
  assert.is((await refused(() => define(fields), /^admission: .*hooks for Pod/)).reason, "AdmissionNotGranted");
  const { reconcilers, admission } = await define(fields, { admission: {} });
  const hooks = [{ ...fields.admission[0], operations: ["CREATE", "UPDATE"] }];
  assert.equal([reconcilers, admission], [[], { mode: "Enforce", failurePolicy: "Fail", hooks }]);
  await refused(() => specs(`${PLUGIN}  admission: {namespaceSelector: {team: a}}`), /:6: .*use matchLabels/);
});

const crdOf = (plural, description = "") => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: `${plural}.a.test` },
  spec: { group: "a.test", scope: "Cluster", names: { kind: "A", plural }, versions: [{ name: "v1", description }] },
});
const readCrds = (...documents) =>
  read(`crds: [${saved("crd.yaml", documents.map((document) => JSON.stringify(document)).join("\n---\n"))}]`);

test("CRD files become objects in the module, which may pass the limit on the rest of a manifest", async () => {
  const crds = [crdOf("as", "x".repeat(600_000)), crdOf("bs")];
  assert.equal((await readCrds(crds[0], { ...crds[1], status: {} })).crds, crds);
  assert.equal((await define({ crds })).crds, crds);
  assert.is((await define({ crds }, { crds: "Skip" })).crds, undefined);
  await refused(() => define({ crds, description: "x".repeat(270_000) }), /over 256 KiB/);
  await refused(() => define({ crds: [crdOf("as", "x".repeat(2 ** 22))] }), /over 4 MiB/);
  await refused(() => read(`description: ${"x".repeat(270_000)}`), /plugin.yaml: the manifest is over 256 KiB/);
});

test("a CRD's mistake is refused in its own file", async () => {
  await refused(() => read("crds: [absent.yaml]"), /plugin.yaml:7: crds\[0\]: .*absent.yaml/);
  await refused(() => readCrds(crdOf("as"), PODS), /crd.yaml:3: .*expected "CustomResourceDefinition"/);
  await refused(() => readCrds({ ...crdOf("as"), metadata: { name: "b" } }), /crd.yaml:1: .*expected "as.a.test"/);
  await refused(() => readCrds(crdOf("as"), crdOf("as")), /crd.yaml:3: .*defined twice/);
});

test("a module can neither put the host's marks on a CRD nor convert Plugins", async () => {
  for (const marks of [
    { labels: { "reconcilium.dev/webhooks": "ops" } },
    { annotations: { "owner.reconcilium.dev/0123": "{}" } },
  ]) {
    const marked = { ...crdOf("as"), metadata: { name: "as.a.test", ...marks } };
    await refused(() => readCrds(marked), /crd.yaml:1: .*keys under reconcilium.dev are the host's/);
  }
  await refused(() => read("conversions: [{name: a, group: reconcilium.dev, kind: plugin}]"), /the host's own kind/);
});

test("limits have defaults, take Kubernetes's units, and refuse what is unclear", async () => {
  assert.equal(limitsOf({}), { memoryBytes: 64 * 2 ** 20, timeMs: 2000 });
  assert.equal(limitsOf({ limits: { memory: "1.5Gi", time: "1m30s" } }), {
    memoryBytes: 1.5 * 2 ** 30,
    timeMs: 90_000,
  });
  for (const memory of [64, "64m", "64MB", "5Gi", "-1Mi", ["1Mi"]])
    await refused(() => limitsOf({ limits: { memory } }), /limits.memory/);
  for (const time of [2, "0s", "2 s", "1h", "", ["1s"]])
    await refused(() => limitsOf({ limits: { time } }), /limits.time/);
});

test("a module's path is relative to the document, and other kinds in the file are passed over", () => {
  const [spec, ...rest] = specs(`apiVersion: v1\nkind: ServiceAccount\n---\n${PLUGIN}`);
  assert.equal([spec.source, rest], [{ file: "in/m.wasm" }, []]);
});

test("a document that might be a mistyped Plugin is never passed over", async () => {
  await refused(() => specs(`${PLUGIN}---\n${PLUGIN.replace("Plugin", "Plugn")}`), /:8: kind: expected "Plugin"/);
  await refused(() => specs(PLUGIN.replace("reconcilium", "reconcilum")), /:1: apiVersion: expected/);
  await refused(
    () => specs(PLUGIN.replace("m.wasm", "m.wasm, bundled: b")),
    /:5: spec.source: expected exactly one of/,
  );
  await refused(() => specs(HEAD), /this is a module's manifest/);
  await refused(() => specs("apiVersion: v1\nkind: Pod"), /holds no Plugin/);
  await refused(() => specs(""), /is empty/);
});

test.run();
