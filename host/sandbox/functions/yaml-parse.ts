// YAML to JSON text. Going straight to text keeps the order of keys and all 64 bits of an integer.
import { Composer, isAlias, isMap, isScalar, isSeq, LineCounter, Parser, visit } from "yaml";
import type { Alias, CST, Document, ErrorCode, Node, Scalar, YAMLMap } from "yaml";
import { InputError } from "../../base/errors.js";
import { isTolerated, lenientLexer } from "../../base/yaml.js";
import { LIMITS } from "../limits.js";
import { ResultSize } from "./library.js";
import { resolvePlain } from "./yaml-scalar.js";

const STANDARD_TAG = "tag:yaml.org,2002:";
const TAGS_OF_TYPE: Record<string, string[]> = {
  boolean: ["bool"],
  bigint: ["int", "float"],
  number: ["float"],
  object: ["null"],
};
// The parser's stack also holds the document and the current scalar.
const MAX_PARSER_STACK = LIMITS.yamlDepth + 2;
export const TOO_DEEP = `it is nested too deeply: the limit is ${LIMITS.yamlDepth} levels`;

function invalid(lines: LineCounter, offset: number, problem: string): InputError {
  const { line, col } = lines.linePos(offset);
  return new InputError(`invalid YAML at line ${line}, column ${col}: ${problem}`);
}

/** The library's messages can quote the text, so only its code is used. */
function syntaxError(lines: LineCounter, offset: number, code: ErrorCode): InputError {
  return invalid(lines, offset, code.toLowerCase().replaceAll("_", " "));
}

/** By itself the library collects every error and warning, at over a kilobyte each, and has no option to stop. */
function failFastComposer(lines: LineCounter): Composer {
  // Its search for duplicate keys takes quadratic time, so `Converter` finds them.
  const composer = new Composer({ schema: "failsafe", uniqueKeys: false, resolveKnownTags: false });
  let first: InputError | undefined;
  function onError(
    at: number | number[] | { offset: number },
    code: ErrorCode,
    message: string,
    warning?: boolean,
  ): void {
    const offset = typeof at === "number" ? at : "offset" in at ? at.offset : at[0]!;
    // Each enclosing collection catches this and reports again.
    if (!warning && !isTolerated(message)) throw (first ??= syntaxError(lines, offset, code));
  }
  Object.assign(composer, { onError });
  return composer;
}

/** Checks the limits token by token: the library recurses, and takes about 500 bytes for each token. */
function* parseWithinLimits(text: string, lines: LineCounter): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine);
  lines.addNewLine(0);
  let tokens = 0;
  for (const token of lenientLexer().lex(text)) {
    if (++tokens > LIMITS.yamlTokens) {
      throw new InputError(`the YAML has too many tokens: the limit is ${LIMITS.yamlTokens}`);
    }
    for (const parsed of parser.next(token)) {
      if (parsed.type === "error") throw syntaxError(lines, parsed.offset, "UNEXPECTED_TOKEN");
      yield parsed;
    }
    if (parser.stack.length > MAX_PARSER_STACK) throw invalid(lines, parser.offset, TOO_DEEP);
  }
  yield* parser.end();
}

/** Counts an alias each time that it is expanded, so an alias bomb ends at the limit on a result's size. */
class Converter {
  private readonly targets = new Map<Alias, Node | undefined>();

  constructor(
    private readonly document: Document.Parsed,
    private readonly lines: LineCounter,
    private readonly size: ResultSize,
    /** The text's length, if its last line has content and no line break. */
    private readonly openEnd: number | undefined,
  ) {
    const anchors = new Map<string, Node>();
    visit(document, {
      Node: (_key, node) => {
        if (isAlias(node)) this.targets.set(node, anchors.get(node.source));
        else if (node.anchor) anchors.set(node.anchor, node);
      },
    });
  }

  convert(): string {
    const [error] = this.document.errors;
    if (error) throw syntaxError(this.lines, error.pos[0], error.code);
    return this.value(this.document.contents, 0);
  }

