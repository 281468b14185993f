// Makes a certificate. The same arguments give the same bytes.
import { createHash, createHmac, createPublicKey, type KeyObject } from "node:crypto";
import { AsnConvert, OctetString } from "@peculiar/asn1-schema";
import * as x509 from "@peculiar/asn1-x509";
import { InputError } from "../../base/errors.js";
import { publicPem } from "../../base/keys.js";
import { formatBytes, LIMITS } from "../limits.js";
import { type Arguments, defineLibrary } from "./library.js";
import { formatBlock, readBlocks } from "./pem.js";
import { checkedKey, type Hash, readPrivateKey, signWith } from "./sign.js";
import { extension, grantedExtensions, nameOf } from "./x509-grants.js";
import { describeExtensions } from "./x509-fields.js";
import { publicKeyOf, readRequest, SIGNATURES } from "./x509.js";

const END_OF_TIME = Date.UTC(10_000, 0);
const CURVE_HASHES: Record<string, Hash> = { secp384r1: "sha384", secp521r1: "sha512" };
const SERIAL_BYTES = 16;

const toArrayBuffer = (bytes: Uint8Array): ArrayBuffer => new Uint8Array(bytes).buffer;

// For two types of key, `equals` leaves an error in OpenSSL that fails the thread's next use of any key.
const isPair = (publicKey: KeyObject | undefined, privateKey: KeyObject): boolean =>
  publicKey !== undefined && publicPem(publicKey) === publicPem(createPublicKey(privateKey));

function extensionOf<T>({ extensions }: x509.TBSCertificate, id: string, type: new () => T): T | undefined {
  const value = extensions?.find(({ extnID }) => extnID === id)?.extnValue;
  return value && AsnConvert.parse(value, type);
}

/** The first certificate of the text, so that a chain will do. Refuses one under which no verifier would accept the new one. */
function readIssuer(pem: string, key: KeyObject, forCA: boolean): x509.TBSCertificate {
  const issuer = readBlocks(pem, "CERTIFICATE", (der) => AsnConvert.parse(der, x509.Certificate).tbsCertificate)[0]!;
  if (!isPair(publicKeyOf(issuer.subjectPublicKeyInfo), key)) {
    throw new InputError("the private key does not belong to the issuer's certificate");
  }
  const constraints = extensionOf(issuer, x509.id_ce_basicConstraints, x509.BasicConstraints);
  if (!constraints?.cA) throw new InputError("the issuer's certificate is not a CA's");
  const usages = describeExtensions([...issuer.extensions!]).usages as string[];
  if (extensionOf(issuer, x509.id_ce_keyUsage, x509.KeyUsage) && !usages.includes("cert sign")) {
    throw new InputError('the issuer\'s certificate lacks the usage "cert sign"');
  }
  if (forCA && constraints.pathLenConstraint === 0) throw new InputError("the issuer may not sign another CA");
  return issuer;
}

/** The key that the certificate is for. */
function subjectKeyOf(args: Arguments, signer: KeyObject): KeyObject {
  if (args.has("request") && args.has("publicKey")) throw new InputError("give a request or a publicKey, not both");
  if (args.has("publicKey")) {
    const read = (key: Buffer): KeyObject => checkedKey(createPublicKey({ key, format: "der", type: "spki" }));
    return readBlocks(args.string("publicKey"), "PUBLIC KEY", read)[0]!;
  }
  if (args.has("request")) {
    const { publicKey, signatureValid } = readRequest(args.string("request"));
    if (!signatureValid) throw new InputError("invalid certificate request: its signature is wrong");
    return checkedKey(createPublicKey(publicKey as string));
  }
  if (args.has("issuer")) throw new InputError("with an issuer, give the request or the publicKey to certify");
  return createPublicKey(signer);
}

