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
  const cookies = name === "cookie" ? value.split(";").map((cookie) => cookie.replace(/^[^=]*=/, "").trim()) : [];
  return [value, token, ...long(cookies)];
}

export function secretsInHeaders(headers: Headers): Secrets {
  const credentials = Object.entries(headers).filter(([name]) => CREDENTIAL_NAME.test(name));
  return new Map(
    credentials.flatMap(([name, value]) => partsOfHeader(name, value).map((part) => [part, `the header "${name}"`])),
  );
}

export function secretsInUrl(url: URL): Secrets {
  const parts = long([...url.pathname.split("/"), ...url.searchParams.values()]);
  return new Map([url.href.replace(/\/$/, ""), ...parts].map((part) => [part, "the endpoint's secret URL"]));
}

/** The name of a credential that the text holds, if any. Bytes are searched as latin1, which is how headers are sent. */
export function quotedIn(text: string | Buffer, secrets: Secrets): string | undefined {
  const holds = (form: string): boolean =>
    typeof text === "string" ? text.includes(form) : text.includes(form, 0, "latin1");
  for (const [secret, name] of secrets) {
    if (secret.length < SHORTEST_CREDENTIAL) continue;
    const inJson = JSON.stringify(secret).slice(1, -1);
    const forms = new Set([secret, inJson, inJson.replaceAll("/", "\\/"), encodeURIComponent(secret)]);
    if ([...forms].some(holds)) return name;
  }
  return undefined;
}
