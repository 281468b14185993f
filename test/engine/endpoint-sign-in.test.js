// Sign-ins with a Secret. Those with the plugin's own account need a real API server: see plans/endpoints.js.
import { createHash, sign, X509Certificate } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { quotedIn, secretsInUrl } from "#host/engine/endpoints/quoting.js";
import { mintToken } from "#host/engine/endpoints/sign-in/account-token.js";
import { HTTP_LIMITS } from "#host/engine/model/http.js";
import { dockerConfig, LOGIN, startRegistry } from "../catalog/registry.js";
import { certify, startTunnel } from "../kube/network.js";
import { scratchFolder } from "../support/host.js";
import { until } from "../support/until.js";
import { checkSignature, json, startIssuer } from "./endpoints/issuers.js";
import { get, put, ref, serve, setUp, stopAll, stops } from "./endpoints/setup.js";
import { SECRET, WIDGET } from "./setup.js";

test.after.each(stopAll);

const CLIENT = { "client-id": "my app\n", "client-secret": "s3cr3t+/:é_~\n" };
const formDecoded = (text) => new URLSearchParams(`a=${text}`).get("a");

function refuseOtherClients({ grant_type: grant, scope }, { authorization = "" }) {
  const [id, secret] = atob(authorization.slice("Basic ".length)).split(":").map(formDecoded);
  const isKnown = id === "my app" && secret === "s3cr3t+/:é_~" && grant === "client_credentials" && scope === "a b";
  return isKnown ? undefined : `Unknown secret ${secret}. Trace ${Math.random()}`;
}

async function withOAuth(refuse = refuseOtherClients, client = CLIENT, more = {}) {
  const issuer = await startIssuer(refuse);
  const auth = { oauth2: { tokenUrl: issuer.tokenUrl, scopes: ["a", "b"], secretRef: ref("client") } };
  const t = await setUp(issuer.api, { auth, headersFrom: undefined, secrets: { client }, ...more });
  return Object.assign(t, { issuer });
}

/** All that has left the host, or could. */
const published = (t) => JSON.stringify([t.run.logs, t.run.traces, t.health(), t.warnings("w")]);

test("1,000 objects share one token, which is renewed before it expires and once after a 401", async () => {
  const t = await withOAuth();
  const names = Array.from({ length: 1_000 }, (_, index) => `w${index}`);
  for (const [index, name] of names.entries()) t.set(name, get(`/${index % 40}`, { maxAge: 1_000 }));
  await t.run.settled();
  const { length: calls } = t.run.traces;
  assert.ok(names.every((name) => t.replies[name].body === "ok"));
  assert.equal([t.issuer.seen.length, t.seen.length], [1, 40]);
  for (let round = 0; round < 3; round++) await t.wait(1_000);
  assert.equal([t.issuer.seen.length, t.seen.length], [2, 160]);
  const tokens = [...t.issuer.valid];
  t.issuer.valid.clear();
  await t.wait(1_000);
  assert.equal([t.issuer.seen.length, t.seen.length, t.run.traces.length], [3, 240, calls]);
  assert.not.match(published(t), new RegExp(tokens.join("|")));
});

test("an issuer that takes the secret only in the form is asked that way from then on", async () => {
  const t = await withOAuth((form) => (form.client_secret === "s3cr3t+/:é_~" ? undefined : "no secret"));
  await t.put("w", get("/", { maxAge: 3_600 }));
  await t.wait(3_600);
  assert.equal([t.replies.w.body, t.issuer.seen.length], ["ok", 3]);
});

test("a missing key and a refused sign-in say so on the Plugin and on the objects that wait, until mended", async () => {
  const t = await withOAuth(refuseOtherClients, { "client-id": "my app", clientSecret: "x" });
  await t.put("w", get("/"));
  assert.equal(
    [t.health().reason, t.health().message],
    ["SignInFailed", 'endpoint "vault": Secret default/client has no key "client-secret"'],
  );
  assert.match(t.warnings("w")[0], /^SignInFailed: cannot GET .*has no key "client-secret"/);
  t.secret("client", { ...CLIENT, "client-secret": "outdated-secret" });
  await t.put("optional", get("/other", {}, true));
  for (let second = 0; second < 20; second++) await t.wait(1);
  const refusal = /answered 401 to the sign-in: invalid_client: Unknown secret \[redacted\]$/;
  for (const said of [t.health().message, t.replies.optional.error]) assert.match(said, refusal);
  assert.equal(t.warnings("w").filter((warning) => refusal.test(warning)).length, 1);
  assert.ok(t.issuer.seen.length <= 10, "it backs off");
  assert.not.match(published(t), "outdated-secret");
  t.secret("client", CLIENT);
  await t.wait(30);
  assert.equal([t.replies.w.body, t.health()], ["ok", { state: "Ready" }]);
});

