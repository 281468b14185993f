import type { Cause } from "../model/observer.js";
import type { CachedObject } from "./cached-object.js";
import { Dependency } from "./dependencies.js";
import type { Indexer } from "./indexers.js";
import { bothNeeds, type CacheEntry, type Need, type ObjectView } from "./partial-object.js";

export interface CacheChange<T = CachedObject> {
  before: T | undefined;
  after: T | undefined;
  /** A delete that no event told of: the object was missing from a list. */
  inferred?: boolean;
}

export interface IndexKeys {
  indexer: Indexer;
  keys: string[];
}

/** Which changes concern a reader. Every reader is also enqueued when the informer's state changes. */
export interface Predicate {
  cause: Pick<Cause, "type" | "query">;
  /** It is shown only the objects that have one of these keys, before or after a change. */
  indexed?: IndexKeys;
  affectedBy(change: CacheChange<CacheEntry>): boolean;
  /** What the cache must hold of this object. */
  needs?(object: ObjectView): Need;
  /** Changes may have been missed. */
  reset?(): void;
  close?(): void;
}

export class Subscription extends Dependency {
  constructor(
    readonly predicate: Predicate,
    unused: () => void,
  ) {
    super(unused);
  }
}

/** One informer's subscriptions, indexed so that an object finds those that concern it without a look at the rest. */
export class Subscriptions {
  private readonly byName = new Map<string, Subscription>();
  private readonly indexes = new Map<string, { indexer: Indexer; byKey: Map<string, Set<Subscription>> }>();

  get all(): Subscription[] {
    return [...this.byName.values()];
  }

  get(name: string): Subscription | undefined {
    return this.byName.get(name);
  }

  /** `closed` runs when its last reader has left. */
  add(name: string, predicate: Predicate, closed: () => void): Subscription {
    const subscription: Subscription = new Subscription(predicate, () => {
      this.byName.delete(name);
      this.unindex(subscription);
      predicate.close?.();
      closed();
    });
    this.byName.set(name, subscription);
    if (predicate.indexed) {
      const { indexer, keys } = predicate.indexed;
      if (!this.indexes.has(indexer.name)) this.indexes.set(indexer.name, { indexer, byKey: new Map() });
      const { byKey } = this.indexes.get(indexer.name)!;
      for (const key of keys) byKey.set(key, (byKey.get(key) ?? new Set()).add(subscription));
    }
    return subscription;
  }

  concerning(...objects: (ObjectView | undefined)[]): Set<Subscription> {
    const found = new Set<Subscription>();
    for (const { indexer, byKey } of this.indexes.values()) {
      for (const object of objects) {
        for (const key of object ? indexer.keysOf(object) : []) {
          for (const subscription of byKey.get(key) ?? []) found.add(subscription);
        }
      }
    }
    return found;
  }

  needOf(object: ObjectView): Need {
    let need: Need;
    for (const { indexer } of this.indexes.values()) need = bothNeeds(need, indexer.needs);
    for (const { predicate } of this.concerning(object)) need = bothNeeds(need, predicate.needs?.(object));
    return need;
  }

  private unindex(subscription: Subscription): void {
    const { indexed } = subscription.predicate;
    const byKey = indexed && this.indexes.get(indexed.indexer.name)?.byKey;
    if (!byKey) return;
    for (const key of indexed.keys) {
      const subscriptions = byKey.get(key);
      if (subscriptions?.delete(subscription) && subscriptions.size === 0) byKey.delete(key);
    }
    if (byKey.size === 0) this.indexes.delete(indexed.indexer.name);
  }
}
