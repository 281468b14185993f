import { type Backoff, backoffMs } from "../../base/backoff.js";
import type { Cancel, Clock } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import { type Dependencies, Dependency, type Reader } from "../cache/dependencies.js";
import type { HttpResponse } from "../model/abi.js";
import { Cancelled } from "../model/errors.js";
import { HTTP_LIMITS, NoAnswer } from "../model/http.js";
import type { ReconcileSpan } from "../model/tracing.js";
import type { Confined } from "./confinement.js";
import { type EndpointClient, isRefusedLogin, type Outgoing, TOO_LARGE } from "./endpoint-client.js";

export interface Unknown {
  error: string;
  kind?: NoAnswer["kind"];
  /** It is not asked for again before this, by the monotonic clock. */
  retryAt?: number;
}

/** Undefined: the first fetch is in progress. */
export type Answer = HttpResponse | Unknown | undefined;

/** A Pod's answer is not its successor's. */
export type Get = Confined & { cleanup: boolean; podIdentity?: string };

export interface Interest {
  maxAgeMs: number;
  /** An error is an answer to this reader, as to a probe, and so is no reason to ask less often. */
  optional: boolean;
}

const FETCH_BACKOFF: Backoff = { firstMs: 1_000, longestMs: 60_000 };
// A response that found no room may have shrunk, but finding out costs a download.
const CROWDED_OUT_MS = 3_600_000;
const NO_ROOM = `the endpoint's responses together are over the limit of ${HTTP_LIMITS.cachedBytes / 2 ** 20} MiB`;
// Others, such as the date or a request's id, differ every time.
const TELLING_HEADERS = ["etag", "last-modified", "content-type", "link", "location", "docker-content-digest"];

const isResponse = (answer: Answer): answer is HttpResponse => answer !== undefined && "status" in answer;

function essenceOf(answer: Answer): unknown[] {
  if (!isResponse(answer)) return [answer?.error];
  return [answer.status, answer.body, answer.base64, ...TELLING_HEADERS.map((name) => answer.headers[name])];
}

function sizeOf(answer: Answer): number {
  return isResponse(answer) ? (answer.body ?? answer.base64!).length + JSON.stringify(answer.headers).length : 0;
}

/** One GET, and the objects whose last call read it. */
class Entry extends Dependency {
  answer: Answer;
  validator: Outgoing["validator"];
  failures = 0;
  fetchedAt = 0;
  fetching: Promise<void> | undefined;
  timer: { dueAt: number; cancel: Cancel } | undefined;
  readonly interests = new Map<Reader, Interest>();

  constructor(
    readonly request: Get,
    readonly query: string,
    private readonly left: (reader: Reader) => void,
    unused: () => void,
  ) {
    super(unused);
  }

  override leave(reader: Reader): void {
    this.interests.delete(reader);
    this.left(reader);
    super.leave(reader);
  }

  /** When this reader wants it fetched again. */
  dueFor({ maxAgeMs, optional }: Interest): number {
    const { answer, fetchedAt, failures } = this;
    if (isResponse(answer)) return fetchedAt + maxAgeMs;
    return answer?.retryAt || fetchedAt + Math.min(backoffMs(FETCH_BACKOFF, failures), optional ? maxAgeMs : Infinity);
  }
}

/**
 * Polls what plugins have read from one endpoint, as an informer watches what they have read from a cluster.
 *
 * It guarantees that readers share one answer, that they are enqueued when it changes and only then, and that no
 * answer, 429 and 5xx are errors rather than responses. A path is polled for as long as some object's last call read it.
 */
export class ResponseCache {
  private readonly entries = new Map<string, Entry>();
  private readonly byReader = new Map<Reader, Set<Entry>>();
  /** Those whose response found no room, with its size. */
  private readonly crowdedOut = new Map<Entry, number>();
  private readonly notSignedIn = new Map<Entry, string>();
  private size = 0;

  constructor(
    private readonly client: EndpointClient,
    private readonly clock: Clock,
    private readonly problemChanged: () => void,
  ) {}

  /** Why some read cannot sign in, if so. */
  get problem(): string | undefined {
    return this.notSignedIn.values().next().value;
  }

  isAnswered(request: Get): boolean {
    return this.entries.get(JSON.stringify(request))?.answer !== undefined;
  }

  /** Undefined where the cache is full, and so nothing will enqueue the reader. */
  read(request: Get, query: string, interest: Interest, dependencies: Dependencies): { answer: Answer } | undefined {
    const key = JSON.stringify(request);
    const entry = this.entries.get(key) ?? this.add(key, request, query, dependencies.reader.span);
    if (!entry) return undefined;
    const { reader } = dependencies;
    dependencies.track(entry).interests.set(reader, interest);
    this.byReader.set(reader, (this.byReader.get(reader) ?? new Set()).add(entry));
    if (entry.timer && entry.dueFor(interest) < entry.timer.dueAt) this.schedule(entry, entry.dueFor(interest));
    return entry;
  }

  /** Fetches again all that this reader has read, as after it has written. Never rejects. */
  async refresh(reader: Reader, depth?: number, span?: ReconcileSpan): Promise<void> {
    const entries = [...(this.byReader.get(reader) ?? [])].filter((entry) => !this.crowdedOut.has(entry));
    await Promise.all(entries.map((entry) => this.fetchAnew(entry, depth, span)));
  }

