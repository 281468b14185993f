// The starters in TypeScript and Go, from `init` to their copies on a real API server.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { startCluster } from "../support/cluster.js";
import { launch, scratchFolder, startHost } from "../support/host.js";
import { goEnvironment } from "../support/tools.js";
import { until } from "../support/until.js";

const LANGUAGES = ["typescript", "go"];
const CONFIG_MAP = { apiVersion: "v1", kind: "ConfigMap" };

/** `main` is the program that `reconcilium` stands for. */
export async function startersOnCluster(main) {
  const options = { cwd: scratchFolder(), env: await goEnvironment() };
  const plugins = [];
  for (const name of LANGUAGES) {
    // `install` refuses a module that does not fit in a ConfigMap.
    for (const line of [`init ${name} --language ${name}`, `build ${name} -o ${name}.wasm`, `install ${name}.wasm`]) {
      const { code, stderr } = await launch(process.execPath, [main, ...line.split(" ")], options).exited;
      assert.equal(code, 0, `${line}\n${stderr}`);
    }
    const module = fs.readFileSync(path.join(options.cwd, `${name}.wasm`));
    plugins.push({ name, module, config: { namespaces: `language=${name}` } });
  }
  const cluster = await startCluster();
  try {
    for (const name of LANGUAGES) {
      await cluster.create({ apiVersion: "v1", kind: "Namespace", metadata: { name, labels: { language: name } } });
    }
    const host = await startHost({ main, kubeconfig: cluster.kubeconfig, plugins });
    const metadata = { namespace: "default", name: "settings", labels: { replicate: "true" } };
    const source = { ...CONFIG_MAP, metadata, data: { a: "ü" }, binaryData: { b: "/w==" } };
    const copies = () =>
      Promise.all(LANGUAGES.map((namespace) => cluster.get({ ...CONFIG_MAP, namespace, name: "settings" })));
    await cluster.create(source);
    await until("both have made a copy", async () => (await copies()).every(Boolean));
    for (const { data, binaryData } of await copies())
      assert.deepEqual([data, binaryData], [source.data, source.binaryData]);
    await cluster.delete(source);
    await until("the copies have gone", async () => !(await copies()).some(Boolean));
    assert.equal(await host.stop(), 0);
  } finally {
    await cluster.stop();
  }
}
