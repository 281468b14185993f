import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { marksOf } from "../setup.js";
import { CLAIM, claim, cm, CONFIG_MAP, NAMESPACE, obey, SECRET, siteOf, stopAll, WARNS, WIDGET } from "./site.js";

test.after.each(stopAll);
const owns = [CLAIM, CONFIG_MAP, SECRET];
const refusals = (site) =>
  site.run.logs
    .map((it) => JSON.stringify(it))
    .filter((it) => /not ours/.test(it))
    .slice(0, 1);
const marks = (site, kind) => Object.keys(site.server.list(kind)[0].metadata.annotations ?? {}).length;

test("a typing error that makes a plugin return early does not cost its claim", async () => {
  const site = await siteOf({ owns }, obey);
  const good = { children: [claim("data")] };
  for (const plan of [good, WARNS, good]) await site.put("a", plan);
  assert.equal([marks(site, CLAIM), refusals(site)], [1, []]);
});

test("an upgrade that only warns is held, or does not cost the claim", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [claim("data")] });
  assert.is(await site.upgrade(site.version(() => WARNS)), undefined, "set-up");
  await site.upgrade(site.version(obey));
  assert.equal([marks(site, CLAIM), refusals(site)], [1, []]);
});

test("a hub that is rebuilt and then restored gets its claim back", async () => {
  const site = await siteOf({ for: { ...WIDGET, cluster: "hub" }, owns }, obey, { hub: true });
  const plan = { children: [claim("data", "default"), cm("x", "default")] };
  await site.put("a", plan);
  await site.run.stop();
  site.hub = new MemoryApiServer({ name: "second", clock: site.clock, kinds: [{ ...WIDGET, namespaced: true }] });
  await site.start();
  assert.equal(site.held(), ["ConfigMap (v1) default/x", "PersistentVolumeClaim (v1) default/data"], "set-up");
  await site.put("a", plan);
  assert.equal([marks(site, CLAIM), refusals(site)], [1, []]);
});

test("an approval for owners that a hub has lost ends their share in a child too", async () => {
  const site = await siteOf({ for: { ...WIDGET, cluster: "hub" }, owns }, obey, { hub: true });
  const put = (name) =>
    site.put(name, { children: [cm(name, "default"), { ...cm("common", "default"), shared: true }] });
  for (const name of ["a", "b", "c"]) await put(name);
  await site.run.stop();
  site.hub = new MemoryApiServer({ name: "second", clock: site.clock, kinds: [{ ...WIDGET, namespaced: true }] });
  await site.start();
  await put("c");
  assert.equal(
    site.held(),
    ["a", "b", "common"].map((name) => `ConfigMap (v1) default/${name}`),
    "set-up",
  );
  // The deletes succeed before the releases do.
  site.faults.denied = [{ verb: "patch", resource: "configmaps", namespace: "default" }];
  site.run.engine.holds("p").configure({ approvals: [site.run.engine.health("p").held.token] });
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["c", "common"]);
  site.faults.denied = [];
  await site.wait(60_000);
  site.hub.delete({ ...WIDGET, namespace: "default", name: "c" });
  await site.wait(5_000);
  assert.equal([site.names(CONFIG_MAP), site.run.engine.holds("p").record.deletes], [[], undefined]);
});

const secret = (options) => ({
  object: { ...SECRET, metadata: { name: "s" } },
  generate: { password: {} },
  ...options,
});
for (const [what, plan] of [
  ["returns early", WARNS],
  ["drops it", { children: [] }],
])
  test(`a shared generated Secret stays for a living owner that ${what}`, async () => {
    const site = await siteOf({ owns }, obey);
    for (const name of ["a", "b"]) await site.put(name, { children: [secret({ shared: true })] });
    assert.is(marks(site, SECRET), 2, "set-up");
    await site.put("a", plan);
    site.server.delete({ ...WIDGET, namespace: "default", name: "b" });
    await site.wait(1000);
    assert.equal(site.names(SECRET), ["s"]);
  });

test("an upgrade says which children it stops watching", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP, CLAIM] }, obey);
  await site.put("a", { children: [cm("x"), claim("data")] });
  const warnings = () =>
    site.run.logs.filter(({ level, message }) => level === "warn" && /outside `owns`/.test(message));
  const next = () => ({ children: [cm("x")] });
  await site.upgrade(site.version(next, { owns: [CONFIG_MAP] }));
  assert.equal(
    warnings().map(({ message }) => message.split(" is ")[0]),
    ["PersistentVolumeClaim (v1) default/data"],
  );
});

