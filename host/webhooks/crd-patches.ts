// The merge patches that point a CRD at a host, and away from it.
import { type JsonObject, member } from "../base/json.js";
import { UNSERVED_ANNOTATION, unservedIn, versionsOf, withServed } from "../engine/model/crd-versions.js";
import type { KubeObject } from "../kube/objects.js";
import { type ClientConfig, routeIn } from "./address.js";
import { CONVERTER_ANNOTATION, HOST_LABEL } from "./names.js";

export type CrdPatch = { metadata: JsonObject; spec?: JsonObject };

/** Undefined under the strategy `None`. */
export function clientConfigOf(crd: KubeObject): ClientConfig | undefined {
  return (crd.spec as { conversion?: { webhook?: { clientConfig?: ClientConfig } } }).conversion?.webhook?.clientConfig;
}

/** Given the whole CRD as `serving`, it also serves the versions that a host has switched off. */
export function registering(
  namespace: string,
  converter: string,
  { url, service, caBundle }: ClientConfig,
  serving?: KubeObject,
): CrdPatch {
  const clientConfig = { url: url ?? null, service: service ?? null, caBundle: caBundle ?? null };
  return {
    metadata: {
      labels: { [HOST_LABEL]: namespace },
      annotations: { [CONVERTER_ANNOTATION]: converter, [UNSERVED_ANNOTATION]: serving && null },
    },
    spec: {
      conversion: { strategy: "Webhook", webhook: { clientConfig, conversionReviewVersions: ["v1"] } },
      versions: serving && withServed(serving, unservedIn(serving), true),
    },
  };
}

/** The versions that can be reached only through a conversion. */
const convertedVersions = (crd: KubeObject): string[] =>
  versionsOf(crd).flatMap(({ name, served, storage }) => (served && !storage ? name : []));

function olderStoredVersions(crd: KubeObject): string[] {
  const stored = (member(crd.status, "storedVersions") ?? []) as string[];
  return stored.filter((name) => name !== versionsOf(crd).find(({ storage }) => storage)?.name);
}

/** Whether `unregistering` has done all that it can for now. */
export const awaitsMigration = (crd: KubeObject): boolean =>
  routeIn(clientConfigOf(crd)) !== undefined &&
  olderStoredVersions(crd).length > 0 &&
  convertedVersions(crd).length === 0;

/**
 * Leaves only the storage version served. Where objects may be stored in another, the webhook stays and fails for
 * them: read without it, they would lose fields at their next write. One that someone else has put there is left alone.
 */
export function unregistering(crd: KubeObject): CrdPatch {
  const [labels, annotations] = [{ [HOST_LABEL]: null }, { [CONVERTER_ANNOTATION]: null }];
  if (!routeIn(clientConfigOf(crd))) return { metadata: { labels, annotations } };
  const names = [...new Set([...unservedIn(crd), ...convertedVersions(crd)])];
  const [note, versions] = [{ [UNSERVED_ANNOTATION]: names.join() || null }, withServed(crd, names, false)];
  if (olderStoredVersions(crd).length > 0) return { metadata: { annotations: note }, spec: { versions } };
  return {
    metadata: { labels, annotations: { ...annotations, ...note } },
    spec: { versions, conversion: { strategy: "None", webhook: null } },
  };
}

/** What `unregistering` means for its users. */
export function effectOfUnregistering(crd: KubeObject): string {
  if (!routeIn(clientConfigOf(crd))) return "its conversion has been changed by someone else, and stays as it is";
  const older = olderStoredVersions(crd).join(" or ");
  const effect = "only its storage version is served until a plugin converts it again";
  if (!older) return effect;
  return (
    `${effect}; objects may still be stored as ${older}, and those cannot be read meanwhile; ` +
    "if all have been migrated, say so in the CRD's status.storedVersions"
  );
}
