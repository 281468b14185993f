import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import { buildPlugin } from "#host/author/build/build.js";
import { DebugBuilder } from "#host/author/build/debug-builder.js";
import { languageOf } from "#host/author/build/language.js";
import { generateTypes } from "#host/author/generate/typescript.js";
import { initPlugin } from "#host/author/init/init.js";
import { manifestOf } from "#host/catalog/manifest.js";
import { callFunction, LIBRARIES, loadLibrary } from "#host/sandbox/host-functions.js";
import { buildFiles, folderWith, load, MANIFEST } from "../sdk/guest.js";
import { copyLibrary, followGuide } from "./guide.js";
import { addSdkTests, lineOf, named, probeManifest } from "./probe.js";
import { typeErrors } from "./type-errors.js";

const PROBE = fileURLToPath(new URL("probes/index.ts", import.meta.url));
const TYPESCRIPT = { ...MANIFEST, language: "typescript" };

function probeIn(root, lineEnd = "\n") {
  const dir = path.join(root, "probe");
  copyLibrary("yaml", dir);
  fs.writeFileSync(path.join(dir, "plugin.yaml"), probeManifest("typescript"));
  fs.writeFileSync(path.join(dir, "index.ts"), fs.readFileSync(PROBE, "utf8").replaceAll("\n", lineEnd));
  return dir;
}

/** What `tsc -p dir` reports. */
const built = await buildPlugin(probeIn(folderWith()));
const call = await load(built);
const failureOf = async (name) => (await call(named(name))).message;

addSdkTests(test, call);

test("the same source gives the same bytes, in any folder and with any line ends, and names no language", async () => {
  const again = await buildPlugin(probeIn(path.join(folderWith(), "node_modules", "ü"), "\r\n"));
  assert.ok(Buffer.from(built.bytes).equals(again.bytes));
  assert.equal(manifestOf(built.bytes).language, undefined);
});

test("a child is an object, or one with options", async () => {
  const object = named("children");
  assert.deepEqual((await call(object)).plan.children, [{ object: { ...object, object: 1 } }, { object, adopt: true }]);
});

test("the web's pure globals, the helpers and a library work", async () => {
  assert.deepEqual((await call(named("web"))).plan.status, {
    url: "https://xn--bcher-kva.de/a?q=%C3%BC",
    text: "ü😀\ufffd",
    strict: "the data is not UTF-8",
    cloned: [[1, "1970-01-01T00:00:00.000Z"]],
    isDate: true,
    base64: ["w7w=", "ü"],
    digest: "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",
    parsed: [9007199254740993n],
    yaml: { a: [1] },
  });
  const replies = [{ base64: Buffer.alloc(16, 255).toString("base64") }];
  assert.equal((await call(named("uuid"), { replies })).plan.status.uuid, "ffffffff-ffff-4fff-bfff-ffffffffffff");
});

test("a plan is taken once every promise has settled", async () =>
  assert.deepEqual((await call(named("awaiting"))).plan, { events: [{ reason: "A" }, { reason: "B" }] }));

