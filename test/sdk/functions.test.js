// The SDK's side of the host functions, through a compiled plugin. test/sandbox/functions has their semantics.
import { createHash, createHmac, createPublicKey, verify, X509Certificate } from "node:crypto";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { seededKey } from "#host/author/fixtures/seeded-keys.js";
import { certificate, request } from "../sandbox/functions/openssl.js";
import { call, compute, computeText, forAll, textOf } from "./probe.js";

const HOUR = 3_600_000;

test("a regular expression tests, finds, replaces and splits", async () => {
  assert.equal(await compute("regex", "(?P<name>\\pL+)-(\\d+)?", ["é-1, b-.", "${2}:$name"]), {
    test: true,
    found: true,
    groups: ["é-1", "é", "1", "é"],
    all: ["é-1", "b-"],
    replaced: { value: "1:é, :b." },
    split: ["", ", ", "."],
  });
  const none = { test: false, found: false, groups: ["", "", "", ""], all: [], replaced: { value: "b" }, split: ["b"] };
  assert.equal(await compute("regex", "a", ["b", "c"]), none);
});

test("an invalid pattern is an error, and so is each use of it", async () => {
  const error = "invalid regular expression: missing closing )";
  assert.equal(await compute("regex", "(a", ["a"]), { error, test: { error } });
});

test("a quoted text matches only itself", async () => {
  const text = textOf([..."\\.+*?()|[]{}^$a-é😀"], 4);
  await forAll(text, text, async (a, b) => {
    assert.equal(await compute("quote", a, a), { value: true });
    assert.equal(await compute("quote", a, b), { value: a === b });
  });
});

test("schedules and local time are in milliseconds", async () => {
  const noon = Date.parse("2030-07-01T12:00:00Z");
  assert.equal(await compute("next", "0 20 * * *", [noon, "Europe/Berlin"]), { value: noon + 6 * HOUR });
  assert.equal(await compute("previous", "@daily", [noon, ""]), { value: noon - 12 * HOUR });
  assert.equal(await compute("localTime", noon + 5000, "Asia/Kolkata"), {
    value: [2030, 7, 1, 17, 30, 5, 1, 5.5 * HOUR],
  });
  assert.match((await compute("next", "0 24 * * *", [noon])).error, "the hour is malformed");
  assert.match((await compute("localTime", noon, "Mars/Olympus")).error, "unknown time zone");
});

test("a long duration may have days and weeks", async () => {
  const hours = { "7d": 168, "1w2d12h": 228, "1.5d": 36, "-1w": -168, "30m": 0.5, 0: 0, "15250w": 15250 * 168 };
  for (const [text, value] of Object.entries(hours)) {
    assert.equal(await compute("parseLongDuration", text), { value: value * HOUR });
  }
  for (const text of ["", "7", "d", "1y", "1D", "1d ", "15251w", "9".repeat(30) + "w"]) {
    assert.match((await compute("parseLongDuration", text)).error, "invalid duration");
  }
});

test("YAML keeps 64-bit integers and the order of keys", async () => {
  const parsed = await computeText("parseYaml", JSON.stringify("b: -9223372036854775808\n1: [yes]"));
  assert.is(parsed, '{"value":{"b":-9223372036854775808,"1":[true]}}');
  assert.equal(await compute("formatYaml", { b: [2n ** 63n - 1n], a: "no" }), {
    value: 'a: "no"\nb:\n- 9223372036854775807\n',
  });
  assert.equal(await compute("formatYaml"), { value: "null\n" });
  assert.equal(await compute("parseYamlDocuments", "a: 1\n---\n---\nb: 2"), { value: [{ a: 1 }, { b: 2 }] });
});

test("an input past the limit is an error, not an abort", async () => {
  assert.match((await compute("parseYaml", "x".repeat(4.1 * 2 ** 20))).error, "too large: the limit is 4 MiB");
});

