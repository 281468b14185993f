import { inParallel } from "../../base/promises.js";
import { objectKey } from "../../kube/objects.js";
import type { Informer } from "../../store/informer.js";
import { type CacheEntry, PartialObject } from "./partial-object.js";
import type { Retention } from "./retention.js";

// What a request costs the server and the host, as a length of JSON.
const REQUEST_CHARACTERS = 32 * 1024;
const PARALLEL_REQUESTS = 8;
const PREFETCH_CHARACTERS = 16 * 2 ** 20;

const totalSize = (entries: PartialObject[]): number => entries.reduce((sum, { size }) => sum + size, 0);

/** Gets from the server the content that one informer left out, and that a reader now needs. */
export class ContentLoader {
  private listing: Promise<void> | undefined;
  private readonly requests = new Map<string, Promise<void>>();

  constructor(
    private readonly informer: Informer<CacheEntry>,
    private readonly retention: Retention,
  ) {}

  /** Subscribe first, since only what is needed is kept. Resolves when each entry is complete, or has been replaced. */
  async load(entries: PartialObject[]): Promise<void> {
    // A list in progress may bring them. If it fails, that is for its own caller to report.
    while (this.listing) await this.listing.catch(() => {});
    const missing = entries.filter((entry) => this.isMissing(entry));
    const list = this.cheaperList(missing);
    if (list) await (this.listing = this.informer.refetch(list).finally(() => (this.listing = undefined)));
    await inParallel(missing, PARALLEL_REQUESTS, (entry) => this.loadOne(entry));
  }

  /** Objects worth loading for a call that goes on missing one after another: the smallest, this namespace's first. */
  neighbours(namespace: string): PartialObject[] {
    const distance = (entry: PartialObject): number => Number(entry.namespace !== namespace);
    const partial = [...this.informer.values()].filter((entry) => entry instanceof PartialObject);
    let room = PREFETCH_CHARACTERS;
    return partial
      .sort((left, right) => distance(left) - distance(right) || left.size - right.size)
      .filter(({ size }) => (room -= size) >= 0);
  }

  private isMissing({ namespace, name }: PartialObject): boolean {
    const held = this.informer.get(namespace, name);
    return held !== undefined && !this.retention.isComplete(held);
  }

  /** The one list that has all of these, if it costs less than a request for each. */
  private cheaperList(missing: PartialObject[]): { namespace?: string } | undefined {
    if (missing.length <= PARALLEL_REQUESTS) return undefined;
    const { namespace } = missing[0]!;
    const narrow = missing.every((entry) => entry.namespace === namespace);
    let saved = totalSize(missing) + (missing.length - 1) * REQUEST_CHARACTERS;
    for (const entry of this.informer.values()) {
      if (narrow && entry.namespace !== namespace) continue;
      saved -= entry.size;
      if (saved < 0) return undefined;
    }
    return narrow ? { namespace } : {};
  }

  private async loadOne(entry: PartialObject): Promise<void> {
    const { namespace, name } = entry;
    const key = objectKey(namespace, name);
    // A request in progress may have been decoded before this reader subscribed.
    while (this.requests.has(key)) await this.requests.get(key);
    if (!this.isMissing(entry)) return;
    const held = this.informer.get(namespace, name);
    const request = this.informer.refetch({ namespace, name }).finally(() => this.requests.delete(key));
    this.requests.set(key, request);
    await request;
    if (this.informer.get(namespace, name) === held && this.isMissing(entry)) {
      throw new Error(`the server has an older version of ${key} than its watch gave`);
    }
  }
}
