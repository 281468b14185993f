import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { Informers } from "#host/store/informers.js";
import { entryOf } from "#host/store/mirror.js";
import { compareVersions } from "#host/store/versions.js";
import { pass, settle } from "../support/time.js";
import { Link, refuse, unreachable } from "./rig.js";

const TYPE = { apiVersion: "v1", kind: "ConfigMap" };
const configMap = (name, value = "1", labels) => ({
  ...TYPE,
  metadata: { namespace: "default", name, labels },
  data: { value },
});

async function rig({ selection, names = [], intercept } = {}) {
  const link = new Link();
  if (intercept) link.intercept = intercept;
  for (const name of names) link.apiServer.create(configMap(name));
  const seen = { events: [], decoded: 0 };
  const informers = new Informers(link.cluster, (object) => {
    seen.decoded++;
    return { ...entryOf(object), kind: object.kind, value: object.data?.value };
  });
  const { informer, release } = informers.acquire({ ...TYPE, ...selection });
  informer.subscribe({
    changed: (before, after) =>
      seen.events.push(after ? `${before ? "~" : "+"}${after.name}=${after.value}` : `-${before.name}`),
    stateChanged: () => seen.events.push(informer.state.phase),
    rewound: () => seen.events.push("rewound"),
  });
  await settle();
  const news = async () => (await settle(), seen.events.splice(0).join(" "));
  return {
    link,
    apiServer: link.apiServer,
    clock: link.clock,
    informers,
    informer,
    release,
    seen,
    news,
    first: await news(),
  };
}

test("versions are ordered as decimals of any length, and anything else is unordered", () => {
  assert.ok(compareVersions("9", "10") < 0 && compareVersions("90071992547409931", "90071992547409930") > 0);
  assert.ok(Number.isNaN(compareVersions("abc", "abd")));
});

test("a first list announces each object and then readiness, with no timer", async () => {
  const { first, informer, link } = await rig({ names: ["a", "b"] });
  assert.is(first, "+a=1 +b=1 ready");
  assert.is(informer.get("default", "a").kind, "ConfigMap");
  assert.not(link.cluster.busy);
});

test("a clean end resumes from the last event or bookmark, without a list", async () => {
  const { link, apiServer, news, clock } = await rig();
  const resourceVersion = apiServer.create({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { namespace: "default", name: "s" },
  }).metadata.resourceVersion;
  link.inject(JSON.stringify({ type: "BOOKMARK", object: { metadata: { resourceVersion } } }));
  await pass(clock, 2000);
  apiServer.endWatches();
  assert.is(await news(), "");
  assert.equal(link.verbs(), ["list", "watch", "probe", "watch"]);
  assert.match(link.log.at(-1).path, `resourceVersion=${resourceVersion}&`);
});

test("a relist reports what vanished, changed or was replaced, and decodes nothing else", async () => {
  const { link, apiServer, news, seen } = await rig({ names: ["same", "gone", "edited", "reborn"] });
  link.lagging = true;
  for (const name of ["gone", "reborn"]) apiServer.delete(configMap(name));
  for (const name of ["edited", "reborn"]) apiServer.apply(configMap(name, "2"));
  link.inject(JSON.stringify({ type: "ERROR", object: { kind: "Status", code: 410 } }));
  assert.is(await news(), "-gone ~edited=2 -reborn +reborn=2");
  assert.is(seen.decoded, 6);
});

test("the cache changes only after the last page, and an expired page starts the list again", async () => {
  let expired = false;
  const intercept = ({ path }) =>
    path.includes("continue=") && !expired && (expired = true) ? refuse(410) : undefined;
  const { link, first } = await rig({ names: Array.from({ length: 501 }, (_, i) => `c${i}`), intercept });
  assert.is(first.split(" ").length, 502);
  assert.equal(link.verbs(), ["list", "list", "list", "list", "watch"]);
  assert.not(link.log.some(({ verb, path }) => verb === "list" && path.includes("resourceVersion")));
});

test("a silent watch is replaced within 90 seconds, and loses nothing", async () => {
  const { link, apiServer, news, clock, informer } = await rig();
  link.lagging = true;
  apiServer.create(configMap("a"));
  await settle();
  link.lagging = false;
  await pass(clock, 70_000);
  assert.equal([await news(), Math.round(informer.silentMs)], ["", 70_000]);
  await pass(clock, 20_000);
  assert.equal([await news(), apiServer.openWatches], ["+a=1", 1]);
});

test("a server that went back in time under a silent watch is listed afresh, whatever its versions say", async () => {
  const { link, news, clock, informers, apiServer } = await rig({ names: ["a", "b"] });
  link.lagging = true;
  informers.wrote(apiServer.create(configMap("c")));
  link.apiServer = new MemoryApiServer({ clock });
  link.apiServer.create(configMap("a", "restored"));
  link.lagging = false;
  await news();
  await pass(clock, 90_000);
  assert.is(await news(), "-b -c ~a=restored rewound");
  link.apiServer.create(configMap("d"));
  assert.is(await news(), "+d=1");
});

