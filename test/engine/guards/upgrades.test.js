// What a new version would send that the running one does not, where the two plans look alike.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cm, CONFIG_MAP, obey, siteOf, stopAll } from "./site.js";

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

test.run();
