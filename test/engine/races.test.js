// Plans that read what other plans of their plugin write.
import { setImmediate as nextTurn } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { startEngine } from "../support/engine.js";
import { pass } from "../support/time.js";
import { CONFIG_MAP, configMap, SECRET, WIDGET } from "./setup.js";

const lowestFree = (taken) => Array.from({ length: taken.length + 1 }, (_, i) => i).find((it) => !taken.includes(it));
const stops = [];
test.after.each(() => Promise.all(stops.splice(0).map((stop) => stop())));

/** `delay` gives how many turns of the event loop each write takes, and `watchLags` keeps back the events of Widgets. */
function siteOf(delay = () => 3) {
  const clock = new ManualClock();
  const server = new MemoryApiServer({ clock, kinds: [{ ...WIDGET, namespaced: true, status: true }] });
  const faults = new FaultyTransport(server);
  const site = { clock, server, faults, writing: 0, mostWriting: 0, calls: 0, watchLags: false };
  const send = async (request) => {
    if (request.method === "GET") return faults.send(request);
    site.mostWriting = Math.max(site.mostWriting, ++site.writing);
    for (let turns = delay(); turns > 0; turns--) await nextTurn();
    return faults.send(request).finally(() => site.writing--);
  };
  const watch = (request, listener) =>
    faults.watch(request, {
      opened: () => listener.opened(),
      line: (line) => (site.watchLags && request.path.includes("widgets")) || listener.line(line),
    });
  site.add = (name, fields) => server.create({ ...WIDGET, metadata: { namespace: "default", name }, ...fields });
  site.addMany = (count, fields = () => ({})) => Array.from({ length: count }, (_, i) => site.add(`w${i}`, fields(i)));
  site.start = async (plugin, reconcile, options) => {
    const run = await startEngine({ server: faults.server, send, watch, close() {} }, { clock, ...options });
    stops.push(() => run.stop());
    const counted = (...args) => (site.calls++, reconcile(...args));
    run.install({ name: "p", for: WIDGET, reads: [WIDGET, CONFIG_MAP], owns: [CONFIG_MAP], ...plugin }, counted);
    await run.settled();
    return run;
  };
  site.numbers = () => server.list(WIDGET).map(({ status }) => status?.number);
  return site;
}

