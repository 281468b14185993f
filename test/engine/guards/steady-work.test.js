// What must go on, wait or stay in the ordinary course of things.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, CLAIM, claim, cm, CONFIG_MAP, obey, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];
const hubWidget = { ...WIDGET, cluster: "hub" };
const sees = (read, name) => read({ ...SECRET, namespace: "kube-system", name }).items.length > 0;
const inSystem = (name) => ({ ...SECRET, metadata: { namespace: "kube-system", name } });
async function raise(site, name) {
  site.server.create(inSystem(name));
  await site.wait(5000);
}
const byName = ({ apiVersion, kind, metadata: { namespace, name, uid } }) => ({
  target: { apiVersion, kind, namespace, name, uid },
});

both("a generated Secret stays, though a plan has repeated its value", async (repeats) => {
  const plugin = ({ spec }, { read }) => {
    if (!JSON.parse(spec.plan).database) return { children: [x] };
    const [live] = read({ ...SECRET, namespace: "default", name: "db" }).items;
    const db = secret("db");
    const made =
      live && repeats ? { object: { ...db.object, data: live.data } } : { ...db, generate: { password: {} } };
    return { children: [x, made] };
  };
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], reads: [SECRET] }, plugin);
  await site.put("a", { database: true });
  assert.ok(site.server.get(secret("db").object).data.password, "set-up");
  await site.put("a", {});
  assert.ok(site.has("db", SECRET), "the generated Secret was deleted");
});

both("an approved delete still waits for the plan's patch", async (releases) => {
  const data = claim("data", "default");
  const scopes = { owns: [CLAIM], reads: [CONFIG_MAP], patches: [CONFIG_MAP], deletes: [CONFIG_MAP] };
  const site = await siteOf(scopes, () => ({ children: [data] }));
  for (const { object } of [x, y]) site.server.create(object);
  await site.put("a", {});
  const next = site.version((_, { read }) => ({
    children: releases ? [] : [data],
    patches: [
      { target: { ...CONFIG_MAP, namespace: "default", name: "y" }, type: "merge", body: { data: { copy: "1" } } },
    ],
    deletes: read({ ...CONFIG_MAP, namespace: "default", name: "x" }).items.map(byName),
  }));
  site.faults.failing = [{ verb: "update", resource: "configmaps", name: "y" }];
  await site.upgradeWithLate(next, () => {});
  assert.not.ok(site.server.get(y.object).data.copy, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

const taken = cm("taken", "kube-system");
const mirrors = (_, { read }) => ({ children: [x, taken, ...(sees(read, "revoked") ? [] : [y])] });

both("a revocation goes a month after an upgrade that changed nothing", async (isRefused) => {
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, mirrors);
  if (isRefused) site.server.create(taken.object);
  await site.put("a", {});
  assert.is(await site.upgrade(site.version(mirrors)), undefined, "set-up");
  await site.wait(10_000);
  await site.restart(() => site.clock.advance(30 * 86_400_000));
  await raise(site, "revoked");
  assert.equal(site.held(), undefined);
  assert.not.ok(site.has("y"));
});

both("a revocation goes a month after a hub's restore", async (isRefused) => {
  const site = await siteOf({ for: hubWidget, owns: [CONFIG_MAP], reads: [SECRET] }, mirrors, { hub: true });
  if (isRefused) site.server.create(taken.object);
  await site.put("a", {});
  await site.restart(() => site.replaceHub([{ ...A, spec: { plan: "{}" } }]));
  await site.wait(10_000);
  await site.restart(() => site.clock.advance(30 * 86_400_000));
  await raise(site, "revoked");
  assert.equal(site.held(), undefined);
  assert.not.ok(site.has("y"));
});

both("a janitor with 500 expired objects goes on through an upgrade that changed nothing", async (inBatches) => {
  let expiry = Infinity;
  const janitor = (_, { read, now }) => {
    const expired = Date.parse(now) < expiry ? [] : read({ ...CONFIG_MAP, namespace: "default" }).items;
    return { deletes: expired.slice(0, inBatches ? 100 : 500).map(byName), requeueAfter: 3600 };
  };
  const site = await siteOf({ reads: [CONFIG_MAP], deletes: [CONFIG_MAP] }, janitor);
  for (let index = 0; index < 500; index++) site.server.create(cm(`job${index}`, "default").object);
  expiry = site.clock.now() + 60_000;
  await site.put("a", {});
  await site.wait(120_000);
  assert.is(await site.upgrade(site.version(janitor)), undefined, "set-up");
  for (let turn = 0; turn < 6; turn++) await site.wait(3_600_000);
  assert.is(
    site.names(CONFIG_MAP).length,
    0,
    `${site.names(CONFIG_MAP).length} left: ${site.run.engine.health("p").message}`,
  );
});

both("an edit reaches a nested owner's children after an upgrade that changed nothing", async (isRefused) => {
  const site = await siteOf({ owns: [CONFIG_MAP, WIDGET] }, obey);
  const inner = (children) => ({
    object: { ...WIDGET, metadata: { namespace: "default", name: "b" }, spec: { plan: JSON.stringify({ children }) } },
  });
  if (isRefused) site.server.create(taken.object);
  await site.put("a", { children: [taken, inner([x, y])] });
  assert.is(await site.upgrade(site.version(obey)), undefined, "set-up");
  await site.wait(3_600_000);
  await site.put("a", { children: [taken, inner([x])] });
  await site.wait(10_000);
  assert.equal(site.held(), undefined);
  assert.not.ok(site.has("y"));
});

test.run();