test("a request goes soon after a sign-in is mended, however long that had failed", async () => {
  const t = await withOAuth(refuseOtherClients, { ...CLIENT, "client-secret": "outdated-secret" });
  await t.put("w", { plan: { requests: [put("a")] } });
  for (let round = 0; round < 10; round++) await t.wait(300);
  assert.equal([t.health().reason, t.seen.length], ["SignInFailed", 0]);
  t.secret("client", CLIENT);
  for (let round = 0; round < 3; round++) await t.wait(30);
  assert.equal([t.health(), t.seen.length], [{ state: "Ready" }, 1]);
});

test("an issuer that quotes the secret as it was sent does not get it shown", async () => {
  const client = { ...CLIENT, "client-secret": "Qx8~first.second_third-4" };
  const t = await withOAuth((_, { authorization = "" }) => `Unknown client ${atob(authorization.slice(6))}`, client);
  await t.put("w", get("/", {}, true));
  assert.match(t.health().message, "answered 401 to the sign-in: invalid_client");
  assert.not.match(published(t) + t.replies.w.error, /first|third/);
});

test("a token is used whatever else its issuer sends with it", async () => {
  const part = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const claims = { iss: "https://login.test/realm", aud: "my app", sub: "a", iat: 1, exp: 2 ** 32 };
  const others = [{ id_token: `${part({ alg: "RS256" })}.${part(claims)}.c2ln` }, { scope: ["a"], expires_in: "60" }];
  for (const other of others) {
    const issuer = await serve(() => json({ access_token: "the-token", token_type: "Bearer", ...other }));
    const auth = { oauth2: { tokenUrl: issuer.origin, secretRef: ref("client") } };
    const t = await setUp(() => ({}), { auth, secrets: { client: CLIENT } });
    await t.put("w", get("/"));
    assert.equal([t.health(), t.seen[0]?.headers.authorization], [{ state: "Ready" }, "Bearer the-token"]);
  }
});

test("a stored secret that only the issuer is sent, or nobody, is withheld from the plugin too", async () => {
  const issuer = await startIssuer(() => undefined);
  const secret = "kept-by-the-service";
  const keys = { "client-id": "a", "client-secret": secret, "access-key-id": "A", "secret-access-key": secret };
  const secretRef = ref("keys");
  for (const [auth, key] of [
    [{ oauth2: { tokenUrl: issuer.tokenUrl, secretRef } }, "client-secret"],
    [{ aws: { region: "a", service: "b", secretRef } }, "secret-access-key"],
  ]) {
    const t = await setUp(() => json([{ secret }]), { auth, secrets: { keys } });
    await t.put("w", get("/clients", {}, true));
    assert.match(t.replies.w.error ?? "", `quotes the key "${key}" of Secret default/keys`);
  }
});

test("the host's own cloud identity does not stand in for a key that is missing", async () => {
  const ambient = await serve(() => json({ AccessKeyId: "AMBIENT", SecretAccessKey: "ambient" }));
  const before = process.env;
  stops.push(() => (process.env = before));
  process.env = {
    AWS_ACCESS_KEY_ID: "AMBIENT",
    AWS_SECRET_ACCESS_KEY: "ambient",
    AWS_SESSION_TOKEN: "ambient",
    AWS_CONTAINER_CREDENTIALS_FULL_URI: ambient.origin,
    AWS_EC2_METADATA_SERVICE_ENDPOINT: ambient.origin,
    AWS_ENDPOINT_URL: ambient.origin,
  };
  const auth = { aws: { region: "a", service: "b", secretRef: ref("keys") } };
  const t = await setUp(() => ({}), { auth, secrets: { keys: { "access-key-id": "OWN" } } });
  await t.put("w", get("/"));
  assert.equal([t.health().reason, t.seen], ["SignInFailed", []]);
  t.secret("keys", { "access-key-id": "OWN", "secret-access-key": "own" });
  await t.wait(30);
  assert.match(t.seen[0].headers.authorization, "Credential=OWN/");
  assert.equal([/ambient/i.test(JSON.stringify(t.seen)), ambient.seen], [false, []]);
});

