import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf, startEngine } from "../support/engine.js";
import { pass } from "../support/time.js";
import { CONFIG_MAP, configMap, obedient, WIDGET } from "./setup.js";

const PLUGIN = { name: "p", for: WIDGET, owns: [CONFIG_MAP] };
const WINDOW_MS = 600_000;
const running = new Set();

test.after.each(() => Promise.all([...running].map((run) => run.stop())));

/** Widgets w0, w1… that each have one child, and hosts that are started on them with a limit. */
async function withOwners(count, plugin = PLUGIN) {
  const clock = new ManualClock();
  const server = new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true, status: true }] });
  const all = Array.from({ length: count }, (_, index) => `w${index}`);
  const widget = (name) => ({ ...WIDGET, metadata: { namespace: "default", name } });
  const plan = (name, it) => server.apply({ ...widget(name), spec: { plan: JSON.stringify(it) } });
  const site = {
    all,
    clock,
    server,
    widget,
    plan,
    want: (names, data) => names.map((it) => plan(it, { children: [{ object: configMap(it, data), shared: true }] })),
    drop: (names) => names.map((name) => plan(name, { children: [] })),
    left: () => all.filter((name) => server.get({ ...CONFIG_MAP, namespace: "default", name })),
    async start(limit, { approvals = [], ...options } = {}) {
      const transport = new FaultyTransport(server);
      const run = await startEngine(transport, { clock, namespace: "kube-public", ...options });
      const host = {
        ...run,
        transport,
        held: () => run.engine.health("p").held,
        set(settings) {
          run.engine.holds("p").configure({ limit, approvals: [], ...settings });
          return run.settled();
        },
        approve: (...tokens) => host.set({ approvals: tokens }),
        wait: (ms) => pass(clock, ms).then(run.settled),
        stop: () => (running.delete(host), run.stop()),
      };
      running.add(host);
      run.engine.holds("p").configure({ limit, approvals });
      run.install(plugin, obedient);
      await run.settled();
      return host;
    },
  };
  site.want(all);
  await (await site.start()).stop();
  return site;
}

test("deletes past the limit are held for good, while other writes go on", async () => {
  const site = await withOwners(10);
  const host = await site.start(3);
  site.drop(site.all.slice(1));
  await host.settled();
  assert.equal([site.left().length, host.engine.health("p").reason, host.held().deletions], [7, "DeletionsHeld", 6]);
  site.want(["w0"], { edited: "yes" });
  await host.wait(3 * WINDOW_MS);
  assert.equal(site.server.get({ ...CONFIG_MAP, namespace: "default", name: "w0" }).data, { edited: "yes" });
  assert.is(site.left().length, 7);
});

test("deletes that stay within the limit of each ten minutes are never held", async () => {
  const site = await withOwners(6);
  const host = await site.start(2);
  for (let round = 0; round < 3; round++) {
    site.drop(site.all.slice(round * 2, round * 2 + 2));
    await host.settled();
    await host.wait(WINDOW_MS);
  }
  assert.equal([site.left(), host.engine.health("p")], [[], { state: "Ready" }]);
});

test("a token lets its own deletes go, and no others", async () => {
  const site = await withOwners(6);
  const host = await site.start(0);
  site.drop(["w0", "w1"]);
  await host.settled();
  const { token, examples } = host.held();
  assert.equal(examples, ["ConfigMap (v1) default/w0", "ConfigMap (v1) default/w1"]);
  site.drop(["w2"]);
  await host.approve("a-mistake");
  assert.equal(site.left(), site.all);
  await host.approve(token);
  assert.equal([site.left(), host.held().deletions], [site.all.slice(2), 1]);

  site.want(["w0"]);
  await host.settled();
  site.drop(["w0"]);
  await host.settled();
  assert.equal([site.left()[0], host.held().deletions], ["w0", 2], "a new object of the same name is not covered");
  await host.approve(host.held().token);
  assert.equal([site.left(), host.engine.health("p")], [site.all.slice(3), { state: "Ready" }]);
});

