// Reads managedFields. Servers add defaults and rewrite values, so a live object never equals what was applied; but
// whoever changes or removes a field takes it out of our field set, and that is what tells drift from defaulting.
import {
  isObject,
  type Json,
  jsonEqual,
  type JsonObject,
  member,
  parseJson,
  stringifyJson,
} from "../../../base/json.js";
import type { KubeObject } from "../../../kube/objects.js";
import { KEY_DEFAULTS } from "../../../kube/quirks.js";
import type { CachedObject } from "../../cache/cached-object.js";

/** fieldsV1: `f:name` is a field, `k:{…}` an item of a keyed list, `v:…` an item of a set, `.` the node itself. */
export type FieldSet = { [step: string]: FieldSet };

type Value = Json | undefined;

/** What this manager's last apply still holds. */
export function appliedFields(live: CachedObject, manager: string): FieldSet | undefined {
  const entries = live.managedFields;
  return entries?.find((entry) => entry.manager === manager && entry.operation === "Apply")?.fieldsV1 as FieldSet;
}

/** The part of an applied object that managedFields speak of. */
export function managedPart(object: KubeObject): JsonObject {
  const { apiVersion, kind, metadata, ...content } = object;
  const { name, namespace, uid, resourceVersion, ...rest } = metadata;
  return { ...content, metadata: rest };
}

export const steps = (fields: FieldSet): string[] => Object.keys(fields).filter((step) => step !== ".");

/** Servers may drop these, so that they read back as absent. */
export function isBlank(value: Value): boolean {
  if (value === null || value === undefined) return true;
  return Array.isArray(value) ? value.length === 0 : isObject(value) && Object.values(value).every(isBlank);
}

/** An empty map can mean something, as `emptyDir` does. One that a server drops still enters the field set. */
export function lacksEmptyMap(owned: FieldSet | undefined, wanted: Value, live: Value): boolean {
  if (!isObject(wanted)) return false;
  const keys = Object.keys(wanted).filter((key) => wanted[key] !== undefined);
  if (keys.length === 0) return !owned && (live === undefined || live === null);
  const atomic = owned !== undefined && steps(owned).length === 0 && live !== undefined;
  return !atomic && keys.some((key) => lacksEmptyMap(owned?.[`f:${key}`], wanted[key], member(live, key)));
}

/** Whether a `k:` or `v:` step names this list item. A key that the item lacks was defaulted. */
function namesItem(step: string, item: Json): boolean {
  const key = parseJson(step.slice(2));
  if (step.startsWith("v:") || !isObject(key)) return jsonEqual(key, item);
  return Object.entries(key).every(([name, value]) => jsonEqual(member(item, name) ?? value, value));
}

/**
 * Gives the step that names each item of a list, from the steps that are `known` for that list. An item that lacks a
 * key, which its schema has a default for, gets a step of `lenient` that no other item has.
 */
export function stepsOfItems(items: Json[], known: string[], lenient: string[]): string[] {
  const keys = known.map((step) => parseJson(step.slice(2)));
  // The server escapes more characters than we do.
  const spelled = new Map(keys.map((key, index) => [stringifyJson(key), known[index]!]));
  const names = known[0]?.startsWith("k:") && [...new Set(keys.flatMap((key) => Object.keys(key ?? {})))].sort();
  const keyOf = (item: Json): unknown =>
    names ? Object.fromEntries(names.map((name) => [name, member(item, name) ?? member(KEY_DEFAULTS, name)])) : item;
  const texts = items.map((item) => stringifyJson(keyOf(item)));
  const taken = new Set(texts.map((text) => spelled.get(text)));
  const free = lenient.filter((step) => !taken.has(step));
  return texts.map(
    (text, index) =>
      spelled.get(text) ?? free.find((step) => namesItem(step, items[index]!)) ?? `${names ? "k" : "v"}:${text}`,
  );
}

export function itemsByStep(list: Value, fields: FieldSet): Map<string, Json> {
  const items = Array.isArray(list) ? list : [];
  const known = items.length > 0 ? steps(fields) : [];
  return new Map(stepsOfItems(items, known, known).map((step, index) => [step, items[index]!]));
}

/** Whether `live` has every value of `wanted`. */
export function contains(live: Value, wanted: Value, owned?: FieldSet): boolean {
  if (live === undefined || live === null) return isBlank(wanted) || (owned !== undefined && !wanted);
  if (isObject(wanted)) {
    const has = (key: string): boolean => contains(member(live, key), wanted[key], owned?.[`f:${key}`]);
    return isObject(live) && Object.keys(wanted).every((key) => wanted[key] === undefined || has(key));
  }
  if (!Array.isArray(wanted) || !Array.isArray(live) || !owned || steps(owned).length === 0) {
    return jsonEqual(live, wanted);
  }
  const counterparts = itemsByStep(live, owned);
  return [...itemsByStep(wanted, owned)].every(
    ([step, item]) => step in owned && contains(counterparts.get(step), item, owned[step]),
  );
}

/** The fields of `owned` that an apply of `wanted` would give up. */
export function droppedFields(owned: FieldSet | undefined, wanted: Value): FieldSet | undefined {
  let dropped: FieldSet | undefined;
  const items = owned && Array.isArray(wanted) ? itemsByStep(wanted, owned) : undefined;
  for (const step of steps(owned ?? {})) {
    const kept = step.startsWith("f:") ? member(wanted, step.slice(2)) : items?.get(step);
    const lost = kept === undefined ? owned![step] : droppedFields(owned![step], kept);
    if (lost) (dropped ??= {})[step] = lost;
  }
  return dropped;
}

/** Whether an apply of `wanted`, by the manager that holds `owned`, would change anything. */
export function applyWouldChange(owned: FieldSet | undefined, wanted: JsonObject, live: JsonObject): boolean {
  return (
    !contains(live, wanted, owned) || lacksEmptyMap(owned, wanted, live) || droppedFields(owned, wanted) !== undefined
  );
}

/** `fields` less `taken`, or undefined when nothing is left. A list item that is taken goes whole. */
export function withoutFields(fields: FieldSet, taken: FieldSet): FieldSet | undefined {
  const rest: FieldSet = {};
  for (const [step, inner] of Object.entries(fields)) {
    const lost = step === "." ? undefined : taken[step];
    const whole = lost && step.startsWith("k:") && "." in lost && "." in inner;
    // To give up an empty map is not to give up what others have put in it.
    const spared = !lost || (steps(lost).length === 0) !== (steps(inner).length === 0);
    const left = spared ? inner : whole ? undefined : withoutFields(inner, lost);
    if (left) rest[step] = left;
  }
  return steps(rest).length > 0 ? rest : undefined;
}
