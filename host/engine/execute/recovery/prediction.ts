// What an apply would make of an object. managedFields stand in for the schema, so the server must confirm it.
import { isObject, type Json, type JsonObject, member } from "../../../base/json.js";
import type { LiveField } from "../../diff/fields/live-field.js";
import { steps } from "../../diff/fields/managed-fields.js";

type Value = Json | undefined;

const mergesByKey = (live: LiveField, planned: Value): boolean =>
  Array.isArray(live.value) && Array.isArray(planned ?? []) && live.granular;
const mergesByField = (live: LiveField, planned: Value): boolean =>
  isObject(live.value) && isObject(planned ?? {}) && !live.atomic;

/** A field stays while others hold anything in it; a list item, only while they hold the item itself. */
function isGivenUp({ ours, others, parent }: LiveField): boolean {
  const isItem = Array.isArray(parent?.value);
  return ours !== undefined && !others.some(({ fields }) => !isItem || "." in fields || steps(fields).length === 0);
}

/** The parts of a value that the apply merges, each with what is planned for it. */
function partsOf(live: LiveField, planned: Value): { key: string; live: LiveField; planned: Value }[] {
  if (mergesByKey(live, planned)) {
    const items = (planned ?? []) as Json[];
    const counterparts = live.counterparts(items);
    const all = [...counterparts, ...live.itemsBeside(counterparts)];
    return all.map((item, index) => ({ key: "", live: item, planned: items[index] }));
  }
  const keys = Object.keys({ ...(live.value as JsonObject), ...(planned as JsonObject) });
  return keys.map((key) => ({ key, live: live.member(key), planned: member(planned, key) }));
}

/** The outcome of applying `planned`, less the fields in `removed`. */
export function predict(live: LiveField, planned: Json, removed: LiveField[]): Json {
  const idOf = (path: string[]): string => path.join("\n");
  const gone = new Set(removed.map(({ path }) => idOf(path)));
  const above = new Set(removed.flatMap(({ path }) => path.map((_, depth) => idOf(path.slice(0, depth)))));
  const outcome = (field: LiveField, wanted: Value): Value => {
    if (wanted === undefined) {
      const id = idOf(field.path);
      if (gone.has(id) || isGivenUp(field)) return undefined;
      if (!field.ours && !above.has(id)) return field.value;
    }
    const isList = mergesByKey(field, wanted);
    if (!isList && !mergesByField(field, wanted)) return wanted === undefined ? field.value : wanted;
    const parts = partsOf(field, wanted).map((part) => [part.key, outcome(part.live, part.planned)] as const);
    const kept = parts.filter(([, value]) => value !== undefined);
    return isList ? kept.map(([, item]) => item!) : Object.fromEntries(kept);
  };
  return outcome(live, planned)!;
}

/** What the apply would leave in `live` without asking for it: others' fields, and the server's. */
export function leftovers(live: LiveField, planned: Value): LiveField[] {
  if (!mergesByKey(live, planned) && !mergesByField(live, planned)) return [];
  return partsOf(live, planned).flatMap((part) => {
    if (part.planned !== undefined) return leftovers(part.live, part.planned);
    if (part.live.value === undefined || isGivenUp(part.live)) return [];
    return mergesByKey(part.live, undefined) ? leftovers(part.live, undefined) : [part.live];
  });
}
