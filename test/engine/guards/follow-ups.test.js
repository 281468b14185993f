// The deletes that follow from a new version's first steps, and the ordinary work that must go on beside them.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, CLAIM, claim, cm, CONFIG_MAP, configMap, obey, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const atHome = { owns: [CONFIG_MAP, SECRET, CLAIM], reads: [CONFIG_MAP] };
const onHub = {
  for: { ...WIDGET, cluster: "hub" },
  reads: [{ ...CONFIG_MAP, cluster: "hub" }],
  owns: [CONFIG_MAP, SECRET, CLAIM],
};
const withPlan = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });
const [x, y, k] = ["x", "y", "k"].map((name) => cm(name, "default"));
const here = (name, data = {}) => configMap(name, data, { namespace: "default" });
const secret = { object: { ...SECRET, metadata: { name: "s", namespace: "default" } }, generate: { password: {} } };
const others = (count, prefix = "c") => Array.from({ length: count }, (_, i) => here(`${prefix}${i}`));
const approve = (site, token) => site.run.engine.holds("p").configure({ approvals: [token] });
async function approvedUpgrade(site, next) {
  approve(site, (await site.upgrade(next)).token);
  assert.not(await site.upgrade(next), "set-up: approved");
  await site.wait(30_000);
}

test("an upgrade is held whose write to a nested owner makes that drop its children", async () => {
  const version =
    (names) =>
    ({ metadata, spec }) =>
      metadata.name === "a"
        ? { children: [{ object: { ...WIDGET, metadata: { name: "inner" }, spec: { names } } }] }
        : { children: spec.names.map((name) => cm(name)) };
  const site = await siteOf({ owns: [WIDGET, CONFIG_MAP] }, version(["x", "y"]));
  await site.put("a", {});
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  await site.upgrade(site.version(version([])));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test("an upgrade deletes nothing whose write to its own child makes the same owner drop another", async () => {
  const version =
    (mode) =>
    (_, { read }) => {
      const [index] = read({ ...CONFIG_MAP, namespace: "default", name: "index" }).items;
      return { children: [{ object: here("index", { mode }) }, ...(index?.data.mode === "new" ? [] : [x])] };
    };
  const site = await siteOf(atHome, version("old"));
  await site.put("a", {});
  await site.upgrade(site.version(version("new")));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["index", "x"]);
});

for (const isDown of [false, true])
  test(`a hub's loss is held for an owner that was once deleted and brought back by an etcd restore, ${isDown ? "control with restart" : "host up"}`, async () => {
    const site = await siteOf(onHub, obey, { hub: true });
    const plan = { children: [x, secret] };
    await site.put("a", plan);
    const { uid, creationTimestamp } = site.hub.get(A).metadata;
    site.hub.delete(A);
    await site.wait(5_000);
    site.replaceHub();
    site.hub.pin(A, { uid, creationTimestamp });
    site.hub.create(withPlan(plan));
    await site.wait(60_000);
    assert.equal([site.names(SECRET), site.hub.get(A).metadata.uid], [["s"], uid], "set-up");
    if (isDown) await site.run.stop().then(() => site.start());
    site.replaceHub();
    await site.wait(60_000);
    assert.equal([site.names(SECRET), site.names(CONFIG_MAP)], [["s"], ["x"]]);
  });

const MEANWHILE = {
  "has errors": () => ({ errors: [{ message: "not yet" }] }),
  "only waits": () => ({ requeueAfter: 5 }),
  fails: () => {
    throw new Error("boom");
  },
  "warns (control)": () => ({ children: [], events: [{ type: "Warning", reason: "Bad" }] }),
};
for (const [how, meanwhile] of Object.entries(MEANWHILE))
  test(`a restore that the marks showed at start is remembered, where the first plan ${how}`, async () => {
    let isOut = false;
    const site = await siteOf(
      onHub,
      ({ status }, { read }) => {
        read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "poke" });
        return isOut ? meanwhile() : { children: status?.more ? [x, y] : [x] };
      },
      { hub: true },
    );
    for (const it of others(20)) site.hub.create(it);
    await site.put("a", {});
    site.hub.patch(A, { status: { more: true } }, { subresource: "status" });
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    await site.run.stop();
    site.replaceHub([withPlan({})], site.hub.get(A).metadata.uid);
    isOut = true;
    await site.start();
    await site.wait(10_000);
    for (const it of others(60)) site.hub.create(it);
    await site.wait(10_000);
    isOut = false;
    site.hub.create(here("poke"));
    await site.wait(120_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
  });

