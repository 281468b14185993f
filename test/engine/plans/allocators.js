// Plans of one plugin that read what the others write, and a plugin with no object of its own.
import * as assert from "uvu/assert";
import { until } from "../../support/until.js";
import { CONFIG_MAP, configMap, marksOf, SECRET, WIDGET } from "../setup.js";

const lowestFree = (taken) => Array.from({ length: taken.length + 1 }, (_, i) => i).find((it) => !taken.includes(it));

export default function (test) {
  test("200 claims that come at once get 200 numbers, in few calls", async (t) => {
    let calls = 0;
    const run = await t.start({ reads: [t.in(WIDGET)], owns: [] }, ({ status }, { read }) => {
      calls++;
      const { items } = read({ ...t.in(WIDGET), select: [".status.number"] });
      return { status: { number: status?.number ?? lowestFree(items.map((it) => it.status?.number)) } };
    });
    await run.settled();
    await Promise.all(Array.from({ length: 200 }, (_, i) => t.create({ ...WIDGET, metadata: { name: `c${i}` } })));
    await run.settled();
    const numbers = (await t.cluster.list(t.in(WIDGET))).map(({ status }) => status.number);
    assert.is(new Set(numbers).size, 200);
    assert.is(run.writes().length, 200);
    assert.ok(calls <= 2_000, `${calls} calls`);
    assert.not(run.traces.some(({ slowedMs }) => slowedMs));
  });

  test("a singleton is woken by its reads, has the Plugin's Events, and leaves its children", async (t) => {
    const reconcilers = [
      { name: "all", singleton: true, for: { apiVersion: "reconcilium.dev/v1alpha1", kind: "Plugin" } },
    ];
    const given = [];
    const run = await t.start({ reconcilers, reads: [t.in(SECRET)] }, (object, { read }) => {
      given.push(object);
      const names = read({ ...t.in(SECRET), select: [] }).items.map(({ metadata }) => metadata.name);
      return {
        children: names.map((name) => ({ object: configMap(name, {}, { namespace: t.namespace }) })),
        events: [{ reason: "Counted", message: `${names.length} in ${t.namespace}` }],
      };
    });
    run.engine.uids.set(t.namespace, "the-uid");
    await run.settled();
    assert.equal(given, [{ apiVersion: "reconcilium.dev/v1alpha1", kind: "Plugin", metadata: { name: t.namespace } }]);

    for (const name of ["a", "b"]) await t.create({ ...SECRET, metadata: { name } });
    const child = await until("there is a child", () => t.get(CONFIG_MAP, "b"));
    assert.equal([marksOf(child).length, child.metadata.ownerReferences], [1, undefined]);
    const { regarding } = await until("there is an Event", async () => {
      const events = await t.cluster.list({ apiVersion: "events.k8s.io/v1", kind: "Event", namespace: "default" });
      return events.find(({ note }) => note === `2 in ${t.namespace}`);
    });
    assert.equal([regarding.kind, regarding.name, regarding.uid], ["Plugin", t.namespace, "the-uid"]);

    await t.cluster.delete(t.in(SECRET, "a"));
    await t.gone(CONFIG_MAP, "a");
    await run.engine.remove(t.namespace);
    assert.ok(await t.get(CONFIG_MAP, "b"));
  });
}
