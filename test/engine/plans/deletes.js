import * as assert from "uvu/assert";
import { connect } from "#host/kube/kubeconfig.js";
import { definitionOf } from "../../support/engine.js";
import { until } from "../../support/until.js";
import { CONFIG_MAP, configMap, WIDGET } from "../setup.js";
import { accountWith, carryOut, POD, podSpec, reasons } from "./objects.js";

const byUid = ({ apiVersion, kind, metadata: { name, uid } }, more) => ({
  target: { apiVersion, kind, name, uid },
  ...more,
});
const note = (name) => ({ patches: [{ target: { ...CONFIG_MAP, name }, type: "merge", body: { data: { b: "" } } }] });
const deleting = (t, more) => ({ owns: [], deletes: [t.in(CONFIG_MAP)], ...more });
const expired =
  (t) =>
  (_, { read }) => {
    const { items } = read({ ...t.in(CONFIG_MAP), labelSelector: "expired" });
    return { deletes: items.map(({ metadata: { name } }) => ({ target: { ...CONFIG_MAP, name } })) };
  };

/** A transport that waits for `action` before each request. */
async function preceding(t, action) {
  const { transport } = await connect({ kubeconfig: t.cluster.kubeconfig });
  return {
    server: transport.server,
    watch: transport.watch.bind(transport),
    close: () => transport.close(),
    send: async (request) => (await action(request), transport.send(request)),
  };
}

/** A ready Pod "p" under a disruption budget, whose controller the test plays with `allow`. */
async function budgetedPod(t) {
  await t.create({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } }).catch(() => {});
  const pod = await t.create({ ...POD, metadata: { name: "p", labels: { app: "a" } }, spec: podSpec() });
  const ready = { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
  await t.cluster.patch(pod, { status: ready }, { subresource: "status" });
  const spec = { minAvailable: 1, selector: { matchLabels: { app: "a" } } };
  const budget = await t.create({
    apiVersion: "policy/v1",
    kind: "PodDisruptionBudget",
    metadata: { name: "b" },
    spec,
  });
  const allow = (disruptionsAllowed) =>
    t.cluster.patch(budget, { status: { observedGeneration: 1, disruptionsAllowed } }, { subresource: "status" });
  return { pod, allow };
}

