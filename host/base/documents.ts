// YAML and JSON as people save them, each value with the line that it came from.
import { getBOMEncoding } from "whatwg-encoding";
import { Composer, isAlias, isMap, isScalar, isSeq, LineCounter, Parser, Scalar, visit } from "yaml";
import type { Document as YamlDocument, Node, ScalarTag, YAMLError } from "yaml";
import { toJS } from "yaml/util";
import { InputError, messageOf } from "./errors.js";
import { readInput } from "./files.js";
import { isObject, type Json, member } from "./json.js";
import { isTolerated, lenientLexer } from "./yaml.js";

export type DocumentPath = (string | number)[];

export interface Document {
  value: Json;
  /** `file:line` of the key or item at that path, or of its nearest ancestor that exists. */
  where(path: DocumentPath): string;
}

// Far more than people write, and far fewer than it takes to fill memory with aliases of aliases.
const MOST_ALIASES = 10_000;

// What comes along when text is copied from elsewhere.
const PASTED = [
  { pattern: /^```/, cause: "this is a Markdown fence; remove it" },
  { pattern: /^\s*\/[/*]/, cause: "a comment starts with #" },
  { pattern: /\u00a0/, cause: "this line has a no-break space; type a plain one" },
];

/** As for kubectl, a merge replaces the keys that stand before it. Of a list of mappings, the earlier wins. */
const addMerged: Scalar["addToJSMap"] = (context, map, value) => {
  const sources: unknown[] = [toJS(value, "", context)].flat();
  if (!sources.every(isObject)) throw new Error("only mappings can be merged");
  // The first pass gives the keys their order. Assigning would take `__proto__` for the prototype.
  for (const source of [...sources, ...sources.reverse()]) {
    Object.defineProperties(map, Object.getOwnPropertyDescriptors(source));
  }
};

const MERGE: ScalarTag = {
  tag: "tag:yaml.org,2002:merge",
  test: /^<<$/,
  default: "key",
  resolve: () => Object.assign(new Scalar(Symbol("<<")), { addToJSMap: addMerged }),
};

export async function readDocuments(file: string): Promise<Document[]> {
  return parseDocuments(await readInput(file), file);
}

/** For a file that holds exactly one document. */
export async function readDocument(file: string): Promise<Document> {
  const [first, second] = await readDocuments(file);
  if (!first) throw new InputError(`${file} is empty`);
  if (second) throw new InputError(`${second.where([])}: expected one document, and this is a second`);
  return first;
}

/** Empty documents are left out, and a `List` gives way to its items. */
export function parseDocuments(source: Uint8Array | string, fileName: string): Document[] {
  const decoded = typeof source === "string" ? source : decodeText(source, fileName);
  // Files that were joined together keep their byte order marks, each at the start of a line.
  const text = decoded.replace(/\r\n?/g, "\n").replace(/(^|\n)\uFEFF/g, "$1");
  const lineCounter = new LineCounter();
  const placeOf = (offset = 0): string => `${fileName}:${lineCounter.linePos(offset).line}`;
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  const tokens = [...lenientLexer().lex(text)].flatMap((token) => [...parser.next(token)]);
  const composer = new Composer({
    customTags: [MERGE],
    intAsBigInt: true,
    resolveKnownTags: false,
    logLevel: "silent",
  });
  return [...composer.compose([...tokens, ...parser.end()])]
    .map((parsed) => ({
      value: toJson(parsed, text, placeOf),
      where: (path: DocumentPath) => placeOf(offsetOf(parsed, path)),
    }))
    .flatMap(unwrap);
}

/** The part of a document at `path`, as a document of its own. */
export function within(document: Document, path: DocumentPath): Document {
  let value: Json | undefined = document.value;
  for (const step of path) value = Array.isArray(value) ? value[Number(step)] : member(value, String(step));
  return { value: value ?? null, where: (rest) => document.where([...path, ...rest]) };
}

/** UTF-8, or what a byte order mark says. Invalid bytes are refused, since replacing them would change a value. */
export function decodeText(bytes: Uint8Array, fileName: string): string {
  try {
    const text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch {
    // Reported below, like any other file that is not text.
  }
  throw new InputError(`${fileName} is not text in UTF-8, or in UTF-16 with a byte order mark`);
}

function unwrap(document: Document): Document[] {
  const { value } = document;
  if (value === null) return [];
  if (!isObject(value) || typeof value.kind !== "string" || !value.kind.endsWith("List")) return [document];
  if (Array.isArray(value.items)) return value.items.flatMap((_item, i) => unwrap(within(document, ["items", i])));
  return value.kind === "List" && value.items === null ? [] : [document];
}

function toJson(parsed: YamlDocument, text: string, placeOf: (offset?: number) => string): Json {
  const refuse = (node: Node | null, problem: string): never => {
    throw new InputError(`${placeOf(node?.range?.[0])}: ${problem}`);
  };
  const error = parsed.errors.find(({ message }) => !isTolerated(message));
  if (error) {
    // An open quote or bracket takes in the lines after it, and the library blames one of those.
    visit(parsed, {
      Scalar(_role, node) {
        if (error.pos[0] === node.range?.[1] && error.message.startsWith("Missing closing")) {
          refuse(node, "not valid YAML: this quote is not closed");
        }
      },
      Collection(_role, node) {
        const [start, end] = node.range ?? [Infinity, 0];
        const isOpen = node.flow && "[{".includes(text[start]!) && !"]}".includes(text[end - 1]!);
        if (isOpen && start <= error.pos[0]) refuse(node, `not valid YAML: this ${text[start]} is not closed`);
      },
    });
    throw new InputError(`${placeOf(error.pos[0])}: not valid YAML: ${explain(error, text)}`);
  }
  const anchors = new Map<string, Node>();
  try {
    visit(parsed, {
      Node(role, node, ancestors) {
        if (node.anchor) anchors.set(node.anchor, node);
        if (isAlias(node)) {
          const target =
            anchors.get(node.source) ?? refuse(node, "this alias has no anchor; quote text that starts with *");
          if (ancestors.includes(target)) refuse(node, "this alias is inside its own anchor");
        } else if (isScalar(node)) {
          if (typeof node.value === "bigint") node.value = integerOf(node.value, node.source);
          if (typeof node.value === "number" && !Number.isFinite(node.value)) refuse(node, "JSON has no such number");
        } else if (role === "key") {
          refuse(node, "a key must be text; quote a value that starts with { or [");
        }
      },
    });
    return parsed.toJS({ maxAliasCount: MOST_ALIASES }) as Json;
  } catch (error) {
    if (error instanceof InputError) throw error;
    return refuse(parsed.contents, `not valid YAML: ${messageOf(error)}`);
  }
}

/** The cause of a syntax error, in words that quote nothing of the file. */
function explain({ code, message, pos }: YAMLError, text: string): string {
  const [line = ""] = text.slice(text.lastIndexOf("\n", pos[0] - 1) + 1).split("\n", 1);
  const pasted = PASTED.find(({ pattern }) => pattern.test(line));
  if (pasted) return pasted.cause;
  if (code === "BAD_DQ_ESCAPE") return "a backslash in double quotes starts an escape; use single quotes";
  return code === "TAG_RESOLVE_FAILED" ? "this tag is not known" : message.replace(/: .*/s, "");
}

function integerOf(value: bigint, source = ""): number | bigint {
  // kubectl reads a file mode such as 0644 as octal.
  const exact = /^0[0-7]+$/.test(source) ? BigInt(`0o${source}`) : value;
  return Number.isSafeInteger(Number(exact)) ? Number(exact) : exact;
}

function offsetOf(parsed: YamlDocument, path: DocumentPath): number | undefined {
  const resolved = (node: unknown): unknown => (isAlias(node) ? node.resolve(parsed) : node);
  const childOf = (parent: unknown, step: string | number): { label: Node; value: unknown } | undefined => {
    const node = resolved(parent);
    if (isSeq<Node>(node)) {
      const item = node.items[Number(step)];
      return item && { label: item, value: item };
    }
    if (!isMap<Node>(node)) return undefined;
    const own = node.items.find(({ key }) => isScalar(key) && key.source === String(step));
    if (own) return { label: own.key, value: own.value };
    const merged = resolved(node.items.find(({ key }) => isScalar(key) && key.source === "<<")?.value);
    return (isSeq(merged) ? merged.items : [merged]).map((base) => base && childOf(base, step)).find(Boolean) as never;
  };
  let node: unknown = parsed.contents;
  let offset = parsed.contents?.range?.[0];
  for (const step of path) {
    const child = childOf(node, step);
    if (!child) break;
    node = child.value;
    offset = child.label.range?.[0] ?? offset;
  }
  return offset;
}
