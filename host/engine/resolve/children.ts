// Checks a plan's children, and finds the objects that its owner has.
import { isObject, type Json, member } from "../../base/json.js";
import { allDone } from "../../base/promises.js";
import { markIn } from "../cache/bookkeeping.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { Rejected, RemovalIntent } from "../diff/change-set.js";
import { childContent, defaultRemoval } from "../diff/content.js";
import { generateFault } from "../diff/generate.js";
import type { ObjectRef, Plan, PlannedChild } from "../model/abi.js";
import { PluginError, writeError } from "../model/errors.js";
import { describe, identitiesOf, identityOf, matchesSelectors, outside, refTo } from "../model/scopes.js";
import type { LastObserved, Owner, OwnerState } from "../ownership/owner.js";
import { rivalMark } from "../ownership/verdict.js";
import { withContents } from "./contents.js";
import type { ScopedTarget, Targets } from "./targets.js";

/** A child that has passed its checks. */
export interface PlacedChild extends ScopedTarget {
  child: PlannedChild;
}

const isText = (value: Json | undefined): value is string => typeof value === "string" && value !== "";
const isComplete = ({ apiVersion, kind, name }: ObjectRef): boolean => Boolean(apiVersion && kind && name);

function refOf({ object, cluster }: PlannedChild): ObjectRef {
  const text = (value: Json | undefined): string => (isText(value) ? value : "");
  const { apiVersion, kind, metadata } = object;
  const namespace = text(member(metadata, "namespace")) || undefined;
  return { cluster, apiVersion: text(apiVersion), kind: text(kind), namespace, name: text(member(metadata, "name")) };
}

function whyIncomplete({ object }: PlannedChild): string {
  if (Array.isArray(object.items)) return "it is a list of objects; give each of its items by itself";
  return "a child needs apiVersion, kind and metadata.name";
}

/** What the host itself would trip over. The rest is for the server to judge. */
function malformation({ object: { metadata } }: PlannedChild): string | undefined {
  const { annotations, labels, ownerReferences, finalizers, namespace } = metadata;
  if (!isObject(annotations ?? {}) || !isObject(labels ?? {})) return "its labels and annotations must be maps";
  if (!Array.isArray(finalizers ?? [])) return "its finalizers must be a list";
  if (typeof (namespace ?? "") !== "string") return "its namespace must be text";
  const references = ownerReferences ?? [];
  const named = Array.isArray(references) && references.every((reference) => isText(member(reference, "apiVersion")));
  return named ? undefined : "its ownerReferences must be a list of references";
}

function forbidReservedMetadata(plugin: PluginContext, { object }: PlannedChild, ref: ObjectRef): void {
  const { finalizers } = object.metadata;
  const managed = Array.isArray(finalizers) ? plugin.finalizersOn(ref) : [];
  const finalizer = managed.find((name) => finalizers!.includes(name));
  const mark = markIn(object.metadata);
  const reserved = (mark && `the ownership mark "${mark}"`) ?? (finalizer && `the finalizer "${finalizer}"`);
  if (reserved) throw new PluginError("plan", `its child ${describe(ref)} sets ${reserved}, which only the host may`);
}

function verbsFor(child: PlannedChild): string[] {
  const deletes = (child.onRemoval ?? defaultRemoval(child.object)) === "delete";
  return ["create", "update", "patch", "get", ...(deletes ? ["delete"] : [])];
}

/** Adds the child's identity to `named`. Throws if it breaks a rule that fails the whole plan. */
function check(planned: PlannedChild, target: ScopedTarget, named: Set<string>): PlacedChild | Rejected {
  const { ref, identity, resource, scopes } = target;
  if (named.has(identity)) return { ref, error: writeError("Invalid", "the plan names it twice", "duplicate") };
  const fault = malformation(planned);
  named.add(identity);
  if (fault) return { ref, error: writeError("Invalid", fault) };
  const child = { ...planned, object: childContent(planned.object, resource, ref.namespace) };
  if (!child.keep && !scopes.some((scope) => matchesSelectors(scope, child.object))) {
    throw outside(ref, "owns", ": it does not match the scope's selector");
  }
  const ungenerated = generateFault(child);
  return ungenerated ? { ref, error: writeError("Invalid", ungenerated) } : { ref, identity, resource, scopes, child };
}

