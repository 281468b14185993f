// Holds under leaders, shards and -f, and where their record cannot be written.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL, fleet, NONE, stopReplicas } from "./fleet.js";
import { cm } from "./site.js";

test.after.each(stopReplicas);
const RECORD = { resource: "configmaps", name: "reconcilium.holds.p" };
const kids =
  (...suffixes) =>
  ({ metadata: { name } }) => ({ children: suffixes.map((it) => cm(`${name}-${it}`)) });
const DROPS_Y = { v1: kids("x", "y"), v2: kids("x") };
const ADDS_Y = { v1: kids("x"), v2: kids("x", "y") };
const named = (isControl, name) => (isControl ? `${name} (control)` : name);

/** v2 is approved for a, and takes over with late's delete held. */
async function withLate(site, host) {
  await site.put("a");
  await host.set("v2");
  const { token } = host.state().held;
  await site.put("late");
  host.catalog.approve("p", [token]);
  await site.wait();
  return token;
}

for (const migrates of [false, true])
  test(named(!migrates, "a late delete stays held, where the new version first writes a status"), async () => {
    const v2 = (it) => ({ status: { v: 2 }, ...(migrates && !it.status?.v ? kids("x", "y") : kids("x"))(it) });
    const site = fleet({ v1: kids("x", "y"), v2 });
    await withLate(site, await site.replica(ALL, "v1"));
    assert.equal(site.names(), ["a-x", "late-x", "late-y"]);
  });

for (const migrates of [false, true])
  test("an approved upgrade's deletes pass the limit" + (migrates ? ", after a status" : ""), async () => {
    const v2 = (it) => ({ status: { v: 2 }, ...(migrates && !it.status?.v ? kids("x", "y") : kids("x"))(it) });
    const site = fleet({ v1: kids("x", "y"), v2 });
    const host = await site.replica(ALL, "v1", { maxDeletions: 1 });
    for (const name of "abc") await site.put(name);
    await host.set("v2", { maxDeletions: 1 });
    assert.is(host.state().held.deletions, 3, "set-up");
    await host.approve();
    await site.wait();
    assert.equal([site.names(), host.state().reason], [["a-x", "b-x", "c-x"], "Running"]);
  });

for (const viaOld of [false, true])
  test(named(!viaOld, "under -f a held delete outlasts a rollout in which an old replica gets the Lease"), async () => {
    const site = fleet(DROPS_Y, { files: true });
    const [leader, standby] = [await site.replica(ALL, "v1"), await site.replica(NONE, "v1")];
    await site.put("a");
    const fresh = await site.replica(NONE, "v2");
    const { token } = fresh.state().held;
    await site.put("late");
    fresh.catalog.approve("p", [token]);
    await site.wait();
    assert.is(fresh.state().reason, "DeletionsHeld", "set-up");
    await leader.stop();
    if (viaOld) await standby.acquire();
    await standby.stop();
    await fresh.acquire();
    assert.equal(site.names(), ["a-x", "late-x", "late-y"]);
  });

for (const isNewPod of [false, true])
  test(named(!isNewPod, "under -f and shards a held delete outlasts the old replica's next call"), async () => {
    const site = fleet(DROPS_Y, { files: true, sharded: true });
    const old = await site.replica(ALL, "v1");
    await site.put("a");
    const fresh = await site.replica(NONE, isNewPod ? "v2" : "v1");
    await fresh.set("v2");
    const { token } = fresh.state().held;
    await site.put("late");
    fresh.catalog.approve("p", [token]);
    await site.wait();
    assert.is(fresh.state().reason, "DeletionsHeld", "set-up");
    await site.wait();
    await site.put("late", { touched: true });
    await site.wait();
    await old.stop();
    await fresh.acquire();
    assert.equal(site.names(), ["a-x", "late-x", "late-y"]);
  });

test("under -f a held delete outlasts a Lease that goes to a replica whose file has yet to change", async () => {
  const site = fleet(DROPS_Y, { files: true });
  const [leader, standby] = [await site.replica(ALL, "v1"), await site.replica(NONE, "v1")];
  const fresh = await site.replica(NONE, "v1");
  await withLate(site, fresh);
  assert.is(fresh.state().reason, "DeletionsHeld", "set-up");
  await leader.stop();
  await standby.acquire();
  await site.put("late", { touched: true });
  await standby.stop();
  await fresh.acquire();
  assert.equal(site.names(), ["a-x", "late-x", "late-y"]);
});

test("under -f a token still works after an old replica has got the Lease", async () => {
  const site = fleet(DROPS_Y, { files: true });
  const [leader, standby] = [await site.replica(ALL, "v1"), await site.replica(NONE, "v1")];
  await site.put("a");
  const fresh = await site.replica(NONE, "v2");
  const { token } = fresh.state().held;
  await leader.stop();
  await standby.acquire();
  await site.wait(60_000);
  fresh.catalog.approve("p", [token]);
  await site.wait();
  assert.is(fresh.state().reason, "Running");
});

test("under -f a delete is held for an object that came while the old replica still led", async () => {
  const site = fleet(DROPS_Y, { files: true });
  const old = await site.replica(ALL, "v1");
  await site.put("a");
  const fresh = await site.replica(NONE, "v2");
  await fresh.approve();
  await site.put("late");
  assert.ok(site.names().includes("late-y"), "set-up");
  await old.stop();
  await fresh.acquire();
  assert.equal(site.names(), ["a-x", "late-x", "late-y"]);
});

