import fs from "node:fs";
import fc from "fast-check";
import { setImmediate as tick } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { InputError } from "#host/base/errors.js";
import { ManualClock } from "#host/base/manual-clock.js";
import { digestOf } from "#host/catalog/digest.js";
import { watchFiles } from "#host/catalog/file-watch.js";
import { LoadError } from "#host/catalog/load-error.js";
import { grantsOf } from "#host/catalog/spec.js";
import { statusFor } from "#host/catalog/status.js";
import { Task } from "#host/base/task.js";
import { plugin } from "../support/wat.js";
import { obedient } from "./modules.js";
import { saved } from "./registry.js";
import { MODULES, setUp, sharedStore, spec } from "./rig.js";

test("the engine knows which plugins are loading, and one that is refused is not", async () => {
  const { catalog } = setUp();
  const tried = catalog.set(spec("broken"));
  assert.equal(catalog.context.engine.loading(), ["p"]);
  await tried;
  assert.equal(catalog.context.engine.loading(), []);
});

test("an upgrade that does not load leaves the last good version running, and says so", async () => {
  const { catalog, calls } = setUp();
  await catalog.set(spec("one"));
  await catalog.set(spec("broken"));
  const { phase, reason, message, digest } = catalog.state("p");
  assert.equal([phase, reason, digest], ["Refused", "InvalidModule", digestOf(MODULES.one)]);
  assert.match(message, "is still running");
  await catalog.set(spec("one"));
  assert.is(catalog.state("p").phase, "Ready");
  assert.equal(calls, ["install p"]);
});

test("the last good version stops when a spec that does not load takes its cluster away, or suspends it", async () => {
  const source = { bytes: obedient({ reads: [{ apiVersion: "v1", kind: "Secret", cluster: "hub" }] }) };
  const error = new LoadError("InvalidSpec", "a typing error");
  const cases = [
    [{ name: "p", source }, "ClusterNotGranted", false],
    [spec("broken"), "InvalidModule", false],
    [spec("broken", { clusters: ["hub"] }), "InvalidModule", true],
    [{ error, clusters: ["hub"] }, "InvalidSpec", true],
    [{ error, clusters: ["hub"], suspend: true }, "InvalidSpec", false],
  ];
  for (const [desired, reason, runs] of cases) {
    const rig = setUp();
    await rig.catalog.set({ name: "p", source, clusters: ["hub"] });
    await rig.catalog.setDesired("p", desired);
    const state = rig.catalog.state("p");
    assert.equal([state.reason, Boolean(rig.running), state.message.includes("still running")], [reason, runs, runs]);
  }
});

const GRANTED = { endpoints: { vault: { url: "https://v.test" } }, admission: {} };
const ASKING = obedient({
  endpoints: [{ name: "vault" }],
  admission: [{ name: "check", type: "validate", for: { apiVersion: "v1", kind: "Pod" } }],
});

test("the last good version keeps its endpoints, takes the present admission mode, and goes with either grant", async () => {
  const invalid = (fields) => ({ ...grantsOf(fields), error: new LoadError("InvalidSpec", "a typing error") });
  const cases = [
    [spec("broken", { ...GRANTED, endpoints: { vault: { url: "https://new.test" } } }), "Enforce"],
    [spec("broken", { ...GRANTED, admission: { mode: "Warn" } }), "Warn"],
    [invalid({ ...GRANTED, admission: { mode: "Warn" } }), "Warn"],
    [invalid({ ...GRANTED, admission: { mode: "warn" } }), "Enforce"],
    [invalid({ admission: {} }), undefined],
    [{ name: "p", source: { bytes: ASKING }, endpoints: GRANTED.endpoints }, undefined],
  ];
  for (const [desired, mode] of cases) {
    const shared = sharedStore();
    const [live, restarted] = [setUp(shared.of(() => true)), setUp(shared.of(() => false))];
    await live.catalog.set({ name: "p", source: { bytes: ASKING }, ...GRANTED });
    for (const { catalog } of [restarted, live]) await catalog.setDesired("p", desired);
    for (const { running, guests } of [restarted, live]) {
      assert.equal([running?.admission.mode, running?.endpoints[0].url], [mode, mode && "https://v.test"]);
      assert.is(guests.size, mode ? 1 : 0);
    }
  }
});

