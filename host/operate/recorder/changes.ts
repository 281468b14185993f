import { isObject, jsonEqual, member, stringifyJson, type Json } from "../../base/json.js";

const VALUE_CHARACTERS = 400;

/** One field that differs, with its values as JSON. A value is absent where the field is. */
export interface Change {
  path: string;
  before?: string;
  after?: string;
}

function step(key: string): string {
  return /^[A-Za-z_][\w-]*$/.test(key) ? `.${key}` : `['${key}']`;
}

function show(value: Json | undefined): string | undefined {
  if (value === undefined) return undefined;
  const text = stringifyJson(value).replace(/\[masked \d+\]/g, "[masked]");
  return text.length > VALUE_CHARACTERS ? `${text.slice(0, VALUE_CHARACTERS)}…` : text;
}

/** Down to single values, also inside what was added or removed whole. */
export function changesBetween(before: Json | undefined, after: Json | undefined, path = ""): Change[] {
  if (jsonEqual(before, after)) return [];
  const present = [before, after].filter((side) => side !== undefined);
  if (present.every(isObject)) {
    const keys = new Set(present.flatMap((side) => Object.keys(side)));
    const inner = (key: string): Change[] => changesBetween(member(before, key), member(after, key), path + step(key));
    if (keys.size > 0) return [...keys].flatMap(inner);
  } else if (present.every((side) => Array.isArray(side) && side.some(isObject))) {
    const [left = [], right = []] = [before, after] as (Json[] | undefined)[];
    const longer = left.length > right.length ? left : right;
    return longer.flatMap((_item, index) => changesBetween(left[index], right[index], `${path}[${index}]`));
  }
  return [{ path: path || ".", before: show(before), after: show(after) }];
}

export function formatChange({ path, before, after }: Change): string {
  if (before === undefined) return `+ ${path}: ${after}`;
  return after === undefined ? `- ${path}: ${before}` : `~ ${path}: ${before} → ${after}`;
}
