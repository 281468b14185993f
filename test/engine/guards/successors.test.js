// An owner, a replica, a plugin or a connection that takes over where another left off.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { LoadError } from "#host/catalog/load-error.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../../support/engine.js";
import { pass } from "../../support/time.js";
import { ALL, fleet, NONE, stopReplicas } from "./fleet.js";
import {
  A,
  claim,
  CLAIM,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  SECRET,
  secret,
  siteOf,
  stopAll,
  TENANT,
  WARNS,
  WIDGET,
  withControl,
} from "./site.js";

const runs = [];
test.after.each(async () => {
  await Promise.all([stopAll(), stopReplicas(), ...runs.splice(0).map((run) => run.stop().catch(() => {}))]);
});
const both = withControl(test);
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP, SECRET] };
const [x, y, z] = ["x", "y", "z"].map((name) => cm(name, "default"));
const widget = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });
const ns = (name) => ({ object: { ...NAMESPACE, metadata: { name } }, onRemoval: "delete" });
const generated = { ...secret("s"), generate: { password: {} } };
const linkTo = (server) =>
  new FaultyTransport({
    server: server.server,
    send: (request) => server.send(request),
    watch: (request, listener) => server.watch(request, listener),
    close() {},
  });

/** Takes A back to generation 1 with this plan, and moves the revision on, as etcd's `--bump-revision` does. */
async function restore(site, plan) {
  const before = site.replaceHub([widget(plan)], site.hub.get(A).metadata.uid);
  for (let n = 0; site.hub.revision <= before.revision; n++) site.hub.create(cm(`filler${n}`, "default").object);
  await site.wait(30_000);
}

for (const [how, typo] of Object.entries({
  "warns and has no children": { events: WARNS.events },
  "only writes a status": { status: { phase: "Invalid" } },
  "keeps its children": { children: [x, { ...y, keep: true }], events: WARNS.events },
}))
  both(`a restore's hold outlasts a typo and its fix, where the typo's plan ${how}`, async (step) => {
    const site = await siteOf(onHub, obey, { hub: true });
    await site.put("a", { children: [x] });
    await site.put("a", { children: [x, y] });
    await restore(site, { children: [x] });
    assert.is(site.held()?.length, 1, "set-up");
    await site.put("a", step ? typo : { children: [x, z] });
    await site.put("a", { children: [x] });
    assert.ok(site.has("y"), "y was deleted without approval");
  });

for (const how of ["returns early", "fails", "has its write refused"])
  both(`a lost hub's children are held, where their owner was once made again and ${how}`, async (step) => {
    const site = await siteOf(onHub, obey, { hub: true });
    await site.put("a", { children: [x, y] });
    if (how === "has its write refused") site.faults.failing = [{ verb: "update", name: "y", code: 422 }];
    const edited = { object: { ...y.object, data: { a: "2" } } };
    const next = { "returns early": widget(WARNS), fails: { ...A, spec: { plan: "{" } } }[how];
    if (step) site.hub.delete(A);
    site.hub.apply(next ?? widget({ children: [x, edited] }));
    const { uid } = site.server.get(y.object).metadata;
    await site.wait(3_600_000);
    assert.is(site.server.get(y.object)?.metadata.uid, uid, "set-up");
    site.replaceHub();
    await site.wait(30_000);
    assert.ok(site.has("y"), "y was deleted without approval");
  });

both("a lost hub's generated Secret is held, where its owner was once made again", async (step) => {
  const site = await siteOf(onHub, obey, { hub: true });
  await site.put("a", { children: [x, generated] });
  if (step) site.hub.delete(A);
  await site.put("a", { children: [x] });
  await site.wait(3_600_000);
  assert.ok(site.has("s", SECRET), "set-up");
  site.replaceHub();
  await site.wait(30_000);
  assert.ok(site.has("x"), "set-up");
  assert.ok(site.has("s", SECRET), "s was deleted without approval");
});

for (const why of ["a restore", "an upgrade"])
  both(`another plugin's Namespace waits for a child that is held after ${why}`, async (step) => {
    const inner = cm("y", "n");
    const tenants = { name: "tenants", for: TENANT };
    const reconcilers = [{ name: "main", for: onHub.for }, ...(step ? [] : [tenants])];
    const site = await siteOf({ owns: [CONFIG_MAP, NAMESPACE], reconcilers }, obey, { hub: true });
    if (step) site.run.install({ name: "q", for: TENANT, owns: [NAMESPACE] }, obey);
    const tenant = (children) => {
      site.server.apply({ ...TENANT, metadata: { name: "t" }, spec: { plan: JSON.stringify({ children }) } });
      return site.wait(5000);
    };
    await tenant([ns("n")]);
    if (why === "a restore") {
      await site.put("a", { children: [x] });
      await site.put("a", { children: [x, inner] });
      await restore(site, { children: [x] });
    } else {
      await site.put("b", { children: [z] });
      const next = site.version((it) => (it.kind === "Tenant" ? obey(it) : { children: [] }));
      await site.upgradeWithLate(next, () => site.put("a", { children: [inner] }));
    }
    assert.is(site.held()?.length, 1, "set-up");
    await tenant([]);
    assert.ok(site.has("n", NAMESPACE) && site.has("y"), "the Namespace was deleted, with y in it");
  });

