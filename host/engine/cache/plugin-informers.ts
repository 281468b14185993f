import { CRDS, NAMESPACES } from "../../kube/built-in-kinds.js";
import { collectionOf } from "../../kube/kinds.js";
import { groupOf } from "../../kube/objects.js";
import type { Index } from "../../store/informer.js";
import type { ObjectRef } from "../model/abi.js";
import { HOME, type PluginDefinition, type PluginHealth, type Scope, scopesOf } from "../model/plugin.js";
import { coversKind, describe, isWildcard, type KindRef, sameKind, selectionFor } from "../model/scopes.js";
import { CachedObject } from "./cached-object.js";
import type { ClusterCache } from "./cluster-cache.js";
import { BY_OWNER, MARKED } from "./indexers.js";
import type { CacheChange, TrackedInformer } from "./tracked-informer.js";

export interface ChildHandler {
  childChanged(informer: TrackedInformer, change: CacheChange): void;
  /** Changes to these children may have been missed. */
  childrenSynced(informer: TrackedInformer): void;
  stateChanged(): void;
  /** With a `cluster`: all of that has gone back in time. */
  rewound(cluster?: string): void;
}

export interface FoundChild {
  informer: TrackedInformer;
  live: CachedObject;
}

/** The informers behind one plugin's scopes. Those of plain scopes run while it is installed; the rest, while in use. */
export class PluginInformers {
  /** The names of all that its scopes are on. */
  readonly clusters: string[];
  private readonly fixed = new Map<Scope, TrackedInformer>();
  private readonly childIndexes = new Map<TrackedInformer, Index<CachedObject>>();
  /** Made at first use, since few plugins delete Namespaces. */
  private readonly marked = new Map<TrackedInformer, Index<CachedObject>>();
  private readonly releases: (() => void)[] = [];
  private closed = false;

  constructor(
    private readonly definition: PluginDefinition,
    private readonly cacheOf: (cluster: string | undefined) => ClusterCache,
    private readonly handler?: ChildHandler,
  ) {
    const { reconcilers, reads, owns, patches } = definition;
    this.clusters = [...new Set([HOME, ...scopesOf(definition).map(({ cluster = HOME }) => cluster)])];
    for (const name of this.clusters) {
      const { onRewind } = cacheOf(name);
      const rewound = (): void => handler?.rewound(name);
      onRewind.add(rewound);
      this.releases.push(() => onRewind.delete(rewound));
    }
    for (const { for: scope, singleton } of reconcilers)
      if (!singleton) this.releases.push(this.informerFor(scope, scope).keepWhole());
    for (const scope of [...reads, ...owns, ...patches]) {
      if (isWildcard(scope)) continue;
      const informer = this.informerFor(scope, scope);
      this.fixed.set(scope, informer);
      this.releases.push(informer.hold({ stateChanged: () => handler?.stateChanged() }));
    }
  }

  /** Says which plain scope has yet to get its first answer, if any. */
  get loading(): PluginHealth | undefined {
    const [scope] = [...this.fixed].find(([, informer]) => informer.loading) ?? [];
    return scope && { state: "Loading", message: `loading ${describe(scope)}` };
  }

  /** Every informer that can show children. */
  get ofChildren(): TrackedInformer[] {
    return [...this.childIndexes.keys()];
  }

  /** Those of `ofChildren` that may be missing some. A kind that is not served has none. */
  get unsynced(): TrackedInformer[] {
    return this.ofChildren.filter(({ ready, notServed }) => !ready && !notServed);
  }

  get all(): TrackedInformer[] {
    return [...this.fixed.values(), ...this.childIndexes.keys()];
  }

  /** For a wildcard scope, hold or track the informer before the next await. */
  informerFor(scope: Scope, kind: KindRef): TrackedInformer {
    return this.fixed.get(scope) ?? this.cacheOf(scope.cluster).informerFor(selectionFor(scope, kind));
  }

  /** Starts to look for children: in every plain scope, and of these kinds in the wildcard ones. */
  watchChildren(kinds: KindRef[]): void {
    for (const scope of this.closed ? [] : this.definition.owns) {
      for (const kind of isWildcard(scope) ? kinds : [scope]) {
        if (coversKind(scope, kind)) this.watchChildrenIn(scope, kind);
      }
    }
  }

  /** The children that the caches can prove to be this owner's. `idOn` gives its id on a cluster. */
  childrenOf(idOn: (cluster: string) => string): FoundChild[] {
    const found: FoundChild[] = [];
    for (const [informer, index] of this.childIndexes) {
      if (informer.ready) for (const live of index.get(idOn(informer.cluster))) found.push({ informer, live });
    }
    return found;
  }

  /** The objects in a namespace that have a mark, be it proof or not, or were released there. */
  markedIn(informer: TrackedInformer, namespace: string): Iterable<CachedObject> {
    if (!this.marked.has(informer))
      this.releases.push(this.marked.set(informer, informer.index(MARKED)).get(informer)!.release);
    return this.marked.get(informer)!.get(namespace);
  }

  /** The Namespace and the CRD around an object, where those are children. */
  containersOf({ cluster, resource }: TrackedInformer, { namespace }: CachedObject): FoundChild[] {
    const refs = [
      { ...NAMESPACES, name: namespace },
      { ...CRDS, name: resource ? collectionOf(resource) : "" },
    ];
    return refs.flatMap((ref) => this.findChild({ cluster, ...ref }) ?? []);
  }

  findChild(ref: ObjectRef): FoundChild | undefined {
    for (const informer of this.childIndexes.keys()) {
      const live = informer.ready && sameKind(ref, informer.kind) && informer.entry(ref.namespace, ref.name);
      // An object that is held in part has never had a mark while this host watched.
      if (live instanceof CachedObject) return { informer, live };
    }
    return undefined;
  }

  close(): void {
    this.closed = true;
    for (const release of this.releases.splice(0)) release();
  }

  private watchChildrenIn(scope: Scope, kind: KindRef): void {
    const cache = this.cacheOf(scope.cluster);
    const informer = cache.informerFor(selectionFor(scope, kind));
    if (this.childIndexes.has(informer)) return;
    const index = informer.index(BY_OWNER);
    this.childIndexes.set(informer, index);
    const { discovery } = cache.api;
    // Children outlive the API version that they were made under.
    const followVersion = (): void => {
      const successor = informer.notServed && discovery.preferred(groupOf(kind.apiVersion), kind.kind);
      if (successor) this.watchChildrenIn(scope, successor);
    };
    const examine = (): void => (informer.ready ? this.handler?.childrenSynced(informer) : followVersion());
    const release = informer.hold({
      changed: (change) => this.handler?.childChanged(informer, change),
      rewound: () => this.handler?.rewound(),
      stateChanged: () => {
        examine();
        this.handler?.stateChanged();
      },
    });
    this.releases.push(index.release, release, discovery.subscribe(followVersion));
    examine();
  }
}
