import { CachedObject } from "../cache/cached-object.js";
import type { ReconcilerContext } from "../context/reconciler-context.js";
import { selectionFor } from "../model/scopes.js";
import type { ObjectState } from "../state/object-state.js";

/**
 * Subscribes to the deletion of an object that has left `for`. The informer has no selectors, which takes no further
 * permission, and holds only that object's content. False where it cannot be relied on yet, and the server must be polled.
 */
export function trackDeletion(
  context: ReconcilerContext,
  { namespace, name, key, dependencies }: ObjectState,
): boolean {
  const scope = { ...context.definition.for, labelSelector: undefined, fieldSelector: undefined };
  const informer = context.cluster.cache.informerFor(selectionFor(scope));
  informer.trackKey(dependencies, key, "existence", "object", ({ before, after, inferred }) => {
    const ends = after ? after instanceof CachedObject && after.terminating : !inferred;
    // Other plugins share this subscription, and so learn of the end from the cluster's cache.
    if (ends) context.noteEnd((after ?? before)!, undefined, true);
    return ends || !before || !after;
  });
  return informer.ready && informer.entry(namespace, name) !== undefined;
}
