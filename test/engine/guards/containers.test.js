import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { CLAIM, claim, cm, CONFIG_MAP, NAMESPACE, obey, SECRET, siteOf, stopAll, TENANT, WIDGET } from "./site.js";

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
test.run();
