// Plugins are installed, changed and removed under a running host, from resources and from files.
import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { digestOf } from "#host/catalog/digest.js";
import { reconcilium, scratchFolder, writePlugins } from "../support/host.js";
import { until } from "../support/until.js";
import { holds } from "./holds.js";
import { kubectl, pluginRef, readyCondition } from "./kubectl.js";
import { lastGood } from "./last-good.js";
import { childOf, CONFIG_MAPS, copier, obedient, parent } from "./modules.js";
import {
  becomes,
  cluster,
  copied,
  documentOf,
  FINALIZER,
  finalizersOf,
  host,
  install,
  push,
  registry,
  start,
  store,
  useServers,
} from "./operator.js";
import { dockerConfig, saved, signer, startRegistry } from "./registry.js";
import { steadiness } from "./steadiness.js";

useServers(test, { audit: true });

test("without the CRD the host is alive and not ready, says what to do, and starts once it is there", async () => {
  await start({ ready: false });
  await host.logged(/reconcilium crd/);
  assert.equal([(await host.get("/healthz")).status, (await host.get("/readyz")).status], [200, 503]);
  await cluster.installCrds([parse((await reconcilium(["crd"])).stdout)]);
  await host.ready();
  for (const spec of [
    { serviceAccount: undefined },
    { source: { file: "a.wasm" } },
    { source: { bundled: "a", oci: "b" } },
  ]) {
    assert.is((await cluster.create(documentOf("bad", { bundled: "a" }, spec)).catch((error) => error)).code, 422);
  }
  assert.is((await cluster.create(documentOf("a".repeat(64), { bundled: "a" })).catch((error) => error)).code, 422);
  assert.is(await host.stop(), 0);
});

test("a plugin pushed to a private registry and installed with kubectl reconciles, and outlasts the registry", async () => {
  const locked = await startRegistry({ login: true });
  const namespace = await cluster.namespace();
  const module = copier(namespace);
  const source = { oci: `${locked.host}/team/copier:v1` };
  const args = ["--cache-dir", scratchFolder()];
  try {
    await Promise.all([push(source.oci, module), start({ args }), cluster.create(parent(namespace, "a"))]);
    await kubectl(cluster, ["apply", "-f-"], documentOf("pulled", source));
    assert.match((await becomes("pulled", "SourceUnavailable")).message, "wants a login");
    const stringData = { ".dockerconfigjson": JSON.stringify(dockerConfig(locked.host)) };
    await cluster.create({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace: "default", name: "login" },
      stringData,
    });
    const expired = {
      ".dockerconfigjson": JSON.stringify(dockerConfig(locked.host, { username: "ada", password: "old" })),
    };
    await cluster.create({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace: "default", name: "expired" },
      stringData: expired,
    });
    const pullSecrets = [{ name: "missing" }, { name: "expired" }, { name: "login" }];
    await kubectl(cluster, ["apply", "-f-"], documentOf("pulled", source, { pullSecrets }));
    await kubectl(cluster, ["wait", "--for=condition=Ready", "--timeout=60s", "plugin/pulled"]);
    assert.match(
      await kubectl(cluster, ["get", "plugins", "-owide"]),
      new RegExp(`pulled +True +Running .* ${digestOf(module)}`),
    );
    await copied(namespace, "a", "first");

    await cluster.namespace("system");
    await cluster.create({
      apiVersion: "v1",
      kind: "Secret",
      metadata: { namespace: "system", name: "own" },
      stringData,
    });
    const file = saved("plugin.json", JSON.stringify(documentOf("pulled", source, { pullSecrets: [{ name: "own" }] })));
    const rbac = await reconcilium(["rbac", file, "--host-account=system/host", "--kubeconfig", cluster.kubeconfig]);
    assert.is(rbac.code, 0, `rbac looks for a pull secret where the host would: ${rbac.stderr}`);
  } finally {
    await locked.stop();
  }
  await host.stop();
  const since = await cluster.auditMark();
  await start({ args });
  await cluster.apply(parent(namespace, "a", "second"));
  await copied(namespace, "a", "second");
  assert.equal(
    (await cluster.writes({ since })).map(({ name }) => name),
    ["a-copy"],
    "a restart writes no status",
  );
});