const inStatus = ({ status }, { read }) => ({
  status: {
    number: status?.number ?? lowestFree(read({ ...WIDGET, select: [".status"] }).items.map((it) => it.status?.number)),
  },
});
const lost = (run) => run.traces.filter(({ message }) => /another of the plugin's plans/.test(message));

const ALLOCATORS = {
  "in the status": [inStatus, (site) => site.numbers()],
  "in a child": [
    ({ metadata: { name } }, { read }) => {
      const { items } = read({ ...CONFIG_MAP, labelSelector: "pool=a", select: [".data"] });
      const number = items.find(({ metadata }) => metadata.name === name)?.data.number;
      const data = { number: number ?? String(lowestFree(items.map((it) => Number(it.data.number)))) };
      return { children: [{ object: configMap(name, data, { labels: { pool: "a" } }) }] };
    },
    ({ server }) => server.list(CONFIG_MAP).flatMap(({ data }) => data?.number ?? []),
  ],
  "in a label that it selects by": [
    ({ metadata: { name, labels } }, { read }) => {
      const { items } = read({ ...WIDGET, labelSelector: "number", select: [".metadata.labels"] });
      const number = labels?.number ?? String(lowestFree(items.map((it) => Number(it.metadata.labels.number))));
      return { patches: [{ target: { ...WIDGET, name }, type: "merge", body: { metadata: { labels: { number } } } }] };
    },
    ({ server }) => server.list(WIDGET).map(({ metadata }) => metadata.labels.number),
  ],
  "beside a phase that it filters by": [
    ({ status }, { read }) => {
      const { items } = read({ ...WIDGET, where: { ".status.phase": "Bound" } });
      return { status: { phase: "Bound", number: status?.number ?? lowestFree(items.map((it) => it.status.number)) } };
    },
    (site) => site.numbers(),
  ],
};

for (const [where, [reconcile, numbersOf]] of Object.entries(ALLOCATORS)) {
  test(`an allocator that keeps its number ${where} gives none twice`, async () => {
    for (let seed = 1; seed <= 5; seed++) {
      let state = seed;
      const random = (below) => (state = (state * 48_271) % 2_147_483_647) % below;
      const site = siteOf(() => random(8));
      site.addMany(20);
      const run = await site.start({ patches: [WIDGET], finalizer: seed % 2 ? "example.com/f" : undefined }, reconcile);
      for (let i = 0; i < 40; i++) {
        site.add(`late${i}`);
        for (let turns = random(4); turns > 0; turns--) await nextTurn();
      }
      await run.settled();
      assert.is(new Set(numbersOf(site)).size, 60, `seed ${seed}`);
      assert.ok(site.calls <= 600, `seed ${seed}: ${site.calls} calls`);
      assert.ok(lost(run).every(({ result, writes }) => result === "waiting" && writes.length === 0));
    }
  });
}

test("two reconcilers of one plugin do not race", async () => {
  const site = siteOf();
  site.addMany(40, (i) => ({ metadata: { namespace: "default", name: `w${i}`, labels: { side: `s${i % 2}` } } }));
  const reconcilers = ["s0", "s1"].map((name) => ({ name, for: { ...WIDGET, labelSelector: `side=${name}` } }));
  await site.start({ reconcilers }, inStatus);
  assert.is(new Set(site.numbers()).size, 40);
});

test("a write whose answer was lost counts, though the watch has yet to bring it", async () => {
  const site = siteOf();
  const run = await site.start({ reads: [WIDGET, SECRET] }, (object, context) =>
    context.read({ ...SECRET, namespace: "default", name: "go" }).items.length > 0 ? inStatus(object, context) : {},
  );
  site.addMany(2);
  await run.settled();
  site.faults.failing = [{ resource: "widgets", code: 0, lands: true, times: 1 }];
  site.watchLags = true;
  site.server.create({ ...SECRET, metadata: { namespace: "default", name: "go" } });
  await run.idle();
  await pass(site.clock, 1_000);
  await run.idle();
  assert.equal(site.numbers().sort(), [0, 1]);
});

test("the line goes on when those in it are deleted or fail", async () => {
  const site = siteOf();
  site.addMany(30);
  const turns = new Map();
  await site.start({}, (object, context) => {
    const { name } = object.metadata;
    turns.set(name, (turns.get(name) ?? 0) + 1);
    if (name === "w3" && turns.get(name) === 2)
      for (const i of [3, 4, 9]) site.server.delete({ ...WIDGET, namespace: "default", name: `w${i}` });
    if (name === "w6" && turns.get(name) > 1) throw new Error("broken");
    return inStatus(object, context);
  });
  assert.equal(new Set(site.numbers().filter((it) => it !== undefined)).size, 26);
});

const SPARED = {
  "reads by name": (name) => ({ ...WIDGET, name }),
  "lists its own children": () => ({ ...CONFIG_MAP, owned: true }),
  "selects fields that it does not write": () => ({ ...WIDGET, select: [".spec"] }),
  "filters by a name": (name) => ({ ...CONFIG_MAP, where: { ".metadata.name": name } }),
  "filters by a label that each child has": (name) => ({ ...CONFIG_MAP, labelSelector: `owner=${name}` }),
  "lists another namespace": () => ({ ...CONFIG_MAP, namespace: "kube-public" }),
};

for (const [what, query] of Object.entries(SPARED)) {
  test(`a plugin that ${what} writes side by side`, async () => {
    const site = siteOf(() => 50);
    site.addMany(10);
    const run = await site.start({}, ({ metadata: { name } }, { read }) => {
      read(query(name));
      return { children: [{ object: configMap(name, {}, { labels: { owner: name } }) }], status: { ready: true } };
    });
    assert.equal([site.mostWriting, lost(run).length], [10, 0]);
  });
}

test("a change by someone else stops no plan", async () => {
  const site = siteOf();
  site.add("w");
  let others = 0;
  const run = await site.start({}, ({ status }, { read }) => {
    read({ ...CONFIG_MAP, namespace: "default" });
    if (!status) site.server.create(configMap(`other${others++}`, {}, { namespace: "default" }));
    return { status: { ready: true } };
  });
  assert.equal([others, lost(run).length], [1, 0]);
});

test("under shards the host warns of an allocator, and `serial` keeps its objects together", async () => {
  const warnings = (run) => run.logs.filter(({ hint }) => /serial: true/.test(hint)).length;
  const replica = (id) => ({ sharded: true, assignment: { isAssigned: (key) => key.length % 2 === id } });
  const alone = siteOf();
  alone.addMany(20);
  assert.is(warnings(await alone.start({}, inStatus, replica(0))), 1);

  const site = siteOf();
  const reconcilers = [{ name: "main", for: WIDGET, serial: true }];
  const runs = await Promise.all([0, 1].map((id) => site.start({ reconcilers }, inStatus, replica(id))));
  site.addMany(20);
  for (const run of runs) await run.settled();
  assert.equal([new Set(site.numbers()).size, runs.map(warnings), runs[0].traces.length], [20, [0, 0], 0]);
});

test("a singleton's plan may have no status", async () => {
  const reconcilers = [
    { name: "all", singleton: true, for: { apiVersion: "reconcilium.dev/v1alpha1", kind: "Plugin" } },
  ];
  const run = await siteOf().start({ reconcilers }, () => ({ status: { count: 1 } }));
  assert.match(run.last("p").message, "a singleton has no status");
});

test.run();
