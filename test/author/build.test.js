import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "uvu";
import { manifestOf } from "#host/catalog/manifest.js";
import { buildPlugin } from "#host/author/build/build.js";
import { buildFiles, folderWith, load, MANIFEST } from "../sdk/guest.js";

const IMPORT = 'import { config, Json, Plan, Resource } from "reconcilium/sdk";\n';
const reconcile = (body) => `${IMPORT}export function reconcile(object: Resource, plan: Plan): void {\n${body}\n}\n`;
const refuses = (files, message, manifest) =>
  assert.rejects(buildFiles(files, manifest), { name: "InputError", message });

const [{ for: scope }] = MANIFEST.reconcilers;
const manifest = { ...MANIFEST, reconcilers: ["main", "config-map", "class"].map((name) => ({ name, for: scope })) };
const FILES = {
  "index.ts": `${IMPORT}import { fail } from "./parts/faults";
export function configMap(object: Resource, plan: Plan): void { plan.event(\`two
lines\`); }
export function reconcileClass(object: Resource, plan: Plan): void { plan.event("class"); }
export function reconcile(object: Resource, plan: Plan): void { fail(object.name, object.name.length); }
`,
  "parts/faults.ts": `function pick(index: i32): i32 {
  const few = [1, 2];
  return few[index];
}
function divide(by: i32): i32 {
  return 100 / by;
}
export function fail(how: string, size: i32): void {
  if (how == "throw") throw new Error("gave up");
  if (how == "index") pick(size);
  if (how == "divide" && divide(size - 6) > 3) throw new Error("not reached");
}
`,
};
let built;
let call;

test.before(async () => {
  built = await buildFiles(FILES, manifest);
  call = await load(built);
});

test("the module carries its manifest, and imports and exports only what the ABI names", () => {
  assert.deepEqual(manifestOf(built.bytes), { ...manifest, reads: [], owns: [], patches: [] });
  const module = new WebAssembly.Module(built.bytes);
  const imports = WebAssembly.Module.imports(module).map((entry) => `${entry.module}.${entry.name}`);
  assert.deepEqual(imports.sort(), ["env.abort", "env.memory", "host.input", "host.output"]);
  assert.deepEqual(WebAssembly.Module.exports(module), [{ name: "reconcile", kind: "function" }]);
});

test("a reconciler calls the function named after it, or else `reconcile`", async () => {
  assert.equal((await call({}, { reconciler: "config-map" })).plan.events[0].reason, "two\nlines");
  assert.equal((await call({}, { reconciler: "class" })).plan.events[0].reason, "class");
  assert.match((await call({}, { reconciler: "other" })).message, /built without this reconciler/);
});

test("a hook's function is named after it, and a missing or mistyped one is explained", async () => {
  const hooks = { ...MANIFEST, reconcilers: [], admission: [{ name: "check-size", type: "validate", for: scope }] };
  await refuses({ "index.ts": reconcile("") }, /admission hook "check-size"[^]*validateCheckSize or checkSize/, hooks);
  await refuses(
    { "index.ts": reconcile("").replace("reconcile(", "checkSize(") },
    /index\.ts:2: error: checkSize must be a function \(object: Resource, admission: Admission\)/,
    hooks,
  );
});

test("a plugin that owns nothing says nothing of children", async () => {
  assert.deepEqual((await call()).plan, {});
});

test("an abort or a trap names the author's function, file and line", async () => {
  const failure = async (name) => (await call({ metadata: { name } })).message;
  assert.match(await failure("throw"), /gave up in fail at parts\/faults\.ts:9:/);
  assert.match(await failure("index"), /Index out of range in pick at parts\/faults\.ts:3:/);
  assert.match(await failure("divide"), /divide by zero in divide at parts\/faults\.ts:6:/);
});

test("the same source gives the same bytes in any folder, with any line ends, and beside an asconfig", async () => {
  const saved = Object.entries(FILES).map(([name, text]) => [name, `\ufeff${text.replaceAll("\n", "\r\n")}`]);
  const dir = folderWith({
    ...Object.fromEntries(saved),
    "plugin.yaml": JSON.stringify(manifest),
    "asconfig.json": "{",
  });
  assert.ok(Buffer.from(built.bytes).equals((await buildPlugin(path.relative(".", dir))).bytes));
  assert.ok(!Buffer.from(built.bytes).includes(process.cwd()));
  assert.ok(!fs.existsSync(path.join(dir, "module")));
});

