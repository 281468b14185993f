import assert from "node:assert/strict";
import { MANAGED_CLUSTER } from "../plugins/support/ocm.js";
import { until } from "../support/until.js";

export default async function (run) {
  const { hub, managed, host } = await run.stage.agent();

  async function eventsAbout({ metadata: { uid } }) {
    const events = await hub.list({ apiVersion: "events.k8s.io/v1", kind: "Event" });
    return events.filter(({ regarding }) => regarding.uid === uid);
  }

  await run.each(async (input, expected) => {
    const { clusterName, managedCluster, claims, properties, maxCustomClusterClaims, reservedSuffixes, needs } = input;
    const ref = { ...MANAGED_CLUSTER, name: clusterName };
    try {
      await Promise.all([...claims, ...properties].map((object) => managed.create(object)));
      let before = managedCluster && (await hub.create(managedCluster));
      before &&= await hub.replace({ ...before, status: managedCluster.status }, { subresource: "status" });
      const since = await hub.auditMark();
      const firstCall = host.calls.length;
      const clusterProperties = needs.includes("ClusterProperty");
      const config = { clusterName, maxCustomClusterClaims, reservedSuffixes, clusterProperties };
      await host.install("cluster-claims", { config });
      await host.settle();

      const calls = host.calls.slice(firstCall);
      const writes = (await hub.writes({ since })).map(({ resource, subresource }) => `${resource}/${subresource}`);
      assert.deepEqual(writes, expected.statusWritten ? ["managedclusters/status"] : []);
      // Upstream fails and retries while there is no ManagedCluster. Here the watch waits for it.
      assert.equal(calls.length === 0, expected.error);
      if (expected.error) return;

      const after = await hub.get(ref);
      assert.deepEqual(
        after.status.clusterClaims ?? null,
        expected.clusterClaims ?? before.status.clusterClaims ?? null,
      );
      assert.deepEqual({ ...after.status, clusterClaims: null }, { ...before.status, clusterClaims: null });
      assert.deepEqual(
        calls.flatMap(({ errors }) => errors),
        [],
      );
      const reasons = calls.flatMap(({ events }) => events).map(({ reason }) => reason);
      assert.deepEqual(
        reasons,
        expected.events.map(({ reason }) => reason),
      );
      for (const { reason, found, max, dropped } of expected.events) {
        const { note } = await until(`the hub has the event ${reason}`, async () =>
          (await eventsAbout(after)).find((event) => event.reason === reason),
        );
        if (found !== undefined) assert.deepEqual(note.match(/\d+/g).map(Number), [found, max, dropped]);
      }
    } finally {
      await host.engine.remove("cluster-claims");
      await Promise.all([hub.delete(ref), ...[...claims, ...properties].map((object) => managed.delete(object))]);
    }
  });
}