test("a token is not used where the API server turned it down for some reason other than its audience", async () => {
  const home = { request: async () => ({ status: { token: "minted", error: "it cannot be looked up" } }) };
  const said = await mintToken(home, ref("plugin"), "https://kubernetes.default.svc").catch(({ message }) => message);
  assert.match(String(said), "cannot be checked");
});

test("a service that refuses every token does not have the issuer asked for each read", async () => {
  const issuer = await startIssuer(() => undefined);
  const auth = { oauth2: { tokenUrl: issuer.tokenUrl, secretRef: ref("client") } };
  const t = await setUp(() => ({ status: 401 }), { auth, secrets: { client: CLIENT } });
  for (const name of ["a", "b", "c", "w"]) await t.put(name, get(`/${name}`));
  assert.equal([issuer.seen.length, t.replies], [2, {}]);
  assert.match(t.warnings("w")[0], "the service refused the sign-in: it answered 401");
  for (const name of ["a", "b", "c", "w"]) await t.put(name, {});
  assert.equal(t.health(), { state: "Ready" });
});

test("a token outlasts an outage of its issuer", async () => {
  let isDown = false;
  const t = await withOAuth(() => isDown && "down");
  await t.put("w", get("/", { maxAge: 3_000 }));
  isDown = true;
  await t.wait(3_000);
  assert.ok(t.issuer.seen.length > 1);
  assert.equal([t.run.last("w").result, t.health().state], ["applied", "Ready"]);
});

test("credentials that were deleted serve only for cleanup", async () => {
  const t = await withOAuth(refuseOtherClients, CLIENT, { plugin: { finalizer: "example.com/a" } });
  await t.put("w", {});
  t.cluster.delete({ ...SECRET, ...ref("client") });
  await t.wait(30);
  await t.put("w", get("/"));
  assert.equal([t.seen, t.run.last("w").result], [[], "waiting"]);
  t.cluster.delete({ ...WIDGET, ...ref("w") });
  await t.run.settled();
  assert.equal([t.replies.w.body, t.cluster.get({ ...WIDGET, ...ref("w") })], ["ok", undefined]);
});

for (const service of ["s3", "route53"]) {
  test(`what is signed for ${service} is what another library signs`, async () => {
    const keys = { accessKeyId: "AKIDTEST", secretAccessKey: "not/a+real/key", sessionToken: "session/token+1=" };
    const aws = { region: "eu-west-1", service, secretRef: ref("keys") };
    const stored = {
      "access-key-id": "AKIDTEST\n",
      "secret-access-key": keys.secretAccessKey,
      "session-token": keys.sessionToken,
    };
    const t = await setUp((request) => checkSignature(request, aws, keys), {
      auth: { aws },
      secrets: { keys: stored },
    });
    for (const path of ["", "/a b/é", "/a%2Bb/(c)*'!:=@", "/dir%2Fkey", "/a/?b=2&a=1&c&d=x%2Fy+z*", "/100%25"]) {
      const headers = { "x-amz-meta-note": "two  spaces", authorization: "mine" };
      await t.put("w", { ...get(path), plan: { requests: [put("r", { path, headers, body: "é" })] } });
      assert.equal([t.replies.w.body, t.outcomes.w[0].body], ["ok", "ok"], path);
    }
    t.secret("keys", { ...stored, "secret-access-key": "another" });
    await t.wait(30);
    await t.put("w", get("/other"));
    assert.match(t.health().message, "refused the sign-in: it answered 403, SignatureDoesNotMatch");
    assert.not.match(published(t), /session\/token|Signature=/);
  });
}

const folder = scratchFolder();
const pem = (name) => ({
  cert: fs.readFileSync(path.join(folder, `${name}.crt`), "utf8"),
  key: fs.readFileSync(path.join(folder, `${name}.key`), "utf8"),
});
certify(folder, "server", "IP:127.0.0.1,DNS:service.test");
for (const name of ["ada", "bob"]) certify(folder, name);
const tlsSecret = ({ cert, key }) => ({ "tls.crt": cert, "tls.key": key });

