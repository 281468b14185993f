// Signatures made by `cosign sign --key`, in both its layouts: the Sigstore bundle of cosign 3, and the `.sig` tag.
import { createPublicKey, type KeyObject, verify } from "node:crypto";
import { ed25519ph } from "@noble/curves/ed25519.js";
import { decodeText } from "../../base/documents.js";
import { InputError } from "../../base/errors.js";
import { readInput } from "../../base/files.js";
import { member } from "../../base/json.js";
import { DIGEST } from "../digest.js";
import { LoadError } from "../load-error.js";
import { jsonIn, listAt, RegistryOutage } from "./http.js";
import { MOST_REFERRERS, type Repository } from "./repository.js";

/** `payload` and `signature` are base64. A bundle's has a `payloadType`. */
export interface Signature {
  payload: string;
  signature: string;
  payloadType?: string;
}

const SIGNATURE_ANNOTATION = "dev.cosignproject.cosign/signature";
const BUNDLE_TYPE = "application/vnd.dev.sigstore.bundle";
const SIGN_PREDICATE = "https://sigstore.dev/cosign/sign/v1";
const ED25519_SIGNATURE_BYTES = 64;
const MOST_BYTES = 2 ** 20;
const PUBLIC_KEY = /-----BEGIN (?:RSA )?PUBLIC KEY-----[^-]*-----END (?:RSA )?PUBLIC KEY-----/g;

async function keysIn(file: string): Promise<KeyObject[]> {
  const blocks = decodeText(await readInput(file), file).match(PUBLIC_KEY);
  try {
    if (blocks) return blocks.map((block) => createPublicKey(block));
  } catch {
    // Reported below.
  }
  throw new InputError(`${file} is not a public key in PEM, such as cosign.pub`);
}

/** A file may hold several keys, as while one takes over from another. */
export async function readTrustKeys(files: string[] = []): Promise<KeyObject[]> {
  return (await Promise.all(files.map(keysIn))).flat();
}

/** One referrer that was deleted or damaged must not hide the signatures after it. */
function skipUnreadable(error: unknown): undefined {
  if (!(error instanceof LoadError) || error instanceof RegistryOutage) throw error;
  return undefined;
}

async function* bundled(repository: Repository, list: () => Promise<unknown[]>): AsyncGenerator<Signature> {
  for (const referrer of (await list()).slice(-MOST_REFERRERS)) {
    // The index's artifactType cannot be relied on: cosign fills it in differently with no referrers API.
    const address = String(member(referrer, "digest"));
    const manifest = DIGEST.test(address) ? await repository.manifest(address).catch(skipUnreadable) : undefined;
    const [layer] = listAt(manifest && jsonIn(manifest), "layers");
    if (!String(member(layer, "mediaType")).startsWith(BUNDLE_TYPE)) continue;
    if (Number(member(layer, "size")) > MOST_BYTES) continue;
    const bundle = await repository.blob(String(member(layer, "digest")), MOST_BYTES).catch(skipUnreadable);
    if (!bundle) continue;
    const envelope = member(jsonIn(bundle), "dsseEnvelope");
    const [payload, payloadType] = [String(member(envelope, "payload")), String(member(envelope, "payloadType"))];
    yield { payload, payloadType, signature: String(member(listAt(envelope, "signatures")[0], "sig")) };
  }
}

async function* tagged(repository: Repository, digest: string): AsyncGenerator<Signature> {
  const manifest = await repository.manifest(`${digest.replace(":", "-")}.sig`);
  for (const layer of listAt(manifest && jsonIn(manifest), "layers").slice(-MOST_REFERRERS)) {
    const signature = member(member(layer, "annotations"), SIGNATURE_ANNOTATION);
    if (typeof signature !== "string") continue;
    const payload = await repository.blob(String(member(layer, "digest")), MOST_BYTES).catch(skipUnreadable);
    if (payload) yield { payload: payload.toString("base64"), signature };
  }
}

/** Whether one of the keys made this signature, and made it for this manifest. */
export function isTrustedSignature(digest: string, signed: Signature, keys: KeyObject[]): boolean {
  const { payloadType } = signed;
  const payload = Buffer.from(signed.payload, "base64");
  const claim = jsonIn(payload);
  // An attestation is signed in the same way, and may well say that the module is unsafe.
  const names =
    payloadType === undefined
      ? member(member(member(claim, "critical"), "image"), "docker-manifest-digest") === digest
      : member(claim, "predicateType") === SIGN_PREDICATE &&
        listAt(claim, "subject").some((subject) => `sha256:${member(member(subject, "digest"), "sha256")}` === digest);
  const header = payloadType === undefined ? "" : `DSSEv1 ${payloadType.length} ${payloadType} ${payload.length} `;
  const message = Buffer.concat([Buffer.from(header), payload]);
  const signature = Buffer.from(signed.signature, "base64");
  return names && keys.some((key) => isSignedBy(key, message, signature));
}

function isSignedBy(key: KeyObject, message: Buffer, signature: Buffer): boolean {
  const type = key.asymmetricKeyType;
  if (type === "ec" || type === "rsa")
    return ["sha256", "sha384", "sha512"].some((hash) => verify(hash, message, key, signature));
  if (type !== "ed25519" || signature.length !== ED25519_SIGNATURE_BYTES) return false;
  // cosign 3 signs with Ed25519ph, which node:crypto lacks.
  const point = Buffer.from(key.export({ format: "jwk" }).x!, "base64url");
  return verify(null, message, key, signature) || ed25519ph.verify(signature, message, point, { zip215: false });
}

export async function findTrustedSignature(
  repository: Repository,
  digest: string,
  keys: KeyObject[],
): Promise<Signature> {
  const places = [
    bundled(repository, () => repository.referrers(digest)),
    bundled(repository, () => repository.referrersByTag(digest)),
    tagged(repository, digest),
  ];
  let signed = false;
  let failure: LoadError | undefined;
  for (const place of places) {
    try {
      for await (const signature of place) {
        if (isTrustedSignature(digest, signature, keys)) return signature;
        signed = true;
      }
    } catch (error) {
      if (!(error instanceof LoadError)) throw error;
      failure ??= error;
    }
  }
  // The signature may be in the place that could not be searched.
  if (failure) throw failure;
  const problem = signed ? "is signed, but not with a trusted key" : "is not signed; `cosign sign --key` signs it";
  throw new LoadError("Untrusted", `${digest} ${problem}`);
}
