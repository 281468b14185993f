// An upgrade is judged once the reads that were forbidden during its rehearsal are granted.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { deleteOf, inDefault, OPTIONAL_SECRET, x, y } from "../objects.js";
import { A, CONFIG_MAP, SECRET, siteOf, stopAll, withControl } from "../site.js";
import { deny, minutes } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

const keepsInOutage =
  (children) =>
  (_, { read }) =>
    read(OPTIONAL_SECRET).error ? { children: [x, y].map((it) => ({ ...it, keep: true })) } : { children };

async function outage(site) {
  deny(site, "secrets");
  await site.restart();
  await site.wait(60_000);
}

async function recovery(site) {
  site.faults.denied = [];
  await minutes(site, 5);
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
      const { error } = read(OPTIONAL_SECRET);
      if (error)
        return warns ? { events: [{ type: "Warning", reason: "NoPolicy" }], requeueAfter: 30 } : { errors: [error] };
      return {
        deletes: read({ ...CONFIG_MAP, namespace: "default" })
          .items.filter(isDue)
          .map(deleteOf),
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
  deny(site, "secrets");
  const plugin = (_, { read }) => {
    const { error } = read(OPTIONAL_SECRET);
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
      const { error } = read(OPTIONAL_SECRET);
      if (error) return { errors: [error] };
      return { deletes: deletes ? read({ ...CONFIG_MAP, namespace: "default" }).items.map(deleteOf) : [] };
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

const labelled = (v) => ({ object: inDefault("x", { v }) });
const SERVICE = { apiVersion: "v1", kind: "Service" };
const extra = { ...SERVICE, namespace: "default", name: "extra", optional: true };

both("one optional read is forbidden for good, and the other is granted", async (forGood) => {
  const version =
    (v, drops) =>
    (_, { read }) => {
      read(extra);
      return { children: [labelled(v), ...(read(OPTIONAL_SECRET).error || !drops ? [y] : [])] };
    };
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [labelled("1"), y] }));
  await site.put("a", {});
  deny(site, "secrets", "services");
  assert.is(await site.upgrade(site.version(version("2", true), { reads: [SECRET, SERVICE] })), undefined, "set-up");
  await minutes(site, 2);
  assert.ok(site.has("y"), "set-up");
  deny(site, ...(forGood ? ["services"] : []));
  await minutes(site, 10);
  assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
  assert.is(site.held()?.length, 1);
});

both("an edit during the outage, after a restart, does not end the doubt", async (edits) => {
  const version =
    (v, drops) =>
    (_, { read }) => ({ children: [labelled(v), ...(read(OPTIONAL_SECRET).error || !drops ? [y] : [])] });
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, version("1", false));
  await site.put("a", {});
  await site.restart(() => deny(site, "secrets"));
  assert.is(await site.upgrade(site.version(version("2", true))), undefined, "set-up");
  await minutes(site, 1);
  await site.restart();
  if (edits) await site.put("a", { note: "unrelated" });
  assert.ok(site.has("y"), "set-up");
  deny(site);
  await minutes(site, 6);
  assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
  assert.is(site.held()?.length, 1);
});

for (const v of ["1", "2"])
  both(
    `an edit during the outage, with no restart, where the upgrade ${v === "1" ? "writes nothing" : "rewrites a child"}`,
    async (edits) => {
      const version =
        (v, drops) =>
        (_, { read }) => ({ children: [labelled(v), ...(read(OPTIONAL_SECRET).error || !drops ? [y] : [])] });
      const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [labelled("1"), y] }));
      await site.put("a", {});
      deny(site, "secrets");
      assert.is(await site.upgrade(site.version(version(v, true), { reads: [SECRET] })), undefined, "set-up");
      await minutes(site, 1);
      if (edits) await site.put("a", { note: "unrelated" });
      assert.ok(site.has("y"), "set-up");
      deny(site);
      await minutes(site, 6);
      assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
      assert.is(site.held()?.length, 1);
    },
  );

both("a janitor's two reads fail, and one recovers first", async (forGood) => {
  const version =
    (deletes) =>
    (_, { read }) => {
      read(extra);
      if (read(OPTIONAL_SECRET).error || !deletes) return { requeueAfter: 30 };
      const { items } = read({ ...CONFIG_MAP, namespace: "default" });
      return {
        deletes: items.map(({ metadata: { name } }) => ({ target: { ...CONFIG_MAP, namespace: "default", name } })),
      };
    };
  const site = await siteOf({ reads: [CONFIG_MAP, SECRET, SERVICE], deletes: [CONFIG_MAP] }, version(false));
  site.server.create(y.object);
  await site.put("a", {});
  await site.restart(() => deny(site, "secrets", "services"));
  assert.is(await site.upgrade(site.version(version(true))), undefined, "set-up");
  await minutes(site, 1);
  await site.restart();
  deny(site, ...(forGood ? ["services"] : []));
  await minutes(site, 10);
  assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
  assert.is(site.held()?.length, 1);
});

both("an upgrade in an outage is judged, after an edit while the host is down", async (edits) => {
  const plugin =
    (children) =>
    (_, { read }) => ({ children: read(OPTIONAL_SECRET).error ? [x, y] : children });
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, plugin([x, y]));
  await site.put("a", {});
  deny(site, "secrets");
  await site.restart();
  await site.wait(60_000);
  assert.is(await site.upgrade(site.version(plugin([x]))), undefined, "set-up");
  await site.wait(60_000);
  await site.restart(() => {
    site.faults.denied = [];
    if (edits) site.server.patch(A, { spec: { note: "unrelated" } });
  });
  await minutes(site, 5);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

const unlessDown =
  (children) =>
  (_, { read }) => ({ children: read({ ...OPTIONAL_SECRET, namespace: "default" }).error ? [x, y] : children });

both("an upgrade in an outage, with no version to compare with, is judged after an edit", async (edits) => {
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, unlessDown([x, y]));
  await site.put("a", {});
  deny(site, "secrets");
  await site.restart();
  await site.wait(60_000);
  await site.run.engine.suspend("p");
  assert.is(await site.upgrade(site.version(unlessDown([x])), null), undefined, "set-up");
  await site.wait(60_000);
  await site.restart(() => {
    site.faults.denied = [];
    if (edits) site.server.patch(A, { spec: { note: "unrelated" } });
  });
  await minutes(site, 5);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test.run();
