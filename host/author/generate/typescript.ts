// TypeScript's types for kinds and for a config. They are aliases of plain objects, and add nothing to a module.
import { isObject, member, stringifyJson, type Json, type JsonObject } from "../../base/json.js";
import { comment, literal } from "./generate.js";
import { typeName } from "./model.js";
import type { KindSchema } from "./schemas.js";

const SCALARS = new Map([
  ["string", "string"],
  ["boolean", "boolean"],
  ["integer", "number"],
  ["number", "number"],
  ["null", "null"],
]);
const listAt = (schema: JsonObject, key: string): Json[] => (Array.isArray(schema[key]) ? schema[key] : []);

class Printer {
  readonly aliases: string[] = [];
  /** The type that each `$ref` stands for. */
  readonly referenced = new Map<string, string>();
  readonly names = new Set(["Array", "Config", "Kinds", "Metadata", "Record"]);
  definitions: JsonObject = {};

  /** With `hasDefaults`, a field that has a default is always there. */
  constructor(private readonly options: { compact?: boolean; hasDefaults?: boolean }) {}

  addAlias(name: string, schema: JsonObject, type: string): void {
    const heading = this.options.compact ? "// prettier-ignore\n" : comment(schema.description);
    this.aliases.push(`${heading}export type ${name} = ${type};`);
  }

  /** `fixed` holds fields whose types are given. */
  objectOf(schema: JsonObject, fixed: Record<string, string> = {}): string {
    const { compact, hasDefaults } = this.options;
    const properties = Object.entries(isObject(schema.properties) ? schema.properties : {});
    const fields = properties.flatMap(([key, property]) => {
      if (Object.hasOwn(fixed, key)) return [];
      const isThere =
        listAt(schema, "required").includes(key) || (hasDefaults && member(property, "default") !== undefined);
      const field = `${/^[A-Za-z_]\w*$/.test(key) ? key : literal(key)}${isThere ? "" : "?"}: ${this.typeOf(property)};`;
      return compact ? field : comment(member(property, "description")) + field;
    });
    const open = schema["x-kubernetes-preserve-unknown-fields"] ? ["[field: string]: unknown;"] : [];
    const all = [...Object.entries(fixed).map(([key, type]) => `${key}: ${type};`), ...fields, ...open];
    return compact ? `{ ${all.join(" ")} }` : `{\n${all.join("\n").replace(/^/gm, "  ")}\n}`;
  }

  typeOf(schema: Json | undefined): string {
    if (!isObject(schema)) return "unknown";
    // Kubernetes wraps a reference in allOf to give it a description.
    const target = schema.$ref ?? member(listAt(schema, "allOf")[0], "$ref");
    if (typeof target === "string") return this.follow(target.slice(target.lastIndexOf("/") + 1));
    return [...new Set([...this.choicesOf(schema), ...(schema.nullable ? ["null"] : [])])].join(" | ") || "unknown";
  }

  private choicesOf(schema: JsonObject): string[] {
    const values = schema.const === undefined ? listAt(schema, "enum") : [schema.const];
    if (values.length > 0)
      return values.map((value) => (typeof value === "string" ? literal(value) : stringifyJson(value)));
    if (schema["x-kubernetes-int-or-string"] || schema.format === "int-or-string") return ["string", "number"];
    const types = [schema.type ?? (schema.properties ? "object" : [])].flat().map(String);
    if (types.length > 0) return types.map((type) => this.ofType(type, schema));
    return [...listAt(schema, "oneOf"), ...listAt(schema, "anyOf")].map((choice) => this.typeOf(choice));
  }

  private ofType(type: string, schema: JsonObject): string {
    if (type === "array")
      return this.typeOf(schema.items).replace(/^(\w+)$|^.*$/s, (all, word) => (word ? `${word}[]` : `Array<${all}>`));
    if (type !== "object") return SCALARS.get(type) ?? "unknown";
    if (isObject(schema.properties) && Object.keys(schema.properties).length > 0) return this.objectOf(schema);
    return `Record<string, ${this.typeOf(schema.additionalProperties)}>`;
  }

  private follow(reference: string): string {
    if (!this.referenced.has(reference)) {
      const name = typeName(reference.slice(reference.lastIndexOf(".") + 1), this.names);
      const schema = member(this.definitions, reference);
      this.referenced.set(reference, name);
      this.addAlias(name, isObject(schema) ? schema : {}, this.typeOf(schema));
    }
    return this.referenced.get(reference)!;
  }
}

/** A type for each kind, which `get` and `list` then give. */
export function generateTypes(kinds: KindSchema[], { compact = false } = {}): string {
  const printer = new Printer({ compact });
  const distinct = new Map(kinds.map((kind) => [`${kind.apiVersion}/${kind.kind}`, kind]));
  // The kinds choose their names first, so that no part of one takes them.
  const named = [...distinct].map(([key, kind]) => ({ ...kind, key, name: typeName(kind.kind, printer.names) }));
  for (const { name, apiVersion, kind, schema, definitions } of named) {
    printer.definitions = definitions;
    const identity = { apiVersion: literal(apiVersion), kind: literal(kind), metadata: "Metadata" };
    printer.addAlias(name, schema, printer.objectOf(schema, identity));
  }
  const entries = named.map(({ key, name }) => `    ${literal(key)}: ${name};\n`).join("");
  return [
    '// Written by `reconcilium generate`. Do not edit.\nimport type { Metadata } from "reconcilium/plugin";',
    ...printer.aliases,
    `declare module "reconcilium/plugin" {\n  interface Kinds {\n${entries}  }\n}\n`,
  ].join("\n\n");
}

export function generateConfigType(schema: JsonObject = {}): string {
  const printer = new Printer({ hasDefaults: true });
  for (const key of ["definitions", "$defs"]) Object.assign(printer.definitions, schema[key]);
  const type = printer.typeOf({ ...schema, type: "object" });
  return [
    "// Written from plugin.yaml by every build. Do not edit.",
    ...printer.aliases,
    `export type PluginConfig = ${type};`,
    'declare module "reconcilium/plugin" {\n  interface Config extends PluginConfig {}\n}\n',
  ].join("\n\n");
}
