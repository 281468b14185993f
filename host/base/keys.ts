// Key pairs in PEM, and how to tell a private key in a text.
import type { KeyObject } from "node:crypto";

export const KEY_ALGORITHMS = ["rsa-2048", "rsa-3072", "rsa-4096", "ecdsa-p256", "ecdsa-p384", "ed25519"] as const;
export type KeyAlgorithm = (typeof KEY_ALGORITHMS)[number];

/** PKCS #8 and SubjectPublicKeyInfo. */
export type KeyPair = { privateKey: string; publicKey: string };

// A log line may have been cut before the key's end. The second form is base64 that starts with "-----BEGIN".
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^]*?(-----END [A-Z ]{0,20}PRIVATE KEY-----|$)|LS0tLS1CRUdJTi[\w+/=-]+/g;

export const publicPem = (key: KeyObject): string => key.export({ type: "spki", format: "pem" }) as string;

export function keyPairOf({ privateKey, publicKey }: Record<keyof KeyPair, KeyObject>): KeyPair {
  return { privateKey: privateKey.export({ type: "pkcs8", format: "pem" }) as string, publicKey: publicPem(publicKey) };
}

/** Finds them by their form, plain or in base64, so it does not matter where they came from. */
export function replacePrivateKeys(text: string, maskOf: (key: string) => string): string {
  return text.replace(PRIVATE_KEY, (found) =>
    found.startsWith("-") || Buffer.from(found, "base64").includes("PRIVATE KEY-----") ? maskOf(found) : found,
  );
}

export const holdsPrivateKey = (text: string): boolean => replacePrivateKeys(text, () => "") !== text;