for (const [has, names, expected] of [
  ["other objects", ["0"], "-a +0=1 rewound"],
  ["other objects of the same names", ["a"], "-a +a=1 rewound"],
  ["none", [], "-a rewound"],
]) {
  test(`a watch is not resumed on another server whose versions are further on, and that has ${has}`, async () => {
    const { link, news, clock, apiServer } = await rig({ names: ["a"] });
    await pass(clock, 2000);
    link.apiServer = new MemoryApiServer({ clock, name: "other" });
    for (const name of names) link.apiServer.create(configMap(name));
    for (const name of ["x", "y"]) link.apiServer.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
    apiServer.endWatches();
    assert.is(await news(), expected);
  });
}

test("an outage backs off, is reported after some seconds, keeps the cache, and ends in a list", async () => {
  const { link, apiServer, news, clock, informer } = await rig({ names: ["a"] });
  await pass(clock, 2000);
  link.intercept = unreachable;
  apiServer.endWatches();
  await pass(clock, 2000);
  assert.is(await news(), "");
  await pass(clock, 60_000);
  assert.equal([await news(), informer.size], ["failing", 1]);
  assert.match(informer.state.message, /cannot list configmaps in all namespaces: .*connection refused/);
  assert.ok(link.verbs().length < 20, `${link.verbs().length} requests`);
  apiServer.delete(configMap("a"));
  link.intercept = () => undefined;
  await pass(clock, 15_000);
  assert.is(await news(), "-a ready");
});

test("watches that end at once, hold rubbish or always expire make no hot loop", async () => {
  for (const answer of [{ status: 200, body: "" }, refuse(410), refuse(500), refuse(404)]) {
    const { link, clock } = await rig({ intercept: ({ verb }) => (verb === "watch" ? answer : undefined) });
    await pass(clock, 60_000);
    assert.ok(link.verbs().length < 40, `${link.verbs().length} requests after ${answer.status}`);
  }
  const { link, apiServer, clock, news } = await rig();
  link.inject('{"type":"ADDED","object":');
  apiServer.create(configMap("a"));
  await pass(clock, 1000);
  assert.is(await news(), "+a=1");
});

test("a watch that had news and ended cleanly is not resumed on another server either", async () => {
  const { link, news, clock, apiServer } = await rig();
  apiServer.create(configMap("a"));
  assert.is(await news(), "+a=1");
  link.apiServer = new MemoryApiServer({ clock, name: "other" });
  for (const name of ["x", "y"]) link.apiServer.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  apiServer.endWatches();
  assert.is(await news(), "-a rewound");
});

