// How long a doubt about an owner lasts, and how far an approval reaches.
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  A,
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  configMap,
  NAMESPACE,
  obey,
  RELEASED,
  SECRET,
  siteOf,
  stopAll,
  WIDGET,
} from "./site.js";

test.after.each(stopAll);
const withPlan = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });
const hubWidgets = { ...WIDGET, cluster: "hub" };
const onHub = { for: hubWidgets, reads: [{ ...CONFIG_MAP, cluster: "hub" }], owns: [CONFIG_MAP, CLAIM, NAMESPACE] };
const [x, y] = [cm("x", "default"), cm("y", "default")];
const source = (name, data = {}) => configMap(name, data, { namespace: "default" });
const filler = (count) => Array.from({ length: count }, (_, i) => source(`c${i}`));
const onTheHub = (read, name) => read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name }).items[0];
const flag = (name) => ({ ...SECRET, metadata: { namespace: "kube-system", name } });
const isUp = (read, name) => read({ ...SECRET, namespace: "kube-system", name }).items.length > 0;
const tokenOf = (site) => site.run.engine.health("p").held.token;
const approve = (site, token) => site.run.engine.holds("p").configure({ approvals: [token] });
const listed = (site) =>
  site.run.engine.holds("p").record.deletes?.changes.map((it) => `${it.action} ${it.target?.name}`);

for (const upgrades of [false, true])
  test(`a hub's rewind is remembered, with ${upgrades ? "an" : "no"} upgrade before the first whole plan`, async () => {
    const plan = (_, { read }) =>
      onTheHub(read, "settings") ? { children: onTheHub(read, "more") ? [x, y] : [x] } : { errors: ["no settings"] };
    const site = await siteOf({ ...onHub, for: WIDGET }, plan, { hub: true });
    for (const it of [source("settings"), source("more"), ...filler(20)]) site.hub.create(it);
    site.server.create(withPlan({}));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    site.replaceHub();
    await site.wait(30_000);
    if (upgrades) {
      assert.is(await site.upgrade(site.version(plan)), undefined, "set-up");
      site.server.patch(A, { spec: { note: "1" } });
      await site.wait(5_000);
    } else site.server.patch(A, { spec: { note: "1" } });
    site.hub.create(source("settings"));
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const upgrades of [false, true])
  test(`a hub's rewind holds a replacement, with ${upgrades ? "an" : "no"} upgrade before the first whole plan`, async () => {
    const plan = (_, { read }) => {
      const found = onTheHub(read, "source");
      if (!found) return { errors: ["no source"] };
      return { children: [{ object: { ...x.object, data: found.data, immutable: true }, recreate: true }] };
    };
    const site = await siteOf({ ...onHub, for: WIDGET }, plan, { hub: true });
    for (const it of [source("source", { a: "new" }), ...filler(20)]) site.hub.create(it);
    site.server.create(withPlan({}));
    await site.wait(5_000);
    site.replaceHub();
    await site.wait(30_000);
    if (upgrades) assert.is(await site.upgrade(site.version(plan)), undefined, "set-up");
    site.hub.create(source("source", { a: "old" }));
    await site.wait(30_000);
    assert.equal(site.server.get(x.object).data, { a: "new" });
  });

for (const isDown of [false, true])
  test(`a generation that fell holds a child written before the last edit, with the host ${isDown ? "down" : "up"}`, async () => {
    const plan = ({ spec }, { read }) => {
      const first = { object: { ...x.object, data: { a: spec.plan } } };
      return { children: onTheHub(read, "more") ? [first, y] : [first] };
    };
    const site = await siteOf(onHub, plan, { hub: true });
    await site.put("a", 1);
    site.hub.create(source("more"));
    await site.wait(5_000);
    await site.put("a", 2);
    assert.equal([site.names(CONFIG_MAP), site.hub.get(A).metadata.generation], [["x", "y"], 2], "set-up");
    if (isDown) await site.run.stop();
    site.replaceHub([withPlan(1), ...filler(50)], site.hub.get(A).metadata.uid);
    if (isDown) await site.start();
    await site.wait(30_000);
    assert.equal([site.names(CONFIG_MAP), site.hub.get(A).metadata.generation], [["x", "y"], 1]);
  });

test("one version's approval does not serve the next version", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  site.faults.failing = [{ resource: "configmaps", name: "renamed", code: 422 }];
  await site.upgradeWithLate(
    site.version(() => ({ children: [cm("renamed"), y] })),
    () => {},
  );
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  const held = await site.upgrade(site.version(() => ({ children: [y] })));
  assert.equal([held?.examples, site.names(CONFIG_MAP)], [["ConfigMap (v1) default/x"], ["x", "y"]]);
});

