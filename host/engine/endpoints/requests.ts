// Sends a plan's requests to outside services. They go in the background, so that a slow service holds no worker.
import { createHash } from "node:crypto";
import { type Backoff, backoffMs } from "../../base/backoff.js";
import type { Clock } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import type { Reader } from "../cache/dependencies.js";
import type { PlannedRequest, RequestOutcome } from "../model/abi.js";
import { PluginError, type WriteError, writeError } from "../model/errors.js";
import { HTTP_LIMITS } from "../model/http.js";
import type { RequestTrace } from "../model/observer.js";
import { PLAN_LIMITS } from "../model/parse.js";
import type { Redactor } from "../report/redactor.js";
import { confine } from "./confinement.js";
import { describeExchange, type Endpoints, redactBody } from "./endpoints.js";

const RESEND_BACKOFF: Backoff = { firstMs: 1_000, longestMs: 5 * 60_000 };

interface SentRequest {
  request: PlannedRequest;
  /** Its idempotency key, which changes with its content. */
  key: string;
  /** Of the last attempt that has ended. */
  outcome?: RequestOutcome;
  /** It cannot be sent as it is. */
  invalid?: boolean;
  failures: number;
  /** When it may be sent, by the monotonic clock: never while an attempt is pending, or after one has succeeded. */
  dueAt: number;
}

export interface SendOptions {
  /** Runs just before each request. What it throws cancels that. */
  beforeSend(): void;
  /** Whose reads of the endpoints are fetched again afterwards. */
  reader: Reader;
  /** Runs once those reads show what the requests did. */
  ended(): void;
}

/** Throws where a request is outside the manifest. Nothing is sent. */
export function checkRequests(requests: PlannedRequest[], endpoints: Endpoints, redactor: Redactor): void {
  const names = new Set<string>();
  for (const { name, endpoint, method, pod, body } of requests) {
    if (names.has(name)) throw new PluginError("plan", `two of its requests are named "${name}"`);
    names.add(name);
    if (endpoints.serviceFor(endpoint, method, pod).client.endpoint.sensitive) redactBody(redactor, { body });
  }
}

export function traceOfRequest(endpoints: Endpoints, request: PlannedRequest, outcome?: RequestOutcome): RequestTrace {
  return {
    request,
    outcome,
    sensitive: endpoints.serviceFor(request.endpoint, request.method, request.pod).client.endpoint.sensitive,
  };
}

/** The requests of one object's last plan. It is lost at a restart, so they are sent at least once. */
export class SentRequests {
  /** Those that have ended since the last reconcile's trace. */
  readonly untraced: RequestTrace[] = [];
  private byName = new Map<string, SentRequest>();
  /** The attempts that have not ended. They go one at a time, so that a later one cannot overtake. */
  private pending = 0;
  private last: Promise<void> = Promise.resolve();

  constructor(
    private readonly endpoints: Endpoints,
    private readonly clock: Clock,
    /** The plugin, the reconciler and the object's UID. */
    private readonly sender: string[],
  ) {}

  /** Undefined where the plan holds none. */
  get outcomes(): RequestOutcome[] | undefined {
    return this.byName.size > 0 ? [...this.byName.values()].flatMap(({ outcome }) => outcome ?? []) : undefined;
  }

  get allSucceeded(): boolean {
    return this.pending === 0 && [...this.byName.values()].every(({ outcome }) => outcome?.ok);
  }

  /** Those that have failed, as they are reported. */
  get errors(): WriteError[] {
    return [...this.byName.values()].flatMap(({ request: { name, method, endpoint, path }, outcome, invalid }) => {
      if (!outcome || outcome.ok) return [];
      const cause = outcome.status ? `it answered ${outcome.status}` : outcome.error;
      const message = `cannot ${describeExchange(method, endpoint, path)} (request "${name}"): ${cause}`;
      return writeError(invalid ? "Invalid" : "Unavailable", message);
    });
  }

  /** Takes a plan's requests, and starts those that are due. */
  send(requests: PlannedRequest[], options: SendOptions): void {
    const entries = requests.map((request): SentRequest => {
      const { name, endpoint, method, path, pod, headers, body } = request;
      const identity = JSON.stringify([...this.sender, name, endpoint, method, path, headers, body, pod]);
      const key = createHash("sha256").update(identity).digest("hex").slice(0, 32);
      const same = this.byName.get(name);
      return same?.key === key ? same : { request, key, failures: 0, dueAt: 0 };
    });
    this.byName = new Map(entries.map((entry) => [entry.request.name, entry]));
    const due = entries.filter(({ dueAt }) => dueAt <= this.clock.monotonic());
    // Behind a slow service, plans must not pile up. The object is enqueued when those before have ended.
    if (due.length === 0 || this.pending + due.length > PLAN_LIMITS.requests) return;
    for (const entry of due) entry.dueAt = Infinity;
    this.pending += due.length;
    this.last = this.last.then(() => this.sendInOrder(due, options));
  }

  /** Never rejects. */
  private async sendInOrder(due: SentRequest[], { beforeSend, reader, ended }: SendOptions): Promise<void> {
    const outcomes: RequestOutcome[] = [];
    for (const entry of due) outcomes.push(await this.attempt(entry, beforeSend));
    const services = new Set(
      due.map(({ request }) => this.endpoints.serviceFor(request.endpoint, request.method, request.pod)),
    );
    await Promise.all([...services].map(({ responses }) => responses.refresh(reader)));
    due.forEach((entry, index) => {
      const outcome = (entry.outcome = outcomes[index]!);
      if (!outcome.ok) entry.dueAt = this.clock.monotonic() + backoffMs(RESEND_BACKOFF, ++entry.failures);
      this.untraced.push(traceOfRequest(this.endpoints, entry.request, outcome));
    });
    this.pending -= due.length;
    ended();
  }

  private async attempt(entry: SentRequest, beforeSend: () => void): Promise<RequestOutcome> {
    const { name, endpoint, method, pod, body } = entry.request;
    const { client } = this.endpoints.serviceFor(endpoint, method, pod);
    const confined = confine(entry.request);
    entry.invalid = typeof confined === "string";
    if (typeof confined === "string") return { name, ok: false, error: confined };
    try {
      const headers = { ...confined.headers, "idempotency-key": entry.key };
      const { response, withheld } = await client.send({
        ...confined,
        headers,
        method,
        body,
        beforeSend,
        cleanup: false,
        flow: "request",
      });
      const ok = response.status >= 200 && response.status < 300;
      if (withheld) return { name, ok, ...response, error: withheld };
      if (Buffer.byteLength(response.body ?? response.base64!) <= HTTP_LIMITS.outcomeBytes)
        return { name, ok, ...response };
      const error = `the response's body is left out: it is over the limit of ${HTTP_LIMITS.outcomeBytes / 1024} KiB`;
      return { name, ok, status: response.status, headers: response.headers, error };
    } catch (error) {
      return { name, ok: false, error: messageOf(error) };
    }
  }
}
