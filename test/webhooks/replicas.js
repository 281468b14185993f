// Real processes behind a Service, and a compiled module. Each test goes on from where the last one ended.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import tls from "node:tls";
import { fileURLToPath } from "node:url";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { buildPlugin } from "#host/author/build/build.js";
import { manifestOf, withManifest } from "#host/catalog/manifest.js";
import { kubectl, pluginRef, readyCondition } from "../catalog/kubectl.js";
import { pluginDocument, reconcilium, startHost } from "../support/host.js";
import { until } from "../support/until.js";
import { CONFIG_MAP } from "./definitions.js";
import { startService } from "./service.js";
import {
  cluster,
  grant,
  HOST_NAMESPACE,
  hurryRotation,
  MUTATING,
  refusalOf,
  registrations,
  steadily,
  twoVersionCrd,
} from "./setup.js";

export const test = suite("two replicas");

const SECRET = { apiVersion: "v1", kind: "Secret", namespace: HOST_NAMESPACE, name: "reconcilium-webhooks" };
const ACCOUNT = { namespace: HOST_NAMESPACE, name: "gadgets" };
const namespace = "gadgets";
const [V1, V2] = ["v1", "v2"].map((version) => ({ apiVersion: `hooks.example.com/${version}`, kind: "Gadget" }));
const gadget = (name, size, labels) => ({ ...V1, metadata: { namespace, name, labels }, spec: { size } });
const hosts = new Set();
let service, module, stream;

async function startReplica() {
  const webhooks = [
    "--webhook-listen",
    "127.0.0.1:0",
    "--webhook-service",
    `${HOST_NAMESPACE}/webhooks:${service.port}`,
  ];
  const args = ["--namespace", HOST_NAMESPACE, "--leader-elect", ...webhooks];
  const host = await startHost({ kubeconfig: cluster.kubeconfig, args, ready: false });
  hosts.add(host);
  await service.add(host);
  await until("the Service leads to it", () => service.leadsTo(host));
  return host;
}

async function stopReplica(host) {
  hosts.delete(host);
  assert.is(await host.stop(), 0);
  assert.equal(
    host.logs.filter(({ level }) => level === "error"),
    [],
  );
}

async function killAll() {
  await Promise.all([...hosts].map((host) => host.kill()));
  hosts.clear();
  // Or the next one would have to wait for it to run out.
  await cluster.delete({
    apiVersion: "coordination.k8s.io/v1",
    kind: "Lease",
    namespace: HOST_NAMESPACE,
    name: "reconcilium",
  });
}

async function install(stamp, changes) {
  const bytes = withManifest(module, { ...manifestOf(module), crds: [twoVersionCrd("Gadget")], ...changes });
  const binaryData = { module: Buffer.from(bytes).toString("base64") };
  await cluster.apply({ ...CONFIG_MAP, metadata: { namespace: HOST_NAMESPACE, name: stamp }, binaryData });
  const source = { configMap: { namespace: HOST_NAMESPACE, name: stamp, key: "module" } };
  await cluster.apply(
    pluginDocument({ name: "gadgets", source, serviceAccount: ACCOUNT, config: { stamp }, admission: {} }),
  );
  await until("the plugin is ready", async () => {
    const ready = await readyCondition(cluster, "gadgets");
    if (ready?.status !== "True") throw new Error(JSON.stringify(ready));
    return true;
  });
}

/** Passes through each of the three hooks. Two at a time, so that the API server opens several connections. */
async function createTwo(count) {
  const metadata = { namespace, name: `c${count}`, labels: { checked: "yes" } };
  const [stamped] = await Promise.all([
    cluster.create({ ...CONFIG_MAP, metadata }),
    cluster.create(gadget(`g${count}`, 1)),
  ]);
  return stamped.metadata.labels.stamp;
}

/** Connects as the API server would at this moment, and gives the fingerprint of the certificate that it accepted. */
async function handshake() {
  const [{ clientConfig }] = (await cluster.get({ ...MUTATING, name: `reconcilium.${HOST_NAMESPACE}` })).webhooks;
  const servername = `webhooks.${HOST_NAMESPACE}.svc`;
  const socket = tls.connect({ host: "127.0.0.1", port: service.port, servername, ca: atob(clientConfig.caBundle) });
  await once(socket, "secureConnect").finally(() => setImmediate(() => socket.destroy()));
  return socket.getPeerX509Certificate().fingerprint;
}

const isReconciled = (name, seen) =>
  until(`${name} is reconciled`, async () => (await cluster.get({ ...V2, namespace, name })).status.seen === seen);

test.before(async () => {
  const folder = fileURLToPath(new URL("plugin", import.meta.url));
  [service, { bytes: module }] = await Promise.all([startService(), buildPlugin(folder), cluster.namespace(namespace)]);
  await kubectl(cluster, ["apply", "-f", "-"], (await reconcilium(["crd"])).stdout);
  const spec = { type: "ExternalName", externalName: "127.0.0.1" };
  await cluster.create({
    apiVersion: "v1",
    kind: "Service",
    metadata: { namespace: HOST_NAMESPACE, name: "webhooks" },
    spec,
  });
  await grant(ACCOUNT, [
    { apiGroups: ["", "hooks.example.com", "apiextensions.k8s.io"], resources: ["*"], verbs: ["*"] },
  ]);
  await cluster.create({ ...CONFIG_MAP, metadata: { namespace, name: "limits" }, data: { most: "5" } });
  await Promise.all([startReplica(), startReplica()]);
  await install("one");
});
test.after(async () => {
  await stream?.stop();
  await killAll();
  service?.stop();
});

