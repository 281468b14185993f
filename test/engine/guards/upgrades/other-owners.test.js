// A delete that follows from a new version's writes for another owner, nested or on another shard, is held.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL, fleet, stopReplicas } from "../fleet.js";
import { flag, hasFlag, inDefault, OPTIONAL_SECRET, refTo, sees, UNLESS_PAUSED, withPlan, x, y } from "../objects.js";
import {
  CLAIM,
  cm,
  CONFIG_MAP,
  configMap,
  NAMESPACE,
  obey,
  SECRET,
  siteOf,
  stopAll,
  WIDGET,
  withControl,
} from "../site.js";
import { addIdleOwners, deny, minutes } from "../steps.js";

test.after.each(stopAll);
test.after.each(stopReplicas);

const both = withControl(test);

test("an upgrade is held whose write to a nested owner makes that drop its children", async () => {
  const version =
    (names) =>
    ({ metadata, spec }) =>
      metadata.name === "a"
        ? { children: [{ object: { ...WIDGET, metadata: { name: "inner" }, spec: { names } } }] }
        : { children: spec.names.map((name) => cm(name)) };
  const site = await siteOf({ owns: [WIDGET, CONFIG_MAP] }, version(["x", "y"]));
  await site.put("a", {});
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  await site.upgrade(site.version(version([])));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

for (const rehearsed of [true, false])
  test(`an upgrade deletes nothing through a nested owner, where the outer one ${rehearsed ? "is rehearsed (control)" : "meets an outage in the rehearsal"}`, async () => {
    const version =
      (children) =>
      (object, { read }) =>
        object.metadata.name === "inner"
          ? obey(object)
          : hasFlag(read, "up")
            ? { children: [{ object: withPlan({ children }, "inner") }] }
            : { errors: ["down"] };
    const site = await siteOf({ owns: [WIDGET, CONFIG_MAP], reads: [SECRET] }, version([x, y]));
    site.server.create(flag("up"));
    await site.put("a", {});
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    if (!rehearsed) site.server.delete(flag("up"));
    await site.wait(5_000);
    await site.upgrade(site.version(version([x])));
    if (!rehearsed) site.server.create(flag("up"));
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const same of [true, false])
  test(`an upgrade deletes nothing whose write to a child makes ${same ? "the same owner (control)" : "another owner, which reads it,"} drop a child`, async () => {
    const version =
      (key) =>
      ({ metadata }, { read }) => {
        const settings = { object: inDefault("settings", { [key]: "on" }) };
        if (!same && metadata.name === "a") return { children: [settings] };
        const found = read({ ...CONFIG_MAP, namespace: "default", name: "settings" }).items[0];
        return { children: [...(same ? [settings] : []), x, ...(found?.data.backup ? [y] : [])] };
      };
    const site = await siteOf({ owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET], reads: [CONFIG_MAP] }, version("backup"));
    await site.put("a", {});
    if (!same) await site.put("b", {});
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["settings", "x", "y"], "set-up");
    await site.upgrade(site.version(version("bakup")));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["settings", "x", "y"]);
  });

const before = ({ metadata: { name } }) => ({ children: name === "z" ? [y] : [] });
const after = ({ metadata: { name } }, { read }) => ({
  children: name === "a" ? [cm("marker", "default")] : name === "z" && !sees(read, "marker") ? [y] : [],
});

both("an upgrade's delete is held, where it follows from another owner's create on a larger cluster", async (large) => {
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP] }, before);
  await site.put("a", {});
  await addIdleOwners(site, large ? 200 : 0);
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

both("an upgrade's delete is held, where its reader lists by label and there are 100 other objects", async (busy) => {
  const labelled =
    (tier) =>
    ({ metadata: { name } }, { read }) => {
      if (name === "a") return { children: [{ object: configMap("source", { a: "1" }, { labels: { tier } }) }] };
      if (name !== "zz") return { children: [] };
      const { items } = read({ ...CONFIG_MAP, namespace: "default", labelSelector: "tier=gold" });
      return { children: items.length > 0 ? [x, y] : [x] };
    };
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], reads: [CONFIG_MAP, SECRET] }, labelled("gold"));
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

