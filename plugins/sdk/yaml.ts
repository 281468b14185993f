import { callHost } from "./functions";
import { Json } from "./json/value";
import { Result } from "./result";

/** Reads one document as Kubernetes does: `yes` is true and `010` is 8. A text with no content is null. */
export function parseYaml(text: string): Result<Json> {
  return callHost("yaml.parse", Json.object().set("text", text));
}

/** Reads the documents between `---` lines, and leaves out the empty ones. */
export function parseYamlDocuments(text: string): Result<Json[]> {
  const result = callHost("yaml.parseAll", Json.object().set("text", text));
  return new Result(result.value.items(), result.error);
}

/**
 * Prints anything that `Json.of` takes, in block style with sorted keys. A missing value is null.
 * The style "kubectl" folds, quotes and orders as Kubernetes' own library does.
 */
export function formatYaml<T>(value: T, style: string = ""): Result<string> {
  const json = Json.of<T>(value);
  const args = Json.object().set("value", json.exists ? json : Json.null());
  const result = callHost("yaml.print", style.length > 0 ? args.set("style", style) : args);
  return new Result(result.value.asString(), result.error);
}
