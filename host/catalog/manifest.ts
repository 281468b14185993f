import path from "node:path";
import { type Document, readDocument } from "../base/documents.js";
import { InputError } from "../base/errors.js";
import { isObject, type Json, type JsonObject, member, parseJson, stringifyJson } from "../base/json.js";
import {
  anyMap,
  check,
  flag,
  listOf,
  matching,
  oneOf,
  Place,
  record,
  refine,
  type Shape,
  text,
} from "../base/shape.js";
import { isExemptKind } from "../engine/model/hooks.js";
import type { Endpoint } from "../engine/model/http.js";
import {
  type AdmissionHook,
  type Conversion,
  type PatchScope,
  type Reconciler,
  type Scope,
  SINGLETON,
} from "../engine/model/plugin.js";
import { needlessNamespace } from "../engine/model/scopes.js";
import { BUILT_IN_KINDS } from "../kube/built-in-kinds.js";
import { isOfKind, kindsOfCrd } from "../kube/kinds.js";
import type { KubeObject } from "../kube/objects.js";
import { readCustomSection, withCustomSection } from "../sandbox/sections.js";
import { checkConfigSchema } from "./config.js";
import { named, setOf } from "./lists.js";
import { crdList, withCrdFiles } from "./manifest-crds.js";
import { finalizerName, groupName, hookName, kindName, objectName, shortName } from "./names.js";
import { asWritten, expandKinds, type ScopeShapes, type Written, writtenScopes } from "./scopes.js";

const SECTION = "reconcilium.manifest";
const MOST_BYTES = 256 * 1024;
// One CRD that embeds a Pod's template takes over half a MiB.
const MOST_BYTES_WITH_CRDS = 4 * 1024 * 1024;

/** What a module says about itself. Its scopes may still hold `${key}` and `kinds`. */
export interface Manifest {
  abi: 1;
  name: string;
  version: string;
  description?: string;
  /** A JSON Schema. */
  config?: JsonObject;
  reconcilers: (Reconciler & { for: Written<Scope> })[];
  reads: Written<Scope>[];
  owns: Written<Scope>[];
  patches: Written<PatchScope>[];
  deletes?: Written<Scope>[];
  endpoints?: Pick<Endpoint, "name" | "methods">[];
  admission?: (AdmissionHook & { for: Written<AdmissionHook["for"]> })[];
  conversions?: Conversion[];
  crds?: KubeObject[];
}

const abi: Shape<1> = (value, place) =>
  value === 1 ? 1 : place.refuse("expected the number 1, the only ABI that this host runs");

const endpoint = refine(
  record({ name: shortName }, { methods: setOf(oneOf("GET", "POST", "PUT", "PATCH", "DELETE")) }),
  ({ name, methods = ["GET"] }) => ({ name, methods }),
);

const conversions = refine(
  named(record({ name: hookName, group: groupName, kind: kindName }), "conversions"),
  (list) => {
    const kinds = list.map(({ group, kind }) => `${kind}.${group}`);
    const twice = kinds.find((kind, index) => kinds.indexOf(kind) < index);
    if (twice) throw new InputError(`${twice} has two conversions; one serves all of its versions`);
    if (kinds.some((kind) => kind.toLowerCase() === "plugin.reconcilium.dev")) {
      throw new InputError("Plugin is the host's own kind, and no plugin may convert it");
    }
    return list;
  },
);

function reconciler(scopes: ScopeShapes): Shape<Manifest["reconcilers"][number]> {
  const shape = record(
    { name: shortName },
    { for: scopes.reconciled, singleton: flag, serial: flag, finalizer: finalizerName },
  );
  return (value, place) => {
    const given = shape(value, place);
    if (!given.singleton)
      return { ...given, for: given.for ?? place.refuse("it needs `for`, or else `singleton: true`") };
    if (given.for) place.at("for").refuse("a singleton is for the whole Plugin; put this scope under `reads`");
    if (given.finalizer) place.at("finalizer").refuse("a singleton has no object to put a finalizer on");
    return { ...given, for: SINGLETON };
  };
}

function admissionHook(scopes: ScopeShapes): Shape<NonNullable<Manifest["admission"]>[number]> {
  const hook = record(
    { name: hookName, type: oneOf("mutate", "validate"), for: scopes.admitted },
    { operations: setOf(oneOf("CREATE", "UPDATE", "DELETE")) },
  );
  return (value, place) => {
    const { operations = ["CREATE", "UPDATE"], ...rest } = hook(value, place);
    if (rest.type === "mutate" && operations.includes("DELETE")) {
      place.at("operations").refuse("a DELETE has no object to change; use type: validate");
    }
    const exempt = expandKinds(rest.for).find(isExemptKind);
    if (exempt)
      place.at("for").refuse(`no hook may be for ${exempt.kind}, since a cluster cannot be repaired without it`);
    return { ...rest, operations };
  };
}

