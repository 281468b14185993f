import { jsonEqual, member } from "../../base/json.js";
import type { Endpoint } from "../../engine/model/http.js";
import { scopesOf } from "../../engine/model/plugin.js";
import { LoadError } from "../load-error.js";
import { fingerprintOf, type Loaded, type Loader } from "../loader.js";
import type { Grants } from "../spec.js";
import type { LastGoodStore, PluginVersion } from "./store.js";

/** Another selector may match fewer Pods, and RBAC cannot say so in its place. */
function isStillGranted({ name, pods }: Endpoint, endpoints: object): boolean {
  if (!pods) return Object.hasOwn(endpoints, name);
  const now = member(member(endpoints, name), "pods");
  const selector = member(now, "labelSelector");
  return member(now, "namespace") === pods.namespace && (!selector || selector === pods.labelSelector);
}

/** These grants have no RBAC of the plugin's own to revoke, so the last good version may not outlive them. */
export function usesWithdrawnGrant(
  { definition }: Loaded,
  { clusters = [], endpoints = {}, admission }: Grants,
): boolean {
  return (
    scopesOf(definition).some(({ cluster }) => cluster !== undefined && !clusters.includes(cluster)) ||
    (definition.endpoints ?? []).some((endpoint) => !isStillGranted(endpoint, endpoints)) ||
    (definition.admission !== undefined && admission === undefined)
  );
}

/** `mode: Warn` is how an operator stops a rule that does harm, so it must work whatever else is wrong with the spec. */
function underAdmission(version: PluginVersion, { admission }: Grants): PluginVersion {
  if (!version.spec.admission || typeof admission !== "object") return version;
  return { ...version, spec: { ...version.spec, admission } };
}

/**
 * Loads the last good version as the present spec's `grants` allow it, unless that is the one `running`. A replica that
 * only follows the store may have missed a version, so there the stored one comes first.
 * It rejects where there is one that cannot be had.
 */
export async function loadLastGood(
  name: string,
  grants: Grants,
  { loader, lastGood }: { loader: Loader; lastGood?: LastGoodStore },
  { running, signal }: { running?: Loaded; signal?: AbortSignal },
): Promise<Loaded | undefined> {
  if (grants.suspend) return undefined;
  const stored = !running || lastGood?.isWriter() === false ? await lastGood?.read(name, signal) : undefined;
  const found = stored ?? running?.version;
  const version = found && underAdmission(found, grants);
  if (!version || fingerprintOf(version) === running?.fingerprint) return undefined;
  // The old account is no longer granted, and the new one was not granted to this module.
  if (stored && !jsonEqual(version.spec.serviceAccount, grants.serviceAccount)) {
    throw new LoadError("InvalidSpec", "it ran as another service account");
  }
  const loaded = await (await loader.refetch(version, signal)).load();
  if (stored?.hasHoldRecord) loaded.version.hasHoldRecord = true;
  if (!signal?.aborted && !usesWithdrawnGrant(loaded, grants)) return loaded;
  loaded.definition.guest.unload();
  return undefined;
}
