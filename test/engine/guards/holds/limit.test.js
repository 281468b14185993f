// The deletion limit: what it counts, and how long its hold lasts.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL, fleet, stopReplicas } from "../fleet.js";
import { del, kids, RECORD } from "../objects.js";
import { A, cm, CONFIG_MAP, obey, siteOf, stopAll, withControl } from "../site.js";
import { controlIf, minutes, siteWithService } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);
test.after.each(stopReplicas);

for (const migrates of [false, true])
  test("an approved upgrade's deletes pass the limit" + (migrates ? ", after a status" : ""), async () => {
    const v2 = (it) => ({ status: { v: 2 }, ...(migrates && !it.status?.v ? kids("x", "y") : kids("x"))(it) });
    const site = fleet({ v1: kids("x", "y"), v2 });
    const host = await site.replica(ALL, "v1", { maxDeletions: 1 });
    for (const name of "abc") await site.put(name);
    await host.set("v2", { maxDeletions: 1 });
    assert.is(host.state().held.deletions, 3, "set-up");
    await host.approve();
    await site.wait();
    assert.equal([site.names(), host.state().reason], [["a-x", "b-x", "c-x"], "Running"]);
  });

for (const refuses of [false, true])
  test(
    controlIf(!refuses, "a limit's hold outlasts a restart, where one write of the record was refused"),
    async () => {
      const site = fleet({ v1: (it) => (it.spec.drop ? { children: [] } : kids("x", "y", "z")(it)) });
      const one = await site.replica(ALL, "v1", { maxDeletions: 2 });
      await site.put("a");
      if (refuses) one.faults.failing = [{ ...RECORD, code: 403, times: 1 }];
      await site.put("a", { drop: true });
      await site.wait(1_200_000);
      assert.is(site.names().length, 1, "set-up");
      await one.stop();
      await site.replica(ALL, "v1", { maxDeletions: 2 });
      await site.wait();
      assert.is(site.names().length, 1);
    },
  );

test("a restart holds nothing, where DELETEs that succeeded long ago are still planned", async () => {
  const site = await siteWithService({ owns: [CONFIG_MAP], finalizer: "example.com/p" }, obey);
  const limit = () => site.run.engine.holds("p").configure({ limit: 2, approvals: [] });
  limit();
  for (const name of "abc") {
    await site.put(name, { children: [cm(name)], requests: [del(name)] });
    await site.wait(700_000);
  }
  assert.equal([site.service.sent.length, site.held()], [3, undefined], "set-up");
  await site.run.stop();
  await site.start(false);
  limit();
  await site.wait(3_600_000);
  await site.put("d", { children: [cm("d")] });
  await site.put("d", { children: [] });
  assert.equal([site.held(), site.names(CONFIG_MAP)], [undefined, ["a", "b", "c"]]);
});

test("deletes within the limit are not held, where the answer to their count was lost", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.run.engine.holds("p").configure({ limit: 3, approvals: [] });
  await site.put("a", { children: [cm("x"), cm("y")] });
  site.faults.failing = [{ resource: "configmaps", namespace: "kube-public", lands: true, times: 1 }];
  await site.put("a", { children: [] });
  await site.wait(3_600_000);
  assert.equal(site.names(CONFIG_MAP), []);
});

test("a held DELETE leaves the hold with its owner", async () => {
  const site = await siteWithService({}, obey);
  site.run.engine.holds("p").configure({ limit: 0, approvals: [] });
  await site.put("a", { requests: [del("x")] });
  site.server.delete(A);
  await site.wait(10_000);
  assert.is(site.held(), undefined);
});

both("the limit holds no upgrade for DELETEs that succeeded long ago", async (step) => {
  const site = await siteWithService({}, obey);
  for (const name of ["a", "b", "c"]) await site.put(name, { requests: step || name === "a" ? [del(name)] : [] });
  await minutes(site, 20);
  site.run.engine.holds("p").configure({ approvals: [], limit: 2 });
  assert.is(await site.upgrade(site.version(obey)), undefined);
});

both("the limit holds no repeated DELETE after a restart", async (step) => {
  const site = await siteWithService({}, obey);
  for (const name of ["a", "b", "c"])
    await site.put(name, { requests: [{ ...del(name), repeatAfter: step ? 3600 : undefined }] });
  await minutes(site, 20);
  await site.run.stop();
  await site.start(false);
  site.run.engine.holds("p").configure({ approvals: [], limit: 2 });
  await minutes(site, 1);
  assert.is(site.held(), undefined);
});

test.run();