function validityOf(args: Arguments): x509.Validity {
  // A certificate holds whole seconds.
  const [from, to] = ["notBefore", "notAfter"].map((key) => Math.floor(args.integer(key) / 1000) * 1000);
  if (from! < 0 || to! >= END_OF_TIME) throw new InputError("a certificate's times must be from 1970 to 9999");
  if (to! <= from!) throw new InputError("notAfter must be later than notBefore; both are in milliseconds");
  return new x509.Validity({ notBefore: new Date(from!), notAfter: new Date(to!) });
}

function signatureAlgorithm({ asymmetricKeyType: type }: KeyObject, hash: Hash): x509.AlgorithmIdentifier {
  const [algorithm] = Object.entries(SIGNATURES).find(([, it]) => it[0] === type && (it[1] ?? hash) === hash)!;
  return new x509.AlgorithmIdentifier({ algorithm, parameters: type === "rsa" ? null : undefined });
}

/** It differs for any two certificates, and nobody can foretell it without the signer's key. */
function serialNumberOf(content: x509.TBSCertificate, signer: KeyObject): ArrayBuffer {
  const hmac = createHmac("sha256", signer.export({ type: "pkcs8", format: "der" }));
  const serial = hmac.update(Buffer.from(AsnConvert.serialize(content))).digest();
  // Positive, and with no leading zero.
  serial[0] = (serial[0]! & 0x3f) | 0x40;
  return toArrayBuffer(serial.subarray(0, SERIAL_BYTES));
}

function issue(args: Arguments): string {
  const signer = readPrivateKey(args.string("key"));
  const isCA = args.has("isCA") && args.flag("isCA");
  const issuer = args.has("issuer") ? readIssuer(args.string("issuer"), signer, isCA) : undefined;
  const key = subjectKeyOf(args, signer);
  if (!issuer && !isPair(key, signer)) {
    throw new InputError("with no issuer a certificate is self-signed, so it must be for the signing key");
  }
  const subject = nameOf(args.lists("subject"));
  if (subject.length === 0 && (isCA || !issuer))
    throw new InputError("a CA or a self-signed certificate needs a subject");

  const keyInfo = AsnConvert.parse(key.export({ type: "spki", format: "der" }), x509.SubjectPublicKeyInfo);
  const keyId = createHash("sha1").update(Buffer.from(keyInfo.subjectPublicKey)).digest();
  const extensions = new x509.Extensions(grantedExtensions(args, subject, isCA));
  extensions.push(extension(x509.id_ce_subjectKeyIdentifier, new OctetString(keyId)));
  const keyIdentifier = issuer && extensionOf(issuer, x509.id_ce_subjectKeyIdentifier, x509.KeyIdentifier);
  if (keyIdentifier) {
    extensions.push(extension(x509.id_ce_authorityKeyIdentifier, new x509.AuthorityKeyIdentifier({ keyIdentifier })));
  }

  const hash = CURVE_HASHES[signer.asymmetricKeyDetails?.namedCurve ?? ""] ?? "sha256";
  const tbsCertificate = new x509.TBSCertificate({
    version: x509.Version.v3,
    signature: signatureAlgorithm(signer, hash),
    issuer: issuer?.subject ?? subject,
    validity: validityOf(args),
    subject,
    subjectPublicKeyInfo: keyInfo,
    extensions,
  });
  tbsCertificate.serialNumber = serialNumberOf(tbsCertificate, signer);
  const signatureValue = toArrayBuffer(signWith(signer, Buffer.from(AsnConvert.serialize(tbsCertificate)), hash));
  const signed = { tbsCertificate, signatureAlgorithm: tbsCertificate.signature, signatureValue };
  const der = AsnConvert.serialize(new x509.Certificate(signed));
  if (der.byteLength <= LIMITS.certificateBytes) return formatBlock("CERTIFICATE", Buffer.from(der));
  throw new InputError(`the certificate is too large: the limit is ${formatBytes(LIMITS.certificateBytes)}`);
}

export default defineLibrary("x509", { issue });
