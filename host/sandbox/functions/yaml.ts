import { Document, Scalar, visit } from "yaml";
import { InputError } from "../../base/errors.js";
import type { Json } from "../../base/json.js";
import { LIMITS } from "../limits.js";
import { defineLibrary, JsonText, ResultSize, type Arguments } from "./library.js";
import { printAsKubectl } from "./yaml-kubectl.js";
import { parseDocuments, TOO_DEEP } from "./yaml-parse.js";
import { resolvePlain } from "./yaml-scalar.js";

const INDENT = 2;
// Kubernetes refuses these, or takes them for line breaks.
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/;
// White space that a block scalar can lose.
const FRAGILE_SPACE = /[\t\r]|^\s/;
// A key, its colon, a space, its value and a line break: what is printed should be within the limit for parsing.
const TOKENS_PER_VALUE = 8;

function documentsOf(args: Arguments): string[] {
  return parseDocuments(args.string("text", LIMITS.yamlBytes));
}

/** Indentation can make the text a hundred times the size of the value, so it is counted before printing. */
function checkPrintable(root: Json, lineBreak: RegExp): void {
  const size = new ResultSize();
  const maxValues = LIMITS.yamlTokens / TOKENS_PER_VALUE;
  let values = 0;
  function check(value: Json | undefined, depth: number): void {
    if (++values > maxValues) throw new InputError(`there are too many values to print: the limit is ${maxValues}`);
    if (typeof value === "string") size.add(value.split(lineBreak).length * depth * INDENT);
    if (typeof value !== "object" || value === null) return;
    if (depth >= LIMITS.yamlDepth) throw new InputError(`the value cannot be printed: ${TOO_DEEP}`);
    for (const item of Object.values(value)) check(item, depth + 1);
  }
  check(root, 0);
}

/** Beyond what the library quotes by itself. */
function needsQuotes(text: string): boolean {
  return resolvePlain(text) !== text || text === "<<" || FRAGILE_SPACE.test(text) || UNPRINTABLE.test(text);
}

function print(value: Json): string {
  const document = new Document(value, { compat: "yaml-1.1", sortMapEntries: true, aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === "string" && needsQuotes(node.value)) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  const text = document.toString({ indent: INDENT, indentSeq: false, lineWidth: 0, doubleQuotedAsJSON: true });
  // These now stand only inside double quotes, where the library leaves them as they are.
  return text.replace(
    new RegExp(UNPRINTABLE, "g"),
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export default defineLibrary("yaml", {
  parse: (args) => {
    const [first, ...rest] = documentsOf(args);
    if (rest.some((document) => document !== "null")) throw new InputError("the YAML has more than one document");
    return new JsonText(first!);
  },
  parseAll: (args) =>
    new JsonText(
      `[${documentsOf(args)
        .filter((document) => document !== "null")
        .join(",")}]`,
    ),
  print: (args) => {
    const [value, style] = [args.json("value"), args.has("style") ? args.string("style") : ""];
    if (style !== "" && style !== "kubectl") throw new InputError('the style must be "kubectl", or left out');
    checkPrintable(value, style ? /[\n ]/ : /\n/);
    return style ? printAsKubectl(value) : print(value);
  },
});
