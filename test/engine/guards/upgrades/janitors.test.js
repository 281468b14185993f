// A plugin that deletes expired objects by name goes on through an upgrade that changes none of its deletes.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { deleteOf, flag, hasFlag, inDefault, refTo } from "../objects.js";
import { A, CLAIM, claim, cm, CONFIG_MAP, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "../site.js";

test.after.each(stopAll);

const both = withControl(test);

test("an expiry waits for nobody, where the janitor warned of it during an upgrade that changed nothing", async () => {
  let isDue = false;
  const plan = () =>
    isDue
      ? { deletes: [{ target: { ...WIDGET, name: "a" } }] }
      : { requeueAfter: 60, events: [{ type: "Warning", reason: "ExpiresSoon" }] };
  const site = await siteOf({ deletes: [WIDGET] }, plan);
  await site.put("a", {});
  assert.not.ok(await site.upgrade(site.version(plan)), "set-up");
  await site.wait(600_000);
  isDue = true;
  await site.wait(120_000);
  assert.equal([site.names(WIDGET), site.held()], [[], undefined]);
});

for (const writes of [false, true])
  test(`an expiry waits for nobody, where the janitor warns and an upgrade ${writes ? "rewords its status" : "changes nothing (control)"}`, async () => {
    let isDue = false;
    const version =
      (note) =>
      ({ metadata: { uid } }) =>
        isDue
          ? { deletes: [{ target: { ...WIDGET, namespace: "default", name: "a", uid } }] }
          : { status: { note }, events: [{ type: "Warning", reason: "ExpiresSoon" }], requeueAfter: 60 };
    const site = await siteOf({ deletes: [WIDGET] }, version("soon"));
    await site.put("a", {});
    assert.not(await site.upgrade(site.version(version(writes ? "expires soon" : "soon"))));
    await site.wait(600_000);
    isDue = true;
    await site.wait(120_000);
    assert.equal([site.names(WIDGET), site.held()], [[], undefined]);
  });

for (const first of ["[] (control)", "[] and a Warning"])
  test(`an edit's delete by name waits for nobody, after an upgrade that changed nothing, where the plan had ${first}`, async () => {
    const plan = (_, { read }) => {
      const [found] = read({ ...CLAIM, namespace: "default", name: "data" }).items;
      if (!found)
        return { children: [], events: first.includes("Warning") ? [{ type: "Warning", reason: "NoSource" }] : [] };
      return { children: [], deletes: [{ target: { ...CLAIM, namespace: "default", name: "data" } }] };
    };
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [CLAIM], deletes: [CLAIM] }, plan);
    await site.put("a", {});
    await site.upgrade(site.version(plan));
    await site.wait(600_000);
    site.server.create(claim("data", "default").object);
    await site.wait(5_000);
    assert.equal([site.names(CLAIM), site.held()], [[], undefined]);
  });

both("a janitor needs no approval, where it had errors during an upgrade", async (step) => {
  const plan = (_, { read }) =>
    !hasFlag(read)
      ? { errors: ["down"] }
      : {
          deletes: read({ ...CONFIG_MAP, namespace: "default" }).items.map(({ metadata: { name } }) => ({
            target: { ...CONFIG_MAP, namespace: "default", name },
          })),
        };
  const site = await siteOf({ reads: [SECRET, CONFIG_MAP], deletes: [CONFIG_MAP] }, plan);
  for (let i = 0; i < 500; i++) site.server.create(inDefault(`expired${i}`));
  await site.put("a", {});
  if (step) await site.upgrade(site.version(plan));
  site.server.create(flag());
  await site.wait(60_000);
  assert.is(site.names(CONFIG_MAP).length, 0);
});

