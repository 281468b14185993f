// What the engine does when its news is late, a write fails at the worst moment, or its own bookkeeping has gone.
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../support/engine.js";
import { settle } from "../support/time.js";
import { until } from "../support/until.js";
import { CONFIG_MAP, configMap, marksOf, WIDGET } from "./setup.js";

const test = suite("doubts");
const FINALIZER = "example.com/tidy";
const widget = (name = "w") => ({ ...WIDGET, metadata: { namespace: "default", name } });
const child = (namespace = "default") => configMap("x", {}, { namespace });
const untilItEnds = (object, last) => ({ children: object.metadata.deletionTimestamp ? last : [{ object: child() }] });

test.before.each((context) => {
  const clock = new ManualClock();
  const server = new MemoryApiServer({
    clock,
    collectsGarbage: false,
    kinds: [{ ...WIDGET, namespaced: true, status: true }],
  });
  const transport = new FaultyTransport(server);
  const start = async (plugin, reconcile, options) => {
    context.run = await startEngine(transport, { clock, ...options });
    context.run.install({ name: "p", for: WIDGET, owns: [CONFIG_MAP], ...plugin }, reconcile);
    await context.run.settled();
    return context.run;
  };
  server.create(widget());
  Object.assign(context, { clock, server, transport, start });
});
test.after.each(({ run }) => run.stop());

/** From the result's call on, the Widgets' watch says nothing. */
function muteWidgets(transport) {
  const watch = transport.watch.bind(transport);
  let muted = false;
  transport.watch = (request, { opened, line }) =>
    watch(request, { opened, line: (text) => (muted && request.path.includes("widgets")) || line(text) });
  return () => (muted = true);
}

for (const [propagationPolicy, fate] of [
  ["Orphan", "given its reference again"],
  ["Background", "made again"],
]) {
  test(`a child is not ${fate} when news of its owner's end comes late`, async ({ server, transport, start }) => {
    const mute = muteWidgets(transport);
    const run = await start({}, () => ({ children: [{ object: child() }] }));
    mute();
    run.clear();
    server.delete(widget(), { propagationPolicy });
    server.collectGarbage();
    await until("the owner is reconciled", () => run.last("w"));
    await run.settled();
    server.collectGarbage();
    const orphans = propagationPolicy === "Orphan";
    assert.equal(
      run.writes().map(({ action }) => action),
      orphans ? ["release"] : [],
    );
    assert.is(Boolean(server.get(child())), orphans);
  });
}

test("cascade=orphan spares a child that a clean-up drops before the collector has acted", async ({
  server,
  start,
}) => {
  const run = await start({ finalizer: FINALIZER }, (object) => untilItEnds(object, []));
  server.delete(widget(), { propagationPolicy: "Orphan" });
  await run.settled();
  server.collectGarbage();
  assert.equal([server.get(widget()), marksOf(server.get(child()))], [undefined, []]);
});

test("the finalizer stays until a last wish to orphan a child is stored", async ({
  clock,
  server,
  transport,
  start,
}) => {
  const orphan = [{ object: child(), keep: true, onRemoval: "orphan" }];
  const run = await start({ finalizer: FINALIZER }, (object) => untilItEnds(object, orphan));
  transport.failing = [{ resource: "configmaps", times: 1 }];
  server.delete(widget());
  await run.settled();
  assert.ok(server.get(widget()));
  clock.advance(1_000);
  await run.settled();
  server.collectGarbage();
  assert.equal([server.get(widget()), marksOf(server.get(child()))], [undefined, []]);
});

test("a patch that is undone before its reply arrives is made again", async ({ server, transport, start }) => {
  const target = server.create(child());
  const send = transport.send.bind(transport);
  let undoings = 1;
  transport.send = async (request) => {
    const response = await send(request);
    if (request.method === "PATCH" && undoings-- > 0) server.patch(target, { data: { a: "undone" } });
    await settle();
    return response;
  };
  const patch = { target: { ...CONFIG_MAP, name: "x" }, body: { data: { a: "1" } } };
  await start({ patches: [CONFIG_MAP] }, () => ({ patches: [patch] }));
  assert.equal(server.get(target).data, { a: "1" });
});

