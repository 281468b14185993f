// How the host sees that a hub has gone back: by resourceVersions, generations and marks.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { pass } from "../../../support/time.js";
import {
  filler,
  HUB_CONFIG_MAP,
  HUB_WIDGET,
  inDefault,
  onHub,
  readingHub,
  readOnHub,
  withPlan,
  x,
  y,
} from "../objects.js";
import { A, CLAIM, cm, CONFIG_MAP, NAMESPACE, obey, SECRET, stopAll, WIDGET, withControl } from "../site.js";
import { churn, emptyHub, siteWithHub } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

/** It wants "x", and "y" too where its status or a ConfigMap on the hub says so. */
function follows({ status }, { read }) {
  const { items } = read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "more" });
  return { children: status?.more || items.length > 0 ? [x, y] : [x] };
}

const CAUSES = {
  "its owner's status": {
    give: (hub) => hub.patch(A, { status: { more: true } }, { subresource: "status" }),
    take: (hub) => hub.patch(A, { status: { more: false } }, { subresource: "status" }),
  },
  "an object that its owner reads": {
    give: (hub) => hub.create(inDefault("more")),
    take: (hub) => hub.delete(inDefault("more")),
  },
};

for (const [cause, { give, take }] of Object.entries(CAUSES)) {
  async function withBoth() {
    const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, SECRET), follows);
    await site.put("a", {});
    give(site.hub);
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    return site;
  }

  for (const isDown of [true, false])
    test(`a child is held where a restore takes back ${cause}, and the host is ${isDown ? "down" : "up"}`, async () => {
      const site = await withBoth();
      if (isDown) await site.run.stop();
      site.replaceHub([withPlan({})], site.hub.get(A).metadata.uid);
      if (isDown) await site.start();
      await site.wait(30_000);
      assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
      give(site.hub);
      await site.wait(5_000);
      take(site.hub);
      await site.wait(5_000);
      assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined], "afterwards an edit is an edit");
    });

  test(`a child goes where someone changes ${cause} while the host is down`, async () => {
    const site = await withBoth();
    await site.run.stop();
    take(site.hub);
    await site.start();
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
  });
}

test("a host that saw the hub go back holds a child, though the hub has passed the version that it was made at", async () => {
  const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, SECRET), follows);
  const others = (count) => Array.from({ length: count }, (_, i) => inDefault(`c${i}`));
  await site.put("a", {});
  CAUSES["an object that its owner reads"].give(site.hub);
  await site.wait(5_000);
  for (const other of others(20)) site.hub.create(other);
  await site.wait(5_000);
  site.replaceHub([withPlan({}), ...others(10)], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
});

/** The hub comes back with fewer changes than it had, and does not serve the owner's kind at first. */
async function restoredSlowly(site, objects) {
  const before = site.hub;
  site.hub = new MemoryApiServer({ name: "starting", clock: site.clock });
  before.endWatches();
  await site.wait(30_000);
  const starting = site.hub;
  site.hub = before;
  site.replaceHub(objects, before.get(A).metadata.uid);
  starting.endWatches();
  await site.wait(60_000);
}

test("a restore is seen where the hub did not serve the owner's kind at first", async () => {
  const site = await siteWithHub(onHub(CONFIG_MAP, CLAIM, SECRET), ({ status }) => ({
    children: status?.more ? [x, y] : [x],
  }));
  await site.put("a", {});
  await churn(site, 20);
  CAUSES["its owner's status"].give(site.hub);
  await site.wait(5_000);
  await restoredSlowly(site, [withPlan({})]);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
});