for (const [how, plan] of Object.entries({ keeps: { children: [x, { ...y, keep: true }] }, "says nothing of": {} }))
  test(`an approval after one restore does not serve for the next loss, where the plan ${how} the child`, async () => {
    const site = await siteOf(onHub, obey, { hub: true });
    await site.put("a", { children: [x, y] });
    site.replaceHub([withPlan({ children: [x] })]);
    await site.wait(30_000);
    assert.equal(site.held(), ["ConfigMap (v1) default/y"], "set-up");
    await site.put("a", plan);
    await site.wait(600_000);
    if (site.held()) approve(site, tokenOf(site));
    await site.wait(600_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], undefined], "set-up");
    site.replaceHub();
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const cleanup of ["drops", "lists"])
  test(`a restored owner's finalizer comes off, where its cleanup deletes a held claim by name and ${cleanup} the Namespace`, async () => {
    const space = { object: { ...NAMESPACE, metadata: { name: "blue" } }, onRemoval: "delete" };
    const deletes = [{ target: { ...CLAIM, namespace: "blue", name: "data" } }];
    const plan = (object) =>
      object.metadata.deletionTimestamp ? { children: cleanup === "drops" ? [] : [space], deletes } : obey(object);
    const site = await siteOf({ ...onHub, finalizer: "example.com/f" }, plan, { hub: true });
    await site.put("a", { children: [space, claim("data", "blue")] });
    site.replaceHub([withPlan({ children: [space] })]);
    await site.wait(30_000);
    assert.equal(listed(site), ["release data"], "set-up");
    site.hub.delete(A);
    await site.wait(30_000);
    await site.wait(600_000);
    assert.equal([site.hub.list(WIDGET).length, site.names(CLAIM)], [0, ["data"]]);
  });

