// Status and patches: what they would change, and the write that does it.
import { InputError } from "../../base/errors.js";
import { isObject, type Json, jsonEqual, type JsonObject, member, stringifyJson } from "../../base/json.js";
import type { KubeObject, Resource } from "../../kube/objects.js";
import { applyJsonPatch, applyMergePatch, diffAsJsonPatch, PatchMismatch } from "../../kube/patches.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { PlannedPatch } from "../model/abi.js";
import { isWriteError, PluginError, STALE, type WriteError, writeError } from "../model/errors.js";
import { describe, isSecret, matchesSelectors, outside } from "../model/scopes.js";
import { digest, MARK_PREFIX } from "../ownership/marks.js";
import type { Decision, PatchIntent, StatusIntent, Write, LastApplied } from "./change-set.js";
import { foldStringData } from "./content.js";
import { appliedFields, applyWouldChange, managedPart } from "./fields/managed-fields.js";
import { decideSubresourcePatch } from "./subresources.js";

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
): Write | undefined {
  const { apiVersion, kind, name, uid, resourceVersion } = live;
  // Without the UID, an apply that lands after a delete would create the object again.
  const identity = { name, namespace: live.namespace || undefined, uid, resourceVersion };
  const metadata = { ...(isObject(body.metadata) ? body.metadata : {}), ...identity };
  const object = { ...body, apiVersion, kind, metadata };
  if (!applyWouldChange(appliedFields(live, manager), managedPart(object), live.object)) return undefined;
  return { action, type: "apply", manager, body: object, force: true };
}

export function decideStatus({ status, resource, manager, last }: StatusIntent, live: CachedObject): Write | undefined {
  if (isApplied(last, status, manager, live)) return undefined;
  const write = decideApply("status", Object.keys(status).length > 0 ? { status } : {}, live, manager);
  return write && { ...write, subresource: resource.hasStatus ? "status" : undefined };
}

/** The part of an object that a write to this endpoint can change. */
function reachable(object: JsonObject, patch: PlannedPatch, resource: Resource, rest: JsonObject): JsonObject {
  if (patch.subresource) return { ...rest, status: object.status };
  return resource.hasStatus ? { ...object, status: rest.status } : object;
}

/** The object after the patch, as plugins see it. For an apply it is close enough to check scopes with. */
function patched(patch: PlannedPatch, live: CachedObject, resource: Resource): KubeObject | WriteError {
  try {
    const result = (patch.type === "json" ? applyJsonPatch : applyMergePatch)(live.object, patch.body);
    if (!isObject(result) || !isObject(result.metadata)) return writeError("Invalid", "the patch leaves no metadata");
    const after = reachable(result, patch, resource, live.object) as KubeObject;
    return isSecret(live) ? foldStringData(after) : after;
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return writeError(error instanceof PatchMismatch ? "Conflict" : "Invalid", error.message);
  }
}

function isPatched(result: KubeObject | WriteError): result is KubeObject {
  return "metadata" in result;
}

/** What in this metadata only the host may set, if anything. */
export function reservedIn(metadata: Json | undefined): string | undefined {
  for (const field of ["labels", "annotations"]) {
    const map = member(metadata, field);
    const key = isObject(map) ? Object.keys(map).find((name) => name.startsWith(MARK_PREFIX)) : undefined;
    if (key) return `the ownership mark "${key}"`;
  }
  return undefined;
}

/** Puts the hidden marks back, so that replacing a whole map of annotations does not take them along. */
function withMarks(object: KubeObject, live: CachedObject): KubeObject {
  const metadata = { ...object.metadata };
  const hidden = live.bookkeeping();
  for (const field of ["labels", "annotations"] as const) {
    if (hidden[field]) metadata[field] = { ...metadata[field], ...hidden[field] };
  }
  return { ...object, metadata };
}

/** Removing an annotation from an object that has none leaves an empty map, which the server drops. */
function asStored(object: KubeObject): KubeObject {
  const isKept = ([key, value]: [string, unknown]): boolean =>
    !/^(labels|annotations)$/.test(key) || !jsonEqual(value, {});
  return { ...object, metadata: Object.fromEntries(Object.entries(object.metadata).filter(isKept)) } as KubeObject;
}

/** The JSON patch from this very version of an object to `after`. */
export function patchTowards(after: KubeObject, live: CachedObject): unknown[] {
  const guard = { op: "replace", path: "/metadata/resourceVersion", value: live.resourceVersion };
  return [...diffAsJsonPatch(withMarks(live.object, live), withMarks(after, live)), guard];
}

/**
 * Merge and JSON patches are worked out here and sent as their effect, under the version that they were worked out on.
 * So what the host has checked is exactly what the server does.
 */
export function decidePatch(patch: PlannedPatch, live: CachedObject, resource: Resource, manager: string): Decision {
  const subresource = resource.hasStatus ? patch.subresource : undefined;
  let write: Write | undefined;
  if (patch.type === "merge" || patch.type === "json") {
    const after = patched(patch, live, resource);
    if (!isPatched(after)) return after;
    if (jsonEqual(asStored(after), asStored(live.object))) return undefined;
    write = { action: "patch", type: "json", manager, body: patchTowards(after, live) };
  } else {
    const body = reachable(patch.body as JsonObject, patch, resource, {});
    write = decideApply("patch", isSecret(live) ? foldStringData(body) : body, live, manager);
  }
  const expected = patch.target.resourceVersion;
  return write && (expected && expected !== live.resourceVersion ? OUTDATED : { ...write, subresource });
}

const OUTDATED = writeError("Conflict", "it has changed since the resourceVersion that the patch names");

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
  const reserved =
    reservedIn(member(patch.body, "metadata")) ??
    reservedIn(after.metadata) ??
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
  if (!view) return decidePatch(patch, live, intent.resource, manager);

  const write = decideSubresourcePatch(patch, view, manager);
  // The scope was checked on `live`, and the plan may have been made from it.
  if (write && view.metadata.resourceVersion !== live.resourceVersion) return STALE;
  const expected = patch.target.resourceVersion;
  return write && !isWriteError(write) && expected && expected !== live.resourceVersion ? OUTDATED : write;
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
