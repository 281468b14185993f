import * as assert from "uvu/assert";
import { reconcilium } from "../support/host.js";
import { until } from "../support/until.js";
import { hook, withHooks } from "./definitions.js";
import { cluster, CRD, grant, HOST_NAMESPACE, refusalOf, registrations, twoVersionCrd } from "./setup.js";
import {
  becomes,
  hostSuite,
  install,
  namespace,
  noneLeft,
  run,
  SECRET,
  start,
  stop,
  unregisterAll,
} from "./one-host.js";

export const test = hostSuite("conversion");

test("a new version of a CRD is never served unconverted, and no CRD is taken from another webhook", async () => {
  const crd = twoVersionCrd("Gizmo");
  const [V1, V2] = ["v1", "v2"].map((version) => ({
    apiVersion: `hooks.example.com/${version}`,
    kind: "Gizmo",
    namespace,
  }));
  const foreign = {
    strategy: "Webhook",
    webhook: { clientConfig: { url: `${cluster.server}/other` }, conversionReviewVersions: ["v1"] },
  };
  await cluster.installCrds([
    { ...crd, spec: { ...crd.spec, versions: crd.spec.versions.slice(0, 1), conversion: foreign } },
  ]);
  const size = 2n ** 62n + 1n;
  await cluster.create({ ...V1, namespace: undefined, metadata: { namespace, name: "a" }, spec: { size } });
  await start();
  const conversions = [{ name: "gizmo", group: "hooks.example.com", kind: "Gizmo" }];
  const seen = new Set();
  const answer = (object, { to }) => {
    const { size, replicas } = object.spec ?? {};
    if (to) return { object: { ...object, spec: object.spec && { size: replicas, replicas: size } } };
    seen.add(replicas);
    return {};
  };
  run.install({ name: "gizmos", for: V2, conversions, crds: [crd] }, answer);
  await until("it is refused", () => run.engine.health("gizmos").message.includes("has a conversion webhook already"));
  assert.is((await cluster.get(crd)).spec.versions.length, 1);
  await cluster.patch(crd, { metadata: { annotations: { "reconcilium.dev/converted-by": "gizmos" } } });
  await becomes("gizmos", "Ready");
  await run.settled();
  assert.equal([...seen], [size]);

  run.install({ name: "second", reconcilers: [], conversions }, answer);
  assert.match((await becomes("second", "Unavailable")).message, 'is converted by plugin "gizmos"');
  await Promise.all(["second", "gizmos"].map((name) => run.engine.remove(name)));
  await noneLeft();

  // What its cache listed before the conversion was registered lacks the field.
  await cluster.patch(crd, [{ op: "replace", path: "/spec/versions/1/served", value: true }], { type: "json" });
  await until("it is served unconverted", async () => (await cluster.list(V2))[0].spec.replicas === undefined);
  run.install({ name: "bystander", for: V2 }, () => ({}));
  await run.settled();
  seen.clear();
  await install({ name: "gizmos", for: V2, conversions }, answer);
  await run.settled();
  assert.equal([...seen], [size]);
  await stop();
  await cluster.delete({ ...CRD, name: crd.metadata.name });
});

/** A plugin that converts a kind, and gives its objects a label. */
function converting(kind) {
  const [V1, V2] = ["v1", "v2"].map((version) => ({ apiVersion: `hooks.example.com/${version}`, kind }));
  const crd = twoVersionCrd(kind);
  const conversions = [{ name: "convert", group: "hooks.example.com", kind }];
  const answer = (object, { to }) => {
    const { size, replicas } = object.spec ?? {};
    if (to) return { object: { ...object, spec: object.spec && { size: replicas, replicas: size } } };
    return { object: { ...object, metadata: { ...object.metadata, labels: { defaulted: "yes" } } } };
  };
  const plugin = withHooks("things", [hook("defaults", "mutate", V1)], { conversions, crds: [crd] });
  const path = (version) => `/apis/hooks.example.com/${version}/namespaces/${namespace}/${crd.spec.names.plural}`;
  const served = async () => (await cluster.get(crd)).spec.versions.flatMap((it) => (it.served ? it.name : []));
  return { V1, V2, crd, plugin, answer, path, served };
}

