// Which requests a plugin's objects have sent. docs/endpoints.md states the format.
import { createHash } from "node:crypto";
import { type Backoff, backoffMs } from "../../base/backoff.js";
import { type Clock, settlesWithin, sleep } from "../../base/clock.js";
import { Failure, messageOf } from "../../base/errors.js";
import { type Json, jsonEqual, member } from "../../base/json.js";
import { count, mapOf, record, type Shape, text } from "../../base/shape.js";
import { hasCode } from "../../kube/errors.js";
import type { ObjectRecord, RecordedOperations } from "../endpoints/requests.js";
import { type ConfigMapFormat, ConfigMapStore, decodeRecord, deleteRecord, VERSION_1 } from "./config-map-store.js";
import { type InventoryLocation, listRecords, PLUGIN_LABEL, RECORD_LABEL } from "./inventory.js";

// Every release must agree on this. It keeps each ConfigMap small enough to write often, and replicas mostly apart.
const PARTS = 16;
const DATA_KEY = "requests";
// etcd keeps each version until it is compacted, so a large part rests between writes.
const BYTES_PER_MS = 64;
const SHORTEST_REST_MS = 250;
const RETRY_BACKOFF: Backoff = { firstMs: 1_000, longestMs: 60_000 };
const REREAD_MS = 5_000;
const FLUSH_MS = 5_000;

/** `time` orders the writes of replicas that have each had the object. With no `requests`, it is a removal. */
type Entry = { uid: string; time: number; requests: RecordedOperations };
/** By `RECONCILER/NAMESPACE/NAME`. */
type Entries = Record<string, Entry>;

const operation: Shape<unknown> = (value, place) =>
  record(member(value, "key") ? { digest: text, key: text } : { digest: text, status: count, at: count })(value, place);
const stored = record({
  version: VERSION_1,
  objects: mapOf(record({ uid: text, time: count, requests: mapOf(operation) })),
});

const FORMAT: ConfigMapFormat<Entries> = {
  empty: {},
  decode: ({ data }) =>
    decodeRecord<{ objects: Entries }>(DATA_KEY, () => String(member(data, DATA_KEY)), stored).objects,
  encode: (objects) => ({ data: { [DATA_KEY]: JSON.stringify({ version: 1, objects }) } }),
};

const isEmpty = (requests: RecordedOperations): boolean => Object.keys(requests).length === 0;

/** One ConfigMap. Changes that come while it is being written share the next write. */
class Part {
  private readonly unsaved = new Map<string, Entry>();
  private loading: Promise<void> | undefined;
  private next: Promise<void> | undefined;
  private last: Promise<unknown> = Promise.resolve();
  private failed: { error: Failure; count: number } | undefined;
  private rereadAt = Infinity;
  private restUntil = 0;
  private hurry = new AbortController();
  private closed = false;

  constructor(
    private readonly store: ConfigMapStore<Entries>,
    private readonly clock: Clock,
  ) {}

  get keys(): string[] {
    return Object.keys(this.store.content);
  }

  /** Reads it, unless that was done since `forget`. */
  load(): Promise<void> {
    if (this.clock.monotonic() >= this.rereadAt) this.forget();
    return (this.loading ??= this.store.load().catch((error: unknown) => {
      this.rereadAt = this.clock.monotonic() + REREAD_MS;
      throw this.failure("read", error);
    }));
  }

  forget(): void {
    this.loading = undefined;
    this.rereadAt = Infinity;
  }

  get(key: string): Entry | undefined {
    const [own, other] = [this.unsaved.get(key), this.store.content[key]];
    const entry = own && own.time >= (other?.time ?? 0) ? own : other;
    return entry && !isEmpty(entry.requests) ? entry : undefined;
  }

  set(key: string, uid: string, requests: RecordedOperations): void {
    const latest = Math.max(this.unsaved.get(key)?.time ?? 0, this.store.content[key]?.time ?? 0);
    this.unsaved.set(key, { uid, time: Math.max(this.clock.now(), latest + 1), requests });
  }

  /** Resolves when what was set for this key is stored. While writes fail, it rejects without waiting for the next. */
  async saved(key: string): Promise<void> {
    if (!this.unsaved.has(key)) return;
    const written = this.schedule();
    await (this.failed ? Promise.reject(this.failed.error) : written);
  }

  /** Writes at once what is unsaved. Never rejects. */
  async flush(close: boolean): Promise<void> {
    this.closed ||= close;
    this.hurry.abort();
    await (this.unsaved.size > 0 ? this.schedule() : this.next)?.catch(() => {});
    this.hurry = new AbortController();
  }

  private schedule(): Promise<void> {
    if (this.next) return this.next;
    this.next = this.last.then(() => this.write());
    this.last = this.next.catch(() => void (this.closed || this.schedule()));
    return this.next;
  }