both("a janitor goes on whose work comes due just as an upgrade rewords its status", async (step) => {
  const janitor =
    (report) =>
    (_, { read }) => ({
      status: { report },
      deletes: read({ ...SECRET, namespace: "default" }).items.map(({ metadata: { name, namespace } }) => ({
        target: { ...SECRET, namespace, name },
      })),
    });
  const site = await siteOf({ reads: [SECRET], deletes: [SECRET] }, janitor("v1"));
  await site.put("a", {});
  const expire = () => ["e1", "e2", "e3"].forEach((name) => site.server.create(secret(name).object));
  const stop = site.server.onChange(() => {
    if (!step || site.server.get(A).status.report !== "v2") return;
    stop();
    queueMicrotask(expire);
  });
  assert.not(await site.upgrade(site.version(janitor("v2"))), "set-up");
  if (!step) expire();
  await site.wait(3_600_000);
  assert.equal(site.names(SECRET), [], `held: ${site.held()}`);
});

both("a janitor with 500 expired objects goes on through an upgrade that changed nothing", async (inBatches) => {
  let expiry = Infinity;
  const janitor = (_, { read, now }) => {
    const expired = Date.parse(now) < expiry ? [] : read({ ...CONFIG_MAP, namespace: "default" }).items;
    return { deletes: expired.slice(0, inBatches ? 100 : 500).map(deleteOf), requeueAfter: 3600 };
  };
  const site = await siteOf({ reads: [CONFIG_MAP], deletes: [CONFIG_MAP] }, janitor);
  for (let index = 0; index < 500; index++) site.server.create(cm(`job${index}`, "default").object);
  expiry = site.clock.now() + 60_000;
  await site.put("a", {});
  await site.wait(120_000);
  assert.is(await site.upgrade(site.version(janitor)), undefined, "set-up");
  for (let turn = 0; turn < 6; turn++) await site.wait(3_600_000);
  assert.is(
    site.names(CONFIG_MAP).length,
    0,
    `${site.names(CONFIG_MAP).length} left: ${site.run.engine.health("p").message}`,
  );
});

both("a janitor goes on after a harmless upgrade and a restart, where one delete keeps failing", async (stuck) => {
  const plan = (_, { read }) => ({
    deletes: read({ ...CONFIG_MAP, namespace: "default" }).items.map(({ metadata }) => ({
      target: refTo(CONFIG_MAP, metadata.name),
    })),
  });
  const site = await siteOf({ reads: [CONFIG_MAP], deletes: [CONFIG_MAP] }, plan);
  if (stuck) site.faults.failing = [{ verb: "delete", name: "stuck", code: 500, message: "failed calling webhook" }];
  site.server.create(cm("stuck", "default").object);
  await site.put("a", {});
  await site.upgrade(site.version(plan));
  await site.wait(3_600_000);
  await site.restart();
  for (let n = 0; n < 500; n++) site.server.create(cm(`expired${n}`, "default").object);
  await site.wait(60_000);
  assert.is(
    site.names(CONFIG_MAP).filter((it) => it !== "stuck").length,
    0,
    String(site.run.engine.health("p").message),
  );
});

both("a janitor's expired objects go, long after an upgrade during which one delete was refused", async (step) => {
  const old = { ...CONFIG_MAP, namespace: "default" };
  const janitor = (_, { read }) => ({
    deletes: read(old).items.map(({ metadata: { name, namespace } }) => ({
      target: { ...CONFIG_MAP, name, namespace },
    })),
  });
  const site = await siteOf({ reads: [old], deletes: [old] }, janitor);
  site.faults.failing = [{ verb: "delete", name: "stuck", code: 403, message: "denied by a policy" }];
  site.server.create(cm("stuck", "default").object);
  await site.put("a", {});
  if (step) assert.is(await site.upgrade(site.version(janitor)), undefined, "set-up");
  await site.wait(3_600_000);
  await site.restart(() => {
    site.server.delete(cm("stuck", "default").object);
    for (let n = 0; n < 500; n++) site.server.create(cm(`job${n}`, "default").object);
  });
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP).length, site.run.engine.health("p").reason], [0, undefined]);
});

test.run();
