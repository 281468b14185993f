// The host over many changes, and when the cluster lets it down. These need the Plugin CRD to be installed.
import * as assert from "uvu/assert";
import { launchReconcilium } from "../support/host.js";
import { startProxy } from "../support/proxy.js";
import { until } from "../support/until.js";
import { pluginRef } from "./kubectl.js";
import { CONFIG_MAPS, copier, obedient, parent } from "./modules.js";
import { cluster, copied, FINALIZER, finalizersOf, host, install, start } from "./operator.js";
import { saved } from "./registry.js";

const BATCH = 25;
const crd = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  name: "plugins.reconcilium.dev",
};

export function steadiness(test) {
  test("200 installs and removals leave watches and memory flat", async () => {
    const proxy = await startProxy(cluster);
    const probe = `process.on("SIGUSR2", () => { gc(); gc(); console.error(JSON.stringify(process.memoryUsage())); });`;
    const measure = async () => {
      const count = () => host.logs.filter(({ heapUsed }) => heapUsed);
      const seen = count().length;
      host.signal("SIGUSR2");
      const { heapUsed, external } = await until("the host is measured", () => count()[seen]);
      return heapUsed + external;
    };
    const namespace = await cluster.namespace();
    await cluster.create(parent(namespace, "a"));
    let serial = 0;
    const installOne = async () => {
      const name = `cycle-${serial++}`;
      // Ballast, so that a module that is kept shows.
      const description = "x".repeat(30_000);
      const reconcilers = [
        { name: "main", for: { ...CONFIG_MAPS, namespace, labelSelector: name }, finalizer: `example.com/${name}` },
      ];
      await install(name, obedient({ reconcilers, description }));
    };
    const cycles = async (count) => {
      for (let done = 0; done < count; done += BATCH) {
        await Promise.all(Array.from({ length: BATCH }, installOne));
        await until("all run", async () => (await host.get("/readyz")).text.split(": Running:").length > BATCH);
        await cluster.request("DELETE", "/apis/reconcilium.dev/v1alpha1/plugins");
        await until("all are removed", () => host.stderr.split("plugin removed").length > serial);
      }
      await until("their watches have ended", () => proxy.watches({ resource: "configmaps" }).length === 0);
      return { bytes: await measure(), watches: proxy.watches({}).length };
    };
    try {
      await start({ kubeconfig: proxy.kubeconfig, nodeArgs: ["--expose-gc", "--require", saved("probe.cjs", probe)] });
      const [warm, after] = [await cycles(BATCH), await cycles(200)];
      assert.is(after.watches, warm.watches);
      assert.ok(after.bytes - warm.bytes < 3e6, `memory grew from ${warm.bytes} to ${after.bytes} bytes`);
      assert.not.match((await host.get("/metrics")).text, "cycle-");
    } finally {
      await proxy.stop();
    }
  });

  test("Plugins that stop being served are not taken for removed", async () => {
    const namespace = await cluster.namespace();
    await Promise.all([
      start(),
      install("kept", copier(namespace, { finalizer: FINALIZER })),
      cluster.create(parent(namespace, "a")),
    ]);
    await copied(namespace, "a", "first");
    const serve = (value) =>
      cluster.patch(crd, [{ op: "replace", path: "/spec/versions/0/served", value }], { type: "json" });
    await serve(false);
    await host.logged(/does not serve Plugin/);
    await cluster.apply(parent(namespace, "a", "second"));
    await copied(namespace, "a", "second");
    assert.equal(await finalizersOf(namespace, "a"), [FINALIZER]);
    await serve(true);
    await until(
      "the Plugin is deleted",
      async () => (await cluster.get(pluginRef("kept"))) && (await cluster.delete(pluginRef("kept")), true),
    );
    await until("it is released", async () => (await finalizersOf(namespace, "a")).length === 0);
  });

  test("SIGTERM ends a host whose server does not answer, at start or later", async () => {
    const proxy = await startProxy(cluster);
    try {
      await install("stuck", copier("default", { finalizer: FINALIZER }));
      await start({ kubeconfig: proxy.kubeconfig });
      // The host may be listing Plugins again just now, and must get through to hear of the delete.
      const held = proxy.hold(({ resource }) => resource !== "plugins");
      await cluster.delete(pluginRef("stuck"));
      await until("the removal hangs", () => held.hits.some(({ name }) => name === "reconcilium-stuck"));
      assert.is(await host.stop(), 0);
      assert.match(host.stderr, "giving up on the requests in flight");

      const starting = launchReconcilium(["run", "--kubeconfig", proxy.kubeconfig, "--listen", "127.0.0.1:0"]);
      await until("the start hangs", () => held.hits.some(({ url }) => url.startsWith("/version")));
      starting.child.kill("SIGTERM");
      assert.is((await starting.exited).code, 0);
    } finally {
      await proxy.stop();
    }
  });
}
