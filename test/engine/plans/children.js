import * as assert from "uvu/assert";
import { definitionOf } from "../../support/engine.js";
import { until } from "../../support/until.js";
import { CONFIG_MAP, configMap, SECRET } from "../setup.js";
import { carryOut, DEPLOYMENT, deployment, JOB, podSpec, reasons } from "./objects.js";

const SERVICE = { apiVersion: "v1", kind: "Service" };

const job = (image, more) => ({
  ...JOB,
  metadata: { name: "a" },
  spec: { template: { spec: { ...podSpec(image), restartPolicy: "Never", ...more } } },
});
const frozen = (value) => ({ ...configMap("a", { value }), immutable: true });
const service = (spec) => ({ ...SERVICE, metadata: { name: "a" }, spec: { ports: [{ port: 80 }], ...spec } });
const recreating = (object, more) => ({ children: [{ object, recreate: true, ...more }] });
const owning = (t) => ({ owns: [JOB, CONFIG_MAP, SERVICE, DEPLOYMENT, SECRET].map((kind) => t.in(kind)) });
const uidOf = async (t, { apiVersion, kind }) => (await t.get({ apiVersion, kind }, "a"))?.metadata.uid;

const password = (generate, stringData) => ({
  children: [{ object: { ...SECRET, metadata: { name: "a" }, stringData }, generate }],
});
const valuesOf = async (t) => {
  const entries = Object.entries((await t.get(SECRET, "a")).data ?? {});
  return Object.fromEntries(entries.map(([key, value]) => [key, Buffer.from(value, "base64").toString()]));
};

export default (test) => {
  test("recreates a child only for a change that cannot be made in place", async (t) => {
    const run = await t.start(owning(t));
    for (const [before, after, isNew] of [
      [job("app:1"), job("app:2"), true],
      [frozen("1"), frozen("2"), true],
      [deployment("a", 1, "x"), deployment("a", 1, "y"), true],
      [deployment("a", 1, "y"), deployment("a", 2, "y"), false],
    ]) {
      await carryOut(t, run, recreating(before));
      const uid = await uidOf(t, before);
      assert.equal(reasons(await carryOut(t, run, recreating(after))), ["ok"], before.kind);
      assert.is((await uidOf(t, after)) !== uid, isNew, before.kind);
    }
  });

  test("keeps a child whose new content is invalid, or whose plan has errors, or that is shared or to be orphaned", async (t) => {
    const run = await t.start(owning(t));
    for (const [before, after, options, plan] of [
      [job("app:1"), job("app:2", { restartPolicy: "Always" })],
      [job("app:1"), job("app:2", { unknown: true })],
      [service(), service({ ports: [{ port: 70_000 }] })],
      [service(), service({ clusterIP: "192.0.2.1" })],
      [frozen("1"), frozen("2"), {}, { errors: ["unsure"] }],
      [frozen("1"), frozen("2"), { recreate: false }],
      [frozen("1"), frozen("2"), { shared: true }],
      [frozen("1"), frozen("2"), { onRemoval: "orphan" }],
    ]) {
      await carryOut(t, run, recreating(before));
      const uid = await uidOf(t, before);
      const trace = await carryOut(t, run, { ...recreating(after, options), ...plan });
      assert.equal([reasons(trace), await uidOf(t, before)], [["Invalid"], uid], JSON.stringify([after, options]));
    }
  });

  test("recreating counts against the limit, and waits for the old child's finalizers", async (t) => {
    const run = await t.start(owning(t));
    await carryOut(t, run, recreating(frozen("1")));
    const old = await t.cluster.patch(t.in(CONFIG_MAP, "a"), { metadata: { finalizers: ["example.com/slow"] } });
    run.engine.holds(t.namespace).configure({ limit: 0, approvals: [] });
    assert.equal(reasons(await carryOut(t, run, recreating(frozen("2")))), ["DeletionsHeld"]);
    run.engine.holds(t.namespace).configure({ limit: 1, approvals: [] });
    await until("it is terminating", async () => (await t.cluster.get(old)).metadata.deletionTimestamp);
    await t.cluster.patch(old, { metadata: { finalizers: null } });
    await until("it is new", async () => (await t.cluster.get(old))?.data.value === "2");
  });

  test("the plan of an upgrade counts the children that it would recreate, and no others", async (t) => {
    const plan = (value) => () => ({
      children: [frozen(value), configMap("b", { value })].map((object) => ({ object, recreate: true })),
    });
    await t.plan("w", {});
    const run = await t.start(owning(t), plan("1"));
    await run.settled();
    const upgrade = definitionOf(t.plugin(owning(t)), plan("2"));
    const writes = await t.writesDuring(async () => {
      const rehearse = (approval) =>
        run.engine.rehearseUpgrade(upgrade, undefined, { approval }, new AbortController().signal);
      assert.equal((await rehearse("Deletes")).changes, [], "only a limit counts it");
      run.engine.holds(t.namespace).configure({ limit: 0, approvals: [] });
      assert.equal(
        (await rehearse("Never")).changes.map(({ target }) => target.name),
        ["a"],
      );
    });
    assert.equal(writes, []);
  });

  test("generates a key once, through edits and a restart, and tells nobody", async (t) => {
    const run = await t.start(owning(t));
    await carryOut(t, run, password({ word: {} }, { user: "app" }));
    const { word } = await valuesOf(t);
    assert.match(word, /^[A-Za-z0-9]{24}$/);
    const later = password({ word: { length: 8 }, pin: { length: 6, characters: "0123456789" } }, { user: "other" });
    await carryOut(t, run, later);
    const values = await valuesOf(t);
    assert.equal(values, { word, user: "other", pin: /^\d{6}$/.exec(values.pin)[0] });
    const said = JSON.stringify([run.logs, run.traces.map(({ writes: _, ...rest }) => rest)]);
    assert.not(said.includes(word) || said.includes(btoa(word)));
    await run.stop();

    let next;
    assert.equal(await t.writesDuring(async () => (next = await t.start(owning(t))).settled()), []);
    await t.cluster.patch(t.in(SECRET, "a"), { data: { word: btoa("by hand"), pin: null } });
    await next.settled();
    const edited = await valuesOf(t);
    assert.equal([edited.word, edited.pin.length], ["by hand", 6]);
    await carryOut(t, next, password({ word: {} }));
    assert.equal(await valuesOf(t), { word: "by hand", pin: edited.pin });
    await carryOut(t, next, { children: [{ ...password({ word: {} }).children[0], onRemoval: "delete" }] });
    assert.equal(await valuesOf(t), { word: "by hand" });
  });

  test("says why it cannot generate", async (t) => {
    const run = await t.start(owning(t));
    const [{ object }] = password().children;
    for (const [child, message] of [
      [{ object: configMap("a", {}) }, "`generate` is for Secrets"],
      [{ object: { ...object, stringData: { word: "x" } } }, 'its key "word" is both given and generated'],
      [{ object, recreate: true }, "`recreate` would lose"],
    ]) {
      assert.match((await carryOut(t, run, { children: [{ ...child, generate: { word: {} } }] })).errors[0], message);
    }
    assert.match((await carryOut(t, run, password({ word: { length: 0 } }))).message, "generate.word.length");
    assert.match((await carryOut(t, run, password({ word: { characters: "aa" } }))).message, "two different");
  });
};
