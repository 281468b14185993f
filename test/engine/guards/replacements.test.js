// Replacements that are put off, and outages that outlast an upgrade.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { definitionOf } from "../../support/engine.js";
import { cm, CONFIG_MAP, configMap, obey, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const [x, y, z] = ["x", "y", "z"].map((name) => cm(name, "default"));

async function withService(reconcile, scopes) {
  const service = { down: () => false, deleted: [] };
  const http = async ({ url, method }) => {
    const code = service.down(url.pathname + url.search);
    if (!code && method === "DELETE") service.deleted.push(url.pathname);
    return { status: code === true ? 503 : code || 200, headers: {}, body: Buffer.from("{}") };
  };
  const endpoints = [{ name: "api", methods: ["GET", "DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
  const site = await siteOf({ endpoints, owns: [CONFIG_MAP], ...scopes }, reconcile, { http });
  return Object.assign(site, { service });
}
const isUp = (read, path = "/state") =>
  read({ http: { endpoint: "api", path, maxAge: 30 }, optional: true }).status === 200;
const pass = async (site, minutes) => {
  for (let i = 0; i < minutes; i++) await site.wait(60_000);
};

both("the old child waits, where the plan only keeps its refused replacement during an outage", async (step) => {
  const site = await withService((it, { read }) => ({
    children: obey(it).children.map((child) => (isUp(read) ? child : { ...child, keep: true })),
  }));
  await site.put("a", { children: [x] });
  site.faults.failing = [{ verb: "create", name: "y", code: 403 }];
  await site.put("a", { children: [y] });
  assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
  site.service.down = () => step;
  await pass(site, 6);
  assert.equal(site.names(CONFIG_MAP), ["x"], "x was deleted, and y does not exist");
});

both("an upgrade in an outage is judged for a child that was made during the outage", async (step) => {
  const site = await withService((it, { read }) => (isUp(read), obey(it)));
  await site.put("a", { children: [x, y] });
  site.service.down = () => true;
  await pass(site, 6);
  const next = (it, { read }) => (isUp(read) ? { children: [x] } : obey(it));
  assert.not(await site.upgrade(site.version(next)), "set-up");
  await pass(site, step ? 10 : 2);
  await site.put("a", { children: [x, y, z] });
  assert.ok(site.has("z"), "set-up");
  site.service.down = () => false;
  await pass(site, 10);
  assert.ok(site.has("y"), "set-up");
  assert.ok(site.has("z"), `z was deleted; held: ${site.held()}`);
});

both("an upgrade is judged when one read recovers and the next, of the same path, fails", async (step) => {
  const [first, second] = step ? ["/state?of=y", "/state?of=z"] : ["/state/y", "/state/z"];
  const site = await withService(() => ({ children: [x, y] }));
  await site.put("a", {});
  site.service.down = () => true;
  const next = (_, { read }) => {
    if (!isUp(read, first)) return { children: [x, y] };
    isUp(read, second);
    return { children: [x] };
  };
  assert.not(await site.upgrade(site.version(next)), "set-up");
  await pass(site, 1);
  await site.restart();
  site.service.down = (path) => path === second;
  await pass(site, 10);
  assert.ok(site.has("y"), `y was deleted; held: ${site.held()}`);
});

both("the old child waits, where `deletes` names it and what stands in its replacement's way", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP], deletes: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [x] });
  site.server.create(configMap("y", { theirs: "1" }, { namespace: "default" }));
  site.faults.failing = [{ verb: "delete", name: "y", code: 403 }];
  const named = ({ object }) => ({
    target: {
      ...CONFIG_MAP,
      namespace: "default",
      name: object.metadata.name,
      uid: site.server.get(object).metadata.uid,
    },
  });
  await site.put("a", { children: [y], deletes: step ? [named(y), named(x)] : [named(y)] });
  await pass(site, 1);
  assert.equal(site.server.get(y.object).data, { theirs: "1" }, "set-up");
  assert.ok(site.has("x"), "x was deleted, and y is still not the owner's");
});

both("a plugin does not take another plugin's restored child of the same owner", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  const q = definitionOf({ name: "q", for: WIDGET, owns: [CONFIG_MAP] }, () => ({
    children: [{ object: configMap("x", { of: "q" }, { namespace: "default" }) }],
  }));
  site.run.engine.install(q);
  await site.put("a", { children: [] });
  await site.put("a", { children: [x] });
  assert.equal(site.server.get(x.object).data, { of: "q" }, "set-up");
  await site.wait(60_000);
  await site.restart(() => {
    const {
      metadata: { uid, resourceVersion, managedFields, creationTimestamp, ownerReferences, ...metadata },
      ...rest
    } = site.server.get(x.object);
    site.server.delete({ ...CONFIG_MAP, namespace: "default", name: "x" });
    site.server.create({ ...rest, metadata: { ...metadata, ...(step && { ownerReferences }) } });
  });
  site.run.engine.install(q);
  await pass(site, 2);
  const { data, metadata } = site.server.get(x.object);
  const plugins = Object.values(metadata.annotations).map((it) => JSON.parse(it).plugin);
  assert.equal([data, plugins], [{ of: "q" }, ["q"]]);
});

test.run();
