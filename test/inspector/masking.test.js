import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { explain } from "#host/inspector/explain.js";
import { listObjects } from "#host/inspector/lists.js";
import { Recorder } from "#host/inspector/recorder/recorder.js";
import { recordingOf } from "#host/inspector/recorder/recording.js";
import { SecretMatcher } from "#host/base/secret-matcher.js";
import { definition, hookCall, limits, object, read, ref, trace, write } from "./traces.js";

const VALUE = "swordfish-42";
const BASE64 = Buffer.from(VALUE).toString("base64");
// Stands for whatever a plugin can compute from a secret.
const DERIVED = Buffer.from(VALUE).toString("hex");
const secret = object("token", { data: { password: BASE64 } }, "Secret");
const secrets = { apiVersion: "v1", kind: "Secret" };

/** A plugin that puts the secret, and what it derives from it, wherever it can. */
const TALKATIVE = {
  plan: {
    children: [{ object: object("copy", { data: { [VALUE]: DERIVED } }) }],
    patches: [{ target: ref("copy"), type: "json", body: [{ op: "add", path: "/a", value: DERIVED }] }],
    status: { name: DERIVED, metadata: { name: DERIVED } },
    events: [{ reason: "Seen", message: DERIVED }],
    errors: [DERIVED],
  },
  writes: [
    { ...write("update", "copy", { data: { a: BASE64 } }, { data: { a: DERIVED } }), refusal: { message: VALUE } },
  ],
  outcomes: [{ ...ref("copy"), ok: false, reason: "Invalid", message: `bad ${VALUE}` }],
  logs: [{ level: 1, message: DERIVED }],
  events: [{ type: "Normal", reason: "Seen", message: DERIVED }],
  errors: [`bad ${BASE64}`],
  causes: [{ type: "read", query: JSON.stringify({ ...secrets, labelSelector: `a=${DERIVED}` }) }],
};
const FURTHER_READS = [
  read(
    { apiVersion: "v1", kind: "ConfigMap", where: { ".data.a": DERIVED } },
    { items: [object("x", { data: { name: VALUE } })] },
  ),
  read({ apiVersion: "v1", kind: "ConfigMap", owned: true }, { items: [object("copy", { data: { a: DERIVED } })] }),
];

function record(traces, sensitiveConfig = []) {
  const recorder = new Recorder();
  if (sensitiveConfig) recorder.installed(definition({ sensitiveConfig }), new Uint8Array(), limits);
  for (const one of traces) recorder.call(one);
  return recorder;
}

function assertSilent(recorder) {
  const recordings = [...recorder.histories()].flatMap(({ calls }) => calls.map((call) => recordingOf(recorder, call)));
  if (recordings.length === 0) throw new Error("nothing was recorded");
  const views = [ref("owner"), ref("copy"), ref("owner", "Secret")].map((wanted) => explain(recorder, wanted));
  assert.ok(
    views.some(({ reconciled }) => reconciled.length > 0),
    "nothing was explained",
  );
  const all = JSON.stringify([recordings, views, listObjects(recorder, "", 10)]);
  for (const form of [VALUE, BASE64, DERIVED]) assert.not.match(all, form);
  assert.ok(recordings.every(({ masked }) => masked));
  return recordings;
}

test("the check for leaks fails where nothing was recorded", () => {
  assert.throws(() => assertSilent(record([])), /nothing was recorded/);
});

