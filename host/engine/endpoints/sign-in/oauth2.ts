// Client credentials (RFC 6749), also with a JWT as the client's assertion (RFC 7523), and token exchange (RFC 8693).
import * as oauth from "oauth4webapi";
import { Failure } from "../../../base/errors.js";
import { member } from "../../../base/json.js";
import type { OAuth2Settings } from "../../model/http.js";
import type { Token } from "./shared-token.js";
import { bearerSigner, refusedBy, type SignInContext, type Signer } from "./signer.js";

const URN = "urn:ietf:params:oauth";
// For an issuer that does not say. A token that expires sooner is renewed at its first 401.
const DEFAULT_SECONDS = 3_600;

export interface Client {
  id: string;
  secret: string;
}

/** The issuer did not accept the client. */
class Unauthorized extends Failure {}

async function requestToken(
  { tokenUrl, scopes = [], parameters }: OAuth2Settings,
  { send }: SignInContext,
  {
    grant = "client_credentials",
    fields = {},
    clientId,
    authenticate,
    secret,
  }: {
    grant?: string;
    fields?: Record<string, string>;
    clientId: string;
    authenticate: oauth.ClientAuth;
    secret: string;
  },
): Promise<Token<string>> {
  const server = { issuer: tokenUrl, token_endpoint: tokenUrl };
  const client = { client_id: clientId };
  const form = { ...fields, ...(scopes.length > 0 && { scope: scopes.join(" ") }), ...parameters };
  const sent = [secret];
  const response = await oauth.genericTokenEndpointRequest(server, client, authenticate, grant, form, {
    // The operator chose the URL, and a mesh may be what encrypts it.
    [oauth.allowInsecureRequests]: true,
    async [oauth.customFetch](url, { method, headers, body }) {
      sent.push(headers.authorization?.split(" ")[1] ?? "");
      const answer = await send({ method, url: new URL(url), headers, body: String(body) });
      return new Response(answer.body?.toString() || null, answer);
    },
  });
  // Not the library's reading, which refuses a good token for the sake of other fields, such as an ID token.
  const body: unknown = await response.json().catch(() => undefined);
  const value = member(body, "access_token");
  if (response.ok && value && typeof value === "string")
    return { value, seconds: Number(member(body, "expires_in")) || DEFAULT_SECONDS };
  const said = [member(body, "error") ?? (response.ok && "no access_token"), member(body, "error_description")];
  const { message } = refusedBy(new URL(tokenUrl), response.status, said, sent);
  throw [400, 401].includes(response.status) ? new Unauthorized(message) : new Failure(message);
}

/** Every server should take Basic, but many take only the form, or do not decode Basic as the RFC says. */
function withSecret(
  settings: OAuth2Settings,
  context: SignInContext,
  { id, secret }: Client,
): () => Promise<Token<string>> {
  const methods = [oauth.ClientSecretBasic(secret), oauth.ClientSecretPost(secret)];
  const attempt = (authenticate: oauth.ClientAuth): Promise<Token<string>> =>
    requestToken(settings, context, { clientId: id, authenticate, secret });
  return () =>
    attempt(methods[0]!).catch(async (error: unknown) => {
      if (!(error instanceof Unauthorized)) throw error;
      const token = await attempt(methods[1]!).catch(() => Promise.reject(error));
      methods.reverse();
      return token;
    });
}

async function withAccount(settings: OAuth2Settings, context: SignInContext): Promise<Token<string>> {
  const { clientId, tokenExchange, tokenUrl, audience = tokenUrl } = settings;
  const { value: secret } = await context.accountToken(audience);
  const assertion = { client_assertion_type: `${URN}:client-assertion-type:jwt-bearer`, client_assertion: secret };
  const exchange = {
    audience,
    subject_token: secret,
    subject_token_type: `${URN}:token-type:jwt`,
    requested_token_type: `${URN}:token-type:access_token`,
  };
  return requestToken(settings, context, {
    ...(tokenExchange ? { grant: `${URN}:grant-type:token-exchange`, fields: exchange } : { fields: assertion }),
    // The library wants a name even for a client that sends none.
    clientId: clientId ?? audience,
    authenticate: clientId ? oauth.None() : () => {},
    secret,
  });
}

export function oauth2Signer(settings: OAuth2Settings, client: Client | undefined, context: SignInContext): Signer {
  return bearerSigner(
    context.clock,
    client ? withSecret(settings, context, client) : () => withAccount(settings, context),
  );
}
