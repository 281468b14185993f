// What a host that starts after a restore can tell from the marks.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, cm, CONFIG_MAP, SECRET, siteOf, stopAll, WIDGET, withControl } from "./site.js";

test.after.each(stopAll);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP] };

both("a child is held where a restore undoes an edit that changed no child, with the host down", async (step) => {
  const plan = ({ spec }, { read }) => ({
    children: read({ ...SECRET, namespace: "kube-system", name: spec.template }).items.length > 0 ? [x, y] : [x],
  });
  const site = await siteOf({ ...onHub, reads: [SECRET] }, plan, { hub: true });
  const template = (name) => ({ ...SECRET, metadata: { namespace: "kube-system", name } });
  for (const name of ["t1", "t2"]) site.server.create(template(name));
  const backup = { ...A, spec: { template: "t1" } };
  const { uid } = site.hub.create(backup).metadata;
  await site.wait(1000);
  site.hub.patch(A, { spec: { template: "t2" } });
  await site.wait(1000);
  site.server.delete(template("t1"));
  await site.wait(1000);
  assert.ok(site.has("y") && site.hub.get(A).metadata.generation === 2, "set-up");
  if (step) await site.restart(() => site.replaceHub([backup], uid));
  else site.replaceHub([backup], uid);
  await site.wait(60_000);
  assert.is(site.hub.get(A).metadata.generation, 1, "set-up");
  assert.ok(site.has("y"), "y was deleted");
});

test("such an edit costs one write however many children there are, and an edit of a child costs no other", async () => {
  const names = [..."abcde"];
  const plan = ({ spec }) => ({ children: [...names, ...JSON.parse(spec.plan).more].map((it) => cm(it, "default")) });
  const site = await siteOf(onHub, plan, { hub: true });
  const writesOf = async (spec) => {
    site.run.clear();
    await site.put("a", spec);
    return site.run.writes().map(({ action }) => action);
  };
  await writesOf({ more: [] });
  assert.equal(await writesOf({ more: [], note: 1 }), ["mark"]);
  assert.equal(await writesOf({ more: ["f"] }), ["create"]);
  site.run.clear();
  await site.restart();
  assert.equal(site.run.writes(), []);
});

both("a generation that fell holds a child, beside a sibling that the server always refuses", async (refused) => {
  const extra = refused ? [{ object: { ...SECRET, metadata: { namespace: "default", name: "Not_A_Name" } } }] : [];
  const plan = ({ spec }, { read }) => ({
    children: [x, ...extra, ...read({ ...SECRET, namespace: "kube-system", name: spec.template }).items.map(() => y)],
  });
  const scopes = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP, SECRET], reads: [SECRET] };
  const site = await siteOf(scopes, plan, { hub: true });
  const template = (name) => ({ ...SECRET, metadata: { namespace: "kube-system", name } });
  for (const name of ["t1", "t2"]) site.server.create(template(name));
  const backup = { ...A, spec: { template: "t1" } };
  const { uid } = site.hub.create(backup).metadata;
  await site.wait(1000);
  site.hub.patch(A, { spec: { template: "t2" } });
  await site.wait(1000);
  site.server.delete(template("t1"));
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["x", "y"], []], "set-up");
  await site.restart(() => site.replaceHub([backup], uid));
  await site.wait(60_000);
  assert.is(site.hub.get(A).metadata.generation, 1, "set-up");
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test.run();
