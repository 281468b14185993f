// Which requests the API server sends to a hook.
import type { JsonObject } from "../base/json.js";
import type { AdmissionHook } from "../engine/model/plugin.js";
import { isBuiltInGroup } from "../kube/built-in-kinds.js";
import type { Resource } from "../kube/objects.js";

// The tables' keys are `group/plural`.
const SCALABLE = ["apps/deployments", "apps/replicasets", "apps/statefulsets", "/replicationcontrollers"];
const RECORDS = ["/configmaps", "/secrets"];
/** Beside `status`, the subresources whose review holds the whole object. */
const SUBRESOURCES: Record<string, string[]> = {
  "/pods": ["ephemeralcontainers", "resize"],
  "/namespaces": ["finalize"],
  "certificates.k8s.io/certificatesigningrequests": ["approval"],
};

const keyOf = ({ group, plural }: Resource): string => `${group}/${plural}`;

// A built-in kind takes labels and annotations along with its status. The cluster's own components must be able to
// report while no host answers.
const STATUS_CONDITION = {
  name: "status-only-where-it-changes-metadata",
  expression: [
    "!has(request.subResource) || !(request.subResource in ['status', 'approval', 'finalize']) ||",
    "!request.userInfo.username.matches('^system:(node:|kube-|serviceaccount:kube-system:)') &&",
    "(object.metadata.?labels != oldObject.metadata.?labels ||",
    "object.metadata.?annotations != oldObject.metadata.?annotations)",
  ].join(" "),
};

// A host writes these before it can answer.
const recordsCondition = (namespace: string): JsonObject => ({
  name: "not-the-hosts-records",
  expression: [
    "!(request.resource.resource in ['configmaps', 'secrets'] && request.resource.group == '' &&",
    `request.namespace == '${namespace}' && has(request.name) && request.name.matches('^reconcilium[-.]'))`,
  ].join(" "),
});

function rule(hook: AdmissionHook, { group, version }: Resource, resources: string[], more?: JsonObject): JsonObject {
  const scope = hook.for.namespace ? "Namespaced" : "*";
  return { operations: hook.operations, apiGroups: [group], apiVersions: [version], resources, scope, ...more };
}

function subresourcesOf(hook: AdmissionHook, resource: Resource): string[] {
  if (!hook.operations.includes("UPDATE") || !isBuiltInGroup(resource.group)) return [];
  return [...(resource.hasStatus ? ["status"] : []), ...(SUBRESOURCES[keyOf(resource)] ?? [])];
}

/** For the writes whose review holds the object itself. */
export function objectRules(hook: AdmissionHook, resource: Resource): JsonObject[] {
  const subresources = subresourcesOf(hook, resource).map((name) => `${resource.plural}/${name}`);
  const main = rule(hook, resource, [resource.plural]);
  return subresources.length > 0 ? [main, rule(hook, resource, subresources, { operations: ["UPDATE"] })] : [main];
}

/** For the writes whose review holds a Scale or an Eviction in its place. */
export function indirectRules(hook: AdmissionHook, resource: Resource): JsonObject[] {
  const rules = [];
  // A CRD may gain the subresource at any time, and for only some of its versions.
  if (hook.operations.includes("UPDATE") && (SCALABLE.includes(keyOf(resource)) || !isBuiltInGroup(resource.group)))
    rules.push(rule(hook, resource, [`${resource.plural}/scale`], { operations: ["UPDATE"], apiVersions: ["*"] }));
  if (hook.operations.includes("DELETE") && keyOf(resource) === "/pods")
    rules.push(rule(hook, resource, ["pods/eviction"], { operations: ["CREATE"] }));
  return rules;
}

/** The `matchConditions` that go with these kinds' `objectRules`. */
export function conditionsFor(hook: AdmissionHook, resources: Resource[], hostNamespace: string): JsonObject[] {
  return [
    ...(resources.some((resource) => subresourcesOf(hook, resource).length > 0) ? [STATUS_CONDITION] : []),
    ...(resources.some((resource) => RECORDS.includes(keyOf(resource))) ? [recordsCondition(hostNamespace)] : []),
  ];
}
