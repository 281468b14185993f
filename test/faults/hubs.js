// manifest-work as an operator installs it, with the printed rights, while its hub is restored and then swapped.
import * as assert from "uvu/assert";
import { parse } from "yaml";
import { pluginRef, readyCondition } from "../catalog/kubectl.js";
import { CLUSTER_NAME, MANIFEST_WORK, manifestWork, statusOf } from "../plugins/support/ocm.js";
import { startCluster } from "../support/cluster.js";
import { pluginDocument, reconcilium } from "../support/host.js";
import { grantAtHome } from "../support/rights.js";
import { until } from "../support/until.js";
import { HubAddress } from "./hub-address.js";
import { CONFIG_MAP } from "./objects.js";
import { removeAll } from "./states.js";

const inShop = (kind, rest) => ({ apiVersion: "v1", kind, metadata: { namespace: "shop", name: "data" }, ...rest });
const SHOP = [
  { apiVersion: "v1", kind: "Namespace", metadata: { name: "shop" } },
  inShop("PersistentVolumeClaim", {
    spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } },
  }),
  inShop("Secret", { stringData: { password: "hunter2" } }),
];

async function revisionOf(cluster) {
  return Number((await cluster.request("GET", "/api/v1/namespaces?limit=1")).body.metadata.resourceVersion);
}

export default (test) => {
  test("a hub that is restored or swapped under a running host costs nothing until that is approved", async (site) => {
    const { cluster, later } = site;
    const [namespace, proxy, hub] = await Promise.all([cluster.namespace(), site.proxy(), startCluster()]);
    later(() => hub.stop());
    later(() => removeAll(cluster, MANIFEST_WORK));
    const plugin = {
      name: "works",
      source: { bundled: "manifest-work" },
      serviceAccount: { namespace, name: "works" },
      config: { clusterName: CLUSTER_NAME },
      clusters: ["hub"],
    };
    const address = new HubAddress(proxy, [plugin]);
    await Promise.all([address.prepare(cluster), cluster.installCrds([parse((await reconcilium(["crd"])).stdout)])]);
    const [kubeconfig] = await Promise.all([grantAtHome(cluster, namespace, [plugin]), address.prepare(hub)]);
    address.leadTo(hub);
    await cluster.apply(pluginDocument(plugin));
    later(() => cluster.delete(pluginRef("works")));
    const args = ["--namespace", namespace, "--cluster", `hub=${address.kubeconfig}`];
    await site.host({ kubeconfig: proxy.via(kubeconfig), args });

    const settings = (name) => ({ ...CONFIG_MAP, metadata: { namespace, name } });
    const put = async (on, name, manifests) => statusOf(hub, await on.apply(manifestWork(name, manifests)));
    const approve = (...flags) => reconcilium(["approve", "works", "--kubeconfig", cluster.kubeconfig, ...flags]);
    const holds = async (...names) => {
      const count = async () => (await cluster.get(pluginRef("works"))).status.held?.deletions;
      await until(`${names.length} deletes are held`, async () => (await count()) === names.length);
      const { held } = JSON.parse((await approve("-o", "json")).stdout);
      assert.equal(held.map(({ target }) => `${target.kind} ${target.name}`).sort(), names);
      assert.equal(proxy.requests({ verb: "delete" }), []);
    };
    const shop = ["Namespace shop", "PersistentVolumeClaim data", "Secret data"];

    await put(hub, "app", [settings("first")]);
    const snapshot = hub.plane.snapshot();
    await put(hub, "app", [settings("first"), settings("second")]);
    await put(hub, "shop", SHOP);
    await hub.plane.restore(snapshot);
    await holds("ConfigMap second", ...shop);
    await put(hub, "app", [settings("first"), settings("second")]);
    await put(hub, "shop", SHOP);
    await until("the hold has ended by itself", async () => (await readyCondition(cluster, "works")).status === "True");

    // The other hub's work is older than what the host has seen, and its etcd is further on, so a watch could resume.
    const other = await cluster.apply(manifestWork("app", [settings("first"), settings("other")]));
    const overtake = async (behind, ahead) => {
      const goal = await revisionOf(ahead);
      for (let at = await revisionOf(behind); at <= goal + 10; at++) await behind.namespace("padding", { at: `${at}` });
    };
    await overtake(hub, cluster);
    await put(hub, "app", [settings("first"), { ...settings("second"), data: { edited: "true" } }]);
    await overtake(cluster, hub);
    address.leadTo(cluster);
    await statusOf(cluster, other);
    await holds("ConfigMap second", ...shop);

    assert.is((await approve("--yes")).code, 0);
    const isGoing = async (object) => await cluster.get(object).then((it) => !it || it.metadata.deletionTimestamp);
    for (const object of [settings("second"), ...SHOP]) await until(`the ${object.kind} goes`, () => isGoing(object));
    assert.ok(await cluster.get(settings("first")));
  });
};
