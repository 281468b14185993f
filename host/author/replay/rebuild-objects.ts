// Rebuilds objects from what a call saw of them. A reply may hold only some fields, and not those that matched it.
import { isObject, member, setMember, type Json, type JsonObject } from "../../base/json.js";
import type { ObjectQuery, ObjectRef } from "../../engine/model/abi.js";
import type { Scope } from "../../engine/model/plugin.js";
import type { KubeObject } from "../../kube/objects.js";
import { applyMergePatch } from "../../kube/patches.js";
import { parsePath, valuesAt, type Path } from "../../kube/paths.js";
import { parseFieldSelector, parseLabelSelector } from "../../kube/selectors.js";

export interface Observation {
  cluster?: string;
  object: KubeObject;
  /** The scope and the queries that it is known to match. */
  matched: (Scope | ObjectQuery)[];
}

export function refOf({ cluster, object: { apiVersion, kind, metadata } }: Omit<Observation, "matched">): ObjectRef {
  return { cluster, apiVersion, kind, namespace: metadata.namespace, name: metadata.name };
}

/** `root`, with `value` added at `path`. */
function withValueAt(root: Json | undefined, [step, ...rest]: Path, value: Json): Json {
  if (!step) return value;
  if (step.type === "key") {
    const object: JsonObject = isObject(root) ? { ...root } : {};
    setMember(object, step.key, withValueAt(member(root, step.key), rest, value));
    return object;
  }
  const item = step.type === "filter" ? withValueAt(undefined, step.field, step.equals) : undefined;
  return [...(Array.isArray(root) ? root : []), withValueAt(item, rest, value)];
}

function requiredBy(match: Scope | ObjectQuery): [Path, Json][] {
  const labels = parseLabelSelector(match.labelSelector ?? "").filter(
    ({ operator }) => operator === "In" || operator === "Exists",
  );
  const fields = parseFieldSelector(("fieldSelector" in match && match.fieldSelector) || "").filter(
    ({ equal }) => equal,
  );
  const where = Object.entries(("where" in match && match.where) || {});
  const labelPath = (key: string): Path => [...parsePath(".metadata.labels"), { type: "key", key }];
  return [
    ...where.map(([path, value]): [Path, Json] => [parsePath(path), value!]),
    ...labels.map(({ key, values }): [Path, Json] => [labelPath(key), values[0] ?? ""]),
    ...fields.map(({ field, value }): [Path, Json] => [parsePath(`.${field}`), value]),
  ];
}

/** One object out of all its observations, with whatever it needs to match their selectors again. */
export function rebuild(observations: Observation[]): KubeObject {
  let object = observations.reduce<Json>((merged, observation) => applyMergePatch(merged, observation.object), {});
  for (const [path, value] of observations.flatMap(({ matched }) => matched.flatMap(requiredBy))) {
    if (valuesAt(object, path).length === 0) object = withValueAt(object, path, value);
  }
  return object as KubeObject;
}
