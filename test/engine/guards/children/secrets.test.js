// Secrets and keys that no plan could bring back stay when a plan leaves them out.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { pass } from "../../../support/time.js";
import { generated, withPlan, x } from "../objects.js";
import { A, CLAIM, cm, CONFIG_MAP, NAMESPACE, obey, SECRET, secret, siteOf, stopAll, withControl } from "../site.js";

test.after.each(stopAll);

const both = withControl(test);
const owns = [SECRET, CONFIG_MAP];

const generating = (key = "password") => ({ object: { ...SECRET, metadata: { name: "s" } }, generate: { [key]: {} } });
const withData = (stringData, options) => ({ object: { ...secret("s").object, stringData }, ...options });
const passwordIn = (site) => site.server.list(SECRET)[0].data.password;
const two = { ...generating(), generate: { password: {}, token: {} } };
const plain = { object: { ...generating().object, stringData: { user: "u" } } };

for (const [what, child] of [
  ["one generated key", generating("token")],
  ["`generate`", plain],
])
  for (const by of ["an edit", "an upgrade"])
    test(`a generated value stays where ${by} leaves out ${what}`, async () => {
      const site = await siteOf({ owns }, obey);
      await site.put("a", { children: [two] });
      const { password } = site.server.list(SECRET)[0].data;
      if (by === "an edit") await site.put("a", { children: [child] });
      else assert.is(await site.upgrade(site.version(() => ({ children: [child] }))), undefined);
      assert.is(site.server.list(SECRET)[0].data.password, password);
      assert.match(site.run.last("a").events[0].message, /generated keys? password.*stay/);
      await site.run.stop();
      await site.start();
      assert.equal([site.server.list(SECRET)[0].data.password, site.run.writes()], [password, []]);
    });

test("a generated key that the plan leaves out goes under `onRemoval: delete`, and stays away once removed by hand", async () => {
  const site = await siteOf({ owns }, obey);
  const keys = () => Object.keys(site.server.list(SECRET)[0].data);
  await site.put("a", { children: [two] });
  await site.put("a", { children: [{ ...generating("token"), onRemoval: "delete" }] });
  assert.equal(keys(), ["token"]);
  await site.put("a", { children: [two] });
  await site.put("a", { children: [generating("token")] });
  site.server.patch(site.server.list(SECRET)[0], { data: { password: null } });
  await site.wait(1000);
  assert.equal([keys(), site.run.last("a").events], [["token"], []]);
});

test("a generated key stays where the plan gives null for it", async () => {
  const site = await siteOf({ owns: [SECRET] }, obey);
  const object = { ...SECRET, metadata: { name: "s" } };
  await site.put("a", { children: [{ object, generate: { password: {} } }] });
  const { password } = site.server.list(SECRET)[0].data;
  await site.put("a", { children: [{ object: { ...object, stringData: { password: null } } }] });
  assert.is(site.server.list(SECRET)[0].data?.password, password);
});

test("a kept generated key outlasts a `kubectl replace` that drops the mark", async () => {
  const site = await siteOf({ owns: [SECRET] }, obey);
  const object = { ...SECRET, metadata: { name: "s" }, stringData: { user: "u" } };
  await site.put("a", { children: [{ object, generate: { password: {} } }] });
  await site.put("a", { children: [{ object }] });
  const { password } = site.server.list(SECRET)[0].data;
  assert.ok(password, "set-up");
  site.server.patch(site.server.list(SECRET)[0], { metadata: { annotations: null } });
  await site.wait(5_000);
  assert.is(site.server.list(SECRET)[0].data.password, password);
});

test("a generated Secret stays once its plan has taken back `onRemoval: delete`, though its content is refused", async () => {
  const site = await siteOf({ owns }, obey);
  const frozen = (user) => ({
    ...generating(),
    object: { ...generating().object, immutable: true, stringData: { user } },
  });
  await site.put("a", { children: [{ ...frozen("a"), onRemoval: "delete" }] });
  await site.put("a", { children: [frozen("b")] });
  assert.match(site.run.last("a").errors[0], /immutable/, "set-up");
  await site.put("a", { children: [] });
  assert.equal(site.names(SECRET), ["s"]);
});

for (const omits of [false, true])
  test(`a ${omits ? "kept" : "listed"} generated key outlasts the loss of the label that owns selects`, async () => {
    const site = await siteOf({ owns: [{ ...SECRET, labelSelector: "app=db" }] }, obey);
    const object = { ...SECRET, metadata: { name: "s", labels: { app: "db" } }, stringData: { user: "u" } };
    await site.put("a", { children: [{ object, generate: { password: {} } }] });
    if (omits) await site.put("a", { children: [{ object }] });
    const { password } = site.server.list(SECRET)[0].data;
    assert.ok(password, "set-up");
    site.server.patch(site.server.list(SECRET)[0], { metadata: { labels: null } });
    await site.wait(5_000);
    assert.is(site.server.list(SECRET)[0].data.password, password);
  });

