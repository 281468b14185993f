// What each kind of sign-in is given, and what it gives.
import type { Clock } from "../../../base/clock.js";
import { SecretMatcher } from "../../../base/secret-matcher.js";
import type { Headers } from "../../model/abi.js";
import { type HttpAnswer, NoAnswer } from "../../model/http.js";
import { quotedIn } from "../quoting.js";
import { SharedToken, type Token } from "./shared-token.js";

const MASK = "[redacted]";

export interface Message {
  method: string;
  url: URL;
  headers: Headers;
  body?: string;
}

export interface Signed {
  message: Message;
  /** Whether the answer is one that another attempt may change, now that the credential has been dropped. */
  renew(answer: HttpAnswer): boolean;
  /** What the service said against the sign-in, if it refused that. */
  refusal(answer: HttpAnswer): string | undefined;
}

/** Rejects with NoAnswer. */
export type Signer = (message: Message) => Promise<Signed>;

export interface SignInContext {
  clock: Clock;
  /** For a request to whoever issues tokens. It follows no redirect, and rejects with NoAnswer. */
  send(message: Message): Promise<HttpAnswer>;
  /** Mints a token of the plugin's own account. */
  accountToken(audience: string): Promise<Token<string>>;
}

export const withHeaders = (message: Message, headers: Headers): Message => ({
  ...message,
  headers: { ...message.headers, ...headers },
});

export function bearerSigner(clock: Clock, issue: () => Promise<Token<string>>): Signer {
  const shared = new SharedToken(clock, issue);
  return async (message) => {
    const token = await shared.current();
    return {
      message: withHeaders(message, { authorization: `Bearer ${token}` }),
      renew: ({ status }) => status === 401 && shared.drop(token),
      refusal: ({ status }) => (status === 401 ? "it answered 401" : undefined),
    };
  };
}

/** Only the first sentence of what the issuer said is kept: the rest often has an id that differs each time. */
export function refusedBy(issuer: URL, status: number, said: unknown[], sent: string[]): NoAnswer {
  const [matcher, secrets] = [new SecretMatcher(sent, []), new Map(sent.map((secret) => [secret, "it"]))];
  const masked = said.flatMap((text) => (text && typeof text === "string" ? matcher.replace(text, () => MASK) : []));
  const words = masked.map((text) => (quotedIn(text, secrets) ? MASK : text)).join(": ");
  const [sentence] = words.slice(0, 300).split(/\.\s|[\r\n]/);
  return new NoAnswer("sign-in", `${issuer.host} answered ${status} to the sign-in${sentence && `: ${sentence}`}`);
}
