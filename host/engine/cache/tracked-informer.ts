import type { Clock } from "../../base/clock.js";
import { objectKey, type Resource } from "../../kube/objects.js";
import { nameSelector } from "../../kube/selectors.js";
import type { Index, Informer, Selection } from "../../store/informer.js";
import { describe, type KindRef } from "../model/scopes.js";
import { CachedObject } from "./cached-object.js";
import { ContentLoader } from "./content-loader.js";
import type { Dependencies, Trigger } from "./dependencies.js";
import { BY_KEY, type Indexer } from "./indexers.js";
import type { LoopDetector } from "./loop-detector.js";
import { type CacheEntry, PartialObject } from "./partial-object.js";
import { Retention } from "./retention.js";
import { type CacheChange, type IndexKeys, type Predicate, type Subscription, Subscriptions } from "./subscriptions.js";
import { waitForCacheSync } from "./wait-for-sync.js";

export type { CacheChange, IndexKeys, Predicate };

export interface InformerHandler {
  /** Hears only of objects that are held whole. One that was partial before seems to have been added. */
  changed?(change: CacheChange): void;
  stateChanged(): void;
  rewound?(): void;
}

/** Why a cache has no answer. Without a reason, one is on its way. */
export interface NotSynced {
  reason?: "NotServed" | "Forbidden" | "Unavailable";
  message: string;
  /** The host could not sign in to an outside service. */
  signIn?: boolean;
}

const STATE_ONLY: Predicate = { cause: { type: "source" }, affectedBy: () => false };
const REASONS = { notServed: "NotServed", forbidden: "Forbidden", failing: "Unavailable" } as const;

function isWhole(change: CacheChange<CacheEntry>): change is CacheChange {
  return !(change.before instanceof PartialObject || change.after instanceof PartialObject);
}

function* wholeOnes(entries: Iterable<CacheEntry>): Iterable<CachedObject> {
  for (const entry of entries) if (entry instanceof CachedObject) yield entry;
}

/**
 * An informer that knows who has read from it, and holds only the content that they need.
 *
 * It guarantees that a change enqueues exactly the readers whose predicate it affects, and that an object which it
 * holds in part is never given as a CachedObject. Children, and all that `keepWhole` or `trackObject` covers, are whole.
 * It assumes that readers subscribe before they look, and it stops when nothing holds it any more.
 */
export class TrackedInformer {
  private readonly subscriptions = new Subscriptions();
  private readonly handlers = new Set<InformerHandler>();
  private readonly retention: Retention;
  private readonly loader: ContentLoader;
  private readonly unsubscribe: () => void;
  private holds = 0;

  constructor(
    readonly cluster: string,
    private readonly informer: Informer<CacheEntry>,
    private readonly loops: LoopDetector,
    clock: Clock,
    private readonly unused: () => void,
  ) {
    this.retention = new Retention(informer, clock, {
      needOf: (object) => this.subscriptions.needOf(object),
      trimmed: (entry) => this.subscriptions.concerning(entry).forEach(({ predicate }) => predicate.reset?.()),
    });
    this.loader = new ContentLoader(informer, this.retention);
    informer.setTransform(this.retention);
    this.unsubscribe = informer.subscribe({
      changed: (before, after, inferred) => this.dispatch({ before, after, inferred }),
      stateChanged: () => this.stateChanged(),
      rewound: () => this.handlers.forEach((handler) => handler.rewound?.()),
    });
  }

  get ready(): boolean {
    return this.informer.state.phase === "ready";
  }

  get loading(): boolean {
    return this.informer.state.phase === "loading";
  }

  get notServed(): boolean {
    return this.informer.state.phase === "notServed";
  }

  get resource(): Resource | undefined {
    return this.informer.resource;
  }

  get selection(): Selection {
    return this.informer.selection;
  }

  get kind(): KindRef {
    return { cluster: this.cluster || undefined, apiVersion: this.selection.apiVersion, kind: this.selection.kind };
  }

  /** As the informer of a reconciler's objects does. */
  get keepsWhole(): boolean {
    return this.retention.keepsWhole;
  }

  get size(): number {
    return this.informer.size;
  }

  /** Throws for an object that is held in part: `load` it first, or ask for its `entry`. */
  get(namespace: string | undefined, name: string): CachedObject | undefined {
    const entry = this.entry(namespace, name);
    if (!(entry instanceof PartialObject)) return entry;
    throw new Error(`the content of ${describe({ ...this.kind, namespace, name })} has not been loaded`);
  }

  /** The objects that are held whole. */
  values(): Iterable<CachedObject> {
    return wholeOnes(this.entries());
  }

  /** An index of the objects that are held whole. */
  index(indexer: Indexer): Index<CachedObject> {
    const { get, release } = this.entryIndex(indexer);
    return { get: (key) => wholeOnes(get(key)), release };
  }

