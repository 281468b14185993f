import fs from "node:fs";
import path from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { manifestOf } from "#host/catalog/manifest.js";
import { manifest, obedient } from "../catalog/modules.js";
import { saved, serve } from "../catalog/registry.js";
import { reconcilium, scratchFolder, writePlugins } from "../support/host.js";
import { scripted, wat } from "../support/wat.js";

async function fails(args, code, message) {
  const result = await reconcilium(args);
  assert.match(result.stderr, message, `expected ${message} in: ${result.stderr}`);
  assert.equal([result.code, result.stdout], [code, ""]);
  assert.ok(result.stderr.trim().split("\n").length <= 2, `not short: ${result.stderr}`);
}

const running = (plugin) => ["run", "-f", writePlugins([{ name: "p", ...plugin }])];

test("help is a result, and bad usage is exit 2", async () => {
  const help = await reconcilium(["--help"]);
  assert.is(help.code, 0);
  for (const command of ["run", "crd", "pack", "inspect", "rbac", "push", "pull"])
    assert.match(help.stdout, `\n  ${command} `);
  await fails(["rum"], 2, /Did you mean run\?/);
  await fails(["run", "--listen", "8080"], 2, /--listen.*Expected HOST:PORT/);
  await fails(["run", "--shards", "0"], 2, /--shards.*from 1 to 256/);
  await fails(["run", "--leader-elect-name", "ours"], 2, /need --leader-elect or --shards/);
  await fails(["run", "--plain-http", "http://registry.test"], 2, /Expected HOST or HOST:PORT/);
  await fails(["run", "-f", saved("m.wasm", obedient())], 2, /m.wasm is a module; expected a Plugin document/);
  await fails(["run", "--cluster", "a=x", "--cluster", "a=y"], 2, /one connection named "a"/);
});

test("a missing file or module is named", async () => {
  await fails(["run", "-f", "absent.yaml"], 2, /cannot read absent.yaml: no such file/);
  await fails(running({ source: { file: "absent.wasm" } }), 2, /plugin "p": cannot read .*absent.wasm: no such file/);
  await fails(running({ source: { bundled: "absent" } }), 2, /no such bundled plugin; there are: .*namespace-sync/);
});

test("a module that is not WebAssembly, or has a bad manifest, is named with the cause", async () => {
  await fails(running({ module: "<html>" }), 2, /p.wasm: .*WebAssembly/);
  await fails(running({ module: obedient({ own: [] }) }), 2, /p.wasm: .*unknown key "own"; did you mean "owns"/);
});

test("config that fails its schema is named with its line", async () => {
  const module = obedient({ config: { properties: { size: { type: "integer" } } } });
  await fails(running({ module, config: { size: "big" } }), 2, /plugins.json:\d+: spec.config.size: must be integer/);
});

test("two Plugins may not share a name", async () => {
  await fails(
    [...running({ module: obedient() }), ...running({ module: obedient() }).slice(1)],
    2,
    /"p" is defined at .* too/,
  );
});

test("with no kubeconfig the host says so, and an unreachable server is a failure that names it", async () => {
  await fails(running({ module: obedient() }), 2, /kubeconfig/);
  const gone = await serve(() => {});
  gone.stop();
  const kubeconfig = {
    clusters: [{ name: "c", cluster: { server: `https://${gone.host}` } }],
    users: [{ name: "u", user: { token: "t" } }],
    contexts: [{ name: "x", context: { cluster: "c", user: "u" } }],
    "current-context": "x",
  };
  const args = [...running({ module: obedient() }), "--kubeconfig", saved("config", JSON.stringify(kubeconfig))];
  await fails(args, 1, new RegExp(`cannot reach https://${gone.host}`));
});

test("a trust key must be a public key", async () => {
  await fails(["run", "--trust-key", saved("cosign.key", "secret")], 2, /cosign.key is not a public key/);
});

test("text from a file cannot steer the terminal", async () => {
  await fails(["run", "-f", saved("p.yaml", '"\\e[2J": 1')], 2, /unknown key "\\u001b\[2J"/);
});

test("pack replaces a module's manifest, and writes nothing for a module that the host would refuse", async () => {
  const output = path.join(scratchFolder(), "out.wasm");
  const flags = ["--manifest", saved("plugin.yaml", JSON.stringify(manifest({ name: "packed" }))), "-o", output];
  await fails(
    ["pack", saved("m.wasm", wat('(module (import "wasi" "fd_write" (func)))')), ...flags],
    2,
    /m.wasm: .*fd_write/,
  );
  assert.not.ok(fs.existsSync(output));
  for (const module of [scripted({}), obedient()]) {
    assert.is((await reconcilium(["pack", saved("m.wasm", module), ...flags])).code, 0);
    assert.is(manifestOf(fs.readFileSync(output)).name, "packed");
  }
});

test.run();
