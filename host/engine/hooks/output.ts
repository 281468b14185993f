// What a hook is shown of an object, and what it may give back. Nothing in its output is trusted.
import { type Json, jsonEqual, type JsonObject, member } from "../../base/json.js";
import { anyMap, mapOf, record, type Shape, text } from "../../base/shape.js";
import type { KubeObject, ObjectMeta } from "../../kube/objects.js";
import { diffAsJsonPatch } from "../../kube/patches.js";
import { markIn, takeBookkeeping, withMarks } from "../cache/bookkeeping.js";
import { PluginError } from "../model/errors.js";
import type { AdmissionOutput, ConversionOutput, Verdict } from "../model/hooks.js";
import { atMost, parseMessage } from "../model/parse.js";
import type { AdmissionHook } from "../model/plugin.js";
import { markKeysOf } from "../ownership/marks.js";

const MOST_WARNINGS = 100;

const wholeObject: Shape<JsonObject> = (value, place) => {
  const object = anyMap(value, place);
  const metadata = anyMap(object.metadata ?? {}, place.at("metadata"));
  for (const field of ["labels", "annotations"]) mapOf(text)(metadata[field] ?? {}, place.at("metadata", field));
  return { ...object, metadata };
};
const admissionOutput = record({}, { deny: text, warnings: atMost(MOST_WARNINGS, text), object: wholeObject });
const conversionOutput = record({}, { object: wholeObject, error: text });

/** The output's labels and annotations, with the marks that were hidden from the hook. */
function markedLike(output: KubeObject, original: KubeObject): Pick<ObjectMeta, "labels" | "annotations"> {
  const forged = markIn(output.metadata);
  if (forged) throw new PluginError("plan", `it set ${forged}, which is the host's`);
  const { labels, annotations } = withMarks(output, takeBookkeeping({ ...original.metadata })).metadata;
  return { labels, annotations };
}

function fixedPaths({ metadata }: KubeObject): string[] {
  const paths = ["apiVersion", "kind", "metadata.namespace", "metadata.uid", "metadata.resourceVersion"];
  if (metadata.name) paths.push("metadata.name");
  // The host takes a child without its reference for one that was orphaned on purpose.
  if (markKeysOf(metadata).length > 0) paths.push("metadata.ownerReferences");
  return paths;
}

function mutated(original: KubeObject, output: KubeObject): KubeObject {
  for (const path of fixedPaths(original)) {
    const [before, after] = [original, output].map((it) => path.split(".").reduce<Json | undefined>(member, it));
    if (!jsonEqual(before, after)) throw new PluginError("plan", `it changed ${path}, which a hook may not`);
  }
  const { managedFields } = original.metadata;
  const metadata = { ...output.metadata, ...markedLike(output, original), managedFields };
  return { ...output, metadata };
}

/** Throws a PluginError. `original` is the object under review, with its marks. */
export function verdictOf(message: string, type: AdmissionHook["type"], original: KubeObject | null): Verdict {
  const output = parseMessage("output", message, admissionOutput) as AdmissionOutput;
  const { deny, warnings = [] } = output;
  if (deny !== undefined) return { result: "denied", message: deny || "it gave no reason", warnings };
  if (!output.object) return { result: "allowed", warnings };
  if (!original) throw new PluginError("plan", "it gave an object for a DELETE");
  const object = mutated(original, output.object);
  const patch = diffAsJsonPatch(original, object);
  if (patch.length === 0) return { result: "allowed", warnings };
  if (type === "validate") throw new PluginError("plan", "it changed the object, and its type is not `mutate`");
  return { result: "changed", object, patch, warnings };
}

/** Throws a PluginError. Of metadata, the API server lets a conversion change only labels and annotations. */
export function conversionOf(message: string, original: KubeObject, to: string): ConversionOutput {
  const { object, error } = parseMessage("output", message, conversionOutput) as {
    object?: KubeObject;
    error?: string;
  };
  if (error !== undefined) return { error };
  if (!object) throw new PluginError("plan", 'its output has neither "object" nor "error"');
  const metadata = { ...original.metadata, ...markedLike(object, original) };
  return { object: { ...object, apiVersion: to, kind: original.kind, metadata } };
}
