import assert from "node:assert/strict";
import { WORK, memberCluster } from "../plugins/support/karmada.js";
import { APPLIED_OVERRIDES, comparable, withUid } from "./support/sync.js";

export default async function (run) {
  const { clusters, namespaces, policies, works } = run.data;
  const hub = await run.stage.hub();
  const members = clusters.map(({ name, ...rest }) => memberCluster(name, rest));
  await Promise.all(clusters.map(({ name }) => hub.namespace(`karmada-es-${name}`)));
  await Promise.all([...members, ...policies].map((object) => hub.create(object)));
  let recorded = works;
  for (const namespace of namespaces) {
    const { name, uid } = (await hub.create(namespace)).metadata;
    recorded = withUid(recorded, `uid-of-${name}`, uid);
  }

  const host = await run.stage.host({ home: hub.kubeconfig });
  await host.install("namespace-sync");
  await host.settle();
  await run.stage.clear();

  // By their order, no case file has used the hub before this one.
  const written = await hub.list(WORK);
  const found = new Map(written.map((work) => [`${work.metadata.namespace}/${work.metadata.name}`, work]));
  await run.check("no Work is missing or extra", () => {
    assert.deepEqual([...found.keys()].sort(), Object.keys(recorded).sort());
  });
  for (const [key, { finalizers, ownerReferences, appliedOverrides, spec }] of Object.entries(recorded)) {
    await run.check(key, () => {
      const [namespace, name] = key.split("/");
      const annotations = appliedOverrides ? { annotations: { [APPLIED_OVERRIDES]: appliedOverrides } } : {};
      const metadata = { namespace, name, finalizers, ownerReferences, ...annotations };
      assert.deepEqual(comparable(found.get(key)), { ...WORK, metadata, spec });
    });
  }
  await Promise.all([...members, ...policies].map((object) => hub.delete(object)));
}
