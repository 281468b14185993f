// Children that wait, are refused or stay, beside an upgrade or a restore.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, cm, CONFIG_MAP, obey, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP, SECRET] };
const [x, y, z] = ["x", "y", "z"].map((name) => cm(name, "default"));
const generated = (namespace) => ({ ...secret("s", namespace), generate: { password: {} } });
const widget = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });
async function approve(site, approvals = []) {
  approvals.push(site.run.engine.health("p").held.token);
  site.run.engine.holds("p").configure({ approvals });
  await site.wait(10_000);
}

both("an upgrade is held that drops a shared child whose other owner waits for a replacement", async (step) => {
  const shared = { ...x, shared: true };
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [shared] });
  await site.put("b", { children: [shared] });
  site.faults.failing = [{ verb: "create", name: "z", code: 403 }];
  if (step) await site.put("b", { children: [z] });
  const withoutX = (it) => ({ children: obey(it).children.filter(({ object }) => object.metadata.name !== "x") });
  const held = await site.upgrade(site.version(withoutX));
  site.faults.failing = [];
  await site.wait(600_000);
  assert.ok(site.has("x"), `x was deleted; upgrade held: ${Boolean(held)}`);
});

both("an upgrade's later delete is held, where a quota first refuses the child that leads to it", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], reads: [SECRET] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  const message = 'secrets "s" is forbidden: exceeded quota: q';
  if (step) site.faults.failing = [{ verb: "create", name: "s", code: 403, message }];
  const next = (_, { read }) => ({
    children: [x, secret("s"), ...(read({ ...SECRET, namespace: "default", name: "s" }).items.length ? [] : [y])],
  });
  await site.upgrade(site.version(next));
  site.faults.failing = [];
  await site.wait(600_000);
  assert.ok(site.has("s", SECRET), "set-up");
  assert.ok(site.has("y"), "y was deleted");
});

both("a createOnly Secret stays, though a plan has repeated what it read", async (step) => {
  const plugin = (it, { read }) => {
    if (!obey(it).wanted) return { children: [x] };
    const [live] = read({ ...SECRET, namespace: "default", name: "s" }).items;
    const data = live?.data ?? { key: read({ random: 18 }).base64 };
    return { children: [x, { object: { ...secret("s").object, data }, createOnly: !(live && step) }] };
  };
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], reads: [SECRET] }, plugin);
  await site.put("a", { wanted: true });
  await site.put("a", {});
  assert.ok(site.has("s", SECRET), "s was deleted");
});

both(
  "a restore's hold can be approved, where the plan drops a generated Secret, keeps a child and warns",
  async (step) => {
    const site = await siteOf(onHub, obey, { hub: true });
    const first = { children: [x, { ...z, keep: true }], events: step ? [{ type: "Warning", reason: "Stale" }] : [] };
    await site.put("a", { children: [x, z] });
    await site.put("a", first);
    await site.put("a", { children: [x, y, z, generated()] });
    site.replaceHub([widget(first)], site.hub.get(A).metadata.uid);
    await site.wait(60_000);
    assert.is(site.held()?.length, 1, "set-up");
    const approvals = [];
    for (let i = 0; i < 5 && site.held(); i++) await approve(site, approvals);
    assert.not(site.has("y"), `y is still held after ${approvals}`);
  },
);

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

test.run();
