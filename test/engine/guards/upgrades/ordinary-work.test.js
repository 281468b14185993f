// After an upgrade, what an edit or a change of reads drops needs no approval.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL, fleet, stopReplicas } from "../fleet.js";
import { API, flag, hasFlag, UNLESS_PAUSED, withPlan, x, y, z } from "../objects.js";
import {
  A,
  claim,
  CLAIM,
  cm,
  CONFIG_MAP,
  configMap,
  NAMESPACE,
  obey,
  RELEASED,
  secret,
  SECRET,
  siteOf,
  stopAll,
  WARNS,
  WIDGET,
  withControl,
} from "../site.js";
import { approve, label, lowerFlag, minutes, raiseFlag, reply } from "../steps.js";

test.after.each(stopAll);
test.after.each(stopReplicas);

const both = withControl(test);

for (const select of [undefined, [".spec"]])
  test(`ordinary work goes on after an unrehearsed owner's whole plan, ${select ? "with" : "without"} select`, async () => {
    const plan = (_, { read }) =>
      hasFlag(read, "outage")
        ? { errors: ["down"] }
        : { children: hasFlag(read, "less") ? [x] : [x, y], status: { up: hasFlag(read, "mended") } };
    const site = await siteOf({ for: { ...WIDGET, select }, owns: [CONFIG_MAP], reads: [SECRET] }, plan);
    await site.put("a", {});
    site.server.create(flag("outage"));
    await site.wait(5_000);
    assert.is(await site.upgrade(site.version(plan)), undefined, "set-up");
    site.server.create(flag("mended"));
    site.server.delete(flag("outage"));
    await site.wait(5_000);
    await site.wait(600_000);
    assert.equal([site.names(CONFIG_MAP), site.server.get(A).status], [["x", "y"], { up: true }], "set-up");
    site.server.create(flag("less"));
    await site.wait(5_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
  });

test("an edit of an owner that was paused during an upgrade is ordinary work", async () => {
  const site = await siteOf({ for: UNLESS_PAUSED, owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [x, y] });
  label(site.server, "a", { paused: "yes" });
  await site.wait(5_000);
  assert.is(await site.upgrade(site.version(obey)), undefined, "set-up");
  await site.put("a", { children: [x] });
  label(site.server, "a", { paused: null });
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test("a kept Secret holds up no release, long after an upgrade that met an outage", async () => {
  const secret = { object: { ...SECRET, metadata: { name: "s" } }, generate: { password: {} } };
  const plan = (object, { read }) =>
    hasFlag(read, "outage") ? { errors: ["down"] } : hasFlag(read, "less") ? { children: [] } : obey(object);
  const site = await siteOf({ owns: [SECRET, CLAIM], reads: [SECRET] }, plan);
  for (const children of [[secret, claim("data")], [claim("data")]]) await site.put("a", { children });
  site.server.create(flag("outage"));
  await site.wait(5_000);
  await site.upgrade(site.version(plan));
  site.server.delete(flag("outage"));
  await site.wait(60_000);
  site.server.create(flag("less"));
  await site.wait(60_000);
  assert.equal([site.annotationsOf(claim("data", "default")), site.held()], [[RELEASED], undefined]);
});

both("an edit that mends a spec and drops a child needs no approval", async (restarts) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [x, y] });
  await site.put("a", WARNS);
  await site.upgrade(site.version(obey));
  await site.wait(86_400_000);
  if (restarts) await site.restart();
  await site.put("a", { children: [x] });
  assert.not.ok(site.has("y"), `held: ${site.held()}`);
});

test("what an edit of an unrehearsed ConfigMap drops waits for nobody, though it has no generation", async () => {
  const asked = ({ data: { child } }) => (child ? { children: [cm(child)] } : WARNS);
  const site = await siteOf(
    { owns: [CONFIG_MAP], reads: [CONFIG_MAP, SECRET], for: { ...CONFIG_MAP, labelSelector: "parent" } },
    asked,
  );
  const ask = (child) => {
    site.server.apply(configMap("a", { child }, { namespace: "default", labels: { parent: "yes" } }));
    return site.run.settled();
  };
  await ask("old");
  await ask("");
  await site.upgrade(site.version(asked));
  await ask("new");
  assert.equal([site.names(CONFIG_MAP), site.held()], [["a", "new"], undefined]);
});

both("a kept child is dropped without approval, a day after an upgrade", async (step) => {
  const plan = (_, { read }) => ({ children: hasFlag(read) ? [x, { ...y, keep: true }] : [x] });
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, (it, context) =>
    it.spec.plan === "1" ? { children: [x, y] } : plan(it, context),
  );
  site.server.create(flag());
  await site.put("a", 1);
  await site.put("a", 2);
  if (step) await site.upgrade(site.version(plan));
  await site.wait(86_400_000);
  await site.restart();
  assert.ok(site.has("y"), "set-up");
  site.server.delete(flag());
  await site.wait(60_000);
  assert.equal(site.held(), undefined);
  assert.not.ok(site.has("y"));
});

