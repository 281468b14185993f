import { LRUCache } from "lru-cache";
import type { Cancel, Clock } from "../../base/clock.js";
import { type KubeObject, objectKey } from "../../kube/objects.js";
import { keyOf } from "../../store/cache.js";
import type { Informer, Transform } from "../../store/informer.js";
import { entryOf } from "../../store/mirror.js";
import { compareVersions } from "../../store/versions.js";
import { isSecret, splitKey } from "../model/scopes.js";
import { isWrittenByHost } from "./bookkeeping.js";
import { CachedObject } from "./cached-object.js";
import type { FieldPaths } from "./field-paths.js";
import { type CacheEntry, holds, type Metadata, type Need, type ObjectView, PartialObject } from "./partial-object.js";

// An object is most likely to be read just after it has arrived, so a little that nobody needs is kept for a while.
// Secrets are not.
const GRACE_CHARACTERS = 2 * 2 ** 20;
const GRACE_MS = 10_000;
// A workload's Pods all have the same labels.
const sharedLabels = new LRUCache<string, Record<string, string>>({ max: 1_024 });

function shared(labels: Record<string, string>): Record<string, string> {
  const key = JSON.stringify(labels);
  if (!sharedLabels.has(key)) sharedLabels.set(key, labels);
  return sharedLabels.get(key)!;
}

export interface Readers {
  needOf(object: ObjectView): Need;
  /** The entry has been replaced by a smaller one of the same version, so whoever holds it should let go. */
  trimmed(entry: CacheEntry): void;
}

/** Only a version that can be compared tells whether content that is loaded later is still the same. */
const canLoadAgain = (version = ""): boolean => compareVersions(version, version) === 0;

/**
 * Decides how much of each object one informer holds.
 *
 * It guarantees that an object which has a mark or a field manager of the host's, or was seen to lose it, stays whole,
 * and that any other arrives with all that its readers need. Content that nobody needs goes within GRACE_MS.
 */
export class Retention implements Transform<CacheEntry> {
  private wholeHolds = 0;
  private madePartial = false;
  private graceCharacters = 0;
  private cancelTrim: Cancel | undefined;
  /** The keys that the next trim looks at. */
  private due: Set<string> | "all" = new Set();
  /** The keys of objects that are kept whole until the next trim. */
  private readonly prefetched = new Set<string>();
  /** They lost the host's marks, as to `kubectl replace`, and their owner may yet take them back. */
  private readonly stripped = new WeakSet<CacheEntry>();

  constructor(
    private readonly informer: Informer<CacheEntry>,
    private readonly clock: Clock,
    private readonly readers: Readers,
  ) {}

  get keepsWhole(): boolean {
    return this.wholeHolds > 0;
  }

  decode(object: KubeObject, text: string): CacheEntry {
    const { metadata } = object;
    const size = text.length;
    if (this.wholeHolds > 0 || isWrittenByHost(metadata) || !canLoadAgain(metadata.resourceVersion)) {
      return new CachedObject(object, text);
    }
    const { namespace, name, uid, resourceVersion } = entryOf(object);
    const held = this.informer.get(namespace, name);
    if (held?.uid === uid && this.concernsHost(held)) return new CachedObject(object);
    if (this.graceCharacters + size <= GRACE_CHARACTERS && !isSecret(object)) {
      this.graceCharacters += size;
      this.trimSoon(objectKey(namespace, name));
      return new CachedObject(object);
    }
    const { labels, generation } = metadata;
    const visible = { ...object, metadata: { ...metadata, managedFields: undefined } };
    const view = { namespace, name, uid, resourceVersion, generation, labels, marks: [], owners: [], object: visible };
    const need = this.needOf(view);
    return need === "whole" ? new CachedObject(object) : this.partial(view, size, need);
  }

  isComplete(entry: CacheEntry): boolean {
    return entry instanceof CachedObject || (this.wholeHolds === 0 && holds(entry, this.needOf(entry)));
  }

  changed(before: CacheEntry | undefined, after: CacheEntry | undefined): void {
    if (!(after instanceof CachedObject) || this.concernsHost(after)) return;
    if (before && this.concernsHost(before)) this.stripped.add(after);
    else this.trimSoon(keyOf(after));
  }

  /** Keeps every object whole until the result is called. The informer is not ready until they all are. */
  keepWhole(): () => void {
    this.wholeHolds++;
    if (this.madePartial) this.informer.reload();
    this.madePartial = false;
    return () => {
      this.wholeHolds--;
      this.trimSoon();
    };
  }

  /** Counts these as needed whole, until the next trim. */
  prefetch(entries: PartialObject[]): void {
    for (const key of entries.map(keyOf)) {
      this.prefetched.add(key);
      this.trimSoon(key);
    }
  }

  /** Call it when less may be needed than before: of the object with this key, or else of any. */
  trimSoon(key?: string): void {
    if (this.wholeHolds > 0) return;
    if (key === undefined) this.due = "all";
    else if (this.due !== "all") this.due.add(key);
    this.cancelTrim ??= this.clock.after(GRACE_MS, () => this.trim());
  }

  close(): void {
    this.cancelTrim?.();
    // Whoever lets go later must not start another timer.
    this.cancelTrim = () => {};
  }

  private needOf(object: ObjectView): Need {
    const prefetched = this.prefetched.size > 0 && this.prefetched.has(objectKey(object.namespace, object.name));
    return prefetched ? "whole" : this.readers.needOf(object);
  }

  private concernsHost(entry: CacheEntry): boolean {
    return entry instanceof CachedObject && (entry.writtenByHost || this.stripped.has(entry));
  }

  private trim(): void {
    const { due, informer } = this;
    this.due = new Set();
    this.cancelTrim = undefined;
    this.graceCharacters = 0;
    this.prefetched.clear();
    if (this.wholeHolds > 0) return;
    const held = ({ namespace, name }: { namespace: string; name: string }): CacheEntry | [] =>
      informer.get(namespace, name) ?? [];
    for (const entry of due === "all" ? informer.values() : [...due].map(splitKey).flatMap(held)) {
      const smaller = this.smaller(entry);
      if (!smaller) continue;
      informer.replace(entry, smaller);
      this.readers.trimmed(entry);
    }
  }

  private smaller(entry: CacheEntry): PartialObject | undefined {
    const whole = entry instanceof CachedObject;
    if (whole ? this.concernsHost(entry) || !canLoadAgain(entry.resourceVersion) : !entry.fields) return undefined;
    const need = this.needOf(entry);
    if (need === "whole" || !holds(entry, need)) return undefined;
    return !whole && need?.includes(entry.fields!) ? undefined : this.partial(entry, entry.size, need);
  }

  private partial(
    source: Metadata & Pick<ObjectView, "object">,
    size: number,
    fields: FieldPaths | undefined,
  ): PartialObject {
    this.madePartial = true;
    const { namespace, name, uid, resourceVersion, generation } = source;
    const metadata = {
      namespace,
      name,
      uid,
      resourceVersion,
      generation,
      labels: source.labels && shared(source.labels),
    };
    return new PartialObject(metadata, size, fields, fields?.project(source.object));
  }
}
