// Makes a fresh clone ready to run: installs the dependencies if need be, then builds what is stale.
import { spawnSync } from "node:child_process";
import fs from "node:fs";

function run(...args) {
  const { status } = spawnSync(process.execPath, args, { stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

const changedAt = (file) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  console.error("installing dependencies");
  run(process.env.npm_execpath, "ci", "--ignore-scripts", "--no-audit", "--no-fund");
}
run("scripts/build.js", "host", "plugins", "sdkTypes");
