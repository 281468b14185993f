// The Plugin document, from a file or from the cluster.
import path from "node:path";
import { type Document, parseDocuments, within } from "../base/documents.js";
import { InputError } from "../base/errors.js";
import { readInput } from "../base/files.js";
import { isObject, type Json, member } from "../base/json.js";
import {
  anyMap,
  anything,
  check,
  count,
  didYouMean,
  flag,
  listOf,
  matching,
  NOWHERE,
  oneOf,
  Place,
  record,
  refine,
  type Shape,
  text,
} from "../base/shape.js";
import type { Approval } from "../engine/model/plugin.js";
import type { PluginSettings } from "./definition.js";
import { endpointSettings } from "./endpoint-grants.js";
import { admissionSettings } from "./grants.js";
import { callLimits } from "./limits.js";
import type { LoadError } from "./load-error.js";
import { namespaceName, objectName, pluginName, shortName } from "./names.js";
import { parseReference } from "./oci/reference.js";

export const PLUGINS = { apiVersion: "reconcilium.dev/v1alpha1", kind: "Plugin", plural: "plugins" } as const;

export const APPROVE = "reconcilium.dev/approve";

export type ModuleSource =
  | { bundled: string }
  | { file: string }
  | { oci: string }
  | { configMap: { namespace: string; name: string; key: string } }
  | { bytes: Uint8Array };

export interface PluginSpec extends Omit<PluginSettings, "bytes"> {
  source: ModuleSource;
  /** One with no namespace is in the host's. */
  pullSecrets?: { namespace?: string; name: string }[];
  suspend?: boolean;
  maxDeletions?: number;
  /** The default is `Deletes`. */
  approval?: Approval;
  /** From the annotation `APPROVE`. */
  approvals?: string[];
}

/** What a spec allows a plugin. It binds the last good version too, even where the rest of the spec is invalid. */
export interface Grants extends Pick<
  PluginSpec,
  "suspend" | "clusters" | "serviceAccount" | "maxDeletions" | "approvals"
> {
  /** Only its keys count, and which Pods each grants. */
  endpoints?: object;
  /** One that is `invalid` leaves the earlier grant as it was: a typing error must not turn a rule off. */
  admission?: PluginSpec["admission"] | "invalid";
}

export interface BadSpec extends Grants {
  error: LoadError;
}