test("a client certificate is presented, follows its Secret, and says when it is wrong or has expired", async () => {
  const [ada, bob] = [pem("ada"), pem("bob")];
  const t = await setUp(({ client }) => ({ body: client }), {
    tls: { ...pem("server"), ca: [ada.cert, bob.cert], requestCert: true },
    caBundle: pem("server").cert,
    clientCertificateFrom: ref("tls"),
    secrets: { tls: tlsSecret(ada) },
    epochMs: Date.now(),
  });
  await t.put("w", get("/", { maxAge: 40 }));
  assert.is(t.replies.w.body, "ada");
  const rotate = async (pair) => (t.secret("tls", tlsSecret(pair)), await t.wait(30), t.wait(10));
  await rotate(bob);
  assert.is(t.replies.w.body, "bob");
  await rotate({ cert: bob.cert, key: ada.key });
  assert.match(t.health().message, "Secret default/tls does not hold a certificate and its own unencrypted key");
  await rotate(bob);
  await t.wait(31 * 86_400);
  await t.wait(40);
  for (const said of [t.health().message, t.warnings("w").join()])
    assert.match(said, /certificate in Secret default\/tls expired at 20/);
});

test("a server whose certificate is not trusted is sent nothing", async () => {
  const t = await setUp(() => ({}), { tls: pem("server"), caBundle: pem("ada").cert });
  await t.put("w", get("/"));
  assert.match(t.warnings("w")[0], /^SignInFailed: .*TLS failed: self-signed certificate/);
  assert.equal(t.seen, []);
});

test("a secret URL keeps its query and its login, and is shown nowhere", async () => {
  const key = "0123456789abcdefXYZ";
  const t = await setUp(({ url }) => ({ body: url.includes("echo") ? url : "ok" }), {
    url: undefined,
    headersFrom: undefined,
    urlFrom: { ...ref("hook"), key: "url" },
  });
  t.secret("hook", { url: `\ufeff${t.origin.replace("//", "//me:p%40ss@")}/hooks/${key}?sig=${key}\r\n` });
  await t.run.settled();
  await t.wait(1);
  await t.put("w", { ...get("/a?sig=mine&b=c"), plan: { requests: [put("r", { path: "" })] } });
  assert.equal(
    t.seen.slice(0, 2).map(({ url, headers }) => [url, headers.authorization]),
    [`/hooks/${key}/a?sig=${key}&b=c`, `/hooks/${key}?sig=${key}`].map((url) => [url, `Basic ${btoa("me:p@ss")}`]),
  );
  await t.put("w", get("/echo"));
  assert.match(t.health().message, "quotes the endpoint's secret URL");
  // Its own server, which speaks no TLS.
  t.secret("hook", { url: `https://127.0.0.1:${t.port}/${key}` });
  await t.wait(30);
  assert.match(t.health().message, "TLS failed: ERR_SSL_");
  assert.not.match(published(t), new RegExp(`${key}|127.0.0.1|p@ss`));
});

test("a plugin that writes Secrets cannot write the one that holds its endpoint's address", async () => {
  const other = await serve(() => ({}));
  const plugin = { owns: [SECRET], patches: [SECRET] };
  const t = await setUp(() => ({}), { url: undefined, urlFrom: { ...ref("hook"), key: "url" }, plugin });
  t.secret("hook", { url: t.origin });
  const data = { url: btoa(other.origin) };
  const child = (metadata, more) => ({ children: [{ object: { ...SECRET, metadata, data }, adopt: true, ...more }] });
  for (const plan of [
    child({ name: "hook" }),
    child({ name: "hook" }, { namespaces: ["default"] }),
    { patches: [{ target: { ...SECRET, ...ref("hook") }, type: "merge", body: { data } }] },
  ]) {
    await t.put("w", { plan });
    await t.wait(30);
    assert.match(t.run.last("w").message ?? "", 'Secret default/hook, which holds the address of endpoint "vault"');
  }
  await t.put("w", { ...get("/"), plan: child({ name: "own" }) });
  await t.wait(1);
  assert.equal([t.run.last("w").result, t.seen.length, other.seen], ["applied", 1, []]);
});

