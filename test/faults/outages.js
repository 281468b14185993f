import * as assert from "uvu/assert";
import { childOf, copier, order, parent } from "../catalog/modules.js";
import { until } from "../support/until.js";
import { CONFIG_MAP } from "./objects.js";

const LONG = { timeoutMs: 150_000 };

export default (test) => {
  test("a child made just before a SIGKILL is pruned by the next host", async (site) => {
    const { cluster } = site;
    const [namespace, proxy] = [await cluster.namespace(), await site.proxy()];
    const ask = (...names) => {
      const children = names.map((name) => ({ object: { ...CONFIG_MAP, metadata: { name } } }));
      return cluster.apply({ ...parent(namespace, "p"), data: { orders: order({ children }) } });
    };
    const get = (name) => cluster.get({ ...CONFIG_MAP, namespace, name });
    const options = { kubeconfig: proxy.kubeconfig, plugins: [{ name: "copier", module: copier(namespace) }] };
    const doomed = await site.host(options);
    proxy.stall({ verb: "patch" });
    await ask("a", "b");
    const b = await until("both are made", async () => (await get("a")) && get("b"));
    await doomed.kill();
    proxy.reset();
    await ask("b");
    await site.host(options);
    await until("a is pruned", async () => !(await get("a")));
    assert.equal(await get("b"), b);
  });

  test("a host outlasts a restart of the API server and a restore of etcd, and deletes nothing", async (site) => {
    const { cluster } = site;
    const [namespace, proxy] = [await cluster.namespace(), await site.proxy()];
    const holds = (name, value) =>
      until(
        `${name}'s copy holds ${value}`,
        async () => (await cluster.get(childOf(namespace, name))).data.value === value,
        LONG,
      );
    for (const name of ["edited", "idle"]) await cluster.apply(parent(namespace, name));
    const snapshot = await cluster.plane.snapshot();
    const plugins = [{ name: "copier", module: copier(namespace, { finalizer: "example.com/tidy" }) }];
    await site.host({ kubeconfig: proxy.kubeconfig, plugins, args: ["--namespace", namespace] });
    await holds("idle", "first");
    for (let edit = 0; edit < 200; edit++) await cluster.apply(parent(namespace, "edited", String(edit)));
    await holds("edited", "199");

    const idle = await cluster.get(childOf(namespace, "idle"));
    await cluster.plane.restartApiServer();
    await cluster.apply(parent(namespace, "edited", "restarted"));
    await holds("edited", "restarted");
    assert.equal(await cluster.get(idle), idle);

    // The snapshot has no child, no finalizer and no record.
    await cluster.plane.restore(snapshot);
    await cluster.apply(parent(namespace, "edited", "restored"));
    await holds("edited", "restored");
    await holds("idle", "first");
    await until(
      "the record is back",
      () => cluster.get({ ...CONFIG_MAP, namespace, name: "reconcilium-copier" }),
      LONG,
    );
    assert.equal((await cluster.get(parent(namespace, "idle"))).metadata.finalizers, ["example.com/tidy"]);
    assert.equal(proxy.requests({ verb: "delete" }), []);
  });
};
