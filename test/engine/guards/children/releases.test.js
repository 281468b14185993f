// A claim is released in place of a delete, and stays its owner's while that is in doubt.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { pass } from "../../../support/time.js";
import { marksOf } from "../../setup.js";
import { generated, hasFlag, HUB_WIDGET, onHub, team, widget, x } from "../objects.js";
import {
  A,
  CLAIM,
  claim,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  RELEASED,
  SECRET,
  siteOf,
  stopAll,
  WARNS,
  withControl,
} from "../site.js";
import { collectGarbage, emptyHub, isGoing, minutes, raiseFlag, siteWithHub } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

const owns = [CLAIM, CONFIG_MAP, SECRET];

test("the log says when a claim is released", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [claim("data")] });
  await site.put("a", { children: [] });
  const said = site.run.logs.filter(({ level }) => level === "info").map(({ message }) => message);
  assert.ok(said.includes("PersistentVolumeClaim (v1) default/data is released, and stays"));
});

const refusals = (site) =>
  site.run.logs
    .map((it) => JSON.stringify(it))
    .filter((it) => /not ours/.test(it))
    .slice(0, 1);
const marks = (site, kind) => Object.keys(site.server.list(kind)[0].metadata.annotations ?? {}).length;

test("a typing error that makes a plugin return early does not cost its claim", async () => {
  const site = await siteOf({ owns }, obey);
  const good = { children: [claim("data")] };
  for (const plan of [good, WARNS, good]) await site.put("a", plan);
  assert.equal([marks(site, CLAIM), refusals(site)], [1, []]);
});

test("an upgrade that only warns is held, or does not cost the claim", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [claim("data")] });
  assert.is(await site.upgrade(site.version(() => WARNS)), undefined, "set-up");
  await site.upgrade(site.version(obey));
  assert.equal([marks(site, CLAIM), refusals(site)], [1, []]);
});

test("a hub that is rebuilt and then restored gets its claim back", async () => {
  const site = await siteWithHub({ for: HUB_WIDGET, owns }, obey);
  const plan = { children: [claim("data", "default"), x] };
  await site.put("a", plan);
  await site.run.stop();
  site.hub = emptyHub(site);
  await site.start();
  assert.equal(site.held(), ["ConfigMap (v1) default/x", "PersistentVolumeClaim (v1) default/data"], "set-up");
  await site.put("a", plan);
  assert.equal([marks(site, CLAIM), refusals(site)], [1, []]);
});

test("an upgrade says which children it stops watching", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP, CLAIM] }, obey);
  await site.put("a", { children: [cm("x"), claim("data")] });
  const warnings = () =>
    site.run.logs.filter(({ level, message }) => level === "warn" && /outside `owns`/.test(message));
  const next = () => ({ children: [cm("x")] });
  await site.upgrade(site.version(next, { owns: [CONFIG_MAP] }));
  assert.equal(
    warnings().map(({ message }) => message.split(" is ")[0]),
    ["PersistentVolumeClaim (v1) default/data"],
  );
});

test("a claim stays where its plan gives it the owner's controller reference", async () => {
  const plan = ({ apiVersion, kind, metadata: { name, uid } }) => {
    const data = claim("data", "default");
    data.object.metadata.ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
    return { children: [data] };
  };
  const site = await siteOf({ owns: [CLAIM] }, plan);
  await site.put("a", {});
  await site.wait(5000);
  assert.equal(site.names(CLAIM), ["data"], "set-up");
  site.server.delete(A);
  await site.wait(5000);
  assert.equal(site.names(CLAIM), ["data"]);
});

test("a released claim stays where its plan gave it a controller reference and was called again", async () => {
  const plan = ({ apiVersion, kind, spec, metadata: { name, uid } }) => {
    const data = claim("data", "default");
    data.object.metadata.ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
    return { children: obey({ spec }).drop ? [] : [data] };
  };
  const site = await siteOf({ owns: [CLAIM] }, plan);
  await site.put("a", {});
  await site.put("a", { n: 1 });
  await site.wait(5000);
  await site.put("a", { drop: true });
  assert.ok(site.server.list(CLAIM)[0].metadata.annotations["reconcilium.dev/released"], "set-up");
  site.server.delete(A);
  await site.wait(5000);
  assert.equal(site.names(CLAIM), ["data"]);
});

