// A Namespace takes no held child along, and a hold lists the Namespace that its approval lets go.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { definitionOf } from "../../../support/engine.js";
import {
  deleteOf,
  generated,
  HUB_WIDGET,
  ns,
  onHub,
  readingHub,
  refTo,
  team,
  widget,
  withPlan,
  x,
  z,
} from "../objects.js";
import {
  A,
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  SECRET,
  secret,
  siteOf,
  stopAll,
  TENANT,
  WIDGET,
  withControl,
} from "../site.js";
import { approve, deny, emptyHub, restoreHub, siteWithHub } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

test("a held child does not go with the Namespace of a deleted owner", async () => {
  const site = await siteWithHub({ for: HUB_WIDGET, owns: [NAMESPACE, CLAIM, CONFIG_MAP, SECRET] }, obey);
  await site.put("a", { children: [team, cm("y", "team")] });
  await site.run.stop();
  site.hub = emptyHub(site);
  site.hub.create(withPlan({ children: [team] }));
  await site.start();
  assert.equal(site.held(), ["ConfigMap (v1) team/y"], "set-up");
  site.hub.delete(A);
  await site.wait(1000);
  assert.equal(site.names(CONFIG_MAP), ["y"]);
});

const deletesClaim = [{ target: { ...CLAIM, namespace: "team", name: "data" } }];

for (const kind of [TENANT, WIDGET])
  for (const finalizer of [undefined, "example.com/tidy"])
    test(`a claim whose delete is held outlasts its ${kind.kind}'s Namespace, with the finalizer ${finalizer}`, async () => {
      let isDown = false;
      const scopes = { for: kind, finalizer, owns: [NAMESPACE, CLAIM] };
      const site = await siteOf(scopes, () => ({ children: [team, claim("data", "team")] }));
      await site.put("a", {}, kind);
      isDown = true;
      await site.upgrade(
        site.version(() => (isDown ? { errors: ["down"] } : { children: [team], deletes: deletesClaim })),
      );
      isDown = false;
      await site.run.stop();
      await site.start();
      await site.wait(5000);
      assert.equal([site.names(CLAIM), site.held()], [["data"], ["PersistentVolumeClaim (v1) team/data"]], "set-up");
      site.server.delete({ ...kind, metadata: { name: "a", namespace: kind === WIDGET ? "default" : undefined } });
      await site.wait(30_000);
      assert.equal([site.names(kind), site.names(CLAIM)], [[], ["data"]]);
    });

test("a claim whose delete is held outlasts a cleanup that drops its Namespace", async () => {
  let isDown = false;
  const site = await siteOf({ finalizer: "example.com/tidy", owns: [NAMESPACE, CLAIM] }, () => ({
    children: [team, claim("data", "team")],
  }));
  await site.put("a", {});
  isDown = true;
  const next = ({ metadata }) =>
    isDown ? { errors: ["down"] } : { children: metadata.deletionTimestamp ? [] : [team], deletes: deletesClaim };
  await site.upgrade(site.version(next));
  isDown = false;
  await site.wait(120_000);
  assert.equal([site.names(CLAIM), site.held()], [["data"], ["PersistentVolumeClaim (v1) team/data"]], "set-up");
  site.server.delete(A);
  await site.wait(30_000);
  assert.equal([site.names(WIDGET), site.names(CLAIM)], [[], ["data"]]);
});

async function heldInside(finalizer) {
  const site = await siteWithHub({ for: HUB_WIDGET, owns: [NAMESPACE, CONFIG_MAP], finalizer }, obey);
  await site.put("a", { children: [ns("n")] });
  await site.put("b", { children: [cm("inner", "n")] });
  const B = { ...WIDGET, namespace: "default", name: "b" };
  await site.restart(() => (site.hub.patch(B, { metadata: { finalizers: null } }), site.hub.delete(B)));
  await site.wait(10_000);
  assert.is(site.held()?.length, 1, "set-up");
  site.hub.delete(A);
  await site.wait(600_000);
  return site;
}

both("another owner's held child outlasts a cleanup that drops its Namespace", async (step) => {
  const site = await heldInside(step ? "example.com/f" : undefined);
  assert.ok(site.has("inner"), "the held child was deleted");
  assert.not.ok(site.hub.get(A), "the finalizer hangs");
});