for (const isRestored of [false, true]) {
  const frozen = (value) => ({ object: { ...here("frozen", { value }), immutable: true }, recreate: true });
  async function withKeptSecret(first) {
    const site = await siteOf(onHub, (o) => ({ children: [...obey(o).children, ...first] }), { hub: true });
    await site.put("a", { children: [secret] });
    await site.put("a", { children: [] });
    if (isRestored) site.replaceHub([withPlan({ children: [] })]);
    await site.wait(3_600_000);
    assert.equal([site.names(SECRET), site.held()], [["s"], undefined], "set-up");
    return site;
  }
  const when = isRestored ? "long after a restore" : "with no restore (control)";
  test(`an upgrade's approved delete goes, for an owner with a kept Secret, ${when}`, async () => {
    const site = await withKeptSecret([x, y]);
    await approvedUpgrade(
      site,
      site.version(() => ({ children: [x, k] })),
    );
    assert.equal([site.names(CONFIG_MAP).sort(), site.held()], [["k", "x"], undefined]);
  });
  test(`an upgrade's recreate waits for nobody, for an owner with a kept Secret, ${when}`, async () => {
    const site = await withKeptSecret([frozen("1")]);
    assert.not(await site.upgrade(site.version(() => ({ children: [frozen("2")] }))));
    await site.wait(30_000);
    assert.equal([site.server.get(here("frozen")).data.value, site.held()], ["2", undefined]);
  });
}

for (const writes of [false, true])
  test(`an expiry waits for nobody, where the janitor warns and an upgrade ${writes ? "rewords its status" : "changes nothing (control)"}`, async () => {
    let isDue = false;
    const version =
      (note) =>
      ({ metadata: { uid } }) =>
        isDue
          ? { deletes: [{ target: { ...WIDGET, namespace: "default", name: "a", uid } }] }
          : { status: { note }, events: [{ type: "Warning", reason: "ExpiresSoon" }], requeueAfter: 60 };
    const site = await siteOf({ deletes: [WIDGET] }, version("soon"));
    await site.put("a", {});
    assert.not(await site.upgrade(site.version(version(writes ? "expires soon" : "soon"))));
    await site.wait(600_000);
    isDue = true;
    await site.wait(120_000);
    assert.equal([site.names(WIDGET), site.held()], [[], undefined]);
  });

test("--cascade=orphan while the host is down leaves a far child, where its sibling lost its reference and the owner is made again", async () => {
  const site = await siteOf(atHome, obey);
  site.server.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "far" } });
  await site.put("a", { children: [x, cm("y", "far")] });
  await site.wait(60_000);
  await site.run.stop();
  site.server.delete(A, { propagationPolicy: "Orphan" });
  await site.wait(60_000).catch(() => {});
  assert.not(site.server.get(x.object).metadata.ownerReferences?.length, "set-up");
  site.server.create(withPlan({ children: [k] }));
  await site.start();
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP).sort(), ["k", "x", "y"]);
});

test("a hub owner's seen end outlasts an upgrade", async () => {
  const site = await siteOf(onHub, obey, { hub: true });
  await site.put("a", { children: [x] });
  site.faults.failing = [{ verb: "delete" }];
  site.hub.delete(A);
  await site.wait(5_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined], "set-up");
  assert.not(await site.upgrade(site.version(obey)));
  site.faults.failing = [];
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [[], undefined]);
});

const exists = (read, name) => read({ ...CONFIG_MAP, namespace: "default", name }).items.length > 0;

for (const writes of [true, false])
  test(`a token shown for one delete does not let the next step of a teardown go${writes ? ", with a write too (control)" : ""}`, async () => {
    const site = await siteOf(atHome, () => ({ children: [x, y] }));
    await site.put("a", {});
    const next = site.version((_, { read }) => ({
      children: [...(exists(read, "x") ? [y] : []), ...(writes ? [k] : [])],
    }));
    const held = await site.upgrade(next);
    assert.equal([held.deletions, held.examples], [1, ["ConfigMap (v1) default/x"]], "set-up");
    await approvedUpgrade(site, next);
    assert.ok(site.names(CONFIG_MAP).includes("y"), "y was deleted, and no hold had listed it");
  });

