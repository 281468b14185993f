// Owners and hosts that share a name, and must not take or delete each other's children.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../../support/engine.js";
import { A, cm, CONFIG_MAP, configMap, obey, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const kinds = [{ ...WIDGET, namespaced: true }];
const [x, y] = [cm("x", "default"), cm("y", "default")];
const deletesBy = (run) => run.writes().flatMap(({ action, target }) => (action === "delete" ? target.name : []));
const namesOn = (server) =>
  server
    .list(CONFIG_MAP)
    .flatMap(({ metadata }) => (metadata.namespace === "default" ? metadata.name : []))
    .sort();

both("a member's host leaves a child that the hub's own host has updated", async (updates) => {
  const { clock, hub, version, wait } = await siteOf({}, obey, { hub: true });
  hub.apply({ ...A, spec: { v: "1" } });
  const report =
    (name, cluster) =>
    ({ spec }) => ({
      children: [{ object: configMap(name, { v: spec.v }, { namespace: "default" }), cluster }],
    });
  const start = async (name, home, cluster) => {
    const run = await startEngine(home, { clock, namespace: "kube-public", clusters: { hub } });
    run.engine.install(
      version(report(name, cluster), { for: { ...WIDGET, cluster }, owns: [{ ...CONFIG_MAP, cluster }] }),
    );
    await run.settled();
    return run;
  };
  const runs = [await start("west", hub), await start("east", new MemoryApiServer({ name: "east", clock }), "hub")];
  try {
    assert.equal([namesOn(hub), runs.flatMap(deletesBy)], [["east", "west"], []], "set-up");
    if (updates) hub.apply({ ...A, spec: { v: "2" } });
    for (let turn = 0; turn < 20; turn++) await wait(100);
    for (const run of runs) await run.settled();
    assert.equal(runs.flatMap(deletesBy), []);
  } finally {
    await Promise.all(runs.map((run) => run.stop()));
  }
});

both("a member's own owner does not take the child of a living namesake on the hub", async (sameName) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey, {});
  const hub = new MemoryApiServer({ name: "hub", clock: site.clock, kinds });
  hub.create(A);
  const pusher = await startEngine(hub, {
    clock: site.clock,
    namespace: "kube-public",
    clusters: { member: site.server },
  });
  try {
    const pushed = { object: configMap("x", { from: "hub" }, { namespace: "default" }), cluster: "member" };
    pusher.engine.install(
      site.version(() => ({ children: [pushed] }), { owns: [{ ...CONFIG_MAP, cluster: "member" }] }),
    );
    await pusher.settled();
    const { uid } = site.server.get(x.object).metadata;
    await site.wait(60_000);
    const name = sameName ? "a" : "b";
    await site.put(name, { children: [x] });
    await pusher.settled();
    const taken = site.server.get(x.object).data;
    await site.put(name, { children: [] });
    await pusher.settled();
    assert.equal(
      { data: taken, deletes: deletesBy(site.run), same: site.server.get(x.object)?.metadata.uid === uid },
      { data: { from: "hub" }, deletes: [], same: true },
    );
  } finally {
    await pusher.stop();
  }
});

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

test.run();