/** Checks a manifest. `scopes` decides what becomes of `${key}`. */
export function checkManifest(document: Document, scopes = writtenScopes): Manifest {
  const list = listOf(scopes.listed);
  const shape = record(
    { abi, name: objectName, version: matching(/^\S{1,128}$/, "a version, such as 1.0.0") },
    {
      reconcilers: named(reconciler(scopes), "reconcilers"),
      description: text,
      config: anyMap,
      reads: list,
      owns: list,
      patches: listOf(scopes.patched),
      deletes: list,
      endpoints: named(endpoint, "endpoints"),
      admission: named(admissionHook(scopes), "admission hooks"),
      conversions,
      crds: crdList,
    },
  );
  const { reads = [], owns = [], patches = [], ...given } = check(document, shape);
  const manifest = { ...given, reconcilers: given.reconcilers ?? [], reads, owns, patches };
  if (!hasWork(manifest)) {
    new Place(document, ["reconcilers"]).refuse("a plugin needs at least one reconciler, admission hook or conversion");
  }
  manifest.conversions?.forEach(({ name }, index) => {
    if (!manifest.admission?.some((hook) => hook.name === name)) return;
    new Place(document, ["conversions", index, "name"]).refuse(`an admission hook is named "${name}" too`);
  });
  refuseNeedlessNamespaces(manifest, document);
  return manifest;
}

/** For the kinds that are known without a cluster. The engine refuses the others once discovery knows them. */
function refuseNeedlessNamespaces(manifest: Manifest, document: Document): void {
  for (const key of ["reconcilers", "admission"] as const) {
    manifest[key]?.forEach(({ for: scope }: { for: Written<Scope> }, index) => {
      if (!scope.namespace) return;
      const known = [...BUILT_IN_KINDS, ...(scope.cluster ? [] : (manifest.crds ?? []).flatMap(kindsOfCrd))];
      const found = expandKinds(scope).find((it) => known.some((kind) => !kind.namespaced && isOfKind(it, kind)));
      if (found) new Place(document, [key, index, "for", "namespace"]).refuse(needlessNamespace(found.kind));
    });
  }
}

export function hasWork(plugin: Pick<Manifest, "reconcilers" | "admission" | "conversions">): boolean {
  return [plugin.reconcilers, plugin.admission, plugin.conversions].some((list) => list?.length);
}

/** The manifest as a module stores it. */
export function toStored(manifest: Manifest): Json {
  const withFor = (item: { for: Written<Scope>; singleton?: boolean }): object => ({
    ...item,
    for: item.singleton ? undefined : asWritten(item.for),
  });
  // `withManifest` also takes a manifest that nothing has checked or filled in.
  const { reconcilers, reads, owns, patches, deletes, admission } = manifest as Partial<Manifest>;
  return {
    ...manifest,
    reconcilers: reconcilers?.map(withFor),
    reads: reads?.map(asWritten),
    owns: owns?.map(asWritten),
    patches: patches?.map(asWritten),
    deletes: deletes?.map(asWritten),
    admission: admission?.map(withFor),
  } as unknown as Json;
}

const TOO_LARGE = `manifest is over ${MOST_BYTES / 1024} KiB, or over ${MOST_BYTES_WITH_CRDS / 2 ** 20} MiB with its CRDs`;

function fits(storedBytes: number, crds: Json | undefined): boolean {
  const crdBytes = crds ? Buffer.byteLength(stringifyJson(crds)) : 0;
  return storedBytes <= MOST_BYTES_WITH_CRDS && storedBytes - crdBytes <= MOST_BYTES;
}

/** Reads a `plugin.yaml` and the files under its `crds`, and checks its config schema too. */
export async function readManifestFile(file: string, willReadCrd?: (file: string) => void): Promise<Manifest> {
  const document = await withCrdFiles(await readDocument(file), path.dirname(file), willReadCrd);
  // Only the build needs it.
  if (isObject(document.value)) delete document.value.language;
  const manifest = checkManifest(document);
  if (!fits(encode(manifest).length, manifest.crds)) throw new InputError(`${file}: the ${TOO_LARGE}`);
  if (manifest.config) await checkConfigSchema(manifest.config, new Place(document, ["config"]));
  return manifest;
}

export function manifestOf(moduleBytes: Uint8Array): Manifest {
  const section = readCustomSection(moduleBytes, SECTION);
  if (!section) throw new InputError("the module has no manifest; `reconcilium pack` adds one");
  if (section.length > MOST_BYTES_WITH_CRDS) throw new InputError(`the module's ${TOO_LARGE}`);
  let value;
  try {
    value = parseJson(new TextDecoder("utf-8", { fatal: true }).decode(section));
  } catch {
    throw new InputError(`the module's manifest (custom section ${SECTION}) is not JSON`);
  }
  if (!fits(section.length, member(value, "crds"))) throw new InputError(`the module's ${TOO_LARGE}`);
  return checkManifest({ value, where: () => "the module's manifest" });
}

function encode(manifest: Manifest): Uint8Array {
  return Buffer.from(stringifyJson(toStored(manifest)));
}

export function withManifest(moduleBytes: Uint8Array, manifest: Manifest): Uint8Array {
  return withCustomSection(moduleBytes, SECTION, encode(manifest));
}
