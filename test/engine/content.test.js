// The cache holds only the content that calls need, and loads the rest when one asks for it.
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../support/engine.js";
import { until } from "../support/until.js";
import { CONFIG_MAP, configMap, SECRET, WIDGET } from "./setup.js";

const test = suite("content");
const range = (length) => Array.from({ length }, (_, index) => index);
const widget = (name, spec) => ({ ...WIDGET, metadata: { namespace: "default", name }, spec });
const secret = (name, data = { a: "YQ==", b: "Yg==" }, namespace = "default") => ({
  ...SECRET,
  metadata: { namespace, name },
  data,
});
const named = (name, more) => ({ ...SECRET, namespace: "default", name, ...more });
const GRACE_MS = 10_000;

test.before.each((context) => {
  const clock = new ManualClock();
  const server = new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true }] });
  const faults = new FaultyTransport(server);
  const link = { requests: [], runs: 0, held: undefined };
  const transport = {
    server: server.server,
    close: async () => {},
    send: (request) => (link.requests.push(request), faults.send(request)),
    watch: (request, { opened, line }) =>
      faults.watch(request, { opened, line: (text) => (link.held ? link.held.push(() => line(text)) : line(text)) }),
  };
  // Unlike `settled`, it lists nothing.
  const idle = async () => {
    for (let turn = 0; turn < 3; turn++)
      await until("it is idle", () => new Promise(setImmediate).then(() => !run().engine.busy));
  };
  const run = () => context.run;
  const start = async (plugin, reconcile) => {
    context.run = await startEngine(transport, { clock });
    run().install(
      { name: "p", for: WIDGET, reads: [SECRET], ...plugin },
      (...args) => (link.runs++, reconcile(...args)),
    );
    await run().settled();
    link.requests.length = link.runs = 0;
    return run();
  };
  /** What the cache has of each object, by name. */
  const held = (kind = SECRET) => {
    const entries = [...run().engine.cluster().cache.informerFor(kind).entries()];
    const content = (entry) => entry.text ?? entry.projected;
    return Object.fromEntries(entries.filter(content).map((entry) => [entry.name, JSON.parse(content(entry)).data]));
  };
  const sent = (pattern) => link.requests.filter(({ path }) => pattern.test(path)).length;
  Object.assign(context, { clock, server, faults, link, start, idle, held, sent });
});
test.after.each(({ run }) => run.stop());