test("the count, the hold and its token outlast restarts, and an approval can come while no host runs", async () => {
  const site = await withOwners(8);
  site.drop(site.all.slice(0, 2));
  await (await site.start(3)).stop();
  site.drop(site.all);
  const first = await site.start(3);
  const held = first.held();
  assert.is(held.deletions, 5);
  await first.stop();
  site.clock.advance(2 * WINDOW_MS);
  const second = await site.start(3);
  assert.equal([site.left().length, second.held()], [5, held]);
  await second.stop();
  const third = await site.start(3, { approvals: [held.token] });
  assert.equal([site.left(), third.engine.health("p")], [[], { state: "Ready" }]);
});

test("a hold ends when its deletes are no longer wanted, but not while their owner merely fails", async () => {
  const site = await withOwners(3);
  site.drop(site.all);
  const host = await site.start(1);
  const held = site.left();
  for (const name of held) site.plan(name, { children: [], errors: ["no"] });
  await host.wait(2 * WINDOW_MS);
  site.drop(held);
  await host.settled();
  assert.equal([site.left(), host.held().deletions], [held, 2]);
  site.want(held);
  await host.settled();
  assert.equal([site.left(), host.engine.health("p")], [held, { state: "Ready" }]);
  await host.stop();
  site.drop(held.slice(1));
  await site.start(1);
  assert.equal(site.left(), held.slice(0, 1));
});

test("an object that always fails does not keep up the hold of others", async () => {
  const site = await withOwners(3);
  site.plan("w0", { errors: ["no"] });
  site.drop(["w1", "w2"]);
  const host = await site.start(0);
  assert.is(host.held().deletions, 2);
  site.want(["w1", "w2"]);
  await host.settled();
  assert.equal([site.left(), host.held()], [site.all, undefined]);
});

test("a higher limit ends a hold, and so does none", async () => {
  const site = await withOwners(6);
  site.drop(site.all);
  const host = await site.start(2);
  await host.set({ limit: 1 });
  assert.is(site.left().length, 4);
  await host.set({ limit: 3 });
  assert.equal([site.left().length, host.held().deletions], [3, 3]);
  await host.set({ limit: undefined });
  assert.equal([site.left(), host.engine.health("p")], [[], { state: "Ready" }]);
});

for (const finalizer of [undefined, "example.com/tidy"]) {
  test(`the children of deleted owners are held too${finalizer ? ", and the finalizer with them" : ""}`, async () => {
    const site = await withOwners(4, { ...PLUGIN, finalizer });
    const first = await site.start(1);
    for (const name of site.all) site.server.delete(site.widget(name));
    if (finalizer) site.drop(site.all);
    await first.settled();
    await first.stop();
    const host = await site.start(1);
    assert.equal([site.left().length, site.server.list(WIDGET).length], [3, finalizer ? 3 : 0]);
    await host.approve(host.held().token);
    assert.equal([site.left(), site.server.list(WIDGET)], [[], []]);
  });
}

test("a delete that cannot be counted is not sent, and one that is tried again counts once", async () => {
  const site = await withOwners(2);
  const host = await site.start(2);
  host.transport.failing = [{ namespace: "kube-public" }];
  site.drop(site.all);
  await host.settled();
  assert.equal(site.left(), site.all);
  host.transport.failing = [{ verb: "delete", times: 4 }];
  for (let retry = 0; retry < 5; retry++) await host.wait(5_000);
  assert.equal([site.left(), host.engine.health("p")], [[], { state: "Ready" }]);
});

test("shards share one limit, and a hold passes to the replica that takes its shard", async () => {
  const site = await withOwners(10);
  const holders = [0, 1];
  const start = (replica) => {
    const isAssigned = (key) => holders[Number(key.at(-1) ?? 0) % 2] === replica;
    return site.start(3, { sharded: true, assignment: { isAssigned } });
  };
  const hosts = [await start(0), await start(1)];
  site.drop(site.all);
  for (const host of hosts) await host.wait(6_000);
  assert.is(site.left().length, 7);

  await hosts[1].stop();
  site.clock.advance(2 * WINDOW_MS);
  holders[1] = 0;
  await hosts[0].engine.onAcquired();
  await hosts[0].wait(6_000);
  assert.equal([site.left().length, hosts[0].held().deletions], [7, 7]);
  await hosts[0].approve(hosts[0].held().token);
  assert.equal([site.left(), hosts[0].engine.health("p")], [[], { state: "Ready" }]);
});

