// The last good version through restarts and takeovers. These need the Plugin CRD to be installed.
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import * as assert from "uvu/assert";
import { digestOf } from "#host/catalog/digest.js";
import { withCustomSection } from "#host/sandbox/sections.js";
import { reconcilium, scratchFolder, writePlugins } from "../support/host.js";
import { until } from "../support/until.js";
import { pluginRef, readyCondition } from "./kubectl.js";
import { CONFIG_MAPS, copier, parent } from "./modules.js";
import { becomes, cluster, copied, documentOf, host, install, push, registry, start, store } from "./operator.js";
import { signer } from "./registry.js";

const SCHEMA = { properties: { size: { type: "integer" }, token: { type: "string", writeOnly: true } } };
const BAD = { config: { size: "big" } };
const moduleFor = (namespace, version, more) => copier(namespace, { version, config: SCHEMA, ...more });
const copyOf = (name) => ({ ...CONFIG_MAPS, namespace: "default", name: `reconcilium.last-good.${name}` });
const tooLargeToStore = (module) => withCustomSection(module, "ballast", randomBytes(1_200_000));

let edits = 0;
async function worksAs(namespace, version) {
  const value = `edit ${++edits}`;
  await cluster.apply(parent(namespace, "a", value));
  await copied(namespace, "a", value, version);
}

async function restart(options) {
  await host.kill();
  return start(options);
}

/** Waits until the status says that nothing runs, and why. */
const staysStopped = (name, why) =>
  until(`${name} is stopped: ${why}`, async () => {
    const ready = await readyCondition(cluster, name);
    if (ready?.digest || !why.test(ready?.message)) throw new Error(JSON.stringify(ready));
    return true;
  });