test("only what is read stays, and only while it is read", async ({ server, clock, start, idle, held, sent }) => {
  for (const name of ["whole", "part", "unread"]) server.create(secret(name));
  await start({ owns: [SECRET], patches: [SECRET] }, ({ spec }, { read }) => (spec.queries.forEach(read), {}));
  assert.equal(held(), {});
  server.create(widget("w", { queries: [named("whole"), named("part", { select: [".data.a"] })] }));
  await idle();
  assert.equal(held(), { whole: { a: "YQ==", b: "Yg==" }, part: { a: "YQ==" } });
  assert.equal([sent(/secrets\?/), sent(/secrets\//)], [2, 0], "a list takes no permission to get");

  for (const name of ["part", "unread"]) server.apply(secret(name, { a: "eA==", b: "eA==" }));
  server.apply(widget("w", { queries: [named("part", { select: [".data.a"] })] }));
  await idle();
  clock.advance(GRACE_MS);
  assert.equal([held(), sent(/secrets/)], [{ part: { a: "eA==" } }, 2]);
});

test("other kinds are kept for a while, within a bound", async ({ server, clock, start, held }) => {
  const data = { text: "x".repeat(500_000) };
  for (const index of range(10)) server.create(configMap(`c${index}`, data, { namespace: "default" }));
  await start({ reads: [CONFIG_MAP] }, () => ({}));
  assert.is(Object.keys(held(CONFIG_MAP)).length, 4);
  clock.advance(GRACE_MS);
  assert.equal(held(CONFIG_MAP), {});
});

for (const [how, reads, runs] of [
  ["in a loop", (read) => range(500).map((index) => read(named(`s${index}`)).items[0]?.data.next), 3],
  [
    "each by a name in the last",
    (read) => {
      const seen = [btoa("s0")];
      while (seen.length <= 500) seen.push(read(named(atob(seen.at(-1)))).items[0].data.next);
      return seen.slice(1);
    },
    6,
  ],
]) {
  test(`500 objects that are read ${how} take a few runs`, async ({ server, link, start, idle, sent }) => {
    const values = range(500).map((index) => btoa(`s${index + 1}`));
    values.forEach((next, index) => server.create(secret(`s${index}`, { next })));
    const run = await start({}, (_, { read, log }) => {
      const seen = reads(read);
      log(`${seen.filter(Boolean).length} found`);
      return { status: { seen } };
    });
    server.create(widget("w"));
    await idle();
    assert.equal(server.get(widget("w")).status.seen, values);
    assert.equal(new Set(run.traces.flatMap(({ logs }) => logs.map(({ message }) => message))), new Set(["500 found"]));
    assert.equal([link.runs - run.traces.length + 1, sent(/secrets/)], [runs, runs - 1]);
  });
}

for (const [granted, denied, reviews] of [
  ["everywhere", [], 4],
  ["in each namespace", [{ resource: "secrets", namespace: "" }], 501],
]) {
  test(`reads in 500 namespaces take a few runs, if granted ${granted}`, async (context) => {
    const { server, faults, link, start, idle, sent } = context;
    faults.denied = denied.map((rule) => ({ ...rule, user: "system:serviceaccount:default:p" }));
    const run = await start({ serviceAccount: { namespace: "default", name: "p" } }, (_, { read }) => {
      for (const index of range(500)) read(named("s", { namespace: `n${index}` }));
      return {};
    });
    server.create(widget("w"));
    await idle();
    assert.equal([run.calls().length, sent(/accessreviews/)], [1, reviews]);
    assert.ok(link.runs <= 4, `${link.runs} runs`);
  });
}

test("content that cannot be loaded is unknown, not empty", async ({ server, clock, faults, start, idle }) => {
  server.create(secret("s"));
  const run = await start({}, (_, { read }) => ({ status: { found: read(named("s")).items.length } }));
  faults.denied = [{ verb: "list", resource: "secrets" }];
  server.create(widget("w"));
  await idle();
  assert.equal([run.last("w").result, run.engine.health("p").reason], ["waiting", "Forbidden"]);
  faults.denied = [];
  clock.advance(250);
  await idle();
  assert.equal([server.get(widget("w")).status, run.engine.health("p").state], [{ found: 1 }, "Ready"]);
});

test("a load that is ahead of the watch is not undone by it", async ({ server, link, start, idle }) => {
  for (const name of ["changed", "deleted"]) server.create(secret(name));
  let seen;
  const run = await start({}, (_, { read }) => {
    seen = ["changed", "deleted"].map((name) => read(named(name)).items[0]?.data.a);
    return {};
  });
  server.create(widget("w"));
  await Promise.resolve();
  const late = (link.held = []);
  for (const a of ["MQ==", "Mg=="]) for (const name of ["changed", "deleted"]) server.apply(secret(name, { a }));
  server.delete(secret("deleted"));
  await idle();
  assert.equal(seen, ["Mg==", undefined]);
  run.clear();
  for (const deliver of late) deliver();
  await idle();
  assert.equal([late.length, run.traces], [5, []]);
});

test("children are judged whole: adopted, refused, taken back and pruned", async (context) => {
  const { server, clock, start, idle, held } = context;
  for (const name of ["adopted", "foreign"]) server.create(secret(name));
  const run = await start({ reads: [], owns: [SECRET] }, ({ spec }) => ({
    children: spec.names.map((name) => ({ object: secret(name, { c: "Yw==" }), adopt: name === "adopted" })),
  }));
  server.create(widget("w", { names: ["adopted", "foreign", "made"] }));
  await idle();
  assert.equal(
    run.last("w").outcomes.map(({ reason }) => reason),
    [undefined, "NotOwned", undefined],
  );
  clock.advance(GRACE_MS);
  await idle();
  assert.equal(held().adopted, { a: "YQ==", b: "Yg==", c: "Yw==" });
  server.patch(secret("made"), { metadata: { annotations: null, ownerReferences: null, managedFields: [{}] } });
  await idle();
  server.apply(widget("w", { names: [] }));
  await idle();
  clock.advance(GRACE_MS);
  assert.equal([server.list(SECRET).map(({ metadata }) => metadata.name), held()], [["foreign"], {}]);
});

test("a reconciler that comes later is given whole objects", async ({ server, start }) => {
  server.create(secret("s"));
  const run = await start({}, () => ({}));
  const seen = [];
  run.install({ name: "later", for: SECRET }, ({ data }) => (seen.push(data), {}));
  await run.settled();
  assert.equal(seen, [secret("s").data]);
});

test("a call may not read one kind in thousands of ways", async ({ server, start, idle }) => {
  const run = await start({}, ({ spec }, { read }) => {
    for (const index of range(spec.ways)) read({ ...SECRET, where: { [`.data.k${index}`]: "x" } });
    return {};
  });
  for (const ways of [256, 257]) server.create(widget(`w${ways}`, { ways }));
  await idle();
  assert.is(run.last("w256").result, "applied");
  assert.match(run.last("w257").message, "more different sets of paths and label keys than the limit of 256");
});

test.run();
