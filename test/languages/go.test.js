import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import { buildPlugin } from "#host/author/build/build.js";
import { DebugBuilder } from "#host/author/build/debug-builder.js";
import { LANGUAGES } from "#host/author/build/language.js";
import { initPlugin, updateTypes } from "#host/author/init/init.js";
import { compareReplay, replay } from "#host/author/replay/replay.js";
import { createHarness, readFixtures } from "#host/testing.js";
import { debugBuild, folderWith, load } from "../sdk/guest.js";
import { reconcilium } from "../support/host.js";
import { leaveOutOfUnitRun } from "../support/suite.js";
import { goEnvironment } from "../support/tools.js";
import { followGuide } from "./guide.js";
import { addSdkTests, lineOf, named, probeManifest } from "./probe.js";

leaveOutOfUnitRun();
Object.assign(process.env, await goEnvironment());

const PROBE = fileURLToPath(new URL("probes/main.go", import.meta.url));

async function starter(language, name = "replicator", root = folderWith()) {
  await initPlugin(path.join(root, name), undefined, language);
  return path.join(root, name);
}

async function probeIn(root) {
  const dir = await starter("go", "probe", root);
  fs.copyFileSync(PROBE, path.join(dir, "main.go"));
  fs.writeFileSync(path.join(dir, "plugin.yaml"), probeManifest("go"));
  return dir;
}

const built = await buildPlugin(await probeIn(folderWith()));
const call = await load(built);

addSdkTests(test, call);

test("the same source gives the same bytes in any folder, and a save in any of its packages is noticed", async () => {
  const dir = await probeIn(path.join(folderWith(), "deeper"));
  const builder = new DebugBuilder(dir);
  assert.ok(Buffer.from(built.bytes).equals((await builder.plugin()).bytes));
  assert.equal(builder.isStale(), false);
  fs.appendFileSync(path.join(dir, "reconcilium", "plan.go"), "// edited\n");
  assert.equal(builder.isStale(), true);
  await updateTypes(dir);
  assert.doesNotMatch(fs.readFileSync(path.join(dir, "reconcilium", "plan.go"), "utf8"), /edited/);
});

test("a child for no namespaces is not one for its owner's", async () =>
  assert.deepEqual((await call(named("nowhere"))).plan.children, [{ object: {}, namespaces: [] }]));

test("an error drops the plan, and so does an object that does not fit its struct", async () => {
  assert.deepEqual((await call(named("error"))).plan, { errors: ["not now"] });
  assert.match((await call(named("childless", { spec: 1 }))).text, /^\{"errors":\["cannot read the object: .*spec/);
  assert.match((await call({}, { reconciler: "other" })).message, /nothing is registered for "other"/);
});

test("a panic names the author's line, and its message and stack reach the log, also from a goroutine", async () => {
  const logOf = ({ logs }) => logs.map(({ message }) => message).join("\n");
  const line = lineOf(PROBE, "// index");
  const failed = await call(named("index"));
  assert.match(failed.message, new RegExp(`^panic: runtime error: index out of range.* at main\\.go:${line}:1$`));
  assert.match(logOf(failed), new RegExp(`^panic: .*\n  main\\.pick at .*main\\.go:${line}\n  main\\.reconcile at`));
  const crashed = await call(named("goroutine"));
  assert.match(crashed.message, /crashed.*see its log/);
  assert.match(logOf(crashed), new RegExp(`^panic: elsewhere\n[^]*main\\.go:${lineOf(PROBE, "// goroutine")} `));
});

test("the compiler's errors name their files, and a missing Go is named", async () => {
  const dir = await starter("go");
  fs.appendFileSync(path.join(dir, "main.go"), "var _ = missing\n");
  await assert.rejects(buildPlugin(dir), ({ message }) => message.startsWith(`${path.join(dir, "main.go")}:`));
  const { code, stderr } = await reconcilium(["build", dir], { env: { PATH: "" } });
  assert.deepEqual([code, /needs Go 1\.24 or later/.test(stderr)], [2, true]);
});

test("one set of fixtures passes against every starter, and a call of each replays with the others", async () => {
  const modules = [];
  const recordings = [];
  for (const language of LANGUAGES) {
    const { bytes } = await debugBuild(await starter(language));
    const harness = await createHarness({ module: bytes });
    const calls = [];
    for (const fixture of await readFixtures("host/author/init/template/fixtures"))
      calls.push(...(await harness.check(fixture)).calls);
    modules.push(bytes);
    recordings.push(calls.find(({ plan }) => plan?.includes('"level"')));
  }
  for (const recording of recordings) {
    for (const module of modules) {
      const { same, lines } = compareReplay(recording, await replay(recording, module));
      assert.ok(same, lines.join("\n"));
    }
  }
});

test("the guide works as it is written", async () => {
  const { printed } = await followGuide("go.md", fileURLToPath(import.meta.resolve("#host/cli/main.js")));
  assert.match(printed, /1 passed, 0 failed/);
});

test("the Go code is formatted, and what stands in for the host elsewhere has the same functions", () => {
  const folders = ["plugins/sdk-go", "host/author/init/template/go", "test/languages/probes"];
  assert.equal(execFileSync("gofmt", ["-l", ...folders], { encoding: "utf8" }), "");
  const functionsIn = (file) => fs.readFileSync(`plugins/sdk-go/${file}`, "utf8").match(/(?<=^func )host\w+/gm);
  assert.deepEqual(functionsIn("host_other.go"), functionsIn("host_wasm.go"));
});

test("the SDK has every key that the ABI's queries and plans have", () => {
  const read = (file) => fs.readFileSync(file, "utf8");
  const go = fs.readdirSync("plugins/sdk-go").map((file) => read(`plugins/sdk-go/${file}`)).join(""); // prettier-ignore
  // A KeyQuery is a host function's, and CallHost sends any of those.
  const bodies = read("host/engine/model/abi.ts").match(/^export interface (?!KeyQuery)(Plan\w*|\w+Query) \{[^]*?^\}/gm).join(""); // prettier-ignore
  const keys = bodies.replace(/\/\*[^]*?\*\//g, "").match(/\w+(?=\??:)/g);
  assert.ok(keys.length > 50);
  assert.deepEqual(
    keys.filter((key) => !new RegExp(`json:"${key}[,"]`).test(go)),
    [],
  );
});

test.run();
