// Reads from outside services, and what a plugin can neither reach nor see.
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { addressOf, confine } from "#host/engine/endpoints/confinement.js";
import { addressFault } from "#host/engine/endpoints/pods.js";
import { HTTP_LIMITS } from "#host/engine/model/http.js";
import { until } from "../support/until.js";
import { get, put, serve, setUp, stopAll, TOKEN } from "./endpoints/setup.js";
import { SECRET } from "./setup.js";

test.after.each(stopAll);

test("readers share one answer, which is polled with its ETag and wakes them only when it changes", async () => {
  let value = "one";
  const t = await setUp(({ headers }) => ({
    status: headers["if-none-match"] === value ? 304 : 200,
    headers: { etag: value, "x-request-id": String(t.seen.length) },
    body: value,
  }));
  await t.put("a", get("/v1/x?y=1"));
  await t.put("b", get("/v1/x?y=1", { maxAge: 10 }));
  assert.equal([t.replies.a.body, t.replies.b.status], ["one", 200]);
  assert.equal(
    t.seen.map(({ url, headers }) => [url, headers.authorization]),
    [["/team-a/v1/x?y=1", `Bearer ${TOKEN}`]],
  );
  t.run.clear();
  await t.wait(10);
  assert.equal([t.seen.length, t.run.traces], [2, []]);
  value = "two";
  await t.wait(10);
  assert.equal([t.replies.a.body, t.replies.b.body, t.run.calls().length], ["two", "two", 2]);
  for (const name of ["a", "b"]) await t.put(name, {});
  await t.wait(600);
  assert.is(t.seen.length, 3);
});

test("5xx, silence and too large a body are unknown, and cost only their readers", async () => {
  const answers = {
    broken: { status: 503 },
    huge: { body: "x".repeat(HTTP_LIMITS.responseBytes + 1) },
  };
  let mended = false;
  const t = await setUp(({ url }) => (mended ? { status: 404, body: Buffer.of(255) } : answers[url.slice(8)]));
  const names = ["broken", "huge", "silent"];
  for (const name of names) {
    t.set(name, get(`/${name}`));
    t.set(`${name}-optional`, get(`/${name}`, {}, true));
  }
  t.set("other", {});
  await until("all but the silent one have ended", () => t.seen.length === 3 && Object.keys(t.replies).length === 2);
  assert.ok(t.run.calls("other").length > 0);
  await t.wait(HTTP_LIMITS.seconds);
  const causes = ["answered 503", "over the limit of 4 MiB", "did not answer within 10 s"];
  names.forEach((name, index) => {
    assert.match(t.replies[`${name}-optional`].error, causes[index]);
    assert.equal([t.run.last(name).result, t.replies[name]], ["waiting", undefined]);
  });
  mended = true;
  await t.wait(60);
  for (const name of names) assert.equal([t.replies[name].status, t.replies[name].base64], [404, "/w=="]);
  assert.is(t.run.engine.health("p").state, "Ready");
});

test("no path, header or redirect leads outside the endpoint's URL", async () => {
  const other = await serve(() => ({}));
  const host = other.origin.slice("http://".length);
  const places = [
    other.origin,
    `//${host}/team-a/`,
    "/team-b/x",
    "/team-ab",
    "../x",
    "/team-a/%2e%2e%2fx",
    "http://[",
    "file:///",
  ];
  const t = await setUp(({ url }) => {
    const [, place] = /go=(.*)/.exec(url) ?? [];
    return place ? { status: 307, headers: { location: decodeURIComponent(place) || url } } : { body: url };
  });
  const paths = [
    other.origin,
    `//${host}/`,
    `@${host}`,
    `/\\${host}`,
    "/../x",
    "/a/%2E%2e/..",
    "/..%2fx",
    "/%252e%252e/x",
    "/..;/x",
    "/.\t./x",
    "/%c0%ae%c0%ae/",
    "/．．/",
    "/a HTTP/1.1\r\nHost: b",
    "/a#b",
  ];
  const headers = [
    { Host: host },
    { "X-Forwarded-Host": host },
    { X_Original_URL: "/" },
    { a: "b\r\nHost: c" },
    { "a b": "c" },
    { "X-Amz-Copy-Source": "/team-b/x" },
    { "X-HTTP-Method-Override": "POST" },
  ];
  const attempts = [
    ...paths.map((path) => ({ path })),
    ...headers.map((it) => ({ path: "/", headers: it })),
    ...places.map((place) => ({ path: `/?go=${encodeURIComponent(place)}` })),
  ];
  for (const attempt of attempts) {
    await t.put("w", { ...get("", attempt, true), plan: { requests: [put("r", attempt)] } });
    assert.equal([typeof t.replies.w.error, t.outcomes.w[0].ok], ["string", false], JSON.stringify(attempt));
  }
  assert.equal([other.seen, t.seen.filter(({ url }) => !url.startsWith("/team-a/?go="))], [[], []]);
  await t.put("w", get("/?go=moved%252Fhere"));
  assert.is(t.replies.w.body, "/team-a/moved%2Fhere");
  await t.put("w", get("/../x"));
  assert.match(t.run.last("w").message, 'its path holds a segment "." or ".."');
  await t.put("w", { plan: { requests: [put("r", { method: "PATCH" })] } });
  assert.match(t.run.last("w").message, "outside `endpoints`");
});

