// Holds, as an operator meets it. These need the Plugin CRD to be installed.
import fs from "node:fs";
import * as assert from "uvu/assert";
import { digestOf } from "#host/catalog/digest.js";
import { reconcilium, scratchFolder, writePlugins } from "../support/host.js";
import { until } from "../support/until.js";
import { kubectl, pluginRef } from "./kubectl.js";
import { CONFIG_MAPS, copier, order, parent } from "./modules.js";
import { becomes, cluster, copied, documentOf, host, install, push, registry, start, store } from "./operator.js";

const NAMES = ["a", "b", "c"];

/** Its child is named after the module's version, so each new version drops the children of the last. */
function versioned(namespace, name, value = "first") {
  const object = { ...CONFIG_MAPS, metadata: { name: `${name}@-copy` }, data: { value, version: "@" } };
  return { ...parent(namespace, name), data: { orders: order({ children: [{ object }] }) } };
}

let edits = 0;
async function worksAs(namespace, version) {
  const value = `edit ${++edits}`;
  await Promise.all(NAMES.map((name) => cluster.apply(versioned(namespace, name, value))));
  await Promise.all(NAMES.map((name) => copied(namespace, name + version, value, version)));
}

const childrenIn = async (namespace) =>
  (await cluster.list({ ...CONFIG_MAPS, namespace }))
    .map(({ metadata }) => metadata.name)
    .filter((name) => name.endsWith("-copy"));
const onlyChildren = (namespace, ...names) =>
  until(`the children are ${names}`, async () => String(await childrenIn(namespace)) === String(names));
const deletesIn = async (namespace, since) =>
  (await cluster.writes({ since })).filter((write) => write.namespace === namespace && write.verb === "delete");
const heldOf = async (name) => (await cluster.get(pluginRef(name))).status.held;
const approve = (name, token) =>
  kubectl(cluster, ["annotate", "--overwrite", `plugin/${name}`, `reconcilium.dev/approve=${token}`]);
const command = (...args) => reconcilium(["approve", ...args, "--kubeconfig", cluster.kubeconfig]);
const warningsAbout = async (name) =>
  (await cluster.list({ apiVersion: "events.k8s.io/v1", kind: "Event", namespace: "default" }))
    .filter(({ regarding, type }) => regarding.kind === "Plugin" && regarding.name === name && type === "Warning")
    .map(({ reason }) => reason);

