// What an upgrade of namespace-sync costs, beside a restart, on the cluster of `sync`. The new config changes no Work.
import { cpuSeconds, poll, quiet, revision, writesSent } from "./measure.js";
import { hostOn } from "./setup.js";
import { onSeededCluster } from "./sync.js";

const NAMESPACES = 500;
const CLUSTERS = 10;
const pluginWith = (config) => [{ name: "namespace-sync", source: { bundled: "namespace-sync" }, config }];

export function upgrade(options) {
  const namespaces = NAMESPACES * options.scale;
  return onSeededCluster(options, namespaces, async (cluster) => {
    const goal = (await revision(cluster)) + namespaces * CLUSTERS;
    const first = await hostOn(options, cluster, pluginWith({}));
    await poll(async () => (await revision(cluster)) >= goal, 50);
    await quiet(first.pid);
    await first.stop();

    const host = await hostOn(options, cluster, pluginWith({}));
    await quiet(host.pid);
    const restart = cpuSeconds(host.pid);
    if ((await writesSent(host)) > 0) throw new Error("the restart wrote");

    const before = cpuSeconds(host.pid);
    host.setPlugins(pluginWith({ skipNamespaces: ["kube-*", "no-such-namespace"] }));
    // The host logs this between the rehearsal and the new version's first reconcile.
    await poll(() => host.stderr.includes('"plugin upgraded"'), 5);
    const rehearsal = cpuSeconds(host.pid) - before;
    await quiet(host.pid);
    const whole = cpuSeconds(host.pid) - before;
    if (await host.metric("reconcilium_plugin_writes_total")) throw new Error("the upgrade wrote");
    await host.stop();
    return {
      "CPU for a restart, s": restart,
      "CPU for rehearsing an upgrade, s": rehearsal,
      "CPU for rehearsing an upgrade, × a restart": rehearsal / restart,
      "CPU for the whole upgrade, s": whole,
    };
  });
}
