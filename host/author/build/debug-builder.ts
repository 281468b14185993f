import fs from "node:fs";
import path from "node:path";
import { InputError } from "../../base/errors.js";
import { fingerprint } from "../source-watch.js";
import { buildPluginWith, moduleOf, type BuiltModule, type BuiltPlugin } from "./build.js";
import { compileCached } from "./cache.js";
import type { CompileJob } from "./compiler.js";
import { areUnchanged, isInSdk, type Inputs } from "./sources.js";

/** One round of builds for `test` or `dev`: without the optimiser, and from the cache if no input has changed. */
export class DebugBuilder {
  private readonly inputs: Inputs = new Map();
  private readonly watched = new Map<string, string>();

  constructor(private readonly dir: string) {}

  plugin(): Promise<BuiltPlugin> {
    return buildPluginWith(this.dir, (job) => this.build(job), this.watch);
  }

  /** `testFiles` are relative to the folder. */
  async unitTests(testFiles: string[]): Promise<BuiltModule> {
    // A library has no plugin.yaml to name its language.
    if (fs.readFileSync(path.join(this.dir, testFiles[0]!)).includes("reconcilium/plugin/testing")) {
      return (await import("../typescript/build.js")).buildTests(this.dir, testFiles, this.watch);
    }
    return this.build({ dir: this.dir, entry: { testFiles } });
  }

  /** Call it before `file` is read, so that a save during the read is not missed. The file need not exist. */
  readonly watch = (file: string): void => {
    if (!this.watched.has(file)) this.watched.set(file, fingerprint(file));
  };

  /** Whether a file that was compiled or watched, wherever it lies, has changed since. */
  isStale(): boolean {
    return !areUnchanged(this.dir, this.inputs) || [...this.watched].some(([file, seen]) => fingerprint(file) !== seen);
  }

  private async build(job: Omit<CompileJob, "optimize">): Promise<BuiltModule> {
    const result = await compileCached({ ...job, optimize: false });
    for (const [name, digest] of result.inputs) if (!isInSdk(name)) this.inputs.set(name, digest);
    try {
      return moduleOf(result);
    } catch (error) {
      if ("errors" in result || !(error instanceof InputError)) throw error;
      // A large function may be within the sandbox's limits only once it is optimised.
      return moduleOf(await compileCached({ ...job, optimize: true }));
    }
  }
}