  private async write(): Promise<void> {
    const restMs = this.restUntil - this.clock.monotonic();
    if (restMs >= SHORTEST_REST_MS && !this.closed) await sleep(this.clock, restMs, this.hurry.signal);
    this.next = undefined;
    const batch = [...this.unsaved];
    try {
      await this.store.update((content) => {
        const entries = { ...content };
        for (const [key, entry] of batch) {
          if (entry.time < (content[key]?.time ?? 0)) continue;
          if (isEmpty(entry.requests)) delete entries[key];
          else entries[key] = entry;
        }
        return entries;
      });
    } catch (error) {
      this.failed = { error: this.failure("write", error), count: (this.failed?.count ?? 0) + 1 };
      this.restUntil = this.clock.monotonic() + backoffMs(RETRY_BACKOFF, this.failed.count);
      throw this.failed.error;
    }
    for (const [key, entry] of batch) if (this.unsaved.get(key) === entry) this.unsaved.delete(key);
    this.failed = undefined;
    this.restUntil = this.clock.monotonic() + JSON.stringify(this.store.content).length / BYTES_PER_MS;
  }

  private failure(verb: string, error: unknown): Failure {
    return new Failure(`cannot ${verb} the record of sent requests, ${this.store.description}: ${messageOf(error)}`);
  }
}

/**
 * One plugin's record, in ConfigMaps that are made as they are needed.
 *
 * It guarantees that replicas lose none of each other's entries, and that a replica which has lost an object does not
 * overwrite what the next has recorded. It assumes `forget` whenever this replica gains objects, and `flush` before
 * it gives any up.
 */
export class RequestRecord {
  private readonly parts: Part[];
  private epoch = 0;

  constructor(
    plugin: string,
    { api, namespace, catalog }: InventoryLocation,
    private readonly clock: Clock,
  ) {
    const labels = { [RECORD_LABEL]: catalog, [PLUGIN_LABEL]: plugin };
    this.parts = Array.from({ length: PARTS }, (_, index) => {
      const name = `reconcilium.requests.${plugin}.${index.toString(16)}`;
      return new Part(new ConfigMapStore(api, { namespace, name, labels }, FORMAT), clock);
    });
  }

  /** `key` is `RECONCILER/NAMESPACE/NAME`. An object that is created again under that name starts afresh. */
  of(key: string, uid: string): ObjectRecord {
    const part = this.partOf(key);
    const current = (): RecordedOperations => (part.get(key)?.uid === uid ? part.get(key)!.requests : {});
    let known: { epoch: number; requests: RecordedOperations } | undefined;
    return {
      changes: async () => {
        const { epoch } = this;
        if (known?.epoch === epoch) return undefined;
        await part.load();
        const changed = !jsonEqual(known?.requests as Json, current() as Json);
        known = { epoch, requests: current() };
        return changed ? known.requests : undefined;
      },
      save: async (requests) => {
        if (!known) return;
        if (!jsonEqual(requests as Json, known.requests as Json)) part.set(key, uid, (known.requests = requests));
        await part.saved(key);
      },
    };
  }

  /** For an object that is gone. Never rejects: what is left is swept later. */
  async remove(key: string): Promise<void> {
    const part = this.partOf(key);
    const entry = part.get(key);
    if (!entry) return;
    part.set(key, entry.uid, {});
    await part.saved(key).catch(() => {});
  }

  /** Removes the objects that went while no host had them. Never rejects. */
  async sweep(isGone: (key: string) => boolean): Promise<void> {
    const sweep = async (part: Part): Promise<void> => {
      await part.load();
      await Promise.all(part.keys.filter(isGone).map((key) => this.remove(key)));
    };
    await Promise.allSettled(this.parts.map(sweep));
  }

  /** Another replica may have written to it. */
  forget(): void {
    this.epoch++;
    for (const part of this.parts) part.forget();
  }

  /** Never rejects, and does not wait for an API server that is down: the keys are stored already. */
  async flush({ close = false } = {}): Promise<void> {
    await settlesWithin(this.clock, FLUSH_MS, Promise.all(this.parts.map((part) => part.flush(close))));
  }

  private partOf(key: string): Part {
    return this.parts[createHash("sha256").update(key).digest()[0]! >> 4]!;
  }
}

export async function deleteRequestRecord(
  plugin: string,
  location: InventoryLocation,
  beforeSend: () => void,
): Promise<void> {
  // A host with no right to ConfigMaps has no record.
  const parts = await listRecords(location, `${PLUGIN_LABEL}=${plugin}`).catch((error: unknown) =>
    hasCode(error, 403) ? [] : Promise.reject(error),
  );
  for (const metadata of parts) await deleteRecord(location.api, metadata, beforeSend);
}
