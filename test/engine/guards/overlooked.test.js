// Children that a rehearsal, or a host that saw their owner end, could not see.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL, fleet, stopReplicas } from "./fleet.js";
import { A, CLAIM, claim, cm, CONFIG_MAP, obey, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
test.after.each(stopReplicas);
const both = withControl(test);
const ANY = { apiVersion: "*", kind: "*" };
const [x, y] = [cm("x", "default"), cm("y", "default")];
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP, SECRET] };

both("an upgrade that widens `owns` to a wildcard is held for what it drops", async (widens) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  const held = await site.upgrade(site.version(() => ({ children: [x] }), { owns: [widens ? ANY : CONFIG_MAP] }));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"], `held: ${JSON.stringify(held)}`);
});

both("a wildcard plugin that is removed and installed as another version is held", async (isWild) => {
  const versions = { v1: () => ({ children: [x, y] }), v2: () => ({ children: [x] }) };
  const it = fleet(versions, { scopes: { owns: [isWild ? ANY : CONFIG_MAP] } });
  const host = await it.replica(ALL, "v1");
  await it.put("a");
  await it.wait();
  assert.equal(it.names(), ["x", "y"], "set-up");
  void host.catalog.setDesired("p", undefined);
  await it.wait();
  assert.is(host.disk.version, undefined, "set-up");
  await host.set("v2");
  await it.wait();
  assert.equal(it.names(), ["x", "y"], JSON.stringify(host.state()));
});

both("an upgrade that would delete a terminating owner's orphaned claim is held", async (atHome) => {
  const data = claim("data", "default");
  const scope = atHome ? WIDGET : onHub.for;
  const site = await siteOf(
    { for: scope, finalizer: "example.com/f", owns: [CLAIM] },
    ({ metadata }) => ({ children: [data], hold: metadata.deletionTimestamp ? true : undefined }),
    { hub: !atHome },
  );
  await site.put("a", {});
  (site.hub ?? site.server).delete(A);
  await site.wait(5000);
  assert.ok(site.has("data", CLAIM), "set-up");
  const held = await site.upgrade(site.version(() => ({ children: [{ ...data, onRemoval: "delete" }] })));
  await site.wait(30_000);
  const sent = site.run.writes().map(({ action, target }) => `${action} ${target.name}`);
  assert.ok(site.has("data", CLAIM), `held: ${JSON.stringify(held)}, sent: ${sent}`);
});

both(
  "an owner's children go after a restart, where it was seen deleted while they could not be listed",
  async (restarts) => {
    const site = await siteOf(onHub, obey, { hub: true });
    await site.put("a", { children: [secret("s")] });
    await site.restart(() => void (site.faults.denied = [{ resource: "secrets" }]));
    await site.wait(60_000);
    site.hub.delete(A);
    await site.wait(60_000);
    const mend = () => void (site.faults.denied = []);
    await (restarts ? site.restart(mend) : mend());
    for (let turn = 0; turn < 10; turn++) await site.wait(60_000);
    assert.equal([site.names(SECRET), site.held()], [[], undefined]);
  },
);

both("an upgrade to a wildcard is held for a kind that only a later object names", async (widens) => {
  const named = ({ metadata }) => [secret(`${metadata.name}-s`)];
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, (it) => ({ children: [x, ...named(it)] }));
  await site.put("a", {});
  const plan = (it) => ({
    children: it.metadata.name === "a" ? [{ object: { ...x.object, data: { a: "2" } } }] : named(it),
  });
  await site.upgrade(site.version(plan, { owns: widens ? [ANY] : [CONFIG_MAP, SECRET] }));
  await site.wait(3_600_000);
  assert.ok(site.has("a-s", SECRET), "set-up");
  await site.put("b", {});
  await site.wait(30_000);
  assert.ok(site.has("a-s", SECRET));
});

both("a held upgrade that always drops a child deletes nothing after a pause", async (restarts) => {
  const unlessPaused =
    (children) =>
    ({ spec }) =>
      spec.paused ? {} : { children };
  const it = fleet({ v1: unlessPaused([x, y]), v2: unlessPaused([x]) });
  const host = await it.replica(ALL, "v1");
  await it.put("a");
  await host.set("v2");
  assert.is(host.state().held?.deletions, 1, "set-up");
  await it.put("a", { paused: true });
  for (let turn = 0; turn < 12; turn++) await it.wait(30_000);
  if (restarts) await host.stop().then(() => it.replica(ALL, "v2"));
  await it.wait();
  await it.put("a", { paused: false });
  await it.wait();
  assert.equal(it.names(), ["x", "y"]);
});

test.run();