function ifValid<T>(shape: Shape<T>, value: Json | undefined): T | undefined {
  try {
    return shape(value ?? null, NOWHERE);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

/** Reads them from a spec that failed validation. A value of the wrong type grants nothing. */
export function grantsOf(spec: Json | undefined): Grants {
  const [clusters, admission] = [member(spec, "clusters"), member(spec, "admission") ?? undefined];
  return {
    suspend: (member(spec, "suspend") ?? false) !== false,
    clusters: Array.isArray(clusters) ? clusters.filter((name) => typeof name === "string") : [],
    serviceAccount: (member(spec, "serviceAccount") ?? undefined) as Grants["serviceAccount"],
    maxDeletions: ifValid(count, member(spec, "maxDeletions")),
    endpoints: ifValid(anyMap, member(spec, "endpoints")),
    admission: admission === undefined ? undefined : (ifValid(admissionSettings, admission) ?? "invalid"),
  };
}

/** The tokens in the value of the annotation `APPROVE`. */
export function approvalsIn(annotation = ""): string[] {
  return annotation.split(/[\s,]+/).filter(Boolean);
}

const SOURCES = {
  bundled: shortName,
  file: matching(/./, "a path"),
  oci: refine(text, (reference) => (parseReference(reference), reference)),
  configMap: record({ namespace: namespaceName, name: objectName, key: matching(/^[-\w.]+$/, "a ConfigMap's key") }),
};

const source: Shape<ModuleSource> = (value, place) => {
  const given = record({}, SOURCES)(value, place);
  if (Object.keys(given).length !== 1) place.refuse(`expected exactly one of: ${Object.keys(SOURCES).join(", ")}`);
  return given as ModuleSource;
};

const limits: Shape<PluginSettings["limits"]> = (value, place) => (
  callLimits(value, place),
  value as PluginSettings["limits"]
);

// What `kubectl get -o yaml` adds is allowed, and ignored.
const OTHER_METADATA =
  "labels annotations namespace generateName uid resourceVersion generation creationTimestamp deletionTimestamp " +
  "deletionGracePeriodSeconds finalizers ownerReferences managedFields selfLink";

const pluginDocument = record(
  {
    apiVersion: oneOf(PLUGINS.apiVersion),
    kind: oneOf(PLUGINS.kind),
    metadata: record({ name: pluginName }, Object.fromEntries(OTHER_METADATA.split(" ").map((key) => [key, anything]))),
    spec: record(
      { source },
      {
        config: anyMap,
        serviceAccount: record({ namespace: namespaceName, name: objectName }),
        clusters: listOf(shortName),
        limits,
        pullSecrets: listOf(record({ name: objectName }, { namespace: namespaceName })),
        suspend: flag,
        maxDeletions: count,
        approval: oneOf("Deletes", "Changes", "Never"),
        endpoints: endpointSettings,
        admission: admissionSettings,
        crds: oneOf("Apply", "Skip"),
      },
    ),
  },
  { status: anything },
);

function checkPlugin(document: Document): PluginSpec & { place: Place } {
  const { metadata, spec } = check(document, pluginDocument);
  const place = new Place(document, ["metadata", "annotations", APPROVE]);
  const { value } = within(document, place.path);
  const approvals = value === null ? {} : { approvals: approvalsIn(text(value, place)) };
  return { ...spec, ...approvals, name: metadata.name, place: new Place(document, ["spec"]) };
}

/** For a spec that came from no file. */
export function checkSpec(name: string, spec: Json | undefined): PluginSpec & { place: Place } {
  const { apiVersion, kind } = PLUGINS;
  return checkPlugin({ value: { apiVersion, kind, metadata: { name }, spec }, where: () => "" });
}

/** A file may hold a plugin's RBAC too. Anything that might be a mistyped Plugin is checked as one. */
export function isAnotherKind({ value }: Document): boolean {
  const [apiVersion, kind] = [member(value, "apiVersion"), member(value, "kind")];
  if (typeof apiVersion !== "string" || typeof kind !== "string") return false;
  return !apiVersion.startsWith("reconcilium.") && !didYouMean(kind, [PLUGINS.kind]);
}

export function isModule(bytes: Uint8Array): boolean {
  return Buffer.from(bytes.subarray(0, 4)).toString() === "\0asm";
}

export function parsePluginFile(bytes: Uint8Array, file: string): PluginSpec[] {
  // An editor or a shell's `>` empties a file before filling it, and that must not read as "remove every plugin".
  if (bytes.length === 0) throw new InputError(`${file} is empty`);
  if (isModule(bytes))
    throw new InputError(`${file} is a module; expected a Plugin document whose source.file names it`);
  const documents = parseDocuments(bytes, file);
  const plugins = documents.filter((document) => !isAnotherKind(document));
  if (plugins.length === 0 && documents.length > 0) throw new InputError(`${file} holds no Plugin document`);
  return plugins.map((document) => {
    if (isObject(document.value) && "abi" in document.value) {
      new Place(document).refuse(
        "this is a module's manifest; expected a document of kind Plugin that names the module",
      );
    }
    const spec = checkPlugin(document);
    if (!("file" in spec.source) || path.isAbsolute(spec.source.file)) return spec;
    return { ...spec, source: { file: path.join(path.dirname(file), spec.source.file) } };
  });
}

export async function readPluginFiles(files: string[]): Promise<PluginSpec[]> {
  const specs = new Map<string, PluginSpec>();
  for (const file of files) {
    for (const spec of parsePluginFile(await readInput(file), file)) {
      const first = specs.get(spec.name)?.place?.where;
      if (first) throw new InputError(`${spec.place?.where}: Plugin "${spec.name}" is defined at ${first} too`);
      specs.set(spec.name, spec);
    }
  }
  return [...specs.values()];
}
