// Upstream's loader lists the reviews that the current works need. The host has no such list to look at, so the
// entries are found from outside: from what it asks, and from which rights each manifest turns out to need.
import assert from "node:assert/strict";
import { APPLY_VERBS, conditionOf, deleteWork, grant, isApplied, statusOf, userOf } from "../plugins/support/ocm.js";
import { until } from "../support/until.js";
import { createOrPlan, isolated } from "./support/works.js";

// The cases leave out what does not matter to a review, but a real server wants it.
const LEAST_DEPLOYMENT = {
  selector: { matchLabels: { app: "web" } },
  template: { metadata: { labels: { app: "web" } }, spec: { containers: [{ name: "web", image: "web" }] } },
};

const keyOf = (user, { group = "", resource, namespace = "", name }) =>
  [user, group, resource, namespace, name].join(" ");
const distinct = (keys) => [...new Set(keys)].sort();

function entriesOf(expected, suffix) {
  return isolated(expected.entries, suffix).map((entry) => {
    const [namespace, name] = entry.executor.split("/");
    const account = { namespace: `${namespace}-${suffix}`, name };
    return { ...entry, account, key: keyOf(userOf(account), entry) };
  });
}

/** For a work that the real CRD refuses: the checks that the plugin's plan asks the host for. */
function plannedEntries({ executor, children = [] }, discovery) {
  return children.map(({ object: { kind, metadata }, onRemoval }) => {
    const key = keyOf(userOf(executor), { ...discovery.find((known) => known.kind === kind), ...metadata });
    return `${key} ${onRemoval === "orphan" ? "ApplyNoDelete" : "ApplyAndDelete"}`;
  });
}

export default async function (run) {
  const { hub, managed, host } = await run.stage.workAgent();

  async function allow(entries, verbs) {
    for (const [index, { account, group, resource, namespace, name }] of entries.entries()) {
      const rules = [{ apiGroups: [group], resources: [resource], resourceNames: [name], verbs }];
      await grant(managed, { name: `${account.namespace}-${index}`, namespace, account, rules });
    }
  }

  async function appliedKeys(works) {
    const keys = [];
    for (const work of works.filter(({ spec }) => spec.executor?.subject.serviceAccount)) {
      const user = userOf(work.spec.executor.subject.serviceAccount);
      const { manifests } = (await statusOf(hub, work)).resourceStatus;
      keys.push(...manifests.filter(isApplied).map(({ resourceMeta }) => [work, keyOf(user, resourceMeta)]));
    }
    return keys;
  }

  await run.each(async (input, expected, { index }) => {
    const suffix = `loader-${index}`;
    const { works, discovery } = isolated(input, suffix);
    let entries = entriesOf(expected, suffix);
    const manifests = works.flatMap(({ spec }) => spec.workload.manifests);
    for (const { metadata } of manifests) if (metadata.namespace) await managed.namespace(metadata.namespace);
    for (const manifest of manifests) if (manifest.kind === "Deployment") manifest.spec ??= LEAST_DEPLOYMENT;
    for (const work of works) work.metadata.name += `-${suffix}`;
    const wanted = () => distinct(entries.map(({ key, action }) => `${key} ${action}`));
    await allow(entries, APPLY_VERBS);
    const firstReview = host.reviews.length;
    const [refusedPlan] = await Promise.all(works.map((work) => createOrPlan(hub, work)));
    if (refusedPlan) return assert.deepEqual(plannedEntries(refusedPlan, discovery), wanted());

    try {
      await Promise.all(works.map((work) => statusOf(hub, work)));
      await host.settle();
      if (
        entries.some(
          ({ resource, namespace }) => !namespace && discovery.find((known) => known.resource === resource).namespaced,
        )
      ) {
        // Upstream reviews such a manifest and then fails to apply it. Here it fails before the review.
        const [failed] = (await statusOf(hub, works[0])).resourceStatus.manifests;
        assert.equal(failed.resourceMeta.namespace, "");
        assert.match(conditionOf(failed, "Applied").message, /needs a namespace/);
        entries = [];
      }
      const named = host.reviews.slice(firstReview).filter(({ name }) => name);
      assert.deepEqual(
        distinct(named.map((review) => keyOf(review.user, review))),
        distinct(entries.map(({ key }) => key)),
      );

      const withoutDelete = await appliedKeys(works);
      await allow(entries, [...APPLY_VERBS, "delete"]);
      await until("each manifest needs just the rights of its entry", async () => {
        const found = (await appliedKeys(works)).map(([work, key]) => {
          const early = withoutDelete.some((applied) => applied[0] === work && applied[1] === key);
          return `${key} ${early ? "ApplyNoDelete" : "ApplyAndDelete"}`;
        });
        assert.deepEqual(distinct(found), wanted());
        return true;
      });
    } finally {
      // No controller finishes a Namespace here, so the work would wait for it for ever.
      for (const work of works) await hub.patch(work, { spec: { deleteOption: { propagationPolicy: "Orphan" } } });
      await Promise.all(works.map((work) => deleteWork(hub, work)));
    }
    await until("the cache holds no key of these works", () => host.engine.report().reviews.entries === 0);
  });
}
