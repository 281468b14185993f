// Pauses, refused writes and lost replies, at the worst moments.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { definitionOf } from "../../support/engine.js";
import {
  A,
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  configMap,
  NAMESPACE,
  obey,
  SECRET,
  siteOf,
  stopAll,
  WIDGET,
} from "./site.js";

test.after.each(stopAll);
const onHub = { ...WIDGET, cluster: "hub" };
const withPlan = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });
const space = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete" };
const endpoints = [{ name: "dns", methods: ["DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
const mock =
  (sent) =>
  async ({ method, body }) => (sent.push(`${method} ${body ?? ""}`), { status: 204, headers: {}, body: Buffer.of() });
const DELETE = { name: "d", endpoint: "dns", method: "DELETE", path: "/records" };
const label = (server, name, labels) =>
  server.patch({ ...WIDGET, namespace: "default", name }, { metadata: { labels } });
async function approve(site) {
  site.run.engine.holds("p").configure({ approvals: [site.run.engine.holds("p").problem.held.token] });
  await site.wait(30_000);
}

for (const pauses of [false, true]) {
  test(`a held delete by name outlasts ${pauses ? "a pause of its owner" : "a wait"}`, async () => {
    const site = await siteOf({ for: { ...WIDGET, labelSelector: "!paused" }, deletes: [WIDGET] }, () => ({}));
    await site.put("a", {});
    const next = ({ metadata: { name } }) => ({ deletes: [{ target: { ...WIDGET, name } }] });
    await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
    assert.equal([site.names(WIDGET), site.held()?.length], [["late"], 1], "set-up");
    if (pauses) label(site.server, "late", { paused: "yes" });
    await site.wait(2000);
    label(site.server, "late", { paused: null });
    await site.wait(2000);
    assert.equal(site.names(WIDGET), ["late"]);
  });
  test(`a held DELETE request outlasts ${pauses ? "a pause of its owner" : "a wait"}`, async () => {
    const sent = [];
    const site = await siteOf({ for: { ...WIDGET, labelSelector: "!paused" }, endpoints }, () => ({}), {
      http: mock(sent),
    });
    await site.put("a", {});
    const next = ({ metadata: { name } }) => ({ requests: [{ ...DELETE, body: name }] });
    await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
    await site.wait(2000);
    assert.equal([sent, site.held()?.length], [["DELETE a"], 1], "set-up");
    if (pauses) label(site.server, "late", { paused: "yes" });
    await site.wait(2000);
    label(site.server, "late", { paused: null });
    await site.wait(2000);
    assert.equal(sent, ["DELETE a"]);
  });
}

test("an approved Namespace waits while its claims cannot be listed", async () => {
  const site = await siteOf({ for: onHub, owns: [NAMESPACE, CLAIM] }, obey, { hub: true });
  await site.put("a", { children: [space, claim("data", "team")] });
  await site.run.stop();
  site.replaceHub();
  site.faults.denied = [{ resource: "persistentvolumeclaims" }];
  await site.start();
  await site.wait(30_000);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]], "set-up");
  if (site.run.engine.holds("p").problem) await approve(site);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
});

test("an approved Namespace waits for a child in it that cannot be deleted", async () => {
  const site = await siteOf({ for: onHub, owns: [NAMESPACE, CONFIG_MAP] }, obey, { hub: true });
  await site.put("a", { children: [space, cm("x", "team")] });
  site.replaceHub();
  await site.wait(30_000);
  site.faults.failing = [{ verb: "delete", resource: "configmaps", code: 403, message: "protected by policy" }];
  await approve(site);
  assert.equal([site.names(NAMESPACE), site.names(CONFIG_MAP)], [["team"], ["x"]]);
});

test("a token for one DELETE does not approve a later one with another body", async () => {
  const sent = [];
  const site = await siteOf({ endpoints }, () => ({}), { http: mock(sent) });
  await site.put("a", { ids: ["old"] });
  const next = (it) => ({ requests: obey(it).ids.map((id) => ({ ...DELETE, name: id, body: id })) });
  await site.upgradeWithLate(site.version(next), () => site.put("a", { ids: ["old", "live"] }));
  await site.wait(5000);
  assert.equal(sent, ["DELETE old"]);
});

