import assert from "node:assert/strict";
import { until } from "../../support/until.js";
import * as ocm from "../support/ocm.js";
import { startAgent } from "../support/works.js";

const {
  APPLY_VERBS,
  CLUSTER_NAME,
  MANIFEST_WORK,
  RBAC,
  conditionOf,
  executor,
  grant,
  isApplied,
  manifestWork,
  statusOf,
} = ocm;

const mayManage = (resource, group = "") => ({
  apiGroups: [group],
  resources: [resource],
  verbs: [...APPLY_VERBS, "delete"],
});

export default function (test) {
  test("a denied executor writes and learns nothing, until it is granted the right", async (context) => {
    const { hub, managed, namespace, configMap } = await startAgent(context);
    const account = { namespace, name: "deployer" };
    const rules = [mayManage("configmaps"), mayManage("roles", "rbac.authorization.k8s.io")];
    await grant(managed, { name: "deployer", namespace, account, rules });
    const secret = (name) => ({ apiVersion: "v1", kind: "Secret", metadata: { namespace, name } });
    await managed.create({ ...secret("private"), stringData: { key: "hidden" } });
    const role = {
      apiVersion: RBAC,
      kind: "Role",
      metadata: { namespace, name: "more" },
      rules: [mayManage("secrets")],
    };
    const peek = {
      resourceIdentifier: { resource: "secrets", namespace, name: "private" },
      updateStrategy: { type: "ReadOnly" },
      feedbackRules: [{ type: "JSONPaths", jsonPaths: [{ name: "key", path: ".data.key" }] }],
    };
    const manifests = [configMap("fine"), secret("denied"), role, secret("private")];
    const since = await managed.auditMark();
    const work = await hub.create(
      manifestWork("denied", manifests, { executor: executor(namespace, "deployer"), manifestConfigs: [peek] }),
    );

    const status = await statusOf(hub, work);
    const refusal = "Failed to apply manifest: not allowed to apply the resource";
    assert.deepEqual(
      status.resourceStatus.manifests.map((entry) => conditionOf(entry, "Applied").message),
      [
        "Apply manifest complete",
        `${refusal}  secrets, ${namespace} denied, will try again in 1m0s`,
        `${refusal} rbac.authorization.k8s.io roles, ${namespace} more, error: permission escalation, will try again in 1m0s`,
        `${refusal}  secrets, ${namespace} private, will try again in 1m0s`,
      ],
    );
    assert.ok(!JSON.stringify(status).includes(btoa("hidden")));
    const written = (await managed.writes({ since })).filter((write) => write.namespace === namespace);
    assert.deepEqual(
      written.map(({ name }) => name),
      ["fine"],
    );

    await grant(managed, { name: "deployer", namespace, account, rules: [...rules, mayManage("secrets")] });
    const granted = await statusOf(hub, work, isApplied);
    assert.equal(granted.resourceStatus.manifests[3].statusFeedback.values[0].fieldValue.string, btoa("hidden"));
    await ocm.deleteWork(hub, work);
  });

  test("200 settled works cause no new review, and leave no key in the cache", async (context) => {
    const { hub, managed, host, namespace, configMap } = await startAgent(context);
    const names = Array.from({ length: 200 }, (_, index) => `many-${index}`);
    // By name, so that each work has keys of its own.
    const rules = [{ ...mayManage("configmaps"), resourceNames: names }];
    await grant(managed, { name: "many", namespace, account: { namespace, name: "many" }, rules });
    const cached = () => host.engine.report().reviews.entries;
    const cachedBefore = cached();
    const works = names.map((name) => manifestWork(name, [configMap(name)], { executor: executor(namespace, "many") }));
    const listed = async () =>
      (await hub.list({ ...MANIFEST_WORK, namespace: CLUSTER_NAME })).filter(({ metadata }) =>
        names.includes(metadata.name),
      );
    await Promise.all(works.map((work) => hub.create(work)));
    await host.settle();
    await until("all are applied", async () => (await listed()).every(({ status }) => isApplied(status)));
    assert.ok(cached() >= cachedBefore + names.length);

    const [calls, since] = [host.calls.length, await managed.auditMark()];
    await Promise.all(works.map((work) => hub.patch(work, { metadata: { labels: { again: "true" } } })));
    await host.settle();
    assert.equal(new Set(host.calls.slice(calls).map(({ object }) => object.name)).size, names.length);
    const reviews = (await managed.audit({ since })).filter(
      ({ objectRef }) => objectRef?.resource === "subjectaccessreviews",
    );
    assert.equal(reviews.length, 0);

    await Promise.all(works.map((work) => hub.delete(work)));
    await host.settle();
    await until("all are gone", async () => (await listed()).length === 0);
    await until("their keys are dropped", () => cached() === cachedBefore);
  });
}
