// A cache with two sources: the reflector, which is complete but late, and our own writes, which are early.
import type { Clock } from "../base/clock.js";
import type { KubeObject } from "../kube/objects.js";
import { Cache, type Entry, keyOf } from "./cache.js";
import type { Probe } from "./list-watch.js";
import { compareVersions } from "./versions.js";

/** Marks an object that our own write removed, so that a late event does not bring it back. */
interface Tombstone {
  resourceVersion: string;
  /** Set where the object is gone for good, and has not merely left the selection. */
  uid?: string;
  at: number;
}

export interface Listing {
  add(object: KubeObject, text: string): void;
  /** Nothing changes before this. `rewound`: the server's versions had gone backwards. */
  commit(version: string): "same" | "changed" | "rewound" | "listAgain";
}

/** Makes entries of objects, and may leave out what is not needed yet. */
export interface Transform<T> {
  /** May keep or change the object. `text` is the JSON that it was parsed from. */
  decode(object: KubeObject, text: string): T;
  /** Whether the entry has all that is needed of it now. */
  isComplete(entry: T): boolean;
}

// Far longer than a watch can lag before it is replaced.
const TOMBSTONE_MS = 5 * 60_000;

export function entryOf({ metadata }: KubeObject): Entry {
  const { namespace = "", name, uid = "", resourceVersion = "" } = metadata;
  return { namespace, name, uid, resourceVersion };
}

export function isSameVersion(held: Entry | undefined, seen: Entry): boolean {
  return held?.resourceVersion === seen.resourceVersion && held.uid === seen.uid && seen.resourceVersion !== "";
}

export class Mirror<T extends Entry> {
  readonly cache = new Cache<T>();
  /** The reflector has delivered everything up to this version. */
  position = "";
  transform: Transform<T>;
  /** The next list replaces every entry, also where its version is the same. */
  distrustsVersions = false;
  private newestWritten = "";
  /** The versions that our own writes put in the cache, and that the reflector has yet to deliver. */
  private readonly awaitedEchoes = new Set<string>();
  /** Oldest first. */
  private readonly tombstones = new Map<string, Tombstone>();

  constructor(
    decode: (object: KubeObject) => T,
    private readonly onChange: (before: T | undefined, after: T | undefined, inferred: boolean) => void,
    private readonly clock: Clock,
  ) {
    this.transform = { decode: (object) => decode(object), isComplete: () => true };
  }

  /** Whether a server whose latest version is this one has lost changes that we saw. */
  rewindCheck(): (latest: string) => boolean {
    const seen = [this.position, this.newestWritten];
    return (latest) => seen.some((version) => compareVersions(latest, version) < 0);
  }

  /**
   * Whether the address may have come to lead to another cluster, whose versions happen to be further on.
   * A first object that has only just come or gone looks the same, which costs one list.
   */
  seemsForeign({ first, isSelected, isEmpty }: Probe): boolean {
    if (!first) return isEmpty && this.cache.size > 0;
    const seen = entryOf(first);
    const held = this.cache.get(keyOf(seen));
    if (held) return held.uid !== seen.uid;
    return isSelected && (this.cache.size > 0 || compareVersions(seen.resourceVersion, this.position) <= 0);
  }

  /** Call it before the first page is asked for. */
  beginList(): Listing {
    const isRewound = this.rewindCheck();
    const outdated = new Set(this.tombstones.values());
    const listed = new Map<string, T>();
    let reused = false;
    return {
      add: (object, text) => {
        const seen = entryOf(object);
        const key = keyOf(seen);
        const held = this.cache.get(key);
        const reusable = !this.distrustsVersions && isSameVersion(held, seen) && this.transform.isComplete(held!);
        reused ||= reusable;
        listed.set(key, reusable ? held! : this.transform.decode(object, text));
      },
      commit: (version) => {
        const rewound = this.distrustsVersions || isRewound(version);
        // A list's version can come after its items, and so too late to say that an equal version may be other content.
        this.distrustsVersions = rewound && reused;
        if (this.distrustsVersions) return "listAgain";
        // The list is newer than whatever we knew when it began.
        for (const [key, tombstone] of this.tombstones)
          if (rewound || outdated.has(tombstone)) this.tombstones.delete(key);
        if (rewound) this.newestWritten = "";
        this.position = version;
        this.awaitedEchoes.clear();
        const changes = this.replace(listed, rewound);
        return rewound ? "rewound" : changes > 0 ? "changed" : "same";
      },
    };
  }

  /** Takes in an object that was read again because too little of it is held. */
  complete(object: KubeObject, text: string): void {
    const seen = entryOf(object);
    const held = this.cache.get(keyOf(seen));
    if (!held || this.transform.isComplete(held)) return;
    const entry = this.transform.decode(object, text);
    if (isSameVersion(held, seen)) this.cache.swap(held, entry);
    else this.observeWrite(seen, entry);
  }

  clear(): void {
    this.position = this.newestWritten = "";
    this.tombstones.clear();
    this.awaitedEchoes.clear();
    this.replace(new Map(), true);
  }

  get awaitsEchoes(): boolean {
    return this.awaitedEchoes.size > 0;
  }