test("after such a restore, an edit while the host is down is an edit", async () => {
  const site = await siteWithHub(onHub(CONFIG_MAP, CLAIM, SECRET), obey);
  await churn(site, 20);
  await site.put("a", { children: [x] });
  await restoredSlowly(site, [withPlan({ children: [x, y] })]);
  await site.restart(() => site.hub.patch(A, withPlan({ children: [x] })));
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test("a child beside its owner is held where the hub that the owner reads goes back", async () => {
  const site = await siteWithHub({ reads: [HUB_CONFIG_MAP], owns: [CONFIG_MAP, CLAIM, SECRET] }, follows);
  site.server.create(withPlan({}));
  site.hub.create(inDefault("more"));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  site.replaceHub([]);
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
});

for (const [home, ahead] of [
  [false, false],
  [true, false],
  [false, true],
])
  for (const late of ["nothing", "configmaps", "widgets"])
    test(`a rebuilt hub is held, where the watch of ${late} comes back last, for an owner ${home ? "at home" : "on it"}${ahead ? ", and its versions are higher" : ""}`, async () => {
      const plan = (_, { read }) => {
        const { items } = read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "more" });
        if (home) read({ ...HUB_WIDGET, namespace: "default" });
        return { children: items.length > 0 ? [x, y] : [x] };
      };
      const scopes = home
        ? { ...readingHub(CONFIG_MAP), for: WIDGET, reads: [HUB_CONFIG_MAP, HUB_WIDGET] }
        : readingHub(CONFIG_MAP);
      const site = await siteWithHub(scopes, plan);
      await site.run.stop();
      const first = site.hub;
      const watches = [];
      const watch = first.watch.bind(first);
      first.watch = (request, listener) =>
        new Promise((resolve, reject) => {
          let isCut = false;
          watch(request, { opened: () => listener.opened(), line: (it) => isCut || listener.line(it) }).then(
            resolve,
            reject,
          );
          watches.push({ request, cut: () => ((isCut = true), resolve({ status: 200, headers: {}, body: "" })) });
        });
      first.create(inDefault("more"));
      for (let i = 0; i < 10; i++) first.create(inDefault(`c${i}`));
      first.create(withPlan({}));
      if (home) site.server.create(withPlan({}));
      await site.start();
      await site.wait(5_000);
      assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
      site.hub = emptyHub(site);
      site.hub.create(withPlan({}));
      for (let i = 0; ahead && i < 50; i++) site.hub.create(inDefault(`d${i}`));
      for (const { request, cut } of [...watches]) if (!request.path.includes(late)) cut();
      for (let i = 0; i < 10; i++) await pass(site.clock, 1000);
      first.endWatches();
      await site.wait(30_000);
      assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
    });

for (const extra of [0, 50])
  test(`a swapped hub is held under a running host, where its versions are ${extra ? "higher" : "lower"}`, async () => {
    const plan = (_, { read }) => {
      const { items } = read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "more" });
      return { children: items.length > 0 ? [x, y] : [x] };
    };
    const site = await siteWithHub(readingHub(CONFIG_MAP), plan);
    const others = (count) => Array.from({ length: count }, (_, i) => inDefault(`n${i}`));
    for (const it of [inDefault("more"), ...others(10)]) site.hub.create(it);
    await site.put("a", {});
    await site.wait(60_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    const firstUid = site.hub.get(A).metadata.uid;
    site.replaceHub([withPlan({}), ...others(extra)]);
    assert.is.not(site.hub.get(A).metadata.uid, firstUid, "set-up");
    await site.wait(30_000);
    await site.wait(30_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
  });

for (const isDown of [false, true])
  test(`a generation that fell holds a child written before the last edit, with the host ${isDown ? "down" : "up"}`, async () => {
    const plan = ({ spec }, { read }) => {
      const first = { object: { ...x.object, data: { a: spec.plan } } };
      return { children: readOnHub(read, "more") ? [first, y] : [first] };
    };
    const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, NAMESPACE), plan);
    await site.put("a", 1);
    site.hub.create(inDefault("more"));
    await site.wait(5_000);
    await site.put("a", 2);
    assert.equal([site.names(CONFIG_MAP), site.hub.get(A).metadata.generation], [["x", "y"], 2], "set-up");
    if (isDown) await site.run.stop();
    site.replaceHub([withPlan(1), ...filler(50)], site.hub.get(A).metadata.uid);
    if (isDown) await site.start();
    await site.wait(30_000);
    assert.equal([site.names(CONFIG_MAP), site.hub.get(A).metadata.generation], [["x", "y"], 1]);
  });

