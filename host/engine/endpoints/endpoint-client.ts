import { isUtf8 } from "node:buffer";
import { createHash } from "node:crypto";
import { setMaxListeners } from "node:events";
import { messageOf } from "../../base/errors.js";
import { RateLimit } from "../../kube/fair-semaphore.js";
import { safeLocation } from "../../kube/registry-login.js";
import type { HttpResponse, PodRef } from "../model/abi.js";
import {
  type Endpoint,
  type EndpointTransport,
  HTTP_LIMITS,
  type HttpAnswer,
  NoAnswer,
  type TlsSettings,
} from "../model/http.js";
import type { ExchangeTrace } from "../model/observer.js";
import type { ReconcileSpan } from "../model/tracing.js";
import { addressOf, type Confined, isWithin, withOperatorHeaders } from "./confinement.js";
import { Credentials, type CredentialsOptions } from "./credentials.js";
import { Pauses } from "./pauses.js";
import type { Pods } from "./pods.js";
import { quotedIn, type Secrets, secretsInHeaders } from "./quoting.js";
import type { Message } from "./sign-in/signer.js";

export interface EndpointClientOptions extends Omit<CredentialsOptions, "send"> {
  transport: EndpointTransport;
  pods: Pods | undefined;
  exchanged(trace: Omit<ExchangeTrace, "plugin">): void;
}

export interface Outgoing extends Confined {
  method: string;
  body?: string;
  /** It is for an object that is being deleted. */
  cleanup: boolean;
  /** The rate is shared fairly between these. */
  flow: string;
  /** An ETag says nothing of any URL but the one that gave it. */
  validator?: { href: string; etag: string };
  /** Of the reconcile that it is for. A poll has none. */
  span?: ReconcileSpan;
  /** Runs just before it is sent. What it throws cancels the request. */
  beforeSend?(): void;
}

export interface Received {
  /** It has neither `body` nor `base64` where that is withheld. */
  response: HttpResponse;
  /** Why the plugin may not have the body. */
  withheld?: string;
  /** Where it came from, after redirects. It may be secret. */
  href: string;
  /** By the monotonic clock, where the service has asked to be left alone. */
  retryAt?: number;
}

interface Hop {
  url: URL;
  base: URL;
  answer: HttpAnswer;
  secrets: Secrets;
  retryAt?: number;
}

const REDIRECTS = [301, 302, 303, 307, 308];
// A session cookie is a credential too.
const WITHHELD_HEADERS = ["set-cookie", "connection", "keep-alive", "transfer-encoding"];
export const TOO_LARGE = `its response is over the limit of ${HTTP_LIMITS.responseBytes / 2 ** 20} MiB`;

export const isRefusedLogin = ({ status }: { status: number }): boolean => status === 401 || status === 403;

/** A response is given as it is or not at all: a mask could end up in a Secret, in place of part of a value. */
function received({ url, answer: { status, headers, body }, secrets, retryAt }: Hop): Received {
  const shown = Object.entries(headers).filter(
    ([name, value]) => !WITHHELD_HEADERS.includes(name) && !quotedIn(value, secrets),
  );
  const response = { status, headers: Object.fromEntries(shown) };
  const { href } = url;
  if (!body) return { response, withheld: TOO_LARGE, href, retryAt };
  // Without its `Link`, the first page of a list would seem to be all of it.
  const quoted = quotedIn(body, secrets) ?? quotedIn(headers.link ?? "", secrets);
  if (quoted)
    return { response, withheld: `its response quotes ${quoted}, which the plugin may not see`, href, retryAt };
  const content = isUtf8(body) ? { body: body.toString() } : { base64: body.toString("base64") };
  return { response: { ...response, ...content }, href, retryAt };
}

/**
 * Talks to one outside service for one plugin.
 *
 * It guarantees that nothing of the plugin's is sent outside the endpoint's URL, that no response or message quotes the
 * credentials, and that size, time and rate stay within HTTP_LIMITS. It assumes that requests have been through `confine`.
 */
export class EndpointClient {
  readonly credentials: Credentials;
  private readonly rate: RateLimit;
  private readonly pauses: Pauses;
  private readonly closing = new AbortController();
  private active = 0;

  constructor(
    readonly endpoint: Endpoint,
    private readonly options: EndpointClientOptions,
  ) {
    this.rate = new RateLimit(HTTP_LIMITS.perSecond, options.clock);
    this.pauses = new Pauses(options.clock);
    this.credentials = new Credentials(endpoint, { ...options, send: (message, tls) => this.signIn(message, tls) });
    setMaxListeners(0, this.closing.signal);
  }

  /** Requests that wait for the rate limit do not count: they wait for a timer. */
  get busy(): boolean {
    return this.active > 0 || this.credentials.busy;
  }

  /** Rejects with NoAnswer, or with what `beforeSend` threw. Only a GET of a URL follows redirects. */
  async send(request: Outgoing): Promise<Received> {
    let url: URL | undefined;
    for (let redirects = 0; redirects <= HTTP_LIMITS.redirects; redirects++) {
      await this.rate.take(request.flow);
      const hop = await this.whileActive(() => this.exchange(request, url));
      const { status, headers } = hop.answer;
      if (request.method !== "GET" || request.pod || !REDIRECTS.includes(status) || !headers.location)
        return received(hop);
      url = safeLocation(hop.url, headers.location);
      if (!url || !isWithin(hop.base, url))
        return received(await this.whileActive(() => this.fetchBlob(hop, url, request)));
    }
    throw new NoAnswer("unsent", `it redirects more than ${HTTP_LIMITS.redirects} times`);
  }

