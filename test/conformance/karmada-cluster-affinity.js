import assert from "node:assert/strict";
import { namespaceNamed, overridePolicy } from "../plugins/support/karmada.js";
import { syncer, trailMark } from "./support/sync.js";

export default async function (run) {
  const sync = await syncer();
  await run.each(async ({ cluster, affinity }, { matches }) => {
    const rule = { targetCluster: affinity, overriders: { plaintext: [trailMark("applied")] } };
    const policies = [overridePolicy("p", { overrideRules: [rule] })];
    const { manifest } = await sync({ ...namespaceNamed("team"), trail: [] }, { cluster, policies });
    assert.deepEqual(manifest.trail, matches ? ["applied"] : []);
  });
}
