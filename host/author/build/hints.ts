export const NO_REGEXP = 'AssemblyScript has no RegExp. Use Regex.compile(pattern) from "reconcilium/sdk".';

// What a TypeScript programmer runs into first.
const HINTS: [RegExp, string][] = [
  [/Not implemented: Closures/, "A nested function cannot use its parent's locals. Write a loop, or pass them in."],
  [/Not implemented: Iterators/, "There is no for…of. Loop over the indices."],
  [/Not implemented: Exceptions/, "There is no try…catch. SDK functions that can fail give a Result."],
  [/Not implemented: Regular expressions/, NO_REGEXP],
  [
    /Type argument expected.*\n.*[(,] *\{/,
    'There are no plain objects. Write Json.object().set("key", value), or use yamlLiteral(text).',
  ],
  [/Type argument expected/, "An argument here has no clear type. Put it in a const, and state its type."],
  [
    /^Type '.* \| null' is not assignable|^Object is possibly 'null'/,
    "It may be null. Put it in a const, and test that with if.",
  ],
  [
    /^Type '.*' is not assignable to type 'Json'/,
    "This takes any JSON, such as an int-or-string. Write Json.of(value).",
  ],
  [
    /^Type 'Json' is not assignable/,
    "A Json may hold anything. Read it with asString(), asInt(), asFloat() or asBool().",
  ],
  [/^Type 'Array<.*>' is not assignable to type 'ListOf</, "Push each item, or write new ListOf<T>(Json.of(items))."],
  [/^Type 'ListOf<.*>' is not assignable to type 'Array</, "Write list.toArray()."],
  [
    /^Type '([iuf]\d+|bool)' is not assignable to type '.*String'/,
    "Nothing turns into a string by itself. Write `${value}`.",
  ],
  [/^Expression expected.*\n.*\?[.?]/, "There is no ?. or ??. Test for null with if."],
  [/expected.*\n.*\basync\b/, "There is no async. Every SDK call gives its result at once."],
  [/expected.*\n.*\bimport\b.*\btype\b/, "Leave `type` out of the import."],
  [/^Identifier expected.*\n.*\b(const|let) +[{[]/, "There is no destructuring. Assign each value by itself."],
  [
    /^Property 'keys' does not exist on type 'Object'|^';' expected.*\n.*\bfor *\(\w+ \w+ in /,
    "Loop over json.keys().",
  ],
  [
    /^Property '(spec|status|data)' does not exist on type 'Resource'/,
    'Read a field by its path, as in object.at(".spec"), or use a class from "reconcilium/sdk/kinds".',
  ],
  [/^Index signature is missing in type '(Json|Resource)'/, "Write get(key) for a key, and item(index) for an item."],
  [/^Module 'sdk' has no exported member '[A-Z]/, 'Classes for built-in kinds come from "reconcilium/sdk/kinds".'],
  [/Cannot find name 'fetch'/, "Name an endpoint in plugin.yaml, and use httpGet or plan.request."],
  [/Cannot find name 'JSON'/, "Use the SDK's parseJson(text) and value.toString()."],
  [/Cannot find name 'undefined'/, "There is no undefined. Ask value.exists."],
  [/File '~lib\/reconcilium\/plugin/, "That is the SDK for TypeScript. Put `language: typescript` in plugin.yaml."],
  [
    /File '~lib\/reconcilium/,
    'The SDK is imported from "reconcilium/sdk", and its built-in kinds from "reconcilium/sdk/kinds".',
  ],
  [/File '.*\.js\.ts' not found/, "Leave the .js out of the import."],
  [
    /File '~lib\/.*' not found/,
    'Is the package installed? It must hold AssemblyScript source: an index.ts, or the file that its "ascMain" names.',
  ],
];

export const callbackHint = (call: string): string =>
  `Write ${call}<T>(…), where T is the type that the callback returns, as in ${call}<string>.`;

/** Advice on one of the compiler's messages, given the line that it is about. */
export function hintFor(message: string, line: string): string | undefined {
  return HINTS.find(([pattern]) => pattern.test(`${message}\n${line}`))?.[1];
}
