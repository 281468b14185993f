// Checks a plan's deletes and evictions, and finds the versions that they are for.
import { allDone } from "../../base/promises.js";
import type { Entry } from "../../store/cache.js";
import { CachedObject } from "../cache/cached-object.js";
import type { DeleteIntent, Rejected } from "../diff/change-set.js";
import type { ObjectRef, Plan, PlannedDelete } from "../model/abi.js";
import { writeErrorOf } from "../model/api-errors.js";
import { PluginError, StaleObject, writeError } from "../model/errors.js";
import type { ServiceAccount } from "../model/plugin.js";
import { describe, matchesSelectors, outside } from "../model/scopes.js";
import type { Targets } from "./targets.js";

const OUTDATED = writeError("Conflict", "it has changed since the resourceVersion that the delete names");

async function resolveDelete(
  targets: Targets,
  planned: PlannedDelete,
  shown: (ref: ObjectRef) => Entry | undefined,
  executor: ServiceAccount | undefined,
): Promise<DeleteIntent | Rejected> {
  const { uid: namedUid, resourceVersion: namedVersion, ...named } = planned.target;
  targets.scopesOfKind(named, "deletes");
  const { api, cache } = targets.plugin.cluster(named.cluster);
  const lookup = await api.discovery.resolve(named.apiVersion, named.kind);
  // Nothing watches for this kind, so it must be an error that is tried again.
  if (lookup.state !== "served") return { ref: named, error: writeError("Unavailable", "its kind is not served") };
  const target = targets.place(named, "deletes", lookup);
  if ("error" in target) return target;
  const { ref, resource, scopes } = target;
  if (planned.evict && (resource.group !== "" || resource.kind !== "Pod")) {
    return { ref, error: writeError("Invalid", "only a Pod can be evicted") };
  }
  const seen = shown(ref);
  const uid = namedUid || seen?.uid;
  if (!uid) throw new PluginError("plan", `it deletes ${describe(ref)}, which it has neither read nor named by uid`);
  const access = planned.evict ? { verbs: ["create"], subresource: "eviction" } : { verbs: ["delete"] };
  const denied = await targets.authorize(target, { ...access, asPlugin: true }, executor);
  if (denied) return { ref, error: denied };

  const read = seen?.uid === uid ? seen : undefined;
  let live: CachedObject | undefined;
  try {
    live = read instanceof CachedObject ? read : await cache.fetch(resource, ref);
  } catch (error) {
    return { ref, error: writeErrorOf(error) };
  }
  const intent = { ...target, step: "delete" as const, planned };
  if (!live || live.uid !== uid || live.terminating) return { ...intent, live: undefined };
  if (read && read.resourceVersion !== live.resourceVersion) throw new StaleObject();
  if (!scopes.some((scope) => matchesSelectors(scope, live.object))) {
    throw outside(ref, "deletes", ": it does not match the scope's selector");
  }
  return namedVersion && namedVersion !== live.resourceVersion ? { ref, error: OUTDATED } : { ...intent, live };
}

/** Throws if any delete breaks a rule that fails the whole plan. `shown` gives an object as the call saw it. */
export async function resolveDeletes(
  targets: Targets,
  { deletes = [], executor }: Plan,
  shown: (ref: ObjectRef) => Entry | undefined,
): Promise<(DeleteIntent | Rejected)[]> {
  const entries = await allDone(deletes.map((planned) => resolveDelete(targets, planned, shown, executor)));
  const named = new Set<string>();
  return entries.map((entry) => {
    if ("error" in entry || !entry.live) return entry;
    // Two rules of a plugin may well condemn the same object.
    const repeated = named.has(entry.live.uid);
    named.add(entry.live.uid);
    return repeated ? { ...entry, live: undefined } : entry;
  });
}
