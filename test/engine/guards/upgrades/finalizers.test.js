// An upgrade that takes a finalizer off is answerable for the children that then go.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, CLAIM, claim, cm, CONFIG_MAP, siteOf, stopAll, WIDGET, withControl } from "../site.js";
import { endpointsOf } from "../objects.js";
import { collectGarbage } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

const api = endpointsOf("api", ["GET", "POST", "DELETE"]);
const BACKUP = { name: "b", endpoint: "api", method: "POST", path: "/backups" };
const failing = async () => ({ status: 503, headers: {}, body: Buffer.of() });
const finalizer = "example.com/backup";
const data = { ...claim("data"), onRemoval: "delete" };

for (const next of [undefined, "example.com/renamed"])
  both(
    `an upgrade is held that ${next ? "renames" : "drops"} a finalizer which waits for a failing backup`,
    async (step) => {
      const far = { ...data, object: claim("data", "kube-system").object };
      const plan = ({ metadata }) =>
        metadata.deletionTimestamp ? { children: [far], requests: [BACKUP], hold: !step } : { children: [far] };
      const site = await siteOf({ owns: [CLAIM], endpoints: api, finalizer }, plan, { http: failing });
      await site.put("a", {});
      site.server.delete(A);
      await site.wait(60_000);
      assert.ok(site.server.get(far.object) && site.server.get(A), "set-up");
      const held = await site.upgrade(site.version(plan, { finalizer: next }));
      await collectGarbage(site);
      assert.equal([!!site.server.get(far.object), held?.deletions], [true, 1]);
    },
  );

for (const how of ["renames its reconciler", "takes the kind out of owns"])
  both(`an upgrade is held that lets a finalizer off and ${how}`, async (step) => {
    const site = await siteOf({ owns: [CLAIM, CONFIG_MAP], finalizer }, () => ({ children: [data], hold: true }));
    await site.put("a", {});
    site.server.delete(A);
    await site.wait(60_000);
    assert.ok(site.has("data", CLAIM), "set-up");
    const changes = !step
      ? {}
      : how.startsWith("renames")
        ? { reconcilers: [{ name: "other", for: WIDGET, finalizer }] }
        : { owns: [CONFIG_MAP] };
    const held = await site.upgrade(
      site.version(() => ({ children: step && !how.startsWith("renames") ? [] : [data] }), changes),
    );
    await collectGarbage(site);
    assert.equal([site.has("data", CLAIM), !!site.server.get(A), held?.deletions], [true, true, 1]);
  });

both("an upgrade is held that drops a finalizer, where two terminating owners share the child", async (shared) => {
  const plan = () => ({ children: [{ ...cm("x", "default"), shared }], hold: true });
  const site = await siteOf({ owns: [CONFIG_MAP], finalizer }, plan);
  const names = shared ? ["a", "b"] : ["a"];
  for (const name of names) await site.put(name, {});
  for (const name of names) site.server.delete({ ...WIDGET, metadata: { namespace: "default", name } });
  await site.wait(60_000);
  assert.ok(site.has("x"), "set-up");
  await site.upgrade(site.version(plan, { finalizer: undefined }));
  await collectGarbage(site);
  assert.ok(site.has("x"));
});

test.run();
