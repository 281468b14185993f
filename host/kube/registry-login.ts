// Signing in to a registry with a pull secret, for pulls of modules and for endpoints alike.
import { parseDocuments } from "../base/documents.js";
import { InputError } from "../base/errors.js";
import { isObject, type Json, member } from "../base/json.js";

export type RegistryCredentials =
  { username: string; password: string } | { identityToken: string } | { registryToken: string };

interface RepositoryName {
  registry: string;
  repository: string;
}

export const DOCKER_HUB = "docker.io";

export function canonicalHost(host: string): string {
  return host.toLowerCase().replace(/^(?:index|registry-1)\.docker\.io$/, DOCKER_HUB);
}

export function textAt(value: Json | undefined, key: string): string {
  const found = member(value, key);
  return typeof found === "string" ? found : "";
}

/** As for the kubelet, each `*` stands for any part of one label, and the ports must be equal. */
function matchesHost(glob: string, host: string): boolean {
  const [globs, labels] = [glob, host].map((it) => it.split(/\.|(?=:)/)) as [string[], string[]];
  return globs.length === labels.length && globs.every((each, i) => matchesLabel(each, labels[i]!));
}

/** Not a regular expression, which a key with many wildcards would keep busy for ever. */
function matchesLabel(glob: string, label: string): boolean {
  const [first = "", ...rest] = glob.split("*");
  if (rest.length === 0 || label.startsWith(":")) return glob === label;
  const last = rest.pop()!;
  let at = first.length;
  for (const part of rest) at = label.includes(part, at) ? label.indexOf(part, at) + part.length : Infinity;
  return label.startsWith(first) && label.endsWith(last) && at + last.length <= label.length;
}

/** The entries whose keys fit, best first. A key is a host, which may have wildcards, and perhaps a scheme and a path. */
export function entriesFor({ registry, repository }: RepositoryName, entries: Json | undefined): (Json | undefined)[] {
  const fitting = Object.entries(isObject(entries) ? entries : {}).flatMap(([key, entry]) => {
    const [host = "", ...rest] = key.replace(/^https?:\/\//, "").split("/");
    const prefix = rest.join("/").replace(/^v[12](\/|$)|\/$/g, "");
    const glob = canonicalHost(host);
    const pathFits = prefix === "" || `${repository}/`.startsWith(`${prefix}/`);
    const literals = glob === registry ? Number.MAX_SAFE_INTEGER : glob.replaceAll("*", "").length;
    return pathFits && matchesHost(glob, registry) ? [{ entry, prefix, literals }] : [];
  });
  return fitting.sort((a, b) => b.prefix.length - a.prefix.length || b.literals - a.literals).map(({ entry }) => entry);
}

/** `auths` is the map of that name in a Docker config. */
export function storedCredentials(reference: RepositoryName, auths: Json | undefined): RegistryCredentials[] {
  return entriesFor(reference, auths).flatMap((entry) => credentialsIn(entry) ?? []);
}

function credentialsIn(entry: Json | undefined): RegistryCredentials | undefined {
  const [registryToken, identityToken] = [textAt(entry, "registrytoken"), textAt(entry, "identitytoken")];
  if (registryToken) return { registryToken };
  if (identityToken) return { identityToken };
  const pair = /^([^:]*):(.*)$/s.exec(Buffer.from(textAt(entry, "auth"), "base64").toString());
  const [, username = textAt(entry, "username"), password = textAt(entry, "password")] = pair ?? [];
  return username || password ? { username, password } : undefined;
}

/** The `auths` in a pull secret's `data`. */
export function authsIn(data: Json | undefined, description: string): Json | undefined {
  const key = [".dockerconfigjson", ".dockercfg"].find((candidate) => member(data, candidate));
  if (!key) throw new InputError(`${description} has no key .dockerconfigjson`);
  const [config] = parseDocuments(Buffer.from(String(member(data, key)), "base64"), description);
  return member(config?.value, "auths") ?? config?.value;
}

/** A URL that a server named, unless it leads from HTTPS to anything less. */
export function safeLocation(from: URL, location: string): URL | undefined {
  const url = location ? URL.parse(location, from.href) : null;
  return url && (url.protocol === "https:" || url.protocol === from.protocol) ? url : undefined;
}

export interface BearerChallenge {
  realm: string;
  service: string;
  scope: string;
}

/** Reads a `WWW-Authenticate` header. */
export function bearerChallenge(header: string): BearerChallenge | undefined {
  const [bearer] = /\bbearer\s.*/i.exec(header) ?? [];
  if (!bearer) return undefined;
  const parameter = (name: string): string => {
    const [, quoted, bare] = new RegExp(`\\b${name}=(?:"([^"]*)"|([^,]*))`, "i").exec(bearer) ?? [];
    return quoted ?? bare ?? "";
  };
  return { realm: parameter("realm"), service: parameter("service"), scope: parameter("scope") };
}

/** The `Authorization` header that these credentials make by themselves, if any. */
export function authorizationOf(credentials: RegistryCredentials | undefined): string | undefined {
  if (!credentials || "identityToken" in credentials) return undefined;
  if ("registryToken" in credentials) return `Bearer ${credentials.registryToken}`;
  return `Basic ${Buffer.from(`${credentials.username}:${credentials.password}`).toString("base64")}`;
}

export interface TokenRequest {
  url: URL;
  method: "GET" | "POST";
  authorization?: string;
  headers?: Record<string, string>;
  body?: string;
}

export function tokenRequest(
  realm: URL,
  { service, scope }: BearerChallenge,
  credentials: RegistryCredentials | undefined,
): TokenRequest {
  const url = new URL(realm);
  if (credentials && "identityToken" in credentials) {
    const grant = { grant_type: "refresh_token", refresh_token: credentials.identityToken, client_id: "reconcilium" };
    const headers = { "content-type": "application/x-www-form-urlencoded" };
    return { url, method: "POST", headers, body: new URLSearchParams({ service, scope, ...grant }).toString() };
  }
  url.searchParams.set("service", service);
  for (const each of scope.split(" ").filter(Boolean)) url.searchParams.append("scope", each);
  return { url, method: "GET", authorization: authorizationOf(credentials) };
}

export function tokenIn(granted: unknown): string | undefined {
  const token = member(granted, "token") || member(granted, "access_token");
  return typeof token === "string" ? token : undefined;
}
