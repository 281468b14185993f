// Deletes that follow from another step: a finalizer that comes off, or a container that is made again.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { definitionOf } from "../../support/engine.js";
import { A, cm, CONFIG_MAP, NAMESPACE, obey, RELEASED, siteOf, stopAll, TENANT, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const x = cm("x", "default");
const CRD = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
const crd = (scope) => {
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
  const spec = { group: "example.org", scope, names: { kind: "App", plural: "apps" }, versions };
  return { object: { ...CRD, metadata: { name: "apps.example.org" }, spec }, onRemoval: "delete", recreate: true };
};
const space = { object: { ...NAMESPACE, metadata: { name: "n" } }, onRemoval: "delete" };

for (const [how, plan] of Object.entries({ lists: { children: [x] }, "says nothing of": {} }))
  both(`an upgrade is held if it lets a finalizer go early, with a child that it ${how}`, async (letsGo) => {
    const version = (hold) => (it) => (it.metadata.deletionTimestamp ? { ...plan, hold } : { children: [x] });
    const site = await siteOf({ owns: [CONFIG_MAP], finalizer: "example.com/f" }, version(true));
    await site.put("a", {});
    site.server.delete(A);
    await site.wait(1000);
    const held = await site.upgrade(site.version(version(!letsGo)));
    site.server.collectGarbage();
    assert.equal([site.has("x"), held?.examples], [true, letsGo ? ["ConfigMap (v1) default/x"] : undefined]);
    if (!held) return;
    site.run.engine.holds("p").configure({ approvals: [held.token] });
    assert.is(await site.upgrade(site.version(version(false), { digest: "sha256:2" })), undefined);
    site.server.collectGarbage();
    await site.wait(10_000);
    assert.equal([site.has("x"), site.has("a", WIDGET), site.held()], [false, false, undefined]);
    assert.is(site.run.engine.holds("p").record.deletes, undefined);
  });

test("`recreate` deletes no CRD", async () => {
  const site = await siteOf({ owns: [CRD] }, obey);
  await site.put("a", { children: [crd("Namespaced")] });
  await site.put("a", { children: [crd("Cluster")] });
  assert.not(site.run.writes().some(({ action }) => action === "delete"));
  assert.match(JSON.stringify(site.run.last("a").errors), "would delete all that is in it");
});

both("`--cascade=orphan` with the host down spares a Namespace made while another plugin loaded", async (loads) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE] }, obey);
  site.run.engine.loading = () => (loads ? ["q"] : []);
  await site.put("t", { children: [space] }, TENANT);
  await site.restart(() => {
    site.server.delete({ ...TENANT, name: "t" }, { propagationPolicy: "Orphan" });
    site.server.collectGarbage();
  });
  await site.wait(10_000);
  site.server.collectGarbage();
  assert.ok(site.has("n", NAMESPACE));
});

both("a Namespace waits for the held child of a plugin that is suspended", async (suspends) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.run.engine.install(definitionOf({ name: "q", for: TENANT, owns: [NAMESPACE] }, obey));
  await site.put("t", { children: [space] }, TENANT);
  await site.put("a", { children: [x] });
  const dropsAll = site.version(() => ({ children: [] }));
  await site.upgradeWithLate(dropsAll, () => site.put("b", { children: [cm("late", "n")] }));
  assert.equal(site.held(), ["ConfigMap (v1) n/late"], "set-up");
  if (suspends) await site.run.engine.suspend("p");
  await site.put("t", { children: [] }, TENANT);
  site.server.collectGarbage();
  assert.ok(site.has("late"));
});

test("a CRD waits for a released object of its kind that no running plugin watches", async () => {
  const site = await siteOf({ owns: [CRD] }, obey);
  await site.put("a", { children: [crd("Namespaced")] });
  await site.wait(5000);
  const metadata = { namespace: "default", name: "shop", annotations: { [RELEASED]: "q/0" } };
  site.server.create({ apiVersion: "example.org/v1", kind: "App", metadata });
  await site.put("a", { children: [] });
  assert.match(JSON.stringify(site.run.last("a").errors), "default/shop, which must stay");
});

test.run();
