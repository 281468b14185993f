import { stringify } from "yaml";
import { Failure, InputError, messageOf } from "../../base/errors.js";
import { writeOutput } from "../../base/files.js";
import { isObject, type JsonObject } from "../../base/json.js";
import { printable } from "../../base/log.js";
import { NOWHERE } from "../../base/shape.js";
import { digestOf } from "../../catalog/digest.js";
import { manifestOf } from "../../catalog/manifest.js";
import type { Plan } from "../../engine/model/abi.js";
import { parsePlan } from "../../engine/model/parse.js";
import { LEVELS } from "../../inspector/page/words.js";
import { parseOrText } from "../../inspector/recorder/sensitivity.js";
import type { KubeObject } from "../../kube/objects.js";
import { describe } from "../fixtures/kind-resolver.js";
import { createHarness, moduleBytes } from "../fixtures/harness.js";
import { loadModule } from "../fixtures/module.js";
import { explain } from "../fixtures/reporters.js";
import { readRecording, requestOf, type ReplayInput } from "./file.js";
import { fixtureOf } from "./fixture.js";
import { admissionFixtureOf, conversionFixtureOf } from "./hook-fixture.js";
import type { Scopes } from "./initial-state.js";
import { compareReplay, replay, type Replay } from "./replay.js";

export interface ReplayFlags {
  module?: string;
  plan?: boolean;
  /** A file, or true for stdout. */
  fixture?: string | true;
}

const MASKING =
  "Secret values were masked in this recording, so an exact replay is impossible: the plugin is given the masks, and throw-away keys.";

function note(line: string): void {
  console.error(printable(line));
}

async function moduleFor(recording: ReplayInput, file: string, path: string | undefined): Promise<Uint8Array> {
  if (path !== undefined) return moduleBytes({ module: path, progress: note });
  if (recording.module === undefined) {
    throw new InputError(`${file} does not carry its module, ${recording.digest}; name one with --module`);
  }
  const bytes = Buffer.from(recording.module, "base64");
  if (digestOf(bytes) !== recording.digest) throw new InputError(`${file}: the module does not match its digest`);
  return bytes;
}

function usablePlan({ result }: Replay): Plan | undefined {
  try {
    return result.end === "plan" ? parsePlan(result.plan) : undefined;
  } catch (error) {
    note(`The plan is malformed: ${messageOf(error)}`);
    return undefined;
  }
}

function fixtureFor(recording: ReplayInput, replayed: Replay, scopes: Scopes): JsonObject {
  const request = requestOf(recording);
  if ("reconciler" in request) return fixtureOf(recording, request, usablePlan(replayed), scopes);
  const answer = replayed.result.end === "plan" ? parseOrText(replayed.result.plan) : {};
  const output = isObject(answer) ? answer : {};
  return "admission" in request
    ? admissionFixtureOf(recording, request, output, scopes)
    : conversionFixtureOf(recording, request, output.object as KubeObject | undefined);
}

async function writeFixture(
  recording: ReplayInput,
  module: Uint8Array,
  replayed: Replay,
  to: string | true,
): Promise<void> {
  const manifest = manifestOf(module);
  // A mask may not fit the config's schema. The fixture is still worth having, and running it says what to fill in.
  const scopes = await loadModule(module)(requestOf(recording).config, NOWHERE).catch(() => manifest);
  // Quoted as YAML 1.1 needs, so that no tool reads a label such as "no" as a boolean.
  const text = stringify(fixtureFor(recording, replayed, scopes), {
    compat: "yaml-1.1",
    aliasDuplicateObjects: false,
    lineWidth: 0,
  });
  if (to === true) process.stdout.write(text);
  else await writeOutput(to, text);

  const harness = await createHarness({ module });
  const problems = await harness.run(text).then(
    (result) => (result.ok ? [] : explain(result)),
    (error: unknown) => (error instanceof InputError ? error.message.split("\n") : Promise.reject(error)),
  );
  await harness.close();
  if (problems.length === 0) return note("The fixture passes with this module.");
  note(
    replayed.result.end === "plan"
      ? "The fixture needs editing before it passes:"
      : "The fixture fails until the fault is fixed:",
  );
  for (const line of problems) note(`  ${line}`);
}

/** Gives the exit code. */
export async function replayCommand(file: string, flags: ReplayFlags): Promise<number> {
  const recording = await readRecording(file);
  const module = await moduleFor(recording, file, flags.module);
  const replayed = await replay(recording, module);
  const { same, lines } = compareReplay(recording, replayed);
  const { result } = replayed;
  const digest = digestOf(module);
  const report = [
    `${describe(recording.object)}, called by ${recording.plugin} at ${recording.startedAt}`,
    `Replayed with ${digest === recording.digest ? "the recorded module" : "another module"}, ${digest.slice(0, 19)}`,
    ...(recording.masked ? [MASKING] : []),
    ...result.logs.map(({ level, message }) => `log: ${LEVELS[level]}: ${message}`),
    ...lines,
  ];
  // With either flag, stdout is for the plan or the fixture alone.
  if (flags.plan || flags.fixture) report.forEach(note);
  else console.log(report.map(printable).join("\n"));
  if (flags.fixture) {
    await writeFixture(recording, module, replayed, flags.fixture);
    return 0;
  }
  if (flags.plan) {
    if (result.end !== "plan") throw new Failure("there is no plan to print");
    process.stdout.write(process.stdout.isTTY ? `${printable(result.plan)}\n` : result.plan);
  }
  return same ? 0 : 1;
}
