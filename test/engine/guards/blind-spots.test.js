// What a rehearsal could not see stays in doubt through restarts, rollbacks and replicas that lag behind.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { LoadError } from "#host/catalog/load-error.js";
import { ALL, fleet, NONE, stopReplicas } from "./fleet.js";
import { A, cm, CONFIG_MAP, configMap, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
test.after.each(stopReplicas);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];
const ANY = { apiVersion: "*", kind: "*" };
const minutes = async (site, count) => {
  for (let turn = 0; turn < count * 2; turn++) await site.wait(30_000);
};
const source = { ...SECRET, namespace: "default", name: "source", optional: true };
const unlessDown =
  (children) =>
  (_, { read }) => ({ children: read(source).error ? [x, y] : children });
const readsSecrets = { owns: [CONFIG_MAP], reads: [SECRET] };
const DENIED = [{ resource: "secrets" }];

for (const how of ["shards", "-f"])
  both(`an unjudged delete stays held on a replica that lags behind the next version, under ${how}`, async (lags) => {
    const files = how === "-f";
    const versions = { v1: unlessDown([x, y]), v2: unlessDown([x]), v3: unlessDown([x, y]) };
    const it = fleet(versions, { sharded: !files, files, scopes: readsSecrets });
    const first = await it.replica(ALL, "v1");
    await it.put("a");
    const send = it.server.send.bind(it.server);
    let isDown = true;
    const forbidden = { status: 403, headers: {}, body: '{"kind":"Status","code":403,"message":"forbidden"}' };
    await first.stop();
    it.server.send = (request) => (isDown && /\/secrets/.test(request.path) ? forbidden : send(request));
    const isA = (key) => key.endsWith("a");
    const leader = await it.replica(files ? ALL : (key) => !isA(key), "v1", undefined, [], first.disk);
    const other = await it.replica(files ? NONE : isA, "v1");
    for (const replica of [leader, other]) await replica.set("v2");
    await minutes(it, 2);
    assert.equal([it.names(), leader.state().digest, other.state().digest], [["x", "y"], "v2", "v2"], "set-up");
    if (lags) {
      // v3 mends the fault, and one replica does not have it yet.
      const { context } = other.catalog;
      const unreachable = () => Promise.reject(new LoadError("SourceUnavailable", "the registry does not answer"));
      context.loader = { ...context.loader, fetch: unreachable, refetch: unreachable };
      await leader.set("v3");
      if (!files) await other.set("v3");
      assert.equal([leader.state().digest, other.state().digest], ["v3", "v2"], "set-up");
    }
    if (files) await leader.stop().then(() => other.acquire());
    await minutes(it, 1);
    assert.equal(it.names(), ["x", "y"], "set-up");
    isDown = false;
    await minutes(it, 5);
    assert.equal(it.names(), ["x", "y"]);
  });

const own = ({ metadata }) => [secret(`${metadata.name}-s`)];
const wildcard = (it) => (it.spec.paused ? {} : { children: it.metadata.name === "a" ? [x] : own(it) });

both("a child that a wildcard upgrade overlooked outlasts a restart", async (restarts) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, (it) => ({ children: [x, ...own(it)] }));
  await site.put("a", {});
  assert.is(await site.upgrade(site.version(wildcard, { owns: [ANY] })), undefined, "set-up");
  await minutes(site, 10);
  site.server.patch(A, { spec: { paused: true } });
  await site.put("b", {});
  await minutes(site, 1);
  if (restarts) await site.restart();
  assert.ok(site.has("a-s", SECRET), "set-up");
  site.server.patch(A, { spec: { paused: false } });
  await minutes(site, 1);
  assert.ok(site.has("a-s", SECRET), "a-s was deleted");
});

both("a child that a wildcard upgrade overlooked outlasts another shard's naming its kind", async (apart) => {
  const scopes = { owns: [CONFIG_MAP, SECRET] };
  const it = fleet({ v1: (o) => ({ children: [x, ...own(o)] }), v2: wildcard }, { sharded: true, scopes });
  const isOther = (key) => key.endsWith(apart ? "b" : "zzz");
  const replicas = [await it.replica((key) => !isOther(key), "v1"), await it.replica(isOther, "v1")];
  const has = () => Boolean(it.server.get(secret("a-s").object));
  await it.put("a");
  scopes.owns = [ANY];
  for (const replica of replicas) await replica.set("v2");
  await minutes(it, 10);
  assert.equal([has(), ...replicas.map((r) => r.state().digest)], [true, "v2", "v2"], "set-up");
  await it.put("b");
  await minutes(it, 5);
  await minutes(it, 30);
  await replicas[0].stop();
  await it.replica((key) => !isOther(key), "v2");
  await minutes(it, 5);
  assert.ok(has(), "a-s was deleted");
});

