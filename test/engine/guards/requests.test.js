// DELETE requests to outside services, and the deletion limit.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cm, CONFIG_MAP, obey, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const named = (isControl, name) => (isControl ? `${name} (control)` : name);

async function outside(reconcile, scopes) {
  const service = { sent: [], status: 204 };
  const http = async ({ url, method, body }) => {
    if (service.status < 300) service.sent.push(`${method} ${url.pathname}${url.search} ${body ?? ""}`.trim());
    return { status: service.status, headers: {}, body: Buffer.of() };
  };
  const endpoints = [{ name: "dns", methods: ["PUT", "DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
  return Object.assign(await siteOf({ endpoints, ...scopes }, reconcile, { http }), { service });
}
const del = (name, path = `/${name}`, body) => ({ name, endpoint: "dns", method: "DELETE", path, body });
const byBody = (name) => del(name, "/records", name);

for (const request of [del, byBody]) {
  test(
    named(request === del, "an upgrade is held that adds a DELETE with the same path and another body"),
    async () => {
      const site = await outside(() => ({ requests: [request("tmp")] }));
      await site.put("a", {});
      await site.upgrade(site.version(() => ({ requests: [request("prod"), request("tmp")] })));
      await site.wait(1000);
      assert.equal(
        site.service.sent.filter((it) => it.includes("prod")),
        [],
      );
    },
  );
  test(named(request === del, "the limit counts DELETEs that differ in their bodies"), async () => {
    const site = await outside(obey);
    site.run.engine.holds("p").configure({ limit: 1, approvals: [] });
    await site.put("a", { requests: [..."vwxyz"].map((name) => request(name)) });
    await site.wait(1000);
    assert.is(site.service.sent.length, 1);
  });
  test(named(request === del, "a token for one DELETE does not approve one with another body"), async () => {
    const site = await outside(obey);
    const holds = site.run.engine.holds("p");
    holds.configure({ limit: 0, approvals: [] });
    await site.put("a", { requests: [request("tmp")] });
    const { token } = site.run.engine.health("p").held;
    await site.put("a", { requests: [request("prod")] });
    holds.configure({ limit: 0, approvals: [token] });
    await site.wait(1000);
    assert.equal(site.service.sent, []);
  });
}

test("a DELETE that failed is not tried again for a plan that has errors", async () => {
  const site = await outside(obey);
  site.service.status = 503;
  await site.put("a", { requests: [del("old")] });
  await site.put("a", { requests: [del("old")], errors: ["the new record is not valid"] });
  site.service.status = 204;
  await site.wait(60_000);
  assert.equal(site.service.sent, []);
});

const flag = { ...SECRET, namespace: "kube-system", name: "flag" };
const FLAG = { ...SECRET, metadata: { namespace: "kube-system", name: "flag" } };
for (const [isControl, meanwhile] of [
  [true, { errors: ["down"] }],
  [false, { requeueAfter: 5 }],
])
  test(named(isControl, "a held DELETE outlasts a plan that only asks to be called again"), async () => {
    const site = await outside(() => ({}), { reads: [SECRET] });
    await site.put("a", {});
    const next = ({ metadata }, { read }) => (read(flag).items.length ? meanwhile : { requests: [del(metadata.name)] });
    await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
    assert.is(site.held().length, 1, "set-up");
    site.server.create(FLAG);
    await site.wait(1000);
    site.server.delete(FLAG);
    await site.wait(60_000);
    assert.not.ok(site.service.sent.includes("DELETE /late"));
  });

test("a held DELETE stays held when the revision in its query changes", async () => {
  const site = await outside(() => ({}), { reads: [SECRET] });
  await site.put("a", {});
  const next = ({ metadata: { name } }, { read }) => ({
    requests: [del("doc", `/${name}?rev=${read(flag).items.length}`)],
  });
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  assert.is(site.held().length, 1, "set-up");
  site.server.create(FLAG);
  await site.wait(1000);
  assert.equal(
    site.service.sent.filter((it) => it.includes("late")),
    [],
  );
});

test("a restart holds nothing, where DELETEs that succeeded long ago are still planned", async () => {
  const site = await outside(obey, { owns: [CONFIG_MAP], finalizer: "example.com/p" });
  const limit = () => site.run.engine.holds("p").configure({ limit: 2, approvals: [] });
  limit();
  for (const name of "abc") {
    await site.put(name, { children: [cm(name)], requests: [del(name)] });
    await site.wait(700_000);
  }
  assert.equal([site.service.sent.length, site.held()], [3, undefined], "set-up");
  await site.run.stop();
  await site.start(false);
  limit();
  await site.wait(3_600_000);
  await site.put("d", { children: [cm("d")] });
  await site.put("d", { children: [] });
  assert.equal([site.held(), site.names(CONFIG_MAP)], [undefined, ["a", "b", "c"]]);
});

test("deletes within the limit are not held, where the answer to their count was lost", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.run.engine.holds("p").configure({ limit: 3, approvals: [] });
  await site.put("a", { children: [cm("x"), cm("y")] });
  site.faults.failing = [{ resource: "configmaps", namespace: "kube-public", lands: true, times: 1 }];
  await site.put("a", { children: [] });
  await site.wait(3_600_000);
  assert.equal(site.names(CONFIG_MAP), []);
});

test("a held DELETE leaves the hold with its owner", async () => {
  const site = await outside(obey);
  site.run.engine.holds("p").configure({ limit: 0, approvals: [] });
  await site.put("a", { requests: [del("x")] });
  site.server.delete({ ...WIDGET, metadata: { namespace: "default", name: "a" } });
  await site.wait(10_000);
  assert.is(site.held(), undefined);
});

test("a held DELETE stays held when it comes back changed after a plan that only waits", async () => {
  const site = await outside(() => ({}), { reads: [SECRET] });
  await site.put("a", {});
  let revision = 0;
  const next = ({ metadata: { name } }, { read }) =>
    read(flag).items.length ? { requeueAfter: 5 } : { requests: [del("doc", `/${name}?rev=${revision}`)] };
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  site.server.create(FLAG);
  await site.wait(1000);
  revision++;
  site.server.delete(FLAG);
  await site.wait(60_000);
  assert.equal([site.service.sent.filter((it) => it.includes("late")), site.held().length], [[], 1]);
});

test("an upgrade is held that sends the same DELETE to another address", async () => {
  const plan = () => ({ requests: [del("a")] });
  const site = await outside(plan);
  await site.put("a", {});
  assert.is(await site.upgrade(site.version(plan)), undefined, "control");
  const endpoints = [{ ...site.current.endpoints[0], url: "http://127.0.0.1:2" }];
  assert.is((await site.upgrade(site.version(plan, { endpoints })))?.deletions, 1);
});

test.run();
