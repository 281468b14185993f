// What other owners, plugins and controllers have in or beside an owner's children.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { definitionOf } from "../../support/engine.js";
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
} from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const widget = (name, spec = {}) => ({ ...WIDGET, metadata: { namespace: "default", name }, spec });
const ns = (name) => ({ object: { ...NAMESPACE, metadata: { name } }, onRemoval: "delete" });
const generated = (name, namespace) => ({ ...secret(name, namespace), generate: { password: {} } });
const [x, y] = [cm("x", "default"), cm("y", "default")];
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP, NAMESPACE] };

for (const how of ["drops it", "ends"])
  both(`a missing owner's child does not go with a Namespace whose owner ${how}`, async (whileDown) => {
    const scopes = { ...onHub, finalizer: "example.com/f" };
    const site = await siteOf(scopes, (it) => (it.metadata.deletionTimestamp ? { children: [] } : obey(it)), {
      hub: true,
    });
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

both("another controller's copy of a new child is not deleted", async (atOnce) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  site.server.create(ns("other").object);
  await site.put("a", { children: [] });
  await site.wait(60_000);
  await site.put("a", { children: [x] });
  if (!atOnce) await site.wait(5000);
  const { metadata, ...rest } = site.server.get(x.object);
  const { annotations, managedFields } = metadata;
  const copy = { ...rest, metadata: { name: "copy", namespace: "other", annotations, managedFields } };
  site.server.create(copy, { manager: "copier" });
  await site.wait(5000);
  assert.ok(site.has("copy"), "the copy was deleted");
});

both("a shared Secret with generated values stays when a living owner drops it", async (onlyJoins) => {
  const site = await siteOf({ owns: [SECRET] }, obey);
  await site.put("a", { children: [{ ...generated("s"), shared: true }] });
  await site.put("b", { children: [{ ...(onlyJoins ? secret("s") : generated("s")), shared: true }] });
  site.server.delete(A);
  await site.wait(5000);
  assert.ok(site.server.get(secret("s").object).data.password, "set-up");
  await site.put("b", { children: [] });
  assert.ok(site.has("s", SECRET), "the Secret was deleted");
});

both("a Namespace named in `deletes` waits for the generated Secret in it", async (silent) => {
  const site = await siteOf({ for: TENANT, owns: [SECRET, NAMESPACE] }, obey);
  await site.put("t", { children: [ns("team"), generated("s", "team")] }, TENANT);
  const deletes = [{ target: { ...NAMESPACE, name: "team" } }];
  await site.put("t", silent ? { deletes } : { children: [], deletes }, TENANT);
  site.server.collectGarbage();
  assert.ok(site.has("s", SECRET), "the Secret was deleted");
});

both("another plugin's generated Secret does not go with a dropped Namespace", async (blind) => {
  const site = await siteOf({ owns: blind ? [NAMESPACE] : [NAMESPACE, SECRET] }, obey);
  await site.put("a", { children: [ns("team")] });
  site.run.engine.install(definitionOf({ name: "q", for: TENANT, owns: [SECRET] }, obey));
  await site.put("t", { children: [generated("s", "team")] }, TENANT);
  assert.ok(site.has("s", SECRET), "set-up");
  await site.put("a", { children: [] });
  site.server.collectGarbage();
  assert.ok(site.has("s", SECRET), "the Secret was deleted");
});

both("a dropped child goes, though an unrelated Namespace is refused", async (refused) => {
  const site = await siteOf({ owns: [CONFIG_MAP, NAMESPACE] }, obey);
  await site.put("a", { children: [x, y] });
  if (refused) site.faults.failing = [{ verb: "create", resource: "namespaces", code: 422 }];
  await site.put("a", { children: [x, ns("new")] });
  await site.wait(600_000);
  assert.not.ok(site.has("y"), "y still waits");
});

both("the children of an owner that was seen to end go after a restart", async (restarts) => {
  const site = await siteOf(onHub, obey, { hub: true });
  await site.put("a", { children: [x] });
  site.faults.failing = [{ verb: "delete" }];
  site.hub.delete(A);
  await site.wait(1000);
  if (restarts) await site.restart(() => (site.faults.failing = []));
  site.faults.failing = [];
  await site.wait(60_000);
  assert.not.ok(site.has("x"), `held: ${site.held()}`);
});

test("another plugin's claim outlasts a Tenant that is deleted while the host is down", async () => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE] }, obey);
  await site.put("t", { children: [ns("team")] }, TENANT);
  site.run.engine.install(definitionOf({ name: "q", for: WIDGET, owns: [CLAIM] }, obey));
  await site.put("a", { children: [claim("data", "team")] });
  await site.run.stop();
  site.server.delete({ ...TENANT, name: "t" });
  site.server.collectGarbage();
  assert.ok(site.has("data", CLAIM));
});

test("a Namespace waits while another plugin is loading, and no longer", async () => {
  const site = await siteOf({ owns: [NAMESPACE] }, obey);
  await site.put("a", { children: [ns("team")] });
  site.run.engine.loading = () => ["p", "q"];
  await site.put("a", { children: [] });
  assert.ok(site.has("team", NAMESPACE));
  site.run.engine.loading = () => ["p"];
  await site.wait(10_000);
  assert.not.ok(site.has("team", NAMESPACE));
});

test("a Namespace goes with a missing owner's child in it, once that is approved", async () => {
  const site = await siteOf(onHub, obey, { hub: true });
  await site.put("b", { children: [ns("team")] });
  await site.put("a", { children: [cm("data", "team")] });
  await site.restart(() => site.replaceHub());
  site.run.engine.holds("p").configure({ approvals: [site.run.engine.health("p").held.token] });
  await site.wait(60_000);
  assert.equal([site.names(NAMESPACE), site.held()], [[], undefined]);
});

test.run();
