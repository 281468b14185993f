import { type Json, stringifyJson } from "../../base/json.js";
import { objectKey } from "../../kube/objects.js";
import { parsePath, valuesAt } from "../../kube/paths.js";
import { CachedObject } from "./cached-object.js";
import { FieldPaths } from "./field-paths.js";
import { holds, type ObjectView } from "./partial-object.js";

/**
 * Gives an object's keys in one index. The same keys index the cache and its readers, so that a query finds its
 * objects, and a change finds its readers, without looking at the rest.
 */
export interface Indexer {
  name: string;
  keysOf(object: ObjectView): string[];
  /** The fields that `keysOf` looks at. An object that is held without them has the key UNKNOWN. */
  needs?: FieldPaths;
}

/** It is not JSON, so it is no value's key. */
export const UNKNOWN = "?";

export const EVERYTHING: Indexer = { name: "everything", keysOf: () => [""] };
export const BY_KEY: Indexer = { name: "key", keysOf: ({ namespace, name }) => [objectKey(namespace, name)] };
export const BY_NAME: Indexer = { name: "name", keysOf: ({ name }) => [name] };
export const BY_OWNER: Indexer = { name: "owner", keysOf: ({ owners }) => owners.map(({ id }) => id) };

export const MARKED: Indexer = {
  name: "marked",
  keysOf: (it) => (it.marks.length > 0 || (it instanceof CachedObject && it.releasedBy) ? [it.namespace] : []),
};

export function byLabel(key: string): Indexer {
  return {
    name: `label ${key}`,
    keysOf: ({ labels }) => (labels && Object.hasOwn(labels, key) ? [labels[key]!] : []),
  };
}

export function byLabelPresence(key: string): Indexer {
  return { name: `has ${key}`, keysOf: ({ labels }) => (labels && Object.hasOwn(labels, key) ? [""] : []) };
}

export function isScalar(value: Json | undefined): boolean {
  return typeof value !== "object" || value === null;
}

export function byValue(pathText: string): Indexer {
  const path = parsePath(pathText);
  const needs = FieldPaths.of([pathText]);
  const keysOf = (view: ObjectView): string[] => {
    if (!holds(view, needs)) return [UNKNOWN];
    const values = valuesAt(view.object, path).filter(isScalar);
    return [...new Set(values.map((value) => stringifyJson(value)))];
  };
  return { name: `value ${pathText}`, keysOf, needs };
}

export function perNamespace({ name, keysOf, needs }: Indexer): Indexer {
  return {
    name: `namespace and ${name}`,
    keysOf: (cached) => keysOf(cached).map((key) => `${cached.namespace}/${key}`),
    needs,
  };
}
