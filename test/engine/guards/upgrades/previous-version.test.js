// An object that a rehearsal could not plan is compared with the previous version once it can be.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ANY, hasFlag, inDefault, sees, widget, x, y } from "../objects.js";
import { A, cm, CONFIG_MAP, configMap, obey, SECRET, secret, siteOf, stopAll, WARNS, withControl } from "../site.js";

test.after.each(stopAll);

const both = withControl(test);
const scopes = { owns: [CONFIG_MAP], reads: [SECRET] };

const TROUBLES = {
  errors: () => ({ errors: ["no source"] }),
  "a Warning": () => WARNS,
  "a failure": () => assert.unreachable("no source"),
};
const source = { ...SECRET, metadata: { namespace: "kube-system", name: "source" } };

/** Its children are those of the spec, less those that the source or the version leaves out. */
const plugin =
  (trouble, lacks) =>
  (owner, { read }) => {
    const [found] = read({ ...SECRET, ...source.metadata }).items;
    if (!found) return trouble();
    const names = obey(owner).filter((it) => it !== lacks && it !== found.metadata.labels?.without);
    return { children: names.map((name) => cm(name)) };
  };

async function upgradedInOutage(trouble, lacks) {
  const site = await siteOf(scopes, plugin(trouble));
  site.server.create(source);
  await site.put("a", ["x", "y", "z"]);
  site.server.delete(source);
  await site.wait(1000);
  assert.is(await site.upgrade(site.version(plugin(trouble, lacks))), undefined, "set-up");
  site.recover = async (labels) => {
    site.server.create({ ...source, metadata: { ...source.metadata, labels } });
    await site.wait(60_000);
  };
  return site;
}

for (const [name, trouble] of Object.entries(TROUBLES)) {
  test(`an edit's delete goes and the new version's is held, after an outage met with ${name}`, async () => {
    const site = await upgradedInOutage(trouble, "y");
    await site.put("a", ["x", "y"]);
    await site.recover();
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
    assert.equal(site.held(), ["ConfigMap (v1) default/y"]);
  });

  test(`what both versions drop goes, after an outage met with ${name}`, async () => {
    const site = await upgradedInOutage(trouble);
    await site.recover({ without: "z" });
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
    assert.is(site.held(), undefined);
  });

  test(`an edit frees no delete once the previous version has gone, after an outage met with ${name}`, async () => {
    const site = await upgradedInOutage(trouble, "y");
    await site.run.stop();
    await site.start();
    await site.put("a", ["w", "x", "y", "z"]);
    await site.recover();
    assert.equal(site.names(CONFIG_MAP), ["w", "x", "y", "z"]);
    assert.equal(site.held(), ["ConfigMap (v1) default/y"]);
  });
}

