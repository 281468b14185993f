// Makes what an endpoint's exchanges need out of the content of its Secrets. No message quotes that content.
import { X509Certificate } from "node:crypto";
import { unescape } from "node:querystring";
import { createSecureContext, rootCertificates } from "node:tls";
import { Failure } from "../../base/errors.js";
import { authsIn } from "../../kube/registry-login.js";
import type { Headers } from "../model/abi.js";
import type { Endpoint, HttpAnswer, SecretRef, TlsSettings } from "../model/http.js";
import { headerFault } from "./confinement.js";
import { type Secrets, secretsInUrl } from "./quoting.js";
import { bearerSigner, type Message, type SignInContext, type Signer } from "./sign-in/signer.js";

export interface Session {
  /** Absent for Pods. */
  base: URL | undefined;
  headers: Headers;
  tls: TlsSettings;
  /** For a host that the endpoint relies on, such as an issuer of tokens, whose CA may be a public one. */
  tlsElsewhere: TlsSettings;
  signer: Signer | undefined;
  /** Besides those in the headers that are sent. */
  secrets: Secrets;
  /** When the client certificate expires. */
  expiresAt: number;
}

/** The `data` of each Secret, by its description. */
export type Contents = Record<string, Record<string, string>>;

export type SessionContext = Omit<SignInContext, "send"> & {
  send(message: Message, tls: TlsSettings): Promise<HttpAnswer>;
};

export const describeSecret = ({ namespace, name }: SecretRef): string => `Secret ${namespace}/${name}`;

/** One Secret's content. */
class Keys {
  /** The values that `secret` has given. */
  readonly secrets: Secrets = new Map();

  constructor(
    readonly description: string,
    readonly data: Record<string, string>,
  ) {}

  /** A value that came from a file usually ends with a line break, and may start with a byte order mark. */
  optional(key: string): string | undefined {
    return (
      Buffer.from(this.data[key] ?? "", "base64")
        .toString()
        .trim() || undefined
    );
  }

  required(key: string): string {
    const value = this.optional(key);
    if (value) return value;
    throw new Failure(`${this.description} has no key "${key}"`);
  }

  /** A service that manages identities may list the very one that it is called with. */
  secret(key: string): string {
    const value = this.required(key);
    this.secrets.set(Buffer.from(value).toString("latin1"), `the key "${key}" of ${this.description}`);
    return value;
  }
}

function headersIn(keys: Keys): Headers {
  const entries = Object.keys(keys.data).map((name): [string, string] => {
    // Node writes a header's characters as single bytes.
    const value = Buffer.from(keys.optional(name) ?? "").toString("latin1");
    const fault = headerFault(name, value);
    if (fault) throw new Failure(`cannot use the headers in ${keys.description}: ${fault}`);
    return [name.toLowerCase(), value];
  });
  return Object.fromEntries(entries);
}

/** A user and password in it become a header, as they do for curl. */
function secretUrlIn(keys: Keys, key: string): { base: URL; login?: Headers } {
  const base = URL.parse(keys.required(key));
  if (!base || !/^https?:$/.test(base.protocol))
    throw new Failure(`the key "${key}" of ${keys.description} holds no URL that starts with https:// or http://`);
  const pair = `${unescape(base.username)}:${unescape(base.password)}`;
  base.username = base.password = base.hash = "";
  return { base, login: pair === ":" ? undefined : { authorization: `Basic ${Buffer.from(pair).toString("base64")}` } };
}

function certificateIn(keys: Keys): { cert: string; key: string; expiresAt: number } {
  const [cert, key] = [keys.required("tls.crt"), keys.required("tls.key")];
  try {
    createSecureContext({ cert, key });
    return { cert, key, expiresAt: Date.parse(new X509Certificate(cert).validTo) };
  } catch {
    throw new Failure(`${keys.description} does not hold a certificate and its own unencrypted key, in PEM`);
  }
}

/** Each library is loaded here, at its first use. */
async function signerFor(
  auth: Endpoint["auth"] = {},
  keys: Keys | undefined,
  context: SignInContext,
): Promise<Signer | undefined> {
  const { oauth2, aws, serviceAccountToken, registry } = auth;
  if (oauth2) {
    const client = keys && {
      id: oauth2.clientId ?? keys.required("client-id"),
      secret: keys.secret("client-secret"),
    };
    return (await import("./sign-in/oauth2.js")).oauth2Signer(oauth2, client, context);
  }
  if (aws) {
    const stored = keys && {
      accessKeyId: keys.required("access-key-id"),
      secretAccessKey: keys.secret("secret-access-key"),
      sessionToken: keys.optional("session-token"),
    };
    return (await import("./sign-in/aws.js")).awsSigner(aws, stored, context);
  }
  if (registry)
    return (await import("./sign-in/registry.js")).registrySigner(
      keys && authsIn(keys.data, keys.description),
      context,
    );
  return serviceAccountToken && bearerSigner(context.clock, () => context.accountToken(serviceAccountToken.audience));
}

/** Rejects with what the operator must mend. */
export async function openSession(
  { url, urlFrom, pods, headersFrom, clientCertificateFrom, caBundle, auth }: Endpoint,
  contents: Contents,
  context: SessionContext,
): Promise<Session> {
  const keysOf = (ref: SecretRef): Keys => new Keys(describeSecret(ref), contents[describeSecret(ref)]!);
  const secret = urlFrom && secretUrlIn(keysOf(urlFrom), urlFrom.key);
  const { expiresAt = Infinity, ...identity } = clientCertificateFrom
    ? certificateIn(keysOf(clientCertificateFrom))
    : {};
  const tlsElsewhere = { ...identity, ca: auth && caBundle ? [caBundle, ...rootCertificates] : undefined };
  const login = (auth?.oauth2 ?? auth?.aws ?? auth?.registry)?.secretRef;
  const keys = login && keysOf(login);
  const send = (message: Message): Promise<HttpAnswer> => context.send(message, tlsElsewhere);
  const signer = await signerFor(auth, keys, { ...context, send });
  return {
    base: secret?.base ?? (url ? new URL(url) : undefined),
    headers: { ...secret?.login, ...(headersFrom && headersIn(keysOf(headersFrom))) },
    tls: { ...identity, ca: caBundle, servername: pods?.serverName },
    tlsElsewhere,
    signer,
    secrets: new Map([...(secret ? secretsInUrl(secret.base) : []), ...(keys?.secrets ?? [])]),
    expiresAt,
  };
}
