// A held delete stays held through restarts, pauses, outages and plans that return early.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { pass } from "../../../support/time.js";
import {
  API,
  flag,
  hasFlag,
  HUB_WIDGET,
  inDefault,
  kids,
  onHub,
  OPTIONAL_SECRET,
  readingHub,
  serviceIsUp,
  UNLESS_PAUSED,
  withPlan,
  x,
  y,
  z,
} from "../objects.js";
import {
  A,
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  configMap,
  obey,
  SECRET,
  siteOf,
  stopAll,
  WARNS,
  WIDGET,
  withControl,
} from "../site.js";
import {
  deny,
  label,
  lowerFlag,
  minutes,
  outsideService,
  raiseFlag,
  restoreHub,
  siteWithHub,
  siteWithService,
} from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

async function withHeldDelete(next, changes) {
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP, SECRET], ...changes }, kids("x"));
  await site.put("a", {});
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  assert.equal(site.held(), ["ConfigMap (v1) default/late-x"], "set-up");
  return site;
}

test("a held delete outlasts a plain restart", async () => {
  const site = await withHeldDelete(kids("y"));
  await site.run.stop();
  await site.start();
  await site.wait(60_000);
  assert.ok(site.has("late-x"), "late-x was deleted with no approval");
});

test("a held delete outlasts a plan without `children`", async () => {
  const site = await withHeldDelete((object, { read }) => (hasFlag(read) ? {} : kids("y")(object)));
  await raiseFlag(site);
  await lowerFlag(site);
  assert.ok(site.has("late-x"), "late-x was deleted with no approval");
});

test("a held delete outlasts a restart at which its kind cannot be listed yet", async () => {
  const owns = [CONFIG_MAP, SECRET];
  const secrets = ({ metadata }) => ({
    children: [{ object: { ...SECRET, metadata: { name: `${metadata.name}-s` } } }],
  });
  const site = await siteOf({ owns }, (object) => ({
    children: [...kids("x")(object).children, ...secrets(object).children],
  }));
  await site.put("a", {});
  await site.upgradeWithLate(site.version(kids("x")), () => site.put("late", {}));
  assert.equal(site.held(), ["Secret (v1) default/late-s"], "set-up");
  await site.run.stop();
  site.failGet = /secrets/;
  await site.start(false);
  for (let i = 0; i < 30; i++) await pass(site.clock, 2000);
  site.failGet = undefined;
  for (let i = 0; i < 60; i++) await pass(site.clock, 2000);
  assert.equal(site.names(SECRET), ["late-s"]);
});

test("a held delete outlasts its owner's leaving `for` and coming back", async () => {
  const site = await withHeldDelete(kids("y"), { for: UNLESS_PAUSED });
  for (const paused of ["yes", null]) {
    site.server.patch({ ...WIDGET, namespace: "default", name: "late" }, { metadata: { labels: { paused } } });
    await site.wait(1000);
  }
  assert.ok(site.has("late-x"), "late-x was deleted with no approval");
});

test("a held child outlasts an upgrade, a restart and an edit", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [cm("x")] }));
  await site.put("a", {});
  await site.upgrade(site.version((it) => (obey(it).n ? { children: [] } : { errors: ["down"] })));
  await site.upgrade(site.version(({ metadata }) => (metadata.labels?.up ? { children: [] } : { errors: ["down"] })));
  label(site.server, "a", { up: "1" });
  await site.wait(6000);
  await site.upgrade(site.version(() => ({ children: [] })));
  await site.run.stop();
  await site.start();
  await site.put("a", { n: 1 });
  assert.equal([site.names(CONFIG_MAP), site.held()?.length], [["x"], 1]);
});

test("a typing error and its correction do not free a held delete", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, ({ metadata }) => ({ children: [cm(metadata.name)] }));
  await site.put("a", {});
  const next = (it) => ({ children: obey(it).typo ? [{ ...cm(it.metadata.name), keep: true }] : [] });
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  for (const typo of [true, false]) await site.put("late", { typo });
  assert.equal([site.names(CONFIG_MAP), site.held()], [["late"], ["ConfigMap (v1) default/late"]]);
});

for (const restarts of [false, true])
  test(`a held child stays held, where it leaves the selector of owns for a while${restarts ? ", with a restart" : ""}`, async () => {
    const labelled = (name) => ({ object: configMap(name, {}, { namespace: "default", labels: { app: "p" } }) });
    const site = await siteOf({ owns: [{ ...CONFIG_MAP, labelSelector: "app=p" }] }, ({ metadata }) => ({
      children: [labelled(metadata.name)],
    }));
    await site.put("a", {});
    await site.upgradeWithLate(
      site.version(() => ({ children: [] })),
      () => site.put("b", {}),
    );
    await site.wait(5_000);
    assert.equal([site.names(CONFIG_MAP), site.held()?.length], [["b"], 1], "set-up");
    site.server.patch(inDefault("b"), { metadata: { labels: { app: null } } });
    await site.wait(5_000);
    if (restarts) {
      await site.run.stop();
      await site.start();
    }
    site.server.patch(inDefault("b"), { metadata: { labels: { app: "p" } } });
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["b"]);
  });

