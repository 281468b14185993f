// The host asks about a whole namespace before it asks about a name, so its counts are not upstream's. What must agree
// is which steps make it ask again. Where upstream wrongly asks nothing, the host must ask.
import assert from "node:assert/strict";
import { APPLY_VERBS, CLUSTER_NAME, deleteWork, grant, isApplied, statusOf, userOf } from "../plugins/support/ocm.js";
import { until } from "../support/until.js";

export default async function (run) {
  const { hub, managed, host } = await run.stage.workAgent();

  await run.each(async ({ works: [work], rbac, allowedNamespaces, steps }, { totalReviewsAfterStep }, { name }) => {
    const account = work.spec.executor.subject.serviceAccount;
    const { manifests } = work.spec.workload;
    for (const { namespace } of [account, ...manifests.map(({ metadata }) => metadata)])
      await managed.namespace(namespace);
    const rules = [{ apiGroups: [""], resources: ["secrets"], verbs: [...APPLY_VERBS, "delete"] }];
    for (const namespace of allowedNamespaces) await grant(managed, { name: "allowed", namespace, account, rules });
    await Promise.all(rbac.map((object) => managed.create(object)));

    const asked = () => host.reviews.filter(({ user }) => user === userOf(account)).length;
    const play = {
      start: () => hub.create(work),
      delete: ({ object }) => managed.delete(object),
      update: ({ object }) => managed.replace(object),
      async validate({ times }, step) {
        for (let time = 0; time < times; time++) {
          const calls = host.calls.length;
          await hub.patch(work, { metadata: { labels: { round: `${step}-${time}` } } });
          await until("the work is reconciled again", () => host.calls.length > calls);
        }
      },
    };
    try {
      for (const [index, step] of steps.entries()) {
        if (step.object) {
          // The host asks twice after a change of RBAC. Without a fresh start, the second time could pass for this step's.
          await host.engine.suspend("manifest-work");
          await host.install("manifest-work", { config: { clusterName: CLUSTER_NAME } });
          await host.settle();
        }
        const before = asked();
        await play[step.op](step, index);
        // Every key is first asked about at the start, where upstream waits for a validation or a binding.
        const upstreamAsks = step.op !== "validate" && totalReviewsAfterStep[index] > totalReviewsAfterStep[index - 1];
        const mustAsk = step.op === "start" || upstreamAsks || name.startsWith("flaw:");
        if (mustAsk) await until(`step ${index} (${step.op}) makes the host ask`, () => asked() > before);
        await host.settle();
        if (!mustAsk) assert.equal(asked(), before, `step ${index} (${step.op}) must be answered from the cache`);
        const allowed = manifests.map(({ metadata }) => allowedNamespaces.includes(metadata.namespace));
        assert.deepEqual((await statusOf(hub, work)).resourceStatus.manifests.map(isApplied), allowed);
        assert.deepEqual((await Promise.all(manifests.map((manifest) => managed.get(manifest)))).map(Boolean), allowed);
      }
    } finally {
      await deleteWork(hub, work);
      await Promise.all([...rbac, ...manifests].map((object) => managed.delete(object)));
    }
  });
}
