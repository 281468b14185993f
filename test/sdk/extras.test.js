import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fc from "fast-check";
import { test } from "uvu";
import { anyText, compute, forAll, textOf } from "./probe.js";

const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_VALUE = /^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$/;

test("base64 of text is Node's, and decodes to the text", () =>
  forAll(anyText, async (text) => {
    const encoded = Buffer.from(text).toString("base64");
    assert.equal(await compute("encodeBase64", text), encoded);
    assert.equal(await compute("decodeText", encoded), text.toWellFormed());
  }));

test("any bytes survive base64, with line breaks", () =>
  forAll(fc.uint8Array({ maxLength: 100 }), async (bytes) => {
    const again = Buffer.from(bytes).toString("base64");
    const value = Buffer.from(bytes).toString("hex");
    assert.deepEqual(await compute("decodeBase64", again.replace(/.{7}/g, "$&\r\n")), { value, again });
  }));

test("base64 that is not padded and standard is an error", () =>
  forAll(textOf([..."Az+/=-_ é", "QUJD"], 5), async (text) => {
    const valid = /^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/.test(text);
    assert.equal("error" in (await compute("decodeBase64", text)), !valid);
  }));

test("SHA-256 is Node's, at every length around a block's end", async () => {
  for (let length = 0; length < 200; length++)
    assert.equal(await compute("sha256", "x".repeat(length)), sha256("x".repeat(length)));
  await forAll(anyText, async (text) => assert.equal(await compute("sha256", text), sha256(text)));
});

test("a truncated name is valid, fits, and ends in a hash of the whole", () =>
  forAll(
    textOf(["a", "b.c", "d-e", "long-part.0"], 20).filter(Boolean),
    fc.integer({ min: 10, max: 63 }),
    async (name, limit) => {
      const short = await compute("truncateName", name, limit);
      if (name.length <= limit) return assert.equal(short, name);
      assert.match(short, SUBDOMAIN);
      assert.ok(short.length <= limit && short.endsWith(sha256(name).slice(0, 10)));
      assert.ok(name.startsWith(short.slice(0, -11)));
    },
  ));

test("a hashed name keeps its prefix", async () => {
  assert.equal(await compute("hashedName", "web", "a/b"), `web-${sha256("a/b").slice(0, 10)}`);
});

test("names and labels are judged by Kubernetes' rules", () =>
  forAll(textOf([..."aZ0-._/é", "a".repeat(31)], 5), async (text) => {
    const isValue = (part) => part.length <= 63 && LABEL_VALUE.test(part);
    const parts = text.split("/");
    const isKey =
      parts.length <= 2 &&
      parts.at(-1) !== "" &&
      isValue(parts.at(-1)) &&
      (parts.length === 1 || SUBDOMAIN.test(parts[0]));
    const isLabel = SUBDOMAIN.test(text) && !text.includes(".") && text.length <= 63;
    assert.deepEqual(await compute("names", text), [isLabel, SUBDOMAIN.test(text), isKey, isValue(text)]);
  }));

test("a glob matches what its regular expression matches", () =>
  forAll(textOf([..."ab**"], 5), textOf([..."ab"], 5), async (glob, text) => {
    assert.equal(await compute("glob", glob, text), new RegExp(`^${glob.replaceAll("*", ".*")}$`).test(text));
  }));

const date = fc.date({
  min: new Date("0000-01-01T00:00:00Z"),
  max: new Date("9999-12-31T23:59:59Z"),
  noInvalidDate: true,
});

test("times are read and written as Date does", () =>
  forAll(date, fc.constantFrom("Z", "+00:00", "+05:45", "-23:59", "456789Z"), async (time, ending) => {
    const text = time.toISOString().replace("Z", ending);
    assert.deepEqual(await compute("parseTime", text), { value: Date.parse(text) });
    assert.equal(await compute("formatTime", time.getTime()), time.toISOString().replace(/\.\d+/, ""));
  }));

