import { test } from "uvu";
import * as assert from "uvu/assert";
import { pass } from "../../support/time.js";
import { cm, CONFIG_MAP, configMap, obey, SECRET, siteOf, stopAll, WARNS, WIDGET } from "./site.js";

test.after.each(stopAll);
const scopes = { owns: [CONFIG_MAP], reads: [CONFIG_MAP, SECRET] };
const named =
  (suffix) =>
  ({ metadata }) => ({ children: [cm(`${metadata.name}-${suffix}`)] });
const flag = { ...SECRET, namespace: "kube-system", name: "flag" };
const isUp = (read) => read(flag).items.length > 0;
const raise = (site) => (
  site.server.create({ ...SECRET, metadata: { namespace: "kube-system", name: "flag" } }),
  site.wait(2000)
);
const lower = (site) => (site.server.delete(flag), site.wait(2000));

async function withHeldDelete(next, changes) {
  const site = await siteOf({ ...scopes, ...changes }, named("x"));
  await site.put("a", {});
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  assert.equal(site.held(), ["ConfigMap (v1) default/late-x"], "set-up");
  return site;
}
const stays = (site, name = "late-x") =>
  assert.ok(site.names(CONFIG_MAP).includes(name), `${name} was deleted with no approval`);

test("a held delete outlasts a plain restart", async () => {
  const site = await withHeldDelete(named("y"));
  await site.run.stop();
  await site.start();
  await site.wait(60_000);
  stays(site);
});

test("a held delete outlasts a plan without `children`", async () => {
  const site = await withHeldDelete((object, { read }) => (isUp(read) ? {} : named("y")(object)));
  await raise(site);
  await lower(site);
  stays(site);
});

test("an upgrade whose first plans have no `children` is judged later", async () => {
  const site = await siteOf(scopes, named("x"));
  await site.put("a", {});
  await site.upgrade(site.version((_, { read }) => (isUp(read) ? { children: [] } : { requeueAfter: 30 })));
  await raise(site);
  stays(site, "a-x");
});

test("a held delete outlasts a restart at which its kind cannot be listed yet", async () => {
  const owns = [CONFIG_MAP, SECRET];
  const secrets = ({ metadata }) => ({
    children: [{ object: { ...SECRET, metadata: { name: `${metadata.name}-s` } } }],
  });
  const site = await siteOf({ owns }, (object) => ({
    children: [...named("x")(object).children, ...secrets(object).children],
  }));
  await site.put("a", {});
  await site.upgradeWithLate(site.version(named("x")), () => site.put("late", {}));
  assert.equal(site.held(), ["Secret (v1) default/late-s"], "set-up");
  await site.run.stop();
  site.failGet = /secrets/;
  await site.start(false);
  for (let i = 0; i < 30; i++) await pass(site.clock, 2000);
  site.failGet = undefined;
  for (let i = 0; i < 60; i++) await pass(site.clock, 2000);
  assert.equal(site.names(SECRET), ["late-s"]);
});

test("a held delete outlasts its owner's leaving `for` and coming back", async () => {
  const site = await withHeldDelete(named("y"), { for: { ...WIDGET, labelSelector: "!paused" } });
  for (const paused of ["yes", null]) {
    site.server.patch({ ...WIDGET, namespace: "default", name: "late" }, { metadata: { labels: { paused } } });
    await site.wait(1000);
  }
  stays(site);
});

test("an upgrade that deletes is judged when its role comes after it", async () => {
  const serviceAccount = { namespace: "default", name: "janitor" };
  const site = await siteOf({ deletes: [WIDGET], serviceAccount }, () => ({}));
  for (const name of ["a", "b"]) await site.put(name, {});
  site.faults.denied = [{ verb: "delete", resource: "widgets" }];
  const all = ({ metadata: { name } }) => ({ deletes: [{ target: { ...WIDGET, name } }] });
  assert.is(await site.upgrade(site.version(all)), undefined, "set-up");
  site.faults.denied = [];
  for (let i = 0; i < 12; i++) await site.wait(60_000);
  assert.equal(site.names(WIDGET), ["a", "b"]);
});

