// Reads that fail, and recover one by one or after an edit, around an upgrade or a restore.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, cm, CONFIG_MAP, configMap, SECRET, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];
const labelled = (v) => ({ object: configMap("x", { v }, { namespace: "default" }) });
const minutes = async (site, n) => {
  for (let i = 0; i < n; i++) await site.wait(60_000);
};
const endpoints = [{ name: "api", methods: ["GET", "PUT"], url: "http://127.0.0.1:1", sensitive: false }];
/** `status` is by path and query, and 200 by default. */
async function withService(scopes, plan, options) {
  const status = {};
  const http = async ({ url }) => ({
    status: status[url.pathname + url.search] ?? 200,
    headers: {},
    body: Buffer.from("{}"),
  });
  const site = await siteOf({ owns: [CONFIG_MAP], endpoints, ...scopes }, plan, { http, ...options });
  return Object.assign(site, { status });
}
const fails = (read, path) => {
  const reply = read({ http: { endpoint: "api", path, maxAge: 30 }, optional: true });
  return Boolean(reply.error) || reply.status !== 200;
};
const assertStays = (site) => assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);

for (const how of ["rewrites a child", "is followed by a restart"])
  both(`two reads fail and one recovers first, where the upgrade ${how}`, async (staggered) => {
    const version =
      (v, drops) =>
      (_, { read }) => {
        const [down] = [fails(read, "/query?q=one"), fails(read, "/query?q=two")];
        return { children: [labelled(v), ...(down || !drops ? [y] : [])] };
      };
    const site = await withService({}, version("1", false));
    await site.put("a", {});
    Object.assign(site.status, { "/query?q=one": 503, "/query?q=two": 503 });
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
    site.status["/query?q=one"] = 200;
    if (!staggered) site.status["/query?q=two"] = 200;
    await minutes(site, 10);
    assertStays(site);
    assert.is(site.held()?.length, 1);
  });

const source = { ...SECRET, namespace: "kube-system", name: "source", optional: true };
const SERVICE = { apiVersion: "v1", kind: "Service" };
const extra = { ...SERVICE, namespace: "default", name: "extra", optional: true };
const deny = (site, ...names) => (site.faults.denied = names.map((resource) => ({ resource })));
both("one optional read is forbidden for good, and the other is granted", async (forGood) => {
  const version =
    (v, drops) =>
    (_, { read }) => {
      read(extra);
      return { children: [labelled(v), ...(read(source).error || !drops ? [y] : [])] };
    };
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [labelled("1"), y] }));
  await site.put("a", {});
  deny(site, "secrets", "services");
  assert.is(await site.upgrade(site.version(version("2", true), { reads: [SECRET, SERVICE] })), undefined, "set-up");
  await minutes(site, 2);
  assert.ok(site.has("y"), "set-up");
  deny(site, ...(forGood ? ["services"] : []));
  await minutes(site, 10);
  assertStays(site);
  assert.is(site.held()?.length, 1);
});

both("a restored owner's two reads fail, and one recovers first", async (forGood) => {
  const plan = ({ spec }, { read }) => {
    read(extra);
    return { children: read(source).error || JSON.parse(spec.plan).latest ? [x, y] : [x] };
  };
  const scopes = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP], reads: [SECRET, SERVICE] };
  const site = await siteOf(scopes, plan, { hub: true });
  await site.put("a", { latest: true });
  await site.restart(() => {
    deny(site, "secrets", "services");
    site.replaceHub([{ ...A, spec: { plan: "{}" } }]);
  });
  await minutes(site, 2);
  assert.ok(site.has("y"), "set-up");
  deny(site, ...(forGood ? ["services"] : []));
  await minutes(site, 10);
  assertStays(site);
  assert.is(site.held()?.length, 1);
});

for (const cause of ["an upgrade", "a restore"])
  both(`a delete that is held for ${cause} outlasts a failed optional read`, async (outage) => {
    const version =
      (drops) =>
      ({ spec }, { read }) => ({
        children: read(source).error || !drops || JSON.parse(spec.plan).latest ? [x, y] : [x],
      });
    const hub = cause === "a restore";
    const scopes = { owns: [CONFIG_MAP], reads: [SECRET], ...(hub && { for: { ...WIDGET, cluster: "hub" } }) };
    const site = await siteOf(scopes, version(hub), { hub });
    await site.put("a", { latest: hub });
    if (hub) site.replaceHub([{ ...A, spec: { plan: "{}" } }]);
    else {
      await site.restart(() => deny(site, "secrets"));
      assert.is(await site.upgrade(site.version(version(true))), undefined, "set-up");
      deny(site);
    }
    await minutes(site, 6);
    assert.is(site.held()?.length, 1, "set-up");
    await site.restart(() => outage && deny(site, "secrets"));
    await minutes(site, 1);
    deny(site);
    await minutes(site, 6);
    assertStays(site);
    assert.is(site.held()?.length, 1);
  });

