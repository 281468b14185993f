import { suite } from "uvu";
import { withManifest } from "#host/catalog/manifest.js";
import { connect } from "#host/kube/kubeconfig.js";
import { manifest } from "../catalog/modules.js";
import { WIDGET } from "../engine/setup.js";
import { standInCrds } from "../plugins/support/engine.js";
import { standInCrd, startCluster } from "../support/cluster.js";
import { grantAtHome, grantOnHub } from "../support/rights.js";
import { scripted } from "../support/wat.js";
import { crashTests } from "./crashes.js";
import { mishapHistoryTest, MISHAPS } from "./mishap-histories.js";
import { randomHistoryTest, VERSIONS } from "./random-histories.js";

const test = suite("recovery on a real server");
let cluster, printedRights;

/** A Plugin with these scopes, for `rbac` to read. */
function pluginWith({ name, for: scope, finalizer, owns, serviceAccount }, index) {
  const module = withManifest(scripted({}), manifest({ reconcilers: [{ name, for: scope, finalizer }], owns }));
  return { name: `${name}-${index}`, module, serviceAccount, clusters: ["hub"] };
}

test.before(async () => {
  cluster = await startCluster();
  await cluster.installCrds([...(await standInCrds()), standInCrd(WIDGET.apiVersion, WIDGET.kind)]);
  const plugins = [MISHAPS, ...VERSIONS].map(pluginWith);
  for (const { namespace } of [MISHAPS.for, ...MISHAPS.owns, ...VERSIONS.map((it) => it.for)])
    if (namespace) await cluster.namespace(namespace);
  // The hub's account is another one, or it would have the plugin's rights at home too.
  const onHub = [{ ...plugins[0], serviceAccount: { namespace: "default", name: "connection" } }];
  const [home, hub] = await Promise.all([grantAtHome(cluster, "default", plugins), grantOnHub(cluster, onHub)]);
  printedRights = { home, hub };
});
test.after(() => cluster?.stop());

const environment = (kubeconfigs) => ({
  clusters: { home: cluster, hub: cluster },
  connect: async (name) => (await connect({ kubeconfig: kubeconfigs?.[name] ?? cluster.kubeconfig })).transport,
});

crashTests(test, environment);
randomHistoryTest(test, () => environment(printedRights), { histories: 6 });
mishapHistoryTest(test, () => environment(printedRights), { histories: 4 });
test.run();
