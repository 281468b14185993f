// The store in the cluster, against the in-memory API server: what happens when it cannot hold a version.
import fs from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { silentLogger } from "#host/base/log.js";
import { ManualClock } from "#host/base/manual-clock.js";
import { digestOf } from "#host/catalog/digest.js";
import { ClusterStore } from "#host/catalog/last-good/cluster-store.js";
import { PluginClient } from "#host/catalog/plugin-client.js";
import { Cluster } from "#host/kube/cluster.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { pluginDocument } from "../support/host.js";
import { until } from "../support/until.js";
import { CONFIG_MAPS } from "./modules.js";
import { refused } from "./refused.js";

const SPEC = { name: "p", source: { bundled: "a" }, serviceAccount: { namespace: "default", name: "p" } };

function version(text, more) {
  const bytes = Buffer.from(text);
  return { spec: { ...SPEC, ...more }, digest: digestOf(bytes), module: { bytes } };
}

async function setUp(editStatusSchema = () => {}) {
  const crd = parse(fs.readFileSync(new URL("../../host/catalog/crd.yaml", import.meta.url), "utf8"));
  editStatusSchema(crd.spec.versions[0].schema.openAPIV3Schema.properties.status.properties);
  const [server, warnings] = [new MemoryApiServer(), []];
  server.create(crd);
  server.create(pluginDocument(SPEC));
  const transport = new FaultyTransport(server);
  const cluster = new Cluster("", transport, { clock: new ManualClock() });
  const plugins = new PluginClient(cluster, () => true, silentLogger);
  plugins.watch();
  await until("the Plugin is listed", () => plugins.get("p"));
  const log = { warn: (_message, { cause }) => warnings.push(cause) };
  return { server, transport, warnings, store: new ClusterStore({ cluster, namespace: "default" }, plugins, log) };
}

test("config comes back exactly, with nulls and long integers, and without the keys of an earlier one", async () => {
  const { store } = await setUp();
  const config = { none: null, long: 2n ** 62n + 1n };
  await store.write("p", version("one", { config: { earlier: true } }));
  await store.write("p", version("two", { config }));
  const { spec, module } = await store.read("p");
  assert.equal([spec.config, String(module.bytes)], [config, "two"]);
});

test("an older version does not come back where a newer one could not be stored", async () => {
  const { store, transport } = await setUp();
  await store.write("p", version("one"));
  transport.failing = [{ resource: "configmaps", code: 403, message: "exceeded quota", times: 1 }];
  assert.match((await store.write("p", version("two")).catch((error) => error)).message, "exceeded quota");
  await refused(() => store.read("p"), /does not match/);
  await store.write("p", version("two"));
  assert.is((await store.read("p")).digest, digestOf("two"));
});

test("a spec that is too large is not stored, and takes the older version with it", async () => {
  const { store, server, warnings } = await setUp();
  await store.write("p", version("one"));
  await store.write("p", version("two", { config: { text: "x".repeat(256 * 1024) } }));
  assert.equal(
    [await store.read("p"), server.list(CONFIG_MAPS), warnings],
    [undefined, [], ["its spec is over 256 KiB"]],
  );
});

test("a stored spec may not name a file, which would need no signature", async () => {
  const { store } = await setUp();
  await store.write("p", version("one", { source: { file: "a.wasm" } }));
  await refused(() => store.read("p"), /its source is a file/);
});

test.run();
