import { createHash, randomUUID } from "node:crypto";
import { type Backoff, backoffMs } from "../../base/backoff.js";
import type { Clock } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import type { PlannedRequest, RequestOutcome } from "../model/abi.js";
import { Cancelled } from "../model/errors.js";
import { HTTP_LIMITS, NoAnswer } from "../model/http.js";
import type { ReconcileSpan } from "../model/tracing.js";
import { confine, type Confined } from "./confinement.js";
import type { EndpointClient, Received } from "./endpoint-client.js";

/** What the record holds of an operation: its key, or its status once a POST or PATCH is known to be done. */
export type RecordedOperation = { digest: string } & ({ key: string } | { status: number; at: number });

const RESEND_BACKOFF: Backoff = { firstMs: 1_000, longestMs: 5 * 60_000 };
// Someone who has mended a sign-in is watching the Plugin's status, which shows the last attempt's failure.
const SIGN_IN_BACKOFF: Backoff = { firstMs: 1_000, longestMs: 60_000 };
// The service may have acted: it points to a result, or else to a login page; or a gateway or a CDN lost its answer.
const INCONCLUSIVE = [302, 303, 408, 502, 504, 520, 524];
// A retry was turned away, which says nothing of the attempt before it. 409 says that that one is still running.
const TURNED_AWAY = [401, 403, 409, 429, 503];

const hash = (text: string, length: number): string =>
  createHash("sha256").update(text).digest("base64url").slice(0, length);

export const idOf = ({ name }: PlannedRequest): string => hash(name, 11);

export function digestOf({ endpoint, method, path, pod, headers = {}, body }: PlannedRequest): string {
  const fields = Object.entries(headers).map(([name, value]) => `${name.toLowerCase()}:${value}`);
  return hash(JSON.stringify([endpoint, method, path, pod?.namespace, pod?.name, fields.sort(), body]), 16);
}

/** The other methods are safe to send twice, so a later host sends them again, and they go even without a record. */
export const goesOnce = (method: string): boolean => method === "POST" || method === "PATCH";

function outcomeOf({ name, method }: PlannedRequest, { response, withheld }: Received): RequestOutcome {
  const { status, headers, body, base64 } = response;
  const ok = (status >= 200 && status < 300) || (method === "DELETE" && (status === 404 || status === 410));
  const tooLarge = Buffer.byteLength(body ?? base64 ?? "") > HTTP_LIMITS.outcomeBytes;
  const why = tooLarge ? `it is over the limit of ${HTTP_LIMITS.outcomeBytes / 1024} KiB` : withheld;
  return why
    ? { name, ok, status, headers, error: `the response's body is left out: ${why}` }
    : { name, ok, ...response };
}

const asNoAnswer = (error: unknown): NoAnswer | Cancelled =>
  error instanceof NoAnswer || error instanceof Cancelled ? error : new NoAnswer("unsent", messageOf(error));

export interface AttemptOptions {
  cleanup: boolean;
  span?: ReconcileSpan;
  /** Runs just before the request. What it throws cancels that. */
  beforeSend(): void;
  /** Resolves once the key is stored. */
  record(): Promise<void>;
}

/** One request with one content, from when a plan first holds it until none does. */
export class Operation {
  /** Of the last attempt that has ended. */
  result: RequestOutcome | undefined;
  /** `result`, once the object's reads show its effect. */
  outcome: RequestOutcome | undefined;
  /** Why `result` has no status. */
  cause: NoAnswer["kind"] | "invalid" | undefined;
  /** An attempt waits or is in flight. */
  queued = false;
  /** Names the operation to the service. It is new after a definite answer. */
  private key: string | undefined;
  /** The service may have acted under `key`. */
  private inDoubt = false;
  /** The plugin has been called with `result`, which is a success. */
  private told = false;
  private failures = 0;
  /** By the monotonic clock. */
  private endedAt = -Infinity;
  private pausedUntil = 0;

