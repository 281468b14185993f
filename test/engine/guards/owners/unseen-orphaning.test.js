// `--cascade=orphan` that the host learns of only from a child that has lost its owner reference.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { pass } from "../../../support/time.js";
import { flag, generated, hasFlag, isEnding, team, withPlan, x, y } from "../objects.js";
import {
  A,
  claim,
  CLAIM,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  RELEASED,
  SECRET,
  secret,
  siteOf,
  stopAll,
  TENANT,
  WIDGET,
  withControl,
} from "../site.js";
import { collectGarbage, isGoing, minutes } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

const ORPHAN = { propagationPolicy: "Orphan" };
const finalizer = "example.com/tidy";
const T = { ...TENANT, name: "t" };

both(
  "an unseen orphaning spares a far child, where the cleanup fails and someone removes the finalizer",
  async (fails) => {
    const plan = (it) => {
      if (!isEnding(it)) return obey(it);
      if (fails) throw new Error("down");
      return { hold: true };
    };
    const site = await siteOf({ owns: [CONFIG_MAP], finalizer }, plan);
    site.server.create(team.object);
    await site.put("a", { children: [x, cm("far", "team")] });
    await site.restart(() => site.server.delete(A, ORPHAN));
    await site.wait(5000);
    site.server.patch(A, { metadata: { finalizers: null } });
    await site.wait(60_000);
    assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [[], ["x", "far"]]);
  },
);

both("an unseen orphaning spares a far child, where the cleanup is {} and the sibling is listed late", async (late) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], finalizer }, (it) => (isEnding(it) ? {} : obey(it)));
  site.server.create(team.object);
  await site.put("a", { children: [x, generated("far", "team")] });
  await site.wait(60_000);
  await site.restart(() => {
    site.server.delete(A, ORPHAN);
    if (late) site.faults.denied = ["list", "watch"].map((verb) => ({ verb, resource: "configmaps" }));
  });
  await site.wait(5000);
  assert.ok(site.has("far", SECRET), "set-up");
  site.faults.denied = [];
  await site.wait(600_000);
  assert.equal([site.names(WIDGET), site.names(CONFIG_MAP), site.names(SECRET)], [[], ["x"], ["far"]]);
});

for (const late of ["widgets", "configmaps"])
  both(
    `an orphaning in a gap of the watch spares the children, where the owner is made again and ${late} are listed last`,
    async (gap) => {
      const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
      site.server.create(team.object);
      await site.put("a", { children: [x, cm("far", "team")] });
      await site.wait(600_000);
      if (gap) site.server.endWatches();
      site.server.delete(A, ORPHAN);
      site.server.create(withPlan({ children: [y] }));
      if (gap) {
        site.server.compact();
        site.failGet = new RegExp(`/${late}($|\\?)`);
        await pass(site.clock, 3000);
        site.failGet = undefined;
      }
      await site.wait(600_000);
      assert.equal(site.names(CONFIG_MAP).sort(), ["far", "x", "y"]);
    },
  );

both(
  "an orphaning in a gap spares a far child from a successor, where its sibling's kind is listed last",
  async (gap) => {
    const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, obey);
    site.server.create(team.object);
    await site.put("a", { children: [x, secret("far", "team")] });
    await site.wait(600_000);
    if (gap) site.server.endWatches();
    site.server.delete(A, ORPHAN);
    site.server.create(withPlan({ children: [] }));
    if (gap) {
      site.server.compact();
      site.failGet = /\/configmaps($|\?)/;
      await pass(site.clock, 3000);
      site.failGet = undefined;
    }
    await site.wait(600_000);
    assert.equal(site.names(SECRET), ["far"]);
  },
);

both("an orphaning in a gap spares a far child, where the sibling's GET fails too", async (fails) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, obey);
  site.server.create(team.object);
  await site.put("a", { children: [x, generated("far", "team")] });
  await site.wait(600_000);
  site.server.endWatches();
  site.server.delete(A, ORPHAN);
  site.server.compact();
  site.failGet = fails ? /\/configmaps(\?|$|\/x)/ : /\/configmaps(\?|$)/;
  await pass(site.clock, 20_000);
  site.failGet = undefined;
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["x"], ["far"]]);
});

both(
  "a finalizer comes off, where the cleanup deletes a referenced child by name and another kind cannot be listed",
  async (isDown) => {
    const cleanup = { deletes: [{ target: { ...CONFIG_MAP, name: "x" } }] };
    const site = await siteOf({ owns: [CONFIG_MAP, SECRET], finalizer }, (it) => (isEnding(it) ? cleanup : obey(it)));
    await site.restart(() => void (site.faults.denied = [{ resource: "secrets" }]));
    await site.put("a", { children: [x] });
    assert.ok(site.has("x"), "set-up");
    if (isDown) await site.restart(() => site.server.delete(A));
    else site.server.delete(A);
    await site.wait(600_000);
    assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [[], []]);
  },
);

