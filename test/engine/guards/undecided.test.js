// A delete is in doubt, and the plans that follow keep its child, share it, or wait for another.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, cm, CONFIG_MAP, configMap, obey, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const hubWidgets = { ...WIDGET, cluster: "hub" };
const withPlan = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });
const flag = (name) => ({ ...SECRET, metadata: { namespace: "kube-system", name } });
const isUp = (read, name) => read({ ...SECRET, namespace: "kube-system", name }).items.length > 0;
const onHub = { for: hubWidgets, reads: [{ ...CONFIG_MAP, cluster: "hub" }], owns: [CONFIG_MAP] };

for (const first of ["b", "a"])
  test(`an unrehearsed upgrade does not delete a shared child, where ${first} is planned first`, async () => {
    const x = { ...cm("x"), shared: true };
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, obey);
    await site.put("a", { children: [x, cm("y")] });
    await site.put("b", { children: [x] });
    const next = ({ metadata }, { read }) => (isUp(read, metadata.name) ? { children: [] } : { errors: ["down"] });
    assert.is(await site.upgrade(site.version(next)), undefined, "set-up");
    for (const name of first === "a" ? "ab" : "ba") {
      site.server.create(flag(name));
      await site.wait(5_000);
    }
    await site.wait(60_000);
    assert.ok(site.held().includes("ConfigMap (v1) default/y"), "set-up");
    site.server.patch(A, { metadata: { labels: { team: "blue" } } });
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const meanwhile of ["errors", "keep"]) {
  test(`an upgrade's held delete outlasts an outage that the plan meets with ${meanwhile}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, obey);
    await site.put("a", { children: [cm("early")] });
    const next = (object, { read }) => {
      if (!isUp(read, "outage")) return { children: [] };
      const children = obey(object).children.map((it) => ({ ...it, keep: true }));
      return meanwhile === "keep" ? { children } : { errors: ["down"] };
    };
    await site.upgradeWithLate(site.version(next), () => site.put("late", { children: [cm("x")] }));
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]], "set-up");
    site.server.create(flag("outage"));
    await site.wait(5_000);
    site.server.delete(flag("outage"));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

  test(`a rebuilt hub replaces no child, where the plan meets a missing source with ${meanwhile}`, async () => {
    const source = (a) => configMap("source", { a }, { namespace: "default" });
    const plan = (_, { read }) => {
      const [found] = read({ ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "source" }).items;
      if (!found)
        return meanwhile === "keep" ? { children: [{ ...cm("x", "default"), keep: true }] } : { errors: ["no"] };
      return {
        children: [{ object: { ...cm("x", "default").object, data: found.data, immutable: true }, recreate: true }],
      };
    };
    const site = await siteOf(onHub, plan, { hub: true });
    const data = () => site.server.get(cm("x", "default").object).data;
    site.hub.create(source("new"));
    await site.put("a", {});
    assert.equal(data(), { a: "new" }, "set-up");
    await site.run.stop();
    site.replaceHub([withPlan({})]);
    await site.start();
    site.hub.create(source("old"));
    await site.wait(5_000);
    assert.equal([data(), site.held()], [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
  });
}

for (const meanwhile of ["errors", "keep"])
  test(`an upgrade is judged later, where its rehearsal meets an outage with ${meanwhile}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, () => ({ children: [cm("x"), cm("y")] }));
    await site.put("a", {});
    const down =
      meanwhile === "keep" ? { children: ["x", "y"].map((it) => ({ ...cm(it), keep: true })) } : { errors: ["down"] };
    await site.upgrade(site.version((_, { read }) => (isUp(read, "up") ? { children: [cm("x")] } : down)));
    site.server.create(flag("up"));
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const refused of [false, true])
  test(`an upgrade is held that drops a child, where the running version ${refused ? "keeps it for a refused replacement" : "lists it"}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
    await site.put("a", { children: [cm("x")] });
    site.faults.failing = [{ resource: "configmaps", name: "typo", code: 422 }];
    if (refused) await site.put("a", { children: [cm("typo")] });
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
    const held = await site.upgrade(site.version(() => ({ children: [cm("other")] })));
    assert.equal([held?.examples, site.names(CONFIG_MAP)], [["ConfigMap (v1) default/x"], ["x"]]);
  });

test("a shared child of owners that a hub has all lost is held", async () => {
  const site = await siteOf(onHub, obey, { hub: true });
  for (const name of ["a", "b"]) await site.put(name, { children: [{ ...cm("x", "default"), shared: true }] });
  await site.wait(60_000);
  site.replaceHub();
  await site.wait(60_000);
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]]);
});

test.run();