both(
  "a child that the plan names stays, where two connections lead to its cluster and one is refused",
  async (step) => {
    const clock = new ManualClock();
    const home = new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true, status: true }] });
    const spoke = new MemoryApiServer({ clock, name: "spoke" });
    const owns = ["east", "prod"].map((cluster) => ({ ...CONFIG_MAP, cluster }));
    const start = async (denied) => {
      const clusters = { east: Object.assign(linkTo(spoke), { denied }), prod: linkTo(spoke) };
      const run = await startEngine(linkTo(home), { clock, namespace: "kube-public", clusters });
      runs.push(run);
      run.install({ name: "p", for: WIDGET, owns }, obey);
      await pass(clock, 1000);
      await pass(clock, 60_000);
      await run.settled();
      return run;
    };
    home.create(widget({ children: [{ ...x, cluster: "east" }] }));
    const first = await start([]);
    assert.ok(spoke.get(x.object), "set-up");
    await first.stop();
    await start(step ? [{ resource: "configmaps" }] : []);
    assert.ok(spoke.get(x.object), "x was deleted");
  },
);

both("a janitor's expired objects go, long after an upgrade during which one delete was refused", async (step) => {
  const old = { ...CONFIG_MAP, namespace: "default" };
  const janitor = (_, { read }) => ({
    deletes: read(old).items.map(({ metadata: { name, namespace } }) => ({
      target: { ...CONFIG_MAP, name, namespace },
    })),
  });
  const site = await siteOf({ reads: [old], deletes: [old] }, janitor);
  site.faults.failing = [{ verb: "delete", name: "stuck", code: 403, message: "denied by a policy" }];
  site.server.create(cm("stuck", "default").object);
  await site.put("a", {});
  if (step) assert.is(await site.upgrade(site.version(janitor)), undefined, "set-up");
  await site.wait(3_600_000);
  await site.restart(() => {
    site.server.delete(cm("stuck", "default").object);
    for (let n = 0; n < 500; n++) site.server.create(cm(`job${n}`, "default").object);
  });
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP).length, site.run.engine.health("p").reason], [0, undefined]);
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
      await startEngine(linkTo(home), { clock, namespace: "kube-public", clusters: { hub: linkTo(hub) }, assignment }),
    );
    runs[index].install({ name: "p", ...onHub, reads: [SECRET, { ...SECRET, cluster: "hub" }] }, plugin);
    await runs[index].settled();
  }
  hub.create(widget({}));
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

const versions = { v1: () => ({ children: [x] }), v2: () => ({ children: [x, y] }) };

both("under -f, an old replica that gets the Lease back deletes nothing that the new version made", async (step) => {
  const it = fleet(versions, { files: true });
  const old = await it.replica(ALL, "v1");
  await it.put("a");
  const next = await it.replica(NONE, "v2");
  old.has = NONE;
  await next.acquire();
  assert.equal(it.names(), ["x", "y"], "set-up");
  await next.stop();
  // The control takes the same version back by a new process.
  if (!step) await old.stop();
  const leader = step ? old : await it.replica(NONE, "v1");
  await leader.acquire();
  if (!step) assert.is(leader.state().reason, "UpgradeHeld", "set-up");
  assert.equal(it.names(), ["x", "y"]);
});

both("a standby that could not fetch the new version deletes nothing that it made", async (step) => {
  const it = fleet(versions);
  const leader = await it.replica(ALL, "v1");
  await it.put("a");
  const standby = await it.replica(NONE, "v1");
  const { context } = standby.catalog;
  const unreachable = () => Promise.reject(new LoadError("SourceUnavailable", "the registry does not answer"));
  if (step) context.loader = { ...context.loader, fetch: unreachable, refetch: unreachable };
  for (const replica of [leader, standby]) await replica.set("v2");
  standby.catalog.lastGoodChanged("p");
  await it.wait(60_000);
  assert.equal(it.names(), ["x", "y"], "set-up");
  await leader.stop();
  await standby.acquire();
  assert.equal(it.names(), ["x", "y"]);
});

for (const cleanup of ["drops all", "lists all", "warns"])
  both(
    `a finalizer comes off with a Namespace, a claim and a generated Secret, where the cleanup ${cleanup}`,
    async (step) => {
      const ending = { "drops all": { children: [] }, warns: WARNS }[cleanup];
      const scopes = { ...onHub, finalizer: "example.com/f", owns: [CONFIG_MAP, SECRET, NAMESPACE, CLAIM] };
      const site = await siteOf(scopes, (it) => (it.metadata.deletionTimestamp && ending) || obey(it), { hub: true });
      const kept = [ns("n"), claim("data", "n")];
      await site.put("a", { children: [...kept, cm("y", "n"), { ...secret("s", "n"), createOnly: true }] });
      if (step) site.replaceHub([widget({ children: kept })]);
      await site.wait(30_000);
      site.hub.delete(A);
      await site.wait(60_000);
      assert.equal([site.hub.get(A), site.has("data", CLAIM), site.has("y")], [undefined, true, step]);
    },
  );

test.run();
