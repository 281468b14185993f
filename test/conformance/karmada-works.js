import assert from "node:assert/strict";
import { finishDeleting, namespaceNamed } from "../plugins/support/karmada.js";
import { comparable, withUid } from "./support/sync.js";

export default async function (run) {
  const hub = await run.stage.hub();
  await run.each(async ({ namespace, cluster, policies, existingWork }, { today }) => {
    const { name, labels, annotations, finalizers, uid } = namespace.metadata;
    const live = await hub.apply(namespaceNamed(name, { labels, annotations, finalizers }));
    const expected = withUid(today, uid, live.metadata.uid);
    await hub.namespace(expected.metadata.namespace);
    await Promise.all([cluster, ...policies].map((object) => hub.create(object)));
    const before = existingWork && (await hub.create(withUid(existingWork, uid, live.metadata.uid)));
    try {
      const host = await run.stage.host({ home: hub.kubeconfig });
      const others = (await hub.list({ apiVersion: "v1", kind: "Namespace" })).map(({ metadata }) => metadata.name);
      await host.install("namespace-sync", { config: { skipNamespaces: others.filter((other) => other !== name) } });
      await host.settle();
      const work = await hub.get(expected);
      assert.deepEqual(comparable(work), expected);
      if (before) assert.equal(work.metadata.uid, before.metadata.uid);
    } finally {
      await run.stage.clear();
      await Promise.all([cluster, ...policies].map((object) => hub.delete(object)));
      await finishDeleting(hub, expected);
    }
  });
}
