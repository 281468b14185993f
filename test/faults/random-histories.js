// Any chain of changes must end where a fresh install of its last spec does.
import assert from "node:assert/strict";
import fc from "fast-check";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { CONFIG_MAP, obedient, SECRET, WIDGET } from "../engine/setup.js";
import { startEngine } from "../support/engine.js";
import { until } from "../support/until.js";
import { addManagers, afterAWhile, clearManagedFields, MANAGERS_KEYS, restore } from "./backups.js";
import { DEPLOYMENT, reloadedDeployment } from "./objects.js";
import { comparable, listIn, removeAll } from "./states.js";

const [NEAR, FAR] = ["test-near", "test-far"];
const PLUGIN = {
  name: "histories",
  for: WIDGET,
  finalizer: "example.com/tidy",
  owns: [CONFIG_MAP, SECRET, DEPLOYMENT],
  serviceAccount: { namespace: "default", name: "histories" },
};
const OWNER = { ...WIDGET, metadata: { namespace: NEAR, name: "w" } };
const ACCOUNT = { apiVersion: "v1", kind: "ServiceAccount" };

/** Versions that are installed for a while. None gives the host a reason to delete. */
const DETOURS = {
  "another kind": [{ ...PLUGIN, for: { ...ACCOUNT, namespace: NEAR } }, () => ({ children: [] })],
  "fewer kinds": [{ ...PLUGIN, owns: [] }, () => ({ children: [] })],
  "another selector": [{ ...PLUGIN, for: { ...WIDGET, labelSelector: "absent" } }, obedient],
  renamed: [{ ...PLUGIN, reconcilers: [{ name: "renamed", for: WIDGET, finalizer: PLUGIN.finalizer }] }, obedient],
};

export const VERSIONS = [PLUGIN, DETOURS["another kind"][0]];

const words = (keys) => fc.dictionary(fc.constantFrom(...keys), fc.constantFrom("1", "2"), { noNullPrototype: true });
const anyChild = fc.record({
  data: words(["a", "b", "c"]),
  labels: words(["x", "y"]),
  shared: fc.boolean(),
  force: fc.boolean(),
});

function deployment(data) {
  const object = reloadedDeployment(NEAR, "app");
  const env = Object.entries(data).map(([name, value]) => ({ name, value }));
  if (env.length > 0) object.spec.template.spec.containers[0].env = env;
  return object;
}

const PLACES = {
  near: (data) => ({ ...CONFIG_MAP, metadata: { namespace: NEAR, name: "near" }, data }),
  far: (data) => ({ ...CONFIG_MAP, metadata: { namespace: FAR, name: "far" }, data }),
  secret: (stringData) => ({ ...SECRET, metadata: { namespace: NEAR, name: "secret" }, stringData }),
  app: deployment,
};
const anyPlace = fc.constantFrom(...Object.keys(PLACES));

const anyPlan = fc
  .record({ children: fc.dictionary(anyPlace, anyChild), status: words(["p", "q"]) })
  .map(({ children, status }) => ({
    status,
    children: Object.entries(children).map(([place, { data, labels, ...options }]) => {
      const object = PLACES[place](data);
      return { object: { ...object, metadata: { ...object.metadata, labels } }, ...options };
    }),
  }));

const withEach = (plan, change) => ({ ...plan, children: plan.children.map(change) });
const SPOILERS = {
  errors: (plan) => ({ ...plan, errors: ["no"] }),
  truncated: (plan) => JSON.stringify(plan).slice(0, -1),
  "unknown key": (plan) => ({ ...plan, chidren: [] }),
  invalid: (plan) =>
    withEach(plan, ({ object }) => ({ object: { ...object, metadata: { ...object.metadata, labels: { "-": "" } } } })),
  nameless: (plan) => withEach(plan, ({ object }) => ({ object: { ...object, metadata: {} } })),
  misnamed: (plan) =>
    withEach(plan, ({ object }) => ({ object: { ...object, metadata: { ...object.metadata, name: "New_Name" } } })),
  "early return": () => ({ children: [], events: [{ type: "Warning", reason: "InvalidValue" }] }),
  kept: (plan) => withEach(plan, (child) => ({ ...child, keep: true })),
  // Without `onRemoval`, such a Secret and its keys would rightly stay.
  "create only": (plan) => withEach(plan, (child) => ({ ...child, createOnly: true, onRemoval: "delete" })),
};

const step = (type, fields) => fc.record({ type: fc.constant(type), waits: fc.boolean(), ...fields });
const anyFault = fc.oneof(
  step("deleteChild", { place: anyPlace }),
  step("failWrite", { lands: fc.boolean() }),
  step("restart"),
);
// A child that loses its proof and is dropped before it has been taken back is an orphan, so these begin with a sound plan.
const anyOrder = fc.shuffledSubarray(["host", "owner", ...Object.keys(PLACES)], { minLength: 6 });
const anyUpheaval = fc.oneof(
  step("restore", { plan: anyPlan, order: anyOrder, managedFields: fc.boolean() }),
  step("clearManagedFields", { plan: anyPlan, unseen: fc.boolean() }),
  step("detour", { plan: anyPlan, to: fc.constantFrom(...Object.keys(DETOURS)) }),
);
const anyStep = fc.oneof(
  { weight: 3, arbitrary: anyUpheaval },
  { weight: 1, arbitrary: step("addManagers", { place: anyPlace }) },
  { weight: 4, arbitrary: step("edit", { plan: anyPlan }) },
  { weight: 2, arbitrary: step("spoil", { plan: anyPlan, how: fc.constantFrom(...Object.keys(SPOILERS)) }) },
  { weight: 1, arbitrary: step("rollBack", { to: fc.nat(9) }) },
  { weight: 3, arbitrary: anyFault },
);

