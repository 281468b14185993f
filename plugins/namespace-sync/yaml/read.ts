// Block mappings, block sequences, `{}`, `[]` and every style of scalar. Any other YAML is an error that names it.
import { Json, parseJson, Result } from "reconcilium/sdk";
import { isBlankAt, isLineEnd, isPrintable, Lines, skipBlanks, trimBlanks } from "./lines";
import { isNotFinite, literalOf } from "./plain";
import { endOfPlain, endOfQuoted, readBlock, readPlain, readQuoted, unquote } from "./read-scalar";

const MAX_DEPTH = 64;

export function parseYaml(text: string): Result<Json> {
  text = text.replaceAll("\r\n", "\n");
  const problem = problemWith(text);
  if (problem != "") return new Result(Json.missing(), problem);
  const lines = new Lines(text);
  if (lines.seek() == 0 && lines.current.startsWith("---") && isLineEnd(lines.current.slice(3))) lines.advance();
  lines.refuseDocumentMarkers();
  const value = readNode(lines, -1, 0);
  if (lines.seek() >= 0) lines.fail("this line does not fit the indentation above it");
  return new Result(lines.error == "" ? value : Json.missing(), lines.error);
}

function problemWith(text: string): string {
  let line = 1;
  for (let i = 0; i < text.length; i++) {
    const code = text.charCodeAt(i);
    if (code == 0x0a) line++;
    else if (code != 0x09 && !isPrintable(code)) {
      return `line ${line}: U+${code.toString(16).toUpperCase().padStart(4, "0")} must be written as an escape`;
    }
  }
  return "";
}

/** The node on the next line, if that is indented more than `parent`; otherwise null. */
function readNode(lines: Lines, parent: i32, depth: i32): Json {
  if (depth > MAX_DEPTH) lines.fail(`nested more than ${MAX_DEPTH} levels deep`);
  const indent = lines.seek();
  if (indent <= parent) return Json.null();
  const text = lines.current.slice(indent);
  if (isItem(text)) return readSequence(lines, indent, depth);
  return colonOf(text) >= 0 ? readMapping(lines, indent, depth) : readScalar(lines, text, parent);
}

function isItem(text: string): bool {
  return text.startsWith("-") && isBlankAt(text, 1);
}

function readSequence(lines: Lines, indent: i32, depth: i32): Json {
  const sequence = Json.array();
  while (lines.seek() == indent && isItem(lines.content)) {
    // With its dash blanked out, an item is a node like any other.
    lines.current = " ".repeat(indent + 1) + lines.current.slice(indent + 1);
    sequence.push(readNode(lines, indent, depth + 1));
  }
  return sequence;
}

function readMapping(lines: Lines, indent: i32, depth: i32): Json {
  const mapping = Json.object();
  while (lines.seek() == indent) {
    const text = lines.current.slice(indent);
    const colon = colonOf(text);
    if (colon < 0) {
      lines.fail(unsupported(text) != "" ? unsupported(text) : "expected a key and a colon");
      break;
    }
    const key = readKey(lines, trimBlanks(text.slice(0, colon)));
    if (mapping.has(key)) lines.fail(`the key "${key}" is given twice`);
    const rest = text.slice(colon + 1);
    if (!isLineEnd(rest)) {
      mapping.set(key, readScalar(lines, rest.slice(skipBlanks(rest, 0)), indent));
      continue;
    }
    lines.advance();
    // A sequence may stand at its key's own indent.
    const flush = lines.seek() == indent && isItem(lines.content);
    mapping.set(key, flush ? readSequence(lines, indent, depth + 1) : readNode(lines, indent, depth + 1));
  }
  return mapping;
}

/** Where the colon after this line's key is, or -1. */
function colonOf(text: string): i32 {
  const colon = isQuoted(text) ? skipBlanks(text, endOfQuoted(text, text.charAt(0), 1) + 1) : endOfPlain(text);
  return text.charAt(colon) == ":" && isBlankAt(text, colon + 1) ? colon : -1;
}

function isQuoted(text: string): bool {
  return text.startsWith('"') || text.startsWith("'");
}

function readKey(lines: Lines, text: string): string {
  if (isQuoted(text)) return unquote(lines, text.slice(1, -1), text.charAt(0));
  const literal = literalOf(text);
  if (literal == "null") lines.fail("a key may not be null");
  else if (text == "<<") lines.fail("merge keys are not supported");
  else if (unsupported(text + ":") != "") lines.fail(unsupported(text + ":"));
  return literal == "" ? text : literal;
}

function readScalar(lines: Lines, text: string, parent: i32): Json {
  if (isQuoted(text)) return Json.of(readQuoted(lines, text, parent));
  if (text.startsWith("|") || text.startsWith(">")) return Json.of(readBlock(lines, text, parent));
  if ((text.startsWith("{}") || text.startsWith("[]")) && isLineEnd(text.slice(2))) {
    lines.advance();
    return text.startsWith("{") ? Json.object() : Json.array();
  }
  if (unsupported(text) != "") lines.fail(unsupported(text));
  const plain = readPlain(lines, text, parent);
  if (isNotFinite(plain)) lines.fail(`JSON has no ${plain}`);
  const literal = literalOf(plain);
  return literal == "" ? Json.of(plain) : parseJson(literal).value;
}

/** Why unquoted text may not start like this, or "". */
function unsupported(text: string): string {
  const first = text.charAt(0);
  if (first == "{" || first == "[") return "flow collections are not supported";
  if (first == "&" || first == "*") return "anchors and aliases are not supported";
  if (first == "!") return "tags are not supported";
  if (first == "%") return "directives are not supported";
  if (first == "?" && isBlankAt(text, 1)) return "explicit keys are not supported";
  if (isItem(text)) return "a sequence may not start here";
  return ",]}@`|>".includes(first) ? `unquoted text may not start with ${first}` : "";
}
