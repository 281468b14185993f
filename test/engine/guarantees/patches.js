import * as assert from "uvu/assert";
import { CONFIG_MAP, configMap, marksOf, obedient, WIDGET } from "../setup.js";

const startPatcher = (t, scope, reconcile) => t.start({ patches: [{ ...t.in(CONFIG_MAP), ...scope }] }, reconcile);
const patching = (type, body, target) => ({
  patches: [{ target: { ...CONFIG_MAP, name: "x", ...target }, type, body }],
});
const BODIES = {
  apply: { data: { ours: "1" } },
  merge: { data: { ours: "1" } },
  json: [
    { op: "test", path: "/data/theirs", value: "1" },
    { op: "add", path: "/data/ours", value: "1" },
  ],
};

export default (test) => {
  for (const [type, body] of Object.entries(BODIES)) {
    test(`a ${type} patch never creates, is sent once, and is never taken back`, async (t) => {
      const run = await startPatcher(t);
      const writes = await t.writesDuring(async () => {
        await t.plan("w", patching(type, body));
        await run.settled();
        assert.equal([await t.get(CONFIG_MAP, "x"), run.last("w").outcomes[0].ok], [undefined, false]);
        await t.create(configMap("x", { theirs: "1" }));
        await run.settled();
        await run.stop();
        const restarted = await startPatcher(t);
        await restarted.settled();
        await t.plan("w", { patches: [] });
        await restarted.settled();
      });
      assert.equal([writes.length, (await t.get(CONFIG_MAP, "x")).data], [1, { ours: "1", theirs: "1" }]);
    });
  }

  test("a patch that removes a label or an annotation from an object with none is not sent", async (t) => {
    await t.create(configMap("x", {}));
    const run = await startPatcher(t);
    await t.plan("w", patching("merge", { metadata: { labels: { a: null }, annotations: { b: null } } }));
    await run.settled();
    assert.equal([run.last("w").outcomes[0].ok, run.writes()], [true, []]);
  });

  test("a patch that someone undoes is made again", async (t) => {
    await t.create(configMap("x", {}));
    const run = await startPatcher(t);
    await t.plan("w", patching("apply", BODIES.apply));
    await run.settled();
    await t.cluster.patch(t.in(CONFIG_MAP, "x"), { data: { other: "1" } });
    await run.settled();
    assert.is(run.calls().length, 1);
    await t.cluster.patch(t.in(CONFIG_MAP, "x"), { data: { ours: "2" } });
    await run.settled();
    assert.is((await t.get(CONFIG_MAP, "x")).data.ours, "1");
  });

  test("a patch whose target is outside the selector, before or after, fails the call", async (t) => {
    await t.create(configMap("x", {}, { labels: { open: "yes" } }));
    await t.create(configMap("closed", {}));
    const run = await startPatcher(t, { labelSelector: "open=yes" });
    await t.plan("in", patching("merge", { metadata: { labels: { open: "yes" } } }, { name: "closed" }));
    await t.plan("out", patching("merge", { metadata: { labels: { open: null } } }));
    await run.settled();
    assert.equal([run.last("in").failure, run.last("out").failure, run.writes()], ["scope", "scope", []]);
  });

  test("replacing all annotations leaves the marks that the plugin cannot see", async (t) => {
    const run = await t.start();
    await t.plan("w", { children: [{ object: configMap("x") }] });
    await run.settled();
    const body = [
      { op: "test", path: "/kind", value: "ConfigMap" },
      { op: "add", path: "/metadata/annotations", value: { a: "1" } },
    ];
    run.install(t.plugin({ name: "patcher", patches: [t.in(CONFIG_MAP)] }), () => patching("json", body));
    await run.settled();
    const live = await t.get(CONFIG_MAP, "x");
    assert.equal([live.metadata.annotations.a, marksOf(live).length, run.writes().length], ["1", 1, 2]);
  });

  test("a stale resourceVersion and a failed test are conflicts", async (t) => {
    await t.create(configMap("x", { theirs: "2" }));
    const run = await startPatcher(t);
    await t.plan("stale", patching("merge", BODIES.merge, { resourceVersion: "2" }));
    await t.plan("tested", patching("json", BODIES.json));
    await run.settled();
    assert.equal(
      [run.last("stale").outcomes[0].reason, run.last("tested").outcomes[0].reason],
      ["Conflict", "Conflict"],
    );
    assert.equal(run.writes(), []);
  });

  test("outcomes are null at first, then cover every child, and wake their reader once", async (t) => {
    await t.create(configMap("taken", {}));
    const replies = [];
    const run = await t.start({ for: { ...t.in(WIDGET), select: [".spec"] } }, (object, { read }) => {
      replies.push(read({ outcomes: true }));
      return obedient(object);
    });
    await t.plan("w", { children: [{ object: configMap("free") }, { object: configMap("taken"), keep: true }] });
    await run.settled();
    const items = ["free", "taken"].map((name) => ({ ...t.in(CONFIG_MAP, name), ok: true }));
    assert.equal(replies, [
      { generation: null, items: null },
      { generation: 1, items },
    ]);
  });
};
