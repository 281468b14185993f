export interface ApiRequest {
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE";
  /** Encoded already, with its query. */
  path: string;
  body?: string;
  contentType?: string;
  accept?: string;
  /** The user name to act as. */
  impersonate?: string;
  /** That user's groups. */
  impersonateGroups?: string[];
  /** The W3C trace context. */
  traceparent?: string;
  /** The ETag of a copy in hand: the answer may then be 304. */
  ifNoneMatch?: string;
  /** Never waits for a connection behind other requests. */
  urgent?: boolean;
  /** A transport that had to wait, for credentials or a connection, may ask again. Throwing cancels the request. */
  beforeSend?(): void;
  timeoutMs?: number;
  signal?: AbortSignal;
}

export interface ApiResponse {
  status: number;
  contentType?: string;
  retryAfterSeconds?: number;
  etag?: string;
  /** Each Warning header, not yet parsed. */
  warnings?: string[];
  body: string;
}

export interface WatchListener {
  /** The server answered 200. */
  opened(): void;
  /** One whole line; a cut-off last line is never delivered. */
  line(text: string): void;
}

/**
 * One attempt at one request. This is the only difference between a real cluster and the in-memory API server.
 * Any HTTP status resolves; a broken connection, a time-out or an abort rejects.
 */
export interface Transport {
  readonly server: string;
  /** The CA bundle that the server was verified with. It is known after the first request. */
  readonly authority?: string;
  send(request: ApiRequest): Promise<ApiResponse>;
  /** Resolves when the stream ends. The body is empty unless the status is an error. */
  watch(request: ApiRequest, listener: WatchListener): Promise<ApiResponse>;
  /** Like `send`, but the body of a 200 goes to `onBody` as it arrives, and the response's is empty. */
  stream?(request: ApiRequest, onBody: (chunk: Uint8Array) => void): Promise<ApiResponse>;
  close(): Promise<void>;
}
