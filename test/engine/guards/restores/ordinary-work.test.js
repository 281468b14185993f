// Edits, upgrades and expiries need no approval once a restore is over, or after a mere failover.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../../../support/engine.js";
import {
  filler,
  generated,
  hasFlag,
  HUB_CONFIG_MAP,
  HUB_WIDGET,
  inDefault,
  onHub,
  readingHub,
  readOnHub,
  withPlan,
  x,
  y,
  z,
} from "../objects.js";
import {
  A,
  CLAIM,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  secret,
  SECRET,
  siteOf,
  stopAll,
  WIDGET,
  withControl,
} from "../site.js";
import { approvedUpgrade, collectGarbage, linkTo, raiseFlag, siteWithHub } from "../steps.js";

test.after.each(stopAll);
const runs = [];
test.after.each(() => Promise.all(runs.splice(0).map((run) => run.stop().catch(() => {}))));

const both = withControl(test);

for (const [what, terms] of Object.entries({
  plain: {},
  createOnly: { createOnly: true },
  keep: { keep: true },
  shared: { shared: true },
}))
  for (const ends of [false, true])
    test(`after a restore, ${ends ? "deleting the owner" : "an edit"} removes a ${what} child that it listed`, async () => {
      const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, NAMESPACE, SECRET), obey);
      await site.put("a", { children: [x, { ...y, ...terms, keep: undefined }] });
      site.replaceHub([withPlan({ children: [x, { ...y, ...terms }] })]);
      await site.wait(60_000);
      if (ends) site.hub.delete(A);
      else await site.put("a", { children: [x] });
      await site.wait(30_000);
      assert.equal([site.names(CONFIG_MAP), site.held()], [ends ? [] : ["x"], undefined]);
    });

for (const restarts of [false, true])
  test(`a kept Secret goes with a hub owner that was restored long ago and listed it then${restarts ? ", after a restart" : ""}`, async () => {
    const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, NAMESPACE, SECRET), obey);
    await site.put("a", { children: [x, generated("s")] });
    site.replaceHub([withPlan({ children: [x, generated("s")] })]);
    await site.wait(60_000);
    await site.put("a", { children: [x] });
    if (restarts) {
      await site.run.stop();
      await site.start();
    }
    site.hub.delete(A);
    await site.wait(60_000);
    assert.equal([site.names(SECRET), site.held()], [[], undefined]);
  });

for (const kept of [false, true])
  test(`an edit long after an etcd restore is ordinary work, ${kept ? "with" : "without"} a kept Secret`, async () => {
    const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, NAMESPACE, SECRET), obey);
    for (const it of filler(50)) site.hub.create(it);
    await site.put("a", { children: [x, y, ...(kept ? [generated("s")] : [])] });
    await site.put("a", { children: [x, y] });
    site.replaceHub([withPlan({ children: [x, y] })], site.hub.get(A).metadata.uid);
    await site.wait(60_000);
    await site.put("a", { children: [x, y], requeueAfter: 3000 });
    await site.wait(60_000);
    await site.put("a", { children: [x] });
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
  });

for (const how of ["deletes", "edits"])
  test(`someone ${how} a restored owner a day later, whose plan only keeps a child`, async () => {
    const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, NAMESPACE), obey);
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