for (const [how, early] of Object.entries({
  "a Warning (control)": { events: [{ type: "Warning", reason: "NoSource" }] },
  "only a status": { status: { phase: "Waiting" } },
  "its children and a Warning": { children: [x], events: [{ type: "Warning", reason: "NoSource" }] },
  "keep and a Warning": { children: [{ ...x, keep: true }], events: [{ type: "Warning", reason: "NoSource" }] },
}))
  test(`a held delete by name outlasts an outage that the plan meets with ${how}`, async () => {
    const version =
      (deletes) =>
      ({ metadata }, { read }) => {
        if (!hasFlag(read, "up")) return metadata.name === "b" ? early : {};
        const [found] = read({ ...CLAIM, namespace: "default", name: `data-${metadata.name}` }).items;
        const target = found && { ...CLAIM, namespace: "default", name: found.metadata.name };
        return { children: metadata.name === "b" ? [x] : [], deletes: deletes && found ? [{ target }] : [] };
      };
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET, CLAIM], deletes: [CLAIM] }, version(false));
    for (const it of [flag("up"), claim("data-a", "default").object, claim("data-b", "default").object])
      site.server.create(it);
    await site.put("a", {});
    await site.upgradeWithLate(site.version(version(true)), () => site.put("b", {}));
    await site.wait(5_000);
    assert.equal([site.names(CLAIM), site.held()?.length], [["data-b"], 1], "set-up");
    site.server.delete(flag("up"));
    await site.wait(5_000);
    site.server.create(flag("up"));
    await site.wait(5_000);
    assert.equal(site.names(CLAIM), ["data-b"]);
  });

test("a held delete by name outlasts an early return with a Warning", async () => {
  const site = await siteOf({ deletes: [WIDGET], reads: [SECRET] }, () => ({}));
  await site.put("a", {});
  const next = ({ metadata: { name } }, { read }) =>
    hasFlag(read)
      ? { events: [{ type: "Warning", reason: "BadPolicy" }] }
      : { deletes: [{ target: { ...WIDGET, name } }] };
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  assert.equal([site.names(WIDGET), site.held()?.length], [["late"], 1], "set-up");
  await raiseFlag(site);
  await lowerFlag(site);
  assert.equal(site.names(WIDGET), ["late"]);
});

test("a held delete of a claim by name does not go when its owner is deleted", async () => {
  const data = claim("data", "default");
  const site = await siteOf({ owns: [CLAIM], reads: [SECRET], finalizer: "example.com/tidy" }, () => ({
    children: [data],
  }));
  await site.put("a", {});
  const deletes = [{ target: { ...CLAIM, name: "data" } }];
  await site.upgrade(site.version((_, { read }) => (hasFlag(read) ? { children: [], deletes } : { errors: ["down"] })));
  await raiseFlag(site);
  assert.equal(site.held(), ["PersistentVolumeClaim (v1) default/data"], "set-up");
  site.server.delete(A);
  await site.wait(60_000);
  assert.equal([site.names(WIDGET), site.names(CLAIM)], [[], ["data"]]);
});

