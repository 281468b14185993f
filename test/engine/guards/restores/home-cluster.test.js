// A restore of the home cluster takes the Plugin back, and what later versions made is held.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { ALL, fleet, stopReplicas } from "../fleet.js";
import { deleteOf, HOLDS, x, y } from "../objects.js";
import { cm, CONFIG_MAP, SECRET, withControl } from "../site.js";
import { forbid, linkTo, minutes, namesOn } from "../steps.js";

test.after.each(stopReplicas);

const both = withControl(test);

for (const host of ["runs on", "restarts"])
  both(
    `a restore of the home cluster that takes the Plugin back is rehearsed, where the host ${host}`,
    async (restores) => {
      const member = new MemoryApiServer({ name: "member" });
      const far =
        (...children) =>
        () => ({ children: children.map((it) => ({ ...it, cluster: "member" })) });
      const scopes = { owns: [{ ...CONFIG_MAP, cluster: "member" }] };
      const clusters = { member: linkTo(member) };
      const it = fleet({ v0: far(x), v1: far(x), v2: far(x, y) }, { scopes, clusters });
      const granted = { clusters: ["member"] };
      const one = await it.replica(ALL, "v0", granted);
      await it.put("a");
      await one.set("v1", granted);
      await it.wait(600_000);
      const snapshot = { holds: it.server.get(HOLDS), lastGood: one.disk.version };
      await one.set("v2", granted);
      await it.wait(3_600_000);
      assert.equal(namesOn(member), ["x", "y"], "set-up");
      if (host === "restarts") await one.stop();
      // The owner is as it was in the snapshot, and resourceVersions do not fall, as with `etcdutl --bump-revision`.
      if (restores) {
        it.server.patch(HOLDS, { binaryData: snapshot.holds.binaryData });
        one.disk.version = snapshot.lastGood;
      }
      await (host === "restarts" ? it.replica(ALL, "v1", granted) : one.set("v1", granted));
      await it.wait();
      assert.equal(namesOn(member), ["x", "y"]);
    },
  );

const far = (...children) => children.map((it) => ({ ...it, cluster: "member" }));

/** Etcd takes the Plugin back from v2 to v1 while the host is down. */
async function takenBack(v1, { meanwhile, then, reads = [] } = {}) {
  const member = new MemoryApiServer({ name: "member" });
  const scopes = {
    owns: [{ ...CONFIG_MAP, cluster: "member" }],
    reads: [{ ...CONFIG_MAP, cluster: "member" }, ...reads],
  };
  const clusters = { member: linkTo(member) };
  const it = fleet({ v0: () => ({ children: far(x) }), v1, v2: () => ({ children: far(x, y) }) }, { scopes, clusters });
  const granted = { clusters: ["member"] };
  const one = await it.replica(ALL, "v0", granted);
  await it.put("a");
  await one.set("v1", granted);
  await it.wait(600_000);
  const snapshot = { holds: it.server.get(HOLDS), lastGood: one.disk.version };
  await one.set("v2", granted);
  await it.wait(3_600_000);
  assert.equal(namesOn(member), ["x", "y"], "set-up");
  await one.stop();
  it.server.patch(HOLDS, { binaryData: snapshot.holds.binaryData });
  one.disk.version = snapshot.lastGood;
  await meanwhile?.(it);
  await it.replica(ALL, "v1", granted);
  await it.wait();
  await then?.(it, member);
  return namesOn(member);
}

const OWNED = { ...CONFIG_MAP, cluster: "member", owned: true };

both(
  "a restore that takes the Plugin back holds a later version's child that the plan deletes by name",
  async (named) => {
    const v1 = (_, { read }) => ({
      children: far(x),
      deletes: named
        ? read(OWNED)
            .items.filter((it) => it.metadata.name !== "x")
            .map((it) => ({ target: { ...deleteOf(it).target, cluster: "member" } }))
        : [],
    });
    assert.equal(await takenBack(v1), ["x", "y"]);
  },
);

both(
  "a restore that takes the Plugin back holds a later version's child, after an outage met with keep",
  async (outage) => {
    const v1 = (_, { read }) => {
      if (!read({ ...SECRET, namespace: "kube-system", name: "source", optional: true }).error)
        return { children: far(x) };
      return {
        children: far(...read(OWNED).items.map(({ metadata }) => ({ ...cm(metadata.name, "default"), keep: true }))),
      };
    };
    let allow;
    const names = await takenBack(v1, {
      reads: [SECRET],
      meanwhile(it) {
        if (outage) allow = forbid(it.server, /\/secrets/);
      },
      async then(it, member) {
        await it.wait(60_000);
        assert.equal(namesOn(member), ["x", "y"], "set-up");
        allow?.();
        await minutes(it, 5);
      },
    });
    assert.equal(names, ["x", "y"]);
  },
);

test.run();
