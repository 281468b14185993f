// What the SDKs for TypeScript and Go must both do. Each suite builds one plugin that does as its object's name says.
import assert from "node:assert/strict";
import fs from "node:fs";
import { parseJson } from "#host/base/json.js";
import { MANIFEST, NOW } from "../sdk/guest.js";

const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };

export const probeManifest = (language) =>
  JSON.stringify({
    ...MANIFEST,
    language,
    admission: ["validate", "mutate"].map((type) => ({ name: type, type, for: CONFIG_MAP })),
    conversions: [{ name: "convert", group: "example.com", kind: "Widget" }],
  });

export const named = (name, more) => ({ ...CONFIG_MAP, metadata: { name, namespace: "shop", generation: 7 }, ...more });

/** The line of `file` that holds this text. */
export const lineOf = (file, text) =>
  fs
    .readFileSync(file, "utf8")
    .split("\n")
    .findIndex((it) => it.includes(text)) + 1;

/** `call` is as `load` in sdk/guest.js gives it. */
export function addSdkTests(test, call) {
  const found = (...names) => ({ items: names.map((name) => named(name)), served: true, namespaced: true });

  test("no call sees what an earlier one did, and each sees what start-up did", async () => {
    for (let round = 0; round < 3; round++)
      assert.deepEqual((await call(named("count"))).plan, { status: { count: 11 } });
  });

  test("a plan that says nothing changes nothing, and one with no children removes them", async () => {
    assert.deepEqual((await call(named("nothing"))).plan, {});
    assert.deepEqual((await call(named("childless"))).plan, { children: [] });
  });

  test("64-bit integers and any text go back exactly, from the request and from a reply", async () => {
    const spec = parseJson(
      '{"n":[9223372036854775807,-9007199254740993,0.1,1e300],"text":"ü😀\\u0000<\\"12345678901234567"}',
    );
    const { plan } = await call(named("echo", { spec }), { replies: [{ ...found(), items: [named("a", { spec })] }] });
    assert.deepEqual(plan.status, { own: spec, read: spec });
  });

  test("the clock gives the call's time, and printing logs", async () => {
    const { plan, logs } = await call(named("time"));
    assert.deepEqual(plan.status, { now: Date.parse(NOW) });
    assert.deepEqual(logs, [{ level: 1, message: "hello 1" }]);
  });

  test("random bytes are the host's, so they differ and replay, also where a recording masks them", async () => {
    const statusWith = async (fill) => {
      const { plan, queries } = await call(named("random"), { replies: [{ base64: fill }] });
      assert.deepEqual(Object.keys(queries[0]), ["random"]);
      return plan.status;
    };
    const size = (await call(named("random"), { replies: [{ base64: "[masked]" }] })).queries[0].random;
    const [one, two] = [1, 200].map((byte) => Buffer.alloc(size, byte).toString("base64"));
    assert.deepEqual(await statusWith(one), await statusWith(one));
    assert.notDeepEqual(await statusWith(one), await statusWith(two));
    assert.ok(await statusWith("[masked]"));
  });

  test("get looks in the object's namespace, and what a user left out widens no read", async () => {
    const { plan, queries } = await call(named("reads"), { replies: [found("a"), found("a", "b"), found("a", "b")] });
    assert.deepEqual(queries, [
      { ...CONFIG_MAP, name: "a", namespace: "shop" },
      CONFIG_MAP,
      {
        ...CONFIG_MAP,
        cluster: "hub",
        labelSelector: "a=b",
        where: { ".data.x": "y" },
        select: [".data"],
        owned: true,
      },
    ]);
    assert.deepEqual(plan.status, { name: "a", unset: [0, 0, 0, 0], narrowed: 2 });
  });

  test("a kind that cannot be read is never an empty list", async () => {
    const replies = [{ items: [], served: false }, { items: [], served: true, error: "forbidden" }, found()]; // prettier-ignore
    for (const reply of replies) {
      const { plan, queries } = await call(named("optional"), { replies: [reply] });
      assert.deepEqual([queries[0].optional, plan.status.known], [true, reply === replies[2]]);
    }
  });

  test("outside services, outcomes and host functions are reached", async () => {
    const replies = [{ status: 200, headers: {}, body: "hi" }, { generation: null, items: null }]; // prettier-ignore
    const { plan, queries } = await call(named("host"), { replies });
    assert.deepEqual(queries, [{ http: { endpoint: "vault", path: "a", maxAge: 5 } }, { outcomes: true }]);
    assert.deepEqual(plan.status, { body: "hi", hasOutcomes: false, hour: 1, refused: true });
  });

  test("a condition keeps its time while its status holds, and others' conditions stay", async () => {
    const old = (type, status) => ({ type, status, reason: "Old", lastTransitionTime: "2020-01-01T00:00:00Z", x: 1 });
    const conditions = [old("Theirs", "True"), old("Same", "True"), old("Changed", "True")];
    const { plan } = await call(named("conditions", { status: { conditions } }));
    const set = (type, status, lastTransitionTime) =>
      ({ type, status, reason: "New", message: "", lastTransitionTime, observedGeneration: 7 }); // prettier-ignore
    const long = plan.status.conditions.pop();
    assert.deepEqual(plan.status.conditions, [
      conditions[0],
      set("Same", "True", "2020-01-01T00:00:00Z"),
      set("Changed", "False", "2030-01-01T00:00:00Z"),
    ]);
    assert.ok(Buffer.byteLength(long.message) <= 32_768 && /^€{9000,}…?$/.test(long.message));
  });

  test("a wait is cut to what the host takes, and a target names its object", async () => {
    const target = { ...CONFIG_MAP, namespace: "shop", name: "later" };
    assert.deepEqual((await call(named("later"))).plan, { deletes: [{ target }], requeueAfter: 365 * 86_400 });
  });

  test("hooks deny, change and convert, and lose no field", async () => {
    const object = named("a", { unknown: { n: 2n ** 60n } });
    const admit = async (admission, more) => {
      const request = {
        admission,
        operation: "CREATE",
        object,
        oldObject: null,
        userInfo: { username: "ada" },
        ...more,
      };
      return (await call(undefined, { request: { config: {}, now: NOW, ...request } })).plan;
    };
    assert.deepEqual(await admit("validate"), {});
    const deleting = { operation: "DELETE", object: null, oldObject: object };
    assert.deepEqual(await admit("validate", deleting), { deny: "ada may not delete a" });
    assert.deepEqual(await admit("mutate"), { object: { ...object, data: { by: "ada" } } });
    const convert = async (to) =>
      (await call(undefined, { request: { conversion: "convert", object, to, config: {} } })).plan;
    assert.deepEqual(await convert("v1"), { object });
    assert.deepEqual(await convert("v2"), { object: { ...object, moved: true } });
    assert.deepEqual(await convert("v3"), { error: "no v3" });
  });

  test("the limits on memory and time hold, and a program cannot catch them", async () => {
    assert.match((await call(named("hog"))).message, /^out of memory: the limit is 64 MiB/);
    assert.equal((await call(named("spin"), { timeMs: 100 })).kind, "timeout");
  });
}
