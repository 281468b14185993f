import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parseJson, stringifyJson } from "#host/base/json.js";
import { ManualClock } from "#host/base/manual-clock.js";
import { applyJsonPatch } from "#host/kube/patches.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../support/engine.js";
import { until } from "../support/until.js";
import { CONFIG_MAP, hook, withHooks } from "./definitions.js";

const NAME = { plugin: "policy", hook: "check" };
const MARK = "owner.reconcilium.dev/0123";
const SECRET = { apiVersion: "v1", kind: "Secret" };
let run, server, clock, traces;

const plain = (value) => parseJson(stringifyJson(value));
const named = (metadata, rest) => ({
  ...CONFIG_MAP,
  metadata: { namespace: "default", name: "a", ...metadata },
  ...rest,
});
const creating = (object) => ({ operation: "CREATE", object, oldObject: null, userInfo: {}, dryRun: false });
const admit = (object = named()) => run.engine.hooks.admit(NAME, creating(object));
const install = (check, { type = "mutate", for: scope, ...rest } = {}) =>
  run.install(withHooks("policy", [hook("check", type, scope)], rest), check);

test.before.each(async () => {
  clock = new ManualClock();
  server = new MemoryApiServer({ clock });
  traces = [];
  run = await startEngine(server, { clock, observers: [{ hook: (trace) => traces.push(trace) }] });
});
test.after.each(() => run.stop());

test("a patch gives the hook's object, and leaves the marks and managedFields that the hook never saw", async () => {
  let output, seen;
  install((object) => ((seen = object), { object: output }));
  const texts = fc.option(fc.dictionary(fc.constantFrom("a", "b/c", "~", "__proto__"), fc.string()), {
    nil: undefined,
  });
  const content = fc.record({ labels: texts, annotations: texts, spec: fc.jsonValue({ maxDepth: 3 }) });
  const objectOf = ({ spec, ...metadata }) => plain(named(metadata, { spec }));
  const withBookkeeping = ({ labels, annotations, spec }) =>
    objectOf({
      labels: { ...labels, [MARK]: "" },
      annotations: { ...annotations, [MARK]: "{}" },
      managedFields: [{ manager: "m" }],
      spec,
    });
  const property = fc.asyncProperty(content, content, async (before, after) => {
    output = objectOf(after);
    const { patch = [], result } = await admit(withBookkeeping(before));
    assert.not.equal(result, "failed");
    assert.not.match(stringifyJson(seen), /reconcilium\.dev|managedFields/);
    assert.equal(plain(applyJsonPatch(withBookkeeping(before), plain(patch))), withBookkeeping(after));
  });
  await fc.assert(property, { seed: 1, numRuns: 150 });
});

