// A case about another kind is played on a Namespace that carries the same fields.
import assert from "node:assert/strict";
import { Inapplicable } from "./support/inapplicable.js";
import { APPLIED_OVERRIDES, syncer, trailMark } from "./support/sync.js";

const SYNC_KEYS = /^(karmada\.io\/managed$|work\.karmada\.io\/|resourcetemplate\.karmada\.io\/)/;

const rulesOf = ({ spec }) => (spec.overrideRules?.length ? spec.overrideRules : [spec]);
const overridersOf = (policies) => policies.flatMap(rulesOf).map(({ overriders = {} }) => overriders);

function asNamespace({ metadata, ...object }) {
  const kept = Object.entries(metadata).filter(([key]) => key !== "namespace");
  return { ...object, apiVersion: "v1", kind: "Namespace", metadata: Object.fromEntries(kept) };
}

function selectingNamespace(policy, object) {
  const resourceSelectors = policy.spec.resourceSelectors?.map((selector) => {
    if (object.kind === "Namespace" || selector.kind !== object.kind) return selector;
    return { ...selector, apiVersion: "v1", kind: "Namespace", namespace: undefined };
  });
  return structuredClone({ ...policy, spec: { ...policy.spec, resourceSelectors } });
}

/** A Namespace has no containers, so each image that upstream would find by itself is named by a predicate. */
function addPredicates(policies, object) {
  const path = object.kind === "Pod" ? "/spec" : "/spec/template/spec";
  const { containers } = object.spec.template?.spec ?? object.spec;
  for (const overriders of overridersOf(policies)) {
    overriders.imageOverrider &&= overriders.imageOverrider.flatMap((entry) =>
      containers.map((_, index) => ({ ...entry, predicate: { path: `${path}/containers/${index}/image` } })),
    );
  }
}

/** Syncing adds keys of its own after the overrides, so an empty map cannot be told from none. */
function withoutSyncKeys(object) {
  const without = (map = {}) => Object.fromEntries(Object.entries(map).filter(([key]) => !SYNC_KEYS.test(key)));
  const { labels, annotations } = object.metadata;
  return { ...object, metadata: { ...object.metadata, labels: without(labels), annotations: without(annotations) } };
}

export default async function (run) {
  const sync = await syncer();
  await run.each(async ({ object, cluster, policies: given }, expected) => {
    const policies = given.map((policy) => selectingNamespace(policy, object));
    const uses = (test) => object.kind !== "Namespace" && overridersOf(policies).some(test);
    if (uses(({ commandOverrider, argsOverrider }) => commandOverrider ?? argsOverrider)) {
      throw new Inapplicable("it changes a container's command line, and a Namespace has no containers");
    }
    const namespace = asNamespace(object);
    const { plan, work, manifest: plain } = await sync(namespace, { cluster, policies });
    if (expected.error) {
      assert.equal(work, undefined);
      assert.ok(plan.errors[0].includes(`policy "${expected.failedPolicy}"`), plan.errors[0]);
      assert.deepEqual(
        plan.events.map(({ type, reason }) => [type, reason]),
        [["Warning", "ApplyOverridePolicyFailed"]],
      );
      return;
    }
    assert.deepEqual(plan.errors ?? [], []);
    assert.equal(work.metadata.annotations?.[APPLIED_OVERRIDES] ?? null, expected.annotation);

    let manifest = plain;
    if (uses(({ imageOverrider }) => imageOverrider?.some(({ predicate }) => !predicate))) {
      const pointed = structuredClone(policies);
      addPredicates(pointed, object);
      ({ manifest } = await sync(namespace, { cluster, policies: pointed }));
    }
    assert.deepEqual(withoutSyncKeys(manifest), withoutSyncKeys(asNamespace(expected.object)));

    for (const policy of policies) {
      for (const rule of rulesOf(policy))
        ((rule.overriders ??= {}).plaintext ??= []).push(trailMark(policy.metadata.name));
    }
    const marked = await sync({ ...namespace, trail: [] }, { cluster, policies });
    assert.deepEqual(marked.manifest.trail, expected.appliedOrder);
  });
}
