import { generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { silentLogger } from "#host/base/log.js";
import { digestOf } from "#host/catalog/digest.js";
import { pullModule, pushModule } from "#host/catalog/oci/artifact.js";
import { pullThroughCache } from "#host/catalog/oci/cache.js";
import { readTrustKeys } from "#host/catalog/oci/cosign.js";
import { storedCredentials } from "#host/kube/registry-login.js";
import { formatReference, parseReference } from "#host/catalog/oci/reference.js";
import { certify, startTunnel } from "../kube/network.js";
import { reconcilium, scratchFolder } from "../support/host.js";
import { manifest, obedient } from "./modules.js";
import { refused } from "./refused.js";
import { dockerConfig, LOGIN, run, saved, serve, signer, startRegistry } from "./registry.js";

// The calls made in this process must not find the developer's logins.
process.env.DOCKER_CONFIG = scratchFolder();

let open, locked, trusted, stranger, trustKeys;
const fronts = [];

test.before(async () => {
  [open, locked] = await Promise.all([startRegistry(), startRegistry({ login: true })]);
  [trusted, stranger] = await Promise.all([signer(), signer()]);
  trustKeys = await readTrustKeys([trusted.publicKey]);
});
test.after(() => Promise.all([open, locked, ...fronts].map((server) => server?.stop())));

/** Pushes a module that no other test has. */
async function pushed(name, version = "1") {
  const module = Buffer.from(obedient({ name }, version));
  const tagged = `${open.host}/${name}:v1`;
  const digest = await pushModule(parseReference(tagged), module, manifest({ name }), {});
  return { module, tagged, digest, pinned: `${open.host}/${name}@${digest}` };
}

const pull = async (reference, options = {}) => (await pullModule(parseReference(reference), options)).module;
const dockerFolder = (config) => ({ DOCKER_CONFIG: path.dirname(saved("config.json", JSON.stringify(config))) });

/** A server in front of the open registry. What `intercept` does not answer goes through. */
async function front(intercept) {
  const server = await serve((request, response) => {
    if (intercept(request, response)) return;
    const { method, headers } = request;
    const relay = (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    request.pipe(http.request(`http://${open.host}${request.url}`, { method, headers, agent: false }, relay));
  });
  fronts.push(server);
  return server.host;
}

test("a reference names its registry, and only well-formed parts", async () => {
  assert.is(formatReference(parseReference("oci://Example.com:5000/a/b")), "example.com:5000/a/b:latest");
  assert.is(formatReference(parseReference("index.docker.io/b:1")), "docker.io/library/b:1");
  for (const bad of [
    "plugin",
    "team/plugin",
    "a.b/../c",
    "a.b/C",
    "a.b/c:",
    "a.b/c?d",
    "a.b/c@sha256:12",
    "u:p@a.b/c",
    "a.b:99999/c",
  ]) {
    await refused(() => parseReference(bad), /expected a reference/);
  }
});

test("stored credentials go to the entry that fits best, and to no other host", () => {
  const keys = ["https://r.example/v1/", "r.example/team", "*.wild.example", "https://index.docker.io/v1/"];
  const auths = Object.fromEntries(keys.map((key) => [key, { username: key, password: "p" }]));
  const keyFor = (reference) => storedCredentials(parseReference(reference), auths)[0]?.username;
  assert.equal(["r.example/teams", "r.example/team/a", "a.wild.example/a", "docker.io/a/b"].map(keyFor), keys);
  for (const other of ["r.example:5000/a", "r.example.org/a", "wild.example/a"]) assert.is(keyFor(other), undefined);
});

test("a wildcard in a key stands for part of one label, as for the kubelet", () => {
  const keys = [
    "*.dkr.ecr.*.amazonaws.com",
    "*.dkr.ecr.eu-*.amazonaws.com",
    "*-docker.pkg.dev",
    "R.*:5000",
    "p.example:*",
  ];
  const auths = Object.fromEntries(keys.map((key) => [key, { username: key, password: "p" }]));
  const keysFor = (host) => storedCredentials(parseReference(`${host}/a`), auths).map(({ username }) => username);
  assert.equal(keysFor("1.dkr.ecr.us-east-1.amazonaws.com"), [keys[0]]);
  assert.equal(keysFor("1.dkr.ecr.eu-west-1.amazonaws.com"), [keys[1], keys[0]]);
  assert.equal(["europe-docker.pkg.dev", "r.example:5000"].flatMap(keysFor), keys.slice(2, 4));
  const others = ["1.dkr.ecr.a.b.amazonaws.com", "1.dkr.ecr.a.amazonaws.com.cn", "1.dkr.ecr.a.amazonaws.com:444"];
  assert.equal([...others, "docker.pkg.dev", "r.example", "r.a.b:5000", "p.example:1"].flatMap(keysFor), []);
});

test("oras reads what push wrote, in the Wasm layout", async () => {
  const module = Buffer.from(obedient());
  const { stdout } = await reconcilium(["push", saved("m.wasm", module), `${open.host}/ours:v1`]);
  const fetched = await run("oras", ["manifest", "fetch", "--plain-http", `${open.host}/ours:v1`]);
  assert.is(stdout, `${open.host}/ours:v1@${digestOf(fetched.trim())}\n`);
  const { config, layers } = JSON.parse(fetched);
  assert.equal(
    [config, ...layers].map(({ mediaType }) => mediaType),
    ["application/vnd.wasm.config.v0+json", "application/wasm"],
  );
  const cwd = scratchFolder();
  await run("oras", ["pull", "--plain-http", stdout.trim()], { cwd });
  assert.ok(module.equals(fs.readFileSync(path.join(cwd, "sample.wasm"))));
});

test("pull reads what oras wrote, and refuses an artifact of another type", async () => {
  const module = Buffer.from(obedient({ name: "theirs" }));
  const cwd = path.dirname(saved("m.wasm", module));
  const config = `--config=${saved("c.json", "{}")}:application/vnd.wasm.config.v0+json`;
  await run(
    "oras",
    ["push", "--plain-http", "--disable-path-validation", config, `${open.host}/theirs:v1`, "m.wasm:application/wasm"],
    { cwd },
  );
  assert.is((await reconcilium(["pull", `${open.host}/theirs:v1`, "-o", "out.wasm"], { cwd })).code, 0);
  assert.ok(module.equals(fs.readFileSync(path.join(cwd, "out.wasm"))));
  await run("oras", ["push", "--plain-http", `${open.host}/theirs:tar`, "m.wasm"], { cwd });
  await refused(() => pull(`${open.host}/theirs:tar`), /not a Wasm artifact/);
});

test("a pinned digest outlives a moved tag, and a pin that the tag does not have is refused", async () => {
  const [first, second] = [await pushed("moved"), await pushed("moved", "2")];
  assert.ok(second.module.equals(await pull(first.tagged)));
  assert.ok(first.module.equals(await pull(`${first.tagged}@${first.digest}`)));
  const { reason } = await refused(() => pull(`${first.tagged}@${digestOf("other")}`), /not the pinned one/);
  assert.is(reason, "DigestMismatch");
});

test("a layer or a manifest that was changed in the registry is refused", async () => {
  const { module, digest, pinned } = await pushed("changed");
  fs.writeFileSync(open.fileOf(digestOf(module)), obedient({ name: "changed" }, "2"));
  assert.is((await refused(() => pull(pinned), /the layer should have digest/)).reason, "DigestMismatch");
  fs.appendFileSync(open.fileOf(digest), " ");
  assert.is((await refused(() => pull(pinned), /the manifest should have digest/)).reason, "DigestMismatch");
});

test("a module over the size limit is refused, whether or not its manifest admits it", async () => {
  await pushModule(parseReference(`${open.host}/huge:v1`), Buffer.alloc(17 * 2 ** 20), manifest(), {});
  await refused(() => pull(`${open.host}/huge:v1`), /the module has 17825792 bytes, and the limit is/);
  await pushed("padded");
  const host = await front(
    (request, response) => request.url.includes("/blobs/") && response.end(Buffer.alloc(2 ** 20)),
  );
  await refused(() => pull(`${host}/padded:v1`), /sent more than the \d+ bytes expected/);
});

test("basic authentication comes from Docker's config, and a refusal says which kind it is", async () => {
  const push = (env) => reconcilium(["push", saved("m.wasm", obedient()), `${locked.host}/private:v1`], { env });
  const anonymous = await push();
  assert.is(anonymous.code, 1);
  assert.match(anonymous.stderr, "wants a login");
  const wrong = await push(dockerFolder(dockerConfig(locked.host, { ...LOGIN, password: "hunter2" })));
  assert.match(wrong.stderr, "refused the credentials");
  assert.not.match(wrong.stderr, "hunter2");
  assert.is((await push(dockerFolder(dockerConfig(locked.host)))).code, 0);
});

test("a credential helper is asked for the registry's login", async () => {
  const answer = JSON.stringify({ Username: LOGIN.username, Secret: LOGIN.password });
  const helper = saved(
    "docker-credential-test",
    `#!/bin/sh\n[ "$1 $(cat)" = "get ${locked.host}" ] && echo '${answer}'\n`,
  );
  const config = dockerFolder({ credsStore: "absent", credHelpers: { [locked.host]: "test" } });
  const push = (env) => reconcilium(["push", saved("m.wasm", obedient()), `${locked.host}/helped:v1`], { env });
  assert.match((await push(config)).stderr, "docker-credential-test is not on PATH");
  assert.is((await push({ ...config, PATH: path.dirname(helper) + path.delimiter + process.env.PATH })).code, 0);
});

test("each credential is tried in turn, wherever the registry refuses the ones before it", async () => {
  const { module } = await pushed("turns");
  const user = (request) => atob(request.headers.authorization?.slice(6) ?? "").split(":")[0];
  const issuer = await front((request, response) =>
    user(request) === "expired" ? response.writeHead(401).end() : response.end(`{"token":"${user(request)}"}`),
  );
  const statuses = { "Bearer denied": 403, "Bearer outsider": 404, "Bearer good": 0 };
  const host = await front((request, response) => {
    const status = statuses[request.headers.authorization] ?? 401;
    return status && response.writeHead(status, { "www-authenticate": `Bearer realm="http://${issuer}/"` }).end();
  });
  const pullAs = (tag, ...names) =>
    pull(`${host}/turns:${tag}`, { credentials: async () => names.map((username) => ({ username, password: "p" })) });
  assert.ok(module.equals(await pullAs("v1", "expired", "unknown", "denied", "outsider", "good", "expired")));
  await refused(() => pullAs("v1", "denied", "expired"), /refused the credentials/);
  await refused(() => pullAs("absent", "good", "expired"), /no such tag/);
});

test("a bearer token is fetched for the one repository, with a password or a refresh token", async () => {
  const asked = [];
  const issuer = await front(async (request, response) => {
    const form = new URLSearchParams(request.url.split("?")[1] ?? (await request.toArray()).join(""));
    asked.push([form.get("service"), form.get("scope"), request.headers.authorization ?? form.get("refresh_token")]);
    response.end(JSON.stringify(request.method === "GET" ? { token: "granted" } : { access_token: "granted" }));
  });
  const challenge = { "www-authenticate": `Bearer realm="http://${issuer}/token",service="test"` };
  const host = await front(
    (request, response) =>
      request.headers.authorization !== "Bearer granted" && response.writeHead(401, challenge).end(),
  );
  const [reference, module] = [`${host}/bearer:v1`, Buffer.from(obedient())];
  await pushModule(parseReference(reference), module, manifest(), { credentials: async () => LOGIN });
  assert.ok(module.equals(await pull(reference, { credentials: async () => ({ identityToken: "refresh" }) })));
  assert.equal(asked, [
    ["test", "repository:bearer:pull,push", `Basic ${dockerConfig("h").auths.h.auth}`],
    ["test", "repository:bearer:pull", "refresh"],
  ]);
});

test("a registry's certificate is verified, directly and through HTTPS_PROXY", async () => {
  const folder = scratchFolder();
  certify(folder, "registry.test");
  const [certificate, key] = ["crt", "key"].map((suffix) => path.join(folder, `registry.test.${suffix}`));
  const secure = await startRegistry({ tls: { certificate, key } });
  fronts.push(secure);
  const { port } = new URL(`https://${secure.host}`);
  const tunnel = await startTunnel(port);
  const NODE_OPTIONS = `--import ${import.meta.resolve("../kube/loopback-names.js")}`;
  const push = (env) =>
    reconcilium(["push", "reloader", `registry.test:${port}/secure:v1`], {
      env: { NODE_OPTIONS, HTTPS_PROXY: tunnel.host, ...env },
    });
  const direct = await push({ NODE_EXTRA_CA_CERTS: certificate, NO_PROXY: "registry.test" });
  assert.equal([direct.code, tunnel.asked], [0, []], direct.stderr);
  assert.is((await push({ NODE_EXTRA_CA_CERTS: certificate })).stdout, direct.stdout);
  assert.is(tunnel.asked[0][0], `registry.test:${port}`);
  assert.match((await push({})).stderr, /cannot reach registry.test:\d+: self.signed certificate/);
});

test("credentials never follow a redirect to another host, even one that asks for them", async () => {
  const { module } = await pushed("redirected");
  const heard = [];
  let demanding = false;
  const storage = await front((request, response) => {
    heard.push(request.headers.authorization);
    return demanding && response.writeHead(401, { "www-authenticate": `Bearer realm="http://${storage}/token"` }).end();
  });
  const host = await front((request, response) => {
    if (!request.headers.authorization) return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    return (
      request.url.includes("/blobs/") && response.writeHead(307, { location: `http://${storage}${request.url}` }).end()
    );
  });
  const pullIt = () => pull(`${host}/redirected:v1`, { credentials: async () => LOGIN });
  assert.ok(module.equals(await pullIt()));
  demanding = true;
  await refused(pullIt, /HTTP 401/);
  assert.equal(heard, [undefined, undefined]);
});

for (const [layout, flags] of [
  ["bundle", []],
  ["tag", ["--new-bundle-format=false"]],
]) {
  test(`only a cosign signature by a trusted key, for this manifest, admits a module (${layout} layout)`, async () => {
    const { module, tagged, pinned, digest } = await pushed(`signed-${layout}`);
    assert.is((await refused(() => pull(tagged, { trustKeys }), /is not signed/)).reason, "Untrusted");
    await stranger.sign(pinned, ...flags);
    await refused(() => pull(tagged, { trustKeys }), /not with a trusted key/);
    const both = saved("keys.pub", [trusted, stranger].map(({ publicKey }) => fs.readFileSync(publicKey)).join(""));
    assert.ok(module.equals(await pull(tagged, { trustKeys: await readTrustKeys([both]) })));
    await trusted.sign(pinned, ...flags);
    assert.ok(module.equals(await pull(tagged, { trustKeys })));

    const other = await pushed(`signed-${layout}`, "2");
    const tagOf = (signed) => signed.replace(":", "-") + (layout === "tag" ? ".sig" : "");
    await run("oras", ["tag", "--plain-http", `${open.host}/signed-${layout}:${tagOf(digest)}`, tagOf(other.digest)]);
    await refused(() => pull(other.pinned, { trustKeys }), /not with a trusted key/);
  });
}

test("a signature is found on a later page of referrers, behind one that cannot be read", async () => {
  const { module, pinned, digest } = await pushed("paged");
  const index = `${open.host}/paged:${digest.replace(":", "-")}`;
  const referrers = async () => JSON.parse(await run("oras", ["manifest", "fetch", "--plain-http", index])).manifests;
  await stranger.sign(pinned);
  const [unreadable] = await referrers();
  await trusted.sign(pinned);
  // cosign sorts the index by digest, so the newer signature may come first.
  const pages = [unreadable, (await referrers()).find((referrer) => referrer.digest !== unreadable.digest)];
  const { layers } = JSON.parse(fs.readFileSync(open.fileOf(unreadable.digest)));
  const host = await front((request, response) => {
    if (request.url.endsWith(layers[0].digest)) return response.writeHead(404).end();
    if (!request.url.includes("/referrers/")) return false;
    const page = Number(request.url.split("?page=")[1] ?? 0);
    if (page === 0) response.setHeader("link", `</v2/paged/referrers/${digest}?page=1>; rel="next"`);
    return response.end(JSON.stringify({ manifests: [pages[page]] }));
  });
  assert.ok(module.equals(await pull(`${host}/paged:v1`, { trustKeys })));
});

test("a signature under a tag is found whatever the referrers API does, and with none that API's failure is reported", async () => {
  const answers = {
    busy: (response) => response.writeHead(429).end(),
    broken: (response) => response.writeHead(502).end(),
    silent: (response) => response.destroy(),
    blank: (response) => response.end(),
    empty: (response) => response.end('{"manifests":[]}'),
  };
  let answer;
  const host = await front((request, response) => request.url.includes("/referrers/") && answer(response));
  for (const isBundle of [true, false]) {
    const name = `shaky-${isBundle}`;
    const { module, pinned } = await pushed(name);
    answer = answers.busy;
    assert.is((await refused(() => pull(`${host}/${name}:v1`, { trustKeys }), /HTTP 429/)).reason, "SourceUnavailable");
    await trusted.sign(pinned, `--new-bundle-format=${isBundle}`);
    for (answer of Object.values(answers)) assert.ok(module.equals(await pull(`${host}/${name}:v1`, { trustKeys })));
  }
});

test("cosign's signatures by Ed25519 and RSA keys are admitted in both layouts, and only by those keys", async () => {
  const otherKey = generateKeyPairSync("ed25519").publicKey;
  for (const type of ["ed25519", "rsa"]) {
    const { privateKey } = generateKeyPairSync(type, { modulusLength: 2048 });
    const options = {
      cwd: path.dirname(saved("key.pem", privateKey.export({ type: "pkcs8", format: "pem" }))),
      env: { COSIGN_PASSWORD: "" },
    };
    await run("cosign", ["import-key-pair", "--key=key.pem", "--output-key-prefix=own"], options);
    const keys = await readTrustKeys([path.join(options.cwd, "own.pub")]);
    for (const bundle of [true, false]) {
      const { module, pinned } = await pushed(`${type}-${bundle}`);
      const offline = ["--yes", "--key=own.key", "--use-signing-config=false", "--tlog-upload=false"];
      await run("cosign", ["sign", ...offline, `--new-bundle-format=${bundle}`, pinned], options);
      assert.ok(module.equals(await pull(pinned, { trustKeys: [otherKey, ...keys] })));
      await refused(() => pull(pinned, { trustKeys: [otherKey] }), /not with a trusted key/);
    }
  }
});

test("an attestation by a trusted key is not a signature", async () => {
  const { pinned } = await pushed("attested");
  await trusted.attest(pinned);
  await refused(() => pull(pinned, { trustKeys }), /not with a trusted key/);
});

test("the cache stands in for an outage, but not for a refusal, a lost trust or damaged bytes", async () => {
  const { module, pinned, digest } = await pushed("cached");
  await trusted.sign(pinned);
  let status;
  const host = await front((_request, response) => status && response.writeHead(status).end());
  const folder = scratchFolder();
  const through = (suffix, keys = trustKeys) =>
    pullThroughCache(parseReference(`${host}/cached${suffix}`), folder, { trustKeys: keys }, silentLogger).then(
      (artifact) => artifact.module,
    );
  await Promise.all([through(":v1"), through(`@${digest}`)]);

  status = 404;
  await refused(() => through(":v1"), /no such tag/);
  assert.ok(module.equals(await through(`@${digest}`)));
  status = 503;
  assert.ok(module.equals(await through(":v1")));
  fronts.at(-1).stop();
  assert.ok(module.equals(await through(":v1")));

  const otherKeys = await readTrustKeys([stranger.publicKey]);
  await refused(() => through(`@${digest}`, otherKeys), /cannot reach/);
  for (const file of fs.readdirSync(folder).map((name) => path.join(folder, name))) {
    fs.writeFileSync(file, JSON.stringify({ ...JSON.parse(fs.readFileSync(file)), module: "AGFzbQEAAAA=" }));
  }
  await refused(() => through(":v1"), /cannot reach/);
});

test.run();