const lastApplied = {
  "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify({ kind: "Secret", stringData: { a: DERIVED } }),
};
const SOURCES = {
  "a Secret that was read": { reads: [read(secrets, { items: [secret] })] },
  "a reconciled Secret": { self: { ...secret, metadata: { name: "owner", annotations: lastApplied } } },
  "a Secret inside another object": {
    self: object("owner", { manifests: [{ kind: "Secret", stringData: { a: VALUE } }] }),
  },
  ...Object.fromEntries(
    [
      { kind: "Secret", stringdata: { a: VALUE } },
      { kind: "secret", data: { a: BASE64 } },
      { Kind: "Secret", metadata: {}, dtaa: { a: BASE64 } },
      { kind: "Secret", metadata: {}, spec: { password: VALUE } },
      { kind: "Secert", stringData: { a: VALUE } },
      { kind: "SecretList", items: [{ data: { a: BASE64 } }] },
      ...["Secert", "Sceret", "Scret", "v1/Secret", "Opaque", "Password", undefined].map((kind) => ({
        ...secret,
        kind,
      })),
      { apiVersion: "v1", knid: "Secret", metadata: {}, dat: { a: BASE64 } },
      { kind: "Secert", metdata: {}, values: { a: BASE64 } },
      { ...secret, kind: "ConfigMap", type: "Opaque" },
      { kind: "Secret", metadata: { name: "a", data: { a: BASE64 } } },
      { kind: "Secert", metadata: { name: "a", data: null, password: BASE64 } },
      { kind: "Secret", metadata: { labels: { data: { a: BASE64 } } } },
      { kind: "Secret", metadata: { annotations: { stringData: null, a: VALUE } } },
      { metadata: { kind: "Secret", data: { a: BASE64 } } },
      { kind: "Secret", metadata: {}, type: { data: { a: BASE64 } } },
      { kind: "Secret", metadata: [{ name: "a", data: { a: BASE64 } }] },
      { kind: "Secret", metadata: {}, stringData: { [`password:${VALUE}`]: null }, a: VALUE },
      [{ kind: "Secret", metadata: {} }, { data: { a: BASE64 } }],
      { template: { kind: "Secret", metadata: {} }, data: { a: BASE64 } },
    ].map((manifest) => [JSON.stringify(manifest), { self: object("owner", { manifests: [manifest] }) }]),
  ),
  "random bytes": { reads: [read({ random: 12 }, { base64: BASE64 })] },
  "sensitive config": { config: { users: [{ password: VALUE }] } },
};

for (const [source, fields] of Object.entries(SOURCES)) {
  test(`nothing of ${source} leaves the recorder`, () => {
    const call = trace("owner", { ...TALKATIVE, ...fields, reads: [...(fields.reads ?? []), ...FURTHER_READS] });
    const [{ plan }] = assertSilent(record([call], [["users", "0", "password"]]));
    assert.equal(JSON.parse(plan).children[0].object.metadata, { namespace: "default", name: "copy" });
  });
}

test("a Secret in a text is hidden, and so is a value that ran into its key or its labels", () => {
  const manifests = [
    `kind: Secert\nmetadata:\n  name: a\ndata:\n  a: ${BASE64}\n`,
    JSON.stringify({ ...secret, kind: undefined }),
    { kind: "Secret", metadata: {}, stringData: { [`password:${VALUE}`]: null } },
    { kind: "Secret", metadata: {}, [`password=${VALUE}`]: null },
    { kind: "Secret", metadata: { labels: { app: "a", password: `${VALUE}!` } } },
  ];
  for (const manifest of manifests) assertSilent(record([trace("owner", { self: object("owner", { manifest }) })]));
});

test("what only looks a little like a Secret is not masked", () => {
  const data = { a: VALUE };
  const manifests = [
    object("a", { data }),
    { apiVersion: "example.com/v1", kind: "Socket", metadata: { name: "a" }, data },
    { apiVersion: "external-secrets.io/v1", kind: "ExternalSecret", metadata: { name: "a" }, spec: { data } },
    { secretRef: { kind: "Secret", name: "a", key: "b" }, data },
  ];
  const plan = { patches: [{ target: ref("a"), type: "merge", body: { metadata: { labels: data }, data } }] };
  const recorder = record([trace("owner", { self: object("owner", { manifests }), plan })]);
  assert.is(recordingOf(recorder, recorder.find(1)).masked, false);
});

test("a sensitive call's plan is hidden also when it is cut short, or nested without end", () => {
  const plans = [`{"status":"${DERIVED}`, `${"[".repeat(3000)}"${DERIVED}"${"]".repeat(3000)}`];
  assertSilent(record(plans.map((plan) => trace("owner", { plan, reads: [read(secrets, { items: [secret] })] }))));
});

