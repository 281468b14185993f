// `kubectl delete --cascade=orphan` leaves the children, even those that can have no owner reference.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { pass } from "../../../support/time.js";
import { isEnding, ns, team, UNLESS_PAUSED, withPlan, x } from "../objects.js";
import {
  A,
  claim,
  CLAIM,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  SECRET,
  siteOf,
  stopAll,
  TENANT,
  WIDGET,
  withControl,
} from "../site.js";
import { collectGarbage } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

const children = [team, cm("x", "team")];
const CLEANUPS = {
  "no finalizer": [undefined, children],
  "a last plan that lists them": ["example.com/tidy", children],
  "a last plan that drops them": ["example.com/tidy", []],
};

for (const hub of [false, true])
  for (const [what, [finalizer, last]] of Object.entries(CLEANUPS))
    test(`the children of an owner ${hub ? "on a hub" : "in another namespace"} are released, with ${what}`, async () => {
      const scopes = { for: { ...WIDGET, ...(hub && { cluster: "hub" }) }, owns: [NAMESPACE, CONFIG_MAP], finalizer };
      const plan = ({ metadata }) => ({ children: metadata.deletionTimestamp ? last : children });
      const site = await siteOf(scopes, plan, { hub });
      const owners = site.hub ?? site.server;
      await site.put("a", {});
      owners.delete(A, { propagationPolicy: "Orphan" });
      await site.wait(5_000);
      const marks = children.map(({ object }) =>
        Object.keys(site.server.get(object).metadata.annotations ?? {}).filter((key) => !key.endsWith("/released")),
      );
      assert.equal([owners.list(WIDGET), marks], [[], [[], []]]);
    });

test("the next owner of that name is deleted as usual", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, ({ spec }) => ({ children: [cm(JSON.parse(spec.plan), "team")] }));
  site.server.create(team.object);
  await site.put("a", "first");
  site.server.delete(A, { propagationPolicy: "Orphan" });
  await site.wait(1000);
  await site.put("a", "second");
  site.server.delete(A);
  await site.wait(1000);
  assert.equal(site.names(CONFIG_MAP), ["first"]);
});

