// A plan's requests to outside services.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { HTTP_LIMITS } from "#host/engine/model/http.js";
import { startEngine } from "../support/engine.js";
import { until } from "../support/until.js";
import { get, put, setUp, stopAll, stops } from "./endpoints/setup.js";
import { WIDGET } from "./setup.js";

test.after.each(stopAll);

test("a request is sent when it is new or has failed, under one key, and reads then show its effect", async () => {
  let [stored, status] = ["", 500];
  const t = await setUp(({ method, body }) => {
    if (method === "GET") return { body: stored };
    if (status === 201) stored = body;
    return { status, body: "noted" };
  });
  const spec = (body, more) => ({ ...get("/a"), plan: { requests: [put("a", { body })] }, ...more });
  const keys = () => t.seen.filter(({ method }) => method === "PUT").map(({ headers }) => headers["idempotency-key"]);
  await t.put("w", spec("é"));
  assert.equal([keys().length, t.outcomes.w[0].ok, t.outcomes.w[0].status], [1, false, 500]);
  assert.match(t.run.last("w").errors[0], 'cannot PUT "/a" of endpoint "vault" (request "a"): it answered 500');
  status = 201;
  await t.wait(10);
  assert.equal([keys().length, t.outcomes.w[0].body, t.replies.w.body], [2, "noted", "é"]);
  await t.put("w", spec("é", { unrelated: true }));
  await t.wait(60);
  assert.is(keys().length, 2);
  await t.run.stop();
  t.run = await t.start();
  await t.run.settled();
  await t.put("w", spec("other"));
  assert.equal(
    keys().map((key) => key === keys()[0]),
    [true, true, true, false],
  );
});

test("requests go in order, also those that a later plan has dropped meanwhile", async () => {
  const t = await setUp(({ url }) => (url.endsWith("slow") ? undefined : {}));
  for (const names of [["slow", "second"], ["third"], []]) {
    const plan = { requests: names.map((name) => put(name)) };
    t.set("w", { plan });
    await until("it is planned", () => t.run.last("w")?.plan === JSON.stringify(plan) && t.seen.length === 1);
  }
  await t.wait(HTTP_LIMITS.seconds);
  assert.equal(
    t.seen.map(({ url }) => url),
    ["/team-a/slow", "/team-a/second", "/team-a/third"],
  );
});

test("a finalizer waits for the plan's requests, and a silent service holds no worker", async () => {
  let silent = true;
  const t = await setUp(() => (silent ? undefined : { status: 204 }), {
    plugin: { finalizer: "example.com/unregister" },
  });
  const plan = { requests: [put("a", { method: "DELETE", body: "x" })] };
  const names = Array.from({ length: 40 }, (_, index) => `w${index}`);
  for (const name of names) t.set(name, { plan });
  await until("each has been reconciled", () => names.every((name) => t.run.calls(name).length > 0));
  const first = { ...WIDGET, namespace: "default", name: "w0" };
  t.cluster.delete(first);
  await until("its deletion has been reconciled", () => t.run.last("w0").request.includes("deletionTimestamp"));
  await until("each request has arrived", () => t.seen.length === names.length);
  assert.ok(t.cluster.get(first));
  silent = false;
  await t.wait(HTTP_LIMITS.seconds);
  await t.wait(10);
  assert.equal([t.cluster.get(first), t.seen[0].body], [undefined, "x"]);
});

test("a preview lists requests and sends none", async () => {
  const t = await setUp(() => ({}));
  await t.run.stop();
  t.set("w", { plan: { requests: [put("a")] } });
  const run = await startEngine(t.cluster, { clock: t.clock, preview: true });
  stops.push(() => run.stop());
  const endpoints = [{ name: "vault", methods: ["PUT"], url: t.origin, sensitive: false }];
  run.install({ name: "p", for: WIDGET, endpoints }, ({ spec }) => JSON.parse(spec.json).plan);
  await run.settled();
  assert.equal([run.last("w").requests, t.seen], [[{ request: put("a"), outcome: undefined, sensitive: false }], []]);
});

test("a plan's deletes wait until its requests have succeeded", async () => {
  let status = 503;
  const t = await setUp(() => ({ status }), { plugin: { deletes: [WIDGET] } });
  const names = () => t.cluster.list(WIDGET).map(({ metadata }) => metadata.name);
  await t.put("a", { plan: { requests: [put("archive")], deletes: [{ target: { ...WIDGET, name: "a" } }] } });
  assert.equal([t.seen.length, names()], [1, ["a"]]);
  status = 200;
  await t.wait(5);
  assert.equal([t.seen.length, names()], [2, []]);
});

test.run();
