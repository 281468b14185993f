import { LRUCache } from "lru-cache";
import type { Cancel, Clock } from "../base/clock.js";
import { messageOf } from "../base/errors.js";
import { notifyAll } from "../base/listeners.js";
import type { Logger } from "../base/log.js";
import { readDiscovery, type DiscoveryDocument, type GroupVersion, type Send } from "./discovery-documents.js";
import type { Resource } from "./objects.js";

export type Lookup =
  | { state: "served"; resource: Resource }
  | { state: "notServed" }
  | { state: "loading" }
  | { state: "failing"; message: string };

const NOT_SERVED: Lookup = { state: "notServed" };
const LOADING: Lookup = { state: "loading" };

const LEAST_REFRESH_GAP_MS = 250;
// Polling needs no right to watch CRDs, and finds aggregated APIs too. An unchanged answer is an empty 304.
const POLL_WHILE_MISSING_MS = 750;
const POLL_WHILE_FAILING_MS = 2_000;
const POLL_MS = 30_000;
const MISS_REMEMBERED_MS = 20 * 60_000;
const MOST_MISSES = 1_000;

/** Which kinds a cluster serves. It keeps itself up to date for as long as anyone subscribes. */
export class Discovery {
  private readonly documents = new Map<string, DiscoveryDocument>();
  private versions = new Map<string, GroupVersion & { kinds: Map<string, Lookup> }>();
  private signature = "";
  private problem: string | undefined;
  private refreshedAt = -Infinity;
  private fullyRefreshedAt = -Infinity;
  private running: Promise<void> | undefined;
  private queued: Promise<void> | undefined;
  private readonly misses = new LRUCache<string, { apiVersion: string; kind: string; at: number }>({
    max: MOST_MISSES,
  });
  private readonly listeners = new Set<() => void>();
  private cancelPoll: Cancel | undefined;
  private closed = false;

  constructor(
    private readonly send: Send,
    private readonly clock: Clock,
    private readonly log: Logger,
  ) {}

  /** What is known now. After a miss, subscribers are notified within about a second of the kind being served. */
  lookup(apiVersion: string, kind: string): Lookup {
    const found = this.find(apiVersion, kind);
    if (found.state === "served") return found;
    const key = `${apiVersion} ${kind}`;
    const isFirstMiss = this.misses.size === 0;
    this.misses.set(key, { apiVersion, kind, at: this.clock.monotonic() });
    if (found.state === "loading" && !this.running) void this.refresh();
    else if (isFirstMiss) this.schedulePoll();
    return found;
  }

  /** Like `lookup`, but a miss asks the server first, unless it has only just been asked. */
  async resolve(apiVersion: string, kind: string): Promise<Lookup> {
    const found = this.lookup(apiVersion, kind);
    if (found.state === "served") return found;
    await this.running;
    const isRecent = this.clock.monotonic() - this.refreshedAt < LEAST_REFRESH_GAP_MS;
    if (!isRecent && this.find(apiVersion, kind).state !== "served") await (this.running ?? this.refresh());
    return this.find(apiVersion, kind);
  }

  /** The kind at the version that the server prefers among those that have it. */
  preferred(group: string, kind: string): Resource | undefined {
    for (const { kinds } of this.versions.values()) {
      const found = kinds.get(kind);
      if (found?.state === "served" && found.resource.group === group) return found.resource;
    }
    return undefined;
  }

  /** Every kind at every version, preferred versions first. */
  all(): Resource[] {
    return [...this.versions.values()].flatMap(({ resources }) => resources);
  }

  /** The listener runs when any lookup would give another answer. */
  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    if (this.listeners.size === 1) this.schedulePoll();
    return () => {
      if (this.listeners.delete(listener) && this.listeners.size === 0) this.schedulePoll();
    };
  }

  /** Asks the server now, as after a 404 for a collection. Calls made at the same time share a request. Never rejects. */
  refresh(): Promise<void> {
    if (!this.running) return this.start(true);
    return (this.queued ??= this.running.then(() => {
      this.queued = undefined;
      return this.running ?? this.start(true);
    }));
  }

  close(): void {
    this.closed = true;
    this.cancelPoll?.();
  }

  private find(apiVersion: string, kind: string): Lookup {
    const version = this.versions.get(apiVersion);
    const served = version?.kinds.get(kind);
    if (served) return served;
    const message = version?.problem ?? this.problem;
    if (message !== undefined) return { state: "failing", message };
    return this.refreshedAt === -Infinity ? LOADING : NOT_SERVED;
  }

  private start(full: boolean): Promise<void> {
    return (this.running = this.read(full).then((changed) => {
      this.running = undefined;
      this.refreshedAt = this.clock.monotonic();
      if (full) this.fullyRefreshedAt = this.refreshedAt;
      for (const [key, { apiVersion, kind, at }] of [...this.misses]) {
        const isOld = this.refreshedAt - at > MISS_REMEMBERED_MS;
        if (isOld || this.find(apiVersion, kind).state === "served") this.misses.delete(key);
      }
      this.schedulePoll();
      if (changed && !this.closed) notifyAll(this.listeners, this.log);
    }));
  }

  /** Says whether anything changed. */
  private async read(full: boolean): Promise<boolean> {
    const missed = new Set([...this.misses.values()].map(({ apiVersion }) => apiVersion));
    const isCurrent = (apiVersion: string): boolean => !full && !missed.has(apiVersion);
    // The core group changes only with the server's release.
    const paths = full || !this.documents.has("/api") ? ["/api", "/apis"] : ["/apis"];
    const problemBefore = this.problem;
    try {
      const read = await Promise.all(
        paths.map((path) => readDiscovery(this.send, path, this.documents.get(path), isCurrent)),
      );
      const isSame = read.every((document, i) => document === this.documents.get(paths[i]!));
      read.forEach((document, i) => this.documents.set(paths[i]!, document));
      this.problem = undefined;
      return (!isSame && this.rebuild()) || problemBefore !== undefined;
    } catch (error) {
      this.problem = `cannot discover the API: ${messageOf(error)}`;
      return problemBefore === undefined;
    }
  }

  private rebuild(): boolean {
    const versions = [...this.documents.values()].flatMap((document) => document.versions);
    const signature = JSON.stringify(versions);
    if (signature === this.signature) return false;
    this.signature = signature;
    this.versions = new Map();
    for (const version of versions) {
      const kinds = new Map<string, Lookup>();
      for (const resource of version.resources) {
        if (!kinds.has(resource.kind)) kinds.set(resource.kind, { state: "served", resource });
      }
      this.versions.set(version.apiVersion, { ...version, kinds });
    }
    return true;
  }

  private schedulePoll(): void {
    this.cancelPoll?.();
    if (this.closed || this.running || this.listeners.size === 0) return;
    const intervalMs = this.problem ? POLL_WHILE_FAILING_MS : this.misses.size > 0 ? POLL_WHILE_MISSING_MS : POLL_MS;
    this.cancelPoll = this.clock.after(Math.max(0, this.refreshedAt + intervalMs - this.clock.monotonic()), () => {
      if (!this.running) void this.start(this.clock.monotonic() - this.fullyRefreshedAt >= POLL_MS);
    });
  }
}
