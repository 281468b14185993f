// What the SDK sends to the host. Each scene is a function in probe/scenes.ts.
import assert from "node:assert/strict";
import { test } from "uvu";
import { NOW } from "./guest.js";
import { call } from "./probe.js";

const play = (op, object = {}, options = {}) => call({ op, ...object }, { reconciler: "scene", ...options });
const configMap = (metadata) => ({ apiVersion: "v1", kind: "ConfigMap", metadata });

test("a plan that names no child asks for none", async () => {
  assert.deepEqual((await play("nothing")).plan, { children: [] });
});

test("a plan that leaves its children alone does not mention them", async () => {
  assert.deepEqual((await play("leave")).plan, {});
});

test("naming a child and leaving children alone fails the call", async () => {
  assert.match((await play("leaveAndOwn")).message, /cannot both name children and leave/);
});

test("status is sent once it is written, not when it is read", async () => {
  assert.equal((await play("readStatus")).plan.status, undefined);
  assert.deepEqual((await play("release")).plan.status, {});
});

test("a child is copied when it is owned, with each of its options", async () => {
  const live = { ...configMap({ name: "old", namespace: "ops", uid: "u" }), data: { a: "b" } };
  const { plan, queries } = await play("children", {}, { replies: [{ items: [live], served: true }] });
  assert.deepEqual(queries, [{ apiVersion: "v1", kind: "ConfigMap", cluster: "hub", owned: true }]);
  assert.deepEqual(plan.children, [
    { object: configMap({ name: "child" }) },
    {
      object: configMap({ name: "second", labels: { "a/b.c": "d" } }),
      cluster: "hub",
      createOnly: true,
      force: false,
      adopt: true,
      shared: true,
      onRemoval: "orphan",
    },
    { object: configMap({ name: "old", namespace: "ops" }), keep: true, cluster: "hub", onRemoval: "delete" },
  ]);
});

test("a patch names the object that was read, in the cluster that it was read from", async () => {
  const object = configMap({ name: "a", namespace: "b", uid: "u", resourceVersion: "7" });
  const target = { apiVersion: "v1", kind: "ConfigMap", name: "a", namespace: "b", uid: "u", cluster: "east" };
  const { plan } = await play("patches", object, { reconciler: "remote-scene", config: { hub: "east" } });
  assert.deepEqual(plan.patches, [
    { type: "apply", target, subresource: "status", body: { status: { ok: true } } },
    { type: "merge", target: { apiVersion: "v1", kind: "Node", name: "n", cluster: "edge" }, body: { spec: null } },
    { type: "json", target: { ...target, resourceVersion: "7" }, body: [] },
  ]);
  assert.match((await play("patches", configMap({ name: "a" }))).message, /ifUnchanged\(\) needs/);
});

test("events, errors, the soonest requeue, hold, the executor and logs all reach the host", async () => {
  const { plan, logs } = await play("remarks", {}, { config: { hub: "east" } });
  assert.deepEqual(plan, {
    events: [
      { type: "Normal", reason: "Synced", message: "" },
      { type: "Warning", reason: "Slow", message: "very" },
    ],
    metrics: [{ name: "lag", value: 0.5, labels: { pod: "a" }, help: "Lag." }],
    errors: ["one", "two"],
    requeueAfter: 10,
    hold: true,
    executor: { namespace: "ops", name: "worker" },
    children: [],
  });
  assert.deepEqual(logs, [
    { level: 1, message: `scene ${NOW} ${Date.parse(NOW)}` },
    { level: 2, message: "east" },
    { level: 3, message: "é😀" },
  ]);
});

test("a condition's message is cut only where the server would refuse it, and between characters", async () => {
  const messageFor = async (text) => (await play("message", { text })).plan.status.conditions[0].message;
  assert.equal(await messageFor("x".repeat(32_768)), "x".repeat(32_768));
  assert.equal(await messageFor(`x${"😀".repeat(8_192)}`), `x${"😀".repeat(4_999)}…`);
});