both("an edit of a Secret drops its child, where it had errors during an upgrade", async (step) => {
  const owner = (value) => ({ ...SECRET, metadata: { namespace: "default", name: "s" }, data: { v: btoa(value) } });
  const plan = ({ data }) =>
    ({ both: { children: [x, y] }, bad: { errors: ["bad"] }, one: { children: [x] } })[atob(data.v)];
  const site = await siteOf({ for: SECRET, owns: [CONFIG_MAP] }, plan);
  for (const value of ["both", "bad"]) {
    site.server.apply(owner(value));
    await site.wait(1000);
  }
  if (step) await site.upgrade(site.version(plan));
  site.server.apply(owner("one"));
  await site.wait(60_000);
  assert.equal(site.held(), undefined);
  assert.not.ok(site.has("y"));
});

for (const upgrades of [false, true])
  test(`a child that is made after ${upgrades ? "an" : "no"} upgrade is dropped without approval, where a sibling is always rejected`, async () => {
    const plan = (_, { read }) => ({
      children: [x, ...(hasFlag(read, "more") ? [y] : [])],
      deletes: [
        { target: { apiVersion: "old.example.com/v1", kind: "Old", namespace: "default", name: "o", uid: "1" } },
      ],
    });
    const site = await siteOf(
      {
        owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET],
        reads: [SECRET],
        deletes: [{ apiVersion: "old.example.com/v1", kind: "Old" }],
      },
      plan,
    );
    await site.put("a", {});
    if (upgrades) assert.is(await site.upgrade(site.version(plan)), undefined, "set-up");
    await site.wait(600_000);
    site.server.create(flag("more"));
    await site.wait(60_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    site.server.delete(flag("more"));
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
  });

for (const upgrades of [false, true])
  test(`a child that is made after ${upgrades ? "an" : "no"} upgrade is dropped without approval, where the status is always refused`, async () => {
    const plan = (_, { read }) => ({
      children: [x, ...(hasFlag(read, "more") ? [y] : [])],
      status: { phase: "Ready" },
    });
    const site = await siteOf({ owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET], reads: [SECRET] }, plan);
    site.faults.failing = [{ resource: "widgets", name: "a", code: 422 }];
    await site.put("a", {});
    if (upgrades) assert.is(await site.upgrade(site.version(plan)), undefined, "set-up");
    await site.wait(600_000);
    site.server.create(flag("more"));
    await site.wait(60_000);
    site.server.delete(flag("more"));
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
  });

for (const keeps of [false, true])
  test(`ordinary work goes on after an upgrade, where the plan ${keeps ? "always keeps" : "lists"} one child`, async () => {
    let made = false;
    const plan = (_, { read }) => ({
      children: [{ ...cm("x"), keep: keeps && made }, ...(hasFlag(read) ? [cm("y")] : [])],
    });
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, plan);
    await site.put("a", {});
    made = true;
    assert.is(await site.upgrade(site.version(plan)), undefined, "set-up");
    await site.wait(3_600_000);
    const holds = [];
    for (let round = 0; round < 2; round++) {
      await raiseFlag(site);
      assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up: the new version itself makes y");
      await lowerFlag(site);
      const { held } = site.run.engine.health("p");
      if (!held) continue;
      holds.push(held.examples);
      approve(site, held.token);
      await site.wait(5000);
      assert.equal(site.names(CONFIG_MAP), ["x"], "set-up: approved");
    }
    assert.equal(holds, []);
  });

