// Signatures that depend only on the key and the data, so that a plan which holds one is the same in every call.
import { createHash, createPrivateKey, type KeyObject, sign } from "node:crypto";
import { p256, p384, p521 } from "@noble/curves/nist.js";
import { InputError } from "../../base/errors.js";
import { defineLibrary } from "./library.js";
import { readBlocks } from "./pem.js";

const CURVES = { prime256v1: p256, secp384r1: p384, secp521r1: p521 };
const HASHES = ["sha256", "sha384", "sha512"] as const;
const FORMATS = ["der", "ieee-p1363"] as const;
const ENCODINGS = { "PRIVATE KEY": "pkcs8", "RSA PRIVATE KEY": "pkcs1", "EC PRIVATE KEY": "sec1" } as const;
// Less is breakable. A signature with more is slow, and the call's deadline cannot interrupt it.
const [LEAST_RSA_BITS, MOST_RSA_BITS] = [2048, 8192];

export type Hash = (typeof HASHES)[number];

const curveOf = (key: KeyObject): typeof p256 | undefined =>
  CURVES[key.asymmetricKeyDetails?.namedCurve as keyof typeof CURVES];

/** Gives the key, if it is fit to sign with or to certify. */
export function checkedKey(key: KeyObject): KeyObject {
  const bits = key.asymmetricKeyDetails?.modulusLength ?? 0;
  if (key.asymmetricKeyType === "rsa" && (bits < LEAST_RSA_BITS || bits > MOST_RSA_BITS)) {
    throw new InputError(`an RSA key must have from ${LEAST_RSA_BITS} to ${MOST_RSA_BITS} bits`);
  }
  if (key.asymmetricKeyType === "rsa" || key.asymmetricKeyType === "ed25519" || curveOf(key)) return key;
  throw new InputError("the key must be RSA, Ed25519, or ECDSA on P-256, P-384 or P-521");
}

export function readPrivateKey(pem: string): KeyObject {
  const [label = "PRIVATE KEY", ...others] = pem.match(/(?<=-----BEGIN )[A-Z ]{0,20}PRIVATE KEY(?=-----)/g) ?? [];
  if (others.length > 0) throw new InputError("invalid private key: there is more than one");
  if (/BEGIN ENCRYPTED|4,ENCRYPTED/.test(pem)) throw new InputError("invalid private key: it is encrypted");
  const type = ENCODINGS[label as keyof typeof ENCODINGS];
  if (!type) throw new InputError("invalid private key: it must be in PKCS #8, PKCS #1 or SEC 1");
  return readBlocks(pem, label, (key) => checkedKey(createPrivateKey({ key, format: "der", type })))[0]!;
}

export function signWith(key: KeyObject, data: Buffer, hash: Hash, format: (typeof FORMATS)[number] = "der"): Buffer {
  const curve = curveOf(key);
  if (!curve) return sign(key.asymmetricKeyType === "rsa" ? hash : null, data, key);
  // Node's ECDSA takes a random nonce. This one derives it, as RFC 6979 says.
  const secret = Buffer.from(key.export({ format: "jwk" }).d!, "base64url");
  const signature = curve.sign(createHash(hash).update(data).digest(), secret, { prehash: false });
  return Buffer.from(signature.toBytes(format === "der" ? "der" : "compact"));
}

export default defineLibrary("crypto", {
  sign: (args) => {
    const [pem, data] = [args.string("key"), args.bytes("data")];
    const hash = args.has("hash") ? args.oneOf("hash", HASHES) : "sha256";
    const format = args.has("format") ? args.oneOf("format", FORMATS) : "der";
    return signWith(readPrivateKey(pem), data, hash, format).toString("base64");
  },
});