const tenancy = { children: [{ object: { ...NAMESPACE, metadata: { name: "shop" } } }, claim("data", "shop")] };

for (const by of ["an edit", "an upgrade"])
  test(`an owner gets back what ${by} made it release, once that is undone`, async () => {
    const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, obey);
    const owned = () => [NAMESPACE, CLAIM].map((kind) => site.server.list(kind).flatMap(marksOf).length);
    await site.put("a", tenancy);
    if (by === "an edit") await site.put("a", { children: [] });
    else assert.is(await site.upgrade(site.version(() => ({ children: [] }))), undefined, "set-up");
    assert.equal(owned(), [0, 0], "set-up");
    await site.run.stop();
    await site.start();
    if (by === "an edit") await site.put("a", tenancy);
    else await site.upgrade(site.version(obey));
    assert.equal([owned(), refusals(site)], [[1, 1], []]);
  });

test("a released claim is not another owner's to take, even under the same name", async () => {
  const site = await siteOf({ owns }, obey);
  const wanted = { children: [claim("data")] };
  for (const plan of [wanted, { children: [] }]) await site.put("a", plan);
  site.server.delete(A);
  for (const name of ["a", "b"]) {
    await site.put(name, wanted);
    assert.is(site.run.last(name).outcomes[0].reason, "NotOwned");
  }
});

const generatedSecret = { object: { ...SECRET, metadata: { name: "s" } }, generate: { password: {} } };

for (const [kind, child] of [
  [CLAIM, claim("data")],
  [SECRET, generatedSecret],
])
  for (const between of [[], [{ ...child, keep: true }]])
    test(`a ${kind.kind} stays although the write that would spare it failed${between.length ? ", and it was then kept" : ""}`, async () => {
      const site = await siteOf({ owns }, obey);
      await site.put("a", { children: [{ ...child, onRemoval: "delete" }] });
      site.faults.failing = [{ verb: "update", name: child.object.metadata.name }];
      for (const children of [[child], between, []]) await site.put("a", { children });
      site.faults.failing = [];
      await site.wait(60_000);
      await site.run.stop();
      await site.start();
      assert.equal(site.names(kind), [child.object.metadata.name]);
    });

test("a claim stays its owner's while an upgrade's deletes are held", async () => {
  const data = claim("data", "default");
  const site = await siteOf({ owns, reads: [SECRET] }, () => ({ children: [cm("x"), cm("y"), data] }));
  await site.put("a", {});
  const first = site.current;
  await site.upgrade(
    site.version((_, { read }) => (hasFlag(read) ? { children: [cm("x")] } : { errors: ["not yet"] })),
  );
  await raiseFlag(site);
  assert.equal(site.held(), ["ConfigMap (v1) default/y", "PersistentVolumeClaim (v1) default/data"], "set-up");
  await site.upgrade(first);
  assert.equal([site.annotationsOf(data).length, site.run.last("a").errors], [1, []]);
});

test("a claim stays its owner's while that owner's deletes wait", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP, CLAIM] }, obey);
  const good = { children: [cm("web"), claim("web", "default")] };
  await site.put("a", good);
  site.faults.failing = [{ resource: "configmaps", name: "typo", code: 422 }];
  await site.put("a", { children: [cm("typo"), claim("typo", "default")] });
  assert.equal(site.names(CONFIG_MAP), ["web"], "set-up: the delete waits");
  await site.put("a", good);
  assert.equal([site.annotationsOf(good.children[1]).length, site.run.last("a").errors], [1, []]);
});

for (const quota of [false, true])
  test(`a claim stays its owner's while a new one is refused, by ${quota ? "a quota" : "admission"}`, async () => {
    const site = await siteOf({ owns: [CLAIM] }, obey);
    const good = { children: [claim("data", "default")] };
    await site.put("a", good);
    const message = `persistentvolumeclaims "dtaa" is forbidden: ${quota ? "exceeded quota: storage, requested: 1Gi" : "no"}`;
    site.faults.failing = [{ resource: "persistentvolumeclaims", name: "dtaa", code: 403, message }];
    await site.put("a", { children: [claim("dtaa", "default")] });
    await site.put("a", good);
    assert.equal([site.annotationsOf(good.children[0]).length, site.run.last("a").errors], [1, []]);
  });

