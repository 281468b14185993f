// Owners on a hub, whose end the host must not take for granted, and must not miss.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf, startEngine } from "../../support/engine.js";
import { pass } from "../../support/time.js";
import { A, cm, CONFIG_MAP, configMap, obey, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const hubWidgets = { ...WIDGET, cluster: "hub" };
const label = (server, labels) => server.patch(A, { metadata: { labels } });

for (const leaves of [false, true])
  test(`a rebuilt hub is held, where the owner ${leaves ? "left" : "is in"} another plugin's selector`, async () => {
    const site = await siteOf({ for: hubWidgets, owns: [CONFIG_MAP] }, obey, { hub: true });
    const other = { name: "q", for: { ...hubWidgets, labelSelector: "!paused" }, owns: [SECRET] };
    site.run.engine.install(definitionOf(other, () => ({ children: [] })));
    await site.put("a", { children: [cm("x", "default")] });
    label(site.hub, leaves ? { paused: "yes" } : { other: "yes" });
    await site.wait(600_000);
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
    site.replaceHub();
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]]);
  });

for (const leaves of [false, true])
  test(`a hold outlasts a failover, where the owner ${leaves ? "had left" : "was in"} for`, async () => {
    const scopes = { for: { ...hubWidgets, labelSelector: "!paused" }, owns: [CONFIG_MAP] };
    const site = await siteOf(scopes, obey, { hub: true });
    let leads = false;
    const hub = new FaultyTransport({
      server: "memory://hub",
      send: (request) => site.hub.send(request),
      watch: (request, listener) => site.hub.watch(request, listener),
      close() {},
    });
    hub.denied = [{ resource: "namespaces" }];
    const home = {
      server: site.faults.server,
      send: (it) => site.faults.send(it),
      watch: (it, to) => site.faults.watch(it, to),
      close() {},
    };
    const options = {
      clock: site.clock,
      namespace: "kube-public",
      clusters: { hub },
      assignment: { isAssigned: () => leads },
    };
    const standby = await startEngine(home, options);
    standby.engine.install(site.current);
    await standby.settled();
    await site.put("a", { children: [cm("x", "default")] });
    if (leaves) label(site.hub, { paused: "yes" });
    await site.wait(60_000);
    site.replaceHub();
    await site.wait(60_000);
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]], "set-up");
    await site.run.stop();
    [site.run, leads] = [standby, true];
    await standby.engine.onAcquired();
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

for (const how of ["nothing else happens", "the first delete fails and the host restarts"])
  test(`a hub owner with a finalizer needs no approval, where ${how}`, async () => {
    const site = await siteOf({ for: hubWidgets, owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, obey, {
      hub: true,
    });
    await site.put("a", { children: [cm("x", "default")] });
    await site.run.stop();
    site.hub.delete(A);
    if (!how.startsWith("nothing")) site.faults.failing = [{ verb: "delete", resource: "configmaps" }];
    await site.start();
    await site.wait(1000);
    await site.run.stop();
    site.faults.failing = [];
    await site.start();
    await site.wait(60_000);
    assert.equal([site.hub.list(WIDGET), site.names(CONFIG_MAP), site.held()], [[], [], undefined]);
  });

for (const last of ["lists them", "is {}"])
  test(`a hub owner with a finalizer needs no approval, where its last plan ${last}`, async () => {
    const plan = ({ metadata }) =>
      metadata.deletionTimestamp && last === "is {}" ? {} : { children: [cm("x", "default")] };
    const site = await siteOf({ for: hubWidgets, owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, plan, {
      hub: true,
    });
    await site.put("a", {});
    site.faults.failing = [{ verb: "delete", resource: "configmaps" }];
    site.hub.delete(A);
    await site.wait(1000);
    await site.run.stop();
    site.faults.failing = [];
    await site.start();
    await site.wait(60_000);
    assert.equal([site.hub.list(WIDGET), site.names(CONFIG_MAP), site.held()], [[], [], undefined]);
  });

const withPlan = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });
const onHub = { for: hubWidgets, reads: [{ ...CONFIG_MAP, cluster: "hub" }], owns: [CONFIG_MAP] };

