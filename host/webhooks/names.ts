// The names under which a host registers its webhooks. They are stored in clusters, so they cannot change.
import { createHmac } from "node:crypto";
import type { HookName } from "../engine/model/hooks.js";

/** On all that a host registers or stores. Its value is the host's namespace. */
export const HOST_LABEL = "reconcilium.dev/webhooks";
/** On a CRD: `CATALOG/PLUGIN`. An operator sets it to `PLUGIN` to take the CRD from another webhook. */
export const CONVERTER_ANNOTATION = "reconcilium.dev/converted-by";
export const FIELD_MANAGER = "reconcilium-webhooks";

// A host that runs the cluster's Plugins has the plain names, which are the ones that the chart grants.
const suffixOf = (catalog: string): string => (catalog === "cluster" ? "" : `.${catalog}`);

export const configurationName = (namespace: string, catalog: string): string =>
  `reconcilium.${namespace}${suffixOf(catalog)}`;

export const secretName = (catalog: string): string => `reconcilium-webhooks${suffixOf(catalog)}`;

export const webhookName = ({ plugin, hook }: HookName, ...more: string[]): string =>
  [hook, plugin, ...more, "reconcilium.dev"].join(".");

export function parseWebhookName(name: string): HookName | undefined {
  const [, hook, plugin] = /^([^.]+)\.(.+)\.reconcilium\.dev$/.exec(name) ?? [];
  return hook && plugin ? { plugin, hook } : undefined;
}

/** Without a hook, it is for the plugin's conversions. */
export type Route = { plugin: string; hook?: string };

export const nameOfRoute = ({ plugin, hook }: Route): string =>
  hook === undefined ? `/convert/${plugin}` : `/admit/${plugin}/${hook}`;

/** Each path has a token of its own, so that whoever may read a CRD does not learn how to call an admission hook. */
export function pathOfRoute(route: Route, key: string): string {
  const name = nameOfRoute(route);
  return `${name}/${createHmac("sha256", key).update(name).digest("hex").slice(0, 32)}`;
}

/** Finds the route at the end of a path or URL, and does not check its token. */
export function parseRoute(text: string): { route: Route; path: string } | undefined {
  const found = /\/(?:admit\/([-a-z0-9.]+)\/([-a-z0-9]+)|convert\/([-a-z0-9.]+))\/[0-9a-f]{32}$/.exec(text);
  return found ? { route: { plugin: found[1] ?? found[3]!, hook: found[2] }, path: found[0] } : undefined;
}
