import { setMaxListeners } from "node:events";
import { sleep, systemClock, type Clock } from "../base/clock.js";
import { Failure, messageOf } from "../base/errors.js";
import { member, parseJson } from "../base/json.js";
import { silentLogger, type Logger } from "../base/log.js";
import { Discovery } from "./discovery.js";
import { ApiError, errorOfResponse, hasCode, Withdrawn } from "./errors.js";
import { FairSemaphore, RateLimit } from "./fair-semaphore.js";
import type { KubeObject } from "./objects.js";
import { encodeRequest, pathOf, type ClusterRequest, type RequestOptions, type RequestTarget } from "./request.js";
import type { ApiRequest, ApiResponse, Transport, WatchListener } from "./transport.js";
import { parseWarnings } from "./warnings.js";

export interface ClusterOptions {
  clock?: Clock;
  log?: Logger;
  /** Requests a second. Unset or 0: no limit. */
  qps?: number;
  /** Writes in flight. */
  maxWrites?: number;
  /** Called after every attempt. The code is 0 where there was no answer. */
  onResponse?(method: string, code: number): void;
}

interface SendOptions extends RequestOptions, Partial<RequestTarget> {
  onBody?(chunk: Uint8Array): void;
}

const DEFAULT_MAX_WRITES = 16;
const DEFAULT_RETRIES = 10;
const LONGEST_RETRY_AFTER_S = 60;
// Longer than the 30 s that a webhook may take.
const DEAD_AFTER_MS = 45_000;
const PING_TIMEOUT_MS = 10_000;

/** One cluster's API: limits, retries and discovery on top of a transport. */
export class Cluster {
  readonly server: string;
  readonly clock: Clock;
  readonly log: Logger;
  readonly discovery: Discovery;
  private readonly writes: FairSemaphore;
  private readonly rate: RateLimit | undefined;
  private readonly closing = new AbortController();
  private pending = 0;
  private silentSince = 0;

  constructor(
    /** The home cluster's name is empty. */
    readonly name: string,
    private readonly transport: Transport,
    private readonly options: ClusterOptions = {},
  ) {
    this.server = transport.server;
    this.clock = options.clock ?? systemClock;
    this.log = options.log ?? silentLogger;
    this.writes = new FairSemaphore(options.maxWrites || DEFAULT_MAX_WRITES);
    this.rate = options.qps ? new RateLimit(options.qps, this.clock) : undefined;
    this.discovery = new Discovery((request) => this.send(request, { urgent: true, retries: 1 }), this.clock, this.log);
    setMaxListeners(0, this.closing.signal);
  }

  get authority(): string | undefined {
    return this.transport.authority;
  }

  /** A request, other than an open watch, is waiting or in flight. */
  get busy(): boolean {
    return this.pending > 0;
  }

  /** For how long requests have been out, with no answer to any of them. */
  get silentMs(): number {
    return this.busy ? this.clock.monotonic() - this.silentSince : 0;
  }

  /** Throws ApiError, or whatever `beforeSend` threw. */
  async request<T = KubeObject>(request: ClusterRequest): Promise<T> {
    return this.parse(await this.requestText(request));
  }

  /** Like `request`, for an answer that may not need to be parsed. */
  async requestText(request: ClusterRequest): Promise<string> {
    return (await this.send(encodeRequest(request), request)).body;
  }

  parse<T = KubeObject>(body: string): T {
    try {
      return (body === "" ? {} : parseJson(body)) as T;
    } catch {
      // The parser's message would quote the body, which may be a Secret's.
      throw new ApiError(0, "Unavailable", `${this.server} answered with something other than JSON`);
    }
  }

  /** A GET whose answer is never held whole. What `onBody` throws ends it, and is what the caller gets. */
  async stream(request: ClusterRequest, onBody: (chunk: Uint8Array) => void): Promise<void> {
    let failure: { cause: unknown } | undefined;
    const options: SendOptions = {
      onBody(chunk) {
        // Another attempt would begin the answer again.
        options.retries = 0;
        try {
          onBody(chunk);
        } catch (cause) {
          failure = { cause };
          throw cause;
        }
      },
    };
    const { body } = await this.send(encodeRequest(request), options).catch((error: unknown) => {
      throw failure ? failure.cause : error;
    });
    if (body) onBody(Buffer.from(body));
  }

  /** One watch, not retried. Resolves when the server ends it, and throws ApiError for any other end. */
  async watch(target: RequestTarget, signal: AbortSignal, listener: WatchListener): Promise<void> {
    let opened = false;
    const noteOpened = (): void => {
      opened = true;
      this.pending--;
      this.options.onResponse?.("GET", 200);
      listener.opened();
    };
    const request = { method: "GET" as const, path: pathOf(target), signal };
    let response: ApiResponse | undefined;
    if (this.pending++ === 0) this.silentSince = this.clock.monotonic();
    try {
      response = await this.transport.watch(request, { opened: noteOpened, line: (text) => listener.line(text) });
    } catch (error) {
      throw this.noAnswer(error);
    } finally {
      if (!opened) this.pending--;
      if (!opened && !signal.aborted) this.options.onResponse?.("GET", response?.status ?? 0);
    }
    if (response.status !== 200) throw errorOfResponse(response);
  }

