import type { Json } from "../../base/json.js";
import { modelOf, type Field, type ViewClass } from "./model.js";
import type { KindSchema } from "./schemas.js";

const READERS = new Map([
  ["string", ".asString()"],
  ["bool", ".asBool()"],
  ["i64", ".asInt()"],
  ["f64", ".asFloat()"],
  ["Json", ""],
]);
const LONGEST_SUMMARY = 108;

interface Layout {
  heading(description: Json | undefined): string;
  method(signature: string, ...statements: string[]): string;
  field(getter: string, setter: string, description: Json | undefined): string;
  betweenMembers: string;
}

const DOCUMENTED: Layout = {
  heading: comment,
  method: (signature, ...statements) => [`${signature} {`, ...statements.map((line) => `  ${line}`), "}"].join("\n"),
  field: (getter, setter, description) => `${comment(description)}${getter}\n\n${setter}`,
  betweenMembers: "\n\n",
};

/** One line a field, and no descriptions. */
const COMPACT: Layout = {
  heading: () => "// prettier-ignore\n",
  method: (signature, ...statements) => `${signature} { ${statements.join(" ")} }`,
  field: (getter, setter) => `${getter} ${setter}`,
  betweenMembers: "\n",
};

/** AssemblyScript source with one class for each kind and each object in it. Only what a plugin uses is compiled. */
export function generateViews(kinds: KindSchema[], { compact = false } = {}): string {
  const classes = modelOf(kinds);
  const types = new Set(classes.flatMap(({ fields }) => fields.flatMap(({ type }) => type.split(/[<>]/))));
  if (classes.some(({ resource }) => !resource)) types.add("View");
  for (const always of ["Json", "list", "Query", "Resource"]) types.add(always);
  const imports = ["Json", "list", "ListOf", "MapOf", "Query", "Resource", "View"].filter((name) => types.has(name));
  const heading = `// Written by \`reconcilium generate\`. Do not edit.\nimport { ${imports.join(", ")} } from "reconcilium/sdk";`;
  const printed = classes.map((viewClass) => printClass(viewClass, compact ? COMPACT : DOCUMENTED));
  return `${[heading, ...printed].join("\n\n")}\n`;
}

function printClass({ name, description, fields, resource }: ViewClass, layout: Layout): string {
  const { heading, method } = layout;
  // The compiler looks for the default of an inherited constructor in the wrong file.
  const constructor = method("constructor(json: Json = Json.object())", "super(json);");
  const statics = resource ? printStatics(name, resource, layout) : [];
  const members = [constructor, ...statics, ...fields.map((field) => printField(field, layout))];
  const body = members.join(layout.betweenMembers).replace(/^(?=.)/gm, "  ");
  return `${heading(description)}export class ${name} extends ${resource ? "Resource" : "View"} {\n${body}\n}`;
}

function printStatics(
  name: string,
  { apiVersion, kind }: { apiVersion: string; kind: string },
  { method }: Layout,
): string[] {
  const identity = `${literal(apiVersion)}, ${literal(kind)}`;
  return [
    method(
      `static make(name: string, namespace: string = ""): ${name}`,
      `const object = Resource.create(${identity}, name, namespace);`,
      `return object.as<${name}>();`,
    ),
    method("static list(): Query", `return list(${identity});`),
  ];
}

function printField({ key, name, type, description }: Field, layout: Layout): string {
  const value = `this.get(${literal(key)})`;
  const read = READERS.has(type) ? value + READERS.get(type) : `new ${type}(${value})`;
  const getter = layout.method(`get ${name}(): ${type}`, `return ${read};`);
  const setter = layout.method(`set ${name}(value: ${type})`, `this.set(${literal(key)}, value);`);
  return layout.field(getter, setter, description);
}

/** In ASCII: the compiler ends a line at more characters than JSON escapes. */
export function literal(text: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(text).replace(/[^ -~]/g, escape);
}

/** The description's first sentence. A schema's author must not be able to end the comment. */
export function comment(description: Json | undefined): string {
  if (typeof description !== "string") return "";
  const text = description
    .replace(/[\s\p{C}]+/gu, " ")
    .trim()
    .replaceAll("*/", "* /");
  const sentence = [...(/^.*?\.(?= [A-Z])/.exec(text)?.[0] ?? text)];
  const summary = sentence.slice(0, LONGEST_SUMMARY).join("") + (sentence.length > LONGEST_SUMMARY ? "…" : "");
  return summary ? `/** ${summary} */\n` : "";
}
