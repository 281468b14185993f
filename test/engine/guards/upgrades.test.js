// What a new version would send that the running one does not, where the two plans look alike.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CLAIM, claim, cm, CONFIG_MAP, NAMESPACE, obey, SECRET, siteOf, stopAll, TENANT, WIDGET } from "./site.js";

test.after.each(stopAll);

for (const late of [false, true])
  test(`an upgrade is held that drops a shared child ${late ? "once it has written its status" : "at once"}`, async () => {
    const x = { ...cm("x"), shared: true };
    const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x] }));
    for (const name of ["a", "b"]) await site.put(name, {});
    const next = ({ status }) => ({ status: { migrated: true }, children: late && !status?.migrated ? [x] : [] });
    const held = await site.upgrade(site.version(next));
    await site.wait(5000);
    assert.equal([site.names(CONFIG_MAP), held?.examples], [["x"], ["ConfigMap (v1) default/x"]]);
  });

const endpoints = [{ name: "dns", methods: ["DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
const mock =
  (sent) =>
  async ({ method, body }) => (sent.push(`${method} ${body ?? ""}`), { status: 204, headers: {}, body: Buffer.of() });
const DELETE = { name: "d", endpoint: "dns", method: "DELETE", path: "/records" };

test("an upgrade is held that sends a DELETE which the running version's errors keep back", async () => {
  const sent = [];
  const site = await siteOf({ endpoints }, () => ({ errors: ["zone is protected"], requests: [DELETE] }), {
    http: mock(sent),
  });
  await site.put("a", {});
  await site.wait(5000);
  assert.equal(sent, [], "set-up");
  const held = await site.upgrade(site.version(() => ({ requests: [DELETE] })));
  await site.wait(5000);
  assert.equal([sent, held?.deletions], [[], 1]);
});

test("an upgrade is held whose DELETE names other things in its body", async () => {
  const sent = [];
  const plan = (ids) => () => ({ requests: [{ ...DELETE, body: JSON.stringify({ ids }) }] });
  const site = await siteOf({ endpoints }, plan(["old"]), { http: mock(sent) });
  await site.put("a", {});
  await site.wait(5000);
  assert.is(sent.splice(0).length, 1, "set-up");
  const held = await site.upgrade(site.version(plan(["old", "live"])));
  await site.wait(5000);
  assert.equal([sent, held?.deletions], [[], 1]);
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

const api = [{ name: "api", methods: ["POST", "DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
const secret = { object: { ...SECRET, metadata: { name: "data" } }, generate: { password: {} } };

for (const [child, kind] of [
  [claim("data"), CLAIM],
  [secret, SECRET],
  [cm("data"), CONFIG_MAP],
])
  test(`an upgrade is held that marks a ${kind.kind} for deletion, and drops it once it has written its status`, async () => {
    const site = await siteOf({ owns: [kind] }, () => ({ children: [child] }));
    await site.put("a", {});
    assert.equal(site.names(kind), ["data"], "set-up");
    const next = ({ status }) => ({
      status: { migrated: true },
      children: status?.migrated ? [] : [{ ...child, onRemoval: "delete" }],
    });
    const held = await site.upgrade(site.version(next));
    await site.wait(5000);
    assert.equal([site.names(kind), held?.deletions], [["data"], 1]);
  });

const BACKUP = { name: "b", endpoint: "api", method: "POST", path: "/backups" };
const DROP = { name: "d", endpoint: "api", method: "DELETE", path: "/db" };
const backups =
  (sent) =>
  async ({ method }) => (sent.push(method), { status: method === "POST" ? 503 : 204, headers: {}, body: Buffer.of() });
const deletes = [{ target: { ...CLAIM, name: "data" } }];

test("an upgrade is held that deletes a claim which waits for a failing backup request", async () => {
  const sent = [];
  const plan = (requests) => (it) =>
    obey(it).retire ? { children: [], requests, deletes } : { children: [claim("data")] };
  const site = await siteOf({ owns: [CLAIM], endpoints: api }, plan([BACKUP]), { http: backups(sent) });
  await site.put("a", {});
  await site.put("a", { retire: true });
  await site.wait(60_000);
  assert.equal([site.names(CLAIM), sent[0]], [["data"], "POST"], "set-up");
  const held = await site.upgrade(site.version(plan([])));
  await site.wait(5000);
  assert.equal([site.names(CLAIM), held?.deletions], [["data"], 1]);
});

test("an upgrade is held that sends a DELETE which waits for a failing backup request", async () => {
  const sent = [];
  const site = await siteOf({ endpoints: api }, () => ({ requests: [BACKUP, DROP] }), { http: backups(sent) });
  await site.put("a", {});
  await site.wait(60_000);
  assert.equal([...new Set(sent)], ["POST"], "set-up");
  const held = await site.upgrade(site.version(() => ({ requests: [DROP] })));
  await site.wait(5000);
  assert.equal([sent.includes("DELETE"), held?.deletions], [false, 1]);
});

for (const status of [undefined, { version: 2 }])
  test(`an upgrade is held that skips a refused copy, and writes ${status ? "a" : "no"} status`, async () => {
    const plan = (rest) => (it) => (obey(it).retire ? { ...rest, deletes } : { children: [claim("data")] });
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

test("an expiry waits for nobody, where the janitor warned of it during an upgrade that changed nothing", async () => {
  let isDue = false;
  const plan = () =>
    isDue
      ? { deletes: [{ target: { ...WIDGET, name: "a" } }] }
      : { requeueAfter: 60, events: [{ type: "Warning", reason: "ExpiresSoon" }] };
  const site = await siteOf({ deletes: [WIDGET] }, plan);
  await site.put("a", {});
  assert.not.ok(await site.upgrade(site.version(plan)), "set-up");
  await site.wait(600_000);
  isDue = true;
  await site.wait(120_000);
  assert.equal([site.names(WIDGET), site.held()], [[], undefined]);
});

const isUp = (read) => read({ ...SECRET, namespace: "kube-system", name: "up" }).items.length > 0;
const up = { ...SECRET, metadata: { namespace: "kube-system", name: "up" } };

test("an upgrade's hold lists the Namespace that goes once its claim has been deleted by name", async () => {
  const space = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete" };
  const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, () => ({ children: [space, claim("data", "team")] }));
  await site.put("a", {});
  const next = () => ({ children: [], deletes: [{ target: { ...CLAIM, namespace: "team", name: "data" } }] });
  const { examples } = await site.upgrade(site.version(next));
  assert.equal(examples, ["Namespace (v1) team", "PersistentVolumeClaim (v1) team/data"]);
});

for (const how of ["none", "patch"])
  test(`the plugin's own write is no edit of an unrehearsed owner: ${how}`, async () => {
    const scopes = { for: TENANT, owns: [CONFIG_MAP], reads: [SECRET], patches: [TENANT] };
    const site = await siteOf(scopes, () => ({ children: [cm("x", "default"), cm("y", "default")] }));
    await site.put("a", {}, TENANT);
    const own = {
      patch: { patches: [{ target: { ...TENANT, name: "a" }, type: "merge", body: { spec: { size: "small" } } }] },
    }[how];
    const next = (_, { read }) => (isUp(read) ? { children: [cm("x", "default")] } : { errors: ["down"], ...own });
    assert.is(await site.upgrade(site.version(next)), undefined, "set-up");
    await site.wait(5_000);
    site.server.create(up);
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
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

for (const [child, kind] of [
  [claim("s"), CLAIM],
  [{ ...secret, object: { ...SECRET, metadata: { name: "s" } } }, SECRET],
])
  test(`an upgrade is held that marks a shared ${kind.kind} for deletion, and drops it after its status`, async () => {
    const it = { ...child, shared: true };
    const site = await siteOf({ owns: [kind] }, () => ({ children: [it] }));
    for (const name of ["a", "b"]) await site.put(name, {});
    assert.equal([site.names(kind), site.run.last("b").errors], [["s"], []], "set-up");
    const next = ({ status }) => ({
      status: { migrated: true },
      children: status?.migrated ? [] : [{ ...it, onRemoval: "delete" }],
    });
    const held = await site.upgrade(site.version(next));
    await site.wait(5000);
    assert.equal([site.names(kind), held?.deletions], [["s"], 1]);
  });

test("an upgrade is held where one owner's drop leaves a shared child to an owner that waits to drop it", async () => {
  const x = { ...cm("x"), shared: true };
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  for (const name of ["a", "b"]) await site.put(name, { children: [x] });
  site.faults.failing = [{ resource: "configmaps", name: "y", code: 422 }];
  await site.put("b", { children: [cm("y")] });
  const held = await site.upgrade(site.version(() => ({ children: [] })));
  await site.wait(5000);
  assert.equal([site.names(CONFIG_MAP), held?.deletions], [["x"], 1]);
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

test.run();