for (const kind of ["errors", "a required read that is forbidden"])
  both(`a reader is in an outage (${kind}) while the upgrade writes its source`, async (outage) => {
    const version =
      (tier) =>
      ({ metadata: { name } }, { read }) => {
        if (name === "a") return { children: [{ object: configMap("source", { tier }) }] };
        const { error } = read({ ...source, optional: kind === "errors" });
        if (error) return { errors: [error] };
        const [found] = read({ ...CONFIG_MAP, namespace: "default", name: "source" }).items;
        return { children: found?.data.tier === "gold" ? [x, y] : [x] };
      };
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP, SECRET] }, version("gold"));
    await site.put("a", {});
    await site.put("zz", {});
    await site.restart(() => outage && deny(site, "secrets"));
    await minutes(site, 1);
    assert.is(await site.upgrade(site.version(version("Gold"))), undefined, "set-up");
    await minutes(site, 1);
    assert.ok(site.has("y"), "set-up");
    deny(site);
    await minutes(site, 6);
    assertStays(site);
    assert.is(site.held()?.length, 1);
  });

both("a reader is paused while the upgrade writes its source", async (paused) => {
  const version =
    (tier) =>
    ({ metadata: { name } }, { read }) => {
      if (name === "a") return { children: [{ object: configMap("source", { tier }) }] };
      const [found] = read({ ...CONFIG_MAP, namespace: "default", name: "source" }).items;
      return { children: found?.data.tier === "gold" ? [x, y] : [x] };
    };
  const scopes = { for: { ...WIDGET, labelSelector: "!paused" }, owns: [CONFIG_MAP], reads: [CONFIG_MAP] };
  const site = await siteOf(scopes, version("gold"));
  await site.put("a", {});
  await site.put("zz", {});
  const pause = (paused) =>
    site.server.patch(
      { ...WIDGET, metadata: { namespace: "default", name: "zz" } },
      { metadata: { labels: { paused } } },
    );
  if (paused) pause("yes");
  await minutes(site, 1);
  assert.is(await site.upgrade(site.version(version("Gold"))), undefined, "set-up");
  await minutes(site, 1);
  assert.ok(site.has("y"), "set-up");
  pause(null);
  await minutes(site, 2);
  assertStays(site);
  assert.is(site.held()?.length, 1);
});

both("an edit during the outage, after a restart, does not end the doubt", async (edits) => {
  const version =
    (v, drops) =>
    (_, { read }) => ({ children: [labelled(v), ...(read(source).error || !drops ? [y] : [])] });
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, version("1", false));
  await site.put("a", {});
  await site.restart(() => deny(site, "secrets"));
  assert.is(await site.upgrade(site.version(version("2", true))), undefined, "set-up");
  await minutes(site, 1);
  await site.restart();
  if (edits) await site.put("a", { note: "unrelated" });
  assert.ok(site.has("y"), "set-up");
  deny(site);
  await minutes(site, 6);
  assertStays(site);
  assert.is(site.held()?.length, 1);
});

for (const code of [401, 404])
  both(`both versions keep a child while a service answers ${code}, and the host restarts`, async (restarts) => {
    const version =
      (drops) =>
      (_, { read }) => ({
        children: fails(read, "/query?q=one") ? [x, { ...y, keep: true }] : drops ? [x] : [x, y],
      });
    const site = await withService({}, version(false));
    await site.put("a", {});
    site.status["/query?q=one"] = code;
    await site.restart();
    await minutes(site, 2);
    assert.is(await site.upgrade(site.version(version(true))), undefined, "set-up");
    await minutes(site, 1);
    if (restarts) await site.restart();
    await minutes(site, 1);
    assert.ok(site.has("y"), "set-up");
    site.status["/query?q=one"] = 200;
    await minutes(site, 10);
    assertStays(site);
    assert.is(site.held()?.length, 1);
  });

both("a late owner's held delete outlasts one minute of 503, with no restart", async (outage) => {
  const version =
    (drops) =>
    ({ metadata: { name } }, { read }) => {
      const old = cm(name === "a" ? "first" : "y", "default");
      return { children: [cm(`${name}-new`, "default"), ...(fails(read, "/query?q=one") || !drops ? [old] : [])] };
    };
  const site = await withService({}, version(false));
  await site.put("a", {});
  await site.upgradeWithLate(site.version(version(true)), () => site.put("b", {}));
  await minutes(site, 2);
  assert.is(site.held()?.length, 1, "set-up");
  if (outage) site.status["/query?q=one"] = 503;
  await minutes(site, 1);
  site.status["/query?q=one"] = 200;
  await minutes(site, 10);
  assertStays(site);
});

for (const v of ["1", "2"])
  both(
    `4b an edit during the outage, with no restart, where the upgrade ${v === "1" ? "writes nothing" : "rewrites a child"}`,
    async (edits) => {
      const version =
        (v, drops) =>
        (_, { read }) => ({ children: [labelled(v), ...(read(source).error || !drops ? [y] : [])] });
      const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [labelled("1"), y] }));
      await site.put("a", {});
      deny(site, "secrets");
      assert.is(await site.upgrade(site.version(version(v, true), { reads: [SECRET] })), undefined, "set-up");
      await minutes(site, 1);
      if (edits) await site.put("a", { note: "unrelated" });
      assert.ok(site.has("y"), "set-up");
      deny(site);
      await minutes(site, 6);
      assertStays(site);
      assert.is(site.held()?.length, 1);
    },
  );

