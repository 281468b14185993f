// What a rehearsal cannot see: the order of the first calls, other shards, and what changes meanwhile.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL, fleet, stopReplicas } from "./fleet.js";
import { cm, CONFIG_MAP, obey, SECRET, secret, siteOf, stopAll, WARNS, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
test.after.each(stopReplicas);
const both = withControl(test);
const widget = (name, spec = {}) => ({ ...WIDGET, metadata: { namespace: "default", name }, spec });
const [x, y] = [cm("x", "default"), cm("y", "default")];
const sees = (read, name, kind = CONFIG_MAP) => read({ ...kind, namespace: "default", name }).items.length > 0;
const addIdle = (site, count) => {
  for (let index = 0; index < count; index++) site.server.create(widget(`m${index}`));
  return site.run.settled();
};

const before = ({ metadata: { name } }) => ({ children: name === "z" ? [y] : [] });
const after = ({ metadata: { name } }, { read }) => ({
  children: name === "a" ? [cm("marker", "default")] : name === "z" && !sees(read, "marker") ? [y] : [],
});

both("an upgrade's delete is held, where it follows from another owner's create on a larger cluster", async (large) => {
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP] }, before);
  await site.put("a", {});
  await addIdle(site, large ? 200 : 0);
  await site.put("z", {});
  assert.is(await site.upgrade(site.version(after)), undefined, "set-up");
  assert.ok(site.has("marker"), "set-up");
  assert.ok(site.has("y"), "y was deleted");
  assert.is(site.held()?.length, 1);
});

both("an upgrade's delete is held, where it follows from a write on another shard", async (apart) => {
  const it = fleet({ before, after }, { sharded: true, scopes: { owns: [CONFIG_MAP], reads: [CONFIG_MAP] } });
  const isZ = (key) => key.endsWith("/z");
  const one = await it.replica(apart ? (key) => !isZ(key) : ALL, "before");
  const two = await it.replica((key) => apart && isZ(key), "before");
  await it.put("a");
  await it.put("z");
  assert.equal(it.names(), ["y"], "set-up");
  await one.set("after");
  await two.set("after");
  two.catalog.lastGoodChanged("p");
  await it.wait();
  assert.equal(it.names(), ["marker", "y"]);
});

both("a child that comes during the rehearsal is not deleted by the new version", async (during) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, ({ spec }) => ({
    children: spec?.extra ? [{ ...y, adopt: true }] : [],
  }));
  site.server.create(y.object);
  site.server.create(widget("a"));
  await addIdle(site, 600);
  const edit = () => site.server.apply(widget("a", { extra: true }));
  if (!during) edit();
  await site.run.settled();
  let edited = !during;
  let wasOwned = false;
  const held = await site.upgrade(
    site.version(({ metadata: { name } }) => {
      if (name === "m100" && !edited) edited = edit();
      if (name === "m599") wasOwned ||= site.has("y") && site.annotationsOf(y).length > 0;
      return { children: [] };
    }),
  );
  assert.ok(wasOwned, "set-up: the running version had the child before the rehearsal ended");
  assert.ok(site.has("y"), `y was deleted; held: ${held}`);
});

for (const step of ["a restart", "a second upgrade"])
  both(`an upgrade's delete of a kept child is held after ${step}`, async (taken) => {
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, () => ({ children: [x, y] }));
    await site.put("a", {});
    const next = (_, { read }) => ({ children: sees(read, "flag", SECRET) ? [x] : [x, { ...y, keep: true }] });
    await site.upgrade(site.version(next));
    if (taken) await (step === "a restart" ? site.restart() : site.upgrade(site.version(next)));
    site.server.create(secret("flag").object);
    await site.wait(5000);
    assert.ok(site.has("y"), "y was deleted");
    assert.is(site.held()?.length, 1);
  });

both("an edit that mends a spec and drops a child needs no approval", async (restarts) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [x, y] });
  await site.put("a", WARNS);
  await site.upgrade(site.version(obey));
  await site.wait(86_400_000);
  if (restarts) await site.restart();
  await site.put("a", { children: [x] });
  assert.not.ok(site.has("y"), `held: ${site.held()}`);
});

test("what a change of reads drops goes just after an upgrade, though the previous version would keep it", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  await site.upgrade(site.version((_, { read }) => ({ children: sees(read, "flag", SECRET) ? [x] : [x, y] })));
  site.server.create(secret("flag").object);
  await site.wait(1000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

const ANY = { apiVersion: "*", kind: "*" };

/** Edits the owner between the rehearsal and its first call, so that both versions drop y. */
async function editDuringTakeover(site, meanwhile) {
  await site.wait(10_000);
  const { install } = site.run.engine;
  site.run.engine.install = (definition) => {
    meanwhile?.();
    install.call(site.run.engine, definition);
    site.server.apply(widget("a", { plan: JSON.stringify({ children: [x] }) }));
  };
  assert.is(await site.upgrade(site.version(obey)), undefined, "set-up");
}

test("an edit during a takeover waits for nobody, where a wildcard's kind is new", async () => {
  const site = await siteOf({ owns: [ANY] }, obey);
  await site.put("a", { children: [x, y] });
  await editDuringTakeover(site);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test("an edit during a takeover waits for nobody, where the comparison meets a server error", async () => {
  const site = await siteOf({ owns: [ANY] }, obey);
  await site.put("a", { children: [x, y] });
  await site.restart();
  let reads = 0;
  await editDuringTakeover(site, () => {
    // The new version's own read goes through.
    site.failGet = { test: (path) => path.endsWith("/reconcilium-p") && ++reads > 1 };
  });
  site.failGet = undefined;
  await site.wait(60_000);
  assert.ok(reads > 1, "set-up");
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test.run();
