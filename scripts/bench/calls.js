// Calls through the real queue, pool and planner, with the cluster in memory.
import { definePlugin } from "#host/catalog/definition.js";
import { Engine } from "#host/engine/engine.js";
import { World } from "#host/kit/world/world.js";
import { Cluster } from "#host/kube/cluster.js";
import { createPool } from "#host/sandbox/pool.js";
import { median, poll, range, secondsOf } from "./measure.js";
import { copierModule, gate, source } from "./stage.js";

const READERS = 10_000;

export async function calls() {
  const world = new World({ collectsGarbage: false });
  for (const name of ["gate", "rare"]) world.create(gate(name));
  for (const index of range(READERS)) world.create(source(`source-${index}`, index === 0 ? "rare" : "gate"));
  const [cluster, pool] = [new Cluster("", world), createPool()];
  let durations = [];
  const engine = new Engine({
    clusters: [cluster],
    namespace: "default",
    observers: [{ call: ({ callMs }) => durations.push(callMs) }],
  });
  engine.install(await definePlugin({ name: "copier", bytes: await copierModule() }, pool));
  const settle = (least) => poll(() => durations.length >= least && !engine.busy, 2);
  await settle(READERS);

  const rates = [];
  for (const round of range(5)) {
    durations = [];
    world.apply(gate("gate", `round ${round}`));
    const seconds = await secondsOf(() => settle(READERS - 1));
    rates.push(durations.length / seconds);
  }
  const microseconds = 1000 * median(durations);
  durations = [];
  world.apply(gate("rare", "changed"));
  await settle(1);
  await engine.stop();
  await Promise.all([cluster.close(), pool.close()]);
  return {
    "one call in the worker, µs": microseconds,
    "calls a second through queue, pool and planner": median(rates),
    "calls for a change that concerns 1 reader of 10,000": durations.length,
  };
}