  close(): void {
    this.closing.abort(new NoAnswer("unsent", "the plugin has stopped"));
    this.credentials.close();
    this.rate.lift();
  }

  private async whileActive<T>(work: () => Promise<T>): Promise<T> {
    this.active++;
    try {
      return await work();
    } finally {
      this.active--;
    }
  }

  /** A refused sign-in means that nothing was done, so even a write can go again with a newer credential. */
  private async exchange(request: Outgoing, redirected: URL | undefined): Promise<Hop> {
    const { method, body, pod, validator } = request;
    for (let attempt = 1; ; attempt++) {
      this.closing.signal.throwIfAborted();
      const session = await this.credentials.current(request.cleanup);
      const base = pod ? await this.options.pods!.baseOf(pod, this.closing.signal) : session.base!;
      const url = redirected ?? addressOf(base, request.path);
      if (!isWithin(base, url)) throw new NoAnswer("unsent", "its path leads outside the endpoint");
      this.pauses.check(url.origin);
      const headers = withOperatorHeaders(request.headers, session.headers);
      if (validator?.href === url.href) headers["if-none-match"] = validator.etag;
      const signed = await session.signer?.({ method, url, headers, body });
      const message = signed?.message ?? { method, url, headers, body };
      request.beforeSend?.();
      const answer = await this.transmit(message, session.tls, { pod, parent: request.span });
      const refusal = signed?.refusal(answer);
      const mayHaveRotated = isRefusedLogin(answer) || refusal;
      if (attempt === 1 && (signed?.renew(answer) || (mayHaveRotated && (await this.credentials.hasReplaced(session)))))
        continue;
      if (refusal) throw new NoAnswer("sign-in", `the service refused the sign-in: ${refusal}`);
      const added = Object.entries(message.headers).filter(([name, value]) => request.headers[name] !== value);
      const sent = { ...Object.fromEntries(added), ...answer.proxyLogin };
      const secrets = new Map([...session.secrets, ...secretsInHeaders(sent)]);
      return { url, base, answer, secrets, retryAt: this.pauses.note(url.origin, answer) };
    }
  }

  /** Registries keep blobs elsewhere. Nothing is sent there, and only what has the digest that was asked for is given. */
  private async fetchBlob(hop: Hop, url: URL | undefined, { cleanup }: Outgoing): Promise<Hop> {
    const [, digest] = /\/blobs\/sha256(?::|%3A)([0-9a-f]{64})$/i.exec(hop.url.pathname) ?? [];
    if (!url || !digest || !this.endpoint.auth?.registry)
      throw new NoAnswer("unsent", "it redirects to outside the endpoint's URL");
    const { tlsElsewhere } = await this.credentials.current(cleanup);
    const { body } = await this.transmit({ method: "GET", url, headers: {} }, tlsElsewhere);
    if (body && createHash("sha256").update(body).digest("hex") !== digest)
      throw new NoAnswer("unsent", "it redirects to something that does not have the blob's digest");
    return { ...hop, answer: { status: 200, headers: {}, body } };
  }

  private async signIn(message: Message, tls: TlsSettings): Promise<HttpAnswer> {
    const { origin, host } = message.url;
    try {
      this.pauses.check(origin);
      const answer = await this.whileActive(() => this.transmit(message, tls, { signIn: true }));
      this.pauses.note(origin, answer);
      return answer;
    } catch (error) {
      throw new NoAnswer("sign-in", `${host}: ${messageOf(error)}`);
    }
  }

  private async transmit(
    message: Message,
    tls: TlsSettings,
    { pod, signIn, parent }: { pod?: PodRef; signIn?: true; parent?: ReconcileSpan } = {},
  ): Promise<HttpAnswer> {
    const { transport, clock, exchanged } = this.options;
    const { name: endpoint, urlFrom } = this.endpoint;
    this.closing.signal.throwIfAborted();
    const exchange = new AbortController();
    const { signal } = exchange;
    const abort = (why: string) => () => exchange.abort(new NoAnswer("lost", why));
    const cancelTimer = clock.after(
      HTTP_LIMITS.seconds * 1000,
      abort(`it did not answer within ${HTTP_LIMITS.seconds} s`),
    );
    const stop = abort("the plugin has stopped");
    this.closing.signal.addEventListener("abort", stop);
    // undici does not look at the signal while it connects.
    const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
    const began = clock.monotonic();
    // A header of the plugin's or the operator's stays, since it may have been signed.
    const span = parent?.exchange(endpoint, message.method);
    if (span) message = { ...message, headers: { traceparent: span.traceparent, ...message.headers } };
    let answer: HttpAnswer | undefined;
    try {
      return (answer = await Promise.race([aborted, transport({ endpoint, ...message, pod, tls, signal })]));
    } catch (error) {
      if (signal.aborted) throw signal.reason;
      const { code = "" } = error as NodeJS.ErrnoException;
      const isTls = /CERT|^ERR_(SSL|TLS)|SIGNATURE/.test(String(code));
      // A message may name the host, and OpenSSL's differ each time.
      const cause = urlFrom || /^ERR_SSL/.test(code) ? code || "the exchange failed" : messageOf(error) || code;
      throw isTls ? new NoAnswer("sign-in", `TLS failed: ${cause}`) : new NoAnswer("lost", cause);
    } finally {
      cancelTimer();
      this.closing.signal.removeEventListener("abort", stop);
      span?.end(answer !== undefined && answer.status < 400, answer?.status);
      exchanged({ endpoint, method: message.method, status: answer?.status, ms: clock.monotonic() - began, signIn });
    }
  }
}
