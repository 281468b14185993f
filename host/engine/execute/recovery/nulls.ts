// A CRD's schema refuses null in an apply, though other writes have theirs pruned. Worse, the server itself makes null
// of a map or keyed list when an apply takes its last entry. Both are worked around only once the server has objected.
import { isObject, type Json, jsonEqual, member, parseJson } from "../../../base/json.js";
import type { KubeObject } from "../../../kube/objects.js";
import type { CachedObject } from "../../cache/cached-object.js";
import type { Write } from "../../diff/change-set.js";
import { appliedFields, type FieldSet, itemsByStep, steps, stepsOfItems } from "../../diff/fields/managed-fields.js";
import { patchTowards } from "../../diff/patches.js";
import { invalidFields } from "../../model/api-errors.js";
import type { Refused, Remedy } from "./remedy.js";

/** The fields that were refused for being null, if nothing else was wrong. List positions are left out. */
function refusedNulls(error: unknown): string[] {
  const faults = invalidFields(error);
  const onlyNulls = faults.every(({ message = "" }) =>
    /must be of type [\w,]+: "null"|value: "?null"?: supp/.test(message),
  );
  return onlyNulls ? faults.map(({ field = "" }) => field.replace(/\[\d+\]/g, "[]")) : [];
}

/** A null elsewhere may be allowed, and so must arrive. */
function withoutNulls(value: Json, refused: string[], path = ""): Json {
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, refused, `${path}[]`));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, inner]) => {
    const field = path ? `${path}.${key}` : key;
    if (inner === undefined || (inner === null && refused.includes(field))) return [];
    return [[key, withoutNulls(inner, refused, field)] as const];
  });
  return Object.fromEntries(entries);
}

/** `live` less what we own, no longer want, and share with nobody. `keys` name a list item, and so stay. */
function withoutGivenUp(live: Json, wanted: Json | undefined, ours: FieldSet, others: FieldSet[], keys?: Json): Json {
  const remainder = (step: string | undefined, value: Json, stillWanted: Json | undefined): Json[] => {
    if (!step || !Object.hasOwn(ours, step)) return [value];
    const sharers = others.flatMap((fields) => fields[step] ?? []);
    if (stillWanted === undefined && sharers.length === 0) return [];
    const itemKeys = step.startsWith("k:") ? parseJson(step.slice(2)) : undefined;
    return [withoutGivenUp(value, stillWanted, ours[step]!, sharers, itemKeys)];
  };
  if (Array.isArray(live)) {
    const stillWanted = itemsByStep(wanted, ours);
    return stepsOfItems(live, steps(ours), steps(ours)).flatMap((step, index) =>
      remainder(step, live[index]!, stillWanted.get(step)),
    );
  }
  if (!isObject(live)) return live;
  const entries = Object.entries(live).flatMap(([key, value]) => {
    const step = member(keys, key) === undefined ? `f:${key}` : undefined;
    return remainder(step, value!, member(wanted, key)).map((left) => [key, left] as const);
  });
  return Object.fromEntries(entries);
}

/** A patch that removes what this apply would, and leaves emptied maps and lists empty. */
function removalsOf({ action, manager, subresource, body }: Write, live: CachedObject): Write | undefined {
  const { "f:metadata": _, ...ours } = appliedFields(live, manager!) ?? {};
  const entries = live.managedFields ?? [];
  const others = entries.filter((entry) => entry.manager !== manager || entry.operation !== "Apply");
  const theirs = others.map(({ fieldsV1 = {} }) => fieldsV1 as FieldSet);
  const after = withoutGivenUp(live.object, body as KubeObject, ours, theirs) as KubeObject;
  if (jsonEqual(after, live.object)) return undefined;
  return { action, type: "json", manager, subresource, body: patchTowards(after, live.object, live.bookkeeping()) };
}

export function avoidNulls({ write, live, error }: Refused): Remedy | undefined {
  const refused = refusedNulls(error);
  if (refused.length === 0) return undefined;
  const body = withoutNulls(write.body as KubeObject, refused);
  if (!jsonEqual(body, write.body)) return { retry: { ...write, body } };
  const removals = live && removalsOf(write, live);
  return removals && { first: removals, retry: write, inOne: removals };
}
