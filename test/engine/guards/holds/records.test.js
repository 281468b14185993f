// Holds outlast a hold record that is lost, or that cannot be written or read.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL, fleet, NONE, stopReplicas } from "../fleet.js";
import { deleteOf, DROPS_Y, hasFlag, HOLDS, kids, RECORD } from "../objects.js";
import { cm, CONFIG_MAP, obey, SECRET, siteOf, stopAll, withControl } from "../site.js";
import { controlIf, forbid, raiseFlag, withLate } from "../steps.js";

test.after.each(stopAll);
test.after.each(stopReplicas);

const both = withControl(test);

const own =
  (...ends) =>
  ({ metadata: { name } }) => ({ children: ends.map((end) => cm(name + end)) });

both(`a held delete outlasts the loss of the holds' ConfigMap, and a restart`, async (lost) => {
  const it = fleet({ v1: own("x", "y"), v2: own("x") });
  const one = await it.replica(ALL, "v1");
  await withLate(it, one, "b");
  assert.equal(it.names(), ["ax", "bx", "by"], "set-up");
  if (lost) it.server.delete(HOLDS);
  await it.wait(600_000);
  await one.stop().then(() => it.replica(ALL, "v2"));
  for (let turn = 0; turn < 3; turn++) await it.wait(600_000);
  assert.equal(it.names(), ["ax", "bx", "by"]);
});

both("a held child outlasts the loss of the hold record and a harmless upgrade", async (lost) => {
  const it = fleet({ v1: own("x", "y"), v2: own("x"), v3: own("x") });
  const one = await it.replica(ALL, "v1");
  await withLate(it, one, "b");
  assert.equal(it.names(), ["ax", "bx", "by"], "set-up");
  if (lost) it.server.delete(HOLDS);
  await it.wait(600_000);
  await one.set("v3");
  await it.wait();
  assert.equal(it.names(), ["ax", "bx", "by"]);
});

/** v2 deletes OWNER-junk. It is approved for owner a; b comes meanwhile, so its delete is held. */
const JANITOR = { scopes: { reads: [CONFIG_MAP], deletes: [CONFIG_MAP] } };
const sweeps = ({ metadata: { name } }, { read }) => ({
  deletes: read({ ...CONFIG_MAP, namespace: "default", name: `${name}-junk` }).items.map(deleteOf),
});

both("a held delete by name outlasts the loss of the hold record under a running host", async (lost) => {
  const it = fleet({ v1: () => ({}), v2: sweeps }, JANITOR);
  for (const name of "abc") it.server.create(cm(`${name}-junk`, "default").object);
  const one = await it.replica(ALL, "v1");
  await it.put("a");
  await one.set("v2");
  const { token } = one.state().held;
  await it.put("b");
  await it.put("c");
  one.catalog.approve("p", [token]);
  await it.wait();
  assert.equal(it.names(), ["b-junk", "c-junk"], "set-up");
  if (lost) it.server.delete(HOLDS);
  it.server.delete(cm("c-junk", "default").object);
  await it.wait();
  await it.put("b", { edited: true });
  await it.wait();
  assert.equal(it.names(), ["b-junk"]);
});

async function heldJanitor() {
  const it = fleet({ v1: () => ({}), v2: sweeps }, { ...JANITOR, files: true });
  for (const name of ["a", "b"]) it.server.create(cm(`${name}-junk`, "default").object);
  const one = await it.replica(ALL, "v1");
  await withLate(it, one, "b");
  assert.equal([it.names(), one.state().held.deletions], [["b-junk"], 1], "set-up");
  return { it, one };
}

both("a held delete outlasts a 403 on the hold record at a start, under -f", async (denied) => {
  const { it, one } = await heldJanitor();
  await one.stop();
  const allow = denied ? forbid(it.server, /reconcilium\.holds\.p$/) : undefined;
  await it.replica(ALL, "v2", undefined, [], one.disk);
  allow?.();
  await it.wait();
  assert.equal(it.names(), ["b-junk"]);
});

test("a held delete stays where a quota refuses the holds' ConfigMap", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP, SECRET] }, kids("x"));
  site.faults.failing = [{ resource: "configmaps", namespace: "kube-public", code: 403, message: "exceeded quota" }];
  await site.put("a", {});
  await site.upgrade(
    site.version((_, { read }) => (hasFlag(read) ? { children: [] } : { children: [], errors: ["not yet"] })),
  );
  await raiseFlag(site);
  assert.ok(site.has("a-x"), "a-x was deleted with no approval");
});

test("a delete that 0.2 held stays held where the first calls under 0.3 fail", async () => {
  let failing = false;
  const site = await siteOf({ owns: [CONFIG_MAP] }, (object) => (failing ? { errors: ["not yet"] } : obey(object)));
  await site.put("a", { children: [cm("x")] });
  await site.run.stop();
  const record = { version: 1, finalizers: [], kinds: [], deletions: { sent: {}, holds: [{ limit: 2 }] } };
  const metadata = { namespace: "kube-public", name: "reconcilium-p" };
  site.server.apply({ ...CONFIG_MAP, metadata, data: { "record.json": JSON.stringify(record) } });
  failing = true;
  await site.start(false);
  site.run.engine.holds("p").configure({ limit: 2, approvals: [] });
  await site.wait(10_000);
  failing = false;
  await site.put("a", { children: [] });
  assert.equal([site.names(CONFIG_MAP), site.held()?.length], [["x"], 1]);
  assert.not.match(site.server.get({ ...CONFIG_MAP, metadata }).data["record.json"], "holds");
});

const ADDS_Y = { v1: kids("x"), v2: kids("x", "y") };

for (const code of [500, 403])
  test(controlIf(code === 500, "a rollback is rehearsed, where one write of the record was refused"), async () => {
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
    controlIf(!refuses, "a held delete outlasts a restart, where a quota had refused the record for a while"),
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

test.run();
