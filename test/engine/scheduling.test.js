import { suite } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../support/engine.js";
import { settle } from "../support/time.js";
import { until } from "../support/until.js";
import { CONFIG_MAP, configMap, SECRET, WIDGET } from "./setup.js";

const test = suite("scheduling");
const newServer = (clock, name) =>
  new MemoryApiServer({ clock, name, kinds: [{ ...WIDGET, namespaced: true, status: true }] });
const widget = (name, labels) => ({ ...WIDGET, metadata: { namespace: "default", name, labels } });
const names = (server) => server.list(CONFIG_MAP).map(({ metadata }) => metadata.name);
const namesake = (more) => (object) => ({
  children: [{ object: configMap(object.metadata.name, {}, { namespace: "default" }), ...more }],
});

test.before.each((context) => {
  const clock = new ManualClock();
  const server = newServer(clock);
  const runs = [];
  const start = async (plugin, reconcile, options) => {
    const run = await startEngine(server, { clock, ...options });
    runs.push(run);
    run.install({ name: "p", for: WIDGET, owns: [CONFIG_MAP], ...plugin }, reconcile);
    await run.settled();
    return run;
  };
  const pass = async (run, ms) => {
    clock.advance(ms);
    await run.settled();
  };
  Object.assign(context, { clock, server, runs, start, pass });
});
test.after.each(async ({ runs }) => {
  for (const run of runs) await run.stop();
});

for (const [requeueAfter, ms] of [
  [10, 10_000],
  [0, 100],
]) {
  test(`requeueAfter: ${requeueAfter} calls again after ${ms} ms, and not before`, async ({ server, start, pass }) => {
    server.create(widget("w"));
    const run = await start({}, () => ({ requeueAfter }));
    await pass(run, ms - 1);
    assert.is(run.calls().length, 1);
    await pass(run, 1);
    assert.equal(run.last("w").causes, [{ type: "requeue" }]);
  });
}

test("a plugin that fails on every object is slowed, says so, and recovers by itself", async ({
  server,
  start,
  pass,
}) => {
  let broken = true;
  const run = await start({}, () => (broken ? "nonsense" : {}));
  for (let index = 0; index < 100; index++) server.create(widget(`w${index}`));
  await run.settled();
  assert.is(run.engine.health("p").reason, "CallsFailing");
  run.clear();
  for (let second = 0; second < 5; second++) await pass(run, 1000);
  assert.is(run.traces.length, 5);
  broken = false;
  await pass(run, 1000);
  assert.equal([run.engine.health("p").state, run.calls().length], ["Ready", 100]);
});

test("objects that fail neither delay a healthy one nor mark the plugin as failing", async ({
  server,
  start,
  pass,
}) => {
  for (let index = 0; index < 60; index++) server.create(widget(`bad${index}`));
  server.create(widget("good"));
  const run = await start({}, ({ metadata }) => (metadata.name === "good" ? {} : "nonsense"));
  await pass(run, 250);
  server.patch(widget("good"), { metadata: { labels: { edited: "yes" } } });
  await run.settled();
  assert.equal([run.calls("good").length, run.engine.health("p").state], [2, "Ready"]);
});

test("`adopt` takes an absent plugin's child only from this installation", async ({ server, start }) => {
  server.create(widget("w"));
  await (await start({ name: "old" }, namesake(), { catalog: "ours" })).stop();
  const adopts = async (options) => {
    const run = await start({ name: "new" }, namesake({ adopt: true }), options);
    await run.engine.retireAbsent(["new"]);
    server.patch(widget("w"), { metadata: { labels: { by: `${Object.values(options).join("-")}` } } });
    await run.settled();
    await run.stop();
    return run.last("w").outcomes[0].ok;
  };
  assert.is(await adopts({ catalog: "theirs" }), false);
  assert.is(await adopts({ catalog: "ours", namespace: "kube-system" }), false);
  assert.is(await adopts({ catalog: "ours" }), true);
});

