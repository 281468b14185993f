// Checks a plan's patches, and finds their targets.
import { stringifyJson } from "../../base/json.js";
import { allDone } from "../../base/promises.js";
import { hasCode } from "../../kube/errors.js";
import type { Resource } from "../../kube/objects.js";
import type { Entry } from "../../store/cache.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { CacheChange } from "../cache/subscriptions.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { PatchIntent, Rejected } from "../diff/change-set.js";
import { brokenRule, decidePatch, isApplied, isThroughSubresource, patchKey } from "../diff/patches.js";
import type { ObjectRef, Plan, PlannedPatch } from "../model/abi.js";
import { writeErrorOf } from "../model/api-errors.js";
import { writeError } from "../model/errors.js";
import type { PatchScope, ServiceAccount } from "../model/plugin.js";
import { hasSelectors, outside } from "../model/scopes.js";
import { digest, fieldManager } from "../ownership/marks.js";
import type { Owner } from "../ownership/owner.js";
import type { AppliedState } from "../state/object-state.js";
import type { ScopedTarget, Targets } from "./targets.js";

/** The target with only the scopes that list the patch's subresource. */
function withSubresource(target: ScopedTarget, { subresource }: PlannedPatch): ScopedTarget {
  const scopes = target.scopes.filter((scope: PatchScope) => scope.subresources?.includes(subresource!));
  if (scopes.length === 0) throw outside(target.ref, "patches", `: no scope lists the subresource "${subresource}"`);
  return { ...target, scopes };
}

/** It is kept for as long as the plan holds the patch, so it is bound to little. */
function undoes(patch: PlannedPatch, resource: Resource, manager: string, { before, after }: CacheChange): boolean {
  if (!after) return false;
  if (isThroughSubresource(patch)) return !after.generation || after.generation !== before?.generation;
  const needed = (live: CachedObject): boolean => decidePatch(patch, live, resource, manager) !== undefined;
  return needed(after) && (!before || !needed(before) || before.generation !== after.generation);
}

/** The intent with what its subresource shows now. Where that is newer than `live`, the cache catches up. */
export async function withView(
  plugin: PluginContext,
  intent: PatchIntent,
  live: CachedObject,
): Promise<PatchIntent | Rejected> {
  const { ref, resource, patch, manager, last } = intent;
  if (isApplied(last, [patch.subresource!, patch.body], manager, live)) return { ...intent, view: undefined };
  const { api, cache } = plugin.cluster(ref.cluster);
  const { subresource } = patch;
  const read = { resource, namespace: ref.namespace, name: ref.name, subresource, ...plugin.senderOn(ref.cluster) };
  try {
    const view = await api.request({ method: "GET", ...read });
    if (view.metadata.resourceVersion !== live.resourceVersion) await cache.fetch(resource, ref, live);
    return { ...intent, view };
  } catch (error) {
    // The kind is served, so no watch would say when the subresource is.
    const missing = writeError("Invalid", `its subresource "${subresource}" was not found`);
    return { ref, error: hasCode(error, 404) ? missing : writeErrorOf(error) };
  }
}

async function load(
  targets: Targets,
  intent: PatchIntent,
  executor: ServiceAccount | undefined,
): Promise<PatchIntent | Rejected> {
  const { patch, ref, resource, scopes, manager, uid } = intent;
  const { plugin } = targets;
  const subresource = resource.hasStatus || isThroughSubresource(patch) ? patch.subresource : undefined;
  const access = { verbs: ["patch"], subresource, asPlugin: true };
  const denied = (await targets.load(intent)) ?? (await targets.authorize(intent, access, executor));
  if (denied) return { ref, error: denied };

  // Before the write, since it can be undone before its reply is here. A JSON patch may not be safe to make twice.
  const name = `${manager} ${digest(stringifyJson(patch))}`;
  if (patch.type !== "json") targets.track(intent, name, undoes.bind(undefined, patch, resource, manager));
  let live = targets.cached(intent);
  try {
    // The cache cannot tell a missing object from one that its selector leaves out.
    if (!live && scopes.every(hasSelectors)) live = await plugin.cluster(ref.cluster).cache.fetch(resource, ref);
  } catch (error) {
    return { ref, error: writeErrorOf(error) };
  }
  const broken = live && brokenRule(intent, live);
  if (broken) throw broken;
  const needsView = live && isThroughSubresource(patch) && (!uid || uid === live.uid);
  return needsView ? withView(plugin, { ...intent, live }, live!) : { ...intent, live };
}

/** Throws if any patch breaks a rule that fails the whole plan. `shown` gives an object as the call saw it. */
export async function resolvePatches(
  targets: Targets,
  { patches = [], executor }: Plan,
  shown: (ref: ObjectRef) => Entry | undefined,
  { ownerOn, applied }: { ownerOn(cluster: string | undefined): Owner; applied: AppliedState },
): Promise<(PatchIntent | Rejected)[]> {
  await Promise.all(patches.map(({ target }) => targets.discover(target, "patches")));
  const earlier = new Map<string, number>();
  const entries = patches.map((patch): PatchIntent | Rejected => {
    const { uid, resourceVersion, ...named } = patch.target;
    const placed = targets.place(named, "patches");
    if ("error" in placed) return placed;
    const target = isThroughSubresource(patch) ? withSubresource(placed, patch) : placed;
    const { ref, identity } = target;
    const ordinal = earlier.get(identity) ?? 0;
    earlier.set(identity, ordinal + 1);
    const { plugin } = targets;
    const manager = fieldManager(plugin.name, "patch", ownerOn(ref.cluster).id + (ordinal ? `-${ordinal}` : ""));
    const terms = { patch, uid: uid ?? shown(ref)?.uid, manager, hostFinalizers: plugin.finalizersOn(ref) };
    const intent: PatchIntent = { ...target, ...terms, step: "patch", live: undefined };
    return { ...intent, last: applied.patches?.get(patchKey(intent)) };
  });
  return allDone(entries.map(async (entry) => ("error" in entry ? entry : load(targets, entry, executor))));
}