test("an output that breaks a rule fails the call, with a message that names the plugin", async () => {
  const child = named({ annotations: { [MARK]: "{}" }, ownerReferences: [{ uid: "1" }] });
  const changing = (metadata) => (object) => ({ object: { ...object, metadata: { ...object.metadata, ...metadata } } });
  for (const [check, expected, options] of [
    [changing({ labels: { [MARK]: "" } }), /set owner.reconcilium.dev\/0123, which is the host's/],
    [changing({ ownerReferences: [] }), /changed metadata.ownerReferences/],
    [changing({ name: "b" }), /changed metadata.name/],
    [changing({ labels: { a: 1 } }), /output.object.metadata.labels.a: expected text/],
    [changing({ labels: { a: "b" } }), /its type is not `mutate`/, { type: "validate" }],
    [() => ({ children: [] }), /unknown key "children"/],
    [() => "{", /not valid JSON/],
    [() => assert.unreachable("no luck"), /no luck/],
    [(_, { read }) => read(SECRET), /outside `reads`/],
    [(_, { read }) => read({ ...SECRET, owned: true }), /has no children/, { owns: [SECRET] }],
    [
      (_, { read }) => read({ apiVersion: "a.b/v1", kind: "C" }),
      /does not serve/,
      { reads: [{ apiVersion: "a.b/v1", kind: "C" }] },
    ],
  ]) {
    install(check, options);
    const { result, message } = await admit(child);
    assert.is(result, "failed");
    assert.match(message, /^plugin "policy" failed in hook "check": /);
    assert.match(message, expected);
  }
});

test("a hook is not shown what is outside its scope, whatever the API server sends", async () => {
  install(() => ({ deny: "no" }), { for: { ...CONFIG_MAP, namespace: "default", labelSelector: "size>2" } });
  const inside = named({ labels: { size: "3" } });
  const outside = [
    named({ labels: { size: "2" } }),
    { ...inside, ...SECRET },
    named({ labels: { size: "3" }, namespace: "x" }),
  ];
  for (const object of outside) assert.is((await admit(object)).result, "allowed");
  assert.is(traces.length, 0);
  assert.is((await admit(inside)).result, "denied");
  const unlabelling = { ...creating(named()), operation: "UPDATE", oldObject: inside };
  assert.equal(run.engine.hooks.matching(unlabelling), [{ ...NAME, type: "mutate" }]);
});

test("no secret value that a hook met reaches the user or the log", async () => {
  const data = (text) => ({ data: { key: Buffer.from(text).toString("base64") } });
  server.create(named({}, { ...SECRET, ...data("stored-password") }));
  const tell = (object, { read, log }) => {
    const text = [object, read(SECRET).items[0]].map((secret) => atob(secret.data.key)).join(" and ");
    log(text);
    return { deny: text, warnings: [text] };
  };
  install(tell, { for: SECRET, reads: [SECRET] });
  const { message, warnings } = await admit(named({ name: "b" }, { ...SECRET, ...data("given-password") }));
  assert.equal([message, ...warnings], Array(2).fill("[redacted] and [redacted]"));
  assert.not.match(JSON.stringify(run.logs), "password");
  assert.ok(traces[0].sensitive);
});

test("a call waits for a cache until its deadline, and a change calls no hook again", async () => {
  await run.stop();
  let open;
  const gate = new Promise((resolve) => (open = resolve));
  const send = async (request) => (request.path.includes("/configmaps") && (await gate), server.send(request));
  const slow = { server: "memory", send, watch: (...args) => server.watch(...args), close: async () => {} };
  run = await startEngine(slow, { clock });
  let calls = 0;
  install((_, { read }) => (calls++, { deny: `${read(CONFIG_MAP).items.length} so far` }), { reads: [CONFIG_MAP] });
  const late = run.engine.hooks.admit(NAME, creating(named()), 1_000);
  const patient = admit();
  await until("both have been called", () => calls >= 2);
  await clock.advance(1_000);
  assert.match((await late).message, /still waiting \(loading ConfigMap \(v1\)\) after 1 s/);
  open();
  assert.is((await patient).message, "0 so far");
  const before = calls;
  server.create(named());
  await run.settled();
  assert.is(calls, before);
  assert.is((await admit()).message, "1 so far");
});

test("the next version answers the calls that an upgrade cut off", async () => {
  const waiting = [];
  const stopped = { end: "stopped", logs: [], durationMs: 0 };
  const guest = {
    call: () => new Promise((end) => waiting.push(end)),
    clone: () => ({ unload() {} }),
    unload: () => waiting.forEach((end) => end(stopped)),
  };
  const conversions = [{ name: "up", group: "a.b", kind: "C" }];
  install(undefined, { guest, conversions });
  const object = { apiVersion: "a.b/v1", kind: "C", metadata: {} };
  const answers = Promise.all([admit(), run.engine.hooks.convert(NAME, [object], "a.b/v2")]);
  await until("both are in the pool", () => waiting.length === 2);
  install((object, { conversion }) => (conversion ? { object } : { deny: "the new version" }), { conversions });
  const [verdict, { objects }] = await answers;
  assert.is(verdict.message, "the new version");
  assert.is(objects[0].apiVersion, "a.b/v2");
});

test("a conversion keeps order, identity and marks, reads nothing, and fails as a whole", async () => {
  const convert = (object, { read }) => {
    if (object.spec === "read") read(CONFIG_MAP);
    return object.spec === "bad"
      ? { error: "no such spec" }
      : { object: { metadata: { name: "x", labels: { a: "b" } }, size: object.spec } };
  };
  install(convert, { conversions: [{ name: "up", group: "a.b", kind: "C" }], reads: [CONFIG_MAP] });
  const old = (spec) => ({ apiVersion: "a.b/v1", kind: "C", metadata: { name: "c", labels: { [MARK]: "" } }, spec });
  const converted = (specs) => run.engine.hooks.convert(NAME, specs.map(old), "a.b/v2");
  const sizes = Array.from({ length: 600 }, (_, index) => 2n ** 62n + BigInt(index));
  const metadata = { name: "c", labels: { a: "b", [MARK]: "" } };
  assert.equal(
    plain((await converted(sizes)).objects),
    sizes.map((size) => ({ apiVersion: "a.b/v2", kind: "C", metadata, size })),
  );
  assert.equal(await converted([1, "bad"]), { error: 'plugin "policy" failed in hook "up": no such spec' });
  assert.match((await converted(["read"])).error, "a conversion may read nothing");
});

test.run();
