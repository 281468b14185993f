import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";
import { test } from "uvu";
import { readManifestFile } from "#host/catalog/manifest.js";
import { languageOf } from "#host/author/build/language.js";
import { initPlugin, updateTypes } from "#host/author/init/init.js";
import { folderWith } from "../sdk/guest.js";
import { reconcilium } from "../support/host.js";

// That a new plugin builds and passes its fixtures is the tutorial's first step, and is tested there.

/** What `tsc -p dir` reports, and the files that it reads. */
function typeCheck(dir) {
  const config = ts.parseJsonConfigFileContent(
    JSON.parse(fs.readFileSync(path.join(dir, "tsconfig.json"))),
    ts.sys,
    dir,
  );
  const program = ts.createProgram(config.fileNames, config.options);
  const errors = [...config.errors, ...ts.getPreEmitDiagnostics(program)].map(
    ({ file, messageText }) =>
      `${path.basename(file?.fileName ?? "")}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
  );
  return { errors, files: program.getSourceFiles().map(({ fileName }) => path.relative(dir, fileName)) };
}

test("tsc sees no error in a new plugin, and reads nothing outside its folder", async () => {
  const dir = path.join(folderWith({ "node_modules/reconcilium/sdk/index.ts": "not TypeScript" }), "new", "plugin");
  await initPlugin(dir);
  const { errors, files } = typeCheck(dir);
  assert.deepEqual(errors, []);
  assert.deepEqual(
    files.filter((file) => file.startsWith("..")),
    [],
  );
});

test("tsc takes the bundled plugins, booleans and the SDK's other modules, and finds real mistakes", async () => {
  const dir = folderWith({
    "valid.ts": `import { Json, SECOND } from "reconcilium/sdk";
      import { Deployment } from "reconcilium/sdk/kinds";
      import { expectEqual, test } from "reconcilium/sdk/testing";
      const exists: boolean = Json.object().exists && Deployment.make("a").spec.paused;
      test("a", () => expectEqual(<i32>Json.null().isNull + i32(exists), SECOND));`,
    "wrong.ts": `import { Json } from "reconcilium/sdk";
      import { Deployment } from "reconcilium/sdk/kinds";
      Json.object().get("a").asStrng();
      Deployment.make("a").spec.replicas = "two";`,
  });
  const plugins = new URL("../../plugins/", import.meta.url);
  for (const name of fs.readdirSync(plugins).filter((name) => !name.startsWith("sdk"))) {
    fs.cpSync(new URL(name, plugins), path.join(dir, name), { recursive: true });
  }
  for (const example of fs.readdirSync(path.join(dir, "examples")).map((name) => path.join(dir, "examples", name))) {
    if ((await languageOf(example)) !== "assemblyscript") fs.rmSync(example, { recursive: true });
  }
  await updateTypes(dir);
  // TypeScript refuses to cast the result of a comparison to a number, whatever is declared.
  const errors = typeCheck(dir).errors.filter((error) => !/^(?!valid).*Conversion of type 'boolean'/.test(error));
  assert.match(errors.join("\n"), /^wrong\.ts: Property 'asStrng'.*\nwrong\.ts: Type 'string' is not.*$/);
});

test("--types replaces the declarations and nothing else", async () => {
  const dir = folderWith({ "tsconfig.json": "mine", ".reconcilium/sdk.d.ts": "old" });
  assert.equal((await reconcilium(["init", "--types", "."], { cwd: dir })).code, 0);
  assert.deepEqual(fs.readdirSync(dir).sort(), [".reconcilium", "tsconfig.json"]);
  assert.equal(fs.readFileSync(path.join(dir, "tsconfig.json"), "utf8"), "mine");
  assert.match(fs.readFileSync(path.join(dir, ".reconcilium/sdk.d.ts"), "utf8"), /class Plan/);
  await assert.rejects(updateTypes(path.join(dir, "typo")), /is not a folder/);
});

test("the folder gives the plugin a valid name, whatever it is called", async () => {
  const names = {
    "My Plugin_2": "my-plugin-2",
    123: "replicator",
    true: "replicator",
    ["x".repeat(62) + "-y"]: "x".repeat(62),
  };
  for (const [folder, name] of Object.entries(names)) {
    const dir = path.join(folderWith(), folder);
    await initPlugin(dir);
    assert.equal((await readManifestFile(path.join(dir, "plugin.yaml"))).name, name);
  }
});

test("a template gives an example under the folder's name, which passes its own fixtures", async () => {
  const cwd = folderWith();
  assert.equal((await reconcilium(["init", "vault-sync", "--template", "external-secret"], { cwd })).code, 0);
  assert.equal((await readManifestFile(path.join(cwd, "vault-sync/plugin.yaml"))).name, "vault-sync");
  assert.match((await reconcilium(["test", "vault-sync"], { cwd })).stdout, /[1-9]\d* passed, 0 failed/);
  const unknown = await reconcilium(["init", "other", "--template", "../sdk"], { cwd });
  assert.match(unknown.stderr, /no template "\.\.\/sdk"; choose one of: csr-approver, dns, external-secret/);
  await assert.rejects(initPlugin(path.join(cwd, "other"), "webapp", "go"), /"webapp" is in assemblyscript, not go/);
  assert.deepEqual(fs.readdirSync(cwd), ["vault-sync"]);
});

test("nothing is written where a file would be replaced", async () => {
  const dir = folderWith({ "index.ts": "mine" });
  const { code, stderr } = await reconcilium(["init", "."], { cwd: dir });
  assert.equal(code, 2);
  assert.match(stderr, /already has index\.ts/);
  assert.deepEqual(fs.readdirSync(dir), ["index.ts"]);
  assert.match((await reconcilium(["init", "index.ts"], { cwd: dir })).stderr, /is not a folder/);
  assert.equal((await reconcilium(["init", "index.ts/below"], { cwd: dir })).code, 2);
});

test("a repository's own README and .gitignore are kept", async () => {
  const dir = folderWith({ "README.md": "mine", ".gitignore": "mine" });
  assert.ok((await initPlugin(dir)).includes("index.ts"));
  for (const file of ["README.md", ".gitignore"]) assert.equal(fs.readFileSync(path.join(dir, file), "utf8"), "mine");
});

test.run();
