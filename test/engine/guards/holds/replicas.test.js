// Holds under leaders, shards and -f, while the replicas run different versions.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { LoadError } from "#host/catalog/load-error.js";
import { definitionOf } from "../../../support/engine.js";
import { ALL, fleet, NONE, stopReplicas } from "../fleet.js";
import { DROPS_Y, flag, hasFlag, kids, OPTIONAL_SECRET, RECORD, x, y } from "../objects.js";
import { cm, CONFIG_MAP, SECRET, WIDGET, withControl } from "../site.js";
import { controlIf, forbid, minutes, withLate } from "../steps.js";

test.after.each(stopReplicas);

const both = withControl(test);

for (const migrates of [false, true])
  test(controlIf(!migrates, "a late delete stays held, where the new version first writes a status"), async () => {
    const v2 = (it) => ({ status: { v: 2 }, ...(migrates && !it.status?.v ? kids("x", "y") : kids("x"))(it) });
    const site = fleet({ v1: kids("x", "y"), v2 });
    await withLate(site, await site.replica(ALL, "v1"));
    assert.equal(site.names(), ["a-x", "late-x", "late-y"]);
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

for (const viaOld of [false, true])
  test(
    controlIf(!viaOld, "under -f a held delete outlasts a rollout in which an old replica gets the Lease"),
    async () => {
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
    },
  );

for (const isNewPod of [false, true])
  test(controlIf(!isNewPod, "under -f and shards a held delete outlasts the old replica's next call"), async () => {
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

const childrenOf = (name, ...suffixes) => ({ children: suffixes.map((it) => cm(`${name}-${it}`)) });
const ignoresBackup = ({ metadata: { name } }) => childrenOf(name, "x");
const hasBackup = ({ metadata: { name }, spec }) => (spec.backup ? childrenOf(name, "x", "y") : childrenOf(name, "x"));

// The control's v2 also writes a status, which is enough for the standby to record it.
for (const sharded of [false, true])
  both(
    `under -f${sharded ? " and shards" : ""} a late object's delete is held, after a clean rehearsal on a standby`,
    async (isClean) => {
      const v2 = (it) => ({ ...ignoresBackup(it), ...(!isClean && { status: { v: 2 } }) });
      const it = fleet({ v1: hasBackup, v2 }, { files: true, sharded });
      const old = await it.replica(ALL, "v1");
      await it.put("a");
      const fresh = await it.replica(NONE, "v2");
      await it.wait();
      await it.put("late", { backup: true });
      await it.wait();
      assert.equal(it.names(), ["a-x", "late-x", "late-y"], "set-up");
      await old.stop();
      await fresh.acquire();
      assert.equal(it.names(), ["a-x", "late-x", "late-y"], JSON.stringify(fresh.state()));
    },
  );

both("under -f a late object's delete is held, where the old leader has seen it edited", async (edits) => {
  const v2 = (it) => ({ ...ignoresBackup(it), status: { v: 2 } });
  const it = fleet({ v1: hasBackup, v2 }, { files: true });
  const old = await it.replica(ALL, "v1");
  await it.put("a");
  const fresh = await it.replica(NONE, "v2");
  await it.wait();
  await it.put("late", { backup: true });
  await it.wait();
  if (edits) await it.put("late", { backup: true, note: "unrelated" });
  await it.wait();
  assert.equal(it.names(), ["a-x", "late-x", "late-y"], "set-up");
  await old.stop();
  await fresh.acquire();
  assert.equal(it.names(), ["a-x", "late-x", "late-y"], JSON.stringify(fresh.state()));
});

for (const sharded of [false, true])
  both(
    `under -f${sharded ? " and shards" : ""} an unrehearsed delete is held while a rollback is rolled out`,
    async (rollsBack) => {
      const version =
        (...children) =>
        ({ metadata: { name } }, { read }) => {
          if (name !== "a") return { children: [cm(name)] };
          const { error } = read(OPTIONAL_SECRET);
          return error ? { errors: [error] } : { children };
        };
      const scopes = { owns: [CONFIG_MAP], reads: [SECRET] };
      const it = fleet({ v1: version(x, y), v2: version(x) }, { files: true, sharded, scopes });
      const first = await it.replica(ALL, "v1");
      await it.put("a");
      await it.wait(3_600_000);
      await first.stop();
      const allow = forbid(it.server, /\/secrets/);
      const second = await it.replica(ALL, "v2");
      await it.wait();
      assert.equal([it.names(), second.state().held], [["x", "y"], undefined], "set-up");
      if (rollsBack) await it.replica(NONE, "v1");
      await it.wait();
      // A leader reads the record again when it has made a child. A shard does so every five seconds.
      if (!sharded) await it.put("other");
      await it.wait();
      allow();
      for (let turn = 0; turn < 12; turn++) await it.wait(30_000);
      assert.ok(it.names().includes("y"), `y was deleted: ${JSON.stringify(second.state())}`);
      assert.is(second.state().held?.deletions, 1);
    },
  );

const unlessDown =
  (children) =>
  (_, { read }) => ({ children: read({ ...OPTIONAL_SECRET, namespace: "default" }).error ? [x, y] : children });

for (const how of ["shards", "-f"])
  both(`an unjudged delete stays held on a replica that lags behind the next version, under ${how}`, async (lags) => {
    const files = how === "-f";
    const versions = { v1: unlessDown([x, y]), v2: unlessDown([x]), v3: unlessDown([x, y]) };
    const it = fleet(versions, { sharded: !files, files, scopes: { owns: [CONFIG_MAP], reads: [SECRET] } });
    const first = await it.replica(ALL, "v1");
    await it.put("a");
    await first.stop();
    const allow = forbid(it.server, /\/secrets/);
    const isA = (key) => key.endsWith("a");
    const leader = await it.replica(files ? ALL : (key) => !isA(key), "v1", undefined, [], first.disk);
    const other = await it.replica(files ? NONE : isA, "v1");
    for (const replica of [leader, other]) await replica.set("v2");
    await minutes(it, 2);
    assert.equal([it.names(), leader.state().digest, other.state().digest], [["x", "y"], "v2", "v2"], "set-up");
    if (lags) {
      // v3 mends the fault, and one replica does not have it yet.
      const { context } = other.catalog;
      const unreachable = () => Promise.reject(new LoadError("SourceUnavailable", "the registry does not answer"));
      context.loader = { ...context.loader, fetch: unreachable, refetch: unreachable };
      await leader.set("v3");
      if (!files) await other.set("v3");
      assert.equal([leader.state().digest, other.state().digest], ["v3", "v2"], "set-up");
    }
    if (files) await leader.stop().then(() => other.acquire());
    await minutes(it, 1);
    assert.equal(it.names(), ["x", "y"], "set-up");
    allow();
    await minutes(it, 5);
    assert.equal(it.names(), ["x", "y"]);
  });

both("an unjudged delete stays held on a shard that lags behind a rollback", async (lags) => {
  const it = fleet(
    { v1: unlessDown([x, y]), v2: unlessDown([x]) },
    { sharded: true, scopes: { owns: [CONFIG_MAP], reads: [SECRET] } },
  );
  const first = await it.replica(ALL, "v1");
  await it.put("a");
  await first.stop();
  const allow = forbid(it.server, /\/secrets/);
  const isA = (key) => key.endsWith("a");
  const [leader, other] = [await it.replica((key) => !isA(key), "v1"), await it.replica(isA, "v1")];
  for (const replica of [leader, other]) await replica.set("v2");
  await minutes(it, 2);
  if (lags) await leader.set("v1");
  await minutes(it, 1);
  assert.equal([it.names(), leader.state().digest], [["x", "y"], lags ? "v1" : "v2"], "set-up");
  allow();
  await minutes(it, 5);
  assert.equal(it.names(), ["x", "y"]);
});

const versions = { v1: () => ({ children: [x] }), v2: () => ({ children: [x, y] }) };

both("under -f, an old replica that gets the Lease back deletes nothing that the new version made", async (step) => {
  const it = fleet(versions, { files: true });
  const old = await it.replica(ALL, "v1");
  await it.put("a");
  const next = await it.replica(NONE, "v2");
  old.has = NONE;
  await next.acquire();
  assert.equal(it.names(), ["x", "y"], "set-up");
  await next.stop();
  // The control takes the same version back by a new process.
  if (!step) await old.stop();
  const leader = step ? old : await it.replica(NONE, "v1");
  await leader.acquire();
  if (!step) assert.is(leader.state().reason, "UpgradeHeld", "set-up");
  assert.equal(it.names(), ["x", "y"]);
});

both("a standby that could not fetch the new version deletes nothing that it made", async (step) => {
  const it = fleet(versions);
  const leader = await it.replica(ALL, "v1");
  await it.put("a");
  const standby = await it.replica(NONE, "v1");
  const { context } = standby.catalog;
  const unreachable = () => Promise.reject(new LoadError("SourceUnavailable", "the registry does not answer"));
  if (step) context.loader = { ...context.loader, fetch: unreachable, refetch: unreachable };
  for (const replica of [leader, standby]) await replica.set("v2");
  standby.catalog.lastGoodChanged("p");
  await it.wait(60_000);
  assert.equal(it.names(), ["x", "y"], "set-up");
  await leader.stop();
  await standby.acquire();
  assert.equal(it.names(), ["x", "y"]);
});

const finalizer = "example.com/backup";

both("a version that the engine refused is rehearsed when it is tried again", async (step) => {
  const scopes = { owns: [CONFIG_MAP] };
  const v2 = ({ spec }) => ({ children: spec.legacy ? [] : [cm("x")] });
  const it = fleet({ v1: () => ({ children: [cm("x")] }), v2 }, { scopes });
  const host = await it.replica(ALL, "v1");
  await it.put("a");
  host.run.engine.install(definitionOf({ name: "q", for: WIDGET, finalizer }, () => ({})));
  await it.wait();
  scopes.finalizer = finalizer;
  if (step) await host.set("v2");
  await it.wait(3_600_000);
  await it.put("a", { legacy: true });
  assert.equal(it.names(), ["x"], "set-up");
  await host.run.engine.remove("q");
  await host.set("v2");
  await it.wait();
  assert.equal(it.names(), ["x"]);
});

both("a held delete outlasts an outage on a replica that lags behind the next version", async (step) => {
  const version =
    (...suffixes) =>
    ({ metadata: { name } }, { read }) =>
      hasFlag(read, "outage") ? { requeueAfter: 5 } : { children: suffixes.map((it) => cm(`${name}-${it}`)) };
  const versions = { v1: version("x", "y"), v2: version("x"), v3: version("x", "y") };
  const it = fleet(versions, { files: true, scopes: { owns: [CONFIG_MAP], reads: [SECRET] } });
  const leader = await it.replica(ALL, "v1");
  await it.put("a");
  await leader.set("v2");
  const { token } = leader.state().held;
  await it.put("late");
  leader.catalog.approve("p", [token]);
  await it.wait();
  assert.equal(it.names(), ["a-x", "late-x", "late-y"], "set-up");
  it.server.create(flag("outage"));
  await it.wait();
  await minutes(it, 10);
  // A rolling update: the new Pod has the mended file, and the old one still leads.
  await it.replica(NONE, step ? "v3" : "v2");
  await it.wait();
  // The leader learns of v3 when it next reads the record, as when it gets the Lease back.
  await leader.acquire();
  it.server.delete(flag("outage"));
  await it.wait();
  assert.ok(it.names().includes("late-y"), `${it.names()}`);
});

test.run();
