// The pool alone, without fetch, WebSocket, the cache and the mocks.
import type * as undici from "undici";
// @ts-expect-error -- undici declares types only for its index
import pool from "undici/lib/dispatcher/pool.js";

export const Pool: typeof undici.Pool = pool;