  private value(item: unknown, depth: number): string {
    const node = this.resolve(item, depth);
    if (isSeq(node)) return `[${node.items.map((entry) => this.value(entry, depth + 1)).join(",")}]`;
    if (isMap(node)) return `{${Array.from(this.members(node, depth), (pair) => pair.join(":")).join(",")}}`;
    return isScalar(node) ? this.scalar(node) : "null";
  }

  /** From each key's JSON to its value's. As in Kubernetes, a merge replaces the keys that stand before it. */
  private members(map: YAMLMap, depth: number): Map<string, string> {
    const members = new Map<string, string>();
    const own = new Set<string>();
    for (const { key, value } of map.items) {
      if (isScalar(key) && key.type === "PLAIN" && key.source === "<<") {
        for (const [name, text] of this.merged(value, key, depth + 1)) members.set(name, text);
        continue;
      }
      const name = this.key(key, map);
      if (own.has(name)) throw this.invalid(key, "duplicate key");
      own.add(name);
      members.set(name, this.value(value, depth + 1));
    }
    return members;
  }

  /** Of a list of mappings, the earlier wins. */
  private merged(item: unknown, key: Scalar, depth: number): Map<string, string> {
    const node = this.resolve(item, depth);
    const merged = new Map<string, string>();
    for (const entry of isSeq(node) ? node.items : [node]) {
      const map = this.resolve(entry, depth);
      if (!isMap(map)) throw this.invalid(key, "only mappings can be merged");
      for (const [name, text] of this.members(map, depth)) if (!merged.has(name)) merged.set(name, text);
    }
    return merged;
  }

  private key(item: unknown, map: YAMLMap): string {
    const node = this.resolve(item, 0);
    const text = isScalar(node) ? this.scalar(node) : "null";
    if (text === "null") throw this.invalid(item ?? map, "a key must be a string, a number or a boolean");
    return text.startsWith('"') ? text : `"${text}"`;
  }

  private scalar(node: Scalar): string {
    const value = this.scalarValue(node);
    if (Number.isNaN(value)) throw this.invalid(node, "JSON has no infinity and no NaN");
    const text = typeof value === "bigint" ? String(value) : JSON.stringify(value);
    this.size.add(text.length);
    return text;
  }

  /** As in Kubernetes, a tag that is not one of YAML's own leaves a string. */
  private scalarValue(node: Scalar): ReturnType<typeof resolvePlain> {
    const isBlock = node.type === "BLOCK_LITERAL" || node.type === "BLOCK_FOLDED";
    // The library gives a block a final line break that the text lacks. Kubernetes does not.
    const source = isBlock && node.range?.[1] === this.openEnd ? node.source!.replace(/\n$/, "") : node.source!;
    if (!node.tag) return node.type === "PLAIN" ? resolvePlain(source) : source;
    const tag = node.tag.replace(STANDARD_TAG, "");
    if (tag === "binary") return Buffer.from(source, "base64").toString();
    if (!Object.values(TAGS_OF_TYPE).flat().includes(tag)) return source;
    const value = resolvePlain(source);
    if (!TAGS_OF_TYPE[typeof value]?.includes(tag)) throw this.invalid(node, "the value does not fit its tag");
    return value;
  }

  private resolve(item: unknown, depth: number): unknown {
    this.size.add(1);
    const node = isAlias(item) ? this.targets.get(item) : item;
    if (isAlias(item) && !node) throw this.invalid(item, "the alias has no anchor before it");
    // This also ends an alias that is inside its own anchor.
    if (depth >= LIMITS.yamlDepth && (isMap(node) || isSeq(node))) throw this.invalid(item, TOO_DEEP);
    return node;
  }

  private invalid(node: unknown, problem: string): InputError {
    return invalid(this.lines, (node as Node).range?.[0] ?? 0, problem);
  }
}

/** The JSON text of each document. A text with no content is one document, which is null. */
export function parseDocuments(text: string): string[] {
  const lines = new LineCounter();
  const size = new ResultSize();
  const openEnd = text.slice(text.lastIndexOf("\n") + 1).trim() === "" ? undefined : text.length;
  const documents = failFastComposer(lines).compose(parseWithinLimits(text, lines), true, text.length);
  return Array.from(documents, (document) => new Converter(document, lines, size, openEnd).convert());
}
