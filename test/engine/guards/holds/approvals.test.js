// A token approves what its hold listed, once, and nothing else.
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  deleteOf,
  filler,
  generated,
  HUB_WIDGET,
  inDefault,
  onHub,
  readingHub,
  sees,
  withPlan,
  x,
  y,
  z,
} from "../objects.js";
import { A, CLAIM, claim, cm, CONFIG_MAP, NAMESPACE, obey, SECRET, siteOf, stopAll, withControl } from "../site.js";
import { approve, approvedUpgrade, minutes, siteWithHub } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

test("one version's approval does not serve the next version", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  site.faults.failing = [{ resource: "configmaps", name: "renamed", code: 422 }];
  await site.upgradeWithLate(
    site.version(() => ({ children: [cm("renamed"), y] })),
    () => {},
  );
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  const held = await site.upgrade(site.version(() => ({ children: [y] })));
  assert.equal([held?.examples, site.names(CONFIG_MAP)], [["ConfigMap (v1) default/x"], ["x", "y"]]);
});

async function loseHub(site) {
  site.replaceHub();
  await site.wait(30_000);
}

test("a token that was shown for a release does not approve a delete", async () => {
  const site = await siteWithHub({ for: HUB_WIDGET, owns: [CLAIM] }, obey);
  await site.put("a", { children: [claim("data", "default")] });
  await loseHub(site);
  const { token, deletions } = site.run.engine.health("p").held;
  assert.is(deletions, 0, "set-up");
  await site.put("a", { children: [], deletes: [{ target: { ...CLAIM, namespace: "default", name: "data" } }] });
  await site.wait(30_000);
  approve(site, token);
  await site.wait(30_000);
  assert.equal([site.names(CLAIM), site.run.engine.health("p").held?.deletions], [["data"], 1]);
  approve(site);
  await site.wait(30_000);
  assert.equal(site.names(CLAIM), []);
});

test("a token that was shown for an eviction does not approve a delete", async () => {
  const POD = { apiVersion: "v1", kind: "Pod" };
  const site = await siteOf({ reads: [POD], deletes: [POD] }, () => ({}));
  site.server.create({
    ...POD,
    metadata: { namespace: "default", name: "db" },
    spec: { containers: [{ name: "c", image: "i" }] },
  });
  site.faults.failing = [{ resource: "pods", subresource: "eviction", code: 429 }];
  await site.put("a", { evict: true });
  const next = site.version((object, { read }) => ({
    deletes: read({ ...POD, namespace: "default" }).items.map(({ metadata: { name } }) => ({
      target: { ...POD, name },
      ...obey(object),
    })),
  }));
  const { token } = await site.upgrade(next);
  assert.equal(
    site.run.engine.holds("p").record.upgrade.changes.map(({ action }) => action),
    ["evict"],
    "set-up",
  );
  await site.put("a", { evict: false });
  approve(site, token);
  await site.upgrade(next);
  await site.wait(30_000);
  assert.equal(site.names(POD), ["db"]);
});

