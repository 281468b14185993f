import { test } from "uvu";
import * as assert from "uvu/assert";
import { memoryEnvironment } from "#host/author/fixtures/environment.js";
import { createHarness } from "#host/testing.js";
import { plugin } from "../support/wat.js";
import { addFeatureFixtures } from "./fixture/features.js";
import { BOXES, addHookFixtures, box } from "./fixture/hooks.js";
import { CONFIG_MAP, WIDGET, child, packed, parent, planning, reporting, stamping, widget } from "./fixture/modules.js";

addFeatureFixtures(test, memoryEnvironment);
addHookFixtures(test, memoryEnvironment);

const run = async (module, fixture) => (await createHarness({ module })).run({ objects: [widget()], ...fixture });

async function reportOf(module, fixture) {
  const harness = await createHarness({ module });
  const source = typeof fixture === "string" ? fixture : { objects: [widget()], ...fixture };
  return harness.check(source).then(
    () => assert.unreachable("the fixture passed"),
    (error) => `${error.name}: ${error.message}`,
  );
}

test("a difference names the line of the expected value, and shows both values", async () => {
  const fixture = `objects: [{ apiVersion: example.com/v1, kind: Widget, metadata: { namespace: shop, name: w } }]
steps:
  - name: look
    expect:
      objects:
        - apiVersion: v1
          kind: ConfigMap
          metadata: { namespace: shop, name: child }
          data:
            colour: blue`;
  const report =
    'Failure: fixture.yaml:10: step 1 (look): ConfigMap shop/child differs at .data.colour\n  - "blue"\n  + "red"';
  assert.is(await reportOf(parent(), fixture), report);
});

test("a fixture holds the gauges of each name that it lists, and fails on one that the host refuses", async () => {
  const metrics = ["a", "b"].map((pod, value) => ({ name: "lag", value, labels: { pod } }));
  const module = planning({ metrics: [...metrics, { name: "up", value: 1 }] });
  assert.ok((await run(module, { expect: { metrics } })).ok);
  for (const wrong of [[], [metrics[0]], [metrics[0], { ...metrics[1], value: 2 }]])
    assert.match(await reportOf(module, { expect: { metrics: wrong } }), /the gauges differ[^]*\+ .*"pod":"b"/);
  const misnamed = planning({ metrics: [{ name: "a-b", value: 1 }] });
  assert.match(await reportOf(misnamed, { expect: { writes: 0 } }), /a gauge is invalid\n.*plan.metrics\[0\].name/);
});

const owners = (ownerReferences) => child({ metadata: { ...child().metadata, ownerReferences } });
const WRONG = {
  "a missing object": [{ objects: [{ ...CONFIG_MAP, metadata: { name: "no" } }] }, "default/no does not exist"],
  "a selector that finds nothing": [
    { objects: [{ ...CONFIG_MAP, metadata: { labelSelector: "a=b" } }] },
    "with the labels a=b does not exist",
  ],
  "a pattern that should find nothing": [{ absent: ["ConfigMap s*/ch*"] }, "ConfigMap shop/child exists"],
  "a field that should be absent": [{ objects: [child({ data: { colour: null } })] }, "- nothing"],
  "a list of another length": [{ objects: [owners([])] }, "- 0 items"],
  "a list without the item": [{ objects: [owners({ $contains: [{ name: "x" }] })] }, 'an item like {"name":"x"}'],
  "a map with more than was stated": [{ objects: [child({ data: { $exactly: {} } })] }, '+ "red"'],
  "text that does not match": [{ objects: [child({ data: { colour: { $matches: "^b" } } })] }, "a match for /^b/"],
  "an object that should be absent": [{ absent: ["ConfigMap *"] }, "ConfigMap shop/child exists"],
  "an event that was not sent": [{ events: [{ reason: "Made", message: "two" }] }, "Normal Made: made a child"],
  "an event where none should be": [{ events: [] }, "no event was expected"],
  "an error that did not happen": [{ errors: ["boom"] }, "- boom"],
  "a call too many": [{ reconciled: [] }, "+ Widget shop/w"],
  "a call too few": [{ reconciled: ["Widget shop/w", "Widget shop/x"] }, "- Widget shop/x"],
  "another count of writes": [{ writes: 0 }, "+ create ConfigMap shop/child"],
  "another health": [{ health: "Forbidden" }, "+ Ready"],
  "a delete that was not sent": [{ deleted: ["ConfigMap shop/child"] }, "- ConfigMap shop/child"],
  "a request that was not sent": [{ requests: [{ method: "PUT" }] }, '- {"method":"PUT"}'],
  "no request at all, without speaking of others": [{ requests: [{ method: "PUT" }] }, "these requests were not sent"],
  "no delete at all, likewise": [{ deleted: ["ConfigMap shop/child"] }, "these objects were not deleted"],
  "a child that was not kept": [{ kept: ["ConfigMap shop/child"] }, "these objects were not kept"],
  "a hold that is not there": [{ held: 1 }, "expected 1 held delete, found 0"],
  "a snapshot that was never written": [{ snapshot: true }, "--update"],
  "expecting nothing": [{ objects: [] }, "expects nothing"],
};

