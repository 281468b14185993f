// What a plan leaves out is not always to be deleted. None of this takes a setting.
import * as assert from "uvu/assert";
import { until } from "../../support/until.js";
import { carryOut, reasons } from "../plans/objects.js";
import { CONFIG_MAP, configMap, marksOf, obedient, SECRET, WIDGET } from "../setup.js";

const NAMESPACE = { apiVersion: "v1", kind: "Namespace" };
const secret = (name, stringData) => ({ ...SECRET, metadata: { name }, stringData });
const password = (options) => ({ object: secret("password"), generate: { word: {} }, ...options });
const plain = (name, metadata) => ({ object: configMap(name, {}, metadata) });
const warning = { events: [{ type: "Warning", reason: "InvalidTimeout" }] };
const withSecrets = (t) => ({ owns: [t.in(CONFIG_MAP), t.in(SECRET)] });
const left = async (t, kind = CONFIG_MAP) =>
  (await t.cluster.list(t.in(kind))).filter((it) => marksOf(it).length > 0).map(({ metadata }) => metadata.name);

export default (test) => {
  test("a Secret that no plan could make again outlasts a plan that leaves it out, and a restart", async (t) => {
    const children = [
      password(),
      { object: secret("once", { a: "1" }), createOnly: true },
      { object: secret("partly", { a: "1" }), createOnlyPaths: [".stringData.a"] },
    ];
    let run = await t.start(withSecrets(t));
    await carryOut(t, run, { children: [...children, { object: secret("copy", { a: "1" }) }] });
    const { data } = await t.get(SECRET, "password");
    await run.stop();
    await t.plan("w", { children: [plain("other")] });
    run = await t.start(withSecrets(t));
    await run.settled();
    assert.equal(
      [await left(t, SECRET), reasons(run.last("w"))],
      [
        ["once", "partly", "password"],
        ["ok", "Kept", "Kept", "Kept"],
      ],
    );
    assert.match((await t.events("ChildKept"))[0].note, /Secret .* \(and 2 more\), which stays: .*`deletes`/);
    assert.equal([run.engine.health(t.namespace), run.last("w").errors], [{ state: "Ready" }, []]);

    await carryOut(t, run, { children });
    assert.equal((await t.get(SECRET, "password")).data, data);
  });

  test("such a Secret goes if its plan said so, if `deletes` names it, or with its owner", async (t) => {
    const named = (name, options) => ({ ...password(options), object: secret(name) });
    const run = await t.start({ ...withSecrets(t), finalizer: "example.com/tidy" });
    await carryOut(t, run, { children: ["later", "named", "last"].map((name) => named(name)) });
    const stated = [named("stated", { onRemoval: "delete" }), named("later", { onRemoval: "delete" })];
    await carryOut(t, run, { children: stated });
    await t.create(secret("theirs"));
    const deletes = ["named", "missing", "theirs"].map((name) => ({ target: { ...SECRET, name } }));
    const { outcomes } = await carryOut(t, run, { children: [], deletes });
    assert.equal(reasons({ outcomes }), ["ok", "ok", "NotOwned", "Kept"]);
    assert.equal([await left(t, SECRET), Boolean(await t.get(SECRET, "theirs"))], [["last"], true]);

    await t.plan("w", { children: [] });
    await t.cluster.delete(t.in(WIDGET, "w"));
    await t.gone(WIDGET, "w");
    assert.equal(await left(t, SECRET), []);
  });

  test("a generated Secret from before marks said so is kept too, and is not written to", async (t) => {
    const first = await t.start(withSecrets(t));
    await carryOut(t, first, { children: [password()] });
    await first.stop();
    const live = await t.get(SECRET, "password");
    const [key] = marksOf(live);
    const old = JSON.stringify({
      ...JSON.parse(live.metadata.annotations[key]),
      retain: undefined,
      uid: live.metadata.uid,
    });
    const { metadata } = await t.cluster.patch(live, { metadata: { annotations: { [key]: old } } });
    const second = await t.start(withSecrets(t));
    await second.settled();
    await second.stop();
    await t.plan("w", { children: [plain("other")] });
    await (await t.start(withSecrets(t))).settled();
    assert.is((await t.get(SECRET, "password"))?.metadata.resourceVersion, metadata.resourceVersion);
  });

  test("a plan that names no child and warns prunes nothing, unless it says that it means to", async (t) => {
    const run = await t.start();
    await carryOut(t, run, { children: [plain("a"), plain("b")] });
    assert.equal(reasons(await carryOut(t, run, { children: [], ...warning })), ["Kept", "Kept"]);
    assert.match((await t.events("ChildKept"))[0].note, "`prune`");
    await carryOut(t, run, { children: [plain("a")], ...warning });
    assert.equal(await left(t), ["a"]);
    await carryOut(t, run, { children: [], ...warning, prune: true });
    assert.equal(await left(t), []);
  });

  test("a child waits for a refused replacement of its kind and namespace, and for no other", async (t) => {
    const run = await t.start(withSecrets(t));
    await t.create(configMap("taken"));
    for (const refused of [plain("New_Name"), plain("taken"), plain("odd", { labels: "no map" })]) {
      await carryOut(t, run, { children: [plain("old"), { object: secret("old") }] });
      const { outcomes } = await carryOut(t, run, { children: [refused] });
      assert.equal([await left(t), await left(t, SECRET)], [["old"], []]);
      assert.match(outcomes[1].message, `ConfigMap (v1) ${t.namespace}/${refused.object.metadata.name}`);
    }
    await carryOut(t, run, { children: [plain("new")] });
    assert.equal(await left(t), ["new"]);
    await carryOut(t, run, { children: [plain("New_Name")], prune: true });
    assert.equal(await left(t), []);
  });

  test("a refused update holds up no other child's removal, and neither does a quota", async (t) => {
    const run = await t.start(withSecrets(t));
    await carryOut(t, run, { children: [plain("a"), plain("b"), { object: secret("old") }] });
    await carryOut(t, run, { children: [plain("a", { labels: { "-": "" } }), { object: secret("old") }] });
    assert.equal(await left(t), ["a"]);

    const quota = await t.create({
      apiVersion: "v1",
      kind: "ResourceQuota",
      metadata: { name: "q" },
      spec: { hard: { secrets: "1" } },
    });
    // The test does the quota controller's counting.
    const count = (secrets) =>
      t.cluster.patch(quota, { status: { hard: quota.spec.hard, used: { secrets } } }, { subresource: "status" });
    await count("1");
    await until("the quota binds", () =>
      t.cluster
        .request("POST", `/api/v1/namespaces/${t.namespace}/secrets?dryRun=All`, { body: secret("x") })
        .then(({ status }) => status === 403),
    );
    await carryOut(t, run, { children: [{ object: secret("new") }] });
    assert.equal(await left(t, SECRET), []);
    await count("0");
    await until("the new one has taken the room", async () => String(await left(t, SECRET)) === "new");
  });

  const inside = (t) => {
    const name = `${t.namespace}-inner`;
    const container = { object: { ...NAMESPACE, metadata: { name } }, onRemoval: "delete" };
    const plugin = {
      owns: [
        { ...NAMESPACE, name },
        { ...CONFIG_MAP, namespace: name },
        { ...SECRET, namespace: name },
      ],
    };
    return {
      container,
      plugin,
      data: plain("data", { namespace: name }),
      isGoing: async () => Boolean((await t.cluster.get(container.object)).metadata.deletionTimestamp),
    };
  };

  test("a Namespace waits while it holds what the plan names, or what must stay", async (t) => {
    const { container, plugin, data, isGoing } = inside(t);
    const kept = password({
      object: { ...SECRET, metadata: { name: "password", namespace: container.object.metadata.name } },
    });
    const run = await t.start(plugin);
    await carryOut(t, run, { children: [container, data, kept] });
    assert.match((await carryOut(t, run, { children: [data, kept] })).outcomes[2].message, "it holds ConfigMap");
    await carryOut(t, run, { children: [] });
    assert.not.ok(await isGoing());
    await carryOut(t, run, { children: [], deletes: [{ target: { ...SECRET, ...kept.object.metadata } }] });
    await until("it goes", async () => await isGoing().catch(() => true));
  });

  for (const finalizer of ["example.com/tidy", undefined]) {
    test(`a Namespace that holds an orphan is released with it${finalizer ? ", and the finalizer comes off" : ""}`, async (t) => {
      const { container, plugin, data, isGoing } = inside(t);
      const ending = (object) => (object.metadata.deletionTimestamp ? { children: [] } : obedient(object));
      const run = await t.start({ ...plugin, finalizer }, ending);
      await carryOut(t, run, { children: [container, { ...data, onRemoval: "orphan" }] });
      await t.cluster.delete(t.in(WIDGET, "w"));
      await t.gone(WIDGET, "w");
      await run.settled();
      assert.equal(
        [await isGoing(), marksOf(await t.cluster.get(container.object)), marksOf(await t.cluster.get(data.object))],
        [false, [], []],
      );
    });
  }

  test("a child whose create crossed a second's boundary goes with an owner that was deleted unseen", async (t) => {
    const far = await t.cluster.namespace();
    const plugin = { owns: [{ ...CONFIG_MAP, namespace: far }] };
    const run = await t.start(plugin);
    await carryOut(t, run, { children: [plain("x", { namespace: far })] });
    await run.stop();
    const live = await t.cluster.get(plain("x", { namespace: far }).object);
    const time = new Date(Date.parse(live.metadata.creationTimestamp) - 1000).toISOString().replace(".000", "");
    await t.cluster.patch(live, { metadata: { managedFields: [{ ...live.metadata.managedFields[0], time }] } });
    await t.cluster.delete(t.in(WIDGET, "w"));
    await (await t.start(plugin)).settled();
    assert.is(await t.cluster.get(live), undefined);
  });
};