test("whatever the path, the address stays under the endpoint's once it is decoded", () => {
  const pieces = fc.constantFrom(
    "/",
    "/",
    ".",
    "..",
    "%2e",
    "%2F",
    "%5c",
    "%25",
    "2e",
    "\\",
    "@",
    ":",
    "?",
    "a",
    " ",
    ";",
  );
  const bases = fc.constantFrom("https://a.example/b/", "https://a.example/b");
  let allowed = 0;
  const holds = (base, parts) => {
    const { path } = confine({ path: `/${parts.join("")}` });
    if (!path) return;
    const url = addressOf(new URL(base), path);
    allowed++;
    const decoded = url.pathname.replace(/%(2e|2f|5c|25)/gi, decodeURIComponent).replace(/[?#]/g, "_");
    assert.match(new URL(url.origin + decoded).href, /^https:\/\/a\.example\/b(\/|$)/);
  };
  fc.assert(fc.property(bases, fc.array(pieces, { maxLength: 8 }), holds), { seed: 1, numRuns: 5_000 });
  assert.ok(allowed > 1_000);
});

test("the plugin can neither see nor replace the credentials, and a body stays out of logs", async () => {
  const t = await setUp(({ headers }) => ({
    status: headers.authorization.endsWith(TOKEN) && t.rotated ? 401 : 200,
    headers: { "x-echo": headers.authorization, "set-cookie": "session=1" },
    body: JSON.stringify({ password: "correct horse", tenant: headers["x-tenant"] }),
  }));
  await t.put("w", get("/", { headers: { authorization: "mine" }, maxAge: 5 }));
  const { headers, body } = t.replies.w;
  assert.equal([headers["x-echo"], headers["set-cookie"]], [undefined, undefined]);
  assert.equal(JSON.parse(body), { password: "correct horse", tenant: "team" });
  assert.ok(t.run.last("w").sensitive);
  assert.not.match(JSON.stringify([t.run.logs, t.run.last("w").logs]), /correct horse|very/);

  t.rotated = true;
  t.login("hvs.rotated");
  await t.wait(5);
  await t.wait(1);
  assert.equal([t.replies.w.status, t.seen.at(-1).headers.authorization], [200, "Bearer hvs.rotated"]);
  t.cluster.delete({ ...SECRET, namespace: "default", name: "login" });
  await t.wait(30);
  assert.match(t.run.engine.health("p").message, "cannot use the headers in Secret default/login");
});

test("a header of the operator's is not sent twice under a spelling that a server takes for the same", async () => {
  const t = await setUp(() => ({}));
  await t.put("w", get("/", { headers: { X_Tenant: "other", x_mine: "kept" } }));
  const { headers } = t.seen[0];
  assert.equal([headers["x-tenant"], headers.x_tenant, headers.x_mine], ["team", undefined, "kept"]);
});

test("a body is given exactly, or not at all where it quotes a credential", async () => {
  const t = await setUp(({ url }) => ({ body: new URL(url, "http://a").searchParams.get("say") }));
  const cookie = "a=d; id=0123456789abcdef";
  const cases = [
    [{ "X-Vault-Namespace": "payments-production" }, "postgres://app:pw@db.payments-production.svc/app", undefined],
    [{ Authorization: `Bearer ${TOKEN}` }, JSON.stringify(TOKEN).replace("/", "\\/"), "authorization"],
    [{ "X-Api-Key": "a b/cdefgh" }, "?key=a%20b%2Fcdefgh", "x-api-key"],
    [{ Authorization: `Basic ${btoa("robot:open-sesame")}` }, "bad password open-sesame", "authorization"],
    [{ Authorization: `Basic ${btoa("robot:open-sesame")}` }, "no such robot", undefined],
    [{ Authorization: `Basic ${btoa("0123456789abcdef:s")}` }, "bad user 0123456789abcdef", "authorization"],
    [{ Cookie: cookie }, "session 0123456789abcdef", "cookie"],
  ];
  for (const [headers, said, quoted] of cases) {
    t.secret("login", headers);
    await t.wait(30);
    const path = `/?say=${encodeURIComponent(said)}`;
    await t.put("w", { ...get(path, {}, true), plan: { requests: [put("r", { path })] } });
    const [{ body, error }, [outcome]] = [t.replies.w, t.outcomes.w];
    assert.is(body, quoted ? undefined : said);
    assert.is(outcome.body || undefined, body);
    assert.ok(outcome.ok);
    if (quoted) assert.match(error, `quotes the header "${quoted}"`);
  }
});

test("a credential is found however the service escapes it, and also without its scheme's other words", async () => {
  let said;
  const t = await setUp(() => ({ body: said }));
  await t.run.settled();
  const key = "k3y+of/the&s3rvice'é=";
  const hex = (sign) => sign.charCodeAt(0).toString(16);
  const escaped = (escape) => key.replace(/\W/g, escape);
  const id = "0123456789abcdef";
  const cases = [
    [key, escaped((sign) => `\\u00${hex(sign)}`)],
    [key, escaped((sign) => `&#x${hex(sign)};`)],
    [key, key.replace("&", "&amp;").replace("'", "&#39;")],
    [key, encodeURIComponent(key).toLowerCase().replace("%2f", "/")],
    [key, encodeURIComponent(encodeURIComponent(key))],
    ...["", "a", "ab"].map((start) => [key, Buffer.from(`${start}${key}.`).toString("base64")]),
    [`Token token="${id}"`, id],
    [`sso-key robot:${id}`, id],
    [`AWS4-HMAC-SHA256 SignedHeaders=host;x-amz-content-sha256, Signature=${id}`, id],
  ];
  for (const [index, [value, quote]] of cases.entries()) {
    t.secret("login", { Authorization: value });
    await t.wait(30);
    said = `unknown key ${quote}.`;
    await t.put("w", get(`/${index}`, {}, true));
    assert.match(t.replies.w.error ?? "", 'quotes the header "authorization"', said);
  }
  said = "AWS4-HMAC-SHA256 needs x-amz-content-sha256";
  await t.put("w", get("/honest"));
  assert.is(t.replies.w.body, said);
});

test("nothing is polled for a suspended plugin, even while one of its writes has yet to end", async () => {
  const t = await setUp(() => ({}));
  await t.run.stop();
  let release;
  const send = t.cluster.send.bind(t.cluster);
  t.cluster.send = async (request) => {
    if (request.path.includes("/status")) await new Promise((resolve) => (release = resolve));
    return send(request);
  };
  t.run = await t.start();
  await t.put("reader", get("/", { maxAge: 1 }));
  t.set("writer", { plan: { status: { a: 1 } } });
  await until("the write has begun", () => release);
  const suspended = t.run.engine.suspend("p");
  t.clock.advance(1_000);
  // A poll that had begun would arrive before the second of these.
  for (const path of ["/a", "/b"]) await fetch(t.origin + path);
  release();
  await suspended;
  assert.equal(
    t.seen.map(({ url }) => url),
    ["/team-a/", "/a", "/b"],
  );
});

test("a list whose Link quotes a credential is not taken for a single page", async () => {
  const t = await setUp(() => ({ headers: { link: `</?page=2&token=${TOKEN}>; rel=next` }, body: "[]" }));
  await t.put("w", get("/", {}, true));
  assert.match(t.replies.w.error, "quotes the header");
});

test("an exchange is like other clients': it names itself, decodes gzip, and leaves the URL and escapes alone", async () => {
  const zipped = (text) => ({ headers: { "content-encoding": "gzip" }, body: gzipSync(text) });
  const bomb = zipped("x".repeat(HTTP_LIMITS.responseBytes + 1));
  const t = await setUp(({ url }) => (url.endsWith("bomb") ? bomb : zipped(url)), { path: "/hooks/T1" });
  const paths = {
    "": "",
    "/": "",
    "/?a=b": "?a=b",
    "/a/": "/a/",
    "/10%25default": "/10%25default",
    "/caf%e9": "/caf%e9",
  };
  for (const [path, added] of Object.entries(paths)) {
    await t.put("w", get(path));
    assert.equal([t.replies.w.body, t.replies.w.headers["content-encoding"]], [`/hooks/T1${added}`, undefined]);
  }
  assert.match(t.seen[0].headers["user-agent"], /^reconcilium\/\d/);
  await t.put("w", get("/bomb", {}, true));
  assert.match(t.replies.w.error, "over the limit of 4 MiB");
});

test("an ETag is sent only to the URL that gave it", async () => {
  let colour = "blue";
  const t = await setUp(({ url, headers }) => {
    if (url.endsWith("/current")) return { status: 302, headers: { location: colour } };
    return { status: headers["if-none-match"] === '"1"' ? 304 : 200, headers: { etag: '"1"' }, body: url };
  });
  await t.put("w", get("/current", { maxAge: 5 }));
  await t.wait(5);
  assert.equal([t.replies.w.body, t.seen.at(-1).headers["if-none-match"]], ["/team-a/blue", '"1"']);
  colour = "green";
  await t.wait(5);
  assert.is(t.replies.w.body, "/team-a/green");
});

for (const [status, retryAfter] of [
  [429, "120"],
  [403, "120"],
  [503, "Tue, 01 Jan 2030 00:02:00 GMT"],
]) {
  test(`after ${status} with Retry-After: ${retryAfter}, the whole endpoint waits`, async () => {
    let limited = true;
    const headers = { "retry-after": retryAfter, date: "Tue, 01 Jan 2030 00:00:00 GMT" };
    const t = await setUp(({ url }) => (limited && !url.endsWith("known") ? { status, headers } : { body: "ok" }));
    await t.put("known", get("/known", { maxAge: 100 }));
    await t.put("first", get("/first", { maxAge: 1 }, true));
    await t.put("second", { ...get("/second", { maxAge: 1 }, true), plan: { requeueAfter: 1, requests: [put("a")] } });
    await t.put("third", get("/third"));
    for (let second = 10; second < 120; second += 10) await t.wait(10);
    assert.is(t.seen.length, 2);
    assert.match(t.replies.second.error, `answered ${status}`);
    assert.equal([t.run.last("known").result, t.run.last("third").result], ["applied", "waiting"]);
    limited = false;
    await t.wait(10);
    assert.equal(
      ["first", "second", "third"].map((name) => t.replies[name].body),
      ["ok", "ok", "ok"],
    );
  });
}

test("after a bare 429 the whole endpoint backs off, however often it is asked", async () => {
  const t = await setUp(() => ({ status: 429 }));
  await t.put("w", { ...get("/", { maxAge: 1 }, true), plan: { requeueAfter: 1 } });
  for (let second = 0; second < 20; second++) await t.wait(1);
  assert.is(t.seen.length, 5);
});

test("maxAge holds for a probe that fails and for a 401, which a new Secret ends", async () => {
  const t = await setUp(({ url, headers }) => ({
    status: url.endsWith("probe") ? 503 : headers.authorization.endsWith(TOKEN) ? 401 : 200,
  }));
  await t.put("probe", get("/probe", { maxAge: 2 }, true));
  await t.put("denied", get("/denied", { maxAge: 3600 }));
  for (let second = 0; second < 100; second++) await t.wait(1);
  const asked = (path) => t.seen.filter(({ url }) => url.endsWith(path)).length;
  assert.equal([asked("probe"), asked("denied"), t.replies.denied.status], [51, 1, 401]);
  t.login("hvs.mended");
  await t.wait(30);
  assert.is(t.replies.denied.status, 200);
});

test("paths that hang do not hold up one that answers", async () => {
  const t = await setUp(({ url }) => (url.endsWith("healthy") ? { body: "ok" } : undefined));
  for (let index = 0; index < 99; index++) t.set(`w${index}`, get(`/${index}`));
  await until("the rate is used up", () => t.seen.length === HTTP_LIMITS.perSecond);
  t.set("healthy", get("/healthy"));
  t.clock.advance(1_000);
  await until("it has its answer, long before the others time out", () => t.replies.healthy?.body === "ok");
});

test("a response that finds no room is refused once, and fetched again when there is some", async () => {
  const limit = HTTP_LIMITS.cachedBytes;
  HTTP_LIMITS.cachedBytes = 2 ** 20;
  try {
    const t = await setUp(() => ({ body: "x".repeat(400_000) }), { sensitive: false });
    for (const name of ["a", "b", "c"]) await t.put(name, get(`/${name}`, { maxAge: name === "c" ? 1 : 3000 }, true));
    for (let minute = 0; minute < 5; minute++) await t.wait(60);
    assert.match(t.replies.c.error, "together are over the limit");
    assert.is(t.seen.length, 3);
    await t.put("a", {});
    await t.wait(0);
    assert.equal([t.replies.c.status, t.seen.length], [200, 4]);
  } finally {
    HTTP_LIMITS.cachedBytes = limit;
  }
});

test("a GET that is new at each call is stopped with a Warning, and a long chain of pages is not", async () => {
  const t = await setUp(({ url }) => {
    if (url.endsWith("slow")) t.clock.advance(1_100);
    return { body: String(Number(url.split("/").pop()) + 1) };
  });
  t.reconcileWith(({ metadata }, { read, now }) => {
    if (metadata.name === "timed") read(get("/slow", { headers: { "x-time": now } }).query);
    let page = "0";
    while (page !== "20") page = read(get(`/${page}`).query).body;
    return {};
  });
  await t.put("paged", {});
  assert.is(t.run.last("paged").result, "applied");
  await t.put("timed", {});
  for (let round = 0; round < 20; round++) await t.wait(3);
  assert.is(t.seen.filter(({ url }) => url.endsWith("slow")).length, 3);
  assert.match(t.warnings("timed")[0], /^PluginFailed: .*a different GET "\/slow".*the time and random values/);
});

test("no Pod is called at an address that could be the host's own or a metadata service's", () => {
  const refused = {
    "is unspecified": ["0.0.0.0", "0.1.2.3", "::", "0:0:0:0:0:0:0:0"],
    "is loopback": ["127.0.0.1", "127.255.0.9", "::1", "0::0001"],
    "is link-local": ["169.254.169.254", "169.254.0.1", "fe80::1", "FEBF::1"],
    "is a mapped IPv4 address": [
      "::ffff:10.0.0.1",
      "::ffff:7f00:1",
      "::ffff:169.254.169.254",
      "::10.0.0.1",
      "64:ff9b::a00:1",
    ],
    "is a metadata service's": ["fd00:ec2::254", "100.100.100.200"],
    "is not an IP address": [
      "",
      "localhost",
      "0177.0.0.1",
      "2130706433",
      "127.1",
      "10.0.0.1 ",
      "fd00::1%eth0",
      "10.0.0.1:80",
    ],
  };
  for (const [fault, addresses] of Object.entries(refused)) {
    for (const address of addresses) {
      assert.is(addressFault(address, false), fault, address);
      assert.is(addressFault(address, true), fault === "is loopback" ? undefined : fault, address);
    }
  }
  for (const address of ["10.244.1.7", "100.64.0.3", "169.253.0.1", "240.0.0.5", "fd00:10:244::5", "2001:db8::1"])
    assert.is(addressFault(address, false), undefined, address);
});

test.run();
