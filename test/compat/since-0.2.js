// What hosts have stored since 0.2. These tests run in the middle of upgrade.real.test.js, on its cluster and host.
import { createHash, X509Certificate } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import tls from "node:tls";
import * as assert from "uvu/assert";
import { scratchFolder } from "../support/host.js";
import { until } from "../support/until.js";
import { restoreObjects } from "./etcd.js";
import { configMap, deployment, gizmo, plugin, secret, widget } from "./installation.js";
import { HOST_ACCOUNT, startFileHost, untilReason } from "./installation.js";

const decoded = (base64) => Buffer.from(base64, "base64").toString();

/** Puts the file where 0.2 would have, which depends on the path of the -f file and on the server's address. */
function restoreFileStore(file, cache, server) {
  const hash = (text) => createHash("sha256").update(text).digest("hex").slice(-12);
  const id = `files-${hash(path.join(cache, "plugins.yaml"))}/${hash(`${server} files`)}/downscaler.json`;
  const target = path.join(cache, "last-good", id);
  fs.mkdirSync(path.dirname(target), { recursive: true });
  fs.writeFileSync(target, JSON.stringify({ ...JSON.parse(fs.readFileSync(file, "utf8")), id }), { mode: 0o600 });
}

const untilHooksAnswer = (cluster) =>
  until("the hook denies a write", () =>
    cluster.patch(widget("a"), { spec: { colour: "black" } }).then(
      () => false,
      ({ message }) => message.includes("black is out of stock"),
    ),
  );

export function addTestsSince02(test, { folder, objects, restart, running }) {
  const saved = ({ kind, metadata: { namespace, name } }) =>
    objects.find((it) => it.kind === kind && it.metadata.namespace === namespace && it.metadata.name === name);

  test("generated values are as they were", async () => {
    const login = secret("shop", "a-login");
    assert.equal((await running().cluster.get(login)).data, saved(login).data);
  });

  test("the module's hooks and conversion are served", async () => {
    const { cluster } = running();
    await untilHooksAnswer(cluster);
    assert.equal((await cluster.get(gizmo("v2"))).spec, { replicas: 4 });
  });

  test("a held delete stays held until it is approved", async () => {
    const { cluster } = running();
    const expired = () => cluster.list({ ...configMap(), namespace: "ops", labelSelector: "reconcilium.dev/ttl" });
    const { held } = await untilReason(cluster, "janitor", "DeletionsHeld");
    assert.is(held.deletions, saved(plugin("janitor")).status.held.deletions);
    assert.is((await expired()).length, held.deletions);
    await cluster.patch(plugin("janitor"), { metadata: { annotations: { "reconcilium.dev/approve": held.token } } });
    await until("it has gone", async () => (await expired()).length === 0);
  });

  test("a last good version runs, and today's mirror takes its copies over without a write", async () => {
    const { cluster } = running();
    const copy = configMap("shop", "bundle");
    async function edit(ca) {
      await cluster.patch(configMap("shared", "bundle"), { data: { ca } });
      for (const each of [copy, configMap("elsewhere", "bundle")]) {
        await until("the copy follows", async () => (await cluster.get(each)).data.ca === ca);
      }
    }
    const { digest } = await untilReason(cluster, "mirror", "InvalidConfig");
    assert.is(digest, saved(plugin("mirror")).status.lastGood.digest);
    await edit("two");

    const since = await cluster.auditMark();
    await cluster.patch(plugin("mirror"), { spec: { config: { typo: null } } });
    await untilReason(cluster, "mirror", "Running");
    await edit("three");
    const writes = await cluster.writes({ since, user: "system:serviceaccount:ops:mirror" });
    assert.equal(writes.map(({ namespace, name }) => `${namespace}/${name}`).sort(), [
      "elsewhere/bundle",
      "shop/bundle",
    ]);
  });

  test("under -f, the last good version on the disk runs in place of a broken file", async () => {
    const { cluster } = running();
    const cache = scratchFolder();
    fs.writeFileSync(path.join(cache, "plugins.yaml"), "kind: [");
    restoreFileStore(path.join(folder, "last-good.json"), cache, cluster.server);
    const host = await startFileHost(cluster, cache);
    try {
      assert.is((await cluster.get(deployment("night"))).spec.replicas, 0);
      await cluster.patch(deployment("night"), { metadata: { labels: { "reconcilium.dev/downscale": null } } });
      await until("the workload wakes", async () => (await cluster.get(deployment("night"))).spec.replicas === 3);
    } finally {
      await host.kill();
    }
  });

  test("nine months after it was made, the stored certificate is served, and its rotation begins", async () => {
    const { cluster, webhookPort } = running();
    const stored = saved(secret(HOST_ACCOUNT.namespace, "reconcilium-webhooks"));
    const [ca, cert] = ["ca.crt", "tls.crt"].map((key) => decoded(stored.data[key]));
    const then = Date.parse(stored.metadata.creationTimestamp) + 270 * 86_400_000;
    const clock = `const { now } = Date; Date.now = () => now() + ${then - Date.now()};`;
    const nodeArgs = [`--import=data:text/javascript,${encodeURIComponent(clock)}`];
    await restart({ nodeArgs }, () => restoreObjects(cluster, [stored]));

    // By the real clock it may have run out.
    const socket = tls.connect({ host: "127.0.0.1", port: webhookPort, rejectUnauthorized: false });
    await once(socket, "secureConnect");
    assert.is(socket.getPeerX509Certificate().fingerprint256, new X509Certificate(cert).fingerprint256);
    socket.destroy();
    await until("the old CA and a new one are registered", async () => {
      const next = decoded((await cluster.get(stored)).data["next.ca.crt"]);
      const [{ webhooks }] = await cluster.list(objects.find(({ kind }) => kind === "ValidatingWebhookConfiguration"));
      return [ca, next].every((each) => decoded(webhooks[0].clientConfig.caBundle).includes(each.trim()));
    });
    await restart({}, () => cluster.delete(stored));
    await untilHooksAnswer(cluster);
  });
}
