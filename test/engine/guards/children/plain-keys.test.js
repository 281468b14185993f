// A Secret's ordinary keys are not taken for generated ones: they change and go, with no Warning and no extra write.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { systemClock } from "#host/base/clock.js";
import { definePlugin } from "#host/catalog/definition.js";
import { createInlineSandbox } from "#host/sandbox/inline.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { bundled } from "../../../plugins/support/call.js";
import { CLUSTER_NAME, MANIFEST_WORK } from "../../../plugins/support/ocm.js";
import { startEngine } from "../../../support/engine.js";
import { x } from "../objects.js";
import { A, CONFIG_MAP, obey, SECRET, secret, siteOf, stopAll, withControl } from "../site.js";
import { minutes } from "../steps.js";

const runs = [];
test.after.each(() => Promise.all([stopAll(), ...runs.splice(0).map((it) => it.stop())]));

const both = withControl(test);

const owns = [SECRET, CONFIG_MAP];
const S = secret("s").object;
const withData = (stringData, options) => ({ object: { ...S, stringData }, ...options });
const dataOn = (server) => Object.fromEntries(Object.entries(server.get(S).data).map(([k, v]) => [k, atob(v)]));
const warnings = (site, name) => site.run.last(name).events.map(({ message }) => message);

async function agent() {
  const clock = systemClock;
  const hub = new MemoryApiServer({
    name: "hub",
    clock,
    kinds: [{ ...MANIFEST_WORK, namespaced: true, status: true }],
  });
  hub.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: CLUSTER_NAME } });
  const server = new MemoryApiServer({ clock });
  const faults = new FaultyTransport(server);
  const run = await startEngine(faults, { clusters: { hub }, namespace: "kube-public" });
  runs.push(run);
  const spec = { config: { clusterName: CLUSTER_NAME }, clusters: ["hub"], limits: { time: "20s" } };
  run.engine.install(
    await definePlugin({ name: "w", bytes: bundled("manifest-work"), ...spec }, createInlineSandbox()),
  );
  await run.settled();
  const work = (name) => ({ ...MANIFEST_WORK, metadata: { namespace: CLUSTER_NAME, name } });
  const put = (name, manifests, rest) => (
    hub.apply({ ...work(name), spec: { workload: { manifests }, ...rest } }),
    run.settled()
  );
  return { server, faults, run, put, remove: (name) => (hub.delete(work(name)), run.settled()) };
}
const config = (resource, name, updateStrategy) => ({
  manifestConfigs: [{ resourceIdentifier: { resource, namespace: "default", name }, updateStrategy }],
});
const ignoring = (resource, name, ignores) =>
  config(resource, name, {
    type: "ServerSideApply",
    serverSideApply: {
      force: true,
      ignoreFields: ignores ? [{ condition: "OnSpokePresent", jsonPaths: [".metadata.labels.team"] }] : [],
    },
  });

both("manifest-work writes an edited manifest that has ignoreFields once", async (ignores) => {
  const { run, put } = await agent();
  const at = (a) => [{ ...x.object, data: { a } }];
  for (const a of ["1", "2"]) await put("a", at(a), ignoring("configmaps", "x", ignores));
  run.clear();
  await put("a", at("3"), ignoring("configmaps", "x", ignores));
  assert.equal(
    run.writes().flatMap(({ action, target }) => (target.name === "x" ? action : [])),
    ["update"],
  );
});

const orphan = { onRemoval: "orphan" };
both("a plain Secret that was released and listed again loses a key that its plan drops", async (releases) => {
  const site = await siteOf({ owns }, obey);
  const full = withData({ user: "u", revoked: "r" }, orphan);
  await site.put("a", { children: [full] });
  if (releases) await site.put("a", { children: [] });
  await site.put("a", { children: [full] });
  await site.put("a", { children: [withData({ user: "u" }, orphan)] });
  await site.restart();
  assert.equal([dataOn(site.server), warnings(site, "a")], [{ user: "u" }, []]);
});

both("another writer's key in a Secret that is listed again gives no Warning", async (releases) => {
  const site = await siteOf({ owns }, obey);
  const plan = { children: [withData({ user: "u" }, orphan)] };
  await site.put("a", plan);
  site.server.patch(S, { data: { "ca.crt": btoa("ca") } });
  if (releases) await site.put("a", { children: [] });
  await site.put("a", plan);
  await site.restart();
  assert.equal(warnings(site, "a"), []);
});