  constructor(
    public request: PlannedRequest,
    readonly digest: string,
    private readonly clock: Clock,
    private saved?: RecordedOperation,
  ) {
    if (saved && "key" in saved && this.needsKey) [this.key, this.inDoubt] = [saved.key, true];
    if (!saved || "key" in saved) return;
    this.result = this.outcome = { name: request.name, ok: true, status: saved.status, recorded: true };
    this.endedAt = clock.monotonic() - Math.max(0, clock.now() - saved.at * 1000);
    this.told = true;
  }

  private get needsKey(): boolean {
    return goesOnce(this.request.method) || !this.request.repeatAfter;
  }

  /** When it may be sent, by the monotonic clock. */
  get dueAt(): number {
    if (!this.result) return -Infinity;
    if (this.result.ok) return this.endedAt + (this.request.repeatAfter ?? Infinity) * 1000;
    const backoff = this.cause === "sign-in" ? SIGN_IN_BACKOFF : RESEND_BACKOFF;
    return Math.max(this.endedAt + backoffMs(backoff, this.failures), this.pausedUntil);
  }

  /** Whether the last attempt may have changed what the service answers to a GET. */
  get mayHaveActed(): boolean {
    return this.cause ? this.cause === "lost" : !this.pausedUntil;
  }

  /** By this host or an earlier one. */
  get wasSent(): boolean {
    return this.result !== undefined || this.saved !== undefined;
  }

  get recorded(): RecordedOperation | undefined {
    return this.saved;
  }

  /** Until the plugin has had the response, a later host must ask again, so that the service can repeat that. */
  noteTold(outcomes: RequestOutcome[]): void {
    const { result, digest } = this;
    if (this.told || this.queued || !result?.ok || !outcomes.includes(result)) return;
    this.told = true;
    const at = Math.floor((this.clock.now() - (this.clock.monotonic() - this.endedAt)) / 1000);
    if (goesOnce(this.request.method)) this.saved = { digest, status: result.status!, at };
  }

  /** Never rejects. False: it was cancelled, and so is still due. */
  async attempt(client: EndpointClient, options: AttemptOptions): Promise<boolean> {
    const { request } = this;
    const confined = confine(request);
    const ending =
      typeof confined === "string" ? confined : await this.send(client, confined, options).catch(asNoAnswer);
    if (ending instanceof Cancelled) return false;
    if (typeof ending === "string" || ending instanceof NoAnswer) {
      this.cause = typeof ending === "string" ? "invalid" : ending.kind;
      this.result = { name: request.name, ok: false, error: messageOf(ending) };
    } else [this.cause, this.result] = [undefined, outcomeOf(request, ending)];
    this.pausedUntil = (typeof ending !== "string" && ending.retryAt) || 0;
    this.inDoubt ||= this.cause === "lost";
    const { ok, status } = this.result;
    this.told = false;
    this.endedAt = this.clock.monotonic();
    this.failures = ok ? 0 : this.failures + 1;
    if (!status) return true;
    this.inDoubt = INCONCLUSIVE.includes(status) || (this.inDoubt && TURNED_AWAY.includes(status));
    if (!this.inDoubt) this.key = undefined;
    if (!this.inDoubt && !ok) this.saved = undefined;
    return true;
  }

  private async send(client: EndpointClient, confined: Confined, options: AttemptOptions): Promise<Received> {
    const { method, body } = this.request;
    const { cleanup, span, beforeSend, record } = options;
    beforeSend();
    const key = (this.key ??= randomUUID());
    // First the key, or a later host could not name the same operation. What is safe and meant to repeat needs none.
    // It is recorded once all the same, since the gate must know what is only being sent again.
    const entry = { digest: this.digest, key };
    this.saved = this.needsKey ? entry : (this.saved ?? entry);
    await (goesOnce(method) ? record() : record().catch(() => {}));
    const headers = { ...confined.headers, "idempotency-key": `"${key}"` };
    return client.send({ ...confined, headers, method, body, cleanup, span, flow: "request", beforeSend });
  }
}
