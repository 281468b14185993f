import assert from "node:assert/strict";
import { until } from "../../support/until.js";
import { MANAGED_CLUSTER, grant } from "../support/ocm.js";

const JOINED = {
  type: "ManagedClusterJoined",
  status: "True",
  reason: "Joined",
  message: "",
  lastTransitionTime: "2026-01-01T00:00:00Z",
};

export default function (test) {
  test("cluster-claims needs no more of the hub than its own ManagedCluster", async ({ hub, managed, start }) => {
    const account = { namespace: "default", name: "edge" };
    const own = { apiGroups: ["cluster.open-cluster-management.io"], resourceNames: ["edge"] };
    const rules = [
      { ...own, resources: ["managedclusters"], verbs: ["get", "list", "watch"] },
      { ...own, resources: ["managedclusters/status"], verbs: ["patch"] },
    ];
    await grant(hub, { name: "edge", account, rules });
    const host = await start({
      home: managed.kubeconfig,
      hub: await hub.kubeconfigForServiceAccount("default", "edge"),
    });
    await host.install("cluster-claims", { config: { clusterName: "edge" } });
    const type = { apiVersion: "cluster.open-cluster-management.io/v1alpha1", kind: "ClusterClaim" };
    const claim = await managed.create({ ...type, metadata: { name: "region" }, spec: { value: "eu" } });
    await host.settle();

    const status = { conditions: [JOINED], version: { kubernetes: "v1.34.0" } };
    const [edge, other] = await Promise.all(
      ["edge", "other"].map(async (name) => {
        const cluster = await hub.create({ ...MANAGED_CLUSTER, metadata: { name } });
        return hub.patch(cluster, { status }, { subresource: "status" });
      }),
    );
    const reports = (clusterClaims) =>
      until("the hub has the claims", async () => {
        assert.deepEqual((await hub.get(edge)).status, { ...status, clusterClaims });
        return true;
      });
    await reports([{ name: "region", value: "eu" }]);
    await managed.delete(claim);
    await reports([]);
    assert.deepEqual((await hub.get(other)).status, status);
    assert.deepEqual(host.engine.health("cluster-claims"), { state: "Ready" });
  });
}
