// Children that a plan, an operator or another installation has a say in, and that must outlast their owner's plans.
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../support/engine.js";
import { pass } from "../support/time.js";
import { CONFIG_MAP, configMap, marksOf, obedient, WIDGET } from "./setup.js";

const test = suite("spared children");
const OWNER = { ...WIDGET, metadata: { namespace: "default", name: "w" } };
const EXECUTOR = { namespace: "default", name: "executor" };
// In another namespace than its owner, so that its mark alone decides what becomes of it.
const child = (value = "1") => ({ ...configMap("x", { value }, { namespace: "kube-public" }), immutable: true });

test.before.each((t) => {
  t.clock = new ManualClock();
  t.server = new MemoryApiServer({ clock: t.clock, kinds: [{ ...WIDGET, namespaced: true, status: true }] });
  t.transport = new FaultyTransport(t.server);
  t.runs = [];
  t.settled = async () => {
    for (const run of t.runs) await run.settled();
  };
  t.start = async (plugin, options) => {
    const run = await startEngine(t.transport, { clock: t.clock, ...options });
    t.runs.push(run);
    run.install({ name: "p", for: WIDGET, owns: [{ apiVersion: "*", kind: "*" }], ...plugin }, obedient);
    await run.settled();
    return run;
  };
  t.plan = (plan) => (t.server.apply({ ...OWNER, spec: { plan: JSON.stringify(plan) } }), t.settled());
});
test.after.each(({ runs }) => Promise.all(runs.map((run) => run.stop())));

for (const [why, object, executor] of [
  ["the server refuses its content", child("2")],
  ["it is malformed", { ...child(), metadata: { ...child().metadata, labels: "none" } }],
  ["its version is not served", { ...child(), apiVersion: "v1beta1" }],
  ["its executor is denied", child(), EXECUTOR],
]) {
  test(`a child is orphaned as planned, though ${why}`, async (t) => {
    t.transport.denied = [{ user: "system:serviceaccount:default:executor" }];
    const run = await t.start();
    await t.plan({ children: [{ object: child() }] });
    await t.plan({ children: [{ object, onRemoval: "orphan" }], executor });
    assert.not(run.last("w").outcomes[0].ok);
    await t.plan({ children: [] });
    const live = t.server.get(child());
    assert.equal([live?.data, live && marksOf(live)], [{ value: "1" }, []]);
  });
}

test("a child that cannot be written loses its owner reference when it is to be orphaned", async (t) => {
  t.transport.denied = [{ user: "system:serviceaccount:default:executor" }];
  await t.start();
  const object = configMap("beside", {}, { namespace: "default" });
  await t.plan({ children: [{ object }] });
  await t.plan({ children: [{ object, onRemoval: "orphan" }], executor: EXECUTOR });
  t.server.delete(OWNER);
  await t.settled();
  assert.ok(t.server.get(object));
});

test("the finalizer stays while admission refuses to have a child marked as an orphan", async (t) => {
  await t.start({ finalizer: "example.com/tidy" });
  await t.plan({ children: [{ object: child() }] });
  t.transport.failing = [{ verb: "update", name: "x", code: 400 }];
  await t.plan({ children: [{ object: child(), keep: true, onRemoval: "orphan" }] });
  t.server.delete(OWNER);
  await t.settled();
  assert.equal(
    [OWNER, child()].map((it) => Boolean(t.server.get(it))),
    [true, true],
  );
  t.transport.failing = [];
  await pass(t.clock, 10_000).then(t.settled);
  assert.equal([t.server.get(OWNER), marksOf(t.server.get(child()))], [undefined, []]);
});

for (const [cause, drop] of [
  ["its plan dropped it", (t) => t.plan({ children: [] })],
  ["its owner was deleted", (t) => (t.server.delete(OWNER), t.settled())],
]) {
  test(`a held child that is released by hand stays, though ${cause} and the hold is approved`, async (t) => {
    const { engine } = await t.start();
    engine.holds("p").configure({ limit: 0, approvals: [] });
    await t.plan({ children: [{ object: child() }] });
    await drop(t);
    const { token } = engine.health("p").held;
    const [mark] = marksOf(t.server.get(child()));
    t.server.patch(child(), { metadata: { annotations: { [mark]: null } } });
    await t.settled();
    const health = engine.health("p");
    engine.holds("p").configure({ limit: 0, approvals: [token] });
    await t.settled();
    assert.equal([t.server.get(child())?.data, health], [{ value: "1" }, { state: "Ready" }]);
  });
}

test("removing a plugin here does not free the children of another installation's plugin of that name", async (t) => {
  await t.start({ owns: [CONFIG_MAP] });
  await t.plan({ children: [{ object: child() }] });
  const marks = marksOf(t.server.get(child()));
  const other = await t.start({ for: { ...WIDGET, name: "none" }, owns: [] }, { namespace: "kube-system" });
  await other.engine.remove("p");
  other.install({ name: "q", for: WIDGET, owns: [CONFIG_MAP] }, () => ({
    children: [{ object: child(), adopt: true }],
  }));
  await t.settled();
  assert.equal([other.last("w").outcomes[0].reason, marksOf(t.server.get(child()))], ["NotOwned", marks]);
});

for (const owned of [false, true]) {
  test(`a plugin that reads its child by name before it makes a value keeps a restored one (owned: ${owned})`, async (t) => {
    const place = { ...CONFIG_MAP, namespace: "kube-public" };
    let made = 0;
    let listed;
    const reconcile = (_, { read }) => {
      listed ??= read({ ...place, owned }).items;
      const data = read({ ...place, name: "x", owned }).items[0]?.data ?? { password: `${++made}` };
      return { children: [{ object: configMap("x", data, { namespace: "kube-public" }) }] };
    };
    const run = await t.start();
    run.install({ name: "p", for: WIDGET, owns: [CONFIG_MAP] }, reconcile);
    await t.plan({});
    const { annotations } = t.server.get(child()).metadata;
    t.server.delete(OWNER);
    await t.settled();
    assert.not(t.server.get(child()));

    t.server.apply(configMap("x", { password: "1" }, { namespace: "kube-public", annotations }));
    await t.settled();
    listed = undefined;
    await t.plan({});
    assert.equal([t.server.get(child()).data, run.last("w").outcomes[0].ok], [{ password: "1" }, true]);
    assert.equal(listed, [], "a list would also give the copies that other controllers make of a mark");
  });
}

test.run();
