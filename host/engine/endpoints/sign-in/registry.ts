// A registry's challenge. Credentials go to the registry and to the realm that it names, as they do for a pull.
import { LRUCache } from "lru-cache";
import { Failure } from "../../../base/errors.js";
import { type Json, member } from "../../../base/json.js";
import {
  authorizationOf,
  type BearerChallenge,
  bearerChallenge,
  canonicalHost,
  type RegistryCredentials,
  safeLocation,
  storedCredentials,
  tokenIn,
  tokenRequest,
} from "../../../kube/registry-login.js";
import { SharedToken, type Token } from "./shared-token.js";
import { refusedBy, type SignInContext, type Signer, withHeaders } from "./signer.js";

const MOST_SCOPES = 10_000;
// What the token specification says of one that states no lifetime.
const DEFAULT_SECONDS = 60;

/** Gives the `Authorization` header, which is empty where this caller may have no token for the repository. */
async function requestToken(
  registry: URL,
  challenge: BearerChallenge,
  credentials: RegistryCredentials | undefined,
  { send }: SignInContext,
): Promise<Token<string>> {
  const realm = safeLocation(registry, challenge.realm);
  if (!realm) throw new Failure("the registry pointed to an address that is not HTTPS");
  const { authorization, headers, ...request } = tokenRequest(realm, challenge, credentials);
  const { status, body } = await send({ ...request, headers: { ...headers, ...(authorization && { authorization }) } });
  // One private or mistyped repository is no fault of the endpoint. Its reader gets the registry's own 401.
  if (status === 403 || (status === 401 && !credentials)) return { value: "", seconds: DEFAULT_SECONDS };
  const granted: unknown = await new Response(body?.toString()).json().catch(() => undefined);
  const token = status === 200 && tokenIn(granted);
  if (!token) throw refusedBy(realm, status, [], []);
  return { value: `Bearer ${token}`, seconds: Number(member(granted, "expires_in")) || DEFAULT_SECONDS };
}

/** `auths` is a pull secret's. */
export function registrySigner(auths: Json | undefined, context: SignInContext): Signer {
  const tokens = new LRUCache<string, SharedToken<string>>({ max: MOST_SCOPES });
  let wantsBasic = false;
  return async (message) => {
    const { method, url } = message;
    const repository = /\/v2\/(.+)\/(?:tags|manifests|blobs|referrers)\//.exec(url.pathname)?.[1] ?? "";
    const [credentials] = storedCredentials({ registry: canonicalHost(url.host), repository }, auths);
    // The catalog has a scope of its own, and a mount also needs that of the repository which it is from.
    const scope = [method, url.origin, repository || url.pathname, url.searchParams.get("from")].join(" ");
    const shared = tokens.get(scope);
    const hasToken = credentials && "registryToken" in credentials;
    const isDirect = wantsBasic || hasToken;
    const authorization = isDirect ? authorizationOf(credentials) : await shared?.current();
    return {
      message: authorization ? withHeaders(message, { authorization }) : message,
      renew({ status, headers }) {
        if (status !== 401 || hasToken) return false;
        const asked = headers["www-authenticate"] ?? "";
        const challenge = bearerChallenge(asked);
        wantsBasic = !challenge && /\bbasic\b/i.test(asked);
        if (!challenge) return wantsBasic && !isDirect && credentials !== undefined;
        if (shared) return !!authorization && shared.drop(authorization);
        const issue = (): Promise<Token<string>> => requestToken(url, challenge, credentials, context);
        if (!tokens.has(scope)) tokens.set(scope, new SharedToken(context.clock, issue));
        return true;
      },
      refusal: ({ status }) => (status === 401 && isDirect && authorization ? "it answered 401" : undefined),
    };
  };
}
