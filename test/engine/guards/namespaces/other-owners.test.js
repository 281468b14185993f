// A Namespace waits for what other owners and other plugins keep in it.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { definitionOf } from "../../../support/engine.js";
import { generated, ns, onHub, team, x } from "../objects.js";
import {
  A,
  claim,
  CLAIM,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  RELEASED,
  secret,
  SECRET,
  siteOf,
  stopAll,
  TENANT,
  WIDGET,
  withControl,
} from "../site.js";
import { collectGarbage, isGoing } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

for (const kind of [WIDGET, TENANT])
  for (const child of [claim("data", "team"), { ...secret("data", "team"), generate: { word: {} } }])
    for (const ends of [false, true])
      test(`another owner's ${child.object.kind} stays when a ${kind.kind} ${ends ? "ends" : "drops its Namespace"}`, async () => {
        const site = await siteOf({ for: kind, owns: [NAMESPACE, CLAIM, CONFIG_MAP, SECRET] }, obey);
        await site.put("a", { children: [team] }, kind);
        await site.put("b", { children: [child] }, kind);
        if (ends) site.server.delete({ ...kind, namespace: kind === WIDGET ? "default" : undefined, name: "a" });
        else await site.put("a", { children: [] }, kind);
        await site.wait(1000);
        assert.equal(site.names(child.object), ["data"]);
        assert.equal(site.annotationsOf(team), ends ? [] : [RELEASED], "the Namespace is released");
        assert.ok(site.run.logs.some(({ reason, message }) => reason === "ChildKept" && /team\/data/.test(message)));
      });

for (const why of ["is well", "fails", "has left `for`"])
  test(`another owner's claim outlasts a Tenant that ${why}`, async () => {
    const site = await siteOf(
      { for: { ...TENANT, labelSelector: "!paused" }, owns: [NAMESPACE, CLAIM, CONFIG_MAP, SECRET] },
      obey,
    );
    const a = { ...TENANT, name: "a" };
    await site.put("a", { children: [team] }, TENANT);
    if (why === "fails") site.server.patch(a, { spec: { plan: "{typo" } });
    if (why === "has left `for`") site.server.patch(a, { metadata: { labels: { paused: "yes" } } });
    await site.wait(1000);
    await site.put("b", { children: [claim("data", "team")] }, TENANT);
    await site.wait(60_000);
    assert.equal(site.names(CLAIM), ["data"], "set-up");
    site.server.delete(a);
    await site.wait(5_000);
    assert.equal(site.names(CLAIM), ["data"]);
  });

test("a claim outlasts its owner and its Namespace's, deleted one after the other", async () => {
  const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, obey);
  await site.put("z", { children: [team] });
  await site.put("a", { children: [claim("data", "team")] });
  site.server.delete(A);
  await site.run.settled();
  site.server.delete({ ...WIDGET, namespace: "default", name: "z" });
  await site.wait(5_000);
  assert.equal(site.names(CLAIM), ["data"]);
});

for (const released of [false, true])
  test(`a Namespace is spared for another plugin's ${released ? "released " : ""}claim`, async () => {
    const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM] }, () => ({ children: [team] }));
    await site.put("t", {}, TENANT);
    site.run.engine.install(
      definitionOf({ name: "db", for: WIDGET, owns: [CLAIM] }, () => ({ children: [claim("data", "team")] })),
    );
    await site.put("a", {});
    await site.wait(5000);
    if (released) site.server.delete(A);
    await site.wait(5000);
    assert.equal(site.names(CLAIM), ["data"], "set-up");
    site.server.delete({ ...TENANT, name: "t" });
    await site.wait(60_000);
    assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
  });