test("a Secret's createOnlyPaths value outlasts recreate", async () => {
  const site = await siteOf({ owns: [SECRET] }, obey);
  const s = (key, type) => ({
    object: { ...SECRET, metadata: { name: "s" }, type, stringData: { key } },
    createOnlyPaths: [".data.key"],
    recreate: true,
  });
  await site.put("a", { children: [s("first", "Opaque")] });
  const { key } = site.server.list(SECRET)[0].data;
  await site.put("a", { children: [s("second", "Opaque")] });
  assert.is(site.server.list(SECRET)[0].data.key, key, "set-up: the value is made once");
  await site.put("a", { children: [s("second", "example.com/t")] });
  assert.is(site.server.list(SECRET)[0].data.key, key);
});

for (const [onRemoval, left] of [
  [undefined, ["tls"]],
  ["delete", []],
])
  test(`a dropped Secret with a key from the host, with onRemoval ${onRemoval}`, async () => {
    const site = await siteOf({ owns }, ({ spec }, { read }) => {
      const host = JSON.parse(spec.plan);
      if (!host) return { children: [] };
      const stored = read({ ...SECRET, namespace: "default", name: "tls" }).items[0]?.data.key;
      const made = () => read({ function: { name: "crypto.generateKey", algorithm: "ed25519" } }).value.privateKey;
      const named = (name, data) => ({ object: { ...SECRET, metadata: { name }, data }, onRemoval });
      const certificate = btoa(host);
      return { children: [named("tls", { key: stored ?? btoa(made()), certificate }), named("ca", { certificate })] };
    });
    for (const host of ["one", "renewed"]) await site.put("a", host);
    await site.restart();
    assert.equal(site.names(SECRET).sort(), ["ca", "tls"], "set-up");
    await site.put("a", "");
    assert.equal(site.names(SECRET), left);
  });

for (const [form, wrap] of [
  ["JSON", (key) => JSON.stringify({ private_key: key })],
  ["a kubeconfig", (key) => `client-key-data: ${btoa(key)}`],
])
  test(`a dropped Secret stays that holds a key from the host in ${form}`, async () => {
    const site = await siteOf({ owns: [SECRET] }, ({ spec }, { read }) => {
      if (!JSON.parse(spec.plan)) return { children: [] };
      const stored = read({ ...SECRET, namespace: "default", name: "login" }).items[0]?.data.file;
      const made = () => read({ function: { name: "crypto.generateKey", algorithm: "ed25519" } }).value.privateKey;
      const file = stored ?? btoa(wrap(made()));
      return { children: [{ object: { ...SECRET, metadata: { name: "login" }, data: { file } } }] };
    });
    await site.put("a", true);
    assert.equal(site.names(SECRET), ["login"], "set-up");
    await site.put("a", false);
    assert.equal(site.names(SECRET), ["login"]);
  });

test("a Secret with a key from the host stays, though the text around the key has changed", async () => {
  const site = await siteOf({ owns: [SECRET] }, ({ spec }, { read }) => {
    const { server } = JSON.parse(spec.plan);
    if (!server) return { children: [] };
    const stored = read({ ...SECRET, namespace: "default", name: "login" }).items[0]?.data.file;
    const made = () => read({ function: { name: "crypto.generateKey", algorithm: "ed25519" } }).value.privateKey;
    const key = stored ? JSON.parse(atob(stored)).key : made();
    const data = { file: btoa(JSON.stringify({ server, key })) };
    return { children: [{ object: { ...SECRET, metadata: { name: "login" }, data } }] };
  });
  const key = () => JSON.parse(atob(site.server.get({ ...SECRET, namespace: "default", name: "login" }).data.file)).key;
  await site.put("a", { server: "one" });
  const first = key();
  await site.put("a", { server: "two" });
  assert.is(key(), first, "set-up");
  await site.put("a", {});
  assert.ok(site.has("login", SECRET), "login was deleted");
});

test("a plan with errors drops no generated key", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP, CLAIM, NAMESPACE, SECRET] }, obey);
  await site.put("a", { children: [{ ...generated("s"), generate: { password: {}, token: {} } }] });
  await site.put("a", { errors: ["bad"], children: [{ ...generated("s"), onRemoval: "delete" }] });
  assert.equal(Object.keys(site.server.list(SECRET)[0].data).sort(), ["password", "token"]);
});