for (const select of [undefined, [".spec"]])
  test(`ordinary work goes on after an unrehearsed owner's whole plan, ${select ? "with" : "without"} select`, async () => {
    const plan = (_, { read }) =>
      isUp(read, "outage")
        ? { errors: ["down"] }
        : { children: isUp(read, "less") ? [x] : [x, y], status: { up: isUp(read, "mended") } };
    const site = await siteOf({ for: { ...WIDGET, select }, owns: [CONFIG_MAP], reads: [SECRET] }, plan);
    await site.put("a", {});
    site.server.create(flag("outage"));
    await site.wait(5_000);
    assert.is(await site.upgrade(site.version(plan)), undefined, "set-up");
    site.server.create(flag("mended"));
    site.server.delete(flag("outage"));
    await site.wait(5_000);
    await site.wait(600_000);
    assert.equal([site.names(CONFIG_MAP), site.server.get(A).status], [["x", "y"], { up: true }], "set-up");
    site.server.create(flag("less"));
    await site.wait(5_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
  });

test("an edit of an owner that was paused during an upgrade is ordinary work", async () => {
  const site = await siteOf({ for: { ...WIDGET, labelSelector: "!paused" }, owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [x, y] });
  site.server.patch(A, { metadata: { labels: { paused: "yes" } } });
  await site.wait(5_000);
  assert.is(await site.upgrade(site.version(obey)), undefined, "set-up");
  await site.put("a", { children: [x] });
  site.server.patch(A, { metadata: { labels: { paused: null } } });
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test("an edit drops a shared child, once its other owner has been restored", async () => {
  const site = await siteOf(onHub, obey, { hub: true });
  const shared = { ...x, shared: true };
  for (const name of ["a", "b"]) await site.put(name, { children: [shared] });
  site.replaceHub([withPlan({ children: [shared] })]);
  await site.wait(30_000);
  await site.put("a", { children: [y] });
  await site.put("b", { children: [shared] });
  await site.wait(600_000);
  assert.equal(site.held(), undefined);
});

for (const how of ["deletes", "edits"])
  test(`someone ${how} a restored owner a day later, whose plan only keeps a child`, async () => {
    const site = await siteOf(onHub, obey, { hub: true });
    const settled = { children: [x, { ...y, keep: true }] };
    await site.put("a", { children: [x, y] });
    await site.put("a", settled);
    site.replaceHub([withPlan(settled)]);
    await site.wait(30_000);
    await site.wait(86_400_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], undefined], "set-up");
    if (how === "deletes") site.hub.delete(A);
    else await site.put("a", { children: [x] });
    await site.wait(30_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [how === "deletes" ? [] : ["x"], undefined]);
  });

test("an approved delete goes on, and ordinary work too, while a child from before a restore is terminating", async () => {
  const site = await siteOf(onHub, obey, { hub: true });
  const z = cm("z", "default");
  for (const it of filler(50)) site.hub.create(it);
  await site.put("a", { children: [x, y, z] });
  site.server.patch(x.object, { metadata: { finalizers: ["example.com/busy"] } });
  site.replaceHub([withPlan({ children: [z] })], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  site.faults.failing = [{ verb: "delete", name: "y", code: 422, times: 3 }];
  approve(site, tokenOf(site));
  for (let i = 0; i < 5; i++) await site.wait(60_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "z"]);
  await site.put("a", { children: [] });
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test("an approval does not cover a delete that still waits when the hub goes back again", async () => {
  const site = await siteOf(onHub, obey, { hub: true });
  for (const it of filler(50)) site.hub.create(it);
  await site.put("a", { children: [x, y] });
  const { uid } = site.hub.get(A).metadata;
  site.replaceHub([withPlan({ children: [x] }), ...filler(20)], uid);
  await site.wait(30_000);
  site.faults.failing = [{ verb: "delete", name: "y", code: 422 }];
  approve(site, tokenOf(site));
  await site.wait(30_000);
  site.replaceHub([withPlan({ children: [x] })], uid);
  await site.wait(30_000);
  site.faults.failing = [];
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
});

test("a kept Secret holds up no release, long after an upgrade that met an outage", async () => {
  const secret = { object: { ...SECRET, metadata: { name: "s" } }, generate: { password: {} } };
  const plan = (object, { read }) =>
    isUp(read, "outage") ? { errors: ["down"] } : isUp(read, "less") ? { children: [] } : obey(object);
  const site = await siteOf({ owns: [SECRET, CLAIM], reads: [SECRET] }, plan);
  for (const children of [[secret, claim("data")], [claim("data")]]) await site.put("a", { children });
  site.server.create(flag("outage"));
  await site.wait(5_000);
  await site.upgrade(site.version(plan));
  site.server.delete(flag("outage"));
  await site.wait(60_000);
  site.server.create(flag("less"));
  await site.wait(60_000);
  assert.equal([site.annotationsOf(claim("data", "default")), site.held()], [[RELEASED], undefined]);
});

test("a hub's owner does not take the child of a namesake that lives on the child's cluster", async () => {
  const plan = { children: [cm("x", "default")] };
  const elsewhere = [{ ...CONFIG_MAP, cluster: "hub" }];
  const site = await siteOf({ for: hubWidgets, owns: elsewhere }, () => ({ children: [{ ...x, cluster: "hub" }] }), {
    hub: true,
  });
  await site.put("a", plan);
  await site.run.stop();
  site.current = site.version(() => ({ children: [{ ...x, cluster: "hub" }] }), { for: WIDGET });
  site.server.create(withPlan(plan));
  await site.start();
  assert.is(site.run.last("a").outcomes[0].reason, "NotOwned");
});

test.run();
