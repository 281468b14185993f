// What a Namespace holds that no running plugin's cache, or no ruling, shows.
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
  TENANT,
  WIDGET,
  withControl,
} from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP, SECRET] };
const x = cm("x", "default");
const generated = (namespace) => ({ ...secret("s", namespace), generate: { password: {} } });
const namespace = (name) => ({ object: { ...NAMESPACE, metadata: { name } }, onRemoval: "delete" });
const isGoing = (site, name, kind) => {
  const found = site.server.list(kind).find(({ metadata }) => metadata.name === name);
  return !found || Boolean(found.metadata.deletionTimestamp);
};

both("a Namespace waits for a generated Secret whose kind has left `owns`", async (step) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP, SECRET] }, obey);
  await site.put("a", { children: [namespace("n"), x, generated("n")] }, TENANT);
  await site.put("a", { children: [namespace("n"), x] }, TENANT);
  assert.ok(site.has("s", SECRET), "set-up");
  assert.not(await site.upgrade(site.version(obey, step ? { owns: [NAMESPACE, CONFIG_MAP] } : {})), "set-up");
  await site.put("a", { children: [x] }, TENANT);
  assert.not(isGoing(site, "n", NAMESPACE), "n was deleted");
});

both("a deleted owner's Namespace waits for a released claim whose kind has left `owns`", async (step) => {
  const site = await siteOf({ ...onHub, owns: [NAMESPACE, CLAIM] }, obey, { hub: true });
  await site.put("a", { children: [namespace("n"), claim("data", "n")] });
  await site.put("a", { children: [namespace("n")] });
  assert.not(await site.upgrade(site.version(obey, step ? { owns: [NAMESPACE] } : {})), "set-up");
  site.hub.delete(A);
  await site.wait(10_000);
  assert.not(isGoing(site, "n", NAMESPACE), "n was deleted");
});

both("a Namespace waits for the generated Secret of a plugin that is not running", async (step) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP] }, obey);
  await site.put("t", { children: [namespace("n"), x] }, TENANT);
  const other = site.version(obey, { name: "q", for: WIDGET, owns: [SECRET] });
  site.run.engine.install(other);
  await site.put("a", { children: [generated("n")] });
  assert.ok(site.has("s", SECRET), "set-up");
  await site.restart();
  if (!step) site.run.engine.install(other);
  await site.put("t", { children: [x] }, TENANT);
  await site.wait(10_000);
  assert.not(isGoing(site, "n", NAMESPACE), "n was deleted");
});

both("a Namespace waits while another plugin's Secrets cannot be listed", async (step) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP] }, obey);
  await site.put("t", { children: [namespace("n"), x] }, TENANT);
  const other = site.version(obey, { name: "q", for: WIDGET, owns: [SECRET] });
  site.run.engine.install(other);
  await site.put("a", { children: [generated("n")] });
  assert.ok(site.has("s", SECRET), "set-up");
  await site.restart(() => (site.faults.denied = step ? [{ resource: "secrets" }] : []));
  site.run.engine.install(other);
  await site.put("t", { children: [x] }, TENANT);
  await site.wait(10_000);
  assert.not(isGoing(site, "n", NAMESPACE), "n was deleted");
});

both("a Namespace that `deletes` names waits for a generated Secret, beside a nameless child", async (step) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP, SECRET] }, obey);
  await site.put("a", { children: [namespace("n"), generated("n")] }, TENANT);
  const deletes = [{ target: { ...NAMESPACE, name: "n" } }];
  await site.put("a", { children: [cm(step ? "" : "x", "default")], deletes }, TENANT);
  assert.not(isGoing(site, "n", NAMESPACE), "n was deleted");
});

both("an upgrade is held that deletes by name a Namespace which only the running version protects", async (step) => {
  const scopes = { for: TENANT, owns: [NAMESPACE, CLAIM], reads: [NAMESPACE], deletes: [NAMESPACE] };
  const v1 = ({ metadata }) => (metadata.name === "b" ? { children: [claim("data", "n")] } : { requeueAfter: 60 });
  const site = await siteOf(scopes, v1);
  site.server.create({ ...NAMESPACE, metadata: { name: "n" } });
  await site.put("a", {}, TENANT);
  if (step) await site.put("b", {}, TENANT);
  const v2 = ({ metadata }, { read }) =>
    metadata.name === "b"
      ? { children: [{ ...claim("data", "n"), onRemoval: "delete" }] }
      : {
          requeueAfter: 60,
          deletes: read({ ...NAMESPACE, name: "n" }).items.map(() => ({ target: { ...NAMESPACE, name: "n" } })),
        };
  const held = await site.upgrade(site.version(v2));
  await site.wait(120_000);
  assert.not(isGoing(site, "n", NAMESPACE), `n was deleted; upgrade held: ${Boolean(held)}`);
});

test("a Namespace goes where the host may list neither claims nor Secrets, and waits while such a list fails", async () => {
  const site = await siteOf({ owns: [NAMESPACE] }, obey);
  await site.put("a", { children: [namespace("n")] });
  site.failGet = /secrets/;
  site.server.apply({ ...A, spec: { plan: '{"children":[]}' } });
  await site.wait(30_000);
  assert.not(isGoing(site, "n", NAMESPACE));
  site.failGet = undefined;
  site.faults.denied = [{ resource: "secrets" }, { resource: "persistentvolumeclaims" }];
  await site.wait(600_000);
  assert.ok(isGoing(site, "n", NAMESPACE));
});

test.run();