export default (test) => {
  test("deletes what it read, once, with no more than the right to delete", async (t) => {
    await t.create(configMap("old", {}, { labels: { expired: "" }, finalizers: ["example.com/slow"] }));
    await t.create(configMap("new", {}));
    await t.plan("w", {});
    const serviceAccount = await accountWith(t, { configmaps: ["list", "delete"] });
    const writes = await t.writesDuring(async () => {
      const run = await t.start(deleting(t, { reads: [t.in(CONFIG_MAP)], serviceAccount }), expired(t));
      await until("it is terminating", async () => (await t.get(CONFIG_MAP, "old")).metadata.deletionTimestamp);
      assert.equal(reasons(await carryOut(t, run, { again: true })), ["ok"]);
    });
    assert.equal(
      writes.map(({ verb, name }) => `${verb} ${name}`),
      ["delete old"],
    );
  });

  test("deletes its own object after writing its status", async (t) => {
    const plan = ({ metadata: { name } }) => ({
      status: { seen: Math.random() },
      deletes: [{ target: { ...WIDGET, name } }],
    });
    await t.plan("w", {});
    const run = await t.start(deleting(t, { deletes: [t.in(WIDGET)] }), plan);
    await t.gone(WIDGET, "w");
    await run.settled();
    assert.equal(
      run.writes().map(({ action }) => action),
      ["status", "delete"],
    );
  });

  test("spares an object that changed after the call read it, or that took the name", async (t) => {
    const labels = { expired: "" };
    const [renewed, replaced] = await Promise.all(["a", "b"].map((name) => t.create(configMap(name, {}, { labels }))));
    const interfere = {
      a: () => t.cluster.patch(renewed, { metadata: { labels: null } }),
      b: () => t.cluster.delete(replaced).then(() => t.create(configMap("b", {}))),
    };
    const via = await preceding(t, ({ method, path }) => method === "DELETE" && interfere[path.at(-1)]());
    await t.plan("w", {});
    const run = await t.start(deleting(t, { reads: [t.in(CONFIG_MAP)] }), expired(t), { via });
    await until("the plan is empty", () => run.last("w")?.plan === '{"deletes":[]}');
    for (const name of ["a", "b"]) assert.ok(await t.get(CONFIG_MAP, name), name);
  });

  test("deletes nothing for a plan with errors, a guess, or a target outside its scope", async (t) => {
    const labelled = await t.create(configMap("labelled", {}, { labels: { mine: "" } }));
    const other = await t.create(configMap("other", {}));
    const run = await t.start(deleting(t, { deletes: [{ ...t.in(CONFIG_MAP), labelSelector: "mine" }] }));
    const sound = byUid(labelled);
    const elsewhere = { target: { ...sound.target, namespace: "default" } };
    const writes = await t.writesDuring(async () => {
      await carryOut(t, run, { deletes: [sound], errors: ["unsure"] });
      for (const [bad, message] of [
        [{ target: { ...CONFIG_MAP, name: "labelled" } }, "has neither read nor named by uid"],
        [byUid(other), "does not match the scope's selector"],
        [elsewhere, "outside `deletes`"],
        [{ target: { ...POD, name: "p", uid: "1" } }, "outside `deletes`"],
      ]) {
        assert.match((await carryOut(t, run, { deletes: [sound, bad] })).message, message);
      }
      const outdated = { target: { ...sound.target, resourceVersion: "1" } };
      const namesake = { target: { ...sound.target, uid: other.metadata.uid } };
      const trace = await carryOut(t, run, { deletes: [outdated, namesake, { ...sound, evict: true }] });
      assert.equal(reasons(trace), ["Conflict", "ok", "Invalid"]);
    });
    assert.equal(writes, []);
    assert.equal(reasons(await carryOut(t, run, { deletes: [sound, sound] })), ["ok", "ok"]);
    assert.not(await t.get(CONFIG_MAP, "labelled"));
  });

  test("deletes wait until the plan's children and patches are written", async (t) => {
    const run = await t.start(deleting(t, { owns: [t.in(CONFIG_MAP)], patches: [t.in(CONFIG_MAP)] }));
    const copy = (key) => ({ children: [{ object: configMap("copy", { [key]: "1" }) }] });
    for (const [refused, reason, accepted] of [
      [copy("no spaces"), "Invalid", copy("a")],
      [note("missing"), "Conflict", note("copy")],
    ]) {
      const deletes = [byUid(await t.create(configMap("original", { a: "1" })))];
      const trace = await carryOut(t, run, { ...refused, deletes });
      assert.ok(await t.get(CONFIG_MAP, "original"), reason);
      assert.equal(reasons(trace), [reason, "Unavailable"]);
      assert.is(trace.outcomes[1].message, "it waits for the plan's other writes to succeed");
      await t.plan("w", { ...accepted, deletes });
      await t.gone(CONFIG_MAP, "original");
    }
  });

  test("a plugin moves what it read, once the copy can be made", async (t) => {
    await t.create(configMap("original", { a: "1" }, { labels: { expired: "" } }));
    const move = ({ spec }, { read }) => {
      const { items } = read({ ...t.in(CONFIG_MAP), labelSelector: "expired" });
      return {
        children: items.map(({ data }) => ({ object: configMap(JSON.parse(spec.plan).to, data), onRemoval: "orphan" })),
        deletes: items.map((item) => byUid(item)),
      };
    };
    const run = await t.start(deleting(t, { reads: [t.in(CONFIG_MAP)], owns: [t.in(CONFIG_MAP)] }), move);
    await t.create(configMap("taken", {}));
    assert.equal(reasons(await carryOut(t, run, { to: "taken" })), ["NotOwned", "Unavailable"]);
    await carryOut(t, run, { to: "copy" });
    await t.gone(CONFIG_MAP, "original");
    await run.settled();
    assert.equal((await t.get(CONFIG_MAP, "copy")).data, { a: "1" });
  });

  test("a delete does not wait for the child that is to take its target's name", async (t) => {
    const deletes = [byUid(await t.create(configMap("a", { whose: "theirs" })))];
    await t.start(deleting(t, { owns: [t.in(CONFIG_MAP)] }));
    await t.plan("w", { children: [{ object: configMap("a", { whose: "ours" }) }], deletes });
    await until("it is replaced", async () => (await t.get(CONFIG_MAP, "a"))?.data.whose === "ours");
  });

  test("a terminating owner's deletes wait only for writes that may yet succeed", async (t) => {
    const deletes = [byUid(await t.create(configMap("a", {})))];
    const rights = { widgets: ["*"], configmaps: ["get", "list", "delete"] };
    const serviceAccount = await accountWith(t, rights);
    const more = { patches: [t.in(CONFIG_MAP)], finalizer: "example.com/clean", serviceAccount };
    const run = await t.start(deleting(t, more));
    await carryOut(t, run, { ...note("missing"), deletes });
    await t.cluster.delete(t.in(WIDGET, "w"));
    await run.settled();
    assert.equal(reasons(run.last("w")), ["Forbidden", "Unavailable"]);
    assert.ok((await t.get(WIDGET, "w")) && (await t.get(CONFIG_MAP, "a")));
    await accountWith(t, { ...rights, configmaps: ["*"] });
    await t.gone(CONFIG_MAP, "a");
    await t.gone(WIDGET, "w");
  });

  test("an account or executor that may not delete learns nothing of the target", async (t) => {
    const target = await t.create(configMap("a", {}));
    const deletes = [byUid(target), { target: { ...CONFIG_MAP, name: "missing", uid: "1" } }];
    const account = await accountWith(t, {});
    const run = await t.start(deleting(t));
    const asExecutor = await carryOut(t, run, { deletes, executor: account });
    assert.equal(reasons(asExecutor), ["ExecutorDenied", "ExecutorDenied"]);
    run.install(t.plugin(deleting(t, { serviceAccount: account })), ({ spec }) => spec.plan);
    await t.plan("w", { deletes });
    await until("it is refused", () => reasons(run.last("w")).join() === "Forbidden,Forbidden");
    assert.ok(await t.get(CONFIG_MAP, "a"));
  });

  test("deletes count against the limit, also in the plan of an upgrade", async (t) => {
    for (const name of "abcde") await t.create(configMap(name, {}, { labels: { expired: "" } }));
    await t.plan("w", {});
    const plugin = t.plugin(deleting(t, { reads: [t.in(CONFIG_MAP)] }));
    const run = await t.start(plugin, () => ({}));
    run.engine.holds(t.namespace).configure({ limit: 2, approvals: [] });
    assert.is((await run.upgrade(definitionOf(plugin, expired(t)), undefined, "Never")).deletions, 5);
    run.install(plugin, expired(t));
    const { held } = await until("three are held", () => {
      const health = run.engine.health(t.namespace);
      return health.held?.deletions === 3 && health;
    });
    const left = () => t.cluster.list({ ...t.in(CONFIG_MAP), labelSelector: "expired" });
    await run.settled();
    assert.is((await left()).length, 3);
    run.engine.holds(t.namespace).configure({ limit: 2, approvals: [held.token] });
    await until("they are gone", async () => (await left()).length === 0);
  });

  test("an eviction waits for the disruption budget, and the finalizer for the eviction", async (t) => {
    const { pod, allow } = await budgetedPod(t);
    await allow(0);
    const serviceAccount = await accountWith(t, { "pods/eviction": ["create"], widgets: ["*"] });
    const run = await t.start({ owns: [], deletes: [t.in(POD)], finalizer: "example.com/drain", serviceAccount });
    await t.plan("w", { deletes: [byUid(pod, { evict: true })] });
    await until("it is refused", () => run.last("w") && reasons(run.last("w")).join() === "DisruptionBudget");
    await t.cluster.delete(t.in(WIDGET, "w"));
    await run.settled();
    assert.ok((await t.get(WIDGET, "w")) && (await t.get(POD, "p")));
    await allow(1);
    await t.gone(POD, "p");
    await t.gone(WIDGET, "w");
  });

  test("a Pod that is updated just before its eviction goes, and does not waste a budget of one", async (t) => {
    const { pod, allow } = await budgetedPod(t);
    await allow(1);
    const update = () => t.cluster.patch(pod, { metadata: { annotations: { updated: "true" } } });
    const via = await preceding(t, ({ path }) => path.endsWith("/eviction") && update());
    await t.plan("w", { deletes: [byUid(pod, { evict: true })] });
    const run = await t.start({ owns: [], deletes: [t.in(POD)] }, undefined, { via });
    await run.settled();
    assert.equal([reasons(run.calls("w")[0]), await t.get(POD, "p")], [["ok"], undefined]);
  });
};
