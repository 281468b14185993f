// AdmissionReview and ConversionReview, version v1.
import { isObject, type Json, type JsonObject, member, stringifyJson } from "../base/json.js";
import { printable } from "../base/log.js";
import type { Converted } from "../engine/hooks/convert.js";
import type { Admission, Operation, UserInfo, Verdict } from "../engine/model/hooks.js";
import type { AdmissionSettings } from "../engine/model/plugin.js";
import type { KubeObject } from "../kube/objects.js";

const ADMISSION = { apiVersion: "admission.k8s.io/v1", kind: "AdmissionReview" };
const CONVERSION = { apiVersion: "apiextensions.k8s.io/v1", kind: "ConversionReview" };
const OPERATIONS: Json[] = ["CREATE", "UPDATE", "DELETE"];
const PATHS_IN_WARNING = 5;

/** A request that gets an HTTP error in place of a review. */
export class Refusal extends Error {
  constructor(
    readonly code: number,
    message: string,
  ) {
    super(message);
  }
}

function malformed(problem: string): never {
  throw new Refusal(400, `the review is malformed: ${problem}`);
}

function requestIn(review: Json, { apiVersion, kind }: typeof ADMISSION): JsonObject & { uid: string } {
  if (member(review, "apiVersion") !== apiVersion || member(review, "kind") !== kind)
    malformed(`expected ${kind} (${apiVersion})`);
  const request = member(review, "request");
  return typeof member(request, "uid") === "string"
    ? (request as { uid: string })
    : malformed("request.uid is missing");
}

function objectAt(value: Json | undefined, path: string): KubeObject {
  const { apiVersion, kind, metadata = {} } = isObject(value) ? value : ({} as JsonObject);
  const isSound = typeof apiVersion === "string" && typeof kind === "string" && isObject(metadata);
  return isSound
    ? ({ ...(value as JsonObject), metadata } as KubeObject)
    : malformed(`request.${path} is not a Kubernetes object`);
}

/** The object that a Scale or an Eviction is for. */
export type IndirectWrite = Record<"subresource" | "group" | "version" | "resource" | "namespace" | "name", string>;

function indirectWriteIn({
  subResource: subresource,
  resource: target,
  ...request
}: JsonObject): IndirectWrite | undefined {
  if (subresource !== "scale" && subresource !== "eviction") return undefined;
  const [group, version, resource] = ["group", "version", "resource"].map((key) => member(target, key));
  const write = { subresource, group, version, resource, namespace: request.namespace ?? "", name: request.name };
  const isSound = request.object && Object.values(write).every((value) => typeof value === "string");
  return isSound ? (write as IndirectWrite) : malformed("request.resource, name or object is missing");
}

export function parseAdmissionReview(review: Json): { uid: string; admission: Admission; indirect?: IndirectWrite } {
  const request = requestIn(review, ADMISSION);
  const { uid, operation = null, object, oldObject, userInfo, dryRun } = request;
  if (!OPERATIONS.includes(operation)) malformed("request.operation is not CREATE, UPDATE or DELETE");
  const admission = {
    operation: operation as Operation,
    object: operation === "DELETE" ? null : objectAt(object, "object"),
    oldObject: operation === "CREATE" ? null : objectAt(oldObject, "oldObject"),
    userInfo: (isObject(userInfo) ? userInfo : {}) as UserInfo,
    dryRun: dryRun === true,
  };
  return { uid, admission, indirect: indirectWriteIn(request) };
}

/** What `mode: Warn` says in place of acting. */
function warningFor(plugin: string, verdict: Exclude<Verdict, { result: "allowed" }>): string {
  if (verdict.result !== "changed") {
    return verdict.result === "denied" ? `plugin "${plugin}" would deny this: ${verdict.message}` : verdict.message;
  }
  const paths = verdict.patch.slice(0, PATHS_IN_WARNING).map(({ path }) => path);
  const more = verdict.patch.length - paths.length;
  return `plugin "${plugin}" would change ${paths.join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
}

function responseTo(
  plugin: string,
  verdict: Verdict,
  { mode, failurePolicy }: AdmissionSettings,
): JsonObject & { warnings: string[] } {
  const { warnings } = verdict;
  if (verdict.result === "allowed") return { allowed: true, warnings };
  if (mode === "Warn" || (verdict.result === "failed" && failurePolicy === "Ignore")) {
    return { allowed: true, warnings: [warningFor(plugin, verdict), ...warnings] };
  }
  if (verdict.result === "changed") {
    const patch = Buffer.from(stringifyJson(verdict.patch)).toString("base64");
    return { allowed: true, patchType: "JSONPatch", patch, warnings };
  }
  const [code, reason] = verdict.result === "denied" ? [403, "Forbidden"] : [500, "InternalError"];
  return { allowed: false, status: { code, reason, message: verdict.message }, warnings };
}

/** Without settings the plugin has just gone, and enforces nothing. */
export function admissionReview(
  uid: string,
  plugin: string,
  verdict: Verdict,
  settings: AdmissionSettings | undefined,
): Json {
  const response = settings ? responseTo(plugin, verdict, settings) : { allowed: true, warnings: [] };
  // The API server drops a warning that holds a control character.
  return { ...ADMISSION, response: { uid, ...response, warnings: response.warnings.map(printable) } };
}

export function parseConversionReview(review: Json): { uid: string; objects: KubeObject[]; to: string } {
  const { uid, objects, desiredAPIVersion: to } = requestIn(review, CONVERSION);
  if (typeof to !== "string") malformed("request.desiredAPIVersion is missing");
  if (!Array.isArray(objects)) malformed("request.objects is not a list");
  return { uid, objects: objects.map((object, index) => objectAt(object, `objects[${index}]`)), to };
}

export function conversionReview(uid: string, converted: Converted): Json {
  const response =
    "error" in converted
      ? { result: { status: "Failure", message: converted.error } }
      : { result: { status: "Success" }, convertedObjects: converted.objects };
  return { ...CONVERSION, response: { uid, ...response } };
}
