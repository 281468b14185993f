// A TypeScript plugin is QuickJS, packed after it has run the plugin's top-level code.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import { CompileFlags, EvalFlags, QuickJS } from "quickjs-wasi";
import { InputError, messageOf } from "../../base/errors.js";
import type { BuiltModule, SourceJob } from "../build/build.js";
import { functionNamesFor, planEntry } from "../build/entry.js";
import { link } from "../pack/link.js";
import { readModule } from "../pack/module.js";
import { packReactor } from "../pack/pack.js";
import { bundle } from "./bundle.js";
import { refreshConfigType } from "./editor-types.js";

const ENGINE = fs.readFileSync(fileURLToPath(import.meta.resolve("quickjs-wasi/quickjs.wasm")));

/** In an instance of its own, so that neither the source nor the parser's garbage is in the snapshot. */
async function bytecodeOf(code: string): Promise<Uint8Array> {
  const compiler = await QuickJS.create({ wasm: ENGINE });
  try {
    return compiler.compile(code, "bundle", EvalFlags.TYPE_MODULE, CompileFlags.STRIP_SOURCE);
  } catch (error) {
    // esbuild has checked all but the patterns, and QuickJS names no line for one.
    throw new InputError(`${messageOf(error)}; look for a malformed regular expression`);
  } finally {
    compiler.dispose();
  }
}

async function buildScript(dir: string, body: string[], willRead: SourceJob["willRead"]): Promise<BuiltModule> {
  const entry = ['import { endTopLevel } from "reconcilium:globals";', ...body, "endTopLevel();"].join("\n");
  const [script, reactor] = await Promise.all([
    bundle(dir, entry, willRead),
    link(readModule(ENGINE), new URL("quickjs.wasm", import.meta.url)),
  ]);
  const packed = await packReactor(reactor, await bytecodeOf(script.code));
  return { bytes: packed.bytes, warnings: [...script.warnings, ...packed.warnings] };
}

export async function build({ dir, manifest, willRead }: SourceJob): Promise<BuiltModule> {
  await refreshConfigType(dir, manifest);
  const handlers = planEntry(manifest).handlers.map((it) => ({
    name: it.name,
    role: it.role,
    choices: functionNamesFor(it),
  }));
  const body = [
    'import { serveHandlers } from "reconcilium:handlers";',
    'import * as exported from "./index.ts";',
    `serveHandlers(exported, ${JSON.stringify(handlers)});`,
  ];
  return buildScript(dir, body, willRead);
}

/** A module that runs the unit tests in these files, which are relative to `dir`. */
export function buildTests(dir: string, files: string[], willRead: SourceJob["willRead"]): Promise<BuiltModule> {
  const body = [
    'import { endFile, serveTests } from "reconcilium:tests";',
    ...files.map((file, index) => `await import(${JSON.stringify(`./${file}`)}); endFile(${index});`),
    "serveTests();",
  ];
  return buildScript(dir, body, willRead);
}
