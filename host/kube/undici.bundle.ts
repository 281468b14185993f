// Connections and requests alone, without fetch, WebSocket, the cache and the mocks.
import type * as undici from "undici";
// @ts-expect-error -- undici declares types only for its index
import pool from "undici/lib/dispatcher/pool.js";
// @ts-expect-error -- as above
import agent from "undici/lib/dispatcher/agent.js";
// @ts-expect-error -- as above
import apiRequest from "undici/lib/api/api-request.js";

export const Pool: typeof undici.Pool = pool;
export const Agent: typeof undici.Agent = agent;
export const request: (
  this: undici.Dispatcher,
  options: undici.Dispatcher.RequestOptions,
) => Promise<undici.Dispatcher.ResponseData> = apiRequest;
