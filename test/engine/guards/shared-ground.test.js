// Children that other hosts, owners or users have a say in, and versions that a rehearsal could misjudge.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../../support/engine.js";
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

test.after.each(stopAll);
const both = withControl(test);
const ns = (name, options) => ({ object: { ...NAMESPACE, metadata: { name } }, onRemoval: "delete", ...options });
const onHub = { for: { ...WIDGET, cluster: "hub" } };
const deletesBy = (run) => run.writes().flatMap(({ action, target }) => (action === "delete" ? target.name : []));
const widget = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });

function stripOwnership(site, { object }) {
  const marks = site.annotationsOf({ object }).map((key) => [key, null]);
  site.server.patch(object, { metadata: { annotations: Object.fromEntries(marks), ownerReferences: null } });
}

both("the hosts of two member clusters leave each other's children on the hub", async (sameNamespace) => {
  const scopes = { ...onHub, owns: [{ ...CONFIG_MAP, cluster: "hub" }] };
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
    const { clock, hub, version, wait } = await siteOf({}, obey, { hub: true });
    const withOwner = (server) => (server.create(A), server);
    withOwner(hub);
    // With the roles that `rbac` prints, a host may not read kube-system.
    const member = (authority) =>
      Object.assign(
        new FaultyTransport(withOwner(new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true }] }))),
        {
          denied: [{ resource: "namespaces" }],
          authority,
        },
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

for (const last of ["drops it", "is deleted"])
  both(`a Namespace waits for what a plan still names in it, where its other owner ${last}`, async (shared) => {
    const site = await siteOf({ owns: [NAMESPACE, CONFIG_MAP] }, obey);
    await site.put("a", { children: [ns("team", { shared: true }), cm("data", "team")] });
    await site.put("b", { children: shared ? [ns("team", { shared: true })] : [] });
    await site.put("a", { children: [cm("data", "team")] });
    if (last === "drops it") await site.put("b", { children: [] });
    else site.server.delete({ ...WIDGET, metadata: { namespace: "default", name: "b" } });
    await site.wait(5000);
    assert.equal([site.names(NAMESPACE), site.names(CONFIG_MAP), deletesBy(site.run)], [["team"], ["data"], []]);
  });

both("an upgrade that drops a child is held, where the running version lists it after its outcomes", async (staged) => {
  const [x, y] = [cm("x"), cm("y")];
  const running = (_, { read }) => ({ children: !staged || read({ outcomes: true }).items?.[0]?.ok ? [x, y] : [x] });
  const site = await siteOf({ owns: [CONFIG_MAP] }, running);
  await site.put("a", {});
  await site.put("a", { edited: true });
  await site.wait(3_600_000);
  assert.equal([site.names(CONFIG_MAP), deletesBy(site.run)], [["x", "y"], []], "set-up");
  const held = await site.upgrade(site.version(() => ({ children: [x] })));
  assert.equal([held?.deletions, site.names(CONFIG_MAP)], [1, ["x", "y"]]);
});