for (const [name, [expect, words]] of Object.entries(WRONG)) {
  test(`a fixture fails for ${name}`, async () => assert.match(await reportOf(parent(), { expect }), words));
}

const calm = { expect: { absent: ["Widget shop/other"] } };

test("a read or a write outside the manifest fails a fixture that did not ask", async () => {
  for (const module of [parent({ owns: [] }), planning({}, {}, [{ apiVersion: "v1", kind: "Secret" }])]) {
    assert.match(await reportOf(module, calm), "Widget shop/w went outside the manifest");
  }
});

test("a write that the server finds invalid fails a fixture, unless it is expected", async () => {
  const module = planning({ children: [{ object: child({ data: { count: 1 } }) }] });
  assert.match(await reportOf(module, calm), "a write is invalid: create ConfigMap shop/child");
  assert.ok((await run(module, { expect: { errors: ["shop/child"] } })).ok);
});

test("a trap fails a fixture, unless it is expected", async () => {
  const module = packed(plugin("(unreachable)"));
  assert.match(await reportOf(module, calm), "the call for Widget shop/w failed");
  assert.ok((await run(module, { expect: { errors: ["unreachable"] } })).ok);
});

test("a plan whose every write causes another call never settles", async () => {
  assert.match(await reportOf(reporting({ random: 8 }), calm), /never settles[^]*\.status\.base64: /);
});

test("a plan that stamps the time on each call never settles, though the clock is paused", async () => {
  const report = await reportOf(stamping(), { ...calm, now: "2024-05-06T07:08:09Z" });
  assert.match(
    report,
    /never settles: each call writes again, because the time has changed[^]*\.status\.at: "2024-05-06T07:08:11/,
  );
});

const FAULTY_HOOKS = {
  appends: /"sign" is not idempotent.*\n +\.spec\.by: "admin" → "adminadmin"/,
  misspells: /"versions" loses a field of Box shop\/a from .*v1 to .*v2 and back\n +\.spec\.size: 1 → nothing/,
  traps: /the hook "check" failed for Box shop\/a\n.*unreachable/,
};

for (const [fault, report] of Object.entries(FAULTY_HOOKS)) {
  test(`a hook that ${fault} fails a fixture that did not ask`, async () => {
    const steps = [{ apply: box("a", { size: 1 }), expect: { errors: [] } }];
    assert.match(await reportOf(BOXES, { objects: [], config: { fault }, steps }), report);
  });
}

test("a denial fails a fixture that does not expect it, and so does one that does not come", async () => {
  const objects = [box("a", { size: 1 })];
  assert.match(
    await reportOf(BOXES, { objects, steps: [{ delete: "Box shop/a", expect: { errors: [] } }] }),
    "+ Box shop/a: only ops",
  );
  assert.match(await reportOf(BOXES, { objects, expect: { denied: "no" } }), "the denials differ");
});

test("the seed decides the random bytes", async () => {
  const module = reporting({ random: 8 });
  const bytesOf = async (seed) => (await run(module, { seed })).calls[0].reads[0].reply;
  assert.is(await bytesOf(1), await bytesOf(1));
  assert.is.not(await bytesOf(1), await bytesOf(2));
});

