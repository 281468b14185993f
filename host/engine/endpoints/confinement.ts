// Keeps what a plugin asks for within its endpoint's URL.
import { validateHeaderName, validateHeaderValue } from "node:http";
import { unescape } from "node:querystring";
import { member } from "../../base/json.js";
import type { Headers, ObjectRef, Plan, PodRef } from "../model/abi.js";
import { PluginError } from "../model/errors.js";
import { HTTP_LIMITS, type SecretRef } from "../model/http.js";

// These frame a message, choose its destination or change its method, or else the host sets them.
const RESERVED_HEADER =
  /^(host|connection|keep-alive|upgrade|te|trailer|expect|transfer-encoding|content-length|accept-encoding|range|if-none-match|idempotency-key|forwarded|destination|proxy-.*|x-amz-(date|security-token|content-sha256)|x-(amz|goog)-copy-source|x-(forwarded|original|rewrite|envoy)-.*|x-(http-)?(host|method)(-override)?)$/;
// Some servers drop spaces, or a parameter after a semicolon, before they resolve a segment.
const DOT_SEGMENT = /(^|[/\\])\s*\.\.?\s*(;[^/\\]*)?([/\\]|$)/;
// A careless decoder takes these for a dot or a slash.
const OVERLONG_UTF8 = /%c[01]%|%e0%[89]|%f0%8|%f[8c]%80|%u(002e|ff0e)/i;
const MOST_DECODINGS = 4;

/** Whether any server, or chain of proxies that each decode it, could take this path to climb. */
function mayClimb(path: string): boolean {
  for (let decodings = 0; decodings < MOST_DECODINGS; decodings++) {
    if (DOT_SEGMENT.test(path.normalize("NFKC")) || OVERLONG_UTF8.test(path) || path.includes("\0")) return true;
    const decoded = unescape(path);
    if (decoded === path) return false;
    path = decoded;
  }
  return true;
}

// CGI and its heirs read an underscore as a dash.
const canonical = (header: string): string => header.replaceAll("_", "-");

/** The plugin's headers, with the operator's in place of any that a server could take for them. */
export function withOperatorHeaders(headers: Headers, operators: Headers): Headers {
  const taken = new Set(Object.keys(operators).map(canonical));
  return {
    ...Object.fromEntries(Object.entries(headers).filter(([name]) => !taken.has(canonical(name)))),
    ...operators,
  };
}

const withoutEndSlash = (text: string): string => text.replace(/\/$/, "");

export function isWithin(base: URL, url: URL): boolean {
  const sameServer = url.origin === base.origin && url.protocol === base.protocol && !url.username && !url.password;
  return sameServer && `${url.pathname}/`.startsWith(`${withoutEndSlash(base.pathname)}/`) && !mayClimb(url.pathname);
}

function pathFault(path: string): string | undefined {
  if (path.length > HTTP_LIMITS.pathCharacters) return `is over the limit of ${HTTP_LIMITS.pathCharacters} characters`;
  if (!/^(\?|$|\/(?!\/))/.test(path)) return 'must start with one "/"';
  if (/[\p{Cc}\p{Surrogate}#\\]/u.test(path)) return 'holds a control character, "#" or "\\"';
  return mayClimb(path.split("?")[0]!) ? 'holds a segment "." or "..", or a malformed escape' : undefined;
}

/** Why a header cannot be sent, if so. It never quotes the value. */
export function headerFault(name: string, value: string): string | undefined {
  try {
    validateHeaderName(name);
    validateHeaderValue(name, value);
    return undefined;
  } catch {
    return `the header ${JSON.stringify(name.slice(0, 64))} holds a character that HTTP does not allow`;
  }
}

function headersFault(headers: [string, string][]): string | undefined {
  if (headers.length > HTTP_LIMITS.headers) return `it has more headers than the limit of ${HTTP_LIMITS.headers}`;
  for (const [name, value] of headers) {
    if (name.length + value.length > HTTP_LIMITS.headerCharacters) {
      return `a header is over the limit of ${HTTP_LIMITS.headerCharacters} characters`;
    }
    if (RESERVED_HEADER.test(canonical(name))) return `only the host may set the header "${name}"`;
    const fault = headerFault(name, value);
    if (fault) return fault;
  }
  return undefined;
}

/** What a plugin asked for, once it is known to be harmless under any URL. */
export interface Confined {
  path: string;
  headers: Headers;
  pod?: PodRef;
}

/** What to send, or else why it may not be sent. */
export function confine({ path, headers = {}, pod }: Partial<Confined> & { path: string }): Confined | string {
  const entries = Object.entries(headers).map(([name, value]): [string, string] => [name.toLowerCase(), value]);
  const badPath = pathFault(path);
  return (
    (badPath ? `its path ${badPath}` : headersFault(entries)) ?? { path, headers: Object.fromEntries(entries), pod }
  );
}

/** An empty path, or `/`, is the URL itself. A secret URL may have a query, whose parameters a plugin cannot replace. */
export function addressOf(base: URL, path: string): URL {
  const [, added = "", query = ""] = /^([^?]*)\??(.*)$/s.exec(path)!;
  const url = new URL(base);
  if (added.length > 1) url.pathname = withoutEndSlash(base.pathname) + added;
  const isFree = (pair: string): boolean => !base.searchParams.has(unescape(pair.split("=")[0]!));
  const pairs = [base.search.slice(1), base.search ? query.split("&").filter(isFree).join("&") : query];
  url.search = `?${pairs.filter(Boolean).join("&")}`.replace(/^\?$/, "");
  return url;
}

/** A plugin that could write the Secret of a `urlFrom` could send the host, with the credentials, anywhere. */
export function checkSecretUrlUnwritten(
  { children = [], patches = [] }: Plan,
  owner: ObjectRef,
  endpoint: string,
  { namespace, name }: SecretRef,
): void {
  const isIt = (kind: unknown, named: unknown): boolean =>
    kind === "Secret" &&
    member(named, "name") === name &&
    (member(named, "namespace") || owner.namespace) === namespace;
  const isOwned = children.some(({ cluster, object }) => !cluster && isIt(object.kind, object.metadata));
  if (isOwned || patches.some(({ target }) => !target.cluster && isIt(target.kind, target)))
    throw new PluginError(
      "scope",
      `it wrote Secret ${namespace}/${name}, which holds the address of endpoint "${endpoint}"`,
    );
}