test("the children of an object that left `for` go once it has", async ({ server, start, pass }) => {
  server.create(widget("w", { on: "yes" }));
  const run = await start({ for: { ...WIDGET, labelSelector: "on" } }, namesake({ shared: true }));
  server.patch(widget("w"), { metadata: { labels: null } });
  await run.settled();
  run.clear();
  await pass(run, 60_000);
  assert.equal([names(server), run.traces], [["w"], []], "it is not polled");
  server.delete(widget("w"));
  await run.settled();
  assert.equal([names(server), run.engine.report().caches.length], [[], 2]);
});

test("a child in another cluster is swept only by a host whose owners are in the same one", async ({
  clock,
  server,
  start,
}) => {
  const edge = newServer(clock, "edge");
  const plugin = { owns: [{ ...CONFIG_MAP, cluster: "edge" }] };
  server.create(widget("w"));
  await (await start(plugin, namesake({ cluster: "edge" }), { clusters: { edge } })).stop();
  assert.is(edge.list(CONFIG_MAP)[0].metadata.ownerReferences, undefined);

  for (const [home, scopes] of [
    [newServer(clock, "other"), plugin],
    [edge, { owns: [CONFIG_MAP] }],
  ]) {
    const stranger = await startEngine(home, { clock, clusters: { edge } });
    stranger.install({ name: "p", for: WIDGET, ...scopes }, () => ({ children: [] }));
    await stranger.settled();
    await stranger.stop();
    assert.equal(names(edge), ["w"]);
  }
  server.delete(widget("w"));
  const run = await start(plugin, namesake({ cluster: "edge" }), { clusters: { edge } });
  run.engine.holds("p").configure({ approvals: [run.engine.health("p").held.token] });
  await run.settled();
  assert.equal(names(edge), []);
});

test("a silent cluster holds up only the children that go there", async ({ clock, server, runs }) => {
  const never = ({ signal }) => new Promise((_, reject) => signal?.addEventListener("abort", reject));
  const dead = { server: "https://127.0.0.1:1", send: never, watch: never, async close() {} };
  server.create(widget("w"));
  const run = await startEngine(server, { clock, clusters: { dead } });
  runs.push(run);
  const children = [undefined, "dead"].map((cluster) => ({
    cluster,
    object: configMap("x", {}, { namespace: "default" }),
  }));
  run.install({ name: "p", for: WIDGET, owns: [CONFIG_MAP, { ...CONFIG_MAP, cluster: "dead" }] }, () => ({ children }));
  await until("there is a plan", () => (clock.advance(500), run.last("w")));
  assert.equal(
    [names(server), run.last("w").outcomes.map(({ reason }) => reason)],
    [["x"], [undefined, "Unavailable"]],
  );
});

test("a cluster that falls silent takes no slot from objects that do not need it", async (context) => {
  const { clock, server, start } = context;
  const edge = newServer(clock, "edge");
  const hung = [];
  const send = (request) => (request.method === "GET" ? edge.send(request) : new Promise((_, fail) => hung.push(fail)));
  const link = { server: edge.server, send, watch: (...args) => edge.watch(...args), async close() {} };
  const plan = (object) => namesake({ cluster: object.metadata.labels?.to })(object);
  server.create(widget("near"));
  const run = await start({ owns: [CONFIG_MAP, { ...CONFIG_MAP, cluster: "edge" }] }, plan, {
    clusters: { edge: link },
  });
  for (let index = 0; index < 300; index++) server.create(widget(`far${index}`, { to: "edge" }));
  server.delete({ ...CONFIG_MAP, namespace: "default", name: "near" });
  for (let elapsed = 0; elapsed < 6_000; elapsed += 250) await settle(clock.advance(250));
  const found = names(server);
  const { active, limit } = run.engine.report().plugins[0].reconcilers[0].queue;
  const stopped = run.stop();
  for (const fail of hung) fail(new Error("no answer"));
  await stopped;
  assert.equal(found, ["near"]);
  assert.ok(active > 32 && limit >= active, `${active} run, and the metric's limit is ${limit}`);
});

