// The two dispatchers, without fetch, WebSocket, the cache and the mocks.
import type * as undici from "undici";
// @ts-expect-error -- undici declares types only for its index
import pool from "undici/lib/dispatcher/pool.js";
// @ts-expect-error -- as above
import proxyAgent from "undici/lib/dispatcher/proxy-agent.js";

export const Pool: typeof undici.Pool = pool;
export const ProxyAgent: typeof undici.ProxyAgent = proxyAgent;
