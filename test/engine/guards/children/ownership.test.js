// An owner takes and deletes only its own children: not a namesake's, a copy, or one whose mark was removed.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf } from "../../../support/engine.js";
import { inDefault, ns, onHub, UNLESS_PAUSED, x, y } from "../objects.js";
import {
  A,
  CLAIM,
  cm,
  CONFIG_MAP,
  configMap,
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
import { approve, label, minutes, siteWithHub } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

both("after a restore, a namesake in the child's namespace does not take another owner's child", async (sameName) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.server.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "team" } });
  const child = (from) => ({ object: configMap("x", { from }, { namespace: "team" }) });
  const local = (plan) => ({
    ...WIDGET,
    metadata: { namespace: "team", name: sameName ? "a" : "b" },
    spec: { plan: JSON.stringify(plan) },
  });
  await site.put("a", { children: [child("default/a")] });
  site.server.apply(local({ children: [child("team")] }));
  await site.wait(60_000);
  assert.equal(site.server.get(child("").object).data, { from: "default/a" }, "set-up");
  const [backup, owner] = [site.server.get(child("").object), site.server.get(A)];
  const restored = ({ metadata: { name, namespace, annotations }, ...rest }) => ({
    ...rest,
    metadata: { name, namespace, annotations },
  });
  // As docs/recovery.md says: the children first, and then their owners.
  await site.restart(() => {
    for (const it of [backup, owner, local({})]) site.server.delete(it);
    site.server.create(restored(backup));
  });
  site.server.create(local({ children: [child("team")] }));
  await site.wait(1000);
  site.server.create(restored(owner));
  await site.wait(60_000);
  assert.equal(site.server.get(backup).data, { from: "default/a" });
});

for (const [name, namespace] of [
  ["mine", "team"],
  ["x", "other"],
])
  both(`someone's own ${namespace}/${name}, begun as a copy of a child, is not taken without adopt`, async (copies) => {
    const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
    for (const name of ["team", "other"])
      site.server.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
    const [child, wanted] = [cm("x", "team"), cm(name, namespace)];
    await site.put("a", { children: [child] });
    await site.wait(60_000);
    // kubectl get -o yaml, a new name or namespace and new data, kubectl create.
    const annotations = copies ? site.server.get(child.object).metadata.annotations : undefined;
    site.server.create(configMap(name, { a: "my own" }, { namespace, annotations }));
    await site.wait(60_000);
    await site.put("a", { children: [child, wanted] });
    const { data } = site.server.get(wanted.object);
    await site.put("a", { children: [child] });
    assert.equal([data, Boolean(site.server.get(wanted.object))], [{ a: "my own" }, true]);
  });

for (const [what, original, taker] of [
  ["shared", { ...x, shared: true }, "b"],
  ["released", { ...x, onRemoval: "orphan" }, "a"],
])
  both(`someone's own object, begun as a copy of a ${what} child, is not taken without adopt`, async (copies) => {
    const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
    await site.put("a", { children: [original] });
    if (what === "released") await site.put("a", { children: [] });
    await site.wait(60_000);
    const annotations = copies ? site.server.get(x.object).metadata.annotations : undefined;
    site.server.create(configMap("mine", { a: "my own" }, { namespace: "default", annotations }));
    await site.wait(60_000);
    const wanted = { ...cm("mine", "default"), shared: original.shared };
    await site.put(taker, { children: [wanted] });
    const { data } = site.server.get(wanted.object);
    await site.put(taker, { children: [] });
    assert.equal({ data, exists: site.has("mine") }, { data: { a: "my own" }, exists: true });
  });

both("another controller's copy of a new child is not deleted", async (atOnce) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.server.create(ns("other").object);
  await site.put("a", { children: [] });
  await site.wait(60_000);
  await site.put("a", { children: [x] });
  if (!atOnce) await site.wait(5000);
  const { metadata, ...rest } = site.server.get(x.object);
  const { annotations, managedFields } = metadata;
  const copy = { ...rest, metadata: { name: "copy", namespace: "other", annotations, managedFields } };
  site.server.create(copy, { manager: "copier" });
  await site.wait(5000);
  assert.ok(site.has("copy"), "the copy was deleted");
});

both("a plugin does not take another plugin's restored child of the same owner", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  const q = definitionOf({ name: "q", for: WIDGET, owns: [CONFIG_MAP] }, () => ({
    children: [{ object: inDefault("x", { of: "q" }) }],
  }));
  site.run.engine.install(q);
  await site.put("a", { children: [] });
  await site.put("a", { children: [x] });
  assert.equal(site.server.get(x.object).data, { of: "q" }, "set-up");
  await site.wait(60_000);
  await site.restart(() => {
    const {
      metadata: { uid, resourceVersion, managedFields, creationTimestamp, ownerReferences, ...metadata },
      ...rest
    } = site.server.get(x.object);
    site.server.delete({ ...CONFIG_MAP, namespace: "default", name: "x" });
    site.server.create({ ...rest, metadata: { ...metadata, ...(step && { ownerReferences }) } });
  });
  site.run.engine.install(q);
  await minutes(site, 2);
  const { data, metadata } = site.server.get(x.object);
  const plugins = Object.values(metadata.annotations).map((it) => JSON.parse(it).plugin);
  assert.equal([data, plugins], [{ of: "q" }, ["q"]]);
});

