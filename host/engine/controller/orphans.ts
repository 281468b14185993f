// Finds the objects that have a plugin's mark, and that none of its owners will ever update or delete.
import { jsonEqual } from "../../base/json.js";
import { objectKey } from "../../kube/objects.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { TrackedInformer } from "../cache/tracked-informer.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { ObjectRef } from "../model/abi.js";
import { coversKind, coversObject, matchesSelectors, refTo, sameKind, splitKey } from "../model/scopes.js";
import { type Mark, referenceOf } from "../ownership/marks.js";
import { isFromOtherHome, sameInstallation } from "../ownership/owner.js";
import { isCopy, ownerKindOf, ownershipOf } from "../ownership/verdict.js";
import type { Controller } from "./controller.js";

function isOrphanOf(controller: Controller, informer: TrackedInformer, live: CachedObject, mark: Mark): boolean {
  const { context } = controller;
  const { namespace, name } = splitKey(mark.value.object);
  if (!context.isAssigned(objectKey(namespace, name)) || !context.informer.ready) return false;
  if (!context.isNamedBy(mark, informer.cluster) || !controller.knows(namespace, name)) {
    const leftToCollector = referenceOf(live, mark) && ownerKindOf(live, mark) === context.kind;
    const { engine } = context.plugin;
    return (
      !leftToCollector && sameInstallation(mark, engine.host.name) && !isFromOtherHome(mark, engine.cluster().identity)
    );
  }
  const state = controller.stateOf(namespace, name)!;
  if (state.enqueued || state.deferred) return false;
  return ownershipOf(live, context.reconciled(state).ownerOn(informer.cluster)).verdict !== "owned";
}

/** A new version does not watch the children outside its `owns`, so only the one before can say that there are any. */
export function noteUnwatched(earlier: PluginContext, next: PluginContext): void {
  const { owns } = next.definition;
  for (const informer of jsonEqual(owns, earlier.definition.owns) ? [] : earlier.informers.ofChildren) {
    const scopes = owns.filter((scope) => coversKind(scope, informer.kind) || sameKind(scope, informer.kind));
    for (const live of informer.values()) {
      if (!live.owners.some(({ value }) => value.plugin === next.name)) continue;
      if (!scopes.some((scope) => coversObject(scope, live) && matchesSelectors(scope, live.object)))
        next.noteOrphan(refTo(informer.cluster, live), "it is outside `owns` in the new version");
    }
  }
}

/** Each replica counts for the owners that it is assigned, and only among the kinds that the plugin still owns. */
export function findOrphans({ name, informers, engine }: PluginContext, controllers: Controller[]): ObjectRef[] {
  const orphans = new Map<string, ObjectRef>();
  const named = new Set(controllers.flatMap(({ namedChildren }) => namedChildren));
  for (const informer of informers.ofChildren) {
    for (const live of informer.values()) {
      for (const mark of live.marks) {
        if (mark.value.plugin !== name || named.has(live.uid + mark.id) || isCopy(live, mark)) continue;
        const controller = controllers.find(({ context }) => context.definition.name === mark.value.reconciler);
        if (controller ? isOrphanOf(controller, informer, live, mark) : engine.isLeader())
          orphans.set(live.uid, refTo(informer.cluster, live));
      }
    }
  }
  return [...orphans.values()];
}
