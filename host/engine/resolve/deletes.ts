// Checks a plan's deletes and evictions, and finds the versions that they are for.
import { allDone } from "../../base/promises.js";
import type { Entry } from "../../store/cache.js";
import { CachedObject } from "../cache/cached-object.js";
import type { DeleteIntent, Rejected, Target, Tie } from "../diff/change-set.js";
import { isContainer } from "../diff/containers.js";
import type { ObjectRef, Plan, PlannedDelete } from "../model/abi.js";
import { writeErrorOf } from "../model/api-errors.js";
import { PluginError, StaleObject, writeError } from "../model/errors.js";
import type { Scope, ServiceAccount } from "../model/plugin.js";
import { coversKind, coversObject, describe, inheritedNamespace, matchesSelectors, outside } from "../model/scopes.js";
import { isStripped } from "../ownership/marks.js";
import type { OwnerState } from "../ownership/owner.js";
import { ownershipOf } from "../ownership/verdict.js";
import type { Targets } from "./targets.js";

const NOT_OURS = writeError(
  "NotOwned",
  "it is not a child of this object alone, and it is outside `deletes` in the manifest",
);
const ORPHANED = writeError("Kept", "its owner was deleted with --cascade=orphan");
const OUTDATED = writeError("Conflict", "it has changed since the resourceVersion that the delete names");

/** What a plan's deletes are checked against. */
export interface DeleteSources {
  /** An object as the call saw it. */
  shown(ref: ObjectRef): Entry | undefined;
  /** The identities of the plan's children. */
  named: Set<string> | undefined;
  tieOf(target: Target): Tie;
  state: OwnerState;
}

/** A plan needs no `deletes` scope to delete a child of its own. */
function listFor({ plugin, owner }: Targets, named: ObjectRef): "deletes" | "owns" {
  const { deletes = [], owns } = plugin.definition;
  const placed = { name: named.name, namespace: named.namespace ?? inheritedNamespace(named, owner) };
  const covers = (scope: Scope): boolean => coversKind(scope, named) && coversObject(scope, placed);
  return !deletes.some(covers) && owns.some(covers) ? "owns" : "deletes";
}

async function resolveDelete(
  targets: Targets,
  planned: PlannedDelete,
  { shown, named: children, tieOf, state }: DeleteSources,
  executor: ServiceAccount | undefined,
): Promise<DeleteIntent | Rejected> {
  const { uid: namedUid, resourceVersion: namedVersion, ...named } = planned.target;
  const list = listFor(targets, named);
  targets.scopesOfKind(named, list);
  const { api, cache } = targets.plugin.cluster(named.cluster);
  const lookup = await api.discovery.resolve(named.apiVersion, named.kind);
  // Nothing watches for this kind, so it must be an error that is tried again.
  if (lookup.state !== "served") {
    const isWorthWaiting = lookup.state !== "notServed" || state === "living";
    return { ref: named, error: writeError(isWorthWaiting ? "Unavailable" : "Invalid", "its kind is not served") };
  }
  const target = targets.place(named, list, lookup);
  if ("error" in target) return target;
  const { ref, resource, scopes } = target;
  if (planned.evict && (resource.group !== "" || resource.kind !== "Pod")) {
    return { ref, error: writeError("Invalid", "only a Pod can be evicted") };
  }
  const { owner, observed } = tieOf(target);
  const intent = { ...target, step: "delete" as const, planned, owner, observed };
  const isOursAlone = (it: CachedObject): boolean =>
    it.marks.length === 1 && it.marks[0]!.id === owner.id && ownershipOf(it, owner, observed).verdict === "owned";
  let seen = shown(ref);
  if (list === "owns") {
    const unloaded = await targets.load(target);
    if (unloaded) return { ref, error: unloaded };
    const child = targets.cached(target);
    if (!child) return { ...intent, live: undefined };
    if (!isOursAlone(child)) return { ref, error: NOT_OURS };
    if (seen && seen.resourceVersion !== child.resourceVersion) throw new StaleObject();
    // A child that the plan also names would be made and deleted without end, were any object of that name meant.
    if (seen || namedUid || !children?.has(target.identity)) seen = child;
  }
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
  if (!live || live.uid !== uid || live.terminating) return { ...intent, live: undefined };
  if (read && read.resourceVersion !== live.resourceVersion) throw new StaleObject();
  if (list === "owns" && !isOursAlone(live)) return { ref, error: NOT_OURS };
  const mark = state === "living" ? undefined : live.ownedBy(owner.id);
  // An earlier call may have released it, which leaves no word on a Namespace or a CRD.
  const wasChild = state !== "living" && (mark || live.releasedBy === owner.name.plugin || isContainer(live));
  if (wasChild && (owner.orphans || isStripped(live, mark))) return { ref, error: ORPHANED };
  if (!scopes.some((scope) => matchesSelectors(scope, live.object))) {
    throw outside(ref, list, ": it does not match the scope's selector");
  }
  return namedVersion && namedVersion !== live.resourceVersion ? { ref, error: OUTDATED } : { ...intent, live };
}

/** Throws if any delete breaks a rule that fails the whole plan. */
export async function resolveDeletes(
  targets: Targets,
  { deletes = [], executor }: Plan,
  sources: DeleteSources,
): Promise<(DeleteIntent | Rejected)[]> {
  const entries = await allDone(deletes.map((planned) => resolveDelete(targets, planned, sources, executor)));
  const named = new Set<string>();
  return entries.map((entry) => {
    if ("error" in entry || !entry.live) return entry;
    // Two rules of a plugin may well condemn the same object.
    const repeated = named.has(entry.live.uid);
    named.add(entry.live.uid);
    return repeated ? { ...entry, live: undefined } : entry;
  });
}