test("a generated Secret that was released and taken back still stays when it is dropped", async () => {
  const site = await siteOf({ owns: [SECRET, CONFIG_MAP] }, obey);
  const object = { ...SECRET, metadata: { name: "s" }, stringData: { user: "u" } };
  await site.put("a", { children: [{ object, generate: { password: {} }, onRemoval: "orphan" }] });
  await site.put("a", { children: [] });
  await site.put("a", { children: [{ object }] });
  await site.put("a", { children: [] });
  assert.equal(site.names(SECRET), ["s"]);
});

both("a generated Secret stays, where it was released and taken back", async (released) => {
  const site = await siteOf({ owns: [SECRET] }, obey);
  const generated = { ...secret("s"), generate: { password: {} }, onRemoval: "orphan" };
  await site.put("a", { children: [generated] });
  const { data } = site.server.get(secret("s").object);
  if (released) await site.put("a", { children: [] });
  await site.put("a", { children: [{ ...secret("s"), adopt: true }] });
  assert.equal(site.server.get(secret("s").object).data, data, "set-up");
  await site.put("a", { children: [] });
  assert.equal(site.names(SECRET), ["s"]);
});

both("a generated Secret stays, though a plan has repeated its value", async (repeats) => {
  const plugin = ({ spec }, { read }) => {
    if (!JSON.parse(spec.plan).database) return { children: [x] };
    const [live] = read({ ...SECRET, namespace: "default", name: "db" }).items;
    const db = secret("db");
    const made =
      live && repeats ? { object: { ...db.object, data: live.data } } : { ...db, generate: { password: {} } };
    return { children: [x, made] };
  };
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], reads: [SECRET] }, plugin);
  await site.put("a", { database: true });
  assert.ok(site.server.get(secret("db").object).data.password, "set-up");
  await site.put("a", {});
  assert.ok(site.has("db", SECRET), "the generated Secret was deleted");
});

both("a createOnly Secret stays, though a plan has repeated what it read", async (step) => {
  const plugin = (it, { read }) => {
    if (!obey(it).wanted) return { children: [x] };
    const [live] = read({ ...SECRET, namespace: "default", name: "s" }).items;
    const data = live?.data ?? { key: read({ random: 18 }).base64 };
    return { children: [x, { object: { ...secret("s").object, data }, createOnly: !(live && step) }] };
  };
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], reads: [SECRET] }, plugin);
  await site.put("a", { wanted: true });
  await site.put("a", {});
  assert.ok(site.has("s", SECRET), "s was deleted");
});

for (const [what, later, left] of [
  ["repeats its key and changes another", { key: "k", url: "new" }, ["s"]],
  ["leaves out its key and changes another", { url: "new" }, ["s"]],
  ["gives every value anew", { key: "other", url: "new" }, []],
])
  test(`a dropped Secret that was createOnly, after a plan that ${what}`, async () => {
    const site = await siteOf({ owns }, obey);
    await site.put("a", { children: [x, { ...withData({ key: "k", url: "old" }), createOnly: true }] });
    await site.put("a", { children: [x, withData(later)] });
    assert.is(atob(site.server.list(SECRET)[0].data.key), later.key ?? "k");
    await site.put("a", { children: [x] });
    assert.equal(site.names(SECRET), left);
  });

/** Its mark is as 0.2 wrote it: with no `retain`. */
async function madeBy02(child = generating()) {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [child, cm("x")] });
  await site.run.stop();
  const { metadata } = site.server.list(SECRET)[0];
  const [[key, text]] = Object.entries(metadata.annotations);
  const mark = JSON.stringify({ ...JSON.parse(text), retain: undefined, uid: metadata.uid });
  site.server.patch({ ...SECRET, metadata }, { metadata: { annotations: { [key]: mark } } });
  return site;
}

test("0.2's Secret goes once a plan has shown that nothing in it is generated", async () => {
  const site = await madeBy02({ object: { ...generating().object, stringData: { user: "u" } } });
  await site.start();
  await site.run.stop();
  site.server.apply(withPlan({ children: [cm("x")] }));
  await site.start();
  assert.equal(site.names(SECRET), []);
});

for (const fails of [false, true])
  test(`0.2's generated Secret stays after a restart, where the inventory ${fails ? "cannot" : "can"} be read`, async () => {
    const site = await madeBy02();
    await site.start();
    await site.wait(10_000);
    await site.run.stop();
    site.server.apply(withPlan({ children: [cm("x")] }));
    site.failGet = fails ? /configmaps\/reconcilium-p/ : undefined;
    await site.start(false);
    for (let i = 0; i < 30; i++) await pass(site.clock, 2000);
    assert.equal(site.names(SECRET), ["s"]);
  });

