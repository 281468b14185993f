// Plans that are wrong for a while, and upgrades whose deletes do not show at once.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CLAIM, claim, cm, CONFIG_MAP, obey, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const owns = [CLAIM, CONFIG_MAP, SECRET];
const marks = (site, { object }) => Object.keys(site.server.get(object).metadata.annotations ?? {}).length;
const flag = { ...SECRET, namespace: "kube-system", name: "flag" };
const isUp = (read) => read(flag).items.length > 0;
async function raise(site) {
  site.server.create({ ...SECRET, metadata: { namespace: "kube-system", name: "flag" } });
  await site.wait(2000);
}
async function lower(site) {
  site.server.delete(flag);
  await site.wait(2000);
}

test("a claim stays its owner's while an upgrade's deletes are held", async () => {
  const data = claim("data", "default");
  const site = await siteOf({ owns, reads: [SECRET] }, () => ({ children: [cm("x"), cm("y"), data] }));
  await site.put("a", {});
  const first = site.current;
  await site.upgrade(site.version((_, { read }) => (isUp(read) ? { children: [cm("x")] } : { errors: ["not yet"] })));
  await raise(site);
  assert.equal(site.held(), ["ConfigMap (v1) default/y", "PersistentVolumeClaim (v1) default/data"], "set-up");
  await site.upgrade(first);
  assert.equal([marks(site, data), site.run.last("a").errors], [1, []]);
});

test("a held delete by name outlasts an early return with a Warning", async () => {
  const site = await siteOf({ deletes: [WIDGET], reads: [SECRET] }, () => ({}));
  await site.put("a", {});
  const next = ({ metadata: { name } }, { read }) =>
    isUp(read)
      ? { events: [{ type: "Warning", reason: "BadPolicy" }] }
      : { deletes: [{ target: { ...WIDGET, name } }] };
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  assert.equal([site.names(WIDGET), site.held()?.length], [["late"], 1], "set-up");
  await raise(site);
  await lower(site);
  assert.equal(site.names(WIDGET), ["late"]);
});

