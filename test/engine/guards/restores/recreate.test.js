// After a restore, a child is neither made again nor released until that is approved.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { filler, HUB_CONFIG_MAP, inDefault, onHub, readingHub, readOnHub, withPlan, x, y } from "../objects.js";
import { A, CLAIM, claim, cm, CONFIG_MAP, NAMESPACE, obey, SECRET, siteOf, stopAll } from "../site.js";
import { approve, churn, label, siteWithHub } from "../steps.js";

test.after.each(stopAll);

const frozen = (a) => ({ children: [{ object: { ...x.object, data: { a }, immutable: true }, recreate: true }] });

test("a rebuilt hub replaces no child until that is approved", async () => {
  const { object } = x;
  const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, SECRET), obey);
  await site.put("a", frozen("new"));
  await site.run.stop();
  site.replaceHub([withPlan(frozen("old"))]);
  await site.start();
  label(site.hub, "a", { again: "yes" });
  await site.wait(60_000);
  assert.equal([site.server.get(object).data, site.held()], [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
  approve(site);
  await site.wait(5_000);
  assert.equal([site.server.get(object).data, site.held()], [{ a: "old" }, undefined]);
  await site.put("a", frozen("next"));
  assert.equal(site.server.get(object).data, { a: "next" });
});

test("a rebuilt hub that the host can identify replaces no child", async () => {
  const site = await siteOf(readingHub(CONFIG_MAP, CLAIM, SECRET), obey, { hub: true, identifiesHub: true });
  const live = () => site.server.get(x.object);
  await site.put("a", frozen("new"));
  await site.wait(60_000);
  assert.equal(live().data, { a: "new" }, "set-up");
  await site.run.stop();
  site.replaceHub([withPlan(frozen("old"))]);
  await site.start();
  await site.wait(5_000);
  assert.equal([live().data, site.held()], [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
});

async function restoredBeforeMore(plan) {
  const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, SECRET), (_, { read }) =>
    plan(Boolean(readOnHub(read, "more"))),
  );
  await site.put("a", {});
  await churn(site, 10);
  site.hub.create(inDefault("more"));
  await site.wait(5_000);
  site.replaceHub([withPlan({})], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  return site;
}

test("a held replacement stays held when the restored hub's versions catch up", async () => {
  const site = await restoredBeforeMore((isNew) => frozen(isNew ? "new" : "old"));
  const state = () => [site.server.get(x.object).data, site.held()];
  assert.equal(state(), [{ a: "new" }, ["ConfigMap (v1) default/x"]], "set-up");
  await churn(site, 40);
  await site.run.stop();
  await site.start();
  assert.equal(state(), [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
});

test("a held replacement outlasts an edit of the owner's labels, where the host saw the hub go back", async () => {
  const site = await restoredBeforeMore((isNew) => frozen(isNew ? "new" : "old"));
  const data = () => site.server.get(x.object).data;
  assert.equal([data(), site.held()?.length], [{ a: "new" }, 1], "set-up");
  await churn(site, 40);
  label(site.hub, "a", { again: "yes" });
  await site.wait(5_000);
  assert.equal(data(), { a: "new" });
});

test("a claim stays its owner's while a restore's deletes are held", async () => {
  const data = claim("data", "default");
  const site = await restoredBeforeMore((isNew) => ({ children: [x, ...(isNew ? [y, data] : [])] }));
  assert.equal(
    [site.annotationsOf(data).length, site.held()],
    [1, ["ConfigMap (v1) default/y", "PersistentVolumeClaim (v1) default/data"]],
    "set-up",
  );
  await churn(site, 40);
  await site.run.stop();
  await site.start();
  assert.equal(
    [site.annotationsOf(data).length, site.held()],
    [1, ["ConfigMap (v1) default/y", "PersistentVolumeClaim (v1) default/data"]],
  );
});

for (const how of ["says no more", "writes its status", "reads its outcomes", "meets one 500"])
  test(`a replacement is held after the hub goes back, where the plan ${how}`, async () => {
    const plan = (_, { read }) => {
      const a = readOnHub(read, "more") ? "new" : "old";
      if (how === "reads its outcomes") read({ outcomes: true });
      return { children: frozen(a).children, status: how.endsWith("status") ? { a } : undefined };
    };
    const site = await siteWithHub({ reads: [HUB_CONFIG_MAP], owns: [CONFIG_MAP, CLAIM, SECRET] }, plan);
    site.hub.create(inDefault("more"));
    site.server.create(withPlan({}));
    await site.wait(5_000);
    const data = () => site.server.get(x.object).data;
    assert.equal(data(), { a: "new" }, "set-up");
    if (how === "meets one 500") site.faults.failing = [{ resource: "configmaps", name: "x", times: 1 }];
    site.replaceHub([]);
    await site.wait(30_000);
    await site.wait(30_000);
    assert.equal([data(), site.held()], [{ a: "new" }, ["ConfigMap (v1) default/x"]]);
  });

test("replacements are held after the hub goes back, for 100 owners that write their status", async () => {
  const count = 100;
  const plan = ({ metadata: { name } }, { read }) => {
    const a = readOnHub(read, "more") ? "new" : "old";
    const { items } = read({ outcomes: true });
    const child = { object: { ...cm(name, "default").object, data: { a }, immutable: true }, recreate: true };
    return { children: [child], status: { a, ok: (items ?? []).every(({ ok }) => ok) } };
  };
  const site = await siteWithHub({ reads: [HUB_CONFIG_MAP], owns: [CONFIG_MAP, CLAIM, SECRET] }, plan);
  site.hub.create(inDefault("more"));
  for (let i = 0; i < count; i++)
    site.server.create({ ...withPlan({}), metadata: { namespace: "default", name: `w${i}` } });
  await site.wait(5_000);
  const intact = () => site.server.list(CONFIG_MAP).filter(({ data }) => data?.a === "new").length;
  assert.is(intact(), count, "set-up");
  site.replaceHub([]);
  await site.wait(30_000);
  assert.is(intact(), count);
});

for (const how of [
  "deletes it at once",
  "deletes it once told that it is immutable",
  "drops it once told that it is immutable",
])
  test(`a swapped hub's plan does not cost a child that it could not write, where it ${how}`, async () => {
    const plan = ({ spec }, { read }) => {
      const v = JSON.parse(spec.plan);
      const child = { object: { ...inDefault("x", { v }), immutable: true } };
      const stuck = how.includes("at once") ? v === "old" : read({ outcomes: true }).items?.some((it) => !it.ok);
      if (stuck && how.startsWith("drops")) return { children: [] };
      return {
        children: [child],
        deletes: stuck ? [{ target: { ...CONFIG_MAP, namespace: "default", name: "x", uid } }] : [],
      };
    };
    let uid;
    const site = await siteWithHub(onHub(CONFIG_MAP), plan);
    await site.put("a", "new");
    const x = () => site.server.list(CONFIG_MAP).find(({ metadata }) => metadata.name === "x");
    uid = x().metadata.uid;
    await site.run.stop();
    site.replaceHub([]);
    for (const it of filler(50)) site.hub.create(it);
    site.hub.create(withPlan("old"));
    await site.start();
    await site.wait(5_000);
    assert.equal(
      [x()?.data, x()?.metadata.uid === uid, site.held()],
      [{ v: "new" }, true, ["ConfigMap (v1) default/x"]],
    );
  });

for (const upgrades of [false, true])
  test(`a hub's rewind holds a replacement, with ${upgrades ? "an" : "no"} upgrade before the first whole plan`, async () => {
    const plan = (_, { read }) => {
      const found = readOnHub(read, "source");
      if (!found) return { errors: ["no source"] };
      return { children: [{ object: { ...x.object, data: found.data, immutable: true }, recreate: true }] };
    };
    const site = await siteWithHub({ reads: [HUB_CONFIG_MAP], owns: [CONFIG_MAP, CLAIM, NAMESPACE] }, plan);
    for (const it of [inDefault("source", { a: "new" }), ...filler(20)]) site.hub.create(it);
    site.server.create(withPlan({}));
    await site.wait(5_000);
    site.replaceHub();
    await site.wait(30_000);
    if (upgrades) assert.is(await site.upgrade(site.version(plan)), undefined, "set-up");
    site.hub.create(inDefault("source", { a: "old" }));
    await site.wait(30_000);
    assert.equal(site.server.get(x.object).data, { a: "new" });
  });

test.run();
