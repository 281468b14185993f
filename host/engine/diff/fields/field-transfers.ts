// An apply removes a field only if its manager held it, and no other does. These writes change managedFields, and
// nothing else, so that the next apply can. The content then changes in one step, or not at all.
import { jsonEqual, member, parseJson } from "../../../base/json.js";
import type { ManagedFieldsEntry } from "../../../kube/objects.js";
import type { CachedObject } from "../../cache/cached-object.js";
import { childManager, MANAGER_PREFIX, type Mark } from "../../ownership/marks.js";
import type { Write } from "../change-set.js";
import { isEarlierManager, writeEntries } from "../ownership-patches.js";
import { isApplyBy, type LiveField } from "./live-field.js";
import { type FieldSet, steps, withoutFields } from "./managed-fields.js";

function withPath(fields: FieldSet, [step, ...rest]: string[]): FieldSet {
  return step === undefined ? {} : { ...fields, [step]: withPath(fields[step] ?? {}, rest) };
}

function withoutPath(fields: FieldSet, [step, ...rest]: string[]): FieldSet | undefined {
  if (step === undefined) return undefined;
  if (!fields[step]) return fields;
  const { [step]: inner, ...others } = fields;
  const left = withoutPath(inner!, rest);
  if (left) return { ...others, [step]: left };
  return steps(others).length > 0 ? others : "." in others ? {} : undefined;
}

/** Makes these fields ours alone, so that an apply without them removes them. */
export function takeOver(
  live: CachedObject,
  entries: ManagedFieldsEntry[],
  manager: string,
  fields: LiveField[],
): Write {
  const paths = fields.map(({ path }) => path);
  const first = { manager, operation: "Apply", apiVersion: live.apiVersion, fieldsType: "FieldsV1", fieldsV1: {} };
  const all = entries.some((entry) => isApplyBy(entry, manager)) ? entries : [...entries, first];
  const changed = all.flatMap((entry) => {
    const held = (entry.fieldsV1 ?? {}) as FieldSet;
    const fieldsV1 = isApplyBy(entry, manager)
      ? paths.reduce(withPath, held)
      : paths.reduce<FieldSet | undefined>((left, path) => left && withoutPath(left, path), held);
    return fieldsV1 ? [{ ...entry, fieldsV1 }] : [];
  });
  return writeEntries(live, manager, changed);
}

function holdsOnlyKeys(step: string, item: FieldSet): boolean {
  return steps(item).every((field) => member(parseJson(step.slice(2)), field.slice(2)) !== undefined);
}

/** The dropped list items of which `held` has the keys and no more, because we have taken the rest. */
function hollowItems(held: FieldSet, dropped: FieldSet): FieldSet {
  const found = steps(dropped).flatMap((step): [string, FieldSet][] => {
    const [theirs, ours] = [held[step], dropped[step]!];
    if (!theirs) return [];
    if (step.startsWith("k:") && "." in ours)
      return holdsOnlyKeys(step, theirs) && !holdsOnlyKeys(step, ours) ? [[step, ours]] : [];
    const inner = hollowItems(theirs, ours);
    return steps(inner).length > 0 ? [[step, inner]] : [];
  });
  return Object.fromEntries(found);
}

/**
 * Takes dropped fields from managers that would keep them only by accident. Undefined where there is none.
 *
 * Those are the ones that the child had before our first apply, and with `force` some later ones too. An update cannot come to share a field, so a manager that shares one by an update had set it before the plan did.
 * One that applied it still wants it, unless we have overwritten all that it applied. An autoscaler writes through a
 * subresource, and keeps its replicas.
 */
export function evictFormerHolders(
  live: CachedObject,
  mark: Mark,
  dropped: FieldSet,
  force: boolean,
): Write | undefined {
  const entries = live.managedFields ?? [];
  const changed = entries.flatMap((entry) => {
    const held = entry.fieldsV1 as FieldSet | undefined;
    const isEarlier = isEarlierManager(live, mark, entry.manager);
    if (!held || (!isEarlier && (!force || entry.subresource || entry.manager?.startsWith(MANAGER_PREFIX))))
      return [entry];
    const fieldsV1 = withoutFields(
      held,
      isEarlier || entry.operation === "Update" ? dropped : hollowItems(held, dropped),
    );
    return fieldsV1 ? [{ ...entry, fieldsV1 }] : [];
  });
  return jsonEqual(changed, entries) ? undefined : writeEntries(live, childManager(mark), changed);
}
