// The hold record goes back in time, or is deleted.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { ALL, fleet, stopReplicas } from "./fleet.js";
import { cm, CONFIG_MAP, WIDGET, withControl } from "./site.js";

test.after.each(stopReplicas);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];
const namesOn = (server) =>
  server
    .list(CONFIG_MAP)
    .flatMap(({ metadata }) => (metadata.namespace === "default" ? metadata.name : []))
    .sort();

const HOLDS = { ...CONFIG_MAP, metadata: { namespace: "kube-public", name: "reconcilium.holds.p" } };
for (const host of ["runs on", "restarts"])
  both(
    `a restore of the home cluster that takes the Plugin back is rehearsed, where the host ${host}`,
    async (restores) => {
      const member = new MemoryApiServer({ name: "member" });
      const far =
        (...children) =>
        () => ({ children: children.map((it) => ({ ...it, cluster: "member" })) });
      const scopes = { owns: [{ ...CONFIG_MAP, cluster: "member" }] };
      const clusters = {
        member: {
          server: member.server,
          send: (it) => member.send(it),
          watch: (it, to) => member.watch(it, to),
          close() {},
        },
      };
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

both(`a held delete outlasts the loss of the holds' ConfigMap, and a restart`, async (lost) => {
  const own =
    (...ends) =>
    ({ metadata: { name } }) => ({ children: ends.map((end) => cm(name + end)) });
  const it = fleet({ v1: own("x", "y"), v2: own("x") });
  const one = await it.replica(ALL, "v1");
  await it.put("a");
  await one.set("v2");
  const { token } = one.state().held;
  await it.put("b");
  one.catalog.approve("p", [token]);
  await it.wait();
  assert.equal(it.names(), ["ax", "bx", "by"], "set-up");
  if (lost) it.server.delete(HOLDS);
  await it.wait(600_000);
  await one.stop().then(() => it.replica(ALL, "v2"));
  for (let turn = 0; turn < 3; turn++) await it.wait(600_000);
  assert.equal(it.names(), ["ax", "bx", "by"]);
});

for (const approval of ["Deletes", "Never"])
  test(`an edit drops a child while the host is down, after an upgrade under ${approval}`, async () => {
    const listed = ({ spec }) => ({ children: spec.drops ? [x] : [x, y] });
    const it = fleet({ v1: listed, v2: listed });
    const one = await it.replica(ALL, "v1");
    await it.put("a");
    await one.set("v2", { approval });
    await one.set("v2");
    await one.stop();
    it.server.patch({ ...WIDGET, namespace: "default", name: "a" }, { spec: { drops: true } });
    await it.replica(ALL, "v2");
    await it.wait();
    assert.equal(it.names(), ["x"]);
  });

test.run();
