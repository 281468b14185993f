// Under -f, a new Pod has another version than the one that holds the Lease.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL, fleet, NONE, stopReplicas } from "./fleet.js";
import { cm, CONFIG_MAP, SECRET, withControl } from "./site.js";

test.after.each(stopReplicas);
const both = withControl(test);
const [x, y] = [cm("x", "default"), cm("y", "default")];
const kids = (name, ...suffixes) => ({ children: suffixes.map((it) => cm(`${name}-${it}`)) });
const ignoresBackup = ({ metadata: { name } }) => kids(name, "x");
const hasBackup = ({ metadata: { name }, spec }) => (spec.backup ? kids(name, "x", "y") : kids(name, "x"));

// The control's v2 also writes a status, which is enough for the standby to record it.
for (const sharded of [false, true])
  both(
    `under -f${sharded ? " and shards" : ""} a late object's delete is held, after a clean rehearsal on a standby`,
    async (isClean) => {
      const v2 = (it) => ({ ...ignoresBackup(it), ...(!isClean && { status: { v: 2 } }) });
      const it = fleet({ v1: hasBackup, v2 }, { files: true, sharded });
      const old = await it.replica(ALL, "v1");
      await it.put("a");
      const fresh = await it.replica(NONE, "v2");
      await it.wait();
      await it.put("late", { backup: true });
      await it.wait();
      assert.equal(it.names(), ["a-x", "late-x", "late-y"], "set-up");
      await old.stop();
      await fresh.acquire();
      assert.equal(it.names(), ["a-x", "late-x", "late-y"], JSON.stringify(fresh.state()));
    },
  );

both("under -f a late object's delete is held, where the old leader has seen it edited", async (edits) => {
  const v2 = (it) => ({ ...ignoresBackup(it), status: { v: 2 } });
  const it = fleet({ v1: hasBackup, v2 }, { files: true });
  const old = await it.replica(ALL, "v1");
  await it.put("a");
  const fresh = await it.replica(NONE, "v2");
  await it.wait();
  await it.put("late", { backup: true });
  await it.wait();
  if (edits) await it.put("late", { backup: true, note: "unrelated" });
  await it.wait();
  assert.equal(it.names(), ["a-x", "late-x", "late-y"], "set-up");
  await old.stop();
  await fresh.acquire();
  assert.equal(it.names(), ["a-x", "late-x", "late-y"], JSON.stringify(fresh.state()));
});

const source = { ...SECRET, namespace: "kube-system", name: "source", optional: true };
for (const sharded of [false, true])
  both(
    `under -f${sharded ? " and shards" : ""} an unrehearsed delete is held while a rollback is rolled out`,
    async (rollsBack) => {
      const version =
        (...children) =>
        ({ metadata: { name } }, { read }) => {
          if (name !== "a") return { children: [cm(name)] };
          const { error } = read(source);
          return error ? { errors: [error] } : { children };
        };
      const scopes = { owns: [CONFIG_MAP], reads: [SECRET] };
      const it = fleet({ v1: version(x, y), v2: version(x) }, { files: true, sharded, scopes });
      const first = await it.replica(ALL, "v1");
      await it.put("a");
      await it.wait(3_600_000);
      await first.stop();
      // The rig has no way to deny a read from a replica's start.
      const { send } = it.server;
      let isDown = true;
      const forbidden = {
        status: 403,
        headers: {},
        body: '{"kind":"Status","code":403,"reason":"Forbidden","message":"no"}',
      };
      it.server.send = async (request) =>
        isDown && /\/secrets/.test(request.path) ? forbidden : send.call(it.server, request);
      const second = await it.replica(ALL, "v2");
      await it.wait();
      assert.equal([it.names(), second.state().held], [["x", "y"], undefined], "set-up");
      if (rollsBack) await it.replica(NONE, "v1");
      await it.wait();
      // A leader reads the record again when it has made a child. A shard does so every five seconds.
      if (!sharded) await it.put("other");
      await it.wait();
      isDown = false;
      for (let turn = 0; turn < 12; turn++) await it.wait(30_000);
      assert.ok(it.names().includes("y"), `y was deleted: ${JSON.stringify(second.state())}`);
      assert.is(second.state().held?.deletions, 1);
    },
  );

test.run();