test("conditions keep their time until their status changes, and others' are carried along", async () => {
  const [then, now] = ["2020-01-01T00:00:00Z", "2030-01-01T00:00:00Z"];
  const was = (type) => ({ type, status: "True", lastTransitionTime: then });
  const is = (type, status, reason, lastTransitionTime) => ({
    type,
    status,
    reason,
    message: "",
    lastTransitionTime,
    observedGeneration: 4,
  });
  const conditions = ["Theirs", "Steady", "Old", "Flipped"].map(was);
  const { plan } = await play("conditions", { metadata: { generation: 4 }, status: { conditions, phase: "theirs" } });
  assert.deepEqual(plan.status, {
    conditions: [
      was("Theirs"),
      { ...is("Steady", "True", "Fine", then), message: "still" },
      is("Flipped", "Unknown", "Lost", now),
      { ...is("New", "False", "Fresh", now), severity: "Info" },
    ],
    inner: [{ ...was("Steady"), reason: "Nested", message: "" }],
  });
});

test("each field of a query and of its reply gets through", async () => {
  const found = [configMap({ name: "a", generation: 2n ** 60n })];
  const failing = { items: [], served: true, resource: "things", namespaced: true, error: "forbidden" };
  const replies = [{ items: found, served: true }, failing, { items: [], served: true }, { base64: "AP8Q" }];
  const { plan, queries } = await play("queries", {}, { replies });
  assert.deepEqual(queries, [
    {
      apiVersion: "v1",
      kind: "Secret",
      cluster: "hub",
      namespace: "ops",
      labelSelector: "a=b",
      where: { ".type": "tls", ".n": 3 },
      select: [".data", ".type"],
    },
    { apiVersion: "x.dev/v1", kind: "Thing", labelSelector: {}, optional: true },
    { apiVersion: "v1", kind: "Namespace", name: "ops" },
    { random: 3 },
  ]);
  assert.deepEqual(plan.status, {
    found,
    cluster: "hub",
    random: "00ff10",
    flags: [false, true, true],
    texts: ["forbidden", "things"],
  });
});

test("a query made from an unset field matches nothing rather than everything", async () => {
  const { plan, queries } = await play("unsetQueries");
  assert.deepEqual([plan.status.counts, queries], [[0, 0, 0], []]);
});

test("an unset namespace never finds an object of another namespace", async () => {
  const items = [configMap({ name: "token", namespace: "theirs" })];
  const replying = (namespaced) => ({ replies: [{ items, served: true, namespaced }] });
  assert.deepEqual((await play("unsetNamespace", {}, replying(true))).plan.status.found, []);
  assert.deepEqual((await play("unsetNamespace", {}, replying(false))).plan.status.found, items);
  assert.match((await play("get", {}, replying(true))).message, /get\(\) needs the namespace of Secret "token"/);
});

test("get looks in the reconciled object's namespace unless it is given one", async () => {
  const sought = async (from) =>
    (await play("get", { from, metadata: { namespace: "ours" } }, { replies: [{ items: [] }] })).queries[0].namespace;
  assert.deepEqual([await sought(""), await sought("theirs")], ["ours", "theirs"]);
});

test("outcomes are null until there has been a plan", async () => {
  const child = { apiVersion: "v1", kind: "ConfigMap", namespace: "ops", name: "child" };
  const items = [
    { ...child, cluster: "hub", ok: false, reason: "NotOwned", message: "taken" },
    { ...child, ok: true },
  ];
  const { plan, queries } = await play("outcomes", {}, { replies: [{ generation: 3, items }] });
  assert.deepEqual(queries, [{ outcomes: true }]);
  assert.deepEqual(plan.status, { generation: 3, failure: ["NotOwned", "taken", "hub"], childOk: true });
  assert.deepEqual((await play("outcomes", {}, { replies: [{ items: null }] })).plan, { children: [] });
});

test("missing values read as their fallbacks, and come to exist only when written", async () => {
  assert.deepEqual((await play("values")).plan.status, {
    made: { a: 3, b: 2 },
    old: 1,
    numbers: [-(2n ** 63n), 2n ** 64n - 1n, -5, 0.5, 3, null],
    touched: false,
    absent: ["x", 4, 0, false],
  });
});

test("writing a key into a string fails the call at the author's line", async () => {
  assert.match((await play("keyOnString")).message, /only an object can be given a key in scene at scenes\.ts:\d+/);
});

test.run();