both("a claim outlasts an upgrade that gives it a reference to its owner on the hub", async (isOnHub) => {
  const scopes = isOnHub ? onHub(CLAIM) : { owns: [CLAIM] };
  const site = await siteOf(scopes, () => ({ children: [claim("data", "default")] }), { hub: isOnHub });
  await site.put("a", {});
  const { uid } = site.server.list(CLAIM)[0].metadata;
  const refers = ({ apiVersion, kind, metadata: { name, uid } }) => {
    const data = claim("data", "default");
    data.object.metadata.ownerReferences = [{ apiVersion, kind, name, uid, controller: true }];
    return { children: [data] };
  };
  const held = await site.run.upgrade(site.version(refers), site.current);
  for (let turn = 0; turn < 10; turn++) await pass(site.clock, 100);
  assert.ok(held || site.server.list(CLAIM)[0]?.metadata.uid === uid, "the claim was collected");
});

both("an adopted claim outlasts its owner, where both it and the plan have a plain reference to that", async (step) => {
  const referenceTo = ({ apiVersion, kind, metadata: { name, uid } }) => [{ apiVersion, kind, name, uid }];
  const dataOf = (ownerReferences) => {
    const { object } = claim("data", "default");
    return { ...object, metadata: { ...object.metadata, ownerReferences } };
  };
  const plan = (owner) => ({ children: [{ object: dataOf(step ? referenceTo(owner) : undefined), adopt: true }] });
  const site = await siteOf({ owns: [CLAIM] }, plan);
  await site.restart(() => site.server.create(dataOf(referenceTo(site.server.create(widget("a"))))));
  await site.wait(5000);
  assert.match(JSON.stringify(site.server.list(CLAIM)[0].metadata.annotations), "orphan", "set-up");
  site.server.delete(A);
  await collectGarbage(site);
  assert.equal(site.names(CLAIM), ["data"]);
});

for (const where of ["at home", "on a hub, with a finalizer"])
  both(
    `a claim outlasts its owner ${where}, where the write that would spare it failed and it is kept`,
    async (keeps) => {
      const site = await (where === "at home"
        ? siteOf({ owns: [CLAIM] }, obey)
        : siteWithHub({ ...onHub(CLAIM), finalizer: "example.com/p" }, obey));
      const data = claim("data", "default");
      await site.put("a", { children: [{ ...data, onRemoval: "delete" }] });
      site.faults.failing = [{ verb: "update", resource: "persistentvolumeclaims", code: 500 }];
      await site.put("a", { children: [data] });
      await site.put("a", { children: [{ ...data, keep: keeps }] });
      site.faults.failing = [];
      await minutes(site, 20);
      (site.hub ?? site.server).delete(A);
      await collectGarbage(site);
      assert.not(isGoing(site, "data", CLAIM), "the claim was deleted");
    },
  );

/** The patch in docs/guarantees.md. */
const byHand = (mark) => ({
  metadata: { ownerReferences: null, annotations: { [mark]: null, [RELEASED]: "by hand" } },
});

both("a kept Secret that a user has released outlasts its owner", async (isReferenced) => {
  const site = await siteOf({ owns: [NAMESPACE, CONFIG_MAP, SECRET] }, obey);
  site.server.create(team.object);
  const child = generated("s", isReferenced ? "default" : "team");
  await site.put("a", { children: [x, child] });
  await site.put("a", { children: [x] });
  const [mark] = site.annotationsOf(child);
  site.server.patch(child.object, byHand(mark));
  await minutes(site, 1);
  assert.equal(site.annotationsOf(child), [RELEASED], "set-up");
  site.server.delete(A);
  await collectGarbage(site);
  assert.ok(site.has("s", SECRET), "s was collected");
});

both("a Namespace stays for a kept Secret that a user has released before it was dropped", async (isBefore) => {
  const site = await siteOf({ owns: [NAMESPACE, CONFIG_MAP, SECRET] }, obey);
  const kept = generated("s", "team");
  await site.put("a", { children: [team, kept] });
  await site.put("a", { children: [team] });
  const [mark] = site.annotationsOf(kept);
  const unmark = () => site.server.patch(kept.object, byHand(mark));
  const drop = () => site.put("a", { children: [] });
  for (const step of isBefore ? [unmark, drop] : [drop, unmark]) {
    await step();
    await minutes(site, 1);
  }
  assert.ok(site.has("s", SECRET), "s was deleted");
});

test.run();
