import * as assert from "uvu/assert";
import { until } from "../../support/until.js";
import { CONFIG_MAP, configMap, obedient, WIDGET } from "../setup.js";

const children = (...names) => names.map((name) => ({ object: configMap(name, { of: name }) }));
const names = async (t) => (await t.cluster.list(t.in(CONFIG_MAP))).map(({ metadata }) => metadata.name).sort();

export default (test) => {
  test("a child that the plan leaves out is deleted, and the rest are not written again", async (t) => {
    const run = await t.start();
    await t.plan("w", { children: children("a", "b") });
    await run.settled();
    assert.equal(await names(t), ["a", "b"]);
    const writes = await t.writesDuring(async () => {
      await t.plan("w", { children: children("a") });
      await run.settled();
    });
    assert.equal(
      writes.map(({ verb, name }) => `${verb} ${name}`),
      ["delete b"],
    );
    assert.is(run.calls().length, 2);
  });

  test("a child that two groups serve is not pruned from the one that the plan does not name", async (t) => {
    const [core, events] = ["v1", "events.k8s.io/v1"].map((apiVersion) => ({ apiVersion, kind: "Event" }));
    const common = { metadata: { name: "a" }, eventTime: "2030-01-01T00:00:00.000000Z", type: "Normal" };
    const said = { ...common, action: "Test", reason: "Test", reportingInstance: "test" };
    const about = t.in(WIDGET, "w");
    const run = await t.start({ owns: [t.in({ apiVersion: "*", kind: "*" })] });
    const uids = new Set();
    for (const object of [
      { ...core, ...said, reportingComponent: "test", involvedObject: about },
      { ...events, ...said, reportingController: "test", regarding: about },
      { ...core, ...said, reportingComponent: "test", involvedObject: about },
    ]) {
      await t.plan("w", { children: [{ object }] });
      await run.settled();
      uids.add((await t.get(core, "a"))?.metadata.uid);
    }
    assert.equal(
      [uids.size, uids.has(undefined), run.writes().filter(({ action }) => action === "delete")],
      [1, false, []],
    );
  });

  test("without the key children stay, and with an empty list they go", async (t) => {
    const run = await t.start();
    await t.plan("w", { children: children("a") });
    await run.settled();
    await t.plan("w", {});
    await run.settled();
    assert.equal(await names(t), ["a"]);
    await t.plan("w", { children: [] });
    await run.settled();
    assert.equal(await names(t), []);
  });

  test("a plan with errors is applied, prunes nothing and is tried again", async (t) => {
    const run = await t.start();
    await t.plan("w", { children: children("a") });
    await run.settled();
    await t.plan("w", { children: children("b"), errors: ["not all is well"] });
    await until("it is retried", () => run.last("w").causes[0].type === "retry");
    assert.equal(await names(t), ["a", "b"]);
    assert.is((await t.events("ReconcileError"))[0].note, "not all is well");
  });

  test("a failed call writes only a Warning Event", async (t) => {
    const reconcile = (object) => {
      if (object.spec.plan === "fail") throw new Error("out of luck");
      return obedient(object);
    };
    const run = await t.start({ finalizer: "example.com/tidy" }, reconcile);
    const writes = await t.writesDuring(async () => {
      await t.plan("w", "fail");
      await run.settled();
    });
    const [event] = await t.events("PluginFailed");
    assert.equal([writes, event.type, event.regarding.name], [[], "Warning", "w"]);
    assert.match(event.note, "out of luck");
  });

  test("an invalid update fails alone, and leaves the working child in place", async (t) => {
    const SERVICE = { apiVersion: "v1", kind: "Service" };
    const service = (ports) => ({ object: { ...SERVICE, metadata: { name: "s" }, spec: { ports } } });
    const run = await t.start({ owns: [t.in(SERVICE), t.in(CONFIG_MAP)] });
    await t.plan("w", { children: [service([{ port: 80 }])] });
    await run.settled();
    const before = await t.get(SERVICE, "s");
    await t.plan("w", { children: [service([]), ...children("a")] });
    assert.match((await t.events("Invalid"))[0].note, /Service.*spec\.ports/);
    assert.equal(await t.get(SERVICE, "s"), before);
    assert.equal(await names(t), ["a"]);
  });

  test("a child that cannot be identified could be any, so nothing is pruned", async (t) => {
    const run = await t.start();
    await t.plan("w", { children: children("a") });
    await run.settled();
    await t.plan("w", { children: [{ object: { ...CONFIG_MAP, metadata: {} } }, ...children("b")] });
    await run.settled();
    assert.equal(await names(t), ["a", "b"]);
    assert.is(run.last("w").outcomes[0].reason, "Invalid");
  });

  test("a name that would change the URL is refused before it is sent", async (t) => {
    const run = await t.start();
    const writes = await t.writesDuring(async () => {
      await t.plan("w", { children: children("../secrets/x", "..", "a%2Fb", "fine") });
      await run.settled();
    });
    assert.equal(
      writes.map(({ name }) => name),
      ["fine"],
    );
    assert.equal(
      run.last("w").outcomes.map(({ reason }) => reason),
      ["Invalid", "Invalid", "Invalid", undefined],
    );
  });

  test("a kept child is neither written nor pruned, though its onRemoval is recorded", async (t) => {
    const run = await t.start();
    await t.plan("w", { children: children("a") });
    await run.settled();
    const kept = (more) => ["a", "absent"].map((name) => ({ object: configMap(name), keep: true, ...more }));
    const quiet = await t.writesDuring(async () => {
      await t.plan("w", { children: kept() });
      await run.settled();
    });
    assert.equal(quiet, []);
    await t.plan("w", { children: kept({ onRemoval: "orphan" }) });
    await run.settled();
    await t.plan("w", { children: [] });
    await run.settled();
    const { data, metadata } = await t.get(CONFIG_MAP, "a");
    assert.equal(
      [data, Object.keys(metadata.annotations), metadata.ownerReferences],
      [{ of: "a" }, ["reconcilium.dev/released"], undefined],
    );
  });

  for (const [what, plan, cause] of [
    [
      "a kind outside `owns`",
      { children: [{ object: { ...WIDGET, metadata: { name: "x" } } }] },
      /Widget.*outside `owns`/,
    ],
    [
      "another namespace",
      { children: [{ object: configMap("x", {}, { namespace: "default" }) }] },
      /default\/x.*outside/,
    ],
    [
      "a patch outside `patches`",
      { patches: [{ target: { ...CONFIG_MAP, name: "x" }, body: {} }] },
      /outside `patches`/,
    ],
    ["an unknown key", { childern: [] }, /unknown key "childern"; did you mean "children"/],
    [
      "a forged mark",
      { children: [{ object: configMap("x", {}, { annotations: { "owner.reconcilium.dev/1": "{}" } }) }] },
      /ownership mark/,
    ],
  ]) {
    test(`nothing is written of a plan with ${what}`, async (t) => {
      const run = await t.start();
      const writes = await t.writesDuring(async () => {
        await t.plan("w", { ...plan, status: { a: 1 }, children: [...children("a"), ...(plan.children ?? [])] });
        await run.settled();
      });
      assert.equal(writes, []);
      assert.match((await t.events("PluginFailed"))[0].note, cause);
    });
  }
};
