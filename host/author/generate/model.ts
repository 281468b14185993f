// Decides which classes a set of schemas needs, and what they and their fields are called.
import { isObject, member, type Json, type JsonObject } from "../../base/json.js";
import type { KindSchema } from "./schemas.js";

export interface Field {
  key: string;
  name: string;
  /** As AssemblyScript writes it. */
  type: string;
  description?: Json;
}

export interface ViewClass {
  name: string;
  description?: Json;
  fields: Field[];
  /** Set for a whole object. */
  resource?: { apiVersion: string; kind: string };
}

const words = (text: string): string[] => text.split(" ");
const VIEW_MEMBERS = words("constructor json exists get has set remove at all setAt removeAt copyOfTree toString");
const RESOURCE_MEMBERS = words(
  "cluster apiVersion kind metadata name namespace uid resourceVersion generation terminating " +
    "labels annotations label annotation condition copy as",
);
// The keywords that AssemblyScript does not allow after `get`.
const KEYWORDS = words(
  "async await break case catch class const continue debugger default do else enum export extends false finally " +
    "function if implements import in interface let new of override package private protected public return static " +
    "super switch this throw true try typeof var while with yield",
);
const TAKEN_CLASS_NAMES = words(
  "Json View Resource ListOf MapOf Query Plan Array String Object Map Set Error Date Math",
);
const SCALARS = new Map([
  ["string", "string"],
  ["boolean", "bool"],
  ["integer", "i64"],
  ["number", "f64"],
]);

export function modelOf(kinds: KindSchema[]): ViewClass[] {
  const model = new Model();
  const distinct = new Map(kinds.map((kind) => [`${kind.apiVersion}/${kind.kind}`, kind]));
  // The kinds choose their names first, so that no nested class takes one.
  const named = [...distinct.values()].map((kind) => ({ kind, name: model.className(kind.kind) }));
  // A kind may also be a part of another, as a PersistentVolumeClaim is of a StatefulSet.
  for (const { kind, name } of named) if (kind.reference) model.referenced.set(kind.reference, name);
  for (const { kind, name } of named) {
    model.addClass(name, kind.schema, kind.definitions, { apiVersion: kind.apiVersion, kind: kind.kind });
  }
  return model.classes;
}

class Model {
  readonly classes: ViewClass[] = [];
  private readonly names = new Set(TAKEN_CLASS_NAMES);
  /** The type that each `$ref` stands for. */
  readonly referenced = new Map<string, string>();

  className(wanted: string): string {
    return typeName(wanted, this.names);
  }

  addClass(name: string, schema: JsonObject, definitions: JsonObject, resource?: ViewClass["resource"]): void {
    const fields: Field[] = [];
    this.classes.push({ name, description: schema.description, fields, resource });
    const taken = new Set([...KEYWORDS, ...VIEW_MEMBERS, ...(resource ? RESOURCE_MEMBERS : [])]);
    for (const [key, property] of Object.entries(isObject(schema.properties) ? schema.properties : {})) {
      if (resource && ["apiVersion", "kind", "metadata"].includes(key)) continue;
      fields.push({
        key,
        name: claim(memberName(key), taken, (wanted, attempt) => wanted + "_".repeat(attempt)),
        type: this.typeOf(property, name + pascalCase(key), definitions),
        description: member(property, "description"),
      });
    }
  }

  /** Whatever has no one plain type, such as an int-or-string, stays Json. */
  private typeOf(schema: Json | undefined, name: string, definitions: JsonObject, reference?: string): string {
    if (!isObject(schema)) return "Json";
    // Kubernetes wraps a reference in allOf to give it a description.
    const target = schema.$ref ?? (Array.isArray(schema.allOf) ? member(schema.allOf[0], "$ref") : undefined);
    if (typeof target === "string") return this.follow(target.slice(target.lastIndexOf("/") + 1), definitions);
    if (schema["x-kubernetes-int-or-string"] || schema.format === "int-or-string") return "Json";
    if (schema.type === "array") return `ListOf<${this.typeOf(schema.items, singular(name), definitions)}>`;
    if (isObject(schema.properties) && Object.keys(schema.properties).length > 0) {
      const className = this.className(name);
      if (reference) this.referenced.set(reference, className);
      this.addClass(className, schema, definitions);
      return className;
    }
    if (!isObject(schema.additionalProperties)) return SCALARS.get(String(schema.type)) ?? "Json";
    return `MapOf<${this.typeOf(schema.additionalProperties, `${name}Value`, definitions)}>`;
  }

  private follow(reference: string, definitions: JsonObject): string {
    if (!this.referenced.has(reference)) {
      // What a definition that holds itself finds, unless it is a class.
      this.referenced.set(reference, "Json");
      const name = reference.slice(reference.lastIndexOf(".") + 1);
      this.referenced.set(reference, this.typeOf(member(definitions, reference), name, definitions, reference));
    }
    return this.referenced.get(reference)!;
  }
}

/** A name for a class or type that is not yet `taken`, and now is. */
export function typeName(wanted: string, taken: Set<string>): string {
  return claim(pascalCase(wanted).replace(/^(?![A-Z])/, "Type"), taken, (name, attempt) => `${name}${attempt + 1}`);
}

function claim(wanted: string, taken: Set<string>, vary: (wanted: string, attempt: number) => string): string {
  let name = wanted;
  for (let attempt = 1; taken.has(name); attempt++) name = vary(wanted, attempt);
  taken.add(name);
  return name;
}

function pascalCase(text: string): string {
  return text.replace(/(?:^|[^A-Za-z0-9])[^A-Za-z0-9]*(.?)/gs, (_match, letter: string) => letter.toUpperCase());
}

function memberName(key: string): string {
  if (/^[A-Za-z][A-Za-z0-9_]*$/.test(key)) return key;
  const name = pascalCase(key);
  return (name.charAt(0).toLowerCase() + name.slice(1)).replace(/^(?![a-z])/, "_");
}

function singular(name: string): string {
  const one = name
    .replace(/ies$/, "y")
    .replace(/(ss|tus|ias)es$/, "$1")
    .replace(/(?<![suia])s$/, "");
  return one === name ? `${name}Item` : one;
}
