// Follows docs/tutorial.md as a reader would.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { findControlPlaneBinaries } from "#host/testenv/control-plane/binaries.js";
import { freePort } from "../support/free-port.js";
import { launch, scratchFolder } from "../support/host.js";
import { tool } from "../support/tools.js";
import { until } from "../support/until.js";

export const read = (file) => fs.readFileSync(new URL(`../../${file}`, import.meta.url), "utf8");

export const blocksOf = (page) =>
  [...read(`docs/${page}`).matchAll(/^```(\w+)(?: file=(\S+))?\n([^]*?)^```$/gm)].map(([, language, file, text]) => ({
    language,
    file,
    text,
  }));

/** The commands that get a terminal of their own, and what each prints once it is up. */
const SERVERS = [
  [/^reconcilium dev --host-only/, /waiting for Plugins/],
  [/^reconcilium dev/, /running greeter/],
  [/^node /, /listening/],
];

function patched(text, diff) {
  const side = (without) => diff.replace(without, "").replace(/^./gm, "");
  const [before, after] = [side(/^\+.*\n/gm), side(/^-.*\n/gm)];
  assert.equal(text.split(before).length, 2, `this should be in the file once:\n${before}`);
  return text.replace(before, () => after);
}

/** `main` is the program that `reconcilium` stands for. Rejects unless all goes as the page says. Gives the folder. */
export async function followTutorial(main) {
  const { apiServer, kubectl = await tool("kubectl") } = await findControlPlaneBinaries();
  const bin = scratchFolder();
  fs.symlinkSync(main, path.join(bin, "reconcilium"));
  fs.symlinkSync(kubectl, path.join(bin, "kubectl"));
  const env = { PATH: `${bin}${path.delimiter}${process.env.PATH}`, KUBEBUILDER_ASSETS: path.dirname(apiServer) };
  const port = await freePort();
  let cwd = scratchFolder();
  const running = new Map();
  const logs = () => [...running.values()].map(({ stdout, stderr }) => stdout + stderr).join("");

  async function interrupt(program) {
    running.get(program)?.child.kill("SIGINT");
    await running.get(program)?.exited;
  }

  async function type(line) {
    const [program, argument] = line.split(" ");
    if (program === "cd") return void (cwd = path.join(cwd, argument));
    if (program === "export") return void Object.assign(env, Object.fromEntries([argument.split("=")]));
    const [, isUp] = SERVERS.find(([command]) => command.test(line)) ?? [];
    if (isUp) {
      await interrupt(program);
      const server = launch("bash", ["-c", `exec ${line}`], { cwd, env });
      running.set(program, server);
      await until(`${line} is up`, () => isUp.test(server.stdout + server.stderr) || server.child.exitCode !== null);
      return assert.equal(server.child.exitCode, null, server.stderr);
    }
    // There is no terminal on which to answer.
    const command = argument === "approve" ? `${line} --yes` : line;
    const { code, stdout, stderr } = await launch("bash", ["-o", "pipefail", "-c", command], { cwd, env }).exited;
    assert.equal(code, 0, `${line}\n${stdout}${stderr}${logs()}`);
    return stdout;
  }

  /** Each line that the page shows must begin a line of the output. */
  async function typeAndCompare(session) {
    const [line, ...shown] = session.trim().split("\n");
    const printed = `\n${await type(line)}`.replace(/ +/g, " ");
    for (const text of shown.filter((it) => it && it !== "Approve? [y/N]"))
      assert.ok(printed.includes(`\n${text.replace(/ +/g, " ")}`), `${line} did not print ${text}:${printed}`);
  }

  try {
    for (const { language, file, text } of blocksOf("tutorial.md")) {
      const target = file && path.join(cwd, file);
      if (language === "diff") fs.writeFileSync(target, patched(fs.readFileSync(target, "utf8"), text));
      else if (file) fs.writeFileSync(target, text.replaceAll("8099", port));
      else if (language === "sh") for (const line of text.trim().split("\n")) await type(line);
      else for (const session of text.split(/^\$ /m).slice(1)) await typeAndCompare(session);
    }
  } finally {
    await Promise.all([...running.keys()].map(interrupt));
  }
  const dev = running.get("reconcilium");
  assert.match(dev.stdout, /\+ create ConfigMap default\/hello-ada[^]*- delete ConfigMap default\/hello-ada/);
  assert.equal(dev.child.exitCode, 0);
  assert.ok(!fs.existsSync(path.join(cwd, "local.conf")));
  return cwd;
}
