// A rotation takes three steps, so that the API server trusts whichever certificate any replica serves:
// register the next CA beside the current one, serve the next certificate, and drop the previous CA.
// A new token under the same certificate takes the same steps, only sooner.
import { X509Certificate } from "node:crypto";
import { isIP } from "node:net";

/** What rotates together. With --webhook-cert-dir it has no `cert` or `key`. */
export interface Generation {
  ca: string;
  cert?: string;
  key?: string;
  /** The key from which the paths' tokens are derived. */
  token: string;
}

export interface Generations {
  current: Generation;
  next?: Generation;
  previous?: Generation;
  /** When the next step is due. It is set once every registration has followed the last one. */
  dueAt?: number;
}

/** Time for every API server to see a registration, and every replica the Secret. */
const PROMOTE_AFTER_MS = 30_000;
/** Time for every kubelet to update a mounted Secret. */
const RETIRE_AFTER_MS = 10 * 60_000;
/** Time for every replica to see the Secret. */
const PROMOTE_TOKEN_AFTER_MS = 2_000;
/** An API server goes on with a CRD's former settings for 5 s. */
const RETIRE_TOKEN_AFTER_MS = 10_000;

export const hasSameCertificate = (one: Generation, other: Generation): boolean =>
  one.ca === other.ca && one.cert === other.cert;

export const allOf = ({ current, next, previous }: Generations): Generation[] =>
  [current, next, previous].filter((generation) => generation !== undefined);

export function isFor(cert: string, host: string): boolean {
  const certificate = new X509Certificate(cert);
  // Go's TLS looks at the alternative names alone.
  return Boolean(isIP(host) ? certificate.checkIP(host) : certificate.checkHost(host, { subject: "never" }));
}

/** 0 when it was issued, and 1 when it expires. */
export function ageOf(cert: string, now: number): number {
  const { validFrom, validTo } = new X509Certificate(cert);
  return (now - Date.parse(validFrom)) / (Date.parse(validTo) - Date.parse(validFrom));
}

/** For a certificate that nobody accepts, where waiting would only prolong the failures. */
export function replaced({ current }: Generations, fresh: Generation, now: number): Generations {
  return { current: fresh, previous: current, dueAt: now + RETIRE_AFTER_MS };
}

export function begun(generations: Generations, next: Generation): Generations {
  return { ...generations, next, dueAt: undefined };
}

/** Gives the same value where no step is due. `registered` says that every registration has all the CAs, and the token. */
export function advanced(generations: Generations, now: number, registered: boolean): Generations {
  const { current, next, previous, dueAt } = generations;
  const other = next ?? previous;
  if (!other || !registered) return generations;
  const [promoteMs, retireMs] = hasSameCertificate(current, other)
    ? [PROMOTE_TOKEN_AFTER_MS, RETIRE_TOKEN_AFTER_MS]
    : [PROMOTE_AFTER_MS, RETIRE_AFTER_MS];
  if (dueAt === undefined) return { ...generations, dueAt: now + (next ? promoteMs : retireMs) };
  if (now < dueAt) return generations;
  return next ? { current: next, previous: current } : { current };
}