for (const second of ["works", "has a typing error"])
  test(`a hub owner that is replaced and then deleted needs no approval, where the second ${second}`, async () => {
    const site = await siteOf({ for: hubWidgets, owns: [CONFIG_MAP] }, obey, { hub: true });
    const good = { children: [cm("x", "default")] };
    await site.put("a", good);
    site.hub.delete(A);
    site.hub.create(withPlan(second === "works" ? good : { errors: ["bad spec"] }));
    await site.wait(60_000);
    site.hub.delete(A);
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [[], undefined]);
  });

for (const fails of [false, true])
  test(`a change of labels is no end, where the hub ${fails ? "fails to confirm it" : "confirms it"} and is rebuilt`, async () => {
    const site = await siteOf({ for: { ...hubWidgets, labelSelector: "!paused" }, owns: [CONFIG_MAP] }, obey, {
      hub: true,
    });
    await site.put("a", { children: [cm("x", "default")] });
    const send = site.hub.send.bind(site.hub);
    site.hub.send = async (request) =>
      fails && request.path.includes("/widgets/a")
        ? { status: 500, headers: {}, body: '{"kind":"Status","code":500,"message":"etcd timed out"}' }
        : send(request);
    site.hub.patch(A, { metadata: { labels: { paused: "yes" } } });
    for (let i = 0; i < 30; i++) await pass(site.clock, 1000);
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
    site.replaceHub();
    for (let i = 0; i < 30; i++) await pass(site.clock, 20_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]]);
  });

for (const [home, ahead] of [
  [false, false],
  [true, false],
  [false, true],
])
  for (const late of ["nothing", "configmaps", "widgets"])
    test(`a rebuilt hub is held, where the watch of ${late} comes back last, for an owner ${home ? "at home" : "on it"}${ahead ? ", and its versions are higher" : ""}`, async () => {
      const plan = (_, { read }) => {
        const { items } = read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "more" });
        if (home) read({ ...hubWidgets, namespace: "default" });
        return { children: items.length > 0 ? [cm("x", "default"), cm("y", "default")] : [cm("x", "default")] };
      };
      const scopes = home ? { ...onHub, for: WIDGET, reads: [...onHub.reads, hubWidgets] } : onHub;
      const site = await siteOf(scopes, plan, { hub: true });
      await site.run.stop();
      const first = site.hub;
      const watches = [];
      const watch = first.watch.bind(first);
      first.watch = (request, listener) =>
        new Promise((resolve, reject) => {
          let isCut = false;
          watch(request, { opened: () => listener.opened(), line: (it) => isCut || listener.line(it) }).then(
            resolve,
            reject,
          );
          watches.push({ request, cut: () => ((isCut = true), resolve({ status: 200, headers: {}, body: "" })) });
        });
      first.create(configMap("more", {}, { namespace: "default" }));
      for (let i = 0; i < 10; i++) first.create(configMap(`c${i}`, {}, { namespace: "default" }));
      first.create(withPlan({}));
      if (home) site.server.create(withPlan({}));
      await site.start();
      await site.wait(5_000);
      assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
      site.hub = new MemoryApiServer({ name: "second", clock: site.clock, kinds: [{ ...WIDGET, namespaced: true }] });
      site.hub.create(withPlan({}));
      for (let i = 0; ahead && i < 50; i++) site.hub.create(configMap(`d${i}`, {}, { namespace: "default" }));
      for (const { request, cut } of [...watches]) if (!request.path.includes(late)) cut();
      for (let i = 0; i < 10; i++) await pass(site.clock, 1000);
      first.endWatches();
      await site.wait(30_000);
      assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
    });

for (const extra of [0, 50])
  test(`a swapped hub is held under a running host, where its versions are ${extra ? "higher" : "lower"}`, async () => {
    const plan = (_, { read }) => {
      const { items } = read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "more" });
      return { children: items.length > 0 ? [cm("x", "default"), cm("y", "default")] : [cm("x", "default")] };
    };
    const site = await siteOf(onHub, plan, { hub: true });
    const others = (count) => Array.from({ length: count }, (_, i) => configMap(`n${i}`, {}, { namespace: "default" }));
    for (const it of [configMap("more", {}, { namespace: "default" }), ...others(10)]) site.hub.create(it);
    await site.put("a", {});
    await site.wait(60_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    const firstUid = site.hub.get(A).metadata.uid;
    site.replaceHub([withPlan({}), ...others(extra)]);
    assert.is.not(site.hub.get(A).metadata.uid, firstUid, "set-up");
    await site.wait(30_000);
    await site.wait(30_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
  });

test.run();
