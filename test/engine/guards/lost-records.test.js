// The hold record goes back in time, or is deleted.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { MemoryApiServer } from "#host/testenv/memory/server.js";
import { ALL, fleet, stopReplicas } from "./fleet.js";
import { cm, CONFIG_MAP, SECRET, WIDGET, withControl } from "./site.js";

test.after.each(stopReplicas);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];
const namesOn = (server) =>
  server
    .list(CONFIG_MAP)
    .flatMap(({ metadata }) => (metadata.namespace === "default" ? metadata.name : []))
    .sort();

const own =
  (...ends) =>
  ({ metadata: { name } }) => ({ children: ends.map((end) => cm(name + end)) });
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

const byName = ({ apiVersion, kind, metadata: { namespace, name, uid } }, cluster) => ({
  target: { apiVersion, kind, namespace, name, uid, cluster },
});
/** v2 deletes OWNER-junk. It is approved for owner a; b comes meanwhile, so its delete is held. */
const JANITOR = { scopes: { reads: [CONFIG_MAP], deletes: [CONFIG_MAP] } };
const sweeps = ({ metadata: { name } }, { read }) => ({
  deletes: read({ ...CONFIG_MAP, namespace: "default", name: `${name}-junk` }).items.map((it) => byName(it)),
});
async function heldJanitor() {
  const it = fleet({ v1: () => ({}), v2: sweeps }, { ...JANITOR, files: true });
  for (const name of ["a", "b"]) it.server.create(cm(`${name}-junk`, "default").object);
  const one = await it.replica(ALL, "v1");
  await it.put("a");
  await one.set("v2");
  const { token } = one.state().held;
  await it.put("b");
  one.catalog.approve("p", [token]);
  await it.wait();
  assert.equal([it.names(), one.state().held.deletions], [["b-junk"], 1], "set-up");
  return { it, one };
}

both("a held delete outlasts a 403 on the hold record at a start, under -f", async (denied) => {
  const { it, one } = await heldJanitor();
  await one.stop();
  const send = it.server.send.bind(it.server);
  let isDenied = denied;
  it.server.send = async (request) =>
    isDenied && request.path.endsWith("reconcilium.holds.p")
      ? { status: 403, headers: {}, body: '{"kind":"Status","code":403,"reason":"Forbidden","message":"forbidden"}' }
      : send(request);
  await it.replica(ALL, "v2", undefined, [], one.disk);
  isDenied = false;
  await it.wait();
  assert.equal(it.names(), ["b-junk"]);
});

both("a held child outlasts the loss of the hold record and a harmless upgrade", async (lost) => {
  const it = fleet({ v1: own("x", "y"), v2: own("x"), v3: own("x") });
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
  await one.set("v3");
  await it.wait();
  assert.equal(it.names(), ["ax", "bx", "by"]);
});

both("a held delete by name outlasts the loss of the hold record under a running host", async (lost) => {
  const it = fleet({ v1: () => ({}), v2: sweeps }, JANITOR);
  for (const name of "abc") it.server.create(cm(`${name}-junk`, "default").object);
  const one = await it.replica(ALL, "v1");
  await it.put("a");
  await one.set("v2");
  const { token } = one.state().held;
  await it.put("b");
  await it.put("c");
  one.catalog.approve("p", [token]);
  await it.wait();
  assert.equal(it.names(), ["b-junk", "c-junk"], "set-up");
  if (lost) it.server.delete(HOLDS);
  it.server.delete(cm("c-junk", "default").object);
  await it.wait();
  await it.put("b", { edited: true });
  await it.wait();
  assert.equal(it.names(), ["b-junk"]);
});

/** Etcd takes the Plugin back from v2 to v1 while the host is down. */
async function takenBack(v1, { meanwhile, then, reads = [] } = {}) {
  const member = new MemoryApiServer({ name: "member" });
  const scopes = {
    owns: [{ ...CONFIG_MAP, cluster: "member" }],
    reads: [{ ...CONFIG_MAP, cluster: "member" }, ...reads],
  };
  const clusters = {
    member: {
      server: member.server,
      send: (it) => member.send(it),
      watch: (it, to) => member.watch(it, to),
      close() {},
    },
  };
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
const far = (...children) => children.map((it) => ({ ...it, cluster: "member" }));
const OWNED = { ...CONFIG_MAP, cluster: "member", owned: true };

both(
  "a restore that takes the Plugin back holds a later version's child that the plan deletes by name",
  async (named) => {
    const v1 = (_, { read }) => ({
      children: far(x),
      deletes: named
        ? read(OWNED)
            .items.filter((it) => it.metadata.name !== "x")
            .map((it) => byName(it, "member"))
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
    let isDown = false;
    const names = await takenBack(v1, {
      reads: [SECRET],
      meanwhile(it) {
        isDown = outage;
        const send = it.server.send.bind(it.server);
        it.server.send = async (request) =>
          isDown && /\/secrets/.test(request.path)
            ? {
                status: 403,
                headers: {},
                body: '{"kind":"Status","code":403,"reason":"Forbidden","message":"forbidden"}',
              }
            : send(request);
      },
      async then(it, member) {
        await it.wait(60_000);
        assert.equal(namesOn(member), ["x", "y"], "set-up");
        isDown = false;
        for (let turn = 0; turn < 5; turn++) await it.wait(60_000);
      },
    });
    assert.equal(names, ["x", "y"]);
  },
);

test.run();
