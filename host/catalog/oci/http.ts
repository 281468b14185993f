// HTTP to a registry: bounded replies, and no credentials across a redirect.
import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import { messageOf } from "../../base/errors.js";
import { proxyFor } from "../../kube/proxies.js";
import { safeLocation } from "../../kube/registry-login.js";
import { LoadError } from "../load-error.js";

/** The registry is unreachable or overloaded, so a cached copy may be used. */
export class RegistryOutage extends LoadError {
  constructor(
    message: string,
    readonly code?: string,
  ) {
    super("SourceUnavailable", message);
  }
}

export interface RegistryRequest {
  method?: "GET" | "HEAD" | "POST" | "PUT";
  headers?: Record<string, string>;
  body?: Uint8Array | string;
  /** Sent to the first URL's origin, and to no other. */
  authorization?: string;
  mostBytes?: number;
  signal?: AbortSignal;
}

export interface RegistryResponse {
  /** Where it came from, after redirects. */
  url: URL;
  status: number;
  header(name: string): string;
  body: Buffer;
}

const MOST_REDIRECTS = 5;
const SMALL_REPLY_BYTES = 4 * 2 ** 20;
const SILENCE_MS = 30_000;
const WHOLE_EXCHANGE_MS = 300_000;
const direct = new Agent();
const proxied = new Map<string, ProxyAgent>();

function dispatcherFor(url: URL): Dispatcher {
  const proxy = proxyFor(url, undefined, process.env)?.href;
  if (!proxy) return direct;
  if (!proxied.has(proxy)) proxied.set(proxy, new ProxyAgent(proxy));
  return proxied.get(proxy)!;
}

export function follow(from: URL, location: string): URL {
  const url = safeLocation(from, location);
  if (url) return url;
  throw new LoadError("SourceUnavailable", `${from.host} pointed to an address that is not HTTPS`);
}

async function sendOnce(url: URL, options: RegistryRequest): Promise<RegistryResponse> {
  const { method = "GET", headers, body, authorization, mostBytes = SMALL_REPLY_BYTES, signal } = options;
  const dispatcher = dispatcherFor(url);
  const deadline = performance.now() + WHOLE_EXCHANGE_MS;
  try {
    const response = await request(url, {
      method,
      body,
      signal,
      headers: { "user-agent": "reconcilium", ...headers, ...(authorization && { authorization }) },
      dispatcher,
      headersTimeout: SILENCE_MS,
      bodyTimeout: SILENCE_MS,
    });
    const limit = response.statusCode === 200 ? mostBytes : SMALL_REPLY_BYTES;
    const chunks: Buffer[] = [];
    let size = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > limit) throw new LoadError("InvalidModule", `${url.host} sent more than the ${limit} bytes expected`);
      if (performance.now() > deadline) throw new Error("it answers too slowly");
      chunks.push(chunk);
    }
    const header = (name: string): string => [response.headers[name] ?? []].flat().join(", ");
    return { url, status: response.statusCode, header, body: Buffer.concat(chunks) };
  } catch (error) {
    if (error instanceof LoadError || signal?.aborted) throw error;
    const { code } = error as NodeJS.ErrnoException;
    const cause = code?.startsWith("ERR_SSL") ? code : messageOf(error) || code;
    throw new RegistryOutage(`cannot reach ${url.host}: ${cause}`, code);
  }
}

export async function send(first: URL, options: RegistryRequest): Promise<RegistryResponse> {
  let url = first;
  let { authorization } = options;
  for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
    const response = await sendOnce(url, { ...options, authorization });
    if (response.status >= 500 || response.status === 429)
      throw new RegistryOutage(`${url.host} answered HTTP ${response.status}`);
    if (![301, 302, 303, 307, 308].includes(response.status)) return response;
    url = follow(url, response.header("location"));
    if (url.origin === first.origin) continue;
    // A form carries a refresh token.
    if (options.method === "POST" && options.body) return response;
    authorization = undefined;
  }
  throw new LoadError("SourceUnavailable", `${first.host} redirected more than ${MOST_REDIRECTS} times`);
}

export function jsonIn(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(Buffer.from(bytes).toString());
  } catch {
    return undefined;
  }
}

/** The list under `key`, or an empty one: nothing that a registry sends can be relied on to have its shape. */
export function listAt(value: unknown, key: string): unknown[] {
  const found = (value as Record<string, unknown> | undefined)?.[key];
  return Array.isArray(found) ? found : [];
}
