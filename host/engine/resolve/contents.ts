// Finds the children, of any owner, that would go with a Namespace or a CRD.
import { NAMESPACES } from "../../kube/built-in-kinds.js";
import { isOfKind } from "../../kube/kinds.js";
import { CachedObject } from "../cache/cached-object.js";
import type { Dependencies } from "../cache/dependencies.js";
import { EVERYTHING, type Indexer } from "../cache/indexers.js";
import type { CacheEntry } from "../cache/partial-object.js";
import type { PluginInformers } from "../cache/plugin-informers.js";
import type { Predicate } from "../cache/subscriptions.js";
import type { TrackedInformer } from "../cache/tracked-informer.js";
import type { ChildIntent, RemovalIntent } from "../diff/change-set.js";
import { isContainer, isInside, isKeptByOthers } from "../diff/containers.js";
import { refTo } from "../model/scopes.js";
import type { Owner } from "../ownership/owner.js";
import { ownershipOf } from "../ownership/verdict.js";

const BY_NAMESPACE: Indexer = {
  name: "marked",
  keysOf: ({ marks, namespace }) => (marks.length > 0 ? [namespace] : []),
};

/** What the owner writes in a container is in its plan already, and so need not wake it. */
function contentsPredicate(
  informer: TrackedInformer,
  owner: Owner,
  namespace?: string,
): Predicate & { find(): Iterable<CachedObject> } {
  const index = namespace === undefined ? undefined : informer.index(BY_NAMESPACE);
  const keeps = (entry?: CacheEntry): boolean => entry instanceof CachedObject && isKeptByOthers(entry, owner);
  const isOwn = (entry?: CacheEntry): boolean =>
    entry instanceof CachedObject && !entry.terminating && entry.ownedBy(owner.id) !== undefined;
  return {
    cause: { type: "child" },
    indexed: { indexer: index ? BY_NAMESPACE : EVERYTHING, keys: [namespace ?? ""] },
    affectedBy: ({ before, after }) => keeps(before) !== keeps(after) || (isOwn(before) && !isOwn(after)),
    find: () => index?.get(namespace!) ?? informer.values(),
    close: index?.release,
  };
}

/** Says what a container that may be deleted holds. Its owner is enqueued when that changes. */
export function withContents<T extends ChildIntent | RemovalIntent>(
  intent: T,
  informers: PluginInformers,
  dependencies: Dependencies,
): T {
  const { ref, live, owner } = intent;
  if (!isContainer(ref)) return intent;
  const planned = intent.step === "child" ? intent.child : undefined;
  const stored = live && ownershipOf(live, owner, intent.observed).mark?.value;
  if (planned?.onRemoval !== "delete" && stored?.onRemoval !== "delete") return intent;

  const container = live?.object ?? planned!.object;
  const namespace = isOfKind(ref, NAMESPACES) ? ref.name : undefined;
  const sources = informers.ofChildren.filter(
    ({ kind, resource }) =>
      isInside({ ...kind, namespace }, ref, container) && (!namespace || resource?.namespaced !== false),
  );
  const contents = sources.flatMap((informer) => {
    const make = (): ReturnType<typeof contentsPredicate> => contentsPredicate(informer, owner, namespace);
    const found = informer.track(dependencies, `contents ${owner.id} ${ref.name}`, make).find();
    return [...found].filter((it) => isKeptByOthers(it, owner)).map((it) => refTo(informer.cluster, it));
  });
  return { ...intent, holds: contents[0], mayHoldMore: sources.some(({ ready, notServed }) => !ready && !notServed) };
}
