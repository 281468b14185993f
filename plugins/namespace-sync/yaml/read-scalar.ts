// Each reader starts at `text`, the rest of the current line, and leaves the cursor after its scalar.
// A scalar goes on over later lines while they are indented more than `parent`.
import { ESCAPE_LETTERS, ESCAPED } from "./escapes";
import { isBlankAt, isLineEnd, Lines, skipBlanks, trimBlanks } from "./lines";

/** Where the `: ` or ` #` is that ends unquoted text, else its length. */
export function endOfPlain(text: string): i32 {
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if ((code == 0x3a && isBlankAt(text, i + 1)) || (code == 0x23 && isBlankAt(text, i - 1))) return i;
  }
  return text.length;
}

export function readPlain(lines: Lines, text: string, parent: i32): string {
  const parts: string[] = [];
  while (true) {
    const end = endOfPlain(text);
    if (text.charAt(end) == ":") lines.fail("a mapping may not start here");
    parts.push(trimBlanks(text.slice(0, end)));
    const joint = foldBreaks(lines);
    if (end < text.length || lines.indent <= parent || lines.content.startsWith("#")) return parts.join("");
    parts.push(joint);
    text = lines.content;
  }
}

/** Moves to the next line that is not empty. One line break folds to a space; of several, one is dropped. */
function foldBreaks(lines: Lines): string {
  let empty = 0;
  for (lines.advance(); !lines.ended && lines.content == ""; lines.advance()) empty++;
  return empty == 0 ? " " : "\n".repeat(empty);
}

/** Where the closing quote is, or -1. */
export function endOfQuoted(text: string, quote: string, start: i32): i32 {
  const code = quote.charCodeAt(0);
  const escape = quote == '"' ? 0x5c : code;
  for (let i = start; i < text.length; i++) {
    if (text.charCodeAt(i) == escape && (escape != code || text.charCodeAt(i + 1) == code)) i++;
    else if (text.charCodeAt(i) == code) return i;
  }
  return -1;
}

export function readQuoted(lines: Lines, text: string, parent: i32): string {
  const quote = text.charAt(0);
  const parts: string[] = [];
  text = text.slice(1);
  let end = endOfQuoted(text, quote, 0);
  while (end < 0) {
    let kept = text.length;
    while (kept > 0 && isBlankAt(text, kept - 1)) kept--;
    const escaping = quote == '"' && endsInEscape(text, kept);
    const joined = escaping && kept == text.length;
    parts.push(unquote(lines, text.slice(0, joined ? kept - 1 : escaping ? kept + 1 : kept), quote));
    const joint = foldBreaks(lines);
    if (!joined || joint != " ") parts.push(joint);
    if (lines.indent <= parent) {
      lines.fail("a quote is not closed");
      return "";
    }
    text = lines.current.slice(skipBlanks(lines.current, 0));
    end = endOfQuoted(text, quote, 0);
  }
  parts.push(unquote(lines, text.slice(0, end), quote));
  if (!isLineEnd(text.slice(end + 1))) lines.fail("text follows a closing quote");
  lines.advance();
  return parts.join("");
}

function endsInEscape(text: string, end: i32): bool {
  let start = end;
  while (text.charCodeAt(start - 1) == 0x5c) start--;
  return (end - start) % 2 == 1;
}

export function unquote(lines: Lines, text: string, quote: string): string {
  if (quote == "'") return text.replaceAll("''", "'");
  const parts: string[] = [];
  let from = 0;
  for (let at = text.indexOf("\\"); at >= 0; at = text.indexOf("\\", from)) {
    const letter = text.charAt(at + 1);
    const width = letter == "x" ? 2 : letter == "u" ? 4 : letter == "U" ? 8 : 0;
    const code = width > 0 ? codePointOf(text, at + 2, width) : ESCAPED.charCodeAt(ESCAPE_LETTERS.indexOf(letter));
    if (code < 0) {
      lines.fail(`\\${letter} starts no valid escape`);
      return "";
    }
    parts.push(text.slice(from, at) + String.fromCodePoint(code));
    from = at + 2 + width;
  }
  return parts.join("") + text.slice(from);
}

/** -1 unless these hex digits name a character. */
function codePointOf(text: string, start: i32, width: i32): i32 {
  if (start + width > text.length) return -1;
  let code = 0;
  for (let i = start; i < start + width; i++) {
    const digit = "0123456789abcdef".indexOf(text.charAt(i).toLowerCase());
    code = code * 16 + digit;
    if (digit < 0 || code > 0x10ffff) return -1;
  }
  return code >= 0xd800 && code <= 0xdfff ? -1 : code;
}

/** `|` keeps line breaks and `>` folds them. `+` keeps the final ones, `-` none, and a digit gives the indent. */
export function readBlock(lines: Lines, text: string, parent: i32): string {
  let chomping = "";
  let indent = -1;
  let at = 1;
  for (; at < text.length; at++) {
    const flag = text.charAt(at);
    if (chomping == "" && "+-".includes(flag)) chomping = flag;
    else if (indent < 0 && "123456789".includes(flag)) indent = max(parent, 0) + flag.charCodeAt(0) - 0x30;
    else break;
  }
  if (!isLineEnd(text.slice(at))) lines.fail(`text follows ${text.slice(0, at)}`);

  const parts: string[] = [];
  let breaks = 0;
  let deepestEmpty = 0;
  let lastFolds = false;
  for (lines.advance(); !lines.ended; lines.advance()) {
    const onlySpaces = lines.indent == lines.current.length;
    if (indent < 0 && !onlySpaces) {
      indent = max(lines.indent, max(parent + 1, 1));
      if (deepestEmpty > indent && lines.indent == indent) lines.fail("an empty line above is indented more");
    }
    if (onlySpaces && (indent < 0 || lines.indent <= indent)) {
      deepestEmpty = max(deepestEmpty, lines.indent);
    } else {
      if (lines.indent < indent) break;
      const folds = text.startsWith(">") && !isBlankAt(lines.current, indent);
      parts.push(folds && lastFolds ? (breaks == 1 ? " " : "\n".repeat(breaks - 1)) : "\n".repeat(breaks));
      parts.push(lines.current.slice(indent));
      lastFolds = folds;
      breaks = 0;
    }
    if (!lines.isLast) breaks++;
  }
  if (chomping == "+") parts.push("\n".repeat(breaks));
  else if (chomping == "" && breaks > 0 && parts.length > 0) parts.push("\n");
  return parts.join("");
}
