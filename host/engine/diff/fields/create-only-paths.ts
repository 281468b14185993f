// The child option `createOnlyPaths`: fields that are set at creation, and afterwards neither enforced nor removed.
import { isObject, type Json, jsonEqual, type JsonObject, member, stringifyJson } from "../../../base/json.js";
import type { KubeObject } from "../../../kube/objects.js";
import { parseIndexedPath, passes, type Path } from "../../../kube/paths.js";
import type { PlannedChild } from "../../model/abi.js";
import { isSecret } from "../../model/scopes.js";
import { digest } from "../../ownership/marks.js";
import { type Printed, withMetadata } from "../content.js";
import { LiveField, rewrite, withMember } from "./live-field.js";
import { steps } from "./managed-fields.js";

type Value = Json | undefined;

function pathsOf({ object, createOnlyPaths = [] }: PlannedChild): Path[] {
  return createOnlyPaths.map((text) => {
    const path = parseIndexedPath(text);
    // `stringData` has been folded into `data`.
    const folded = isSecret(object) && jsonEqual(path[0], { type: "key", key: "stringData" });
    return folded ? [{ type: "key", key: "data" }, ...path.slice(1)] : path;
  });
}

/** Those of these keys of a Secret's data that are only set at creation. */
export function createOnlyAmong(keys: string[], child: PlannedChild): string[] {
  const paths = keys.length > 0 ? pathsOf(child) : [];
  const covers = (path: Path, key: string): boolean =>
    ["data", key].every((name, index) => path[index]?.type !== "key" || path[index].key === name);
  return keys.filter((key) => paths.some((path) => covers(path, key)));
}

/** What a child's mark records of its content. A value that would not be applied does not count. */
export function contentHash(child: PlannedChild, printed: Printed): string {
  if (!child.createOnlyPaths?.length) return digest(withMetadata(printed, child.object.metadata));
  const enforced = pathsOf(child).reduce<Json>(
    (object, path) => rewrite(object, LiveField.MISSING, path, () => undefined)!,
    child.object,
  );
  return digest(stringifyJson([enforced, child.createOnlyPaths]));
}

/** An apply replaces such a value whole, so whatever is to stay in it must be sent. */
const isReplacedWhole = (field: LiveField): boolean =>
  Array.isArray(field.value) ? !field.granular : field.atomic && field.parent !== undefined;

/** As much of the live value as an apply must repeat for none of it to be removed. */
function heldPart(live: LiveField): Value {
  const { ours, value } = live;
  if (!ours) return undefined;
  if (steps(ours).length === 0) return live.granular ? undefined : value;
  if (Array.isArray(value))
    return live
      .parts()
      .map(heldPart)
      .filter((item) => item !== undefined);
  if (!isObject(value)) return value;
  const entries = Object.keys(value).map((key) => [key, heldPart(live.member(key))] as const);
  return Object.fromEntries(entries.filter(([, part]) => part !== undefined));
}

function withLiveItems(planned: Json[], live: LiveField, [step, ...rest]: Path, inAtomic: boolean): Json[] {
  const counterparts = live.counterparts(planned);
  const kept = planned.map((item, index) => {
    const counterpart = counterparts[index]!;
    // An item that the object has yet to get is created as planned.
    const isNew = counterpart.value === undefined && rest.length > 0;
    return isNew || !passes(step!, item, index) ? item : withLiveValuesAt(item, counterpart, rest, inAtomic);
  });
  const unplanned = rest.length > 0 ? [] : live.itemsBeside(counterparts).filter(({ value }) => passes(step!, value!));
  const carried = unplanned.map((item) => withLiveValuesAt(undefined, item, rest, inAtomic));
  return [...kept, ...carried].filter((item) => item !== undefined);
}

function withLiveMembers(planned: JsonObject, live: LiveField, [step, ...rest]: Path, inAtomic: boolean): JsonObject {
  const all = (): string[] => Object.keys({ ...planned, ...(isObject(live.value) && live.value) });
  let result = planned;
  for (const key of step!.type === "key" ? [step!.key] : step!.type === "all" ? all() : []) {
    const value = withLiveValuesAt(member(planned, key), live.member(key), rest, inAtomic);
    if (value !== member(planned, key)) result = withMember(result, key, value);
  }
  return result;
}

function withLiveValuesAt(planned: Value, live: LiveField, path: Path, inAtomic: boolean): Value {
  if (path.length === 0) return inAtomic ? live.value : heldPart(live);
  if (planned === undefined && !inAtomic && !live.ours) return undefined;
  const whole = inAtomic || isReplacedWhole(live);
  const before = planned ?? (Array.isArray(live.value) ? [] : {});
  if (typeof before !== "object") return planned;
  const after = Array.isArray(before)
    ? withLiveItems(before, live, path, whole)
    : withLiveMembers(before, live, path, whole);
  if (jsonEqual(after, before)) return planned;
  // Sent empty, a map that the live object lacks would be made.
  return Object.keys(after).length === 0 && live.value === undefined ? undefined : after;
}

/** `object` for an update: at the child's create-only paths it has what we hold of the live object, and no more. */
export function withLiveValues(child: PlannedChild, object: KubeObject, live: LiveField): KubeObject {
  if (!child.createOnlyPaths?.length) return object;
  const result = pathsOf(child).reduce((it, path) => withLiveValuesAt(it, live, path, false) as KubeObject, object);
  const { apiVersion, kind, metadata } = object;
  return {
    ...result,
    apiVersion,
    kind,
    metadata: { ...result.metadata, name: metadata.name, namespace: metadata.namespace },
  };
}