for (const [what, cleanup] of [
  ["lists them", { children: [cm("x", "team")], hold: true }],
  ["has errors", { errors: ["the service is down"] }],
  ["only holds", { hold: true }],
])
  test(`--cascade=orphan outlasts a restart, where the cleanup plan ${what}`, async () => {
    let down = true;
    const plan = ({ metadata }) =>
      !metadata.deletionTimestamp ? { children: [cm("x", "team")] } : down ? cleanup : {};
    const site = await siteOf({ owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, plan);
    site.server.create(team.object);
    await site.put("a", {});
    site.server.delete(A, { propagationPolicy: "Orphan" });
    await site.wait(60_000);
    assert.equal(
      [site.server.get(A).metadata.finalizers, site.names(CONFIG_MAP)],
      [["example.com/tidy"], ["x"]],
      "set-up",
    );
    await site.run.stop();
    down = false;
    await site.start();
    await site.wait(5_000);
    assert.equal([site.server.list(WIDGET), site.names(CONFIG_MAP)], [[], ["x"]]);
  });

for (const how of ["later", "at once", "while the release is retried"])
  test(`--cascade=orphan leaves a child, where the owner is made again ${how}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
    site.server.create({ ...NAMESPACE, metadata: { name: "team" } });
    await site.put("a", { children: [cm("x", "team")] });
    await site.wait(60_000);
    if (how.startsWith("while")) site.faults.failing = [{ verb: "update", resource: "configmaps", name: "x" }];
    site.server.delete(A, { propagationPolicy: "Orphan" });
    if (how !== "at once") await site.wait(1000);
    assert.equal(site.names(WIDGET), [], "set-up");
    site.faults.failing = [];
    await site.put("a", { children: [] });
    await site.wait(60_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

for (const paused of [false, true])
  test(`--cascade=orphan outlasts a restart, for an owner ${paused ? "that has left for" : "in for"}`, async () => {
    const site = await siteOf({ for: UNLESS_PAUSED, owns: [CONFIG_MAP] }, obey);
    site.server.create(team.object);
    await site.put("a", { children: [cm("x", "team")] });
    site.server.patch(A, { metadata: { finalizers: ["example.com/other"], labels: paused ? { paused: "yes" } : {} } });
    await site.wait(60_000);
    site.server.delete(A, { propagationPolicy: "Orphan" });
    await site.wait(60_000);
    await site.run.stop();
    await site.start();
    site.server.patch(A, { metadata: { finalizers: null } });
    await site.wait(60_000);
    assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [[], ["x"]]);
  });

for (const byName of [false, true])
  test(`--cascade=orphan leaves a claim that the cleanup ${byName ? "deletes by name" : "drops"}`, async () => {
    const data = { ...claim("data", "default"), ...(!byName && { onRemoval: "delete" }) };
    const plan = ({ metadata }) =>
      metadata.deletionTimestamp
        ? { children: [], deletes: byName ? [{ target: { ...CLAIM, name: "data" } }] : [] }
        : { children: [data] };
    const site = await siteOf({ owns: [CLAIM], finalizer: "example.com/tidy" }, plan);
    await site.put("a", {});
    assert.equal(site.names(CLAIM), ["data"], "set-up");
    site.server.delete(A, { propagationPolicy: "Orphan" });
    await site.wait(60_000);
    assert.equal([site.names(WIDGET), site.names(CLAIM)], [[], ["data"]]);
  });

for (const byName of [false, true])
  test(`--cascade=orphan while the host is down leaves a referenced child that the cleanup ${byName ? "deletes by name" : "drops"}`, async () => {
    const cleanup = byName ? { deletes: [{ target: { ...CLAIM, name: "data" } }] } : { children: [] };
    const plan = ({ metadata }) =>
      metadata.deletionTimestamp ? cleanup : { children: [{ ...claim("data"), onRemoval: "delete" }] };
    const site = await siteOf({ owns: [CLAIM], finalizer: "example.com/tidy" }, plan);
    await site.put("a", {});
    assert.is(site.server.list(CLAIM)[0].metadata.ownerReferences.length, 1, "set-up");
    await site.run.stop();
    site.server.delete(A, { propagationPolicy: "Orphan" });
    assert.not.ok(site.server.list(CLAIM)[0].metadata.ownerReferences?.length, "set-up: stripped");
    await site.start();
    await site.wait(5_000);
    assert.equal([site.names(WIDGET), site.names(CLAIM)], [[], ["data"]]);
  });

test(`--cascade=orphan leaves a child whose release fails until the owner has been made and deleted again`, async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.server.create({ ...NAMESPACE, metadata: { name: "team" } });
  await site.put("a", { children: [cm("x", "team")] });
  const there = () => site.server.list(CONFIG_MAP).filter(({ metadata }) => metadata.name === "x").length;
  assert.is(there(), 1, "set-up");
  site.faults.failing = [{ resource: "configmaps", name: "x", verb: "update", code: 500 }];
  site.server.delete(A, { propagationPolicy: "Orphan" });
  await site.wait(1000);
  await site.put("a", { children: [] });
  assert.is(there(), 1, "set-up: there until the successor ends");
  site.server.delete(A);
  await site.wait(5_000);
  assert.is(there(), 1);
});

test("a plain delete removes children, after an earlier owner's --cascade=orphan, where the plan has errors", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.server.create(team.object);
  await site.put("a", { children: [cm("first", "team")] });
  site.server.delete(A, { propagationPolicy: "Orphan" });
  await site.wait(5_000);
  await site.put("a", { children: [cm("second", "team")], errors: ["one entry is bad"] });
  assert.equal(site.names(CONFIG_MAP), ["first", "second"], "set-up");
  site.server.delete(A);
  await site.wait(60_000);
  assert.equal(site.names(CONFIG_MAP), ["first"]);
});

test("--cascade=orphan while the host is down leaves a child whose sibling lost its reference", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.server.create({ ...NAMESPACE, metadata: { name: "team" } });
  await site.put("a", { children: [cm("x"), cm("y", "team")] });
  await site.run.stop();
  site.server.delete(A, { propagationPolicy: "Orphan" });
  await site.start();
  await site.wait(5000);
  assert.equal(site.names(CONFIG_MAP).sort(), ["x", "y"]);
});

test("--cascade=orphan while the host is down leaves a far child, where its sibling lost its reference and the owner is made again", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET, CLAIM], reads: [CONFIG_MAP] }, obey);
  site.server.create({ apiVersion: "v1", kind: "Namespace", metadata: { name: "far" } });
  await site.put("a", { children: [x, cm("y", "far")] });
  await site.wait(60_000);
  await site.run.stop();
  site.server.delete(A, { propagationPolicy: "Orphan" });
  await site.wait(60_000).catch(() => {});
  assert.not(site.server.get(x.object).metadata.ownerReferences?.length, "set-up");
  site.server.create(withPlan({ children: [cm("k", "default")] }));
  await site.start();
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP).sort(), ["k", "x", "y"]);
});

both("`--cascade=orphan` with the host down spares a Namespace made while another plugin loaded", async (loads) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE] }, obey);
  site.run.engine.loading = () => (loads ? ["q"] : []);
  await site.put("t", { children: [ns("n")] }, TENANT);
  await site.restart(() => {
    site.server.delete({ ...TENANT, name: "t" }, { propagationPolicy: "Orphan" });
    site.server.collectGarbage();
  });
  await site.wait(10_000);
  site.server.collectGarbage();
  assert.ok(site.has("n", NAMESPACE));
});

const far = cm("far", "other");
const finalizer = "example.com/p";
const FAR_CLEANUPS = {
  drops: () => ({ children: [] }),
  lists: obey,
  "says nothing of": () => ({}),
  "deletes by name": () => ({
    children: [],
    deletes: [{ target: { ...CONFIG_MAP, namespace: "other", name: "far" } }],
  }),
  "drops after a status": (it) =>
    it.status?.phase ? { children: [], status: it.status } : { hold: true, status: { phase: "Ending" } },
};

for (const [how, cleanup] of Object.entries(FAR_CLEANUPS))
  both(
    `--cascade=orphan with a finalizer and the host down, where the cleanup ${how} the far child`,
    async (isDown) => {
      const site = await siteOf({ owns: [CONFIG_MAP], finalizer }, (it) => (isEnding(it) ? cleanup(it) : obey(it)));
      site.server.create({ ...NAMESPACE, metadata: { name: "other" } });
      await site.put("a", { children: [x, far] });
      assert.equal(site.names(CONFIG_MAP), ["x", "far"], "set-up");
      const orphan = () => (site.server.delete(A, { propagationPolicy: "Orphan" }), site.server.collectGarbage());
      if (isDown) await site.restart(orphan);
      else orphan();
      await collectGarbage(site);
      assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [[], ["x", "far"]]);
    },
  );

both(
  "--cascade=orphan with a finalizer and the host down, where the cleanup lists and later drops the far child",
  async (isDown) => {
    const cleanup = (it) =>
      it.status?.phase
        ? { children: [], status: it.status }
        : { children: [far], hold: true, status: { phase: "Ending" } };
    const site = await siteOf({ owns: [CONFIG_MAP], finalizer }, (it) => (isEnding(it) ? cleanup(it) : obey(it)));
    site.server.create({ ...NAMESPACE, metadata: { name: "other" } });
    await site.put("a", { children: [x, far] });
    const orphan = () => site.server.delete(A, { propagationPolicy: "Orphan" });
    if (isDown) await site.restart(orphan);
    else orphan();
    await collectGarbage(site);
    assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [[], ["x", "far"]]);
  },
);

for (const withFinalizer of [false, true])
  for (const late of ["widgets", "configmaps"])
    both(
      `--cascade=orphan in a gap of the watch, ${withFinalizer ? "with" : "without"} a finalizer, where ${late} are listed last`,
      async (gap) => {
        const site = await siteOf({ owns: [CONFIG_MAP], finalizer: withFinalizer ? finalizer : undefined }, (it) =>
          isEnding(it) ? { children: [] } : obey(it),
        );
        site.server.create({ ...NAMESPACE, metadata: { name: "other" } });
        await site.put("a", { children: [x, far] });
        if (gap) site.server.endWatches();
        site.server.delete(A, { propagationPolicy: "Orphan" });
        if (gap) {
          site.server.compact();
          site.failGet = new RegExp(`/${late}$|/${late}\\?`);
          await pass(site.clock, 3000);
          site.failGet = undefined;
          await pass(site.clock, 60_000);
        }
        await collectGarbage(site);
        assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [[], ["x", "far"]]);
      },
    );

test("a terminating owner's other children go, where someone takes the reference off only one", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP], finalizer }, (it) => (isEnding(it) ? { children: [] } : obey(it)));
  site.server.create({ ...NAMESPACE, metadata: { name: "other" } });
  await site.put("a", { children: [x, cm("next", "default"), far] });
  await site.restart(() => {
    site.server.patch(x.object, { metadata: { ownerReferences: null } });
    site.server.delete(A);
  });
  await collectGarbage(site);
  assert.equal([site.names(WIDGET), site.names(CONFIG_MAP)], [[], ["x"]]);
});

test.run();
