import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf } from "../../support/engine.js";
import {
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  RELEASED,
  SECRET,
  siteOf,
  stopAll,
  TENANT,
  WIDGET,
} from "./site.js";

test.after.each(stopAll);
const space = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete" };
const owns = [NAMESPACE, CLAIM, CONFIG_MAP, SECRET];

for (const kind of [WIDGET, TENANT])
  test(`a deleted ${kind.kind}'s Namespace is spared for the claim in it`, async () => {
    const site = await siteOf({ for: kind, owns }, obey);
    await site.put("a", { children: [space, claim("data", "team")] }, kind);
    assert.equal(site.names(CLAIM), ["data"], "set-up");
    site.server.delete({ ...kind, namespace: kind === WIDGET ? "default" : undefined, name: "a" });
    await site.wait(1000);
    assert.equal(site.names(CLAIM), ["data"]);
  });

test("a Namespace loses its owner reference when a claim comes into it", async () => {
  const site = await siteOf({ for: TENANT, owns }, obey);
  await site.put("a", { children: [space] }, TENANT);
  assert.is(site.server.get(space.object).metadata.ownerReferences.length, 1);
  await site.put("a", { children: [space, claim("data", "team")] }, TENANT);
  site.server.delete({ ...TENANT, name: "a" });
  await site.wait(1000);
  assert.equal(site.names(CLAIM), ["data"]);
});

test("a held child does not go with the Namespace of a deleted owner", async () => {
  const site = await siteOf({ for: { ...WIDGET, cluster: "hub" }, owns }, obey, { hub: true });
  await site.put("a", { children: [space, cm("y", "team")] });
  await site.run.stop();
  site.hub = new MemoryApiServer({ name: "second", clock: site.clock, kinds: [{ ...WIDGET, namespaced: true }] });
  site.hub.create({
    ...WIDGET,
    metadata: { namespace: "default", name: "a" },
    spec: { plan: JSON.stringify({ children: [space] }) },
  });
  await site.start();
  assert.equal(site.held(), ["ConfigMap (v1) team/y"], "set-up");
  site.hub.delete({ ...WIDGET, namespace: "default", name: "a" });
  await site.wait(1000);
  assert.equal(site.names(CONFIG_MAP), ["y"]);
});

const data = claim("data", "team");
const nothing = { children: [] };

test("a Namespace is spared for a restored claim that no plan lists", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [space, data] });
  const { metadata, spec } = site.server.get(data.object);
  const { name, namespace, annotations } = metadata;
  await site.put("a", { children: [space] });
  site.server.delete(data.object);
  await site.wait(10_000);
  site.server.create({ ...CLAIM, metadata: { name, namespace, annotations }, spec });
  await site.wait(10_000);
  await site.put("a", nothing);
  assert.equal(site.names(CLAIM), ["data"]);
});

const password = { object: { ...SECRET, metadata: { name: "data", namespace: "team" } }, generate: { word: {} } };
for (const kind of [WIDGET, TENANT])
  for (const child of [data, password])
    for (const ends of [false, true])
      test(`another owner's ${child.object.kind} stays when a ${kind.kind} ${ends ? "ends" : "drops its Namespace"}`, async () => {
        const site = await siteOf({ for: kind, owns }, obey);
        await site.put("a", { children: [space] }, kind);
        await site.put("b", { children: [child] }, kind);
        if (ends) site.server.delete({ ...kind, namespace: kind === WIDGET ? "default" : undefined, name: "a" });
        else await site.put("a", nothing, kind);
        await site.wait(1000);
        assert.equal(site.names(child.object), ["data"]);
        assert.equal(site.annotationsOf(space), ends ? [] : [RELEASED], "the Namespace is released");
        assert.ok(site.run.logs.some(({ reason, message }) => reason === "ChildKept" && /team\/data/.test(message)));
      });

test("a Namespace takes along the other owners' children that a plan can bring back, and those of its own objects", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [space] });
  await site.put("b", { children: [cm("x", "team")] });
  const spec = { plan: JSON.stringify({ children: [password] }) };
  site.server.create({ ...WIDGET, metadata: { namespace: "team", name: "inner" }, spec });
  await site.wait(1000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["x"], ["data"]], "set-up");
  await site.put("a", nothing);
  assert.equal(site.names(NAMESPACE), []);
});

test("a claim outlasts a Tenant whose edit dropped the Namespace as it added the claim", async () => {
  const site = await siteOf({ for: TENANT, owns }, obey);
  await site.put("a", { children: [space] }, TENANT);
  await site.put("a", { children: [data] }, TENANT);
  assert.equal(site.names(CLAIM), ["data"], "set-up");
  site.server.delete({ ...TENANT, name: "a" });
  await site.wait(1000);
  assert.equal(site.names(CLAIM), ["data"]);
});

