// A Namespace that a plan deletes by name, or in a cleanup, takes along no more than one that it drops.
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  A,
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  SECRET,
  secret,
  siteOf,
  stopAll,
  WIDGET,
  withControl,
} from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const x = cm("x", "default");
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP] };
const space = { object: { ...NAMESPACE, metadata: { name: "n" } }, onRemoval: "delete" };
const byName = [{ target: { ...NAMESPACE, name: "n" } }];
const generated = { ...secret("password", "n"), generate: { password: {} } };

both("a generated Secret outlasts a delete of its Namespace by name", async (step) => {
  const site = await siteOf({ owns: [NAMESPACE, SECRET, CONFIG_MAP] }, obey);
  await site.put("a", { children: [x, space, generated] });
  assert.ok(site.has("password", SECRET), "set-up");
  await site.put("a", { children: [x], deletes: step ? byName : undefined });
  await site.wait(10_000);
  assert.ok(site.has("password", SECRET), "the Secret was deleted");
});

both("a claim outlasts a cleanup that deletes its Namespace by name", async (step) => {
  const plan = ({ metadata }) =>
    metadata.deletionTimestamp
      ? { children: [], deletes: step ? byName : undefined }
      : { children: [space, claim("data", "n")] };
  const site = await siteOf({ owns: [NAMESPACE, CLAIM], finalizer: "example.com/f" }, plan);
  await site.put("a", {});
  assert.ok(site.has("data", CLAIM), "set-up");
  site.server.delete(A);
  await site.wait(30_000);
  assert.not.ok(site.server.get(A), "the finalizer hangs");
  assert.ok(site.has("data", CLAIM), "the claim was deleted");
});

test("a Namespace goes where the plan names the claim and the generated Secret in it too, and says why until then", async () => {
  const site = await siteOf({ owns: [NAMESPACE, SECRET, CLAIM] }, obey);
  const children = [space, claim("data", "n"), generated];
  await site.put("a", { children });
  await site.put("a", { deletes: byName });
  assert.match(site.run.last("a").events[0].message, /the plan deletes Namespace .* it holds PersistentVolumeClaim/);
  const deletes = children.map(({ object: { apiVersion, kind, metadata } }) => ({
    target: { apiVersion, kind, ...metadata },
  }));
  await site.put("a", { children: [], deletes });
  await site.wait(10_000);
  assert.equal(site.names(NAMESPACE), []);
});

async function heldInside(finalizer) {
  const site = await siteOf({ ...onHub, owns: [NAMESPACE, CONFIG_MAP], finalizer }, obey, { hub: true });
  await site.put("a", { children: [space] });
  await site.put("b", { children: [cm("inner", "n")] });
  const B = { ...WIDGET, namespace: "default", name: "b" };
  await site.restart(() => (site.hub.patch(B, { metadata: { finalizers: null } }), site.hub.delete(B)));
  await site.wait(10_000);
  assert.is(site.held()?.length, 1, "set-up");
  site.hub.delete(A);
  await site.wait(600_000);
  return site;
}

both("another owner's held child outlasts a cleanup that drops its Namespace", async (step) => {
  const site = await heldInside(step ? "example.com/f" : undefined);
  assert.ok(site.has("inner"), "the held child was deleted");
  assert.not.ok(site.hub.get(A), "the finalizer hangs");
});

test.run();
