// Finds credentials in what a service says, since some quote the request.
import type { Headers } from "../model/abi.js";

/** Each credential, with the words that name it in a message. */
export type Secrets = Map<string, string>;

// A Secret also holds headers such as a tenant's name, which an honest response may well contain.
const CREDENTIAL_NAME = /auth|token|key|secret|cookie|passw|credential/;
// A shorter one would turn up by chance.
const SHORTEST_CREDENTIAL = 8;
// For the parts of a credential, among which are ordinary words.
const SHORTEST_PART = 16;
// What is no letter or digit, as itself or as JSON, a URL or HTML may escape it. Each library escapes other signs.
const SIGNS = /(?:%(?:25)*[\da-f]{2}|\\u[\da-f]{4}|&(?:amp;)*#?\w{2,6};|[^a-z\d])+/gi;

const long = (parts: string[]): string[] => parts.filter(({ length }) => length >= SHORTEST_PART);

/** Some services take their key as the user, with a filler such as `x` for the password. */
function partsOfLogin(encoded: string): string[] {
  const [, user = "", password = ""] = /^([^:]*):(.*)$/s.exec(Buffer.from(encoded, "base64").toString("latin1")) ?? [];
  return password.length >= SHORTEST_CREDENTIAL ? [password] : long([user]);
}

/** A header's value, and the parts of it that a service may quote by themselves. */
function partsOfHeader(name: string, value: string): string[] {
  const token = value.replace(/^[a-z-]+ +(?=\S+$)/i, "");
  if (/^basic /i.test(value)) return [value, token, ...partsOfLogin(token)];
  // As in `Token token="…"`, `user:key`, and AWS's `…, Signature=…`.
  const lastField = (text: string): string => text.split(/[\s=:"]/).findLast(Boolean) ?? "";
  return [value, token, ...long((name === "cookie" ? value.split(";") : [value]).map(lastField))];
}

export function secretsInHeaders(headers: Headers): Secrets {
  const credentials = Object.entries(headers).filter(([name]) => CREDENTIAL_NAME.test(name));
  return new Map(
    credentials.flatMap(([name, value]) => partsOfHeader(name, value).map((part) => [part, `the header "${name}"`])),
  );
}

export function secretsInUrl(url: URL): Secrets {
  const parts = long([
    url.hostname.split(".")[0]!,
    url.pathname,
    ...url.pathname.split("/"),
    ...url.searchParams.values(),
  ]);
  return new Map([url.href.replace(/\/$/, ""), ...parts].map((part) => [part, "the endpoint's secret URL"]));
}

/** Within a longer text, base64 spells a value in one of three ways. */
function inBase64(secret: string): string[] {
  const groups = (start: number): string => secret.slice(start, secret.length - ((secret.length - start) % 3));
  return long([0, 1, 2].map((start) => Buffer.from(groups(start), "latin1").toString("base64")));
}

/** The name of a credential that the text holds, if any. Bytes are searched as latin1, which is how headers are sent. */
export function quotedIn(text: string | Buffer, secrets: Secrets): string | undefined {
  let allWords: string | undefined;
  const has = (part: string): boolean =>
    typeof text === "string" ? text.includes(part) : text.includes(part, 0, "latin1");
  const holds = (form: string): boolean => {
    if (has(form)) return true;
    const words = form.split(SIGNS).filter(Boolean);
    // Most bodies lack one of the words, and then need not be rewritten.
    if (words.join(" ").length < SHORTEST_CREDENTIAL || !words.every(has)) return false;
    return (allWords ??= text.toString("latin1").replace(SIGNS, " ")).includes(words.join(" "));
  };
  for (const [secret, name] of secrets)
    if (secret.length >= SHORTEST_CREDENTIAL && [secret, ...inBase64(secret)].some(holds)) return name;
  return undefined;
}