async function sharedByThree(createOnly) {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [withData({ a: "1" }, { shared: true, createOnly })] });
  for (const name of ["b", "c"]) await site.put(name, { children: [withData({ [name]: "1" }, { shared: true })] });
  site.server.delete(A);
  await site.wait(5000);
  return site;
}
both("an owner of a shared Secret can change its key once a createOnly owner has gone", async (createOnly) => {
  const site = await sharedByThree(createOnly);
  await site.put("c", { children: [withData({ c: "2" }, { shared: true })] });
  await minutes(site, 30);
  assert.is(dataOn(site.server).c, "2", JSON.stringify([site.run.last("c").errors, warnings(site, "b")]));
});
both("the other owners get no Warning once a createOnly owner has gone", async (createOnly) => {
  const site = await sharedByThree(createOnly);
  await site.restart();
  assert.equal([warnings(site, "b"), warnings(site, "c")], [[], []]);
});
both("one of five createOnly owners leaves a shared Secret with one write", async (leavesData) => {
  const site = await siteOf({ owns }, obey);
  const child = { ...(leavesData ? withData({ k: "1" }) : x), shared: true, createOnly: true };
  for (const name of "abcde") await site.put(name, { children: [child] });
  site.run.clear();
  site.server.delete(A);
  await site.wait(5000);
  assert.equal(
    site.run.writes().map(({ action }) => action),
    ["release"],
  );
});

both("0.2's Secret that became createOnly stays, though a plan has repeated it", async (wasPlain) => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [x, withData({ key: "k" }, { createOnly: true })] });
  await site.restart(() => {
    const { metadata } = site.server.get(S);
    const [[name, text]] = Object.entries(metadata.annotations);
    // 0.2 left the last hash in the mark of a child that became createOnly.
    const old = {
      key: undefined,
      retain: undefined,
      kind: undefined,
      epoch: undefined,
      hash: wasPlain ? "0123456789abcdef0123" : undefined,
    };
    site.server.patch(S, {
      metadata: { annotations: { [name]: JSON.stringify({ ...JSON.parse(text), ...old, uid: metadata.uid }) } },
    });
  });
  assert.equal(site.run.writes(), [], "set-up");
  await site.put("a", { children: [x, withData({ key: "k" })] });
  await site.put("a", { children: [x] });
  assert.equal(site.names(SECRET), ["s"]);
});

const ORPHANS = { deleteOption: { propagationPolicy: "Orphan" } };
both("manifest-work removes a key from an orphaned Secret that has ignoreFields", async (ignores) => {
  const { server, put } = await agent();
  const options = { ...ignoring("secrets", "s", ignores), ...ORPHANS };
  await put("a", [withData({ user: "u", revoked: "r" }).object], options);
  await put("a", [withData({ user: "u" }).object], options);
  assert.equal(dataOn(server), { user: "u" });
});

both("the last owner of a shared Secret can drop its own key once a createOnly owner has gone", async (createOnly) => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [withData({ a: "1" }, { shared: true, createOnly })] });
  await site.put("b", { children: [withData({ b: "1", revoked: "r" }, { shared: true })] });
  site.server.delete(A);
  await site.wait(5000);
  await site.put("b", { children: [withData({ b: "1" }, { shared: true })] });
  assert.is(dataOn(site.server).revoked, undefined);
});

for (const [what, child, keepsHash] of [
  ["plain", withData({ k: "1" })],
  ["generated", withData({ k: "1" }, { generate: { p: {} } })],
  ["createOnly", withData({ k: "1" }, { createOnly: true })],
  ["createOnly with a hash", withData({ k: "1" }, { createOnly: true }), true],
  ["createOnlyPaths", withData({ k: "1", l: "2" }, { createOnlyPaths: [".data.k"] })],
  ["shared", withData({ k: "1" }, { shared: true, createOnlyPaths: [".data"] })],
  ["orphan", withData({ k: "1" }, orphan)],
])
  for (const release of ["0.1", "0.2"])
    test(`${release}'s ${what} Secret is not rewritten`, async () => {
      const site = await siteOf({ owns }, obey);
      await site.put("a", { children: [child] });
      await site.restart(() => {
        const { metadata } = site.server.get(S);
        const [[name, text]] = Object.entries(metadata.annotations);
        const { key, retain, epoch, kind, host, ...mark } = JSON.parse(text);
        if (release === "0.2")
          Object.assign(mark, { host, uid: metadata.uid, kind: mark.referenced ? undefined : kind });
        if (keepsHash) mark.hash = "0123456789abcdef0123";
        const manager = metadata.managedFields.find((it) => it.manager.includes(":child:")).manager;
        site.server.patch(
          S,
          { metadata: { annotations: { [name]: JSON.stringify(mark) } } },
          { manager, fieldManager: manager },
        );
      });
      await site.wait(60_000);
      const first = site.run.writes();
      await site.restart();
      assert.equal([first, site.run.writes(), warnings(site, "a")], [[], [], []]);
    });

test.run();
