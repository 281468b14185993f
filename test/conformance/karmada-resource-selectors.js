// A case about a Pod is played on a Namespace of the same name and labels.
import assert from "node:assert/strict";
import { namespaceNamed, overridePolicy } from "../plugins/support/karmada.js";
import { syncer, trailMark } from "./support/sync.js";

const NAMESPACE = { apiVersion: "v1", kind: "Namespace" };

export default async function (run) {
  const sync = await syncer();
  await run.each(async ({ object, resourceSelectors }, { priority }) => {
    const { name, labels, namespace } = object.metadata;
    const selectors = resourceSelectors.map((selector) => ({
      ...selector,
      kind: selector.kind === object.kind ? "Namespace" : selector.kind,
      namespace: selector.namespace === namespace ? undefined : selector.namespace,
    }));
    const marking = (policy, resourceSelectors) =>
      overridePolicy(policy, { resourceSelectors, overriders: { plaintext: [trailMark(policy)] } });
    // Policies run by priority and then by name, so "subject" runs just after the probe that has its priority.
    const policies = [
      marking("1", []),
      marking("2", [{ ...NAMESPACE, labelSelector: {} }]),
      marking("3", [{ ...NAMESPACE, name }]),
      marking("subject", selectors),
    ];
    const { manifest } = await sync({ ...namespaceNamed(name, { labels }), trail: [] }, { policies });
    assert.deepEqual(
      manifest.trail,
      priority === 0 ? ["1", "2", "3"] : ["1", "2", "3"].toSpliced(priority, 0, "subject"),
    );
  });
}
