// `crypto.generateKey`. An RSA key can take seconds, so no key is made within a call's time limit: the call is dropped,
// and made again once the key is there.
import { generateKeyPair } from "node:crypto";
import { promisify } from "node:util";
import { type KeyAlgorithm, type KeyPair, keyPairOf } from "../../base/keys.js";
import { FairSemaphore } from "../../kube/fair-semaphore.js";
import type { KeyRequest, KeySource } from "../model/plugin.js";

const generate = promisify(generateKeyPair);
// Node's few threads for such work also look up every host name, so slow keys take turns.
const rsaTurns = new FairSemaphore(1, { reserve: false });

export const generateKey: KeySource = async ({ algorithm, plugin, signal }) => {
  const [type, size] = algorithm.split(/-p?/);
  if (type === "ed25519") return keyPairOf(await generate("ed25519"));
  if (type === "ecdsa") return keyPairOf(await generate("ec", { namedCurve: `P-${size}` }));
  await rsaTurns.acquire(plugin, signal);
  return generate("rsa", { modulusLength: Number(size) })
    .then(keyPairOf)
    .finally(() => rsaTurns.release(plugin));
};

/** The keys of one call, which are the same in each of its runs. */
export class NewKeys {
  private readonly made = new Map<string, KeyPair>();
  private missed: KeyRequest | undefined;

  constructor(private readonly source: KeySource) {}

  get privateKeys(): string[] {
    return [...this.made.values()].map(({ privateKey }) => privateKey);
  }

  /** Undefined until `makeMissing` has made it. */
  get(request: KeyRequest): KeyPair | undefined {
    const pair = this.made.get(idOf(request));
    if (!pair) this.missed = request;
    return pair;
  }

  /** Gives nothing if the last run lacked no key. */
  makeMissing(): Promise<unknown> | undefined {
    const { missed } = this;
    this.missed = undefined;
    return missed && this.source(missed).then((pair) => this.made.set(idOf(missed), pair));
  }
}

const idOf = ({ algorithm, position }: { algorithm: KeyAlgorithm; position: number }): string =>
  `${algorithm} ${position}`;

/** Gives every call the same keys. Only for plans that are never carried out. */
export function sharedKeys(): KeySource {
  const keys = new Map<string, Promise<KeyPair>>();
  return (request) => {
    // One version's rehearsal may end while the other's waits for the key.
    if (!keys.has(idOf(request))) keys.set(idOf(request), generateKey({ ...request, signal: undefined }));
    return keys.get(idOf(request))!;
  };
}
