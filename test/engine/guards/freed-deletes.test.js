// Deletes by name and DELETE requests that an upgrade frees, though the running version plans them too.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cm, CONFIG_MAP, NAMESPACE, obey, siteOf, stopAll, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const [x, y, z] = ["x", "y", "z"].map((name) => cm(name, "default"));
const refOf = ({ object: { apiVersion, kind, metadata } }) => ({ apiVersion, kind, ...metadata });
const byName = (child) => [{ target: refOf(child) }];
const space = { object: { ...NAMESPACE, metadata: { name: "n" } }, onRemoval: "delete" };
async function minutes(site, count) {
  for (let minute = 0; minute < count; minute++) await site.wait(60_000);
}
function service() {
  const it = { sent: [], status: 200 };
  it.http = async ({ url, method }) => {
    if (method === "DELETE") it.sent.push(`${url.port}${url.pathname}`);
    return { status: method === "GET" ? it.status : 204, headers: {}, body: Buffer.from("{}") };
  };
  return it;
}
const at = (port) => [{ name: "api", methods: ["GET", "DELETE"], url: `http://127.0.0.1:${port}`, sensitive: false }];
const purge = (path, rest) => ({ name: "purge", endpoint: "api", method: "DELETE", path, ...rest });

both("an upgrade is held that adds `prune` to a delete which waits for a refused replacement", async (step) => {
  // In the control the plan only leaves y out.
  const version = (prune) => (it) =>
    obey(it).moves ? { children: [z], deletes: step ? byName(y) : undefined, prune } : { children: [y] };
  const site = await siteOf({ owns: [CONFIG_MAP] }, version(undefined));
  await site.put("a", {});
  site.faults.failing = [{ verb: "create", name: "z", code: 403 }];
  await site.put("a", { moves: true });
  await minutes(site, 2);
  assert.equal(site.names(CONFIG_MAP), ["y"], "set-up");
  const held = await site.upgrade(site.version(version(true)));
  await minutes(site, 2);
  assert.equal(site.names(CONFIG_MAP), ["y"], `upgrade held: ${Boolean(held)}`);
});

both("an upgrade is held that frees a Namespace which waits for an object that the plan patches", async (step) => {
  const inner = cm("theirs", "n");
  const patches = [{ target: refOf(inner), type: "merge", body: { data: { b: "2" } } }];
  // In the control the plan only leaves the Namespace out.
  const version = (patches) => (it) =>
    obey(it).moves ? { children: [x], patches, deletes: step ? byName(space) : undefined } : { children: [x, space] };
  const site = await siteOf({ owns: [CONFIG_MAP, NAMESPACE], patches: [CONFIG_MAP] }, version(patches));
  await site.put("a", {});
  site.server.create(inner.object);
  await site.put("a", { moves: true });
  await minutes(site, 2);
  assert.is(site.server.get(inner.object).data.b, "2", "set-up");
  const held = await site.upgrade(site.version(version(undefined)));
  await minutes(site, 2);
  assert.ok(site.has("theirs") && site.has("n", NAMESPACE), `n was deleted; upgrade held: ${Boolean(held)}`);
});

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

test.run();
