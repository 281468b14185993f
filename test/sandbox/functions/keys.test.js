import { createPrivateKey, generateKeyPairSync, verify, X509Certificate } from "node:crypto";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { seededKey } from "#host/author/fixtures/seeded-keys.js";
import { KEY_ALGORITHMS, keyPairOf } from "#host/base/keys.js";
import { library } from "./call.js";
import { openssl, request, verifyChain } from "./openssl.js";

const [crypto, x509] = [await library("crypto"), await library("x509")];
const ALGORITHMS = KEY_ALGORITHMS.filter((algorithm) => !/3072|4096/.test(algorithm));
const PAIRS = ALGORITHMS.map((algorithm) => seededKey(algorithm, "a"));
const [rsa, ecdsa, , ed25519] = PAIRS;
const generated = (...args) => keyPairOf(generateKeyPairSync(...args));

const DATA = Buffer.from("sample");
const sign = (key, options) => crypto("sign", { key, data: DATA.toString("base64"), ...options });
const times = { notBefore: Date.now() - 60_000, notAfter: Date.UTC(2060, 0) };
const issue = (args) => x509("issue", { subject: { CN: "a" }, ...times, ...args });
const issued = (args) => issue(args).value ?? assert.unreachable(issue(args).error);
const root = issued({ key: ecdsa.privateKey, subject: { CN: "root" }, isCA: true });
const under = { key: ecdsa.privateKey, issuer: root, publicKey: ed25519.publicKey };

/** A CA that OpenSSL made, with its key. */
function foreignCa(...extensions) {
  const flags = ["-config", "/dev/null", "-nodes", "-keyout", "-", "-utf8", "-subj", "/C=DE/O=Müller+OU=x/CN=ca"];
  const added = ["subjectKeyIdentifier=hash", ...extensions].flatMap((extension) => ["-addext", extension]);
  const both = openssl(["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-521", ...flags, ...added]);
  return { key: both, issuer: both };
}

test("a seeded key is one that OpenSSL finds sound", () => {
  for (const { privateKey } of PAIRS) assert.match(openssl(["pkey", "-check", "-noout"], privateKey), "is valid");
  assert.is(createPrivateKey(rsa.privateKey).asymmetricKeyDetails.modulusLength, 2048);
});

test("a signature holds for each key and hash, and is the same each time", () => {
  for (const { privateKey, publicKey } of [...PAIRS, generated("ec", { namedCurve: "P-521" })]) {
    for (const hash of [undefined, "sha384", "sha512"]) {
      for (const format of [undefined, "ieee-p1363"]) {
        const { value } = sign(privateKey, { hash, format });
        const digest = privateKey === ed25519.privateKey ? null : (hash ?? "sha256");
        assert.ok(verify(digest, DATA, { key: publicKey, dsaEncoding: format }, Buffer.from(value, "base64")));
        assert.is(sign(privateKey, { hash, format }).value, value);
      }
    }
  }
});

test("a key works as tools write it and as people paste it", () => {
  const as = ({ privateKey }, type) => createPrivateKey(privateKey).export({ type, format: "pem" });
  const parameters = openssl(["ecparam", "-name", "prime256v1"]);
  assert.equal(sign(as(rsa, "pkcs1")), sign(rsa.privateKey));
  const pem = ecdsa.privateKey;
  const forms = [
    parameters + as(ecdsa, "sec1"),
    `\ufeff${pem.replaceAll("\n", "\r\n")}`,
    pem.replaceAll("\n", " "),
    root + pem,
  ];
  for (const form of [...forms, pem.replace(/^/gm, "    ")]) assert.is(sign(form).value, sign(pem).value);
});

test("an unfit key gets an error that says why, and quotes nothing", () => {
  const encrypted = (type) =>
    createPrivateKey(rsa.privateKey).export({ type, format: "pem", cipher: "aes-128-cbc", passphrase: "a" });
  const none = "there is no PEM block of the type PRIVATE KEY";
  const invalid = (cause) => `invalid private key: ${cause}`;
  const otherType = invalid("the key must be RSA, Ed25519, or ECDSA on P-256, P-384 or P-521");
  const cases = [
    ["hunter2", none],
    [rsa.publicKey, none],
    [btoa(rsa.privateKey), `${none}; decode the base64 first`],
    [rsa.privateKey.slice(0, 300), invalid("it has no END line")],
    [rsa.privateKey.replace(/\n.{64}/, ""), invalid("its DER is malformed")],
    [rsa.privateKey + ecdsa.privateKey, invalid("there is more than one")],
    [encrypted("pkcs8"), invalid("it is encrypted")],
    [encrypted("pkcs1"), invalid("it is encrypted")],
    [rsa.privateKey.replaceAll("PRIVATE", "OPENSSH PRIVATE"), invalid("it must be in PKCS #8, PKCS #1 or SEC 1")],
    [generated("rsa", { modulusLength: 1024 }).privateKey, invalid("an RSA key must have from 2048 to 8192 bits")],
    [generated("x25519").privateKey, otherType],
    [generated("ec", { namedCurve: "secp256k1" }).privateKey, otherType],
  ];
  for (const [key, error] of cases) assert.equal([sign(key), issue({ key })], [{ error }, { error }]);
  assert.is(sign(rsa.privateKey, { hash: "md5" }).error, "the hash is not one of sha256, sha384, sha512");
  assert.match(crypto("generateKey", { algorithm: "rsa-512" }).error, "the algorithm is not one of rsa-2048, ");
});