  /** Asks again what was refused, or everything where the address is another. */
  credentialsChanged(moved: boolean): void {
    for (const entry of this.entries.values()) {
      const refused = this.notSignedIn.has(entry) || (isResponse(entry.answer) && isRefusedLogin(entry.answer));
      if (entry.answer && (moved || refused)) void this.fetchAnew(entry);
    }
  }

  private add(key: string, request: Get, query: string, span?: ReconcileSpan): Entry | undefined {
    if (this.entries.size >= HTTP_LIMITS.cachedPaths) return undefined;
    const left = (reader: Reader): void => {
      const read = this.byReader.get(reader);
      if (read?.delete(entry) && read.size === 0) this.byReader.delete(reader);
    };
    const entry: Entry = new Entry(request, query, left, () => {
      this.entries.delete(key);
      this.crowdedOut.delete(entry);
      entry.timer?.cancel();
      this.setAnswer(entry, undefined);
    });
    this.entries.set(key, entry);
    void this.fetch(entry, undefined, span);
    return entry;
  }

  private schedule(entry: Entry, dueAt: number): void {
    entry.timer?.cancel();
    const cancel = this.clock.after(Math.max(0, dueAt - this.clock.monotonic()), () => void this.fetch(entry));
    entry.timer = { dueAt, cancel };
  }

  /** A fetch in progress may have been answered before what made this one necessary. */
  private async fetchAnew(entry: Entry, depth?: number, span?: ReconcileSpan): Promise<void> {
    await entry.fetching;
    if (entry.readers.size > 0) await this.fetch(entry, { depth }, span);
  }

  private fetch(entry: Entry, outdated?: { depth?: number }, span?: ReconcileSpan): Promise<void> {
    entry.timer?.cancel();
    entry.timer = undefined;
    return (entry.fetching ??= this.ask(entry, span).then((answer) => {
      entry.fetching = undefined;
      if (entry.readers.size === 0) return;
      if (!outdated && this.outlastsPause(entry, answer)) this.schedule(entry, answer.retryAt!);
      else this.store(entry, answer, outdated?.depth);
    }));
  }

  /** One 429 must not turn every answer into an error, so each may be up to its `maxAge` late. */
  private outlastsPause(entry: Entry, answer: Answer): answer is Unknown {
    if (!isResponse(entry.answer) || isResponse(answer) || answer?.kind !== "paused") return false;
    return [...entry.interests.values()].every(({ maxAgeMs }) => answer.retryAt! <= entry.fetchedAt + 2 * maxAgeMs);
  }

  private async ask(entry: Entry, span?: ReconcileSpan): Promise<Answer> {
    const known = entry.answer;
    const validator = isResponse(known) ? entry.validator : undefined;
    const flow = !known ? "new" : isResponse(known) ? "poll" : "retry";
    const beforeSend = (): void => {
      if (entry.readers.size === 0) throw new Cancelled();
    };
    try {
      const outgoing = { ...entry.request, method: "GET", flow, validator, span, beforeSend };
      const { response, withheld, href, retryAt } = await this.client.send(outgoing);
      const { status, headers } = response;
      if (status === 304 && href === validator?.href) return known;
      if (retryAt || status >= 500) return { error: `it answered ${status}`, retryAt };
      if (withheld === TOO_LARGE) return { error: withheld, retryAt: this.clock.monotonic() + FETCH_BACKOFF.longestMs };
      if (withheld) return { error: withheld };
      entry.validator = status === 200 && headers.etag ? { href, etag: headers.etag } : undefined;
      return response;
    } catch (error) {
      return error instanceof NoAnswer
        ? { error: error.message, kind: error.kind, retryAt: error.retryAt }
        : { error: messageOf(error) };
    }
  }

  private store(entry: Entry, answer: Answer, depth: number | undefined): void {
    entry.fetchedAt = this.clock.monotonic();
    this.crowdedOut.delete(entry);
    if (this.size - sizeOf(entry.answer) + sizeOf(answer) > HTTP_LIMITS.cachedBytes) {
      this.crowdedOut.set(entry, sizeOf(answer));
      answer = { error: NO_ROOM, retryAt: entry.fetchedAt + CROWDED_OUT_MS };
    }
    const [before, after] = [essenceOf(entry.answer), essenceOf(answer)];
    this.setAnswer(entry, answer);
    entry.failures = isResponse(answer) ? 0 : entry.failures + 1;
    let dueAt = Infinity;
    for (const interest of entry.interests.values()) dueAt = Math.min(dueAt, entry.dueFor(interest));
    this.schedule(entry, dueAt);
    if (after.some((value, index) => value !== before[index]))
      entry.notify({ type: "read", query: entry.query, depth });
  }

  private setAnswer(entry: Entry, answer: Answer): void {
    const { problem } = this;
    this.size += sizeOf(answer) - sizeOf(entry.answer);
    entry.answer = answer;
    if (!isResponse(answer) && answer?.kind === "sign-in") this.notSignedIn.set(entry, answer.error);
    else this.notSignedIn.delete(entry);
    if (this.problem !== problem) this.problemChanged();
    let room = HTTP_LIMITS.cachedBytes - this.size;
    for (const [waiting, size] of this.crowdedOut) {
      if (size > room) continue;
      room -= size;
      if (waiting !== entry) this.schedule(waiting, 0);
    }
  }
}