for (const by of ["an edit while the host is down", "an upgrade"])
  both(`a successor's own child is deleted or held when ${by} drops it, after an orphaning`, async (orphans) => {
    const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, obey);
    await site.put("a", { children: [secret("old")] });
    await site.wait(60_000);
    site.server.delete(A, orphans ? ORPHAN : {});
    site.server.collectGarbage();
    site.server.create(withPlan({ children: [x, y] }));
    await site.wait(600_000);
    if (by === "an upgrade") {
      const held = await site.upgrade(site.version(() => ({ children: [x] })));
      return assert.equal([!!held, site.annotationsOf(y).includes(RELEASED)], [true, false]);
    }
    await site.restart(() => site.server.patch(A, { spec: { plan: JSON.stringify({ children: [x] }) } }));
    await site.wait(60_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

both("an unseen orphaning spares a Namespace that got onRemoval: delete later", async (later) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE] }, obey);
  if (later) await site.put("t", { children: [{ object: team.object }] }, TENANT);
  await site.put("t", { children: [team] }, TENANT);
  await site.restart(() => site.server.delete(T, ORPHAN));
  await site.wait(60_000);
  assert.not(isGoing(site, "team", NAMESPACE));
});

/** With the host down, A is deleted with --cascade=orphan, and another operator's object of this name adopts x. */
function handOver(site, name) {
  return site.restart(() => {
    site.server.delete(A, { propagationPolicy: "Orphan" });
    assert.not(site.server.get(x.object).metadata.ownerReferences?.length, "set-up: orphaned");
    const { uid } = site.server.create({ ...TENANT, metadata: { name } }).metadata;
    const ownerReferences = [{ ...TENANT, name, uid, controller: true }];
    site.server.patch(x.object, { metadata: { ownerReferences }, data: { a: "theirs" } });
  });
}

both("an orphan that another controller has adopted outlasts its old owner's cleanup", async (sameName) => {
  const site = await siteOf({ owns: [CONFIG_MAP], finalizer: "example.com/cleanup" }, obey);
  await site.put("a", { children: [x] });
  await handOver(site, sameName ? "a" : "b");
  await collectGarbage(site);
  assert.not(site.has("a", WIDGET), "set-up: the finalizer came off");
  assert.equal(site.server.get(x.object)?.data, { a: "theirs" });
});

both("an unseen orphaning spares a far Secret, where another controller has adopted its sibling", async (sameName) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, obey);
  site.server.create(team.object);
  await site.put("a", { children: [x, generated("db", "team")] });
  await handOver(site, sameName ? "a" : "b");
  await minutes(site, 1);
  assert.equal(
    site.server.list(SECRET).map(({ metadata }) => metadata.namespace),
    ["team"],
  );
});

both("an orphan that another controller has adopted is not taken by a later owner", async (sameName) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [x] });
  await handOver(site, sameName ? "a" : "b");
  await minutes(site, 5);
  await site.put("a", { children: [x] });
  const { data, metadata } = site.server.get(x.object);
  assert.equal([data, metadata.ownerReferences.map(({ kind }) => kind)], [{ a: "theirs" }, ["Tenant"]]);
});

/** Keeps back the events of this resource's watches from `start` until `end`. The connection stays open. */
async function laggingWatch(site, resource) {
  const watch = site.server.watch.bind(site.server);
  let queue;
  const late = (listener) =>
    new Proxy(listener, {
      get: (_, key) =>
        typeof listener[key] === "function"
          ? (...args) => (queue ? void queue.push(() => listener[key](...args)) : listener[key](...args))
          : listener[key],
    });
  site.server.watch = (request, listener) =>
    watch(request, request.path.includes(resource) ? late(listener) : listener);
  await site.restart();
  return {
    start: () => void (queue = []),
    end() {
      const events = queue ?? [];
      queue = undefined;
      for (const deliver of events) deliver();
    },
  };
}

both("--cascade=orphan leaves a child that has lost its reference, where the owner's watch is behind", async (lags) => {
  const data = { ...claim("data", "default"), onRemoval: "delete" };
  const site = await siteOf({ owns: [CLAIM], reads: [SECRET] }, (_, { read }) => ({
    children: hasFlag(read) ? [data] : [],
  }));
  const lag = await laggingWatch(site, "/widgets");
  site.server.create(flag());
  await site.put("a", {});
  assert.ok(site.server.get(data.object).metadata.ownerReferences, "set-up");
  if (lags) lag.start();
  site.server.delete(A, { propagationPolicy: "Orphan" });
  site.server.collectGarbage();
  assert.is(site.server.get(data.object).metadata.ownerReferences, undefined, "set-up");
  await pass(site.clock, 50);
  site.server.delete(flag());
  await pass(site.clock, 2000);
  lag.end();
  await collectGarbage(site);
  assert.equal(site.names(CLAIM), ["data"]);
});

test.run();
