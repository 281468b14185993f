// A delete that follows from a new version's writes for the same owner is held, even if a write fails first.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { endpointsOf, generated, hasFlag, inDefault, migrates, refTo, sees, x, y, z } from "../objects.js";
import { CLAIM, claim, CONFIG_MAP, SECRET, secret, siteOf, stopAll, WIDGET, withControl } from "../site.js";
import { minutes, raiseFlag, reply } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);
const scopes = { owns: [CONFIG_MAP, SECRET], reads: [CONFIG_MAP, SECRET] };
const migration = { owns: [CONFIG_MAP, SECRET], reads: [SECRET] };

test("an upgrade deletes nothing whose write to its own child makes the same owner drop another", async () => {
  const version =
    (mode) =>
    (_, { read }) => {
      const [index] = read({ ...CONFIG_MAP, namespace: "default", name: "index" }).items;
      return { children: [{ object: inDefault("index", { mode }) }, ...(index?.data.mode === "new" ? [] : [x])] };
    };
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET, CLAIM], reads: [CONFIG_MAP] }, version("old"));
  await site.put("a", {});
  await site.upgrade(site.version(version("new")));
  await site.wait(5_000);
  assert.equal(site.names(CONFIG_MAP), ["index", "x"]);
});

test("an upgrade deletes nothing that releases a claim, and drops a child once that is no longer its own", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET, CLAIM], reads: [CLAIM] }, () => ({
    children: [claim("data", "default"), y],
  }));
  await site.put("a", {});
  const next = (_, { read }) => ({
    children: read({ ...CLAIM, namespace: "default", owned: true }).items.length > 0 ? [y] : [],
  });
  await site.upgrade(site.version(next));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["y"]);
});

for (const writes of [true, false])
  test(`an upgrade deletes nothing that drops a child once its request has succeeded${writes ? ", with a status too (control)" : ""}`, async () => {
    const http = async () => reply(204);
    const endpoints = endpointsOf("dns", ["PUT"]);
    const site = await siteOf(
      { owns: [CONFIG_MAP, SECRET, CLAIM], reads: [CONFIG_MAP], endpoints },
      () => ({ children: [x] }),
      { http },
    );
    await site.put("a", {});
    const next = (_, { read }) => ({
      requests: [{ name: "copy", endpoint: "dns", method: "PUT", path: "/x", body: "1" }],
      children: read({ outcomes: true }).requests?.some(({ ok }) => ok) ? [] : [x],
      status: writes ? { version: 2 } : undefined,
    });
    await site.upgrade(site.version(next));
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x"]);
  });

test("an upgrade deletes nothing whose patch to an object that it reads makes it drop a child", async () => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET, CLAIM], reads: [CONFIG_MAP], patches: [CONFIG_MAP] }, () => ({
    children: [x],
  }));
  site.server.create(inDefault("flag"));
  await site.put("a", {});
  const next = (_, { read }) => {
    const [flag] = read({ ...CONFIG_MAP, namespace: "default", name: "flag" }).items;
    const patches = [
      { target: { ...CONFIG_MAP, namespace: "default", name: "flag" }, type: "merge", body: { data: { done: "y" } } },
    ];
    return { children: flag.data?.done ? [] : [x], patches };
  };
  await site.upgrade(site.version(next));
  await site.wait(30_000);
  assert.equal(
    [site.server.get(inDefault("flag")).data, site.names(CONFIG_MAP).sort()],
    [{ done: "y" }, ["flag", "x"]],
  );
});

for (const [what, kind, before, after] of [
  ["an orphan", CONFIG_MAP, { ...y, onRemoval: "orphan" }, y],
  [
    "a createOnly Secret",
    SECRET,
    { object: generated("s").object, createOnly: true },
    { object: generated("s").object },
  ],
])
  both(
    `an upgrade deletes nothing that lists ${what} without its option, and drops it after its status`,
    async (step) => {
      const site = await siteOf({ owns: [kind] }, () => ({ children: [before] }));
      await site.put("a", {});
      const listed = step ? after : { ...after, onRemoval: "delete" };
      await site.upgrade(
        site.version(({ status }) => ({ status: { done: true }, children: status?.done ? [] : [listed] })),
      );
      await site.wait(30_000);
      assert.equal(site.names(kind), [before.object.metadata.name]);
    },
  );