both("another plugin's generated Secret does not go with a dropped Namespace", async (blind) => {
  const site = await siteOf({ owns: blind ? [NAMESPACE] : [NAMESPACE, SECRET] }, obey);
  await site.put("a", { children: [team] });
  site.run.engine.install(definitionOf({ name: "q", for: TENANT, owns: [SECRET] }, obey));
  await site.put("t", { children: [generated("s", "team")] }, TENANT);
  assert.ok(site.has("s", SECRET), "set-up");
  await site.put("a", { children: [] });
  site.server.collectGarbage();
  assert.ok(site.has("s", SECRET), "the Secret was deleted");
});

test("another plugin's claim outlasts a Tenant that is deleted while the host is down", async () => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE] }, obey);
  await site.put("t", { children: [team] }, TENANT);
  site.run.engine.install(definitionOf({ name: "q", for: WIDGET, owns: [CLAIM] }, obey));
  await site.put("a", { children: [claim("data", "team")] });
  await site.run.stop();
  site.server.delete({ ...TENANT, name: "t" });
  site.server.collectGarbage();
  assert.ok(site.has("data", CLAIM));
});

test("a Namespace waits while another plugin is loading, and no longer", async () => {
  const site = await siteOf({ owns: [NAMESPACE] }, obey);
  await site.put("a", { children: [team] });
  site.run.engine.loading = () => ["p", "q"];
  await site.put("a", { children: [] });
  assert.ok(site.has("team", NAMESPACE));
  site.run.engine.loading = () => ["p"];
  await site.wait(10_000);
  assert.not.ok(site.has("team", NAMESPACE));
});

both("a Namespace waits for the generated Secret of a plugin that is not running", async (step) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP] }, obey);
  await site.put("t", { children: [ns("n"), x] }, TENANT);
  const other = site.version(obey, { name: "q", for: WIDGET, owns: [SECRET] });
  site.run.engine.install(other);
  await site.put("a", { children: [generated("s", "n")] });
  assert.ok(site.has("s", SECRET), "set-up");
  await site.restart();
  if (!step) site.run.engine.install(other);
  await site.put("t", { children: [x] }, TENANT);
  await site.wait(10_000);
  assert.not(isGoing(site, "n", NAMESPACE), "n was deleted");
});

both("a Namespace waits while another plugin's Secrets cannot be listed", async (step) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP] }, obey);
  await site.put("t", { children: [ns("n"), x] }, TENANT);
  const other = site.version(obey, { name: "q", for: WIDGET, owns: [SECRET] });
  site.run.engine.install(other);
  await site.put("a", { children: [generated("s", "n")] });
  assert.ok(site.has("s", SECRET), "set-up");
  await site.restart(() => (site.faults.denied = step ? [{ resource: "secrets" }] : []));
  site.run.engine.install(other);
  await site.put("t", { children: [x] }, TENANT);
  await site.wait(10_000);
  assert.not(isGoing(site, "n", NAMESPACE), "n was deleted");
});

both("a Namespace stays for the orphaned child of a plugin whose hub is down", async (isDown) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, SECRET] }, obey, { hub: true, identifiesHub: true });
  const plan = (...children) => ({ ...TENANT, metadata: { name: "t" }, spec: { plan: JSON.stringify({ children }) } });
  site.server.apply(plan(team, secret("x")));
  const other = site.version(obey, { name: "q", ...onHub(CONFIG_MAP) });
  site.run.engine.install(other);
  await site.put("a", { children: [{ ...cm("data", "team"), onRemoval: "orphan" }] });
  assert.ok(site.has("data"), "set-up");
  await site.restart(() => isDown && (site.hub.send = async () => ({ status: 503, headers: {}, body: "" })));
  site.run.engine.install(other);
  await site.wait(10_000);
  site.server.apply(plan(secret("x")));
  await site.wait(10_000);
  assert.not(isGoing(site, "team", NAMESPACE), "team was deleted");
});