  /** The server's version. */
  async ping(): Promise<string> {
    const request = { method: "GET" as const, path: "/version", timeoutMs: PING_TIMEOUT_MS };
    try {
      const { body } = await this.send(request, { urgent: true, retries: 1 });
      const version = body.trimStart().startsWith("{") && member(parseJson(body), "gitVersion");
      if (typeof version === "string") return version;
    } catch (error) {
      if (hasCode(error, 0)) throw new Failure(error.message);
      const what = hasCode(error, 401, 403) ? "refused the credentials" : "is not working";
      throw new Failure(`the API server at ${this.server} ${what}: ${messageOf(error)}`);
    }
    throw new Failure(`${this.server} answers, but not as a Kubernetes API server`);
  }

  async close(): Promise<void> {
    if (this.closing.signal.aborted) return;
    this.closing.abort(new Error("the connection was closed"));
    this.discovery.close();
    this.rate?.lift();
    await this.transport.close();
  }

  private async send(request: ApiRequest, options: SendOptions): Promise<ApiResponse> {
    // Callers share one signal between many requests, which Node would take for a leak.
    if (request.signal) setMaxListeners(0, request.signal);
    if (this.pending++ === 0) this.silentSince = this.clock.monotonic();
    try {
      for (let attempt = 0; ; attempt++) {
        const result = await this.attempt(request, options);
        if (!(result instanceof Error) && (result.status < 300 || result.status === 304)) {
          reportWarnings(result, options);
          return result;
        }
        const delayMs =
          attempt < (options.retries ?? DEFAULT_RETRIES) ? retryDelay(request, result, attempt) : undefined;
        if (delayMs === undefined) {
          if (result instanceof Error) throw this.noAnswer(result);
          reportWarnings(result, options);
          throw errorOfResponse(result);
        }
        if (delayMs > 0) await this.pause(delayMs, request.signal);
      }
    } finally {
      this.pending--;
    }
  }

  /** An Error comes back where there was no answer. */
  private async attempt(request: ApiRequest, options: SendOptions): Promise<ApiResponse | Error> {
    const { signal, method } = request;
    const { flow = "", owner, namespace, resource, urgent, isRead, onBody } = options;
    // A slow webhook is for some namespaces or some resources.
    const keys = owner && [owner, `/${namespace ?? ""}`, resource?.plural];
    let holdsSlot = false;
    let sent = false;
    try {
      if (method !== "GET" && !urgent && !isRead) {
        const queued = this.writes.acquire(flow, signal, keys);
        if (queued) await queued;
        holdsSlot = true;
        // Each would otherwise take its turn to time out.
        if (queued && this.silentMs >= DEAD_AFTER_MS) throw this.noAnswer(`no answer in ${DEAD_AFTER_MS / 1000} s`);
      }
      if (this.rate && !urgent) await this.rate.take(flow, signal, keys);
      this.closing.signal.throwIfAborted();
      signal?.throwIfAborted();
      request.beforeSend?.();
      sent = true;
      const response = await ((onBody && this.transport.stream?.(request, onBody)) ?? this.transport.send(request));
      // A Lease's renewals say nothing of whether other writes get on.
      if (!urgent) this.silentSince = this.clock.monotonic();
      this.options.onResponse?.(method, response.status);
      return response;
    } catch (error) {
      if (signal?.aborted || this.closing.signal.aborted)
        throw new ApiError(0, "Cancelled", "the request was cancelled");
      if (!sent) throw error;
      if (error instanceof Withdrawn) throw error.cause;
      this.options.onResponse?.(method, 0);
      return error instanceof Error ? error : new Error(String(error));
    } finally {
      if (holdsSlot) this.writes.release(flow, keys);
    }
  }

  private pause(delayMs: number, signal: AbortSignal | undefined): Promise<void> {
    // Not AbortSignal.any: on Node 20 it leaves something behind in a long-lived signal each time.
    const either = new AbortController();
    const wake = (): void => either.abort();
    const signals = signal ? [signal, this.closing.signal] : [this.closing.signal];
    for (const each of signals) {
      if (each.aborted) wake();
      each.addEventListener("abort", wake, { signal: either.signal });
    }
    return sleep(this.clock, delayMs, either.signal).then(wake);
  }

  private noAnswer(error: unknown): ApiError {
    return new ApiError(0, "Unavailable", `cannot reach ${this.server}: ${messageOf(error)}`);
  }
}

function reportWarnings({ warnings }: ApiResponse, options: RequestOptions): void {
  if (warnings && options.onWarning) for (const text of parseWarnings(warnings)) options.onWarning(text);
}

const RESET_CODES = ["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"];

function retryDelay(request: ApiRequest, result: ApiResponse | Error, attempt: number): number | undefined {
  if (result instanceof Error) {
    // A kept-alive connection can be dead on arrival. Only a read is sent again: a write may have happened.
    const wasReset = RESET_CODES.includes((result as NodeJS.ErrnoException).code ?? "");
    return wasReset && request.method === "GET" && attempt < 2 ? 0 : undefined;
  }
  const seconds = result.retryAfterSeconds ?? (result.status === 429 ? 1 : undefined);
  if (seconds === undefined || (result.status !== 429 && result.status < 500)) return undefined;
  return Math.min(seconds, LONGEST_RETRY_AFTER_S) * 1000;
}
