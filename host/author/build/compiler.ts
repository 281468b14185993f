import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import type { EntryPlan, TestEntryPlan } from "./entry.js";
import type { Inputs } from "./sources.js";

export interface CompileJob {
  dir: string;
  entry: EntryPlan | TestEntryPlan;
  optimize: boolean;
}

export type CompileOutput = { bytes: Uint8Array; sourceMap: string; warnings: string[] } | { errors: string[] };
export type CompileResult = CompileOutput & { inputs: Inputs };

// Loading the compiler costs as much as using it, so its thread is kept for the next build.
let worker: Worker | undefined;
let queue: Promise<unknown> = Promise.resolve();

export function compile(job: CompileJob): Promise<CompileResult> {
  const result = queue.then(() => compileNow(job));
  queue = result;
  return result;
}

/** The thread keeps the process alive only while it compiles. */
export function startCompiler(): Worker {
  if (worker) return worker;
  // Optimising Binaryen's own code costs V8 more than a build takes. The worker undoes this once Binaryen has loaded.
  setFlagsFromString("--no-wasm-dynamic-tiering --no-wasm-tier-up");
  // The parent's flags are not passed on: some, such as --input-type, stop a worker from starting.
  worker = new Worker(new URL("compiler-worker.js", import.meta.url), { execArgv: [] });
  worker.once("error", () => (worker = undefined)).unref();
  return worker;
}

function compileNow(job: CompileJob): Promise<CompileResult> {
  const thread = startCompiler();
  return new Promise((resolve) => {
    const finish = (result: CompileResult): void => {
      thread.off("message", finish).off("error", crashed).off("exit", crashed).unref();
      resolve(result);
    };
    const crashed = (cause: unknown): void => {
      worker = undefined;
      const detail = cause instanceof Error ? `: ${cause.message}` : "";
      finish({ errors: [`the AssemblyScript compiler crashed on ${job.dir}${detail}`], inputs: new Map() });
    };
    thread.on("message", finish).on("error", crashed).on("exit", crashed).ref();
    thread.postMessage(job);
  });
}