for (const [what, planFor, valueIn] of [
  ["status", (value) => ({ status: { value } }), (server) => server.get(widget()).status.value],
  [
    "patch",
    (value) => ({ patches: [{ target: { ...CONFIG_MAP, name: "x" }, body: { data: { value } } }] }),
    (server) => server.get(child()).data.value,
  ],
]) {
  for (const landing of ["at once", "after the rollback"]) {
    test(`a ${what} with no reply that lands ${landing} is rolled back too`, async ({ server, transport, start }) => {
      server.create(child());
      const source = (value) => server.apply(configMap("source", { value }, { namespace: "default" }));
      source("old");
      const plugin = { for: { ...WIDGET, select: [".spec"] }, reads: [CONFIG_MAP], patches: [CONFIG_MAP] };
      const run = await start(plugin, (_, { read }) =>
        planFor(read({ ...CONFIG_MAP, name: "source" }).items[0].data.value),
      );
      let land;
      transport.send = async (request) => {
        if (request.method !== "PATCH" || land) return server.send(request);
        land = () => server.send(request);
        if (landing === "at once") await land();
        throw new Error("no reply");
      };
      for (const value of ["new", "old"]) {
        source(value);
        await run.settled();
      }
      if (landing !== "at once") await land();
      await run.settled();
      assert.is(valueIn(server), "old");
    });
  }
}

test("removing a plugin releases its finalizers though its record was deleted", async ({ server, start }) => {
  const run = await start({ finalizer: FINALIZER }, () => ({}));
  server.delete({ ...CONFIG_MAP, name: "reconcilium-p" });
  await run.engine.remove("p");
  assert.is(server.get(widget()).metadata.finalizers, undefined);
});

test("a version that was replaced does not go on to release a finalizer", async ({ server, transport, start }) => {
  const plugin = { name: "p", for: WIDGET };
  const run = await start({ finalizer: FINALIZER }, () => ({}));
  const send = transport.send.bind(transport);
  let resume;
  transport.send = async (request) => {
    if (!resume && /widgets\?/.test(request.path)) await new Promise((resolve) => (resume = resolve));
    return send(request);
  };
  run.install(plugin, () => ({}));
  await until("it looks for objects that have the finalizer", () => resume);
  run.clear();
  run.install({ ...plugin, finalizer: FINALIZER }, () => ({}));
  await until("the next version runs", () => run.last("w"));
  const { revision } = server;
  resume();
  await run.settled();
  assert.is(server.revision, revision);
});

test("a reconcile that a short gap in the assignment cuts off is made again", async ({ clock, server, start }) => {
  let gaps = 1;
  let inGap = false;
  const assignment = { isAssigned: () => !inGap || (inGap = false) };
  const reconcile = () => ((inGap = gaps-- > 0), { children: [{ object: child() }] });
  const run = await start({}, reconcile, { assignment });
  assert.is(server.get(child()), undefined);
  clock.advance(1_000);
  await run.settled();
  assert.ok(server.get(child()));
});

test("a failing plugin is healthy again once the objects that it failed on have gone", async (context) => {
  const { clock, server, start } = context;
  const names = ["w", "a", "b", "c", "d"];
  for (const name of names.slice(1)) server.create(widget(name));
  let covered = true;
  const run = await start({}, () => assert.unreachable(), { assignment: { isAssigned: () => covered } });
  assert.is(run.engine.health("p").reason, "CallsFailing");
  clock.advance(1_000);
  covered = false;
  await settle();
  await run.engine.drain();
  assert.equal(run.engine.health("p"), { state: "Ready" });
});

test("a plugin's words reach the log in bounded lines and at a bounded rate", async ({ clock, server, start }) => {
  for (let index = 0; index < 20; index++) server.create(widget(`w${index}`));
  const run = await start({}, ({ metadata }, { log }) => {
    for (let line = 0; line < 100; line++) log("chatter");
    return metadata.name === "w" ? { errors: ["x".repeat(1_000_000)] } : {};
  });
  const count = (pattern) => run.logs.filter(({ message }) => pattern.test(message)).length;
  assert.equal([count(/^chatter$/), count(/the rest are dropped/), count(/^x{8192}\.\.\.$/)], [1_000, 1, 1]);
  clock.advance(1_000);
  await run.settled();
  assert.is(count(/^chatter$/), 1_100);
});

test("a delete by uid spares a stranger's object that has a child's name, of which the cache knows nothing", async (it) => {
  const { server, transport, start } = it;
  const watch = transport.watch.bind(transport);
  let uid;
  let muted = false;
  transport.watch = (request, { opened, line }) =>
    watch(request, { opened, line: (text) => (muted && request.path.includes("configmaps")) || line(text) });
  const target = () => ({ ...CONFIG_MAP, name: "x", uid });
  const run = await start({}, () => (uid ? { deletes: [{ target: target() }] } : { children: [{ object: child() }] }));
  muted = true;
  server.delete(child());
  uid = server.create(child()).metadata.uid;
  run.clear();
  server.patch(widget(), { spec: { edited: true } });
  await until("the owner is reconciled", () => run.last("w"));
  assert.is(server.get(child())?.metadata.uid, uid);
});

test.run();
