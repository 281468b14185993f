// An upgrade during an outside service's outage is judged once the service is back.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { endpointsOf, inDefault, serviceIsUp, x, y, z } from "../objects.js";
import { A, CONFIG_MAP, obey, siteOf, stopAll, withControl } from "../site.js";
import { minutes, reply, siteWithService } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

for (const code of [401, 403, 408])
  test(`an upgrade is judged once a service that answered ${code} is back`, async () => {
    const version =
      (children) =>
      (_, { read }) => ({ children: !serviceIsUp(read, "/query?q=one") ? [x, y] : children });
    const site = await siteWithService({ owns: [CONFIG_MAP] }, version([x, y]));
    await site.put("a", {});
    site.service.statusAt["/query?q=one"] = code;
    await minutes(site, 2);
    assert.is(await site.upgrade(site.version(version([x]))), undefined, "set-up");
    await minutes(site, 2);
    site.service.statusAt["/query?q=one"] = 200;
    await minutes(site, 10);
    assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
  });

for (const code of [401, 404])
  both(`both versions keep a child while a service answers ${code}, and the host restarts`, async (restarts) => {
    const version =
      (drops) =>
      (_, { read }) => ({
        children: !serviceIsUp(read, "/query?q=one") ? [x, { ...y, keep: true }] : drops ? [x] : [x, y],
      });
    const site = await siteWithService({ owns: [CONFIG_MAP] }, version(false));
    await site.put("a", {});
    site.service.statusAt["/query?q=one"] = code;
    await site.restart();
    await minutes(site, 2);
    assert.is(await site.upgrade(site.version(version(true))), undefined, "set-up");
    await minutes(site, 1);
    if (restarts) await site.restart();
    await minutes(site, 1);
    assert.ok(site.has("y"), "set-up");
    site.service.statusAt["/query?q=one"] = 200;
    await minutes(site, 10);
    assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
    assert.is(site.held()?.length, 1);
  });

const labelled = (v) => ({ object: inDefault("x", { v }) });

for (const how of ["rewrites a child", "is followed by a restart"])
  both(`two reads fail and one recovers first, where the upgrade ${how}`, async (staggered) => {
    const version =
      (v, drops) =>
      (_, { read }) => {
        const [down] = [!serviceIsUp(read, "/query?q=one"), !serviceIsUp(read, "/query?q=two")];
        return { children: [labelled(v), ...(down || !drops ? [y] : [])] };
      };
    const site = await siteWithService({ owns: [CONFIG_MAP] }, version("1", false));
    await site.put("a", {});
    Object.assign(site.service.statusAt, { "/query?q=one": 503, "/query?q=two": 503 });
    await site.restart();
    await minutes(site, 2);
    assert.is(
      await site.upgrade(site.version(version(how === "rewrites a child" ? "2" : "1", true))),
      undefined,
      "set-up",
    );
    await minutes(site, 1);
    if (how !== "rewrites a child") await site.restart();
    await minutes(site, 1);
    assert.ok(site.has("y"), "set-up");
    site.service.statusAt["/query?q=one"] = 200;
    if (!staggered) site.service.statusAt["/query?q=two"] = 200;
    await minutes(site, 10);
    assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
    assert.is(site.held()?.length, 1);
  });

both("an upgrade in an outage is judged for a child that was made during the outage", async (step) => {
  const site = await siteWithService({ owns: [CONFIG_MAP] }, (it, { read }) => (serviceIsUp(read), obey(it)));
  await site.put("a", { children: [x, y] });
  site.service.status = 503;
  await minutes(site, 6);
  const next = (it, { read }) => (serviceIsUp(read) ? { children: [x] } : obey(it));
  assert.not(await site.upgrade(site.version(next)), "set-up");
  await minutes(site, step ? 10 : 2);
  await site.put("a", { children: [x, y, z] });
  assert.ok(site.has("z"), "set-up");
  site.service.status = 200;
  await minutes(site, 10);
  assert.ok(site.has("y"), "set-up");
  assert.ok(site.has("z"), `z was deleted; held: ${site.held()}`);
});

both("an upgrade is judged when one read recovers and the next, of the same path, fails", async (step) => {
  const [first, second] = step ? ["/state?of=y", "/state?of=z"] : ["/state/y", "/state/z"];
  const site = await siteWithService({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  site.service.status = 503;
  const next = (_, { read }) => {
    if (!serviceIsUp(read, first)) return { children: [x, y] };
    serviceIsUp(read, second);
    return { children: [x] };
  };
  assert.not(await site.upgrade(site.version(next)), "set-up");
  await minutes(site, 1);
  await site.restart();
  Object.assign(site.service, { status: 200, statusAt: { [second]: 503 } });
  await minutes(site, 10);
  assert.ok(site.has("y"), `y was deleted; held: ${site.held()}`);
});

both(
  "what only the new version drops is held, while the read that hid it from the rehearsal still fails",
  async (step) => {
    const site = await siteWithService(
      { owns: [CONFIG_MAP] },
      (_, { read }) => (serviceIsUp(read), { children: [x, y] }),
    );
    await site.put("a", {});
    site.service.status = 503;
    await minutes(site, 2);
    const next = (it, { read }) => (serviceIsUp(read), { children: obey(it).small ? [x] : [x, y] });
    // In the control the call has errors until the edit, so that no whole plan comes between.
    const version = (it, call) => ({ ...next(it, call), ...(!step && !obey(it).small && { errors: ["down"] }) });
    assert.not(await site.upgrade(site.version(version)), "set-up");
    await minutes(site, 2);
    await site.put("a", { small: true });
    await minutes(site, 2);
    assert.ok(site.has("y"), `y was deleted; held: ${site.held()}`);
  },
);

test("an edit frees no delete that a service's outage hid from the rehearsal", async () => {
  let status = 200;
  const http = async () => reply(status, "{}");
  const endpoints = endpointsOf("dns", ["GET"]);
  const asks =
    (children) =>
    (_, { read }) =>
      read({ http: { endpoint: "dns", path: "/", maxAge: 30 }, optional: true }).status === 200
        ? { children }
        : { errors: ["no answer"] };
  const site = await siteOf({ owns: [CONFIG_MAP], endpoints }, asks([x, y]), { http });
  await site.put("a", {});
  status = 503;
  await minutes(site, 20);
  assert.is(await site.upgrade(site.version(asks([x]))), undefined, "set-up");
  await site.restart(() => ((status = 200), site.server.patch(A, { spec: { note: "unrelated" } })));
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
});

test.run();
