// Finds and runs the unit tests of a plugin's own functions. Each is one call into the sandbox.
import fs from "node:fs";
import path from "node:path";
import { decodeText } from "../base/documents.js";
import { InputError } from "../base/errors.js";
import { ManualClock } from "../base/manual-clock.js";
import { limitsOf } from "../catalog/limits.js";
import { createInlineSandbox } from "../sandbox/inline.js";
import type { CallResult } from "../sandbox/sandbox.js";
import type { FixtureResult } from "./fixtures/run.js";

/** A unit test or a fixture. */
export interface TestCase {
  name: string;
  file: string;
  run(): Promise<FixtureResult>;
}

const TESTING_IMPORT = /["']reconcilium\/(sdk|plugin)\/testing["']/;
const NO_CLUSTER = "a unit test cannot read a cluster or ask for random bytes or a new key; use a fixture";

/** Relative to `dir`. A *.test.ts file that does not import the SDK's `testing` belongs to another test runner. */
export function findUnitTests(dir: string, folder = ""): string[] {
  const entries = fs.readdirSync(path.join(dir, folder), { withFileTypes: true });
  return entries
    .filter(({ name }) => !/^(\.|node_modules$)/.test(name))
    .flatMap((entry) => {
      const name = path.posix.join(folder, entry.name);
      if (entry.isDirectory()) return findUnitTests(dir, name);
      const file = path.join(dir, name);
      return name.endsWith(".test.ts") && TESTING_IMPORT.test(decodeText(fs.readFileSync(file), file)) ? name : [];
    })
    .sort();
}

/** `bytes` is the module that was built from `files`. */
export async function loadUnitTests(bytes: Uint8Array, files: string[]): Promise<TestCase[]> {
  const guest = await createInlineSandbox().load(bytes, limitsOf({}));
  const now = new Date(new ManualClock().now()).toISOString().replace(".000Z", "Z");
  const call = (test?: number): Promise<CallResult> =>
    guest.call({ request: JSON.stringify({ test, config: {}, now }), read: () => undefined });

  const listing = await call();
  if (listing.end !== "plan") throw new InputError(`the unit tests cannot be loaded: ${whyFailed(listing)}`);
  const listed = JSON.parse(listing.plan) as { name: string; file: number }[];
  return listed.map(({ name, file: fileIndex }, index) => {
    const file = files[fileIndex]!;
    return { name, file, run: async () => resultOf(name, file, await call(index)) };
  });
}

const whyFailed = (result: CallResult): string => (result.end === "failed" ? result.message : NO_CLUSTER);

function resultOf(name: string, file: string, result: CallResult): FixtureResult {
  const ok = result.end === "plan";
  const problems = ok ? [] : [{ where: file, message: whyFailed(result), details: [] }];
  const notes = ok ? [] : result.logs.map(({ message }) => `log: ${message}`);
  return { name, file, ok, problems, notes, calls: [], durationMs: result.durationMs };
}
