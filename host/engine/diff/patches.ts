// Status and patches: what they would change, and the write that does it.
import { InputError } from "../../base/errors.js";
import { isObject, type Json, jsonEqual, type JsonObject, member, stringifyJson } from "../../base/json.js";
import type { KubeObject, Resource } from "../../kube/objects.js";
import { applyJsonPatch, applyMergePatch, diffAsJsonPatch, PatchMismatch } from "../../kube/patches.js";
import { type Bookkeeping, markIn, withMarks } from "../cache/bookkeeping.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { PlannedPatch } from "../model/abi.js";
import { isWriteError, PluginError, STALE, type WriteError, writeError } from "../model/errors.js";
import { describe, isSecret, matchesSelectors, outside } from "../model/scopes.js";
import { digest } from "../ownership/marks.js";
import type { Decision, LastApplied, PatchIntent, StatusIntent, Write } from "./change-set.js";
import { foldStringData } from "./content.js";
import { appliedFields, applyWouldChange, managedPart } from "./fields/managed-fields.js";

function fieldsDigest(live: CachedObject, manager: string): string {
  const fields = appliedFields(live, manager);
  return fields ? digest(JSON.stringify(fields)) : "";
}

export function lastAppliedOf(body: Json, manager: string, result: CachedObject): LastApplied {
  const { resourceVersion } = result;
  return { body: digest(stringifyJson(body)), resourceVersion, fields: fieldsDigest(result, manager) };
}

export function isApplied(last: LastApplied | undefined, body: Json, manager: string, live: CachedObject): boolean {
  if (!last || last.body !== digest(stringifyJson(body))) return false;
  return (
    last.resourceVersion === live.resourceVersion || (last.fields !== "" && last.fields === fieldsDigest(live, manager))
  );
}

function decideApply(
  action: Write["action"],
  body: JsonObject,
  live: CachedObject,
  manager: string,
  subresource: string | undefined,
): Write | undefined {
  const { apiVersion, kind, name, uid, resourceVersion } = live;
  // Without the UID, an apply that lands after a delete would create the object again.
  const identity = { name, namespace: live.namespace || undefined, uid, resourceVersion };
  const metadata = { ...(isObject(body.metadata) ? body.metadata : {}), ...identity };
  const object = { ...body, apiVersion, kind, metadata };
  if (!applyWouldChange(appliedFields(live, manager), managedPart(object), live.object)) return undefined;
  return { action, type: "apply", manager, subresource, body: object, force: true };
}

export function decideStatus({ status, resource, manager, last }: StatusIntent, live: CachedObject): Write | undefined {
  if (isApplied(last, status, manager, live)) return undefined;
  const body = Object.keys(status).length > 0 ? { status } : {};
  return decideApply("status", body, live, manager, resource.hasStatus ? "status" : undefined);
}

/** The part of an object that a write to this endpoint can change. */
function reachable(object: JsonObject, patch: PlannedPatch, resource: Resource, rest: JsonObject): JsonObject {
  if (patch.subresource) return { ...rest, status: object.status };
  return resource.hasStatus ? { ...object, status: rest.status } : object;
}

/** What a JSON patch, or else a merge patch, makes of an object. */
export function applyPatch(
  object: KubeObject,
  { type, body }: { type?: string; body: unknown },
): KubeObject | WriteError {
  try {
    const result = (type === "json" ? applyJsonPatch : applyMergePatch)(object, body as Json);
    return isObject(member(result, "metadata"))
      ? (result as KubeObject)
      : writeError("Invalid", "the patch leaves no metadata");
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return writeError(error instanceof PatchMismatch ? "Conflict" : "Invalid", error.message);
  }
}

export const isPatched = (result: KubeObject | WriteError): result is KubeObject => "metadata" in result;

/** The object after the patch, as plugins see it. For an apply it is close enough to check scopes with. */
function patched(patch: PlannedPatch, live: CachedObject, resource: Resource): KubeObject | WriteError {
  const result = applyPatch(live.object, patch);
  if (!isPatched(result)) return result;
  const after = reachable(result, patch, resource, live.object) as KubeObject;
  return isSecret(live) ? foldStringData(after) : after;
}

/** Removing an annotation from an object that has none leaves an empty map, which the server drops. */
function asStored(object: KubeObject): KubeObject {
  const isKept = ([key, value]: [string, unknown]): boolean =>
    !/^(labels|annotations)$/.test(key) || !jsonEqual(value, {});
  return { ...object, metadata: Object.fromEntries(Object.entries(object.metadata).filter(isKept)) } as KubeObject;
}

/** The JSON patch from this very version of an object to `after`. */
export function patchTowards(after: KubeObject, before: KubeObject, hidden: Bookkeeping = {}): unknown[] {
  const guard = { op: "replace", path: "/metadata/resourceVersion", value: before.metadata.resourceVersion };
  return [...diffAsJsonPatch(withMarks(before, hidden), withMarks(after, hidden)), guard];
}

