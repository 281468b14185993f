import { setImmediate as tick } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Blocked } from "#host/engine/model/errors.js";
import { digestOf } from "#host/catalog/digest.js";
import { LoadError } from "#host/catalog/load-error.js";
import { parsePluginFile } from "#host/catalog/spec.js";
import { CONFIG_MAPS, obedient } from "./modules.js";
import { refused } from "./refused.js";
import { MODULES, setUp, sharedStore, spec } from "./rig.js";

const deleting = (count) => () =>
  Array.from({ length: count }, (_, index) => {
    const target = { apiVersion: "v1", kind: "Pod", name: `p${index}` };
    return { id: `uid-${index}`, action: "delete", target, reconciler: "main", key: "w", why: "upgrade" };
  });
const limited = (version, rest) => spec(version, { maxDeletions: 2, ...rest });
const runs = ({ started }) => Object.keys(MODULES).find((name) => digestOf(MODULES[name]) === started.last?.digest);
const unreachable = () => Promise.reject(new Blocked("Unavailable", "the server is down"));
const tokenOf = (rig) => rig.catalog.state("p").held.token;

/** `runs` gives the version that may reconcile. */
function replica(lastGood, plan = deleting(3), context = {}) {
  const rig = Object.assign(setUp(lastGood, context), { plan });
  rig.started = (definition) => (rig.started.last = definition);
  rig.beforeStop = () => (rig.started.last = undefined);
  return rig;
}

async function heldUpgrade(lastGood) {
  const rig = replica(lastGood);
  await rig.catalog.set(spec("one"));
  await rig.catalog.set(spec("two"));
  return rig;
}

test("with no settings, an upgrade that would delete is held until its own token is approved", async () => {
  const rig = await heldUpgrade();
  const { phase, reason, message, held } = rig.catalog.state("p");
  assert.equal([phase, reason, held.deletions, rig.guests.size], ["Refused", "UpgradeHeld", 3, 1]);
  assert.equal(rig.rehearsals, [{ against: digestOf(MODULES.one), approval: "Deletes", isFirst: false }]);
  assert.match(message, /delete 3 objects, such as Pod \(v1\) p0; .*`reconcilium approve p`; .*still running/);
  for (const [approvals, version] of [
    [["t9"], "one"],
    [["t9", held.token], "two"],
  ]) {
    rig.catalog.approve("p", approvals);
    await rig.pass(0);
    assert.equal([runs(rig), rig.holds.settings.approvals], [version, approvals]);
  }
  assert.is(rig.catalog.state("p").held, undefined);
});

test("objects that come during a hold do not void its token, and only their deletes stay held", async () => {
  const rig = await heldUpgrade();
  const token = tokenOf(rig);
  rig.plan = deleting(5);
  await rig.pass(500);
  assert.is.not(tokenOf(rig), token);
  rig.catalog.approve("p", [token]);
  await rig.pass(0);
  const approved = deleting(5)().map((it) => rig.holds.isApproved(it));
  assert.equal([runs(rig), approved, rig.holds.problem.held.deletions], ["two", [true, true, true, false, false], 2]);
});

test("a token ends with its hold, for the same version and for any other", async () => {
  for (const next of [spec("two"), spec("two", { config: { other: true } })]) {
    const rig = await heldUpgrade();
    const approvals = [tokenOf(rig)];
    await rig.catalog.set(spec("one"));
    await rig.catalog.set({ ...next, approvals });
    assert.equal([rig.catalog.state("p").reason, runs(rig)], ["UpgradeHeld", "one"]);
  }
});

test("a hold ends when its deletes are no longer wanted, approval is waived or the change is undone", async () => {
  const endings = [
    [(rig) => ((rig.plan = deleting(0)), rig.pass(500)), "two"],
    [(rig) => rig.catalog.set(spec("two", { approval: "Never" })), "two"],
    [(rig) => rig.catalog.set(spec("one")), "one"],
  ];
  for (const [end, version] of endings) {
    const rig = await heldUpgrade();
    await end(rig);
    assert.equal([runs(rig), rig.catalog.state("p").reason, rig.clock.untilNext()], [version, "Running", undefined]);
    assert.is(rig.holds.record.upgrade, undefined);
  }
});

test("the spec's limit comes before the host's and outlasts an invalid spec, and neither is an upgrade", async () => {
  const rig = setUp(undefined, { maxDeletions: 7 });
  const invalid = { error: new LoadError("InvalidSpec", "a typing error") };
  const limits = [];
  for (const desired of [spec("one"), limited("one", { maxDeletions: 0 }), invalid]) {
    await rig.catalog.setDesired("p", desired);
    limits.push(rig.holds.settings.limit);
  }
  assert.equal([limits, rig.calls, rig.rehearsals], [[7, 0, 0], ["install p"], []]);
});