  /** Takes in an add or a change by its version alone, if it is the echo of our own write. */
  observeEcho(version: string): boolean {
    if (!this.awaitedEchoes.delete(version)) return false;
    this.position = version;
    return true;
  }

  observe(type: string, object: KubeObject, text: string): void {
    const seen = entryOf(object);
    if (type !== "BOOKMARK") {
      const key = keyOf(seen);
      const held = this.cache.get(key);
      const order = held ? compareVersions(seen.resourceVersion, held.resourceVersion) : NaN;
      if (type === "DELETED") {
        // A server that was swapped under the watch may tell of another object of that name.
        if (held && !(order < 0)) this.change(held, undefined, held.uid !== seen.uid);
        // The reflector knows it now, so the tombstone can go as soon as its version has passed.
        const tombstone = this.tombstones.get(key);
        if (tombstone?.uid === seen.uid) tombstone.uid = undefined;
      } else if (!(order <= 0) && !isSameVersion(held, seen) && !this.hasTombstone(key, seen)) {
        this.change(held, this.transform.decode(object, text));
      }
    }
    this.position = seen.resourceVersion || this.position;
    this.awaitedEchoes.delete(seen.resourceVersion);
    if (this.tombstones.size > 0) this.sweep();
  }

  /** Takes in the reply to our own write or live read. `entry` is absent where the object is outside the selection. */
  observeWrite(seen: Entry, entry: T | undefined): void {
    const key = keyOf(seen);
    const held = this.cache.get(key);
    if (entry && held?.isPartial && isSameVersion(held, seen) && !this.transform.isComplete(held)) {
      return this.cache.swap(held, entry);
    }
    if (!(compareVersions(seen.resourceVersion, this.position || "0") > 0)) return;
    if (held && compareVersions(seen.resourceVersion, held.resourceVersion) <= 0) return;
    if (this.hasTombstone(key, seen)) return;
    if (compareVersions(seen.resourceVersion, this.newestWritten || "0") > 0) this.newestWritten = seen.resourceVersion;
    if (entry) this.awaitedEchoes.add(seen.resourceVersion);
    else this.addTombstone(key, seen.resourceVersion);
    if (held || entry) this.change(held, entry);
  }

  observeDelete(gone: Entry): void {
    const key = keyOf(gone);
    const held = this.cache.get(key);
    const isReplaced =
      held && held.uid !== gone.uid && !(compareVersions(held.resourceVersion, gone.resourceVersion) < 0);
    const isKnown = !held && compareVersions(gone.resourceVersion, this.position) <= 0;
    if (isReplaced || isKnown) return;
    const before = this.tombstones.get(key)?.resourceVersion ?? "";
    this.addTombstone(key, compareVersions(before, gone.resourceVersion) > 0 ? before : gone.resourceVersion, gone.uid);
    if (held) this.change(held, undefined);
  }

  private hasTombstone(key: string, seen: Entry): boolean {
    const tombstone = this.tombstones.get(key);
    if (!tombstone) return false;
    // At the same version the watch wins, since only the server evaluates field selectors exactly.
    return tombstone.uid === seen.uid || compareVersions(seen.resourceVersion, tombstone.resourceVersion) < 0;
  }

  private addTombstone(key: string, resourceVersion: string, uid?: string): void {
    this.sweep();
    this.tombstones.delete(key);
    this.tombstones.set(key, { resourceVersion, uid: uid || undefined, at: this.clock.monotonic() });
  }

  private sweep(): void {
    for (const [key, { at, uid, resourceVersion }] of this.tombstones) {
      const isPassed = uid === undefined && compareVersions(resourceVersion, this.position) <= 0;
      if (!isPassed && this.clock.monotonic() - at < TOMBSTONE_MS) return;
      this.tombstones.delete(key);
    }
  }

  /** Gives the number of changes. */
  private replace(listed: Map<string, T>, rewound: boolean): number {
    const isNewerThanList = (held: T): boolean => !rewound && compareVersions(held.resourceVersion, this.position) > 0;
    const changes: [T | undefined, T | undefined][] = [];
    for (const held of this.cache.values()) {
      if (!listed.has(keyOf(held)) && !isNewerThanList(held)) changes.push([held, undefined]);
    }
    for (const [key, entry] of listed) {
      const held = this.cache.get(key);
      if (held === entry || (held && isNewerThanList(held)) || this.hasTombstone(key, entry)) continue;
      if (rewound || !isSameVersion(held, entry)) changes.push([held, entry]);
      else if (!this.transform.isComplete(held!)) this.cache.swap(held, entry);
    }
    for (const [before, after] of changes) this.cache.swap(before, after);
    for (const [before, after] of changes) this.notify(before, after, !after);
    return changes.length;
  }

  private change(before: T | undefined, after: T | undefined, inferred = false): void {
    this.cache.swap(before, after);
    this.notify(before, after, inferred);
  }

  private notify(before: T | undefined, after: T | undefined, inferred: boolean): void {
    if (!before || !after || before.uid === after.uid) return this.onChange(before, after, inferred);
    this.onChange(before, undefined, true);
    this.onChange(undefined, after, false);
  }
}