test("a fault of the host's own is logged with its message and stack, and costs a retry", async (context) => {
  const { server, start, pass } = context;
  let faults = 1;
  const tracer = () => {
    if (faults-- > 0) throw new TypeError("a slip");
  };
  server.create(widget("w"));
  const run = await start({}, namesake(), { tracer });
  const [{ message, stack }] = run.logs.splice(0).filter(({ level }) => level === "error");
  assert.is(message, "the host failed: a slip");
  assert.match(stack, "scheduling.test.js");
  await pass(run, 1000);
  assert.equal(names(server), ["w"]);
});

test("a replica writes only for what its assignment covers, and takes the rest up when that grows", async ({
  server,
  start,
}) => {
  const covered = new Set(["p/main/default/a"]);
  for (const name of ["a", "b"]) server.create(widget(name));
  const run = await start({}, namesake(), { assignment: { isAssigned: (key) => covered.has(key) } });
  assert.equal(names(server), ["a"]);
  covered.clear();
  await run.engine.drain();
  server.delete({ ...CONFIG_MAP, namespace: "default", name: "a" });
  await run.settled();
  assert.equal(names(server), []);
  covered.add("p/main/default/a").add("p/main/default/b");
  await run.engine.onAcquired();
  await run.settled();
  assert.equal(names(server).sort(), ["a", "b"]);
});

test("a takeover does not wait for another plugin's silent cluster", async ({ clock, server, start }) => {
  const edge = newServer(clock, "edge");
  let [leads, silent] = [false, false];
  const never = ({ signal }) => new Promise((_, reject) => signal.addEventListener("abort", reject));
  const send = (request) => (silent && request.signal ? never(request) : edge.send(request));
  const link = { server: edge.server, send, watch: (...args) => edge.watch(...args), async close() {} };
  server.create(widget("w"));
  const run = await start({}, namesake(), { clusters: { edge: link }, assignment: { isAssigned: () => leads } });
  run.install({ name: "far", for: WIDGET, reads: [{ ...CONFIG_MAP, cluster: "edge" }] }, () => ({}));
  await run.settled();
  leads = silent = true;
  void run.engine.onAcquired();
  await until("the child is made", () => run.last("w"));
  assert.equal([names(server), run.traces.map(({ plugin }) => plugin)], [["w"], ["p"]]);
});

test("a plugin is not ready until what it reads has been listed", async ({ clock, server, runs }) => {
  let list;
  const listed = new Promise((resolve) => (list = resolve));
  const send = async (request) => (request.path.includes("/secrets") && (await listed), server.send(request));
  const link = { server: server.server, send, watch: (...args) => server.watch(...args), async close() {} };
  const run = await startEngine(link, { clock });
  runs.push(run);
  run.install({ name: "p", for: WIDGET, reads: [SECRET] }, () => ({}));
  for (let second = 0; second < 5; second++) await settle(clock.advance(1_000));
  assert.equal(run.engine.health("p"), { state: "Loading", message: "loading Secret (v1)" });
  await settle(list());
  assert.equal(run.engine.health("p"), { state: "Ready" });
});

test("an assignment that ends during a call stops its writes", async ({ server, start }) => {
  let leads = true;
  server.create(widget("w"));
  await start({}, (object) => ((leads = false), namesake()(object)), { assignment: { isAssigned: () => leads } });
  assert.equal(names(server), []);
});

test("a preview reports every write and makes none", async ({ server, start }) => {
  server.create(widget("w"));
  await (await start({}, () => ({ children: [{ object: configMap("old") }] }))).stop();
  const before = JSON.stringify([server.list(WIDGET), server.list(CONFIG_MAP)]);
  const plan = (object) => ({ ...namesake()(object), status: { a: 1 } });
  const run = await start({ finalizer: "example.com/tidy" }, plan, { preview: true });
  assert.equal(
    run
      .writes()
      .map(({ action }) => action)
      .sort(),
    ["create", "delete", "finalizer", "status"],
  );
  assert.is(JSON.stringify([server.list(WIDGET), server.list(CONFIG_MAP)]), before);
});

test.run();
