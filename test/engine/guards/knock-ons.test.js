// Deletes that follow from a new version's writes, at once or after a failure, and ordinary ones beside them.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { fleet, stopReplicas } from "./fleet.js";
import { A, cm, CONFIG_MAP, configMap, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
test.after.each(stopReplicas);
const both = withControl(test);
const [x, y, z] = ["x", "y", "z"].map((name) => cm(name, "default"));
const named = (kind, name, namespace = "default") => ({ ...kind, namespace, name });
const isUp = (read) => read(named(SECRET, "flag", "kube-system")).items.length > 0;
async function raise(site) {
  site.server.create({ ...SECRET, metadata: { namespace: "kube-system", name: "flag" } });
  await site.wait(5000);
}
const scopes = { owns: [CONFIG_MAP, SECRET], reads: [CONFIG_MAP, SECRET] };

both("an upgrade's delete is held, where its plan also keeps an unrelated child", async (keeps) => {
  const sized =
    (size) =>
    (_, { read }) => {
      const stored = read(named(CONFIG_MAP, "state")).items[0]?.data.size ?? size;
      const state = { object: configMap("state", { size }, { namespace: "default" }) };
      const other = { ...secret("other"), keep: keeps && read(named(SECRET, "other")).items.length > 0 };
      return { children: [state, other, ...[x, y].slice(0, Number(stored))] };
    };
  const site = await siteOf(scopes, sized("2"));
  await site.put("a", {});
  assert.ok(site.has("y"), "set-up");
  await site.upgrade(site.version(sized("1")));
  await site.wait(5000);
  assert.ok(site.has("y"), "y was deleted with no approval");
  assert.is(site.held()?.length, 1);
});

both("an upgrade's delete is held, where its reader lists by label and there are 100 other objects", async (busy) => {
  const labelled =
    (tier) =>
    ({ metadata: { name } }, { read }) => {
      if (name === "a") return { children: [{ object: configMap("source", { a: "1" }, { labels: { tier } }) }] };
      if (name !== "zz") return { children: [] };
      const { items } = read({ ...CONFIG_MAP, namespace: "default", labelSelector: "tier=gold" });
      return { children: items.length > 0 ? [x, y] : [x] };
    };
  const site = await siteOf(scopes, labelled("gold"));
  await site.put("a", {});
  for (let n = 0; busy && n < 100; n++)
    site.server.create({ ...WIDGET, metadata: { namespace: "default", name: `m${n}` }, spec: {} });
  await site.put("zz", {});
  assert.ok(site.has("y"), "set-up");
  await site.upgrade(site.version(labelled("Gold")));
  await site.wait(5000);
  assert.ok(site.has("y"), "y was deleted with no approval");
  assert.is(site.held()?.length, 1);
});

for (const code of [403, 409])
  both(`an upgrade's delete is held, where the write before it is refused once with ${code}`, async (refused) => {
    const site = await siteOf(scopes, () => ({ children: [x, y] }));
    await site.put("a", {});
    const message = 'admission webhook "policy.example.com" denied the request';
    site.faults.failing = [{ verb: "create", name: "z", code: refused ? code : 500, message, times: 1 }];
    const next = (_, { read }) => ({ children: read(named(CONFIG_MAP, "z")).items.length > 0 ? [x, z] : [x, y, z] });
    await site.upgrade(site.version(next));
    for (let n = 0; n < 10; n++) await site.wait(60_000);
    assert.ok(site.has("z"), "set-up");
    assert.ok(site.has("y"), "y was deleted with no approval");
    assert.is(site.held()?.length, 1);
  });

for (const event of ["a restart", "a second upgrade"])
  both(`a child that only the new version keeps stays in doubt after ${event}`, async (happens) => {
    const site = await siteOf(scopes, () => ({ children: [x, y] }));
    await site.put("a", {});
    const status = { migrated: true };
    const next = (it, { read }) => ({
      status,
      children: !it.status?.migrated ? [x, y] : isUp(read) ? [x] : [x, { ...y, keep: true }],
    });
    assert.is(await site.upgrade(site.version(next)), undefined, "set-up");
    if (happens) await (event === "a restart" ? site.restart() : site.upgrade(site.version(next)));
    await raise(site);
    assert.ok(site.has("y"), "y was deleted with no approval");
    assert.is(site.held()?.length, 1);
  });

both("an upgrade's delete is held, where the writer and the reader are on two shards", async (apart) => {
  const version =
    (tier) =>
    ({ metadata: { name } }, { read }) => {
      if (name === "a") return { children: [{ object: configMap("source", { tier }) }] };
      return { children: read(named(CONFIG_MAP, "source")).items[0]?.data.tier === "gold" ? [x, y] : [x] };
    };
  const it = fleet({ one: version("gold"), two: version("Gold") }, { sharded: true, scopes });
  const isSecond = (key) => apart && key.endsWith("/zz");
  const [first, second] = [await it.replica((key) => !isSecond(key), "one"), await it.replica(isSecond, "one")];
  await it.put("a");
  await it.put("zz");
  assert.equal(it.names(), ["source", "x", "y"], "set-up");
  await first.set("two");
  await second.set("two");
  await it.wait();
  assert.equal(it.names(), ["source", "x", "y"]);
});

both("what a restored owner drops is held, where the write before it is refused once with 403", async (refused) => {
  const plan = ({ spec }, { read }) => {
    if (JSON.parse(spec.plan).latest) return { children: [x, y] };
    return { children: read(named(CONFIG_MAP, "z")).items.length > 0 ? [x, z] : [x, y, z] };
  };
  const site = await siteOf({ ...scopes, for: { ...WIDGET, cluster: "hub" } }, plan, { hub: true });
  await site.put("a", { latest: true });
  site.faults.failing = [
    { verb: "create", name: "z", code: refused ? 403 : 500, message: "denied by a webhook", times: 1 },
  ];
  await site.restart(() => {
    site.replaceHub([{ ...A, spec: { plan: "{}" } }]);
    for (let n = 0; n < 50; n++) site.hub.create(configMap(`filler${n}`, {}, { namespace: "default" }));
  });
  for (let n = 0; n < 10; n++) await site.wait(60_000);
  assert.ok(site.has("z"), "set-up");
  assert.ok(site.has("y"), "y was deleted with no approval");
  assert.is(site.held()?.length, 1);
});

both("what a source revokes goes, after a harmless upgrade and a restart, with a child over quota", async (full) => {
  const plan = (_, { read }) => ({ children: isUp(read) ? [x, secret("extra")] : [x, y, secret("extra")] });
  const site = await siteOf(scopes, plan);
  const message =
    'secrets "extra" is forbidden: exceeded quota: q, requested: secrets=1, used: secrets=1, limited: secrets=1';
  if (full) site.faults.failing = [{ verb: "create", name: "extra", code: 403, message }];
  await site.put("a", {});
  await site.upgrade(site.version(plan));
  await site.wait(3_600_000);
  await site.restart();
  await raise(site);
  assert.is(site.held(), undefined);
  assert.not(site.has("y"));
});

both("a janitor goes on after a harmless upgrade and a restart, where one delete keeps failing", async (stuck) => {
  const plan = (_, { read }) => ({
    deletes: read({ ...CONFIG_MAP, namespace: "default" }).items.map(({ metadata }) => ({
      target: named(CONFIG_MAP, metadata.name),
    })),
  });
  const site = await siteOf({ reads: [CONFIG_MAP], deletes: [CONFIG_MAP] }, plan);
  if (stuck) site.faults.failing = [{ verb: "delete", name: "stuck", code: 500, message: "failed calling webhook" }];
  site.server.create(cm("stuck", "default").object);
  await site.put("a", {});
  await site.upgrade(site.version(plan));
  await site.wait(3_600_000);
  await site.restart();
  for (let n = 0; n < 500; n++) site.server.create(cm(`expired${n}`, "default").object);
  await site.wait(60_000);
  assert.is(
    site.names(CONFIG_MAP).filter((it) => it !== "stuck").length,
    0,
    String(site.run.engine.health("p").message),
  );
});

test.run();
