// Runs each uvu suite in a process of its own, a few at a time. Words narrow the run: `npm test -- engine`.
// `--unit` leaves out the suites that need a server. `--kubernetes 1.32` runs only those that start a control plane,
// on that version.
import { execFileSync, spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { findControlPlaneBinaries } from "#host/testenv/control-plane/binaries.js";
import { EXIT_NEEDS_SERVER, EXIT_SKIPPED } from "../test/support/exit-codes.js";
import { findOrInstall, PROGRAMS } from "../test/support/programs.js";

const SUITE_LIMIT_MS = 8 * 60_000;
const RUN_SUITE = fileURLToPath(new URL("run-suite.js", import.meta.url));

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const options = { unit: { type: "boolean" }, kubernetes: { type: "string" } };
const { values: flags, positionals: words } = parseArgs({ options, allowPositionals: true });
const { unit } = flags;
const version = flags.kubernetes?.replace(/^v/, "");
if (version !== undefined && !/^1\.\d+(\.\d+)?$/.test(version)) refuse("--kubernetes takes a version, such as 1.32");
const needsControlPlane = (file) => file.endsWith(".real.test.js");
const suites = fs
  .readdirSync("test", { recursive: true })
  .map((file) => path.join("test", file))
  .filter((file) => file.endsWith(".test.js") && (needsControlPlane(file) ? !unit : !version))
  .filter((file) => words.length === 0 || words.some((word) => file.includes(word)))
  .sort();
if (suites.length === 0)
  refuse(`no ${unit ? "unit " : version ? "real " : ""}suite under test/ matches ${words.join(", ")}`);

// No test may find the user's own cluster, cloud account or collector.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(KUBECONFIG$|KUBERNETES_SERVICE_|AWS_|OTEL_)/.test(name)),
);

// The control plane spends much of its CPU on collecting garbage, and lives too briefly to grow large.
env.GOGC ??= "400";

const totals = { passed: 0, failed: 0 };
/** Why each skipped suite was skipped. */
const skipped = new Map();

if (version) {
  const search = findControlPlaneBinaries({ version, progress: console.error });
  const { apiServer } = await search.catch(({ message }) => refuse(`Kubernetes ${version}: ${message}`));
  // PATH reaches the commands that suites run, which get little else of the environment.
  env.KUBEBUILDER_ASSETS = path.dirname(apiServer);
  env.PATH = [env.KUBEBUILDER_ASSETS, env.PATH].join(path.delimiter);
  console.log(execFileSync(apiServer, ["--version"], { encoding: "utf8" }).trim());
} else if (suites.some(needsControlPlane)) {
  await findControlPlaneBinaries({ progress: console.error }).catch((error) => {
    for (const file of suites.filter(needsControlPlane)) skipped.set(file, error.message);
  });
}
// A whole run needs every program, and this way no two suites download the same one.
// A failure is reported by the suites that ask for the program.
if (!unit && words.length === 0) await Promise.allSettled(Object.keys(PROGRAMS).map((name) => findOrInstall(name)));

async function runSuite(file) {
  const startedAt = performance.now();
  const child = spawn(process.execPath, [RUN_SUITE, file], {
    env: { ...env, NO_COLOR: "1", RECONCILIUM_TEST_UNIT: unit ? "1" : "" },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: SUITE_LIMIT_MS,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => (output += text));
  const code = await new Promise((resolve) => child.on("close", resolve));
  // uvu prints a cross for each failed test. A skip that comes after one must not hide it.
  if (!output.includes("✘")) {
    if (code === EXIT_NEEDS_SERVER && unit) return;
    if (code === EXIT_SKIPPED) return void skipped.set(file, /^Skipped: (.*)/m.exec(output)?.[1] ?? output);
  }
  const count = (label) => Number(output.match(new RegExp(`^\\s*${label}:\\s+(\\d+)$`, "m"))?.[1] ?? 0);
  const passed = count("Passed");
  // A suite that crashes, skips a single test or ends before its summary has failed.
  const failed = Math.max(count("Total") - passed + count("Skipped"), code === 0 && passed > 0 ? 0 : 1);
  totals.passed += passed;
  totals.failed += failed;
  const seconds = ((performance.now() - startedAt) / 1000).toFixed(1);
  console.log(`${failed ? "FAIL" : "ok  "} ${file} (${passed} passed, ${seconds} s)`);
  if (failed) console.log(child.killed ? `${output}\nStopped after ${SUITE_LIMIT_MS / 60_000} minutes.` : output);
}

// The slow suites go first, so that the quick ones fill the gaps at the end.
const waiting = suites.filter((file) => !skipped.has(file)).sort((a, b) => needsControlPlane(b) - needsControlPlane(a));
// Suites spend much of their time waiting on servers, hence one more than there are cores.
const lanes = Math.min(os.availableParallelism() + 1, 6);
await Promise.all(
  Array.from({ length: lanes }, async () => {
    while (waiting.length > 0) await runSuite(waiting.shift());
  }),
);

for (const reason of new Set(skipped.values())) {
  const files = suites.filter((file) => skipped.get(file) === reason);
  console.log(`\n${files.map((file) => `${process.env.CI ? "FAIL" : "skip"} ${file}`).join("\n")}\n${reason}\n`);
}
if (process.env.CI) totals.failed += skipped.size;
const skipNote = skipped.size > 0 && !process.env.CI ? `, ${skipped.size} skipped` : "";
console.log(`${totals.passed} passed, ${totals.failed} failed${skipNote}`);
process.exitCode = totals.failed ? 1 : 0;
