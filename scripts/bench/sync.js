// namespace-sync: 500 namespaces on 10 clusters, with one policy on half of them.
import { fileURLToPath } from "node:url";
import { manifestIn, memberCluster, namespaceNamed, overridePolicy, WORK } from "../../test/plugins/support/karmada.js";
import { launch } from "../../test/support/host.js";
import * as measure from "./measure.js";
import { CONFIG_MAPS, copierModule, gate, hostOn, onFreshCluster, source, watchRenewals } from "./setup.js";

const { cpuSeconds, median, poll, quiet, range, revision, secondsOf, sixteenAtATime } = measure;
const CLUSTERS = 10;
const NAMESPACES = 500;
const STEPS = ["call", "parse", "hash", "cache", "queue"];
const WORKS = "/apis/work.karmada.io/v1alpha1/works";
const PLUGIN = { name: "namespace-sync", source: { bundled: "namespace-sync" } };

function policy(value) {
  const overriders = { labelsOverrider: [{ operator: "add", value: { tier: value } }] };
  const overrideRules = [{ targetCluster: { labelSelector: { matchLabels: { half: "0" } } }, overriders }];
  return overridePolicy("tier", { resourceSelectors: [{ apiVersion: "v1", kind: "Namespace" }], overrideRules });
}

export function onSeededCluster(options, namespaces, action) {
  return onFreshCluster(options, ["works", "clusters", "clusteroverridepolicies"], async (cluster) => {
    const members = range(CLUSTERS).flatMap((index) => [
      namespaceNamed(`karmada-es-member-${index}`),
      memberCluster(`member-${index}`, { labels: { half: `${index % 2}` } }),
    ]);
    const teams = range(namespaces).map((index) => namespaceNamed(`team-${index}`, { labels: { team: `t${index}` } }));
    await sixteenAtATime([...members, ...teams, policy("one")], (object) => cluster.apply(object));
    return action(cluster);
  });
}

/** Times `action` and the `writes` that follow from it. */
async function timeWrites(cluster, writes, action) {
  const goal = (await revision(cluster)) + writes;
  let result;
  const seconds = await secondsOf(async () => {
    result = await action();
    await poll(async () => (await revision(cluster)) >= goal, 50);
  });
  return { result, rate: writes / seconds };
}

/** The floor, behind as much of a host's handle as these benchmarks use. */
function startFloor({ plane, kubeconfig }, step = "") {
  const env = { SERVER: plane.server, TOKEN: plane.token(), CA: String(plane.certificate), STEP: step };
  const floor = launch(process.execPath, [fileURLToPath(new URL("floor.js", import.meta.url)), kubeconfig], { env });
  return {
    pid: floor.child.pid,
    ready: () => poll(() => floor.stdout.includes("ready"), 20),
    stop: () => (floor.child.kill(), floor.exited),
  };
}

const startHost = (options, args) => (cluster) => hostOn(options, cluster, [PLUGIN], { args, ready: false });

async function converge(cluster, namespaces, start) {
  const count = namespaces * CLUSTERS;
  const { result: controller, rate } = await timeWrites(cluster, count, () => start(cluster));
  await quiet(controller.pid);
  const cpuMs = (1000 * cpuSeconds(controller.pid)) / count;
  return { controller, rate, cpuMs, megabytes: measure.residentMegabytes(controller.pid) };
}

async function newNamespaceLatency(cluster) {
  const watch = await measure.watchAdded(cluster, WORKS);
  const samples = [];
  for (const name of range(31).map((index) => `late-${index}`)) {
    samples.push(
      await watch.latency(
        () => cluster.create(namespaceNamed(name)),
        (work) => work.startsWith(`${name}-`),
        CLUSTERS,
      ),
    );
  }
  await watch.close();
  return median(samples);
}

