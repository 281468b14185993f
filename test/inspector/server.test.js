import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { silentLogger } from "#host/base/log.js";
import { startInspector } from "#host/inspector/server.js";
import { reconcilium, scratchFolder } from "../support/host.js";
import { inspect, made, seeing, trace } from "./traces.js";

const inspector = await inspect();
const { origin, authorization } = inspector;
inspector.recorder.call(trace("settings", { errors: ["red \u001b[31m\nforged line"] }));
test.after(() => inspector.close());

function statusOf(path, headers = {}, method = "GET") {
  return new Promise((resolve, reject) => {
    const options = { path, headers, method, agent: false };
    http
      .request(origin, options, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end();
  });
}

test("no data is given without the token", async () => {
  for (const path of [
    "/api/plugins",
    "/api/objects",
    "/api/why?kind=ConfigMap&name=settings",
    "/api/recording?call=1",
  ]) {
    const attempts = [{}, { authorization: "Bearer " }, { authorization: `${authorization}x` }, { authorization }];
    assert.equal(await Promise.all(attempts.map((headers) => statusOf(path, headers))), [401, 401, 401, 200]);
  }
});

test("a foreign Host header is refused, and a forwarded port is not", async () => {
  const hosts = ["rebound.example", "localhost.example", "127.0.0.1.example:80", "localhost:9999"];
  for (const path of ["/", "/api/objects"]) {
    assert.equal(await Promise.all(hosts.map((host) => statusOf(path, { host, authorization }))), [403, 403, 403, 200]);
  }
});

test("it only reads, and serves no file but the page's", async () => {
  assert.is(await statusOf("/api/objects", { authorization }, "POST"), 405);
  for (const path of ["/../server.js", "/..%2fserver.js", "/%2e%2e/lists.js", "/api/recording?call=99"]) {
    assert.is(await statusOf(path, { authorization }), 404);
  }
  assert.is(await statusOf("//", { authorization }), 400);
});

test("a port that is taken is named, with the flag that chooses another", async () => {
  const error = await startInspector({ port: Number(new URL(origin).port), log: silentLogger }).catch(
    (thrown) => thrown,
  );
  assert.match(`${error.name}: ${error.message}`, /^InputError: .*in use; --inspect PORT/);
});

test("why prints a cluster's text as text, or as JSON", async () => {
  const env = { RECONCILIUM_INSPECTOR: inspector.url };
  const { code, stdout } = await reconcilium(["why", "configmap/settings", "-n", "default"], { env });
  assert.is(code, 0);
  assert.match(stdout, "ConfigMap default/settings: failing");
  assert.match(stdout, "error: red \\u001b[31m\\nforged line");
  const json = await reconcilium(["why", "ConfigMap/settings", "-o", "json"], { env });
  assert.is(JSON.parse(json.stdout).reconciled[0].state, "failing");
});

test("why --save writes the call that explains the object, or the one that is named", async () => {
  const own = await inspect();
  for (const fields of [made("child"), seeing("S")]) own.recorder.call(trace("owner", fields));
  for (const plugin of ["one", "two"]) own.recorder.call(trace("shared", { plugin }));
  own.recorder.call(trace("deleted", { result: "gone", request: undefined }));
  const file = `${scratchFolder()}/call.json`;
  const save = (...args) => reconcilium(["why", ...args, "--inspector", own.url, "--save", file]);
  for (const [args, call] of [
    [["configmap/child"], 1],
    [["configmap/owner", "--call", "2"], 2],
  ]) {
    assert.match((await save(...args)).stderr, `Saved call ${call} to`);
    assert.equal(JSON.parse(fs.readFileSync(file, "utf8")), await own.get(`recording?call=${call}`));
  }
  const refusals = [
    [["configmap/owner", "--call", "3"], 1, /--call takes one of 2, 1/],
    [["configmap/shared"], 2, /several.*--call one of 3, 4/],
    [["configmap/deleted"], 1, /no recording: the object was gone/],
    [["policy/quota"], 1, /ask about its owner or a reader/],
  ];
  for (const [args, expected, message] of refusals) {
    const { code, stderr } = await save(...args);
    assert.is(code, expected);
    assert.match(stderr, message);
  }
  await own.close();
});

test("why says what is wrong with a question that it cannot answer", async () => {
  const closed = await inspect();
  await closed.close();
  const earlier = http.createServer((_, response) => response.end('{"reconciled":[]}')).unref();
  await once(earlier.listen(0, "127.0.0.1"), "listening");
  const cases = [
    [["a/b", "--inspector", `http://127.0.0.1:${earlier.address().port}/#token=a`], 1, /of an earlier release/],
    [["settings", "--inspector", inspector.url], 2, /expected KIND\/NAME/],
    [["a/b"], 2, /--inspector/],
    [["a/b", "--call", "1", "--inspector", inspector.url], 2, /--call needs --save/],
    [["a/b", "--inspector", origin], 2, /the whole address/],
    [["a/b", "--inspector", `${origin}/#token=old`], 1, /token is missing or wrong/],
    [["a/b", "--inspector", closed.url], 1, /no inspector answers/],
    [["configmap/settings", "-n", "other", "--inspector", inspector.url], 1, /no record of configmap\/settings/],
  ];
  for (const [args, expected, message] of cases) {
    const { code, stderr } = await reconcilium(["why", ...args]);
    assert.is(code, expected);
    assert.match(stderr, message);
  }
});

test.run();
