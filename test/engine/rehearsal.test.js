// What holds an upgrade, and what does not.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf, startEngine } from "../support/engine.js";
import { pass } from "../support/time.js";
import { CONFIG_MAP, configMap, SECRET, WIDGET } from "./setup.js";

const GADGET = { apiVersion: "example.com/v2", kind: "Widget" };
const SCOPES = { name: "p", for: WIDGET, owns: [CONFIG_MAP], reads: [CONFIG_MAP], deletes: [WIDGET] };
const childrenNamed =
  (...suffixes) =>
  ({ metadata: { name }, spec }) => ({
    children: [...suffixes, ...(spec?.more ?? [])].map((suffix) => ({
      object: configMap(`${name}-${suffix}`, { a: "1" }),
    })),
  });
const stops = [];
test.after.each(() => Promise.all(stops.splice(0).map((stop) => stop())));

async function running(reconcile, owners = ["a", "b"], { scopes, ...options } = {}) {
  const clock = new ManualClock();
  const server = new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true, status: true }] });
  const run = await startEngine(server, { clock, namespace: "kube-public", ...options });
  stops.push(() => run.stop());
  let versions = 0;
  const version = (plan, changes) =>
    definitionOf({ ...SCOPES, ...scopes, digest: `sha256:${++versions}`, ...changes }, plan);
  const site = {
    run,
    server,
    version,
    current: version(reconcile),
    put: (name, spec) => (server.apply({ ...WIDGET, metadata: { namespace: "default", name }, spec }), run.settled()),
    children: () =>
      server
        .list(CONFIG_MAP)
        .filter(({ metadata }) => metadata.namespace === "default")
        .map(({ metadata }) => metadata.name),
    held: () => run.engine.health("p").held,
    approve: (token) => (run.engine.holds("p").configure({ approvals: [token] }), run.settled()),
    wait: (ms) => pass(clock, ms).then(run.settled),
    async upgrade(next, approval) {
      const held = await run.upgrade(next, site.current, approval);
      if (!held) site.current = next;
      await run.settled();
      return held;
    },
  };
  run.engine.install(site.current);
  for (const name of owners) await site.put(name, {});
  return site;
}

const counts = (held) => held && [held.deletions, held.changes, held.failures];

test("one delete holds an upgrade, which is listed with all else that it would do", async () => {
  const site = await running(childrenNamed("x", "y"), ["a"]);
  const edits = () => ({ children: [{ object: configMap("a-x", { a: "2" }) }, { object: configMap("a-z") }] });
  assert.equal(counts(await site.upgrade(site.version(edits))), [1, 2, 0]);
  const { changes, others } = site.run.engine.holds("p").record.upgrade;
  assert.equal(
    [...changes, ...others].map(({ action, target, details }) => [action, target.name, details]),
    [
      ["delete", "a-y", undefined],
      ["create", "a-z", undefined],
      ["update", "a-x", ["/data/a"]],
    ],
  );
  assert.equal(site.children(), ["a-x", "a-y"]);
});

test("writes hold an upgrade only under Changes, and nothing does under Never", async () => {
  const site = await running(childrenNamed("x"));
  assert.equal(counts(await site.upgrade(site.version(childrenNamed("x", "y")), "Changes")), [0, 2, 0]);
  assert.is(await site.upgrade(site.version(childrenNamed("x", "y"))), undefined);
  assert.is(await site.upgrade(site.version(childrenNamed("x", "y")), "Changes"), undefined);
  assert.is(await site.upgrade(site.version(childrenNamed()), "Never"), undefined);
  assert.equal(site.children(), []);
});

test("both versions get the same time, random bytes and keys", async () => {
  const noisy = (object, { now, read }) => {
    const key = () => read({ function: { name: "crypto.generateKey", algorithm: "ecdsa-p256" } }).value.publicKey;
    const data = { now, first: key(), random: read({ random: 8 }).base64, second: key() };
    assert.is.not(data.first, data.second);
    return { children: [{ object: configMap("x", data) }] };
  };
  const site = await running(noisy, ["a"]);
  assert.equal(site.children(), ["x"]);
  await site.wait(5_000);
  assert.is(await site.upgrade(site.version(noisy), "Changes"), undefined);
});

test("a failure holds an upgrade only where the running version works", async () => {
  const failingOn =
    (...names) =>
    (object) =>
      names.includes(object.metadata.name) ? assert.unreachable("boom") : {};
  const site = await running(failingOn("a"));
  const held = await site.upgrade(site.version(failingOn("a", "b")));
  assert.equal([counts(held), held.examples], [[0, 0, 1], ["Widget (example.com/v1) default/b"]]);
  assert.is(await site.upgrade(site.version(failingOn("a"))), undefined);
});

test("what the running version would delete too holds nothing", async () => {
  const janitor = ({ metadata: { name } }) => ({ deletes: [{ target: { ...WIDGET, name } }] });
  const names = Array.from({ length: 50 }, (_, index) => `w${index}`);
  const site = await running(janitor, []);
  await site.run.engine.suspend("p");
  for (const name of names) await site.put(name, {});
  assert.is(await site.upgrade(site.version(janitor)), undefined);
  assert.equal(site.server.list(WIDGET), []);
});