test("OpenSSL accepts a root, an intermediate and a leaf, under each type of key", () => {
  for (const [index, top] of PAIRS.entries()) {
    const middle = PAIRS.at(index - 1);
    const ca = issued({ key: top.privateKey, subject: { CN: "root" }, isCA: true });
    const issuer = issued({ key: top.privateKey, issuer: ca, publicKey: middle.publicKey, isCA: true });
    const grants = { subject: {}, dnsNames: ["*.shop.example"], usages: ["server auth"] };
    const leaf = issued({ key: middle.privateKey, issuer: issuer + ca, request: request(), ...grants });
    assert.match(verifyChain(leaf + issuer, ca, ["-purpose", "sslserver", "-verify_hostname", "a.shop.example"]), "OK");
    assert.throws(() => verifyChain(leaf + issuer, ca, ["-purpose", "sslclient"]));
  }
  const ca = foreignCa("basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign");
  assert.match(verifyChain(issued({ ...ca, publicKey: rsa.publicKey }), ca.issuer), "OK");
});

test("a certificate grants what was stated, and nothing that its request asked for", () => {
  const pem = request({ extensions: ["subjectAltName=DNS:evil.example", "basicConstraints=CA:TRUE"] });
  const stated = {
    subject: { C: ["DE"], O: ["a", "b, c"], "1.2.840.113549.1.9.1": ["a@b"], CN: ["é 日本"] },
    dnsNames: ["a.example", "_srv.b"],
    ipAddresses: ["10.0.0.1", "2001:db8::1"],
    emailAddresses: ["a@b.example"],
    uris: ["spiffe://cluster.local/ns/a/sa/b"],
    usages: ["digital signature", "decipher only", "client auth", "1.2.3.4"],
    isCA: false,
    notBefore: Date.UTC(2030, 0),
    notAfter: Date.UTC(2060, 0),
  };
  const args = { ...under, publicKey: undefined, request: pem, ...stated };
  const [found] = x509("certificates", { pem: issued(args) }).value;
  for (const key of Object.keys(stated)) assert.equal(found[key], stated[key]);
  assert.is(found.publicKey, openssl(["req", "-config", "/dev/null", "-pubkey", "-noout"], pem));
  assert.is(x509("request", { pem }).value.publicKey, found.publicKey);

  const names = (ipAddresses) => new X509Certificate(issued({ ...under, ipAddresses })).subjectAltName;
  assert.is(names(["::ffff:1.2.3.4", "::"]), "IP Address:0:0:0:0:0:FFFF:102:304, IP Address:0:0:0:0:0:0:0:0");
});

test("the same input gives the same certificate, and any other gives another serial number", () => {
  assert.is(issued(under), issued(under));
  const changes = [{}, { dnsNames: ["a"] }, { notBefore: 0 }, { publicKey: rsa.publicKey }];
  const serials = changes.map((change) => new X509Certificate(issued({ ...under, ...change })).serialNumber);
  assert.is(new Set(serials).size, changes.length);
});

test("a certificate that no verifier would accept is refused, with the reason", () => {
  const forged = request().replace(/.(?=.{8}\n-----END)/, (digit) => (digit === "A" ? "B" : "A"));
  const cases = [
    [{ key: rsa.privateKey }, "does not belong to the issuer's certificate"],
    [{ issuer: issued({ key: ecdsa.privateKey }) }, "is not a CA's"],
    [foreignCa("basicConstraints=CA:TRUE", "keyUsage=cRLSign"), 'lacks the usage "cert sign"'],
    [{ ...foreignCa("basicConstraints=CA:TRUE,pathlen:0"), isCA: true }, "may not sign another CA"],
    [{ issuer: undefined }, "must be for the signing key"],
    [{ publicKey: undefined }, "give the request or the publicKey"],
    [{ request: request() }, "not both"],
    [{ publicKey: undefined, request: forged }, "invalid certificate request: "],
    [{ publicKey: undefined, request: request({ key: ["rsa:1024"] }) }, "from 2048 to 8192 bits"],
    [{ subject: {} }, "needs a subject or another name"],
    [{ subject: { commonName: "a" } }, "must be an OID, or one of CN, "],
    [{ subject: { CN: "a\0.evil" } }, "the subject's CN is empty, or not valid"],
    [{ subject: { C: "Germany" } }, "the subject's C is"],
    [{ dnsNames: ["a", "bücher.example"] }, "dnsNames[1] is not a DNS name"],
    [{ dnsNames: Array(1001).fill("a") }, "too many dnsNames: the limit is 1000"],
    [{ ipAddresses: ["10.0.0.0/8"] }, "ipAddresses[0] is not"],
    [{ uris: ["/a"] }, "uris[0] is not"],
    [{ usages: ["serverAuth"] }, "usages[0] is neither"],
    [{ usages: ["cert sign"] }, "only a CA"],
    [{ notAfter: times.notBefore }, "notAfter must be later"],
    [{ notAfter: 1e15 }, "from 1970 to 9999"],
  ];
  for (const [change, message] of cases) {
    const { error = "none" } = issue({ ...under, ...change });
    assert.ok(error.includes(message), `${message}, but the error is: ${error}`);
  }
});

test.run();