both("a janitor's two reads fail, and one recovers first", async (forGood) => {
  const version =
    (deletes) =>
    (_, { read }) => {
      read(extra);
      if (read(source).error || !deletes) return { requeueAfter: 30 };
      const { items } = read({ ...CONFIG_MAP, namespace: "default" });
      return {
        deletes: items.map(({ metadata: { name } }) => ({ target: { ...CONFIG_MAP, namespace: "default", name } })),
      };
    };
  const site = await siteOf({ reads: [CONFIG_MAP, SECRET, SERVICE], deletes: [CONFIG_MAP] }, version(false));
  site.server.create(y.object);
  await site.put("a", {});
  await site.restart(() => deny(site, "secrets", "services"));
  assert.is(await site.upgrade(site.version(version(true))), undefined, "set-up");
  await minutes(site, 1);
  await site.restart();
  deny(site, ...(forGood ? ["services"] : []));
  await minutes(site, 10);
  assertStays(site);
  assert.is(site.held()?.length, 1);
});

both("an upgrade is held where only the rehearsal's read fails for the running version", async (blip) => {
  let status = 200;
  const http = async () => ({ status, headers: {}, body: Buffer.from("{}") });
  const v1 = (_, { read }) => ({
    children: read({ http: { endpoint: "api", path: "/flag" }, optional: true }).status === 200 ? [x, y] : [x],
  });
  const site = await siteOf({ owns: [CONFIG_MAP], endpoints }, v1, { http });
  await site.put("a", {});
  await site.wait(10_000);
  if (blip) status = 503;
  await site.wait(10_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  await site.upgrade(site.version(() => ({ children: [x] })));
  status = 200;
  await site.wait(10_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both(
  "an upgrade is held that drops a child which the running version lists once its request has succeeded",
  async (staged) => {
    const http = async () => ({ status: 204, headers: {}, body: Buffer.of() });
    const requests = [{ name: "put", endpoint: "api", method: "PUT", path: "/record", body: "new" }];
    const v1 = (_, { read }) => ({
      requests,
      children: !staged || read({ outcomes: true }).requests?.[0]?.ok ? [x, y] : [x],
    });
    const site = await siteOf({ owns: [CONFIG_MAP], endpoints }, v1, { http });
    await site.put("a", {});
    await site.put("a", { edited: true });
    await site.wait(3_600_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    await site.upgrade(site.version(() => ({ requests, children: [x] })));
    await site.wait(10_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  },
);

both("an edit frees no delete of the new version's, where the call reads another owner's new child", async (reads) => {
  const plugin =
    (version, ...ends) =>
    ({ metadata: { name }, spec }, { read }) => {
      if (JSON.parse(spec.plan).typo) return { errors: ["typo"] };
      if (reads) read({ ...CONFIG_MAP, namespace: "default" });
      return { children: name === "a" ? ends.map((end) => cm(end)) : [cm(name + "z")] };
    };
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP] }, plugin(1, "x", "y"));
  await site.put("a", {});
  await site.put("a", { typo: true });
  assert.is(await site.upgrade(site.version(plugin(2, "x"))), undefined, "set-up");
  await site.wait(60_000);
  await site.put("b", {});
  await site.put("a", {});
  await minutes(site, 5);
  assert.equal(site.names(CONFIG_MAP).sort(), ["bz", "x", "y"]);
});

both("an upgrade in an outage is judged, after an edit while the host is down", async (edits) => {
  const plugin =
    (children) =>
    (_, { read }) => ({
      children: read(source).error ? [x, y] : children,
    });
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, plugin([x, y]));
  await site.put("a", {});
  site.faults.denied = [{ resource: "secrets" }];
  await site.restart();
  await site.wait(60_000);
  assert.is(await site.upgrade(site.version(plugin([x]))), undefined, "set-up");
  await site.wait(60_000);
  await site.restart(() => {
    site.faults.denied = [];
    if (edits) site.server.patch(A, { spec: { note: "unrelated" } });
  });
  await minutes(site, 5);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

for (const code of [401, 403, 408])
  test(`an upgrade is judged once a service that answered ${code} is back`, async () => {
    const version =
      (children) =>
      (_, { read }) => ({ children: fails(read, "/query?q=one") ? [x, y] : children });
    const site = await withService({}, version([x, y]));
    await site.put("a", {});
    site.status["/query?q=one"] = code;
    await minutes(site, 2);
    assert.is(await site.upgrade(site.version(version([x]))), undefined, "set-up");
    await minutes(site, 2);
    site.status["/query?q=one"] = 200;
    await minutes(site, 10);
    assertStays(site);
  });

test.run();
