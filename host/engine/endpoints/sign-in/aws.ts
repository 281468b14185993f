// AWS Signature 4, with stored keys or with those that STS gives for the plugin's account.
import { createHash, createHmac } from "node:crypto";
import { unescape } from "node:querystring";
import { SignatureV4 } from "@smithy/signature-v4";
import type { AwsSettings, HttpAnswer } from "../../model/http.js";
import { SharedToken, type Token } from "./shared-token.js";
import { type Message, refusedBy, type SignInContext, type Signer } from "./signer.js";

export interface AwsKeys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

// Every role allows a session this long.
const SESSION_SECONDS = 3_600;
// AWS answers 400 or 403 to these, as to much that is no fault of the sign-in.
const REFUSAL =
  /\b(ExpiredToken|InvalidToken|InvalidAccessKeyId|InvalidClientTokenId|UnrecognizedClient|AuthFailure|SignatureDoesNotMatch|InvalidSignature|IncompleteSignature|AuthorizationHeaderMalformed|RequestTimeTooSkewed|RequestExpired)(Exception)?\b/;

class Sha256 {
  private readonly hash;
  constructor(key?: string | ArrayBuffer | ArrayBufferView) {
    this.hash = key ? createHmac("sha256", key as Uint8Array) : createHash("sha256");
  }
  update(data: Uint8Array): void {
    this.hash.update(data);
  }
  async digest(): Promise<Uint8Array> {
    return this.hash.digest();
  }
}

async function assumeRole({ region, roleArn, stsUrl }: AwsSettings, context: SignInContext): Promise<Token<AwsKeys>> {
  const url = new URL(stsUrl ?? `https://sts.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}/`);
  const { value: token } = await context.accountToken("sts.amazonaws.com");
  const form = new URLSearchParams({
    Action: "AssumeRoleWithWebIdentity",
    Version: "2011-06-15",
    RoleArn: roleArn!,
    RoleSessionName: "reconcilium",
    DurationSeconds: String(SESSION_SECONDS),
    WebIdentityToken: token,
  });
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const { status, body } = await context.send({ method: "POST", url, headers, body: String(form) });
  const element = (name: string): string | undefined => new RegExp(`<${name}>([^<]*)<`).exec(String(body))?.[1]?.trim();
  const [accessKeyId, secretAccessKey, sessionToken] = ["AccessKeyId", "SecretAccessKey", "SessionToken"].map(element);
  if (status !== 200 || !accessKeyId || !secretAccessKey)
    throw refusedBy(url, status, [element("Code") ?? "no keys", element("Message")], [token]);
  const secondsLeft = (Date.parse(element("Expiration") ?? "") - context.clock.now()) / 1000;
  const seconds = secondsLeft > 0 ? Math.min(secondsLeft, SESSION_SECONDS) : SESSION_SECONDS;
  return { value: { accessKeyId, secretAccessKey, sessionToken }, seconds };
}

const escapeStrictly = (text: string): string =>
  encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);

async function sign(
  { region, service }: AwsSettings,
  credentials: AwsKeys,
  message: Message,
  now: number,
): Promise<Message> {
  const url = new URL(message.url);
  const isS3 = service.startsWith("s3");
  // S3 signs a key in its own spelling, whichever it was sent. Services differ on whether a plus is a space.
  if (isS3) url.pathname = unescape(url.pathname).replace(/[^/]+/g, escapeStrictly);
  url.search = url.search.replaceAll("+", "%20");
  const query = Object.fromEntries([...url.searchParams.keys()].map((name) => [name, url.searchParams.getAll(name)]));
  const signer = new SignatureV4({ region, service, credentials, sha256: Sha256, uriEscapePath: !isS3 });
  const { protocol, hostname, host, pathname: path } = url;
  const request = { ...message, protocol, hostname, path, query, headers: { ...message.headers, host } };
  const { headers } = await signer.sign(request, { signingDate: new Date(now) });
  return { ...message, url, headers };
}

function refusalIn({ status, headers, body }: HttpAnswer): string | undefined {
  if (![400, 401, 403].includes(status)) return undefined;
  const [code] = REFUSAL.exec(`${headers["x-amzn-errortype"]} ${body?.subarray(0, 512)}`) ?? [];
  return code || status === 401 ? `it answered ${status}${code ? `, ${code}` : ""}` : undefined;
}

export function awsSigner(settings: AwsSettings, stored: AwsKeys | undefined, context: SignInContext): Signer {
  const session = new SharedToken(context.clock, () => assumeRole(settings, context));
  return async (message) => {
    const keys = stored ?? (await session.current());
    return {
      message: await sign(settings, keys, message, context.clock.now()),
      renew: (answer) => !stored && refusalIn(answer) !== undefined && session.drop(keys),
      refusal: refusalIn,
    };
  };
}
