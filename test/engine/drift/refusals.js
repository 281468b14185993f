import assert from "node:assert/strict";
import { writeErrorOf } from "#host/engine/model/api-errors.js";
import { errorOfStatus } from "#host/kube/errors.js";
import { standInCrd } from "../../support/cluster.js";
import { until } from "../../support/until.js";
import { CONFIG_MAP, configMap } from "../setup.js";
import { Child, deployment, object, secret, service, template, workload } from "./child.js";

const ports = [{ port: 80 }];
const binding = (name) =>
  object("rbac.authorization.k8s.io/v1", "RoleBinding", {
    roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "Role", name },
  });
const job = (image) =>
  object("batch/v1", "Job", { spec: { template: template({ image }, { restartPolicy: "Never" }) } });
const selector = { matchExpressions: [{ key: "app", operator: "Exists" }] };

export default (test) => {
  test("a change that cannot be made in place fails with the field and the way out", async (t) => {
    const cases = [
      ["spec.selector", deployment(), deployment({ selector })],
      ["spec.template", job("app:1"), job("app:2")],
      [
        "spec.serviceName",
        workload("StatefulSet", { serviceName: "a" }),
        workload("StatefulSet", { serviceName: "b", replicas: 2 }),
      ],
      ["roleRef", binding("a"), binding("b")],
      [
        "data",
        secret({ immutable: true, stringData: { a: "1" } }),
        secret({ immutable: true, stringData: { a: "2" } }),
      ],
      ["spec.clusterIP", service({ ports, clusterIP: "None" }), service({ ports })],
    ];
    for (const [field, first, second] of cases) {
      const child = await Child.of(t, first);
      const { reason, message } = await child.plan(second);
      assert.deepEqual([reason, message.split(";")[0]], ["Invalid", `${field} is immutable`]);
      assert.match(message, /`recreate`/);
      await child.run.stop();
    }
  });

  test("a CRD's own words for an immutable field are kept", async (t) => {
    const rules = [{ rule: "self.size == oldSelf.size", message: "size cannot be changed" }];
    const spec = { type: "object", properties: { size: { type: "integer" } }, "x-kubernetes-validations": rules };
    await t.cluster.installCrds([
      standInCrd("example.com/v1", "Disk", { schema: { type: "object", properties: { spec } } }),
    ]);
    const disk = (size) => object("example.com/v1", "Disk", { spec: { size } });
    const child = await Child.of(t, disk(1));
    assert.match((await child.plan(disk(2))).message, /size cannot be changed; .*`recreate`/);
  });

  test("an immutable field is still named behind a clash, and never for a plan that is invalid", async (t) => {
    const child = await Child.of(t, deployment());
    await child.edit(({ spec }) => (spec.minReadySeconds = 300));
    const behindClash = await child.plan(deployment({ selector, progressDeadlineSeconds: 60 }));
    assert.match(behindClash.message, /^spec.selector is immutable; /);
    for (const invalid of [{ selector, replicas: -1 }, { container: { imagePullPolicy: "field is immutable" } }]) {
      assert.doesNotMatch((await child.plan(deployment(invalid))).message, /recreate/);
    }
    assert.equal((await child.get()).spec.minReadySeconds, 300);
  });

  test("a policy that refuses in RBAC's words fails its child alone", async (t) => {
    if (await t.cluster.isOlderThan(30)) return;
    const admission = (kind, spec) => ({
      apiVersion: "admissionregistration.k8s.io/v1",
      kind,
      metadata: { name: t.namespace },
      spec,
    });
    const message = `you may not: configmaps "bad" is forbidden: User "host" cannot create resource "configmaps"`;
    const resourceRules = [
      {
        apiGroups: [""],
        apiVersions: ["v1"],
        operations: ["CREATE"],
        resources: ["configmaps"],
        resourceNames: ["bad"],
      },
    ];
    const validations = [{ expression: "false", reason: "Forbidden", message }];
    await t.cluster.create(
      admission("ValidatingAdmissionPolicy", { matchConstraints: { resourceRules }, validations }),
    );
    await t.cluster.create(
      admission("ValidatingAdmissionPolicyBinding", { policyName: t.namespace, validationActions: ["Deny"] }),
    );
    const refusal = await until("the policy is in force", async () => {
      const path = `/api/v1/namespaces/${t.namespace}/configmaps?dryRun=All`;
      const { status, body } = await t.cluster.request("POST", path, { body: configMap("bad") });
      return status === 403 && body;
    });
    assert.equal(writeErrorOf(errorOfStatus(refusal)).cause, undefined);
    // The last two are the verbs of constrained impersonation.
    for (const verb of ["patch", "impersonate:serviceaccount", "impersonate-on:serviceaccount:patch"]) {
      const denial = `configmaps "bad" is forbidden: User "host" cannot ${verb} resource "configmaps" in API group ""`;
      assert.equal(writeErrorOf(errorOfStatus({ ...refusal, message: denial })).cause, "rbac");
    }
    const run = await t.start();
    await t.plan("w", { children: ["bad", "good"].map((name) => ({ object: configMap(name) })) });
    await run.settled();
    assert.deepEqual(
      run.last("w").outcomes.map(({ reason }) => reason),
      ["Forbidden", undefined],
    );
    assert.equal(run.engine.report().plugins[0].health.state, "Ready");
  });

  test("each of the server's warnings becomes one Event", async (t) => {
    await t.cluster.namespace(t.namespace, { "pod-security.kubernetes.io/warn": "baseline" });
    await t.create(configMap("theirs", {}));
    const run = await t.start({
      owns: [t.in({ apiVersion: "apps/v1", kind: "Deployment" })],
      patches: [t.in(CONFIG_MAP)],
    });
    for (const image of ["app:1", "app:2"]) {
      await t.plan("w", {
        children: [{ object: deployment({ container: { image }, pod: { hostPID: true } }) }],
        patches: [{ target: t.in(CONFIG_MAP, "theirs"), type: "merge", body: { dtaa: { image } } }],
      });
      await run.settled();
    }
    const events = await t.events("ServerWarning");
    assert.deepEqual(
      events.map(({ type, series }) => [type, series]),
      Array(2).fill(["Warning", undefined]),
    );
    const notes = events.map(({ note }) => note).sort();
    assert.match(
      notes.join("\n"),
      /^ConfigMap .*theirs.*: unknown field "dtaa"\nDeployment .*: would violate PodSecurity/,
    );
    assert.deepEqual(run.traces.flatMap((trace) => trace.events.map(({ message }) => message)).sort(), notes);
  });
};