test("a time that does not exist, or is not RFC 3339, is an error", async () => {
  const days = ["2100-02-29", "2030-04-31", "2030-13-01", "2030-00-01", "2030-01-00", "30-01-01"].map(
    (day) => `${day}T00:00:00Z`,
  );
  const times = ["", "T24:00:00Z", "T00:00:00", "T00:00:00.Z", "T00:00:00+01", "T00:00:00Z "].map(
    (time) => `2030-01-01${time}`,
  );
  for (const text of ["", ...days, ...times]) assert.match((await compute("parseTime", text)).error, /RFC 3339/, text);
  assert.deepEqual(await compute("parseTime", "2000-02-29T00:00:00.5Z"), {
    value: Date.UTC(2000, 1, 29, 0, 0, 0, 500),
  });
});

test("durations are read and written as Go does", async () => {
  const read = {
    0: 0,
    "1h30m": 5_400_000,
    "-1.5s": -1500,
    "+.5h": 1_800_000,
    "1500µs500000ns": 2,
    "1.m": 60_000,
    "2562047h": 9_223_369_200_000,
  };
  for (const [text, value] of Object.entries(read)) assert.deepEqual(await compute("parseDuration", text), { value });
  for (const text of ["", "1", "-", "s", ".s", "1d", "1s ", "1h-1m", "2562048h", "2562047h1h", "9".repeat(30) + "s"]) {
    assert.match((await compute("parseDuration", text)).error, /not a duration/, text);
  }
  const written = { "0s": 0, "250ms": 250, "1.5s": 1500, "1m0s": 60_000, "-1h0m0.001s": -3_600_001 };
  for (const [text, value] of Object.entries(written)) assert.equal(await compute("formatDuration", value), text);
  await forAll(fc.integer({ min: -9e12, max: 9e12 }), async (value) => {
    assert.deepEqual(await compute("parseDuration", await compute("formatDuration", value)), { value });
  });
});

test("quantities are written in Kubernetes' canonical form", async () => {
  const canonical = {
    "1.5Gi": "1536Mi",
    "1024Mi": "1Gi",
    "0.5Ki": "512",
    1.5: "1500m",
    "1000m": "1",
    "12e6": "12M",
    "+1E": "1E",
    "-0": "0",
    "0.1n": "1n",
    "1.1Ki": "1126400m",
  };
  for (const [given, text] of Object.entries(canonical)) assert.equal((await compute("quantity", given)).text, text);
  assert.equal((await compute("quantity", 0.25)).text, "250m");
  assert.equal((await compute("quantity", "7Ei", "7Ei")).sum, `${2n ** 63n - 1n}`);
  for (const text of ["", "Mi", "1K", "1mi", "1 ", "1e", "1e3k", "1.2.3", "8Ei", "1e99999999999", null]) {
    assert.match((await compute("quantity", text)).error, /quantity/, text);
  }
});

const SCALES = {
  n: 1n,
  u: 10n ** 3n,
  m: 10n ** 6n,
  "": 10n ** 9n,
  k: 10n ** 12n,
  M: 10n ** 15n,
  G: 10n ** 18n,
  T: 10n ** 21n,
  P: 10n ** 24n,
  E: 10n ** 27n,
};
for (const [i, letter] of [..."KMGTPE"].entries()) SCALES[`${letter}i`] = 1024n ** BigInt(i + 1) * 10n ** 9n;
const awayFromZero = (value, unit) => (value + (value < 0n ? 1n - unit : unit - 1n)) / unit;

function nanosOf(text) {
  const [, whole, fraction = "", suffix] = /^(-?\d+)(?:\.(\d+))?(.*)$/.exec(text);
  return awayFromZero(BigInt(whole + fraction) * SCALES[suffix], 10n ** BigInt(fraction.length));
}

test("quantities agree with exact arithmetic", () => {
  const suffix = fc.constantFrom("n", "u", "m", "", "k", "G", "Ki", "Mi", "Gi");
  const quantity = fc.tuple(fc.stringMatching(/^-?[0-9]{1,5}(\.[0-9]{1,12})?$/), suffix).map((parts) => parts.join(""));
  return forAll(quantity, quantity, async (left, right) => {
    const { text, value, milli, order, sum, difference } = await compute("quantity", left, right);
    const [a, b] = [nanosOf(left), nanosOf(right)];
    assert.deepEqual([text, sum, difference].map(nanosOf), [a, a + b, a - b]);
    assert.deepEqual([value, milli].map(BigInt), [awayFromZero(a, 10n ** 9n), awayFromZero(a, 10n ** 6n)]);
    assert.equal(Math.sign(order), Math.sign(Number(a - b)));
  });
});

test.run();
