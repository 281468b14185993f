// Owners on a hub, whose end the host must not take for granted, and must not miss.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf, startEngine } from "../../support/engine.js";
import { cm, CONFIG_MAP, obey, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const A = { ...WIDGET, metadata: { namespace: "default", name: "a" } };
const hubWidgets = { ...WIDGET, cluster: "hub" };
const label = (server, labels) => server.patch(A, { metadata: { labels } });
function replaceHub(site, objects = []) {
  const before = site.hub;
  site.hub = new MemoryApiServer({ name: "second", clock: site.clock, kinds: [{ ...WIDGET, namespaced: true }] });
  for (const object of objects) site.hub.create(object);
  before.endWatches();
}

for (const leaves of [false, true])
  test(`a rebuilt hub is held, where the owner ${leaves ? "left" : "is in"} another plugin's selector`, async () => {
    const site = await siteOf({ for: hubWidgets, owns: [CONFIG_MAP] }, obey, { hub: true });
    const other = { name: "q", for: { ...hubWidgets, labelSelector: "!paused" }, owns: [SECRET] };
    site.run.engine.install(definitionOf(other, () => ({ children: [] })));
    await site.put("a", { children: [cm("x", "default")] });
    label(site.hub, leaves ? { paused: "yes" } : { other: "yes" });
    await site.wait(600_000);
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
    replaceHub(site);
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
    replaceHub(site);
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

test.run();
