// Hosts and connections that reach the same cluster leave each other's children alone.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../../../support/engine.js";
import { pass } from "../../../support/time.js";
import { HUB_CONFIG_MAP, HUB_WIDGET, inDefault, withPlan, x } from "../objects.js";
import { A, cm, CONFIG_MAP, obey, siteOf, stopAll, WIDGET, withControl } from "../site.js";
import { deletesBy, linkTo, namesOn, siteWithHub } from "../steps.js";

test.after.each(stopAll);
const runs = [];
test.after.each(() => Promise.all(runs.splice(0).map((run) => run.stop().catch(() => {}))));

const both = withControl(test);

both("the hosts of two member clusters leave each other's children on the hub", async (sameNamespace) => {
  const scopes = { for: HUB_WIDGET, owns: [HUB_CONFIG_MAP] };
  const report = (name) => () => ({ children: [{ ...cm(name, "default"), cluster: "hub" }] });
  const site = await siteOf(scopes, report("east"), { hub: true, identifiesHub: true });
  await site.put("a", {});
  const { clock, hub } = site;
  const namespace = sameNamespace ? "kube-public" : "kube-system";
  const west = await startEngine(new MemoryApiServer({ name: "west", clock }), { clock, namespace, clusters: { hub } });
  try {
    west.engine.install(site.version(report("west")));
    await west.settled();
    await site.wait(5000);
    assert.equal({ east: deletesBy(site.run).length, west: deletesBy(west).length }, { east: 0, west: 0 });
  } finally {
    await west.stop();
  }
});

for (const [west, owners] of [
  ["a member with the same address", "the hub"],
  ["a member with the same address", "their own clusters"],
  ["the hub", "the hub"],
])
  test(`a member's host and one on ${west} leave each other's children, for owners on ${owners}`, async () => {
    const report = (name, cluster) => () => ({ children: [{ ...cm(name, "default"), cluster }] });
    const scopesOn = (cluster) => ({
      for: { ...WIDGET, cluster: owners === "the hub" ? cluster : undefined },
      owns: [{ ...CONFIG_MAP, cluster }],
    });
    const { clock, hub, version, wait } = await siteWithHub({}, obey);
    const withOwner = (server) => (server.create(A), server);
    withOwner(hub);
    // With the roles that `rbac` prints, a host may not read kube-system.
    const member = (authority) =>
      Object.assign(
        new FaultyTransport(withOwner(new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true }] }))),
        { denied: [{ resource: "namespaces" }], authority },
      );
    const start = async (name, home, cluster) => {
      const run = await startEngine(home, { clock, namespace: "kube-public", clusters: { hub } });
      run.engine.install(version(report(name, cluster), scopesOn(cluster)));
      return run;
    };
    const runs = [await start("east", member("one"), "hub")];
    runs.push(await (west === "the hub" ? start("west", hub) : start("west", member("another"), "hub")));
    try {
      for (let turn = 0; turn < 20; turn++) await wait(100);
      assert.equal(runs.flatMap(deletesBy), []);
      assert.is(hub.list(CONFIG_MAP).filter(({ metadata }) => metadata.namespace === "default").length, 2);
    } finally {
      await Promise.all(runs.map((run) => run.stop()));
    }
  });

both("a member's host leaves a child that the hub's own host has updated", async (updates) => {
  const { clock, hub, version, wait } = await siteWithHub({}, obey);
  hub.apply({ ...A, spec: { v: "1" } });
  const report =
    (name, cluster) =>
    ({ spec }) => ({ children: [{ object: inDefault(name, { v: spec.v }), cluster }] });
  const start = async (name, home, cluster) => {
    const run = await startEngine(home, { clock, namespace: "kube-public", clusters: { hub } });
    run.engine.install(
      version(report(name, cluster), { for: { ...WIDGET, cluster }, owns: [{ ...CONFIG_MAP, cluster }] }),
    );
    await run.settled();
    return run;
  };
  const runs = [await start("west", hub), await start("east", new MemoryApiServer({ name: "east", clock }), "hub")];
  try {
    assert.equal([namesOn(hub), runs.flatMap(deletesBy)], [["east", "west"], []], "set-up");
    if (updates) hub.apply({ ...A, spec: { v: "2" } });
    for (let turn = 0; turn < 20; turn++) await wait(100);
    for (const run of runs) await run.settled();
    assert.equal(runs.flatMap(deletesBy), []);
  } finally {
    await Promise.all(runs.map((run) => run.stop()));
  }
});

both("a member's own owner does not take the child of a living namesake on the hub", async (sameName) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey, {});
  const hub = new MemoryApiServer({ name: "hub", clock: site.clock, kinds: [{ ...WIDGET, namespaced: true }] });
  hub.create(A);
  const pusher = await startEngine(hub, {
    clock: site.clock,
    namespace: "kube-public",
    clusters: { member: site.server },
  });
  try {
    const pushed = { object: inDefault("x", { from: "hub" }), cluster: "member" };
    pusher.engine.install(
      site.version(() => ({ children: [pushed] }), { owns: [{ ...CONFIG_MAP, cluster: "member" }] }),
    );
    await pusher.settled();
    const { uid } = site.server.get(x.object).metadata;
    await site.wait(60_000);
    const name = sameName ? "a" : "b";
    await site.put(name, { children: [x] });
    await pusher.settled();
    const taken = site.server.get(x.object).data;
    await site.put(name, { children: [] });
    await pusher.settled();
    assert.equal(
      { data: taken, deletes: deletesBy(site.run), same: site.server.get(x.object)?.metadata.uid === uid },
      { data: { from: "hub" }, deletes: [], same: true },
    );
  } finally {
    await pusher.stop();
  }
});

test("a hub's owner does not take the child of a namesake that lives on the child's cluster", async () => {
  const plan = { children: [x] };
  const elsewhere = [HUB_CONFIG_MAP];
  const site = await siteWithHub({ for: HUB_WIDGET, owns: elsewhere }, () => ({
    children: [{ ...x, cluster: "hub" }],
  }));
  await site.put("a", plan);
  await site.run.stop();
  site.current = site.version(() => ({ children: [{ ...x, cluster: "hub" }] }), { for: WIDGET });
  site.server.create(withPlan(plan));
  await site.start();
  assert.is(site.run.last("a").outcomes[0].reason, "NotOwned");
});

both(
  "a child that the plan names stays, where two connections lead to its cluster and one is refused",
  async (step) => {
    const clock = new ManualClock();
    const home = new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true, status: true }] });
    const spoke = new MemoryApiServer({ clock, name: "spoke" });
    const owns = ["east", "prod"].map((cluster) => ({ ...CONFIG_MAP, cluster }));
    const start = async (denied) => {
      const clusters = {
        east: Object.assign(new FaultyTransport(linkTo(spoke)), { denied }),
        prod: new FaultyTransport(linkTo(spoke)),
      };
      const run = await startEngine(new FaultyTransport(linkTo(home)), { clock, namespace: "kube-public", clusters });
      runs.push(run);
      run.install({ name: "p", for: WIDGET, owns }, obey);
      await pass(clock, 1000);
      await pass(clock, 60_000);
      await run.settled();
      return run;
    };
    home.create(withPlan({ children: [{ ...x, cluster: "east" }] }));
    const first = await start([]);
    assert.ok(spoke.get(x.object), "set-up");
    await first.stop();
    await start(step ? [{ resource: "configmaps" }] : []);
    assert.ok(spoke.get(x.object), "x was deleted");
  },
);

test.run();
