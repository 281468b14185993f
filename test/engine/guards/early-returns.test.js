// Plans that return early, and owners that act on each other's writes, after an upgrade or a restore.
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  A,
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  configMap,
  NAMESPACE,
  obey,
  SECRET,
  siteOf,
  stopAll,
  WIDGET,
} from "./site.js";

test.after.each(stopAll);
const withPlan = (plan, name = "a") => ({
  ...WIDGET,
  metadata: { namespace: "default", name },
  spec: { plan: JSON.stringify(plan) },
});
const hubWidgets = { ...WIDGET, cluster: "hub" };
const owns = [CONFIG_MAP, CLAIM, NAMESPACE, SECRET];
const onHub = { for: hubWidgets, reads: [{ ...CONFIG_MAP, cluster: "hub" }], owns };
const [x, y] = [cm("x", "default"), cm("y", "default")];
const source = (name, data = {}) => configMap(name, data, { namespace: "default" });
const filler = (count) => Array.from({ length: count }, (_, i) => source(`c${i}`));
const onTheHub = (read, name) => read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name }).items[0];
const flag = (name) => ({ ...SECRET, metadata: { namespace: "kube-system", name } });
const isUp = (read, name) => read({ ...SECRET, namespace: "kube-system", name }).items.length > 0;
const approve = (site) => site.run.engine.holds("p").configure({ approvals: [site.run.engine.health("p").held.token] });
const generated = (name, namespace = "default") => ({
  object: { ...SECRET, metadata: { name, namespace } },
  generate: { password: {} },
});
const WARNING = [{ type: "Warning", reason: "NoSource" }];

for (const same of [true, false])
  test(`an upgrade deletes nothing whose write to a child makes ${same ? "the same owner (control)" : "another owner, which reads it,"} drop a child`, async () => {
    const version =
      (key) =>
      ({ metadata }, { read }) => {
        const settings = { object: source("settings", { [key]: "on" }) };
        if (!same && metadata.name === "a") return { children: [settings] };
        const found = read({ ...CONFIG_MAP, namespace: "default", name: "settings" }).items[0];
        return { children: [...(same ? [settings] : []), x, ...(found?.data.backup ? [y] : [])] };
      };
    const site = await siteOf({ owns, reads: [CONFIG_MAP] }, version("backup"));
    await site.put("a", {});
    if (!same) await site.put("b", {});
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["settings", "x", "y"], "set-up");
    await site.upgrade(site.version(version("bakup")));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["settings", "x", "y"]);
  });