for (const upgrades of [1, 2])
  test(`a delete that both versions plan waits for nobody, after ${upgrades === 1 ? "one upgrade (control)" : "two upgrades"}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP, SECRET, CLAIM], reads: [CONFIG_MAP] }, obey);
    await site.put("a", { children: [cm("k", "default"), x] });
    site.faults.failing = [{ resource: "configmaps", name: "y", code: 422 }];
    await site.put("a", { children: [{ ...cm("k", "default"), keep: true }, y] });
    for (let i = 0; i < upgrades; i++) {
      assert.not(await site.upgrade(site.version(obey)));
      await site.wait(60_000);
    }
    site.faults.failing = [];
    await site.wait(3_600_000);
    assert.equal([site.names(CONFIG_MAP).sort(), site.held()], [["k", "y"], undefined]);
  });

test("ordinary work goes on while an upgrade rewrites every child", async () => {
  const version =
    (a) =>
    (_, { read }) => ({ children: [{ object: { ...x.object, data: { a } } }, ...(hasFlag(read, "less") ? [] : [y])] });
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, version("1"));
  await site.put("a", {});
  const { engine } = site.run;
  const install = engine.install.bind(engine);
  engine.install = (next) =>
    install(
      next,
      Promise.resolve(site.server.create(flag("less"))).then(() => engine.catchUp()),
    );
  await site.upgrade(site.version(version("2")));
  assert.equal(
    [site.names(CONFIG_MAP), site.held(), engine.holds("p").record.unconfirmed],
    [["x"], undefined, undefined],
  );
});

both("what a source revokes goes, after a harmless upgrade and a restart, with a child over quota", async (full) => {
  const plan = (_, { read }) => ({ children: hasFlag(read) ? [x, secret("extra")] : [x, y, secret("extra")] });
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], reads: [CONFIG_MAP, SECRET] }, plan);
  const message =
    'secrets "extra" is forbidden: exceeded quota: q, requested: secrets=1, used: secrets=1, limited: secrets=1';
  if (full) site.faults.failing = [{ verb: "create", name: "extra", code: 403, message }];
  await site.put("a", {});
  await site.upgrade(site.version(plan));
  await site.wait(3_600_000);
  await site.restart();
  await raiseFlag(site);
  assert.is(site.held(), undefined);
  assert.not(site.has("y"));
});

const taken = cm("taken", "kube-system");
const mirrors = (_, { read }) => ({ children: [x, taken, ...(hasFlag(read, "revoked") ? [] : [y])] });

both("a revocation goes a month after an upgrade that changed nothing", async (isRefused) => {
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, mirrors);
  if (isRefused) site.server.create(taken.object);
  await site.put("a", {});
  assert.is(await site.upgrade(site.version(mirrors)), undefined, "set-up");
  await site.wait(10_000);
  await site.restart(() => site.clock.advance(30 * 86_400_000));
  await raiseFlag(site, "revoked");
  assert.equal(site.held(), undefined);
  assert.not.ok(site.has("y"));
});

both("an edit reaches a nested owner's children after an upgrade that changed nothing", async (isRefused) => {
  const site = await siteOf({ owns: [CONFIG_MAP, WIDGET] }, obey);
  const inner = (children) => ({ object: withPlan({ children }, "b") });
  if (isRefused) site.server.create(taken.object);
  await site.put("a", { children: [taken, inner([x, y])] });
  assert.is(await site.upgrade(site.version(obey)), undefined, "set-up");
  await site.wait(3_600_000);
  await site.put("a", { children: [taken, inner([x])] });
  await site.wait(10_000);
  assert.equal(site.held(), undefined);
  assert.not.ok(site.has("y"));
});

for (const approval of ["Deletes", "Never"])
  test(`an edit drops a child while the host is down, after an upgrade under ${approval}`, async () => {
    const listed = ({ spec }) => ({ children: spec.drops ? [x] : [x, y] });
    const it = fleet({ v1: listed, v2: listed });
    const one = await it.replica(ALL, "v1");
    await it.put("a");
    await one.set("v2", { approval });
    await one.set("v2");
    await one.stop();
    it.server.patch(A, { spec: { drops: true } });
    await it.replica(ALL, "v2");
    await it.wait();
    assert.equal(it.names(), ["x"]);
  });

test("an edit drops a child that was held once, and then listed beside a write that always fails", async () => {
  const refused = cm("Not_A_Name");
  const version =
    (drops) =>
    ({ metadata: { name }, spec }, { read }) => {
      read({ outcomes: true });
      return { children: (JSON.parse(spec.plan).lists ?? !drops) ? [refused, cm(name)] : [] };
    };
  const site = await siteOf({ owns: [CONFIG_MAP] }, version(false));
  await site.put("a", {});
  await site.upgradeWithLate(site.version(version(true)), () => site.put("b", {}));
  assert.is(site.held().length, 1, "set-up");
  await site.put("b", { lists: true });
  await minutes(site, 2);
  await site.put("b", { lists: false });
  assert.equal([site.names(CONFIG_MAP), site.held()], [[], undefined]);
});

test("an upgrade is not held for a rename that goes on between the rehearsal's calls", async () => {
  // Before the edit, after it, and once the running version has made the new child.
  let moments = [];
  const plan = () => ({ children: moments.length > 1 ? moments.shift() : (moments[0] ?? [x]) });
  const site = await siteOf({ owns: [CONFIG_MAP] }, plan);
  await site.put("a", {});
  moments = [[y], [z], []];
  assert.is(await site.upgrade(site.version(plan)), undefined);
});

test("a comparison in which the previous version's read fails is made again", async () => {
  let failures = 0;
  const http = async () => reply(failures-- > 0 ? 503 : 200);
  const v1 = (it, { read }) => (
    obey(it).errors || read({ http: { endpoint: "api", path: "/v1", maxAge: 1 } }),
    obey(it)
  );
  const site = await siteOf({ owns: [CONFIG_MAP], endpoints: API }, v1, { http });
  await site.put("a", { children: [x, y] });
  await site.put("a", { errors: ["mistyped"] });
  assert.not(await site.upgrade(site.version(obey)), "set-up");
  failures = 1;
  await site.put("a", { children: [x] });
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test.run();
