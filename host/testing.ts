// `reconcilium/testing`: the fixture harness, for any test runner and any ABI 1 module.
export type { CallTrace } from "./engine/trace.js";
export type { Problem } from "./kit/fixtures/expectations.js";
export { parseFixture, readFixtures } from "./kit/fixtures/files.js";
export type { Fixture } from "./kit/fixtures/format.js";
export { createHarness, type FixtureSource, type Harness, type HarnessOptions } from "./kit/fixtures/harness.js";
export type { FixtureResult } from "./kit/fixtures/run.js";
