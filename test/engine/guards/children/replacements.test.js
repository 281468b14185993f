// A dropped child waits for a replacement that is refused, and for no other child.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { definitionOf } from "../../../support/engine.js";
import { generated, inDefault, ns, refTo, serviceIsUp, team, x, y, z } from "../objects.js";
import {
  CLAIM,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  SECRET,
  secret,
  siteOf,
  stopAll,
  WIDGET,
  withControl,
} from "../site.js";
import { minutes, siteWithService } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

test("the old child stays while its replacement is still terminating", async () => {
  const site = await siteOf({ owns: [CLAIM, CONFIG_MAP, SECRET] }, obey);
  await site.put("a", { children: [x] });
  site.server.patch(x.object, { metadata: { finalizers: ["example.com/slow"] } });
  await site.put("a", { children: [cm("y")] });
  assert.ok(site.server.get(x.object).metadata.deletionTimestamp, "set-up");
  await site.put("a", { children: [x] });
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("the old child waits, where a typing error gives it the name of its sibling", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [x, y] });
  site.faults.failing = [{ name: "z", code: 422 }];
  await site.put("a", { children: [x, step ? x : z] });
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test("the old child waits, where its shared replacement is refused", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET] }, obey);
  const shared = (a) => ({ object: inDefault("s", { a }), shared: true });
  await site.put("b", { children: [shared("b's")] });
  await site.put("a", { children: [x] });
  await site.put("a", { children: [shared("a's")] });
  await site.wait(5_000);
  assert.equal(site.server.get(inDefault("s")).data, { a: "b's" }, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["s", "x"]);
});

