// Objects whose last word a rehearsal could not get.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { cm, CONFIG_MAP, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const flag = { ...SECRET, namespace: "kube-system", name: "flag" };
const isUp = (read) => read(flag).items.length > 0;
async function raise(site) {
  site.server.create({ ...SECRET, metadata: { namespace: "kube-system", name: "flag" } });
  await site.wait(5000);
}
const onHub = { for: { ...WIDGET, cluster: "hub" }, owns: [CONFIG_MAP, SECRET] };
const [x, y] = [cm("x", "default"), cm("y", "default")];
function swap(
  site,
  next = new MemoryApiServer({
    name: "second",
    clock: site.clock,
    kinds: [{ ...WIDGET, namespaced: true, status: true }],
  }),
) {
  const before = site.hub;
  site.hub = next;
  before.endWatches();
  return before;
}

for (const outage of [false, true])
  test(`an upgrade's delete is held, where the call after its status ${outage ? "meets an outage" : "succeeds"}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, () => ({ children: [x, y] }));
    await site.put("a", {});
    if (!outage) await raise(site);
    const status = { migrated: true };
    const next = (it, { read }) =>
      !it.status?.migrated
        ? { status, children: [x, y] }
        : isUp(read)
          ? { status, children: [x] }
          : { status, errors: ["down"] };
    await site.upgrade(site.version(next));
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    if (outage) await raise(site);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const first of ["drops", "keeps", "migrates"])
  test(`an upgrade made while the hub had lost its owners is judged, where the first plan ${first}`, async () => {
    const site = await siteOf({ ...onHub, reads: [SECRET] }, () => ({ children: [x, y] }), { hub: true });
    await site.put("a", {});
    const original = swap(site);
    await site.wait(30_000);
    assert.is(site.held()?.length, 2, "set-up");
    const next = {
      drops: () => ({ children: [x] }),
      keeps: (_, { read }) => ({ children: isUp(read) ? [x] : [x, { ...y, keep: true }] }),
      migrates: ({ status }) => ({ status: { migrated: true }, children: status?.migrated ? [x] : [x, y] }),
    }[first];
    assert.is(await site.upgrade(site.version(next)), undefined, "set-up");
    swap(site, original);
    await site.wait(30_000);
    await raise(site);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

test.run();