test("a value that one call met is hidden in the object's other calls", () => {
  const later = trace("owner", { self: object("owner", { status: { password: VALUE } }) });
  assertSilent(record([trace("owner", { reads: [read({ random: 12 }, { base64: BASE64 })] }), later]));
});

test("config stays hidden after the plugin's config has changed, or its build is forgotten", () => {
  const call = () => trace("owner", { config: { password: VALUE }, sensitive: true });
  const recorder = record([call()], [["password"]]);
  recorder.installed(definition(), new Uint8Array(), limits);
  assertSilent(recorder);
  assertSilent(record([call()], null));
});

test("a diff tells which of a Secret's values changed, and not what they are", () => {
  const update = write(
    "update",
    "copy",
    { data: { a: "MQ==", b: "Mg==" } },
    { data: { a: "MQ==", b: "Mw==" } },
    "Secret",
  );
  const [{ calls }] = explain(record([trace("owner", { writes: [update] })]), ref("owner")).reconciled;
  assert.equal(calls[0].writes[0].diff.changes, [{ path: ".data.b", before: '"[masked]"', after: '"[masked]"' }]);
});

test("a call that only writes a Secret has that Secret's values masked, wherever they are, and nothing else", () => {
  const password = "p@ss/word";
  const url = (value) => ({ data: { url: `db://app:${encodeURIComponent(value)}@db`, size: "L" } });
  const stored = (value) => ({ data: { password: btoa(value), pin: btoa("123") } });
  const call = trace("owner", {
    self: object("owner", { data: { password, size: "L" } }),
    plan: {
      children: [{ object: object("login", { stringData: { password, pin: "123" } }, "Secret") }],
      patches: [
        { target: ref("a", "Secret"), type: "merge", body: { stringData: { b: "merged-in" } } },
        { target: ref("a", "Secret"), type: "json", body: [{ op: "add", path: "/data/b", value: btoa("added") }] },
      ],
    },
    writes: [
      write("update", "login", stored("earlier"), stored(password), "Secret"),
      write("update", "copy", url("earlier"), url(password)),
    ],
    logs: [{ level: 1, message: `set ${password}, merged-in and added` }],
  });
  const recorder = record([call]);
  const recording = recordingOf(recorder, recorder.find(1));
  const [view] = explain(recorder, ref("owner")).reconciled[0].calls;
  for (const value of [password, "earlier", "merged-in", "added", "123"]) {
    for (const form of [value, btoa(value), encodeURIComponent(value)]) {
      assert.not.match(JSON.stringify([recording.request, recording.plan, recording.writes, view.writes]), form);
    }
  }
  assert.equal(JSON.parse(recording.request).object.data, { password: "[masked]", size: "L" });
  assert.is(view.logs[0].message, "set [masked], [masked] and [masked]");
  const masked = '"db://app:[masked]@db"';
  assert.equal(view.writes[1].diff.changes, [{ path: ".data.url", before: masked, after: masked }]);
});

test("a Secret in a plan that was cut short is hidden", () => {
  const plan = `{"children":[{"object":{"kind":"Secret","stringData":{"a":"${VALUE}`;
  assertSilent(record([trace("owner", { plan })]));
});

test("a sensitive call's child still shows its owner", () => {
  const metadata = { name: "copy", ownerReferences: [{ kind: "ConfigMap", name: "owner" }] };
  const call = trace("owner", {
    ...SOURCES["random bytes"],
    writes: [write("create", "copy", undefined, { metadata })],
  });
  assert.equal(JSON.parse(assertSilent(record([call]))[0].writes[0].after).metadata, metadata);
});

