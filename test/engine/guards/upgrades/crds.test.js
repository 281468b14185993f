// An upgrade that changes a CRD, or finds that one has been made again.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cm, CONFIG_MAP, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "../site.js";
import { ANY, refTo, sees, UNLESS_PAUSED, x } from "../objects.js";
import { label } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

const CRD = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
const GADGET = { apiVersion: "example.org/v1", kind: "Gadget" };
const crd = (properties) => ({
  ...CRD,
  metadata: { name: "gadgets.example.org" },
  spec: {
    group: "example.org",
    names: { kind: "Gadget", plural: "gadgets" },
    scope: "Namespaced",
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", properties: { spec: { type: "object", properties } } } },
      },
    ],
  },
});
const [names, size] = [{ type: "array", items: { type: "string" } }, { type: "integer" }];
const G = { ...GADGET, metadata: { namespace: "default", name: "g" }, spec: { names: ["x"] } };
const childrenOf = (it) => ({ children: (it?.spec.names ?? []).map((name) => cm(name)) });

both("an upgrade is held whose CRD loses a field of an object that the owner reads", async (step) => {
  const plan = (it, { read }) => childrenOf(step ? read({ ...GADGET, namespace: "default", name: "g" }).items[0] : it);
  const site = await siteOf(
    { for: step ? WIDGET : GADGET, owns: [CONFIG_MAP], reads: [GADGET], crds: [crd({ names, size })] },
    plan,
  );
  await site.wait(15_000);
  site.server.create(G);
  await site.put("a", {});
  await site.wait(5000);
  assert.ok(site.has("x"), "set-up");
  const held = await site.upgrade(site.version(plan, { crds: [crd({ size })] }));
  await site.wait(15_000);
  site.server.patch(G, { metadata: { labels: { team: "blue" } } });
  await site.wait(5000);
  assert.equal([site.has("x"), (held?.examples ?? site.held())?.length], [true, 1]);
});

both("a CRD that loses a field costs no child of an owner that was paused", async (step) => {
  const site = await siteOf(
    { for: { ...GADGET, labelSelector: "!paused" }, owns: [CONFIG_MAP], crds: [crd({ names, size })] },
    childrenOf,
  );
  await site.wait(15_000);
  site.server.create(G);
  await site.wait(5000);
  if (step) site.server.patch(G, { metadata: { labels: { paused: "yes" } } });
  await site.wait(5000);
  assert.ok(site.has("x"), "set-up");
  const held = await site.upgrade(site.version(childrenOf, { crds: [crd({ size })] }));
  await site.wait(15_000);
  site.server.patch(G, { metadata: { labels: { paused: null } } });
  await site.wait(5000);
  assert.equal([site.has("x"), (held?.examples ?? site.held())?.length], [true, 1]);
});

both("an upgrade is judged for an owner that is missing under a CRD that was made again", async (step) => {
  const far = cm("x", "kube-system");
  const site = await siteOf({ for: GADGET, owns: [CONFIG_MAP] }, () => ({ children: [far] }));
  await site.restart(() => site.server.create(crd({ names })));
  site.server.create(G);
  await site.wait(60_000);
  await site.restart(async () => {
    site.server.delete(crd({ names }));
    site.clock.advance(60_000);
    site.server.create(crd({ names }));
    if (!step) site.server.create(G);
  });
  await site.wait(5000);
  assert.ok(site.server.get(far.object), "set-up");
  const held = await site.upgrade(site.version(() => ({ children: [] })));
  await site.wait(600_000);
  if (step) site.server.create(G);
  await site.wait(5000);
  assert.equal([!!site.server.get(far.object), (held?.examples ?? site.held())?.length], [true, 1]);
});

const team = { type: "string" };
const gadget = (spec) => ({ ...GADGET, metadata: { namespace: "default", name: "g" }, spec });
async function withGadget(site, spec) {
  await site.wait(15_000);
  site.server.create(gadget(spec));
  await site.wait(5000);
}

both("an upgrade is held whose CRD loses a field that `where` tests", async (step) => {
  const plan = (_, { read }) => {
    const query = { ...GADGET, namespace: "default" };
    const found = step
      ? read({ ...query, where: { ".spec.team": "blue" } }).items
      : read(query).items.filter(({ spec }) => spec.team === "blue");
    return { children: found.map(() => cm("x")) };
  };
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [GADGET], crds: [crd({ size, team })] }, plan);
  await withGadget(site, { size: 1, team: "blue" });
  await site.put("a", {});
  assert.ok(site.has("x"), "set-up");
  await site.upgrade(site.version(plan, { crds: [crd({ size })] }));
  await site.wait(15_000);
  site.server.patch(gadget(), { metadata: { labels: { touched: "yes" } } });
  await site.wait(15_000);
  assert.ok(site.has("x"));
});

both("a CRD that loses a field costs no child of a paused owner that reads it", async (step) => {
  const plan = (_, { read }) => ({ children: read(refTo(GADGET, "g")).items[0]?.spec.team ? [cm("x")] : [] });
  const scopes = { for: UNLESS_PAUSED, owns: [CONFIG_MAP], reads: [GADGET], crds: [crd({ size, team })] };
  const site = await siteOf(scopes, plan);
  await withGadget(site, { size: 1, team: "blue" });
  await site.put("a", {});
  if (step) label(site.server, "a", { paused: "yes" });
  await site.wait(5000);
  assert.ok(site.has("x"), "set-up");
  await site.upgrade(site.version(plan, { crds: [crd({ size })] }));
  await site.wait(15_000);
  site.server.patch(gadget(), { metadata: { labels: { touched: "yes" } } });
  await site.wait(5000);
  label(site.server, "a", { paused: null });
  await site.wait(5000);
  assert.ok(site.has("x"));
});

const BLUE = { ...GADGET, metadata: { namespace: "default", name: "g" }, spec: { size: 1, team: "blue" } };
const byGadget = (read) => ({ children: read(refTo(GADGET, "g")).items[0]?.spec.team ? [x] : [] });

both("a CRD that loses a field costs no child of an owner whose plan had errors", async (errs) => {
  const plan = (_, { read }) => (sees(read, "key", SECRET) ? byGadget(read) : { errors: ["no key"] });
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [GADGET, SECRET], crds: [crd({ size, team })] }, plan);
  await site.wait(15_000);
  site.server.create(BLUE);
  site.server.create(secret("key").object);
  await site.put("a", {});
  if (errs) site.server.delete(secret("key").object);
  await site.wait(5000);
  assert.ok(site.has("x"), "set-up");
  await site.upgrade(site.version(plan, { crds: [crd({ size })] }));
  await site.wait(15_000);
  if (errs) site.server.create(secret("key").object);
  await site.wait(15_000);
  assert.ok(site.has("x"));
});

both("a CRD that loses a field costs no child of a paused owner that reads it through a wildcard", async (step) => {
  const plan = (_, { read }) => byGadget(read);
  const site = await siteOf(
    {
      for: UNLESS_PAUSED,
      owns: [CONFIG_MAP],
      reads: [step ? ANY : GADGET],
      crds: [crd({ size, team })],
    },
    plan,
  );
  await site.wait(15_000);
  site.server.create(BLUE);
  await site.put("a", {});
  label(site.server, "a", { paused: "yes" });
  await site.wait(5000);
  assert.ok(site.has("x"), "set-up");
  await site.upgrade(site.version(plan, { crds: [crd({ size })] }));
  await site.wait(15_000);
  label(site.server, "a", { paused: null });
  await site.wait(15_000);
  assert.ok(site.has("x"));
});

test.run();
