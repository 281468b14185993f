import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { decideChild } from "#host/engine/diff/child.js";
import { decideRemoval } from "#host/engine/diff/removal.js";
import { inRanks } from "#host/base/collections.js";
import { tierOf } from "#host/engine/diff/content.js";
import { ownerId } from "#host/engine/ownership/marks.js";
import { parsePlan, parseQuery } from "#host/engine/model/parse.js";
import { CachedObject } from "#host/engine/cache/cached-object.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";

const REF = { apiVersion: "v1", kind: "ConfigMap", namespace: "default", name: "x" };
const objectWith = (data) => ({
  apiVersion: "v1",
  kind: "ConfigMap",
  metadata: { namespace: "default", name: "x" },
  data,
});

const copied = (count, text = "") => ({
  object: objectWith({ text }),
  namespaces: Array.from({ length: count }, (_, index) => `n${index}`),
});

test("a child with namespaces is, byte for byte, a child in each", () => {
  const parsed = (children) => JSON.stringify(parsePlan(JSON.stringify({ children })));
  const child = (metadata) => ({ object: { kind: "Secret", metadata, data: { a: "b" } }, recreate: true });
  const other = child({ name: "other" });
  for (const own of [{}, { namespace: "own" }]) {
    assert.is(
      parsed([{ ...child({ name: "x", ...own }), namespaces: ["a", "b"] }, other, { ...other, namespaces: [] }]),
      parsed([child({ name: "x", namespace: "a" }), child({ name: "x", namespace: "b" }), other]),
    );
  }
});

function ownerCalled(name) {
  const ownerName = { plugin: "p", reconciler: "r", object: `default/${name}` };
  const reference = { apiVersion: "example.com/v1", kind: "Widget", name, uid: `uid-${name}`, controller: true };
  return {
    id: ownerId(ownerName),
    name: ownerName,
    kind: "Widget.example.com",
    namespace: "default",
    reference,
    state: "living",
    host: { name: "ops/cluster", clusters: new Set(), running: new Map(), removed: new Set() },
  };
}

async function send(server, { type, manager, body, force }) {
  const contentType = type === "apply" ? "application/apply-patch+yaml" : "application/merge-patch+json";
  const query = type === "delete" ? "" : `?fieldManager=${manager}${force === true ? "&force=true" : ""}`;
  const path = `/api/v1/namespaces/default/configmaps/x${query}`;
  const request =
    type === "delete" ? { method: "DELETE", contentType: "application/json" } : { method: "PATCH", contentType };
  return (await server.send({ ...request, path, body: JSON.stringify(body) })).status;
}

const data = fc.dictionary(fc.constantFrom("a", "b", "c"), fc.constantFrom("1", "2"), {
  minKeys: 1,
  noNullPrototype: true,
});
const options = fc.record(
  {
    keep: fc.boolean(),
    createOnly: fc.boolean(),
    adopt: fc.boolean(),
    shared: fc.boolean(),
    onRemoval: fc.constantFrom("delete", "orphan"),
  },
  { requiredKeys: [] },
);
const step = fc.record({
  who: fc.constantFrom("a", "a", "b", "stranger"),
  drops: fc.constantFrom(false, false, false, true),
  data,
  options,
});

test("whatever owners and strangers do, the planner settles, and touches only what is the owner's to touch", async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 5, maxLength: 20 }), async (steps) => {
    const server = new MemoryApiServer({ collectsGarbage: false });
    const look = () => server.get(REF) && new CachedObject(structuredClone(server.get(REF)));
    let lastOwner;
    for (const { who, drops, data, options } of steps) {
      if (who === "stranger") {
        if (server.get(REF)) server.patch(REF, { data });
        else server.create(objectWith(data));
        continue;
      }
      const owner = ownerCalled(who);
      const before = look();
      const child = { object: objectWith(data), ...options };
      const decide = (live) =>
        drops ? live && decideRemoval({ owner }, live) : decideChild({ child, owner, scopes: [REF] }, live);
      let decision = decide(before);
      for (let writes = 0; decision?.type; decision = decide(look())) {
        assert.ok(++writes <= 3, "it settles");
        const guard = decision.body.preconditions ?? decision.body.metadata;
        assert.is(guard.resourceVersion, look()?.resourceVersion ?? "1", "every write names a version");
        const status = await send(server, decision);
        if (status === 409 && typeof decision.force === "object") break;
        assert.ok(status < 300, `the server takes it: ${status}`);
      }
      const after = look();
      const others = (live) => live?.owners.filter(({ id }) => id !== owner.id) ?? [];
      assert.equal(others(after), others(before), "other owners keep their hold");
      assert.ok(after === undefined || after.owners.length < 2 || after.owners.every(({ value }) => value.shared));
      const takes = options.adopt || options.shared || (before?.owners.length === 0 && lastOwner === who);
      if (!after || before?.ownedBy(owner.id)) lastOwner = after && who;
      if (before && !before.ownedBy(owner.id) && (drops || options.keep || !takes)) {
        assert.is(after.resourceVersion, before.resourceVersion, "what is not ours is untouched");
      }
      if (before && after && (drops || options.keep || options.createOnly)) {
        assert.equal(after.object.data, before.object.data, "bookkeeping never touches content");
      }
      if (drops) assert.not.ok(after?.ownedBy(owner.id));
      else if (!decision && !options.keep && !options.createOnly)
        assert.equal({ ...after.object.data, ...data }, after.object.data);
    }
  });
  await fc.assert(property, { seed: 11, numRuns: 400, endOnFailure: true });
});

