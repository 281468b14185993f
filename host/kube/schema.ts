// A CRD's structural schema: pruning, defaults, and the checks that catch the commonest mistakes.
import { isObject, jsonEqual, member, setMember, stringifyJson, type Json, type JsonObject } from "../base/json.js";
import type { Schema } from "./kinds.js";

export type Cause = { reason: string; message: string; field: string };

export function invalidValue(field: string, value: unknown, why: string): Cause {
  return { reason: "FieldValueInvalid", field, message: `Invalid value: ${stringifyJson(value ?? null)}: ${why}` };
}

export const requiredValue = (field: string): Cause => ({
  reason: "FieldValueRequired",
  field,
  message: "Required value",
});

const ENVELOPE = ["apiVersion", "kind", "metadata"];

export const declaredField = (schema: Schema | undefined, key: string): Schema | undefined =>
  member(schema?.properties, key) as Schema | undefined;

export function fieldSchema(schema: Schema | undefined, key: string): Schema | undefined {
  const others = schema?.additionalProperties;
  return declaredField(schema, key) ?? (typeof others === "object" ? others : undefined);
}

/** What would make the schema itself unusable. */
export function* schemaProblems(schema: Json | undefined, path: string): Iterable<Cause> {
  if (schema === undefined || typeof schema === "boolean") return;
  if (!isObject(schema)) return yield invalidValue(path, schema, "must be a schema");
  for (const key of ["required", "enum", "x-kubernetes-list-map-keys"]) {
    if (!Array.isArray(schema[key] ?? [])) yield invalidValue(`${path}.${key}`, schema[key], "must be a list");
  }
  for (const key of ["items", "additionalProperties"]) yield* schemaProblems(schema[key], `${path}.${key}`);
  for (const [key, field] of Object.entries(schema.properties ?? {})) {
    yield* schemaProblems(field as Json, `${path}.properties[${key}]`);
  }
}

export interface Conformed {
  value: Json;
  /** The paths of the fields that were dropped because the schema lacks them. */
  unknown: string[];
  problems: Cause[];
}

function typeOf(value: Json): string {
  if (Array.isArray(value)) return "array";
  if (typeof value === "bigint" || Number.isInteger(value)) return "integer";
  return value === null ? "null" : typeof value;
}

/** The object as the server would store it, and what is wrong with it. Null is dropped only as a body is decoded. */
export function conform(object: JsonObject, root: Schema, { dropsNull = false } = {}): Conformed {
  const unknown: string[] = [];
  const problems: Cause[] = [];

  function visit(value: Json, schema: Schema, path: string): Json {
    const type = typeOf(value);
    if (type === "null" && schema.nullable) return value;
    if (schema.type && schema.type !== type && !(schema.type === "number" && type === "integer")) {
      problems.push(invalidValue(path, type, `${path} in body must be of type ${schema.type}: "${type}"`));
      return value;
    }
    if (schema.enum && !schema.enum.some((option) => jsonEqual(option, value))) {
      problems.push(invalidValue(path, value, `supported values: ${schema.enum.join(", ")}`));
    }
    if (isObject(value)) return visitFields(value, schema, path);
    if (!Array.isArray(value) || !schema.items) return value;
    return value.map((item, index) => visit(item, schema.items!, `${path}[${index}]`));
  }

  function visitFields(value: JsonObject, schema: Schema, path: string): JsonObject {
    const at = (key: string): string => (path ? `${path}.${key}` : key);
    const isResource = !path || schema["x-kubernetes-embedded-resource"];
    const keepsUnknown = schema["x-kubernetes-preserve-unknown-fields"] || schema.additionalProperties === true;
    const result: JsonObject = {};
    for (const key of new Set([...Object.keys(value), ...Object.keys(schema.properties ?? {})])) {
      const field = fieldSchema(schema, key);
      let item = member(value, key);
      if (field && (item === undefined || (item === null && !field.nullable)))
        item = field.default ?? (dropsNull ? undefined : item);
      if (item === undefined) continue;
      if (isResource && ENVELOPE.includes(key)) setMember(result, key, item);
      else if (field) setMember(result, key, visit(item, field, at(key)));
      else if (keepsUnknown) setMember(result, key, item);
      else unknown.push(at(key));
    }
    for (const key of schema.required ?? []) if (!Object.hasOwn(result, key)) problems.push(requiredValue(at(key)));
    return result;
  }

  return { value: visitFields(object, root, ""), unknown, problems };
}
