// An inventory is stored in users' clusters, in the record ConfigMap. Keys may be added; anything else needs a migration.
import { Failure, InputError } from "../../base/errors.js";
import { isObject, member, parseJson } from "../../base/json.js";
import * as shape from "../../base/shape.js";
import type { HeldDeletions, Reconciler, Scope, ServiceAccount } from "../model/plugin.js";
import type { KindRef } from "../model/scopes.js";
import type { StoredNotes } from "../ownership/migrations.js";
import type { ConfigMapData, ConfigMapFormat } from "./config-map-store.js";

export type FinalizerUse = Pick<Scope, "cluster" | "apiVersion" | "kind" | "namespace" | "name"> & {
  finalizer: string;
};

/** One replica's held deletes. Whichever replica is assigned `shardKey` keeps it up to date. */
export type StoredHold = HeldDeletions & { limit: number; shardKey: string };

export interface DeletionLog {
  /** How many deletes were sent in each second since the epoch. */
  sent: Record<string, number>;
  holds: StoredHold[];
}

export interface InventoryContent extends StoredNotes {
  version: 1;
  /** The account that releases the finalizers, once the Plugin is no longer there to say. */
  serviceAccount?: ServiceAccount;
  finalizers: FinalizerUse[];
  /** The kinds of children made under a wildcard scope. */
  kinds: KindRef[];
  deletions?: DeletionLog;
}

const DATA_KEY = "record.json";

export function finalizerUse({ for: scope, finalizer }: Reconciler): FinalizerUse | undefined {
  const { cluster, apiVersion, kind, namespace, name } = scope;
  return finalizer === undefined ? undefined : { cluster, apiVersion, kind, namespace, name, finalizer };
}

const { count, listOf, mapOf, text } = shape;
type Shapes = Record<string, shape.Shape<unknown>>;

/** Keys that it does not know are let be: a later release may have written them. */
function withKeys(required: Shapes, optional: Shapes = {}): shape.Shape<unknown> {
  const known = shape.record(required, optional);
  const isKnown = ([key]: [string, unknown]): boolean => Object.hasOwn(required, key) || Object.hasOwn(optional, key);
  return (value, place) =>
    known(isObject(value) ? Object.fromEntries(Object.entries(value).filter(isKnown)) : value, place);
}

const kind = { apiVersion: text, kind: text };
const hold = withKeys({ token: text, deletions: count, examples: listOf(text), limit: count, shardKey: text });
const content = withKeys(
  {
    version: (value, place) => value === 1 || place.refuse("expected 1"),
    finalizers: listOf(withKeys({ ...kind, finalizer: text }, { cluster: text, namespace: text, name: text })),
    kinds: listOf(withKeys(kind, { cluster: text })),
  },
  {
    serviceAccount: withKeys({ namespace: text, name: text }),
    owners: mapOf(listOf(text)),
    deletions: withKeys({ sent: mapOf(count), holds: listOf(hold) }),
  },
);

/** Anyone who may edit the ConfigMap can put anything in it, so all of it is checked. */
function decode({ data }: ConfigMapData): InventoryContent {
  try {
    const value = parseJson(String(member(data, DATA_KEY)));
    content(value, shape.NOWHERE);
    return value as unknown as InventoryContent;
  } catch (error) {
    const detail = error instanceof InputError ? error.message : "it is not JSON";
    throw new Failure(`its key ${DATA_KEY} does not hold a record of version 1: ${detail}`);
  }
}

export const INVENTORY_FORMAT: ConfigMapFormat<InventoryContent> = {
  empty: { version: 1, finalizers: [], kinds: [] },
  decode,
  encode: (content) => ({ data: { [DATA_KEY]: JSON.stringify(content) } }),
};
