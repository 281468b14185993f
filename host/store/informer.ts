import { setMaxListeners } from "node:events";
import { messageOf } from "../base/errors.js";
import type { Logger } from "../base/log.js";
import type { Cluster } from "../kube/cluster.js";
import { type KubeObject, objectKey, type Resource } from "../kube/objects.js";
import { nameSelector } from "../kube/selectors.js";
import type { Entry, Index } from "./cache.js";
import { ListWatch, type Selection } from "./list-watch.js";
import { Mirror, type Transform } from "./mirror.js";
import { type InformerState, type Listed, Reflector } from "./reflector.js";

export type { Entry, Index, InformerState, Selection, Transform };

export interface InformerListener<T> {
  /**
   * The cache and its indexes are up to date already. A new UID under an old name is a delete and then an add.
   * `inferred` marks a delete that was not seen, as client-go's DeletedFinalStateUnknown does: the object is missing
   * from a list, its kind is no longer served, or its name has a new UID.
   */
  changed?(before: T | undefined, after: T | undefined, inferred: boolean): void;
  stateChanged?(): void;
  /** The server went back in time, as after a restore: any resourceVersion remembered from before means nothing. */
  rewound?(): void;
  /** A list or an event had this resourceVersion. */
  reached?(version: string, listed?: Listed): void;
}

export interface InformerOptions {
  log?: Logger;
  /** A watch that says nothing for this long is replaced. */
  silenceMs?: number;
  /** A cluster-scoped object that it holds in place of all that a server has. */
  only?: KubeObject;
}

/**
 * A live copy of the objects in one selection. It keeps them while it is failing or forbidden. When its kind stops
 * being served it says so first and then drops them, though they may live on under another version.
 */
export class Informer<T extends Entry> {
  /** For Informers, which feeds it our own writes. */
  readonly mirror: Mirror<T>;
  private readonly reflector: Reflector<T>;
  private readonly log: Logger;
  private readonly stopping = new AbortController();
  private relisting = false;
  /** Replaced, never changed, so that listeners can come and go during a notification. */
  private listeners: InformerListener<T>[] = [];

  constructor(
    private readonly cluster: Cluster,
    readonly selection: Selection,
    decode: (object: KubeObject) => T,
    options: InformerOptions = {},
  ) {
    const { kind, namespace } = selection;
    this.log = (options.log ?? cluster.log).with({ cluster: cluster.name || undefined, kind, namespace });
    const onChange = (before: T | undefined, after: T | undefined, inferred: boolean): void =>
      this.notify((listener) => listener.changed?.(before, after, inferred));
    this.mirror = new Mirror(decode, onChange, cluster.clock);
    let troubled = false;
    const state = (next: InformerState): void => {
      if ("message" in next) this.log[next.phase === "notServed" ? "info" : "warn"](next.message);
      else if (troubled) this.log.info("watching again");
      troubled = "message" in next;
      this.notify((listener) => listener.stateChanged?.());
    };
    const rewound = (): void => {
      if (!this.relisting)
        this.log.warn("the server's resourceVersions went backwards, as after a restore; the cache was rebuilt");
      this.relisting = false;
      this.notify((listener) => listener.rewound?.());
    };
    const reached = (version: string, listed?: Listed): void => this.notify((it) => it.reached?.(version, listed));
    this.reflector = new Reflector(cluster, selection, this.mirror, { state, rewound, reached }, options.silenceMs);
    setMaxListeners(0, this.stopping.signal);
    if (options.only) this.reflector.hold(options.only);
    else void this.reflector.run();
  }

  get state(): InformerState {
    return this.reflector.state;
  }

  get resource(): Resource | undefined {
    return this.reflector.resource;
  }

  get size(): number {
    return this.mirror.cache.size;
  }

  /** How long ago the server was last heard from. */
  get silentMs(): number {
    return this.cluster.clock.monotonic() - this.reflector.heardAt;
  }

  get(namespace: string, name: string): T | undefined {
    return this.mirror.cache.get(objectKey(namespace, name));
  }

  values(): Iterable<T> {
    return this.mirror.cache.values();
  }

  /** Shared by name and built on first use. `keysOf` must always give the same keys for the same entry. */
  index(name: string, keysOf: (entry: T) => string[]): Index<T> {
    return this.mirror.cache.index(name, keysOf);
  }

  /** Listeners run synchronously, and get no replay of existing objects. */
  subscribe(listener: InformerListener<T>): () => void {
    this.listeners = [...this.listeners, listener];
    return () => void (this.listeners = this.listeners.filter((other) => other !== listener));
  }

  /** Resolves when the cache holds all that the server had at the call, or the state is not ready. */
  catchUp(): Promise<void> {
    return this.reflector.catchUp();
  }

  /** Like `catchUp`, for when the same versions may now have other content. Listeners hear of it as `rewound`. */
  relist(): Promise<void> {
    this.relisting = this.mirror.distrustsVersions = true;
    return this.reflector.relist();
  }

  /** Call it before the first await. From then on it decodes all but our own writes. */
  setTransform(transform: Transform<T>): void {
    this.mirror.transform = transform;
  }

  /** Puts another entry for the same version in this one's place. Listeners do not hear of it. */
  replace(held: T, entry: T): void {
    this.mirror.cache.swap(held, entry);
  }

  /**
   * Lists a part of the selection again, for the entries that are not complete. One name is a list too, which takes no
   * permission beyond the informer's own.
   */
  async refetch({ namespace, name }: { namespace?: string; name?: string }): Promise<void> {
    const { resource, selection, mirror } = this;
    if (!resource) return;
    const fieldSelector = [selection.fieldSelector, name && nameSelector(name)].filter(Boolean).join(",");
    const part = { ...selection, namespace: namespace || selection.namespace, fieldSelector };
    let missing = name === undefined ? undefined : this.get(namespace ?? "", name);
    const version = await new ListWatch(this.cluster, part, resource).each(this.stopping.signal, (object, text) => {
      if (object.metadata.name === name) missing = undefined;
      mirror.complete(object, text);
    });
    if (missing) mirror.observeWrite({ ...missing, resourceVersion: version }, undefined);
  }

  /** Completes every entry. The state is not ready until then. */
  reload(): void {
    this.reflector.reload();
  }

  stop(): void {
    this.listeners = [];
    this.stopping.abort();
    this.reflector.stop();
  }

  private notify(call: (listener: InformerListener<T>) => void): void {
    const listeners = this.listeners;
    for (const listener of listeners) {
      if (listeners !== this.listeners && !this.listeners.includes(listener)) continue;
      try {
        call(listener);
      } catch (error) {
        this.log.error(`a listener failed: ${messageOf(error)}`, { stack: (error as Error | undefined)?.stack });
      }
    }
  }
}