for (const ends of [false, true])
  test(`a Namespace waits while the claims cannot be listed, where its owner ${ends ? "ends" : "drops it"}`, async () => {
    const site = await siteOf({ owns }, obey);
    await site.put("a", { children: [space, data] });
    await site.run.stop();
    site.faults.denied = [{ resource: "persistentvolumeclaims" }];
    const a = { ...WIDGET, metadata: { namespace: "default", name: "a" } };
    if (ends) site.server.delete(a);
    else site.server.patch(a, { spec: { plan: JSON.stringify(nothing) } });
    await site.start();
    await site.wait(10_000);
    assert.equal(site.names(CLAIM), ["data"]);
    site.faults.denied = [];
    await site.wait(60_000);
    assert.equal([site.names(CLAIM), site.annotationsOf(space)], [["data"], ends ? [] : [RELEASED]]);
  });

const A = { ...WIDGET, namespace: "default", name: "a" };

for (const why of ["is well", "fails", "has left `for`"])
  test(`another owner's claim outlasts a Tenant that ${why}`, async () => {
    const site = await siteOf({ for: { ...TENANT, labelSelector: "!paused" }, owns }, obey);
    const a = { ...TENANT, name: "a" };
    await site.put("a", { children: [space] }, TENANT);
    if (why === "fails") site.server.patch(a, { spec: { plan: "{typo" } });
    if (why === "has left `for`") site.server.patch(a, { metadata: { labels: { paused: "yes" } } });
    await site.wait(1000);
    await site.put("b", { children: [claim("data", "team")] }, TENANT);
    await site.wait(60_000);
    assert.equal(site.names(CLAIM), ["data"], "set-up");
    site.server.delete(a);
    await site.wait(5_000);
    assert.equal(site.names(CLAIM), ["data"]);
  });

for (const hasSpace of [false, true])
  test(`a delete that can never succeed does not hang the finalizer, ${hasSpace ? "in the owner's Namespace" : "elsewhere"}`, async () => {
    const last = { children: [], deletes: [{ target: { ...CONFIG_MAP, namespace: "team", name: "x" } }] };
    const site = await siteOf({ owns, finalizer: "example.com/tidy" }, (it) =>
      it.metadata.deletionTimestamp ? last : obey(it),
    );
    if (!hasSpace) site.server.create(space.object);
    await site.put("a", { children: hasSpace ? [space] : [] });
    site.server.create(cm("x", "team").object);
    await site.wait(1000);
    site.server.delete(A);
    for (let i = 0; i < 10; i++) await site.wait(120_000);
    assert.equal(site.names(WIDGET), []);
  });

test("an owner that lives in its own Namespace can end", async () => {
  const plan = ({ metadata }) => ({ children: metadata.deletionTimestamp ? [] : [{ ...space, adopt: true }] });
  const site = await siteOf({ owns, finalizer: "example.com/tidy" }, plan);
  site.server.create(space.object);
  const owner = { ...WIDGET, metadata: { namespace: "team", name: "a" }, spec: {} };
  site.server.create(owner);
  await site.wait(1000);
  assert.ok(site.server.get(space.object).metadata.annotations, "set-up");
  site.server.delete(owner);
  for (let i = 0; i < 10; i++) await site.wait(120_000);
  assert.equal(site.names(WIDGET), []);
});

for (const how of ["nothing else", "one write that fails", "100 other owners"])
  test(`an upgrade that drops a Namespace and another owner's claim deletes neither, with ${how}`, async () => {
    const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, obey);
    await site.put("z", { children: [space] });
    await site.put("a", { children: [claim("data", "team")] });
    if (how.startsWith("100")) {
      for (let i = 0; i < 100; i++)
        site.server.create({ ...WIDGET, metadata: { namespace: "default", name: `m${i}` }, spec: { plan: "{}" } });
      await site.run.stop();
      await site.start();
    }
    assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]], "set-up");
    if (how.startsWith("one")) site.faults.failing = [{ verb: "update", resource: "namespaces", times: 1 }];
    await site.upgrade(site.version(() => ({ children: [] })));
    await site.wait(60_000);
    assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
  });

test("a claim outlasts its owner and its Namespace's, deleted one after the other", async () => {
  const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, obey);
  await site.put("z", { children: [space] });
  await site.put("a", { children: [claim("data", "team")] });
  site.server.delete(A);
  await site.run.settled();
  site.server.delete({ ...WIDGET, namespace: "default", name: "z" });
  await site.wait(5_000);
  assert.equal(site.names(CLAIM), ["data"]);
});

