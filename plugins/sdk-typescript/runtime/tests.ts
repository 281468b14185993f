// What the entry that `reconcilium test` generates for unit tests calls.
import { awaited, serveWith } from "./call.js";

export const tests: { name: string; body: () => unknown; file?: number }[] = [];

/** The tests that have been added since the last file belong to this one. */
export function endFile(index: number): void {
  for (const test of tests) test.file ??= index;
}

/** Runs the test whose index the request gives, or else lists the tests. */
export function serveTests(): void {
  serveWith((request) => ("test" in request ? (awaited(tests[request.test as number]!.body()), []) : tests));
}
