// Keeps compiled modules between runs. An entry is used only if the job, the toolchain and the content of every file
// that the compiler asked for are the same. No timestamp takes part in that, and the cache is safe to delete.
import { createHash } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import v8 from "node:v8";
import { gunzipSync, gzipSync } from "node:zlib";
import { cacheFolder } from "../../base/cache-folder.js";
import { writeOutput } from "../../base/files.js";
import { compile, type CompileJob, type CompileResult, startCompiler } from "./compiler.js";
import { areUnchanged } from "./sources.js";

const MOST_ENTRIES = 100;
const TOOLCHAIN = toolchainDigest();

const buildsFolder = (): string => path.join(cacheFolder(), "builds");
const changedAt = (file: string): number => (fs.existsSync(file) ? fs.statSync(file).mtimeMs : 0);

/** Loads the compiler beside the rest of a command, if a source is newer than every entry. A wrong guess costs only time. */
export function startCompilerIfEdited(dir: string): void {
  if (!fs.existsSync(path.join(dir, "index.ts"))) return;
  const manifest = path.join(dir, "plugin.yaml");
  if (
    fs.statSync(manifest, { throwIfNoEntry: false })?.isFile() &&
    /^language: typescript/m.test(fs.readFileSync(manifest, "utf8"))
  )
    return;
  const builtAt = changedAt(buildsFolder());
  const sources = fs.readdirSync(dir).filter((name) => name.endsWith(".ts"));
  if (sources.some((name) => changedAt(path.join(dir, name)) > builtAt)) startCompiler();
}

export async function compileCached(job: CompileJob): Promise<CompileResult> {
  const key = createHash("sha256").update(JSON.stringify([TOOLCHAIN, path.resolve(job.dir), job]));
  const file = path.join(buildsFolder(), key.digest("hex"));
  const cached = readEntry(file);
  if (cached && areUnchanged(job.dir, cached.inputs)) return cached;
  const result = await compile(job);
  // A cache that cannot be written costs only time.
  if ("bytes" in result) await writeEntry(file, result).catch(() => {});
  return result;
}

/** The compiler's version, which pins Binaryen's, and our own code that drives it. */
function toolchainDigest(): string {
  const here = fileURLToPath(new URL(".", import.meta.url));
  const own = fs.readdirSync(here).filter((name) => name.endsWith(".js"));
  const hash = createHash("sha256");
  hash.update(fs.readFileSync(createRequire(import.meta.url).resolve("assemblyscript/package.json")));
  for (const name of own.sort()) hash.update(fs.readFileSync(path.join(here, name)));
  return hash.digest("hex");
}

/** A damaged entry fails gzip's checksum, and counts as missing. */
function readEntry(file: string): CompileResult | undefined {
  try {
    return v8.deserialize(gunzipSync(fs.readFileSync(file))) as CompileResult;
  } catch {
    return undefined;
  }
}

async function writeEntry(file: string, result: CompileResult): Promise<void> {
  await writeOutput(file, gzipSync(v8.serialize(result), { level: 1 }));
  const folder = path.dirname(file);
  const newestFirst = fs
    .readdirSync(folder)
    .map((name) => path.join(folder, name))
    .map((entry) => ({ entry, writtenAt: fs.statSync(entry).mtimeMs }))
    .sort((a, b) => b.writtenAt - a.writtenAt);
  for (const { entry } of newestFirst.slice(MOST_ENTRIES)) fs.rmSync(entry);
}