test("a Namespace goes once the claim that was released in it has gone", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [space, data] });
  await site.put("a", { children: [space] });
  assert.equal(site.annotationsOf(data), [RELEASED]);
  site.server.delete(data.object);
  await site.put("a", nothing);
  assert.equal(site.names(NAMESPACE), []);
});

const spaceWith = (onRemoval) => ({ ...space, onRemoval });
for (const when of ["before", "with", "after"])
  test(`a Namespace is spared for a released claim, where it got onRemoval: delete ${when} the release`, async () => {
    const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM] }, obey);
    await site.put(
      "t",
      { children: [spaceWith(when === "before" ? "delete" : undefined), claim("data", "team")] },
      TENANT,
    );
    await site.put("t", { children: [spaceWith(when === "after" ? undefined : "delete")] }, TENANT);
    await site.put("t", { children: [space] }, TENANT);
    assert.equal(site.names(CLAIM), ["data"], "set-up");
    await site.put("t", { children: [] }, TENANT);
    await site.wait(60_000);
    assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
  });

test("a Namespace goes where its released claim was adopted again, to be deleted", async () => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM] }, obey);
  await site.put("t", { children: [space, claim("data", "team")] }, TENANT);
  await site.put("t", { children: [space] }, TENANT);
  await site.put("t", { children: [space, { ...claim("data", "team"), adopt: true, onRemoval: "delete" }] }, TENANT);
  assert.equal(site.run.last("t").errors, [], "set-up");
  site.server.delete({ ...TENANT, name: "t" });
  await site.wait(60_000);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [[], []]);
});

for (const released of [false, true])
  test(`a Namespace is spared for another plugin's ${released ? "released " : ""}claim`, async () => {
    const team = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete" };
    const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM] }, () => ({ children: [team] }));
    await site.put("t", {}, TENANT);
    site.run.engine.install(
      definitionOf({ name: "db", for: WIDGET, owns: [CLAIM] }, () => ({ children: [claim("data", "team")] })),
    );
    await site.put("a", {});
    await site.wait(5000);
    if (released) site.server.delete(A);
    await site.wait(5000);
    assert.equal(site.names(CLAIM), ["data"], "set-up");
    site.server.delete({ ...TENANT, name: "t" });
    await site.wait(60_000);
    assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
  });

const byName = [{ target: { ...CLAIM, namespace: "team", name: "data" } }];
for (const kind of [TENANT, WIDGET])
  for (const finalizer of [undefined, "example.com/tidy"])
    test(`a claim whose delete is held outlasts its ${kind.kind}'s Namespace, with the finalizer ${finalizer}`, async () => {
      let isDown = false;
      const scopes = { for: kind, finalizer, owns: [NAMESPACE, CLAIM] };
      const site = await siteOf(scopes, () => ({ children: [space, claim("data", "team")] }));
      await site.put("a", {}, kind);
      isDown = true;
      await site.upgrade(site.version(() => (isDown ? { errors: ["down"] } : { children: [space], deletes: byName })));
      isDown = false;
      await site.run.stop();
      await site.start();
      await site.wait(5000);
      assert.equal([site.names(CLAIM), site.held()], [["data"], ["PersistentVolumeClaim (v1) team/data"]], "set-up");
      site.server.delete({ ...kind, metadata: { name: "a", namespace: kind === WIDGET ? "default" : undefined } });
      await site.wait(30_000);
      assert.equal([site.names(kind), site.names(CLAIM)], [[], ["data"]]);
    });

test("a claim whose delete is held outlasts a cleanup that drops its Namespace", async () => {
  let isDown = false;
  const site = await siteOf({ finalizer: "example.com/tidy", owns: [NAMESPACE, CLAIM] }, () => ({
    children: [space, claim("data", "team")],
  }));
  await site.put("a", {});
  isDown = true;
  const next = ({ metadata }) =>
    isDown ? { errors: ["down"] } : { children: metadata.deletionTimestamp ? [] : [space], deletes: byName };
  await site.upgrade(site.version(next));
  isDown = false;
  await site.wait(120_000);
  assert.equal([site.names(CLAIM), site.held()], [["data"], ["PersistentVolumeClaim (v1) team/data"]], "set-up");
  site.server.delete(A);
  await site.wait(30_000);
  assert.equal([site.names(WIDGET), site.names(CLAIM)], [[], ["data"]]);
});

