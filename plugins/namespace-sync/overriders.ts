import {
  applyJsonPatch,
  atPointer,
  escapePointer,
  formatYaml,
  Json,
  parseJson,
  parseYaml,
  Result,
} from "reconcilium/sdk";
import { goJson } from "./go-json";
import { Image } from "./image";

/** One rule's overriders, in Karmada's fixed order. It may change `object`. Commands and arguments need containers. */
export function applyOverriders(object: Json, overriders: Json): Result<Json> {
  const target = new Target(object);
  target.each(overriders, "imageOverrider", overrideImage);
  target.each(overriders, "labelsOverrider", (object, entry) => overrideMap(object, "labels", entry));
  target.each(overriders, "annotationsOverrider", (object, entry) => overrideMap(object, "annotations", entry));
  target.each(overriders, "fieldOverrider", overrideField);
  if (target.error != "") return failure(target.error);
  const plaintext = overriders.get("plaintext");
  const patched = plaintext.length > 0 ? patch(target.object, plaintext, "path") : new Result(target.object);
  const problem = patched.ok ? problemWith(patched.value) : patched.error;
  return problem == "" ? patched : failure("plaintext: " + problem);
}

/** The object on its way through the overriders. The first error stops the rest. */
class Target {
  error: string = "";

  constructor(public object: Json) {}

  each(overriders: Json, key: string, apply: (object: Json, entry: Json) => Result<Json>): void {
    const entries = overriders.get(key).items();
    for (let i = 0; i < entries.length && this.error == ""; i++) {
      const result = apply(this.object, entries[i]);
      if (result.ok) this.object = result.value;
      else this.error = `${key}[${i}]: ${result.error}`;
    }
  }
}

/** Without a predicate it means the containers, of which a Namespace has none. */
function overrideImage(object: Json, entry: Json): Result<Json> {
  if (!entry.get("predicate").isObject) return new Result(object);
  const path = entry.get("predicate").get("path").asString();
  // Unlike a JSON pointer, this path has no escapes.
  const pointer = path
    .split("/")
    .map<string>((segment) => escapePointer(segment))
    .join("/");
  const current = atPointer(object, pointer);
  if (!current.isString) return failure(`there is no string at ${path}`);
  const image = Image.parse(current.asString());
  if (!image) return failure(`${current.toString()} at ${path} is not an image reference`);
  image.change(entry.get("component").asString(), entry.get("operator").asString(), entry.get("value").asString());
  return replace(object, pointer, image.toString());
}

function overrideMap(object: Json, map: string, entry: Json): Result<Json> {
  const operator = entry.get("operator");
  const values = entry.get("value");
  const keys = values.keys();
  for (let i = 0; i < keys.length; i++) {
    const target = object.get("metadata").get(map);
    if (!values.get(keys[i]).isString) return failure(`the value of "${keys[i]}" is not a string`);
    if (operator.is("remove")) target.remove(keys[i]);
    else if (operator.is("add") || target.has(keys[i])) target.set(keys[i], values.get(keys[i]));
  }
  return new Result(object);
}

/** Patches a JSON or YAML document that the object holds in a string. */
function overrideField(object: Json, entry: Json): Result<Json> {
  const pointer = entry.get("fieldPath").asString();
  const field = atPointer(object, pointer);
  if (!field.isString) return failure(`there is no string at ${pointer}`);
  const isYaml = entry.get("yaml").length > 0;
  const operations = entry.get(isYaml ? "yaml" : "json");
  if (operations.length == 0) return new Result(object);
  const document = isYaml ? parseYaml(field.asString()) : parseJson(field.asString());
  if (!document.ok) return failure(`${pointer} is not ${isYaml ? "YAML" : "JSON"}: ${document.error}`);
  const patched = patch(document.value, operations, "subPath");
  if (!patched.ok) return failure(`in ${pointer}: ${patched.error}`);
  // In any other style, taking over a Work from Karmada would rewrite it.
  const text = isYaml ? formatYaml(patched.value, "kubectl") : new Result(goJson(patched.value));
  return text.ok ? replace(object, pointer, text.value) : failure(`in ${pointer}: ${text.error}`);
}

function patch(document: Json, entries: Json, pathKey: string): Result<Json> {
  const operations = Json.array();
  for (let i = 0; i < entries.length; i++) {
    const entry = entries.item(i);
    const operation = Json.object().set("op", entry.get("operator")).set("path", entry.get(pathKey));
    operations.push(operation.set("value", valueOf(entry)));
  }
  return applyJsonPatch(document, operations, true);
}

/** An operation's value as Karmada sees it: null if absent, and with its keys sorted. */
export function valueOf(operation: Json): Json {
  return operation.has("value") ? operation.get("value").sorted() : Json.null();
}

function replace(object: Json, pointer: string, text: string): Result<Json> {
  const operation = Json.object().set("op", "replace").set("path", pointer).set("value", text);
  return applyJsonPatch(object, Json.array().push(operation));
}

/** Why a patched object could not be sent to a member cluster, or "". */
function problemWith(object: Json): string {
  if (object.get("kind").asString() == "") return "the result has no kind";
  const metadata = object.get("metadata");
  if (!metadata.isObject) return "the result has no metadata";
  if (!isStringMap(metadata.get("labels"))) return "the result's labels are not a map of strings";
  return isStringMap(metadata.get("annotations")) ? "" : "the result's annotations are not a map of strings";
}

function isStringMap(map: Json): bool {
  if (!map.isObject) return !map.exists || map.isNull;
  const keys = map.keys();
  for (let i = 0; i < keys.length; i++) if (!map.get(keys[i]).isString) return false;
  return true;
}

function failure(message: string): Result<Json> {
  return new Result(Json.missing(), message);
}
