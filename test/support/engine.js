// The real engine in the test's own process, with plugins written as JavaScript functions.
//
//   const run = await startEngine(cluster | world, { clusters: { hub }, assignment, preview, clock, namespace });
//   const plugin = run.install({ name, for, finalizer, reads, owns, patches, config, serviceAccount }, reconcile);
//     reconcile(object, { read, config, now, log }) gives the plan; `read(query)` gives the reply.
//   await run.settled()           the caches have caught up, and nothing is ready to run
//   run.traces    run.calls(name?)    run.writes()    run.last(name)    run.clear()    run.logs    run.engine
//   await run.stop()
import { setImmediate as nextTurn } from "node:timers/promises";
import { parseJson, stringifyJson } from "#host/base/json.js";
import { createLogger } from "#host/base/log.js";
import { Engine } from "#host/engine/engine.js";
import { judgeUpgrade } from "#host/engine/gate/upgrade-hold.js";
import { revisionOf } from "#host/engine/model/plugin.js";
import { dryRun } from "#host/engine/preview/dry-run.js";
import { sameForAll } from "#host/engine/preview/rehearsal.js";
import { Cluster } from "#host/kube/cluster.js";
import { connect } from "#host/kube/kubeconfig.js";
import { until } from "./until.js";

const never = () => new AbortController().signal;

class Dropped extends Error {}

/** Stands where the sandbox does, and speaks the same JSON. */
export function functionGuest(reconcile) {
  return {
    unload() {},
    clone: () => functionGuest(reconcile),
    async call({ request, read }) {
      await nextTurn();
      const { object, ...rest } = parseJson(request);
      const logs = [];
      const ask = (query) => {
        const reply = read(stringifyJson(query));
        if (reply === undefined) throw new Dropped();
        return parseJson(reply);
      };
      try {
        const plan = reconcile(object, { ...rest, read: ask, log: (message) => logs.push({ level: 1, message }) });
        return { end: "plan", plan: typeof plan === "string" ? plan : stringifyJson(plan), logs, durationMs: 0 };
      } catch (error) {
        if (error instanceof Dropped) return { end: "stopped", logs, durationMs: 0 };
        return { end: "failed", kind: "abort", message: error.message, logs, durationMs: 0 };
      }
    },
  };
}

export function definitionOf({ name, for: scope, finalizer, ...rest }, reconcile) {
  const lists = { reads: [], owns: [], patches: [], sensitiveConfig: [] };
  const reconcilers = [{ name: "main", for: scope, finalizer }];
  return { name, digest: "sha256:0", guest: functionGuest(reconcile), config: {}, reconcilers, ...lists, ...rest };
}

export async function startEngine(home, { clusters = {}, preview, ...options } = {}) {
  const logs = [];
  const log = createLogger({ level: "debug", format: "json", write: (line) => logs.push(JSON.parse(line)) });
  const open = async ([name, place]) => {
    const transport = place.kubeconfig ? (await connect({ kubeconfig: place.kubeconfig })).transport : place;
    return new Cluster(name, transport, { clock: options.clock, log });
  };
  const opened = await Promise.all(Object.entries({ "": home, ...clusters }).map(open));
  const traces = [];
  const observers = [{ call: (trace) => traces.push(trace) }];
  const engine = new Engine({ clusters: opened, namespace: "default", log, observers, readOnly: preview, ...options });
  let previewed;
  const idle = async () => {
    for (let turn = 0; turn < 3; turn++) if ((await nextTurn(), engine.busy)) return false;
    return engine.report().plugins.every(({ health }) => health.state !== "Loading");
  };
  const of = (name) => traces.filter((trace) => name === undefined || trace.object.name === name);
  return {
    engine,
    traces,
    logs,
    install(plugin, reconcile) {
      const definition = definitionOf(plugin, reconcile);
      if (preview) previewed = engine.rehearse(definition, never(), (it) => dryRun(it, (trace) => traces.push(trace)));
      else engine.install(definition);
      return plugin;
    },
    calls: (name) => of(name).filter(({ result }) => result === "applied"),
    last: (name) => of(name).at(-1),
    writes: () => traces.flatMap(({ writes }) => writes),
    idle: () => until("the engine is idle", idle),
    /** Each object's change set under this version, which is not installed. */
    changeSets: (definition) =>
      engine.rehearse(definition, never(), async (rehearsal) => {
        const given = sameForAll(Date.now());
        await rehearsal.sync();
        const setOf = async (owner) =>
          (await rehearsal.plan(owner, given, (finished) => ({ finished: { set: finished.set } })))[0].finished.set;
        return Promise.all(rehearsal.owners().map(setOf));
      }),
    /** As the catalog does: gives what the version waits for, or else installs it. `running` is the one before. */
    async upgrade(definition, running, approval = "Deletes") {
      const findings = await engine.rehearseUpgrade(definition, running, { approval, isFirst: false }, never());
      const holds = engine.holds(definition.name);
      const held = judgeUpgrade(holds, revisionOf(definition), findings);
      await holds.save();
      if (!held) engine.install(definition);
      return held;
    },
    clear: () => void (traces.length = 0),
    async settled() {
      await previewed;
      for (let before; before !== traces.length;) {
        await until("the engine is idle", idle);
        before = traces.length;
        await engine.catchUp();
        await until("the engine is idle", idle);
      }
    },
    async stop() {
      await engine.stop();
      await Promise.all(opened.map((cluster) => cluster.close()));
      const broken = logs.find(({ level, message }) => level === "error" || message.startsWith("the host failed"));
      if (broken) throw new Error(`the engine logged: ${JSON.stringify(broken)}`);
    },
  };
}
