// Runs the code in the authors' docs.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "uvu";
import { parse } from "yaml";
import { check } from "#host/base/shape.js";
import { endpointSettings } from "#host/catalog/endpoint-grants.js";
import { readManifestFile } from "#host/catalog/manifest.js";
import { parsePluginFile } from "#host/catalog/spec.js";
import { parseFixture } from "#host/testing.js";
import { reference } from "../../scripts/sdk-reference.js";
import { copyLibrary } from "../languages/guide.js";
import { typeErrors } from "../languages/type-errors.js";
import { buildFiles, debugBuild, folderWith, load, MANIFEST } from "../sdk/guest.js";
import { launch, pluginDocument, reconcilium } from "../support/host.js";
import { blocksOf, read } from "./tutorial.js";

const sdkNames = [...read("plugins/sdk/index.ts").matchAll(/^export \{([^}]*)\}/gm)].flatMap(([, names]) =>
  names.match(/\w+/g),
);

/** The examples in one language that are not files to save. */
const textsOf = (language, ...pages) =>
  pages.flatMap(blocksOf).flatMap((block) => (block.language === language && !block.file ? block.text : []));

test("the shared package in the docs works once npm has installed it, linked or copied", async () => {
  const blocks = blocksOf("assemblyscript.md").filter(({ file }) => file);
  for (const flags of [[], ["--install-links"]]) {
    const root = folderWith({
      "plugin/package.json": "{}",
      ...Object.fromEntries(blocks.map(({ file, text }) => [file, text])),
    });
    const cwd = path.join(root, "plugin");
    const installed = await launch(
      "npm",
      ["install", "--offline", "--no-audit", "--no-update-notifier", ...flags, "../naming"],
      { cwd },
    ).exited;
    assert.equal(installed.code, 0, installed.stderr);
    const { stdout, stderr } = await reconcilium(["test"], { cwd });
    assert.match(stdout + stderr, /1 passed, 0 failed/);
  }
});

test("the plugin that init writes is under 40 lines and 30 KB", async () => {
  const files = Object.fromEntries(
    ["index.ts", "plugin.yaml"].map((file) => [file, read(`host/author/init/template/${file}`)]),
  );
  assert.ok(files["index.ts"].split("\n").length < 40);
  assert.ok((await buildFiles(files)).bytes.length < 30_000);
});

test("every AssemblyScript example compiles and runs", async () => {
  const examples = textsOf("ts", "sdk.md", "assemblyscript.md", "sdk-assemblyscript.md");
  const source = `import { ${sdkNames} } from "reconcilium/sdk";
    export function reconcile(object: Resource, plan: Plan): void {
      ${examples.map((text) => `{ ${text} }`).join("\n")}
    }`;
  const call = await load(
    await debugBuild(folderWith({ "index.ts": source, "plugin.yaml": JSON.stringify(MANIFEST) })),
  );
  const replies = Array(20).fill({ items: [], served: true, base64: "AAAA" });
  const { message, plan } = await call(
    { apiVersion: "v1", kind: "Pod", metadata: { name: "a", namespace: "b" } },
    { replies },
  );
  assert.equal(message, undefined);
  assert.deepEqual(Object.keys(plan).sort(), ["children", "patches", "requeueAfter", "status"]);
});

test("the AssemblyScript guide's controller passes the tutorial's fixture, and its hook denies", async () => {
  const filesOf = (page) =>
    Object.fromEntries(
      blocksOf(page)
        .filter(({ file, language }) => file && language !== "diff")
        .map(({ file, text }) => [file, text]),
    );
  const [tutorial, guide] = ["tutorial.md", "sdk.md"].map(filesOf);
  const manifest = parse(tutorial["plugin.yaml"]);
  const admission = [{ name: "message", type: "validate", for: manifest.reconcilers[0].for }];
  const fixture = parse(tutorial["fixtures/greeting.yaml"]);
  fixture.steps.push({
    patch: { ...fixture.objects[0], spec: { message: "o".repeat(81) } },
    expect: { denied: ["too long"] },
  });
  const cwd = folderWith({
    ...guide,
    "index.ts": `${guide["index.ts"]}export { validateMessage } from "./hooks";`,
    "crd.yaml": tutorial["crd.yaml"],
    "plugin.yaml": JSON.stringify({ ...manifest, language: undefined, admission }),
    "fixtures/greeting.yaml": JSON.stringify(fixture),
  });
  const { stdout, stderr } = await reconcilium(["test"], { cwd });
  assert.match(stdout + stderr, /1 passed, 0 failed/);
});

test("the SDKs' reference is what `npm run docs` writes, and has a comment on each export", async () => {
  const { pages, uncommented } = await reference();
  assert.deepEqual(uncommented, []);
  for (const [page, text] of pages) assert.ok(read(page) === text, `${page} is stale: run \`npm run docs\``);
});

test("the plugin in the guide to outside services passes its fixture, and tsc takes each TypeScript example", async () => {
  const cwd = path.join(folderWith(), "dns");
  await reconcilium(["init", cwd, "--language", "typescript"]);
  fs.rmSync(path.join(cwd, "fixtures/replicate.yaml"));
  const save = (file, text) => fs.writeFileSync(path.join(cwd, file), text);
  for (const { file, text } of blocksOf("endpoints.md")) if (file) save(file, text);
  // The fixture runs through the example of another test runner, which so gets run too.
  const [runner] = textsOf("js", "fixtures.md");
  save(
    "run.js",
    runner.replace("replicator.wasm", ".").replace(/(?<= from ")[^"]+/g, (name) => import.meta.resolve(name)),
  );
  const { stdout, stderr } = await launch(process.execPath, ["run.js"], { cwd }).exited;
  assert.match(stdout + stderr, /Total: +1\s+Passed: +1/);

  const modules = textsOf("ts", "endpoints.md", "webhooks.md", "recipes.md");
  for (const [index, text] of modules.entries()) save(`page-${index}.ts`, text);
  save(
    "reference.ts",
    `import { callHost, conditions, get, httpGet, list, targetOf, tryList } from "reconcilium/plugin";
    import type { Plan, Resource } from "reconcilium/plugin";
    declare const object: Resource, pod: Resource, name: string;
    ${textsOf("ts", "sdk-typescript.md")
      .map((text) => `(): Plan | void => { ${text} };`)
      .join("\n")}`,
  );
  copyLibrary("@marcbachmann/cel-js", cwd);
  assert.deepEqual(typeErrors(cwd), []);
});

test("the host takes each endpoint that the pages show", () => {
  const texts = textsOf("yaml", "endpoints.md");
  assert.ok(texts.length > 0);
  for (const text of texts) check({ value: parse(text), where: () => text }, endpointSettings);
});

test("the parts of manifests and fixtures that the pages show are valid", async () => {
  for (const text of textsOf("yaml", "fixtures.md")) parseFixture(text);
  for (const text of textsOf("yaml", "manifest.md", "webhooks.md")) {
    const { spec, ...part } = parse(text);
    if (spec)
      parsePluginFile(
        Buffer.from(JSON.stringify(pluginDocument({ name: "a", source: { file: "a.wasm" }, ...spec }))),
        text,
      );
    else
      await readManifestFile(
        path.join(folderWith({ "plugin.yaml": JSON.stringify({ ...MANIFEST, ...part }) }), "plugin.yaml"),
      );
  }
});

test.run();
