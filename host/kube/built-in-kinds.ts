// The kinds that every cluster serves, for code that has no server to ask.
import { describeKind, type Kind } from "./kinds.js";

export * from "./kinds.js";

// A leading ^ marks a cluster-scoped kind, and a trailing + a status subresource.
const BUILT_IN: Record<string, string> = {
  v1: `ConfigMap Endpoints Event LimitRange ^Namespace+ ^Node+ ^PersistentVolume+ PersistentVolumeClaim+ Pod+
    PodTemplate ReplicationController+ ResourceQuota+ Secret Service+ ServiceAccount`,
  "admissionregistration.k8s.io/v1": `^MutatingWebhookConfiguration ^ValidatingAdmissionPolicy+
    ^ValidatingAdmissionPolicyBinding ^ValidatingWebhookConfiguration`,
  "apiextensions.k8s.io/v1": "^CustomResourceDefinition+",
  "apiregistration.k8s.io/v1": "^APIService+",
  "apps/v1": "ControllerRevision DaemonSet+ Deployment+ ReplicaSet+ StatefulSet+",
  "authorization.k8s.io/v1": "^SelfSubjectAccessReview ^SubjectAccessReview",
  "autoscaling/v2": "HorizontalPodAutoscaler+",
  "batch/v1": "CronJob+ Job+",
  "certificates.k8s.io/v1": "^CertificateSigningRequest+",
  "coordination.k8s.io/v1": "Lease",
  "discovery.k8s.io/v1": "EndpointSlice",
  "events.k8s.io/v1": "Event",
  "networking.k8s.io/v1": "Ingress+ ^IngressClass NetworkPolicy",
  "node.k8s.io/v1": "^RuntimeClass",
  "policy/v1": "PodDisruptionBudget+",
  "rbac.authorization.k8s.io/v1": "^ClusterRole ^ClusterRoleBinding Role RoleBinding",
  "scheduling.k8s.io/v1": "^PriorityClass",
  "storage.k8s.io/v1": "^CSIDriver ^CSINode CSIStorageCapacity ^StorageClass ^VolumeAttachment+",
};

export const BUILT_IN_KINDS: readonly Kind[] = Object.entries(BUILT_IN).flatMap(([apiVersion, words]) =>
  words.split(/\s+/).map((word) => {
    const kind = word.replace(/[+^]/g, "");
    return describeKind({ apiVersion, kind, namespaced: !word.startsWith("^"), status: word.endsWith("+") });
  }),
);

export const isBuiltInGroup = (name: string): boolean => BUILT_IN_KINDS.some(({ group }) => group === name);

const builtIn = (name: string): Kind => BUILT_IN_KINDS.find(({ kind }) => kind === name)!;

export const NAMESPACES = builtIn("Namespace");
export const SECRETS = builtIn("Secret");
export const CLAIMS = builtIn("PersistentVolumeClaim");
export const CRDS = builtIn("CustomResourceDefinition");
export const CLUSTER_ROLES = builtIn("ClusterRole");
export const WEBHOOK_CONFIGURATIONS = {
  mutate: builtIn("MutatingWebhookConfiguration"),
  validate: builtIn("ValidatingWebhookConfiguration"),
};
