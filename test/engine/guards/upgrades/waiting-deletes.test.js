// An upgrade is held if it frees a delete that waits, or is only staged, under the running version.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { API, endpointsOf, generated, ns, x, y, z } from "../objects.js";
import {
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  SECRET,
  secret,
  siteOf,
  stopAll,
  withControl,
} from "../site.js";
import { deletesBy, minutes, reply } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

for (const refused of [false, true])
  test(`an upgrade is held that drops a child, where the running version ${refused ? "keeps it for a refused replacement" : "lists it"}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
    await site.put("a", { children: [cm("x")] });
    site.faults.failing = [{ resource: "configmaps", name: "typo", code: 422 }];
    if (refused) await site.put("a", { children: [cm("typo")] });
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
    const held = await site.upgrade(site.version(() => ({ children: [cm("other")] })));
    assert.equal([held?.examples, site.names(CONFIG_MAP)], [["ConfigMap (v1) default/x"], ["x"]]);
  });

for (const shared of [false, true])
  test(`an upgrade is held that drops a ${shared ? "shared" : "plain"} child which waits for its replacement`, async () => {
    const x = { ...cm("x"), shared };
    const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
    const owners = shared ? ["a", "b"] : ["a"];
    for (const name of owners) await site.put(name, { children: [x] });
    site.faults.failing = [{ resource: "configmaps", name: "y", code: 422 }];
    for (const name of owners) await site.put(name, { children: [{ ...cm("y"), shared }] });
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
    const held = await site.upgrade(site.version(() => ({ children: [] })));
    await site.wait(5000);
    assert.equal([site.names(CONFIG_MAP), held?.deletions], [["x"], 1]);
  });

test("an upgrade is held that sends a delete which waits for a refused update under the running version", async () => {
  const copy = { object: { ...cm("archive").object, data: { a: "copy of x" } } };
  const deletes = [{ target: { ...CONFIG_MAP, name: "x" } }];
  const plan = (archive) => (object) =>
    obey(object).move ? { children: [archive], deletes } : { children: [cm("archive"), cm("x")] };
  const site = await siteOf({ owns: [CONFIG_MAP] }, plan(copy));
  await site.put("a", {});
  site.faults.failing = [{ verb: "update", resource: "configmaps", name: "archive", code: 422 }];
  await site.put("a", { move: true });
  await site.wait(60_000);
  assert.equal(site.names(CONFIG_MAP), ["archive", "x"], "set-up: the delete waits");
  const held = await site.upgrade(site.version(plan(cm("archive"))));
  await site.wait(5000);
  assert.equal([site.names(CONFIG_MAP), held?.deletions], [["archive", "x"], 1]);
});

const BACKUP = { name: "b", endpoint: "api", method: "POST", path: "/backups" };
const backups =
  (sent) =>
  async ({ method }) => (sent.push(method), reply(method === "POST" ? 503 : 204));
const deletesClaim = [{ target: { ...CLAIM, name: "data" } }];

test("an upgrade is held that deletes a claim which waits for a failing backup request", async () => {
  const sent = [];
  const plan = (requests) => (it) =>
    obey(it).retire ? { children: [], requests, deletes: deletesClaim } : { children: [claim("data")] };
  const site = await siteOf({ owns: [CLAIM], endpoints: endpointsOf("api", ["POST", "DELETE"]) }, plan([BACKUP]), {
    http: backups(sent),
  });
  await site.put("a", {});
  await site.put("a", { retire: true });
  await site.wait(60_000);
  assert.equal([site.names(CLAIM), sent[0]], [["data"], "POST"], "set-up");
  const held = await site.upgrade(site.version(plan([])));
  await site.wait(5000);
  assert.equal([site.names(CLAIM), held?.deletions], [["data"], 1]);
});

const DROP = { name: "d", endpoint: "api", method: "DELETE", path: "/db" };

test("an upgrade is held that sends a DELETE which waits for a failing backup request", async () => {
  const sent = [];
  const site = await siteOf(
    { endpoints: endpointsOf("api", ["POST", "DELETE"]) },
    () => ({ requests: [BACKUP, DROP] }),
    { http: backups(sent) },
  );
  await site.put("a", {});
  await site.wait(60_000);
  assert.equal([...new Set(sent)], ["POST"], "set-up");
  const held = await site.upgrade(site.version(() => ({ requests: [DROP] })));
  await site.wait(5000);
  assert.equal([sent.includes("DELETE"), held?.deletions], [false, 1]);
});

for (const status of [undefined, { version: 2 }])
  test(`an upgrade is held that skips a refused copy, and writes ${status ? "a" : "no"} status`, async () => {
    const plan = (rest) => (it) =>
      obey(it).retire ? { ...rest, deletes: deletesClaim } : { children: [claim("data")] };
    const site = await siteOf({ owns: [CLAIM] }, plan({ children: [claim("copy")] }));
    await site.put("a", {});
    site.faults.failing = [{ verb: "create", name: "copy", code: 422 }];
    await site.put("a", { retire: true });
    await site.wait(60_000);
    assert.equal(site.names(CLAIM), ["data"], "set-up");
    const held = await site.upgrade(site.version(plan({ children: [], status })));
    await site.wait(5000);
    assert.equal([site.names(CLAIM), held?.deletions], [["data"], 1]);
  });

test("an upgrade is held that drops a child which the running version keeps while its status is refused", async () => {
  const running = (it) =>
    !obey(it).move ? { children: [cm("x")] } : { status: { saved: true }, children: it.status?.saved ? [] : [cm("x")] };
  const site = await siteOf({ owns: [CONFIG_MAP] }, running);
  await site.put("a", {});
  site.faults.failing = [{ resource: "widgets", subresource: "status", code: 422 }];
  await site.put("a", { move: true });
  await site.wait(60_000);
  assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
  const held = await site.upgrade(site.version(() => ({ children: [] })));
  await site.wait(5000);
  assert.equal([site.names(CONFIG_MAP), held?.deletions], [["x"], 1]);
});

test("an upgrade is held that deletes a Pod whose eviction is refused under the running version", async () => {
  const POD = { apiVersion: "v1", kind: "Pod" };
  const plan =
    (evict) =>
    (_, { read }) => ({
      deletes: read({ ...POD, namespace: "default" }).items.map(({ metadata: { name } }) => ({
        target: { ...POD, name },
        evict,
      })),
    });
  const site = await siteOf({ reads: [POD], deletes: [POD] }, plan(true));
  site.server.create({
    ...POD,
    metadata: { namespace: "default", name: "db" },
    spec: { containers: [{ name: "c", image: "i" }] },
  });
  site.faults.failing = [{ resource: "pods", subresource: "eviction", code: 429 }];
  await site.put("a", {});
  assert.equal(site.names(POD), ["db"], "set-up");
  const held = await site.upgrade(site.version(plan(false)));
  assert.equal([held?.deletions, site.names(POD)], [1, ["db"]]);
});

const refOf = ({ object: { apiVersion, kind, metadata } }) => ({ apiVersion, kind, ...metadata });
const byName = (child) => [{ target: refOf(child) }];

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
    obey(it).moves
      ? { children: [x], patches, deletes: step ? byName(ns("n")) : undefined }
      : { children: [x, ns("n")] };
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

both("an upgrade is held that drops a child which the running version keeps by its outcomes", async (step) => {
  const replacement = { object: generated("s").object };
  const running = ({ spec }, { read }) => {
    if (spec.plan === "1") return { children: [x, y] };
    const isDone = step && read({ outcomes: true }).items?.some(({ name, ok }) => name === "s" && ok);
    return { children: isDone ? [x, replacement] : [x, y, replacement] };
  };
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, running);
  await site.put("a", 1);
  site.faults.failing = [{ resource: "secrets", code: 422 }];
  await site.put("a", 2);
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["x", "y"], []], "set-up");
  await site.upgrade(site.version(() => ({ children: [x, replacement] })));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("a delete is held that the running version would send only once a refused write succeeds", async (step) => {
  const planOf =
    (isDone) =>
    (_, { read }) => ({
      children: isDone(read({ outcomes: true }).items) ? [x, secret("new")] : [x, y, secret("new")],
    });
  const site = await siteOf(
    { owns: [CONFIG_MAP, SECRET], reads: [SECRET] },
    planOf((items) => items?.every(({ ok }) => ok)),
  );
  site.faults.failing = [{ verb: "create", resource: "secrets", code: 422 }];
  await site.put("a", {});
  assert.ok(site.has("y"), "set-up");
  await site.upgrade(site.version(planOf((items) => !step || items !== null)));
  await site.wait(10_000);
  assert.ok(site.has("y"), "y was deleted");
});

both("an upgrade that drops a child is held, where the running version lists it after its outcomes", async (staged) => {
  const [x, y] = [cm("x"), cm("y")];
  const running = (_, { read }) => ({ children: !staged || read({ outcomes: true }).items?.[0]?.ok ? [x, y] : [x] });
  const site = await siteOf({ owns: [CONFIG_MAP] }, running);
  await site.put("a", {});
  await site.put("a", { edited: true });
  await site.wait(3_600_000);
  assert.equal([site.names(CONFIG_MAP), deletesBy(site.run)], [["x", "y"], []], "set-up");
  const held = await site.upgrade(site.version(() => ({ children: [x] })));
  assert.equal([held?.deletions, site.names(CONFIG_MAP)], [1, ["x", "y"]]);
});

both("an upgrade's delete is held, where the running version's status is always refused", async (sameShape) => {
  const [x, y] = [cm("x"), cm("y")];
  const version = (write) => (it) => ({ children: it.status?.migrated ? [x] : [x, y], ...write });
  const site = await siteOf({ owns: [CONFIG_MAP] }, version(sameShape && { status: { migrated: true, bad: 1 } }));
  const send = site.faults.send.bind(site.faults);
  const refusal = { status: 422, headers: {}, body: '{"kind":"Status","code":422,"message":"bad is invalid"}' };
  site.faults.send = async (it) => (/\/status/.test(it.path) && it.body?.includes('"bad"') ? refusal : send(it));
  await site.put("a", {});
  await site.wait(3_600_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  await site.upgrade(site.version(version({ status: { migrated: true } })));
  await site.wait(5000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("an upgrade is held where only the rehearsal's read fails for the running version", async (blip) => {
  let status = 200;
  const http = async () => reply(status, "{}");
  const v1 = (_, { read }) => ({
    children: read({ http: { endpoint: "api", path: "/flag" }, optional: true }).status === 200 ? [x, y] : [x],
  });
  const site = await siteOf({ owns: [CONFIG_MAP], endpoints: API }, v1, { http });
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
    const http = async () => reply(204);
    const requests = [{ name: "put", endpoint: "api", method: "PUT", path: "/record", body: "new" }];
    const v1 = (_, { read }) => ({
      requests,
      children: !staged || read({ outcomes: true }).requests?.[0]?.ok ? [x, y] : [x],
    });
    const site = await siteOf({ owns: [CONFIG_MAP], endpoints: API }, v1, { http });
    await site.put("a", {});
    await site.put("a", { edited: true });
    await site.wait(3_600_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    await site.upgrade(site.version(() => ({ requests, children: [x] })));
    await site.wait(10_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  },
);

test.run();