/** Checks every child, and gets its object into the cache. */
export async function placeChildren(
  targets: Targets,
  { children = [], executor, prune }: Plan,
  state: OwnerState,
): Promise<{ placed: (PlacedChild | Rejected)[]; named: Set<string> | undefined }> {
  const refs = children.map(refOf);
  const discoveries = refs.filter(isComplete).flatMap((ref) => targets.discover(ref, "owns") ?? []);
  if (discoveries.length > 0) await Promise.all(discoveries);

  const named = new Set<string>();

  let isUnclear = !refs.every(isComplete);
  const placed = children.map((planned, index): PlacedChild | Rejected => {
    const ref = refs[index]!;
    if (!isComplete(ref)) return { ref, error: writeError("Invalid", whyIncomplete(planned)) };
    forbidReservedMetadata(targets.plugin, planned, ref);
    const target = targets.place(ref, "owns");
    if (!("error" in target)) return check(planned, target, named);
    isUnclear = true;
    for (const identity of identitiesOf(ref, targets.owner)) named.add(identity);
    return target;
  });

  const waits = placed.flatMap((entry, index) => {
    if ("error" in entry) return [];
    const loading = targets.load(entry);
    const wait = async (): Promise<void> => {
      const error = (await loading) ?? (await targets.authorize(entry, { verbs: verbsFor(entry.child) }, executor));
      if (error) placed[index] = { ref: entry.ref, error };
    };
    return loading || executor ? wait() : [];
  });
  if (waits.length > 0) await allDone(waits);
  // Two connections may lead to one cluster, and a child that cannot be had through one may show through the other.
  const serverOf = (cluster?: string): string => targets.plugin.cluster(cluster).api.server;
  for (const { ref } of placed.filter((it) => "error" in it && isComplete(it.ref)))
    for (const cluster of targets.plugin.informers.clusters)
      if (serverOf(cluster) === serverOf(ref.cluster)) named.add(identityOf({ ...ref, cluster }));
  // An owner that is being deleted is evidence in itself, and its finalizer must not wait for a name or a kind.
  return { placed, named: isUnclear && !prune && state === "living" ? undefined : named };
}

/**
 * The owner's children, but for the objects with these UIDs: those with proof, and those that were seen to lose their
 * mark. It goes by UID because two groups can serve one object, as they do an Event.
 */
export function otherChildren(
  plugin: PluginContext,
  ownerOn: (cluster: string) => Owner,
  observed: Map<string, LastObserved> | undefined,
  { uids = new Set(), named }: { uids?: Set<string>; named?: Set<string> } = {},
): RemovalIntent[] {
  const { informers } = plugin;
  const found = informers.childrenOf((cluster) => ownerOn(cluster).id);
  for (const [identity, { ref, uid }] of observed ?? []) {
    if (uids.has(uid)) continue;
    const again = informers.findChild(ref);
    if (again?.live.uid === uid) found.push(again);
    else if (!named?.has(identity)) observed!.delete(identity);
  }
  const others = new Map<string, RemovalIntent>();
  for (const { informer, live } of found) {
    if (uids.has(live.uid)) continue;
    const ref = refTo(informer.cluster, live);
    const identity = identityOf(ref);
    const tie = { owner: ownerOn(informer.cluster), observed: observed?.get(identity) };
    const unwritten = tie.observed?.uid === live.uid && tie.observed.unwritten;
    if (!others.has(identity) && !rivalMark(live, tie.owner))
      others.set(identity, { step: "prune", ref, identity, resource: informer.resource!, live, ...tie, ...unwritten });
  }
  return [...others.values()].map((it) => withContents(it, plugin));
}
