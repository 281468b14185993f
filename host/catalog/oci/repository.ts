// One repository of an OCI registry: logging in, and the few calls of the distribution API that we need.
import { member } from "../../base/json.js";
import { isLoopback } from "../../kube/proxies.js";
import {
  authorizationOf,
  bearerChallenge,
  DOCKER_HUB,
  type RegistryCredentials,
  tokenIn,
  tokenRequest,
} from "../../kube/registry-login.js";
import { DIGEST, digestOf } from "../digest.js";
import { LoadError } from "../load-error.js";
import { dockerCredentials } from "./credentials.js";
import { type RegistryRequest, follow, jsonIn, listAt, RegistryOutage, type RegistryResponse, send } from "./http.js";
import type { Reference } from "./reference.js";

export const MANIFEST_TYPE = "application/vnd.oci.image.manifest.v1+json";
const ACCEPT = [
  MANIFEST_TYPE,
  "application/vnd.oci.image.index.v1+json",
  "application/vnd.docker.distribution.manifest.v2+json",
].join(", ");

/** Each costs a request or two, so only this many of the newest are examined. */
export const MOST_REFERRERS = 256;
const NEXT_LINK = /<([^<>]*)>[^<]*?;\s*rel="?next\b/i;

export interface RegistryOptions {
  /** Asked only when the registry wants a login. Docker's config is next in line. */
  credentials?(): Promise<RegistryCredentials | RegistryCredentials[]>;
  /** The registry has no TLS. That is detected for one on loopback. */
  plainHttp?: boolean;
  signal?: AbortSignal;
}

export class Repository {
  private base: URL;
  private authorization?: string;
  private anonymous = true;

  constructor(
    private readonly reference: Reference,
    private readonly actions: "pull" | "pull,push",
    private readonly options: RegistryOptions,
  ) {
    const host = reference.registry === DOCKER_HUB ? `registry-1.${DOCKER_HUB}` : reference.registry;
    this.base = new URL(`${options.plainHttp ? "http" : "https"}://${host}/v2/${reference.repository}/`);
  }

  /** Undefined where there is none. One asked for by digest is checked against it. */
  async manifest(tagOrDigest: string): Promise<Buffer | undefined> {
    const response = await this.call(`manifests/${tagOrDigest}`, { headers: { accept: ACCEPT } });
    if (response.status === 404) return undefined;
    const { body } = this.expect(response, 200);
    return DIGEST.test(tagOrDigest) ? verified(body, tagOrDigest, "manifest") : body;
  }

  /** The descriptors of what refers to a manifest, as a client lists them where a registry has no referrers API. */
  async referrersByTag(digest: string): Promise<unknown[]> {
    const index = await this.manifest(digest.replace(":", "-"));
    return listAt(index && jsonIn(index), "manifests");
  }

  /** The same from each page of that API. */
  async referrers(digest: string): Promise<unknown[]> {
    let response = await this.call(`referrers/${digest}`, {});
    if (response.status !== 200) return [];
    let found: unknown[] = [];
    for (let page = 1; ; page++) {
      found = found.concat(listAt(jsonIn(response.body), "manifests")).slice(-MOST_REFERRERS);
      const next = NEXT_LINK.exec(response.header("link"))?.[1];
      if (!next || page === MOST_REFERRERS) return found;
      response = this.expect(await this.call(follow(response.url, next).href, {}), 200);
    }
  }

  async blob(digest: string, mostBytes: number): Promise<Buffer> {
    if (!DIGEST.test(digest)) throw new LoadError("InvalidModule", "the manifest names a layer by no SHA-256 digest");
    return verified(this.expect(await this.call(`blobs/${digest}`, { mostBytes }), 200).body, digest, "layer");
  }

  async putBlob(body: Uint8Array): Promise<void> {
    const started = this.expect(await this.call("blobs/uploads/", { method: "POST" }), 202);
    const upload = follow(started.url, started.header("location"));
    upload.search += `${upload.search ? "&" : ""}digest=${digestOf(body)}`;
    const headers = { "content-type": "application/octet-stream" };
    this.expect(await this.call(upload.href, { method: "PUT", headers, body }), 201);
  }

