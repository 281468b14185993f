// Deletes, subresources and outside services, as the SDK sends them. Each scene is in probe/actions.ts.
import assert from "node:assert/strict";
import { test } from "uvu";
import { parsePlan } from "#host/engine/model/parse.js";
import { call } from "./probe.js";

const play = (op, object = {}, options = {}) => call({ op, ...object }, { reconciler: "scene", ...options });
const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "a", namespace: "b", uid: "u" } };
const target = { apiVersion: "v1", kind: "Pod", ...pod.metadata };

test("a child's paths and generated keys add up", async () => {
  const [{ object, ...options }] = (await play("childOptions")).plan.children;
  assert.equal(object.data, undefined);
  assert.deepEqual(options, {
    recreate: true,
    createOnlyPaths: [".a", ".b", ".c"],
    generate: { "tls.pass": { length: 24 }, pin: { length: 4, characters: "0123456789" } },
  });
});

test("a delete names its target's UID and the cluster that it was read from", async () => {
  const { plan } = await play("deletes", pod, { reconciler: "remote-scene", config: { hub: "east" } });
  assert.deepEqual(plan.deletes, [
    { target: { ...target, cluster: "east" } },
    { target: { ...target, cluster: "edge" }, propagation: "Foreground" },
    { target, propagation: "Orphan" },
    { target: { ...target, cluster: "east" }, evict: true },
  ]);
});

test("a patch goes to its subresource", async () => {
  assert.deepEqual((await play("subresources", pod)).plan.patches, [
    { type: "merge", target, subresource: "scale", body: { spec: { replicas: 0 } } },
    { type: "apply", target, subresource: "resize", body: {} },
  ]);
});

test("a certificate request keeps its other conditions, and is decided only once", async () => {
  const decide = async (op, conditions) => (await play(op, { ...pod, status: { conditions } })).plan.patches;
  const sent = (...conditions) => [
    { type: "merge", target, subresource: "approval", body: { status: { conditions } } },
  ];
  const approved = { type: "Approved", status: "True", reason: "Fine", message: "" };
  const denied = { type: "Denied", status: "True", reason: "Foreign", message: "not its name" };
  const theirs = { type: "Reviewed", status: "True" };
  assert.deepEqual(await decide("approve"), sent(approved));
  assert.deepEqual(await decide("deny", [theirs]), sent(theirs, denied));
  for (const op of ["approve", "deny"]) {
    for (const decision of [approved, denied]) assert.equal(await decide(op, [decision]), undefined);
  }
});

test("an object with no creation time has no age", async () => {
  const age = async (creationTimestamp) => (await play("age", { metadata: { creationTimestamp } })).plan.status.age;
  assert.deepEqual([await age("2029-12-31T23:59:00Z"), await age(null), await age("soon")], [60_250, 0, 0]);
});

test("a GET gives text, bytes or the reason that there is no answer", async () => {
  const replies = [
    { status: 200, headers: { etag: "7" }, body: "[]" },
    { status: 404, headers: {}, base64: "AP8=" },
    { error: "timed out" },
  ];
  const { plan, queries } = await play("httpGet", {}, { replies });
  assert.deepEqual(queries, [
    {
      http: {
        endpoint: "vault",
        path: "/a",
        headers: { Accept: "*/*" },
        maxAge: 5,
        pod: { namespace: "a", name: "b" },
      },
    },
    { http: { endpoint: "vault", path: "/b" } },
    { http: { endpoint: "vault", path: "/c" }, optional: true },
  ]);
  assert.deepEqual(plan.status, {
    text: [200, true, "7", "[]", "5b5d", true, ""],
    binary: [404, false, "", "", "00ff", false, ""],
    silent: [0, false, "", "", "", false, "timed out"],
  });
});

test("a requeue stays within what the host takes", async () => {
  const after = async (seconds) => parsePlan((await play("requeue", { seconds })).text).requeueAfter;
  assert.deepEqual([await after(-5), await after(1e10)], [1, 365 * 86_400]);
});

test("any text becomes one segment of a path", async () => {
  const { plan } = await play("escape", { text: "../a b?c#%é\ud800" });
  assert.equal(plan.status.path, "..%2Fa%20b%3Fc%23%25%C3%A9%EF%BF%BD");
});

test("requests are planned, and their responses are found by name", async () => {
  const requests = [
    { name: "add", ok: true, status: 201, headers: {}, body: "1" },
    { name: "gone", ok: true, status: 404 },
    { name: "old", ok: true, status: 201, recorded: true },
  ];
  const { plan } = await play("requests", {}, { replies: [{ generation: 1, items: [], requests }] });
  const json = { headers: { "content-type": "application/json" }, body: '{"n":1}' };
  assert.deepEqual(plan.requests, [
    { name: "add", endpoint: "vault", method: "PUT", path: "/a", ...json },
    {
      name: "note",
      endpoint: "audit",
      method: "POST",
      path: "/b",
      headers: { "x-by": "me" },
      body: "é",
      pod: { namespace: "a", name: "b" },
      independent: true,
      repeatAfter: 9,
    },
  ]);
  assert.deepEqual(plan.status, { add: [201, true, "", "1", "31", true, ""], note: false, gone: true, old: true });
});

test.run();
