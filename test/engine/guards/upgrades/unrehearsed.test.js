// An object that a rehearsal could not plan is judged later: it was paused, had errors or returned early.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { flag, hasFlag, kids, refTo, UNLESS_PAUSED, x, y, z } from "../objects.js";
import {
  A,
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  configMap,
  NAMESPACE,
  obey,
  SECRET,
  siteOf,
  stopAll,
  TENANT,
  WIDGET,
  withControl,
} from "../site.js";
import { label, minutes, raiseFlag } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);
const scopes = { owns: [CONFIG_MAP], reads: [CONFIG_MAP, SECRET] };

test("an upgrade's delete is held for an owner that was paused during the rehearsal", async () => {
  const site = await siteOf({ for: UNLESS_PAUSED, owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [cm("x")] });
  label(site.server, "a", { paused: "yes" });
  await site.wait(1000);
  assert.is(await site.upgrade(site.version(() => ({ children: [] }))), undefined, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
  label(site.server, "a", { paused: null });
  await site.wait(1000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

both("an upgrade is judged for a paused owner, where the rehearsal's GET of it fails", async (step) => {
  const scopes = { for: UNLESS_PAUSED, owns: [CONFIG_MAP] };
  const site = await siteOf(scopes, () => ({ children: [x, y] }));
  await site.put("a", {});
  label(site.server, "a", { paused: "yes" });
  await site.wait(2000);
  if (step) site.failGet = /widgets\/a$/;
  const held = await site.upgrade(site.version(() => ({ children: [x] })));
  site.failGet = undefined;
  await minutes(site, 10);
  assert.ok(site.has("y"), "set-up");
  label(site.server, "a", { paused: null });
  await site.wait(10_000);
  assert.ok(site.has("y"), `y was deleted; upgrade held: ${Boolean(held)}`);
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

test("a version for an API version that is not served yet is judged, with no version to compare with", async () => {
  const version = (name) => ({
    name,
    served: true,
    storage: name === "v1",
    schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
  });
  const crd = (...versions) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "apps.example.org" },
    spec: {
      group: "example.org",
      scope: "Namespaced",
      names: { kind: "App", plural: "apps" },
      versions: versions.map(version),
    },
  });
  const app = (it) => ({ apiVersion: `example.org/${it}`, kind: "App" });
  const site = await siteOf(scopes, () => ({}));
  await site.upgrade(site.version(kids("x"), { for: app("v1"), crds: [crd("v1")] }));
  await site.wait(5000);
  await site.put("a", {}, app("v1"));
  await site.wait(5000);
  assert.equal(site.names(CONFIG_MAP), ["a-x"], "set-up");
  await site.run.engine.suspend("p");
  await site.upgrade(
    site.version(() => ({ children: [] }), { for: app("v2"), crds: [crd("v1", "v2")] }),
    null,
  );
  await site.wait(60_000);
  assert.ok(site.has("a-x"), "a-x was deleted with no approval");
});

test("an upgrade whose first plans have no `children` is judged later", async () => {
  const site = await siteOf(scopes, kids("x"));
  await site.put("a", {});
  await site.upgrade(site.version((_, { read }) => (hasFlag(read) ? { children: [] } : { requeueAfter: 30 })));
  await raiseFlag(site);
  assert.ok(site.has("a-x"), "a-x was deleted with no approval");
});

test("an upgrade that deletes is judged when its role comes after it", async () => {
  const serviceAccount = { namespace: "default", name: "janitor" };
  const site = await siteOf({ deletes: [WIDGET], serviceAccount }, () => ({}));
  for (const name of ["a", "b"]) await site.put(name, {});
  site.faults.denied = [{ verb: "delete", resource: "widgets" }];
  const all = ({ metadata: { name } }) => ({ deletes: [{ target: { ...WIDGET, name } }] });
  assert.is(await site.upgrade(site.version(all)), undefined, "set-up");
  site.faults.denied = [];
  await minutes(site, 12);
  assert.equal(site.names(WIDGET), ["a", "b"]);
});

test("a delete that no rehearsal saw is held, though it first waits for its replacement", async () => {
  const site = await siteOf(scopes, kids("x"));
  await site.put("a", {});
  await site.upgrade(site.version((object, { read }) => (hasFlag(read) ? kids("y")(object) : { errors: ["not yet"] })));
  site.faults.failing = [{ resource: "configmaps", name: "a-y", code: 400, times: 1 }];
  await raiseFlag(site);
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["a-x", "a-y"], ["ConfigMap (v1) default/a-x"]]);
});

test("the host's own finalizer is no edit of an unrehearsed ConfigMap", async () => {
  const owners = { ...CONFIG_MAP, labelSelector: "parent" };
  const site = await siteOf({ ...scopes, for: owners }, kids("x"));
  site.server.create(configMap("a", {}, { namespace: "default", labels: { parent: "yes" } }));
  await site.run.settled();
  const next = (_, { read }) => (hasFlag(read) ? { children: [] } : { children: [], errors: ["not yet"] });
  await site.upgrade(site.version(next, { finalizer: "example.com/tidy" }));
  await raiseFlag(site);
  assert.ok(site.has("a-x"), "a-x was deleted with no approval");
});

for (const how of ["none", "patch"])
  test(`the plugin's own write is no edit of an unrehearsed owner: ${how}`, async () => {
    const scopes = { for: TENANT, owns: [CONFIG_MAP], reads: [SECRET], patches: [TENANT] };
    const site = await siteOf(scopes, () => ({ children: [x, y] }));
    await site.put("a", {}, TENANT);
    const own = {
      patch: { patches: [{ target: { ...TENANT, name: "a" }, type: "merge", body: { spec: { size: "small" } } }] },
    }[how];
    const next = (_, { read }) => (hasFlag(read, "up") ? { children: [x] } : { errors: ["down"], ...own });
    assert.is(await site.upgrade(site.version(next)), undefined, "set-up");
    await site.wait(5_000);
    site.server.create(flag("up"));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

test("an unrehearsed upgrade is held that drops a child once it has written its status", async () => {
  let down = false;
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [cm("x"), cm("y")] }));
  await site.put("a", {});
  down = true;
  const v2 = ({ status }) =>
    down
      ? { errors: ["down"], requeueAfter: 10 }
      : { children: status?.v ? [cm("x")] : [cm("x"), cm("y")], status: { v: 2 } };
  assert.is(await site.upgrade(site.version(v2)), undefined, "set-up");
  down = false;
  await site.wait(120_000);
  assert.ok(site.server.list(WIDGET)[0].status, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

for (const lands of [false, true])
  test(`the plugin's own patch is no edit of an unrehearsed owner, where ${lands ? "its reply is lost" : "it is answered"}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET], patches: [WIDGET] }, () => ({
      children: [cm("x")],
    }));
    await site.put("a", {});
    if (lands) site.faults.failing = [{ verb: "update", resource: "widgets", code: 500, lands: true, times: 1 }];
    const patches = [{ target: { ...WIDGET, name: "a" }, type: "merge", body: { spec: { size: 1 } } }];
    await site.upgrade(site.version((_, { read }) => (hasFlag(read) ? { children: [] } : { patches })));
    await site.wait(5000);
    assert.is(site.server.get(A).spec.size, 1, "set-up");
    site.server.create(flag());
    await site.wait(5000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

for (const meanwhile of ["errors", "keep"])
  test(`an upgrade is judged later, where its rehearsal meets an outage with ${meanwhile}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, () => ({ children: [cm("x"), cm("y")] }));
    await site.put("a", {});
    const down =
      meanwhile === "keep" ? { children: ["x", "y"].map((it) => ({ ...cm(it), keep: true })) } : { errors: ["down"] };
    await site.upgrade(site.version((_, { read }) => (hasFlag(read, "up") ? { children: [cm("x")] } : down)));
    site.server.create(flag("up"));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const [how, early] of Object.entries({
  "errors (control)": { errors: ["down"] },
  "only a status": { status: { phase: "Waiting" } },
  "keep and a Warning": { children: [{ ...x, keep: true }], events: [{ type: "Warning", reason: "NoSource" }] },
  "a Warning": { events: [{ type: "Warning", reason: "NoSource" }], requeueAfter: 30 },
}))
  test(`an upgrade's delete by name is held, where the rehearsal meets an outage with ${how}`, async () => {
    const version =
      (deletes) =>
      (_, { read }) => {
        if (!hasFlag(read, "up")) return early;
        const [found] = read({ ...CLAIM, namespace: "default", name: "data" }).items;
        return {
          children: [x],
          deletes: deletes && found ? [{ target: { ...CLAIM, namespace: "default", name: "data" } }] : [],
        };
      };
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET, CLAIM], deletes: [CLAIM] }, version(false));
    for (const it of [flag("up"), claim("data", "default").object]) site.server.create(it);
    await site.put("a", {});
    site.server.delete(flag("up"));
    await site.wait(5_000);
    await site.upgrade(site.version(version(true)));
    await site.wait(5_000);
    site.server.create(flag("up"));
    await site.wait(60_000);
    assert.equal(site.names(CLAIM), ["data"]);
  });