for (const how of ["drops it", "ends"])
  both(`a missing owner's child does not go with a Namespace whose owner ${how}`, async (whileDown) => {
    const scopes = { ...onHub(CONFIG_MAP, NAMESPACE), finalizer: "example.com/f" };
    const site = await siteWithHub(scopes, (it) => (it.metadata.deletionTimestamp ? { children: [] } : obey(it)));
    await site.put("b", { children: [ns("team")] });
    for (let index = 0; index < 100; index++) site.hub.create(widget(`m${index}`, { plan: "{}" }));
    await site.put("a", { children: [cm("data", "team")] });
    const b = widget("b", { plan: JSON.stringify({ children: [] }) });
    const letGo = () => (how === "ends" ? site.hub.delete(b) : site.hub.apply(b));
    await site.restart(() => {
      site.hub.patch(A, { metadata: { finalizers: null } });
      site.hub.delete(A);
      if (whileDown) letGo();
    });
    if (!whileDown) letGo();
    await site.wait(5000);
    site.server.collectGarbage();
    const team = site.server.get(ns("team").object);
    assert.ok(team && !team.metadata.deletionTimestamp, `the Namespace was deleted; data: ${site.has("data")}`);
    assert.ok(site.has("data"));
  });

test("a Namespace goes with a missing owner's child in it, once that is approved", async () => {
  const site = await siteWithHub(onHub(CONFIG_MAP, NAMESPACE), obey);
  await site.put("b", { children: [team] });
  await site.put("a", { children: [cm("data", "team")] });
  await site.restart(() => site.replaceHub());
  approve(site);
  await site.wait(60_000);
  assert.equal([site.names(NAMESPACE), site.held()], [[], undefined]);
});

both("a Namespace does not take along a held child that the plan deletes by name", async (named) => {
  const scopes = { for: HUB_WIDGET, owns: [CONFIG_MAP], deletes: [NAMESPACE] };
  const site = await siteWithHub(scopes, obey);
  const namespace = site.server.create({ ...NAMESPACE, metadata: { name: "n" } });
  await site.put("a", { children: [cm("data", "n")] });
  const deletes = [deleteOf(namespace), ...(named ? [deleteOf(site.server.get(cm("data", "n").object))] : [])];
  await site.restart(() => site.replaceHub([withPlan({ children: [], deletes })]));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["data"]);
});

both("a held child outlasts the Namespace's owner", async (ownerDeleted) => {
  const site = await siteWithHub({ for: HUB_WIDGET, owns: [CONFIG_MAP] }, obey);
  site.run.install({ name: "q", for: TENANT, finalizer: "example.com/cleanup", owns: [NAMESPACE] }, (it) =>
    it.metadata.deletionTimestamp ? { children: [] } : obey(it),
  );
  const tenant = (children) => ({ ...TENANT, metadata: { name: "t" }, spec: { plan: JSON.stringify({ children }) } });
  site.server.apply(tenant([team]));
  await site.wait(5000);
  await site.put("a", { children: [cm("x", "team")] });
  site.replaceHub();
  await site.wait(30_000);
  assert.is(site.held()?.length, 1, "set-up");
  if (ownerDeleted) site.server.delete(tenant([]));
  else site.server.apply(tenant([]));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

both("a Namespace waits for the held child of a plugin that is suspended", async (suspends) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.run.engine.install(definitionOf({ name: "q", for: TENANT, owns: [NAMESPACE] }, obey));
  await site.put("t", { children: [ns("n")] }, TENANT);
  await site.put("a", { children: [x] });
  const dropsAll = site.version(() => ({ children: [] }));
  await site.upgradeWithLate(dropsAll, () => site.put("b", { children: [cm("late", "n")] }));
  assert.equal(site.held(), ["ConfigMap (v1) n/late"], "set-up");
  if (suspends) await site.run.engine.suspend("p");
  await site.put("t", { children: [] }, TENANT);
  site.server.collectGarbage();
  assert.ok(site.has("late"));
});

for (const why of ["a restore", "an upgrade"])
  both(`another plugin's Namespace waits for a child that is held after ${why}`, async (step) => {
    const inner = cm("y", "n");
    const tenants = { name: "tenants", for: TENANT };
    const reconcilers = [{ name: "main", for: HUB_WIDGET }, ...(step ? [] : [tenants])];
    const site = await siteWithHub({ owns: [CONFIG_MAP, NAMESPACE], reconcilers }, obey);
    if (step) site.run.install({ name: "q", for: TENANT, owns: [NAMESPACE] }, obey);
    const tenant = (children) => {
      site.server.apply({ ...TENANT, metadata: { name: "t" }, spec: { plan: JSON.stringify({ children }) } });
      return site.wait(5000);
    };
    await tenant([ns("n")]);
    if (why === "a restore") {
      await site.put("a", { children: [x] });
      await site.put("a", { children: [x, inner] });
      await restoreHub(site, { children: [x] });
    } else {
      await site.put("b", { children: [z] });
      const next = site.version((it) => (it.kind === "Tenant" ? obey(it) : { children: [] }));
      await site.upgradeWithLate(next, () => site.put("a", { children: [inner] }));
    }
    assert.is(site.held()?.length, 1, "set-up");
    await tenant([]);
    assert.ok(site.has("n", NAMESPACE) && site.has("y"), "the Namespace was deleted, with y in it");
  });

test("a token for a missing owner's Namespace does not take along a child that was held after it", async () => {
  const site = await siteWithHub({ for: HUB_WIDGET, owns: [NAMESPACE, CONFIG_MAP] }, obey);
  await site.put("a", { children: [team] });
  const plan = { children: [cm("x", "team")] };
  await site.put("b", plan);
  site.replaceHub([withPlan(plan, "b")]);
  await site.wait(30_000);
  const { token, examples } = site.run.engine.health("p").held;
  assert.equal(examples, ["Namespace (v1) team"], "set-up");
  await site.run.stop();
  site.replaceHub();
  await site.start();
  approve(site, token);
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
  approve(site);
  await site.wait(30_000);
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.names(NAMESPACE)], [[], []]);
});

