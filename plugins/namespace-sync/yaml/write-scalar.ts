import { ESCAPE_LETTERS, ESCAPED } from "./escapes";
import { isBlankAt, isPrintable } from "./lines";
import { isAmbiguous } from "./plain";
import { endOfPlain } from "./read-scalar";

/** A long string is broken at the first space past this column. */
const WIDTH = 80;

export function writeKey(key: string): string {
  return quoted(key, quoteFor(key));
}

/** The string from `column` to the end of its last line, with its later lines at `indent`. */
export function writeString(text: string, column: i32, indent: i32): string {
  if (text.includes("\n") && !needsEscapes(text) && !text.endsWith(" ") && !text.includes(" \n")) {
    return literalBlock(text, indent);
  }
  const quote = quoteFor(text);
  return folded(quoted(text, quote), quote, column, indent) + "\n";
}

function quoteFor(text: string): string {
  if (text.includes("\n") || needsEscapes(text) || isAmbiguous(text)) return '"';
  const first = text.charAt(0);
  const startsWithSyntax =
    "#,[]{}&*!|>'\"%@` ".includes(first) ||
    ("-?".includes(first) && isBlankAt(text, 1)) ||
    text.startsWith("---") ||
    text.startsWith("...");
  return startsWithSyntax || text.endsWith(" ") || endOfPlain(text) < text.length ? "'" : "";
}

function needsEscapes(text: string): bool {
  for (let i = 0; i < text.length; i++) {
    if (text.charCodeAt(i) != 0x0a && !standsAsItIs(text.charCodeAt(i))) return true;
  }
  return false;
}

/** Kubernetes escapes every character that takes two UTF-16 units, such as an emoji. */
function standsAsItIs(code: i32): bool {
  return isPrintable(code) && (code < 0xd800 || code > 0xdfff);
}

function quoted(text: string, quote: string): string {
  if (quote != '"') return quote == "" ? text : "'" + text.replaceAll("'", "''") + "'";
  const parts: string[] = [];
  for (let i = 0; i < text.length; i++) {
    const code = text.codePointAt(i);
    if (code > 0xffff) i++;
    parts.push(standsAsItIs(code) && code != 0x22 && code != 0x5c ? text.charAt(i) : escape(code));
  }
  return '"' + parts.join("") + '"';
}

function escape(code: i32): string {
  const known = ESCAPED.indexOf(String.fromCodePoint(code));
  if (known >= 0) return "\\" + ESCAPE_LETTERS.charAt(known);
  const hex = code.toString(16).toUpperCase();
  if (code <= 0xff) return "\\x" + hex.padStart(2, "0");
  return code <= 0xffff ? "\\u" + hex.padStart(4, "0") : "\\U" + hex.padStart(8, "0");
}

function folded(text: string, quote: string, column: i32, indent: i32): string {
  const parts: string[] = [];
  let from = 0;
  for (let i = quote.length + 1; i < text.length - quote.length - 1; i++) {
    if (column + i - from <= WIDTH || !isBlankAt(text, i) || isBlankAt(text, i - 1)) continue;
    // A reader drops the spaces that start a line, unless the first is escaped.
    const guard = isBlankAt(text, i + 1) ? "\\" : "";
    if (guard != "" && quote != '"') continue;
    parts.push(text.slice(from, i) + "\n" + " ".repeat(indent) + guard);
    column = indent + guard.length;
    from = i + 1;
  }
  return parts.join("") + text.slice(from);
}

function literalBlock(text: string, indent: i32): string {
  const indentHint = text.startsWith(" ") || text.startsWith("\n") ? "2" : "";
  const chomping = !text.endsWith("\n") ? "-" : text == "\n" || text.endsWith("\n\n") ? "+" : "";
  const lines = (text.endsWith("\n") ? text.slice(0, -1) : text).split("\n");
  for (let i = 0; i < lines.length; i++) if (lines[i] != "") lines[i] = " ".repeat(indent) + lines[i];
  return "|" + indentHint + chomping + "\n" + lines.join("\n") + "\n";
}