for (const end of ["deleted", "mended"])
  both(`a child whose mark a user took off stays, where the owner's call failed and it is ${end}`, async (throws) => {
    const reconcile = (it) => {
      if (obey(it).bad && throws) throw new Error("bad spec");
      return obey(it).bad ? WARNS : obey(it);
    };
    const site = await siteOf({ owns: [CONFIG_MAP] }, reconcile);
    site.server.create({ ...NAMESPACE, metadata: { name: "other" } });
    const x = cm("x", end === "deleted" ? "other" : "default");
    await site.put("a", { children: [x] });
    await site.put("a", { bad: true });
    stripOwnership(site, x);
    await site.wait(3_600_000);
    assert.equal(site.annotationsOf(x), [], "set-up");
    if (end === "deleted") site.server.delete(A);
    else await site.put("a", { children: [] });
    await site.wait(5000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

for (const finalizer of [undefined, "example.com/cleanup"])
  both(
    `a deleted owner's Namespace is released for its orphaned claim, with ${finalizer ? "a" : "no"} finalizer`,
    async (narrowed) => {
      const site = await siteOf({ for: TENANT, finalizer, owns: [NAMESPACE, CLAIM] }, (it) =>
        it.metadata.deletionTimestamp ? { children: [] } : obey(it),
      );
      await site.put("t", { children: [ns("team"), claim("data", "team")] }, TENANT);
      await site.put("t", { children: [ns("team")] }, TENANT);
      const next = (it) => (it.metadata.deletionTimestamp ? { children: [] } : obey(it));
      assert.not(await site.upgrade(site.version(next, narrowed ? { owns: [NAMESPACE] } : {})), "set-up");
      await site.wait(60_000);
      site.server.delete({ ...TENANT, metadata: { name: "t" } });
      for (let turn = 0; turn < 3; turn++) await site.wait(5000).then(() => site.server.collectGarbage());
      assert.equal([site.names(TENANT), site.names(NAMESPACE), site.names(CLAIM)], [[], ["team"], ["data"]]);
    },
  );

both("a Namespace waits for an object in it that the plan still patches", async (patches) => {
  const site = await siteOf({ owns: [NAMESPACE, CONFIG_MAP], patches: [CONFIG_MAP], reads: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [ns("team")] });
  const { uid } = site.server.create(cm("theirs", "team").object).metadata;
  const target = { ...CONFIG_MAP, namespace: "team", name: "theirs", uid };
  const patch = { target, type: "merge", body: { data: { b: "2" } } };
  await site.put("a", patches ? { children: [], patches: [patch] } : { children: [cm("ours", "team")] });
  assert.equal(site.names(NAMESPACE), ["team"]);
});

both("a generated Secret stays, where it was released and taken back", async (released) => {
  const site = await siteOf({ owns: [SECRET] }, obey);
  const generated = { ...secret("s"), generate: { password: {} }, onRemoval: "orphan" };
  await site.put("a", { children: [generated] });
  const { data } = site.server.get(secret("s").object);
  if (released) await site.put("a", { children: [] });
  await site.put("a", { children: [{ ...secret("s"), adopt: true }] });
  assert.equal(site.server.get(secret("s").object).data, data, "set-up");
  await site.put("a", { children: [] });
  assert.equal(site.names(SECRET), ["s"]);
});

both("a janitor deletes what expires a day after its hub was restored", async (restored) => {
  const target = { ...CONFIG_MAP, namespace: "default", name: "job" };
  let due = Infinity;
  const janitor = (_, { read, now }) =>
    Date.parse(now) >= due && read(target).items.length > 0 ? { deletes: [{ target }] } : { requeueAfter: 3600 };
  const site = await siteOf({ ...onHub, reads: [CONFIG_MAP], deletes: [CONFIG_MAP] }, janitor, { hub: true });
  for (let edit = 0; edit < 30; edit++) site.hub.create(cm(`busy${edit}`, "default").object);
  await site.put("a", {});
  if (restored) site.replaceHub([widget({})], site.hub.get(A).metadata.uid);
  await site.wait(60_000);
  for (let hour = 0; hour < 24; hour++) await site.wait(3_600_000);
  site.server.create(cm("job", "default").object);
  due = site.clock.now();
  await site.wait(3_700_000);
  assert.equal([site.held(), site.names(CONFIG_MAP)], [undefined, []]);
});

both("an upgrade's delete is held, where the running version's status is always refused", async (sameShape) => {
  const [x, y] = [cm("x"), cm("y")];
  const version = (write) => (it) => ({ children: it.status?.migrated ? [x] : [x, y], ...write });
  const site = await siteOf({ owns: [CONFIG_MAP] }, version(sameShape && { status: { migrated: true, bad: 1 } }));
  const send = site.faults.send.bind(site.faults);
  const refusal = { status: 422, headers: {}, body: '{"kind":"Status","code":422,"message":"bad is invalid"}' };
  site.faults.send = async (it) => (/\/status/.test(it.path) && it.body?.includes('"bad"') ? refusal : send(it));
  await site.put("a", {});
  await site.wait(3_600_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  await site.upgrade(site.version(version({ status: { migrated: true } })));
  await site.wait(5000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("a deleted owner's Namespace is released for the orphaned claim of a plugin that was removed", async (removed) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE] }, obey);
  await site.put("t", { children: [ns("team")] }, TENANT);
  site.run.install({ name: "q", for: WIDGET, owns: [CLAIM] }, obey);
  await site.put("a", { children: [claim("data", "team")] });
  if (removed) await site.restart();
  await site.wait(60_000);
  site.server.delete({ ...TENANT, metadata: { name: "t" } });
  await site.wait(5000);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
});

both("a held child outlasts the Namespace's owner", async (ownerDeleted) => {
  const site = await siteOf({ ...onHub, owns: [CONFIG_MAP] }, obey, { hub: true });
  site.run.install({ name: "q", for: TENANT, finalizer: "example.com/cleanup", owns: [NAMESPACE] }, (it) =>
    it.metadata.deletionTimestamp ? { children: [] } : obey(it),
  );
  const tenant = (children) => ({ ...TENANT, metadata: { name: "t" }, spec: { plan: JSON.stringify({ children }) } });
  site.server.apply(tenant([ns("team")]));
  await site.wait(5000);
  await site.put("a", { children: [cm("x", "team")] });
  site.replaceHub();
  await site.wait(30_000);
  assert.is(site.held()?.length, 1, "set-up");
  if (ownerDeleted) site.server.delete(tenant([]));
  else site.server.apply(tenant([]));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

test.run();
