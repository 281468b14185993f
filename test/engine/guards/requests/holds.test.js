// A DELETE request is not sent for a plan with errors or after a restore, and a held one stays held.
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  del,
  endpointsOf,
  filler,
  flag,
  hasFlag,
  HUB_CONFIG_MAP,
  HUB_WIDGET,
  inDefault,
  readOnHub,
  serviceIsUp,
  UNLESS_PAUSED,
  withPlan,
  x,
} from "../objects.js";
import { CONFIG_MAP, obey, SECRET, siteOf, stopAll, WIDGET, withControl } from "../site.js";
import { controlIf, label, minutes, reply, siteWithService } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

test("a plan with errors sends no DELETE", async () => {
  const site = await siteWithService({}, obey);
  await site.put("a", { errors: ["bad"], requests: [del("d", "/a")] });
  await site.wait(5_000);
  assert.equal(site.service.sent, []);
});

test("a DELETE that failed is not tried again for a plan that has errors", async () => {
  const site = await siteWithService({}, obey);
  site.service.status = 503;
  await site.put("a", { requests: [del("old")] });
  await site.put("a", { requests: [del("old")], errors: ["the new record is not valid"] });
  site.service.status = 200;
  await site.wait(60_000);
  assert.equal(site.service.sent, []);
});

both("a hub's rewind holds a DELETE request, for a plugin that owns nothing", async (step) => {
  const plan = (_, { read }) => ({ requests: readOnHub(read, "wanted") ? [] : [del("zone")] });
  const site = await siteWithService(
    { for: HUB_WIDGET, reads: [HUB_CONFIG_MAP], owns: step ? [] : [CONFIG_MAP] },
    plan,
    { hub: true },
  );
  for (const it of [inDefault("wanted"), ...filler(20)]) site.hub.create(it);
  await site.put("a", {});
  site.replaceHub([withPlan({})]);
  await site.wait(30_000);
  assert.equal(site.service.sent, []);
});

both("a DELETE request is held, where the hub is first empty and its owner is then restored", async (step) => {
  const plan = (_, { read }) => ({ children: [x], requests: readOnHub(read, "wanted") ? [] : [del("zone")] });
  const site = await siteWithService({ for: HUB_WIDGET, reads: [HUB_CONFIG_MAP], owns: [CONFIG_MAP] }, plan, {
    hub: true,
  });
  for (const it of [inDefault("wanted"), ...filler(20)]) site.hub.create(it);
  await site.put("a", {});
  site.replaceHub(step ? [] : [withPlan({})]);
  await site.wait(30_000);
  if (step) await site.put("a", {});
  await site.wait(30_000);
  assert.equal(site.service.sent, []);
});

for (const [isControl, meanwhile] of [
  [true, { errors: ["down"] }],
  [false, { requeueAfter: 5 }],
])
  test(controlIf(isControl, "a held DELETE outlasts a plan that only asks to be called again"), async () => {
    const site = await siteWithService({ reads: [SECRET] }, () => ({}));
    await site.put("a", {});
    const next = ({ metadata }, { read }) => (hasFlag(read) ? meanwhile : { requests: [del(metadata.name)] });
    await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
    assert.is(site.held().length, 1, "set-up");
    site.server.create(flag());
    await site.wait(1000);
    site.server.delete(flag());
    await site.wait(60_000);
    assert.not.ok(site.service.sent.includes("DELETE /late"));
  });

test("a held DELETE stays held when the revision in its query changes", async () => {
  const site = await siteWithService({ reads: [SECRET] }, () => ({}));
  await site.put("a", {});
  const next = ({ metadata: { name } }, { read }) => ({
    requests: [del("doc", `/${name}?rev=${Number(hasFlag(read))}`)],
  });
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  assert.is(site.held().length, 1, "set-up");
  site.server.create(flag());
  await site.wait(1000);
  assert.equal(
    site.service.sent.filter((it) => it.includes("late")),
    [],
  );
});

