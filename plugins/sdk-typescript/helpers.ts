// The few things that most controllers need, and that are easy to get wrong.
import { callHost } from "./host-functions.js";
import { decode, encode, parseExactly } from "./runtime/host.js";
import type { Resource, Target } from "./types.js";

/** An entry of `status.conditions`. */
export interface Condition {
  type: string;
  status: "True" | "False" | "Unknown";
  reason: string;
  message: string;
  lastTransitionTime: string;
  observedGeneration?: number;
}

/** A condition as you state it. */
export interface ConditionUpdate {
  type: string;
  status: boolean | Condition["status"];
  /** One word in CamelCase. */
  reason: string;
  message?: string;
  /** False leaves it out, for a kind whose conditions have no such field, such as a CertificateRequest. */
  observedGeneration?: false;
}

// The server refuses a whole status for one message over 32 KiB. A UTF-16 unit is at most three bytes.
const fitting = (text: string): string =>
  encode(text).length > 32_768 ? `${text.slice(0, 10_000).toWellFormed()}…` : text;

/**
 * The object's conditions with these set, for a plan's status. `lastTransitionTime` changes only with `status`, so an
 * unchanged condition causes no write. Other conditions are carried along, since the list may be replaced whole.
 *
 * @example
 * return { status: { conditions: conditions(object, { type: "Ready", status: true, reason: "Deployed" }) } };
 */
export function conditions(object: Resource, ...updates: ConditionUpdate[]): Condition[] {
  const all = new Map<string, Condition>(object.status?.conditions?.map((it: Condition) => [it.type, it]));
  const before = new Map(all);
  for (const { type, status: stated, reason, message = "", observedGeneration: observes } of updates) {
    const status = typeof stated === "string" ? stated : stated ? "True" : "False";
    const since = before.get(type)?.status === status && before.get(type)!.lastTransitionTime;
    const lastTransitionTime = since || `${new Date().toISOString().slice(0, 19)}Z`;
    const observedGeneration = observes === false ? undefined : object.metadata.generation;
    all.set(type, { type, status, reason, message: fitting(message), lastTransitionTime, observedGeneration });
  }
  return [...all.values()];
}

/**
 * Names an object as the target of a patch or a delete. Pass `cluster` if it was not read from the home cluster.
 *
 * @example
 * return { deletes: [{ target: targetOf(pod) }] };
 */
export function targetOf({ apiVersion, kind, metadata: { namespace, name, uid } }: Resource, cluster?: string): Target {
  return { cluster, apiVersion, kind, namespace, name, uid };
}

/** Text as base64 of its UTF-8, as in a Secret's `data`. */
export function encodeBase64(text: string): string {
  return encode(text).toBase64();
}

/** The text in a Secret's value. It throws for what is not base64. For bytes, use `Uint8Array.fromBase64`. */
export function decodeBase64(base64: string): string {
  return decode(Uint8Array.fromBase64(base64));
}

/** The SHA-256 of a text, in hexadecimal. Put it in a Pod template's annotation to roll the Pods when the text changes. */
export function sha256(text: string): string {
  return Uint8Array.fromBase64(callHost("crypto.hash", { algorithm: "sha256", data: encodeBase64(text) })).toHex();
}

const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3,
  μs: 1e-3,
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};

/** The milliseconds in a duration as Kubernetes writes one, such as "1h30m" or "2160h0m0s". It throws for any other text. */
export function parseDuration(text: string): number {
  let total = 0;
  const unsigned = text.replace(/^[-+]/, "");
  const rest = unsigned.replace(/(\d+(?:\.\d*)?|\.\d+)([nuµμm]?s|m|h)/gy, (_part, amount: string, unit: string) => {
    total += Number(amount) * UNIT_MS[unit]!;
    return "";
  });
  if (unsigned !== "0" && (rest || !unsigned)) throw new Error("invalid duration: write one such as 1h30m or 250ms");
  return Math.trunc(text.startsWith("-") ? -total : total);
}

/** Like `JSON.parse`, but an integer past 2^53 becomes a bigint and is not rounded. */
export function parseJson(text: string): unknown {
  return parseExactly(text);
}
