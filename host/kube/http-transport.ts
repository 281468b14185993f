import { createSecureContext } from "node:tls";
import type { Dispatcher, ProxyAgent } from "undici";
import { jsonEqual } from "../base/json.js";
import { VERSION } from "../base/version.js";
import type { Credential, Credentials } from "./credentials.js";
import { Exchange } from "./exchange.js";
import type { Profile, UserConfig } from "./kubeconfig-files.js";
import type { ApiRequest, ApiResponse, Transport, WatchListener } from "./transport.js";
import { Pool } from "./undici.bundle.js";

interface ConnectionPools {
  tls: Credential["tls"];
  /** Bounded: ordinary requests queue for a connection. */
  shared: Dispatcher;
  /** Unbounded: watches keep theirs, and urgent requests may not queue. */
  dedicated: Dispatcher;
}

const MOST_SHARED_CONNECTIONS = 64;
const USER_AGENT = `reconcilium/${VERSION}`;

/** Kept-alive HTTP/1.1 connections to one API server. */
export class HttpTransport implements Transport {
  readonly server: string;
  private readonly origin: string;
  private readonly pathPrefix: string;
  private readonly ownImpersonation: Record<string, string | string[]>;
  private connections: ConnectionPools | undefined;
  private readonly retired = new Set<Dispatcher>();
  private readonly watches = new Set<Exchange>();
  private closed = false;

  constructor(
    private readonly profile: Profile,
    private readonly credentials: Credentials,
    private readonly proxy: { url: URL; Agent: typeof ProxyAgent } | undefined,
  ) {
    this.server = profile.cluster.server;
    this.origin = new URL(this.server).origin;
    this.pathPrefix = this.server.slice(this.origin.length);
    this.ownImpersonation = impersonationHeaders(profile.user);
  }

  get authority(): string | undefined {
    return this.connections?.tls.ca;
  }

  send(request: ApiRequest): Promise<ApiResponse> {
    return this.authenticated(request, undefined);
  }

  watch(request: ApiRequest, listener: WatchListener): Promise<ApiResponse> {
    return this.authenticated(request, listener);
  }

  stream(request: ApiRequest, onBody: (chunk: Buffer) => void): Promise<ApiResponse> {
    return this.authenticated(request, undefined, onBody);
  }

  async close(): Promise<void> {
    this.closed = true;
    this.retireConnections();
    await Promise.all([...this.retired].map((dispatcher) => dispatcher.destroy()));
  }

  /** A 401 means that nothing was done, so even a write can go again with a newer credential. */
  private async authenticated(
    request: ApiRequest,
    listener: WatchListener | undefined,
    onBody?: (chunk: Buffer) => void,
  ): Promise<ApiResponse> {
    let refused: { credential: Credential; response: ApiResponse } | undefined;
    for (;;) {
      const exchange = new Exchange(request, listener, onBody);
      const current = this.credentials.current();
      const credential = current instanceof Promise ? await this.waitFor(current, exchange) : current;
      if (!credential) return exchange.response;
      if (refused && jsonEqual(refused.credential, credential)) {
        exchange.fail(undefined);
        return exchange.response.catch(() => refused!.response);
      }
      try {
        this.dispatch(request, credential, exchange, listener !== undefined);
      } catch (error) {
        exchange.fail(error);
      }
      const response = await (listener
        ? exchange.response.finally(() => this.watches.delete(exchange))
        : exchange.response);
      if (response.status !== 401 || refused) return response;
      this.credentials.refused(credential);
      refused = { credential, response };
    }
  }

  /** Gives nothing where the exchange has failed meanwhile: its time limit and signal cover this wait too. */
  private waitFor(loading: Promise<Credential>, exchange: Exchange): Promise<Credential | undefined> {
    const failed = (error: unknown): undefined => void exchange.fail(error);
    return Promise.race([loading.catch(failed), exchange.response.then(failed, failed)]);
  }

  private dispatch(request: ApiRequest, credential: Credential, exchange: Exchange, isWatch: boolean): void {
    const { shared, dedicated } = this.connectionsFor(credential.tls);
    const headers: Record<string, string | string[]> = {
      "user-agent": USER_AGENT,
      accept: request.accept ?? "application/json",
    };
    if (credential.authorization) headers.authorization = credential.authorization;
    if (request.contentType) headers["content-type"] = request.contentType;
    if (request.ifNoneMatch) headers["if-none-match"] = request.ifNoneMatch;
    if (request.traceparent) headers.traceparent = request.traceparent;
    if (request.impersonate) headers["impersonate-user"] = headerText(request.impersonate);
    else Object.assign(headers, this.ownImpersonation);
    if (request.impersonateGroups) headers["impersonate-group"] = request.impersonateGroups.map(headerText);
    if (isWatch) this.watches.add(exchange);
    const { method, body, path } = request;
    const servername = this.profile.cluster["tls-server-name"] || undefined;
    // `reset` is spelled out since undici would close the connection after each DELETE with a body.
    const options = {
      origin: this.origin,
      path: this.pathPrefix + path,
      method,
      body,
      headers,
      servername,
      reset: false,
    };
    (isWatch || request.urgent ? dedicated : shared).dispatch(options, exchange);
  }

  private connectionsFor(tls: Credential["tls"]): ConnectionPools {
    if (this.closed) throw new Error("the connection was closed");
    if (this.connections && jsonEqual(this.connections.tls, tls)) return this.connections;
    // A connection keeps the identity that it was opened with.
    this.retireConnections();
    const connect = {
      // As in Go, any certificate of the CA bundle is a trust anchor, also an intermediate or the server's own.
      secureContext: createSecureContext({ ...tls, allowPartialTrustChain: true }),
      servername: this.profile.cluster["tls-server-name"] || undefined,
      rejectUnauthorized: !this.profile.cluster["insecure-skip-tls-verify"],
    };
    const open = (connections?: number): Dispatcher => {
      // Each exchange keeps its own deadline. Idle connections go before a load balancer would drop them in silence.
      const options = { connections, headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 30_000 };
      if (this.proxy) return new this.proxy.Agent({ ...options, uri: this.proxy.url.href, requestTls: connect });
      return new Pool(this.origin, { ...options, connect });
    };
    return (this.connections = { tls, shared: open(MOST_SHARED_CONNECTIONS), dedicated: open() });
  }

  /** Requests in flight may finish. Watches never would, so they are cut, and resume. */
  private retireConnections(): void {
    for (const watch of this.watches) watch.fail(new Error("the connection was closed"));
    for (const dispatcher of this.connections ? [this.connections.shared, this.connections.dedicated] : []) {
      const forget = (): void => void this.retired.delete(dispatcher);
      this.retired.add(dispatcher);
      if (!this.closed) dispatcher.close().then(forget, forget);
    }
    this.connections = undefined;
  }
}

/** Node writes a header's characters as single bytes, and the server reads UTF-8. */
function headerText(text: string): string {
  return /^[ -~]*$/.test(text) ? text : Buffer.from(text).toString("latin1");
}

function impersonationHeaders(user: UserConfig): Record<string, string | string[]> {
  const headers: Record<string, string | string[]> = {};
  if (user.as) headers["impersonate-user"] = headerText(user.as);
  if (user["as-uid"]) headers["impersonate-uid"] = headerText(user["as-uid"]);
  if (user["as-groups"]?.length) headers["impersonate-group"] = user["as-groups"].map(headerText);
  for (const [key, values] of Object.entries(user["as-user-extra"] ?? {})) {
    headers[`impersonate-extra-${encodeURIComponent(key)}`] = values.map(headerText);
  }
  return headers;
}
