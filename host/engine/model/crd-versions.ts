// Without its conversion a version loses fields, and without its hooks an object misses its defaults. So the host
// switches a CRD's versions off while those are missing, and notes on the CRD which ones to serve again.
import type { JsonObject } from "../../base/json.js";
import type { KubeObject } from "../../kube/objects.js";

export const UNSERVED_ANNOTATION = "reconcilium.dev/unserved-versions";

export type CrdVersion = JsonObject & { name: string; served: boolean; storage: boolean };

export const versionsOf = (crd: KubeObject): CrdVersion[] => (crd.spec as { versions: CrdVersion[] }).versions;

export const unservedIn = ({ metadata }: KubeObject): string[] =>
  metadata.annotations?.[UNSERVED_ANNOTATION]?.split(",") ?? [];

export function withServed(crd: KubeObject, names: string[], served: boolean): CrdVersion[] {
  return versionsOf(crd).map((version) => (names.includes(version.name) ? { ...version, served } : version));
}