both("a child whose mark a user took off is not deleted, while its plugin reports errors", async (staysUp) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], reads: [CONFIG_MAP, SECRET] }, obey);
  await site.put("a", { children: [x, y] });
  await site.put("a", { children: [x], errors: ["bad spec"] });
  const annotations = Object.fromEntries(site.annotationsOf(y).map((key) => [key, null]));
  site.server.patch(y.object, { metadata: { annotations, ownerReferences: null } });
  await site.wait(60_000);
  assert.equal(site.annotationsOf(y), [], "set-up");
  if (!staysUp) await site.restart();
  await site.put("a", { children: [x] });
  assert.ok(site.has("y"), "y had no mark and no owner reference, and was deleted");
});

function stripOwnership(site, { object }) {
  const marks = site.annotationsOf({ object }).map((key) => [key, null]);
  site.server.patch(object, { metadata: { annotations: Object.fromEntries(marks), ownerReferences: null } });
}

for (const end of ["deleted", "mended"])
  both(`a child whose mark a user took off stays, where the owner's call failed and it is ${end}`, async (throws) => {
    const reconcile = (it) => {
      if (obey(it).bad && throws) throw new Error("bad spec");
      return obey(it).bad ? WARNS : obey(it);
    };
    const site = await siteOf({ owns: [CONFIG_MAP] }, reconcile);
    site.server.create({ ...NAMESPACE, metadata: { name: "other" } });
    const x = cm("x", end === "deleted" ? "other" : "default");
    await site.put("a", { children: [x] });
    await site.put("a", { bad: true });
    stripOwnership(site, x);
    await site.wait(3_600_000);
    assert.equal(site.annotationsOf(x), [], "set-up");
    if (end === "deleted") site.server.delete(A);
    else await site.put("a", { children: [] });
    await site.wait(5000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

for (const paused of [false, true])
  test(`a child whose mark was removed on purpose outlasts its owner, where that ${paused ? "is paused" : "has a plan with errors"}`, async () => {
    const site = await siteOf({ for: UNLESS_PAUSED, owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET] }, obey);
    site.server.create({ ...NAMESPACE, metadata: { name: "far" } });
    const far = cm("far", "far");
    await site.put("a", { children: [far] });
    if (paused) label(site.server, "a", { paused: "1" });
    else await site.put("a", { errors: ["broken"] });
    await site.wait(5_000);
    const annotations = Object.fromEntries(site.annotationsOf(far).map((key) => [key, null]));
    site.server.patch(far.object, { metadata: { annotations: { ...annotations, "reconcilium.dev/released": "p/x" } } });
    await site.wait(5_000);
    site.server.delete(A);
    await site.wait(60_000);
    assert.equal(site.names(CONFIG_MAP), ["far"]);
  });

for (const byName of [false, true])
  test(`removing the mark spares a child whose delete ${byName ? "by name" : "by omission"} is held`, async () => {
    const site = await siteWithHub(onHub(CONFIG_MAP), obey);
    await site.put("a", { children: [] });
    await site.put("a", { children: [x] });
    const before = site.hub;
    const { uid, creationTimestamp } = before.get(A).metadata;
    site.hub = new MemoryApiServer({
      name: "second",
      clock: site.clock,
      kinds: [{ ...WIDGET, namespaced: true, status: true }],
    });
    const a = A;
    site.hub.pin(a, { uid, creationTimestamp });
    const deletes = byName ? [{ target: { ...CONFIG_MAP, namespace: "default", name: "x" } }] : [];
    site.hub.create({ ...a, spec: { plan: JSON.stringify({ children: [], deletes }) } });
    before.endWatches();
    await site.wait(30_000);
    assert.equal(site.held(), ["ConfigMap (v1) default/x"], "set-up");
    const { token } = site.run.engine.health("p").held;
    site.server.patch(x.object, { metadata: { annotations: null } });
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up: there until approved");
    approve(site, token);
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

both("someone's Secret with the annotations of a ConfigMap of its name is not taken", async (copied) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, obey);
  await site.put("a", { children: [x] });
  const { annotations } = site.server.get(x.object).metadata;
  const theirs = {
    ...SECRET,
    metadata: { namespace: "default", name: "x", ...(copied && { annotations }) },
    data: { k: "dg==" },
  };
  const { uid } = site.server.create(theirs).metadata;
  await site.put("a", { children: [x, secret("x")] });
  await site.put("a", { children: [x] });
  assert.is(site.server.get(theirs)?.metadata.uid, uid);
});

test.run();
