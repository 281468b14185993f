// What the engine asks of the API server as a plugin's account.
import { InputError } from "../../base/errors.js";
import type { EndpointSettings } from "../../catalog/endpoint-grants.js";
import { secretsOf } from "../../engine/model/http.js";
import type { Conversion, Scope } from "../../engine/model/plugin.js";
import { parseFieldSelector } from "../../kube/selectors.js";
import { touches } from "../warnings.js";
import type { Needs } from "./needs.js";

/** No namespace means all of them, and no name, any. */
export interface Permission {
  group: string;
  resource: string;
  verbs: string[];
  namespace?: string;
  name?: string;
}

/** What is known of a scope's kind. Either of the first two may be `*`. */
export interface ResourceInfo {
  group: string;
  plural: string;
  namespaced: boolean;
  /** Where its status is written, if it has one. */
  status: "subresource" | "main" | "none";
  /** The name of the CRD that defines it, unless it is built in. */
  crd?: string;
}

export type InfoOf = (scope: Scope) => ResourceInfo;

const RBAC = "rbac.authorization.k8s.io";
const CERTIFICATES = "certificates.k8s.io";
const CSR = `${CERTIFICATES}/CertificateSigningRequest`;
// Besides the write itself, the server asks for a right on the request's signer.
const SIGNER_VERBS = new Map([
  ["approval", "approve"],
  ["status", "sign"],
]);

export function on(scope: Scope, info: ResourceInfo, verbs: string[], subresource = ""): Permission {
  const namespace = info.namespaced ? scope.namespace : undefined;
  return { group: info.group, resource: info.plural + subresource, verbs, namespace, name: scope.name };
}

export function onCrd(name: string | undefined, verbs: string[]): Permission {
  return { group: "apiextensions.k8s.io", resource: "customresourcedefinitions", verbs, name };
}

// A conversion is for every version of its kind.
const scopeOf = ({ group, kind }: Conversion): Scope => ({ apiVersion: `${group}/*`, kind });

export function kindsOfHooks({ admission = [], conversions = [] }: Needs): Scope[] {
  return [...admission.map((hook) => hook.for), ...conversions.map(scopeOf)];
}

function signerOf({ fieldSelector = "" }: Scope): string | undefined {
  return parseFieldSelector(fieldSelector).find(({ field, equal }) => equal && field === "spec.signerName")?.value;
}

/** The signer that the scope names, or else those of the requests that the plugin is shown. */
function signersFor(scope: Scope, { reconcilers, reads, owns }: Needs): (string | undefined)[] {
  const shown = [...reconcilers.map((it) => it.for), ...reads, ...owns].filter((it) => touches(it, CSR));
  return (signerOf(scope) || shown.length === 0 ? [scope] : shown).map(signerOf);
}

/** Reads come from the host's cache, so the plugin's account is asked about `get` and `list`, and never watches. */
export function pluginPermissions(needs: Needs, infoOf: InfoOf): Permission[] {
  const { reconcilers, reads, owns, patches, deletes = [], admission = [], conversions = [], crds = [] } = needs;
  const permissions: Permission[] = [];
  const add = (scope: Scope, verbs: string[], subresource?: string): number =>
    permissions.push(on(scope, infoOf(scope), verbs, subresource));
  const addEvents = (namespace: string | undefined): number =>
    permissions.push({ group: "events.k8s.io", resource: "events", verbs: ["create", "patch"], namespace });
  // Events about a cluster-scoped object live in `default`.
  if (reconcilers.some((it) => it.singleton)) addEvents("default");
  for (const { for: scope, finalizer } of reconcilers.filter((it) => !it.singleton)) {
    const { status, namespaced } = infoOf(scope);
    add(scope, [scope.name ? "get" : "list"]);
    if (finalizer || status === "main") add(scope, ["patch"]);
    if (status === "subresource") add(scope, ["patch"], "/status");
    // Some clusters, OpenShift among them, ask this of whoever sets `blockOwnerDeletion` on a child.
    if (owns.length > 0) add(scope, ["update"], "/finalizers");
    addEvents(namespaced ? scope.namespace : "default");
  }
  for (const scope of [...reads, ...owns]) add(scope, scope.name ? ["get"] : ["get", "list"]);
  // The engine refuses a write to a cluster-scoped object under a scope that has a namespace.
  const isWritable = (scope: Scope): boolean => !scope.namespace || infoOf(scope).namespaced;
  for (const scope of owns.filter(isWritable)) add(scope, ["create", "patch", "delete"]);
  for (const scope of patches.filter(isWritable)) {
    add(scope, ["patch"]);
    if (infoOf(scope).status === "subresource") add(scope, ["patch"], "/status");
    for (const subresource of scope.subresources ?? []) {
      add(scope, ["get", "patch"], `/${subresource}`);
      const verb = touches(scope, CSR) && SIGNER_VERBS.get(subresource);
      if (!verb) continue;
      for (const name of signersFor(scope, needs)) {
        permissions.push({ group: CERTIFICATES, resource: "signers", verbs: [verb], name });
      }
    }
  }
  for (const scope of deletes.filter(isWritable)) {
    add(scope, ["delete"]);
    if (touches(scope, "/Pod")) add({ ...scope, apiVersion: "v1", kind: "Pod" }, ["create"], "/eviction");
  }
  for (const hook of admission) add(hook.for, hook.type === "mutate" ? ["get", "patch"] : ["get"]);
  for (const { crd } of conversions.map(scopeOf).map(infoOf)) if (crd) permissions.push(onCrd(crd, ["patch"]));
  return [...permissions, ...crds.map(({ metadata }) => onCrd(metadata.name, ["get", "create", "patch"]))];
}

/**
 * Kubernetes lets an account bind a role only if it holds all that the role grants, or has `bind` on it. That right is
 * given only where the plugin writes bindings. A role is `NAME` or `ClusterRole/NAME`, or else `Role/NAME`.
 */
export function bindPermissions(role: string, { owns, patches }: Needs): Permission[] {
  const [, kind = "ClusterRole", name] = /^(?:(clusterrole|role)s?\/)?([^/\s*,]+)$/i.exec(role) ?? [];
  if (!name) throw new InputError(`--bind ${role}: expected one ClusterRole's name, or Role/NAME`);
  const resource = `${kind.toLowerCase()}s`;
  const binds = (scope: Scope): boolean =>
    touches(scope, `${RBAC}/RoleBinding`) ||
    (resource === "clusterroles" && !scope.namespace && touches(scope, `${RBAC}/ClusterRoleBinding`));
  const scopes = [...owns, ...patches].filter(binds);
  return scopes.map(({ namespace }) => ({ group: RBAC, resource, verbs: ["bind"], namespace, name }));
}

/** The host reads an endpoint's credentials as the plugin's account, so that a Plugin cannot borrow any Secret. */
export function credentialPermissions(endpoints: EndpointSettings[]): Permission[] {
  return endpoints.flatMap(secretsOf).map((secret) => ({ group: "", resource: "secrets", verbs: ["get"], ...secret }));
}
