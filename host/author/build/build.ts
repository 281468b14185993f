import fs from "node:fs";
import path from "node:path";
import { InputError } from "../../base/errors.js";
import { readManifestFile, withManifest, type Manifest } from "../../catalog/manifest.js";
import { checkModule } from "../../sandbox/check.js";
import { compile, type CompileJob, type CompileResult } from "./compiler.js";
import { withDebugInfo } from "./debug-info.js";
import { planEntry } from "./entry.js";
import { languageOf } from "./language.js";

export interface BuiltModule {
  bytes: Uint8Array;
  warnings: string[];
}

export interface BuiltPlugin extends BuiltModule {
  manifest: Manifest;
}

export interface SourceJob {
  dir: string;
  manifest: Manifest;
  /** Told of each of the author's files before it is read. */
  willRead?(file: string): void;
}

const MOST_ERRORS = 20;
const BUILDERS = { typescript: () => import("../typescript/build.js"), go: () => import("../go/build.js") };

/** The release build of a plugin's folder. The same source gives the same bytes. What is wrong with it is an InputError. */
export function buildPlugin(dir: string): Promise<BuiltPlugin> {
  return buildPluginWith(dir, async (job) => moduleOf(await compile({ ...job, optimize: true })));
}

/** `compileWith` builds AssemblyScript, the one language that has a choice of builds. */
export async function buildPluginWith(
  dir: string,
  compileWith: (job: Omit<CompileJob, "optimize">) => Promise<BuiltModule>,
  willRead?: SourceJob["willRead"],
): Promise<BuiltPlugin> {
  const language = await languageOf(dir);
  const has = (file: string): boolean => fs.existsSync(path.join(dir, file));
  const missing = ["plugin.yaml", ...(language === "go" ? [] : ["index.ts"])].find((file) => !has(file));
  if (missing) {
    let advice = "`reconcilium init DIR` starts a plugin";
    if (missing === "plugin.yaml" && has("plugin.yml")) advice = "rename plugin.yml to that";
    if (missing === "index.ts" && has("go.mod")) advice = "for Go, put `language: go` in plugin.yaml";
    throw new InputError(`${path.resolve(dir)} has no ${missing}; ${advice}`);
  }
  const manifest = await readManifestFile(path.join(dir, "plugin.yaml"), willRead);
  const { bytes, warnings } =
    language === "assemblyscript"
      ? await compileWith({ dir, entry: planEntry(manifest) })
      : await (await BUILDERS[language]()).build({ dir, manifest, willRead });
  return { bytes: withManifest(bytes, manifest), manifest, warnings };
}

/** Throws an InputError for the compiler's errors, and for a module that the sandbox would refuse. */
export function moduleOf(result: CompileResult): BuiltModule {
  if ("errors" in result) refuseWith(result.errors);
  const bytes = withDebugInfo(result.bytes, result.sourceMap);
  checkModule(bytes);
  return { bytes, warnings: result.warnings };
}

export function refuseWith(errors: string[]): never {
  const more = errors.length - MOST_ERRORS;
  throw new InputError([...errors.slice(0, MOST_ERRORS), ...(more > 0 ? [`and ${more} more`] : [])].join("\n"));
}
