// The EndpointTransport of production.
import { unescape } from "node:querystring";
import { createSecureContext } from "node:tls";
import { promisify } from "node:util";
import { unzip } from "node:zlib";
import type { Dispatcher } from "undici";
import { VERSION } from "../../base/version.js";
import { FairSemaphore } from "../../kube/fair-semaphore.js";
import { proxyFor } from "../../kube/proxies.js";
import { Agent, request } from "../../kube/undici.bundle.js";
import { type HttpAnswer, type HttpExchange, HTTP_LIMITS, type TlsSettings } from "../model/http.js";

const DEFAULT_HEADERS = { "user-agent": `reconcilium/${VERSION}`, accept: "*/*", "accept-encoding": "gzip" };
// Hundreds of exchanges may be in flight, so only a few may hold more than this.
const SMALL_BODY_BYTES = 64 * 2 ** 10;
const LARGE_BODIES_AT_ONCE = 8;

interface Connections {
  /** By the proxy's URL, which is empty for none. */
  dispatchers: Map<string, Promise<Dispatcher>>;
  largeBodies: FairSemaphore;
}

// An idle connection closes by itself, so those of an earlier certificate or plugin need only be let go.
const connections = new WeakMap<TlsSettings, Connections>();

async function open({ servername, ...tls }: TlsSettings, proxy: string): Promise<Dispatcher> {
  // As in Go, any certificate of the CA bundle is a trust anchor.
  const connect = { secureContext: createSecureContext({ ...tls, allowPartialTrustChain: true }), servername };
  if (!proxy) return new Agent({ connect });
  // Proxies commonly refuse a tunnel to any port but 443, so plain HTTP goes without one.
  return new (await import("undici")).ProxyAgent({ uri: proxy, requestTls: connect, proxyTunnel: false });
}

async function receive(
  { headers, body }: Dispatcher.ResponseData,
  { url, signal }: HttpExchange,
  largeBodies: FairSemaphore,
): Promise<Buffer | undefined> {
  const chunks: Buffer[] = [];
  let size = 0;
  let holdsSlot = false;
  try {
    for await (const chunk of body as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (Math.max(size, Number(headers["content-length"] ?? 0)) > HTTP_LIMITS.responseBytes) return undefined;
      if (size > SMALL_BODY_BYTES && !holdsSlot) {
        await largeBodies.acquire(url.origin, signal);
        holdsSlot = true;
      }
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } finally {
    if (holdsSlot) largeBodies.release(url.origin);
  }
}

export async function sendOverNetwork(exchange: HttpExchange): Promise<HttpAnswer> {
  const { method, url, pod, tls, signal } = exchange;
  if (!connections.has(tls))
    connections.set(tls, { dispatchers: new Map(), largeBodies: new FairSemaphore(LARGE_BODIES_AT_ONCE) });
  const { dispatchers, largeBodies } = connections.get(tls)!;
  const { href: proxy = "", username = "", password } = (!pod && proxyFor(url, undefined, process.env)) || {};
  const login = password && Buffer.from(unescape(`${username}:${password}`)).toString("base64");
  const proxyLogin = login ? { "proxy-authorization": `Basic ${login}` } : undefined;
  if (!dispatchers.has(proxy)) dispatchers.set(proxy, open(tls, proxy));
  const response = await request.call(await dispatchers.get(proxy)!, {
    origin: url.origin,
    path: url.pathname + url.search,
    method,
    headers: { ...DEFAULT_HEADERS, ...exchange.headers },
    body: exchange.body,
    signal,
  });
  const status = response.statusCode;
  const joined = Object.entries(response.headers).map(([name, value = []]) => [name, [value].flat().join(", ")]);
  const headers: HttpAnswer["headers"] = Object.fromEntries(joined);
  const body = await receive(response, exchange, largeBodies);
  if (!body?.length || !/^(x-)?gzip$|^deflate$/i.test(headers["content-encoding"] ?? ""))
    return { status, headers, body, proxyLogin };
  // Not undici's own decoding, which puts a warning in the log that it is experimental.
  const decoded = await promisify(unzip)(body, { maxOutputLength: HTTP_LIMITS.responseBytes }).catch((error) => {
    if (error.code !== "ERR_BUFFER_TOO_LARGE") throw new Error("its response cannot be decompressed");
    return undefined;
  });
  delete headers["content-encoding"];
  delete headers["content-length"];
  return { status, headers, body: decoded, proxyLogin };
}
