// The host asks about a whole namespace before it asks about a name, so its counts are not upstream's. What must agree
// is which steps make it ask again. Where upstream wrongly asks nothing, the host must ask.
// It asks again only where a change can matter, so each work also gets a ConfigMap that the case's own roles govern.
import assert from "node:assert/strict";
import { APPLY_VERBS, CLUSTER_NAME, deleteWork, grant, isApplied, statusOf, userOf } from "../plugins/support/ocm.js";
import { until } from "../support/until.js";

async function mayCreateConfigMaps(cluster, account) {
  const { namespace } = account;
  const spec = {
    user: userOf(account),
    groups: [`system:serviceaccounts:${namespace}`],
    resourceAttributes: { verb: "create", resource: "configmaps", namespace },
  };
  const review = await cluster.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {
    body: { spec },
  });
  return review.body.status.allowed;
}

export default async function (run) {
  const { hub, managed, host } = await run.stage.workAgent();

  async function reconcileAgain(work, times) {
    for (let time = 0; time < times; time++) {
      const calls = host.calls.length;
      await hub.patch(work, { metadata: { labels: { round: String(calls) } } });
      await until("the work is reconciled again", () => host.calls.length > calls);
    }
  }

  /** The host asks twice after a change of RBAC. Without this, the second time could pass for the next step's. */
  async function startAfresh() {
    await host.engine.suspend("manifest-work");
    await host.install("manifest-work", { config: { clusterName: CLUSTER_NAME } });
    await host.settle();
  }

  await run.each(async ({ works: [work], rbac, allowedNamespaces, steps }, { totalReviewsAfterStep }, { name }) => {
    const account = work.spec.executor.subject.serviceAccount;
    const secrets = [...work.spec.workload.manifests];
    const probe = { apiVersion: "v1", kind: "ConfigMap", metadata: { namespace: account.namespace, name: "probe" } };
    work.spec.workload.manifests.push(probe);
    await Promise.all([...secrets, probe].map(({ metadata }) => managed.namespace(metadata.namespace)));
    const rules = [{ apiGroups: [""], resources: ["secrets"], verbs: [...APPLY_VERBS, "delete"] }];
    for (const namespace of allowedNamespaces) await grant(managed, { name: "allowed", namespace, account, rules });
    await Promise.all(rbac.map((object) => managed.create(object)));

    const allowed = secrets.map(({ metadata }) => allowedNamespaces.includes(metadata.namespace));
    const asked = () => host.reviews.filter(({ user }) => user === userOf(account)).length;
    const play = {
      start: () => hub.create(work),
      delete: ({ object }) => managed.delete(object),
      update: ({ object }) => managed.replace(object),
      validate: ({ times }) => reconcileAgain(work, times),
    };
    try {
      for (const [index, step] of steps.entries()) {
        if (step.object) await startAfresh();
        const before = asked();
        await play[step.op](step);
        // Every key is first asked about at the start, where upstream waits for a validation or a binding.
        const upstreamAsks = step.op !== "validate" && totalReviewsAfterStep[index] > totalReviewsAfterStep[index - 1];
        const mustAsk = step.op === "start" || upstreamAsks || name.startsWith("flaw:");
        if (mustAsk) await until(`step ${index} (${step.op}) makes the host ask`, () => asked() > before);
        await host.settle();
        if (!mustAsk) assert.equal(asked(), before, `step ${index} (${step.op}) must be answered from the cache`);
        await until("the status agrees with the server's RBAC", async () => {
          const { manifests } = (await statusOf(hub, work)).resourceStatus;
          assert.deepEqual(manifests.map(isApplied), [...allowed, await mayCreateConfigMaps(managed, account)]);
          return true;
        });
        assert.deepEqual((await Promise.all(secrets.map((secret) => managed.get(secret)))).map(Boolean), allowed);
      }
    } finally {
      await deleteWork(hub, work);
      await Promise.all([...rbac, ...secrets].map((object) => managed.delete(object)));
    }
  });
}