for (const [name, start] of Object.entries({
  missing: "TypeError: cannot read property 'replicas' of undefined",
  destructuring: "TypeError: ",
  library: "YAMLParseError: ",
  unawaited: "late",
  recursion: "RangeError: Maximum call stack size exceeded",
  evaluated: "ReferenceError: fetch is not defined (a plugin has no sockets",
})) {
  test(`a failure names the author's line: ${name}`, async () => {
    const message = await failureOf(name);
    assert.ok(message.startsWith(start), message);
    assert.match(message, new RegExp(` at index\\.ts:${lineOf(PROBE, `// ${name}`)}:\\d+$`));
  });
}

test("text that looks like code is left as it is", async () =>
  assert.equal((await call(named("destructuring"))).logs[0].message, '\n  const { text } = "as it was"'));

for (const [name, message] of Object.entries({
  stuck: /awaits a Promise that nothing resolves/,
  text: /^words \(throw an Error/,
  nan: /"replicas" is NaN/,
  map: /"labels" is a Map/,
  forgotten: /children\[0\] is undefined/,
  promised: /children\[0\] is a Promise/,
  unwrapped: /returns a plan, such as/,
})) {
  test(`a result that would lose something fails the call: ${name}`, async () =>
    assert.match(await failureOf(name), message));
}

const refuses = (source, message, files) =>
  assert.rejects(buildFiles({ "index.ts": source, ...files }, TYPESCRIPT), { name: "InputError", message });

test("what cannot work fails at build, with its line and what to use instead", async () => {
  await refuses(
    "export function reconcile(process) {\n fetch(process);\n setTimeout(Buffer.from);\n}",
    /^.*index\.ts:2:2: .*no fetch.*httpGet.*\n.*:3:2: .*requeueAfter.*\n.*:3:13: .*encodeBase64.*$/,
  );
  await refuses(
    'import "node:fs";\nimport "@acme/names/short";\nimport "reconcilium/sdk";\nimport "server";',
    /:1:8: .*no files[^]*:2:8: .*npm install @acme\/names`[^]*:3:8: .*"reconcilium\/plugin"[^]*library server needs Node/,
    { "node_modules/server/index.js": 'require("http"); require("net");' },
  );
  await refuses("const a = ;", /index\.ts:1:11: error: Unexpected ";"\n {2}const a = ;\n {12}\^$/);
  await refuses("export default () => {};", /exports no function for "main"/);
  await assert.rejects(buildFiles({ "index.ts": "" }, { ...MANIFEST, language: "ts" }), /plugin\.yaml:1.*typescript/);
  await assert.rejects(buildFiles({ "index.ts": 'import "reconcilium/plugin";' }), /Put `language: typescript`/);
});

test("top-level code that would freeze a call's input is refused, but a library may look at the clock", async () => {
  const files = { "node_modules/early/index.js": "exports.id = [Date.now(), new Date(), Math.random()];" };
  const tries = ["config()", "Date.now()", "new Date()", "Math.random()", "crypto.randomUUID()", 'list("v1", "Pod")'];
  await refuses(
    `import { config, list } from "reconcilium/plugin"; import { id } from "early";
     const refused = [${tries.map((it) => `() => ${it}`)}].filter((it) => { try { it() } catch { return true } });
     console.log(id.length, refused.length, new Date(5).getTime());
     export const frozen = config();`,
    /top-level code runs once.* at index\.ts:4:\d+\n3 6 5$/,
    files,
  );
});

test("a build notices a save in any imported file, and keeps the config's type in step", async () => {
  const root = folderWith({ "shared.mjs": "export const reconcile = () => {};" });
  const dir = path.join(root, "mine");
  await initPlugin(dir, undefined, "typescript");
  fs.writeFileSync(path.join(dir, "index.ts"), 'export * from "../shared.mjs";');
  const manifest = path.join(dir, "plugin.yaml");
  fs.writeFileSync(manifest, fs.readFileSync(manifest, "utf8").replace("namespaces:", "renamed:"));
  const builder = new DebugBuilder(dir);
  await builder.plugin();
  assert.match(fs.readFileSync(path.join(dir, ".reconcilium/config.d.ts"), "utf8"), /renamed: string/);
  assert.equal(builder.isStale(), false);
  fs.appendFileSync(path.join(root, "shared.mjs"), "\n");
  assert.equal(builder.isStale(), true);
});

test("the guide works as it is written, and tsc takes it and the starter, but not real mistakes", async () => {
  const { dir, printed } = await followGuide("typescript.md", fileURLToPath(import.meta.resolve("#host/cli/main.js")));
  assert.match(printed, /2 passed, 0 failed/);
  const starter = fs.readFileSync("host/author/init/template/typescript/index.ts", "utf8");
  const properties = {
    "odd-name": { type: "array", items: { type: "string", enum: ["a", '"*/'], nullable: true }, description: "*/ no" },
    port: { "x-kubernetes-int-or-string": true },
    open: { type: "object", "x-kubernetes-preserve-unknown-fields": true, properties: { a: { type: "boolean" } } },
  };
  const kinds = [["example.com/v1", "Record"], ["apps/v1", "DaemonSet"]]; // prettier-ignore
  for (const [file, text] of Object.entries({
    "starter.ts": starter.replace("config().namespaces", "`${config().replicas}`"),
    "odd.ts": generateTypes(
      kinds.map(([apiVersion, kind]) => ({ apiVersion, kind, schema: { properties }, definitions: {} })),
    ),
    "uses.ts": `import { callHost, config, get, list, targetOf, type Plan } from "reconcilium/plugin";
      import type { Container } from "reconcilium/plugin/kinds";
      interface Status { count: bigint; container?: Container }
      const status: Status = { count: 1n };
      const [pod] = list("v1", "Pod");
      export const plan: Plan = { status, patches: [{ target: targetOf(pod), body: status }], children: [{ object: pod, keep: true }] };
      export const port: string | number | undefined = list("apps/v1", "DaemonSet")[0].port;
      export const next: number = callHost("time.next", { schedule: "", time: 0, timeZone: get("a/v1", "B", "c")?.spec.any });
      ${[
        "config().replica",
        "pod.spec?.nodename",
        'get("example.com/v1", "Website", "a")?.spec.imag',
        'list("example.com/v1", "Record")[0]["odd-name"]?.push("b")',
        'callHost("time.next", { schedule: "" })',
        "({ child: [] }) satisfies Plan",
        "fetch, name, process",
      ]
        .map((mistake) => `// @ts-expect-error\n${mistake};`)
        .join("\n")}`,
  })) {
    fs.writeFileSync(path.join(dir, file), text);
  }
  assert.deepEqual(typeErrors(dir), []);
});

for (const name of fs.readdirSync("plugins/examples")) {
  if ((await languageOf(`plugins/examples/${name}`)) !== "typescript") continue;
  test(`tsc takes the template ${name}`, async () => {
    const dir = path.join(folderWith(), name);
    await initPlugin(dir, name);
    fs.symlinkSync(path.resolve("node_modules"), path.join(dir, "node_modules"));
    assert.deepEqual(typeErrors(dir), []);
  });
}

test("a duration is read as Go reads it", async () => {
  const cases = { "2160h0m0s": 7_776e6, "1.5h": 54e5, "-.5s": -500, "1m250ms": 60_250, "3000µs": 3, 0: 0 };
  const wrong = ["", "-", "5", "90d", "1h 30m", "h", "x1h", "1hx"];
  const { plan } = await call(named("durations", { spec: [...Object.keys(cases), ...wrong] }));
  assert.deepEqual(plan.status.found, [...Object.values(cases), ...wrong.map(() => null)]);
});

test("HostFunctions has exactly the functions that the host has", async () => {
  const offered = [];
  for (const library of LIBRARIES) {
    await loadLibrary(library);
    const { violation } = callFunction(Buffer.from(JSON.stringify({ function: { name: `${library}.none` } })));
    offered.push(...violation.split("there are: ")[1].split(", ").map((name) => `${library}.${name}`)); // prettier-ignore
  }
  const typed = fs.readFileSync("plugins/sdk-typescript/host-functions.ts", "utf8").match(/(?<=^ {2}")[\w.]+/gm);
  assert.deepEqual(typed.sort(), offered.sort());
});

test.run();
