// The rules that hold for every object, and the few of built-in kinds that a controller is likely to break.
import { isObject, member, stringifyJson, type Json } from "../../base/json.js";
import type { KubeObject, ObjectMeta } from "../../kube/objects.js";
import { CRDS } from "../../kube/built-in-kinds.js";
import type { Kind } from "../../kube/kinds.js";
import { schemaProblems, invalidValue, requiredValue, type Cause } from "../../kube/schema.js";
import { valueAt } from "./fields.js";
import { immutabilityProblems } from "./immutability.js";
import { forbiddenValue } from "./status-errors.js";
import { subresourceProblems } from "./subresources.js";

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const PATH_SEGMENT = /^(?!\.\.?$)[^/%]+$/;
const LABEL_TEXT = /^[a-z0-9]([-\w.]{0,61}[a-z0-9])?$/i;
const DATA_KEY = /^[-\w.]{1,253}$/;
const BASE64 = /^[a-z0-9+/\r\n]*={0,2}\s*$/i;
const ANNOTATION_BYTES = 256 * 1024;

const METADATA_LISTS: Record<string, (item: Json) => boolean> = {
  finalizers: (item) => typeof item === "string",
  ownerReferences: isObject,
  managedFields: isObject,
};

const holdsData = (kind: Kind): boolean => !kind.group && ["ConfigMap", "Secret"].includes(kind.kind);

/** What keeps the server from even decoding the object. */
export function* typeProblems(kind: Kind, object: KubeObject): Iterable<string> {
  const textMaps = ["metadata.labels", "metadata.annotations", ...(holdsData(kind) ? ["data"] : [])];
  for (const path of textMaps) {
    const map = valueAt(object, path) ?? {};
    if (!isObject(map)) yield `.${path}: expected a map`;
    for (const [key, value] of Object.entries(map)) {
      const field = `.${path}.${key}`;
      if (value === null || value === undefined) continue;
      if (typeof value !== "string") yield `${field}: expected a string`;
      else if (kind.kind === "Secret" && path === "data" && !BASE64.test(value)) yield `${field}: expected base64`;
    }
  }
  for (const [list, fits] of Object.entries(METADATA_LISTS)) {
    const items = object.metadata[list] ?? [];
    if (!Array.isArray(items) || !items.every(fits)) yield `.metadata.${list}: expected a list of its items`;
  }
}

function isQualifiedName(key: string): boolean {
  const [name, prefix, extra] = key.split("/").reverse();
  return LABEL_TEXT.test(name!) && (prefix === undefined || DNS_SUBDOMAIN.test(prefix)) && extra === undefined;
}

function* nameProblems(kind: Kind, name: string): Iterable<Cause> {
  const isLabel = !kind.group && ["Namespace", "Service"].includes(kind.kind);
  const isFree = kind.group === "rbac.authorization.k8s.io" || kind.kind === "CertificateSigningRequest";
  if (!name) yield requiredValue("metadata.name");
  else if (!(isFree ? PATH_SEGMENT : isLabel ? DNS_LABEL : DNS_SUBDOMAIN).test(name)) {
    const rule = isFree ? "a path segment" : `a lowercase RFC 1123 ${isLabel ? "label" : "subdomain"}`;
    yield invalidValue("metadata.name", name, `must be ${rule}`);
  }
}

function* metadataProblems({ labels = {}, annotations = {}, ownerReferences = [] }: ObjectMeta): Iterable<Cause> {
  const rule = "must be at most 63 letters, digits, '-', '_' or '.', and start and end with a letter or digit";
  for (const [key, value] of Object.entries(labels)) {
    if (!isQualifiedName(key)) yield invalidValue("metadata.labels", key, `name part ${rule}`);
    if (value !== "" && !LABEL_TEXT.test(value)) yield invalidValue("metadata.labels", value, `a label ${rule}`);
  }
  for (const key of Object.keys(annotations)) {
    if (!isQualifiedName(key.toLowerCase())) yield invalidValue("metadata.annotations", key, `name part ${rule}`);
  }
  if (Buffer.byteLength(Object.entries(annotations).flat().join("")) > ANNOTATION_BYTES) {
    const message = `Too long: may not be more than ${ANNOTATION_BYTES} bytes`;
    yield { reason: "FieldValueTooLong", field: "metadata.annotations", message };
  }
  for (const key of ["apiVersion", "kind", "name", "uid"]) {
    const lacksIt = (owner: Json): boolean => typeof member(owner, key) !== "string" || member(owner, key) === "";
    if (ownerReferences.some(lacksIt)) yield requiredValue(`metadata.ownerReferences.${key}`);
  }
  if (ownerReferences.filter((owner) => owner.controller).length > 1) {
    yield invalidValue(
      "metadata.ownerReferences",
      ownerReferences,
      "Only one reference can have Controller set to true",
    );
  }
}

export function* crdProblems(crd: KubeObject): Iterable<Cause> {
  for (const field of ["spec.group", "spec.scope", "spec.names.kind", "spec.names.plural"]) {
    if (typeof valueAt(crd, field) !== "string") yield requiredValue(field);
  }
  const versions = member(crd.spec, "versions");
  if (!Array.isArray(versions) || !versions.every(isObject)) yield requiredValue("spec.versions");
  for (const [index, version] of (Array.isArray(versions) ? versions : []).entries()) {
    const field = `spec.versions[${index}]`;
    if (typeof member(version, "name") !== "string") yield requiredValue(`${field}.name`);
    yield* schemaProblems(valueAt(version, "schema.openAPIV3Schema"), `${field}.schema.openAPIV3Schema`);
  }
  if (crd.metadata.name !== `${valueAt(crd.spec, "names.plural")}.${member(crd.spec, "group")}`) {
    yield invalidValue("metadata.name", crd.metadata.name, 'must be spec.names.plural+"."+spec.group');
  }
}

function* changeProblems(
  kind: Kind,
  subresource: string | undefined,
  live: KubeObject,
  next: KubeObject,
): Iterable<Cause> {
  const added = (next.metadata.finalizers ?? []).filter((name) => !live.metadata.finalizers?.includes(name));
  if (live.metadata.deletionTimestamp && added.length > 0) {
    const why = "no new finalizers can be added if the object is being deleted, found new finalizers";
    yield forbiddenValue("metadata.finalizers", `${why} ${stringifyJson(added)}`);
  }
  yield* subresource ? subresourceProblems(kind, subresource, live, next) : immutabilityProblems(kind, live, next);
}

export function* problemsWith(
  kind: Kind,
  subresource: string | undefined,
  live: KubeObject | undefined,
  next: KubeObject,
): Iterable<Cause> {
  yield* live ? changeProblems(kind, subresource, live, next) : nameProblems(kind, next.metadata.name);
  yield* metadataProblems(next.metadata);
  if (kind === CRDS) yield* crdProblems(next);
  for (const key of holdsData(kind) ? Object.keys(next.data ?? {}) : []) {
    if (!DATA_KEY.test(key)) yield invalidValue(`data[${key}]`, key, "a key must be letters, digits, '-', '_' or '.'");
  }
}
