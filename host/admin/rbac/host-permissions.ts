// What the host asks of the API server as itself, for a plugin's sake.
import type { EndpointSettings } from "../../catalog/endpoint-grants.js";
import type { PluginSpec } from "../../catalog/spec.js";
import { usesAccountToken } from "../../engine/model/http.js";
import { scopesOf, type ServiceAccount } from "../../engine/model/plugin.js";
import { WEBHOOK_CONFIGURATIONS } from "../../kube/built-in-kinds.js";
import { configurationName, secretName } from "../../webhooks/names.js";
import type { Needs } from "./needs.js";
import { type InfoOf, on, onCrd, type Permission } from "./permissions.js";

const RBAC = "rbac.authorization.k8s.io";
const WATCH = ["get", "list", "watch"];

export function watchPermissions({ deletes = [], ...needs }: Needs, infoOf: InfoOf): Permission[] {
  const crds = needs.reconcilers.flatMap((it) => (it.singleton ? [] : (infoOf(it.for).crd ?? [])));
  return [
    ...scopesOf(needs).map((scope) => on(scope, infoOf(scope), WATCH)),
    ...deletes.map((scope) => on(scope, infoOf(scope), ["get"])),
    // A CRD's age tells an owner that was deleted from one that has yet to be restored.
    ...crds.map((name) => onCrd(name, ["get"])),
  ];
}

export function webhookServerPermissions(namespace: string): Permission[] {
  const kept = [...WATCH, "create", "patch"];
  return [
    ...Object.values(WEBHOOK_CONFIGURATIONS).map(({ group, plural }) => ({
      group,
      resource: plural,
      verbs: [...kept, "delete"],
      name: configurationName(namespace, "cluster"),
    })),
    onCrd(undefined, [...WATCH, "patch"]),
    { group: "", resource: "secrets", verbs: kept, namespace, name: secretName("cluster") },
  ];
}

export function impersonationPermission({ namespace, name }: Partial<ServiceAccount>): Permission {
  return { group: "", resource: "serviceaccounts", verbs: ["impersonate"], namespace, name };
}

/** To review an executor, to hear when its rights change, and to try its RBAC objects in a dry run. */
export function executorPermissions(): Permission[] {
  return [
    { group: "authorization.k8s.io", resource: "subjectaccessreviews", verbs: ["create"] },
    ...["roles", "rolebindings", "clusterroles", "clusterrolebindings"].map((resource) => ({
      group: RBAC,
      resource,
      verbs: ["list", "watch"],
    })),
    impersonationPermission({}),
  ];
}

export function endpointPermissions(endpoints: EndpointSettings[], account: ServiceAccount): Permission[] {
  const watches = endpoints.flatMap(({ pods }) =>
    pods ? { group: "", resource: "pods", verbs: WATCH, namespace: pods.namespace } : [],
  );
  if (!endpoints.some(usesAccountToken)) return watches;
  return [
    ...watches,
    { group: "", resource: "serviceaccounts/token", verbs: ["create"], ...account },
    // To see that the API server itself does not accept the token.
    { group: "authentication.k8s.io", resource: "tokenreviews", verbs: ["create"] },
  ];
}

export function sourcePermissions({ source, pullSecrets = [] }: PluginSpec, hostNamespace: string): Permission[] {
  const permissions: Permission[] = pullSecrets.map(({ namespace = hostNamespace, name }) => ({
    group: "",
    resource: "secrets",
    verbs: ["get"],
    namespace,
    name,
  }));
  if (!("configMap" in source)) return permissions;
  const { namespace, name } = source.configMap;
  return [...permissions, { group: "", resource: "configmaps", verbs: WATCH, namespace, name }];
}
