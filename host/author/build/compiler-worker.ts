// Runs the AssemblyScript compiler, which blocks its thread for seconds and calls process.exit when it crashes.
import { setFlagsFromString } from "node:v8";
import { parentPort } from "node:worker_threads";
import asc, { type DiagnosticMessage } from "assemblyscript/asc";
import { messageOf } from "../../base/errors.js";
import type { CompileJob, CompileOutput, CompileResult } from "./compiler.js";
import { describeDiagnostics, type Compilation } from "./diagnostics.js";
import { seedSource } from "./entry.js";
import { FailedInferences } from "./inference.js";
import { readAndRecord, type Inputs } from "./sources.js";
import { PluginTransform } from "./transform.js";
import { warnOfTraps } from "./traps.js";

// V8's flags are the whole process's, and plugins should run at full speed.
setFlagsFromString("--wasm-dynamic-tiering");

// An entry of asc's must be a file. The real one is added once the exports of index.ts are known.
const SEED_FILE = "~seed.ts";
const WITHOUT_OPTIMIZER = ["--optimizeLevel", "0", "--shrinkLevel", "0"];

/** The compiler calls a package's file `~lib/PACKAGE/FILE`, wherever it was found. */
const compilersName = (name: string): string => name.replaceAll("\\", "/").replace(/^(.*\/)?node_modules\//, "~lib/");

interface Attempt {
  error: Error | null;
  diagnostics: DiagnosticMessage[];
  outputs: Map<string, string | Uint8Array>;
  compilation: Compilation;
}

async function attempt(job: CompileJob, inputs: Inputs, inferences?: FailedInferences): Promise<Attempt> {
  const { dir, entry, optimize } = job;
  const transform = new PluginTransform(job);
  const outputs: Attempt["outputs"] = new Map();
  const diagnostics: DiagnosticMessage[] = [];
  // A syntax error is reported before the transform has seen any source.
  const texts = new Map<string, { name: string; text: string }>();
  const textOf = (file: string): string => transform.textOf(file) ?? texts.get(file)?.text ?? "";
  const nameOf = (file: string): string | undefined => texts.get(file)?.name;
  const flags = ["--baseDir", dir, "--outFile", "module", ...(optimize ? [] : WITHOUT_OPTIMIZER)];
  const { error } = await asc.main([SEED_FILE, ...flags], {
    readFile(name) {
      if (name === SEED_FILE) return seedSource(entry);
      const text = readAndRecord(dir, name, inputs);
      if (text !== null) texts.set(compilersName(name), { name, text });
      return text && inferences ? inferences.withTypesStated(name, text) : text;
    },
    writeFile: (name, contents) => void outputs.set(name, contents),
    listFiles: () => [],
    transforms: [transform as never],
    stderr: asc.createMemoryStream(),
    reportDiagnostic: (diagnostic) => void diagnostics.push(diagnostic),
  });
  return { error, diagnostics, outputs, compilation: { dir, functions: transform.functions, textOf, nameOf } };
}

async function compile(job: CompileJob, inputs: Inputs): Promise<CompileOutput> {
  const { error, diagnostics, outputs, compilation } = await attempt(job, inputs);
  const inferences = new FailedInferences(diagnostics, compilation.textOf);
  const revealed = inferences.any ? inferences.revealedBy((await attempt(job, inputs, inferences)).diagnostics) : [];
  const { errors, warnings } = describeDiagnostics([...revealed, ...diagnostics], compilation);
  if (error) return { errors: errors.length > 0 ? errors : [messageOf(error)] };
  return {
    bytes: outputs.get("module") as Uint8Array,
    sourceMap: outputs.get("map") as string,
    warnings,
  };
}

warnOfTraps();

parentPort!.on("message", (job: CompileJob) => {
  const inputs: Inputs = new Map();
  void compile(job, inputs)
    .catch((error: unknown) => ({ errors: [messageOf(error)] }))
    .then((output) => parentPort!.postMessage({ ...output, inputs } satisfies CompileResult));
});
