// An optional read that fails is not known, whatever the plan makes of it.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cm, CONFIG_MAP, SECRET, siteOf, stopAll, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];
const byName = ({ apiVersion, kind, metadata: { namespace, name, uid } }) => ({
  target: { apiVersion, kind, namespace, name, uid },
});

// The source is a kind that the host may not list just now, so an optional read of it has `error`.
const source = { ...SECRET, namespace: "kube-system", name: "source", optional: true };
const keepsInOutage =
  (children) =>
  (_, { read }) =>
    read(source).error ? { children: [x, y].map((it) => ({ ...it, keep: true })) } : { children };
async function outage(site) {
  site.faults.denied = [{ resource: "secrets" }];
  await site.restart();
  await site.wait(60_000);
}
async function recovery(site) {
  site.faults.denied = [];
  for (let turn = 0; turn < 5; turn++) await site.wait(60_000);
}
for (const step of ["a restart", "a second upgrade"])
  both(`an upgrade in an outage is judged when the reads are known, after ${step}`, async (taken) => {
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, keepsInOutage([x, y]));
    await site.put("a", {});
    await outage(site);
    assert.is(await site.upgrade(site.version(keepsInOutage([x]))), undefined, "set-up");
    await site.wait(10_000);
    if (taken && step === "a restart") await site.restart();
    else if (taken) assert.is(await site.upgrade(site.version(keepsInOutage([x]))), undefined, "set-up");
    await site.wait(10_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    await recovery(site);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
    assert.is(site.held()?.length, 1);
  });

both("a janitor's upgrade in an outage is judged when the reads are known", async (warns) => {
  const janitor =
    (isDue) =>
    (_, { read }) => {
      const { error } = read(source);
      if (error)
        return warns ? { events: [{ type: "Warning", reason: "NoPolicy" }], requeueAfter: 30 } : { errors: [error] };
      return {
        deletes: read({ ...CONFIG_MAP, namespace: "default" })
          .items.filter(isDue)
          .map(byName),
      };
    };
  const site = await siteOf(
    { reads: [SECRET, CONFIG_MAP], deletes: [CONFIG_MAP] },
    janitor(() => false),
  );
  for (const { object } of [x, y]) site.server.create(object);
  await site.put("a", {});
  await outage(site);
  assert.is(await site.upgrade(site.version(janitor(() => true))), undefined, "set-up");
  await recovery(site);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  assert.is(site.held()?.length, 2);
});

both("an upgrade whose new read is forbidden is judged when that is granted", async (isOptional) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  site.faults.denied = [{ resource: "secrets" }];
  const plugin = (_, { read }) => {
    const { error } = read(source);
    return error ? { children: [x, y], ...(!isOptional && { errors: [error] }) } : { children: [x] };
  };
  assert.is(await site.upgrade(site.version(plugin, { reads: [SECRET] })), undefined, "set-up");
  await recovery(site);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("an upgrade is judged for what came during a long outage", async (isLate) => {
  const janitor =
    (deletes) =>
    (_, { read }) => {
      const { error } = read(source);
      if (error) return { errors: [error] };
      return { deletes: deletes ? read({ ...CONFIG_MAP, namespace: "default" }).items.map(byName) : [] };
    };
  const site = await siteOf({ reads: [SECRET, CONFIG_MAP], deletes: [CONFIG_MAP] }, janitor(false));
  await site.put("a", {});
  await outage(site);
  assert.is(await site.upgrade(site.version(janitor(true))), undefined, "set-up");
  await site.wait(isLate ? 600_000 : 60_000);
  site.server.create(x.object);
  await recovery(site);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

test.run();