both("a deleted owner's Namespace is released for the orphaned claim of a plugin that was removed", async (removed) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE] }, obey);
  await site.put("t", { children: [team] }, TENANT);
  site.run.install({ name: "q", for: WIDGET, owns: [CLAIM] }, obey);
  await site.put("a", { children: [claim("data", "team")] });
  if (removed) await site.restart();
  await site.wait(60_000);
  site.server.delete({ ...TENANT, metadata: { name: "t" } });
  await site.wait(5000);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
});

for (const how of ["nothing else", "one write that fails", "100 other owners"])
  test(`an upgrade that drops a Namespace and another owner's claim deletes neither, with ${how}`, async () => {
    const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, obey);
    await site.put("z", { children: [team] });
    await site.put("a", { children: [claim("data", "team")] });
    if (how.startsWith("100")) {
      for (let i = 0; i < 100; i++)
        site.server.create({ ...WIDGET, metadata: { namespace: "default", name: `m${i}` }, spec: { plan: "{}" } });
      await site.run.stop();
      await site.start();
    }
    assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]], "set-up");
    if (how.startsWith("one")) site.faults.failing = [{ verb: "update", resource: "namespaces", times: 1 }];
    await site.upgrade(site.version(() => ({ children: [] })));
    await site.wait(60_000);
    assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
  });

test("an upgrade is held that drops a Namespace and marks another owner's claim, where a release fails once", async () => {
  const v1 = ({ metadata }) => ({ children: metadata.name === "t" ? [team] : [claim("data", "team")] });
  const v2 = ({ metadata }) => ({
    children: metadata.name === "t" ? [] : [{ ...claim("data", "team"), onRemoval: "delete" }],
  });
  const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, v1);
  await site.put("t", {});
  await site.put("a", {});
  site.faults.denied = [{ verb: "patch", resource: "namespaces" }];
  await site.upgrade(site.version(v2));
  site.faults.denied = [];
  await site.wait(120_000);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
});

both("an upgrade is held that deletes by name a Namespace which only the running version protects", async (step) => {
  const scopes = { for: TENANT, owns: [NAMESPACE, CLAIM], reads: [NAMESPACE], deletes: [NAMESPACE] };
  const v1 = ({ metadata }) => (metadata.name === "b" ? { children: [claim("data", "n")] } : { requeueAfter: 60 });
  const site = await siteOf(scopes, v1);
  site.server.create({ ...NAMESPACE, metadata: { name: "n" } });
  await site.put("a", {}, TENANT);
  if (step) await site.put("b", {}, TENANT);
  const v2 = ({ metadata }, { read }) =>
    metadata.name === "b"
      ? { children: [{ ...claim("data", "n"), onRemoval: "delete" }] }
      : {
          requeueAfter: 60,
          deletes: read({ ...NAMESPACE, name: "n" }).items.map(() => ({ target: { ...NAMESPACE, name: "n" } })),
        };
  const held = await site.upgrade(site.version(v2));
  await site.wait(120_000);
  assert.not(isGoing(site, "n", NAMESPACE), `n was deleted; upgrade held: ${Boolean(held)}`);
});

both("a dropped Namespace goes, with the child of a hub owner that has left for", async (leaves) => {
  const site = await siteOf(
    { for: { ...WIDGET, cluster: "hub", labelSelector: "!paused" }, owns: [CONFIG_MAP] },
    obey,
    { hub: true },
  );
  site.run.install({ name: "q", for: TENANT, owns: [NAMESPACE] }, obey);
  const tenant = (children) =>
    site.server.apply({ ...TENANT, metadata: { name: "t" }, spec: { plan: JSON.stringify({ children }) } });
  tenant([ns("team")]);
  await site.wait(5000);
  await site.put("a", { children: [cm("x", "team")] });
  if (leaves) site.hub.patch(A, { metadata: { labels: { paused: "yes" } } });
  await site.wait(5000);
  tenant([]);
  await collectGarbage(site);
  await site.wait(3_600_000);
  assert.equal(site.names(NAMESPACE), []);
});

test.run();
