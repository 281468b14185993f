// What a module may do, in plain words. It is read, never run.
import { isObject, type Json, member, stringifyJson } from "../base/json.js";
import { printable } from "../base/log.js";
import { digestOf } from "../catalog/digest.js";
import { examineModule, readFileOrBundled } from "../catalog/local-modules.js";
import { type Manifest, toStored } from "../catalog/manifest.js";
import { type Scope, scopesOf } from "../engine/model/plugin.js";
import { formatBytes } from "../sandbox/limits.js";
import { scopeInWords } from "./scope-words.js";
import { cautionsOf, hooksInWords, touches } from "./warnings.js";

function warningsOf(manifest: Manifest): string[] {
  const clusters = [...new Set(scopesOf(manifest).flatMap((scope) => scope.cluster ?? []))];
  return [
    ...cautionsOf(manifest).map((caution) => `It ${caution}`),
    ...clusters.map(
      (name) => `It needs spec.clusters: [${name}], and acts there with that connection's own credentials.`,
    ),
    ...(manifest.admission?.length
      ? ["It needs spec.admission. Under failurePolicy: Fail, the writes that it checks fail while no replica answers."]
      : []),
    ...(manifest.conversions?.length
      ? ["While no replica answers, the kinds that it converts may be unreadable."]
      : []),
  ];
}

const inWords = (scope: Scope): string => scopeInWords(scope);

function settingsOf(schema: Json | undefined, prefix = ""): string[] {
  const [properties, required] = [member(schema, "properties"), member(schema, "required")];
  return Object.entries(isObject(properties) ? properties : {}).flatMap(([key, setting]) => {
    const [type, choices, fallback, description] = ["type", "enum", "default", "description"].map((name) =>
      member(setting, name),
    );
    const sensitive = member(setting, "writeOnly") === true;
    const traits = [
      choices ? `one of ${stringifyJson(choices)}` : [type ?? "any value"].flat().join(" or "),
      Array.isArray(required) && required.includes(key) && fallback === undefined && "required",
      sensitive ? "sensitive" : fallback !== undefined && `default ${stringifyJson(fallback)}`,
    ];
    const note = typeof description === "string" ? `. ${description.trim().replace(/\s+/g, " ")}` : "";
    return [
      `${prefix}${key}: ${traits.filter(Boolean).join(", ")}${note}`,
      ...(sensitive ? [] : settingsOf(setting, `${prefix}${key}.`)),
    ];
  });
}

export async function inspectModule(file: string, format: "text" | "json"): Promise<string> {
  const bytes = await readFileOrBundled(file);
  const manifest = await examineModule(bytes, file);
  const [digest, cautions] = [digestOf(bytes), warningsOf(manifest)];
  if (format === "json")
    return stringifyJson({ digest, size: bytes.length, manifest: toStored(manifest), cautions }, 2);
  const section = (title: string, lines: string[], none?: string): string[] =>
    lines.length === 0 && !none
      ? []
      : ["", `${title}:`, ...(lines.length > 0 ? lines : [none]).map((line) => `  ${line}`)];
  const reconciled = manifest.reconcilers.map(
    ({ name, finalizer, singleton, serial, for: scope }) =>
      `${singleton ? "its own Plugin (Events only)" : inWords(scope)}, as "${name}"` +
      (serial ? ", in one shard" : "") +
      (finalizer ? `; holds up its deletion with finalizer ${finalizer}` : ""),
  );
  const { deletes = [], endpoints = [], crds = [] } = manifest;
  const deleted = deletes.map((scope) => inWords(scope) + (touches(scope, "/Pod") ? "; may evict Pods" : ""));
  return [
    `${manifest.name} ${manifest.version} (ABI ${manifest.abi})`,
    ...(manifest.description ? [manifest.description.trim().replace(/\s+/g, " ")] : []),
    `Digest: ${digest}`,
    `Size:   ${bytes.length} bytes${bytes.length >= 1024 ? ` (${formatBytes(bytes.length)})` : ""}`,
    ...section("Reconciles, and may write the status and Events of", reconciled),
    ...section(
      "May also read",
      manifest.reads.map(inWords),
      manifest.owns.length > 0 ? "only its own children" : "nothing",
    ),
    ...section("May create, adopt, change and delete, as its children", manifest.owns.map(inWords), "nothing"),
    ...section("May change, but not create or delete", manifest.patches.map(inWords), "nothing"),
    ...section("May delete, though they are not its children", deleted),
    ...section(
      "May call these outside services, at the addresses in spec.endpoints",
      endpoints.map(({ name, methods }) => `${name}: ${methods.join(", ")}`),
    ),
    ...section(
      "Through webhooks",
      hooksInWords(manifest).map((text) => `It ${text}`),
    ),
    ...section(
      "Installs and updates these CRDs, unless spec.crds is Skip",
      crds.map(({ metadata, spec }) => `${metadata.name}, as the kind ${member(member(spec, "names"), "kind")}`),
    ),
    ...section("Config", settingsOf(manifest.config), "none declared"),
    ...section("Take care", cautions),
  ]
    .map(printable)
    .join("\n");
}