test("under shards a delete is held for an object that came before its replica followed", async () => {
  const site = fleet(DROPS_Y, { sharded: true });
  const leader = await site.replica((key) => !key.endsWith("late"), "v1");
  const other = await site.replica((key) => key.endsWith("late"), "v1");
  await site.put("a");
  await leader.set("v2");
  await leader.approve();
  await site.put("late");
  assert.equal(site.names(), ["a-x", "late-x", "late-y"], "set-up");
  await other.set("v2");
  await site.wait();
  assert.equal(site.names(), ["a-x", "late-x", "late-y"]);
});

for (const code of [500, 403])
  test(named(code === 500, "a rollback is rehearsed, where one write of the record was refused"), async () => {
    const site = fleet(ADDS_Y);
    const host = await site.replica(ALL, "v1");
    await site.put("a");
    host.faults.failing = [{ ...RECORD, code, times: 1 }];
    await host.set("v2");
    await site.wait(3_600_000);
    assert.equal(site.names(), ["a-x", "a-y"], "set-up");
    await host.set("v1");
    assert.equal([site.names(), host.state().reason], [["a-x", "a-y"], "UpgradeHeld"]);
  });

test("a record that is too large for a ConfigMap does not stop an approved upgrade", async () => {
  const site = fleet(DROPS_Y);
  await withLate(site, await site.replica(ALL, "v1", {}, [{ ...RECORD, code: 422 }]));
  assert.equal(site.names(), ["a-x", "late-x", "late-y"]);
});

test("a version does not take over until that is in the record", async () => {
  const site = fleet(ADDS_Y);
  const host = await site.replica(ALL, "v1");
  await site.put("a");
  host.faults.failing = [RECORD];
  await host.set("v2");
  assert.equal([site.names(), host.state().reason], [["a-x"], "UpgradePending"]);
  host.faults.failing = [];
  await site.wait(60_000);
  assert.equal([site.names(), host.state().reason], [["a-x", "a-y"], "Running"]);
});

for (const refuses of [false, true])
  test(
    named(!refuses, "a held delete outlasts a restart, where a quota had refused the record for a while"),
    async () => {
      const site = fleet(DROPS_Y);
      const quota = { resource: "configmaps", namespace: "kube-public", verb: "create", code: 403 };
      const host = await site.replica(ALL, "v1", {}, refuses ? [quota] : []);
      const token = await withLate(site, host);
      host.faults.failing = [];
      await site.wait(3_600_000);
      assert.equal(site.names(), ["a-x", "late-x", "late-y"], "set-up");
      await host.stop();
      await site.replica(ALL, "v2", { approvals: [token] });
      await site.wait();
      assert.equal(site.names(), ["a-x", "late-x", "late-y"]);
    },
  );

for (const files of [false, true])
  test(`a held delete outlasts a restart, where the record can never be stored${files ? ", under -f" : ""}`, async () => {
    const site = fleet(DROPS_Y, { files });
    const denied = [{ resource: "configmaps", namespace: "kube-public", code: 403 }];
    const host = await site.replica(ALL, "v1", {}, denied);
    const token = await withLate(site, host);
    await host.stop();
    await site.replica(ALL, "v2", { approvals: [token] }, denied, host.disk);
    await site.wait();
    assert.ok(site.names().includes("late-y"));
  });

for (const refuses of [false, true])
  test(named(!refuses, "a limit's hold outlasts a restart, where one write of the record was refused"), async () => {
    const site = fleet({ v1: (it) => (it.spec.drop ? { children: [] } : kids("x", "y", "z")(it)) });
    const one = await site.replica(ALL, "v1", { maxDeletions: 2 });
    await site.put("a");
    if (refuses) one.faults.failing = [{ ...RECORD, code: 403, times: 1 }];
    await site.put("a", { drop: true });
    await site.wait(1_200_000);
    assert.is(site.names().length, 1, "set-up");
    await one.stop();
    await site.replica(ALL, "v1", { maxDeletions: 2 });
    await site.wait();
    assert.is(site.names().length, 1);
  });

test("a rollback is rehearsed, after a former leader has stored what it could not before", async () => {
  const site = fleet({ v1: kids("x"), v2: kids("x"), v3: kids("x", "y") });
  const [old, next] = [await site.replica(ALL, "v1"), await site.replica(NONE, "v1")];
  await site.put("a");
  old.faults.failing = [{ ...RECORD, code: 403 }];
  for (const host of [old, next]) await host.set("v2");
  old.has = NONE;
  await next.acquire();
  await next.set("v3");
  old.faults.failing = [];
  await old.set("v3");
  await site.wait(120_000);
  assert.equal(site.names(), ["a-x", "a-y"], "set-up");
  await next.set("v2");
  assert.equal(site.names(), ["a-x", "a-y"]);
});

for (const how of [
  "a failover",
  "a suspension",
  "a crash after a failed write",
  "a removal and a new Plugin",
  "a third version",
])
  test(`a late delete stays held through ${how}`, async () => {
    const site = fleet({ ...DROPS_Y, v3: kids("x") });
    const host = await site.replica(ALL, "v1");
    const standby = await site.replica(NONE, "v1");
    if (how.includes("crash")) host.faults.failing = [RECORD];
    const approvals = [await withLate(site, host)];
    await standby.set("v2", { approvals });
    if (how === "a suspension") for (const suspend of [true, false]) await host.set("v2", { suspend, approvals });
    else if (how === "a third version") await host.set("v3", { approvals });
    else if (how.includes("removal")) {
      await host.catalog.setDesired("p", undefined);
      await host.set("v2", { approvals });
    } else await host.stop().then(() => standby.acquire());
    await site.wait(60_000);
    assert.ok(site.names().includes("late-y"));
  });

test.run();