test("a held DELETE stays held when it comes back changed after a plan that only waits", async () => {
  const site = await siteWithService({ reads: [SECRET] }, () => ({}));
  await site.put("a", {});
  let revision = 0;
  const next = ({ metadata: { name } }, { read }) =>
    hasFlag(read) ? { requeueAfter: 5 } : { requests: [del("doc", `/${name}?rev=${revision}`)] };
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  site.server.create(flag());
  await site.wait(1000);
  revision++;
  site.server.delete(flag());
  await site.wait(60_000);
  assert.equal([site.service.sent.filter((it) => it.includes("late")), site.held().length], [[], 1]);
});

both("a held DELETE outlasts a second upgrade and a plan that only waits", async (step) => {
  const site = await siteWithService({ reads: [SECRET] }, () => ({}));
  await site.put("a", {});
  const next = ({ metadata }, { read }) =>
    hasFlag(read, "outage") ? { requeueAfter: 5 } : { requests: [del(metadata.name)] };
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  assert.is(site.held().length, 1, "set-up");
  site.server.create(flag("outage"));
  await site.wait(1_000);
  if (step) assert.is(await site.upgrade(site.version(next)), undefined, "set-up");
  site.server.delete(flag("outage"));
  await site.wait(60_000);
  assert.not.ok(site.service.sent.includes("DELETE /late"));
});

both("a held DELETE outlasts a plan that waits, where its name is its place in a list", async (step) => {
  const requests = (paths) => paths.map((path, i) => ({ name: `del-${i}`, endpoint: "api", method: "DELETE", path }));
  const site = await siteWithService({ owns: [CONFIG_MAP] }, (it) => ({ requests: requests(obey(it).remove ?? []) }));
  await site.put("first", {});
  const next = (it, { read }) =>
    serviceIsUp(read)
      ? { requests: requests([...(obey(it).remove ?? []), `/live/${it.metadata.name}`]) }
      : { requeueAfter: 30 };
  await site.upgradeWithLate(site.version(next), () => site.put("a", { remove: ["/tmp"] }));
  await minutes(site, 1);
  assert.equal(site.held()?.length, 1, "set-up");
  site.service.status = 503;
  await minutes(site, 6);
  if (step) await site.put("a", { remove: [] });
  site.service.status = 200;
  await minutes(site, 10);
  assert.not(site.service.sent.includes("DELETE /live/a"), `the held DELETE was sent; held: ${site.held()}`);
});

test("a held DELETE request outlasts a failure of the request before it", async () => {
  const sent = [];
  let status = 204;
  const http = async ({ url, method }) => (
    sent.push(`${method} ${url.pathname}`),
    reply(method === "PUT" ? status : 204)
  );
  const endpoints = endpointsOf("dns", ["PUT", "DELETE"]);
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
  await minutes(site, 5);
  assert.ok(sent.includes("DELETE /a-DELETE"), "set-up");
  assert.not.ok(sent.includes("DELETE /late-DELETE"), "the held DELETE was sent");
});

for (const pauses of [false, true]) {
  test(`a held delete by name outlasts ${pauses ? "a pause of its owner" : "a wait"}`, async () => {
    const site = await siteOf({ for: UNLESS_PAUSED, deletes: [WIDGET] }, () => ({}));
    await site.put("a", {});
    const next = ({ metadata: { name } }) => ({ deletes: [{ target: { ...WIDGET, name } }] });
    await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
    assert.equal([site.names(WIDGET), site.held()?.length], [["late"], 1], "set-up");
    if (pauses) label(site.server, "late", { paused: "yes" });
    await site.wait(2000);
    label(site.server, "late", { paused: null });
    await site.wait(2000);
    assert.equal(site.names(WIDGET), ["late"]);
  });
  test(`a held DELETE request outlasts ${pauses ? "a pause of its owner" : "a wait"}`, async () => {
    const site = await siteWithService({ for: UNLESS_PAUSED }, () => ({}));
    const { sent } = site.service;
    await site.put("a", {});
    const next = ({ metadata: { name } }) => ({ requests: [del("d", "/records", name)] });
    await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
    await site.wait(2000);
    assert.equal([sent, site.held()?.length], [["DELETE /records a"], 1], "set-up");
    if (pauses) label(site.server, "late", { paused: "yes" });
    await site.wait(2000);
    label(site.server, "late", { paused: null });
    await site.wait(2000);
    assert.equal(sent, ["DELETE /records a"]);
  });
}

test.run();
