// A shared child goes only with its last owner, and not while any owner's drop is in doubt.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { pass } from "../../../support/time.js";
import { flag, generated, hasFlag, HUB_WIDGET, readingHub, UNLESS_PAUSED, withPlan, x, y, z } from "../objects.js";
import {
  A,
  claim,
  CLAIM,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  SECRET,
  secret,
  siteOf,
  stopAll,
  WARNS,
  WIDGET,
  withControl,
} from "../site.js";
import { approve, collectGarbage, emptyHub, label, siteWithHub } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);
const owns = [CLAIM, CONFIG_MAP, SECRET];

for (const late of [false, true])
  test(`an upgrade is held that drops a shared child ${late ? "once it has written its status" : "at once"}`, async () => {
    const x = { ...cm("x"), shared: true };
    const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x] }));
    for (const name of ["a", "b"]) await site.put(name, {});
    const next = ({ status }) => ({ status: { migrated: true }, children: late && !status?.migrated ? [x] : [] });
    const held = await site.upgrade(site.version(next));
    await site.wait(5000);
    assert.equal([site.names(CONFIG_MAP), held?.examples], [["x"], ["ConfigMap (v1) default/x"]]);
  });

for (const [child, kind] of [
  [claim("s"), CLAIM],
  [
    {
      ...{ object: { ...SECRET, metadata: { name: "data" } }, generate: { password: {} } },
      object: { ...SECRET, metadata: { name: "s" } },
    },
    SECRET,
  ],
])
  test(`an upgrade is held that marks a shared ${kind.kind} for deletion, and drops it after its status`, async () => {
    const it = { ...child, shared: true };
    const site = await siteOf({ owns: [kind] }, () => ({ children: [it] }));
    for (const name of ["a", "b"]) await site.put(name, {});
    assert.equal([site.names(kind), site.run.last("b").errors], [["s"], []], "set-up");
    const next = ({ status }) => ({
      status: { migrated: true },
      children: status?.migrated ? [] : [{ ...it, onRemoval: "delete" }],
    });
    const held = await site.upgrade(site.version(next));
    await site.wait(5000);
    assert.equal([site.names(kind), held?.deletions], [["s"], 1]);
  });

test("an upgrade is held where one owner's drop leaves a shared child to an owner that waits to drop it", async () => {
  const x = { ...cm("x"), shared: true };
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  for (const name of ["a", "b"]) await site.put(name, { children: [x] });
  site.faults.failing = [{ resource: "configmaps", name: "y", code: 422 }];
  await site.put("b", { children: [cm("y")] });
  const held = await site.upgrade(site.version(() => ({ children: [] })));
  await site.wait(5000);
  assert.equal([site.names(CONFIG_MAP), held?.deletions], [["x"], 1]);
});

test("an upgrade is held if one owner drops a shared child, and the other cannot be rehearsed", async () => {
  const site = await siteOf({ owns }, obey);
  for (const name of ["b", "a"]) await site.put(name, { children: [{ ...cm("x"), shared: true }] });
  const next = ({ metadata }) => (metadata.name === "a" ? { errors: ["down"] } : { children: [] });
  assert.equal((await site.upgrade(site.version(next)))?.examples, ["ConfigMap (v1) default/x"]);
});

both("an upgrade is held that drops a shared child whose other owner waits for a replacement", async (step) => {
  const shared = { ...x, shared: true };
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [shared] });
  await site.put("b", { children: [shared] });
  site.faults.failing = [{ verb: "create", name: "z", code: 403 }];
  if (step) await site.put("b", { children: [z] });
  const withoutX = (it) => ({ children: obey(it).children.filter(({ object }) => object.metadata.name !== "x") });
  const held = await site.upgrade(site.version(withoutX));
  site.faults.failing = [];
  await site.wait(600_000);
  assert.ok(site.has("x"), `x was deleted; upgrade held: ${Boolean(held)}`);
});