test("a claim stays where its plan gives it the owner's controller reference", async () => {
  const plan = ({ apiVersion, kind, metadata: { name, uid } }) => {
    const data = claim("data", "default");
    data.object.metadata.ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
    return { children: [data] };
  };
  const site = await siteOf({ owns: [CLAIM] }, plan);
  await site.put("a", {});
  await site.wait(5000);
  assert.equal(site.names(CLAIM), ["data"], "set-up");
  site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
  await site.wait(5000);
  assert.equal(site.names(CLAIM), ["data"]);
});

test("a released claim stays where its plan gave it a controller reference and was called again", async () => {
  const plan = ({ apiVersion, kind, spec, metadata: { name, uid } }) => {
    const data = claim("data", "default");
    data.object.metadata.ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
    return { children: obey({ spec }).drop ? [] : [data] };
  };
  const site = await siteOf({ owns: [CLAIM] }, plan);
  await site.put("a", {});
  await site.put("a", { n: 1 });
  await site.wait(5000);
  await site.put("a", { drop: true });
  assert.ok(site.server.list(CLAIM)[0].metadata.annotations["reconcilium.dev/released"], "set-up");
  site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
  await site.wait(5000);
  assert.equal(site.names(CLAIM), ["data"]);
});

test("a Warning names a dropped child that stays because a kind is not served", async () => {
  const MONITOR = { apiVersion: "monitoring.coreos.com/v1", kind: "ServiceMonitor" };
  const monitor = { object: { ...MONITOR, metadata: { name: "m" } } };
  const site = await siteOf({ owns: [CONFIG_MAP, MONITOR] }, obey);
  await site.put("a", { children: [cm("x"), cm("y"), monitor] });
  await site.put("a", { children: [cm("x"), monitor] });
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  assert.match(site.run.logs.find(({ reason }) => reason === "ChildKept").message, "default/y");
});

test("the log says when a claim is released", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [claim("data")] });
  await site.put("a", { children: [] });
  const said = site.run.logs.filter(({ level }) => level === "info").map(({ message }) => message);
  assert.ok(said.includes("PersistentVolumeClaim (v1) default/data is released, and stays"));
});

const tenancy = { children: [{ object: { ...NAMESPACE, metadata: { name: "shop" } } }, claim("data", "shop")] };
for (const by of ["an edit", "an upgrade"])
  test(`an owner gets back what ${by} made it release, once that is undone`, async () => {
    const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, obey);
    const owned = () => [NAMESPACE, CLAIM].map((kind) => site.server.list(kind).flatMap(marksOf).length);
    await site.put("a", tenancy);
    if (by === "an edit") await site.put("a", { children: [] });
    else assert.is(await site.upgrade(site.version(() => ({ children: [] }))), undefined, "set-up");
    assert.equal(owned(), [0, 0], "set-up");
    await site.run.stop();
    await site.start();
    if (by === "an edit") await site.put("a", tenancy);
    else await site.upgrade(site.version(obey));
    assert.equal([owned(), refusals(site)], [[1, 1], []]);
  });

test("a released claim is not another owner's to take, even under the same name", async () => {
  const site = await siteOf({ owns }, obey);
  const wanted = { children: [claim("data")] };
  for (const plan of [wanted, { children: [] }]) await site.put("a", plan);
  site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
  for (const name of ["a", "b"]) {
    await site.put(name, wanted);
    assert.is(site.run.last(name).outcomes[0].reason, "NotOwned");
  }
});

const generated = { object: { ...SECRET, metadata: { name: "s" } }, generate: { password: {} } };
for (const [kind, child] of [
  [CLAIM, claim("data")],
  [SECRET, generated],
])
  for (const between of [[], [{ ...child, keep: true }]])
    test(`a ${kind.kind} stays although the write that would spare it failed${between.length ? ", and it was then kept" : ""}`, async () => {
      const site = await siteOf({ owns }, obey);
      await site.put("a", { children: [{ ...child, onRemoval: "delete" }] });
      site.faults.failing = [{ verb: "update", name: child.object.metadata.name }];
      for (const children of [[child], between, []]) await site.put("a", { children });
      site.faults.failing = [];
      await site.wait(60_000);
      await site.run.stop();
      await site.start();
      assert.equal(site.names(kind), [child.object.metadata.name]);
    });

test.run();
