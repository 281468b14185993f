// How the engine reaches outside services. Fixtures put stated replies in place of the network.
import { Failure } from "../../base/errors.js";
import type { Headers, PodRef } from "./abi.js";

/** For each endpoint of each plugin. */
export const HTTP_LIMITS = {
  pathCharacters: 4_096,
  headers: 32,
  headerCharacters: 8_192,
  responseBytes: 4 * 2 ** 20,
  /** Of a response to a plan's request, which is kept for as long as the plan holds that request. */
  outcomeBytes: 64 * 2 ** 10,
  seconds: 10,
  redirects: 5,
  /** With `seconds` this also bounds those in flight. A lower bound would let paths that hang crowd out the rest. */
  perSecond: 50,
  retryAfterSeconds: 3_600,
  cachedPaths: 10_000,
  cachedBytes: 64 * 2 ** 20,
};

export type SecretRef = {
  namespace: string;
  name: string;
};

export type OAuth2Settings = {
  tokenUrl: string;
  scopes?: string[];
  /** Without it, the plugin's account signs in: as `clientId`, or by `tokenExchange`. */
  secretRef?: SecretRef;
  clientId?: string;
  tokenExchange?: boolean;
  /** Of the account's token. The default is `tokenUrl`. */
  audience?: string;
  /** More fields for the token request. */
  parameters?: Record<string, string>;
};

export type AwsSettings = {
  region: string;
  service: string;
  /** Without it, the plugin's account assumes `roleArn`. */
  secretRef?: SecretRef;
  roleArn?: string;
  stsUrl?: string;
};

export type PodGrant = {
  port: number;
  scheme?: "http" | "https";
  /** Only a fixture leaves it out. */
  namespace?: string;
  labelSelector?: string;
  /** The name that the Pods' certificates must have, in place of their address. */
  serverName?: string;
};

/** An outside service: the manifest gives `name` and `methods`, and the operator the rest. Secrets are at home. */
export interface Endpoint {
  name: string;
  methods: string[];
  /** It has one of `url`, `urlFrom` and `pods`. A fixture's has the first and the last, to stand for either. */
  url?: string;
  urlFrom?: SecretRef & { key: string };
  pods?: PodGrant;
  /** Each of its keys is a header. */
  headersFrom?: SecretRef;
  clientCertificateFrom?: SecretRef;
  /** It has one key. */
  auth?: {
    oauth2?: OAuth2Settings;
    aws?: AwsSettings;
    serviceAccountToken?: { audience: string };
    registry?: { secretRef?: SecretRef };
  };
  caBundle?: string;
  sensitive: boolean;
}

export const addressOf = ({ url, urlFrom, pods }: Endpoint): string => JSON.stringify([url, urlFrom, pods]);

type Grant = Omit<Endpoint, "name" | "methods" | "sensitive">;

export function secretsOf({ urlFrom, headersFrom, clientCertificateFrom, auth = {} }: Grant): SecretRef[] {
  const login = (auth.oauth2 ?? auth.aws ?? auth.registry)?.secretRef;
  const all = [urlFrom, headersFrom, clientCertificateFrom, login];
  return all.flatMap((ref) => (ref ? { namespace: ref.namespace, name: ref.name } : []));
}

export function usesAccountToken({ auth = {} }: Grant): boolean {
  const exchanged = auth.oauth2 ?? auth.aws;
  return auth.serviceAccountToken !== undefined || (exchanged !== undefined && !exchanged.secretRef);
}

/** An exchange gave nothing that a plugin may take for the service's answer. The message holds no credential. */
export class NoAnswer extends Failure {
  constructor(
    /** `unsent`: the host held it back. `paused`: so the service asked. `lost`: it may have been carried out. */
    readonly kind: "sign-in" | "unsent" | "paused" | "lost",
    message: string,
    /** For `paused`, by the monotonic clock. */
    readonly retryAt = 0,
  ) {
    super(message);
  }
}

/** Connections are shared between the exchanges that have the same one of these. */
export interface TlsSettings {
  ca?: string | string[];
  cert?: string;
  key?: string;
  servername?: string;
}

export interface HttpExchange {
  /** The endpoint's name. */
  endpoint: string;
  method: string;
  url: URL;
  /** Whose address that is. A Pod is never reached through a proxy. */
  pod?: PodRef;
  /** With the operator's credentials. Names are in lower case. */
  headers: Headers;
  body?: string;
  tls: TlsSettings;
  signal: AbortSignal;
}

export interface HttpAnswer {
  status: number;
  /** Names are in lower case. */
  headers: Headers;
  /** Decoded. Undefined where it is over the limit. */
  body: Buffer | undefined;
  /** The headers that the transport added to the request in order to sign in to a proxy. */
  proxyLogin?: Headers;
}

/** Sends one request, and follows no redirect. Rejects where there is no answer. */
export type EndpointTransport = (exchange: HttpExchange) => Promise<HttpAnswer>;
