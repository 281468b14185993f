// An approval of one loss of a hub must not serve for the next.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CLAIM, claim, cm, CONFIG_MAP, obey, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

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

test.run();