test("the stored form of ownership does not change", () => {
  const write = decideChild({ child: { object: objectWith({ a: "1" }) }, owner: ownerCalled("w") });
  assert.equal(JSON.parse(write.text), JSON.parse(JSON.stringify(write.body)));
  assert.is(write.manager, "reconcilium:p:child:fdea3f25054863873ea6");
  assert.equal(write.body.metadata.annotations, {
    "owner.reconcilium.dev/fdea3f25054863873ea6":
      '{"plugin":"p","reconciler":"r","object":"default/w","kind":"Widget.example.com","host":"ops/cluster","key":"ConfigMap/default/x","onRemoval":"delete","referenced":true,"hash":"d0f4c32001457f0059ba"}',
  });
});

test("children are written after what they need", () => {
  const kinds = ["example.com/v1 Widget", "apps/v1 Deployment", "v1 Secret", "v1 Namespace", "v1 ConfigMap"];
  const typeOf = (text) => ({ apiVersion: text.split(" ")[0], kind: text.split(" ")[1] });
  assert.equal(
    inRanks(kinds, (kind) => tierOf(typeOf(kind))),
    [["v1 Namespace"], ["v1 Secret", "v1 ConfigMap"], ["apps/v1 Deployment"], ["example.com/v1 Widget"]],
  );
});

const jsonPatch = { target: REF, type: "json", body: [{ op: "remove", path: "/data" }] };
for (const [what, parse, message, complaint] of [
  ["a truncated plan", parsePlan, '{"errors":["hunter2', /^the plan is not valid JSON/],
  ["a plan that is no map", parsePlan, "[]", /expected a map/],
  ["a deep plan", parsePlan, `{"status":{"a":${"[".repeat(200_000)}${"]".repeat(200_000)}}}`, /limit of 128/],
  ["too many children", parsePlan, { children: Array(10_001).fill({ object: {} }) }, /limit of 10000/],
  ["too many copies", parsePlan, { children: [copied(5_000), copied(5_001)] }, /10001 children .* limit of 10000/],
  ["too large copies", parsePlan, { children: [copied(130, "x".repeat(2 ** 20))] }, /bytes .* limit of 134217728/],
  ["a copy in no namespace", parsePlan, { children: [{ object: {}, namespaces: [""] }] }, /namespaces\[0\]/],
  ["a prototype key", parsePlan, '{"__proto__":{"hold":true}}', /unknown key "__proto__"/],
  ["an x- key", parsePlan, { "x-a": 1 }, /unknown key "x-a"/],
  ["an endless number", parsePlan, '{"status":{"a":1e999}}', /out of range/],
  ["a misspelt option", parsePlan, { children: [{ object: {}, adpot: true }] }, /children\[0\]\.adpot.*"adopt"/],
  ["an unguarded JSON patch", parsePlan, { patches: [jsonPatch] }, /resourceVersion or a `test`/],
  [
    "an executor that names another user",
    parsePlan,
    { executor: { namespace: "a:b", name: "c" } },
    /executor\.namespace/,
  ],
  ["a bad selector", parseQuery, { ...REF, labelSelector: "a in" }, /query\.labelSelector/],
  [
    "a selector of the wrong type",
    parseQuery,
    { ...REF, labelSelector: { matchExpressions: [7] } },
    /query\.labelSelector/,
  ],
  ["a bad path", parseQuery, { ...REF, select: [".a["] }, /query\.select\[0\]/],
  ["too many random bytes", parseQuery, { random: 1e6 }, /from 1 to 4096/],
]) {
  test(`${what} is refused, with the cause`, () => {
    const text = typeof message === "string" ? message : JSON.stringify(message);
    assert.throws(
      () => parse(text),
      (error) => error.kind === "plan" && complaint.test(error.message) && !/hunter2/.test(error.message),
    );
  });
}

test.run();