both("an upgrade in an outage, with no version to compare with, is judged after an edit", async (edits) => {
  const site = await siteOf(readsSecrets, unlessDown([x, y]));
  await site.put("a", {});
  site.faults.denied = DENIED;
  await site.restart();
  await site.wait(60_000);
  await site.run.engine.suspend("p");
  assert.is(await site.upgrade(site.version(unlessDown([x])), null), undefined, "set-up");
  await site.wait(60_000);
  await site.restart(() => {
    site.faults.denied = [];
    if (edits) site.server.patch(A, { spec: { note: "unrelated" } });
  });
  await minutes(site, 5);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

const crd = (served) => ({
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "apps.example.org" },
  spec: {
    group: "example.org",
    scope: "Namespaced",
    names: { kind: "App", plural: "apps" },
    versions: ["v1", "v2"].map((name) => ({
      name,
      served: served.includes(name),
      storage: name === "v1",
      schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
    })),
  },
});
const app = (version) => ({ apiVersion: `example.org/${version}`, kind: "App" });
for (const [how, served, next] of [
  ["no version is served", [], "v1"],
  ["the new API version is not served yet", ["v1"], "v2"],
])
  both(`an upgrade that drops a child is judged, where ${how}`, async (step) => {
    const child = { object: { ...app("v1"), metadata: { namespace: "default", name: "db" } } };
    const site = await siteOf({ owns: [CONFIG_MAP, app("v1")] }, () => ({ children: [x, child] }));
    site.server.apply(crd(["v1", "v2"]));
    await minutes(site, 1);
    await site.put("a", {});
    await minutes(site, 1);
    assert.equal(site.names(app("v1")), ["db"], "set-up");
    if (step) site.server.apply(crd(served));
    await site.restart();
    await minutes(site, 1);
    await site.upgrade(site.version(() => ({ children: [x] }), { owns: [CONFIG_MAP, app(next)] }));
    await minutes(site, 10);
    site.server.apply(crd(["v1", "v2"]));
    await minutes(site, 10);
    assert.equal(site.names(app("v1")), ["db"]);
  });

both("an unjudged delete stays held on a shard that lags behind a rollback", async (lags) => {
  const it = fleet({ v1: unlessDown([x, y]), v2: unlessDown([x]) }, { sharded: true, scopes: readsSecrets });
  const first = await it.replica(ALL, "v1");
  await it.put("a");
  await first.stop();
  const send = it.server.send.bind(it.server);
  let isDown = true;
  const forbidden = { status: 403, headers: {}, body: '{"kind":"Status","code":403,"message":"forbidden"}' };
  it.server.send = (request) => (isDown && /\/secrets/.test(request.path) ? forbidden : send(request));
  const isA = (key) => key.endsWith("a");
  const [leader, other] = [await it.replica((key) => !isA(key), "v1"), await it.replica(isA, "v1")];
  for (const replica of [leader, other]) await replica.set("v2");
  await minutes(it, 2);
  if (lags) await leader.set("v1");
  await minutes(it, 1);
  assert.equal([it.names(), leader.state().digest], [["x", "y"], lags ? "v1" : "v2"], "set-up");
  isDown = false;
  await minutes(it, 5);
  assert.equal(it.names(), ["x", "y"]);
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

for (const how of ["came late", "could not be rehearsed"])
  both(`a DELETE to an endpoint's new address is held, for an object that ${how}`, async (wasSent) => {
    const sent = [];
    const http = async ({ url, method }) => {
      sent.push(`${method} ${url.port}${url.pathname}`);
      return { status: 204, headers: {}, body: Buffer.of() };
    };
    const at = (port) => [{ name: "api", methods: ["DELETE"], url: `http://127.0.0.1:${port}`, sensitive: false }];
    // In the control the two versions' requests differ in their path too.
    const version =
      (suffix) =>
      ({ metadata: { name } }, { read }) => {
        const { error } = read(source);
        if (error) return { errors: [error] };
        return { requests: [{ name: "purge", endpoint: "api", method: "DELETE", path: `/${name}${suffix}` }] };
      };
    const site = await siteOf({ endpoints: at(1), reads: [SECRET] }, version(wasSent ? "" : "-old"), { http });
    const next = site.version(version(""), { endpoints: at(2) });
    if (how === "came late") {
      await site.put("a", {});
      await site.upgradeWithLate(next, () => site.put("b", {}).then(() => minutes(site, 1)));
    } else {
      await site.put("b", {});
      await minutes(site, 1);
      await site.restart(() => void (site.faults.denied = [{ resource: "secrets" }]));
      await minutes(site, 1);
      assert.is(await site.upgrade(next), undefined, "set-up");
      assert.is(await site.upgrade(site.version(version(""), { endpoints: at(2) })), undefined, "a further upgrade");
      site.faults.denied = [];
    }
    await minutes(site, 6);
    assert.not.ok(sent.includes("DELETE 2/b"), `sent: ${sent}; held: ${site.held()}`);
    assert.is(site.held()?.length, 1);
  });

both("an upgrade is judged for a paused owner, where the rehearsal's GET of it fails", async (step) => {
  const scopes = { for: { ...WIDGET, labelSelector: "!paused" }, owns: [CONFIG_MAP] };
  const site = await siteOf(scopes, () => ({ children: [x, y] }));
  await site.put("a", {});
  site.server.patch(A, { metadata: { labels: { paused: "yes" } } });
  await site.wait(2000);
  if (step) site.failGet = /widgets\/a$/;
  const held = await site.upgrade(site.version(() => ({ children: [x] })));
  site.failGet = undefined;
  await minutes(site, 10);
  assert.ok(site.has("y"), "set-up");
  site.server.patch(A, { metadata: { labels: { paused: null } } });
  await site.wait(10_000);
  assert.ok(site.has("y"), `y was deleted; upgrade held: ${Boolean(held)}`);
});

test.run();
