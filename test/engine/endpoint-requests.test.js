// A plan's requests to outside services.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { HTTP_LIMITS } from "#host/engine/model/http.js";
import { startEngine } from "../support/engine.js";
import { until } from "../support/until.js";
import { get, put, ref, serve, setUp, stopAll, stops } from "./endpoints/setup.js";
import { CONFIG_MAP, SECRET, WIDGET } from "./setup.js";

test.after.each(stopAll);

const post = (name, more) => put(name, { method: "POST", ...more });
const planning = (...requests) => ({ plan: { requests } });
const sentTo = (t) => t.seen.map(({ method, url }) => `${method} ${url.slice("/team-a".length)}`);
/** Each key, as the position of the first request that had it. */
const keysOf = (t) => t.seen.map(({ headers }) => headers["idempotency-key"]).map((key, _, all) => all.indexOf(key));
const recordsOf = (t) => t.cluster.list(CONFIG_MAP).filter(({ metadata }) => metadata.name.includes(".requests."));
const recordedIn = (t) => Object.assign({}, ...recordsOf(t).map(({ data }) => JSON.parse(data.requests).objects));

async function restart(t, meanwhile) {
  await t.run.stop();
  meanwhile?.();
  t.run = await t.start();
  await t.run.settled();
}

test("a request is sent when it is new or has failed, and reads then show its effect", async () => {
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
    keys().map((key) => keys().indexOf(key)),
    [0, 1, 1, 3],
  );
});

