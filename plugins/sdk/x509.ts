// Certificates and certificate requests. In a Secret or a CertificateSigningRequest the PEM is in base64: decode it first.
import { callHost } from "./functions";
import { Json } from "./json/value";
import { View } from "./json/view";
import { Result } from "./result";

/** Every certificate in a PEM text, in order. Other blocks are passed over. No signature or chain is checked. */
export function parseCertificates(pem: string): Result<Certificate[]> {
  const result = callHost("x509.certificates", Json.object().set("pem", pem));
  const certificates = new Array<Certificate>(result.value.length);
  for (let i = 0; i < certificates.length; i++) certificates[i] = new Certificate(result.value.item(i));
  return new Result(certificates, result.error);
}

/** A request with a wrong signature still parses: ask `signatureValid`. */
export function parseCertificateRequest(pem: string): Result<CertificateRequest> {
  const result = callHost("x509.request", Json.object().set("pem", pem));
  return new Result(new CertificateRequest(result.value), result.error);
}

/** A certificate's subject or issuer. */
export class DistinguishedName extends View {
  /** Of several, the last, which is the one that Kubernetes uses. */
  get commonName(): string {
    const names = this.get("CN");
    return names.item(names.length - 1).asString();
  }

  get organizations(): string[] {
    return this.values("O");
  }

  /** `attribute` is CN, O, OU, C, L, ST, STREET, POSTALCODE, SERIALNUMBER, or the OID of another. */
  values(attribute: string): string[] {
    return this.get(attribute).asStrings();
  }
}

/** What a certificate grants, or a request asks for. */
export class CertificateFields extends View {
  get subject(): DistinguishedName {
    return new DistinguishedName(this.get("subject"));
  }

  get dnsNames(): string[] {
    return this.get("dnsNames").asStrings();
  }

  get ipAddresses(): string[] {
    return this.get("ipAddresses").asStrings();
  }

  get emailAddresses(): string[] {
    return this.get("emailAddresses").asStrings();
  }

  get uris(): string[] {
    return this.get("uris").asStrings();
  }

  /** The type of each alternative name that is in none of the other four lists, such as "directoryName". */
  get otherNames(): string[] {
    return this.get("otherNames").asStrings();
  }

  /** In the words of a CertificateSigningRequest's `spec.usages`, such as "server auth", or else as OIDs. */
  get usages(): string[] {
    return this.get("usages").asStrings();
  }

  get isCA(): bool {
    return this.get("isCA").asBool();
  }

  /** The OID of every extension. */
  get extensions(): string[] {
    return this.get("extensions").asStrings();
  }

  /** "RSA", "ECDSA", "Ed25519", or "" for another. */
  get keyAlgorithm(): string {
    return this.get("keyAlgorithm").asString();
  }

  /** In bits. */
  get keySize(): i32 {
    return <i32>this.get("keySize").asInt();
  }

  /** In PEM. */
  get publicKey(): string {
    return this.get("publicKey").asString();
  }
}

/** An X.509 certificate request, as in a CertificateSigningRequest's `spec.request`. */
export class CertificateRequest extends CertificateFields {
  /** Whether the key in the request signed it. */
  get signatureValid(): bool {
    return this.get("signatureValid").asBool();
  }
}

/** An X.509 certificate. */
export class Certificate extends CertificateFields {
  get issuer(): DistinguishedName {
    return new DistinguishedName(this.get("issuer"));
  }

  /** In hex. */
  get serialNumber(): string {
    return this.get("serialNumber").asString();
  }

  /** Milliseconds since 1970, as is `notAfter`. */
  get notBefore(): i64 {
    return this.get("notBefore").asInt();
  }

  get notAfter(): i64 {
    return this.get("notAfter").asInt();
  }

  /** The SHA-256 of its DER, in hex. */
  get fingerprint(): string {
    return this.get("fingerprint").asString();
  }

  /** This certificate alone. */
  get pem(): string {
    return this.get("pem").asString();
  }
}