both("an upgrade's delete is held, where the writer and the reader are on two shards", async (apart) => {
  const version =
    (tier) =>
    ({ metadata: { name } }, { read }) => {
      if (name === "a") return { children: [{ object: configMap("source", { tier }) }] };
      return { children: read(refTo(CONFIG_MAP, "source")).items[0]?.data.tier === "gold" ? [x, y] : [x] };
    };
  const it = fleet(
    { one: version("gold"), two: version("Gold") },
    { sharded: true, scopes: { owns: [CONFIG_MAP, SECRET], reads: [CONFIG_MAP, SECRET] } },
  );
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

both("an upgrade's write times out and lands just after, and its reader drops a child", async (isLate) => {
  const version =
    (tier) =>
    ({ metadata: { name } }, { read }) => {
      if (name === "zz") return { children: [{ object: configMap("source", { tier }) }] };
      const [found] = read({ ...CONFIG_MAP, namespace: "default", name: "source" }).items;
      return { children: found?.data.tier === "gold" ? [x, y] : [x] };
    };
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP] }, version("gold"));
  await site.put("zz", {});
  await site.put("a", {});
  const { send } = site.server;
  let inFlight;
  site.server.send = async (request) => {
    if (inFlight || request.method !== "PATCH" || !request.path.includes("/configmaps/source"))
      return send.call(site.server, request);
    inFlight = request;
    return { status: 504, headers: {}, body: '{"kind":"Status","code":504,"reason":"Timeout","message":"timed out"}' };
  };
  assert.is(await site.upgrade(site.version(version("Gold"))), undefined, "set-up");
  assert.ok(inFlight && site.has("y"), "set-up");
  // In the control it never lands, and the host's retry makes the same write.
  if (isLate) await send.call(site.server, inFlight);
  await site.run.settled();
  await minutes(site, 6);
  assert.ok(site.has("y"), `y was deleted; held: ${site.held()}`);
  assert.is(site.held()?.length, 1);
});

for (const kind of ["errors", "a required read that is forbidden"])
  both(`a reader is in an outage (${kind}) while the upgrade writes its source`, async (outage) => {
    const version =
      (tier) =>
      ({ metadata: { name } }, { read }) => {
        if (name === "a") return { children: [{ object: configMap("source", { tier }) }] };
        const { error } = read({ ...OPTIONAL_SECRET, optional: kind === "errors" });
        if (error) return { errors: [error] };
        const [found] = read({ ...CONFIG_MAP, namespace: "default", name: "source" }).items;
        return { children: found?.data.tier === "gold" ? [x, y] : [x] };
      };
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP, SECRET] }, version("gold"));
    await site.put("a", {});
    await site.put("zz", {});
    await site.restart(() => outage && deny(site, "secrets"));
    await minutes(site, 1);
    assert.is(await site.upgrade(site.version(version("Gold"))), undefined, "set-up");
    await minutes(site, 1);
    assert.ok(site.has("y"), "set-up");
    deny(site);
    await minutes(site, 6);
    assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
    assert.is(site.held()?.length, 1);
  });

both("a reader is paused while the upgrade writes its source", async (paused) => {
  const version =
    (tier) =>
    ({ metadata: { name } }, { read }) => {
      if (name === "a") return { children: [{ object: configMap("source", { tier }) }] };
      const [found] = read({ ...CONFIG_MAP, namespace: "default", name: "source" }).items;
      return { children: found?.data.tier === "gold" ? [x, y] : [x] };
    };
  const scopes = { for: UNLESS_PAUSED, owns: [CONFIG_MAP], reads: [CONFIG_MAP] };
  const site = await siteOf(scopes, version("gold"));
  await site.put("a", {});
  await site.put("zz", {});
  const pause = (paused) =>
    site.server.patch(
      { ...WIDGET, metadata: { namespace: "default", name: "zz" } },
      { metadata: { labels: { paused } } },
    );
  if (paused) pause("yes");
  await minutes(site, 1);
  assert.is(await site.upgrade(site.version(version("Gold"))), undefined, "set-up");
  await minutes(site, 1);
  assert.ok(site.has("y"), "set-up");
  pause(null);
  await minutes(site, 2);
  assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
  assert.is(site.held()?.length, 1);
});

both("an edit frees no delete of the new version's, where the call reads another owner's new child", async (reads) => {
  const plugin =
    (version, ...ends) =>
    ({ metadata: { name }, spec }, { read }) => {
      if (JSON.parse(spec.plan).typo) return { errors: ["typo"] };
      if (reads) read({ ...CONFIG_MAP, namespace: "default" });
      return { children: name === "a" ? ends.map((end) => cm(end)) : [cm(name + "z")] };
    };
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP] }, plugin(1, "x", "y"));
  await site.put("a", {});
  await site.put("a", { typo: true });
  assert.is(await site.upgrade(site.version(plugin(2, "x"))), undefined, "set-up");
  await site.wait(60_000);
  await site.put("b", {});
  await site.put("a", {});
  await minutes(site, 5);
  assert.equal(site.names(CONFIG_MAP).sort(), ["bz", "x", "y"]);
});

test.run();