test("the last good version stops when a spec that does not load grants it other Pods", async () => {
  const source = { bytes: obedient({ endpoints: [{ name: "db" }], reads: [{ apiVersion: "v1", kind: "Pod" }] }) };
  const pods = { port: 80, namespace: "a", labelSelector: "app=db" };
  for (const [db, runs] of [
    [{ pods: { ...pods, labelSelector: "app=db,team=a" } }, false],
    [{ pods: { ...pods, namespace: "b" } }, false],
    [{ url: "https://v.test" }, false],
    [{ pods: { port: 81, namespace: "a" } }, true],
    [{ pods }, true],
  ]) {
    const rig = setUp();
    await rig.catalog.set({ name: "p", source, endpoints: { db: { pods } } });
    await rig.catalog.setDesired("p", spec("broken", { endpoints: { db } }));
    assert.is(Boolean(rig.running), runs, JSON.stringify(db));
  }
});

test("a standby that missed a version moves to the one that the leader stored, and keeps it when it takes over", async () => {
  const shared = sharedStore();
  let tookOver = false;
  const [leader, standby] = [setUp(shared.of(() => !tookOver)), setUp(shared.of(() => tookOver))];
  for (const rig of [leader, standby]) await rig.catalog.set(spec("one"));
  await standby.catalog.set(spec("broken"));
  await leader.catalog.set(spec("two"));
  standby.catalog.lastGoodChanged("p");
  await standby.pass(0);
  tookOver = true;
  standby.catalog.onAcquired();
  await standby.pass(0);
  assert.equal([standby.running.digest, shared.version.digest], [digestOf(MODULES.two), digestOf(MODULES.two)]);
  assert.is(standby.guests.size, 1);
});

test("a version that cannot be stored yet runs all the same, and is stored later without another fetch", async () => {
  const shared = Object.assign(sharedStore(), { failures: 1 });
  const rig = setUp(shared.of(() => true));
  let fetches = 0;
  rig.beforeFetch = () => fetches++;
  await rig.catalog.set(spec("one"));
  assert.equal([rig.catalog.state("p").phase, shared.version], ["Ready", undefined]);
  await rig.pass(500);
  assert.equal([shared.version.digest, fetches], [digestOf(MODULES.one), 1]);
});

test("a change of config, account, limits or grants installs again", async () => {
  const { catalog, calls } = setUp();
  const changes = [
    {},
    { config: { a: 1 } },
    { serviceAccount: { namespace: "a", name: "b" } },
    { limits: { time: "1s" } },
    { endpoints: GRANTED.endpoints },
    { admission: { mode: "Warn" } },
    { crds: "Skip" },
  ];
  for (const change of changes) await catalog.set(spec("one", change));
  assert.is(calls.length, changes.length);
});

test("a source that is unavailable is tried again, less and less often", async () => {
  const rig = setUp();
  rig.beforeFetch = () => Promise.reject(new LoadError("SourceUnavailable", "down"));
  await rig.catalog.set(spec("one"));
  assert.ok(rig.catalog.readiness().ready);
  const waits = [];
  while (waits.length < 9) await rig.pass(waits[waits.push(rig.clock.untilNext()) - 1]);
  assert.equal(waits, [500, 1000, 2000, 4000, 8000, 16_000, 32_000, 60_000, 60_000]);
  rig.beforeFetch = undefined;
  await rig.pass(60_000);
  assert.is(rig.catalog.state("p").phase, "Ready");
});

test("a newer spec does not wait for the fetch of an older one", async () => {
  const rig = setUp();
  rig.beforeFetch = (signal) => new Promise((_resolve, reject) => signal.addEventListener("abort", reject));
  void rig.catalog.set(spec("one"));
  await rig.pass(0);
  assert.not.ok(rig.catalog.readiness().ready);
  rig.beforeFetch = undefined;
  await rig.catalog.set(spec("two"));
  assert.is(rig.running.digest, digestOf(MODULES.two));
});

test("a sound module with no manifest is not left loaded", async () => {
  const { catalog, guests } = setUp();
  await catalog.set({ name: "p", source: { bytes: plugin("") } });
  assert.equal([catalog.state("p").reason, guests.size], ["InvalidManifest", 0]);
});

test("a plugin that the engine refuses is unloaded, and installed once the clash has gone", async () => {
  const rig = setUp();
  rig.beforeInstall = () => {
    throw new InputError("finalizer clash");
  };
  await rig.catalog.set(spec("one"));
  assert.equal([rig.catalog.state("p").reason, rig.guests.size], ["InstallRefused", 0]);
  rig.beforeInstall = undefined;
  await rig.pass(500);
  assert.is(rig.catalog.state("p").phase, "Ready");
});

