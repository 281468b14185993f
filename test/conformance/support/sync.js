import { caller } from "../../plugins/support/call.js";
import { manifestIn, memberCluster, plannedWorks } from "../../plugins/support/karmada.js";

export const APPLIED_OVERRIDES = "policy.karmada.io/applied-cluster-overrides";

/** Gives a function that runs the compiled namespace-sync for one namespace and one cluster. */
export async function syncer(config = { skipNamespaces: [] }) {
  const call = await caller("namespace-sync", config);
  return async (namespace, { cluster = memberCluster("member"), policies = [] } = {}) => {
    const plan = await call({ ...namespace, metadata: { uid: "uid", ...namespace.metadata } }, [cluster, ...policies]);
    const [work] = plannedWorks(plan);
    return { plan, work, manifest: work && manifestIn(work) };
  };
}

/** A plaintext overrider that adds `value` to the manifest's list `trail`, which shows what ran and in what order. */
export function trailMark(value) {
  return { path: "/trail/-", operator: "add", value };
}

/** Karmada's own test data has a stand-in wherever the server chooses a UID. */
export function withUid(value, standIn, uid) {
  return JSON.parse(JSON.stringify(value).replaceAll(`"${standIn}"`, `"${uid}"`));
}

/** A Work without what the server sets, and without the marks by which the host knows its children. */
export function comparable({ apiVersion, kind, metadata, spec }) {
  const { name, namespace, finalizers, ownerReferences } = metadata;
  const maps = ["labels", "annotations"]
    .map((map) => [
      map,
      Object.entries(metadata[map] ?? {}).filter(([key]) => !key.startsWith("owner.reconcilium.dev/")),
    ])
    .filter(([, entries]) => entries.length > 0)
    .map(([map, entries]) => [map, Object.fromEntries(entries)]);
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, finalizers, ownerReferences, ...Object.fromEntries(maps) },
    spec,
  };
}
