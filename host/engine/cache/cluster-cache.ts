import { LRUCache } from "lru-cache";
import type { Logger } from "../../base/log.js";
import type { Cluster } from "../../kube/cluster.js";
import { hasCode } from "../../kube/errors.js";
import { groupOf, type KubeObject, type Resource } from "../../kube/objects.js";
import { Informer, type Selection } from "../../store/informer.js";
import { Informers } from "../../store/informers.js";
import type { Listed } from "../../store/reflector.js";
import type { EngineReport } from "../model/observer.js";
import { HOME } from "../model/plugin.js";
import { CachedObject } from "./cached-object.js";
import { LoopDetector } from "./loop-detector.js";
import type { CacheEntry } from "./partial-object.js";
import { TrackedInformer } from "./tracked-informer.js";

// A large cluster keeps these in a second etcd, whose resourceVersions say nothing of the first.
const OFTEN_STORED_APART = ["Event", "Lease"];

/** The deletions that a watch told of, under one name. */
export interface End {
  /** The latest first. */
  uids: string[];
  /** The latest that was with `--cascade=orphan`. */
  orphanedBy?: string;
}

/** One cluster's informers. Plugins that watch the same selection share one. */
export class ClusterCache {
  readonly informers: Informers<CacheEntry, CachedObject>;
  readonly loops: LoopDetector;
  /** By the owner's identity. It serves a replica, or a version, that takes over. */
  readonly ended = new LRUCache<string, End>({ maxSize: 10_000, sizeCalculation: () => 1 });
  /** The latest resourceVersion that any list or watch has shown. */
  version = 0;
  readonly onRewind = new Set<() => void>();
  rewinds = 0;
  /**
   * The same by selection, since one cache's list may be overtaken by another's events. It outlasts an informer's
   * content: a restored server may not serve a CRD at first.
   */
  private readonly versions = new LRUCache<string, number>({ max: 1_000 });
  private readonly tracked = new Map<Informer<CacheEntry>, TrackedInformer>();

  constructor(
    readonly api: Cluster,
    log: Logger,
  ) {
    this.informers = new Informers<CacheEntry, CachedObject>(api, (object, text) => new CachedObject(object, text), {
      log,
    });
    this.loops = new LoopDetector(api.clock);
  }

  /** Hold or track the informer before the next await, or it never stops. Only `keepWhole` makes it hold all content. */
  informerFor(selection: Selection): TrackedInformer {
    const { informer, release } = this.informers.acquire(selection);
    const running = this.tracked.get(informer);
    if (running) {
      release();
      return running;
    }
    const tracked = new TrackedInformer(this.api.name, informer, this.loops, this.api.clock, () => {
      this.tracked.delete(informer);
      release();
    });
    this.tracked.set(informer, tracked);
    const key = JSON.stringify(selection);
    if (!OFTEN_STORED_APART.includes(selection.kind))
      informer.subscribe({
        reached: (version, listed) => this.noteVersion(informer, key, Number(version) || 0, listed),
      });
    return tracked;
  }

  /** Holds this cluster-scoped object for ever, and asks the server nothing. */
  informerOf(only: KubeObject): TrackedInformer {
    const informer = new Informer<CacheEntry>(this.api, only, (object) => new CachedObject(object), { only });
    return new TrackedInformer(this.api.name, informer, this.loops, this.api.clock, () => {});
  }

  /** Reads an object from the server, and updates the caches. Undefined only if the server says that the name is free. */
  async fetch(
    resource: Resource,
    { namespace, name }: { namespace?: string; name: string },
    cached?: CachedObject,
  ): Promise<CachedObject | undefined> {
    try {
      return this.informers.wrote(await this.api.request({ method: "GET", resource, namespace, name }));
    } catch (error) {
      // A version that is no longer served gives 404 too, but does not name the object.
      if (!hasCode(error, 404) || error.details?.name !== name) throw error;
      if (cached && !this.isReconciled(cached)) this.informers.deleted(resource.apiVersion, resource.kind, cached);
      return undefined;
    }
  }

  async catchUp(): Promise<void> {
    await Promise.all([...this.tracked.keys()].map((informer) => informer.catchUp()));
  }

  /** Replaces all that is cached of a kind, as is needed once its conversion has changed. */
  async relist(group: string, kind: string): Promise<void> {
    const ofKind = ({ selection }: Informer<CacheEntry>): boolean =>
      selection.kind === kind && groupOf(selection.apiVersion) === group;
    await Promise.all([...this.tracked.keys()].filter(ofKind).map((informer) => informer.relist()));
  }

  report(): EngineReport["caches"] {
    return [...this.informers.all()].map(({ selection, size, silentMs }) => {
      const { apiVersion, kind, namespace, labelSelector, fieldSelector } = selection;
      const scope = [namespace, labelSelector, fieldSelector].filter(Boolean).join(" ");
      return { cluster: this.api.name, apiVersion, kind, scope, objects: size, silentMs };
    });
  }

  close(): void {
    this.informers.close();
  }

  /** Where a cluster was restored or swapped, the other caches are as wrong as this one was, and no plan may mix them. */
  private noteVersion(source: Informer<CacheEntry>, key: string, version: number, listed?: Listed): void {
    const wentBack = listed !== undefined && version < (this.versions.get(key) ?? 0);
    // The other caches are about to show the same restore.
    if (wentBack) this.versions.clear();
    this.versions.set(key, version);
    this.version = wentBack ? version : Math.max(this.version, version);
    if (!wentBack && (listed !== "changed" || this.api.name === HOME || source.state.phase === "loading")) return;
    for (const informer of this.tracked.keys())
      if (informer !== source && informer.state.phase === "ready") informer.reload();
    if (!wentBack) return;
    this.rewinds++;
    for (const listener of this.onRewind) listener();
  }

  /** Only its watch may say that an owner was deleted: a 404 can come from a cluster that was rebuilt at this address. */
  private isReconciled({ namespace, name, uid }: CachedObject): boolean {
    return [...this.tracked.values()].some((it) => it.keepsWhole && it.entry(namespace, name)?.uid === uid);
  }
}
