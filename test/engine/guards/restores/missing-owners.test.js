// The children of an owner that a hub has lost are held, through restarts and upgrades.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { definitionOf, startEngine } from "../../../support/engine.js";
import { pass } from "../../../support/time.js";
import { deleteOf, flag, generated, hasFlag, HUB_WIDGET, onHub, readingHub, withPlan, x, y, z } from "../objects.js";
import { A, CLAIM, cm, CONFIG_MAP, obey, SECRET, secret, siteOf, stopAll, WARNS, withControl } from "../site.js";
import { deny, label, linkTo, raiseFlag, siteWithHub, swapHub } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

test("a hub owner that left `for` is held when the hub is rebuilt", async () => {
  const site = await siteWithHub(
    { ...readingHub(CONFIG_MAP, CLAIM, SECRET), for: { ...HUB_WIDGET, labelSelector: "!paused" } },
    obey,
  );
  await site.put("a", { children: [x] });
  label(site.hub, "a", { paused: "yes" });
  await site.wait(60_000);
  site.replaceHub([]);
  await site.wait(60_000);
  await site.wait(60_000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

test("the log names the children that a hub with a new identity does not claim", async () => {
  const site = await siteOf(readingHub(CONFIG_MAP, CLAIM, SECRET), obey, { hub: true, identifiesHub: true });
  await site.put("a", { children: [x, y] });
  await site.put("b", { children: [z] });
  await site.wait(60_000);
  await site.run.stop();
  site.replaceHub([withPlan({ children: [x] })]);
  await site.start();
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.run.last("a").errors], [["x", "y", "z"], []], "set-up");
  const told = site.run.logs.flatMap(({ message }) => /(default\/\w) is left as an orphan/.exec(message)?.[1] ?? []);
  assert.equal(told.sort(), ["default/y", "default/z"]);
});

for (const leaves of [false, true])
  test(`a rebuilt hub is held, where the owner ${leaves ? "left" : "is in"} another plugin's selector`, async () => {
    const site = await siteWithHub(onHub(CONFIG_MAP), obey);
    const other = { name: "q", for: { ...HUB_WIDGET, labelSelector: "!paused" }, owns: [SECRET] };
    site.run.engine.install(definitionOf(other, () => ({ children: [] })));
    await site.put("a", { children: [x] });
    label(site.hub, "a", leaves ? { paused: "yes" } : { other: "yes" });
    await site.wait(600_000);
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
    site.replaceHub();
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]]);
  });

for (const leaves of [false, true])
  test(`a hold outlasts a failover, where the owner ${leaves ? "had left" : "was in"} for`, async () => {
    const scopes = { for: { ...HUB_WIDGET, labelSelector: "!paused" }, owns: [CONFIG_MAP] };
    const site = await siteWithHub(scopes, obey);
    let leads = false;
    const hub = new FaultyTransport({
      server: "memory://hub",
      send: (request) => site.hub.send(request),
      watch: (request, listener) => site.hub.watch(request, listener),
      close() {},
    });
    hub.denied = [{ resource: "namespaces" }];
    const home = linkTo(site.faults);
    const options = {
      clock: site.clock,
      namespace: "kube-public",
      clusters: { hub },
      assignment: { isAssigned: () => leads },
    };
    const standby = await startEngine(home, options);
    standby.engine.install(site.current);
    await standby.settled();
    await site.put("a", { children: [x] });
    if (leaves) label(site.hub, "a", { paused: "yes" });
    await site.wait(60_000);
    site.replaceHub();
    await site.wait(60_000);
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]], "set-up");
    await site.run.stop();
    [site.run, leads] = [standby, true];
    await standby.engine.onAcquired();
    await site.wait(5_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

for (const fails of [false, true])
  test(`a change of labels is no end, where the hub ${fails ? "fails to confirm it" : "confirms it"} and is rebuilt`, async () => {
    const site = await siteWithHub({ for: { ...HUB_WIDGET, labelSelector: "!paused" }, owns: [CONFIG_MAP] }, obey);
    await site.put("a", { children: [x] });
    const send = site.hub.send.bind(site.hub);
    site.hub.send = async (request) =>
      fails && request.path.includes("/widgets/a")
        ? { status: 500, headers: {}, body: '{"kind":"Status","code":500,"message":"etcd timed out"}' }
        : send(request);
    label(site.hub, "a", { paused: "yes" });
    for (let i = 0; i < 30; i++) await pass(site.clock, 1000);
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
    site.replaceHub();
    for (let i = 0; i < 30; i++) await pass(site.clock, 20_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]]);
  });