test("a kind is served only with its conversion and its hooks, from the first install to the second", async () => {
  const { V1, V2, crd, plugin, answer, path, served } = converting("Thing");
  let count = 0;
  // By apply, since the server holds a POST back while its CRD is new.
  async function create(name = `a${count++}`) {
    const body = { ...V2, metadata: { name }, spec: { replicas: 3 } };
    const contentType = "application/apply-patch+yaml";
    return (await cluster.request("PATCH", `${path("v2")}/${name}?fieldManager=m`, { body, contentType })).status;
  }
  const stored = async () => (await cluster.request("GET", path("v1"))).body.items;
  /** Gives the objects that were made meanwhile. */
  async function amidWrites(change) {
    const [first, writes] = [count, []];
    const timer = setInterval(() => writes.push(create()), 25);
    await change().finally(() => (clearInterval(timer), Promise.all(writes)));
    return (await stored()).filter(({ metadata }) => metadata.name.slice(1) >= first);
  }
  const isCut = ({ spec }) => spec.size !== 3;
  async function installAmidWrites() {
    const made = await amidWrites(async () => {
      await install(plugin, answer);
      assert.is(await create(), 201);
    });
    assert.equal(
      made.filter((object) => isCut(object) || !object.metadata.labels),
      [],
    );
  }
  await start();
  await installAmidWrites();

  const last = await amidWrites(async () => {
    await Promise.all([create(), run.engine.remove("things")]);
    await noneLeft();
    assert.equal(await served(), ["v1"]);
    await until("v2 has gone", async () => (await create()) === 404);
  });
  assert.equal(last.filter(isCut), []);
  const [first] = await stored();
  assert.is((await cluster.patch({ ...first, ...V1 }, { metadata: { labels: { a: "b" } } })).spec.size, 3);

  // A version that has lost its conversion by mistake, and changes the CRD.
  const renamed = { ...crd, spec: { ...crd.spec, names: { ...crd.spec.names, shortNames: ["th"] } } };
  await install({ ...plugin, conversions: undefined, crds: [renamed] }, answer);
  assert.equal([await served(), (await cluster.get(crd)).spec.names.shortNames], [["v1"], ["th"]]);
  await run.engine.remove("things");
  await noneLeft();

  await installAmidWrites();
  await stop();
  await cluster.delete(crd);
});

test("a new kind with no conversion waits for its hooks too, also while they lack a permission", async () => {
  const { crd, plugin, answer } = converting("Whatsit");
  crd.spec.versions.length = 1;
  const serviceAccount = { namespace, name: namespace };
  const allow = (...apiGroups) => grant(serviceAccount, [{ apiGroups, resources: ["*"], verbs: ["*"] }]);
  await allow("apiextensions.k8s.io");
  await start();
  run.install({ ...plugin, conversions: undefined, serviceAccount }, answer);
  await becomes("things", "Forbidden");
  assert.is(await cluster.get(crd), undefined);
  await allow("apiextensions.k8s.io", "hooks.example.com");
  await until("the CRD is there", () => cluster.get(crd));
  assert.equal(await registrations(), ["defaults.things.reconcilium.dev"]);
  await stop();
  await cluster.delete(crd);
});

test("objects that are stored in an older version are never read unconverted", async () => {
  const { V1, V2, crd, plugin, answer, served } = converting("Relic");
  await start({});
  await install(plugin, answer);
  const { metadata } = await cluster.create({ ...V1, metadata: { namespace, name: "a" }, spec: { size: 3 } });
  const versions = crd.spec.versions.map((version) => ({ ...version, storage: !version.storage }));
  await install({ ...plugin, crds: [{ ...crd, spec: { ...crd.spec, versions } }] }, answer);
  await run.engine.remove("things");
  await until("v1 is not served", async () => (await served()).join() === "v2");
  const label = () => refusalOf(cluster.patch({ ...V2, metadata }, { metadata: { labels: { a: "b" } } }));
  await until(
    "nothing converts it",
    async () => (await cluster.get({ ...V2, metadata }).catch(() => {})) === undefined,
  );
  assert.not.match(await label(), "it was allowed");
  await stop();
  assert.match((await unregisterAll()).join(), /relics.hooks.example.com: .*may still be stored as v1/);

  await start({});
  await install({ ...plugin, crds: undefined }, answer);
  assert.is((await cluster.get({ ...V2, metadata })).spec.replicas, 3);
  // As after a storage migration.
  await cluster.delete({ ...V2, metadata });
  await run.engine.remove("things");
  await cluster.patch(crd, { status: { storedVersions: ["v2"] } }, { subresource: "status" });
  await noneLeft();
  await cluster.delete(crd);
});

test("a host that stops stays registered, until `unregister` removes what it has left", async () => {
  await start({});
  const conversions = [{ name: "doodad", group: "hooks.example.com", kind: "Doodad" }];
  const crd = twoVersionCrd("Doodad");
  await install(
    withHooks("policy", [hook("a", "mutate"), hook("b", "validate")], { conversions, crds: [crd] }),
    () => ({}),
  );
  await stop();
  const unregister = (...flags) =>
    reconcilium(["unregister", "--kubeconfig", cluster.kubeconfig, "--namespace", ...flags]);
  assert.match((await unregister("default")).stdout, "has registered anything");
  assert.match((await unregister(HOST_NAMESPACE, "--dry-run")).stdout, crd.metadata.name);
  assert.is((await registrations()).length, 3);
  assert.is((await unregister(HOST_NAMESPACE)).code, 0);
  assert.equal([await registrations(), await cluster.get(SECRET)], [[], undefined]);
  assert.is((await cluster.get(crd)).spec.versions[1].served, false);
  await cluster.delete(crd);
});
