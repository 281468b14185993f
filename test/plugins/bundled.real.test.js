// The bundled plugins on a hub and a managed cluster. One pair of servers serves the suites of all four.
import { suite } from "uvu";
import { startCluster } from "../support/cluster.js";
import clusterClaims from "./real/cluster-claims.js";
import linkedResources from "./real/linked-resources.js";
import manifestWork from "./real/manifest-work.js";
import manifestWorkRights from "./real/manifest-work-rights.js";
import namespaceSync from "./real/namespace-sync.js";
import { standInCrds, startEngine } from "./support/engine.js";

const test = suite("bundled plugins");
const hosts = [];

test.before(async (context) => {
  const crds = await standInCrds();
  const atHome = ({ spec }) => spec.names.kind === "ClusterClaim";
  const [hub, managed] = await Promise.all([startCluster({ audit: true }), startCluster({ audit: true })]);
  Object.assign(context, { hub, managed });
  await Promise.all([hub.installCrds(crds.filter((crd) => !atHome(crd))), managed.installCrds(crds.filter(atHome))]);
  context.start = async (kubeconfigs = { home: managed.kubeconfig, hub: hub.kubeconfig }) => {
    hosts.push(await startEngine(kubeconfigs));
    return hosts.at(-1);
  };
  context.stopHosts = () => Promise.all(hosts.splice(0).map((host) => host.stop()));
});
test.after.each(({ stopHosts }) => stopHosts());
test.after(({ hub, managed }) => Promise.all([hub?.stop(), managed?.stop()]));

for (const addTests of [namespaceSync, clusterClaims, linkedResources, manifestWork, manifestWorkRights])
  addTests(test);

test.run();