test("nor is one that was refused for a while", async () => {
  const intercept = ({ verb }) => (verb === "watch" ? refuse(403) : undefined);
  const { link, news, clock } = await rig({ names: ["a"], intercept });
  link.apiServer = new MemoryApiServer({ clock, name: "other" });
  for (const name of ["x", "y"]) link.apiServer.create({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  link.intercept = () => undefined;
  await pass(clock, 1500);
  assert.is(await news(), "-a rewound ready");
});

test("a missing right is named at once, does not flap, and recovers by itself", async () => {
  for (const denied of ["list", "watch"]) {
    const intercept = ({ verb }) => (verb === denied ? refuse(403) : undefined);
    const { link, clock, news, informer } = await rig({ selection: { namespace: "default" }, intercept });
    assert.match(informer.state.message, `cannot ${denied} configmaps in namespace "default"`);
    await pass(clock, 60_000);
    assert.is(await news(), "");
    link.intercept = () => undefined;
    await pass(clock, 1500);
    assert.is(await news(), "ready");
  }
});

test("a kind that cannot be watched is polled", async () => {
  const { apiServer, clock, news } = await rig({
    intercept: ({ verb }) => (verb === "watch" ? refuse(405) : undefined),
  });
  apiServer.create(configMap("a"));
  await pass(clock, 45_000);
  assert.is(await news(), "+a=1");
});

test("a kind that is not served starts within a second of being served, however long it has waited", async () => {
  const type = { apiVersion: "example.com/v1", kind: "Widget" };
  const { link, clock, news, first } = await rig({ selection: type });
  await pass(clock, 25 * 60_000);
  assert.equal([first, link.verbs()], ["notServed", []]);
  link.apiServer = new MemoryApiServer({ clock, kinds: [type] });
  await pass(clock, 1000);
  assert.is(await news(), "ready");
});

test("our own write is decoded once and announced once, whether its reply or its echo comes first", async () => {
  const { link, apiServer, informers, news, seen } = await rig();
  const reply = apiServer.create(configMap("echo-first"));
  await settle();
  informers.wrote(reply);
  link.lagging = true;
  informers.wrote(apiServer.create(configMap("reply-first")));
  await settle();
  link.deliver();
  assert.equal([await news(), seen.decoded], ["+echo-first=1 +reply-first=1", 2]);
});

test("a list in flight takes back neither a write nor a delete", async () => {
  const { link, apiServer, informers, informer, news } = await rig({ names: ["a", "b"] });
  link.lagging = true;
  link.intercept = async ({ verb }, answer) => {
    if (verb !== "list") return undefined;
    const stale = await answer();
    for (const name of ["a", "c"]) informers.wrote(apiServer.apply(configMap(name, "2")));
    apiServer.delete(configMap("b"));
    informers.deleted("v1", "ConfigMap", informer.get("default", "b"));
    return stale;
  };
  await informer.catchUp();
  assert.is(await news(), "~a=2 +c=2 -b");
});

test("catching up does not rely on a list that began before it was asked for", async () => {
  const { link, apiServer, informer } = await rig();
  let second;
  link.lagging = true;
  link.intercept = async ({ verb }, answer) => {
    if (verb !== "list" || second) return undefined;
    const stale = await answer();
    apiServer.create(configMap("a"));
    second = informer.catchUp().then(() => informer.size);
    return stale;
  };
  await informer.catchUp();
  assert.is(await second, 1);
});

test("catching up ends, at whichever moment after a list it is asked for", async () => {
  for (let turns = 0; turns < 8; turns++) {
    const { informers } = await rig();
    const { informer } = informers.acquire({ ...TYPE, namespace: "default" });
    let ended = false;
    const stateChanged = async () => {
      for (let i = 0; i < turns; i++) await null;
      await informer.catchUp();
      ended = true;
    };
    informer.subscribe({ stateChanged });
    await settle();
    assert.ok(ended, `after ${turns} turns`);
  }
});

test("a server that has stopped answering does not hold up those who catch up", async () => {
  const { link, clock, informer, news } = await rig();
  let answerAtLast;
  link.intercept = () => new Promise((resolve) => (answerAtLast = resolve));
  const caughtUp = informer.catchUp();
  await pass(clock, 10_000);
  assert.is(await news(), "failing");
  await caughtUp;
  link.intercept = () => undefined;
  answerAtLast();
  assert.is(await news(), "ready");
});

test("however watches lag, the cache never goes behind our own writes and ends equal to the server", async () => {
  const action = fc.record({
    what: fc.constantFrom("in", "in", "out", "delete", "deliver", "relist"),
    name: fc.constantFrom("a", "b"),
    ours: fc.boolean(),
  });
  const run = async (actions) => {
    const { link, apiServer, informers, informer } = await rig({ selection: { labelSelector: "side=in" } });
    const byValue = informer.index("value", (entry) => [entry.value, "all"]);
    const floor = { a: 0, b: 0 };
    link.lagging = true;
    for (const [step, { what, name, ours }] of actions.entries()) {
      const live = apiServer.get(configMap(name));
      if (what === "deliver") link.deliver(1);
      else if (what === "relist") await informer.catchUp();
      else if (what !== "delete") {
        const reply = apiServer.apply(configMap(name, String(step), { side: what }));
        if (ours) floor[name] = Number(informers.wrote(reply).resourceVersion);
        if (ours) assert.is(informer.get("default", name)?.value, what === "in" ? String(step) : undefined);
      } else if (live) {
        apiServer.delete(live);
        if (ours) informers.deleted("v1", "ConfigMap", entryOf(live));
        if (ours) floor[name] = apiServer.revision;
      }
      await settle();
      for (const entry of informer.values()) assert.ok(Number(entry.resourceVersion) >= floor[entry.name]);
    }
    link.deliver();
    const expected = apiServer.list(TYPE).filter(({ metadata }) => metadata.labels.side === "in");
    for (const entries of [informer.values(), byValue.get("all")]) {
      assert.equal([...entries].map(({ value }) => value).sort(), expected.map(({ data }) => data.value).sort());
    }
    informers.close();
  };
  await fc.assert(fc.asyncProperty(fc.array(action, { maxLength: 20, size: "max" }), run), {
    seed: 20302,
    numRuns: 400,
  });
});

test("an informer is shared, and its last release leaves no watch and no timer", async () => {
  const { informers, informer, release, apiServer, clock } = await rig();
  const again = informers.acquire({ ...TYPE, namespace: "" });
  assert.is(again.informer, informer);
  release();
  release();
  await settle();
  assert.is(apiServer.openWatches, 1);
  again.release();
  await settle();
  assert.equal([apiServer.openWatches, clock.untilNext(), [...informers.all()]], [0, undefined, []]);
});

test("a listener that throws disturbs neither the others nor the watch", async () => {
  const { informer, apiServer, link } = await rig();
  const heard = [];
  informer.subscribe({ changed: () => assert.unreachable() });
  informer.subscribe({ changed: (_, { name }) => heard.push(name) });
  for (const name of ["a", "b"]) apiServer.create(configMap(name));
  await settle();
  assert.equal(
    [heard, link.verbs()],
    [
      ["a", "b"],
      ["list", "watch"],
    ],
  );
});

test.run();
