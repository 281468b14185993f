// A hub that goes back in time puts every owner in doubt, and no longer than it must.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf } from "../../../support/engine.js";
import { pass } from "../../../support/time.js";
import { ALL, fleet, NONE, stopReplicas } from "../fleet.js";
import {
  API,
  del,
  deleteOf,
  filler,
  HUB_CONFIG_MAP,
  HUB_WIDGET,
  inDefault,
  put,
  readingHub,
  readOnHub,
  refTo,
  withPlan,
  x,
  y,
} from "../objects.js";
import { A, CLAIM, claim, CONFIG_MAP, obey, stopAll, WARNS, WIDGET, withControl } from "../site.js";
import { churn, label, minutes, outsideService, siteWithHub, siteWithService } from "../steps.js";

test.after.each(stopAll);
test.after.each(stopReplicas);

const both = withControl(test);

for (const how of ["paused", "deleted"])
  both(
    `a rewind holds the DELETE and the delete by name of an owner that was ${how} since the backup`,
    async (step) => {
      const plan = (_, { read }) =>
        readOnHub(read, "wanted")
          ? {}
          : { requests: [del("zone")], deletes: read(refTo(CLAIM, "data")).items.map(deleteOf) };
      const scopes = {
        for: { ...HUB_WIDGET, labelSelector: "!paused" },
        reads: [HUB_CONFIG_MAP, CLAIM],
        deletes: [CLAIM],
      };
      const site = await siteWithService(scopes, plan, { hub: true });
      site.server.create(claim("data", "default").object);
      for (const it of [inDefault("wanted"), ...filler(20)]) site.hub.create(it);
      await site.put("a", {});
      const { uid, creationTimestamp } = site.hub.get(A).metadata;
      if (step && how === "paused") label(site.hub, "a", { paused: "yes" });
      if (step && how === "deleted") site.hub.delete(A);
      await minutes(site, 2);
      assert.equal([site.service.sent, site.names(CLAIM)], [[], ["data"]], "set-up");
      const before = site.hub;
      site.hub = new MemoryApiServer({
        name: "restored",
        clock: site.clock,
        kinds: [{ ...WIDGET, namespaced: true, status: true }],
      });
      site.hub.pin(A, { uid, creationTimestamp });
      site.hub.create(withPlan({}));
      // Watches come back in any order. Here the owners' is last, as when a server serves its CRDs a moment later.
      const send = site.hub.send.bind(site.hub);
      const watch = site.hub.watch.bind(site.hub);
      const until = site.clock.now() + 10_000;
      const isLate = ({ path }) => /widgets/.test(path) && site.clock.now() < until;
      const busy = { status: 503, headers: {}, body: '{"kind":"Status","code":503}' };
      site.hub.send = async (request) => (isLate(request) ? busy : send(request));
      site.hub.watch = async (request, listener) => (isLate(request) ? busy : watch(request, listener));
      before.endWatches();
      // The engine is not idle while it waits to try a refused request again.
      await pass(site.clock, 30_000);
      await minutes(site, 1);
      assert.equal([site.service.sent, site.names(CLAIM)], [[], ["data"]]);
    },
  );

