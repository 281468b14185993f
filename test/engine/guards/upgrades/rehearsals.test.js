// A new version is rehearsed, and held for what it would delete, fail on or let go.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL, fleet, stopReplicas } from "../fleet.js";
import { ANY, HUB_WIDGET, inDefault, refTo, widget, x, y } from "../objects.js";
import { A, CLAIM, claim, cm, CONFIG_MAP, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "../site.js";
import { addIdleOwners, approve, minutes } from "../steps.js";

test.after.each(stopAll);
test.after.each(stopReplicas);

const both = withControl(test);

test("an upgrade that drops a child once it has written its status is held", async () => {
  const site = await siteOf({ owns: [CLAIM, CONFIG_MAP, SECRET] }, () => ({ children: [cm("x")] }));
  await site.put("a", {});
  const next = ({ status }) => ({ status: { migrated: true }, children: status?.migrated ? [cm("y")] : [cm("x")] });
  assert.equal((await site.upgrade(site.version(next)))?.examples, ["ConfigMap (v1) default/x"]);
});

test("an upgrade that fails on the status that it writes is held", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [cm("x")] }));
  await site.put("a", {});
  const next = ({ status }) => {
    if (status?.migrated) throw new Error("cannot read its own status");
    return { status: { migrated: true }, children: [cm("x")] };
  };
  assert.is((await site.upgrade(site.version(next)))?.failures, 1);
});

for (const [child, kind] of [
  [claim("data"), CLAIM],
  [{ object: { ...SECRET, metadata: { name: "data" } }, generate: { password: {} } }, SECRET],
  [cm("data"), CONFIG_MAP],
])
  test(`an upgrade is held that marks a ${kind.kind} for deletion, and drops it once it has written its status`, async () => {
    const site = await siteOf({ owns: [kind] }, () => ({ children: [child] }));
    await site.put("a", {});
    assert.equal(site.names(kind), ["data"], "set-up");
    const next = ({ status }) => ({
      status: { migrated: true },
      children: status?.migrated ? [] : [{ ...child, onRemoval: "delete" }],
    });
    const held = await site.upgrade(site.version(next));
    await site.wait(5000);
    assert.equal([site.names(kind), held?.deletions], [["data"], 1]);
  });

