import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import * as assert from "uvu/assert";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const tsc = fileURLToPath(import.meta.resolve("typescript/bin/tsc"));

const MISTAKES = `
// @ts-expect-error
store.list(configMaps)[0]?.spec;
// @ts-expect-error
void (() => store.create(configMaps, { metadata, data: 1 }));`;

export function manualTests(test, real) {
  test("the manual's example passes a consumer's strict type check, runs, and exits by itself", async () => {
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), "reconcilium-consumer-"));
    real.cleanUps.push(() => fs.rmSync(folder, { recursive: true }));
    const [, example] = /```ts\n(.*?)```/s.exec(fs.readFileSync(path.join(root, "docs/store.md"), "utf8"));
    fs.writeFileSync(path.join(folder, "main.mts"), example + MISTAKES);
    // A test run builds no declarations, so the package gets fresh ones here, beside a pointer to the real code.
    const installed = path.join(folder, "node_modules/reconcilium");
    fs.cpSync(path.join(root, "package.json"), path.join(installed, "package.json"));
    const project = { extends: path.join(root, "tsconfig.json"), include: [path.join(root, "host/index.ts")] };
    fs.writeFileSync(
      path.join(installed, "tsconfig.json"),
      JSON.stringify({ ...project, compilerOptions: { types: [], outDir: "dist" } }),
    );

    const env = { ...real.admin.env, KUBECONFIG: real.admin.kubeconfig };
    const node = (...args) =>
      promisify(execFile)(process.execPath, args, { cwd: folder, env, timeout: 120_000 }).catch((error) =>
        assert.unreachable(error.stdout + error.message),
      );
    await node(tsc, "--project", installed, "--declaration", "--emitDeclarationOnly", "--noCheck");
    fs.writeFileSync(
      path.join(installed, "dist/index.js"),
      `export * from "${import.meta.resolve("#host/index.js")}";`,
    );
    await node(tsc, "--strict", "--skipDefaultLibCheck", "--module", "nodenext", "--target", "es2022", "main.mts");
    const { stdout } = await node("main.mjs");
    assert.equal(stdout.trim().split("\n").sort(), ["add demo red", "blue", "update demo blue"]);
  });
}