  entry(namespace: string | undefined, name: string): CacheEntry | undefined {
    return this.informer.get(namespace ?? "", name);
  }

  entries(): Iterable<CacheEntry> {
    return this.informer.values();
  }

  entryIndex({ name, keysOf }: Indexer): Index<CacheEntry> {
    return this.informer.index(name, keysOf);
  }

  /** Keeps it running, and every object whole, until the result is called. */
  keepWhole(): () => void {
    const releases = [this.retention.keepWhole(), this.hold()];
    return () => releases.forEach((release) => release());
  }

  /** Gets what subscribers need of these objects. With `prefetch`, it gets others near them too, whole and for a while. */
  load(entries: PartialObject[], prefetch = false): Promise<void> {
    const neighbours = prefetch ? this.loader.neighbours(entries[0]!.namespace) : [];
    this.retention.prefetch(neighbours);
    return this.loader.load([...entries, ...neighbours]);
  }

  /** `what` names what was asked for. */
  whyNotSynced(what: string): NotSynced {
    const { state } = this.informer;
    return "message" in state
      ? { reason: REASONS[state.phase], message: state.message }
      : { message: `loading ${what}` };
  }

  waitForSync(clock: Clock): Promise<void> | undefined {
    return waitForCacheSync(this.informer, clock);
  }

  /** Keeps the informer running until the result is called. The handler hears of changes only while it is ready. */
  hold(handler?: InformerHandler): () => void {
    this.holds++;
    if (handler) this.handlers.add(handler);
    return () => {
      if (handler) this.handlers.delete(handler);
      if (--this.holds > 0) return;
      this.unsubscribe();
      this.retention.close();
      this.unused();
    };
  }

  /** Subscribes to the predicate of this name, which readers share. */
  track<P extends Predicate>(dependencies: Dependencies, name: string, make: () => P): P {
    return dependencies.track(this.subscriptions.get(name) ?? this.subscribe(name, make())).predicate as P;
  }

  trackState(dependencies: Dependencies): void {
    this.track(dependencies, "state", () => STATE_ONLY);
  }

  /** The object stays whole from its next version or `load` on. `name` must tell apart all that `affectedBy` depends on. */
  trackObject(
    dependencies: Dependencies,
    object: { namespace?: string; name: string },
    name = "any change",
    affectedBy: (change: CacheChange) => boolean = () => true,
  ): void {
    const key = objectKey(object.namespace, object.name);
    this.trackKey(dependencies, key, name, "child", (change) => !isWhole(change) || affectedBy(change));
  }

  /** Like `trackObject`, but `affectedBy` is also shown the version that was held in part. */
  trackKey(
    dependencies: Dependencies,
    key: string,
    name: string,
    type: Trigger["type"],
    affectedBy: Predicate["affectedBy"],
  ): void {
    this.track(dependencies, `${name} ${key}`, (): Predicate => {
      return { cause: { type }, indexed: { indexer: BY_KEY, keys: [key] }, needs: () => "whole", affectedBy };
    });
  }

  triggerFor({ before, after }: CacheChange<CacheEntry>, cause: Predicate["cause"]): Trigger {
    const { namespace, name } = (after ?? before)!;
    const { apiVersion, kind, labelSelector, fieldSelector } = this.selection;
    const object = { cluster: this.cluster || undefined, apiVersion, kind, namespace: namespace || undefined, name };
    let change: Trigger["change"] = !before ? "added" : after ? "changed" : "deleted";
    if (change !== "changed" && (labelSelector || (fieldSelector && fieldSelector !== nameSelector(name))))
      change = !before ? "selected" : before instanceof CachedObject && before.terminating ? "deleted" : "unselected";
    return { ...cause, object, change, depth: this.loops.depthOf(object, before, after) };
  }

  private subscribe(name: string, predicate: Predicate): Subscription {
    const release = this.hold();
    return this.subscriptions.add(name, predicate, () => {
      const { indexed } = predicate;
      if (predicate.needs) this.retention.trimSoon(indexed?.indexer === BY_KEY ? indexed.keys[0] : undefined);
      release();
    });
  }

  private dispatch(change: CacheChange<CacheEntry>): void {
    const { before, after } = change;
    this.retention.changed(before, after);
    // An informer that is not ready enqueues everyone when it is.
    if (!this.ready) return;
    const whole = isWhole(change) ? change : after instanceof CachedObject && { before: undefined, after };
    if (whole) for (const handler of this.handlers) handler.changed?.(whole);
    for (const subscription of this.subscriptions.concerning(before, after)) {
      const { predicate } = subscription;
      if (predicate.affectedBy(change)) subscription.notify(this.triggerFor(change, predicate.cause));
    }
  }

  private stateChanged(): void {
    for (const subscription of this.subscriptions.all) {
      subscription.predicate.reset?.();
      subscription.notify({ type: "source" });
    }
    for (const handler of [...this.handlers]) handler.stateChanged();
  }
}