test("an upgrade is held that drops a child once it has annotated its owner", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP], patches: [WIDGET] }, () => ({ children: [cm("x")] }));
  await site.put("a", {});
  const patches = [
    { target: { ...WIDGET, name: "a" }, type: "merge", body: { metadata: { annotations: { migrated: "1" } } } },
  ];
  await site.upgrade(
    site.version(({ metadata }) =>
      metadata.annotations?.migrated ? { children: [] } : { children: [cm("x")], patches },
    ),
  );
  await site.wait(5000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

for (const how of ["fails", "has errors"])
  both(`an upgrade's delete is held, where its second rehearsed call ${how}`, async (step) => {
    const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
    await site.put("a", {});
    let calls = 0;
    const next = () => {
      if (++calls !== (step ? 2 : 1)) return { children: [x] };
      if (how === "fails") throw new Error("out of time");
      return { errors: ["the service is down"] };
    };
    await site.upgrade(site.version(next));
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const [how, plan] of Object.entries({ lists: { children: [x] }, "says nothing of": {} }))
  both(`an upgrade is held if it lets a finalizer go early, with a child that it ${how}`, async (letsGo) => {
    const version = (hold) => (it) => (it.metadata.deletionTimestamp ? { ...plan, hold } : { children: [x] });
    const site = await siteOf({ owns: [CONFIG_MAP], finalizer: "example.com/f" }, version(true));
    await site.put("a", {});
    site.server.delete(A);
    await site.wait(1000);
    const held = await site.upgrade(site.version(version(!letsGo)));
    site.server.collectGarbage();
    assert.equal([site.has("x"), held?.examples], [true, letsGo ? ["ConfigMap (v1) default/x"] : undefined]);
    if (!held) return;
    approve(site, held.token);
    assert.is(await site.upgrade(site.version(version(false), { digest: "sha256:2" })), undefined);
    site.server.collectGarbage();
    await site.wait(10_000);
    assert.equal([site.has("x"), site.has("a", WIDGET), site.held()], [false, false, undefined]);
    assert.is(site.run.engine.holds("p").record.deletes, undefined);
  });

both("an upgrade that would delete a terminating owner's orphaned claim is held", async (atHome) => {
  const data = claim("data", "default");
  const scope = atHome ? WIDGET : HUB_WIDGET;
  const site = await siteOf(
    { for: scope, finalizer: "example.com/f", owns: [CLAIM] },
    ({ metadata }) => ({ children: [data], hold: metadata.deletionTimestamp ? true : undefined }),
    { hub: !atHome },
  );
  await site.put("a", {});
  (site.hub ?? site.server).delete(A);
  await site.wait(5000);
  assert.ok(site.has("data", CLAIM), "set-up");
  const held = await site.upgrade(site.version(() => ({ children: [{ ...data, onRemoval: "delete" }] })));
  await site.wait(30_000);
  const sent = site.run.writes().map(({ action, target }) => `${action} ${target.name}`);
  assert.ok(site.has("data", CLAIM), `held: ${JSON.stringify(held)}, sent: ${sent}`);
});

both("a held upgrade that always drops a child deletes nothing after a pause", async (restarts) => {
  const unlessPaused =
    (children) =>
    ({ spec }) =>
      spec.paused ? {} : { children };
  const it = fleet({ v1: unlessPaused([x, y]), v2: unlessPaused([x]) });
  const host = await it.replica(ALL, "v1");
  await it.put("a");
  await host.set("v2");
  assert.is(host.state().held?.deletions, 1, "set-up");
  await it.put("a", { paused: true });
  for (let turn = 0; turn < 12; turn++) await it.wait(30_000);
  if (restarts) await host.stop().then(() => it.replica(ALL, "v2"));
  await it.wait();
  await it.put("a", { paused: false });
  await it.wait();
  assert.equal(it.names(), ["x", "y"]);
});

both("an upgrade's cleanup is held, where the plugin was suspended in between", async (suspends) => {
  const held = { children: [], hold: true };
  const versions = {
    one: ({ metadata }) => (metadata.deletionTimestamp ? held : { children: [] }),
    two: ({ metadata }, { read }) => ({
      children: [],
      deletes: metadata.deletionTimestamp
        ? read(refTo(CONFIG_MAP, "users")).items.map(() => ({ target: refTo(CONFIG_MAP, "users") }))
        : [],
    }),
  };
  const it = fleet(versions, {
    scopes: { owns: [SECRET], reads: [CONFIG_MAP], deletes: [CONFIG_MAP], finalizer: "example.com/f" },
  });
  const host = await it.replica(ALL, "one");
  it.server.create(inDefault("users", { a: "1" }));
  await it.put("a");
  it.server.delete(A);
  await it.wait();
  if (suspends) await host.set("one", { suspend: true });
  await host.set("two");
  await it.wait();
  assert.equal(it.names(), ["users"]);
  assert.is(host.state().reason, "UpgradeHeld");
});

both("a held version stays held, where its Plugin is deleted and made again", async (replaces) => {
  const versions = {
    one: () => ({ children: [x, y] }),
    two: () => ({ children: [x], deletes: [{ target: refTo(CONFIG_MAP, "y") }] }),
  };
  const it = fleet(versions);
  const host = await it.replica(ALL, "one");
  await it.put("a");
  await host.set("two");
  assert.is(host.state().reason, "UpgradeHeld", "set-up");
  if (replaces) {
    void host.catalog.setDesired("p", undefined);
    await it.wait();
    await host.set("two");
  }
  await it.wait();
  assert.equal(it.names(), ["x", "y"]);
});

both("a child that comes during the rehearsal is not deleted by the new version", async (during) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, ({ spec }) => ({
    children: spec?.extra ? [{ ...y, adopt: true }] : [],
  }));
  site.server.create(y.object);
  site.server.create(widget("a"));
  await addIdleOwners(site, 600);
  const edit = () => site.server.apply(widget("a", { extra: true }));
  if (!during) edit();
  await site.run.settled();
  let edited = !during;
  let wasOwned = false;
  const held = await site.upgrade(
    site.version(({ metadata: { name } }) => {
      if (name === "m100" && !edited) edited = edit();
      if (name === "m599") wasOwned ||= site.has("y") && site.annotationsOf(y).length > 0;
      return { children: [] };
    }),
  );
  assert.ok(wasOwned, "set-up: the running version had the child before the rehearsal ended");
  assert.ok(site.has("y"), `y was deleted; held: ${held}`);
});