test("the old child stays while its replacement is still terminating", async () => {
  const site = await siteOf({ owns }, obey);
  const x = cm("x", "default");
  await site.put("a", { children: [x] });
  site.server.patch(x.object, { metadata: { finalizers: ["example.com/slow"] } });
  await site.put("a", { children: [cm("y")] });
  assert.ok(site.server.get(x.object).metadata.deletionTimestamp, "set-up");
  await site.put("a", { children: [x] });
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test("an upgrade that drops a child once it has written its status is held", async () => {
  const site = await siteOf({ owns }, () => ({ children: [cm("x")] }));
  await site.put("a", {});
  const next = ({ status }) => ({ status: { migrated: true }, children: status?.migrated ? [cm("y")] : [cm("x")] });
  assert.equal((await site.upgrade(site.version(next)))?.examples, ["ConfigMap (v1) default/x"]);
});

test("a plan with errors sends no DELETE", async () => {
  const sent = [];
  const http = async ({ method }) => (sent.push(method), { status: 204, headers: {}, body: Buffer.of() });
  const endpoints = [{ name: "dns", methods: ["DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
  const site = await siteOf({ endpoints }, obey, { http });
  await site.put("a", { errors: ["bad"], requests: [{ name: "d", endpoint: "dns", method: "DELETE", path: "/a" }] });
  await site.wait(5_000);
  assert.equal(sent, []);
});

const label = (server, labels) =>
  server.patch({ ...WIDGET, namespace: "default", name: "a" }, { metadata: { labels } });

test("an upgrade's delete is held for an owner that was paused during the rehearsal", async () => {
  const site = await siteOf({ for: { ...WIDGET, labelSelector: "!paused" }, owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [cm("x")] });
  label(site.server, { paused: "yes" });
  await site.wait(1000);
  assert.is(await site.upgrade(site.version(() => ({ children: [] }))), undefined, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
  label(site.server, { paused: null });
  await site.wait(1000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

test("a claim stays its owner's while that owner's deletes wait", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP, CLAIM] }, obey);
  const good = { children: [cm("web"), claim("web", "default")] };
  await site.put("a", good);
  site.faults.failing = [{ resource: "configmaps", name: "typo", code: 422 }];
  await site.put("a", { children: [cm("typo"), claim("typo", "default")] });
  assert.equal(site.names(CONFIG_MAP), ["web"], "set-up: the delete waits");
  await site.put("a", good);
  assert.equal([marks(site, good.children[1]), site.run.last("a").errors], [1, []]);
});

test("an upgrade is held if one owner drops a shared child, and the other cannot be rehearsed", async () => {
  const site = await siteOf({ owns }, obey);
  for (const name of ["b", "a"]) await site.put(name, { children: [{ ...cm("x"), shared: true }] });
  const next = ({ metadata }) => (metadata.name === "a" ? { errors: ["down"] } : { children: [] });
  assert.equal((await site.upgrade(site.version(next)))?.examples, ["ConfigMap (v1) default/x"]);
});

for (const quota of [false, true])
  test(`a claim stays its owner's while a new one is refused, by ${quota ? "a quota" : "admission"}`, async () => {
    const site = await siteOf({ owns: [CLAIM] }, obey);
    const good = { children: [claim("data", "default")] };
    await site.put("a", good);
    const message = `persistentvolumeclaims "dtaa" is forbidden: ${quota ? "exceeded quota: storage, requested: 1Gi" : "no"}`;
    site.faults.failing = [{ resource: "persistentvolumeclaims", name: "dtaa", code: 403, message }];
    await site.put("a", { children: [claim("dtaa", "default")] });
    await site.put("a", good);
    assert.equal([marks(site, good.children[0]), site.run.last("a").errors], [1, []]);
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

for (const code of [422, 403])
  test(`an edit that the server will never take does not hang the finalizer: ${code}`, async () => {
    const site = await siteOf({ owns: [CLAIM], finalizer: "example.com/tidy" }, obey);
    const data = { ...claim("data", "default"), onRemoval: "delete" };
    await site.put("a", { children: [data] });
    const message = 'persistentvolumeclaims "data" is forbidden: only dynamically provisioned pvc can be resized';
    site.faults.failing = [{ verb: "update", resource: "persistentvolumeclaims", code, message }];
    data.object.spec.resources.requests.storage = "2Gi";
    await site.put("a", { children: [data] });
    assert.match(site.run.last("a").errors[0], /resized/, "set-up");
    site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
    await site.wait(3_600_000);
    assert.equal(site.names(WIDGET), [], site.run.last("a").errors.join());
  });

for (const name of ["Bad_Name", ""])
  test(`a child named "${name}" by its owner's spec does not hang the finalizer`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, obey);
    await site.put("a", { children: [cm(name)] });
    site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
    await site.wait(3_600_000);
    assert.equal(site.names(WIDGET), [], site.run.last("a").errors.join());
  });

const finalizer = "example.com/tidy";
for (const deletes of [false, true])
  test(`a refused edit does not hang the finalizer, where the cleanup has ${deletes ? "a" : "no"} delete by name`, async () => {
    const plan = (object) => ({
      ...obey(object),
      deletes: deletes && object.metadata.deletionTimestamp ? [{ target: { ...CONFIG_MAP, name: "x" } }] : [],
      ...(object.metadata.deletionTimestamp && { children: obey(object).children.slice(0, 1) }),
    });
    const site = await siteOf({ owns: [CLAIM, CONFIG_MAP], finalizer }, plan);
    const data = claim("data", "default");
    await site.put("a", { children: [data, cm("x")] });
    const message = 'persistentvolumeclaims "data" is forbidden: only dynamically provisioned pvc can be resized';
    site.faults.failing = [{ verb: "update", resource: "persistentvolumeclaims", code: 403, message }];
    data.onRemoval = "delete";
    site.faults.failing[0].times = 0;
    await site.put("a", { children: [data, cm("x")] });
    delete site.faults.failing[0].times;
    data.object.spec.resources.requests.storage = "2Gi";
    await site.put("a", { children: [data, cm("x")] });
    assert.match(site.run.last("a").errors[0], /resized/, "set-up");
    site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
    await site.wait(3_600_000);
    assert.equal(site.names(WIDGET), [], site.run.last("a").errors.join());
  });

for (const how of ["children", "deletes"])
  test(`a kind that is not served does not hang the finalizer, in the cleanup's ${how}`, async () => {
    const MONITOR = { apiVersion: "monitoring.coreos.com/v1", kind: "ServiceMonitor" };
    const last = {
      children: { children: [{ object: { ...MONITOR, metadata: { name: "m" } } }] },
      deletes: { children: [], deletes: [{ target: { ...MONITOR, name: "m" } }] },
    };
    const plan = ({ metadata }) => (metadata.deletionTimestamp ? last[how] : { children: [cm("x")] });
    const site = await siteOf({ owns: [CONFIG_MAP, MONITOR], finalizer }, plan);
    await site.put("a", {});
    assert.equal(
      site.server.get({ ...WIDGET, namespace: "default", name: "a" }).metadata.finalizers,
      [finalizer],
      "set-up",
    );
    site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
    await site.wait(3_600_000);
    assert.equal(site.names(WIDGET), [], site.run.last("a").errors.join());
  });

for (const keeps of [false, true])
  test(`ordinary work goes on after an upgrade, where the plan ${keeps ? "always keeps" : "lists"} one child`, async () => {
    let made = false;
    const plan = (_, { read }) => ({
      children: [{ ...cm("x"), keep: keeps && made }, ...(isUp(read) ? [cm("y")] : [])],
    });
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, plan);
    await site.put("a", {});
    made = true;
    assert.is(await site.upgrade(site.version(plan)), undefined, "set-up");
    await site.wait(3_600_000);
    const holds = [];
    for (let round = 0; round < 2; round++) {
      await raise(site);
      assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up: the new version itself makes y");
      await lower(site);
      const { held } = site.run.engine.health("p");
      if (!held) continue;
      holds.push(held.examples);
      site.run.engine.holds("p").configure({ approvals: [held.token] });
      await site.wait(5000);
      assert.equal(site.names(CONFIG_MAP), ["x"], "set-up: approved");
    }
    assert.equal(holds, []);
  });

test("a held delete of a claim by name does not go when its owner is deleted", async () => {
  const data = claim("data", "default");
  const site = await siteOf({ owns: [CLAIM], reads: [SECRET], finalizer }, () => ({ children: [data] }));
  await site.put("a", {});
  const deletes = [{ target: { ...CLAIM, name: "data" } }];
  await site.upgrade(site.version((_, { read }) => (isUp(read) ? { children: [], deletes } : { errors: ["down"] })));
  await raise(site);
  assert.equal(site.held(), ["PersistentVolumeClaim (v1) default/data"], "set-up");
  site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
  await site.wait(60_000);
  assert.equal([site.names(WIDGET), site.names(CLAIM)], [[], ["data"]]);
});

test("a dropped child goes where a delete names an earlier object of its name", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [cm("x")] });
  const x = cm("x", "default").object;
  const { uid } = site.server.get(x).metadata;
  const deletes = [{ target: { ...CONFIG_MAP, name: "x", uid } }];
  site.server.delete(x);
  await site.wait(5000);
  assert.is.not(site.server.get(x).metadata.uid, uid, "set-up: it was made anew");
  await site.put("a", { children: [], deletes });
  await site.wait(3_600_000);
  assert.equal(site.names(CONFIG_MAP), []);
});
test("a child that a plan both lists and deletes by uid is made again", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [cm("x")] });
  const { uid } = site.server.get(cm("x", "default").object).metadata;
  await site.put("a", { children: [cm("x")], deletes: [{ target: { ...CONFIG_MAP, name: "x", uid } }] });
  await site.wait(3_600_000);
  assert.is.not(site.server.get(cm("x", "default").object)?.metadata.uid ?? uid, uid);
});

for (const deletes of [false, true])
  test(`a status that admission refuses does not hang the finalizer, with ${deletes ? "a" : "no"} delete by name`, async () => {
    const plan = ({ metadata }) =>
      metadata.deletionTimestamp
        ? { status: { phase: "Deleting" }, deletes: deletes ? [{ target: { ...CONFIG_MAP, name: "x" } }] : [] }
        : { children: [cm("x")] };
    const site = await siteOf({ owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, plan);
    await site.put("a", {});
    site.faults.failing = [{ resource: "widgets", subresource: "status", code: 403 }];
    site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
    await site.wait(600_000);
    assert.equal(site.names(WIDGET), []);
  });

test.run();
