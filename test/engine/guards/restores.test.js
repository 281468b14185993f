// A hub whose etcd is restored: its objects keep their UIDs, and its resourceVersions fall.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { A, CLAIM, claim, cm, CONFIG_MAP, configMap, obey, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const onHub = {
  for: { ...WIDGET, cluster: "hub" },
  reads: [{ ...CONFIG_MAP, cluster: "hub" }],
  owns: [CONFIG_MAP, CLAIM, SECRET],
};
const [x, y] = [cm("x", "default"), cm("y", "default")];
const withPlan = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });

/** It wants "x", and "y" too where its status or a ConfigMap on the hub says so. */
function follows({ status }, { read }) {
  const { items } = read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "more" });
  return {
    children: status?.more || items.length > 0 ? [cm("x", "default"), cm("y", "default")] : [cm("x", "default")],
  };
}
const CAUSES = {
  "its owner's status": {
    give: (hub) => hub.patch(A, { status: { more: true } }, { subresource: "status" }),
    take: (hub) => hub.patch(A, { status: { more: false } }, { subresource: "status" }),
  },
  "an object that its owner reads": {
    give: (hub) => hub.create(configMap("more", {}, { namespace: "default" })),
    take: (hub) => hub.delete(configMap("more", {}, { namespace: "default" })),
  },
};

for (const [cause, { give, take }] of Object.entries(CAUSES)) {
  async function withBoth() {
    const site = await siteOf(onHub, follows, { hub: true });
    await site.put("a", {});
    give(site.hub);
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    return site;
  }

  for (const isDown of [true, false])
    test(`a child is held where a restore takes back ${cause}, and the host is ${isDown ? "down" : "up"}`, async () => {
      const site = await withBoth();
      if (isDown) await site.run.stop();
      site.replaceHub([withPlan({})], site.hub.get(A).metadata.uid);
      if (isDown) await site.start();
      await site.wait(30_000);
      assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
      give(site.hub);
      await site.wait(5_000);
      take(site.hub);
      await site.wait(5_000);
      assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined], "afterwards an edit is an edit");
    });

  test(`a child goes where someone changes ${cause} while the host is down`, async () => {
    const site = await withBoth();
    await site.run.stop();
    take(site.hub);
    await site.start();
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
  });
}

