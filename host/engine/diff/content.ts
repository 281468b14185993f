import { randomUUID } from "node:crypto";
import { isObject, type Json, type JsonObject, stringifyJson } from "../../base/json.js";
import { groupOf, type KubeObject, type ObjectMeta, type Resource } from "../../kube/objects.js";
import type { OnRemoval } from "../model/abi.js";
import { isSecret } from "../model/scopes.js";

const SERVER_SET = new Set([
  "uid",
  "resourceVersion",
  "generation",
  "creationTimestamp",
  "deletionTimestamp",
  "deletionGracePeriodSeconds",
  "managedFields",
  "selfLink",
]);

/** The server folds `stringData` into `data` after it has noted who owns what, so keys dropped from it would stay. */
export function foldStringData<T extends JsonObject>(secret: T): T {
  const { stringData, ...rest } = secret;
  if (!isObject(stringData)) return secret;
  const encode = (value: Json | undefined): Json | undefined =>
    typeof value === "string" ? Buffer.from(value).toString("base64") : value;
  const encoded = Object.fromEntries(Object.entries(stringData).map(([key, value]) => [key, encode(value)]));
  return { ...rest, data: { ...(isObject(secret.data) ? secret.data : {}), ...encoded } } as JsonObject as T;
}

/** A planned child as it is applied: in its namespace, and without what only the server sets. */
export function childContent(object: KubeObject, resource: Resource, namespace: string | undefined): KubeObject {
  const kept = Object.entries(object.metadata).filter(([key, value]) => value !== null && !SERVER_SET.has(key));
  const content: KubeObject = { ...object, metadata: { ...(Object.fromEntries(kept) as ObjectMeta), namespace } };
  if (resource.hasStatus) content.status = undefined;
  return isSecret(object) ? foldStringData(content) : content;
}

// What others need in order to be created, or to start, goes first.
const TIERS = [
  [
    "/Namespace",
    "/PersistentVolume",
    "apiextensions.k8s.io/CustomResourceDefinition",
    "scheduling.k8s.io/PriorityClass",
    "storage.k8s.io/StorageClass",
    "policy/PodSecurityPolicy",
  ],
  // A binding to a role that is missing is refused, unless its author may bind any role.
  ["Role", "ClusterRole"].map((kind) => `rbac.authorization.k8s.io/${kind}`),
  ["RoleBinding", "ClusterRoleBinding"].map((kind) => `rbac.authorization.k8s.io/${kind}`),
  ["/ServiceAccount", "/ResourceQuota", "/LimitRange", "networking.k8s.io/NetworkPolicy", "policy/PodDisruptionBudget"],
  ["/Secret", "/ConfigMap", "/PersistentVolumeClaim"],
  ["/Service"],
  [
    "/Pod",
    "/ReplicationController",
    ...["ReplicaSet", "Deployment", "DaemonSet", "StatefulSet"].map((kind) => `apps/${kind}`),
    "batch/Job",
    "batch/CronJob",
    "autoscaling/HorizontalPodAutoscaler",
  ],
  [
    "apiregistration.k8s.io/APIService",
    "admissionregistration.k8s.io/MutatingWebhookConfiguration",
    "admissionregistration.k8s.io/ValidatingWebhookConfiguration",
    "admissionregistration.k8s.io/ValidatingAdmissionPolicy",
    "admissionregistration.k8s.io/ValidatingAdmissionPolicyBinding",
  ],
];
const TIER_OF = new Map(TIERS.flatMap((kinds, tier) => kinds.map((kind) => [kind, tier] as const)));

/** Children are written one tier after another, and removed in the reverse order. */
export function tierOf({ apiVersion, kind }: { apiVersion: string; kind: string }): number {
  return TIER_OF.get(`${groupOf(apiVersion)}/${kind}`) ?? TIERS.length;
}

// Deleting one of these takes data or other objects with it.
const ORPHANED_BY_DEFAULT = new Set([
  "/Namespace",
  "/PersistentVolume",
  "/PersistentVolumeClaim",
  "apiextensions.k8s.io/CustomResourceDefinition",
]);

export function defaultRemoval({ apiVersion, kind }: { apiVersion: string; kind: string }): OnRemoval {
  return ORPHANED_BY_DEFAULT.has(`${groupOf(apiVersion)}/${kind}`) ? "orphan" : "delete";
}

const SLOT = randomUUID();

/** A child's JSON, split at its metadata. So one print serves for its hash, and for a body that adds the mark. */
export type Printed = [beforeMetadata: string, afterMetadata: string];

export function printChild(object: KubeObject): Printed {
  const text = stringifyJson({ ...object, metadata: SLOT });
  const at = text.indexOf(SLOT);
  return [text.slice(0, at - 1), text.slice(at + SLOT.length + 1)];
}

export function withMetadata([before, after]: Printed, metadata: ObjectMeta): string {
  return before + stringifyJson(metadata) + after;
}

/** The JSON of `body`, where only its metadata differs from the object that was printed. */
export function textOfBody(body: KubeObject, object: KubeObject, printed: Printed): string | undefined {
  const keys = [...Object.keys(body), ...Object.keys(object)];
  return keys.every((key) => key === "metadata" || body[key] === object[key])
    ? withMetadata(printed, body.metadata)
    : undefined;
}