both("a delete is held for an object that came during a rehearsal that found nothing", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, ({ spec }) => ({ children: spec.big ? [x, y] : [] }));
  for (let i = 0; i < 500; i++)
    site.server.create({ ...WIDGET, metadata: { namespace: "default", name: `w${i}` }, spec: {} });
  const arrive = () => site.server.get(A) ?? site.server.create({ ...A, spec: { big: true } });
  if (!step) arrive();
  await site.run.settled();
  let made = false;
  site.server.onChange(() => (made ||= site.has("y")));
  await site.upgrade(site.version(({ spec }) => (arrive(), { children: spec.big ? [x] : [] })));
  assert.ok(made || !step, "set-up");
  assert.ok(site.has("y"), "y was deleted");
});

both("an upgrade that widens `owns` to a wildcard is held for what it drops", async (widens) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  const held = await site.upgrade(site.version(() => ({ children: [x] }), { owns: [widens ? ANY : CONFIG_MAP] }));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], `held: ${JSON.stringify(held)}`);
});

both("a wildcard plugin that is removed and installed as another version is held", async (isWild) => {
  const versions = { v1: () => ({ children: [x, y] }), v2: () => ({ children: [x] }) };
  const it = fleet(versions, { scopes: { owns: [isWild ? ANY : CONFIG_MAP] } });
  const host = await it.replica(ALL, "v1");
  await it.put("a");
  await it.wait();
  assert.equal(it.names(), ["x", "y"], "set-up");
  void host.catalog.setDesired("p", undefined);
  await it.wait();
  assert.is(host.disk.version, undefined, "set-up");
  await host.set("v2");
  await it.wait();
  assert.equal(it.names(), ["x", "y"], JSON.stringify(host.state()));
});

both("an upgrade to a wildcard is held for a kind that only a later object names", async (widens) => {
  const named = ({ metadata }) => [secret(`${metadata.name}-s`)];
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, (it) => ({ children: [x, ...named(it)] }));
  await site.put("a", {});
  const plan = (it) => ({
    children: it.metadata.name === "a" ? [{ object: { ...x.object, data: { a: "2" } } }] : named(it),
  });
  await site.upgrade(site.version(plan, { owns: widens ? [ANY] : [CONFIG_MAP, SECRET] }));
  await site.wait(3_600_000);
  assert.ok(site.has("a-s", SECRET), "set-up");
  await site.put("b", {});
  await site.wait(30_000);
  assert.ok(site.has("a-s", SECRET));
});

const ownSecret = ({ metadata }) => [secret(`${metadata.name}-s`)];
const wildcard = (it) => (it.spec.paused ? {} : { children: it.metadata.name === "a" ? [x] : ownSecret(it) });

both("a child that a wildcard upgrade overlooked outlasts a restart", async (restarts) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, (it) => ({ children: [x, ...ownSecret(it)] }));
  await site.put("a", {});
  assert.is(await site.upgrade(site.version(wildcard, { owns: [ANY] })), undefined, "set-up");
  await minutes(site, 10);
  site.server.patch(A, { spec: { paused: true } });
  await site.put("b", {});
  await minutes(site, 1);
  if (restarts) await site.restart();
  assert.ok(site.has("a-s", SECRET), "set-up");
  site.server.patch(A, { spec: { paused: false } });
  await minutes(site, 1);
  assert.ok(site.has("a-s", SECRET), "a-s was deleted");
});

both("a child that a wildcard upgrade overlooked outlasts another shard's naming its kind", async (apart) => {
  const scopes = { owns: [CONFIG_MAP, SECRET] };
  const it = fleet({ v1: (o) => ({ children: [x, ...ownSecret(o)] }), v2: wildcard }, { sharded: true, scopes });
  const isOther = (key) => key.endsWith(apart ? "b" : "zzz");
  const replicas = [await it.replica((key) => !isOther(key), "v1"), await it.replica(isOther, "v1")];
  const has = () => Boolean(it.server.get(secret("a-s").object));
  await it.put("a");
  scopes.owns = [ANY];
  for (const replica of replicas) await replica.set("v2");
  await minutes(it, 10);
  assert.equal([has(), ...replicas.map((r) => r.state().digest)], [true, "v2", "v2"], "set-up");
  await it.put("b");
  await minutes(it, 5);
  await minutes(it, 30);
  await replicas[0].stop();
  await it.replica((key) => !isOther(key), "v2");
  await minutes(it, 5);
  assert.ok(has(), "a-s was deleted");
});

test.run();
