// Encodes a request for the transport: its path, content type and body.
import { stringifyJson } from "../base/json.js";
import { ApiError } from "./errors.js";
import type { Resource } from "./objects.js";
import type { ApiRequest } from "./transport.js";

export interface RequestTarget {
  resource: Pick<Resource, "apiVersion" | "plural">;
  namespace?: string;
  name?: string;
  subresource?: string;
  query?: Record<string, string | undefined>;
}

export interface RequestOptions {
  /** Write slots and the request rate are shared fairly between flows. */
  flow?: string;
  /** Within a flow they are shared between owners, namespaces and resources. Any value that stands for one object. */
  owner?: object;
  /** Bypasses both limits. For leases. */
  urgent?: boolean;
  /** It stores nothing, so it takes no write slot: those may all be held by writes whose admission waits for it. */
  isRead?: boolean;
  /** How often to try again where that is safe. */
  retries?: number;
  /** Called with each warning of the final response, also of an error. The text may quote the object that was sent. */
  onWarning?(text: string): void;
}

export interface ClusterRequest
  extends
    RequestTarget,
    RequestOptions,
    Pick<ApiRequest, "method" | "accept" | "impersonate" | "traceparent" | "timeoutMs" | "signal"> {
  /** A value, or its JSON. */
  body?: unknown;
  patchType?: keyof typeof PATCH_TYPES;
  /** Runs just before each attempt, at least once. What it throws cancels the request, and is what the caller gets. */
  beforeSend?(): void;
}

const PATCH_TYPES = {
  apply: "application/apply-patch+yaml",
  merge: "application/merge-patch+json",
  json: "application/json-patch+json",
};

const invalid = (message: string): ApiError => new ApiError(422, "Invalid", message);

function segment(what: string, text: string): string {
  if (/^[a-z0-9][a-z0-9.-]*$/.test(text)) return text;
  if (/^\.{0,2}$|[/%]|\p{Surrogate}/u.test(text)) {
    throw invalid(
      `${JSON.stringify(text)} is not a valid ${what}: it may not be empty, "." or "..", or hold "/" or "%"`,
    );
  }
  return encodeURIComponent(text);
}

export function apiPath(apiVersion: string): string {
  const slash = apiVersion.indexOf("/");
  const version = segment("API version", apiVersion.slice(slash + 1));
  return slash < 0 ? `/api/${version}` : `/apis/${segment("API group", apiVersion.slice(0, slash))}/${version}`;
}

export function pathOf({ resource, namespace, name, subresource, query }: RequestTarget): string {
  let path = apiPath(resource.apiVersion);
  if (namespace) path += `/namespaces/${segment("namespace", namespace)}`;
  path += `/${segment("resource", resource.plural)}`;
  // An empty name is refused, not dropped: a DELETE without one would take the whole collection.
  if (name !== undefined) path += `/${segment("name", name)}`;
  if (subresource) path += `/${segment("subresource", subresource)}`;
  let separator = "?";
  for (const key in query) {
    const value = query[key];
    if (value === undefined) continue;
    if (/\p{Surrogate}/u.test(value)) throw invalid(`${key} holds half of a surrogate pair`);
    path += `${separator}${key}=${encodeURIComponent(value)}`;
    separator = "&";
  }
  return path;
}

// An apply body goes through a YAML parser, which refuses these or takes them for line breaks.
const UNSAFE_IN_YAML = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;
// JSON.stringify escapes a surrogate only where it stands alone.
const LONE_SURROGATE = /(?<!\\)(?:\\\\)*\\ud[89a-f]/;

function bodyOf({ body, patchType }: ClusterRequest): string {
  const text = typeof body === "string" ? body : stringifyJson(body);
  if (text.includes("\\ud") && LONE_SURROGATE.test(text)) {
    throw invalid("a string holds half of a surrogate pair, which UTF-8 cannot carry");
  }
  if (patchType !== "apply") return text;
  return text.replace(UNSAFE_IN_YAML, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function encodeRequest(request: ClusterRequest): ApiRequest {
  const { method, accept, impersonate, traceparent, urgent, beforeSend, timeoutMs, signal, patchType } = request;
  const body = request.body === undefined ? undefined : bodyOf(request);
  const contentType = body === undefined ? undefined : patchType ? PATCH_TYPES[patchType] : "application/json";
  return {
    method,
    path: pathOf(request),
    body,
    contentType,
    accept,
    impersonate,
    traceparent,
    urgent,
    beforeSend,
    timeoutMs,
    signal,
  };
}

export function asDryRun(request: ClusterRequest): ClusterRequest {
  // The server reads a delete's options from its body alone, when it has one.
  const body = request.method === "DELETE" ? { ...(request.body as object), dryRun: ["All"] } : request.body;
  return { ...request, query: { ...request.query, dryRun: "All" }, body };
}
