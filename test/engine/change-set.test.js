// That what a preview reads is what the executor then sends, and what that costs.
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf, startEngine } from "../support/engine.js";
import { CONFIG_MAP, configMap, obedient, SECRET, WIDGET } from "./setup.js";

const PLUGIN = { name: "p", for: WIDGET, owns: [CONFIG_MAP, SECRET], patches: [CONFIG_MAP], deletes: [CONFIG_MAP] };
const newServer = () => new MemoryApiServer({ kinds: [{ ...WIDGET, namespaced: true, status: true }] });
const inDefault = (name, data) => configMap(name, data, { namespace: "default" });
const setPlan = (server, plan, name = "w") =>
  server.apply({ ...WIDGET, metadata: { namespace: "default", name }, spec: { plan: JSON.stringify(plan) } });

const data = fc.dictionary(fc.constantFrom("a", "b"), fc.constantFrom("1", "2"), { minKeys: 1, noNullPrototype: true });
const optional = (fields) => fc.record(fields, { requiredKeys: [] });
const child = fc.record({
  name: fc.constantFrom("x", "y", "z", "theirs"),
  data,
  options: optional({
    keep: fc.boolean(),
    createOnly: fc.boolean(),
    adopt: fc.boolean(),
    shared: fc.boolean(),
    onRemoval: fc.constantFrom("delete", "orphan"),
  }),
});
const round = fc.record({
  children: fc.uniqueArray(child, { selector: ({ name }) => name }),
  extras: optional({ status: data, patch: data, deletes: fc.constant(true) }),
  meddling: fc.option(fc.record({ name: fc.constantFrom("x", "y", "theirs"), data })),
});

function planOf({ children, extras: { status, patch, deletes } }, server) {
  const { uid } = server.apply(inDefault("doomed")).metadata;
  return {
    children: children.map(({ name, data, options }) => ({ object: configMap(name, data), ...options })),
    status,
    patches: patch && [{ target: { ...CONFIG_MAP, name: "patched" }, body: { data: patch } }],
    deletes: deletes && [{ target: { ...CONFIG_MAP, name: "doomed", uid } }],
  };
}

/** The first write to each object: a later one is decided on the reply to that. */
function firstWrites(writes) {
  const first = new Map(writes.toReversed().map(({ name, method, body }) => [name, { method, body }]));
  return Object.fromEntries([...first].sort(([left], [right]) => left.localeCompare(right)));
}

test("a previewed change set is what is then sent", async () => {
  const seen = new Set();
  const property = fc.asyncProperty(fc.array(round, { minLength: 3, maxLength: 6 }), async (rounds) => {
    const server = newServer();
    for (const name of ["theirs", "patched"]) server.create(inDefault(name, { c: "3" }));
    const sent = [];
    const transport = {
      server: server.server,
      watch: (request, listener) => server.watch(request, listener),
      close() {},
      send(request) {
        const name = /\/namespaces\/default\/(?:configmaps|widgets)\/(\w+)/.exec(request.path)?.[1];
        const isWrite = name && request.method !== "GET" && !request.path.includes("/reconcilium");
        if (isWrite) sent.push({ name, method: request.method, body: JSON.parse(request.body) });
        return server.send(request);
      },
    };
    const run = await startEngine(transport);
    for (const step of rounds) {
      if (step.meddling) server.apply(inDefault(step.meddling.name, step.meddling.data));
      setPlan(server, planOf(step, server));
      sent.length = 0;
      const sets = await run.changeSets(definitionOf(PLUGIN, obedient));
      assert.equal(sent, [], "a preview sends nothing");
      const { changes } = sets[0];
      // A plan's deletes wait behind any refusal, and what it leaves out behind that of a new child.
      const refused = changes.filter(({ refusal }) => refusal);
      const isNew = ({ step, intent }) => step === "child" && !intent.live?.ownedBy(intent.owner.id);
      const waits = ({ step }) => (step === "delete" ? refused.length > 0 : step === "prune" && refused.some(isNew));
      const previewed = changes
        .filter((change) => change.write && !waits(change))
        .map(({ ref, write }) => {
          seen.add(write.action);
          const method = write.type === "delete" ? "DELETE" : "PATCH";
          return { name: ref.name, method, body: JSON.parse(JSON.stringify(write.body)) };
        });

      run.install(PLUGIN, obedient);
      await run.settled();
      await run.engine.suspend("p");
      assert.equal(firstWrites(sent), firstWrites(previewed));
    }
    await run.stop();
  });
  await fc.assert(property, { seed: 20, numRuns: 25, endOnFailure: true });
  assert.equal([...seen].sort(), ["create", "delete", "mark", "patch", "release", "status", "update"]);
});

/** How often the host parses and prints a child's content while `action` runs. */
async function costOf(action) {
  const { parse, stringify } = JSON;
  const cost = { parses: 0, prints: 0 };
  const counts = (text) => text?.includes("content") && !/testenv\/|support\/|plan-object/.test(new Error().stack);
  Error.stackTraceLimit = 6;
  JSON.parse = (text, ...rest) => ((cost.parses += Number(counts(String(text)))), parse(text, ...rest));
  JSON.stringify = (...args) => {
    const text = stringify(...args);
    cost.prints += Number(counts(text));
    return text;
  };
  try {
    await action();
  } finally {
    Object.assign(JSON, { parse, stringify });
  }
  return cost;
}

test("a child is printed once for each plan, and each reply is parsed once", async () => {
  const server = newServer();
  const reconcile = ({ spec }) => ({
    children: [{ object: configMap("x", { content: JSON.parse(spec.plan).value }) }],
  });
  const options = { observers: [] };
  let run = await startEngine(server, options);
  run.install(PLUGIN, reconcile);
  await run.settled();
  const planning = (plan) => costOf(() => (setPlan(server, plan), run.idle()));

  const create = await planning({ value: "1" });
  const update = await planning({ value: "2" });
  const unchanged = await planning({ value: "2", again: true });
  await run.stop();
  const restart = await costOf(async () => {
    run = await startEngine(server, options);
    run.install(PLUGIN, reconcile);
    await run.idle();
  });
  await run.stop();

  assert.equal(server.get({ ...CONFIG_MAP, namespace: "default", name: "x" }).data, { content: "2" });
  // Beside the plan itself, which is parsed once.
  assert.equal(
    { create, update, unchanged, restart },
    {
      create: { parses: 1, prints: 1 },
      update: { parses: 2, prints: 1 },
      unchanged: { parses: 0, prints: 1 },
      restart: { parses: 2, prints: 1 },
    },
  );
});

test.run();