test("a validation sees the converted object, and reads another", async () => {
  assert.match(await refusalOf(cluster.create(gadget("large", 6))), "too many replicas");
  await cluster.create(gadget("small", 5, { reconciled: "yes" }));
  await isReconciled("small", 5);
});

test("a hook that runs out of time fails that request alone", async () => {
  const others = steadily((count) => cluster.create(gadget(`beside-${count}`, 1)));
  const failure = await refusalOf(cluster.create(gadget("spin", 1, { spin: "yes" })));
  await others.more();
  await others.stop();
  assert.match(failure, /plugin "gadgets" failed in hook "limit": the call timed out/);
  assert.equal(others.errors, []);
});

test("no request fails through a rotation and an upgrade", async () => {
  stream = steadily(createTwo);
  const handshakes = steadily(handshake);
  await handshakes.more();
  await cluster.delete(SECRET);
  await hurryRotation(SECRET, () => Promise.all([stream.more(), handshakes.more()]));
  await handshakes.stop();
  const served = new X509Certificate(atob((await cluster.get(SECRET)).data["tls.crt"])).fingerprint;
  assert.equal(handshakes.errors, []);
  assert.equal([...new Set(handshakes.results)].slice(1), [served]);

  const [stamp, limit] = manifestOf(module).admission;
  await install("two", { version: "2.0.0", admission: [stamp, { ...limit, operations: ["CREATE"] }] });
  await until("the new version answers", () => stream.results.includes("two"));
  await stream.more();
  await stream.stop();
  assert.equal(stream.errors, []);
  assert.equal([...new Set(stream.results)], ["one", "two"]);
});

test("no write fails or misses its hook while the replicas are replaced one by one, and their token is too", async () => {
  const { token } = (await cluster.get(SECRET)).data;
  const writers = ["a", "b", "c"].map((name) => steadily((count) => createTwo(`${name}${count}`)));
  const more = () => Promise.all(writers.map((writer) => writer.more()));
  const answered = (host) => host.metric("controller_runtime_webhook_requests_total", { code: "200" });
  try {
    const old = [...hosts];
    if (!(await old[0].metric("leader_election_master_status"))) old.reverse();
    // As the chart's Deployment does it: a new one must be ready before an old one is told to stop.
    for (const host of old) {
      await startReplica();
      await stopReplica(host);
      const total = async () => (await Promise.all([...hosts].map(answered))).reduce((sum, count) => sum + count);
      const before = await total();
      await more();
      assert.ok((await total()) > before);
    }
    await until(
      "the first token has gone",
      async () => !Object.values((await cluster.get(SECRET)).data).includes(token),
    );
    await more();
  } finally {
    await Promise.all(writers.map((writer) => writer.stop()));
  }
  assert.equal(
    writers.flatMap(({ errors }) => errors),
    [],
  );
  assert.equal([...new Set(writers.flatMap(({ results }) => results))], ["two"]);
});

test("the host starts from cold where its caches need its conversion", async () => {
  await killAll();
  // Any change to its spec makes the API server drop what it has converted.
  await cluster.patch(twoVersionCrd("Gadget"), { spec: { names: { shortNames: ["gd"] } } });
  assert.match(await refusalOf(cluster.get({ ...V2, namespace, name: "small" })), "conversion webhook");
  await startReplica();
  await until("a write passes", () => cluster.patch({ ...V1, namespace, name: "small" }, { spec: { size: 3 } }));
  await isReconciled("small", 3);
});

test("a write that comes just after twelve that make its hook loop passes, ahead of them", async () => {
  const [host] = hosts;
  let waiting = 12;
  // Dry runs, since the next test does not wait for them.
  const path = `/apis/${V1.apiVersion}/namespaces/${namespace}/gadgets?dryRun=All`;
  const body = gadget("spin", 1, { spin: "yes" });
  for (let count = 0; count < 12; count++)
    void refusalOf(cluster.request("POST", path, { body })).then(() => waiting--);
  await until(
    "they have arrived",
    async () => (await host.metric("controller_runtime_webhook_requests_in_flight")) > 9,
  );
  await cluster.create(gadget("innocent", 1));
  assert.ok(waiting > 3, "it waited for the others to run out of time");
});

test("removing the Plugin releases its finalizers, with no field lost, and leaves no registration", async () => {
  const { length: count } = await cluster.list(V1);
  assert.ok((await cluster.get({ ...V1, namespace, name: "small" })).metadata.finalizers);
  await cluster.delete(pluginRef("gadgets"));
  await until("no registration is left", async () => (await registrations()).length === 0);
  const left = await cluster.list(V1);
  const damaged = left.filter(({ metadata, spec }) => metadata.finalizers || !(spec.size > 0));
  assert.equal([damaged, left.length], [[], count], [...hosts][0].stderr.slice(-3000));
  await cluster.request("DELETE", `/apis/${V1.apiVersion}/namespaces/${namespace}/gadgets`);
});

test("a Plugin that went while the host was down is unregistered at its start, and its finalizers are released", async () => {
  await install("one");
  const kept = await cluster.create(gadget("kept", 2, { reconciled: "yes" }));
  await isReconciled("kept", 2);
  await killAll();
  await cluster.delete(pluginRef("gadgets"));
  assert.is((await registrations()).length, 3);
  await startReplica();
  await until("no registration is left", async () => (await registrations()).length === 0);
  // Its reconciler was for v2, which is not served any more.
  await until("its finalizer has gone", async () => !(await cluster.get(kept)).metadata.finalizers);
  assert.is((await cluster.get(kept)).spec.size, 2);
});
