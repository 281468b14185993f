// A hub that is empty for a while, with restarts and upgrades in between.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, cm, CONFIG_MAP, NAMESPACE, obey, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];
const hubWidget = { ...WIDGET, cluster: "hub" };
const byName = ({ apiVersion, kind, metadata: { namespace, name, uid } }) => ({
  target: { apiVersion, kind, namespace, name, uid },
});
function swapBack(site, original) {
  const before = site.hub;
  site.hub = original;
  before.endWatches();
}

both("a held delete outlasts a start with the hub empty and the children unlisted", async (unlisted) => {
  const [s, t] = [secret("s"), secret("t")];
  const site = await siteOf({ for: hubWidget, owns: [SECRET] }, () => ({ children: [s, t] }), { hub: true });
  await site.put("a", {});
  const original = site.replaceHub();
  await site.wait(30_000);
  assert.is(site.held()?.length, 2, "set-up");
  assert.is(await site.upgrade(site.version(() => ({ children: [s] }))), undefined, "set-up");
  if (unlisted) site.faults.denied = [{ resource: "secrets" }];
  await site.restart();
  await site.wait(30_000);
  await site.restart(() => {
    swapBack(site, original);
    site.faults.denied = [];
  });
  await site.wait(30_000);
  assert.equal(site.names(SECRET), ["s", "t"]);
});

both("a janitor's held delete outlasts a restart while its hub is empty", async (restarts) => {
  const janitor =
    (deletes) =>
    ({ metadata }, { read }) => ({
      deletes: deletes ? read({ ...CONFIG_MAP, namespace: "default", name: metadata.name }).items.map(byName) : [],
    });
  const scopes = { for: hubWidget, reads: [CONFIG_MAP], deletes: [CONFIG_MAP] };
  const site = await siteOf(scopes, janitor(false), { hub: true });
  for (const { object } of [x, y]) site.server.create(object);
  await site.put("x", {});
  await site.upgradeWithLate(site.version(janitor(true)), () => site.put("y", {}));
  assert.equal(site.names(CONFIG_MAP), ["y"], "set-up");
  assert.is(site.held()?.length, 1, "set-up");
  const original = site.replaceHub();
  await site.wait(30_000);
  if (restarts) await site.restart();
  await site.wait(30_000);
  swapBack(site, original);
  await site.wait(60_000);
  assert.equal(site.names(CONFIG_MAP), ["y"]);
});

both("a janitor's upgrade while its hub is empty is judged", async (isEmpty) => {
  const janitor =
    (deletes) =>
    (_, { read }) => ({
      deletes: deletes ? read({ ...CONFIG_MAP, namespace: "default" }).items.map(byName) : [],
    });
  const scopes = { for: hubWidget, reads: [CONFIG_MAP], deletes: [CONFIG_MAP] };
  const site = await siteOf(scopes, janitor(false), { hub: true });
  for (const { object } of [x, y]) site.server.create(object);
  await site.put("a", {});
  const original = isEmpty && site.replaceHub();
  await site.wait(30_000);
  await site.upgrade(site.version(janitor(true)));
  if (original) swapBack(site, original);
  await site.wait(60_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("a Namespace does not take along a held child that the plan deletes by name", async (named) => {
  const scopes = { for: hubWidget, owns: [CONFIG_MAP], deletes: [NAMESPACE] };
  const site = await siteOf(scopes, obey, { hub: true });
  const namespace = site.server.create({ ...NAMESPACE, metadata: { name: "n" } });
  await site.put("a", { children: [cm("data", "n")] });
  const deletes = [byName(namespace), ...(named ? [byName(site.server.get(cm("data", "n").object))] : [])];
  await site.restart(() => site.replaceHub([{ ...A, spec: { plan: JSON.stringify({ children: [], deletes }) } }]));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["data"]);
});

both("a hub owner's children go, though the host stops while it deletes them", async (stops) => {
  const children = Array.from({ length: 500 }, (_, index) => cm(`c${index}`, "default"));
  const site = await siteOf({ for: hubWidget, owns: [CONFIG_MAP] }, () => ({ children }), { hub: true });
  await site.put("a", {});
  let resolve;
  const stopped = new Promise((it) => (resolve = it));
  const send = site.faults.send.bind(site.faults);
  let deletes = 0;
  site.faults.send = async (request) => {
    if (request.method === "DELETE" && ++deletes === 10) resolve(stops ? site.run.stop() : site.run.settled());
    return send(request);
  };
  site.hub.delete(A);
  await stopped;
  await site.restart();
  await site.wait(60_000);
  assert.is(site.names(CONFIG_MAP).length, 0, site.run.engine.health("p").message);
});

test.run();