for (const writes of [true, false])
  test(`a token shown for one delete does not let the next step of a teardown go${writes ? ", with a write too (control)" : ""}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP, SECRET, CLAIM], reads: [CONFIG_MAP] }, () => ({ children: [x, y] }));
    await site.put("a", {});
    const next = site.version((_, { read }) => ({
      children: [...(sees(read, "x") ? [y] : []), ...(writes ? [cm("k", "default")] : [])],
    }));
    const held = await site.upgrade(next);
    assert.equal([held.deletions, held.examples], [1, ["ConfigMap (v1) default/x"]], "set-up");
    await approvedUpgrade(site, next);
    assert.ok(site.names(CONFIG_MAP).includes("y"), "y was deleted, and no hold had listed it");
  });

both("an approved delete still waits for the plan's patch", async (releases) => {
  const data = claim("data", "default");
  const scopes = { owns: [CLAIM], reads: [CONFIG_MAP], patches: [CONFIG_MAP], deletes: [CONFIG_MAP] };
  const site = await siteOf(scopes, () => ({ children: [data] }));
  for (const { object } of [x, y]) site.server.create(object);
  await site.put("a", {});
  const next = site.version((_, { read }) => ({
    children: releases ? [] : [data],
    patches: [
      { target: { ...CONFIG_MAP, namespace: "default", name: "y" }, type: "merge", body: { data: { copy: "1" } } },
    ],
    deletes: read({ ...CONFIG_MAP, namespace: "default", name: "x" }).items.map(deleteOf),
  }));
  site.faults.failing = [{ verb: "update", resource: "configmaps", name: "y" }];
  await site.upgradeWithLate(next, () => {});
  assert.not.ok(site.server.get(y.object).data.copy, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

const PLANS = {
  lists: { children: [x, generated("s")] },
  "has dropped": { children: [x] },
  keeps: { children: [x, { object: generated("s").object, keep: true }] },
};

for (const [how, plan] of Object.entries(PLANS)) {
  async function restored() {
    const site = await siteWithHub(onHub(CONFIG_MAP, SECRET), obey);
    await site.put("a", PLANS.lists);
    await site.put("a", plan);
    await site.put("b", { children: [y] });
    assert.equal([site.names(SECRET), site.held()], [["s"], undefined], "set-up");
    await loseHub(site);
    assert.is(site.held().length, 3, "set-up");
    await site.put("a", plan);
    await site.wait(30_000);
    return site;
  }
  test(`a hold ends once all owners are restored, where the plan ${how} a generated Secret`, async () => {
    const site = await restored();
    await site.put("b", { children: [y] });
    await site.wait(600_000);
    assert.equal(site.held(), undefined);
  });
  test(`an old approval does not cover the next loss of the hub, where the plan ${how} a generated Secret`, async () => {
    const site = await restored();
    approve(site);
    await site.wait(30_000);
    await site.wait(600_000);
    assert.equal([site.names(SECRET), site.names(CONFIG_MAP), site.held()], [["s"], ["x"], undefined], "set-up");
    await loseHub(site);
    assert.equal([site.names(SECRET), site.names(CONFIG_MAP)], [["s"], ["x"]]);
  });
}

for (const refuses of [false, true]) {
  const how = refuses ? "a child's update is refused" : "all is well";
  async function restored() {
    const site = await siteWithHub(onHub(CONFIG_MAP), obey);
    const x = (a) => ({ object: { ...inDefault("x", { a }), immutable: true } });
    await site.put("a", { children: [x("new")] });
    await site.put("b", { children: [y] });
    site.replaceHub();
    await site.wait(30_000);
    assert.is(site.held().length, 2, "set-up");
    await site.put("a", { children: [x(refuses ? "old" : "new")] });
    await site.wait(30_000);
    return site;
  }
  test(`a hold ends once all owners are restored, where ${how}`, async () => {
    const site = await restored();
    await site.put("b", { children: [y] });
    await site.wait(600_000);
    assert.equal(site.held(), undefined);
  });
  test(`an old approval does not cover the next loss of the hub, where ${how}`, async () => {
    const site = await restored();
    approve(site);
    await site.wait(30_000);
    await site.wait(600_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined], "set-up");
    site.replaceHub();
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });
}

for (const [how, plan] of Object.entries({ keeps: { children: [x, { ...y, keep: true }] }, "says nothing of": {} }))
  test(`an approval after one restore does not serve for the next loss, where the plan ${how} the child`, async () => {
    const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, NAMESPACE), obey);
    await site.put("a", { children: [x, y] });
    site.replaceHub([withPlan({ children: [x] })]);
    await site.wait(30_000);
    assert.equal(site.held(), ["ConfigMap (v1) default/y"], "set-up");
    await site.put("a", plan);
    await site.wait(600_000);
    if (site.held()) approve(site);
    await site.wait(600_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], undefined], "set-up");
    site.replaceHub();
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

test("an approved delete goes on, and ordinary work too, while a child from before a restore is terminating", async () => {
  const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, NAMESPACE), obey);
  for (const it of filler(50)) site.hub.create(it);
  await site.put("a", { children: [x, y, z] });
  site.server.patch(x.object, { metadata: { finalizers: ["example.com/busy"] } });
  site.replaceHub([withPlan({ children: [z] })], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  site.faults.failing = [{ verb: "delete", name: "y", code: 422, times: 3 }];
  approve(site);
  await minutes(site, 5);
  assert.equal(site.names(CONFIG_MAP), ["x", "z"]);
  await site.put("a", { children: [] });
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test("an approval does not cover a delete that still waits when the hub goes back again", async () => {
  const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, NAMESPACE), obey);
  for (const it of filler(50)) site.hub.create(it);
  await site.put("a", { children: [x, y] });
  const { uid } = site.hub.get(A).metadata;
  site.replaceHub([withPlan({ children: [x] }), ...filler(20)], uid);
  await site.wait(30_000);
  site.faults.failing = [{ verb: "delete", name: "y", code: 422 }];
  approve(site);
  await site.wait(30_000);
  site.replaceHub([withPlan({ children: [x] })], uid);
  await site.wait(30_000);
  site.faults.failing = [];
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], ["ConfigMap (v1) default/y"]]);
});

both(
  "an old approval does not cover the next loss of an owner, while another approved delete is stuck",
  async (step) => {
    const site = await siteWithHub(onHub(CONFIG_MAP), obey);
    await site.put("a", { children: [x] });
    await site.put("b", { children: [y] });
    site.replaceHub();
    await site.wait(30_000);
    const { token } = site.run.engine.health("p").held;
    await site.put("a", { children: [x] });
    await site.wait(30_000);
    if (step) site.faults.failing = [{ verb: "delete", name: "y", code: 403 }];
    approve(site, token);
    await site.wait(600_000);
    assert.equal([site.names(CONFIG_MAP).includes("x"), site.held()], [true, undefined], "set-up");
    site.replaceHub();
    await site.wait(30_000);
    assert.ok(site.names(CONFIG_MAP).includes("x"));
  },
);

async function approveAlso(site, approvals = []) {
  approvals.push(site.run.engine.health("p").held.token);
  site.run.engine.holds("p").configure({ approvals });
  await site.wait(10_000);
}

both(
  "a restore's hold can be approved, where the plan drops a generated Secret, keeps a child and warns",
  async (step) => {
    const site = await siteWithHub(onHub(CONFIG_MAP, SECRET), obey);
    const first = { children: [x, { ...z, keep: true }], events: step ? [{ type: "Warning", reason: "Stale" }] : [] };
    await site.put("a", { children: [x, z] });
    await site.put("a", first);
    await site.put("a", { children: [x, y, z, generated("s")] });
    site.replaceHub([withPlan(first)], site.hub.get(A).metadata.uid);
    await site.wait(60_000);
    assert.is(site.held()?.length, 1, "set-up");
    const approvals = [];
    for (let i = 0; i < 5 && site.held(); i++) await approveAlso(site, approvals);
    assert.not(site.has("y"), `y is still held after ${approvals}`);
  },
);

test.run();