test("an upgrade deletes nothing that releases a claim, and drops a child once that is no longer its own", async () => {
  const site = await siteOf({ ...atHome, reads: [CLAIM] }, () => ({ children: [claim("data", "default"), y] }));
  await site.put("a", {});
  const next = (_, { read }) => ({
    children: read({ ...CLAIM, namespace: "default", owned: true }).items.length > 0 ? [y] : [],
  });
  await site.upgrade(site.version(next));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["y"]);
});

for (const writes of [true, false])
  test(`an upgrade deletes nothing that drops a child once its request has succeeded${writes ? ", with a status too (control)" : ""}`, async () => {
    const http = async () => ({ status: 204, headers: {}, body: Buffer.of() });
    const endpoints = [{ name: "dns", methods: ["PUT"], url: "http://127.0.0.1:1", sensitive: false }];
    const site = await siteOf({ ...atHome, endpoints }, () => ({ children: [x] }), { http });
    await site.put("a", {});
    const next = (_, { read }) => ({
      requests: [{ name: "copy", endpoint: "dns", method: "PUT", path: "/x", body: "1" }],
      children: read({ outcomes: true }).requests?.some(({ ok }) => ok) ? [] : [x],
      status: writes ? { version: 2 } : undefined,
    });
    await site.upgrade(site.version(next));
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

test("an upgrade deletes nothing whose patch to an object that it reads makes it drop a child", async () => {
  const site = await siteOf({ ...atHome, patches: [CONFIG_MAP] }, () => ({ children: [x] }));
  site.server.create(here("flag"));
  await site.put("a", {});
  const next = (_, { read }) => {
    const [flag] = read({ ...CONFIG_MAP, namespace: "default", name: "flag" }).items;
    const patches = [
      { target: { ...CONFIG_MAP, namespace: "default", name: "flag" }, type: "merge", body: { data: { done: "y" } } },
    ];
    return { children: flag.data?.done ? [] : [x], patches };
  };
  await site.upgrade(site.version(next));
  await site.wait(30_000);
  assert.equal([site.server.get(here("flag")).data, site.names(CONFIG_MAP).sort()], [{ done: "y" }, ["flag", "x"]]);
});

test("a token that was shown for an eviction does not approve a delete", async () => {
  const POD = { apiVersion: "v1", kind: "Pod" };
  const site = await siteOf({ reads: [POD], deletes: [POD] }, () => ({}));
  site.server.create({
    ...POD,
    metadata: { namespace: "default", name: "db" },
    spec: { containers: [{ name: "c", image: "i" }] },
  });
  site.faults.failing = [{ resource: "pods", subresource: "eviction", code: 429 }];
  await site.put("a", { evict: true });
  const next = site.version((object, { read }) => ({
    deletes: read({ ...POD, namespace: "default" }).items.map(({ metadata: { name } }) => ({
      target: { ...POD, name },
      ...obey(object),
    })),
  }));
  const { token } = await site.upgrade(next);
  assert.equal(
    site.run.engine.holds("p").record.upgrade.changes.map(({ action }) => action),
    ["evict"],
    "set-up",
  );
  await site.put("a", { evict: false });
  approve(site, token);
  await site.upgrade(next);
  await site.wait(30_000);
  assert.equal(site.names(POD), ["db"]);
});

for (const upgrades of [1, 2])
  test(`a delete that both versions plan waits for nobody, after ${upgrades === 1 ? "one upgrade (control)" : "two upgrades"}`, async () => {
    const site = await siteOf(atHome, obey);
    await site.put("a", { children: [k, x] });
    site.faults.failing = [{ resource: "configmaps", name: "y", code: 422 }];
    await site.put("a", { children: [{ ...k, keep: true }, y] });
    for (let i = 0; i < upgrades; i++) {
      assert.not(await site.upgrade(site.version(obey)));
      await site.wait(60_000);
    }
    site.faults.failing = [];
    await site.wait(3_600_000);
    assert.equal([site.names(CONFIG_MAP).sort(), site.held()], [["k", "y"], undefined]);
  });

test("an upgrade's recreate waits for nobody, long after a restore, with no kept Secret (control)", async () => {
  const frozen = (value) => ({ object: { ...here("frozen", { value }), immutable: true }, recreate: true });
  const site = await siteOf(onHub, () => ({ children: [frozen("1")] }), { hub: true });
  await site.put("a", {});
  site.replaceHub([withPlan({})]);
  await site.wait(3_600_000);
  assert.not(await site.upgrade(site.version(() => ({ children: [frozen("2")] }))));
  await site.wait(30_000);
  assert.equal([site.server.get(here("frozen")).data.value, site.held()], ["2", undefined]);
});

test.run();
