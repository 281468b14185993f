// A plugin's private keys: how it gets them, and that nothing shows them.
import { generateKeyPairSync, X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createHarness } from "#host/author/fixtures/harness.js";
import { readRecording } from "#host/author/replay/file.js";
import { compareReplay, replay } from "#host/author/replay/replay.js";
import { keyPairOf } from "#host/base/keys.js";
import { digestOf } from "#host/catalog/digest.js";
import { generateKey } from "#host/engine/read/new-keys.js";
import { Recorder } from "#host/inspector/recorder/recorder.js";
import { recordingOf } from "#host/inspector/recorder/recording.js";
import { createPool } from "#host/sandbox/pool.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { library } from "../sandbox/functions/call.js";
import { debugBuild, folderWith, MANIFEST } from "../sdk/guest.js";
import { definitionOf, startEngine } from "../support/engine.js";
import { reconcilium } from "../support/host.js";
import { until } from "../support/until.js";
import { definition, limits, object } from "./traces.js";

const SOURCE = `import { callHost, decodeBase64, encodeBase64, get } from "reconcilium/plugin";
export function reconcile({ data }) {
  const ca = get("v1", "Secret", "ca")?.data;
  const signer = data.key ?? (ca && decodeBase64(ca["tls.key"]));
  const issuer = data.issuer ?? (ca && decodeBase64(ca["tls.crt"]));
  const { privateKey, publicKey } = callHost("crypto.generateKey", { algorithm: data.algorithm });
  const certificate = callHost("x509.issue", {
    key: signer ?? privateKey, issuer, publicKey, subject: { CN: "web" }, notBefore: 0, notAfter: 1000,
  });
  const said = [privateKey, signer ?? ""].flatMap((key) => [key, encodeBase64(key), key.split("\\n").slice(1, -2).join("")]);
  for (const text of said) console.log(text);
  console.log(" ".repeat(4040) + privateKey);
  const stringData = { "tls.key": privateKey, "tls.crt": certificate };
  return {
    children: [{ object: { apiVersion: "v1", kind: "Secret", metadata: { name: "web" }, stringData }, createOnly: true }],
    events: said.map((message) => ({ reason: "Careless", message })),
    requeueAfter: issuer && callHost("x509.certificates", { pem: issuer })[0].notAfter / 1e6,
  };
}`;
const [CONFIG_MAP, SECRET] = ["ConfigMap", "Secret"].map((kind) => ({ apiVersion: "v1", kind }));
const scopes = { for: { ...CONFIG_MAP, namespace: "default" }, reads: [{ ...SECRET, name: "ca" }], owns: [SECRET] };
const { for: scope, ...rights } = scopes;
const manifest = { ...MANIFEST, language: "typescript", reconcilers: [{ name: "main", for: scope }], ...rights };
const { bytes } = await debugBuild(folderWith({ "plugin.yaml": JSON.stringify(manifest), "index.ts": SOURCE }));
const harness = await createHarness({ module: bytes });

const key = keyPairOf(generateKeyPairSync("ec", { namedCurve: "P-256" })).privateKey;
const facts = { subject: { CN: "hidden name" }, isCA: true, notBefore: 0, notAfter: Date.UTC(2040, 0) };
const issuer = (await library("x509"))("issue", { key, ...facts }).value;
const job = (data) => object("job", { data: { algorithm: "ed25519", ...data } });
const ca = (stringData) => object("ca", { stringData }, "Secret");
const madeBy = ({ plan }) => JSON.parse(plan).children[0].object.stringData;

async function firstCall(objects, seed) {
  const { calls, problems } = await harness.run({ objects, seed, expect: { errors: [] } });
  assert.equal(problems, []);
  return calls.find(({ result }) => result === "applied");
}

function assertNoTrace(text, keys) {
  for (const pem of keys) {
    const parts = [pem.split("\n")[1].slice(0, 24), ...pem.split("\n").slice(1, -3), btoa(pem).slice(60, 100)];
    for (const part of parts) assert.not.match(text, part);
  }
}