test("errors are shown at the author's lines, with a hint where there is one", async () => {
  await refuses(
    { "index.ts": reconcile("  const n: i32 = object.name;") },
    /index\.ts:3:18: error: Type 'String'.*\n.*const n.*\n {19}\^{11}$/,
  );
  await refuses({ "index.ts": 'import "./b/c";', "b/c.ts": "\nconst = 1;" }, /b[\\/]c\.ts:2:\d+: error/);
  await refuses(
    { "index.ts": reconcile("for (const key of object.json.keys()) {}") },
    /index\.ts:3:[^]*Loop over the indices/,
  );
  await refuses({ "index.ts": 'import { a } from "./gone";' }, /index\.ts:1:\d+: error: File '.*gone\.ts' not found/);
});

for (const [habit, source, hint] of [
  ["a field as a property", reconcile("object.spec;"), /object\.at\("\.spec"\)/],
  ["a key in brackets", reconcile('object.labels["a"];'), /get\(key\)/],
  ["Object.keys", reconcile("Object.keys(object.labels);"), /json\.keys\(\)/],
  ["for…in", reconcile("for (const key in object.labels) {}"), /json\.keys\(\)/],
  ["destructuring", reconcile("const { name } = object;"), /no destructuring/],
  ["an object literal", reconcile('plan.status.set("a", { b: 1 });'), /Json\.object\(\)/],
  ["fetch", reconcile('fetch("a");'), /httpGet/],
  ["async", reconcile("").replace("function", "async function"), /no async/],
  ["a type import", reconcile("").replace("Plan,", "type Plan,"), /Leave `type` out/],
  ["a kind from the wrong module", reconcile("").replace("config", "ConfigMap"), /"reconcilium\/sdk\/kinds"/],
  ["an arrow function", `${IMPORT}export const reconcile = (o: Resource, p: Plan): void => {};`, /not a const/],
]) {
  test(`the error for ${habit} says what to write`, () => refuses({ "index.ts": source }, hint));
}

test("a manifest saved as plugin.yml is to be renamed", () =>
  assert.rejects(buildPlugin(folderWith({ "plugin.yml": "" })), { message: /rename plugin\.yml/ }));

test("an object is in the cluster that its scope names, whichever way the config gives that", async () => {
  const reconcilers = [{ name: "main", for: { ...scope, cluster: "${hub.region}-${hub.number}" } }];
  const call = await load(
    await buildFiles({ "index.ts": reconcile("plan.delete(object);") }, { ...MANIFEST, reconcilers }),
  );
  const object = { ...scope, metadata: { name: "a", uid: "u" } };
  for (const config of [{ hub: { region: "east", number: 2 } }, { "hub.region": "east", "hub.number": "2" }]) {
    assert.equal((await call(object, { config })).plan.deletes[0].target.cluster, "east-2");
  }
});

