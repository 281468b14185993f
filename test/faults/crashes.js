// Kills the host after each of its writes in turn. The write lands; its reply, and all that would follow, are lost.
import * as assert from "uvu/assert";
import { definePlugin } from "#host/catalog/definition.js";
import { createInlineSandbox } from "#host/sandbox/inline.js";
import { bundled } from "../plugins/support/call.js";
import { startEngine } from "../support/engine.js";
import { SCENARIOS } from "./crash-scenarios.js";
import { CONFIG_MAP } from "./objects.js";
import { comparable, listIn, removeAll } from "./states.js";

const RECORDS = { ...CONFIG_MAP, namespace: "default" };
const UNCOUNTED = /\/(events|\w+reviews)\b/;

/** Stands between a host and its clusters, counts what lands, and fails for good after write number `fatal`. */
class Fuse {
  writes = 0;
  /** By path: how often the object was created and deleted. */
  lives = {};
  /** What an outside service was asked to do: a path for each idempotency key. */
  requests = new Map();
  #blow;
  blown = new Promise((resolve) => (this.#blow = resolve));

  constructor(fatal) {
    this.fatal = fatal;
  }

  around(transport, { doomed }) {
    const send = async (request) => {
      if (doomed && this.writes >= this.fatal) throw new Error("the host is dead");
      if (request.method === "GET" || UNCOUNTED.test(request.path)) return transport.send(request);
      const isLast = ++this.writes === this.fatal;
      const response = await transport.send(request);
      this.#note(request, response);
      if (!isLast) return response;
      this.#blow(true);
      throw new Error("the host is dead");
    };
    return { server: transport.server, send, watch: transport.watch.bind(transport), close: () => transport.close() };
  }

  http({ doomed }) {
    return async ({ url, headers }) => {
      if (doomed && this.writes >= this.fatal) throw new Error("the host is dead");
      this.requests.set(headers["idempotency-key"], url.pathname);
      if (++this.writes !== this.fatal) return { status: 204, headers: {}, body: Buffer.of() };
      this.#blow(true);
      throw new Error("the host is dead");
    };
  }

  /** Other bytes once a Secret has been made, so that a password which is made twice shows. */
  random = (count) => Buffer.alloc(count, Object.keys(this.lives).some((path) => path.includes("/secrets/")) ? 2 : 1);

  #note({ method, path }, { status }) {
    const event = status === 201 ? "creates" : method === "DELETE" && status < 300 && "deletes";
    if (event) (this.lives[path.split("?")[0]] ??= { creates: 0, deletes: 0 })[event]++;
  }
}

/** One run of a scenario. Gives the state after each step, and each object's creates and deletes. */
async function play({ clusters, connect, clock }, scenario, definition, fatal = Infinity) {
  const { lasting, prepare, observe, watched, steps } = scenario;
  const each = (lists, act) =>
    Promise.all(Object.entries(lists).flatMap(([name, list]) => list.map((item) => act(clusters[name], item))));
  await each(lasting, (cluster, object) => cluster.apply(object));
  await prepare?.(clusters);
  const fuse = new Fuse(fatal);
  const start = async (doomed) => {
    const [home, hub] = await Promise.all(
      ["home", "hub"].map(async (it) => fuse.around(await connect(it), { doomed })),
    );
    const started = await startEngine(home, {
      clusters: { hub },
      clock,
      http: fuse.http({ doomed }),
      random: fuse.random,
    });
    started.engine.install(definition);
    return started;
  };
  const [states, uids] = [[], new Map()];
  let run = await start(true);
  let crashed = false;
  const settle = async () => {
    if (!(await Promise.race([run.settled(), ...(crashed ? [] : [fuse.blown])]))) return;
    crashed = true;
    await run.stop();
    run = await start(false);
    await run.settled();
  };
  try {
    // A plugin that has not seen a state yet could pass over it, and so write less.
    await settle();
    for (const step of steps) {
      await step(clusters);
      await settle();
      const objects = await each({ ...watched, home: [...watched.home, RECORDS] }, listIn);
      states.push(comparable(objects.flat().map(withSortedRecord), uids));
      states.push([...fuse.requests.values()], await observe?.(clusters));
    }
  } finally {
    await run.stop();
    // One kind at a time: removing an owner takes its children with it.
    for (const [name, kinds] of Object.entries(watched))
      for (const kind of kinds) await removeAll(clusters[name], kind);
    await removeAll(clusters.home, RECORDS);
  }
  return { states, lives: fuse.lives, writes: fuse.writes, crashed };
}

/** Kinds are recorded in the order that they were first used in. */
function withSortedRecord(object) {
  // Each run has its own keys, UIDs and times. The fuse tells whether an operation kept its key.
  const requests = object.data?.requests?.replace(/"(key|uid|time|at)":[^,}]+/g, "$1");
  if (requests) return { ...object, data: { requests } };
  if (!object.data?.["record.json"]) return object;
  const record = JSON.parse(object.data["record.json"]);
  return { ...object, data: { ...record, kinds: record.kinds.map(({ kind }) => kind).sort() } };
}

async function defineBundled({ name, spec }, sandbox) {
  const loaded = await definePlugin({ name, bytes: bundled(name), limits: { time: "20s" }, ...spec }, sandbox);
  return { ...loaded, guest: { ...loaded.guest, unload() {} } };
}

/** `environment()` gives `{ clusters: { home, hub }, connect(name), clock? }`, where `connect` gives a new transport. */
export function crashTests(test, environment) {
  for (const scenario of SCENARIOS) {
    test(`${scenario.name} ends as after a clean run, whichever write the host dies after`, async () => {
      const sandbox = createInlineSandbox();
      const definition = scenario.definition ?? (await defineBundled(scenario, sandbox));
      const clean = await play(await environment(), scenario, definition);
      assert.ok(clean.writes >= scenario.steps.length - 1, `only ${clean.writes} writes`);
      // A run that ends before its fatal write has no later one to die after.
      for (let fatal = 1, crashed = true; crashed; fatal++) {
        const run = await play(await environment(), scenario, definition, fatal);
        assert.equal([run.states, run.lives], [clean.states, clean.lives], `killed after write ${fatal}`);
        crashed = run.crashed;
        assert.ok(crashed || fatal > clean.writes / 2, `no crash at write ${fatal}`);
      }
      await sandbox.close();
    });
  }
}
