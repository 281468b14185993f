// npm run bench -- [NAME…] [--runs N] [--scale F] [--node FILE] [--main FILE] [--crds DIR] [--json FILE]
// docs/performance.md has the method.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import { parseArgs } from "node:util";
import { imageNode } from "../image-node.js";
import { admission } from "./admission.js";
import { loop } from "./author-loop.js";
import { calls } from "./calls.js";
import * as fairness from "./fairness.js";
import { idle, neighbours, start } from "./host.js";
import { languages } from "./languages.js";
import { median } from "./measure.js";
import * as memory from "./memory.js";
import { backlog, recorder, steps, sync, tenfold } from "./sync.js";
import { ten } from "./ten.js";
import { upgrade } from "./upgrade.js";
import { works } from "./works.js";

const BENCHMARKS = {
  sync,
  steps,
  upgrade,
  works,
  ten,
  calls,
  start,
  idle,
  ...memory,
  ...fairness,
  backlog,
  admission,
  neighbours,
  recorder,
  tenfold,
  loop,
  languages,
};

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: "string", default: "3" },
    scale: { type: "string", default: "1" },
    node: { type: "string" },
    main: { type: "string" },
    crds: { type: "string" },
    json: { type: "string" },
  },
});
const [runs, scale] = [flags.runs, flags.scale].map(Number);
const unknown = positionals.find((name) => !Object.hasOwn(BENCHMARKS, name));
const mistake =
  (unknown && `there is no benchmark "${unknown}"; there are: ${Object.keys(BENCHMARKS).join(", ")}`) ||
  (!(Number.isInteger(runs) && runs > 0) && "--runs takes a whole number above 0") ||
  (!(scale > 0 && Number.isInteger(scale * 10)) && "--scale takes a multiple of 0.1") ||
  (process.platform !== "linux" && "the benchmarks read CPU time and memory from /proc, so they need Linux");
function refuse(message) {
  console.error(`error: ${message}`);
  process.exit(2);
}
if (mistake) refuse(mistake);

// This script runs again under the chosen Node, and the host and the floor then inherit that.
if (!process.env.RECONCILIUM_BENCH_NODE) {
  const node = flags.node ?? (await imageNode().catch(({ message }) => refuse(`${message} Then pass --node node.`)));
  const env = { ...process.env, RECONCILIUM_BENCH_NODE: node };
  const { status, error } = spawnSync(node, process.argv.slice(1), { env, stdio: "inherit" });
  if (error) refuse(`--node ${node} cannot be run: ${error.message}`);
  process.exit(status ?? 1);
}

const machine = { cpu: os.cpus()[0].model, cores: os.availableParallelism(), node: process.version };
console.log(
  `${machine.cores} cores of ${machine.cpu}, Node ${machine.node}, ${flags.crds ? "given" : "stand-in"} CRDs`,
);
const results = [];
for (const benchmark of positionals.length > 0 ? positionals : Object.keys(BENCHMARKS)) {
  const samples = [];
  for (let run = 1; run <= runs; run++) {
    console.error(`${benchmark}: run ${run} of ${runs}`);
    samples.push(await BENCHMARKS[benchmark]({ crdFolder: flags.crds, main: flags.main, scale, run }));
  }
  for (const figure of Object.keys(samples[0])) {
    const values = samples.map((sample) => Number(sample[figure].toPrecision(sample[figure] >= 1000 ? 5 : 3)));
    const result = { benchmark, figure, median: Number(median(values).toPrecision(5)), runs: values };
    results.push(result);
    console.log(`${benchmark.padEnd(11)} ${String(result.median).padStart(8)}  ${figure} (${values.join(", ")})`);
  }
  if (flags.json)
    fs.writeFileSync(flags.json, `${JSON.stringify({ machine, realCrds: !!flags.crds, scale, results }, null, 2)}\n`);
}
