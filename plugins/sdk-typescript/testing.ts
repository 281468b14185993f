// "reconcilium/plugin/testing": unit tests of a plugin's own functions, which run in the sandbox.
import { isStartingUp } from "./runtime/call.js";
import { tests } from "./runtime/tests.js";

/** Adds a test. `reconcilium test` runs each in an instance of its own, and it fails if it throws. */
export function test(name: string, body: () => unknown): void {
  if (!isStartingUp()) throw new Error("test() belongs at the top of a file, not inside another test");
  tests.push({ name, body });
}

function comparable(_key: string, value: unknown): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) return { number: String(value) };
  if (value instanceof Map || value instanceof Set) return [...value];
  if (typeof value !== "object" || value === null || Array.isArray(value) || "rawJSON" in value) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Fails the test unless both are the same as JSON, in any order of keys. */
export function expectEqual<T>(actual: T, expected: T): void {
  const [found, wanted] = [actual, expected].map((value) => JSON.stringify(value, comparable));
  if (found !== wanted) throw new Error(`expected ${wanted}, found ${found}`);
}
