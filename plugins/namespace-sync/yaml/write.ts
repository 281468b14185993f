// Writes YAML as Kubernetes' own library does, so that a Work taken over from Karmada stays as it is.
import { Json } from "reconcilium/sdk";
import { endOfDigits } from "./plain";
import { writeKey, writeString } from "./write-scalar";

export function writeYaml(value: Json): string {
  const parts: string[] = [];
  if (value.length == 0) return scalar(value, 0, 2);
  writeCollection(parts, value, 0);
  return parts.join("");
}

/** Its first line is indented already. */
function writeCollection(parts: string[], collection: Json, indent: i32): void {
  const keys = collection.keys().sort(compareKeys);
  for (let i = 0; i < collection.length; i++) {
    const lead = collection.isArray ? "-" : writeKey(keys[i]) + ":";
    const value = collection.isArray ? collection.item(i) : collection.get(keys[i]);
    parts.push(i == 0 ? lead : " ".repeat(indent) + lead);
    if (value.length == 0) {
      parts.push(" " + scalar(value, indent + lead.length + 1, indent + 2));
      continue;
    }
    const inner = collection.isObject && value.isArray ? indent : indent + 2;
    parts.push(collection.isArray ? " " : "\n" + " ".repeat(inner));
    writeCollection(parts, value, inner);
  }
}

function scalar(value: Json, column: i32, indent: i32): string {
  return value.isString ? writeString(value.asString(), column, indent) : value.toString() + "\n";
}

/** Letters come after all else, and runs of digits count as numbers: `_`, `a2`, `a10`, `ab`. */
function compareKeys(a: string, b: string): i32 {
  let at = 0;
  while (at < a.length && a.charCodeAt(at) == b.charCodeAt(at)) at++;
  if (at == a.length || at == b.length) return a.length - b.length;
  const byCode = a.charCodeAt(at) - b.charCodeAt(at);
  const letters = <i32>isLetter(a.charAt(at)) - <i32>isLetter(b.charAt(at));
  if (letters != 0) return letters;
  if (isLetter(a.charAt(at))) return byCode;
  let start = at;
  while (start > 0 && endOfDigits(a, start - 1) >= at) start--;
  const left = a.slice(start, endOfDigits(a, at));
  const right = b.slice(start, endOfDigits(b, at));
  const byValue = parseFloat("0" + left) - parseFloat("0" + right);
  if (byValue != 0) return byValue < 0 ? -1 : 1;
  return left.length != right.length ? left.length - right.length : byCode;
}

function isLetter(character: string): bool {
  const isEastAsian = character >= "\u3041" && character <= "\ud7a3";
  return isEastAsian || character.toLowerCase() != character.toUpperCase();
}
