// Walks a plan, the live object and its managedFields side by side.
import {
  isObject,
  type Json,
  type JsonObject,
  member,
  parseJson,
  setMember,
  stringifyJson,
} from "../../../base/json.js";
import type { KubeObject, ManagedFieldsEntry } from "../../../kube/objects.js";
import { passes, type Path } from "../../../kube/paths.js";
import { type FieldSet, steps, stepsOfItems } from "./managed-fields.js";

type Value = Json | undefined;

interface Holder {
  entry: ManagedFieldsEntry;
  fields: FieldSet;
}

export function isApplyBy(entry: ManagedFieldsEntry, manager: string): boolean {
  return entry.manager === manager && entry.operation === "Apply";
}

/** One field of a live object, be it there or not, and who holds it or anything in it. */
export class LiveField {
  /** Of an object that does not exist. */
  static readonly MISSING = new LiveField(undefined, undefined, []);

  private constructor(
    readonly value: Value,
    /** What our last apply still holds of it. */
    readonly ours: FieldSet | undefined,
    readonly others: Holder[],
    readonly parent?: LiveField,
    private readonly step = "",
  ) {}

  /** The whole object, as `manager` sees it. */
  static of(object: KubeObject, entries: ManagedFieldsEntry[], manager: string): LiveField {
    const holders = entries.map((entry) => ({ entry, fields: (entry.fieldsV1 ?? {}) as FieldSet }));
    const ours = holders.find(({ entry }) => isApplyBy(entry, manager));
    return new LiveField(
      object,
      ours?.fields,
      holders.filter((holder) => holder !== ours),
    );
  }

  /** In the steps of a field set. */
  get path(): string[] {
    return this.parent ? [...this.parent.path, this.step] : [];
  }

  /** As the server names it: `.spec.ports[port=80,protocol="TCP"]`. */
  toString(): string {
    const describe = (step: string): string => {
      const text = step.slice(2);
      if (!step.startsWith("k:")) return step.startsWith("f:") ? `.${text}` : `[=${text}]`;
      return `[${Object.entries(parseJson(text) ?? {})
        .map(([key, value]) => `${key}=${stringifyJson(value)}`)
        .join(",")}]`;
    };
    return this.path.map(describe).join("");
  }

  /** Whether its parts are held one by one, as those of a struct or a keyed list are. */
  get granular(): boolean {
    return this.heldSteps().length > 0;
  }

  /** Whether it is held, and only whole. */
  get atomic(): boolean {
    return (this.ours !== undefined || this.others.length > 0) && !this.granular;
  }

  member(key: string): LiveField {
    return this.child(`f:${key}`, member(this.value, key));
  }

  /** The live counterpart of each of these items: by the list's keys, or else by name, or else by position. */
  counterparts(items: Json[]): LiveField[] {
    const live = Array.isArray(this.value) ? this.value : [];
    const known = this.heldSteps();
    if (known.length === 0) {
      const names = live.map((item) => member(item, "name"));
      const named = names.every((name) => typeof name === "string") && new Set(names).size === names.length;
      return items.map((item, index) =>
        this.child("", named ? live.find((_, at) => names[at] === member(item, "name")) : live[index]),
      );
    }
    const ours = steps(this.ours ?? {});
    const byStep = new Map(stepsOfItems(live, known, ours).map((step, index) => [step, live[index]]));
    return stepsOfItems(items, known, ours).map((step) => this.child(step, byStep.get(step)));
  }

  /** Its members, or its items. */
  parts(): LiveField[] {
    if (Array.isArray(this.value)) return this.counterparts(this.value);
    return isObject(this.value) ? Object.keys(this.value).map((key) => this.member(key)) : [];
  }

  /** The live items that none of these stands for. */
  itemsBeside(counterparts: LiveField[]): LiveField[] {
    const named = new Set(counterparts.map(({ value }) => value));
    return this.parts().filter(({ value }) => !named.has(value));
  }

  private heldSteps(): string[] {
    return [...steps(this.ours ?? {}), ...this.others.flatMap(({ fields }) => steps(fields))];
  }

  private child(step: string, value: Value): LiveField {
    const others = this.others.flatMap(({ entry, fields }) => (fields[step] ? { entry, fields: fields[step] } : []));
    return new LiveField(value, this.ours?.[step], others, this, step);
  }
}

/** A copy with this member set, or without it. */
export function withMember(object: JsonObject, key: string, value: Value): JsonObject {
  const copy = { ...object };
  if (value === undefined) delete copy[key];
  else setMember(copy, key, value);
  return copy;
}

/**
 * `planned`, with each of its values at `path` replaced by what `change` gives. It is copied only where it changes.
 * Undefined removes a value.
 */
export function rewrite(
  planned: Json,
  live: LiveField,
  path: Path,
  change: (planned: Json, live: LiveField) => Value,
): Value {
  const [step, ...rest] = path;
  if (!step) return change(planned, live);
  if (Array.isArray(planned)) {
    const counterparts = live.counterparts(planned);
    const items = planned.map((item, index) =>
      passes(step, item, index) ? rewrite(item, counterparts[index]!, rest, change) : item,
    );
    return items.every((item, index) => item === planned[index]) ? planned : items.filter((item) => item !== undefined);
  }
  if (!isObject(planned)) return planned;
  let result = planned;
  for (const key of step.type === "key" ? [step.key] : step.type === "all" ? Object.keys(planned) : []) {
    const before = member(planned, key);
    const after = before === undefined ? undefined : rewrite(before, live.member(key), rest, change);
    if (after !== before) result = withMember(result, key, after);
  }
  return result;
}

/** Each planned map at `path`, with its live counterpart. */
export function mapsAt(planned: Json, live: LiveField, path: Path): [JsonObject, LiveField][] {
  const found: [JsonObject, LiveField][] = [];
  rewrite(planned, live, path, (value, field) => {
    if (isObject(value)) found.push([value, field]);
    return value;
  });
  return found;
}
