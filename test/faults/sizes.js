// With the default limits, on modules built with the SDK.
import * as assert from "uvu/assert";
import { CLUSTER_NAME, deleteWork, MANAGED_CLUSTER, manifestWork, statusOf } from "../plugins/support/ocm.js";
import { until } from "../support/until.js";
import { CLAIM, CONFIG_MAP, JOINED, reloadedDeployment } from "./objects.js";

const WRITERS = 16;

export default (test) => {
  const bundledOn = (name, config) => ({ name, source: { bundled: name }, config, clusters: ["hub"] });
  const withHub = ({ cluster, host }, plugins) => host({ plugins, args: ["--cluster", `hub=${cluster.kubeconfig}`] });

  test("an object of 1 MiB is reconciled, written and read", async (site) => {
    const { cluster } = site;
    const [namespace] = [await cluster.namespace(), await cluster.namespace(CLUSTER_NAME)];
    const reloader = { name: "reloader", source: { bundled: "reloader" } };
    await withHub(site, [bundledOn("manifest-work", { clusterName: CLUSTER_NAME }), reloader]);
    const deployment = await cluster.create(reloadedDeployment(namespace, "big"));
    const rolledAfter = (generation) =>
      until("the Deployment is rolled", async () => (await cluster.get(deployment)).metadata.generation > generation);
    await rolledAfter(1);

    const value = 'é"😀\n'.repeat(2 ** 17 - 1);
    const big = { ...CONFIG_MAP, metadata: { namespace, name: "big" }, data: { value } };
    const work = await cluster.create(manifestWork("big", [big]));
    await statusOf(cluster, work);
    assert.ok((await cluster.get(big)).data.value === value);
    await rolledAfter(2);
    await deleteWork(cluster, work);
  });

  test("a list of 10,000 objects is read whole, and a change to its last reaches the plugin", async (site) => {
    const { cluster } = site;
    const names = Array.from({ length: 10_000 }, (_, index) => `claim-${String(index).padStart(4, "0")}`);
    const waiting = [...names];
    const create = async () => {
      while (waiting.length > 0)
        await cluster.create({ ...CLAIM, metadata: { name: waiting.pop() }, spec: { value: "1" } });
    };
    await Promise.all(Array.from({ length: WRITERS }, create));
    const edge = await cluster.create({ ...MANAGED_CLUSTER, metadata: { name: "edge" } });
    await cluster.patch(edge, { status: { conditions: [JOINED] } }, { subresource: "status" });
    await withHub(site, [bundledOn("cluster-claims", { clusterName: "edge", maxCustomClusterClaims: names.length })]);
    const reported = (value) =>
      until("the hub has the claims", async () => {
        const { clusterClaims } = (await cluster.get(edge)).status;
        return clusterClaims.at(-1).value === value && clusterClaims.map(({ name }) => name);
      });
    assert.equal(await reported("1"), names);
    await cluster.patch({ ...CLAIM, name: names.at(-1) }, { spec: { value: "2" } });
    assert.equal(await reported("2"), names);
  });
};