both("an edit's DELETE waits for nobody, long after a restore was completed", async (step) => {
  const plan = (it, { read }) => ({
    children: [x],
    requests: readOnHub(read, "wanted") && !obey(it).off ? [put("zone")] : [del("zone")],
  });
  const site = await siteWithService(readingHub(CONFIG_MAP), plan, { hub: true });
  for (const it of [inDefault("wanted"), ...filler(20)]) site.hub.create(it);
  await site.put("a", {});
  site.replaceHub(step ? [withPlan({})] : [withPlan({}), inDefault("wanted")], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  if (step) site.hub.create(inDefault("wanted"));
  await minutes(site, 20);
  assert.not(site.held(), "set-up: the hold has ended");
  await site.put("a", { note: 1 });
  await site.restart();
  await minutes(site, 2);
  await site.put("a", { off: true });
  await minutes(site, 2);
  assert.ok(site.service.sent.includes("DELETE /zone"), `held: ${site.held()}`);
});

both("a rewind holds a DELETE that was sent before the thing was made again", async (step) => {
  const site = await siteWithService({ for: HUB_WIDGET }, obey, { hub: true });
  const backup = { requests: [del("zone")] };
  await site.put("a", backup);
  await churn(site, 20);
  await site.put("a", { requests: [put("zone")], errors: step ? ["another record is not valid"] : [] });
  await minutes(site, 10);
  assert.equal(site.service.sent, ["DELETE /zone", "PUT /zone"], "set-up");
  site.replaceHub([withPlan(backup)], site.hub.get(A).metadata.uid);
  await minutes(site, 1);
  assert.equal(site.service.sent, ["DELETE /zone", "PUT /zone"]);
});

both("a standby that saw the hub go back holds a child when it takes over", async (step) => {
  let hub;
  const link = { server: "memory://hub", send: (r) => hub.send(r), watch: (r, l) => hub.watch(r, l), close() {} };
  const plan = (_, { read }) => ({ children: readOnHub(read, "wanted") ? [x, y] : [x] });
  const it = fleet({ v1: plan }, { scopes: { owns: [CONFIG_MAP], reads: [HUB_CONFIG_MAP] }, clusters: { hub: link } });
  hub = new MemoryApiServer({ name: "first" });
  for (const object of [...filler(20), inDefault("wanted")]) hub.create(object);
  const leader = await it.replica(ALL, "v1");
  const standby = await it.replica(NONE, "v1");
  await it.put("a");
  await it.wait();
  assert.equal(it.names(), ["x", "y"], "set-up");
  await leader.stop();
  if (!step) await standby.acquire();
  const before = hub;
  hub = new MemoryApiServer({ name: "second" });
  before.endWatches();
  await it.wait(10_000);
  if (step) await standby.acquire();
  await it.wait(30_000);
  assert.equal(it.names(), ["x", "y"]);
});

both("an edit's delete by name waits for nobody, long after a restore was completed", async (step) => {
  const plan = (it, { read }) => ({
    children: [x],
    deletes: readOnHub(read, "wanted") && !obey(it).off ? [] : read(refTo(CLAIM, "data")).items.map(deleteOf),
  });
  const site = await siteWithHub({ ...readingHub(CONFIG_MAP), reads: [HUB_CONFIG_MAP, CLAIM], deletes: [CLAIM] }, plan);
  site.server.create(claim("data", "default").object);
  for (const it of [inDefault("wanted"), ...filler(20)]) site.hub.create(it);
  await site.put("a", {});
  site.replaceHub(step ? [withPlan({})] : [withPlan({}), inDefault("wanted")], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  if (step) site.hub.create(inDefault("wanted"));
  await minutes(site, 20);
  assert.equal([site.held(), site.names(CLAIM)], [undefined, ["data"]], "set-up");
  await site.put("a", { off: true });
  await minutes(site, 2);
  assert.equal(site.names(CLAIM), [], `held: ${site.held()}`);
});

for (const other of ["runs", "is resumed first"])
  both(`a plugin that was suspended for a hub's restore holds its deletes, where another ${other}`, async (step) => {
    const plan = (_, { read }) => ({ children: readOnHub(read, "wanted") ? [x, y] : [x] });
    const site = await siteWithHub({ owns: [CONFIG_MAP], reads: [HUB_CONFIG_MAP] }, plan);
    const { engine } = site.run;
    const q = site.version(() => ({}), { name: "q", for: HUB_WIDGET, owns: [], reads: [] });
    for (const it of [inDefault("wanted"), ...filler(20), withPlan({})]) site.hub.create(it);
    if (step) engine.install(q);
    site.server.create(withPlan({}));
    await site.wait(10_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    await engine.suspend("p");
    if (other !== "runs") await engine.suspend("q");
    await minutes(site, 2);
    site.replaceHub([]);
    await minutes(site, 1);
    if (step && other !== "runs") engine.install(q);
    await site.wait(10_000);
    engine.install(site.current);
    await minutes(site, 1);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const how of ["a typing error", "a restart"])
  both(`a rewind holds a DELETE that was sent before the thing was made again, after ${how}`, async (step) => {
    const site = await siteWithService({ for: HUB_WIDGET }, obey, { hub: true });
    const backup = { requests: [del("zone")] };
    await site.put("a", backup);
    await churn(site, 20);
    const remade = { requests: [put("zone")], errors: ["another record is not valid"] };
    if (step && how === "a typing error") await site.put("a", { errors: ["the spec is not valid"] });
    if (step && how === "a restart") await site.restart(() => site.hub.apply(withPlan(remade)));
    await site.put("a", remade);
    await minutes(site, 10);
    assert.equal(site.service.sent, ["DELETE /zone", "PUT /zone"], "set-up");
    site.replaceHub([withPlan(backup)], site.hub.get(A).metadata.uid);
    await minutes(site, 1);
    assert.equal(site.service.sent, ["DELETE /zone", "PUT /zone"]);
  });

both(
  "a rewind holds a DELETE that was sent before the thing was made again, beside a request that fails",
  async (step) => {
    const site = await siteWithService({ for: HUB_WIDGET }, obey, { hub: true });
    const backup = { requests: [del("zone")] };
    await site.put("a", backup);
    await churn(site, 20);
    if (step) site.service.statusAt["/other"] = 400;
    await site.put("a", { errors: ["the spec is not valid"] });
    await site.put("a", { requests: [put("zone"), put("other")] });
    await minutes(site, 10);
    site.replaceHub([withPlan(backup)], site.hub.get(A).metadata.uid);
    await minutes(site, 1);
    assert.equal(
      site.service.sent.filter((it) => it.includes("zone")),
      ["DELETE /zone", "PUT /zone"],
    );
  },
);

both("a plugin that was suspended for a hub's restore holds its DELETE, where another runs", async (step) => {
  const site = await siteWithService({ for: HUB_WIDGET }, obey, { hub: true });
  const { engine } = site.run;
  if (step) engine.install(site.version(() => ({}), { name: "q" }));
  const backup = { requests: [del("zone")] };
  await churn(site, 20);
  await site.put("a", { requests: [put("zone")] });
  await engine.suspend("p");
  await minutes(site, 2);
  site.replaceHub([withPlan(backup)], site.hub.get(A).metadata.uid);
  await minutes(site, 1);
  engine.install(site.current);
  await minutes(site, 1);
  assert.equal(site.service.sent, ["PUT /zone"]);
});

both("`spec.suspend` for a hub's restore costs no child, where another plugin runs", async (step) => {
  let hub = new MemoryApiServer({ name: "first" });
  const link = { server: "memory://hub", send: (r) => hub.send(r), watch: (r, l) => hub.watch(r, l), close() {} };
  const plan = (_, { read }) => ({ children: readOnHub(read, "wanted") ? [x, y] : [x] });
  const it = fleet({ v1: plan }, { scopes: { owns: [CONFIG_MAP], reads: [HUB_CONFIG_MAP] }, clusters: { hub: link } });
  for (const object of [...filler(20), inDefault("wanted")]) hub.create(object);
  const host = await it.replica(ALL, "v1");
  if (step) host.run.engine.install(definitionOf({ name: "q", for: HUB_CONFIG_MAP }, () => ({})));
  await it.put("a");
  await host.set("v1", { suspend: true });
  await minutes(it, 2);
  assert.equal([host.state().phase, it.names()], ["Suspended", ["x", "y"]], "set-up");
  const before = hub;
  hub = new MemoryApiServer({ name: "second" });
  before.endWatches();
  await minutes(it, 1);
  await host.set("v1");
  await minutes(it, 1);
  assert.equal([it.names(), host.state().reason], [["x", "y"], "DeletionsHeld"]);
});

both("a restore's hold outlasts a clean stop just after a failed write of the record", async (step) => {
  const plan = (_, { read }) => ({ children: readOnHub(read, "wanted") ? [x, y] : [x] });
  const site = await siteWithHub({ owns: [CONFIG_MAP], reads: [HUB_CONFIG_MAP] }, plan);
  for (const it of [inDefault("wanted"), ...filler(20)]) site.hub.create(it);
  site.server.create(withPlan({}));
  await site.wait(10_000);
  site.faults.failing = [{ resource: "configmaps", namespace: "kube-public", code: 500 }];
  site.replaceHub([]);
  await minutes(site, 2);
  assert.equal([site.names(CONFIG_MAP), site.held()?.length], [["x", "y"], 1], "set-up");
  site.faults.failing = [];
  if (!step) await minutes(site, 2);
  await site.restart();
  await minutes(site, 1);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("a restore's DELETE is held, where the owner has no children and first only warns", async (step) => {
  const plan = (_, { read }) => {
    const source = readOnHub(read, "source");
    if (!source) return step ? { events: WARNS.events } : { errors: ["the source is missing"] };
    return { requests: [source.data.on ? put("zone") : del("zone")] };
  };
  const site = await siteWithService({ reads: [HUB_CONFIG_MAP] }, plan, { hub: true });
  for (const it of [inDefault("source", { on: "yes" }), ...filler(20)]) site.hub.create(it);
  site.server.create(withPlan({}));
  await site.wait(10_000);
  site.replaceHub([]);
  await minutes(site, 1);
  site.hub.create(inDefault("source", { on: "" }));
  await minutes(site, 1);
  assert.equal([site.service.sent, site.held()?.length], [["PUT /zone"], 1]);
});

for (const repeatAfter of [undefined, 600])
  both(
    `a restore holds no ${repeatAfter ? "repeated " : ""}DELETE that was sent already, on a plugin's first version`,
    async (isFirst) => {
      let hub = new MemoryApiServer({ name: "first" });
      const link = { server: "memory://hub", send: (r) => hub.send(r), watch: (r, l) => hub.watch(r, l), close() {} };
      const service = outsideService();
      const plan = () => ({ children: [x], requests: [{ ...del("old"), repeatAfter }] });
      const scopes = { owns: [CONFIG_MAP], reads: [HUB_CONFIG_MAP], endpoints: API };
      const it = fleet({ v1: plan, v2: plan }, { scopes, clusters: { hub: link }, http: service.http });
      for (const object of filler(20)) hub.create(object);
      const grant = { clusters: ["hub"], endpoints: { api: { url: API[0].url, sensitive: false } } };
      const host = await it.replica(ALL, "v1", grant);
      await it.put("a");
      await minutes(it, 1);
      if (!isFirst) await host.set("v2", grant);
      await minutes(it, 1);
      assert.ok(service.sent.includes("DELETE /old") && !host.state().held, "set-up");
      const before = hub;
      hub = new MemoryApiServer({ name: "second" });
      before.endWatches();
      await minutes(it, 15);
      assert.equal(host.state().held?.examples, undefined);
    },
  );

test.run();