for (const first of ["b", "a"])
  test(`an unrehearsed upgrade does not delete a shared child, where ${first} is planned first`, async () => {
    const x = { ...cm("x"), shared: true };
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, obey);
    await site.put("a", { children: [x, cm("y")] });
    await site.put("b", { children: [x] });
    const next = ({ metadata }, { read }) => (hasFlag(read, metadata.name) ? { children: [] } : { errors: ["down"] });
    assert.is(await site.upgrade(site.version(next)), undefined, "set-up");
    for (const name of first === "a" ? "ab" : "ba") {
      site.server.create(flag(name));
      await site.wait(5_000);
    }
    await site.wait(60_000);
    assert.ok(site.held().includes("ConfigMap (v1) default/y"), "set-up");
    label(site.server, "a", { team: "blue" });
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

test("a shared child of owners that a hub has all lost is held", async () => {
  const site = await siteWithHub(readingHub(CONFIG_MAP), obey);
  for (const name of ["a", "b"]) await site.put(name, { children: [{ ...x, shared: true }] });
  await site.wait(60_000);
  site.replaceHub();
  await site.wait(60_000);
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]]);
});

test("a hub owner that is lost with only a shared child keeps that from being deleted", async () => {
  const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, SECRET), obey);
  for (const name of ["a", "b"]) await site.put(name, { children: [{ ...x, shared: true }] });
  await site.run.stop();
  site.hub.delete(A);
  await site.start();
  site.hub.delete({ ...WIDGET, namespace: "default", name: "b" });
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]]);
});

test("an approval for owners that a hub has lost ends their share in a child too", async () => {
  const site = await siteWithHub({ for: HUB_WIDGET, owns }, obey);
  const put = (name) =>
    site.put(name, { children: [cm(name, "default"), { ...cm("common", "default"), shared: true }] });
  for (const name of ["a", "b", "c"]) await put(name);
  await site.run.stop();
  site.hub = emptyHub(site);
  await site.start();
  await put("c");
  assert.equal(
    site.held(),
    ["a", "b", "common"].map((name) => `ConfigMap (v1) default/${name}`),
    "set-up",
  );
  // The deletes succeed before the releases do.
  site.faults.denied = [{ verb: "patch", resource: "configmaps", namespace: "default" }];
  approve(site);
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["c", "common"]);
  site.faults.denied = [];
  await site.wait(60_000);
  site.hub.delete({ ...WIDGET, namespace: "default", name: "c" });
  await site.wait(5_000);
  assert.equal([site.names(CONFIG_MAP), site.run.engine.holds("p").record.deletes], [[], undefined]);
});

const marks = (site, kind) => Object.keys(site.server.list(kind)[0].metadata.annotations ?? {}).length;
const password = (options) => ({
  object: { ...SECRET, metadata: { name: "s" } },
  generate: { password: {} },
  ...options,
});

for (const [what, plan] of [
  ["returns early", WARNS],
  ["drops it", { children: [] }],
])
  test(`a shared generated Secret stays for a living owner that ${what}`, async () => {
    const site = await siteOf({ owns }, obey);
    for (const name of ["a", "b"]) await site.put(name, { children: [password({ shared: true })] });
    assert.is(marks(site, SECRET), 2, "set-up");
    await site.put("a", plan);
    site.server.delete({ ...WIDGET, namespace: "default", name: "b" });
    await site.wait(1000);
    assert.equal(site.names(SECRET), ["s"]);
  });

test("an edit drops a shared child, once its other owner has been restored", async () => {
  const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, NAMESPACE), obey);
  const shared = { ...x, shared: true };
  for (const name of ["a", "b"]) await site.put(name, { children: [shared] });
  site.replaceHub([withPlan({ children: [shared] })]);
  await site.wait(30_000);
  await site.put("a", { children: [y] });
  await site.put("b", { children: [shared] });
  await site.wait(600_000);
  assert.equal(site.held(), undefined);
});

both("a shared Secret with generated values stays when a living owner drops it", async (onlyJoins) => {
  const site = await siteOf({ owns: [SECRET] }, obey);
  await site.put("a", { children: [{ ...generated("s"), shared: true }] });
  await site.put("b", { children: [{ ...(onlyJoins ? secret("s") : generated("s")), shared: true }] });
  site.server.delete(A);
  await site.wait(5000);
  assert.ok(site.server.get(secret("s").object).data.password, "set-up");
  await site.put("b", { children: [] });
  assert.ok(site.has("s", SECRET), "the Secret was deleted");
});

