// An inventory is stored in users' clusters, in the record ConfigMap. Keys may be added; anything else needs a migration.
import { member } from "../../base/json.js";
import * as shape from "../../base/shape.js";
import type { Reconciler, Scope, ServiceAccount } from "../model/plugin.js";
import type { KindRef } from "../model/scopes.js";
import type { OldInventory } from "../ownership/migrations.js";
import { type ConfigMapFormat, decodeRecord, openRecord, VERSION_1 } from "./config-map-store.js";

export type FinalizerUse = Pick<Scope, "cluster" | "apiVersion" | "kind" | "namespace" | "name"> & {
  finalizer: string;
};

export interface InventoryContent extends OldInventory {
  version: 1;
  /** The account that releases the finalizers, once the Plugin is no longer there to say. */
  serviceAccount?: ServiceAccount;
  finalizers: FinalizerUse[];
  /** The kinds of children made under a wildcard scope. */
  kinds: KindRef[];
  /** `sent`: how many deletes were sent in each second since the epoch. */
  deletions?: OldInventory["deletions"] & { sent: Record<string, number> };
}

const DATA_KEY = "record.json";

export function finalizerUse({ for: scope, finalizer }: Reconciler): FinalizerUse | undefined {
  const { cluster, apiVersion, kind, namespace, name } = scope;
  return finalizer === undefined ? undefined : { cluster, apiVersion, kind, namespace, name, finalizer };
}

const { count, listOf, mapOf, text } = shape;

const kind = { apiVersion: text, kind: text };
const content = openRecord(
  {
    version: VERSION_1,
    finalizers: listOf(openRecord({ ...kind, finalizer: text }, { cluster: text, namespace: text, name: text })),
    kinds: listOf(openRecord(kind, { cluster: text })),
  },
  {
    serviceAccount: openRecord({ namespace: text, name: text }),
    owners: mapOf(listOf(text)),
    retained: mapOf((value, place) => typeof value === "boolean" || listOf(text)(value, place)),
    deletions: openRecord({ sent: mapOf(count) }, { holds: listOf(openRecord({ limit: count })) }),
  },
);

export const INVENTORY_FORMAT: ConfigMapFormat<InventoryContent> = {
  empty: { version: 1, finalizers: [], kinds: [] },
  decode: ({ data }) => decodeRecord(DATA_KEY, () => String(member(data, DATA_KEY)), content),
  encode: (content) => ({ data: { [DATA_KEY]: JSON.stringify(content) } }),
};