export function lastGood(test) {
  test("a module that was overwritten in place runs on after a restart, at no write, and goes with its Plugin", async () => {
    const namespace = await cluster.namespace();
    const config = { size: 1, token: "hunter2" };
    await Promise.all([start(), install("over", moduleFor(namespace, "1"), { config })]);
    await becomes("over", "Running");
    assert.not.match(JSON.stringify(await cluster.get(copyOf("over"))), "hunter2");
    await store("over", "no module");
    await becomes("over", "InvalidModule");
    await worksAs(namespace, "1");

    await host.kill();
    const since = await cluster.auditMark();
    await start();
    await worksAs(namespace, "1");
    assert.equal(
      (await cluster.writes({ since })).map(({ name }) => name),
      ["a-copy"],
    );
    assert.match((await becomes("over", "InvalidModule")).message, "is still running");

    await cluster.delete(pluginRef("over"));
    await until("its copy is gone", async () => !(await cluster.get(copyOf("over"))));
  });

  test("a replica that started after the bad spec takes over with the last good version, and cleans up", async () => {
    const [namespace, args] = [
      await cluster.namespace(),
      ["--leader-elect", "--leader-elect-name=last-good", "--leader-elect-lease-duration=6"],
    ];
    const leader = await start({ args });
    await Promise.all([install("led", moduleFor(namespace, "1")), install("left", copier("default"))]);
    await Promise.all([becomes("led", "Running"), becomes("left", "Running")]);
    await install("led", moduleFor(namespace, "1"), BAD);
    await becomes("led", "InvalidConfig");
    await store("led", moduleFor(namespace, "2"));
    await start({ args });
    await leader.kill();
    await cluster.delete(pluginRef("left"));
    await host.logged(/plugin removed.*left/);
    await worksAs(namespace, "1");
    await until("the copy is gone", async () => !(await cluster.get(copyOf("left"))));
  });

  test("a tag that was pushed again does not replace it, whether or not the module fits, and --trust-key binds it", async () => {
    const [small, large, trusted, other] = await Promise.all([
      cluster.namespace(),
      cluster.namespace(),
      signer(),
      signer(),
    ]);
    const tagOf = (namespace) => `${registry.host}/${namespace}:v1`;
    await trusted.sign(await push(tagOf(small), moduleFor(small, "1")));
    await trusted.sign(await push(tagOf(large), tooLargeToStore(moduleFor(large, "1"))));
    await start({ args: ["--trust-key", trusted.publicKey] });
    for (const name of [small, large]) {
      await cluster.apply(documentOf(name, { oci: tagOf(name) }));
      await becomes(name, "Running");
      await push(tagOf(name), moduleFor(name, "2"));
    }
    assert.is((await cluster.get(copyOf(large))).binaryData, undefined);
    fs.writeFileSync(registry.fileOf(digestOf(moduleFor(small, "1"))), "lost");
    await restart({ args: ["--trust-key", trusted.publicKey] });
    await Promise.all([worksAs(small, "1"), worksAs(large, "1"), becomes(small, "Running")]);
    await restart({ args: ["--trust-key", other.publicKey] });
    for (const name of [small, large]) await staysStopped(name, /cannot be restored: .*not with a trusted key/);
  });

  test("it is not restored past a suspension, a withdrawn cluster or another account, nor from an altered store", async () => {
    const namespace = await cluster.namespace();
    const args = ["--cluster", `hub=${cluster.kubeconfig}`];
    const module = moduleFor(namespace, "1", { reads: [{ ...CONFIG_MAPS, namespace, cluster: "hub" }] });
    const granted = { clusters: ["hub"] };
    const changes = {
      suspended: [{ ...granted, suspend: true, limits: { time: "soon" } }, /such as 500ms or 2s$/],
      withdrawn: [BAD, /must be integer$/],
      account: [
        { ...granted, ...BAD, serviceAccount: { namespace: "default", name: "other" } },
        /another service account/,
      ],
      status: [{ ...granted, ...BAD }, /does not match status.lastGood/],
      bytes: [granted, /no longer holds sha256:/],
    };
    await start({ args });
    for (const name of [...Object.keys(changes), "control"]) await install(name, module, granted);
    for (const name of [...Object.keys(changes), "control"]) await becomes(name, "Running");
    await host.kill();
    for (const [name, [spec]] of Object.entries(changes)) await install(name, module, spec);
    await install("control", module, { ...granted, ...BAD });
    const { lastGood } = (await cluster.get(pluginRef("status"))).status;
    const spec = JSON.stringify({ ...JSON.parse(lastGood.spec), config: { size: 2 } });
    await cluster.patch(pluginRef("status"), { status: { lastGood: { spec } } }, { subresource: "status" });
    await cluster.patch(copyOf("bytes"), {
      binaryData: { module: gzipSync(moduleFor(namespace, "2")).toString("base64") },
    });
    await store("bytes", "no module");

    await start({ args });
    for (const [name, [, why]] of Object.entries(changes)) await staysStopped(name, why);
    assert.is((await becomes("control", "InvalidConfig")).digest, digestOf(module));
    assert.is(await cluster.get(copyOf("suspended")), undefined);
  });

  test("with -f it outlasts a bad module and a bad file, privately, and a start without one fails", async () => {
    const [namespace, folder, cache] = [await cluster.namespace(), scratchFolder(), scratchFolder()];
    const good = { name: "filed", module: moduleFor(namespace, "1"), config: { token: "hunter2" } };
    const file = writePlugins([good], folder);
    const options = { files: [file], args: ["--cache-dir", cache] };
    const exitCode = async (...args) =>
      (await reconcilium(["run", "-f", file, "--kubeconfig", cluster.kubeconfig, "--listen=127.0.0.1:0", ...args]))
        .code;
    const stored = () => fs.readdirSync(cache, { recursive: true }).filter((name) => name.endsWith(".json"));
    await start(options);
    assert.equal(
      stored().map((name) => fs.statSync(path.join(cache, name)).mode & 0o777),
      [0o600],
    );
    await host.kill();

    writePlugins([{ ...good, module: moduleFor(namespace, "2"), ...BAD }], folder);
    assert.is(await exitCode(), 2);
    assert.is(await exitCode(...options.args, "--namespace=another"), 2);
    await start(options);
    await worksAs(namespace, "1");
    assert.match((await host.get("/readyz")).text, /filed: InvalidConfig: .* is still running/);

    fs.writeFileSync(file, "{ not YAML");
    assert.is(await exitCode(), 2);
    await restart(options);
    await worksAs(namespace, "1");
    writePlugins([{ ...good, module: moduleFor(namespace, "3") }], folder);
    await worksAs(namespace, "3");
    await host.stop();

    writePlugins([{ ...good, typo: 1, serviceAccount: { namespace: "default", name: "other" } }], folder);
    assert.is(await exitCode(...options.args), 2);
    writePlugins([{ ...good, typo: 1, suspend: true }], folder);
    await start(options);
    assert.not.match((await host.get("/readyz")).text, "still running");
    assert.equal(stored(), []);

    writePlugins([good], folder);
    await until("it is stored again", () => stored().length === 1);
    await host.stop();
    writePlugins([], folder);
    await start(options);
    await until("it is cleaned up", () => stored().length === 0);
  });
}