/** What a history leaves behind. How often an object has changed, and by what kind of request, may differ. */
async function follow({ clusters: { home }, connect, clock }, steps) {
  for (const name of [NEAR, FAR]) await home.apply({ apiVersion: "v1", kind: "Namespace", metadata: { name } });
  await home.apply({ ...ACCOUNT, metadata: OWNER.metadata });
  const places = [NEAR, FAR].flatMap((namespace) => [WIDGET, ...PLUGIN.owns].map((type) => ({ ...type, namespace })));
  const history = [];
  let run, transport;
  const ask = (plan) => {
    history.push(plan);
    return home.apply({ ...OWNER, spec: { plan: typeof plan === "string" ? plan : JSON.stringify(plan) } });
  };
  const start = async () => {
    transport = new FaultyTransport(await connect("home"));
    run = await startEngine(transport, { clock });
    run.install(PLUGIN, obedient);
  };
  const stop = async () => {
    await run?.stop();
    run = undefined;
  };
  const atRest = () =>
    until("no retry is due", async () => {
      clock?.advance(5_000);
      await run.settled();
      return run.last("w").errors.length === 0;
    });
  const uidsOf = (objects) => Promise.all(objects.map(async (it) => (await home.get(it))?.metadata.uid));
  /** `upheave` is given the plan's children, and gives the objects that must outlast it. */
  const upheaval = (upheave) => async (options) => {
    await ask(options.plan);
    await atRest();
    const children = await Promise.all(options.plan.children.map(({ object }) => home.get(object)));
    const lasting = await upheave(children, options);
    await atRest();
    assert.deepEqual(
      await uidsOf(lasting),
      lasting.map(({ metadata }) => metadata.uid),
    );
  };
  const actions = {
    restore: upheaval(async (children, { order, managedFields }) => {
      const saved = Object.fromEntries(children.map((child) => [child.metadata.name, child]));
      saved.owner = await home.get(OWNER);
      await stop();
      for (const place of places.toReversed()) await removeAll(home, place);
      await afterAWhile(clock);
      const restored = [];
      for (const next of order) {
        if (next === "host") await start();
        else if (saved[next] && !(await home.get(saved[next]))) {
          restored.push(await restore(home, saved[next], { managedFields }));
        }
        await run?.settled();
      }
      return restored;
    }),
    clearManagedFields: upheaval(async (children, { unseen }) => {
      if (unseen) await stop();
      for (const child of children) await clearManagedFields(home, child);
      if (unseen) await start();
      return children;
    }),
    detour: upheaval(async (children, { to }) => {
      transport.failing = [];
      run.install(...DETOURS[to]);
      await run.settled();
      run.install(PLUGIN, obedient);
      return children;
    }),
    addManagers: ({ place }) => addManagers(home, PLACES[place]({})),
    edit: ({ plan }) => ask(plan),
    spoil: ({ plan, how }) => ask(SPOILERS[how](plan)),
    rollBack: ({ to }) => history.length > 0 && ask(history[to % history.length]),
    deleteChild: async ({ place }) => (await home.get(PLACES[place]({}))) && home.delete(PLACES[place]({})),
    failWrite: ({ lands }) => transport.failing.push({ code: 0, lands, times: 1 }),
    restart: () => stop().then(start),
  };
  try {
    await start();
    for (const next of steps) {
      await actions[next.type](next);
      if (next.waits) await run.settled();
    }
    await atRest();
    const objects = (await Promise.all(places.map((place) => listIn(home, place)))).flat();
    for (const { metadata } of objects) for (const key of MANAGERS_KEYS) delete metadata.annotations?.[key];
    const past = { generation: undefined, managedFields: undefined };
    return comparable(objects.map((it) => ({ ...it, metadata: { ...it.metadata, ...past } })));
  } finally {
    await stop();
    for (const place of places) await removeAll(home, place);
  }
}

export function randomHistoryTest(test, environment, { histories }) {
  test("any history of changes, bad specs, restores and upgrades ends where a fresh install of the last spec does", async () => {
    const agrees = async (steps, last, faults) => {
      const arrival = { type: "edit", plan: last };
      const fresh = await follow(await environment(), [arrival]);
      assert.equal(Object.keys(fresh).length, last.children.length + 1);
      assert.deepEqual(await follow(await environment(), [...steps, arrival, ...faults]), fresh);
    };
    const history = fc.array(anyStep, { minLength: 1, maxLength: 12, size: "max" });
    await fc.assert(fc.asyncProperty(history, anyPlan, fc.array(anyFault, { maxLength: 3 }), agrees), {
      seed: 6,
      numRuns: histories,
      includeErrorInReport: true,
    });
  });
}
