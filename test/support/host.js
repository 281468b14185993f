// The real command line, as a process of its own.
//
//   const { code, stdout, stderr } = await reconcilium(["inspect", file], { env, cwd });
//
//   const host = await startHost({ kubeconfig, plugins, files, args, env, ready = true, nodeArgs, main });
//     plugins     [{ name, module: bytes, ...spec }] or [{ name, source: { bundled }, ...spec }], given with -f
//     files       more -f files. With neither, the host runs the cluster's Plugin resources.
//     ready       false: do not wait for /readyz
//     main        the cli/main.js of another build
//   host.url   host.pid   await host.get("/metrics") gives { status, text }   await host.ready()
//   host.logs                       each JSON log line so far, parsed;  host.stderr is all of it, as text
//   await host.logged(/regex/)      the first line that matches, parsed, once there is one
//   await host.metric("name", { label: "value" })     the sum of the samples that match
//   host.setPlugins(plugins)        writes the -f file and its modules again; the host reloads them
//   await host.stop()               SIGTERM; gives the exit code.  await host.kill(): SIGKILL.  host.signal("SIGSTOP")
//   await host.exited               { code, signal }
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { stringifyJson } from "#host/base/json.js";
import { until } from "./until.js";

const MAIN = fileURLToPath(import.meta.resolve("#host/cli/main.js"));
const running = new Set();
let root;

/** For `test.after`: a program that a failed test left running would keep its suite from ending. */
export function killLaunched() {
  for (const child of running) child.kill("SIGKILL");
}

process.on("exit", () => {
  killLaunched();
  if (root) fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 });
});

/** A new empty folder, removed when the suite ends. */
export function scratchFolder() {
  root ??= fs.mkdtempSync(path.join(os.tmpdir(), "reconcilium-test-"));
  return fs.mkdtempSync(path.join(root, "f"));
}

/** Runs any program in an empty home folder, so that it finds none of the developer's clusters or credentials. */
export function launch(program, args, { env, cwd, input } = {}) {
  const { PATH, TMPDIR, SystemRoot } = process.env;
  const home = scratchFolder();
  const child = spawn(program, args, { cwd, env: { PATH, TMPDIR, SystemRoot, HOME: home, USERPROFILE: home, ...env } });
  const launched = { child, stdout: "", stderr: "" };
  running.add(child);
  child.stdin.on("error", () => {}).end(input);
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (launched[name] += text));
  launched.exited = new Promise((resolve, reject) => {
    child.on("error", reject).on("close", (code, signal) => {
      running.delete(child);
      resolve({ code, signal, stdout: launched.stdout, stderr: launched.stderr });
    });
  });
  return launched;
}

export const launchReconcilium = (args, options) => launch(process.execPath, [MAIN, ...args], options);
export const reconcilium = (args, options) => launchReconcilium(args, options).exited;

export const pluginDocument = ({ name, annotations, ...spec }) => ({
  apiVersion: "reconcilium.dev/v1alpha1",
  kind: "Plugin",
  metadata: { name, ...(annotations && { annotations }) },
  spec,
});

/** Writes Plugin documents, and their modules beside them. Gives the file's path. */
export function writePlugins(plugins, folder = scratchFolder()) {
  const write = (name, contents) => {
    fs.writeFileSync(path.join(folder, ".draft"), contents);
    fs.renameSync(path.join(folder, ".draft"), path.join(folder, name));
    return name;
  };
  const items = plugins.map(({ module, ...plugin }) =>
    pluginDocument(module ? { ...plugin, source: { file: write(`${plugin.name}.wasm`, module) } } : plugin),
  );
  return path.join(folder, write("plugins.json", stringifyJson({ apiVersion: "v1", kind: "List", items }, 2)));
}

export async function startHost({ kubeconfig, plugins, files = [], args = [], env, ready = true, ...node }) {
  const { nodeArgs = [], main = MAIN } = node;
  if (!kubeconfig) throw new Error("startHost needs an explicit kubeconfig");
  const folder = scratchFolder();
  const given = [...(plugins ? [writePlugins(plugins, folder)] : []), ...files].flatMap((file) => ["-f", file]);
  const flags = ["--kubeconfig", kubeconfig, "--log-format", "json", ...given, ...args, "--listen", "127.0.0.1:0"];
  const launched = launch(process.execPath, [...nodeArgs, main, "run", ...flags], { env });
  const { child, exited } = launched;
  const lines = () =>
    launched.stderr
      .split("\n")
      .slice(0, -1)
      .filter((line) => line.startsWith("{"));

  /** Like `until`, but it gives up when the host ends, and shows what the host said. */
  async function whileRunning(what, check) {
    const ended = Symbol("ended");
    const checkOrEnded = async () => (await check().catch(() => false)) || (!running.has(child) && ended);
    const result = await until(what, checkOrEnded).catch(() => ended);
    if (result !== ended) return result;
    throw new Error(`gave up waiting until ${what} (exit code ${child.exitCode}):\n${launched.stderr.slice(-4000)}`);
  }

  const host = {
    pid: child.pid,
    exited,
    get stderr() {
      return launched.stderr;
    },
    get logs() {
      return lines().map((line) => JSON.parse(line));
    },
    logged: async (pattern) =>
      JSON.parse(
        await whileRunning(`the host logs ${pattern}`, async () => lines().find((line) => pattern.test(line))),
      ),
    async get(route) {
      const response = await fetch(host.url + route);
      return { status: response.status, text: await response.text() };
    },
    ready: () => whileRunning("the host is ready", async () => (await host.get("/readyz")).status === 200),
    async metric(name, labels = {}) {
      const wanted = Object.entries(labels).map(([key, value]) => new RegExp(`[{,]${key}="${value}"`));
      return (await host.get("/metrics")).text
        .split("\n")
        .filter((line) => line.split(/[{ ]/)[0] === name && wanted.every((label) => label.test(line)))
        .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
    },
    setPlugins: (next) => void writePlugins(next, folder),
    signal: (name) => void child.kill(name),
    stop: async () => (child.kill("SIGTERM"), (await exited).code),
    kill: async () => void (child.kill("SIGKILL"), await exited),
  };
  try {
    host.url = (await host.logged(/"message":"listening"/)).address;
    if (ready) await host.ready();
  } catch (error) {
    await host.kill();
    throw error;
  }
  return host;
}