for (const refuses of [false, true])
  test(`an edit long after a restore is ordinary work, where ${refuses ? "another child's update is refused" : "all is well"}`, async () => {
    const site = await siteWithHub(onHub(CONFIG_MAP), obey);
    for (const it of filler(50)) site.hub.create(it);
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

test("an edit long after a hub's restore is ordinary work, for an owner that never read the hub", async () => {
  const plan = (object, { read }) => (object.metadata.name === "b" && readOnHub(read, "more"), obey(object));
  const site = await siteWithHub({ reads: [HUB_CONFIG_MAP], owns: [CONFIG_MAP, CLAIM, SECRET] }, plan);
  site.hub.create(inDefault("more"));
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

both("a failover is no restore", async (step) => {
  const clock = new ManualClock();
  const kinds = [{ ...WIDGET, namespaced: true, status: true }];
  const [home, hub] = ["home", "hub"].map((name) => new MemoryApiServer({ clock, name, kinds }));
  const flag = { ...SECRET, namespace: "default", name: "flag" };
  const plugin = (_, { read }) => ({
    children: read({ ...flag, cluster: "hub" }).items.length > 0 && read(flag).items.length === 0 ? [x, y] : [x],
  });
  let leader = 0;
  for (const index of [0, 1]) {
    const assignment = { isAssigned: () => leader === index };
    runs.push(
      await startEngine(new FaultyTransport(linkTo(home)), {
        clock,
        namespace: "kube-public",
        clusters: { hub: new FaultyTransport(linkTo(hub)) },
        assignment,
      }),
    );
    runs[index].install(
      { name: "p", ...onHub(CONFIG_MAP, SECRET), reads: [SECRET, { ...SECRET, cluster: "hub" }] },
      plugin,
    );
    await runs[index].settled();
  }
  hub.create(withPlan({}));
  await runs[0].settled();
  hub.create(secret("flag").object);
  await runs[0].settled();
  assert.ok(home.get(y.object), "set-up");
  if (step) leader = 1;
  home.create(secret("flag").object);
  await runs[leader].engine.onAcquired();
  await runs[leader].settled();
  assert.not.ok(home.get(y.object));
});

for (const isRestored of [false, true]) {
  const frozen = (value) => ({ object: { ...inDefault("frozen", { value }), immutable: true }, recreate: true });
  async function withKeptSecret(first) {
    const site = await siteWithHub(readingHub(CONFIG_MAP, SECRET, CLAIM), (o) => ({
      children: [...obey(o).children, ...first],
    }));
    await site.put("a", { children: [generated("s")] });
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
      site.version(() => ({ children: [x, cm("k", "default")] })),
    );
    assert.equal([site.names(CONFIG_MAP).sort(), site.held()], [["k", "x"], undefined]);
  });
  test(`an upgrade's recreate waits for nobody, for an owner with a kept Secret, ${when}`, async () => {
    const site = await withKeptSecret([frozen("1")]);
    assert.not(await site.upgrade(site.version(() => ({ children: [frozen("2")] }))));
    await site.wait(30_000);
    assert.equal([site.server.get(inDefault("frozen")).data.value, site.held()], ["2", undefined]);
  });
}

test("an upgrade's recreate waits for nobody, long after a restore, with no kept Secret (control)", async () => {
  const frozen = (value) => ({ object: { ...inDefault("frozen", { value }), immutable: true }, recreate: true });
  const site = await siteWithHub(readingHub(CONFIG_MAP, SECRET, CLAIM), () => ({ children: [frozen("1")] }));
  await site.put("a", {});
  site.replaceHub([withPlan({})]);
  await site.wait(3_600_000);
  assert.not(await site.upgrade(site.version(() => ({ children: [frozen("2")] }))));
  await site.wait(30_000);
  assert.equal([site.server.get(inDefault("frozen")).data.value, site.held()], ["2", undefined]);
});

const taken = cm("taken", "kube-system");
const mirrors = (_, { read }) => ({ children: [x, taken, ...(hasFlag(read, "revoked") ? [] : [y])] });

both("a revocation goes a month after a hub's restore", async (isRefused) => {
  const site = await siteWithHub({ for: HUB_WIDGET, owns: [CONFIG_MAP], reads: [SECRET] }, mirrors);
  if (isRefused) site.server.create(taken.object);
  await site.put("a", {});
  await site.restart(() => site.replaceHub([withPlan({})]));
  await site.wait(10_000);
  await site.restart(() => site.clock.advance(30 * 86_400_000));
  await raiseFlag(site, "revoked");
  assert.equal(site.held(), undefined);
  assert.not.ok(site.has("y"));
});

both("a janitor deletes what expires a day after its hub was restored", async (restored) => {
  const target = { ...CONFIG_MAP, namespace: "default", name: "job" };
  let due = Infinity;
  const janitor = (_, { read, now }) =>
    Date.parse(now) >= due && read(target).items.length > 0 ? { deletes: [{ target }] } : { requeueAfter: 3600 };
  const site = await siteWithHub({ for: HUB_WIDGET, reads: [CONFIG_MAP], deletes: [CONFIG_MAP] }, janitor);
  for (let edit = 0; edit < 30; edit++) site.hub.create(cm(`busy${edit}`, "default").object);
  await site.put("a", {});
  if (restored) site.replaceHub([withPlan({})], site.hub.get(A).metadata.uid);
  await site.wait(60_000);
  for (let hour = 0; hour < 24; hour++) await site.wait(3_600_000);
  site.server.create(cm("job", "default").object);
  due = site.clock.now();
  await site.wait(3_700_000);
  assert.equal([site.held(), site.names(CONFIG_MAP)], [undefined, []]);
});

const LEASE = { apiVersion: "coordination.k8s.io/v1", kind: "Lease" };

both("an edit while the host is down is ordinary work, where the hub stores a kind apart", async (isApart) => {
  const site = await siteOf({ for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP] }, obey, { hub: true });
  const main = site.hub;
  const apart = isApart ? new MemoryApiServer({ name: "events", clock: site.clock }) : main;
  for (let i = 0; i < 200; i++) apart.create({ ...LEASE, metadata: { namespace: "default", name: `s${i}` } });
  const to = ({ path }) => (path.includes("/leases") ? apart : main);
  site.hub = {
    send: (it) => to(it).send(it),
    watch: (it, listener) => to(it).watch(it, listener),
    apply: (it) => main.apply(it),
  };
  site.run.install({ name: "q", for: { ...LEASE, cluster: "hub" } }, () => ({}));
  await site.wait(5000);
  await site.put("a", { children: [x, cm("y", "default")] });
  await site.restart(() => main.apply({ ...A, spec: { plan: JSON.stringify({ children: [x] }) } }));
  site.run.install({ name: "q", for: { ...LEASE, cluster: "hub" } }, () => ({}));
  await collectGarbage(site);
  assert.equal([site.held(), site.names(CONFIG_MAP)], [undefined, ["x"]]);
});

test.run();
