import { groupOf, type KubeObject, objectKey } from "../../kube/objects.js";
import {
  matchesFields,
  matchesLabels,
  nameSelector,
  parseFieldSelector,
  parseLabelSelector,
} from "../../kube/selectors.js";
import type { Selection } from "../../store/informer.js";
import type { ObjectRef } from "./abi.js";
import { PluginError } from "./errors.js";
import { HOME, type Scope } from "./plugin.js";

export type KindRef = Pick<ObjectRef, "cluster" | "apiVersion" | "kind">;

export function isSecret({ apiVersion, kind }: { apiVersion: string; kind: string }): boolean {
  return kind === "Secret" && apiVersion === "v1";
}

export function sameKind(left: KindRef, right: KindRef): boolean {
  return (
    left.kind === right.kind &&
    groupOf(left.apiVersion) === groupOf(right.apiVersion) &&
    (left.cluster ?? HOME) === (right.cluster ?? HOME)
  );
}

/** The inverse of `objectKey`. A cluster-scoped object's namespace is empty. */
export function splitKey(key: string): { namespace: string; name: string } {
  const [name = "", namespace = ""] = key.split("/").reverse();
  return { namespace, name };
}

export function isWildcard(scope: Scope): boolean {
  return scope.apiVersion === "*" || scope.kind === "*";
}

export function coversKind(scope: Scope, { cluster = HOME, apiVersion, kind }: KindRef): boolean {
  return (
    (scope.kind === kind || scope.kind === "*") &&
    (scope.apiVersion === apiVersion || scope.apiVersion === "*") &&
    (scope.cluster ?? HOME) === cluster
  );
}

/** Whether a query could find anything in the scope. One that names less is wider, and has its reply filtered. */
export function overlaps(scope: Scope, { namespace, name }: { namespace?: string; name?: string }): boolean {
  return (
    (!scope.namespace || !namespace || scope.namespace === namespace) && (!scope.name || !name || scope.name === name)
  );
}

/** A scope with a namespace holds no cluster-scoped object. */
export function coversObject(scope: Scope, { namespace, name }: { namespace?: string; name: string }): boolean {
  return (!scope.namespace || scope.namespace === namespace) && (!scope.name || scope.name === name);
}

/** Why a `for` is refused. Ignoring its namespace would widen it, and honouring that would leave it empty. */
export const needlessNamespace = (kind: string): string =>
  `${kind} is cluster-scoped, so \`for\` cannot have a namespace; leave it out, or narrow it with a labelSelector`;

export function hasSelectors(scope: Scope): boolean {
  return Boolean(scope.labelSelector || scope.fieldSelector);
}

export function matchesSelectors({ labelSelector, fieldSelector }: Scope, object: KubeObject): boolean {
  return (
    (!labelSelector || matchesLabels(parseLabelSelector(labelSelector), object.metadata?.labels)) &&
    (!fieldSelector || matchesFields(parseFieldSelector(fieldSelector), object))
  );
}

/** The list and watch that serve this scope for one kind. */
export function selectionFor(scope: Scope, { apiVersion, kind }: KindRef = scope): Selection {
  const fields = [scope.name && nameSelector(scope.name), scope.fieldSelector].filter(Boolean).join(",");
  const { namespace, labelSelector } = scope;
  return { apiVersion, kind, namespace, labelSelector, fieldSelector: fields || undefined };
}

/** An object's identity. It has no version: a kind served under two is still one set of objects. */
export function identityOf({ cluster = HOME, apiVersion, kind, namespace, name }: ObjectRef): string {
  return `${cluster} ${groupOf(apiVersion)}/${kind} ${objectKey(namespace, name)}`;
}

export function refTo(cluster: string, { apiVersion, kind, namespace, name }: ObjectRef): ObjectRef {
  return { cluster: cluster || undefined, apiVersion, kind, namespace: namespace || undefined, name };
}

export function describe({ cluster, apiVersion, kind, namespace, name }: KindRef & Partial<ObjectRef>): string {
  const place = name ? ` ${objectKey(namespace, name)}` : namespace ? ` in namespace "${namespace}"` : "";
  return `${kind} (${apiVersion})${place}${cluster ? ` on cluster "${cluster}"` : ""}`;
}

/** The namespace that a namespaced object gets where the plan of `owner` names none. */
export function inheritedNamespace(ref: ObjectRef, owner: ObjectRef): string | undefined {
  return (ref.cluster ?? HOME) === (owner.cluster ?? HOME) ? owner.namespace : undefined;
}

/** What a reference in the plan of `owner` may name, where it is not known whether its kind is namespaced. */
export function identitiesOf(ref: ObjectRef, owner: ObjectRef): string[] {
  const namespaces = [undefined, ref.namespace ?? inheritedNamespace(ref, owner)];
  return namespaces.map((namespace) => identityOf({ ...ref, namespace }));
}

export type ScopeList = "owns" | "patches" | "deletes";

export function outside(ref: ObjectRef, list: ScopeList, detail = ""): PluginError {
  const verb = list === "deletes" ? "deletes" : "wrote";
  return new PluginError("scope", `it ${verb} ${describe(ref)}, which is outside \`${list}\` in its manifest${detail}`);
}
