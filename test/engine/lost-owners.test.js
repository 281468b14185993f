// Owners on a hub that are missing, though no watch told of their deletion.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../support/engine.js";
import { pass } from "../support/time.js";
import { until } from "../support/until.js";
import { CONFIG_MAP, configMap, WIDGET } from "./setup.js";

const PLUGIN = { name: "p", for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP] };
const widget = (name) => ({ ...WIDGET, metadata: { namespace: "default", name } });
const reconcile = ({ metadata: { name, deletionTimestamp }, spec }) => ({
  children: (deletionTimestamp ? [] : (spec?.children ?? [name])).map((child) => ({
    object: configMap(child, {}, { namespace: "default" }),
  })),
});
const wanting = (name, ...children) => ({ ...widget(name), spec: { children } });

/** A host reaches whichever server is `site.hub`, always at the same address. */
function withHub(...owners) {
  const clock = new ManualClock();
  const home = new MemoryApiServer({ clock });
  const site = {
    clock,
    newHub: (name) => (site.hub = new MemoryApiServer({ name, clock, kinds: [{ ...WIDGET, namespaced: true }] })),
    home,
    children: () =>
      home
        .list(CONFIG_MAP)
        .filter(({ metadata }) => metadata.namespace === "default")
        .map(({ metadata }) => metadata.name),
    async start(denied = [], plan = reconcile) {
      const hub = new FaultyTransport({
        server: "memory://hub",
        send: (request) => site.hub.send(request),
        watch: (request, listener) => site.hub.watch(request, listener),
        close() {},
      });
      hub.denied = denied;
      const run = await startEngine(home, { clock, namespace: "kube-public", clusters: { hub } });
      run.held = () => run.engine.health("p").held;
      run.install({ ...PLUGIN, finalizer: site.finalizer }, plan);
      await run.settled();
      return run;
    },
  };
  site.newHub("first");
  for (const name of owners) site.hub.create(widget(name));
  return site;
}

test("a hub that is rebuilt under a running host costs no child, and its restored owners carry on", async () => {
  const site = withHub("back", "lost");
  const run = await site.start();
  await pass(site.clock, 5_000);
  const first = site.hub;
  site.newHub("second");
  first.endWatches();
  await pass(site.clock, 120_000);
  await run.settled();
  assert.equal([run.engine.report().plugins[0].reconcilers[0].objects, site.children()], [0, ["back", "lost"]]);
  site.hub.create(widget("back"));
  await run.settled();
  site.hub.delete(widget("back"));
  await run.settled();
  assert.equal([site.children(), run.held().examples], [["lost"], ["ConfigMap (v1) default/lost"]]);
  await run.stop();
});

test("a write that finds no owner on a rebuilt hub costs no child, while the old hub's watch is still open", async () => {
  const site = withHub("a", "b");
  let round = 0;
  const run = await site.start([], (owner) => ({ ...reconcile(owner), status: { round } }));
  await pass(site.clock, 5_000);
  const first = site.hub;
  site.newHub("second");
  round++;
  run.clear();
  site.home.delete(configMap("a", {}, { namespace: "default" }));
  await until("it is reconciled again", () => run.traces.length > 1 && !run.engine.busy);
  first.endWatches();
  await pass(site.clock, 120_000);
  await run.settled();
  assert.equal(site.children(), ["a", "b"]);
  await run.stop();
});

for (const denied of [[], [{ resource: "namespaces" }]]) {
  const rights =
    denied.length > 0 ? "a host that knows its hub only by its address" : "a host that may identify its hub";

  test(`the children of an owner that went unseen are held until approved, by ${rights}`, async () => {
    const site = withHub("a", "b");
    await (await site.start(denied)).stop();
    site.hub.delete(widget("a"));
    const run = await site.start(denied);
    assert.equal([site.children(), run.held().deletions], [["a", "b"], 1]);
    assert.match(
      run.engine.health("p").message,
      /did not see it deleted.*`reconcilium approve p --namespace kube-public`/,
    );
    site.hub.delete(widget("b"));
    await run.settled();
    assert.equal(site.children(), ["a"], "an owner that is seen to end waits for nobody");
    run.engine.holds("p").configure({ approvals: [run.held().token] });
    await run.settled();
    assert.equal([site.children(), run.engine.health("p")], [[], { state: "Ready" }]);
    await run.stop();
  });
}

