// The client, informers and the public Store, on one control plane. The last part restarts it.
import { test } from "uvu";
import { Cluster } from "#host/kube/cluster.js";
import { connect } from "#host/kube/kubeconfig.js";
import { startCluster } from "../support/cluster.js";
import { startProxy } from "../support/proxy.js";
import { faultTests, outageTests } from "./real/faults.js";
import { kindTests } from "./real/kinds.js";
import { manualTests } from "./real/manual.js";
import { requestTests } from "./real/requests.js";
import { storeTests } from "./real/store.js";

/** Each test has a namespace of its own, and `cluster`, the client under test, which goes through the proxy. */
const real = { cleanUps: [] };

test.before(async () => {
  real.admin = await startCluster({ users: { nobody: [] } });
  real.proxy = await startProxy(real.admin);
  real.connect = async (kubeconfig) => {
    const cluster = new Cluster("", (await connect({ kubeconfig })).transport);
    real.cleanUps.push(() => cluster.close());
    return cluster;
  };
});
test.before.each(async () => {
  real.namespace = await real.admin.namespace();
  real.cluster = await real.connect(real.proxy.kubeconfig);
});
test.after.each(async () => {
  real.proxy.reset();
  for (const cleanUp of real.cleanUps.splice(0).reverse()) await cleanUp();
});
test.after(async () => {
  await real.proxy?.stop();
  await real.admin?.stop();
});

for (const addTests of [requestTests, faultTests, storeTests, kindTests, manualTests, outageTests])
  addTests(test, real);

test.run();