for (const how of ["returns early", "fails", "has its write refused"])
  both(`a lost hub's children are held, where their owner was once made again and ${how}`, async (step) => {
    const site = await siteWithHub(onHub(CONFIG_MAP, SECRET), obey);
    await site.put("a", { children: [x, y] });
    if (how === "has its write refused") site.faults.failing = [{ verb: "update", name: "y", code: 422 }];
    const edited = { object: { ...y.object, data: { a: "2" } } };
    const next = { "returns early": withPlan(WARNS), fails: { ...A, spec: { plan: "{" } } }[how];
    if (step) site.hub.delete(A);
    site.hub.apply(next ?? withPlan({ children: [x, edited] }));
    const { uid } = site.server.get(y.object).metadata;
    await site.wait(3_600_000);
    assert.is(site.server.get(y.object)?.metadata.uid, uid, "set-up");
    site.replaceHub();
    await site.wait(30_000);
    assert.ok(site.has("y"), "y was deleted without approval");
  });

both("a lost hub's generated Secret is held, where its owner was once made again", async (step) => {
  const site = await siteWithHub(onHub(CONFIG_MAP, SECRET), obey);
  await site.put("a", { children: [x, generated("s")] });
  if (step) site.hub.delete(A);
  await site.put("a", { children: [x] });
  await site.wait(3_600_000);
  assert.ok(site.has("s", SECRET), "set-up");
  site.replaceHub();
  await site.wait(30_000);
  assert.ok(site.has("x"), "set-up");
  assert.ok(site.has("s", SECRET), "s was deleted without approval");
});

for (const isDown of [false, true])
  test(`a hub's loss is held for an owner that was once deleted and brought back by an etcd restore, ${isDown ? "control with restart" : "host up"}`, async () => {
    const site = await siteWithHub(readingHub(CONFIG_MAP, SECRET, CLAIM), obey);
    const plan = { children: [x, generated("s")] };
    await site.put("a", plan);
    const { uid, creationTimestamp } = site.hub.get(A).metadata;
    site.hub.delete(A);
    await site.wait(5_000);
    site.replaceHub();
    site.hub.pin(A, { uid, creationTimestamp });
    site.hub.create(withPlan(plan));
    await site.wait(60_000);
    assert.equal([site.names(SECRET), site.hub.get(A).metadata.uid], [["s"], uid], "set-up");
    if (isDown) await site.run.stop().then(() => site.start());
    site.replaceHub();
    await site.wait(60_000);
    assert.equal([site.names(SECRET), site.names(CONFIG_MAP)], [["s"], ["x"]]);
  });

both("a held delete outlasts a start with the hub empty and the children unlisted", async (unlisted) => {
  const [s, t] = [secret("s"), secret("t")];
  const site = await siteWithHub(onHub(SECRET), () => ({ children: [s, t] }));
  await site.put("a", {});
  const original = site.replaceHub();
  await site.wait(30_000);
  assert.is(site.held()?.length, 2, "set-up");
  assert.is(await site.upgrade(site.version(() => ({ children: [s] }))), undefined, "set-up");
  if (unlisted) deny(site, "secrets");
  await site.restart();
  await site.wait(30_000);
  await site.restart(() => {
    swapHub(site, original);
    site.faults.denied = [];
  });
  await site.wait(30_000);
  assert.equal(site.names(SECRET), ["s", "t"]);
});