test("a plugin sees the identity that the fixture fixed", async () => {
  const identity = { uid: "u", generation: 7, creationTimestamp: "2020-01-01T00:00:00Z" };
  const { calls } = await run(planning({}), { objects: [widget({ ...identity, resourceVersion: "9" })] });
  const { uid, generation, creationTimestamp } = JSON.parse(calls[0].request).object.metadata;
  assert.equal({ uid, generation, creationTimestamp }, identity);
});

test("a failure says why the plugin is waiting", async () => {
  const fixture = { objects: [], kinds: [{ ...WIDGET, served: false }], expect: { objects: [child()] } };
  assert.match(await reportOf(parent(), fixture), /not ready: .*does not serve Widget/);
});

test("a write of the fixture's own that is refused fails at its line", async () => {
  const report = await reportOf(parent(), "steps:\n  - delete: ConfigMap shop/nothing\n    expect: { writes: 0 }");
  assert.match(report, /^Failure: fixture.yaml:2: step 1: the server refused ConfigMap shop\/nothing: .*not found/);
});

test("an approval fails where nothing is held", async () => {
  assert.match(
    await reportOf(parent(), "steps:\n  - approve: true\n    expect: { held: 0 }"),
    ":2: step 1: nothing is held",
  );
});

test("every object that a pattern selects must match, and a patch must select something", async () => {
  const other = child({ metadata: { namespace: "shop", name: "chive" }, data: { colour: "green" } });
  const pattern = (name) => child({ metadata: { namespace: "shop", name }, data: { colour: "red" } });
  const expect = { objects: [pattern("chi*")] };
  assert.match(await reportOf(parent(), { objects: [widget(), other], expect }), "shop/chive differs at .data.colour");
  const steps = [{ patch: pattern("x*"), expect }];
  assert.match(await reportOf(parent(), { steps }), "step 1: nothing matches ConfigMap shop/x*");
});

const FAULTY = {
  "steps: [{ patch: { apiVersion: v1, kind: Secret, metadata: { labels: { a: b } } } }]": 'with "labelSelector"',
  "steps: [{ apply: { apiVersion: v1, kind: Secret, metadata: { labelSelector: a } } }]": "unknown key",
  "expect: { absent: [{ kind: Secret, labelSelector: a in b }] }": "invalid label selector",
  "expect: { reconciled: [{ kind: Secret, labelSelector: a }] }": "cannot be used here",
  "fail: [{ object: Secret a/b-* }]": "only for a whole name",
  "expect:\n  absnet: []": ':2: expect.absnet: unknown key "absnet"; did you mean "absent"?',
  "expect:\n  absent: [Configmap a/b]": ':2: expect.absent[0]: there is no kind Configmap; did you mean "ConfigMap"?',
  "expect:\n  absent: [Namespace a/b]": "a Namespace has no namespace",
  "expect:\n  absent: [hub:Secret a/b]": 'the manifest names no cluster "hub"',
  "expect:\n  absent: [Event a/b]": "give the apiVersion",
  "expect:\n  absent: [child]": "expected a reference",
  "objects: [{ apiVersion: v1, kind: Deployment, metadata: { name: a } }]": "did you mean apps/v1?",
  "objects: [{ apiVersion: v1, kind: Secret, metadata: { name: a, lables: {} } }]": 'did you mean "labels"?',
  "expect: { objects: [{ apiVersion: v1, kind: Secret, metadata: { name: a }, data: { $match: a } }] }": '"$matches"?',
  "expect: { objects: [{ apiVersion: v1, kind: Secret, metadata: { name: a }, type: { $matches: ( } }] }": "regular",
  "steps: [{ advance: 30 }]": "expected a duration",
  "steps: [{ delete: Secret a/* }]": "names one object",
  "endpoints: { vault: {} }": 'the manifest names no endpoint "vault"',
  "endpoints: { vault: { /v1/a: {} } }": "expected a method and a path",
  "now: yesterday": "expected a time",
  "include: [missing.yaml]": ":1: include[0]: there is no file missing.yaml",
  "objects: [{ apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: { name: a } }]":
    "spec.group",
};

test("a faulty fixture is refused, with its place and the cause", async () => {
  for (const [fixture, words] of Object.entries(FAULTY)) {
    const report = await reportOf(parent(), fixture);
    assert.match(report, /^InputError: fixture.yaml:\d/);
    assert.match(report, words);
  }
});

test.run();
