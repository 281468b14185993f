import type { Dependencies } from "../cache/dependencies.js";
import type { ReconcilerContext } from "../context/reconciler-context.js";
import { identityOf, selectionFor } from "../model/scopes.js";

/**
 * Subscribes to the deletion of an object that has left `for`. The informer has no selectors, which takes no further
 * permission, and holds no content for this. False where it cannot be relied on yet, and the server must be polled.
 */
export function trackDeletion(
  { cluster, definition }: ReconcilerContext,
  object: { namespace: string; name: string },
  dependencies: Dependencies,
): boolean {
  const scope = { ...definition.for, labelSelector: undefined, fieldSelector: undefined };
  const informer = cluster.cache.informerFor(selectionFor(scope));
  const identity = identityOf({ ...definition.for, namespace: object.namespace, name: object.name });
  informer.trackExistence(dependencies, object, (uid) => void cluster.cache.ended.set(identity, uid));
  return informer.ready && informer.entry(object.namespace, object.name) !== undefined;
}
