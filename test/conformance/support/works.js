import assert from "node:assert/strict";
import { caller } from "../../plugins/support/call.js";
import { CLUSTER_NAME } from "../../plugins/support/ocm.js";

const KINDS = { secrets: "Secret", namespaces: "Namespace", roles: "Role" };

/** The least manifest for a resource as the cases name it. */
export function manifestFor({ group, version, resource, namespace, name }) {
  const apiVersion = group ? `${group}/${version}` : version;
  return { apiVersion, kind: KINDS[resource], metadata: { namespace: namespace || undefined, name } };
}

/** The case with a suffix on each namespace but the hub's, so that cases on one server do not meet. */
export function isolated(value, suffix) {
  return JSON.parse(JSON.stringify(value), (key, inner) => {
    if (key !== "namespace" || !inner || inner === CLUSTER_NAME) return inner;
    return `${inner}-${suffix}`;
  });
}

/** Creates the work. If the real CRD refuses it, gives the plan that the plugin would have made for it. */
export async function createOrPlan(hub, work) {
  try {
    await hub.create(work);
  } catch (error) {
    assert.ok([400, 422].includes(error.code), error.message);
    const call = await caller("manifest-work", { clusterName: CLUSTER_NAME });
    return call({ ...work, metadata: { ...work.metadata, generation: 1 } });
  }
}