const COPIES = {
  "its status": (value) => ({ self: object("owner", { status: { value } }), plan: { status: { value } } }),
  "a field that it patches": (value) => ({
    self: object("owner", { data: { "a/b": value } }),
    plan: { patches: [{ target: ref("owner"), type: "json", body: [{ op: "add", path: "/data/a~1b", value }] }] },
  }),
  "a child that it reads by name": (value) => ({
    reads: [read({ kind: "ConfigMap", name: "copy" }, { items: [object("copy", { data: { value } })] })],
    plan: { children: [{ object: object("copy", { data: { value } }) }] },
  }),
};

for (const [place, holding] of Object.entries(COPIES)) {
  test(`a value that a plugin copied to ${place} is hidden after the Secret has moved on`, () => {
    assertSilent(record([trace("owner", { ...holding(VALUE), sensitive: true })]));
  });
}

test("a status that was made from a secret stays hidden once no call on record met one", () => {
  const copying = () => COPIES["its status"](VALUE);
  const later = Array.from({ length: 20 }, () => trace("owner", copying()));
  assertSilent(record([trace("owner", { ...copying(), sensitive: true }), ...later]));
});

test("a name that holds a secret's value stays whole", () => {
  const login = object("postgres-login", { data: { "postgres-user": btoa("postgres") } }, "Secret");
  const call = trace("owner", {
    self: object("owner", { spec: { secretRef: "postgres-login", key: "postgres-user", user: "postgres" } }),
    reads: [read(secrets, { items: [login] })],
    errors: ['Secret "postgres-login" has postgres'],
  });
  const recorder = record([call]);
  const { request, errors } = recordingOf(recorder, recorder.find(1));
  assert.equal(JSON.parse(request).object.spec, {
    secretRef: "postgres-login",
    key: "postgres-user",
    user: "[masked]",
  });
  assert.equal(errors, ['Secret "postgres-login" has [masked]']);
});

test("a mask is never put inside a mask, and a long message is cut without splitting a value", () => {
  const stringData = { a: VALUE, b: "dact", c: "mask" };
  const errors = [`[redacted] ${VALUE}`, `${"x".repeat(9_995)}${VALUE}${"x".repeat(200_000)}`];
  const recorder = record([trace("owner", { self: object("owner", { stringData }, "Secret"), errors })]);
  assert.equal(assertSilent(recorder)[0].errors, ["[redacted] [masked]", `${"x".repeat(9_995)}[masked]…`]);
});