for (const sameUid of [true, false])
  for (const how of ["has errors", "writes a status"])
    test(`a restored owner's drop is held, where its first plan ${how} and it has ${sameUid ? "its UID" : "a new UID"}`, async () => {
      const [x, y] = [cm("x", "default"), cm("y", "default")];
      const settings = { ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "settings" };
      const reconcile = (it, { read }) => {
        if (how === "writes a status")
          return { status: { seen: true }, children: it.status?.seen && obey(it).old ? [x] : [x, y] };
        const [found] = read(settings).items;
        return found ? { children: found.data.y ? [x, y] : [x] } : { children: [x, y], errors: ["no settings"] };
      };
      const site = await siteOf(
        { for: onHub, reads: [{ ...CONFIG_MAP, cluster: "hub" }], owns: [CONFIG_MAP] },
        reconcile,
        { hub: true },
      );
      for (let i = 0; i < 20; i++) site.hub.create(configMap(`c${i}`, {}, { namespace: "default" }));
      site.hub.create(configMap("settings", { y: "1" }, { namespace: "default" }));
      await site.put("a", {});
      assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
      await site.run.stop();
      site.replaceHub([withPlan({ old: true })], sameUid ? site.hub.get(A).metadata.uid : undefined);
      await site.start();
      await site.wait(5000);
      site.hub.create(configMap("settings", { other: "1" }, { namespace: "default" }));
      await site.wait(5000);
      assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
    });

for (const refuses of [false, true])
  test(`an edit long after a restore is ordinary work, where ${refuses ? "another child's update is refused" : "all is well"}`, async () => {
    const [x, z] = [cm("x", "default"), cm("z", "default")];
    const site = await siteOf({ for: onHub, owns: [CONFIG_MAP] }, obey, { hub: true });
    for (let i = 0; i < 50; i++) site.hub.create(configMap(`c${i}`, {}, { namespace: "default" }));
    await site.put("a", { children: [x] });
    if (refuses) site.faults.failing = [{ verb: "update", name: "x", code: 422 }];
    site.replaceHub([withPlan({ children: [x] })], site.hub.get(A).metadata.uid);
    await site.wait(600_000);
    await site.put("a", { children: [x, z] });
    await site.wait(600_000);
    await site.put("a", { children: [x] });
    await site.wait(5000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
  });

test("the old child waits, where its replacement is adopted and its content refused", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [cm("x")] });
  const other = site.server.create({ ...SECRET, metadata: { name: "o", namespace: "default" } });
  const ownerReferences = [{ ...SECRET, name: "o", uid: other.metadata.uid }];
  site.server.create({
    ...CONFIG_MAP,
    metadata: { name: "y", namespace: "default", ownerReferences },
    immutable: true,
    data: { a: "0" },
  });
  await site.put("a", { children: [{ ...cm("y"), adopt: true }] });
  assert.match(String(site.run.last("a").errors), /immutable/, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

for (const lands of [false, true])
  test(`the plugin's own patch is no edit of an unrehearsed owner, where ${lands ? "its reply is lost" : "it is answered"}`, async () => {
    const flag = { ...SECRET, namespace: "kube-system", name: "flag" };
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET], patches: [WIDGET] }, () => ({
      children: [cm("x")],
    }));
    await site.put("a", {});
    if (lands) site.faults.failing = [{ verb: "update", resource: "widgets", code: 500, lands: true, times: 1 }];
    const patches = [{ target: { ...WIDGET, name: "a" }, type: "merge", body: { spec: { size: 1 } } }];
    await site.upgrade(site.version((_, { read }) => (read(flag).items.length ? { children: [] } : { patches })));
    await site.wait(5000);
    assert.is(site.server.get(A).spec.size, 1, "set-up");
    site.server.create({ ...SECRET, metadata: { namespace: "kube-system", name: "flag" } });
    await site.wait(5000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

test("a generated Secret that was released and taken back still stays when it is dropped", async () => {
  const site = await siteOf({ owns: [SECRET, CONFIG_MAP] }, obey);
  const object = { ...SECRET, metadata: { name: "s" }, stringData: { user: "u" } };
  await site.put("a", { children: [{ object, generate: { password: {} }, onRemoval: "orphan" }] });
  await site.put("a", { children: [] });
  await site.put("a", { children: [{ object }] });
  await site.put("a", { children: [] });
  assert.equal(site.names(SECRET), ["s"]);
});

test("an upgrade is held that drops a child once it has annotated its owner", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP], patches: [WIDGET] }, () => ({ children: [cm("x")] }));
  await site.put("a", {});
  const patches = [
    { target: { ...WIDGET, name: "a" }, type: "merge", body: { metadata: { annotations: { migrated: "1" } } } },
  ];
  await site.upgrade(
    site.version(({ metadata }) =>
      metadata.annotations?.migrated ? { children: [] } : { children: [cm("x")], patches },
    ),
  );
  await site.wait(5000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

test("--cascade=orphan while the host is down leaves a child whose sibling lost its reference", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.server.create({ ...NAMESPACE, metadata: { name: "team" } });
  await site.put("a", { children: [cm("x"), cm("y", "team")] });
  await site.run.stop();
  site.server.delete(A, { propagationPolicy: "Orphan" });
  await site.start();
  await site.wait(5000);
  assert.equal(site.names(CONFIG_MAP).sort(), ["x", "y"]);
});

