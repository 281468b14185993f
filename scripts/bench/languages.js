// The starter in each language: a call, a loaded plugin, and `test` after an edit.
import fs from "node:fs";
import path from "node:path";
import { buildPlugin } from "#host/author/build/build.js";
import { initPlugin } from "#host/author/init/init.js";
import { createPool } from "#host/sandbox/pool.js";
import { namespaceNamed } from "../../test/plugins/support/karmada.js";
import { reconcilium, scratchFolder } from "../../test/support/host.js";
import { goEnvironment } from "../../test/support/tools.js";
import { median, poll, quiet, range, residentMegabytes, secondsOf } from "./measure.js";
import { filled, hostOn, onFreshCluster, reconciles } from "./setup.js";

const SOURCES = { assemblyscript: "index.ts", typescript: "index.ts", go: "main.go" };
// Enough to outweigh the garbage of loading, which grows the heap once.
const FURTHER_PLUGINS = 40;

async function starter(language, name = "replicator") {
  const dir = path.join(scratchFolder(), name);
  await initPlugin(dir, undefined, language);
  return dir;
}

/** A ConfigMap of 5 KB is copied to three namespaces. The languages take turns, so that they share any disturbance. */
async function callMicroseconds(modules) {
  const data = Object.fromEntries(range(50).map((index) => [`key-${index}`, "x".repeat(88)]));
  const object = { ...filled("settings"), data };
  const request = JSON.stringify({
    reconciler: "configmap",
    object,
    config: { namespaces: "team" },
    now: "2025-01-01T00:00:00Z",
  });
  const reply = JSON.stringify({ items: ["a", "b", "c"].map((name) => namespaceNamed(name)), served: true });
  const pool = createPool();
  const guests = await Promise.all(modules.map((bytes) => pool.load(bytes, { memoryBytes: 64 << 20, timeMs: 10_000 })));
  const durations = guests.map(() => []);
  for (const round of range(8)) {
    for (const [index, guest] of guests.entries()) {
      const results = await Promise.all(range(400).map(() => guest.call({ request, read: () => reply })));
      if (JSON.parse(results[0].plan).children.length !== 3) throw new Error("a call gave the wrong plan");
      if (round >= 3) durations[index].push(...results.map(({ durationMs }) => durationMs));
    }
  }
  await pool.close();
  return durations.map((samples) => 1000 * median(samples));
}

async function testSeconds(dir, language) {
  const samples = [];
  for (const edit of range(5)) {
    const file = path.join(dir, SOURCES[language]);
    fs.writeFileSync(file, `// edit ${edit}\n\n${fs.readFileSync(file, "utf8")}`);
    const test = async () => {
      const { code, stderr } = await reconcilium(["test", dir], { env: await goEnvironment() });
      if (code !== 0) throw new Error(stderr);
    };
    samples.push(await secondsOf(test));
  }
  return median(samples);
}

/** Each plugin has its own name in its module, so that no two are the same. All have been called. */
function furtherMegabytes(options) {
  return onFreshCluster(options, [], async (cluster) => {
    await cluster.create(filled("settings", { labels: { replicate: "true" } }));
    const plugins = [];
    for (const name of range(1 + FURTHER_PLUGINS).map((index) => `replicator-${index}`)) {
      const dir = await starter("typescript", name);
      fs.appendFileSync(path.join(dir, "index.ts"), `export const name = "${name}";\n`);
      plugins.push({ name, module: (await buildPlugin(dir)).bytes });
    }
    const residentWith = async (count) => {
      const host = await hostOn(options, cluster, plugins.slice(0, count));
      await poll(async () => (await reconciles(host, "success")) >= count, 100);
      await quiet(host.pid);
      const megabytes = residentMegabytes(host.pid);
      await host.stop();
      return megabytes;
    };
    const one = await residentWith(1);
    return ((await residentWith(plugins.length)) - one) / FURTHER_PLUGINS;
  });
}

export async function languages(options) {
  Object.assign(process.env, await goEnvironment());
  const [modules, seconds] = [[], []];
  for (const language of Object.keys(SOURCES)) {
    const dir = await starter(language);
    modules.push((await buildPlugin(dir)).bytes);
    seconds.push(await testSeconds(dir, language));
  }
  const calls = await callMicroseconds(modules);
  const each = Object.keys(SOURCES).flatMap((language, index) => [
    [`${language}: the module, kB`, modules[index].length / 1000],
    [`${language}: a call, µs`, calls[index]],
    [`${language}: \`test\` after an edit, s`, seconds[index]],
  ]);
  return {
    ...Object.fromEntries(each),
    "a call in TypeScript, × AssemblyScript's": calls[1] / calls[0],
    "a call in Go, × AssemblyScript's": calls[2] / calls[0],
    "`test` after an edit in TypeScript, × AssemblyScript's": seconds[1] / seconds[0],
    "each further TypeScript plugin, MB": await furtherMegabytes(options),
  };
}