export function holds(test) {
  test("with no settings, an upgrade that deletes is held through a takeover and a restart, and goes ahead once approved", async () => {
    const namespace = await cluster.namespace();
    const args = ["--leader-elect", "--leader-elect-name=holds"];
    const leader = await start({ args });
    await install("held", copier(namespace));
    await worksAs(namespace, "1");
    const since = await cluster.auditMark();
    await store("held", copier(namespace, { version: "2" }));
    const { status, digest } = await becomes("held", "UpgradeHeld");
    const held = await heldOf("held");
    assert.equal([status, digest, held.deletions], ["False", digestOf(copier(namespace)), 3]);
    assert.match(held.examples[0], `${namespace}/a1-copy`);
    assert.is(await host.metric("reconcilium_plugin_deletions_held", { plugin: "held" }), 3);
    await approve("held", "another");
    await worksAs(namespace, "1");

    await start({ args });
    await leader.stop();
    await worksAs(namespace, "1");
    await host.stop();
    await start({ args });
    await worksAs(namespace, "1");
    assert.equal([await heldOf("held"), await warningsAbout("held")], [held, ["UpgradeHeld"]]);
    assert.equal(
      [await deletesIn(namespace, since), await childrenIn(namespace)],
      [[], ["a1-copy", "b1-copy", "c1-copy"]],
    );

    const listed = JSON.parse((await command("held", "-o", "json")).stdout);
    assert.equal(
      [listed.token, listed.approved, listed.held.map(({ target }) => target.name)],
      [held.token, false, ["a1-copy", "b1-copy", "c1-copy"]],
    );
    assert.is((await command("held")).code, 2, "it asks, and there is nobody to answer");
    const { code, stdout } = await command("held", "--yes");
    assert.equal(code, 0);
    assert.match(
      stdout,
      new RegExp(`- delete ConfigMap ${namespace}/c1-copy[^]*It would also:\\n\\+ create [^]*Approved`),
    );
    await onlyChildren(namespace, "a2-copy", "b2-copy", "c2-copy");
    await becomes("held", "Running");
    assert.is(await heldOf("held"), undefined);
    assert.match((await command("held")).stderr, 'nothing of "held" waits for approval');
    await store("held", copier(namespace, { version: "3" }));
    await becomes("held", "UpgradeHeld");
    // Plans that keep those children under any version take the hold's cause away.
    await Promise.all(
      NAMES.map((name) => cluster.apply({ ...parent(namespace, name), data: parent(namespace, `${name}2`).data })),
    );
    await copied(namespace, "a2", "first", "3");
  });

  test("a run of deletes is held at --max-deletions, also after a restart, until it is approved", async () => {
    const [namespace, args] = [await cluster.namespace(), ["--max-deletions=1"]];
    await Promise.all([start({ args }), install("run", copier(namespace))]);
    await worksAs(namespace, "1");
    const since = await cluster.auditMark();
    await Promise.all(
      NAMES.map((name) => cluster.apply({ ...parent(namespace, name), data: { orders: order({ children: [] }) } })),
    );
    await until("two are held", async () => (await heldOf("run"))?.deletions === 2);
    await until("it is announced", async () => (await warningsAbout("run")).includes("DeletionsHeld"));
    await host.kill();
    await start({ args });
    await cluster.apply(parent(namespace, "d"));
    await copied(namespace, "d", "first");
    await becomes("run", "DeletionsHeld");
    assert.is((await deletesIn(namespace, since)).length, 1);
    assert.is(await host.metric("reconcilium_plugin_deletions_held"), 2);
    await approve("run", (await heldOf("run")).token);
    await onlyChildren(namespace, "d-copy");
    await becomes("run", "Running");
  });

  test("under shards every replica runs the digest that a tag first stood for, and none an upgrade that is held", async () => {
    const [namespace, args] = [
      await cluster.namespace(),
      ["--shards=4", "--leader-elect-name=tags", "--leader-elect-lease-duration=6"],
    ];
    const tag = `${registry.host}/${namespace}:v1`;
    await push(tag, copier(namespace));
    const first = await start({ args });
    try {
      await cluster.apply(documentOf("tagged", { oci: tag }));
      await worksAs(namespace, "1");
      const since = await cluster.auditMark();
      await push(tag, copier(namespace, { version: "2" }));
      await start({ args });
      await until("the second replica has shards", async () => (await host.metric("reconcilium_shards_held")) > 0);
      await worksAs(namespace, "1");
      await becomes("tagged", "Running");

      await cluster.apply(documentOf("tagged", { oci: tag }, { config: { changed: true } }));
      await becomes("tagged", "UpgradeHeld");
      await worksAs(namespace, "1");
      assert.equal(
        [await deletesIn(namespace, since), await childrenIn(namespace)],
        [[], ["a1-copy", "b1-copy", "c1-copy"]],
      );
      await command("tagged", "--yes");
      await onlyChildren(namespace, "a2-copy", "b2-copy", "c2-copy");
    } finally {
      await first.kill();
    }
  });

  test("with -f a held version never runs, even without the cache, and the file approves it", async () => {
    const [namespace, folder] = [await cluster.namespace(), scratchFolder()];
    const write = (version) =>
      writePlugins([{ name: "filed-hold", module: copier(namespace, { version }), maxDeletions: 2 }], folder);
    const [files, args] = [[write("1")], ["--cache-dir", scratchFolder()]];
    const says = (pattern) =>
      until(`/readyz says ${pattern}`, async () => {
        const { text } = await host.get("/readyz");
        return pattern.exec(text) ?? assert.unreachable(text);
      });
    const isHeld = () => says(/UpgradeHeld: .*approve=(\w+).*/);
    await start({ files, args });
    await worksAs(namespace, "1");
    const since = await cluster.auditMark();
    write("2");
    const [, token] = await isHeld();
    await host.kill();
    await start({ files, args });
    await worksAs(namespace, "1");
    await host.kill();
    await start({ files });
    assert.not.match((await isHeld())[0], "still running");
    assert.equal(await deletesIn(namespace, since), []);
    assert.match((await command("filed-hold", "--namespace=default")).stdout, `reconcilium.dev/approve: "${token}"`);

    const list = JSON.parse(fs.readFileSync(files[0], "utf8"));
    list.items[0].metadata.annotations = { "reconcilium.dev/approve": token };
    fs.writeFileSync(files[0], JSON.stringify(list));
    await onlyChildren(namespace, "a2-copy", "b2-copy", "c2-copy");
    await says(/Running/);

    // The same version, with its cache lost again, is no upgrade: it runs, and holds its deletes one by one.
    await host.kill();
    await Promise.all(
      NAMES.map((name) => cluster.apply({ ...parent(namespace, name), data: { orders: order({ children: [] }) } })),
    );
    await start({ files });
    await says(/DeletionsHeld/);
    writePlugins([], folder);
    const record = { ...CONFIG_MAPS, namespace: "default", name: "reconcilium.holds.filed-hold" };
    await until("its record is gone", async () => !(await cluster.get(record)));
  });
}
