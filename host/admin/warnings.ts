// What an administrator should know before granting a plugin its scopes.
import { expandKinds, type Written } from "../catalog/scopes.js";
import type { Scope } from "../engine/model/plugin.js";
import { BUILT_IN_KINDS } from "../kube/built-in-kinds.js";
import { kindsOfCrd, pluralOf } from "../kube/kinds.js";
import { groupOf } from "../kube/objects.js";
import type { Needs } from "./rbac/needs.js";
import { scopeInWords } from "./scope-words.js";

const ADMISSION = "admissionregistration.k8s.io";
const CRD = "apiextensions.k8s.io/CustomResourceDefinition";
const RBAC = "rbac.authorization.k8s.io";

type Power = "read" | "write" | "delete" | "approve";

/** Powers that reach beyond the objects themselves. Each kind is `group/Kind`. */
const CAUTIONS: { power: Power; kinds: string[]; text: string; onlyIfClusterWide?: true }[] = [
  { power: "read", kinds: ["/Secret"], text: "can read Secrets, and copy them into whatever it writes." },
  { power: "write", kinds: ["/Secret"], text: "can write Secrets, and so obtain tokens of service accounts." },
  {
    power: "write",
    kinds: [
      "/Pod",
      "/ReplicationController",
      "apps/Deployment",
      "apps/StatefulSet",
      "apps/DaemonSet",
      "apps/ReplicaSet",
      "batch/Job",
      "batch/CronJob",
    ],
    text: "can write workloads, and so run code as any service account of their namespaces.",
  },
  {
    power: "write",
    kinds: ["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"].map((kind) => `${RBAC}/${kind}`),
    text: "can write RBAC, and so hand its rights to others.",
  },
  {
    power: "write",
    kinds: [`${ADMISSION}/MutatingWebhookConfiguration`, `${ADMISSION}/ValidatingWebhookConfiguration`],
    text: "can write admission webhooks, and so see and change others' requests.",
  },
  {
    power: "write",
    kinds: ["/ConfigMap"],
    onlyIfClusterWide: true,
    text: "can write ConfigMaps in every namespace, the host's records and other plugins' ConfigMap sources among them.",
  },
  {
    power: "write",
    kinds: ["reconcilium.dev/Plugin"],
    text: "can write Plugins, and so act as any account that the host can.",
  },
  { power: "write", kinds: [CRD], text: "can write CRDs, and so have their objects sent to a conversion webhook." },
  {
    power: "delete",
    kinds: ["/Namespace", CRD],
    text: "can delete Namespaces or CRDs, and with them all that they hold.",
  },
  {
    power: "approve",
    kinds: ["certificates.k8s.io/CertificateSigningRequest"],
    text: "can approve or sign certificate requests, and so decide who gets credentials that the cluster trusts.",
  },
];

/**
 * `groupKind` is `group/Kind`. What the config will make of a placeholder is not known here, so it may be that kind.
 * Plurals are compared, as in RBAC: the kind `secret` is granted `secrets` too.
 */
export function touches(written: Written<Scope>, groupKind: string): boolean {
  const [group, kind = ""] = groupKind.split("/");
  const open = (text: string): boolean => text === "*" || text.includes("${");
  return expandKinds(written).some(
    (scope) =>
      (open(scope.apiVersion) || groupOf(scope.apiVersion) === group) &&
      (open(scope.kind) || pluralOf(scope.kind) === pluralOf(kind)),
  );
}

/** Without a cluster to ask, only the built-in kinds and the module's own are known. */
function knownNamespaced({ crds = [] }: Needs): (scope: Scope) => boolean {
  const clusterScoped = [...BUILT_IN_KINDS, ...crds.flatMap(kindsOfCrd)].filter(({ namespaced }) => !namespaced);
  return (scope) => !clusterScoped.some(({ group, kind }) => kind === scope.kind && touches(scope, `${group}/${kind}`));
}

/** Each is a sentence that lacks its subject, the plugin. */
export function cautionsOf(needs: Needs, isNamespaced = knownNamespaced(needs)): string[] {
  const { reconcilers, reads, owns, patches, deletes = [], admission = [], endpoints = [], crds = [] } = needs;
  const scopes: Record<Power, Scope[]> = {
    read: [...[...reconcilers, ...admission].map((it) => it.for), ...reads, ...owns],
    write: [...owns, ...patches, ...admission.flatMap((hook) => (hook.type === "mutate" ? hook.for : []))],
    delete: [...owns, ...deletes],
    approve: patches.filter(({ subresources }) => subresources?.some((it) => it === "approval" || it === "status")),
  };
  const cautions = CAUTIONS.filter(({ power, kinds, onlyIfClusterWide }) =>
    scopes[power].some(
      (scope) => !(onlyIfClusterWide && scope.namespace) && kinds.some((kind) => touches(scope, kind)),
    ),
  );
  const unconfined = [...scopes.read, ...patches, ...deletes]
    .flatMap(expandKinds)
    .filter((scope) => scope.namespace && !isNamespaced(scope))
    .map(
      ({ namespace, kind }) =>
        `names namespace "${namespace}" for ${kind}, which is cluster-scoped; its rights to that kind are cluster-wide.`,
    );
  return [
    ...cautions.map(({ text }) => text),
    ...new Set(unconfined),
    ...crds.map(({ metadata }) => `can overwrite the CRD ${metadata.name}, whoever made it.`),
    ...(deletes.length > 0 ? ["can delete objects that it did not make."] : []),
    ...endpoints.map(({ name }) => `can send whatever it reads to the outside service "${name}".`),
  ];
}

/** What each hook can see and do, likewise without a subject. */
export function hooksInWords({ admission = [], conversions = [] }: Needs): string[] {
  return [
    ...admission.map(({ name, type, operations, for: scope }) => {
      const writes = `each ${operations.join(" and ").toLowerCase()} of ${scopeInWords(scope, "any")}`;
      return `sees ${writes}, and who asks for it, and can ${type === "mutate" ? "change or " : ""}refuse it (hook "${name}").`;
    }),
    ...conversions.map(
      ({ name, group, kind }) =>
        `sees and rewrites every ${kind} (${group}) that is read or written in another version (hook "${name}").`,
    ),
  ];
}