test("a misspelling inside a generic call is named where it stands", () =>
  refuses(
    { "index.ts": reconcile('plan.status.set("a", object.nmae); plan.status.set("b", missing);') },
    /^.*:3:29: error: Property 'nmae' does not exist.*\n.*set\("a".*\n {30}\^{4}\n.*:3:57: error: Cannot find name 'missing'/,
  ));

test("a value that JSON cannot hold is refused at the author's line", () => {
  const values = ["new Map<string, string>()", "object", "[new Uint8Array(1)]"];
  const body = values.map((value) => `plan.status.set("a", ${value});`).join("\n");
  return refuses({ "index.ts": reconcile(body) }, /^.*index\.ts:3: error: JSON holds only.*\n.*index\.ts:5: .*$/);
});

test("the clock, chance, the console and foreign imports are refused where they are used", async () => {
  const body = 'plan.status.set("t", Date.now());\nplan.status.set("r", Math.random());\nconsole.log("");\nfetch();';
  const error = await buildFiles({ "index.ts": `${reconcile(body)}declare function fetch(): void;` }).catch(
    (cause) => cause,
  );
  assert.equal(error.name, "InputError");
  for (const line of [/:3: .*nowMillis/, /:4: .*randomBytes/, /:5: .*log\.info/, /:6: .*import index\.fetch/]) {
    assert.match(error.message, line);
  }
});

test("RegExp and the standard library's other stubs are refused where they are used", () =>
  refuses(
    { "index.ts": reconcile('const pattern = new RegExp("a");\ntable.drop(1);') },
    /^.*index\.ts:3: error: .*Regex\.compile.*\n.*index\.ts:4: error: .*does not implement.*$/,
  ));

test("a RegExp in a package's top-level code is refused too", () =>
  refuses(
    { "index.ts": `import "names";${reconcile("")}`, "node_modules/names/index.ts": 'const name = new RegExp("a");' },
    /^error: in an imported package: .*Regex\.compile/,
  ));

test("null as a JSON value gives no warning, and a variable that it leaves untyped still does", async () => {
  const body = 'plan.status.set("a", null).set("b", Json.array().push(null)).set("c", Json.of(null));\nlet d = null;';
  const built = await buildFiles({ "index.ts": reconcile(body) });
  assert.match(built.warnings.join("\n"), /^.*index\.ts:4:9: warning: .*\n.*\n.*$/);
  assert.deepEqual((await (await load(built))()).plan.status, { a: null, b: [null], c: null });
});

test("what TypeScript would read otherwise gets a warning, and a text that outgrows the memory is named", async () => {
  const built = await buildFiles({
    "index.ts": reconcile(`if (object.name) plan.event(object.namespace || "none");
      plan.status.set("a", new Uint8Array(1)[0] << 8).set("b", (<i32>new Uint8Array(1)[0]) << 8);
      const maybe: string | null = object.name; if (maybe || !object.name) plan.hold();
      let text = ""; for (let i = 0; i < 1500; i++) text += "x".repeat(60); plan.event(text);`),
  });
  const headings = built.warnings.map((warning) =>
    /:(\d+):\d+: warning: this (\w+ \w+)/.exec(warning).slice(1).join(" "),
  );
  assert.deepEqual(headings, ["3 is always", "3 is always", "4 shifts within"]);
  assert.match(
    (await (await load(built))()).message,
    /^out of memory in reconcile at index\.ts:6.*`text \+= part`.*join/,
  );
});

test("a closure is one error", () =>
  refuses(
    { "index.ts": reconcile('let least = 1;\n["a"].filter((it: string): bool => it.length > least);') },
    /^.*index\.ts:4:\d+: error: Not implemented: Closures\n.*\n.*\n.*Write a loop.*$/,
  ));

test("a callback with no result type is one error, which says map<T>", async () => {
  const mapped = "object.json.items().map((item) => item.asString())";
  for (const body of [
    `const names = ${mapped};\nplan.status.set("a", names);\nplan.event(names[names.length - 1]);`,
    `plan.status.set("a", ${mapped});`,
  ]) {
    await refuses({ "index.ts": reconcile(body) }, /^.*index\.ts:3:.*\n.*\n.*\n {2}Write map<T>.*$/);
  }
});

test("a plain value where a Json is wanted, or the reverse, gets a hint", () =>
  refuses(
    { "index.ts": reconcile('let port: Json = object.generation;\nport = "http";\nconst n: i64 = port;') },
    /:3:[^]*Json\.of[^]*:4:[^]*Json\.of[^]*:5:[^]*asInt\(\)/,
  ));

test("a missing or misshapen entry function is explained", async () => {
  await refuses({ "index.ts": "export function reconcle(): void {}" }, /exports no function for the reconciler "main"/);
  for (const parameters of ["", "plan: Plan, object: Resource", "name: string, plan: Plan"]) {
    const source = `${IMPORT}export function reconcile(${parameters}): void {}`;
    await refuses(
      { "index.ts": source },
      /^[^\n]*index\.ts:2: error: reconcile must be a function \(object: Resource, plan: Plan\): void$/,
    );
  }
});

test("a folder that is no plugin, or whose manifest is wrong, is refused", async () => {
  await assert.rejects(buildPlugin(folderWith()), { name: "InputError", message: /has no plugin\.yaml/ });
  await refuses({}, /has no index\.ts/);
  await refuses(FILES, /plugin\.yaml:1.*did you mean "owns"/, { ...MANIFEST, own: [] });
});

test("reading the request in top-level code fails the call with advice", async () => {
  const early = await load(await buildFiles({ "index.ts": `${reconcile("")}const early = config();` }));
  assert.match((await early()).message, /top-level code runs before the request arrives.*index\.ts:5/);
});

test.run();