test("a Namespace goes once the claim in it has been deleted by name", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [space, data] });
  await site.put("a", { children: [], deletes: byName });
  await site.wait(1000);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [[], []]);
});

for (const inside of [false, true])
  test(`a finalizer comes off where the cleanup deletes a non-child ${inside ? "in" : "outside"} a spared Namespace`, async () => {
    const target = { ...CONFIG_MAP, namespace: inside ? "team" : "default", name: "lock" };
    const plan = ({ metadata }) =>
      metadata.deletionTimestamp
        ? { children: [], deletes: [{ target }] }
        : { children: [space, claim("data", "team")] };
    const site = await siteOf(
      { for: TENANT, owns: [NAMESPACE, CLAIM], deletes: [CONFIG_MAP], finalizer: "example.com/tidy" },
      plan,
    );
    await site.put("a", {}, TENANT);
    site.server.create(cm("lock", target.namespace).object);
    target.uid = site.server.get(cm("lock", target.namespace).object).metadata.uid;
    site.server.delete({ ...TENANT, name: "a" });
    await site.wait(3_600_000);
    assert.equal(site.names(CONFIG_MAP), [], "set-up");
    assert.equal(site.names(TENANT), []);
  });

test("a dropped Namespace is released after a living owner's delete by uid in it", async () => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM], deletes: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [space, claim("data", "team")] }, TENANT);
  site.server.create(cm("lock", "team").object);
  const { uid } = site.server.get(cm("lock", "team").object).metadata;
  await site.put(
    "a",
    { children: [], deletes: [{ target: { ...CONFIG_MAP, namespace: "team", name: "lock", uid } }] },
    TENANT,
  );
  await site.wait(3_600_000);
  assert.equal(site.names(CONFIG_MAP), [], "set-up");
  assert.equal(site.annotationsOf(space), [RELEASED]);
});

test("a claim outlasts a refused typing error in its Namespace's name", async () => {
  const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, obey);
  const plan = (name) => ({
    children: [
      { ...space, object: { ...NAMESPACE, metadata: { name } } },
      { ...claim("data", name), onRemoval: "delete" },
    ],
  });
  await site.put("a", plan("team"));
  await site.put("a", plan("Team_"));
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
});

test("an upgrade is held that drops a Namespace and marks another owner's claim, where a release fails once", async () => {
  const v1 = ({ metadata }) => ({ children: metadata.name === "t" ? [space] : [claim("data", "team")] });
  const v2 = ({ metadata }) => ({
    children: metadata.name === "t" ? [] : [{ ...claim("data", "team"), onRemoval: "delete" }],
  });
  const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, v1);
  await site.put("t", {});
  await site.put("a", {});
  site.faults.denied = [{ verb: "patch", resource: "namespaces" }];
  await site.upgrade(site.version(v2));
  site.faults.denied = [];
  await site.wait(120_000);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
});

test("a Namespace that `deletes` names waits while the plan lists a child in it", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [space, password] });
  await site.put("a", { children: [password], deletes: [{ target: { ...NAMESPACE, name: "team" } }] });
  await site.wait(5_000);
  assert.equal([site.names(NAMESPACE), site.names(SECRET)], [["team"], ["data"]]);
});

test("a Namespace that exists and is someone else's holds up no other child's removal", async () => {
  const site = await siteOf({ owns: [NAMESPACE, CONFIG_MAP] }, obey);
  site.server.create(space.object);
  await site.put("a", { children: [cm("x")] });
  await site.put("a", { children: [space] });
  assert.equal([site.run.last("a").outcomes[0].reason, site.names(CONFIG_MAP)], ["NotOwned", []]);
});

test("a finalizer comes off while what its cleanup deleted in a spared Namespace is still terminating", async () => {
  const busy = { ...CONFIG_MAP, namespace: "team", name: "busy" };
  const plan = (object, { read }) =>
    object.metadata.deletionTimestamp
      ? { children: [], deletes: read(busy).items.map(() => ({ target: busy })) }
      : obey(object);
  const scopes = { owns: [NAMESPACE, CLAIM], reads: [CONFIG_MAP], deletes: [CONFIG_MAP], finalizer: "example.com/f" };
  const site = await siteOf(scopes, plan);
  await site.put("a", { children: [space, data] });
  site.server.create({
    ...CONFIG_MAP,
    metadata: { namespace: "team", name: "busy", finalizers: ["example.com/busy"] },
  });
  site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
  await site.wait(60_000);
  assert.equal([site.names(WIDGET), site.names(CLAIM)], [[], ["data"]]);
});

test.run();