test("an upgrade that drops a child is held, where the rehearsal meets an outage with keep", async () => {
  const version =
    (all) =>
    (_, { read }) =>
      hasFlag(read, "up")
        ? { children: all ? [x, y] : [x] }
        : { children: [x, y].map((it) => ({ ...it, keep: true })) };
  const site = await siteOf({ owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET], reads: [SECRET] }, version(true));
  site.server.create(flag("up"));
  await site.put("a", {});
  site.server.delete(flag("up"));
  await site.wait(5_000);
  await site.upgrade(site.version(version(false)));
  site.server.create(flag("up"));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("a rollback during an outage is judged, where the version in between made a child", async (rollsBack) => {
  const first = (_, { read }) => (hasFlag(read) ? { children: [x] } : { errors: ["down"] });
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], reads: [CONFIG_MAP, SECRET] }, first);
  const one = site.current;
  await raiseFlag(site);
  await site.put("a", {});
  await site.upgrade(site.version(() => ({ children: [x, z], errors: ["one part fails"] })));
  assert.ok(site.has("z"), "set-up");
  site.server.delete(refTo(SECRET, "flag", "kube-system"));
  await site.wait(5000);
  assert.is(await site.upgrade(site.version(first, rollsBack ? { digest: one.digest } : {})), undefined, "set-up");
  await raiseFlag(site);
  assert.ok(site.has("z"), "z was deleted with no approval");
  assert.is(site.held()?.length, 1);
});

test.run();