  async putManifest(tagOrDigest: string, body: string): Promise<void> {
    const headers = { "content-type": MANIFEST_TYPE };
    this.expect(await this.call(`manifests/${tagOrDigest}`, { method: "PUT", headers, body }), 201);
  }

  private async call(path: string, request: RegistryRequest): Promise<RegistryResponse> {
    const attempt = (): Promise<RegistryResponse> => {
      const url = new URL(path, this.base);
      const authorization = url.origin === this.base.origin ? this.authorization : undefined;
      return send(url, { ...request, authorization, signal: this.options.signal });
    };
    const response = await attempt().catch((error: unknown) => {
      const notTls =
        error instanceof RegistryOutage && /WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG|EPROTO/.test(error.code ?? "");
      if (!notTls) throw error;
      if (!isLoopback(this.base)) throw new RegistryOutage(`${this.base.host} does not speak TLS; see --plain-http`);
      this.base = new URL(`http://${this.reference.registry}${this.base.pathname}`);
      return attempt();
    });
    // After a redirect to another origin, the challenge is not the registry's.
    if (response.status !== 401 || response.url.origin !== this.base.origin) return response;
    return this.authenticate(response, attempt);
  }

  /** Tries each credential in turn, as the kubelet does, and keeps the first that works. */
  private async authenticate(
    unauthorized: RegistryResponse,
    attempt: () => Promise<RegistryResponse>,
  ): Promise<RegistryResponse> {
    let last: RegistryResponse | LoadError = unauthorized;
    let notFound: { response: RegistryResponse; authorization: string } | undefined;
    for await (const credentials of this.candidates()) {
      this.anonymous = !credentials;
      try {
        this.authorization = await this.logIn(unauthorized.header("www-authenticate"), credentials);
      } catch (error) {
        if (!(error instanceof LoadError) || error instanceof RegistryOutage) throw error;
        last = error;
        continue;
      }
      if (!this.authorization) continue;
      last = await attempt();
      // Some registries answer 404 to an account that may not see the repository.
      if (last.status === 404) notFound ??= { response: last, authorization: this.authorization };
      else if (last.status !== 401 && last.status !== 403) return last;
    }
    this.authorization = notFound?.authorization;
    if (notFound) return notFound.response;
    if (last instanceof LoadError) throw last;
    return last;
  }

  /** Undefined is an anonymous login, which is tried only where there is no credential. */
  private async *candidates(): AsyncGenerator<RegistryCredentials | undefined> {
    const given = [(await this.options.credentials?.()) ?? []].flat();
    yield* given;
    const fromDocker = await dockerCredentials(this.reference, this.options.signal);
    yield* given.length + fromDocker.length > 0 ? fromDocker : [undefined];
  }

  private async logIn(challenge: string, credentials: RegistryCredentials | undefined): Promise<string | undefined> {
    const bearer = bearerChallenge(challenge);
    if (!bearer || (credentials && "registryToken" in credentials)) return authorizationOf(credentials);
    const scope = `repository:${this.reference.repository}:${this.actions}`;
    const { url, ...request } = tokenRequest(follow(this.base, bearer.realm), { ...bearer, scope }, credentials);
    const granted = this.expect(await send(url, { ...request, signal: this.options.signal }), 200);
    const token = tokenIn(jsonIn(granted.body));
    return token && `Bearer ${token}`;
  }

  private expect(response: RegistryResponse, status: number): RegistryResponse {
    if (response.status === status) return response;
    const said = member(listAt(jsonIn(response.body), "errors")[0], "message");
    const login = this.anonymous ? "wants a login: use `docker login`, or a pull secret" : "refused the credentials";
    const problem = [401, 403].includes(response.status)
      ? `${login} (HTTP ${response.status})`
      : `answered HTTP ${response.status}${typeof said === "string" ? `: ${said.slice(0, 200)}` : ""}`;
    throw new LoadError("SourceUnavailable", `${response.url.host} ${problem}`);
  }
}

function verified(bytes: Buffer, digest: string, what: string): Buffer {
  if (digestOf(bytes) === digest) return bytes;
  throw new LoadError("DigestMismatch", `the ${what} should have digest ${digest}, and has ${digestOf(bytes)}`);
}