test("a token for a Namespace does not take along a late owner's claim, whose delete is held", async () => {
  const data = { ...claim("data", "team"), onRemoval: "delete" };
  const site = await siteOf({ owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET] }, ({ metadata }) => ({
    children: metadata.name === "a" ? [team] : [data],
  }));
  await site.put("a", {});
  await site.upgradeWithLate(
    site.version(() => ({ children: [] })),
    async () => {
      await site.put("b", {});
      assert.equal(site.names(CLAIM), ["data"], "set-up");
    },
  );
  await site.wait(5_000);
  assert.equal(site.names(CLAIM), ["data"]);
});

test("a restored owner's Namespace waits for a generated Secret, after its approval", async () => {
  const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, NAMESPACE, SECRET), obey);
  await site.put("a", { children: [x, team, generated("s", "team")] });
  site.replaceHub([withPlan({ children: [x] })]);
  await site.wait(30_000);
  if (site.held()) approve(site);
  await site.wait(30_000);
  assert.equal(site.names(SECRET), ["s"]);
});

test("an upgrade that drops a Namespace beside a kept Secret is held, or the Namespace stays", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET] }, () => ({
    children: [x, team, generated("s", "team")],
  }));
  await site.put("a", {});
  const held = await site.upgrade(site.version(() => ({ children: [x] })));
  await site.wait(5_000);
  assert.ok(held || site.names(SECRET).length === 1);
});

test("an approved Namespace waits while its claims cannot be listed", async () => {
  const site = await siteWithHub(onHub(NAMESPACE, CLAIM), obey);
  await site.put("a", { children: [team, claim("data", "team")] });
  await site.run.stop();
  site.replaceHub();
  deny(site, "persistentvolumeclaims");
  await site.start();
  await site.wait(30_000);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]], "set-up");
  if (site.run.engine.holds("p").problem) {
    approve(site);
    await site.wait(30_000);
  }
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
});

test("an approved Namespace waits for a child in it that cannot be deleted", async () => {
  const site = await siteWithHub(onHub(NAMESPACE, CONFIG_MAP), obey);
  await site.put("a", { children: [team, cm("x", "team")] });
  site.replaceHub();
  await site.wait(30_000);
  site.faults.failing = [{ verb: "delete", resource: "configmaps", code: 403, message: "protected by policy" }];
  approve(site);
  await site.wait(30_000);
  assert.equal([site.names(NAMESPACE), site.names(CONFIG_MAP)], [["team"], ["x"]]);
});

test("an upgrade's hold lists the Namespace that goes once its claim has been deleted by name", async () => {
  const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, () => ({ children: [team, claim("data", "team")] }));
  await site.put("a", {});
  const next = () => ({ children: [], deletes: [{ target: { ...CLAIM, namespace: "team", name: "data" } }] });
  const { examples } = await site.upgrade(site.version(next));
  assert.equal(examples, ["Namespace (v1) team", "PersistentVolumeClaim (v1) team/data"]);
});

both(
  "a hold lists the Namespace that its approval lets go, where the new version makes a child too",
  async (writes) => {
    const password = { ...secret("password", "team"), generate: { p: {} } };
    const site = await siteOf({ for: TENANT, owns: [NAMESPACE, SECRET, CONFIG_MAP] }, obey);
    await site.put("t", { children: [team, password, x] }, TENANT);
    await site.put("t", { children: [x] }, TENANT);
    assert.ok(site.has("team", NAMESPACE), "set-up");
    const { uid } = site.server.get(password.object).metadata;
    const more = writes ? [cm("new", "default")] : [];
    const next = site.version(() => ({
      children: [x, ...more],
      deletes: [{ target: { ...refTo(SECRET, "password", "team"), uid } }],
    }));
    const held = await site.upgrade(next);
    approve(site, held.token);
    await site.upgrade(next);
    await site.wait(60_000);
    const isGone = !site.has("team", NAMESPACE);
    assert.ok(
      !isGone || held.examples.some((it) => it.startsWith("Namespace")),
      `the hold listed only ${held.examples}`,
    );
  },
);

test.run();