for (const byName of [false, true])
  test(`prune: true lets an old child go although its replacement is refused${byName ? ", where deletes names it" : " (control)"}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET] }, obey);
    await site.put("a", { children: [{ ...generated("old"), onRemoval: byName ? undefined : "delete" }] });
    site.faults.failing = [{ resource: "secrets", name: "new", code: 422 }];
    const deletes = byName ? [{ target: { ...SECRET, namespace: "default", name: "old" } }] : [];
    await site.put("a", { children: [generated("new")], deletes, prune: true });
    await site.wait(60_000);
    assert.equal(site.names(SECRET), []);
  });

test("the old child waits, where its replacement is adopted and its content refused", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [cm("x")] });
  const other = site.server.create({ ...SECRET, metadata: { name: "o", namespace: "default" } });
  const ownerReferences = [{ ...SECRET, name: "o", uid: other.metadata.uid }];
  site.server.create({
    ...CONFIG_MAP,
    metadata: { name: "y", namespace: "default", ownerReferences },
    immutable: true,
    data: { a: "0" },
  });
  await site.put("a", { children: [{ ...cm("y"), adopt: true }] });
  assert.match(String(site.run.last("a").errors), /immutable/, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test("the old child waits, where its replacement is adopted from a removed plugin and its content refused", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  const frozen = { ...inDefault("new", { a: "0" }), immutable: true };
  const earlier = ({ metadata }) => ({ children: metadata.name === "b" ? [{ object: frozen }] : [] });
  site.run.engine.install(definitionOf({ name: "q", for: WIDGET, owns: [CONFIG_MAP] }, earlier));
  await site.put("b", { children: [] });
  await site.run.engine.remove("q");
  await site.put("a", { children: [cm("old")] });
  await site.put("a", { children: [{ ...cm("new"), adopt: true }] });
  assert.equal(site.server.get(frozen).data, { a: "0" }, "set-up");
  assert.ok(site.has("old"), "old was deleted");
});

both("the old child waits, where the plan only keeps its refused replacement during an outage", async (step) => {
  const site = await siteWithService({ owns: [CONFIG_MAP] }, (it, { read }) => ({
    children: obey(it).children.map((child) => (serviceIsUp(read) ? child : { ...child, keep: true })),
  }));
  await site.put("a", { children: [x] });
  site.faults.failing = [{ verb: "create", name: "y", code: 403 }];
  await site.put("a", { children: [y] });
  assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
  site.service.status = step ? 503 : 200;
  await minutes(site, 6);
  assert.equal(site.names(CONFIG_MAP), ["x"], "x was deleted, and y does not exist");
});

both("the old child waits, where `deletes` names it and what stands in its replacement's way", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP], deletes: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [x] });
  site.server.create(inDefault("y", { theirs: "1" }));
  site.faults.failing = [{ verb: "delete", name: "y", code: 403 }];
  const named = ({ object }) => ({
    target: {
      ...CONFIG_MAP,
      namespace: "default",
      name: object.metadata.name,
      uid: site.server.get(object).metadata.uid,
    },
  });
  await site.put("a", { children: [y], deletes: step ? [named(y), named(x)] : [named(y)] });
  await minutes(site, 1);
  assert.equal(site.server.get(y.object).data, { theirs: "1" }, "set-up");
  assert.ok(site.has("x"), "x was deleted, and y is still not the owner's");
});

test("a Namespace that exists and is someone else's holds up no other child's removal", async () => {
  const site = await siteOf({ owns: [NAMESPACE, CONFIG_MAP] }, obey);
  site.server.create(team.object);
  await site.put("a", { children: [cm("x")] });
  await site.put("a", { children: [team] });
  assert.equal([site.run.last("a").outcomes[0].reason, site.names(CONFIG_MAP)], ["NotOwned", []]);
});

both("a dropped child goes, though an unrelated Namespace is refused", async (refused) => {
  const site = await siteOf({ owns: [CONFIG_MAP, NAMESPACE] }, obey);
  await site.put("a", { children: [x, y] });
  if (refused) site.faults.failing = [{ verb: "create", resource: "namespaces", code: 422 }];
  await site.put("a", { children: [x, ns("new")] });
  await site.wait(600_000);
  assert.not.ok(site.has("y"), "y still waits");
});

test("a Warning names a dropped child that stays because a kind is not served", async () => {
  const MONITOR = { apiVersion: "monitoring.coreos.com/v1", kind: "ServiceMonitor" };
  const monitor = { object: { ...MONITOR, metadata: { name: "m" } } };
  const site = await siteOf({ owns: [CONFIG_MAP, MONITOR] }, obey);
  await site.put("a", { children: [cm("x"), cm("y"), monitor] });
  await site.put("a", { children: [cm("x"), monitor] });
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  assert.match(site.run.logs.find(({ reason }) => reason === "ChildKept").message, "default/y");
});

both("`prune` revokes a child, beside one whose kind is not served", async (step) => {
  const UNSERVED = { apiVersion: "other.io/v1", kind: "Gadget" };
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET, UNSERVED] }, obey);
  const rest = [x, ...(step ? [{ object: { ...UNSERVED, metadata: { name: "g" } } }] : [])];
  await site.put("a", { children: [...rest, secret("s")] });
  assert.ok(site.has("s", SECRET), "set-up");
  await site.put("a", { children: rest, prune: true });
  await site.wait(600_000);
  assert.not(site.has("s", SECRET), "s is still there");
});

test("a dropped child goes where a delete names an earlier object of its name", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [cm("x")] });
  const x = cm("x", "default").object;
  const { uid } = site.server.get(x).metadata;
  const deletes = [{ target: { ...CONFIG_MAP, name: "x", uid } }];
  site.server.delete(x);
  await site.wait(5000);
  assert.is.not(site.server.get(x).metadata.uid, uid, "set-up: it was made anew");
  await site.put("a", { children: [], deletes });
  await site.wait(3_600_000);
  assert.equal(site.names(CONFIG_MAP), []);
});

test("a child that a plan both lists and deletes by uid is made again", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [cm("x")] });
  const { uid } = site.server.get(x.object).metadata;
  await site.put("a", { children: [cm("x")], deletes: [{ target: { ...CONFIG_MAP, name: "x", uid } }] });
  await site.wait(3_600_000);
  assert.is.not(site.server.get(x.object)?.metadata.uid ?? uid, uid);
});

for (const why of ["is someone else's", "is still terminating"])
  both(`the old child waits, where an outage makes the plan keep a replacement that ${why}`, async (isDown) => {
    const site = await siteWithService({ owns: [CONFIG_MAP] }, (it, { read }) => ({
      children: obey(it).children.map((child) => (serviceIsUp(read) ? child : { ...child, keep: true })),
    }));
    if (why === "is someone else's") site.server.create(inDefault("y", { theirs: "1" }));
    else {
      await site.put("a", { children: [y] });
      site.server.patch(y.object, { metadata: { finalizers: ["example.com/slow"] } });
    }
    await site.put("a", { children: [x] });
    await site.put("a", { children: [y] });
    assert.equal(site.names(CONFIG_MAP).sort(), ["x", "y"], "set-up");
    site.service.status = isDown ? 503 : 200;
    await minutes(site, 6);
    assert.ok(site.has("x"), "x was deleted, and y is not the owner's");
  });

both("a dropped child does not wait for an old child whose update is refused", async (createOnly) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  const frozen = (a) => ({ object: { ...z.object, immutable: true, data: { a } } });
  await site.put("a", { children: [{ ...frozen("1"), createOnly }, y] });
  await site.put("a", { children: [frozen("2")] });
  assert.match(site.run.last("a").errors[0], /immutable/, "set-up");
  await site.wait(600_000);
  assert.equal(site.names(CONFIG_MAP), ["z"]);
});

both("the old child waits, where an outage keeps a replacement whose adoption was half done", async (isDown) => {
  const site = await siteWithService({ owns: [CONFIG_MAP] }, (it, { read }) => ({
    children: obey(it).children.map((child) => (serviceIsUp(read) ? child : { ...child, keep: true })),
  }));
  await site.put("a", { children: [x] });
  const other = site.server.create(secret("o").object);
  const ownerReferences = [{ ...SECRET, name: "o", uid: other.metadata.uid }];
  const theirs = inDefault("y", { a: "0" });
  site.server.create({ ...theirs, metadata: { ...theirs.metadata, ownerReferences }, immutable: true });
  await site.put("a", { children: [{ ...y, adopt: true }] });
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
  site.service.status = isDown ? 503 : 200;
  await minutes(site, 6);
  assert.equal(site.server.get(theirs).data, { a: "0" }, "set-up");
  assert.ok(site.has("x"), "x was deleted");
});

const OVER_QUOTA =
  'secrets "db" is forbidden: exceeded quota: q, requested: secrets=1, used: secrets=5, limited: secrets=5';
const DENIED = 'admission webhook "policy.example.com" denied the request';

/** The move that docs/abi.md calls safe: the copy is a child, and `deletes` names the original. */
function move(read, to) {
  const target = refTo(SECRET, "db");
  const [original] = read(target).items;
  if (!original) return { children: [] };
  const copy = { object: { ...secret("db", to).object, data: original.data }, onRemoval: "orphan" };
  return { children: [copy], deletes: [{ target }] };
}

both("a generated Secret outlasts a move whose copy another namespace's quota refuses", async (isQuota) => {
  const plugin = (it, { read }) => (obey(it).to ? move(read, obey(it).to) : { children: [generated("db")] });
  const site = await siteOf({ owns: [SECRET], reads: [SECRET] }, plugin);
  site.server.create(team.object);
  await site.put("a", {});
  assert.equal(
    site.server.list(SECRET).map(({ metadata }) => metadata.namespace),
    ["default"],
    "set-up",
  );
  site.faults.failing = [{ resource: "secrets", namespace: "team", code: 403, message: isQuota ? OVER_QUOTA : DENIED }];
  await site.put("a", { to: "team" });
  await minutes(site, 1);
  assert.equal(
    site.server.list(SECRET).map(({ metadata }) => metadata.namespace),
    ["default"],
  );
});

both("a plan that warns and keeps a child that is being deleted still drops another", async (isDeleted) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [x, y] });
  site.server.patch(x.object, { metadata: { finalizers: ["example.com/slow"] } });
  if (isDeleted) site.server.delete(x.object);
  await site.put("a", { children: [{ ...x, keep: true }], events: [{ type: "Warning", reason: "Old" }] });
  assert.not(site.has("y"));
});

test.run();