both("an upgrade deletes nothing that renames its reconciler, and drops a child after its status", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  const next = ({ status }) => ({ status: { done: true }, children: status?.done ? [x] : [x, y] });
  await site.upgrade(site.version(next, { reconcilers: [{ name: step ? "widgets" : "main", for: WIDGET }] }));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("an upgrade deletes nothing that drops a child after two writes of its status", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  const last = step ? 2 : 1;
  const next = ({ status: { step = 0 } = {} }) => ({
    status: { step: Math.min(step + 1, last) },
    children: step < last ? [x, y] : [x],
  });
  await site.upgrade(site.version(next));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("an upgrade's delete is held, where its plan also keeps an unrelated child", async (keeps) => {
  const sized =
    (size) =>
    (_, { read }) => {
      const stored = read(refTo(CONFIG_MAP, "state")).items[0]?.data.size ?? size;
      const state = { object: inDefault("state", { size }) };
      const other = { ...secret("other"), keep: keeps && read(refTo(SECRET, "other")).items.length > 0 };
      return { children: [state, other, ...[x, y].slice(0, Number(stored))] };
    };
  const site = await siteOf(scopes, sized("2"));
  await site.put("a", {});
  assert.ok(site.has("y"), "set-up");
  await site.upgrade(site.version(sized("1")));
  await site.wait(5000);
  assert.ok(site.has("y"), "y was deleted with no approval");
  assert.is(site.held()?.length, 1);
});

for (const code of [403, 409])
  both(`an upgrade's delete is held, where the write before it is refused once with ${code}`, async (refused) => {
    const site = await siteOf(scopes, () => ({ children: [x, y] }));
    await site.put("a", {});
    const message = 'admission webhook "policy.example.com" denied the request';
    site.faults.failing = [{ verb: "create", name: "z", code: refused ? code : 500, message, times: 1 }];
    const next = (_, { read }) => ({ children: read(refTo(CONFIG_MAP, "z")).items.length > 0 ? [x, z] : [x, y, z] });
    await site.upgrade(site.version(next));
    await minutes(site, 10);
    assert.ok(site.has("z"), "set-up");
    assert.ok(site.has("y"), "y was deleted with no approval");
    assert.is(site.held()?.length, 1);
  });

for (const event of ["a restart", "a second upgrade"])
  both(`a child that only the new version keeps stays in doubt after ${event}`, async (happens) => {
    const site = await siteOf(scopes, () => ({ children: [x, y] }));
    await site.put("a", {});
    const status = { migrated: true };
    const next = (it, { read }) => ({
      status,
      children: !it.status?.migrated ? [x, y] : hasFlag(read) ? [x] : [x, { ...y, keep: true }],
    });
    assert.is(await site.upgrade(site.version(next)), undefined, "set-up");
    if (happens) await (event === "a restart" ? site.restart() : site.upgrade(site.version(next)));
    await raiseFlag(site);
    assert.ok(site.has("y"), "y was deleted with no approval");
    assert.is(site.held()?.length, 1);
  });

for (const step of ["a restart", "a second upgrade"])
  both(`an upgrade's delete of a kept child is held after ${step}`, async (taken) => {
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, () => ({ children: [x, y] }));
    await site.put("a", {});
    const next = (_, { read }) => ({ children: sees(read, "flag", SECRET) ? [x] : [x, { ...y, keep: true }] });
    await site.upgrade(site.version(next));
    if (taken) await (step === "a restart" ? site.restart() : site.upgrade(site.version(next)));
    site.server.create(secret("flag").object);
    await site.wait(5000);
    assert.ok(site.has("y"), "y was deleted");
    assert.is(site.held()?.length, 1);
  });

both("an upgrade's later delete is held, where its first write fails once", async (step) => {
  const site = await siteOf(migration, () => ({ children: [x, y] }));
  await site.put("a", {});
  if (step) site.faults.failing = [{ verb: "create", resource: "secrets", times: 1 }];
  await site.upgrade(site.version(migrates));
  await site.wait(60_000);
  assert.ok(site.has("new", SECRET), "set-up");
  assert.ok(site.has("y"), "y was deleted");
  assert.is(site.held()?.length, 1);
});

both("an upgrade's later delete is held, where its first write waits for its role", async (step) => {
  const site = await siteOf(migration, () => ({ children: [x, y] }));
  await site.put("a", {});
  if (step) site.faults.denied = [{ verb: "create", resource: "secrets" }];
  await site.upgrade(site.version(migrates));
  await site.wait(60_000);
  site.faults.denied = [];
  await site.wait(600_000);
  assert.ok(site.has("new", SECRET), "set-up");
  assert.ok(site.has("y"), "y was deleted");
});

both("an upgrade's later delete is held, where the host dies just after its first write", async (step) => {
  const site = await siteOf(migration, () => ({ children: [x, y] }));
  await site.put("a", {});
  // As after a kill, nothing more reaches the record once the first write has landed.
  const off = site.server.onChange(() => {
    if (step && site.has("new", SECRET)) site.faults.failing = [{ namespace: "kube-public" }];
  });
  await site.upgrade(site.version(migrates));
  assert.ok(site.has("y") && site.has("new", SECRET), "set-up");
  await site.restart(() => (off(), (site.faults.failing = [])));
  await site.wait(30_000);
  assert.ok(site.has("y"), "y was deleted");
});

both("an upgrade's later delete is held, where a quota first refuses the child that leads to it", async (step) => {
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET], reads: [SECRET] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  const message = 'secrets "s" is forbidden: exceeded quota: q';
  if (step) site.faults.failing = [{ verb: "create", name: "s", code: 403, message }];
  const next = (_, { read }) => ({
    children: [x, secret("s"), ...(read({ ...SECRET, namespace: "default", name: "s" }).items.length ? [] : [y])],
  });
  await site.upgrade(site.version(next));
  site.faults.failing = [];
  await site.wait(600_000);
  assert.ok(site.has("s", SECRET), "set-up");
  assert.ok(site.has("y"), "y was deleted");
});

for (const outage of [false, true])
  test(`an upgrade's delete is held, where the call after its status ${outage ? "meets an outage" : "succeeds"}`, async () => {
    const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, () => ({ children: [x, y] }));
    await site.put("a", {});
    if (!outage) await raiseFlag(site);
    const status = { migrated: true };
    const next = (it, { read }) =>
      !it.status?.migrated
        ? { status, children: [x, y] }
        : hasFlag(read)
          ? { status, children: [x] }
          : { status, errors: ["down"] };
    await site.upgrade(site.version(next));
    assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
    if (outage) await raiseFlag(site);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

test.run();
