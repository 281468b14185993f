// Owners of one name on several clusters, each with its own host, leave each other's children on a third.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ManualClock } from "#host/base/manual-clock.js";
import { FaultyTransport } from "#host/testenv/memory/faults.js";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { definitionOf, startEngine } from "../../../support/engine.js";
import { pass } from "../../../support/time.js";
import { generated, isEnding, team, withPlan, x, y } from "../objects.js";
import { A, claim, CLAIM, CONFIG_MAP, NAMESPACE, obey, SECRET, WIDGET, withControl } from "../site.js";
import { deletesBy, linkTo, namesOn } from "../steps.js";

const runs = [];
test.after.each(() => Promise.all(runs.splice(0).map((run) => run.stop().catch(() => {}))));

const both = withControl(test);

const far = (...children) => ({ children: children.map((it) => ({ ...it, cluster: "hub" })) });
const cleansUp = (it) => (isEnding(it) ? { children: [] } : obey(it));
const FINALIZER = { finalizer: "example.com/tidy" };

/** Clusters with hosts of their own, whose owners plan children on a third. */
function members(reconcile = obey, options = {}) {
  const clock = new ManualClock();
  const hub = new MemoryApiServer({ name: "hub", clock });
  const owns = [NAMESPACE, SECRET, CONFIG_MAP, CLAIM].map((kind) => ({ ...kind, cluster: "hub" }));
  const turns = async (ms = 1000) => {
    for (let turn = 0; turn < 10; turn++) await pass(clock, ms);
  };
  const start = async (name, plan, owner = "a", address = "memory://inside") => {
    const server = new MemoryApiServer({ name, clock, kinds: [{ ...WIDGET, namespaced: true }] });
    server.apply(withPlan(plan, owner));
    // As in a Pod with the roles that `rbac` prints: all clusters have one address, and kube-system is forbidden.
    const inside = Object.assign(new FaultyTransport({ ...linkTo(server), server: address }), {
      denied: [{ resource: "namespaces" }],
      authority: server.server,
    });
    const run = await startEngine(inside, { clock, namespace: "kube-public", clusters: { hub: linkTo(hub) } });
    runs.push(run);
    run.engine.install(definitionOf({ name: "p", for: WIDGET, owns, ...options }, reconcile));
    await turns();
    return { server, run };
  };
  return { hub, turns, start };
}

both("a Secret that was taken over outlasts its Namespace's owner, whose cleanup still lists both", async (lists) => {
  const { hub, turns, start } = members(lists ? obey : cleansUp, FINALIZER);
  const plan = far(team, generated("s", "team"));
  await start("east", plan);
  const { password } = hub.list(SECRET)[0].data;
  const west = await start("west", plan);
  west.server.delete(A);
  await turns();
  assert.is(west.server.list(WIDGET).length, 0, "set-up");
  const deleted = west.run.writes().flatMap(({ action, target }) => (action === "delete" ? target.kind : []));
  assert.equal([deleted, hub.list(SECRET)[0]?.data.password === password], [[], true]);
});

both("the old child waits, where its replacement is a namesake's on another member", async (isNamesake) => {
  const { hub, turns, start } = members();
  const east = await start("east", far(x));
  await start("west", far(y), isNamesake ? "a" : "b");
  assert.equal(namesOn(hub), ["x", "y"], "set-up");
  east.server.apply(withPlan(far(y)));
  await turns();
  assert.is(east.run.last("a").outcomes[0].reason, "NotOwned", "set-up");
  assert.equal(deletesBy(east.run), []);
});

both("an owner that is refused a namesake's child does not write to it", async (isNamesake) => {
  const { turns, start } = members();
  const east = await start("east", far());
  const west = await start("west", far({ ...claim("data", "default"), onRemoval: "delete" }), isNamesake ? "a" : "b");
  east.server.apply(withPlan(far(claim("data", "default"))));
  await turns();
  assert.is(east.run.last("a").outcomes[0].reason, "NotOwned", "set-up");
  const writesBy = ({ run }) => run.writes().filter(({ target }) => target.name === "data").length;
  assert.equal({ east: writesBy(east), west: writesBy(west) }, { east: 0, west: 1 });
});

for (const address of ["memory://inside", "memory://other"])
  test(`a younger namesake at ${address} takes a generated Secret over once, and does not delete it`, async () => {
    const { hub, turns, start } = members();
    const east = await start("east", far(generated("s")));
    const { password } = hub.list(SECRET)[0].data;
    const west = await start("west", far(generated("s")), "a", address);
    assert.is(east.run.last("a").outcomes[0].reason, "NotOwned");
    assert.ok(west.run.writes().filter(({ target }) => target.name === "s").length <= 2, "they take it back and forth");
    west.server.delete(A);
    await turns();
    assert.is(hub.list(SECRET)[0]?.data.password, password);
  });

for (const [how, reconcile] of [
  ["drops its children", cleansUp],
  ["lists its children", obey],
])
  both(`a namesake's child does not hang the finalizer, where the cleanup ${how}`, async (isNamesake) => {
    const { hub, turns, start } = members(reconcile, FINALIZER);
    const east = await start("east", far(x));
    await start("west", far(y), isNamesake ? "a" : "b");
    assert.equal(namesOn(hub), ["x", "y"], "set-up");
    east.server.delete(A);
    await turns();
    await turns(360_000);
    const left = { owners: east.server.list(WIDGET).length, children: namesOn(hub), errors: east.run.last("a").errors };
    assert.equal(left, { owners: 0, children: ["y"], errors: [] });
  });

for (const child of [claim("data", "team"), generated("s", "team")])
  both(`a Namespace is spared for a namesake's ${child.object.kind}`, async (isNamesake) => {
    const { hub, turns, start } = members(cleansUp, FINALIZER);
    const east = await start("east", far(team));
    await start("west", far(child), isNamesake ? "a" : "b");
    assert.ok(hub.get(child.object), "set-up");
    east.server.delete(A);
    await turns();
    assert.equal(deletesBy(east.run), []);
  });

both("an owner that only keeps a namesake's child does not write to it", async (isNamesake) => {
  const { hub, turns, start } = members();
  const east = await start("east", far());
  const west = await start("west", far(x, y), isNamesake ? "a" : "b");
  for (const edit of [1, 2, 3, 4]) {
    east.server.apply(withPlan({ ...far({ ...x, keep: true }), requeueAfter: 3600 + edit }));
    await turns();
  }
  west.server.apply(withPlan(far(y), isNamesake ? "a" : "b"));
  await turns();
  const wrote = east.run.writes().some(({ target }) => target.name === "x");
  const held = west.run.engine.health("p").held?.examples ?? [];
  assert.equal({ wrote, held, left: namesOn(hub) }, { wrote: false, held: [], left: ["y"] });
});

test.run();