test("hashes and HMACs are Node's", async () => {
  const text = fc.string({ unit: "binary" });
  await forAll(fc.constantFrom("md5", "sha1", "sha256", "sha512"), text, text, async (algorithm, key, data) => {
    assert.is((await compute("digest", algorithm, data)).value, createHash(algorithm).update(data).digest("hex"));
    const mac = createHmac(algorithm, key).update(data).digest("hex");
    assert.is((await compute("hmac", algorithm, [key, data])).value, mac);
  });
  assert.match((await compute("digest", "crc32", "")).error, "not one of md5, sha1");
});

test("a request shows all that an approver must check", async () => {
  const pem = request({
    subject: "/O=system:nodes/CN=decoy/CN=system:node:a",
    extensions: [
      "subjectAltName=DNS:a.example,IP:10.0.0.1,email:a@example.com,URI:spiffe://a/b,RID:1.2.3",
      "extendedKeyUsage=serverAuth",
    ],
  });
  assert.equal((await compute("request", pem)).value, {
    commonName: "system:node:a",
    organizations: ["system:nodes"],
    dnsNames: ["a.example"],
    ipAddresses: ["10.0.0.1"],
    emailAddresses: ["a@example.com"],
    uris: ["spiffe://a/b"],
    otherNames: ["registeredID:1.2.3"],
    usages: ["server auth"],
    isCA: false,
    extensions: ["2.5.29.17", "2.5.29.37"],
    key: "ECDSA 256",
    signatureValid: true,
  });
  assert.match((await compute("request", "")).error, "no PEM block");
});

test("each certificate of a bundle reads as it does in Node", async () => {
  const pems = [
    certificate({ subject: "/CN=a", extensions: ["basicConstraints=CA:TRUE"], flags: ["-set_serial", "0x80"] }),
    certificate({ subject: "/CN=b", flags: ["-days", "36500"] }),
  ];
  const expected = pems
    .map((pem) => new X509Certificate(pem))
    .map(({ subject, issuer, validFrom, validTo, ca, serialNumber, fingerprint256 }) => ({
      names: [subject.slice(3), issuer.slice(3)],
      validity: [Date.parse(validFrom), Date.parse(validTo)],
      isCA: ca,
      serialNumber: serialNumber.toLowerCase(),
      fingerprint: fingerprint256.replaceAll(":", "").toLowerCase(),
    }));
  assert.equal(await compute("certificates", pems.join("# a comment\n")), { value: expected });
});

test("a plugin makes a key, signs with it, and issues a certificate", async () => {
  const value = seededKey("ed25519", "probe");
  const pem = request({ subject: "/O=shop/CN=web" });
  const { plan, queries } = await call({ op: "issue", a: pem }, { replies: [{ value }] });
  assert.equal(queries, [{ function: { name: "crypto.generateKey", algorithm: "ed25519" } }]);
  const issued = new X509Certificate(plan.status.result.value);
  assert.equal(
    [issued.subject, issued.issuer, issued.subjectAltName, Date.parse(issued.validTo)],
    ["O=shop\nCN=web", "CN=ca", "DNS:web.example, IP Address:10.0.0.1", 2000],
  );
  assert.ok(issued.verify(createPublicKey(value.publicKey)));

  const { privateKey, publicKey } = seededKey("ecdsa-p384", "probe");
  const signature = Buffer.from((await compute("sign", privateKey, "é")).value, "hex");
  assert.ok(verify("sha384", Buffer.from("é"), publicKey, signature));
});

test("a literal gives a value that can be changed, and a malformed one names its line", async () => {
  assert.equal(await compute("literals"), {
    name: "web",
    args: ["--port", "80"],
    script: "echo é\n",
    resources: { limit: 9007199254740993n },
  });
  assert.match((await call({ op: "badLiteral" })).message, /in a literal: invalid YAML at line 1.* functions\.ts:\d+/);
});

test.run();
