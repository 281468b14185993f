// The inspector as it is reached in a cluster: through a forwarded port, on one replica of several.
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import { pipeline } from "node:stream";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { withManifest } from "#host/catalog/manifest.js";
import { shardOf } from "#host/operate/election/shards.js";
import { startCluster } from "../support/cluster.js";
import { launch, pluginDocument, reconcilium, startHost } from "../support/host.js";
import { until } from "../support/until.js";
import { scripted } from "../support/wat.js";
import { startBrowser } from "./browser.js";
import { object } from "./traces.js";

const reconcilers = [{ name: "main", for: { apiVersion: "v1", kind: "ConfigMap", namespace: "default" } }];
const module = withManifest(scripted({}), { abi: 1, name: "idle", version: "1.0.0", reconcilers });
const NAMES = [0, 1].map((shard) => [..."abcdefgh"].find((name) => shardOf(`idle/main/default/${name}`, 2) === shard));

let cluster, browser;
const closers = [];

test.before(async () => {
  [cluster, browser] = await Promise.all([startCluster(), startBrowser()]);
  for (const name of NAMES) await cluster.create(object(name));
});
test.after.each(() => Promise.all(closers.splice(0).map((close) => close())));
test.after(async () => {
  await browser?.close();
  await cluster?.stop();
});

/** Does what `kubectl port-forward` does: relays TCP from another port. Gives the address that a user would open. */
async function forward(address) {
  const url = new URL(address);
  const port = Number(url.port);
  const server = net.createServer((socket) => pipeline(socket, net.connect(port, "127.0.0.1"), socket, () => {}));
  await once(server.listen(0, "127.0.0.1"), "listening");
  closers.push(() => void server.close());
  url.host = `localhost:${server.address().port}`;
  return url.href;
}

async function startReplica(...args) {
  const plugins = args.includes("resources") ? undefined : [{ name: "idle", module }];
  const host = await startHost({ kubeconfig: cluster.kubeconfig, plugins, args: ["--inspect", "0", ...args] });
  closers.push(() => host.stop());
  const url = await forward((await host.logged(/"message":"inspector"/)).url);
  const why = (name) => reconcilium(["why", `configmap/${name}`, "-n", "default", "--inspector", url]);
  async function open(name) {
    const page = await browser.open(`${url}&kind=ConfigMap&namespace=default&name=${name}`);
    closers.push(() => page.close());
    return page;
  }
  return { host, url, why, open, identity: (await host.logged(/standing by/)).identity };
}

test("through a forwarded port the leader shows an object and its recording, and a standby names the leader", async () => {
  const leader = await startReplica("--leader-elect");
  const page = await leader.open(NAMES[0]);
  const button = page.getByRole("button", { name: "Download recording" }).first();
  const [download] = await Promise.all([page.waitForEvent("download"), button.click()]);
  assert.is(JSON.parse(fs.readFileSync(await download.path(), "utf8")).object.name, NAMES[0]);
  assert.match(await page.locator(".bar").innerText(), `replica ${leader.identity}`);
  assert.equal(page.problems, []);

  const standby = await startReplica("--leader-elect");
  const advice = `This replica is on standby. Ask the leader, ${leader.identity}.`;
  await (await standby.open(NAMES[0])).getByText(advice).waitFor();
  const { code, stderr } = await standby.why(NAMES[0]);
  assert.equal([code, stderr.includes(advice)], [1, true]);
});

test("with two shards, a replica names the other for an object that it never had, or has handed over", async () => {
  const flags = ["--shards", "2", "--leader-elect-name", "sharded"];
  const first = await startReplica(...flags);
  for (const name of NAMES)
    await until(`the first replica has ${name}`, async () => (await first.why(name)).code === 0);
  const second = await startReplica(...flags);
  const { message } = await second.host.logged(/took shards/);
  const [kept, moved] = message.endsWith("1") ? NAMES : NAMES.toReversed();

  await (await second.open(moved)).getByText("In sync").waitFor();
  await (await second.open(kept)).getByText(`is reconciled by replica ${first.identity}`).waitFor();
  const outdated = await first.open(moved);
  await outdated.getByText(`its shard is now held by replica ${second.identity}`).waitFor();
  assert.match(await outdated.locator(".role").innerText(), "Moved");
  assert.is(await outdated.locator(".tally").innerText(), "1 object");
});

test("the leader and a standby both list a Plugin's held upgrade, and the page's command approves it", async () => {
  await cluster.installCrds([parse((await reconcilium(["crd"])).stdout)]);
  const janitor = (kind) =>
    pluginDocument({
      name: "janitor",
      serviceAccount: { namespace: "default", name: "janitor" },
      source: { bundled: "janitor" },
      config: { kinds: [{ apiVersion: "v1", kind }] },
    });
  await cluster.create({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind: "ClusterRoleBinding",
    metadata: { name: "janitor" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", namespace: "default", name: "janitor" }],
  });
  await cluster.apply(janitor("Secret"));
  const old = object("old", { metadata: { name: "old", labels: { "reconcilium.dev/ttl": "1s" } } });
  const { metadata } = await cluster.create(old);
  const flags = ["--leader-elect", "--leader-elect-name", "resources"];
  const replicas = [await startReplica(...flags), await startReplica(...flags)];
  await until("it has expired", () => Date.now() > Date.parse(metadata.creationTimestamp) + 2_000);
  await cluster.apply(janitor("ConfigMap"));

  let command;
  for (const { url } of replicas) {
    const page = await browser.open(url);
    closers.push(() => page.close());
    await page.locator(".held-list").getByText("default/old").waitFor();
    command = await page.getByText("kubectl annotate").innerText();
  }
  const args = [...command.split(" ").slice(1), "--kubeconfig", cluster.kubeconfig];
  assert.is((await launch(cluster.plane.binaries.kubectl, args).exited).code, 0);
  await until("it is deleted", async () => !(await cluster.get(old)));
});

test.run();
