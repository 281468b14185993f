import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import {
  CLAIM,
  claim,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  RELEASED,
  SECRET,
  siteOf,
  stopAll,
  TENANT,
  WIDGET,
} from "./site.js";

test.after.each(stopAll);
const space = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete" };
const owns = [NAMESPACE, CLAIM, CONFIG_MAP, SECRET];
const A = { ...WIDGET, namespace: "default", name: "a" };
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns };
const both = { children: [space, claim("data", "team")] };
const left = (site) => [site.names(NAMESPACE), site.names(CLAIM)];
const edit = (site, plan) =>
  site.server.apply({ ...WIDGET, metadata: { namespace: "default", name: "a" }, spec: { plan: JSON.stringify(plan) } });

for (const finalizer of [undefined, "example.com/tidy"])
  test(`a hub owner's Namespace is spared for its claim, with the finalizer ${finalizer}`, async () => {
    const site = await siteOf({ ...onHub, finalizer }, obey, { hub: true });
    await site.put("a", both);
    assert.equal(left(site), [["team"], ["data"]], "set-up");
    site.hub.delete(A);
    await site.wait(5_000);
    assert.equal([site.hub.list(WIDGET), left(site)], [[], [["team"], ["data"]]]);
  });

test("a Namespace is spared for a claim that the last plan of a deleted owner drops", async () => {
  const plan = ({ metadata }) => (metadata.deletionTimestamp ? { children: [space] } : both);
  const site = await siteOf({ owns, finalizer: "example.com/tidy" }, plan);
  await site.put("a", {});
  assert.equal(left(site), [["team"], ["data"]], "set-up");
  site.server.delete(A);
  await site.wait(5_000);
  assert.equal([site.server.list(WIDGET), left(site)], [[], [["team"], ["data"]]]);
});

for (const [what, drop, annotations] of [
  ["an edit drops both", (site) => edit(site, { children: [] }), [RELEASED]],
  ["the owner is deleted", (site) => site.server.delete(A), []],
])
  for (const fails of [false, true])
    test(`a Namespace is spared where ${what}, and its release ${fails ? "fails at first" : "succeeds"}`, async () => {
      const site = await siteOf({ owns }, obey);
      await site.put("a", both);
      assert.equal(left(site), [["team"], ["data"]], "set-up");
      const send = site.faults.send.bind(site.faults);
      let failures = Number(fails);
      site.faults.send = async (request) =>
        request.method === "PATCH" && /namespaces\/team(\?|$)/.test(request.path) && failures-- > 0
          ? { status: 500, headers: {}, body: '{"kind":"Status","code":500,"message":"etcd timed out"}' }
          : send(request);
      drop(site);
      for (let i = 0; i < 5; i++) await site.wait(5_000);
      assert.equal(left(site), [["team"], ["data"]]);
      assert.equal(site.annotationsOf(space), annotations, "it is released in the end");
    });

test("a restored owner's finalizer comes off, where its claim is in the earlier owner's Namespace", async () => {
  const site = await siteOf({ ...onHub, finalizer: "example.com/tidy" }, obey, { hub: true });
  await site.put("a", both);
  await site.run.stop();
  site.hub = new MemoryApiServer({ name: "second", clock: site.clock, kinds: [{ ...WIDGET, namespaced: true }] });
  const spec = { plan: JSON.stringify({ children: [claim("data", "team")] }) };
  site.hub.create({ ...WIDGET, metadata: { namespace: "default", name: "a" }, spec });
  await site.start();
  site.hub.delete(A);
  await site.wait(120_000);
  assert.equal([site.hub.list(WIDGET), left(site)], [[], [["team"], ["data"]]]);
});

test("a Tenant's claim outlasts it, where its last plan has errors and lists only the Namespace", async () => {
  const site = await siteOf({ for: TENANT, owns }, obey);
  await site.put("a", both, TENANT);
  await site.put("a", { children: [space], errors: ["bad size"] }, TENANT);
  site.server.delete({ ...TENANT, name: "a" });
  await site.wait(1000);
  assert.equal(site.names(CLAIM), ["data"]);
});

test.run();