test("requests go in order, also those that a later plan has dropped meanwhile", async () => {
  let answer;
  const slow = new Promise((resolve) => (answer = resolve));
  const t = await setUp(({ url }) => (url.endsWith("slow") ? slow : {}));
  for (const names of [["slow", "second"], ["third"], []]) {
    const plan = { requests: names.map((name) => put(name)) };
    t.set("w", { plan });
    await until("it is planned", () => t.run.last("w")?.plan === JSON.stringify(plan) && t.seen.length === 1);
  }
  answer({});
  await t.run.settled();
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

test("a request waits for the one before it to succeed, unless either is independent", async () => {
  let status = 503;
  const t = await setUp(({ url }) => ({ status: /new|audit/.test(url) ? status : 200 }));
  const independent = true;
  await t.put(
    "w",
    planning(put("audit", { independent }), put("new"), put("old", { method: "DELETE" }), put("note", { independent })),
  );
  assert.equal(sentTo(t).sort(), ["PUT /audit", "PUT /new", "PUT /note"]);
  await t.wait(1);
  assert.not.ok(sentTo(t).includes("DELETE /old"));
  status = 200;
  await t.wait(5);
  assert.equal(
    sentTo(t).filter((sent) => !/audit|note/.test(sent)),
    ["PUT /new", "PUT /new", "PUT /new", "DELETE /old"],
  );
});

test("a DELETE that gets 404 or 410 has succeeded, and no other request has", async () => {
  const t = await setUp(({ url }) => ({ status: Number(url.slice(-3)) }));
  await t.put("w", planning(put("404", { method: "DELETE" }), put("410", { method: "DELETE" }), put("a404")));
  assert.equal(
    t.outcomes.w.map(({ ok }) => ok),
    [true, true, false],
  );
});

for (const method of ["PUT", "POST"]) {
  test(`a ${method}'s key names one operation: A, B, A is three, and only a definite answer ends one`, async () => {
    const statuses = [200, 200, 200, 500, undefined, 409, 503, 504, 422, 429, 200];
    const t = await setUp(() => statuses[t.seen.length - 1] && { status: statuses[t.seen.length - 1] });
    for (const body of ["A", "B", "A", "C"]) await t.put("w", planning(put("r", { method, body })));
    t.clock.advance(1_000);
    await until("it gets no answer", () => t.seen.length === 5);
    while (t.seen.length < statuses.length) await t.wait(300);
    assert.equal(keysOf(t), [0, 1, 2, 3, 4, 4, 4, 4, 4, 9, 10]);
    assert.match(t.seen[0].headers["idempotency-key"], /^"[-0-9a-f]{36}"$/);
  });
}

test("a POST keeps its key after a redirect to its result, and after a CDN has given up", async () => {
  const statuses = [303, 302, 524, 520, 200];
  const t = await setUp(() => ({ status: statuses[t.seen.length - 1] }));
  await t.put("w", planning(post("r")));
  while (t.seen.length < statuses.length) await t.wait(300);
  assert.equal(keysOf(t), [0, 0, 0, 0, 0]);
});

test("repeatAfter sends a request again while it is planned, on time across a restart", async () => {
  const t = await setUp(() => ({}));
  await t.put("w", planning(post("r", { repeatAfter: 60 }), put("once")));
  await t.wait(59);
  assert.is(t.seen.length, 2);
  await t.wait(1);
  assert.equal(
    [sentTo(t), keysOf(t)],
    [
      ["POST /r", "PUT /once", "POST /r"],
      [0, 1, 2],
    ],
  );
  await t.wait(30);
  await restart(t);
  await t.wait(30);
  assert.equal(sentTo(t).slice(3), ["PUT /once", "POST /r"]);
  await t.put("w", {});
  await t.wait(600);
  assert.is(t.seen.length, 5);
});

test("POSTs that are done are not sent again after a restart, and no body is stored", async () => {
  const t = await setUp(() => ({ status: 201, body: "the-response" }));
  const spec = planning(post("create", { body: "the-request" }));
  for (let index = 0; index < 20; index++) t.set(`w${index}`, spec);
  await t.run.settled();
  await restart(t);
  assert.equal([t.seen.length, t.outcomes.w0], [20, [{ name: "create", ok: true, status: 201, recorded: true }]]);
  assert.equal(Object.keys(recordedIn(t)).length, 20);
  assert.not.match(JSON.stringify(recordsOf(t)), /the-request|the-response/);

  const preview = await startEngine(t.cluster, { clock: t.clock, preview: true });
  stops.push(() => preview.stop());
  await restart(t, () => t.set("w0", planning(post("create", { body: "changed" }))));
  assert.is(t.seen.length, 21);
  await t.run.stop();
  t.set("w1", planning(post("another")));
  const endpoints = [{ name: "vault", methods: ["POST"], url: t.origin }];
  preview.install({ name: "p", for: WIDGET, endpoints }, ({ spec }) => JSON.parse(spec.json).plan);
  await preview.settled();
  assert.equal(
    preview.traces.flatMap(({ requests }) => requests.map(({ request }) => request.name)),
    ["another"],
  );
});

test("a POST that is done outlasts a plan that gives up early, and no other plan that drops it", async () => {
  const t = await setUp(() => ({ status: 201 }));
  const warning = { events: [{ type: "Warning", reason: "BadSpec" }] };
  await t.put("w", planning(post("create")));
  for (const plan of [{ errors: ["not yet"] }, warning]) {
    await t.put("w", { plan });
    if (plan === warning) await restart(t);
    await t.put("w", planning(post("create")));
  }
  assert.is(t.seen.length, 1);
  await t.put("w", { plan: {} });
  await t.put("w", planning(post("create")));
  assert.equal(keysOf(t), [0, 1]);
});

test("a POST whose response the plugin has not had goes again after a restart, under its key", async () => {
  let isSilent = true;
  const t = await setUp(() => (isSilent ? undefined : { body: "id-1" }));
  t.set("w", planning(post("create")));
  await until("it has been sent", () => t.seen.length === 1);
  await restart(t, () => {
    isSilent = false;
    t.reconcileWith(({ spec }, { read }) => {
      if (read({ outcomes: true }).requests?.length) throw new Error("it cannot use the response");
      return JSON.parse(spec.json).plan;
    });
  });
  await restart(t);
  assert.equal(keysOf(t), [0, 0, 0]);
});

test("under a backlog a POST's response is not left waiting, since a crash would have it sent again", async () => {
  const t = await setUp(() => ({}));
  let calls = 0;
  let answeredAt, toldAt;
  t.reconcileWith(({ metadata }, { read }) => {
    calls++;
    if (!metadata.name.startsWith("post")) {
      // Each edit brings another, so the backlog lasts until every response has been had.
      if (!toldAt) t.set(metadata.name, calls);
      if (t.seen.length === 40) answeredAt ??= calls;
      return {};
    }
    t.outcomes[metadata.name] = read({ outcomes: true }).requests;
    if (Object.values(t.outcomes).filter((outcomes) => outcomes?.length).length === 40) toldAt ??= calls;
    return { requests: [post("r")] };
  });
  for (let index = 0; index < 100; index++) t.set(`${index < 40 ? "post" : "busy"}${index}`, {});
  for (let index = 100; index < 200; index++) t.set(`busy${index}`, {});
  await t.run.settled();
  assert.ok(toldAt - answeredAt < 150, `${toldAt - answeredAt} other calls came first`);
});

test("a request that a lost Lease cancels is no failure", async () => {
  let answer;
  const t = await setUp(({ url }) => (url.endsWith("first") ? new Promise((resolve) => (answer = resolve)) : {}));
  await t.run.stop();
  let refusals = 0;
  t.run = await t.start({ assignment: { isAssigned: (key) => !key.endsWith("/w") || refusals-- <= 0 } });
  t.set("w", planning(put("first"), put("second")));
  await until("the first has been sent, and all else is idle", () => answer && t.run.traces.length === 2);
  refusals = 1;
  answer({});
  await t.run.settled();
  assert.equal([sentTo(t), t.warnings("w")], [["PUT /first", "PUT /second"], []]);
});

test("what was queued for an object before this replica lost it is not sent once it has it back", async () => {
  let answer;
  const t = await setUp(() => (answer ? {} : new Promise((resolve) => (answer = resolve))));
  await t.run.stop();
  let isAssigned = true;
  t.run = await t.start({ assignment: { isAssigned: () => isAssigned } });
  t.set("w", planning(put("first"), post("second")));
  await until("the first has been sent", () => answer);
  isAssigned = false;
  await t.run.engine.drain();
  isAssigned = true;
  await t.run.engine.onAcquired();
  await until("both have been sent anew", () => t.outcomes.w?.length === 2);
  answer({});
  await t.run.settled();
  assert.equal(sentTo(t), ["PUT /first", "PUT /first", "POST /second"]);
});

test("a POST that a plan names only once it has outcomes is not sent again either", async () => {
  const t = await setUp(() => ({}));
  t.reconcileWith((_, { read }) => {
    const { items, requests = [] } = read({ outcomes: true });
    return { requests: items ? [put("first"), ...(requests[0]?.ok ? [post("second")] : [])] : [] };
  });
  await t.put("w", {});
  await restart(t);
  assert.equal(sentTo(t), ["PUT /first", "POST /second", "PUT /first"]);
});

test("the record forgets a request that was dropped, an object that went, and a plugin that was removed", async () => {
  const t = await setUp(() => ({}));
  const spec = planning(post("create"));
  const remove = (name) => t.cluster.delete({ ...WIDGET, ...ref(name) });
  for (const name of ["dropped", "gone", "recreated", "later", "kept"]) await t.put(name, spec);
  await restart(t, () => (t.set("dropped", {}), remove("gone"), remove("recreated"), t.set("recreated", spec)));
  remove("later");
  await t.run.settled();
  assert.equal(
    [Object.keys(recordedIn(t)).sort(), t.seen.length],
    [["main/default/kept", "main/default/recreated"], 6],
  );
  await t.put("dropped", spec);
  assert.equal(keysOf(t), [0, 1, 2, 3, 4, 5, 6]);
  await t.run.stop();
  const run = await startEngine(t.cluster, { clock: t.clock });
  stops.push(() => run.stop());
  await run.engine.retireAbsent([]);
  assert.equal(recordsOf(t), []);
});

test("no POST is sent while the record cannot be read, and the Plugin says why", async () => {
  const t = await setUp(() => ({}));
  await t.put("w", planning(post("create")));
  const [{ metadata }] = recordsOf(t);
  await restart(t, () => t.cluster.apply({ ...CONFIG_MAP, metadata: ref(metadata.name), data: { requests: "{" } }));
  assert.match(t.health().message, `cannot read the record of sent requests, ConfigMap default/${metadata.name}`);
  assert.is(t.seen.length, 1);
  t.cluster.delete({ ...CONFIG_MAP, ...ref(metadata.name) });
  await t.wait(10);
  assert.equal([t.seen.length, t.health().state], [2, "Ready"]);
});

test("while the record cannot be written a PUT goes, and a POST waits", async () => {
  const t = await setUp(() => ({}));
  await t.run.stop();
  let isRefused = true;
  const send = t.cluster.send.bind(t.cluster);
  t.cluster.send = async (request) =>
    isRefused && request.method !== "GET" && request.path.includes("/configmaps")
      ? { status: 403, body: "{}" }
      : send(request);
  t.run = await t.start();
  await t.put("w", planning(put("a"), post("b")));
  assert.equal(sentTo(t), ["PUT /a"]);
  assert.match(t.health().message, "cannot write the record of sent requests");
  isRefused = false;
  for (const seconds of [1, 2, 4]) await t.wait(seconds);
  assert.equal([sentTo(t), t.health().state], [["PUT /a", "POST /b"], "Ready"]);
});

test("objects that move between two replicas, and back, have each POST sent once", async () => {
  const t = await setUp(() => ({}));
  await t.run.stop();
  let turn = 0;
  const replicaOf = (key) => (Number(key.at(-1)) + turn) % 2;
  const replicas = await Promise.all(
    [0, 1].map((id) => t.start({ sharded: true, assignment: { isAssigned: (key) => replicaOf(key) === id } })),
  );
  const settled = async () => {
    for (const run of [...replicas, ...replicas]) await run.settled();
  };
  for (const body of ["A", "B", "A"]) {
    for (let index = 0; index < 40; index++) t.set(`w${index}`, planning(post(`w${index}`, { body })));
    await settled();
    turn++;
    for (const { engine } of replicas) await engine.drain();
    for (const { engine } of replicas) await engine.onAcquired();
    await settled();
    await t.clock.advance(1_000);
  }
  assert.equal([t.seen.length, new Set(keysOf(t)).size], [120, 120]);
});

for (const [what, volatile] of [
  ["the time", ({ now }) => now],
  ["a nonce", ({ read }) => read({ random: 8 }).base64],
]) {
  test(`a request with ${what} in it is stopped with a Warning, until something else changes`, async () => {
    const t = await setUp(() => (t.clock.advance(1_100), {}));
    t.reconcileWith(({ spec }, call) => ({ requests: [post("r", { body: `${spec.json} ${volatile(call)}` })] }));
    await t.put("w", 1);
    for (let round = 0; round < 10; round++) await t.wait(60);
    assert.is(t.seen.length, 2);
    assert.match(t.warnings("w")[0], /^Invalid: request "r" is no longer sent anew.*the time or random bytes/);
    await t.put("w", 2);
    assert.match(t.seen[2].body, /^2 /);
  });
}

test("a series of real steps is not stopped, though each has the time in it", async () => {
  const t = await setUp(() => (t.clock.advance(1_100), {}));
  t.reconcileWith(({ status: { step = 0 } = {} }, { now }) =>
    step < 8 ? { status: { step: step + 1 }, requests: [post("r", { body: `${step} ${now}` })] } : {},
  );
  await t.put("w", {});
  for (let round = 0; round < 5; round++) await t.wait(60);
  assert.equal([t.seen.map(({ body }) => body[0]).join(""), t.warnings("w")], ["01234567", []]);
});

test("a request that cannot sign in says so, and a cleanup goes with the credentials that were deleted", async () => {
  const t = await setUp(() => ({}), { plugin: { finalizer: "example.com/a" } });
  await t.run.settled();
  t.cluster.delete({ ...SECRET, ...ref("login") });
  await t.wait(30);
  t.reconcileWith(({ metadata }) => ({
    requests: [put("r", { method: metadata.deletionTimestamp ? "DELETE" : "PUT" })],
  }));
  await t.put("w", {});
  assert.match(t.warnings("w")[0], /^SignInFailed: cannot PUT .*Secret default\/login/);
  t.cluster.delete({ ...WIDGET, ...ref("w") });
  await t.run.settled();
  assert.equal([sentTo(t), t.cluster.list(WIDGET)], [["DELETE /r"], []]);
});

test("deleted credentials outlast an upgrade for a cleanup's sake, but go to no other address or account", async () => {
  const other = await serve(() => ({}));
  for (const [grant, serviceAccount, isSent] of [
    [{}, undefined, true],
    [{ url: other.origin }, undefined, false],
    [{}, ref("another"), false],
  ]) {
    const plugin = { name: "p", for: WIDGET, finalizer: "example.com/a" };
    const t = await setUp(() => ({}), { plugin });
    await t.put("w", { plan: { hold: true } });
    await t.put("live", {});
    for (const object of [
      { ...SECRET, ...ref("login") },
      { ...WIDGET, ...ref("w") },
    ])
      t.cluster.delete(object);
    await t.run.settled();
    const endpoints = [{ ...t.endpoints[0], ...grant }];
    // The first of these has no time to read the Secret.
    for (const config of [1, 2]) {
      t.run.install(
        { ...plugin, config, endpoints, serviceAccount },
        ({ metadata }) => planning(put(metadata.name, { method: "DELETE" })).plan,
      );
    }
    await t.run.settled();
    await t.wait(30);
    assert.equal([sentTo(t), other.seen], [isSent ? ["DELETE /w"] : [], []]);
  }
});

test("a refused sign-in stays the reason while the request is being tried again", async () => {
  const issuer = await serve(() => (issuer.seen.length > 1 ? undefined : { status: 403 }));
  const auth = { oauth2: { tokenUrl: issuer.origin, secretRef: ref("client") } };
  const t = await setUp(() => ({}), { auth, secrets: { client: { "client-id": "a", "client-secret": "b" } } });
  await t.put("w", planning(put("r")));
  t.clock.advance(1_000);
  await until("it tries again", () => issuer.seen.length === 2);
  t.set("w", { ...planning(put("r")), edited: true });
  await until("it is reconciled meanwhile", () => t.run.last("w").request.includes("edited"));
  assert.is(t.health().reason, "SignInFailed");
});

test("a request is sent when the pause that the service asked for ends", async () => {
  const t = await setUp(() => (t.seen.length > 1 ? {} : { status: 429, headers: { "retry-after": "100" } }));
  await t.put("w", planning(put("r")));
  for (let second = 1; second < 100; second++) await t.wait(1);
  assert.is(t.seen.length, 1);
  await t.wait(1);
  assert.ok(t.outcomes.w[0].ok);
});

test.run();
