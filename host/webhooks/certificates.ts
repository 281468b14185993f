// Issues the listener's certificate. The library is slow to load, so import this only when one is needed.
import { KeyObject, randomBytes, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import * as x509 from "@peculiar/x509";

const LIFETIME_MS = 365 * 86_400_000;
// The API server's clock may be behind ours.
const BACKDATED_MS = 3_600_000;
const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };

const newKeys = (): Promise<webcrypto.CryptoKeyPair> =>
  webcrypto.subtle.generateKey(ALGORITHM, true, ["sign", "verify"]);

/** A new CA, and its one certificate, in PEM. The CA's key is thrown away, so that it can sign nothing else. */
export async function issueCertificate(host: string, now: number): Promise<{ ca: string; cert: string; key: string }> {
  const [authority, server] = await Promise.all([newKeys(), newKeys()]);
  // A bundle holds several during a rotation, and clients find an issuer by its name.
  const issuer = `CN=reconcilium-webhooks-ca-${randomBytes(4).toString("hex")}`;
  async function certify(subject: string, { publicKey }: typeof server, extensions: x509.Extension[]): Promise<string> {
    const validity = { notBefore: new Date(now - BACKDATED_MS), notAfter: new Date(now + LIFETIME_MS) };
    const signing = { issuer, signingKey: authority.privateKey, signingAlgorithm: ALGORITHM };
    return `${await x509.X509CertificateGenerator.create({ subject, publicKey, extensions, ...validity, ...signing })}\n`;
  }
  const ca = await certify(issuer, authority, [
    new x509.BasicConstraintsExtension(true, undefined, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    await x509.SubjectKeyIdentifierExtension.create(authority.publicKey),
  ]);
  const cert = await certify("CN=reconcilium-webhooks", server, [
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? "ip" : "dns", value: host }]),
    await x509.AuthorityKeyIdentifierExtension.create(authority.publicKey),
  ]);
  return { ca, cert, key: KeyObject.from(server.privateKey).export({ type: "pkcs8", format: "pem" }) as string };
}