function runSync(options, start) {
  const namespaces = NAMESPACES * options.scale;
  const half = (namespaces * CLUSTERS) / 2;
  return onSeededCluster(options, namespaces, async (cluster) => {
    const { controller, ...created } = await converge(cluster, namespaces, start);
    const cpuBefore = cpuSeconds(controller.pid);
    const updated = await timeWrites(cluster, half + 1, () => cluster.apply(policy("two")));
    await quiet(controller.pid);
    const updateMs = (1000 * (cpuSeconds(controller.pid) - cpuBefore)) / half;
    await controller.stop();
    const tiers = (await cluster.list(WORK)).map((work) => manifestIn(work).metadata.labels.tier);
    if (tiers.length !== 2 * half || tiers.filter((tier) => tier === "two").length !== half) {
      throw new Error("the Works are not as the policy says");
    }
    const restarted = await start(cluster);
    await restarted.ready();
    await quiet(restarted.pid);
    const restartCpu = cpuSeconds(restarted.pid);
    if (restarted.metric && (await measure.writesSent(restarted)) > 0) throw new Error("the restart wrote");
    const latency = await newNamespaceLatency(cluster);
    await restarted.stop();
    return {
      "CPU for each Work created, ms": created.cpuMs,
      "CPU for each Work updated, ms": updateMs,
      "CPU for a restart, s": restartCpu,
      "Works created a second, from process start": created.rate,
      "Works updated a second": updated.rate,
      "a new namespace to its 10 Works, ms": latency,
      "resident memory, MB": created.megabytes,
    };
  });
}

/** One run is a pair: the floor and the host, each on a cluster of its own, and in turn the first. */
export async function sync(options) {
  const starts = { floor: startFloor, host: startHost(options) };
  const results = {};
  for (const name of options.run % 2 ? ["floor", "host"] : ["host", "floor"]) {
    results[name] = await runSync(options, starts[name]);
  }
  return Object.fromEntries(
    Object.entries(results.host).flatMap(([figure, value]) => [
      [figure, value],
      [`${figure}: the floor`, results.floor[figure]],
      [`${figure}: × the floor`, value / results.floor[figure]],
    ]),
  );
}

/** The floor with the host's parts added one at a time. Its last step is the least that this design can cost. */
export async function steps(options) {
  const floors = STEPS.map((step) => [`+ ${step}`, (cluster) => startFloor(cluster, step)]);
  const starts = [["the floor", startFloor], ...floors, ["the host", startHost(options)]];
  const figures = {};
  for (const [name, start] of options.run % 2 ? starts : starts.toReversed()) {
    for (const [figure, value] of Object.entries(await runSync(options, start))) figures[`${figure}: ${name}`] = value;
  }
  return figures;
}

function convergeAndStop(options, namespaces, args) {
  return onSeededCluster(options, namespaces * options.scale, async (cluster) => {
    const created = await converge(cluster, namespaces * options.scale, startHost(options, args));
    await created.controller.stop();
    return created;
  });
}

export async function recorder(options) {
  const without = await convergeAndStop(options, NAMESPACES);
  const recorded = await convergeAndStop(options, NAMESPACES, ["--inspect", "0"]);
  return {
    "Works a second with the recorder, × without": recorded.rate / without.rate,
    "host CPU with the recorder, × without": recorded.cpuMs / without.cpuMs,
  };
}

export async function tenfold(options) {
  const { cpuMs, rate, megabytes } = await convergeAndStop(options, NAMESPACES * 10);
  return {
    "50,000 Works, a second": rate,
    "50,000 Works, host CPU for each, ms": cpuMs,
    "50,000 Works, resident MB": megabytes,
  };
}

export function backlog(options) {
  return onSeededCluster(options, NAMESPACES, async (cluster) => {
    await cluster.create(gate("gate"));
    const watch = await measure.watchAdded(cluster, CONFIG_MAPS);
    const plugins = [PLUGIN, { name: "copier", module: await copierModule() }];
    const before = await revision(cluster);
    const host = await hostOn(options, cluster, plugins, { args: ["--leader-elect"] });
    const written = async () => (await revision(cluster)) - before;
    await poll(async () => (await written()) > 200, 50);
    const samples = [];
    const renewals = await watchRenewals(cluster);
    await poll(async () => {
      const name = `source-${samples.length}`;
      samples.push(
        await watch.latency(
          () => cluster.create(source(name)),
          (added) => added === `${name}-copy`,
        ),
      );
      return (await written()) > NAMESPACES * CLUSTERS;
    }, 200);
    const late = await renewals.stop();
    await Promise.all([watch.close(), host.stop()]);
    return {
      "another plugin's object during the backlog, median ms": median(samples),
      "another plugin's object during the backlog, worst ms": Math.max(...samples),
      "the latest Lease renewal meanwhile, s late": late,
    };
  });
}