test("an upgrade's DELETE is held for an owner that was paused during the rehearsal", async () => {
  const sent = [];
  const children = [cm("x")];
  const scopes = { for: { ...WIDGET, labelSelector: "!paused" }, owns: [CONFIG_MAP], endpoints };
  const site = await siteOf(scopes, () => ({ children }), { http: mock(sent) });
  await site.put("a", {});
  label(site.server, "a", { paused: "yes" });
  await site.wait(2000);
  assert.is(await site.upgrade(site.version(() => ({ children, requests: [DELETE] }))), undefined, "set-up");
  await site.wait(2000);
  label(site.server, "a", { paused: null });
  await site.wait(2000);
  assert.equal(sent, []);
});

for (const refuses of [false, true]) {
  const how = refuses ? "a child's update is refused" : "all is well";
  async function restored() {
    const site = await siteOf({ for: onHub, owns: [CONFIG_MAP] }, obey, { hub: true });
    const x = (a) => ({ object: { ...configMap("x", { a }, { namespace: "default" }), immutable: true } });
    await site.put("a", { children: [x("new")] });
    await site.put("b", { children: [cm("y", "default")] });
    site.replaceHub();
    await site.wait(30_000);
    assert.is(site.held().length, 2, "set-up");
    await site.put("a", { children: [x(refuses ? "old" : "new")] });
    await site.wait(30_000);
    return site;
  }
  test(`a hold ends once all owners are restored, where ${how}`, async () => {
    const site = await restored();
    await site.put("b", { children: [cm("y", "default")] });
    await site.wait(600_000);
    assert.equal(site.held(), undefined);
  });
  test(`an old approval does not cover the next loss of the hub, where ${how}`, async () => {
    const site = await restored();
    await approve(site);
    await site.wait(600_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined], "set-up");
    site.replaceHub();
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });
}

test("a held child outlasts an upgrade, a restart and an edit", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [cm("x")] }));
  await site.put("a", {});
  await site.upgrade(site.version((it) => (obey(it).n ? { children: [] } : { errors: ["down"] })));
  await site.upgrade(site.version(({ metadata }) => (metadata.labels?.up ? { children: [] } : { errors: ["down"] })));
  label(site.server, "a", { up: "1" });
  await site.wait(6000);
  await site.upgrade(site.version(() => ({ children: [] })));
  await site.run.stop();
  await site.start();
  await site.put("a", { n: 1 });
  assert.equal([site.names(CONFIG_MAP), site.held()?.length], [["x"], 1]);
});

test("a restored owner's finalizer comes off while its predecessor's Namespace is held", async () => {
  const site = await siteOf({ for: onHub, owns: [NAMESPACE, CONFIG_MAP], finalizer: "example.com/f" }, obey, {
    hub: true,
  });
  await site.put("a", { children: [space, cm("x", "team")] });
  site.replaceHub([withPlan({ children: [] })]);
  await site.wait(30_000);
  site.hub.delete(A);
  await site.wait(30_000);
  assert.equal([site.hub.list(WIDGET).length, site.names(NAMESPACE), site.names(CONFIG_MAP)], [0, ["team"], ["x"]]);
});

test("the old child waits, where its replacement is adopted from a removed plugin and its content refused", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  const frozen = { ...configMap("new", { a: "0" }, { namespace: "default" }), immutable: true };
  const earlier = ({ metadata }) => ({ children: metadata.name === "b" ? [{ object: frozen }] : [] });
  site.run.engine.install(definitionOf({ name: "q", for: WIDGET, owns: [CONFIG_MAP] }, earlier));
  await site.put("b", { children: [] });
  await site.run.engine.remove("q");
  await site.put("a", { children: [cm("old")] });
  await site.put("a", { children: [{ ...cm("new"), adopt: true }] });
  assert.equal(site.server.get(frozen).data, { a: "0" }, "set-up");
  assert.ok(site.has("old"), "old was deleted");
});

test.run();
