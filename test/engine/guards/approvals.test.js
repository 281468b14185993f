// An approval of one loss of a hub must not serve for the next.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, CLAIM, claim, cm, CONFIG_MAP, NAMESPACE, obey, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP, SECRET] };
const secret = { object: { ...SECRET, metadata: { name: "s", namespace: "default" } }, generate: { password: {} } };
const x = cm("x", "default");
async function loseHub(site) {
  site.replaceHub();
  await site.wait(30_000);
}
async function approve(site) {
  const { token } = site.run.engine.health("p").held;
  site.run.engine.holds("p").configure({ approvals: [token] });
  await site.wait(30_000);
}
const PLANS = {
  lists: { children: [x, secret] },
  "has dropped": { children: [x] },
  keeps: { children: [x, { object: secret.object, keep: true }] },
};
for (const [how, plan] of Object.entries(PLANS)) {
  async function restored() {
    const site = await siteOf(onHub, obey, { hub: true });
    await site.put("a", PLANS.lists);
    await site.put("a", plan);
    await site.put("b", { children: [cm("y", "default")] });
    assert.equal([site.names(SECRET), site.held()], [["s"], undefined], "set-up");
    await loseHub(site);
    assert.is(site.held().length, 3, "set-up");
    await site.put("a", plan);
    await site.wait(30_000);
    return site;
  }
  test(`a hold ends once all owners are restored, where the plan ${how} a generated Secret`, async () => {
    const site = await restored();
    await site.put("b", { children: [cm("y", "default")] });
    await site.wait(600_000);
    assert.equal(site.held(), undefined);
  });
  test(`an old approval does not cover the next loss of the hub, where the plan ${how} a generated Secret`, async () => {
    const site = await restored();
    await approve(site);
    await site.wait(600_000);
    assert.equal([site.names(SECRET), site.names(CONFIG_MAP), site.held()], [["s"], ["x"], undefined], "set-up");
    await loseHub(site);
    assert.equal([site.names(SECRET), site.names(CONFIG_MAP)], [["s"], ["x"]]);
  });
}

test("a token that was shown for a release does not approve a delete", async () => {
  const site = await siteOf({ ...onHub, owns: [CLAIM] }, obey, { hub: true });
  await site.put("a", { children: [claim("data", "default")] });
  await loseHub(site);
  const { token, deletions } = site.run.engine.health("p").held;
  assert.is(deletions, 0, "set-up");
  await site.put("a", { children: [], deletes: [{ target: { ...CLAIM, namespace: "default", name: "data" } }] });
  await site.wait(30_000);
  site.run.engine.holds("p").configure({ approvals: [token] });
  await site.wait(30_000);
  assert.equal([site.names(CLAIM), site.run.engine.health("p").held?.deletions], [["data"], 1]);
  await approve(site);
  assert.equal(site.names(CLAIM), []);
});

test("a typing error and its correction do not free a held delete", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, ({ metadata }) => ({ children: [cm(metadata.name)] }));
  await site.put("a", {});
  const next = (it) => ({ children: obey(it).typo ? [{ ...cm(it.metadata.name), keep: true }] : [] });
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  for (const typo of [true, false]) await site.put("late", { typo });
  assert.equal([site.names(CONFIG_MAP), site.held()], [["late"], ["ConfigMap (v1) default/late"]]);
});

test("a token for a missing owner's Namespace does not take along a child that was held after it", async () => {
  const site = await siteOf({ ...onHub, owns: [NAMESPACE, CONFIG_MAP] }, obey, { hub: true });
  await site.put("a", { children: [{ object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete" }] });
  const plan = { children: [cm("x", "team")] };
  await site.put("b", plan);
  site.replaceHub([{ ...WIDGET, metadata: { namespace: "default", name: "b" }, spec: { plan: JSON.stringify(plan) } }]);
  await site.wait(30_000);
  const { token, examples } = site.run.engine.health("p").held;
  assert.equal(examples, ["Namespace (v1) team"], "set-up");
  await site.run.stop();
  site.replaceHub();
  await site.start();
  site.run.engine.holds("p").configure({ approvals: [token] });
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
  await approve(site);
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.names(NAMESPACE)], [[], []]);
});

test("a child whose mark names no owner's UID stays held when the owner's successor is deleted", async () => {
  const site = await siteOf(onHub, obey, { hub: true });
  await site.put("a", { children: [x] });
  await site.run.stop();
  const { metadata } = site.server.get(x.object);
  const [[key, text]] = Object.entries(metadata.annotations);
  const mark = {
    ...JSON.parse(text),
    uid: metadata.uid,
    ownerUid: undefined,
    generation: undefined,
    clusterVersion: undefined,
  };
  site.server.patch(x.object, { metadata: { annotations: { [key]: JSON.stringify(mark) } } });
  site.clock.advance(60_000);
  site.replaceHub([{ ...A, spec: { plan: JSON.stringify({ children: [] }) } }]);
  await site.start();
  assert.equal(site.held(), ["ConfigMap (v1) default/x"], "set-up");
  site.hub.delete(A);
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

test.run();
