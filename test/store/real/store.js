import * as assert from "uvu/assert";
import { ApiError, Store } from "#host/index.js";
import { standInCrd } from "../../support/cluster.js";
import { until } from "../../support/until.js";
import { CONFIG_MAP, configMap, openStore, record, refusal } from "./helpers.js";

const NAMESPACE = { apiVersion: "v1", kind: "Namespace" };
const names = (objects) => objects.map(({ metadata }) => metadata.name).sort();

export function storeTests(test, real) {
  const set = (name, value, labels) => real.admin.apply(configMap(real.namespace, name, value, labels));
  const isWrite = ({ method, namespace }) => method !== "GET" && namespace === real.namespace;
  async function started(more) {
    const kind = { ...CONFIG_MAP, namespace: real.namespace, ...more };
    const store = openStore(real, { kinds: [kind] });
    await store.start();
    return { store, kind };
  }

  test("a store with no kinds is synced, and one with a bad kind or kubeconfig says so", async () => {
    assert.ok(openStore(real, { kinds: [] }).hasSynced);
    assert.throws(() => new Store({}), /needs `kinds`/);
    assert.throws(() => new Store({ kinds: [{ kind: "Pod" }] }), /apiVersion/);
    assert.throws(() => new Store({ kinds: [{ ...CONFIG_MAP, fieldSelector: "oops" }] }), /invalid field selector/);
    assert.match(
      (await refusal(openStore(real, { kinds: [], context: "absent" }).start())).message,
      'no context "absent"',
    );
  });

  test("a kind given twice and a store started twice make one list, and a stop ends the watch", async () => {
    const { namespace, proxy } = real;
    const store = openStore(real, { kinds: [{ ...CONFIG_MAP, namespace }, CONFIG_MAP] });
    await Promise.all([store.start(), store.start()]);
    await until("it watches", () => proxy.watches({ namespace }).length === 1);
    assert.equal([proxy.requests({ namespace, verb: "list" }).length, store.list(CONFIG_MAP)], [1, []]);
    await store.stop();
    await until("the watch has ended", () => proxy.watches({ namespace }).length === 0);
  });

  test("a store is not synced before its first list, and stopping it then is no failure", async () => {
    const held = real.proxy.hold({ verb: "list" });
    const store = openStore(real, { kinds: [CONFIG_MAP] });
    const starting = store.start();
    await until("it lists", () => held.hits.length > 0);
    assert.equal([store.hasSynced, store.state(CONFIG_MAP).phase], [false, "loading"]);
    await store.stop();
    await starting;
    assert.equal([await store.synced(), store.logged], [false, ["the store was stopped before it had synced"]]);
  });

  test("start waits for the kinds, and hasSynced for the handlers too", async () => {
    await Promise.all([set("a"), set("b")]);
    const kind = { ...CONFIG_MAP, namespace: real.namespace };
    const store = openStore(real, { kinds: [kind] });
    const finishes = [];
    store.on(kind, () => new Promise((resolve) => finishes.push(resolve)));
    const quick = record(store, kind);
    await store.start();
    await until("the quick handler has synced", () => quick.registration.hasSynced);
    for (const i of [0, 1]) {
      await until("the slow handler has its next event", () => finishes.length === i + 1);
      assert.not(store.hasSynced);
      finishes[i]();
    }
    assert.ok(await store.synced());
  });

  test("handlers get adds, old and new, and the last state of what was deleted; a late one gets adds first", async () => {
    await set("a", "1");
    const { store, kind } = await started();
    store.on(kind, () => Promise.reject(new Error("mine")));
    const [events, removed] = [record(store, kind), record(store, kind)];
    await store.synced();
    removed.registration.remove();
    await real.admin.delete(await set("a", "2"));
    await until("the delete arrives", () => events.length === 3);
    assert.equal([events, removed], [["add a 1", "update a 1>2", "delete a 2"], ["add a 1"]]);
    assert.ok(store.logged.includes("ConfigMap: a handler failed: mine"));
  });

  test("get and list read only the cache, by namespace or across all, and what they give is frozen", async () => {
    const other = await real.admin.namespace();
    const labels = { of: real.namespace };
    await Promise.all([set("a", "1", labels), real.admin.create(configMap(other, "b", "1", labels))]);
    const store = openStore(real, { kinds: [{ ...CONFIG_MAP, labelSelector: `of=${real.namespace}` }, NAMESPACE] });
    await store.start();
    real.proxy.drop({});
    assert.equal([names(store.list(CONFIG_MAP)), names(store.list(CONFIG_MAP, other))], [["a", "b"], ["b"]]);
    assert.equal([store.get(NAMESPACE, other).kind, store.get(CONFIG_MAP, "b")], ["Namespace", undefined]);
    assert.throws(() => (store.get(CONFIG_MAP, "b", other).data.value = "2"), /read only/);
  });

  test("an unknown kind reads as nothing, with a warning, and cannot be written", async () => {
    const { store } = await started();
    assert.equal(
      [store.get(NAMESPACE, "default"), store.list(NAMESPACE), store.on(NAMESPACE, () => {}).hasSynced],
      [undefined, [], true],
    );
    assert.equal(store.logged, new Array(3).fill("Namespace in v1 is not one of this store's kinds"));
    assert.match((await refusal(store.create(NAMESPACE, { metadata: { name: "x" } }))).message, "not one of");
  });

  test("a kind's field selector, transform and filter apply in that order, and one bad object stops no other", async () => {
    await Promise.all([set("unselected"), set("kept"), set("hidden", "hide"), set("bad", "throw")]);
    const transform = (object) => {
      if (object.data.value === "throw") throw new Error("no");
      return { ...object, domain: `${object.data.value}.local` };
    };
    const { store, kind } = await started({
      fieldSelector: "metadata.name!=unselected",
      transform,
      filter: ({ domain }) => domain !== "hide.local",
    });
    assert.equal(
      store.list(kind).map(({ domain }) => domain),
      ["1.local"],
    );
    assert.equal(store.logged, [`ConfigMap: left out ${real.namespace}/bad: no`]);
    const events = record(store, kind);
    await set("kept", "hide");
    await set("hidden", "2");
    await until("both changes arrive", () => events.length === 3);
    assert.equal(events, ["add kept 1", "delete kept 1", "add hidden 2"]);
  });

  test("a changed namespace filter adds and deletes objects, and leaves cluster-scoped kinds alone", async () => {
    const other = await real.admin.namespace();
    await Promise.all([set("a"), real.admin.create(configMap(other, "b"))]);
    const store = openStore(real, {
      kinds: [CONFIG_MAP, NAMESPACE],
      namespaceFilter: (name) => name === real.namespace,
    });
    const events = record(store, CONFIG_MAP);
    const byValue = store.index(CONFIG_MAP, ({ data }) => [data.value]);
    await store.start();
    store.setNamespaceFilter((name) => name === other);
    assert.equal([names(store.list(CONFIG_MAP)), names(byValue("1"))], [["b"], ["b"]]);
    assert.ok(store.get(NAMESPACE, "default"));
    await until("the events arrive", () => events.length === 3);
    assert.equal([...events].sort(), ["add a 1", "add b 1", "delete a 1"]);
  });

  test("a write gives the new object, is readable at once, keeps finalizers, and conflicts when stale", async () => {
    const { store, kind } = await started();
    real.proxy.stall({ verb: "watch" });
    const metadata = { namespace: real.namespace, name: "a", finalizers: ["example.com/keep"] };
    const created = await store.create(kind, { metadata, data: { value: "1" } });
    const updated = await store.update(kind, { ...created, data: { value: "2" } });
    assert.equal([store.get(kind, "a", real.namespace), updated.metadata.finalizers], [updated, metadata.finalizers]);
    const conflict = await refusal(store.update(kind, created));
    assert.instance(conflict, ApiError);
    assert.equal([conflict.reason, real.proxy.requests(isWrite).length], ["Conflict", 3]);
  });

  test("create can leave the name to the server", async () => {
    const { store, kind } = await started();
    const { name } = (await store.create(kind, { metadata: { namespace: real.namespace, generateName: "a-" } }))
      .metadata;
    assert.match(store.get(kind, name, real.namespace).metadata.name, /^a-\w+$/);
  });

  test("a write that lacks what it needs fails before any request", async () => {
    const { store, kind } = await started();
    const object = configMap(real.namespace, "a");
    const cases = [
      [() => store.create(kind, { metadata: {} }), "needs a name"],
      [() => store.create(kind, configMap(undefined, "a")), "needs a namespace"],
      [() => store.update(kind, object), "needs metadata.resourceVersion"],
      [() => store.updateStatus(kind, object), "no status"],
      [() => store.patch(kind, object, () => {}, { type: "strategic" }), '"merge" or "json"'],
      [() => store.delete(kind, { namespace: real.namespace }), "needs a name"],
    ];
    for (const [attempt, message] of cases) assert.match((await refusal(attempt())).message, message);
    assert.equal(real.proxy.requests(isWrite), []);
  });

  test("updateStatus writes the status alone, with or without a subresource", async () => {
    const kinds = ["Split", "Whole"].map((kind) => ({ apiVersion: "status.example.com/v1", kind }));
    await real.admin.installCrds(
      kinds.map(({ apiVersion, kind }) => standInCrd(apiVersion, kind, { status: kind === "Split" })),
    );
    const store = openStore(real, { kinds });
    const write = async (kind) => {
      const created = await store.create(kind, { metadata: { namespace: real.namespace, name: "a" }, spec: { n: 1 } });
      const { spec, status } = await store.updateStatus(kind, { ...created, status: { n: 2 } });
      assert.equal([spec, status], [{ n: 1 }, { n: 2 }]);
      assert.is((await refusal(store.updateStatus(kind, { ...created, status: { n: 3 } }))).code, 409);
    };
    await Promise.all(kinds.map(write));
  });

  test("a patch of either type sends only the callback's change, and never touches a namesake", async () => {
    const { store, kind } = await started();
    for (const type of ["merge", "json"]) {
      const stale = await set(type, "1");
      await set(type, "theirs");
      const mine = (copy) => (copy.data.mine = "x");
      assert.is((await refusal(store.patch(kind, stale, mine, { type, ifUnchanged: true }))).code, 409);
      assert.equal((await store.patch(kind, stale, mine, { type })).data, { value: "theirs", mine: "x" });
      assert.match(real.proxy.requests(isWrite).at(-1).headers["content-type"], `${type}-patch`);
      assert.equal(stale.data, { value: "1" });

      const sent = real.proxy.requests(isWrite).length;
      await store.patch(kind, stale, (copy) => ({ ...copy }), { type });
      assert.is(real.proxy.requests(isWrite).length, sent);

      await real.admin.delete(stale);
      await set(type, "namesake");
      assert.instance(await refusal(store.patch(kind, stale, mine, { type })), ApiError);
      assert.equal((await real.admin.get(stale)).data, { value: "namesake" });
    }
  });

  test("a delete takes a resourceVersion as a precondition", async () => {
    const { store, kind } = await started();
    const [stale, fresh] = [await set("a", "1"), await set("a", "2")];
    assert.is((await refusal(store.delete(kind, stale.metadata))).code, 409);
    await store.delete(kind, fresh.metadata);
    assert.is((await refusal(store.delete(kind, { namespace: real.namespace, name: "a" }))).code, 404);
  });
}
