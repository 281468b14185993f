import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { standInCrd } from "../../support/cluster.js";
import { definitionOf } from "../../support/engine.js";
import { until } from "../../support/until.js";
import { CONFIG_MAP, configMap } from "../setup.js";
import { accountWith } from "./objects.js";

function bringing(t, version = "v1") {
  const kind = { apiVersion: `${t.namespace}.example.com/${version}`, kind: "Gadget" };
  const crd = standInCrd(kind.apiVersion, kind.kind, { namespaced: true });
  return { crd, plugin: { for: t.in(kind), owns: [], crds: [crd] } };
}

const health = (t, run, check) =>
  until("the plugin's health is as expected", () => check(run.engine.health(t.namespace)));

export default (test) => {
  test("applies a module's CRDs as its account, once, and leaves them at its removal", async (t) => {
    const { crd, plugin } = bringing(t);
    crd.metadata.ownerReferences = [{ apiVersion: "v1", kind: "Namespace", name: "gone", uid: "1" }];
    crd.spec.conversion = { strategy: "Webhook", webhook: { clientConfig: { url: "https://example.com" } } };
    plugin.serviceAccount = await accountWith(t, { gadgets: ["list", "watch"] });
    const run = await t.start(plugin);
    await health(t, run, ({ reason, message }) => reason === "Forbidden" && /cannot apply its CRDs/.test(message));
    await accountWith(t, { gadgets: ["list", "watch"], customresourcedefinitions: ["get", "create", "patch"] });
    await health(t, run, ({ state }) => state === "Ready");
    const { metadata, spec } = await t.cluster.get(crd);
    assert.equal([metadata.ownerReferences, spec.conversion], [undefined, { strategy: "None" }]);

    const writes = await t.writesDuring(async () => {
      run.install(t.plugin(plugin), () => ({}));
      await run.settled();
      await run.engine.remove(t.namespace);
    });
    assert.equal(
      writes.filter(({ resource }) => resource === "customresourcedefinitions"),
      [],
    );
  });

  test("a kind is not reported as missing while its CRD is being installed, but is once that has gone", async (t) => {
    const { crd, plugin } = bringing(t);
    const run = await t.start(plugin);
    await health(t, run, ({ state }) => state === "Ready");
    const warned = () => JSON.stringify(run.logs).includes("NotServed");
    assert.not(warned());
    await t.cluster.delete(crd);
    await health(t, run, ({ reason }) => reason === "NotServed");
    assert.ok(warned());
  });

  test("a kind whose CRD is accepted and never served is reported in the end", async (t) => {
    const { crd, plugin } = bringing(t);
    const rival = standInCrd(plugin.for.apiVersion, "Rival", { namespaced: true });
    rival.spec.names.shortNames = crd.spec.names.shortNames = ["taken"];
    await t.cluster.installCrds([rival]);
    const clock = new ManualClock();
    const run = await t.start(plugin, () => ({}), { clock });
    await health(t, run, ({ reason }) => (clock.advance(1_000), reason === "NotServed"));
  });

  test("a CRD that would drop a stored version stops the plugin, with the server's reason", async (t) => {
    const run = await t.start(bringing(t).plugin);
    await health(t, run, ({ state }) => state === "Ready");
    run.install(t.plugin(bringing(t, "v2").plugin), () => ({}));
    await health(t, run, ({ message }) => /cannot apply its CRDs.*storedVersions/.test(message));
  });

  const [names, paused] = [{ type: "array", items: { type: "string" } }, { type: "boolean" }];
  for (const [change, properties, deletions] of [
    ["loses a field", { paused }, 2],
    ["gives a field a default", { names, paused: { ...paused, default: true } }, 2],
    ["only gains a field", { names, paused, more: names }, undefined],
  ])
    test(`an upgrade whose CRD ${change} is rehearsed on the objects as they would then be read`, async (t) => {
      const { plugin } = bringing(t);
      const bringingSpec = (properties) => {
        const schema = { type: "object", properties: { spec: { type: "object", properties } } };
        const crds = [standInCrd(plugin.for.apiVersion, "Gadget", { schema })];
        return { ...plugin, owns: [t.in(CONFIG_MAP)], crds };
      };
      const plan = ({ spec: { names = [], paused } }) => ({
        children: paused ? [] : names.map((name) => ({ object: configMap(name, {}) })),
      });
      const running = bringingSpec({ names, paused });
      const run = await t.start(running, plan);
      await health(t, run, ({ state }) => state === "Ready");
      const { namespace, ...kind } = plugin.for;
      await t.cluster.create({ ...kind, metadata: { namespace, name: "a" }, spec: { names: ["x", "y"] } });
      await until("it has its children", () => t.get(CONFIG_MAP, "y"));
      await run.settled();
      const next = definitionOf(t.plugin({ ...bringingSpec(properties), digest: "sha256:1" }), plan);
      const held = await run.upgrade(next, definitionOf(t.plugin(running), plan));
      assert.is(held?.deletions, deletions);
    });

  test("a new version's first call is given the defaults of its CRD", async (t) => {
    const { plugin } = bringing(t);
    const withPaused = (paused) => {
      const schema = { type: "object", properties: { spec: { type: "object", properties: { paused } } } };
      return { ...plugin, crds: [standInCrd(plugin.for.apiVersion, "Gadget", { schema })] };
    };
    const run = await t.start(withPaused(paused), () => ({}));
    await health(t, run, ({ state }) => state === "Ready");
    const { namespace, ...kind } = plugin.for;
    await t.cluster.create({ ...kind, metadata: { namespace, name: "a" }, spec: {} });
    await until("it has been called", () => run.last("a"));
    const given = [];
    run.install(t.plugin(withPaused({ ...paused, default: true })), ({ spec }) => (given.push(spec), {}));
    await until("the new version has been called", () => given.length > 0);
    assert.equal(given[0], { paused: true });
  });

  test("a standby applies them when it takes over", async (t) => {
    const { crd, plugin } = bringing(t);
    let leads = false;
    const run = await t.start(plugin, () => ({}), { assignment: { isAssigned: () => leads } });
    await health(t, run, ({ reason }) => reason === "NotServed");
    assert.not(await t.cluster.get(crd));
    leads = true;
    await run.engine.onAcquired();
    await health(t, run, ({ state }) => state === "Ready");
  });
};
