// Prints YAML as Kubernetes' own library does, for a plugin that takes over text which a Go controller wrote.
// No option of our library gives its folding, quoting or order of keys.
import { isObject, type Json, stringifyJson } from "../../base/json.js";
import { resolvePlain } from "./yaml-scalar.js";

/** A long string is broken at the first space past this column. */
const WIDTH = 80;
const NEEDS_ESCAPE = /[^\n\x20-\x7e\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const ESCAPED = new RegExp(`[\\n"\\\\]|${NEEDS_ESCAPE.source}`, "gu");
const SHORT_ESCAPES = new Map(
  [...'\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029'].map((it, i) => [it, '0abtnvfre"\\NLP'[i]]),
);
// Other readers take these for a merge, a date, and a number in base 60.
const AMBIGUOUS = /^(<<|\d{4}-\d\d?-\d\d?([Tt ].*:.*)?|[-+]?\d[\d_]*(:_*([0-5]_*)?\d_*)+(\.[\d_]*)?)$/s;
const SYNTAX = /^([#,[\]{}&*!|>'"%@` ]|[-?]( |$)|---|\.\.\.)|:( |$)| #| $/;

function escape(character: string): string {
  const code = character.codePointAt(0)!;
  const [letter, digits] = code <= 0xff ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return `\\${SHORT_ESCAPES.get(character) ?? letter + code.toString(16).toUpperCase().padStart(digits, "0")}`;
}

function quoted(text: string): string {
  if (text.includes("\n") || NEEDS_ESCAPE.test(text) || resolvePlain(text) !== text || AMBIGUOUS.test(text)) {
    return `"${text.replace(ESCAPED, escape)}"`;
  }
  return SYNTAX.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

/** `text` starts at `column`, and its later lines at `indent`. */
function folded(text: string, column: number, indent: number): string {
  const quote = /^['"]?/.exec(text)![0];
  let [result, from] = ["", 0];
  for (let i = quote.length + 1; i < text.length - quote.length - 1; i++) {
    if (column + i - from <= WIDTH || text[i] !== " " || text[i - 1] === " ") continue;
    // A reader drops the spaces that start a line, unless the first is escaped.
    const guard = text[i + 1] === " " ? "\\" : "";
    if (guard && quote !== '"') continue;
    result += `${text.slice(from, i)}\n${" ".repeat(indent)}${guard}`;
    [column, from] = [indent + guard.length, i + 1];
  }
  return result + text.slice(from);
}

function literalBlock(text: string, indent: number): string {
  const indentHint = /^[ \n]/.test(text) ? "2" : "";
  const chomping = !text.endsWith("\n") ? "-" : text === "\n" || text.endsWith("\n\n") ? "+" : "";
  return `|${indentHint}${chomping}\n${text.replace(/\n$/, "").replace(/^(?=.)/gm, " ".repeat(indent))}`;
}

function scalar(value: Json, column: number, indent: number): string {
  if (typeof value !== "string") return stringifyJson(value);
  const isBlock = value.includes("\n") && !NEEDS_ESCAPE.test(value) && !/ (\n|$)/.test(value);
  return isBlock ? literalBlock(value, indent) : folded(quoted(value), column, indent);
}

const isLetter = (it: string): boolean => (it >= "\u3041" && it <= "\ud7a3") || it.toLowerCase() !== it.toUpperCase();

/** Letters come after all else, and runs of digits count as numbers: `_`, `a2`, `a10`, `ab`. */
function compareKeys(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  if (at === a.length || at === b.length) return a.length - b.length;
  const byCode = a.charCodeAt(at) - b.charCodeAt(at);
  if (isLetter(a[at]!) || isLetter(b[at]!)) return Number(isLetter(a[at]!)) - Number(isLetter(b[at]!)) || byCode;
  while (/\d/.test(a[at - 1] ?? "")) at--;
  const [left, right] = [a, b].map((key) => /^\d*/.exec(key.slice(at))![0]) as [string, string];
  return Number(left) - Number(right) || left.length - right.length || byCode;
}

const hasMembers = (value: Json): boolean => typeof value === "object" && Object.keys(value ?? {}).length > 0;

/** Its first line is indented already. */
function collection(value: Json, indent: number): string {
  const members: [lead: string, member: Json][] = isObject(value)
    ? Object.keys(value)
        .sort(compareKeys)
        .map((key) => [`${quoted(key)}:`, value[key]!])
    : (value as Json[]).map((item) => ["-", item]);
  const lines = members.map(([lead, member]) => {
    if (!hasMembers(member)) return `${lead} ${scalar(member, indent + lead.length + 1, indent + 2)}`;
    if (Array.isArray(value)) return `${lead} ${collection(member, indent + 2)}`;
    const inner = Array.isArray(member) ? indent : indent + 2;
    return `${lead}\n${" ".repeat(inner)}${collection(member, inner)}`;
  });
  return lines.join(`\n${" ".repeat(indent)}`);
}

export function printAsKubectl(value: Json): string {
  return `${hasMembers(value) ? collection(value, 0) : scalar(value, 0, 2)}\n`;
}