test("a secret URL is withheld where its path is made of short parts, or its key is in the host's name", () => {
  const isWithheld = (url, said) => quotedIn(said, secretsInUrl(new URL(url))) !== undefined;
  assert.ok(isWithheld("https://chat.test/hooks/catch/482913/b7kq2zx/", "Cannot POST /hooks/catch/482913/b7kq2zx"));
  assert.ok(isWithheld("https://eo5x7k2m9q4w8r1t.chat.test/", '{"host":"eo5x7k2m9q4w8r1t.chat.test"}'));
  assert.not.ok(isWithheld("https://chat.test/api/v1/?key=0123456789abcdef", "see chat.test, at /api/v1/"));
});

test("a proxy's error page that quotes the host's login to it is withheld", async () => {
  const proxy = await serve(({ headers }) => ({ status: 403, body: `denied: ${headers["proxy-authorization"]}` }));
  const before = process.env;
  stops.push(() => (process.env = before));
  process.env = { HTTP_PROXY: proxy.origin.replace("//", "//me:the%40password@") };
  const t = await setUp(() => ({}), { url: "http://service.test/" });
  await t.put("w", get("/", {}, true));
  assert.match(t.replies.w.error ?? "", 'quotes the header "proxy-authorization"');
});

test("HTTPS_PROXY and HTTP_PROXY are used", async () => {
  const service = await serve(() => ({ body: "direct" }), pem("server"));
  const tunnel = await startTunnel(service.port);
  const plain = await serve(({ url }) => ({ body: url }));
  const before = { ...process.env };
  stops.push(() => (process.env = before));
  process.env = { HTTPS_PROXY: `http://me:pw@${tunnel.host}`, HTTP_PROXY: plain.origin };
  const secure = await setUp(() => ({}), { url: "https://service.test/", caBundle: pem("server").cert });
  await secure.put("w", get("/a"));
  assert.equal([secure.replies.w.body, tunnel.asked], ["direct", [["service.test:443", `Basic ${btoa("me:pw")}`]]]);
  const t = await setUp(() => ({}), { url: "http://service.test/" });
  await t.put("w", get("/a"));
  assert.is(t.replies.w.body, "http://service.test/a");
});

/** Issues the tokens that a real registry checks. Anyone may pull from `public`. */
async function startRealm() {
  const { cert, key } = pem("server");
  const encoded = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");
  const realm = await serve(({ url, headers }) => {
    const isKnown = headers.authorization === `Basic ${btoa(`${LOGIN.username}:${LOGIN.password}`)}`;
    if (headers.authorization && !isKnown) return { status: 401 };
    const query = new URL(url, "http://a").searchParams;
    const [type, name, actions] = query.get("scope").split(":");
    const access = isKnown || name === "public" ? [{ type, name, actions: actions.split(",") }] : [];
    const claims = { iss: "test", aud: query.get("service"), exp: Math.floor(Date.now() / 1000) + 300, access };
    const signed = `${encoded({ alg: "ES256", x5c: [new X509Certificate(cert).raw.toString("base64")] })}.${encoded(claims)}`;
    const signature = sign("sha256", Buffer.from(signed), { key, dsaEncoding: "ieee-p1363" });
    return json({ token: `${signed}.${signature.toString("base64url")}` });
  });
  const token = {
    realm: `${realm.origin}/token`,
    service: "registry",
    issuer: "test",
    rootcertbundle: path.join(folder, "server.crt"),
  };
  return { ...realm, token };
}

async function withRegistry({ host }, login) {
  const secrets = login && { pull: { ".dockerconfigjson": JSON.stringify(dockerConfig(host, login)) } };
  const auth = { registry: login ? { secretRef: ref("pull") } : {} };
  return setUp(() => ({}), { url: `http://${host}/v2/`, headersFrom: undefined, auth, secrets });
}