for (const [how, early] of Object.entries({
  "a Warning (control)": { events: WARNING },
  "only a status": { status: { phase: "Waiting" } },
  "its children and a Warning": { children: [x], events: WARNING },
  "keep and a Warning": { children: [{ ...x, keep: true }], events: WARNING },
}))
  test(`a held delete by name outlasts an outage that the plan meets with ${how}`, async () => {
    const version =
      (deletes) =>
      ({ metadata }, { read }) => {
        if (!isUp(read, "up")) return metadata.name === "b" ? early : {};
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

for (const how of ["reads it (control)", "is paused", "returns before that read"])
  test(`a hub's rewind holds the child of an owner at home that ${how}`, async () => {
    const plan = (_, { read }) =>
      isUp(read, "up") ? { children: onTheHub(read, "more") ? [x, y] : [x] } : { errors: ["no credentials"] };
    const scopes = { for: { ...WIDGET, labelSelector: "!paused" }, reads: [...onHub.reads, SECRET], owns };
    const site = await siteOf(scopes, plan, { hub: true });
    for (const it of [source("more"), ...filler(20)]) site.hub.create(it);
    site.server.create(flag("up"));
    site.server.create(withPlan({}));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    if (how === "is paused") site.server.patch(A, { metadata: { labels: { paused: "1" } } });
    if (how === "returns before that read") site.server.delete(flag("up"));
    await site.wait(5_000);
    site.replaceHub();
    await site.wait(30_000);
    if (how === "is paused") site.server.patch(A, { metadata: { labels: { paused: null } } });
    if (how === "returns before that read") site.server.create(flag("up"));
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const [what, terms] of Object.entries({
  plain: {},
  createOnly: { createOnly: true },
  keep: { keep: true },
  shared: { shared: true },
}))
  for (const ends of [false, true])
    test(`after a restore, ${ends ? "deleting the owner" : "an edit"} removes a ${what} child that it listed`, async () => {
      const site = await siteOf(onHub, obey, { hub: true });
      await site.put("a", { children: [x, { ...y, ...terms, keep: undefined }] });
      site.replaceHub([withPlan({ children: [x, { ...y, ...terms }] })]);
      await site.wait(60_000);
      if (ends) site.hub.delete(A);
      else await site.put("a", { children: [x] });
      await site.wait(30_000);
      assert.equal([site.names(CONFIG_MAP), site.held()], [ends ? [] : ["x"], undefined]);
    });

test("the old child waits, where its shared replacement is refused", async () => {
  const site = await siteOf({ owns }, obey);
  const shared = (a) => ({ object: source("s", { a }), shared: true });
  await site.put("b", { children: [shared("b's")] });
  await site.put("a", { children: [x] });
  await site.put("a", { children: [shared("a's")] });
  await site.wait(5_000);
  assert.equal(site.server.get(source("s")).data, { a: "b's" }, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["s", "x"]);
});

for (const byName of [false, true])
  test(`prune: true lets an old child go although its replacement is refused${byName ? ", where deletes names it" : " (control)"}`, async () => {
    const site = await siteOf({ owns }, obey);
    await site.put("a", { children: [{ ...generated("old"), onRemoval: byName ? undefined : "delete" }] });
    site.faults.failing = [{ resource: "secrets", name: "new", code: 422 }];
    const deletes = byName ? [{ target: { ...SECRET, namespace: "default", name: "old" } }] : [];
    await site.put("a", { children: [generated("new")], deletes, prune: true });
    await site.wait(60_000);
    assert.equal(site.names(SECRET), []);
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
    site.server.patch(source("b"), { metadata: { labels: { app: null } } });
    await site.wait(5_000);
    if (restarts) {
      await site.run.stop();
      await site.start();
    }
    site.server.patch(source("b"), { metadata: { labels: { app: "p" } } });
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["b"]);
  });

for (const paused of [false, true])
  test(`a child whose mark was removed on purpose outlasts its owner, where that ${paused ? "is paused" : "has a plan with errors"}`, async () => {
    const site = await siteOf({ for: { ...WIDGET, labelSelector: "!paused" }, owns }, obey);
    site.server.create({ ...NAMESPACE, metadata: { name: "far" } });
    const far = cm("far", "far");
    await site.put("a", { children: [far] });
    if (paused) site.server.patch(A, { metadata: { labels: { paused: "1" } } });
    else await site.put("a", { errors: ["broken"] });
    await site.wait(5_000);
    const annotations = Object.fromEntries(site.annotationsOf(far).map((key) => [key, null]));
    site.server.patch(far.object, { metadata: { annotations: { ...annotations, "reconcilium.dev/released": "p/x" } } });
    await site.wait(5_000);
    site.server.delete(A);
    await site.wait(60_000);
    assert.equal(site.names(CONFIG_MAP), ["far"]);
  });

test("a restored owner's Namespace waits for a generated Secret, after its approval", async () => {
  const space = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete" };
  const site = await siteOf(onHub, obey, { hub: true });
  await site.put("a", { children: [x, space, generated("s", "team")] });
  site.replaceHub([withPlan({ children: [x] })]);
  await site.wait(30_000);
  if (site.held()) approve(site);
  await site.wait(30_000);
  assert.equal(site.names(SECRET), ["s"]);
});

for (const rehearsed of [true, false])
  test(`an upgrade deletes nothing through a nested owner, where the outer one ${rehearsed ? "is rehearsed (control)" : "meets an outage in the rehearsal"}`, async () => {
    const version =
      (children) =>
      (object, { read }) =>
        object.metadata.name === "inner"
          ? obey(object)
          : isUp(read, "up")
            ? { children: [{ object: withPlan({ children }, "inner") }] }
            : { errors: ["down"] };
    const site = await siteOf({ owns: [WIDGET, CONFIG_MAP], reads: [SECRET] }, version([x, y]));
    site.server.create(flag("up"));
    await site.put("a", {});
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    if (!rehearsed) site.server.delete(flag("up"));
    await site.wait(5_000);
    await site.upgrade(site.version(version([x])));
    if (!rehearsed) site.server.create(flag("up"));
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

test("a rebuilt hub deletes nothing through a nested owner", async () => {
  const site = await siteOf(
    { ...onHub, for: WIDGET, owns: [WIDGET, CONFIG_MAP] },
    (object, { read }) =>
      object.metadata.name === "inner"
        ? obey(object)
        : { children: [{ object: withPlan({ children: onTheHub(read, "more") ? [x, y] : [x] }, "inner") }] },
    { hub: true },
  );
  for (const it of [source("more"), ...filler(20)]) site.hub.create(it);
  site.server.create(withPlan({}));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  site.replaceHub();
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

for (const [how, early] of Object.entries({
  "errors (control)": { errors: ["down"] },
  "only a status": { status: { phase: "Waiting" } },
  "keep and a Warning": { children: [{ ...x, keep: true }], events: WARNING },
  "a Warning": { events: WARNING, requeueAfter: 30 },
}))
  test(`an upgrade's delete by name is held, where the rehearsal meets an outage with ${how}`, async () => {
    const version =
      (deletes) =>
      (_, { read }) => {
        if (!isUp(read, "up")) return early;
        const [found] = read({ ...CLAIM, namespace: "default", name: "data" }).items;
        return {
          children: [x],
          deletes: deletes && found ? [{ target: { ...CLAIM, namespace: "default", name: "data" } }] : [],
        };
      };
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET, CLAIM], deletes: [CLAIM] }, version(false));
    for (const it of [flag("up"), claim("data", "default").object]) site.server.create(it);
    await site.put("a", {});
    site.server.delete(flag("up"));
    await site.wait(5_000);
    await site.upgrade(site.version(version(true)));
    await site.wait(5_000);
    site.server.create(flag("up"));
    await site.wait(60_000);
    assert.equal(site.names(CLAIM), ["data"]);
  });

for (const hub of [false, true])
  test(`a finalizer comes off beside a kept Secret, for an owner ${hub ? "on a hub" : "at home"}`, async () => {
    const site = await siteOf({ ...(hub ? onHub : { owns }), finalizer: "example.com/f" }, obey, { hub });
    await site.put("a", { children: [x, generated("s")] });
    await site.put("a", { children: [x] });
    (site.hub ?? site.server).delete(A);
    await site.wait(60_000);
    assert.equal([(site.hub ?? site.server).list(WIDGET).length, site.names(SECRET)], [0, []]);
  });

for (const restarts of [false, true])
  test(`a kept Secret goes with a hub owner that was restored long ago and listed it then${restarts ? ", after a restart" : ""}`, async () => {
    const site = await siteOf(onHub, obey, { hub: true });
    await site.put("a", { children: [x, generated("s")] });
    site.replaceHub([withPlan({ children: [x, generated("s")] })]);
    await site.wait(60_000);
    await site.put("a", { children: [x] });
    if (restarts) {
      await site.run.stop();
      await site.start();
    }
    site.hub.delete(A);
    await site.wait(60_000);
    assert.equal([site.names(SECRET), site.held()], [[], undefined]);
  });

for (const kept of [false, true])
  test(`an edit long after an etcd restore is ordinary work, ${kept ? "with" : "without"} a kept Secret`, async () => {
    const site = await siteOf(onHub, obey, { hub: true });
    for (const it of filler(50)) site.hub.create(it);
    await site.put("a", { children: [x, y, ...(kept ? [generated("s")] : [])] });
    await site.put("a", { children: [x, y] });
    site.replaceHub([withPlan({ children: [x, y] })], site.hub.get(A).metadata.uid);
    await site.wait(60_000);
    await site.put("a", { children: [x, y], requeueAfter: 3000 });
    await site.wait(60_000);
    await site.put("a", { children: [x] });
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
  });

test("an upgrade that drops a Namespace beside a kept Secret is held, or the Namespace stays", async () => {
  const space = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete" };
  const site = await siteOf({ owns }, () => ({ children: [x, space, generated("s", "team")] }));
  await site.put("a", {});
  const held = await site.upgrade(site.version(() => ({ children: [x] })));
  await site.wait(5_000);
  assert.ok(held || site.names(SECRET).length === 1);
});

test("a plan with errors drops no generated key", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [{ ...generated("s"), generate: { password: {}, token: {} } }] });
  await site.put("a", { errors: ["bad"], children: [{ ...generated("s"), onRemoval: "delete" }] });
  assert.equal(Object.keys(site.server.list(SECRET)[0].data).sort(), ["password", "token"]);
});

for (const far of [false, true])
  test(`a hub's rewind holds the child of a paused owner, ${far ? "in another namespace (control)" : "beside it, with another owner at work"}`, async () => {
    const z = far ? cm("y", "far") : y;
    const plan = ({ metadata }, { read }) => {
      const more = onTheHub(read, "more");
      return { children: metadata.name === "b" ? [] : more ? [x, z] : [x] };
    };
    const site = await siteOf({ ...onHub, for: { ...WIDGET, labelSelector: "!paused" } }, plan, { hub: true });
    site.server.create({ ...NAMESPACE, metadata: { name: "far" } });
    for (const it of [source("more"), ...filler(20)]) site.hub.create(it);
    for (const name of "ab") site.server.create(withPlan({}, name));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    site.server.patch(A, { metadata: { labels: { paused: "1" } } });
    await site.wait(5_000);
    site.replaceHub();
    await site.wait(30_000);
    site.server.patch(A, { metadata: { labels: { paused: null } } });
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

test("a rebuilt hub deletes nothing through a nested owner, where the outer one first has errors", async () => {
  const plan = (object, { read }) => {
    if (object.metadata.name === "inner") return obey(object);
    if (!onTheHub(read, "settings")) return { errors: ["no settings"] };
    return { children: [{ object: withPlan({ children: onTheHub(read, "more") ? [x, y] : [x] }, "inner") }] };
  };
  const site = await siteOf({ ...onHub, for: WIDGET, owns: [WIDGET, CONFIG_MAP] }, plan, { hub: true });
  for (const it of [source("settings"), source("more"), ...filler(20)]) site.hub.create(it);
  site.server.create(withPlan({}));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  site.replaceHub();
  await site.wait(30_000);
  site.hub.create(source("settings"));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test("a token for a Namespace does not take along a late owner's claim, whose delete is held", async () => {
  const space = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete" };
  const data = { ...claim("data", "team"), onRemoval: "delete" };
  const site = await siteOf({ owns }, ({ metadata }) => ({ children: metadata.name === "a" ? [space] : [data] }));
  await site.put("a", {});
  await site.upgradeWithLate(
    site.version(() => ({ children: [] })),
    async () => {
      await site.put("b", {});
      assert.equal(site.names(CLAIM), ["data"], "set-up");
    },
  );
  await site.wait(5_000);
  assert.equal(site.names(CLAIM), ["data"]);
});

for (const first of ["[] (control)", "[] and a Warning"])
  test(`an edit's delete by name waits for nobody, after an upgrade that changed nothing, where the plan had ${first}`, async () => {
    const plan = (_, { read }) => {
      const [found] = read({ ...CLAIM, namespace: "default", name: "data" }).items;
      if (!found) return { children: [], events: first.includes("Warning") ? WARNING : [] };
      return { children: [], deletes: [{ target: { ...CLAIM, namespace: "default", name: "data" } }] };
    };
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [CLAIM], deletes: [CLAIM] }, plan);
    await site.put("a", {});
    await site.upgrade(site.version(plan));
    await site.wait(600_000);
    site.server.create(claim("data", "default").object);
    await site.wait(5_000);
    assert.equal([site.names(CLAIM), site.held()], [[], undefined]);
  });

for (const upgrades of [false, true])
  test(`a child that is made after ${upgrades ? "an" : "no"} upgrade is dropped without approval, where a sibling is always rejected`, async () => {
    const plan = (_, { read }) => ({
      children: [x, ...(isUp(read, "more") ? [y] : [])],
      deletes: [
        { target: { apiVersion: "old.example.com/v1", kind: "Old", namespace: "default", name: "o", uid: "1" } },
      ],
    });
    const site = await siteOf(
      { owns, reads: [SECRET], deletes: [{ apiVersion: "old.example.com/v1", kind: "Old" }] },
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
    const plan = (_, { read }) => ({ children: [x, ...(isUp(read, "more") ? [y] : [])], status: { phase: "Ready" } });
    const site = await siteOf({ owns, reads: [SECRET] }, plan);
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

test("an upgrade that drops a child is held, where the rehearsal meets an outage with keep", async () => {
  const version =
    (all) =>
    (_, { read }) =>
      isUp(read, "up") ? { children: all ? [x, y] : [x] } : { children: [x, y].map((it) => ({ ...it, keep: true })) };
  const site = await siteOf({ owns, reads: [SECRET] }, version(true));
  site.server.create(flag("up"));
  await site.put("a", {});
  site.server.delete(flag("up"));
  await site.wait(5_000);
  await site.upgrade(site.version(version(false)));
  site.server.create(flag("up"));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test.run();