/** Each makes the hub's "w" one that wants only "x", as it did before it came to want "y" too. */
const SETBACKS = {
  "a swapped hub has another owner of that name": (site) => site.newHub("second").create(wanting("w", "x")),
  "the hub is restored to an earlier generation": (site, earlier) => {
    const { hub } = site;
    const rewrite = (text) =>
      text.replace('"generation":2', '"generation":1').replace('["x","y"]', JSON.stringify(earlier));
    site.hub = {
      send: async (request) => hub.send(request).then((reply) => ({ ...reply, body: rewrite(reply.body) })),
      watch: (request, listener) => hub.watch(request, listener),
    };
  },
};
for (const [what, setBack] of Object.entries(SETBACKS)) {
  test(`what a plan leaves out is held where ${what}`, async () => {
    const site = withHub();
    const denied = [{ resource: "namespaces" }];
    site.hub.create(wanting("w", "x"));
    let run = await site.start(denied);
    site.hub.patch(widget("w"), wanting("w", "x", "y"));
    await run.settled();
    await run.stop();
    setBack(site, ["x"]);
    for (const restart of [1, 2]) {
      run = await site.start(denied);
      assert.equal(
        [site.children(), run.held().examples],
        [["x", "y"], ["ConfigMap (v1) default/y"]],
        `start ${restart}`,
      );
      await run.stop();
    }
  });
}

test("an owner's end counts for nothing once a restore has brought it back, also where no event told of that", async () => {
  const site = withHub();
  const { metadata } = site.hub.create(wanting("w", "x"));
  const run = await site.start([{ resource: "namespaces" }]);
  async function restore(name) {
    const before = site.hub;
    site.hub = { send: () => Promise.reject(new Error("down")), watch: () => Promise.reject(new Error("down")) };
    before.endWatches();
    await pass(site.clock, 120_000);
    site.newHub(name).pin(widget("w"), { uid: metadata.uid, creationTimestamp: metadata.creationTimestamp });
    site.hub.create(wanting("w", "x"));
    await pass(site.clock, 120_000);
    await run.settled();
  }
  site.hub.delete(widget("w"));
  await run.settled();
  await restore("second");
  site.hub.patch(widget("w"), wanting("w", "x", "y"));
  await run.settled();
  await restore("third");
  assert.equal([site.children(), run.held()?.examples], [["x", "y"], ["ConfigMap (v1) default/y"]]);
  await run.stop();
});

test("a replaced owner's finalizer does not wait for the held children of the one before", async () => {
  const site = Object.assign(withHub(), { finalizer: "example.com/tidy" });
  const denied = [{ resource: "namespaces" }];
  site.hub.create(wanting("w", "x", "y"));
  await (await site.start(denied)).stop();
  site.newHub("second").create(wanting("w", "x"));
  const run = await site.start(denied);
  site.hub.delete(widget("w"));
  await run.settled();
  assert.equal([site.hub.list(WIDGET), site.children(), run.held().deletions], [[], ["y"], 1]);
  await run.stop();
});

test("an owner that is seen to be deleted and made again prunes as usual, and so does its next edit after a restart", async () => {
  const site = withHub();
  site.hub.create(wanting("w", "x", "y", "z"));
  let run = await site.start();
  site.hub.delete(widget("w"));
  site.hub.create(wanting("w", "x", "y"));
  await run.settled();
  await run.stop();
  site.hub.patch(widget("w"), wanting("w", "x"));
  run = await site.start();
  assert.equal([site.children(), run.engine.health("p")], [["x"], { state: "Ready" }]);
  await run.stop();
});

test.run();
