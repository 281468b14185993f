// A hub whose etcd is restored: its objects keep their UIDs, and its resourceVersions fall.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { cm, CONFIG_MAP, configMap, obey, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const onHub = { for: { ...WIDGET, cluster: "hub" }, reads: [{ ...CONFIG_MAP, cluster: "hub" }], owns: [CONFIG_MAP] };
const A = { ...WIDGET, metadata: { namespace: "default", name: "a" } };
const withPlan = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });

function replaceHub(site, objects, uid) {
  const before = site.hub;
  const kinds = [{ ...WIDGET, namespaced: true, status: true }];
  site.hub = new MemoryApiServer({ name: "second", clock: site.clock, kinds });
  if (uid) site.hub.pin(A, { uid, creationTimestamp: before.get(A).metadata.creationTimestamp });
  for (const object of objects) site.hub.create(object);
  before.endWatches();
}

/** It wants "x", and "y" too where its status or a ConfigMap on the hub says so. */
function follows({ status }, { read }) {
  const { items } = read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "more" });
  return {
    children: status?.more || items.length > 0 ? [cm("x", "default"), cm("y", "default")] : [cm("x", "default")],
  };
}
const CAUSES = {
  "its owner's status": {
    give: (hub) => hub.patch(A, { status: { more: true } }, { subresource: "status" }),
    take: (hub) => hub.patch(A, { status: { more: false } }, { subresource: "status" }),
  },
  "an object that its owner reads": {
    give: (hub) => hub.create(configMap("more", {}, { namespace: "default" })),
    take: (hub) => hub.delete(configMap("more", {}, { namespace: "default" })),
  },
};

for (const [cause, { give, take }] of Object.entries(CAUSES)) {
  async function withBoth() {
    const site = await siteOf(onHub, follows, { hub: true });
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
      replaceHub(site, [withPlan({})], site.hub.get(A).metadata.uid);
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
  const site = await siteOf(onHub, follows, { hub: true });
  const others = (count) => Array.from({ length: count }, (_, i) => configMap(`c${i}`, {}, { namespace: "default" }));
  await site.put("a", {});
  CAUSES["an object that its owner reads"].give(site.hub);
  await site.wait(5_000);
  for (const other of others(20)) site.hub.create(other);
  await site.wait(5_000);
  replaceHub(site, [withPlan({}), ...others(10)], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
});

test("a rebuilt hub replaces no child until that is approved", async () => {
  const { object } = cm("x", "default");
  const frozen = (a) => ({ children: [{ object: { ...object, data: { a }, immutable: true }, recreate: true }] });
  const site = await siteOf(onHub, obey, { hub: true });
  await site.put("a", frozen("new"));
  await site.run.stop();
  replaceHub(site, [withPlan(frozen("old"))]);
  await site.start();
  site.hub.patch(A, { metadata: { labels: { again: "yes" } } });
  await site.wait(60_000);
  assert.equal([site.server.get(object).data, site.held()], [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
  site.run.engine.holds("p").configure({ approvals: [site.run.engine.health("p").held.token] });
  await site.wait(5_000);
  assert.equal([site.server.get(object).data, site.held()], [{ a: "old" }, undefined]);
  await site.put("a", frozen("next"));
  assert.equal(site.server.get(object).data, { a: "next" });
});

test.run();