both("a child is held where a restore undoes an edit that changed no child, with the host down", async (step) => {
  const plan = ({ spec }, { read }) => ({
    children: read({ ...SECRET, namespace: "kube-system", name: spec.template }).items.length > 0 ? [x, y] : [x],
  });
  const site = await siteWithHub({ ...onHub(CONFIG_MAP), reads: [SECRET] }, plan);
  const template = (name) => ({ ...SECRET, metadata: { namespace: "kube-system", name } });
  for (const name of ["t1", "t2"]) site.server.create(template(name));
  const backup = { ...A, spec: { template: "t1" } };
  const { uid } = site.hub.create(backup).metadata;
  await site.wait(1000);
  site.hub.patch(A, { spec: { template: "t2" } });
  await site.wait(1000);
  site.server.delete(template("t1"));
  await site.wait(1000);
  assert.ok(site.has("y") && site.hub.get(A).metadata.generation === 2, "set-up");
  if (step) await site.restart(() => site.replaceHub([backup], uid));
  else site.replaceHub([backup], uid);
  await site.wait(60_000);
  assert.is(site.hub.get(A).metadata.generation, 1, "set-up");
  assert.ok(site.has("y"), "y was deleted");
});

test("such an edit costs one write however many children there are, and an edit of a child costs no other", async () => {
  const names = [..."abcde"];
  const plan = ({ spec }) => ({ children: [...names, ...JSON.parse(spec.plan).more].map((it) => cm(it, "default")) });
  const site = await siteWithHub(onHub(CONFIG_MAP), plan);
  const writesOf = async (spec) => {
    site.run.clear();
    await site.put("a", spec);
    return site.run.writes().map(({ action }) => action);
  };
  await writesOf({ more: [] });
  assert.equal(await writesOf({ more: [], note: 1 }), ["mark"]);
  assert.equal(await writesOf({ more: ["f"] }), ["create"]);
  site.run.clear();
  await site.restart();
  assert.equal(site.run.writes(), []);
});

both("a generation that fell holds a child, beside a sibling that the server always refuses", async (refused) => {
  const extra = refused ? [{ object: { ...SECRET, metadata: { namespace: "default", name: "Not_A_Name" } } }] : [];
  const plan = ({ spec }, { read }) => ({
    children: [x, ...extra, ...read({ ...SECRET, namespace: "kube-system", name: spec.template }).items.map(() => y)],
  });
  const scopes = { for: HUB_WIDGET, owns: [CONFIG_MAP, SECRET], reads: [SECRET] };
  const site = await siteWithHub(scopes, plan);
  const template = (name) => ({ ...SECRET, metadata: { namespace: "kube-system", name } });
  for (const name of ["t1", "t2"]) site.server.create(template(name));
  const backup = { ...A, spec: { template: "t1" } };
  const { uid } = site.hub.create(backup).metadata;
  await site.wait(1000);
  site.hub.patch(A, { spec: { template: "t2" } });
  await site.wait(1000);
  site.server.delete(template("t1"));
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["x", "y"], []], "set-up");
  await site.restart(() => site.replaceHub([backup], uid));
  await site.wait(60_000);
  assert.is(site.hub.get(A).metadata.generation, 1, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

const MEANWHILE = {
  "has errors": () => ({ errors: [{ message: "not yet" }] }),
  "only waits": () => ({ requeueAfter: 5 }),
  fails: () => {
    throw new Error("boom");
  },
  "warns (control)": () => ({ children: [], events: [{ type: "Warning", reason: "Bad" }] }),
};

for (const [how, meanwhile] of Object.entries(MEANWHILE))
  test(`a restore that the marks showed at start is remembered, where the first plan ${how}`, async () => {
    let isOut = false;
    const site = await siteWithHub(readingHub(CONFIG_MAP, SECRET, CLAIM), ({ status }, { read }) => {
      read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "poke" });
      return isOut ? meanwhile() : { children: status?.more ? [x, y] : [x] };
    });
    for (const it of filler(20)) site.hub.create(it);
    await site.put("a", {});
    site.hub.patch(A, { status: { more: true } }, { subresource: "status" });
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    await site.run.stop();
    site.replaceHub([withPlan({})], site.hub.get(A).metadata.uid);
    isOut = true;
    await site.start();
    await site.wait(10_000);
    for (const it of filler(60)) site.hub.create(it);
    await site.wait(10_000);
    isOut = false;
    site.hub.create(inDefault("poke"));
    await site.wait(120_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
  });

test.run();
