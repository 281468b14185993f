// An upgrade is held for a DELETE request to an outside service that the running version does not send.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { del, endpointsOf, flag, hasFlag, OPTIONAL_SECRET, put, UNLESS_PAUSED, x } from "../objects.js";
import { cm, CONFIG_MAP, obey, SECRET, siteOf, stopAll, WARNS, withControl } from "../site.js";
import { controlIf, deny, label, lowerFlag, minutes, raiseFlag, reply, siteWithService } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

const byBody = (name) => del(name, "/records", name);

for (const request of [del, byBody]) {
  test(
    controlIf(request === del, "an upgrade is held that adds a DELETE with the same path and another body"),
    async () => {
      const site = await siteWithService({}, () => ({ requests: [request("tmp")] }));
      await site.put("a", {});
      await site.upgrade(site.version(() => ({ requests: [request("prod"), request("tmp")] })));
      await site.wait(1000);
      assert.equal(
        site.service.sent.filter((it) => it.includes("prod")),
        [],
      );
    },
  );
  test(controlIf(request === del, "the limit counts DELETEs that differ in their bodies"), async () => {
    const site = await siteWithService({}, obey);
    site.run.engine.holds("p").configure({ limit: 1, approvals: [] });
    await site.put("a", { requests: [..."vwxyz"].map((name) => request(name)) });
    await site.wait(1000);
    assert.is(site.service.sent.length, 1);
  });
  test(controlIf(request === del, "a token for one DELETE does not approve one with another body"), async () => {
    const site = await siteWithService({}, obey);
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

test("an upgrade is held that sends the same DELETE to another address", async () => {
  const plan = () => ({ requests: [del("a")] });
  const site = await siteWithService({}, plan);
  await site.put("a", {});
  assert.is(await site.upgrade(site.version(plan)), undefined, "control");
  const endpoints = [{ ...site.current.endpoints[0], url: "http://127.0.0.1:2" }];
  assert.is((await site.upgrade(site.version(plan, { endpoints })))?.deletions, 1);
});

test("an upgrade is held that sends a DELETE which the running version's errors keep back", async () => {
  const site = await siteWithService({}, () => ({ errors: ["zone is protected"], requests: [del("d", "/records")] }));
  const { sent } = site.service;
  await site.put("a", {});
  await site.wait(5000);
  assert.equal(sent, [], "set-up");
  const held = await site.upgrade(site.version(() => ({ requests: [del("d", "/records")] })));
  await site.wait(5000);
  assert.equal([sent, held?.deletions], [[], 1]);
});

test("an upgrade is held whose DELETE names other things in its body", async () => {
  const plan = (ids) => () => ({ requests: [del("d", "/records", JSON.stringify({ ids }))] });
  const site = await siteWithService({}, plan(["old"]));
  const { sent } = site.service;
  await site.put("a", {});
  await site.wait(5000);
  assert.is(sent.splice(0).length, 1, "set-up");
  const held = await site.upgrade(site.version(plan(["old", "live"])));
  await site.wait(5000);
  assert.equal([sent, held?.deletions], [[], 1]);
});

test("a token for one DELETE does not approve a later one with another body", async () => {
  const site = await siteWithService({}, () => ({}));
  const { sent } = site.service;
  await site.put("a", { ids: ["old"] });
  const next = (it) => ({ requests: obey(it).ids.map((id) => del(id, "/records", id)) });
  await site.upgradeWithLate(site.version(next), () => site.put("a", { ids: ["old", "live"] }));
  await site.wait(5000);
  assert.equal(sent, ["DELETE /records old"]);
});

test("an upgrade's DELETE is held for an owner that was paused during the rehearsal", async () => {
  const children = [cm("x")];
  const scopes = { for: UNLESS_PAUSED, owns: [CONFIG_MAP] };
  const site = await siteWithService(scopes, () => ({ children }));
  const { sent } = site.service;
  await site.put("a", {});
  label(site.server, "a", { paused: "yes" });
  await site.wait(2000);
  assert.is(
    await site.upgrade(site.version(() => ({ children, requests: [del("d", "/records")] }))),
    undefined,
    "set-up",
  );
  await site.wait(2000);
  label(site.server, "a", { paused: null });
  await site.wait(2000);
  assert.equal(sent, []);
});

both("an unrehearsed upgrade's DELETE is held, where the plan meets an outage by waiting", async (step) => {
  const meanwhile = step ? { requeueAfter: 5 } : { errors: ["down"] };
  const version =
    (requests) =>
    (_, { read }) =>
      hasFlag(read, "outage") ? meanwhile : { children: [x], requests };
  const site = await siteWithService({ reads: [SECRET], owns: [CONFIG_MAP] }, version([]));
  await site.put("a", {});
  site.server.create(flag("outage"));
  await site.wait(1_000);
  assert.is(await site.upgrade(site.version(version([del("zone")]))), undefined, "set-up");
  site.server.delete(flag("outage"));
  await site.wait(30_000);
  assert.equal(site.service.sent, []);
});

function service() {
  const it = { sent: [], status: 200 };
  it.http = async ({ url, method }) => {
    if (method === "DELETE") it.sent.push(`${url.port}${url.pathname}`);
    return { status: method === "GET" ? it.status : 204, headers: {}, body: Buffer.from("{}") };
  };
  return it;
}

const at = (port) => endpointsOf("api", ["GET", "DELETE"], port);
const purge = (path, rest) => ({ name: "purge", endpoint: "api", method: "DELETE", path, ...rest });

both("a held DELETE to a new address outlasts a later upgrade that changes nothing", async (step) => {
  const { sent, http } = service();
  const plan = ({ metadata: { name } }) => ({ requests: [purge(`/${name}`)] });
  const site = await siteOf({ endpoints: at(1) }, plan, { http });
  await site.put("a", {});
  const late = () => site.put("b", {}).then(() => minutes(site, 1));
  await site.upgradeWithLate(site.version(plan, { endpoints: at(2) }), late);
  await minutes(site, 2);
  assert.ok(site.held()?.length === 1 && !sent.includes("2/b"), "set-up");
  if (step) assert.is(await site.upgrade(site.version(plan, { endpoints: at(2) })), undefined, "set-up");
  else await site.restart();
  await minutes(site, 2);
  assert.not.ok(sent.includes("2/b"), `sent: ${sent}; held: ${site.held()}`);
});

both("a late object's DELETE is held, where the upgrade makes it repeat", async (step) => {
  const { sent, http } = service();
  // In the control the earlier request had another path.
  const site = await siteOf(
    { endpoints: at(1) },
    ({ metadata: { name } }) => ({ requests: [purge(`/${name}${step ? "" : "-old"}`)] }),
    { http },
  );
  await site.put("a", {});
  const next = site.version(({ metadata: { name } }) => ({ requests: [purge(`/${name}`, { repeatAfter: 60 })] }));
  await site.upgradeWithLate(next, async () => {
    await site.put("b", {});
    await minutes(site, 1);
    sent.length = 0;
  });
  await minutes(site, 5);
  assert.not.ok(sent.includes("1/b"), `sent: ${sent}; held: ${site.held()}`);
});

both("an upgrade's DELETE is held where only the rehearsal's read fails for the running version", async (step) => {
  const api = service();
  const v1 = (_, { read }) => ({
    requests: read({ http: { endpoint: "api", path: "/flag" }, optional: true }).status === 200 ? [] : [purge("/a")],
  });
  const site = await siteOf({ endpoints: at(1) }, v1, { http: api.http });
  await site.put("a", {});
  await site.wait(10_000);
  if (step) api.status = 503;
  await site.wait(10_000);
  assert.equal(api.sent, [], "set-up");
  const held = await site.upgrade(site.version(() => ({ requests: [purge("/a")] })));
  api.status = 200;
  await site.wait(10_000);
  assert.equal(api.sent, [], `upgrade held: ${Boolean(held)}`);
});

for (const how of ["came late", "could not be rehearsed"])
  both(`a DELETE to an endpoint's new address is held, for an object that ${how}`, async (wasSent) => {
    const sent = [];
    const http = async ({ url, method }) => {
      sent.push(`${method} ${url.port}${url.pathname}`);
      return reply(204);
    };
    const at = (port) => endpointsOf("api", ["DELETE"], port);
    // In the control the two versions' requests differ in their path too.
    const version =
      (suffix) =>
      ({ metadata: { name } }, { read }) => {
        const { error } = read({ ...OPTIONAL_SECRET, namespace: "default" });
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
      await site.restart(() => deny(site, "secrets"));
      await minutes(site, 1);
      assert.is(await site.upgrade(next), undefined, "set-up");
      assert.is(await site.upgrade(site.version(version(""), { endpoints: at(2) })), undefined, "a further upgrade");
      site.faults.denied = [];
    }
    await minutes(site, 6);
    assert.not.ok(sent.includes("DELETE 2/b"), `sent: ${sent}; held: ${site.held()}`);
    assert.is(site.held()?.length, 1);
  });

both("a DELETE to a new address is held, where the plugin was suspended", async (step) => {
  const sent = [];
  const http = async ({ url, method }) => (sent.push(`${method} ${url.port}${url.pathname}`), reply(204));
  const at = (port) => endpointsOf("api", ["DELETE"], port);
  const plan = (_, { read }) => (hasFlag(read, "outage") ? { errors: ["down"] } : { requests: [del("purge", "/b")] });
  const site = await siteOf({ endpoints: at(1), reads: [SECRET] }, plan, { http });
  await site.put("b", {});
  await minutes(site, 1);
  site.server.create(flag("outage"));
  await minutes(site, 1);
  if (step) await site.run.engine.suspend("p");
  assert.not(await site.upgrade(site.version(plan, { endpoints: at(2) }), step ? null : site.current), "set-up");
  site.server.delete(flag("outage"));
  await minutes(site, 2);
  assert.equal(sent, ["DELETE 1/b"]);
});

both("an upgrade that changes nothing holds no DELETE of a plan that has errors", async (step) => {
  const site = await siteWithService({}, obey);
  await site.put("a", { requests: [del("old")], errors: ["spec.ttl is not a number"] });
  if (step) assert.not(await site.upgrade(site.version(obey)), "set-up");
  await minutes(site, 1);
  const heldBefore = site.held();
  await site.put("a", { requests: [del("old")] });
  await minutes(site, 10);
  assert.equal([heldBefore, site.held(), site.service.sent], [undefined, undefined, ["DELETE /old"]]);
});

for (const repeatAfter of [undefined, 600])
  both(
    `an upgrade that changes nothing holds no ${repeatAfter ? "repeated " : ""}DELETE that follows a PUT's outcome`,
    async (step) => {
      const plan = (_, { read }) => {
        const isStored = JSON.stringify(read({ outcomes: true })).includes('"name":"put-new","ok":true');
        return { requests: [put("new"), ...(isStored ? [{ ...del("old"), repeatAfter }] : [])] };
      };
      const site = await siteWithService({}, plan);
      await site.put("a", {});
      await minutes(site, 2);
      assert.equal(site.service.sent, ["PUT /new", "DELETE /old"], "set-up");
      if (step) assert.not(await site.upgrade(site.version(plan)), "set-up");
      await minutes(site, 15);
      assert.is(site.held(), undefined);
    },
  );

both("a held DELETE to a new address outlasts a harmless upgrade and a Warning", async (step) => {
  const sent = [];
  const http = async ({ url }) => (sent.push(url.port + url.pathname), reply(200));
  const at = (port) => endpointsOf("api", ["DELETE"], port);
  const plan = ({ metadata: { name } }, { read }) =>
    hasFlag(read) ? { events: WARNS.events } : { requests: [del("purge", `/${name}`)] };
  const site = await siteOf({ endpoints: at(1), reads: [SECRET] }, plan, { http });
  await site.put("a", {});
  const late = () => site.put("b", {}).then(() => minutes(site, 1));
  await site.upgradeWithLate(site.version(plan, { endpoints: at(2) }), late);
  await minutes(site, 2);
  if (step) assert.not(await site.upgrade(site.version(plan, { endpoints: at(2) })), "set-up");
  await minutes(site, 2);
  assert.ok(site.held()?.length === 1 && !sent.includes("2/b"), "set-up");
  await raiseFlag(site);
  await lowerFlag(site);
  await minutes(site, 2);
  assert.not.ok(sent.includes("2/b"), `sent: ${sent}; held: ${site.held()}`);
});

both("an upgrade that changes nothing holds no DELETE that follows a repeated PUT's outcome", async (repeats) => {
  const plan = (_, { read }) => {
    const isStored = JSON.stringify(read({ outcomes: true })).includes('"name":"put-new","ok":true');
    return { requests: [{ ...put("new"), repeatAfter: repeats ? 600 : undefined }, ...(isStored ? [del("old")] : [])] };
  };
  const site = await siteWithService({}, plan);
  await site.put("a", {});
  await minutes(site, 2);
  assert.equal(site.service.sent, ["PUT /new", "DELETE /old"], "set-up");
  assert.not(await site.upgrade(site.version(plan)), "set-up");
  await minutes(site, 15);
  assert.equal(site.held(), undefined);
});

test.run();