test("a version that cannot be rehearsed waits, and a first one says for what", async () => {
  const rig = replica(undefined, unreachable);
  await rig.catalog.set({ name: "p", source: { bytes: obedient({ owns: [CONFIG_MAPS] }) } });
  const waiting = { phase: "Waiting", reason: "Unavailable", message: "the server is down" };
  assert.equal([rig.catalog.state("p"), rig.started.last], [waiting, undefined]);
  rig.plan = deleting(0);
  await rig.pass(250);
  assert.equal([rig.catalog.state("p").reason, rig.calls], ["Running", ["install p"]]);

  rig.plan = unreachable;
  await rig.catalog.set(spec("two"));
  const { phase, reason, message } = rig.catalog.state("p");
  assert.equal([phase, reason, rig.calls], ["Waiting", "UpgradePending", ["install p"]]);
  assert.match(message, "the server is down");
  rig.plan = deleting(0);
  await rig.pass(500);
  assert.is(runs(rig), "two");
});

test("a restart rehearses no version that ran, and runs no held one, with or without the last good one", async () => {
  const shared = sharedStore();
  const store = shared.of(() => true);
  const token = tokenOf(await heldUpgrade(store));
  const restart = async (lastGood, desired) => {
    const rig = replica(lastGood);
    await rig.catalog.set(desired);
    await rig.pass(0);
    const { reason, held } = rig.catalog.state("p");
    assert.is(held?.token, reason === "UpgradeHeld" ? token : undefined);
    return [reason, runs(rig)];
  };
  assert.equal(await restart(store, spec("two")), ["UpgradeHeld", "one"]);
  assert.equal(await restart({ ...store, read: unreachable }, spec("two")), ["UpgradeHeld", undefined]);
  assert.equal(await restart({ ...store, read: async () => undefined }, spec("two")), ["UpgradeHeld", undefined]);
  assert.equal(await restart(store, spec("one")), ["Running", "one"]);
});

test("an approved version starts only once it is stored, so that a crash cannot bring back the one before", async () => {
  const shared = sharedStore();
  const store = shared.of(() => true);
  const rig = await heldUpgrade({ ...store, write: (...args) => tick().then(() => store.write(...args)) });
  const storedAtStart = [];
  rig.started = () => storedAtStart.push(shared.version.digest);
  rig.catalog.approve("p", [tokenOf(rig)]);
  await rig.pass(0);
  assert.equal(storedAtStart, [digestOf(MODULES.two)]);
  shared.failures = Infinity;
  await rig.catalog.set(spec("one", { approval: "Never" }));
  assert.is(storedAtStart.length, 2, "a store that fails does not stop the plugin");
});

test("a suspension is no way around a hold", async () => {
  const rig = await heldUpgrade(sharedStore().of(() => true));
  await rig.catalog.set(limited("two", { suspend: true }));
  await rig.catalog.set(limited("two"));
  assert.equal([rig.catalog.state("p").reason, runs(rig)], ["UpgradeHeld", undefined]);
});

test("a standby takes a version only after the leader, whatever its own plan says", async () => {
  const shared = sharedStore();
  const leader = await heldUpgrade(shared.of(() => true));
  const standby = replica(
    shared.of(() => false),
    deleting(0),
  );
  await standby.catalog.set(limited("two"));
  assert.equal([standby.catalog.state("p").reason, runs(standby)], ["UpgradeHeld", "one"]);
  assert.equal([tokenOf(standby), standby.rehearsals], [tokenOf(leader), []]);
  standby.plan = deleting(9);
  leader.catalog.approve("p", [tokenOf(leader)]);
  await leader.pass(0);
  standby.catalog.lastGoodChanged("p");
  await standby.pass(0);
  assert.equal([standby.catalog.state("p").reason, runs(standby)], ["Running", "two"]);
});

test("the held deletes of the last good version show under a spec that does not load", async () => {
  const rig = setUp();
  await rig.catalog.set(limited("one"));
  await rig.catalog.set(limited("broken"));
  rig.health = { state: "Waiting", reason: "DeletionsHeld", message: "5 deletes are held", held: { token: "t5" } };
  const { reason, message, held } = rig.catalog.state("p");
  assert.equal([reason, held.token], ["InvalidModule", "t5"]);
  assert.match(message, "5 deletes are held");
});

test("a file's annotation may hold several tokens, and one that reads as a number is refused at its line", async () => {
  const read = (tokens) =>
    parsePluginFile(
      Buffer.from(
        "apiVersion: reconcilium.dev/v1alpha1\nkind: Plugin\nspec: {source: {bundled: b}}\n" +
          `metadata:\n  name: p\n  annotations:\n    reconcilium.dev/approve: ${tokens}`,
      ),
      "p.yaml",
    );
  assert.equal(read("3f9c, 77ab 1a")[0].approvals, ["3f9c", "77ab", "1a"]);
  await refused(() => read("1234"), /^p.yaml:7: .*put it in quotes/);
});

test.run();