test("an edit's delete goes and the new version's is held, after an outage met with keep", async () => {
  const site = await upgradedInOutage(() => ({ children: [..."xyz"].map((it) => ({ ...cm(it), keep: true })) }), "y");
  await site.put("a", ["x", "y"]);
  await site.recover();
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test("a new version's delete is held after a restart, where both versions met an outage with `keep`", async () => {
  const site = await upgradedInOutage(() => ({ children: [..."xyz"].map((it) => ({ ...cm(it), keep: true })) }), "y");
  await site.restart();
  await site.recover();
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y", "z"], ["ConfigMap (v1) default/y"]]);
});

test("a second upgrade is not compared with a version that never planned the object", async () => {
  const site = await upgradedInOutage(TROUBLES.errors, "y");
  assert.is(await site.upgrade(site.version(plugin(TROUBLES.errors, "y"))), undefined, "set-up");
  await site.put("a", ["w", "x", "y", "z"]);
  await site.recover();
  assert.equal(site.names(CONFIG_MAP), ["w", "x", "y", "z"]);
});

test("an edit is ordinary work after an upgrade that was rolled back during the outage", async () => {
  const site = await siteOf(scopes, plugin(TROUBLES.errors));
  const first = site.current;
  site.server.create(source);
  await site.put("a", ["x", "y"]);
  site.server.delete(source);
  await site.wait(1000);
  await site.upgrade(site.version(plugin(TROUBLES.errors, "x")));
  await site.upgrade(first);
  await site.put("a", ["x"]);
  site.server.create(source);
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test("the previous version is not called once its account has been taken from it", async () => {
  let calls = 0;
  const site = await siteOf(scopes, (...given) => (calls++, plugin(TROUBLES.errors)(...given)));
  site.server.create(source);
  await site.put("a", ["x", "y"]);
  site.server.delete(source);
  await site.wait(1000);
  await site.upgrade(
    site.version(plugin(TROUBLES.errors, "y"), { serviceAccount: { namespace: "default", name: "p" } }),
  );
  calls = 0;
  site.server.create(source);
  await site.wait(60_000);
  assert.equal([calls, site.held()], [0, ["ConfigMap (v1) default/y"]]);
});

/** As many Go controllers do, it plans only for a generation that it has not seen. */
const lazy = (lacks) => (owner) => {
  const status = { seen: owner.metadata.generation };
  if (owner.status?.seen === status.seen) return { status };
  return { status, children: obey(owner).flatMap((name) => (name === lacks ? [] : cm(name))) };
};

test("a plugin that plans only after an edit is compared then", async () => {
  const site = await siteOf(scopes, lazy());
  await site.put("a", ["x", "y", "z"]);
  assert.is(await site.upgrade(site.version(lazy("y"))), undefined, "set-up");
  await site.put("a", ["x", "y"]);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test("an edit is ordinary work for such a plugin, after an upgrade and a restart", async () => {
  const site = await siteOf(scopes, lazy());
  await site.put("a", ["x", "y", "z"]);
  await site.upgrade(site.version(lazy()));
  await site.run.stop();
  await site.start();
  await site.put("a", ["x", "y"]);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

test("the previous version is unloaded once no object waits for it", async () => {
  const site = await siteOf(scopes, plugin(TROUBLES.errors));
  const { guest } = site.current;
  let clones = 0;
  guest.clone = () => (clones++, { ...guest, unload: () => clones-- });
  await site.put("a", ["x"]);
  await site.upgrade(site.version(plugin(TROUBLES.errors)));
  await site.wait(60_000);
  assert.is(clones, 1);
  site.server.create(source);
  await site.wait(60_000);
  assert.is(clones, 0);
});

const unreadable = [
  { verb: "list", resource: "secrets" },
  { verb: "watch", resource: "secrets" },
  { verb: "get", resource: "secrets" },
];

both("an edit frees no delete of an object whose reads were forbidden", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, ({ metadata }) => ({
    children: metadata.name === "a" ? [x, y] : [],
  }));
  await site.put("a", {});
  await site.put("other", {});
  site.faults.denied = unreadable;
  const next = ({ metadata }, { read }) =>
    metadata.name === "a" ? (hasFlag(read), { children: [x] }) : { children: [] };
  assert.is(await site.upgrade(site.version(next, { reads: [SECRET] })), undefined, "set-up");
  if (step) await site.put("a", { ignoredByBothVersions: true });
  assert.ok(site.has("y"), "set-up");
  site.faults.denied = [];
  await site.wait(600_000);
  assert.ok(site.has("y"), "y was deleted");
  assert.is(site.held()?.length, 1);
});

both(
  "a cleanup that could not be rehearsed deletes nothing by name that the previous version would not",
  async (step) => {
    const cleans = { owns: [CONFIG_MAP], deletes: [CONFIG_MAP], finalizer: "example.com/f" };
    const site = await siteOf(cleans, ({ metadata }) => ({ children: [], hold: !!metadata.deletionTimestamp }));
    const { uid } = site.server.create(inDefault("theirs", { a: "1" })).metadata;
    await site.put("a", {});
    await site.put("other", {});
    site.server.delete(A);
    await site.wait(1000);
    if (step) site.faults.denied = unreadable;
    const deletes = [{ target: { ...CONFIG_MAP, namespace: "default", name: "theirs", uid } }];
    const next = ({ metadata }, { read }) =>
      metadata.deletionTimestamp ? (hasFlag(read), { deletes }) : { children: [] };
    await site.upgrade(site.version(next, { reads: [SECRET] }));
    site.faults.denied = [];
    await site.wait(600_000);
    assert.ok(site.has("theirs"), "it was deleted");
  },
);

test("the previous version watches nothing between comparisons", async () => {
  const watchesAfter = async (isKept) => {
    const keeps = ({ spec }) => ({ children: spec.plan === '"x"' ? [x, y] : [{ ...x, keep: true }, y] });
    const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, keeps);
    await site.put("a", "x");
    if (isKept) await site.put("a", "keeps");
    const edits = (owner) => ({ children: [keeps(owner).children[0], { object: configMap("y", { a: "2" }) }] });
    await site.upgrade(site.version(edits, { owns: [CONFIG_MAP] }));
    await site.wait(600_000);
    assert.is(site.run.engine.holds("p").concerns({ reconciler: "main", key: "default/a" }), isKept, "set-up");
    return site.server.openWatches;
  };
  assert.is(await watchesAfter(true), await watchesAfter(false));
});

test("what both versions drop goes, though the call reads a child that ordinary work has written since", async () => {
  const version = () => (owner, context) => {
    if (owner.metadata.name === "b") return { children: [cm("other")] };
    context.read({ ...CONFIG_MAP, namespace: "default", name: "other" });
    return plugin(TROUBLES.errors)(owner, context);
  };
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [CONFIG_MAP, SECRET] }, version());
  site.server.create(source);
  await site.put("a", ["x", "y"]);
  site.server.delete(source);
  await site.wait(1000);
  assert.is(await site.upgrade(site.version(version())), undefined, "set-up");
  await site.put("b", []);
  site.server.create({ ...source, metadata: { ...source.metadata, labels: { without: "y" } } });
  await site.wait(60_000);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["other", "x"], undefined]);
});

test("what a change of reads drops goes just after an upgrade, though the previous version would keep it", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  await site.upgrade(site.version((_, { read }) => ({ children: sees(read, "flag", SECRET) ? [x] : [x, y] })));
  site.server.create(secret("flag").object);
  await site.wait(1000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

/** Edits the owner between the rehearsal and its first call, so that both versions drop y. */
async function editDuringTakeover(site, meanwhile) {
  await site.wait(10_000);
  const { install } = site.run.engine;
  site.run.engine.install = (definition) => {
    meanwhile?.();
    install.call(site.run.engine, definition);
    site.server.apply(widget("a", { plan: JSON.stringify({ children: [x] }) }));
  };
  assert.is(await site.upgrade(site.version(obey)), undefined, "set-up");
}

test("an edit during a takeover waits for nobody, where a wildcard's kind is new", async () => {
  const site = await siteOf({ owns: [ANY] }, obey);
  await site.put("a", { children: [x, y] });
  await editDuringTakeover(site);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test("an edit during a takeover waits for nobody, where the comparison meets a server error", async () => {
  const site = await siteOf({ owns: [ANY] }, obey);
  await site.put("a", { children: [x, y] });
  await site.restart();
  let reads = 0;
  await editDuringTakeover(site, () => {
    // The new version's own read goes through.
    site.failGet = { test: (path) => path.endsWith("/reconcilium-p") && ++reads > 1 };
  });
  site.failGet = undefined;
  await site.wait(60_000);
  assert.ok(reads > 1, "set-up");
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test.run();
