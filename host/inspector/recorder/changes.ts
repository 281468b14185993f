import { isObject, jsonEqual, member, stringifyJson, type Json } from "../../base/json.js";

const MOST_CHANGES = 40;
const VALUE_CHARACTERS = 400;
const WHOLE_TEXT_CHARACTERS = 80;
const CONTEXT_CHARACTERS = 12;
const SET_BY_SERVER =
  /^\.(apiVersion|kind|metadata\.(name|namespace|uid|resourceVersion|generation|creationTimestamp))$/;

/** One field that differs, with its values as JSON. A value is absent where the field is. */
export interface FieldChange {
  path: string;
  before?: string;
  after?: string;
}

export interface Diff {
  changes: FieldChange[];
  /** How many further changes were left out. */
  more: number;
}

function step(key: string): string {
  return /^[A-Za-z_][\w-]*$/.test(key) ? `.${key}` : `['${key}']`;
}

function show(value: Json | undefined): string | undefined {
  if (value === undefined) return undefined;
  const text = stringifyJson(value).replace(/\[masked \d+\]/g, "[masked]");
  // What has been narrowed differs at both its ends.
  const half = VALUE_CHARACTERS / 2;
  return text.length > VALUE_CHARACTERS ? `${text.slice(0, half)}…${text.slice(-half)}` : text;
}

/** How many items two sequences share at their start, and how many more at their end. */
function sharedEnds(before: string | Json[], after: string | Json[]): [head: number, tail: number] {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && jsonEqual(before[head], after[head])) head++;
  while (head + tail < shorter && jsonEqual(before.at(-1 - tail), after.at(-1 - tail))) tail++;
  return [head, tail];
}

/** Of two long texts, only the part that differs, with a little around it. */
function narrow(before: string, after: string): string[] {
  if (Math.min(before.length, after.length) <= WHOLE_TEXT_CHARACTERS) return [before, after];
  const [start = 0, end = 0] = sharedEnds(before, after).map((same) => Math.max(0, same - CONTEXT_CHARACTERS));
  return [before, after].map((text) => `${start ? "…" : ""}${text.slice(start, text.length - end)}${end ? "…" : ""}`);
}

/** Of two long lists, only the items that differ. */
function showLists(before: Json[], after: Json[]): string[] {
  const isLong = [before, after].some((list) => stringifyJson(list).length > VALUE_CHARACTERS);
  const [head, tail] = isLong ? sharedEnds(before, after) : [0, 0];
  return [before, after].map((list) => {
    const items = show(list.slice(head, list.length - tail))!.slice(1, -1);
    return `[${[head && "…", items, tail && "…"].filter(Boolean).join(",")}]`;
  });
}

/** Down to single values, also inside what was added or removed whole. */
export function changesBetween(before: Json | undefined, after: Json | undefined, path = ""): FieldChange[] {
  if (jsonEqual(before, after)) return [];
  const present = [before, after].filter((side) => side !== undefined);
  if (present.every(isObject)) {
    const keys = new Set(present.flatMap((side) => Object.keys(side)));
    const inner = (key: string): FieldChange[] =>
      changesBetween(member(before, key), member(after, key), path + step(key));
    if (keys.size > 0) return [...keys].flatMap(inner);
  } else if (present.every((side) => Array.isArray(side) && side.some(isObject))) {
    const [left = [], right = []] = [before, after] as (Json[] | undefined)[];
    const longer = left.length > right.length ? left : right;
    return longer.flatMap((_item, index) => changesBetween(left[index], right[index], `${path}[${index}]`));
  }
  const sides = typeof before === "string" && typeof after === "string" ? narrow(before, after) : [before, after];
  const [left, right] = Array.isArray(before) && Array.isArray(after) ? showLists(before, after) : sides.map(show);
  return [{ path: path || ".", before: left, after: right }];
}

/** Between two versions of an object, without its identity and what the server sets on every write. */
export function contentChanges(before: Json | undefined, after: Json | undefined): FieldChange[] {
  return changesBetween(before, after).filter(({ path }) => !SET_BY_SERVER.test(path));
}

export function diffOf(before: Json | undefined, after: Json | undefined, most = MOST_CHANGES): Diff {
  const changes = contentChanges(before, after);
  return { changes: changes.slice(0, most), more: Math.max(0, changes.length - most) };
}

export function formatChange({ path, before, after }: FieldChange): string {
  if (before === undefined) return `+ ${path}: ${after}`;
  return after === undefined ? `- ${path}: ${before}` : `~ ${path}: ${before} → ${after}`;
}
