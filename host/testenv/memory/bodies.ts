// From the body of a request to an object that may be stored.
import { messageOf } from "../../base/errors.js";
import { isObject, type Json } from "../../base/json.js";
import type { Kind } from "../../kube/kinds.js";
import type { KubeObject } from "../../kube/objects.js";
import { applyJsonPatch, applyMergePatch } from "../../kube/patches.js";
import { conform } from "../../kube/schema.js";
import { normalise } from "./normalise.js";
import type { DeleteOptions, Target } from "./target.js";
import { StatusError, conflict, invalid, unreadableObject } from "./status-errors.js";
import { problemsWith, typeProblems } from "./validation.js";

export type PatchType = "merge" | "json";

export function patched(live: KubeObject, type: PatchType, patch: Json): Json {
  try {
    return type === "merge" ? applyMergePatch(live, patch) : applyJsonPatch(live, patch);
  } catch (error) {
    throw new StatusError(422, `the server rejected our request due to an error in our request: ${messageOf(error)}`);
  }
}

export function checkPreconditions(
  { kind, name }: Target,
  live: KubeObject,
  wanted: DeleteOptions["preconditions"] = {},
): void {
  for (const [key, title] of [["uid", "UID"] as const, ["resourceVersion", "ResourceVersion"] as const]) {
    if (!wanted[key] || wanted[key] === live.metadata[key]) continue;
    const found = `${title} in object meta: ${live.metadata[key]}`;
    throw conflict(kind, name, `Precondition failed: ${title} in precondition: ${wanted[key]}, ${found}`);
  }
}

export function checkedBody({ kind, namespace, name }: Target, body: Json, refusal = unreadableObject): KubeObject {
  if (!isObject(body) || !isObject(body.metadata ?? {})) throw new StatusError(400, "the body must be an object");
  const object = { apiVersion: kind.apiVersion, kind: kind.kind, metadata: {}, ...body } as KubeObject;
  const mismatch = (what: string, found: unknown, wanted: string | undefined): void => {
    if (!found || !wanted || found === wanted) return;
    throw new StatusError(
      400,
      `the ${what} of the object (${found}) does not match the ${what} on the URL (${wanted})`,
    );
  };
  mismatch("API version", object.apiVersion, kind.apiVersion);
  mismatch("kind", object.kind, kind.kind);
  mismatch("name", object.metadata.name, name);
  mismatch("namespace", object.metadata.namespace, namespace);
  const [wrongType] = typeProblems(kind, object);
  if (wrongType) throw refusal(wrongType);
  return { ...object, metadata: { ...object.metadata, name, namespace } };
}

/** As a webhook is shown it, before anything is checked. */
export function defaulted(kind: Kind, object: KubeObject): KubeObject {
  return normalise(kind, kind.schema ? (conform(object, kind.schema).value as KubeObject) : object);
}

export function validated({ kind, subresource }: Target, live: KubeObject | undefined, object: KubeObject): KubeObject {
  const { value, problems } = kind.schema ? conform(object, kind.schema) : { value: object, problems: [] };
  const next = normalise(kind, value as KubeObject);
  const causes = [...problemsWith(kind, subresource, live, next), ...problems];
  if (causes.length > 0) throw invalid(kind, object.metadata.name, causes);
  return next;
}
