import type { Resource } from "../../kube/objects.js";
import { HOME, type ServiceAccount } from "../model/plugin.js";

/** One thing that an account may or may not do. */
export interface Access {
  verb: string;
  resource: Resource;
  subresource?: string;
  namespace?: string;
  name?: string;
}

/** A plugin's account counts on the home cluster. On any other, the connection's own credentials do. */
export function accountOn(
  cluster: string | undefined,
  account: ServiceAccount | undefined,
): ServiceAccount | undefined {
  return (cluster ?? HOME) === HOME ? account : undefined;
}

export function userOf({ namespace, name }: ServiceAccount): string {
  return `system:serviceaccount:${namespace}:${name}`;
}

/** Whom a plugin's request to this cluster impersonates. */
export function userOn(cluster: string | undefined, account: ServiceAccount | undefined): string | undefined {
  return accountOn(cluster, account) && userOf(account!);
}

/** A review with no groups is judged with none, so it must list those that the server would add. */
export function groupsOf({ namespace }: ServiceAccount): string[] {
  return ["system:serviceaccounts", "system:authenticated", `system:serviceaccounts:${namespace}`];
}

/** `service account ops/x may not list secrets in namespace "billing"` */
export function denial(account: ServiceAccount, { verb, resource, subresource, namespace, name }: Access): string {
  const what = `${resource.plural}${resource.group && `.${resource.group}`}${subresource ? `/${subresource}` : ""}`;
  const where = namespace ? ` in namespace "${namespace}"` : resource.namespaced ? " in all namespaces" : "";
  return `service account ${account.namespace}/${account.name} may not ${verb} ${what}${name ? ` "${name}"` : ""}${where}`;
}

export const RBAC_HINT = "`reconcilium rbac MODULE` prints the roles that the plugin needs";
