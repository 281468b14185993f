// A patch through a subresource, such as scale or approval. It works on what that subresource shows.
import { InputError } from "../../base/errors.js";
import { isObject, type Json, jsonEqual, type JsonObject, member } from "../../base/json.js";
import type { KubeObject } from "../../kube/objects.js";
import { applyJsonPatch, applyMergePatch, diffAsJsonPatch } from "../../kube/patches.js";
import type { PlannedPatch } from "../model/abi.js";
import { writeError } from "../model/errors.js";
import type { Decision } from "./change-set.js";

// Some subresources let labels and annotations through, and so would be a way round the rules for patches.
const NO_METADATA = writeError("Invalid", "a patch through a subresource cannot change metadata");

/** Whether `live` has all that `wanted` has. The server leaves out a zero, as in a Scale of no replicas. */
function includes(live: Json | undefined, wanted: Json | undefined): boolean {
  if (Array.isArray(wanted)) {
    return wanted.every((item) => Array.isArray(live) && live.some((candidate) => includes(candidate, item)));
  }
  if (isObject(wanted)) return Object.entries(wanted).every(([key, value]) => includes(member(live, key), value));
  return live === undefined ? !wanted : jsonEqual(live, wanted);
}

/** `view` is the answer to a GET of the subresource. The write holds only for that version. */
export function decideSubresourcePatch(patch: PlannedPatch, view: KubeObject, manager: string): Decision {
  const { name, namespace, uid, resourceVersion } = view.metadata;
  const write = { action: "patch", manager, subresource: patch.subresource } as const;
  // The server fails an apply to a custom resource's scale while nobody owns its replicas. A Scale has no list to merge.
  if ((patch.type ?? "apply") === "apply" && patch.subresource !== "scale") {
    const { apiVersion: _version, kind: _kind, metadata, ...content } = patch.body as JsonObject;
    if (!includes(view.metadata as JsonObject, metadata ?? {})) return NO_METADATA;
    if (includes(view, content)) return undefined;
    const { apiVersion, kind } = view;
    const body = { ...content, apiVersion, kind, metadata: { name, namespace, uid, resourceVersion } };
    return { ...write, type: "apply", body, force: true };
  }
  let after: Json;
  try {
    after = (patch.type === "json" ? applyJsonPatch : applyMergePatch)(view, patch.body);
  } catch (error) {
    if (error instanceof InputError) return writeError("Conflict", error.message);
    throw error;
  }
  if (!jsonEqual(member(after, "metadata"), view.metadata)) return NO_METADATA;
  if (includes(view, after) && includes(after, view)) return undefined;
  const guard = { op: "replace", path: "/metadata/resourceVersion", value: resourceVersion };
  return { ...write, type: "json", body: [...diffAsJsonPatch(view, after as KubeObject), guard] };
}
