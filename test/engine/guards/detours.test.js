// Rollbacks, suspensions and other ways to come at a delete from the side.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL, fleet, stopReplicas } from "./fleet.js";
import {
  A,
  cm,
  CONFIG_MAP,
  configMap,
  NAMESPACE,
  obey,
  SECRET,
  secret,
  siteOf,
  stopAll,
  TENANT,
  WIDGET,
  withControl,
} from "./site.js";

test.after.each(stopAll);
test.after.each(stopReplicas);
const both = withControl(test);
const [x, y, z] = ["x", "y", "z"].map((name) => cm(name, "default"));
const named = (kind, name, namespace = "default") => ({ ...kind, namespace, name });
const isUp = (read) => read(named(SECRET, "flag", "kube-system")).items.length > 0;
async function raise(site) {
  site.server.create({ ...SECRET, metadata: { namespace: "kube-system", name: "flag" } });
  await site.wait(5000);
}
const scopes = { owns: [CONFIG_MAP, SECRET], reads: [CONFIG_MAP, SECRET] };

both("a rollback during an outage is judged, where the version in between made a child", async (rollsBack) => {
  const first = (_, { read }) => (isUp(read) ? { children: [x] } : { errors: ["down"] });
  const site = await siteOf(scopes, first);
  const one = site.current;
  await raise(site);
  await site.put("a", {});
  await site.upgrade(site.version(() => ({ children: [x, z], errors: ["one part fails"] })));
  assert.ok(site.has("z"), "set-up");
  site.server.delete(named(SECRET, "flag", "kube-system"));
  await site.wait(5000);
  assert.is(await site.upgrade(site.version(first, rollsBack ? { digest: one.digest } : {})), undefined, "set-up");
  await raise(site);
  assert.ok(site.has("z"), "z was deleted with no approval");
  assert.is(site.held()?.length, 1);
});

both(
  "a hold lists the Namespace that its approval lets go, where the new version makes a child too",
  async (writes) => {
    const namespace = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete" };
    const password = { ...secret("password", "team"), generate: { p: {} } };
    const site = await siteOf({ for: TENANT, owns: [NAMESPACE, SECRET, CONFIG_MAP] }, obey);
    await site.put("t", { children: [namespace, password, x] }, TENANT);
    await site.put("t", { children: [x] }, TENANT);
    assert.ok(site.has("team", NAMESPACE), "set-up");
    const { uid } = site.server.get(password.object).metadata;
    const more = writes ? [cm("new", "default")] : [];
    const next = site.version(() => ({
      children: [x, ...more],
      deletes: [{ target: { ...named(SECRET, "password", "team"), uid } }],
    }));
    const held = await site.upgrade(next);
    site.run.engine.holds("p").configure({ approvals: [held.token] });
    await site.upgrade(next);
    await site.wait(60_000);
    const isGone = !site.has("team", NAMESPACE);
    assert.ok(
      !isGone || held.examples.some((it) => it.startsWith("Namespace")),
      `the hold listed only ${held.examples}`,
    );
  },
);

both("an upgrade's cleanup is held, where the plugin was suspended in between", async (suspends) => {
  const held = { children: [], hold: true };
  const versions = {
    one: ({ metadata }) => (metadata.deletionTimestamp ? held : { children: [] }),
    two: ({ metadata }, { read }) => ({
      children: [],
      deletes: metadata.deletionTimestamp
        ? read(named(CONFIG_MAP, "users")).items.map(() => ({ target: named(CONFIG_MAP, "users") }))
        : [],
    }),
  };
  const it = fleet(versions, {
    scopes: { owns: [SECRET], reads: [CONFIG_MAP], deletes: [CONFIG_MAP], finalizer: "example.com/f" },
  });
  const host = await it.replica(ALL, "one");
  it.server.create(configMap("users", { a: "1" }, { namespace: "default" }));
  await it.put("a");
  it.server.delete(A);
  await it.wait();
  if (suspends) await host.set("one", { suspend: true });
  await host.set("two");
  await it.wait();
  assert.equal(it.names(), ["users"]);
  assert.is(host.state().reason, "UpgradeHeld");
});

both("a held version stays held, where its Plugin is deleted and made again", async (replaces) => {
  const versions = {
    one: () => ({ children: [x, y] }),
    two: () => ({ children: [x], deletes: [{ target: named(CONFIG_MAP, "y") }] }),
  };
  const it = fleet(versions);
  const host = await it.replica(ALL, "one");
  await it.put("a");
  await host.set("two");
  assert.is(host.state().reason, "UpgradeHeld", "set-up");
  if (replaces) {
    void host.catalog.setDesired("p", undefined);
    await it.wait();
    await host.set("two");
  }
  await it.wait();
  assert.equal(it.names(), ["x", "y"]);
});

both("a child whose mark a user took off is not deleted, while its plugin reports errors", async (staysUp) => {
  const site = await siteOf(scopes, obey);
  await site.put("a", { children: [x, y] });
  await site.put("a", { children: [x], errors: ["bad spec"] });
  const annotations = Object.fromEntries(site.annotationsOf(y).map((key) => [key, null]));
  site.server.patch(y.object, { metadata: { annotations, ownerReferences: null } });
  await site.wait(60_000);
  assert.equal(site.annotationsOf(y), [], "set-up");
  if (!staysUp) await site.restart();
  await site.put("a", { children: [x] });
  assert.ok(site.has("y"), "y had no mark and no owner reference, and was deleted");
});

both(
  "a dropped Namespace waits, where it holds the owner of children that the plan still names",
  async (holdsOwner) => {
    const site = await siteOf({ owns: [NAMESPACE, SECRET] }, obey);
    for (const name of ["team", "other"]) site.server.create({ ...NAMESPACE, metadata: { name } });
    const namespace = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete", adopt: true };
    const password = { ...secret("password"), generate: { p: {} } };
    for (const children of [[namespace, password], [password]]) {
      const metadata = { namespace: holdsOwner ? "team" : "other", name: "a" };
      site.server.apply({ ...WIDGET, metadata, spec: { plan: JSON.stringify({ children }) } });
      await site.wait(5000);
    }
    site.server.collectGarbage();
    await site.wait(5000);
    assert.ok(site.has("password", SECRET));
  },
);

test.run();
