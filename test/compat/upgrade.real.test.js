// Today's host takes over a cluster that an earlier release left, under that release's CRD and RBAC.
import fs from "node:fs";
import path from "node:path";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { startCluster } from "../support/cluster.js";
import { freePort } from "../support/free-port.js";
import { until } from "../support/until.js";
import { restoreObjects } from "./etcd.js";
import * as sample from "./installation.js";
import { addTestsSince02 } from "./since-0.2.js";
import { metricsOf, routesOf } from "./surface.js";

const { configMap, deployment, gadget, plugin, widget, HOST_ACCOUNT, RELEASES } = sample;
const HOST_USER = `system:serviceaccount:${HOST_ACCOUNT.namespace}:${HOST_ACCOUNT.name}`;

// A host renews its webhooks' credentials, and the stored certificate runs out a year after its release.
const isRegistration = ({ name, code, as }) =>
  ["reconcilium-webhooks", `reconcilium.${HOST_ACCOUNT.namespace}`, "gizmos.compat.example.com"].includes(name) &&
  code !== 403 &&
  as === undefined;

for (const version of fs.readdirSync(RELEASES)) {
  const test = suite(`after ${version}`);
  const folder = path.join(RELEASES, version);
  const [objects, surface] = ["objects.json", "surface.json"].map((name) =>
    JSON.parse(fs.readFileSync(path.join(folder, name), "utf8")),
  );
  const isSince02 = version !== "0.1.0";
  let cluster, host, webhookPort;
  const start = async (options) => (host = await sample.startInstalledHost(cluster, { webhookPort, ...options }));

  const dataOf = async (name, namespace = "shop") => (await cluster.get(configMap(namespace, name))).data;
  const gone = (ref) => until(`${ref.kind} ${ref.metadata.name} is gone`, async () => !(await cluster.get(ref)));

  test.before(async () => {
    cluster = await startCluster({ audit: true });
    if (isSince02) webhookPort = await freePort();
    await sample.installCrds(cluster, folder);
    const moved = JSON.stringify(objects).replaceAll(/(?<=https:\/\/127\.0\.0\.1:)\d+/g, webhookPort);
    await restoreObjects(cluster, JSON.parse(moved));
    await sample.installRolesAndModule(cluster, folder);
  });
  test.after(async () => {
    await host?.kill();
    await cluster?.stop();
  });

  /** Starts a host, and gives what it has written once it has settled, but for the Plugins' status and its webhooks. */
  async function writesOfAStart() {
    const since = await cluster.auditMark();
    await sample.untilSettled(await start());
    const writes = await cluster.writes({ since, user: HOST_USER });
    const isStatus = ({ resource, subresource }) => `${resource}/${subresource}` === "plugins/status";
    return writes.filter((write) => !isStatus(write) && !isRegistration(write));
  }

  test("it takes the Lease, reconciles every object, and writes only its own records", async () => {
    const isRecord = ({ resource, namespace }) => resource === "configmaps" && namespace === HOST_ACCOUNT.namespace;
    assert.equal(
      (await writesOfAStart()).filter((write) => !isRecord(write) || write.code === 403),
      [],
    );

    const saved = objects.find(({ kind }) => kind === "Lease");
    const lease = await cluster.get(saved);
    assert.is(lease.metadata.uid, saved.metadata.uid);
    assert.is.not(lease.spec.holderIdentity, saved.spec.holderIdentity);
    for (const name of ["sample", "reloader"]) {
      await sample.untilReason(cluster, name, "Running");
      assert.is(await host.metric("reconcilium_plugin_ready", { plugin: name }), 1);
    }
  });

  test("at its next start it writes no record either", async () => {
    await host.stop();
    assert.equal(await writesOfAStart(), []);
  });

  test("an edit reaches the children, patches and status, under the same field managers", async () => {
    const since = await cluster.auditMark();
    await cluster.patch(widget("a"), { spec: { colour: "pink" } });
    await until("the edit is seen", async () => (await cluster.get(widget("a"))).status.colour === "pink");
    await sample.untilSettled(host);
    assert.is((await dataOf("a-plain")).colour, "pink");
    assert.equal(await dataOf("a-far", "elsewhere"), { colour: "pink" });
    assert.equal(await dataOf("a-found"), { colour: "pink", note: "kept" });
    assert.equal(await dataOf("a-once"), { colour: "green" });
    assert.equal(await dataOf("index"), { a: "pink", b: "blue", note: "kept" });
    assert.ok((await cluster.writeCount({ since, user: HOST_USER })) > 0, "the audit log does not show the host");

    const identity = ({ metadata: { name, uid, ownerReferences, finalizers, managedFields = [] } }) => {
      const managers = [...new Set(managedFields.map(({ manager }) => manager))].sort();
      return { name, uid, ownerReferences, finalizers, managers };
    };
    const isHosts = ({ kind, metadata }) => kind === "Plugin" || metadata.namespace === HOST_ACCOUNT.namespace;
    for (const saved of objects.filter((object) => !isHosts(object))) {
      assert.equal(identity(await cluster.get(saved)), identity(saved));
    }
  });

  if (isSince02) {
    const restart = async (options, meanwhile) => {
      await host.stop();
      await meanwhile();
      await start(options);
      await sample.untilSettled(host);
    };
    addTestsSince02(test, { folder, objects, restart, running: () => ({ cluster, host, webhookPort }) });
  }

  test("reloader still rolls a workload whose ConfigMap changes", async () => {
    const template = async () => JSON.stringify((await cluster.get(deployment("web"))).spec.template);
    const before = await template();
    await cluster.patch(configMap("shop", "settings"), { data: { level: "debug" } });
    await until("the template changes", async () => (await template()) !== before);
  });

  test("the routes, the metrics and their labels are all there", async () => {
    const routes = await routesOf(host, await sample.latestCall(host));
    await sample.provokeFailures(cluster, host);
    const today = [...routes, ...(await metricsOf(host))];
    assert.equal(
      [...surface.routes, ...surface.metrics].filter((name) => !today.includes(name)),
      [],
    );
  });

  test("a deleted owner's children end as their marks say, and its finalizer comes off", async () => {
    await cluster.delete(widget("b"));
    for (const ref of [widget("b"), configMap("shop", "b-plain"), configMap("elsewhere", "b-far"), gadget("b")]) {
      await gone(ref);
    }
    assert.equal(await dataOf("b-kept"), { colour: "blue" });
    assert.equal(await dataOf("common"), { colour: "white" });
  });

  test("the record releases the finalizers of a Plugin that was deleted while no host ran", async () => {
    await host.stop();
    const record = objects.find(({ metadata }) => metadata.name === "reconcilium-sample");
    await restoreObjects(cluster, [record]);
    await cluster.delete(plugin("sample"));
    assert.equal((await cluster.get(widget("a"))).metadata.finalizers, ["compat.example.com/cleanup"]);
    await start();
    await gone(record);
    assert.is((await cluster.get(widget("a"))).metadata.finalizers, undefined);
    assert.is((await dataOf("a-plain")).colour, "pink");
  });

  test.run();
}