for (const meanwhile of ["errors", "keep"]) {
  test(`an upgrade's held delete outlasts an outage that the plan meets with ${meanwhile}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, obey);
    await site.put("a", { children: [cm("early")] });
    const next = (object, { read }) => {
      if (!hasFlag(read, "outage")) return { children: [] };
      const children = obey(object).children.map((it) => ({ ...it, keep: true }));
      return meanwhile === "keep" ? { children } : { errors: ["down"] };
    };
    await site.upgradeWithLate(site.version(next), () => site.put("late", { children: [cm("x")] }));
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]], "set-up");
    site.server.create(flag("outage"));
    await site.wait(5_000);
    site.server.delete(flag("outage"));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

  test(`a rebuilt hub replaces no child, where the plan meets a missing source with ${meanwhile}`, async () => {
    const source = (a) => inDefault("source", { a });
    const plan = (_, { read }) => {
      const [found] = read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "source" }).items;
      if (!found) return meanwhile === "keep" ? { children: [{ ...x, keep: true }] } : { errors: ["no"] };
      return { children: [{ object: { ...x.object, data: found.data, immutable: true }, recreate: true }] };
    };
    const site = await siteWithHub(readingHub(CONFIG_MAP), plan);
    const data = () => site.server.get(x.object).data;
    site.hub.create(source("new"));
    await site.put("a", {});
    assert.equal(data(), { a: "new" }, "set-up");
    await site.run.stop();
    site.replaceHub([withPlan({})]);
    await site.start();
    site.hub.create(source("old"));
    await site.wait(5_000);
    assert.equal([data(), site.held()], [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
  });
}

for (const cause of ["an upgrade", "a restore"])
  both(`a delete that is held for ${cause} outlasts a failed optional read`, async (outage) => {
    const version =
      (drops) =>
      ({ spec }, { read }) => ({
        children: read(OPTIONAL_SECRET).error || !drops || JSON.parse(spec.plan).latest ? [x, y] : [x],
      });
    const hub = cause === "a restore";
    const scopes = { owns: [CONFIG_MAP], reads: [SECRET], ...(hub && { for: HUB_WIDGET }) };
    const site = await siteOf(scopes, version(hub), { hub });
    await site.put("a", { latest: hub });
    if (hub) site.replaceHub([withPlan({})]);
    else {
      await site.restart(() => deny(site, "secrets"));
      assert.is(await site.upgrade(site.version(version(true))), undefined, "set-up");
      deny(site);
    }
    await minutes(site, 6);
    assert.is(site.held()?.length, 1, "set-up");
    await site.restart(() => outage && deny(site, "secrets"));
    await minutes(site, 1);
    deny(site);
    await minutes(site, 6);
    assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
    assert.is(site.held()?.length, 1);
  });

both("a late owner's held delete outlasts one minute of 503, with no restart", async (outage) => {
  const version =
    (drops) =>
    ({ metadata: { name } }, { read }) => {
      const old = cm(name === "a" ? "first" : "y", "default");
      return {
        children: [cm(`${name}-new`, "default"), ...(!serviceIsUp(read, "/query?q=one") || !drops ? [old] : [])],
      };
    };
  const site = await siteWithService({ owns: [CONFIG_MAP] }, version(false));
  await site.put("a", {});
  await site.upgradeWithLate(site.version(version(true)), () => site.put("b", {}));
  await minutes(site, 2);
  assert.is(site.held()?.length, 1, "set-up");
  if (outage) site.service.statusAt["/query?q=one"] = 503;
  await minutes(site, 1);
  site.service.statusAt["/query?q=one"] = 200;
  await minutes(site, 10);
  assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
});

both("a held child outlasts an outage of the service, with repeatAfter and no restart", async (outage) => {
  const dns = outsideService();
  const site = await siteOf({ owns: [CONFIG_MAP], endpoints: API }, () => ({ children: [x] }), dns);
  await site.put("a", {});
  const next = (_, { read }) => ({
    requests: [{ name: "copy", endpoint: "api", method: "PUT", path: "/x", body: "1", repeatAfter: 60 }],
    children: read({ outcomes: true }).requests?.some(({ ok }) => ok) ? [] : [x],
  });
  await site.upgrade(site.version(next));
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP), site.held()?.length], [["x"], 1], "set-up");
  if (outage) dns.status = 503;
  await minutes(site, 2);
  dns.status = 200;
  await minutes(site, 10);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

both("a held child outlasts one failed write of its replacement", async (fails) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, ({ metadata }) => ({ children: [cm(`${metadata.name}old`)] }));
  await site.put("a", {});
  const next = ({ metadata: { name } }, { read }) => {
    const isDone = read({ outcomes: true }).items?.some((it) => it.name === `${name}new` && it.ok);
    return { children: isDone ? [cm(`${name}new`)] : [cm(`${name}new`), cm(`${name}old`)] };
  };
  await site.upgradeWithLate(site.version(next), () => site.put("b", {}));
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP).sort(), site.held()?.length], [["anew", "bnew", "bold"], 1], "set-up");
  if (fails) site.faults.failing = [{ resource: "configmaps", name: "bnew", code: 500 }];
  site.server.patch(cm("bnew", "default").object, { data: { a: "drift" } });
  await minutes(site, 2);
  site.faults.failing = [];
  await minutes(site, 10);
  assert.equal(site.names(CONFIG_MAP).sort(), ["anew", "bnew", "bold"]);
});

for (const [how, typo] of Object.entries({
  "warns and has no children": { events: WARNS.events },
  "only writes a status": { status: { phase: "Invalid" } },
  "keeps its children": { children: [x, { ...y, keep: true }], events: WARNS.events },
}))
  both(`a restore's hold outlasts a typo and its fix, where the typo's plan ${how}`, async (step) => {
    const site = await siteWithHub(onHub(CONFIG_MAP, SECRET), obey);
    await site.put("a", { children: [x] });
    await site.put("a", { children: [x, y] });
    await restoreHub(site, { children: [x] });
    assert.is(site.held()?.length, 1, "set-up");
    await site.put("a", step ? typo : { children: [x, z] });
    await site.put("a", { children: [x] });
    assert.ok(site.has("y"), "y was deleted without approval");
  });

test.run();
