// Reads certificates and certificate requests from PEM. It builds no chain, and so says nothing about trust.
import { constants, createHash, createPublicKey, verify, type KeyObject } from "node:crypto";
import { CertificationRequest } from "@peculiar/asn1-csr";
import { id_RSASSA_PSS, RsaSaPssParams } from "@peculiar/asn1-rsa";
import { AsnConvert } from "@peculiar/asn1-schema";
import { Certificate, Extensions, type SubjectPublicKeyInfo } from "@peculiar/asn1-x509";
import { InputError } from "../../base/errors.js";
import type { JsonObject } from "../../base/json.js";
import { publicPem } from "../../base/keys.js";
import { defineLibrary } from "./library.js";
import { formatBlock, readBlocks } from "./pem.js";
import { describeExtensions, describeName } from "./x509-fields.js";

const EXTENSION_REQUEST = "1.2.840.113549.1.9.14";
const CURVE_BITS: Record<string, number> = { secp224r1: 224, prime256v1: 256, secp384r1: 384, secp521r1: 521 };

// The signatures that Go checks, each with its type of key and its digest.
export const SIGNATURES: Record<string, [key: string, digest: string | null]> = {
  "1.2.840.113549.1.1.5": ["rsa", "sha1"],
  "1.2.840.113549.1.1.11": ["rsa", "sha256"],
  "1.2.840.113549.1.1.12": ["rsa", "sha384"],
  "1.2.840.113549.1.1.13": ["rsa", "sha512"],
  "1.2.840.10045.4.1": ["ec", "sha1"],
  "1.2.840.10045.4.3.2": ["ec", "sha256"],
  "1.2.840.10045.4.3.3": ["ec", "sha384"],
  "1.2.840.10045.4.3.4": ["ec", "sha512"],
  "1.3.101.112": ["ed25519", null],
};
const PSS_DIGESTS: Record<string, string> = {
  "2.16.840.1.101.3.4.2.1": "sha256",
  "2.16.840.1.101.3.4.2.2": "sha384",
  "2.16.840.1.101.3.4.2.3": "sha512",
};

export function publicKeyOf(info: SubjectPublicKeyInfo): KeyObject | undefined {
  try {
    return createPublicKey({ key: Buffer.from(AsnConvert.serialize(info)), format: "der", type: "spki" });
  } catch {
    return undefined;
  }
}

function describeKey(key: KeyObject | undefined): JsonObject {
  return { ...describeAlgorithm(key), publicKey: key ? publicPem(key) : "" };
}

function describeAlgorithm(key: KeyObject | undefined): JsonObject {
  const { modulusLength = 0, namedCurve = "" } = key?.asymmetricKeyDetails ?? {};
  if (key?.asymmetricKeyType === "rsa") return { keyAlgorithm: "RSA", keySize: modulusLength };
  if (key?.asymmetricKeyType === "ec") return { keyAlgorithm: "ECDSA", keySize: CURVE_BITS[namedCurve] ?? 0 };
  if (key?.asymmetricKeyType === "ed25519") return { keyAlgorithm: "Ed25519", keySize: 256 };
  return { keyAlgorithm: "", keySize: 0 };
}

function isSignedBy(key: KeyObject, request: CertificationRequest): boolean {
  const { algorithm, parameters } = request.signatureAlgorithm;
  const [signed, signature] = [Buffer.from(request.certificationRequestInfoRaw!), Buffer.from(request.signature)];
  if (algorithm === id_RSASSA_PSS && parameters && key.asymmetricKeyType === "rsa") {
    const { hashAlgorithm, saltLength } = AsnConvert.parse(parameters, RsaSaPssParams);
    const digest = PSS_DIGESTS[hashAlgorithm.algorithm];
    const padding = constants.RSA_PKCS1_PSS_PADDING;
    return digest !== undefined && verify(digest, signed, { key, padding, saltLength }, signature);
  }
  const scheme = SIGNATURES[algorithm];
  return scheme !== undefined && scheme[0] === key.asymmetricKeyType && verify(scheme[1], signed, key, signature);
}

function describeRequest(der: Buffer): JsonObject {
  const request = AsnConvert.parse(der, CertificationRequest);
  const { subject, subjectPKInfo, attributes } = request.certificationRequestInfo;
  const extensions = Array.from(attributes ?? [])
    .filter(({ type }) => type === EXTENSION_REQUEST)
    .flatMap(({ values }) => values.flatMap((value) => [...AsnConvert.parse(value, Extensions)]));
  const key = publicKeyOf(subjectPKInfo);
  return {
    subject: describeName(subject),
    ...describeExtensions(extensions),
    ...describeKey(key),
    signatureValid: key !== undefined && isSignedBy(key, request),
  };
}

function describeCertificate(der: Buffer): JsonObject {
  const { tbsCertificate: certificate } = AsnConvert.parse(der, Certificate);
  const serialNumber = Buffer.from(certificate.serialNumber).toString("hex");
  return {
    subject: describeName(certificate.subject),
    ...describeExtensions([...(certificate.extensions ?? [])]),
    ...describeKey(publicKeyOf(certificate.subjectPublicKeyInfo)),
    issuer: describeName(certificate.issuer),
    // DER puts a zero byte before a first byte that would read as negative.
    serialNumber: serialNumber.replace(/^00(?=..)/, ""),
    notBefore: certificate.validity.notBefore.getTime().getTime(),
    notAfter: certificate.validity.notAfter.getTime().getTime(),
    fingerprint: createHash("sha256").update(der).digest("hex"),
    pem: formatBlock("CERTIFICATE", der),
  };
}

export function readRequest(pem: string): JsonObject {
  // An approver and a signer could each read a different one.
  if (pem.indexOf("-----BEGIN") !== pem.lastIndexOf("-----BEGIN")) {
    throw new InputError("invalid certificate request: there is more than one PEM block");
  }
  return readBlocks(pem, "CERTIFICATE REQUEST", describeRequest)[0]!;
}

export default defineLibrary("x509", {
  certificates: (args) => readBlocks(args.string("pem"), "CERTIFICATE", describeCertificate),
  request: (args) => readRequest(args.string("pem")),
  issue: { file: "x509-issue" },
});