test("a real registry's bearer challenge is answered, with a pull secret or without", async () => {
  const realm = await startRealm();
  const registry = await startRegistry({ token: realm.token });
  stops.push(registry.stop);
  const t = await withRegistry(registry, LOGIN);
  for (let index = 0; index < HTTP_LIMITS.perSecond; index++) t.set(`w${index}`, get(`/team/app/manifests/v${index}`));
  await t.run.settled();
  assert.ok(Object.values(t.replies).every(({ body }) => body.includes("MANIFEST_UNKNOWN")));
  assert.equal([Object.keys(t.replies).length, realm.seen.length], [HTTP_LIMITS.perSecond, 1]);
  await t.wait(1);
  await t.put("w", { plan: { requests: [put("start", { method: "POST", path: "/team/app/blobs/uploads/" })] } });
  assert.is(t.outcomes.w[0].status, 202);

  const anonymous = await withRegistry(registry);
  for (const name of ["public", "private"]) await anonymous.put(name, get(`/${name}/tags/list`));
  assert.equal(
    [anonymous.replies.public.status, anonymous.replies.private.status, anonymous.health().state],
    [404, 401, "Ready"],
  );
  const wrong = await withRegistry(registry, { ...LOGIN, password: "wrong" });
  await wrong.put("w", get("/public/tags/list"));
  assert.match(wrong.warnings("w")[0], /^SignInFailed: .*answered 401 to the sign-in/);
  const elsewhere = await withRegistry(registry, LOGIN);
  elsewhere.secret("pull", { ".dockerconfigjson": JSON.stringify(dockerConfig("other.test")) });
  await elsewhere.run.settled();
  await elsewhere.wait(30);
  await elsewhere.put("w", get("/private/tags/list"));
  assert.is(realm.seen.at(-1).headers.authorization, undefined);
});

test("neither a 401 with no challenge nor another path's challenge spoils a registry's sign-in", async () => {
  const realm = await serve(({ url }) => json({ token: `for-${new URL(url, "http://a").searchParams.get("scope")}` }));
  const scopes = { "/v2/": null, "/v2/_catalog": "registry:catalog:*", "/v2/a/tags/list": "repository:a:pull" };
  const registry = await serve(({ url, headers }) => {
    if (!(url in scopes)) return { status: 401 };
    const challenge = `Bearer realm="${realm.origin}"${scopes[url] ? `,scope="${scopes[url]}"` : ""}`;
    const isAllowed = headers.authorization === `Bearer for-${scopes[url]}`;
    return isAllowed ? {} : { status: 401, headers: { "www-authenticate": challenge } };
  });
  const t = await withRegistry({ host: new URL(registry.origin).host }, LOGIN);
  const statuses = [];
  for (const path of ["/", "/_catalog", "/private", "/a/tags/list"]) {
    await t.put("w", get(path, {}, true));
    statuses.push(t.replies.w.status);
  }
  assert.equal(statuses, [200, 200, 401, 200]);
  assert.not.match(JSON.stringify(registry.seen), "Basic");
});

test("a real registry's Basic challenge is answered", async () => {
  const registry = await startRegistry({ login: true });
  stops.push(registry.stop);
  const t = await withRegistry(registry, LOGIN);
  await t.put("w", get("/_catalog"));
  assert.equal(JSON.parse(t.replies.w.body), { repositories: [] });
  const wrong = await withRegistry(registry, { ...LOGIN, password: "wrong" });
  await wrong.put("w", get("/_catalog"));
  await until("it says why", () => wrong.health().reason === "SignInFailed");
});

test("a registry's redirect to a blob is followed with no header, and only to that blob", async () => {
  const store = await serve(() => ({ body: "config" }));
  const t = await setUp(() => ({ status: 307, headers: { location: `${store.origin}/x` } }), {
    auth: { registry: {} },
  });
  const blobOf = (text) =>
    get(`/v2/a/blobs/sha256:${createHash("sha256").update(text).digest("hex")}`, { headers: { "x-mine": "1" } }, true);
  await t.put("w", blobOf("config"));
  const { authorization, "x-tenant": tenant, "x-mine": mine } = store.seen[0].headers;
  assert.equal([t.replies.w.body, authorization, tenant, mine], ["config", undefined, undefined, undefined]);
  await t.put("w", blobOf("other"));
  assert.match(t.replies.w.error, "does not have the blob's digest");
  await t.put("w", get("/v2/a/manifests/v1", {}, true));
  assert.equal([t.replies.w.error.includes("outside the endpoint's URL"), store.seen.length], [true, 2]);
});

test.run();
