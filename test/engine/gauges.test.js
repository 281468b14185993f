// A plan's gauges, from the plan to what a scrape gets.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { Recorder } from "#host/inspector/recorder/recorder.js";
import { maskForHistory } from "#host/inspector/recorder/recording.js";
import { callView } from "#host/inspector/timeline.js";
import { customExposition } from "#host/operate/metrics/custom.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../support/engine.js";
import { pass } from "../support/time.js";
import { SECRET, WIDGET } from "./setup.js";

const stops = [];
test.after.each(() => Promise.all(stops.splice(0).map((stop) => stop())));

const many = (count) => Array.from({ length: count }, (_, value) => ({ name: "n", value, labels: { i: `${value}` } }));

function reconcile({ spec }, { read }) {
  if (spec.fails) throw new Error("boom");
  read({ ...SECRET, namespace: "default" });
  return { metrics: spec.count ? many(spec.count) : spec.metrics, status: { seen: true } };
}

async function start(options) {
  const clock = new ManualClock();
  const server = new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true, status: true }] });
  const run = await startEngine(server, { clock, namespace: "kube-public", ...options });
  stops.push(() => run.stop());
  run.install({ name: "p", for: WIDGET, reads: [SECRET] }, reconcile);
  const widget = (name) => ({ ...WIDGET, metadata: { namespace: "default", name } });
  return {
    ...run,
    server,
    put: (name, spec) => (server.apply({ ...widget(name), spec }), run.settled()),
    remove: (name) => (server.delete(widget(name)), run.settled()),
    wait: (ms) => pass(clock, ms).then(run.settled),
    shown: () =>
      run.engine.gauges().map(({ name, labels, value }) => `${labels.plugin} ${labels.name} ${name} ${value}`),
  };
}

const gauge = (name, value = 1, labels) => ({ name, value, labels });

test("gauges are replaced by the next plan, outlast a failed call, and go with their object and plugin", async () => {
  const site = await start();
  await site.put("a", { metrics: [gauge("up"), { ...gauge("lag", 0.5, { pod: "x", none: "" }), help: "Lag." }] });
  assert.match(
    customExposition(site.engine.gauges()),
    "# HELP reconcilium_custom_lag Lag.\n# TYPE reconcilium_custom_lag gauge\n" +
      'reconcilium_custom_lag{plugin="p",reconciler="main",namespace="default",name="a",pod="x"} 0.5\n',
  );
  await site.put("a", { metrics: [gauge("up", 2)] });
  await site.put("a", { fails: true });
  for (const name of ["b", "c", "d"]) await site.put(name, { metrics: [gauge("up")] });
  await site.put("b", { other: true });
  await site.remove("c");
  assert.equal(site.shown(), ["p a up 2", "p d up 1"]);
  await site.engine.remove("p");
  assert.equal(site.shown(), []);
});

test("a replica shows no gauge of an object that it has lost, even before it is told", async () => {
  let lost;
  const site = await start({ assignment: { isAssigned: (key) => key !== lost } });
  for (const name of ["a", "b"]) await site.put(name, { metrics: [gauge("up")] });
  lost = "p/main/default/a";
  assert.equal(site.shown(), ["p b up 1"]);
  await site.engine.drain();
  lost = undefined;
  assert.equal(site.shown(), ["p b up 1"]);
});

test("a bad gauge gets a Warning that says why, and costs neither its plan nor the other gauges", async () => {
  const site = await start();
  const labels = Object.fromEntries(many(17).map(({ value }) => [`l${value}`, "a"]));
  const cases = [
    [gauge("lag-bytes"), "[1].name: expected at most 128 letters, digits and underscores"],
    [gauge("x 1\nup"), "[1].name: expected"],
    [gauge("x", "1"), "[1].value: expected a number, found text"],
    [gauge("x", 1, { "app.kubernetes.io/name": "a" }), "[1].labels.app.kubernetes.io/name: expected a name"],
    [gauge("x", 1, { __name__: "up" }), "[1].labels.__name__: expected a name"],
    [gauge("x", 1, { plugin: "other" }), "[1].labels.plugin: the host sets this label"],
    [gauge("x", 1, labels), "[1]: 17 labels are more than the limit of 16"],
    [gauge("x", 1, { a: "a".repeat(1024) }), "[1]: its labels and help have more characters than the limit of 1024"],
    [gauge("good", 2, { a: "" }), "[1]: an earlier gauge has the same name and labels"],
    [null, "[1]: expected a map"],
  ];
  for (const [index, [bad, message]] of cases.entries()) {
    await site.put(`w${index}`, { metrics: [gauge("good"), bad] });
    const [{ events, writes }] = site.calls(`w${index}`);
    assert.equal([events[0].reason, writes[0].action], ["InvalidMetric", "status"]);
    assert.match(events[0].message, `cannot export plan.metrics${message}`);
  }
  assert.equal(
    site.shown(),
    cases.map((_, index) => `p w${index} good 1`),
  );
});

test("a plugin that has too many gauges keeps those that it had, and gets the rest once there is room", async () => {
  const site = await start();
  site.install({ name: "q", for: { ...WIDGET, name: "late" } }, () => ({ metrics: [gauge("up")] }));
  await site.put("huge", { count: 5_001 });
  assert.match(site.last("huge").errors[0], "plan.metrics: 5001 entries are more than the limit of 5000");
  await site.remove("huge");
  for (const name of ["a", "b", "c", "d"]) await site.put(name, { count: 5_000 });
  await site.put("late", { count: 2 });
  const refused = site.calls("late").find(({ plugin }) => plugin === "p");
  assert.match(refused.events[0].message, "the plugin would have more gauges than the limit of 20000");
  assert.equal(site.shown().slice(20_000), ["q late up 1"]);
  await site.remove("a");
  await site.wait(5_000);
  assert.equal(site.shown().slice(15_000), ["p late n 0", "p late n 1", "q late up 1"]);
});

test("no Secret's value reaches a gauge or the inspector, though a name may hold a short one by chance", async () => {
  const recorder = new Recorder();
  const site = await start({ observers: [recorder] });
  const stringData = { user: "postgres", password: "correct_horse", pin: "902137\n" };
  site.server.apply({ ...SECRET, metadata: { namespace: "default", name: "login" }, stringData });
  const metrics = [
    { ...gauge("postgres_up", 1, { dsn: "db?password=correct_horse", secret: "login" }), help: btoa("correct_horse") },
    gauge("pin", 902137),
    gauge("x_correct_horse"),
    gauge("x", 1, { correct_horse: "a" }),
  ];
  await site.put("a", { metrics });
  const [{ name, labels, help }, ...others] = site.engine.gauges();
  assert.equal(
    [name, labels.dsn, labels.secret, help],
    ["postgres_up", "db?password=[redacted]", "login", "[redacted]"],
  );
  assert.equal(others, []);

  const [history] = recorder.histories();
  const view = callView(maskForHistory(recorder, history), history.calls.at(-1));
  assert.is(view.gauges[1], "pin [masked]");
  assert.not.match(JSON.stringify([view, site.logs]), /correct_horse|902137/);
});

test.run();
