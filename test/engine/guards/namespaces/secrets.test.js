// A Namespace stays for a generated Secret that an owner outside it has, or that was orphaned on purpose.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { definitionOf } from "../../../support/engine.js";
import { generated, team, withPlan } from "../objects.js";
import { CONFIG_MAP, NAMESPACE, obey, SECRET, secret, siteOf, stopAll, TENANT, WIDGET, withControl } from "../site.js";
import { collectGarbage, minutes } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

const ORPHAN = { propagationPolicy: "Orphan" };
const inTeam = (name, plan = {}) => ({ ...withPlan(plan), metadata: { namespace: "team", name } });

async function putInTeam(site, name, plan) {
  site.server.apply(inTeam(name, plan));
  await site.wait(5000);
}

both("a Namespace stays for a removed plugin's Secret that --cascade=orphan left", async (isRemovedFirst) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP, SECRET] }, obey);
  site.run.engine.install(definitionOf({ name: "q", for: WIDGET, owns: [SECRET] }, obey));
  await site.put("t", { children: [team] }, TENANT);
  await putInTeam(site, "b", { children: [generated("s", "team")] });
  if (isRemovedFirst) await site.run.engine.remove("q");
  site.server.delete(inTeam("b"), ORPHAN);
  await collectGarbage(site);
  if (!isRemovedFirst) await site.run.engine.remove("q");
  assert.equal([site.names(WIDGET), site.names(SECRET)], [[], ["s"]], "set-up");
  await site.put("t", { children: [] }, TENANT);
  await collectGarbage(site);
  assert.ok(site.has("s", SECRET), "s was deleted");
});

/** The Tenant "a" has the Namespace and a generated Secret in it, which "b" joins. Then "a" is deleted. */
async function outlastsTenant({ generates, isPlannedAgain }) {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP, SECRET] }, obey);
  const made = { ...generated("s", "team"), shared: true };
  await site.put("a", { children: [team, made] }, TENANT);
  await site.put("b", { children: [generates ? made : { ...secret("s", "team"), shared: true }] }, TENANT);
  if (isPlannedAgain) await site.put("a", { children: [team, made], requeueAfter: 9999 }, TENANT);
  await minutes(site, 1);
  assert.is(site.annotationsOf(made).length, 2, "set-up");
  site.server.delete({ ...TENANT, name: "a" });
  await collectGarbage(site);
  assert.ok(site.has("s", SECRET), "s was collected");
}

both("a shared Secret outlasts its Namespace's Tenant, which is not planned again after the join", (step) =>
  outlastsTenant({ generates: true, isPlannedAgain: !step }),
);

both("a shared Secret outlasts its Namespace's Tenant, where the other owner only joins it", (step) =>
  outlastsTenant({ generates: !step, isPlannedAgain: true }),
);

both("a dropped Namespace stays for a shared generated Secret with an owner outside it", async (onlyJoins) => {
  const site = await siteOf({ owns: [NAMESPACE, CONFIG_MAP, SECRET] }, obey);
  const made = { ...generated("s", "team"), shared: true };
  await site.put("a", { children: [team] });
  await putInTeam(site, "maker", { children: [made] });
  await site.put("user", { children: [onlyJoins ? { ...secret("s", "team"), shared: true } : made] });
  assert.is(site.annotationsOf(made).length, 2, "set-up");
  await site.put("a", { children: [] });
  await collectGarbage(site);
  assert.ok(site.has("s", SECRET), "s was deleted");
});

both("an owner keeps the shared Namespace that it lives in and drops", async (isFirst) => {
  const site = await siteOf({ owns: [NAMESPACE, CONFIG_MAP, SECRET] }, obey);
  const home = { ...team, shared: true };
  await site.put("a", { children: [home] });
  await putInTeam(site, "b", { children: [home] });
  const dropInside = () => putInTeam(site, "b", { children: [] });
  const dropOutside = () => site.put("a", { children: [] });
  for (const step of isFirst ? [dropInside, dropOutside] : [dropOutside, dropInside]) await step();
  await collectGarbage(site);
  assert.equal(site.names(WIDGET).sort(), ["a", "b"]);
});

test.run();
