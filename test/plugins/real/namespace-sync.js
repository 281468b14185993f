import assert from "node:assert/strict";
import fc from "fast-check";
import { launch } from "../../support/host.js";
import { until } from "../../support/until.js";
import { WORK, finishDeleting, manifestIn, memberCluster, namespaceNamed, overridePolicy } from "../support/karmada.js";
import { rewrite, text, values } from "../support/yaml.js";

const WORK_NAME = "team-a-5cc7c7959b";
const workOn = (cluster) => ({ ...WORK, namespace: `karmada-es-${cluster}`, name: WORK_NAME });

export default function (test) {
  async function startSync({ hub, start }) {
    const host = await start({ home: hub.kubeconfig });
    await host.install("namespace-sync");
    await host.settle();
    return host;
  }

  async function addCluster(hub, name) {
    await hub.namespace(`karmada-es-${name}`);
    return hub.create(memberCluster(name));
  }

  test("namespace-sync takes over a Work that Karmada made, with its UID and permanent id", async (context) => {
    const { hub } = context;
    await addCluster(hub, "taken");
    const { uid } = (await hub.apply(namespaceNamed("team-a", { labels: { team: "a" } }))).metadata;
    const labels = { "work.karmada.io/permanent-id": "permanent" };
    const owner = {
      apiVersion: "v1",
      kind: "Namespace",
      name: "team-a",
      uid,
      controller: true,
      blockOwnerDeletion: true,
    };
    const before = await hub.create({
      ...WORK,
      metadata: {
        namespace: "karmada-es-taken",
        name: WORK_NAME,
        labels,
        ownerReferences: [owner],
        finalizers: ["karmada.io/execution-controller"],
      },
      spec: {
        suspendDispatching: true,
        workload: { manifests: [namespaceNamed("team-a", { labels: { old: "yes" } })] },
      },
    });
    const since = await hub.auditMark();
    await startSync(context);

    const after = await hub.get(before);
    assert.equal(after.metadata.uid, before.metadata.uid);
    assert.deepEqual([after.metadata.labels, after.metadata.ownerReferences], [labels, [owner]]);
    assert.equal(after.spec.suspendDispatching, true);
    const synced = { ...labels, team: "a", "karmada.io/managed": "true", "kubernetes.io/metadata.name": "team-a" };
    assert.deepEqual(manifestIn(after).metadata.labels, synced);
    assert.deepEqual(
      (await hub.writes({ since })).filter(({ verb, name }) => verb === "delete" && name === WORK_NAME),
      [],
    );

    await context.stopHosts();
    const restartedAt = await hub.auditMark();
    await startSync(context);
    assert.deepEqual(await hub.writes({ since: restartedAt }), []);
  });

  test("a Cluster's status causes no call, and its labels do", async (context) => {
    const { hub } = context;
    await hub.apply(namespaceNamed("team-a"));
    const cluster = await addCluster(hub, "beating");
    const overriders = { labelsOverrider: [{ operator: "add", value: { quota: "large" } }] };
    const targetCluster = { labelSelector: { matchLabels: { tier: "gold" } } };
    await hub.create(overridePolicy("gold", { overrideRules: [{ targetCluster, overriders }] }));
    const host = await startSync(context);

    const calls = host.calls.length;
    for (const beat of [1, 2, 3]) await hub.patch(cluster, { status: { beat } }, { subresource: "status" });
    await host.settle();
    assert.equal(host.calls.length, calls);

    await hub.patch(cluster, { metadata: { labels: { tier: "gold" } } });
    await until("the policy applies", async () => manifestIn(await hub.get(workOn("beating"))).metadata.labels.quota);
  });

  test("a new Cluster costs one write for each namespace, and a deleted Work comes back", async (context) => {
    const { hub } = context;
    await hub.apply(namespaceNamed("team-a"));
    const host = await startSync(context);
    const since = await hub.auditMark();
    await addCluster(hub, "fresh");
    await host.settle();
    const works = await hub.list({ ...WORK, namespace: "karmada-es-fresh" });
    assert.equal(await hub.writeCount({ since }), works.length);

    const { uid } = (await hub.get(workOn("fresh"))).metadata;
    await finishDeleting(hub, workOn("fresh"));
    await until("the Work is back", async () => (await hub.get(workOn("fresh"))).metadata.uid !== uid);
  });

  test("patched YAML is written as kubectl writes it, byte for byte", async ({ hub }) => {
    const keys = text.filter((key) => !key.includes("\n") && key.length < 40);
    const samples = fc.sample(values(text, keys), { seed: 20260101, numRuns: 300 });
    const object = { apiVersion: "example.com/v1", kind: "Sample", metadata: { name: "sample" }, samples };
    const args = ["label", "--kubeconfig", hub.kubeconfig, "--local", "-f", "-", "-o", "yaml", "a=b"];
    const { stdout } = await launch(hub.plane.binaries.kubectl, args, { input: JSON.stringify(object) }).exited;
    const expected = { text: stdout.slice(stdout.indexOf("samples:")) };
    assert.deepEqual(await rewrite("{}", [{ subPath: "/samples", operator: "add", value: samples }]), expected);
    assert.deepEqual(await rewrite(expected.text), expected);
  });
}