test("a changed digest, an unsigned module and a wrong key are each refused with the reason", async () => {
  const namespace = await cluster.namespace();
  const [trusted, stranger] = await Promise.all([signer(), signer()]);
  const pins = {};
  for (const name of ["changed", "unsigned", "wrong-key"])
    pins[name] = await push(`${registry.host}/${name}:v1`, copier(namespace, { name }));
  await Promise.all([trusted.sign(pins.changed), stranger.sign(pins["wrong-key"])]);
  fs.writeFileSync(
    registry.fileOf(digestOf(copier(namespace, { name: "changed" }))),
    copier(namespace, { name: "changed", version: "2" }),
  );
  await start({ args: ["--trust-key", trusted.publicKey] });
  for (const [name, oci] of Object.entries(pins)) await cluster.create(documentOf(name, { oci }));
  await install("stored", copier(namespace));
  await cluster.create(parent(namespace, "a"));

  assert.match((await becomes("changed", "DigestMismatch")).message, "the layer should have digest");
  assert.match((await becomes("unsigned", "Untrusted")).message, "is not signed");
  assert.match((await becomes("wrong-key", "Untrusted")).message, "not with a trusted key");
  assert.match((await becomes("stored", "Untrusted")).message, "a ConfigMap bears no signature");
  assert.is(await cluster.get(childOf(namespace, "a")), undefined);
  await trusted.sign(pins.unsigned);
  await copied(namespace, "a", "first");
});

test("upgrades under load lose no change, recreate no child and disturb no other plugin", async () => {
  const [namespace, calm] = [await cluster.namespace(), await cluster.namespace()];
  const names = Array.from({ length: 20 }, (_, i) => `p${i}`);
  await Promise.all([
    start(),
    install("busy", copier(namespace, { finalizer: FINALIZER })),
    install("calm", copier(calm)),
  ]);
  await Promise.all(
    [parent(calm, "a"), ...names.map((name) => parent(namespace, name))].map((object) => cluster.apply(object)),
  );
  const before = await Promise.all(names.map((name) => copied(namespace, name, "first")));
  await copied(calm, "a", "first");
  const since = await cluster.auditMark();

  let round = 0;
  const change = () => (
    round++,
    Promise.all(names.map((name) => cluster.apply(parent(namespace, name, `round ${round}`))))
  );
  for (const version of ["2", "3", "4"]) {
    const module = copier(namespace, { finalizer: FINALIZER, version });
    await Promise.all([change(), store("busy", gzipSync(module))]);
    await until(
      "the upgrade is in",
      async () => (await change(), (await readyCondition(cluster, "busy")).digest === digestOf(module)),
    );
  }
  const after = await Promise.all(names.map((name) => copied(namespace, name, `round ${round}`, "4")));
  assert.equal(
    after.map(({ metadata }) => metadata.uid),
    before.map(({ metadata }) => metadata.uid),
  );
  const unexpected = (await cluster.writes({ since })).filter(
    (write) =>
      !["busy", "reconcilium.last-good.busy", "reconcilium.holds.busy"].includes(write.name) &&
      !(write.namespace === namespace && write.verb === "patch" && write.name.endsWith("-copy")),
  );
  assert.equal(unexpected, []);
  assert.is(
    host.logs.filter(({ plugin, message }) => plugin === "calm" && /installed|upgraded/.test(message)).length,
    1,
  );
});

test("a bad upgrade leaves the last good version running, and suspension stops it but keeps its finalizers", async () => {
  const namespace = await cluster.namespace();
  const module = copier(namespace, { finalizer: FINALIZER, config: { properties: { size: { type: "integer" } } } });
  await Promise.all([start(), install("kept", module), cluster.create(parent(namespace, "a"))]);
  await becomes("kept", "Running");

  await install("kept", module, { config: { size: "big" } });
  const refused = await becomes("kept", "InvalidConfig");
  assert.match(refused.message, /spec.config.size: must be integer; the last good version/);
  assert.equal([refused.status, refused.digest], ["False", digestOf(module)]);
  assert.match((await host.get("/metrics")).text, 'reconcilium_plugin_ready{plugin="kept"} 0');
  await cluster.apply(parent(namespace, "a", "second"));
  await copied(namespace, "a", "second");

  await install("kept", module, { suspend: true, limits: { time: "soon" } });
  assert.is((await becomes("kept", "InvalidSpec")).digest, undefined);
  await install("kept", module, { suspend: true });
  assert.is((await becomes("kept", "Suspended")).digest, undefined);
  await cluster.apply(parent(namespace, "a", "third"));
  await install("rival", module);
  assert.match((await becomes("rival", "InstallRefused")).message, `plugin "kept" has the finalizer ${FINALIZER}`);
  await cluster.delete(pluginRef("rival"));
  await host.logged(/plugin removed.*rival/);
  assert.equal(
    [(await cluster.get(childOf(namespace, "a"))).data.value, await finalizersOf(namespace, "a")],
    ["second", [FINALIZER]],
  );
  await install("kept", module);
  await copied(namespace, "a", "third");
});