/**
 * Merge and JSON patches are worked out here and sent as their effect, under the version that they were worked out on.
 * So what the host has checked is exactly what the server does.
 */
export function decidePatch(patch: PlannedPatch, live: CachedObject, resource: Resource, manager: string): Decision {
  const subresource = resource.hasStatus ? patch.subresource : undefined;
  if ((patch.type ?? "apply") === "apply") {
    const body = reachable(patch.body as JsonObject, patch, resource, {});
    return decideApply("patch", isSecret(live) ? foldStringData(body) : body, live, manager, subresource);
  }
  const after = patched(patch, live, resource);
  if (!isPatched(after)) return after;
  if (jsonEqual(asStored(after), asStored(live.object))) return undefined;
  return {
    action: "patch",
    type: "json",
    manager,
    subresource,
    body: patchTowards(after, live.object, live.bookkeeping()),
  };
}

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

/** For scale, approval and the like. `view` is what a GET of that gave, and the write holds only for that version. */
function decideSubresourcePatch(patch: PlannedPatch, view: KubeObject, manager: string): Decision {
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
  const after = applyPatch(view, patch);
  if (!isPatched(after)) return after;
  if (!jsonEqual(after.metadata, view.metadata)) return NO_METADATA;
  if (includes(view, after) && includes(after, view)) return undefined;
  return { ...write, type: "json", body: patchTowards(after, view) };
}

/** Status is part of the object as the cache has it. Any other subresource must be asked. */
export function isThroughSubresource({ subresource }: PlannedPatch): boolean {
  return subresource !== undefined && subresource !== "status";
}

/** The rule that this patch would break on this version of its target, if any. */
export function brokenRule(intent: PatchIntent, live: CachedObject): PluginError | undefined {
  const { patch, ref, scopes, resource, hostFinalizers } = intent;
  const matches = (object: KubeObject): boolean => scopes.some((scope) => matchesSelectors(scope, object));
  if (!matches(live.object)) return outside(ref, "patches", ": it does not match the scope's selector");
  const after = isThroughSubresource(patch) ? undefined : patched(patch, live, resource);
  if (!after || !isPatched(after)) return undefined;
  if (!matches(after)) return outside(ref, "patches", ": afterwards it would not match the scope's selector");

  // An apply adds to the list and takes nothing from it.
  const applies = (patch.type ?? "apply") === "apply";
  const finalizers = Array.isArray(after.metadata.finalizers) ? after.metadata.finalizers : [];
  const finalizer = hostFinalizers.find((name) =>
    finalizers.includes(name) ? !live.finalizers.includes(name) : !applies && live.finalizers.includes(name),
  );
  const mark = markIn(member(patch.body, "metadata")) ?? markIn(after.metadata);
  const reserved =
    (mark && `the ownership mark "${mark}"`) ??
    (finalizer && `the finalizer "${finalizer}"`) ??
    ("managedFields" in after.metadata ? "managedFields" : undefined);
  const message = `its patch to ${describe(ref)} changes ${reserved}, which only the host may`;
  return reserved ? new PluginError("plan", message) : undefined;
}

export function decidePatchOn(intent: PatchIntent, live: CachedObject | undefined): Decision {
  const { patch, uid, manager, view } = intent;
  if (!live) return writeError("Conflict", "it does not exist, and a patch never creates");
  if (uid && uid !== live.uid) return writeError("Conflict", "it has been replaced by another object of that name");
  if (isThroughSubresource(patch) ? !view : isApplied(intent.last, patch.body, manager, live)) return undefined;
  const broken = brokenRule(intent, live);
  if (broken) return writeError("Conflict", broken.message);
  const write = view
    ? decideSubresourcePatch(patch, view, manager)
    : decidePatch(patch, live, intent.resource, manager);
  // The scope was checked on `live`, and the plan may have been made from it.
  if (write && view && view.metadata.resourceVersion !== live.resourceVersion) return STALE;
  const expected = patch.target.resourceVersion;
  const isOutdated = write && !isWriteError(write) && expected && expected !== live.resourceVersion;
  return isOutdated ? writeError("Conflict", "it has changed since the resourceVersion that the patch names") : write;
}

export const patchKey = ({ manager, identity }: PatchIntent): string => `${manager} ${identity}`;

/** What saves the next reconcile a request. Of a subresource, only a version that needed no write is known to be right. */
export function lastAppliedBy(
  { patch, manager, view, last }: PatchIntent,
  live: CachedObject,
  sent = false,
): LastApplied | undefined {
  if (!view) return sent ? lastAppliedOf(patch.body, manager, live) : last;
  return sent ? undefined : { ...lastAppliedOf([patch.subresource!, patch.body], manager, live), fields: "" };
}
