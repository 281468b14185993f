import assert from "node:assert/strict";
import { deleteWork, isApplied, manifestWork, statusOf } from "../plugins/support/ocm.js";
import { until } from "../support/until.js";
import { isolated, manifestFor } from "./support/works.js";

export default async function (run) {
  const { hub, managed, host } = await run.stage.workAgent();
  await run.each(async (input, { owned }, { index }) => {
    const { resource, deleteOption } = isolated(input, `owned-${index}`);
    if (resource.namespace) await managed.namespace(resource.namespace);
    const manifest = manifestFor(resource);
    const work = await hub.create(manifestWork(`owned-${index}`, [manifest], deleteOption ? { deleteOption } : {}));
    await statusOf(hub, work, isApplied);
    const { uid } = (await managed.get(manifest)).metadata;
    await deleteWork(hub, work);
    await host.settle();
    const left = await managed.get(manifest);
    if (owned) return assert.equal(left, undefined);
    assert.deepEqual([left.metadata.uid, left.metadata.deletionTimestamp], [uid, undefined]);
    const keys = async () => Object.keys((await managed.get(manifest)).metadata.annotations ?? {});
    const remains = manifest.kind === "Namespace" ? "" : "reconcilium.dev/released";
    await until("the orphan is released", async () => (await keys()).join() === remains);
  });
}