test("a Plugin that waits for a right, a kind or a listener says which", async () => {
  const absent = { reconcilers: [{ name: "main", for: { apiVersion: "absent.example/v1", kind: "Thing" } }] };
  await install("powerless", copier("default"), { serviceAccount: { namespace: "default", name: "nobody" } });
  await install("early", obedient(absent));
  const admission = [{ name: "check", type: "validate", for: CONFIG_MAPS }];
  await install("hooked", obedient({ admission }), { admission: {} });
  await start();
  assert.match((await becomes("hooked", "InstallRefused")).message, "--webhook-listen");
  assert.match((await becomes("powerless", "Forbidden")).message, "default/nobody may not list configmaps");
  assert.match((await becomes("early", "NotServed")).message, "Thing");
  assert.match((await host.get("/readyz")).text, "early: NotServed");
});

test("removal releases finalizers and keeps children, also while the host is down; a restart does not", async () => {
  const spaces = {
    live: await cluster.namespace(),
    missed: await cluster.namespace(),
    broken: await cluster.namespace(),
  };
  await start();
  for (const [name, namespace] of Object.entries(spaces)) {
    await Promise.all([
      install(name, copier(namespace, { finalizer: `example.com/${name}` })),
      cluster.create(parent(namespace, "a")),
    ]);
    await copied(namespace, "a", "first");
  }
  const released = (name) =>
    until(`${name} is released`, async () => (await finalizersOf(spaces[name], "a")).length === 0);
  await cluster.delete(pluginRef("live"));
  await released("live");

  await host.kill();
  await Promise.all([cluster.delete(pluginRef("missed")), store("broken", "no module")]);
  await start();
  await released("missed");
  await until(
    "its record is gone",
    async () => !(await cluster.get({ ...CONFIG_MAPS, namespace: "default", name: "reconcilium-missed" })),
  );
  await becomes("broken", "InvalidModule");
  assert.equal(await finalizersOf(spaces.broken, "a"), ["example.com/broken"]);
  for (const namespace of Object.values(spaces)) assert.ok(await cluster.get(childOf(namespace, "a")));
});

test("only the replica that leads writes status", async () => {
  const args = ["--leader-elect"];
  const leader = await start({ args });
  await install("led", copier("default"));
  await becomes("led", "Running");
  const standby = await start({ kubeconfig: cluster.kubeconfigFor("admin"), args });
  try {
    const since = await cluster.auditMark();
    await install("led", copier("default"), { suspend: true });
    await Promise.all([becomes("led", "Suspended"), standby.logged(/plugin suspended/)]);
    assert.equal(
      (await cluster.writes({ since, user: "admin" })).filter(({ subresource }) => subresource),
      [],
    );
  } finally {
    await leader.stop();
  }
  await install("led", copier("default"));
  await becomes("led", "Running");
});

test("files and their modules reload; a bad edit changes nothing; a plugin that left them is removed", async () => {
  const [one, two, folder] = [await cluster.namespace(), await cluster.namespace(), scratchFolder()];
  const plugin = (name, namespace, version) => ({
    name,
    module: copier(namespace, { finalizer: `example.com/${name}`, version }),
  });
  const file = writePlugins([plugin("one", one)], folder);
  await Promise.all([start({ files: [file] }), cluster.create(parent(one, "a")), cluster.create(parent(two, "a"))]);
  await copied(one, "a", "first");
  fs.writeFileSync(`${folder}/one.wasm`, plugin("one", one, "2").module);
  await copied(one, "a", "first", "2");

  fs.writeFileSync(file, "");
  await host.logged(/reload refused.*is empty/);
  fs.writeFileSync(`${folder}/one.wasm`, "no module");
  await host.logged(/upgrade refused/);
  await cluster.apply(parent(one, "a", "second"));
  await copied(one, "a", "second", "2");

  writePlugins([plugin("two", two)], folder);
  await copied(two, "a", "first");
  await until("one is released", async () => (await finalizersOf(one, "a")).length === 0);
  assert.is(await host.stop(), 0);
  writePlugins([], folder);
  await start({ files: [file] });
  await until("two is released", async () => (await finalizersOf(two, "a")).length === 0);
});

holds(test);
lastGood(test);
steadiness(test);

test.run();
