// Whether anyone has changed what was last applied to a child.
import { isObject, type Json, jsonEqual, member } from "../../../base/json.js";
import type { KubeObject } from "../../../kube/objects.js";
import { quirksOf } from "../../../kube/quirks.js";
import type { CachedObject } from "../../cache/cached-object.js";
import { LiveField, mapsAt, rewrite } from "./live-field.js";
import { contains, isBlank, lacksEmptyMap, managedPart, steps } from "./managed-fields.js";

type Value = Json | undefined;

const isEmpty = (value: Value): boolean =>
  value === undefined || value === null || (typeof value === "object" && Object.keys(value).length === 0);

/** An empty atomic list or map is a value like any other: `ingress: []` admits nobody. */
function wasFilled(live: LiveField, wanted: Value): boolean {
  if (wanted === undefined || wanted === null || isEmpty(live.value)) return false;
  return (
    live.atomic || (isObject(wanted) && Object.keys(wanted).some((key) => wasFilled(live.member(key), wanted[key])))
  );
}

/** Whether each wanted field is gone, or has another manager. Within an atomic map, no field has one. */
function allTaken(live: LiveField, wanted: Value): boolean {
  if (isEmpty(live.value) || isBlank(wanted)) return true;
  if (!isObject(wanted)) return live.others.length > 0;
  return Object.keys(wanted).every((key) => allTaken(live.member(key), wanted[key]));
}

function stillOwned(live: LiveField, wanted: Value): boolean {
  const { ours, value } = live;
  if (!ours) return isBlank(wanted) && !lacksEmptyMap(ours, wanted, value) && !wasFilled(live, wanted);
  // An atomic map, whose values the server may have rewritten, looks like a map whose fields were all taken.
  if (steps(ours).length === 0) return !isObject(wanted) || contains(value, wanted) || !allTaken(live, wanted);
  if (Array.isArray(wanted)) return live.counterparts(wanted).every((item, index) => stillOwned(item, wanted[index]));
  return !isObject(wanted) || Object.keys(wanted).every((key) => stillOwned(live.member(key), wanted[key]));
}

/** Whether the named items that both lists have are in another order. */
function isReordered(left: Value, right: Value): boolean {
  const [these, those] = [left, right].map(
    (list) => new Set(Array.isArray(list) ? list.map((item) => member(item, "name")) : []),
  );
  return !jsonEqual(
    [...these!].filter((name) => those!.has(name)),
    [...those!].filter((name) => these!.has(name)),
  );
}

function hasReorderedList(object: KubeObject, live: LiveField): boolean {
  let found = false;
  for (const path of quirksOf(object).ordered) {
    rewrite(object, live, path, (list, { value }) => {
      found ||= isReordered(list, value);
      return list;
    });
  }
  return found;
}

/** Values alone would not tell, since a webhook may have rewritten them. */
function isOverridden(wanted: KubeObject, live: LiveField): boolean {
  return quirksOf(wanted).aliases.some(({ at, field, winner }) =>
    mapsAt(wanted, live, at).some(
      ([planned, parent]) =>
        planned[field] &&
        !planned[winner] &&
        parent.member(winner).others.length > 0 &&
        !contains(parent.member(field).value, planned[field]),
    ),
  );
}

/** Given that `wanted` is what was applied last: whether nobody has changed or removed any of it since. */
export function stillHolds(live: LiveField, wanted: KubeObject): boolean {
  return stillOwned(live, managedPart(wanted)) && !isOverridden(wanted, live) && !hasReorderedList(wanted, live);
}

/** Whether an object changed in one of the ways that take no field from its manager. */
export function changedUntracked(before: CachedObject, after: CachedObject): boolean {
  const { aliases, ordered } = quirksOf(after);
  const sameSpec = after.generation !== undefined && after.generation === before.generation;
  if (sameSpec || aliases.length + ordered.length === 0) return false;
  const live = LiveField.of(after.object, after.managedFields ?? [], "");
  const overridden = aliases.some(({ at, field, winner }) =>
    mapsAt(before.object, live, at).some(
      ([earlier, parent]) =>
        parent.member(winner).others.length > 0 && !jsonEqual(earlier[field], parent.member(field).value),
    ),
  );
  return overridden || hasReorderedList(before.object, live);
}