const SOURCES = {
  "a Secret": [job(), ca({ "tls.key": key, "tls.crt": issuer })],
  "a Secret, with its certificate elsewhere": [job({ issuer }), ca({ "tls.key": key })],
  "a ConfigMap": [job({ key, issuer })],
};

for (const [source, objects] of Object.entries(SOURCES)) {
  test(`neither a new key nor one from ${source} is in a recording, which still replays`, async () => {
    const call = await firstCall(objects);
    const keys = [key, madeBy(call)["tls.key"]];
    assert.is(call.logs.length, 7);
    // A key that is not a Secret's is known only by its form, which the third of its lines has lost.
    const isKnown = (_, index) => source !== "a ConfigMap" || index !== 5;
    assertNoTrace(JSON.stringify([call.logs.filter(isKnown), call.events.filter(isKnown)]), keys);

    const recorder = new Recorder();
    recorder.installed(definition({ name: MANIFEST.name, digest: digestOf(bytes) }), bytes, limits);
    recorder.call(call);
    const recording = JSON.stringify(recordingOf(recorder, recorder.find(1)));
    assertNoTrace(recording, [...keys, issuer]);
    assert.match(recording, "[masked private key: ed25519 key 2]");

    const file = path.join(folderWith(), "call.json");
    fs.writeFileSync(file, recording);
    const read = await readRecording(file);
    const { same, lines } = compareReplay(read, await replay(read, bytes));
    assert.ok(same, lines.join("\n"));
    if (source === "a Secret")
      assert.match((await reconcilium(["replay", file, "--fixture"])).stderr, "fixture passes");
  });
}

test("a fixture's keys follow from its seed", async () => {
  const keyFor = async (seed) => madeBy(await firstCall([job({ algorithm: "ecdsa-p384" })], seed));
  const [first, again, other] = [await keyFor(1), await keyFor(1), await keyFor(2)];
  assert.equal(again, first);
  assert.is.not(other["tls.key"], first["tls.key"]);
});

async function withEngine(objects, install, check, options) {
  const server = new MemoryApiServer();
  for (const each of objects) server.apply(each);
  const run = await startEngine(server, { namespace: "kube-public", ...options });
  try {
    install(run);
    await check(run);
  } finally {
    await run.stop();
  }
}

const generate = (read, algorithm) => read({ function: { name: "crypto.generateKey", algorithm } });

test("a host's key is made outside the call, which sees only the last of its runs", async () => {
  const pool = createPool();
  const guest = await pool.load(bytes, limits);
  const install = ({ engine }) => engine.install({ ...definitionOf({ name: "p", ...scopes }), guest });
  await withEngine([job({ algorithm: "rsa-2048" })], install, async (run) => {
    const call = await until("the call is applied", () => run.calls()[0]);
    assert.is(new X509Certificate(madeBy(call)["tls.crt"]).publicKey.asymmetricKeyDetails.modulusLength, 2048);
    assert.is(call.reads.filter(({ query }) => query.includes("generateKey")).length, 1);
    assertNoTrace(JSON.stringify(run.logs), [madeBy(call)["tls.key"]]);
  }).finally(() => pool.close());
});

test("a call gets 32 different keys, and then an error", async () => {
  let replies;
  const greedy = (_object, { read }) => ((replies = Array.from({ length: 33 }, () => generate(read, "ed25519"))), {});
  await withEngine(
    [job()],
    (run) => run.install({ name: "p", ...scopes }, greedy),
    (run) => run.settled(),
  );
  assert.equal(replies.pop(), { error: "the call has asked for too many keys: the limit is 32" });
  assert.is(new Set(replies.map(({ value }) => value.privateKey)).size, 32);
});

test("a plugin stops without the keys that its calls wait for", async () => {
  let [asked, made] = [0, 0];
  const keys = (request) => (asked++, generateKey(request).then((pair) => (made++, pair)));
  const jobs = Array.from({ length: 30 }, (_, index) => object(`job-${index}`));
  const install = (run) => run.install({ name: "p", ...scopes }, (_, { read }) => (generate(read, "rsa-2048"), {}));
  await withEngine(jobs, install, () => until("every call waits", () => asked === 30), { keys });
  assert.ok(made < 30);
});

test.run();