test("a removal that fails is tried again until it is done", async () => {
  const rig = setUp();
  await rig.catalog.set(spec("one"));
  rig.beforeStop = () => Promise.reject(new Error("server down"));
  await rig.catalog.setDesired("p", undefined);
  rig.beforeStop = undefined;
  await rig.pass(500);
  assert.equal([rig.calls, rig.clock.untilNext()], [["install p", "remove p"], undefined]);
});

test("absent plugins are retired only by the leader, on a current list that has the broken and the suspended too", async () => {
  const rig = setUp();
  let current = true;
  await Promise.all([rig.catalog.set(spec("broken")), rig.catalog.set(spec("one", { name: "q", suspend: true }))]);
  rig.isLeader = false;
  rig.catalog.follow({ catchUp: async () => current });
  await rig.pass(60_000);
  [rig.isLeader, current] = [true, false];
  rig.catalog.onAcquired();
  await rig.pass(0);
  assert.equal(rig.calls, []);
  current = true;
  await rig.pass(500);
  assert.equal(rig.calls, ["keep [p,q]"]);
});

test("after any run of changes the last one holds, and no guest or watch is left over", async () => {
  const specs = [spec("one"), spec("two"), spec("one", { suspend: true }), undefined];
  const change = (choices) => fc.record({ index: fc.nat(choices - 1), ticks: fc.nat(2) });
  const holds = async (earlier, last) => {
    const rig = setUp();
    rig.beforeStop = rig.beforeFetch = () => tick();
    let settled;
    for (const { index, ticks } of [...earlier, last]) {
      settled = rig.catalog.setDesired("p", [...specs, spec("broken")][index]);
      for (let i = 0; i < ticks; i++) await tick();
    }
    await settled;
    const live = Number(last.index < 2);
    assert.is(rig.running?.digest, live ? digestOf(specs[last.index].source.bytes) : undefined);
    assert.is(rig.catalog.state("p")?.phase, ["Ready", "Ready", "Suspended", undefined][last.index]);
    assert.equal([rig.guests.size, rig.watches], [live, live]);
  };
  await fc.assert(fc.asyncProperty(fc.array(change(5), { maxLength: 6 }), change(4), holds), { seed: 3, numRuns: 200 });
});

test("a task that throws is logged and tried again, and does not reject", async () => {
  const [clock, errors] = [new ManualClock(), []];
  let runs = 0;
  const step = async () => (++runs === 1 ? null.status : "done");
  await new Task({ clock, log: { error: (message) => errors.push(message) } }, step).run();
  clock.advance(500);
  await tick();
  assert.equal([runs, errors.length], [2, 1]);
});

test("a listener that throws stops neither the plugin nor the other listeners", async () => {
  const { catalog } = setUp();
  const seen = new Set();
  catalog.subscribe(() => null.status);
  catalog.subscribe((name) => seen.add(catalog.state(name).phase));
  await catalog.set(spec("one"));
  assert.equal([...seen], ["Loading", "Ready"]);
});

test("a file is reported only once it has held still", () => {
  const [clock, file] = [new ManualClock(), saved("f", "")];
  let reports = 0;
  watchFiles([file], clock, () => reports++);
  clock.advance(5000);
  assert.is(reports, 1);
  for (let i = 0; i < 5; i++) {
    fs.appendFileSync(file, "more");
    clock.advance(clock.untilNext());
  }
  assert.is(reports, 1);
  clock.advance(5000);
  assert.is(reports, 2);
});

test("a condition keeps its transition time until its status changes, and kstatus's appear only when true", () => {
  const next = (before, phase, seconds) => statusFor({ phase, reason: phase, message: "" }, 1, before, seconds * 1000);
  const summary = ({ conditions }) =>
    conditions.map((c) => `${c.type} ${c.status} ${Date.parse(c.lastTransitionTime) / 1000}`);
  const waiting = next({}, "Waiting", 1);
  assert.equal(summary(waiting), ["Ready False 1", "Reconciling True 1"]);
  assert.equal(summary(next(waiting, "Refused", 2)), ["Ready False 1", "Stalled True 2"]);
  assert.equal(summary(next(waiting, "Ready", 3)), ["Ready True 3"]);
});

test.run();