test("a held DELETE request outlasts a failure of the request before it", async () => {
  const sent = [];
  let status = 204;
  const http = async ({ url, method }) => (
    sent.push(`${method} ${url.pathname}`),
    { status: method === "PUT" ? status : 204, headers: {}, body: Buffer.of() }
  );
  const endpoints = [{ name: "dns", methods: ["PUT", "DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
  const site = await siteOf({ endpoints }, () => ({}), { http });
  await site.put("a", {});
  const next = ({ metadata: { name } }) => ({
    requests: ["PUT", "DELETE"].map((method) => ({
      name: method,
      endpoint: "dns",
      method,
      path: `/${name}-${method}`,
    })),
  });
  await site.upgradeWithLate(site.version(next), async () => (await site.put("late", {}), (status = 503)));
  await site.wait(100);
  status = 204;
  for (let i = 0; i < 5; i++) await site.wait(60_000);
  assert.ok(sent.includes("DELETE /a-DELETE"), "set-up");
  assert.not.ok(sent.includes("DELETE /late-DELETE"), "the held DELETE was sent");
});

test("a delete that no rehearsal saw is held, though it first waits for its replacement", async () => {
  const site = await siteOf(scopes, named("x"));
  await site.put("a", {});
  await site.upgrade(site.version((object, { read }) => (isUp(read) ? named("y")(object) : { errors: ["not yet"] })));
  site.faults.failing = [{ resource: "configmaps", name: "a-y", code: 400, times: 1 }];
  await raise(site);
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["a-x", "a-y"], ["ConfigMap (v1) default/a-x"]]);
});

test("a held delete stays where a quota refuses the holds' ConfigMap", async () => {
  const site = await siteOf(scopes, named("x"));
  site.faults.failing = [{ resource: "configmaps", namespace: "kube-public", code: 403, message: "exceeded quota" }];
  await site.put("a", {});
  await site.upgrade(
    site.version((_, { read }) => (isUp(read) ? { children: [] } : { children: [], errors: ["not yet"] })),
  );
  await raise(site);
  stays(site, "a-x");
});

test("the host's own finalizer is no edit of an unrehearsed ConfigMap", async () => {
  const owners = { ...CONFIG_MAP, labelSelector: "parent" };
  const site = await siteOf({ ...scopes, for: owners }, named("x"));
  site.server.create(configMap("a", {}, { namespace: "default", labels: { parent: "yes" } }));
  await site.run.settled();
  const next = (_, { read }) => (isUp(read) ? { children: [] } : { children: [], errors: ["not yet"] });
  await site.upgrade(site.version(next, { finalizer: "example.com/tidy" }));
  await raise(site);
  stays(site, "a-x");
});

test("what an edit of an unrehearsed ConfigMap drops waits for nobody, though it has no generation", async () => {
  const asked = ({ data: { child } }) => (child ? { children: [cm(child)] } : WARNS);
  const site = await siteOf({ ...scopes, for: { ...CONFIG_MAP, labelSelector: "parent" } }, asked);
  const ask = (child) => {
    site.server.apply(configMap("a", { child }, { namespace: "default", labels: { parent: "yes" } }));
    return site.run.settled();
  };
  await ask("old");
  await ask("");
  await site.upgrade(site.version(asked));
  await ask("new");
  assert.equal([site.names(CONFIG_MAP), site.held()], [["a", "new"], undefined]);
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
  await site.upgrade(site.version(named("x"), { for: app("v1"), crds: [crd("v1")] }));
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
  stays(site, "a-x");
});
test("a delete that 0.2 held stays held where the first calls under 0.3 fail", async () => {
  let failing = false;
  const site = await siteOf({ owns: [CONFIG_MAP] }, (object) => (failing ? { errors: ["not yet"] } : obey(object)));
  await site.put("a", { children: [cm("x")] });
  await site.run.stop();
  const record = { version: 1, finalizers: [], kinds: [], deletions: { sent: {}, holds: [{ limit: 2 }] } };
  const metadata = { namespace: "kube-public", name: "reconcilium-p" };
  site.server.apply({ ...CONFIG_MAP, metadata, data: { "record.json": JSON.stringify(record) } });
  failing = true;
  await site.start(false);
  site.run.engine.holds("p").configure({ limit: 2, approvals: [] });
  await site.wait(10_000);
  failing = false;
  await site.put("a", { children: [] });
  assert.equal([site.names(CONFIG_MAP), site.held()?.length], [["x"], 1]);
  assert.not.match(site.server.get({ ...CONFIG_MAP, metadata }).data["record.json"], "holds");
});

test.run();
