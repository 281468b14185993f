// The `run` command as a process, on its worst days. An argument narrows the run to the titles that match it.
import { suite } from "uvu";
import { standInCrds } from "../plugins/support/engine.js";
import { startCluster } from "../support/cluster.js";
import { startHost } from "../support/host.js";
import { startProxy } from "../support/proxy.js";
import badPlugins from "./bad-plugins.js";
import hubs from "./hubs.js";
import outages from "./outages.js";
import sizes from "./sizes.js";
import soak from "./soak.js";
import traces from "./traces.js";

const tests = suite("the host under faults");
const only = new RegExp(process.argv[2] ?? "");
let cluster;

tests.before(async () => {
  cluster = await startCluster();
  await cluster.installCrds(await standInCrds());
});
tests.after(() => cluster?.stop());

/** Whatever a test starts through its argument is ended after it. */
function test(title, body) {
  if (!only.test(title)) return;
  tests(title, async () => {
    const endings = [];
    const later = (end) => endings.unshift(end);
    const kept = (end) => (started) => (later(() => started[end]()), started);
    const host = (options) => startHost({ kubeconfig: cluster.kubeconfig, ...options }).then(kept("kill"));
    try {
      await body({ cluster, later, host, proxy: () => startProxy(cluster).then(kept("stop")) });
    } finally {
      for (const end of endings) await end();
    }
  });
}

// The long list comes last, since every restart of the server would have to load it.
for (const addTests of [traces, badPlugins, outages, hubs, soak, sizes]) addTests(test);
tests.run();