for (const how of ["replace", "annotate"])
  both(`a delete by name spares a shared child that has only its other owner's mark, after ${how}`, async (step) => {
    const shared = { ...y, shared: true };
    const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
    await site.put("a", { children: [x, shared] });
    await site.put("b", { children: [shared] });
    await site.put("a", { errors: ["a typing error"] });
    const { uid, annotations } = site.server.get(y.object).metadata;
    const keys = Object.keys(annotations).filter((key) => how === "replace" || annotations[key].includes("default/a"));
    if (step)
      site.server.patch(y.object, { metadata: { annotations: Object.fromEntries(keys.map((k) => [k, null])) } });
    await site.wait(10_000);
    assert.is(site.annotationsOf(y).length, step ? 1 : 2, "set-up");
    await site.put("a", { children: [x], deletes: [{ target: { ...CONFIG_MAP, namespace: "default", name: "y" } }] });
    await site.wait(10_000);
    assert.is(site.server.get(y.object)?.metadata.uid, uid, "b's child was deleted");
  });

both("a shared generated Secret outlasts one owner, whose plan gives it a plain reference", async (refers) => {
  const site = await siteOf({ owns: [SECRET] }, ({ metadata: { name, uid } }) => {
    const child = { ...generated("s"), shared: true };
    if (refers && name === "a") child.object.metadata.ownerReferences = [{ ...WIDGET, name, uid }];
    return { children: [child] };
  });
  await site.put("a", {});
  await site.put("b", {});
  const { data } = site.server.get(secret("s").object);
  site.server.delete(A);
  await site.wait(5_000);
  await collectGarbage(site);
  assert.equal(site.server.get(secret("s").object)?.data, data);
});

both(
  "a shared Secret keeps what a deleted owner generated, where the next owner has onRemoval: delete",
  async (step) => {
    const site = await siteOf({ owns: [SECRET] }, obey);
    const part = (key) => ({ object: { ...secret("s").object, stringData: { [key]: "1" } }, shared: true });
    await site.put("a", { children: [{ ...generated("s"), shared: true }] });
    for (const name of ["b", "c"]) await site.put(name, { children: [part(name)] });
    const marks = Object.entries(site.server.list(SECRET)[0].metadata.annotations);
    const [heir, last] = marks.map(([, it]) => JSON.parse(it).object.slice(-1)).filter((it) => it !== "a");
    await site.put(heir, { children: [{ ...part(heir), onRemoval: step ? "delete" : undefined }] });
    for (const name of ["a", heir]) {
      site.server.delete({ ...WIDGET, metadata: { namespace: "default", name } });
      await site.wait(5000);
    }
    assert.ok(site.server.list(SECRET)[0].data.password, "set-up");
    await site.put(last, { children: [] });
    assert.equal(site.names(SECRET), ["s"]);
  },
);

both("a shared Secret keeps a generated key that its renamed reconciler leaves out", async (isShared) => {
  const site = await siteOf({ owns: [SECRET] }, () => ({ children: [{ ...generated("s"), shared: isShared }] }));
  await site.put("a", {});
  const { password } = site.server.list(SECRET)[0].data;
  const plain = { object: { ...secret("s").object, stringData: { user: "u" } }, shared: isShared };
  await site.upgrade(site.version(() => ({ children: [plain] }), { reconcilers: [{ name: "renamed", for: WIDGET }] }));
  await site.wait(5000);
  assert.equal(site.server.list(SECRET)[0].data, { password, user: btoa("u") });
  await site.upgrade(site.version(() => ({ children: [] }), { reconcilers: [{ name: "renamed", for: WIDGET }] }));
  assert.equal(site.names(SECRET), ["s"]);
});

both("a shared Secret stays generated for an owner whose restored mark has no proof yet", async (isPaused) => {
  const site = await siteOf({ for: UNLESS_PAUSED, owns: [SECRET] }, obey);
  const made = { ...generated("s"), shared: true };
  await site.put("a", { children: [made] });
  await site.put("b", { children: [{ ...secret("s"), shared: true }] });
  const { data, metadata } = site.server.get(made.object);
  await site.restart(async () => {
    site.server.delete(made.object);
    await pass(site.clock, 60_000);
    site.server.create({ ...SECRET, metadata: { ...made.object.metadata, annotations: metadata.annotations }, data });
    if (isPaused) label(site.server, "b", { paused: "yes" });
  });
  site.server.delete(A);
  await collectGarbage(site);
  label(site.server, "b", { paused: null });
  await site.wait(5000);
  assert.equal([site.server.get(made.object).data, site.annotationsOf(made).length], [data, 1], "set-up");
  await site.put("b", { children: [] });
  assert.equal(site.names(SECRET), ["s"]);
});

test.run();