both("a janitor's held delete outlasts a restart while its hub is empty", async (restarts) => {
  const janitor =
    (deletes) =>
    ({ metadata }, { read }) => ({
      deletes: deletes ? read({ ...CONFIG_MAP, namespace: "default", name: metadata.name }).items.map(deleteOf) : [],
    });
  const scopes = { for: HUB_WIDGET, reads: [CONFIG_MAP], deletes: [CONFIG_MAP] };
  const site = await siteWithHub(scopes, janitor(false));
  for (const { object } of [x, y]) site.server.create(object);
  await site.put("x", {});
  await site.upgradeWithLate(site.version(janitor(true)), () => site.put("y", {}));
  assert.equal(site.names(CONFIG_MAP), ["y"], "set-up");
  assert.is(site.held()?.length, 1, "set-up");
  const original = site.replaceHub();
  await site.wait(30_000);
  if (restarts) await site.restart();
  await site.wait(30_000);
  swapHub(site, original);
  await site.wait(60_000);
  assert.equal(site.names(CONFIG_MAP), ["y"]);
});

both("a janitor's upgrade while its hub is empty is judged", async (isEmpty) => {
  const janitor =
    (deletes) =>
    (_, { read }) => ({ deletes: deletes ? read({ ...CONFIG_MAP, namespace: "default" }).items.map(deleteOf) : [] });
  const scopes = { for: HUB_WIDGET, reads: [CONFIG_MAP], deletes: [CONFIG_MAP] };
  const site = await siteWithHub(scopes, janitor(false));
  for (const { object } of [x, y]) site.server.create(object);
  await site.put("a", {});
  const original = isEmpty && site.replaceHub();
  await site.wait(30_000);
  await site.upgrade(site.version(janitor(true)));
  if (original) swapHub(site, original);
  await site.wait(60_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

for (const first of ["drops", "keeps", "migrates"])
  test(`an upgrade made while the hub had lost its owners is judged, where the first plan ${first}`, async () => {
    const site = await siteWithHub({ ...onHub(CONFIG_MAP, SECRET), reads: [SECRET] }, () => ({ children: [x, y] }));
    await site.put("a", {});
    const original = site.replaceHub();
    await site.wait(30_000);
    assert.is(site.held()?.length, 2, "set-up");
    const next = {
      drops: () => ({ children: [x] }),
      keeps: (_, { read }) => ({ children: hasFlag(read) ? [x] : [x, { ...y, keep: true }] }),
      migrates: ({ status }) => ({ status: { migrated: true }, children: status?.migrated ? [x] : [x, y] }),
    }[first];
    assert.is(await site.upgrade(site.version(next)), undefined, "set-up");
    swapHub(site, original);
    await site.wait(30_000);
    await raiseFlag(site);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const isEdited of [false, true])
  both(
    `an upgrade's held delete outlasts a time in which its owner was missing${isEdited ? ", and an edit" : ""}`,
    async (step) => {
      const scopes = { for: HUB_WIDGET, owns: [CONFIG_MAP], reads: [SECRET] };
      const site = await siteWithHub(scopes, ({ metadata }) => ({ children: [cm(metadata.name, "default")] }));
      await site.put("a", {});
      const next = (_, { read }) => (hasFlag(read, "outage") ? { requeueAfter: 5 } : { children: [] });
      await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
      assert.equal(site.held(), ["ConfigMap (v1) default/late"], "set-up");
      await site.run.stop();
      if (step) {
        const original = site.replaceHub();
        await site.start();
        await site.wait(30_000);
        await site.run.stop();
        site.hub = original;
      }
      site.server.create(flag("outage"));
      await site.start();
      await site.wait(30_000);
      if (isEdited) await site.put("late", { note: 1 });
      site.server.delete(flag("outage"));
      await site.wait(30_000);
      assert.equal(site.names(CONFIG_MAP), ["late"]);
    },
  );

test.run();