test("every replica shows the holds of all, and one token approves them", async () => {
  const site = await withOwners(6);
  const start = (replica) => {
    const isAssigned = (key) => Number(key.at(-1) ?? 0) % 3 === replica;
    return site.start(0, { sharded: true, assignment: { isAssigned } });
  };
  const hosts = [await start(0), await start(1), await start(2)];
  site.drop(["w1", "w2", "w4", "w5"]);
  for (const host of [...hosts, ...hosts]) await host.wait(6_000);
  const held = hosts[0].held();
  assert.equal([held.deletions, hosts[1].held(), hosts[2].held()], [4, held, held]);
  site.drop(["w0"]);
  for (const host of [...hosts, ...hosts]) await host.wait(6_000);
  for (const host of hosts) await host.approve(held.token);
  for (const host of [...hosts, ...hosts]) await host.wait(6_000);
  assert.equal([site.left(), hosts[1].held().deletions], [["w0", "w3"], 1]);
});

test("an upgrade is planned without a write, and its token lets its deletes pass the limit", async () => {
  const site = await withOwners(5);
  site.plan("twin", { children: [{ object: configMap("w0"), shared: true }] });
  const host = await site.start(1);
  const { revision } = site.server;
  const planned = async (reconcile) => {
    const options = { approval: "Never", isFirst: false };
    const { changes } = await host.engine.rehearseUpgrade(
      definitionOf(PLUGIN, reconcile),
      undefined,
      options,
      new AbortController().signal,
    );
    return new Set(changes.map(({ id }) => id)).size;
  };
  const dropsAll = () => ({ children: [] });
  const butTwin = (object) => (object.metadata.name === "twin" ? obedient(object) : dropsAll());
  assert.equal([await planned(dropsAll), await planned(butTwin), await planned(obedient)], [5, 4, 0]);
  assert.is(site.server.revision, revision);

  const next = definitionOf({ ...PLUGIN, digest: "sha256:1" }, dropsAll);
  await host.approve((await host.upgrade(next, undefined, "Never")).token);
  assert.is(await host.upgrade(next, undefined, "Never"), undefined);
  await host.settled();
  assert.equal([site.left(), host.engine.health("p")], [[], { state: "Ready" }]);
});

test("a version deletes nothing before it may start, and can be stopped while it waits", async () => {
  const site = await withOwners(2);
  const host = await site.start(2);
  const dropsAll = () => definitionOf(PLUGIN, () => ({ children: [] }));
  host.engine.install(dropsAll(), new Promise(() => {}));
  let start;
  host.engine.install(dropsAll(), new Promise((resolve) => (start = resolve)));
  await pass(site.clock, 5_000);
  assert.equal(site.left(), site.all);
  start();
  await host.settled();
  assert.equal(site.left(), []);
});

test("a held delete that comes to wait for a patch stays held, until it is no longer planned", async () => {
  const site = await withOwners(2, { ...PLUGIN, patches: [CONFIG_MAP], deletes: [CONFIG_MAP] });
  const [first, second] = ["a", "b"].map((name) => {
    const { uid } = site.server.apply({ ...CONFIG_MAP, metadata: { namespace: "default", name } }).metadata;
    return [{ target: { ...CONFIG_MAP, name, uid } }];
  });
  const patches = [{ target: { ...CONFIG_MAP, name: "missing" }, type: "merge", body: { data: { a: "" } } }];
  site.plan("w0", { deletes: first });
  site.plan("w1", { deletes: second });
  let host = await site.start(0);
  const held = host.held();
  assert.is(held.deletions, 2);
  site.plan("w0", { patches, deletes: first });
  await host.wait(1000);
  assert.equal(host.held(), held);

  site.plan("w1", { patches, deletes: second });
  await host.stop();
  host = await site.start(0);
  await host.wait(1000);
  assert.equal(host.held(), held);

  const gone = [{ target: { ...CONFIG_MAP, name: "gone", uid: "1" } }];
  for (const name of site.all) site.plan(name, { patches, deletes: gone });
  await host.wait(1000);
  assert.is(host.held(), undefined);
});

test.run();
