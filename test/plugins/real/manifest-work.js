import assert from "node:assert/strict";
import { standInCrd } from "../../support/cluster.js";
import { until } from "../../support/until.js";
import { CLUSTER_NAME, conditionOf, deleteWork, grant, isApplied, manifestWork, statusOf } from "../support/ocm.js";
import { startAgent } from "../support/works.js";

function configFor(resource, name, settings, group = "") {
  return { resourceIdentifier: { group, resource, namespace: "*", name }, ...settings };
}

export default function (test) {
  test("a work costs its finalizer, one write for each manifest, and one status", async (context) => {
    const { hub, managed, host, configMap } = await startAgent(context);
    const [hubMark, managedMark] = await Promise.all([hub.auditMark(), managed.auditMark()]);
    const names = ["a", "b", "c", "d"];
    const work = await hub.create(
      manifestWork(
        "cheap",
        names.map((name) => configMap(name)),
      ),
    );
    await statusOf(hub, work, isApplied);
    await host.settle();
    assert.deepEqual(
      (await hub.writes({ since: hubMark })).map(({ subresource }) => subresource),
      [undefined, "status"],
    );
    const written = (await managed.writes({ since: managedMark })).filter(({ namespace }) => namespace !== "default");
    assert.deepEqual(written.map(({ name }) => name).sort(), names);
    await deleteWork(hub, work);
    for (const name of names) assert.equal(await managed.get(configMap(name)), undefined);
  });

  test("a CRD and its objects can come in one work, in any order", async (context) => {
    const { hub, managed, namespace } = await startAgent(context);
    const crd = standInCrd("example.com/v1", "Gadget");
    const gadget = {
      apiVersion: "example.com/v1",
      kind: "Gadget",
      metadata: { namespace, name: "g" },
      spec: { size: 1 },
    };
    const work = await hub.create(manifestWork("gadgets", [gadget, crd]));
    const { resourceStatus } = await statusOf(hub, work, isApplied);
    assert.deepEqual(
      resourceStatus.manifests.map(({ resourceMeta }) => resourceMeta.resource),
      ["gadgets", "customresourcedefinitions"],
    );
    assert.deepEqual((await managed.get(gadget)).spec, gadget.spec);
    await deleteWork(hub, work);
    assert.equal(await managed.get(crd), undefined);
  });

  test("a resource that two works share goes with the last", async (context) => {
    const { hub, managed, configMap } = await startAgent(context);
    const shared = configMap("shared", { a: "1" });
    const works = await Promise.all(["one", "two"].map((name) => hub.create(manifestWork(name, [shared]))));
    await Promise.all(works.map((work) => statusOf(hub, work, isApplied)));
    const { uid } = (await managed.get(shared)).metadata;
    await deleteWork(hub, works[0]);
    const left = await managed.get(shared);
    assert.deepEqual([left.metadata.uid, left.data], [uid, shared.data]);
    await deleteWork(hub, works[1]);
    assert.equal(await managed.get(shared), undefined);
  });

  test("the delete option decides what outlives a work, and what outlives its manifest", async (context) => {
    const { hub, managed, host, namespace, configMap } = await startAgent(context);
    const outliving = { Foreground: [], Orphan: ["dropped", "named", "other"], SelectivelyOrphan: ["named"] };
    for (const [propagationPolicy, expected] of Object.entries(outliving)) {
      const prefix = propagationPolicy.toLowerCase();
      const manifests = ["dropped", "named", "other"].map((name) => configMap(`${prefix}-${name}`));
      const orphaningRules = [{ resource: "configmaps", namespace, name: `${prefix}-named` }];
      const deleteOption = { propagationPolicy, selectivelyOrphans: { orphaningRules } };
      const work = await hub.create(manifestWork(prefix, manifests, { deleteOption }));
      await statusOf(hub, work, isApplied);
      await hub.patch(work, { spec: { workload: { manifests: manifests.slice(1) } } });
      await statusOf(hub, work, isApplied);
      await deleteWork(hub, work);
      await host.settle();
      const left = (await Promise.all(manifests.map((manifest) => managed.get(manifest)))).filter(Boolean);
      assert.deepEqual(
        left.map(({ metadata }) => metadata.name),
        expected.map((name) => `${prefix}-${name}`),
      );
      for (const { metadata } of left)
        assert.deepEqual(Object.keys(metadata.annotations), ["reconcilium.dev/released"]);
    }
  });

  test("each update strategy treats another's field in its own way", async (context) => {
    const { hub, managed, configMap } = await startAgent(context);
    const strategies = {
      update: [{ type: "Update" }, "hub", true],
      "create-only": [{ type: "CreateOnly" }, "local", true],
      "read-only": [{ type: "ReadOnly" }, "local", true],
      polite: [{ type: "ServerSideApply" }, "local", false],
      forced: [{ type: "ServerSideApply", serverSideApply: { force: true } }, "hub", true],
    };
    const names = Object.keys(strategies);
    await Promise.all(names.map((name) => managed.create(configMap(name, { from: "local", extra: "kept" }))));
    const manifestConfigs = names.map((name) => configFor("configmaps", name, { updateStrategy: strategies[name][0] }));
    const work = await hub.create(
      manifestWork(
        "strategies",
        names.map((name) => configMap(name, { from: "hub" })),
        { manifestConfigs },
      ),
    );
    const { manifests } = (await statusOf(hub, work)).resourceStatus;
    for (const [index, name] of names.entries()) {
      const [, from, applied] = strategies[name];
      assert.deepEqual(
        [name, (await managed.get(configMap(name))).data, isApplied(manifests[index])],
        [name, { from, extra: "kept" }, applied],
      );
    }
    assert.match(conditionOf(manifests[names.indexOf("polite")], "Applied").message, /\.data\.from/);
    await deleteWork(hub, work);
    const left = await Promise.all(names.map((name) => managed.get(configMap(name))));
    assert.deepEqual(
      left.filter(Boolean).map(({ metadata }) => metadata.name),
      ["read-only", "polite"],
    );
  });

  test("an ignored field is set once, and then belongs to the cluster", async (context) => {
    const { hub, managed, host, configMap } = await startAgent(context);
    const ignoreFields = [{ condition: "OnSpokePresent", jsonPaths: [".data.size"] }];
    const updateStrategy = { type: "ServerSideApply", serverSideApply: { force: true, ignoreFields } };
    const manifestConfigs = [configFor("configmaps", "*", { updateStrategy })];
    const manifest = configMap("scaled", { size: "1", colour: "red" });
    const work = await hub.create(manifestWork("ignoring", [manifest], { manifestConfigs }));
    await statusOf(hub, work, isApplied);
    await host.settle();
    assert.deepEqual((await managed.get(manifest)).data, manifest.data);
    await managed.patch(manifest, { data: { size: "5" } });
    await hub.patch(work, { spec: { workload: { manifests: [configMap("scaled", { size: "1", colour: "blue" })] } } });
    await statusOf(hub, work, isApplied);
    assert.deepEqual((await managed.get(manifest)).data, { size: "5", colour: "blue" });
    await deleteWork(hub, work);
  });

  test("ignored fields that nobody else has touched outlast a change of the manifest", async (context) => {
    const { hub, managed, namespace } = await startAgent(context);
    const labels = { app: "web" };
    const deployment = (image, replicas, size) => {
      const spec = { containers: [{ name: "web", image, env: [{ name: "SIZE", value: size }] }] };
      const template = { metadata: { labels }, spec };
      const metadata = { namespace, name: "web", annotations: { "a.example/size": size } };
      return {
        apiVersion: "apps/v1",
        kind: "Deployment",
        metadata,
        spec: { replicas, selector: { matchLabels: labels }, template },
      };
    };
    const jsonPointers = ["/spec/template/spec/containers/0/env", "/metadata/annotations/a.example~1size"];
    const ignoreFields = [{ condition: "OnSpokePresent", jsonPaths: [".spec.replicas"], jsonPointers }];
    const updateStrategy = { type: "ServerSideApply", serverSideApply: { ignoreFields } };
    const manifestConfigs = [configFor("deployments", "web", { updateStrategy }, "apps")];
    const work = await hub.create(manifestWork("untouched", [deployment("web:1", 4, "s")], { manifestConfigs }));
    await statusOf(hub, work, isApplied);
    await hub.patch(work, { spec: { workload: { manifests: [deployment("web:2", 5, "m")] } } });
    await statusOf(hub, work, isApplied);
    const { metadata, spec } = await managed.get(deployment());
    const [{ image, env }] = spec.template.spec.containers;
    assert.deepEqual(
      [image, spec.replicas, env[0].value, metadata.annotations["a.example/size"]],
      ["web:2", 4, "s", "s"],
    );
    await deleteWork(hub, work);
  });

  test("a Job runs once, and its work goes after its TTL only if the hub allows that", async (context) => {
    const { hub, managed, start } = context;
    const [namespace] = await Promise.all([managed.namespace(), hub.namespace(CLUSTER_NAME)]);
    const account = { namespace: "default", name: "ttl" };
    const mayDo = (...verbs) => {
      const rules = [
        { apiGroups: ["work.open-cluster-management.io"], resources: ["manifestworks", "manifestworks/status"], verbs },
      ];
      return grant(hub, { name: "ttl", namespace: CLUSTER_NAME, account, rules });
    };
    await mayDo("get", "list", "watch", "patch");
    const host = await start({
      home: managed.kubeconfig,
      hub: await hub.kubeconfigForServiceAccount("default", "ttl"),
    });
    await host.install("manifest-work", { config: { clusterName: CLUSTER_NAME } });
    const template = { spec: { restartPolicy: "Never", containers: [{ name: "once", image: "once:1" }] } };
    const job = { apiVersion: "batch/v1", kind: "Job", metadata: { namespace, name: "once" }, spec: { template } };
    const conditionRules = [{ type: "WellKnownConditions", condition: "Complete" }];
    const manifestConfigs = [configFor("jobs", "once", { conditionRules }, "batch")];
    const deleteOption = { ttlSecondsAfterFinished: 0 };
    const work = await hub.create(manifestWork("once", [job], { manifestConfigs, deleteOption }));
    await statusOf(hub, work, (status) => conditionOf(status, "Complete")?.status === "False");

    const time = "2026-01-01T00:00:00Z";
    const conditions = ["SuccessCriteriaMet", "Complete"].map((type) => ({ type, status: "True" }));
    await managed.patch(
      job,
      { status: { conditions, startTime: time, completionTime: time } },
      { subresource: "status" },
    );
    await statusOf(hub, work, (status) => conditionOf(status, "Deleting")?.reason === "DeleteForbidden");
    await managed.delete(job, { propagationPolicy: "Background" });
    await host.settle();
    assert.equal(await managed.get(job), undefined);
    assert.equal(host.engine.health("manifest-work").state, "Ready");
    const attempts = host.calls.flatMap(({ writes }) => writes).filter(({ action }) => action === "delete");
    assert.ok(attempts.length <= 2, `${attempts.length} attempts to delete the work`);

    await mayDo("get", "list", "watch", "patch", "delete");
    await hub.patch(work, { spec: { deleteOption: { ttlSecondsAfterFinished: 1 } } });
    await until("the work is gone", async () => !(await hub.get(work)));
  });

  test("feedback and availability follow the object", async (context) => {
    const { hub, managed, namespace } = await startAgent(context);
    const labels = { app: "web" };
    const template = { metadata: { labels }, spec: { containers: [{ name: "web", image: "web:1" }] } };
    const spec = { paused: true, selector: { matchLabels: labels }, template };
    const deployment = { apiVersion: "apps/v1", kind: "Deployment", metadata: { namespace, name: "web" }, spec };
    const jsonPaths = [
      { name: "image", path: ".spec.template.spec.containers[0].image" },
      { name: "paused", path: ".spec.paused", version: "v1" },
    ];
    const feedbackRules = [{ type: "WellKnownStatus" }, { type: "JSONPaths", jsonPaths }];
    const manifestConfigs = [
      configFor("deployments", "web", { feedbackRules, updateStrategy: { type: "ReadOnly" } }, "apps"),
    ];
    const work = await hub.create(manifestWork("feedback", [deployment], { manifestConfigs }));
    const missing = await statusOf(hub, work, isApplied);
    assert.equal(conditionOf(missing, "Available").message, "1 of 1 resources are not available");

    await managed.create(deployment);
    await managed.patch(deployment, { status: { replicas: 3, readyReplicas: 2 } }, { subresource: "status" });
    await until("the hub has the feedback", async () => {
      const { status } = await hub.get(work);
      assert.equal(conditionOf(status, "Available").status, "True");
      assert.deepEqual(status.resourceStatus.manifests[0].statusFeedback.values, [
        { name: "ReadyReplicas", fieldValue: { type: "Integer", integer: 2 } },
        { name: "Replicas", fieldValue: { type: "Integer", integer: 3 } },
        { name: "image", fieldValue: { type: "String", string: "web:1" } },
        { name: "paused", fieldValue: { type: "Boolean", boolean: true } },
      ]);
      return true;
    });
    await deleteWork(hub, work);
  });
}