test("a host that saw the hub go back holds a child, though the hub has passed the version that it was made at", async () => {
  const site = await siteOf(onHub, follows, { hub: true });
  const others = (count) => Array.from({ length: count }, (_, i) => configMap(`c${i}`, {}, { namespace: "default" }));
  await site.put("a", {});
  CAUSES["an object that its owner reads"].give(site.hub);
  await site.wait(5_000);
  for (const other of others(20)) site.hub.create(other);
  await site.wait(5_000);
  site.replaceHub([withPlan({}), ...others(10)], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
});

/** The hub comes back with fewer changes than it had, and does not serve the owner's kind at first. */
async function restoredSlowly(site, objects) {
  const before = site.hub;
  site.hub = new MemoryApiServer({ name: "starting", clock: site.clock });
  before.endWatches();
  await site.wait(30_000);
  const starting = site.hub;
  site.hub = before;
  site.replaceHub(objects, before.get(A).metadata.uid);
  starting.endWatches();
  await site.wait(60_000);
}

test("a restore is seen where the hub did not serve the owner's kind at first", async () => {
  const site = await siteOf({ ...onHub, reads: [] }, ({ status }) => ({ children: status?.more ? [x, y] : [x] }), {
    hub: true,
  });
  await site.put("a", {});
  await churn(site, 20);
  CAUSES["its owner's status"].give(site.hub);
  await site.wait(5_000);
  await restoredSlowly(site, [withPlan({})]);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
});

test("after such a restore, an edit while the host is down is an edit", async () => {
  const site = await siteOf({ ...onHub, reads: [] }, obey, { hub: true });
  await churn(site, 20);
  await site.put("a", { children: [x] });
  await restoredSlowly(site, [withPlan({ children: [x, y] })]);
  await site.restart(() => site.hub.patch(A, withPlan({ children: [x] })));
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test("a rebuilt hub replaces no child until that is approved", async () => {
  const { object } = cm("x", "default");
  const site = await siteOf(onHub, obey, { hub: true });
  await site.put("a", frozen("new"));
  await site.run.stop();
  site.replaceHub([withPlan(frozen("old"))]);
  await site.start();
  site.hub.patch(A, { metadata: { labels: { again: "yes" } } });
  await site.wait(60_000);
  assert.equal([site.server.get(object).data, site.held()], [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
  site.run.engine.holds("p").configure({ approvals: [site.run.engine.health("p").held.token] });
  await site.wait(5_000);
  assert.equal([site.server.get(object).data, site.held()], [{ a: "old" }, undefined]);
  await site.put("a", frozen("next"));
  assert.equal(site.server.get(object).data, { a: "next" });
});

const marks = (site, { object }) => Object.keys(site.server.get(object).metadata.annotations ?? {}).length;
const frozen = (a) => ({
  children: [{ object: { ...cm("x", "default").object, data: { a }, immutable: true }, recreate: true }],
});
const churn = async (site, count, prefix = "c") => {
  for (let i = 0; i < count; i++) site.hub.create(configMap(`${prefix}${i}`, {}, { namespace: "default" }));
  await site.wait(5_000);
};
const more = configMap("more", {}, { namespace: "default" });
const hasMore = (read) => read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "more" }).items.length > 0;
async function restoredBeforeMore(plan) {
  const site = await siteOf(onHub, (_, { read }) => plan(hasMore(read)), { hub: true });
  await site.put("a", {});
  await churn(site, 10);
  site.hub.create(more);
  await site.wait(5_000);
  site.replaceHub([withPlan({})], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  return site;
}

test("a held replacement stays held when the restored hub's versions catch up", async () => {
  const site = await restoredBeforeMore((isNew) => frozen(isNew ? "new" : "old"));
  const state = () => [site.server.get(cm("x", "default").object).data, site.held()];
  assert.equal(state(), [{ a: "new" }, ["ConfigMap (v1) default/x"]], "set-up");
  await churn(site, 40);
  await site.run.stop();
  await site.start();
  assert.equal(state(), [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
});

test("a held replacement outlasts an edit of the owner's labels, where the host saw the hub go back", async () => {
  const site = await restoredBeforeMore((isNew) => frozen(isNew ? "new" : "old"));
  const data = () => site.server.get(cm("x", "default").object).data;
  assert.equal([data(), site.held()?.length], [{ a: "new" }, 1], "set-up");
  await churn(site, 40);
  site.hub.patch(A, { metadata: { labels: { again: "yes" } } });
  await site.wait(5_000);
  assert.equal(data(), { a: "new" });
});

test("a claim stays its owner's while a restore's deletes are held", async () => {
  const data = claim("data", "default");
  const site = await restoredBeforeMore((isNew) => ({
    children: [cm("x", "default"), ...(isNew ? [cm("y", "default"), data] : [])],
  }));
  assert.equal(
    [marks(site, data), site.held()],
    [1, ["ConfigMap (v1) default/y", "PersistentVolumeClaim (v1) default/data"]],
    "set-up",
  );
  await churn(site, 40);
  await site.run.stop();
  await site.start();
  assert.equal(
    [marks(site, data), site.held()],
    [1, ["ConfigMap (v1) default/y", "PersistentVolumeClaim (v1) default/data"]],
  );
});

test("a rebuilt hub's plan does not delete a generated Secret by name", async () => {
  const secret = { object: { ...SECRET, metadata: { name: "s", namespace: "default" } }, generate: { word: {} } };
  const off = { children: [cm("x", "default")], deletes: [{ target: { ...SECRET, namespace: "default", name: "s" } }] };
  const site = await siteOf(onHub, obey, { hub: true });
  await site.put("a", off);
  await site.put("a", { children: [cm("x", "default"), cm("y", "default"), secret] });
  assert.equal(site.names(SECRET), ["s"], "set-up");
  await site.run.stop();
  site.replaceHub([withPlan(off)]);
  await site.start();
  assert.ok(site.held().includes("ConfigMap (v1) default/y"), "set-up: the restore is recognised");
  assert.equal(site.names(SECRET), ["s"]);
});

test("a rebuilt hub that the host can identify replaces no child", async () => {
  const site = await siteOf(onHub, obey, { hub: true, identifiesHub: true });
  const live = () => site.server.get(cm("x", "default").object);
  await site.put("a", frozen("new"));
  await site.wait(60_000);
  assert.equal(live().data, { a: "new" }, "set-up");
  await site.run.stop();
  site.replaceHub([withPlan(frozen("old"))]);
  await site.start();
  await site.wait(5_000);
  assert.equal([live().data, site.held()], [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
});

test("the log names the children that a hub with a new identity does not claim", async () => {
  const site = await siteOf(onHub, obey, { hub: true, identifiesHub: true });
  await site.put("a", { children: [cm("x", "default"), cm("y", "default")] });
  await site.put("b", { children: [cm("z", "default")] });
  await site.wait(60_000);
  await site.run.stop();
  site.replaceHub([withPlan({ children: [cm("x", "default")] })]);
  await site.start();
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.run.last("a").errors], [["x", "y", "z"], []], "set-up");
  const told = site.run.logs.flatMap(({ message }) => /(default\/\w) is left as an orphan/.exec(message)?.[1] ?? []);
  assert.equal(told.sort(), ["default/y", "default/z"]);
});

test("a hub owner that left `for` is held when the hub is rebuilt", async () => {
  const site = await siteOf({ ...onHub, for: { ...onHub.for, labelSelector: "!paused" } }, obey, { hub: true });
  await site.put("a", { children: [cm("x", "default")] });
  site.hub.patch(A, { metadata: { labels: { paused: "yes" } } });
  await site.wait(60_000);
  site.replaceHub([]);
  await site.wait(60_000);
  await site.wait(60_000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

test("a hub owner that is lost with only a shared child keeps that from being deleted", async () => {
  const site = await siteOf(onHub, obey, { hub: true });
  for (const name of ["a", "b"]) await site.put(name, { children: [{ ...cm("x", "default"), shared: true }] });
  await site.run.stop();
  site.hub.delete(A);
  await site.start();
  site.hub.delete({ ...WIDGET, namespace: "default", name: "b" });
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]]);
});

test("a child beside its owner is held where the hub that the owner reads goes back", async () => {
  const site = await siteOf(readsHub, follows, { hub: true });
  site.server.create(withPlan({}));
  site.hub.create(more);
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  site.replaceHub([]);
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
});

const readsHub = { ...onHub, for: WIDGET };
for (const how of ["says no more", "writes its status", "reads its outcomes", "meets one 500"])
  test(`a replacement is held after the hub goes back, where the plan ${how}`, async () => {
    const plan = (_, { read }) => {
      const a = hasMore(read) ? "new" : "old";
      if (how === "reads its outcomes") read({ outcomes: true });
      return { children: frozen(a).children, status: how.endsWith("status") ? { a } : undefined };
    };
    const site = await siteOf(readsHub, plan, { hub: true });
    site.hub.create(more);
    site.server.create(withPlan({}));
    await site.wait(5_000);
    const data = () => site.server.get(cm("x", "default").object).data;
    assert.equal(data(), { a: "new" }, "set-up");
    if (how === "meets one 500") site.faults.failing = [{ resource: "configmaps", name: "x", times: 1 }];
    site.replaceHub([]);
    await site.wait(30_000);
    await site.wait(30_000);
    assert.equal([data(), site.held()], [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
  });

test("an edit long after a hub's restore is ordinary work, for an owner that never read the hub", async () => {
  const plan = (object, { read }) => (object.metadata.name === "b" && hasMore(read), obey(object));
  const site = await siteOf(readsHub, plan, { hub: true });
  site.hub.create(more);
  site.server.apply(withPlan({ children: [cm("x"), cm("y")] }));
  site.server.apply({ ...withPlan({}), metadata: { namespace: "default", name: "b" } });
  await site.wait(5_000);
  site.replaceHub([]);
  await site.wait(30_000);
  await site.wait(3_600_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], undefined], "set-up");
  site.server.apply(withPlan({ children: [cm("x")] }));
  await site.wait(5_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test("replacements are held after the hub goes back, for 100 owners that write their status", async () => {
  const count = 100;
  const plan = ({ metadata: { name } }, { read }) => {
    const a = hasMore(read) ? "new" : "old";
    const { items } = read({ outcomes: true });
    const child = { object: { ...cm(name, "default").object, data: { a }, immutable: true }, recreate: true };
    return { children: [child], status: { a, ok: (items ?? []).every(({ ok }) => ok) } };
  };
  const site = await siteOf(readsHub, plan, { hub: true });
  site.hub.create(more);
  for (let i = 0; i < count; i++)
    site.server.create({ ...withPlan({}), metadata: { namespace: "default", name: `w${i}` } });
  await site.wait(5_000);
  const intact = () => site.server.list(CONFIG_MAP).filter(({ data }) => data?.a === "new").length;
  assert.is(intact(), count, "set-up");
  site.replaceHub([]);
  await site.wait(30_000);
  assert.is(intact(), count);
});

for (const how of [
  "deletes it at once",
  "deletes it once told that it is immutable",
  "drops it once told that it is immutable",
])
  test(`a swapped hub's plan does not cost a child that it could not write, where it ${how}`, async () => {
    const plan = ({ spec }, { read }) => {
      const v = JSON.parse(spec.plan);
      const child = { object: { ...configMap("x", { v }, { namespace: "default" }), immutable: true } };
      const stuck = how.includes("at once") ? v === "old" : read({ outcomes: true }).items?.some((it) => !it.ok);
      if (stuck && how.startsWith("drops")) return { children: [] };
      return {
        children: [child],
        deletes: stuck ? [{ target: { ...CONFIG_MAP, namespace: "default", name: "x", uid } }] : [],
      };
    };
    let uid;
    const site = await siteOf({ for: onHub.for, owns: [CONFIG_MAP] }, plan, { hub: true });
    await site.put("a", "new");
    const x = () => site.server.list(CONFIG_MAP).find(({ metadata }) => metadata.name === "x");
    uid = x().metadata.uid;
    await site.run.stop();
    site.replaceHub([]);
    for (let i = 0; i < 50; i++) site.hub.create(configMap(`c${i}`, {}, { namespace: "default" }));
    site.hub.create(withPlan("old"));
    await site.start();
    await site.wait(5_000);
    assert.equal(
      [x()?.data, x()?.metadata.uid === uid, site.held()],
      [{ v: "new" }, true, ["ConfigMap (v1) default/x"]],
    );
  });

for (const last of ["drops them", "lists them"])
  test(`a restore that brings back a terminating owner does not cost its successor's child, where the cleanup ${last}`, async () => {
    const plan = ({ metadata }) => ({
      children: metadata.deletionTimestamp && last !== "lists them" ? [] : [cm("x", "default")],
    });
    const site = await siteOf({ for: onHub.for, owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, plan, {
      hub: true,
    });
    await site.put("a", {});
    const { uid, creationTimestamp, finalizers } = site.hub.get(A).metadata;
    site.hub.delete(A);
    await site.wait(60_000);
    await site.put("a", {});
    await site.wait(60_000);
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
    await site.run.stop();
    site.replaceHub([]);
    site.hub.pin(A, { uid, creationTimestamp });
    site.hub.create({ ...withPlan({}), metadata: { ...A.metadata, finalizers } });
    site.hub.delete(A);
    await site.start();
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]]);
  });

for (const byName of [false, true])
  test(`removing the mark spares a child whose delete ${byName ? "by name" : "by omission"} is held`, async () => {
    const site = await siteOf({ for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP] }, obey, { hub: true });
    await site.put("a", { children: [] });
    await site.put("a", { children: [cm("x", "default")] });
    const before = site.hub;
    const { uid, creationTimestamp } = before.get(A).metadata;
    site.hub = new MemoryApiServer({
      name: "second",
      clock: site.clock,
      kinds: [{ ...WIDGET, namespaced: true, status: true }],
    });
    const a = { ...WIDGET, metadata: { namespace: "default", name: "a" } };
    site.hub.pin(a, { uid, creationTimestamp });
    const deletes = byName ? [{ target: { ...CONFIG_MAP, namespace: "default", name: "x" } }] : [];
    site.hub.create({ ...a, spec: { plan: JSON.stringify({ children: [], deletes }) } });
    before.endWatches();
    await site.wait(30_000);
    assert.equal(site.held(), ["ConfigMap (v1) default/x"], "set-up");
    const { token } = site.run.engine.health("p").held;
    site.server.patch(cm("x", "default").object, { metadata: { annotations: null } });
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up: there until approved");
    site.run.engine.holds("p").configure({ approvals: [token] });
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

test.run();
