// Adjusts a child's content by the table of quirks, so that applying it ends as creating it would.
import { isObject, type Json, jsonEqual, type JsonObject, member, stringifyJson } from "../../../base/json.js";
import type { KubeObject } from "../../../kube/objects.js";
import type { Path } from "../../../kube/paths.js";
import { quirksOf } from "../../../kube/quirks.js";
import { LiveField, mapsAt, rewrite, withMember } from "./live-field.js";

type Value = Json | undefined;

/** Sets `field` to what `change` gives, in each planned map at `at`. */
function withField(
  object: KubeObject,
  live: LiveField,
  { at, field }: { at: Path; field: string },
  change: (planned: JsonObject, live: LiveField) => Value,
): KubeObject {
  return rewrite(object, live, at, (planned, parent) => {
    if (!isObject(planned)) return planned;
    const value = change(planned, parent);
    return value === planned[field] ? planned : withMember(planned, field, value);
  }) as KubeObject;
}

function withoutExactRepeats(items: Json[]): Json[] {
  return [...new Map(items.map((item) => [stringifyJson(item), item])).values()];
}

/** The last value wins, as in a container. One that `$(NAME)` reads before then must stay, and the server refuses it. */
function withoutShadowedVariables(items: Json[]): Json[] {
  const latest = new Map<Value, number>();
  const shadowed = new Set<number>();
  for (const [index, item] of items.entries()) {
    const name = member(item, "name");
    const earlier = latest.get(name);
    const reads = (other: Json): boolean => String(member(other, "value")).includes(`$(${String(name)})`);
    if (earlier !== undefined && !items.slice(earlier + 1, index + 1).some(reads)) shadowed.add(earlier);
    latest.set(name, index);
  }
  return items.filter((_, index) => !shadowed.has(index));
}

/** Leaves out repeated items, and the blanks that someone else is to fill in. */
export function normalize(object: KubeObject, live = LiveField.MISSING): KubeObject {
  const { repeatable, filledIn } = quirksOf(object);
  for (const { list, holdsVariables } of repeatable) {
    object = rewrite(object, LiveField.MISSING, list, (items) => {
      if (!Array.isArray(items)) return items;
      const kept = holdsVariables ? withoutShadowedVariables(items) : withoutExactRepeats(items);
      return kept.length < items.length ? kept : items;
    }) as KubeObject;
  }
  for (const quirk of filledIn) {
    object = withField(object, live, quirk, (planned, parent) => {
      const value = planned[quirk.field];
      if (value === undefined || !quirk.isBlank(value, planned)) return value;
      const filled = parent.member(quirk.field);
      return !quirk.required || (filled.value && !filled.ours) ? undefined : value;
    });
  }
  return object;
}

/** Whether the apply sets, changes or gives up this field. */
function touches(planned: Value, { ours, value }: LiveField): boolean {
  return planned === undefined ? ours !== undefined : !ours || !jsonEqual(planned, value);
}

/** Applies null to each value that the server derived from one that is about to change, so that it is derived again. */
export function resetDerived(object: KubeObject, live: LiveField): KubeObject {
  const reset = (
    quirk: { at: Path; field: string },
    from: string,
    valueFor: (cause: Value) => Value,
    mayReset: (derived: LiveField, cause: Value) => boolean,
  ): void => {
    object = withField(object, live, quirk, (planned, parent) => {
      const derived = parent.member(quirk.field);
      const [value, cause] = [planned[quirk.field], planned[from]];
      if (value !== undefined || derived.value === undefined || !touches(cause, parent.member(from))) return value;
      return !jsonEqual(derived.value, valueFor(cause)) && mayReset(derived, cause) ? null : undefined;
    });
  };
  // Of an object that we have yet to apply to, the cache may not know who holds what.
  const isNobodys = ({ others }: LiveField): boolean => live.ours !== undefined && others.length === 0;
  const { aliases, defaults } = quirksOf(object);
  for (const { at, field, winner } of aliases) {
    reset(
      { at, field: winner },
      field,
      (cause) => cause,
      (derived, cause) => Boolean(cause) || isNobodys(derived),
    );
    reset(
      { at, field },
      winner,
      (cause) => cause,
      (_, cause) => !cause,
    );
  }
  for (const { from, valueFor, ...quirk } of defaults) {
    // An update is given the defaults that it causes, as if it had chosen them.
    const cameWithCause = ({ parent, value, others }: LiveField): boolean => {
      const cause = parent!.member(from);
      const setBoth = others.every(
        ({ entry }) => entry.operation === "Update" && cause.others.some((it) => it.entry === entry),
      );
      return others.length > 0 && setBoth && jsonEqual(value, valueFor(cause.value));
    };
    reset(quirk, from, valueFor, (derived) => isNobodys(derived) || cameWithCause(derived));
  }
  return object;
}

/** The members of a union that the planned `type` has no use for, and that the apply would leave. */
export function staleUnionMembers(object: KubeObject, live: LiveField): LiveField[] {
  return quirksOf(object).unionMembers.flatMap(({ at, field, type }) =>
    mapsAt(object, live, at).flatMap(([planned, parent]) => {
      const stale = parent.member(field);
      const unwanted = planned.type && planned.type !== type && planned[field] === undefined;
      return unwanted && stale.value !== undefined && (!stale.ours || stale.others.length > 0) ? stale : [];
    }),
  );
}

/** A field that the plan has dropped, and that the server would keep without a word. */
export function droppedPermanent(object: KubeObject, live: LiveField): LiveField | undefined {
  return quirksOf(object)
    .permanent.flatMap(({ at, field, value, unlessType }) =>
      mapsAt(object, live, at).flatMap(([planned, parent]) => {
        const kept = parent.member(field);
        const dropped = planned[field] === undefined && planned.type !== unlessType;
        return dropped && kept.ours && kept.others.length === 0 && kept.value === value ? kept : [];
      }),
    )
    .at(0);
}