test("exactly the characters that belong to some value are masked, however the values overlap", () => {
  const word = (minLength, maxLength) => fc.string({ unit: fc.constantFrom("a", "b"), minLength, maxLength });
  const property = fc.property(fc.array(word(4, 7), { maxLength: 5 }), word(20, 60), (values, text) => {
    const covers = (value, at) => [...value].some((_, back) => back <= at && text.startsWith(value, at - back));
    const expected = [...text].map((letter, at) => (values.some((value) => covers(value, at)) ? "#" : letter));
    assert.is(
      new SecretMatcher(values, []).replace(text, () => "#"),
      expected.join("").replace(/#+/g, "#"),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a long value is masked whole, and so is most of a quote that was cut short", () => {
  const value = Array.from({ length: 300 }, (_, index) => index).join("");
  const mask = (text) => new SecretMatcher([value], []).replace(text, () => "#");
  assert.equal([mask(`<${value}>`), mask(value.slice(0, 520))], ["<#>", `#${value.slice(512, 520)}`]);
});

const VAULT = { http: { endpoint: "vault", path: "/v1/db" } };
const sent = (body, outcome) => ({
  request: { name: "save", endpoint: "vault", method: "PUT", path: "/v1/db", headers: { "x-key": body }, body },
  outcome: { name: "save", ok: true, status: 200, ...outcome },
  sensitive: true,
});
const sensitiveRead = (query, reply) => ({ ...read(query, reply), sensitive: true });

test("a sensitive endpoint's answers are hidden, with all that is made from them; paths and statuses stay", () => {
  const body = JSON.stringify({ data: { password: VALUE } });
  const [recording] = assertSilent(
    record([
      trace("owner", {
        ...TALKATIVE,
        sensitive: true,
        reads: [
          sensitiveRead(VAULT, { status: 200, headers: { etag: DERIVED }, body }),
          sensitiveRead({ http: { ...VAULT.http, path: `/v1/db?key=${DERIVED}` } }, { status: 200, base64: DERIVED }),
          sensitiveRead({ outcomes: true }, { items: [], requests: [{ name: "save", status: 200, body: DERIVED }] }),
        ],
        plan: { requests: [sent(DERIVED).request] },
        requests: [sent(DERIVED, { body: DERIVED })],
      }),
    ]),
  );
  assert.equal(JSON.parse(recording.reads[0].query), VAULT);
  assert.equal(JSON.parse(recording.reads[0].reply), {
    status: 200,
    headers: { etag: "[masked]" },
    body: '{"data":{"password":"[masked]"}}',
  });
  assert.equal([recording.requests[0].request.path, recording.requests[0].outcome.status], ["/v1/db", 200]);
});

test("what is sent to an endpoint is hidden unless the endpoint is not sensitive, even in a call that met no secret", () => {
  const call = (sensitive) =>
    trace("owner", { plan: { requests: [sent(VALUE).request] }, requests: [{ ...sent(VALUE), sensitive }] });
  assertSilent(record([call(true)]));
  const recorder = new Recorder();
  recorder.installed(definition({ endpoints: [{ name: "vault", sensitive: false }] }), new Uint8Array(), limits);
  recorder.call(call(false));
  const { masked, requests } = recordingOf(recorder, recorder.find(1));
  assert.equal([masked, requests[0].request.body], [false, VALUE]);
});

test("a generated password is hidden, though no call was given it, and the rest of its plan is not", () => {
  const plan = { children: [{ object: object("copy", {}, "Secret"), generate: { password: { length: 24 } } }] };
  const writes = [write("create", "copy", undefined, { data: { password: BASE64 } }, "Secret")];
  const recorder = record([trace("owner", { plan, writes, errors: [`refused ${VALUE}`] })]);
  const recording = recordingOf(recorder, recorder.find(1));
  assert.equal([JSON.parse(recording.plan), recording.masked], [plan, false]);
  for (const form of [VALUE, BASE64])
    assert.not.match(JSON.stringify([recording, explain(recorder, ref("owner"))]), form);
});

test("a hook's call on a Secret shows which fields it changed, and none of their values", () => {
  const recorder = record([]);
  const changed = object("token", { data: { password: BASE64, copy: DERIVED } }, "Secret");
  recorder.hook(hookCall("token", { self: secret, output: { object: changed, warnings: [DERIVED] } }));
  const { hooks } = explain(recorder, ref("token", "Secret"));
  assert.equal(hooks[0].diff.changes, [{ path: ".data.copy", before: undefined, after: '"[masked]"' }]);
  const all = JSON.stringify([hooks, recordingOf(recorder, recorder.find(hooks[0].id))]);
  for (const form of [VALUE, BASE64, DERIVED]) assert.not.match(all, form);
});

test("a hook's denial of a Secret is hidden like its warnings, and that of another kind is shown", () => {
  const recorder = record([]);
  recorder.hook(hookCall("token", { self: secret, output: { deny: `${DERIVED} is too weak` } }));
  recorder.hook(hookCall("plain", { output: { deny: "it has no port" } }));
  const [call] = explain(recorder, ref("token", "Secret")).hooks;
  assert.not.match(JSON.stringify([call, recordingOf(recorder, recorder.find(call.id))]), DERIVED);
  assert.is(explain(recorder, ref("plain")).hooks[0].message, "it has no port");
});

test("a call that met no secret is recorded byte for byte", () => {
  const call = trace("owner", { plan: '{ "status": {"n": 9223372036854775807, "f": 1.0} }', reads: FURTHER_READS });
  const recorder = record([call]);
  const { masked, request, plan, reads } = recordingOf(recorder, recorder.find(1));
  assert.equal([masked, request, plan], [false, call.request, call.plan]);
  assert.equal(
    reads,
    FURTHER_READS.map(({ query, reply }) => ({ query, reply })),
  );
});

test.run();
