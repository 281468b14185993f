// Keys, signatures and new certificates. Keys and certificates are in PEM: decode a Secret's value first.
import { decodeBase64, encodeBase64 } from "./bytes";
import { callHost } from "./functions";
import { Json } from "./json/value";
import { View } from "./json/view";
import { Result } from "./result";
import { DistinguishedName } from "./x509";

/** A private key and its public key, in PEM. */
export class KeyPair extends View {
  get privateKey(): string {
    return this.get("privateKey").asString();
  }

  get publicKey(): string {
    return this.get("publicKey").asString();
  }
}

/**
 * `algorithm` is rsa-2048, rsa-3072, rsa-4096, ecdsa-p256, ecdsa-p384 or ed25519. The key is new in every call, so
 * store it in a Secret, and make one only if that has none.
 */
export function generateKey(algorithm: string): Result<KeyPair> {
  const result = callHost("crypto.generateKey", Json.object().set("algorithm", algorithm));
  return new Result(new KeyPair(result.value), result.error);
}

/**
 * Signs a string or bytes. `hash` is sha256, sha384 or sha512, and Ed25519 has its own. An ECDSA signature is in DER,
 * but a JWT needs the format "ieee-p1363".
 */
export function sign<T>(key: string, data: T, hash: string = "sha256", format: string = "der"): Result<Uint8Array> {
  const args = Json.object().set("key", key).set("data", encodeBase64<T>(data));
  const result = callHost("crypto.sign", args.set("hash", hash).set("format", format));
  return new Result(decodeBase64(result.value.asString()).value, result.error);
}

/** Say what it grants, and end with `selfSign` or `signWith`. Both give PEM. */
export class NewCertificate {
  private args: Json = Json.object();

  /** Both are milliseconds since 1970. */
  constructor(notBefore: i64, notAfter: i64) {
    this.args.set("notBefore", notBefore).set("notAfter", notAfter).set("subject", Json.object());
  }

  /** `attribute` is CN, O, OU, C, L, ST, STREET, POSTALCODE, SERIALNUMBER, or the OID of another. */
  subject(attribute: string, values: string[]): NewCertificate {
    this.args.get("subject").set(attribute, values);
    return this;
  }

  /** The whole subject of a request or of another certificate. */
  subjectAs(name: DistinguishedName): NewCertificate {
    return this.with("subject", name.json);
  }

  dnsNames(names: string[]): NewCertificate {
    return this.with("dnsNames", names);
  }

  ipAddresses(addresses: string[]): NewCertificate {
    return this.with("ipAddresses", addresses);
  }

  emailAddresses(addresses: string[]): NewCertificate {
    return this.with("emailAddresses", addresses);
  }

  uris(uris: string[]): NewCertificate {
    return this.with("uris", uris);
  }

  /** In the words of a CertificateSigningRequest's `spec.usages`, such as "server auth", or else as OIDs. */
  usages(usages: string[]): NewCertificate {
    return this.with("usages", usages);
  }

  isCA(isCA: bool = true): NewCertificate {
    return this.with("isCA", isCA);
  }

  /** The key to certify. */
  forPublicKey(publicKey: string): NewCertificate {
    return this.with("publicKey", publicKey);
  }

  /** Certifies a request's key, if its signature is valid. Its names are not taken: state those that you grant. */
  forRequest(request: string): NewCertificate {
    return this.with("request", request);
  }

  selfSign(key: string): Result<string> {
    const result = callHost("x509.issue", this.args.set("key", key));
    return new Result(result.value.asString(), result.error);
  }

  /** `issuer` is the certificate of `key`, or a chain that starts with it. */
  signWith(key: string, issuer: string): Result<string> {
    return this.with("issuer", issuer).selfSign(key);
  }

  private with<T>(key: string, value: T): NewCertificate {
    this.args.set<T>(key, value);
    return this;
  }
}
