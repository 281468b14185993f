// A doubt must last until the writes that it covers have landed, and the calls that follow from them are made.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, cm, CONFIG_MAP, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP] };

// The new version makes a Secret, and drops y once it sees that.
const migrates = (_, { read }) => {
  const done = read({ ...SECRET, namespace: "default", name: "new" }).items.length > 0;
  return { children: done ? [x, secret("new")] : [x, y, secret("new")] };
};
const migration = { owns: [CONFIG_MAP, SECRET], reads: [SECRET] };

both("an upgrade's later delete is held, where its first write fails once", async (step) => {
  const site = await siteOf(migration, () => ({ children: [x, y] }));
  await site.put("a", {});
  if (step) site.faults.failing = [{ verb: "create", resource: "secrets", times: 1 }];
  await site.upgrade(site.version(migrates));
  await site.wait(60_000);
  assert.ok(site.has("new", SECRET), "set-up");
  assert.ok(site.has("y"), "y was deleted");
  assert.is(site.held()?.length, 1);
});

both("an upgrade's later delete is held, where its first write waits for its role", async (step) => {
  const site = await siteOf(migration, () => ({ children: [x, y] }));
  await site.put("a", {});
  if (step) site.faults.denied = [{ verb: "create", resource: "secrets" }];
  await site.upgrade(site.version(migrates));
  await site.wait(60_000);
  site.faults.denied = [];
  await site.wait(600_000);
  assert.ok(site.has("new", SECRET), "set-up");
  assert.ok(site.has("y"), "y was deleted");
});

both("a restored owner's later delete is held, where its first write fails once", async (step) => {
  const plan = (it, context) => (it.spec.old ? migrates(it, context) : { children: [x, y] });
  const site = await siteOf({ ...onHub, ...migration }, plan, { hub: true });
  await site.put("a", {});
  if (step) site.faults.failing = [{ verb: "create", resource: "secrets", times: 1 }];
  site.replaceHub([{ ...A, spec: { old: true } }]);
  await site.wait(60_000);
  await site.wait(60_000);
  assert.ok(site.has("new", SECRET), "set-up");
  assert.ok(site.has("y"), "y was deleted");
});

both("an upgrade's later delete is held, where the host dies just after its first write", async (step) => {
  const site = await siteOf(migration, () => ({ children: [x, y] }));
  await site.put("a", {});
  // As after a kill, nothing more reaches the record once the first write has landed.
  const off = site.server.onChange(() => {
    if (step && site.has("new", SECRET)) site.faults.failing = [{ namespace: "kube-public" }];
  });
  await site.upgrade(site.version(migrates));
  assert.ok(site.has("y") && site.has("new", SECRET), "set-up");
  await site.restart(() => (off(), (site.faults.failing = [])));
  await site.wait(30_000);
  assert.ok(site.has("y"), "y was deleted");
});

both("a delete is held that the running version would send only once a refused write succeeds", async (step) => {
  const planOf =
    (isDone) =>
    (_, { read }) => ({
      children: isDone(read({ outcomes: true }).items) ? [x, secret("new")] : [x, y, secret("new")],
    });
  const site = await siteOf(
    migration,
    planOf((items) => items?.every(({ ok }) => ok)),
  );
  site.faults.failing = [{ verb: "create", resource: "secrets", code: 422 }];
  await site.put("a", {});
  assert.ok(site.has("y"), "set-up");
  await site.upgrade(site.version(planOf((items) => !step || items !== null)));
  await site.wait(10_000);
  assert.ok(site.has("y"), "y was deleted");
});

both("a nested owner keeps its child, where the hub is restored with new UIDs", async (step) => {
  const TENANT = { apiVersion: "example.com/v1", kind: "Tenant" };
  const plan = ({ kind, spec }) =>
    kind === "Widget"
      ? { children: [{ object: { ...TENANT, metadata: { name: "t" }, spec } }] }
      : { children: spec.big ? [x, y] : [x] };
  const reconcilers = [
    { name: "main", for: onHub.for },
    { name: "inner", for: TENANT },
  ];
  const site = await siteOf({ reconcilers, owns: [TENANT, CONFIG_MAP] }, plan, { hub: true });
  const backup = { ...A, spec: { big: false } };
  const { uid } = site.hub.create(backup).metadata;
  await site.wait(1000);
  site.hub.patch(A, { spec: { big: true } });
  await site.wait(1000);
  assert.ok(site.has("y"), "set-up");
  if (step) await site.restart(() => site.replaceHub([backup]));
  else await site.restart(() => site.replaceHub([backup], uid));
  await site.wait(60_000);
  assert.ok(site.has("y"), "y was deleted");
});

test.run();