test("a child that waits for a replacement which the server refuses is not one that the running version deletes", async () => {
  const site = await running(childrenNamed(), []);
  await site.put("a", { more: ["old"] });
  await site.put("a", { more: ["New_Name"] });
  assert.is(await site.upgrade(site.version(childrenNamed())), undefined, "it waits under this one too");
  assert.equal(
    [counts(await site.upgrade(site.version(() => ({ children: [] })))), site.children()],
    [[1, 0, 0], ["a-old"]],
  );
});

test("a delete that follows from a plan's own outcomes is found", async () => {
  const site = await running(childrenNamed("x"));
  const later = (object, { read }) => (read({ outcomes: true }).items ? { children: [] } : {});
  assert.equal(counts(await site.upgrade(site.version(later))), [2, 0, 0]);
});

test("an object that comes during a hold does not void the token, and only its delete waits", async () => {
  const site = await running(childrenNamed("x"));
  const next = site.version(childrenNamed("y"));
  const { token } = await site.upgrade(next);
  await site.put("late", {});
  await site.approve(token);
  assert.is(await site.upgrade(next), undefined);
  assert.equal(
    [site.children(), site.held().examples],
    [["a-y", "b-y", "late-x", "late-y"], ["ConfigMap (v1) default/late-x"]],
  );

  await site.run.engine.suspend("p");
  site.run.engine.install(next);
  await site.run.settled();
  assert.is(site.children().length, 4);
  await site.approve(site.held().token);
  assert.equal([site.children(), site.run.engine.health("p")], [["a-y", "b-y", "late-y"], { state: "Ready" }]);
});

for (const [what, putOff] of [
  ["has errors", () => ({ children: [], errors: ["not yet"] })],
  ["only warns", () => ({ children: [], events: [{ type: "Warning", reason: "NotYet" }] })],
]) {
  test(`an object whose new plan ${what} holds up no upgrade, and is judged when it has said what it wants`, async () => {
    const site = await running(childrenNamed("x"), ["a", "edited"]);
    const flag = { ...CONFIG_MAP, namespace: "kube-system", name: "ready" };
    const next = (object, { read }) => (read(flag).items.length > 0 ? { children: [] } : putOff());
    assert.is(await site.upgrade(site.version(next)), undefined);
    await site.put("edited", { by: "its user" });
    site.server.create(configMap("ready", {}, { namespace: "kube-system" }));
    await site.wait(1_000);
    assert.equal([site.children(), site.held().deletions], [["a-x", "edited-x"], 2]);
  });
}

test("a version for a kind that is not served yet has its objects put off too", async () => {
  const site = await running(childrenNamed("x"));
  await site.upgrade(site.version(childrenNamed(), { for: GADGET }));
  assert.equal(Object.keys(site.run.engine.holds("p").record.unconfirmed), ["main default/a", "main default/b"]);
});

test("Node warns of nothing while many objects of a rehearsal wait for a new read", async () => {
  const site = await running(
    childrenNamed("x"),
    Array.from({ length: 40 }, (_, index) => `w${index}`),
  );
  const warnings = [];
  const note = ({ message }) => warnings.push(message);
  process.on("warning", note);
  const reading = (_, { read }) => (read(SECRET), { children: [] });
  const held = await site
    .upgrade(site.version(reading, { reads: [SECRET] }))
    .finally(() => process.off("warning", note));
  assert.equal([held.deletions, warnings], [40, []]);
});

test("after an upgrade, an edit that drops 500 children waits for nobody", async () => {
  const site = await running(childrenNamed(), ["a"]);
  await site.put("a", { more: Array.from({ length: 500 }, (_, index) => index) });
  assert.is(await site.upgrade(site.version(childrenNamed("x"))), undefined);
  await site.put("a", { more: [] });
  assert.equal([site.children(), site.run.engine.health("p")], [["a-x"], { state: "Ready" }]);
});

test("DELETE requests hold an upgrade, and count towards the limit unless their object is terminating", async () => {
  const sent = [];
  const http = async ({ url }) => (sent.push(url.pathname), { status: 204, headers: {}, body: Buffer.of() });
  const endpoints = [{ name: "dns", methods: ["DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
  const deleting = ({ spec }) => ({
    requests: Array.from({ length: spec.records ?? 0 }, (_, n) => ({
      name: `r${n}`,
      endpoint: "dns",
      method: "DELETE",
      path: `/${n}`,
    })),
  });
  const site = await running(deleting, ["a"], { http, scopes: { endpoints, finalizer: "example.com/tidy" } });
  assert.equal(counts(await site.upgrade(site.version(() => deleting({ spec: { records: 3 } })))), [3, 0, 0]);

  const holds = site.run.engine.holds("p");
  holds.configure({ limit: 20, approvals: [] });
  await site.put("a", { records: 40 });
  await site.wait(1_000);
  assert.equal([sent.length, site.held().deletions], [20, 20]);
  holds.configure({ limit: 20, approvals: [site.held().token] });
  await site.wait(1_000);
  await site.wait(1_000);
  assert.equal([sent.length, site.run.engine.health("p")], [40, { state: "Ready" }]);

  site.server.delete({ ...WIDGET, namespace: "default", name: "a" });
  await site.put("a", { records: 45 });
  await site.wait(1_000);
  assert.equal([sent.length, site.server.list(WIDGET)], [45, []]);
});

test.run();
