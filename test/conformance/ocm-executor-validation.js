// The cases' fake answers are made real with RBAC. Each verb is granted for the one name, so that the host's first
// question, about the whole namespace, is refused and it goes on to ask what upstream asks.
import assert from "node:assert/strict";
import { conditionOf, deleteWork, grant, manifestWork, statusOf, userOf } from "../plugins/support/ocm.js";
import { createOrPlan, isolated, manifestFor } from "./support/works.js";

const HELD_BY_NOBODY = { apiGroups: [""], resources: ["pods"], verbs: ["delete"] };

export default async function (run) {
  const { hub, managed, host } = await run.stage.workAgent();
  await run.each(async (input, expected, { index }) => {
    const { executor, resource, owned, allowedVerbs, dryRunResult } = isolated(input, `check-${index}`);
    const { group, namespace, name } = resource;
    const account = executor?.subject.serviceAccount;
    const manifest = { ...manifestFor(resource), ...(dryRunResult === "Forbidden" && { rules: [HELD_BY_NOBODY] }) };
    await managed.namespace(namespace);
    if (dryRunResult === "AlreadyExists") await managed.create(manifest);
    if (account && allowedVerbs.length > 0) {
      const rule = { apiGroups: [group], resources: [resource.resource] };
      const rules = [{ ...rule, resourceNames: [name], verbs: allowedVerbs }];
      // A create has no name in its URL, so only a right to create any lets the dry run through.
      if (expected.dryRun) rules.push({ ...rule, verbs: ["create"] });
      await grant(managed, { name: "executor", namespace, account, rules });
    }

    const [firstReview, firstDryRun, firstCall] = [host.reviews.length, host.dryRuns.length, host.calls.length];
    const spec = { ...(executor && { executor }), ...(!owned && { deleteOption: { propagationPolicy: "Orphan" } }) };
    const work = manifestWork(`check-${index}`, [manifest], spec);
    const refusedPlan = await createOrPlan(hub, work);
    const status = refusedPlan?.status ?? (await statusOf(hub, work));
    await host.settle();
    const reviews = host.reviews.slice(firstReview);
    const dryRuns = host.dryRuns.slice(firstDryRun);
    const written = await managed.get(manifest);
    const requeues = host.calls.slice(firstCall).map(({ requeueAfter }) => requeueAfter);
    if (refusedPlan) assert.equal(refusedPlan.children, undefined);
    else await deleteWork(hub, work);

    const error = expected.error?.replace(`, ${input.resource.namespace} `, `, ${namespace} `);
    const { message } = conditionOf(status.resourceStatus.manifests[0], "Applied");
    assert.equal(message, error ? `Failed to apply manifest: ${error}` : "Apply manifest complete");
    assert.equal(written !== undefined, !error);
    assert.equal(requeues.at(-1) ?? null, expected.requeueAfterSeconds);
    assert.deepEqual([...new Set(reviews.map(({ verb }) => verb))], expected.reviewedVerbs);
    for (const review of reviews) {
      const groups = ["system:authenticated", "system:serviceaccounts", `system:serviceaccounts:${account.namespace}`];
      assert.deepEqual([review.user, review.groups.toSorted()], [userOf(account), groups]);
      assert.deepEqual([review.group ?? "", review.resource, review.namespace], [group, resource.resource, namespace]);
      assert.ok([undefined, name].includes(review.name));
    }
    assert.deepEqual(
      [...new Set(dryRuns.map(({ impersonate }) => impersonate))],
      expected.dryRun ? [userOf(account)] : [],
    );
  });
}