test("0.2's generated Secret stays where the first plan under 0.3 drops it", async () => {
  const site = await madeBy02();
  site.server.apply(withPlan({ children: [cm("x")] }));
  await site.start();
  assert.equal(site.names(SECRET), ["s"]);
});

for (const fails of [false, true])
  test(`0.2's generated Secret outlasts \`prune\`, where the note's write ${fails ? "fails at first" : "succeeds"}`, async () => {
    const site = await madeBy02();
    if (fails)
      site.faults.denied = ["create", "update", "patch"].map((verb) => ({
        verb,
        resource: "configmaps",
        namespace: "kube-public",
      }));
    await site.start();
    site.faults.denied = [];
    await site.put("a", { children: [generating(), cm("x"), cm("y")] });
    await site.wait(60_000);
    await site.run.stop();
    site.server.apply(withPlan({ children: [cm("x")], prune: true }));
    await site.start();
    assert.equal(site.names(SECRET), ["s"]);
  });

test("0.2's generated Secret stays where 2,000 others have been noted before it", async () => {
  const site = await madeBy02();
  const retained = Object.fromEntries(Array.from({ length: 2000 }, (_, i) => [`uid-${i}`, false]));
  const record = JSON.stringify({ version: 1, finalizers: [], kinds: [], retained });
  const metadata = { namespace: "kube-public", name: "reconcilium-p" };
  site.server.apply({ ...CONFIG_MAP, metadata, data: { "record.json": record } });
  site.server.apply(withPlan({ children: [cm("x")] }));
  await site.start();
  assert.equal(site.names(SECRET), ["s"]);
});

test("0.2's Secret with createOnlyPaths outlasts recreate", async () => {
  const child = (key, type) => ({
    object: { ...generating().object, type, stringData: { key } },
    createOnlyPaths: [".data.key"],
    recreate: true,
  });
  const site = await madeBy02(child("first", "Opaque"));
  await site.start();
  await site.put("a", { children: [child("second", "example.com/other")] });
  assert.equal(site.server.list(SECRET)[0].data, { key: btoa("first") });
});

both(
  "a value that was made once stays, where the plan leaves it out along with its createOnlyPaths",
  async (byPath) => {
    const site = await siteOf({ owns: [SECRET] }, obey);
    const once = byPath ? { createOnlyPaths: [".data.password"] } : { createOnly: true };
    await site.put("a", { children: [{ ...withData({ user: "u", password: "random" }), ...once }] });
    await site.put("a", { children: [withData({ user: "u" })] });
    assert.is(site.server.list(SECRET)[0].data.password, btoa("random"));
  },
);

both("a createOnly Secret's value outlasts an upgrade, a rollback and the upgrade again", async (rollsBack) => {
  let calls = 0;
  const site = await siteOf({ owns: [SECRET] }, () => ({
    children: [withData({ user: "u", password: `random${++calls}` }, { createOnly: true })],
  }));
  const [v1, v2] = [site.current, site.version(() => ({ children: [withData({ user: "u" })] }))];
  await site.put("a", {});
  const password = passwordIn(site);
  for (const version of rollsBack ? [v2, v1, v2] : [v2]) {
    assert.is(passwordIn(site), password, "set-up");
    assert.not(await site.upgrade(version), "set-up: not held");
  }
  assert.is(passwordIn(site), password);
});

both("a generated value outlasts an adoption from a removed plugin, where it was shared", async (shared) => {
  const site = await siteOf({ owns: [SECRET] }, obey);
  await site.put("a", { children: [withData({ user: "u" }, { shared, generate: { password: {} } })] });
  const password = passwordIn(site);
  const adopts = ({ metadata }) => ({
    children: metadata.name === "b" ? [withData({ user: "u" }, { adopt: true })] : [],
  });
  await site.restart(() => void (site.current = site.version(adopts, { name: "q" })));
  site.run.engine.host.removed.add("p");
  await site.put("b", {});
  assert.equal(site.run.last("b").errors, [], "set-up");
  assert.is(passwordIn(site), password);
});

both("a shared Secret keeps what an owner that has gone set with createOnly", async (createOnly) => {
  const site = await siteOf({ owns: [SECRET, CONFIG_MAP] }, obey);
  const made = withData({ key: "once" }, createOnly ? { createOnly } : { createOnlyPaths: [".data.key"] });
  await site.put("a", { children: [{ ...made, shared: true }] });
  await site.put("b", { children: [x, withData({ user: "b" }, { shared: true })] });
  site.server.delete(A);
  await site.wait(5000);
  assert.equal(Object.keys(site.server.list(SECRET)[0].data), ["key", "user"], "set-up");
  await site.put("b", { children: [x] });
  assert.equal(site.names(SECRET), ["s"]);
});

test.run();
