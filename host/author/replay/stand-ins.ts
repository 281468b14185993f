// Puts throw-away keys and certificates where a recording has masks for them, so that the call can still sign.
import { isObject, type Json, stringifyJson } from "../../base/json.js";
import type { KeyAlgorithm } from "../../base/keys.js";
import { parseOrText } from "../../inspector/recorder/sensitivity.js";
import { STAND_IN } from "../../inspector/recorder/stand-ins.js";
import x509 from "../../sandbox/functions/x509-issue.js";
import { seededKey } from "../fixtures/seeded-keys.js";

const OPENING = "[masked ";

function pemFor(mask: string, what: string, algorithm: KeyAlgorithm, number: string, from = "", to = ""): string {
  const { privateKey: key, publicKey } = seededKey(algorithm, `stand-in ${number}`);
  if (what.endsWith("key")) return what === "private key" ? key : publicKey;
  const validity = { notBefore: Date.parse(from), notAfter: Date.parse(to) };
  const answer = x509("issue", {
    key,
    subject: { CN: `stand-in ${number}` },
    isCA: what !== "certificate",
    ...validity,
  });
  return ("reply" in answer && JSON.parse(answer.reply).value) || mask;
}

function filled(value: Json): Json {
  if (Array.isArray(value)) return value.map(filled);
  if (isObject(value)) return Object.fromEntries(Object.entries(value).map(([key, it]) => [key, filled(it ?? null)]));
  if (typeof value !== "string") return value;
  if (value.startsWith(OPENING)) return value.replace(STAND_IN, pemFor);
  const decoded = Buffer.from(value, "base64").toString();
  if (decoded.startsWith(OPENING)) return Buffer.from(decoded.replace(STAND_IN, pemFor)).toString("base64");
  // An endpoint's body is JSON in a string.
  return value.includes(OPENING) ? withStandIns(value) : value;
}

/** Gives the very same text where it has no such mask. */
export function withStandIns(json: string): string {
  const value = parseOrText(json);
  const text = typeof value === "object" && stringifyJson(filled(value));
  return text && text !== stringifyJson(value) ? text : json;
}
