import { ask } from "./runtime/call.js";

/** The fields that certificates and certificate requests share. */
export interface X509Fields {
  /** By attribute, as in `{ CN: ["web"], O: ["shop"] }`. */
  subject: Record<string, string[] | undefined>;
  dnsNames: string[];
  ipAddresses: string[];
  emailAddresses: string[];
  uris: string[];
  /** The type of each remaining alternative name. */
  otherNames: string[];
  /** As in a CertificateSigningRequest, or else OIDs. */
  usages: string[];
  isCA: boolean;
  /** OIDs. */
  extensions: string[];
  keyAlgorithm: string;
  keySize: number;
  /** In PEM. */
  publicKey: string;
}

/** A certificate. Its times are milliseconds since 1970, and its fingerprint is SHA-256. */
export interface Certificate extends X509Fields {
  issuer: X509Fields["subject"];
  serialNumber: string;
  notBefore: number;
  notAfter: number;
  fingerprint: string;
  /** This certificate alone. */
  pem: string;
}

/** What `x509.issue` signs. Keys and certificates are in PEM, and times are milliseconds since 1970. */
export interface NewCertificate {
  /** The private key that signs. */
  key: string;
  /** That key's certificate, or a chain that starts with it. Without one, the new certificate is self-signed. */
  issuer?: string;
  /** The key to certify. */
  publicKey?: string;
  /** A certificate request, in place of `publicKey`. Only its key is taken: state the names that you grant. */
  request?: string;
  /** By attribute, as in `{ CN: "web", O: ["shop"] }`. */
  subject: Record<string, string | string[] | undefined>;
  dnsNames?: string[];
  ipAddresses?: string[];
  emailAddresses?: string[];
  uris?: string[];
  /** As in a CertificateSigningRequest, such as "server auth", or else OIDs. */
  usages?: string[];
  isCA?: boolean;
  notBefore: number;
  notAfter: number;
}

/** The kinds of key that the host can make. */
export type KeyAlgorithm = "rsa-2048" | "rsa-3072" | "rsa-4096" | "ecdsa-p256" | "ecdsa-p384" | "ed25519";

/** A match's text and then its groups, with null for a group that took no part. */
export type Match = (string | null)[];

/** January is 1 and Sunday is 0. `offset` is the milliseconds ahead of UTC. */
export type LocalTime = Record<"year" | "month" | "day" | "hour" | "minute" | "second" | "weekday" | "offset", number>;

/** The digests that the host can compute. */
export type HashAlgorithm = "md5" | "sha1" | "sha224" | "sha256" | "sha384" | "sha512";

/**
 * The functions that the host lends, for {@link callHost}. Times are milliseconds since 1970, and a time zone is an
 * IANA name, or "" for UTC. Patterns have RE2's syntax, as in Go, and match in linear time whatever a user wrote.
 */
export interface HostFunctions {
  /** The digest of `data`. Both are in base64. */
  "crypto.hash"(input: { algorithm: HashAlgorithm; data: string }): string;
  /** The HMAC of `data` under `key`. All three are in base64. */
  "crypto.hmac"(input: { algorithm: HashAlgorithm; key: string; data: string }): string;
  /** A key pair in PEM. It is new in every call, so store it in a Secret, and make one only if that has none. */
  "crypto.generateKey"(input: { algorithm: KeyAlgorithm }): { privateKey: string; publicKey: string };
  /**
   * Signs `data` with a private key in PEM. Data and signature are in base64. The default hash is SHA-256, and Ed25519
   * has its own. An ECDSA signature is in DER, but a JWT needs the format "ieee-p1363".
   */
  "crypto.sign"(input: {
    key: string;
    data: string;
    hash?: "sha256" | "sha384" | "sha512";
    format?: "der" | "ieee-p1363";
  }): string;
  /** Checks a pattern, and gives the number of each named group. */
  "regex.compile"(input: { pattern: string }): { names: Record<string, number> };
  /** Whether the pattern matches anywhere. */
  "regex.test"(input: { pattern: string; text: string }): boolean;
  /** The first match. */
  "regex.find"(input: { pattern: string; text: string }): Match | null;
  /** Every match. */
  "regex.findAll"(input: { pattern: string; text: string }): Match[];
  /** The text with every match replaced. `$1` and `${name}` stand for groups. */
  "regex.replace"(input: { pattern: string; text: string; replacement: string }): string;
  /** The texts between the matches. */
  "regex.split"(input: { pattern: string; text: string }): string[];
  /** When a CronJob's schedule next occurs after `time`. */
  "time.next"(input: { schedule: string; time: number; timeZone: string }): number;
  /** When it last occurred, at or before `time`. */
  "time.previous"(input: { schedule: string; time: number; timeZone: string }): number;
  /** What clocks show at `time` in that zone. */
  "time.local"(input: { time: number; timeZone: string }): LocalTime;
  /** Reads a certificate request, and checks its signature. */
  "x509.request"(input: { pem: string }): X509Fields & { signatureValid: boolean };
  /** Reads each certificate in the text. No chain is checked. */
  "x509.certificates"(input: { pem: string }): Certificate[];
  /** Makes a certificate, in PEM. The same input gives the same certificate. */
  "x509.issue"(input: NewCertificate): string;
  /** Reads one document as Kubernetes does: `yes` is true, and a date is a string. */
  "yaml.parse"(input: { text: string }): unknown;
  /** Reads every document that is not empty. */
  "yaml.parseAll"(input: { text: string }): unknown[];
  /** Block YAML with sorted keys. */
  "yaml.print"(input: { value: unknown }): string;
}

/**
 * Calls one of the {@link HostFunctions}. They run at native speed and add nothing to the module. Input that is invalid
 * throws an Error, which you can catch, and which never quotes that input.
 *
 * @example
 * const wakeAt = callHost("time.next", { schedule: "0 8 * * 1-5", time: Date.now(), timeZone: "Europe/Berlin" });
 */
export function callHost<Name extends keyof HostFunctions>(
  name: Name,
  input: Parameters<HostFunctions[Name]>[0],
): ReturnType<HostFunctions[Name]> {
  const { value, error } = ask({ function: { ...input, name } }) as { value: never; error?: string };
  if (error !== undefined) throw new Error(error);
  return value;
}
