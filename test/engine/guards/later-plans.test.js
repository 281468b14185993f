// What a plan deletes only after an outage, a restore or its own writes. Each test has a control that lacks one step.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { A, CLAIM, claim, cm, CONFIG_MAP, configMap, obey, SECRET, siteOf, stopAll, WIDGET } from "./site.js";

test.after.each(stopAll);
const both = (name, body) => {
  test(`${name} (control)`, () => body(true));
  test(name, () => body(false));
};
const hubWidgets = { ...WIDGET, cluster: "hub" };
const hubMaps = { ...CONFIG_MAP, cluster: "hub" };
const [x, y] = [cm("x", "default"), cm("y", "default")];
const withPlan = (plan) => ({ ...A, spec: { plan: JSON.stringify(plan) } });
const source = (name) => configMap(name, {}, { namespace: "default" });
const filler = (count) => Array.from({ length: count }, (_, i) => source(`c${i}`));
const onTheHub = (read, name) => read({ ...hubMaps, namespace: "default", name }).items[0];
const flag = (name) => ({ ...SECRET, metadata: { namespace: "kube-system", name } });
const isUp = (read, name) => read({ ...SECRET, namespace: "kube-system", name }).items.length > 0;
const generated = { object: { ...SECRET, metadata: { name: "s", namespace: "default" } }, generate: { password: {} } };

/** Deletes the claim "data", which is no child, once the hub no longer has the ConfigMap "wanted". */
const sweep = (read) =>
  onTheHub(read, "wanted")
    ? []
    : read({ ...CLAIM, namespace: "default" }).items.map(({ metadata: { name } }) => ({
        target: { ...CLAIM, namespace: "default", name },
      }));
const sweeper = { for: hubWidgets, reads: [hubMaps, CLAIM, SECRET], deletes: [CLAIM] };
async function sweeping(scopes, plan) {
  const site = await siteOf({ ...sweeper, ...scopes }, plan, { hub: true });
  for (const it of [source("wanted"), ...filler(20)]) site.hub.create(it);
  site.server.create(claim("data", "default").object);
  await site.put("a", {});
  await site.wait(5_000);
  assert.equal([site.names(CLAIM), site.held()], [["data"], undefined], "set-up");
  return site;
}
async function outside(scopes, plan, options) {
  const sent = [];
  const http = async ({ url, method }) => {
    sent.push(`${method} ${url.pathname}`);
    return { status: 204, headers: {}, body: Buffer.of() };
  };
  const endpoints = [{ name: "dns", methods: ["PUT", "DELETE"], url: "http://127.0.0.1:1", sensitive: false }];
  return Object.assign(await siteOf({ endpoints, ...scopes }, plan, { http, ...options }), { sent });
}
const del = (name) => ({ name, endpoint: "dns", method: "DELETE", path: `/${name}` });

both("a hub's rewind holds a delete by name, for a plugin that owns nothing", async (control) => {
  const site = await sweeping({ owns: control ? [CONFIG_MAP] : [] }, (_, { read }) => ({ deletes: sweep(read) }));
  site.replaceHub([withPlan({})]);
  await site.wait(30_000);
  assert.equal(site.names(CLAIM), ["data"]);
});

both("a hub's rewind holds a DELETE request, for a plugin that owns nothing", async (control) => {
  const plan = (_, { read }) => ({ requests: onTheHub(read, "wanted") ? [] : [del("zone")] });
  const site = await outside({ for: hubWidgets, reads: [hubMaps], owns: control ? [CONFIG_MAP] : [] }, plan, {
    hub: true,
  });
  for (const it of [source("wanted"), ...filler(20)]) site.hub.create(it);
  await site.put("a", {});
  site.replaceHub([withPlan({})]);
  await site.wait(30_000);
  assert.equal(site.sent, []);
});

both("a delete by name is held, where the hub is first empty and its owner is then restored", async (control) => {
  const site = await sweeping({ owns: [CONFIG_MAP] }, (_, { read }) => ({ children: [x], deletes: sweep(read) }));
  site.replaceHub(control ? [withPlan({})] : []);
  await site.wait(30_000);
  if (!control) {
    assert.equal(site.held(), ["ConfigMap (v1) default/x"], "set-up");
    await site.put("a", {});
  }
  await site.wait(30_000);
  assert.equal(site.names(CLAIM), ["data"]);
});

both("a DELETE request is held, where the hub is first empty and its owner is then restored", async (control) => {
  const plan = (_, { read }) => ({ children: [x], requests: onTheHub(read, "wanted") ? [] : [del("zone")] });
  const site = await outside({ for: hubWidgets, reads: [hubMaps], owns: [CONFIG_MAP] }, plan, { hub: true });
  for (const it of [source("wanted"), ...filler(20)]) site.hub.create(it);
  await site.put("a", {});
  site.replaceHub(control ? [withPlan({})] : []);
  await site.wait(30_000);
  if (!control) await site.put("a", {});
  await site.wait(30_000);
  assert.equal(site.sent, []);
});

for (const when of ["before", "after"])
  both(`a restore's delete by name is held, where a plan only waits ${when} it is first planned`, async (control) => {
    const meanwhile = control ? { errors: ["down"] } : { requeueAfter: 5 };
    const plan = (_, { read }) => (isUp(read, "outage") ? meanwhile : { children: [x], deletes: sweep(read) });
    const site = await sweeping({ owns: [CONFIG_MAP] }, plan);
    if (when === "before") site.server.create(flag("outage"));
    await site.wait(1_000);
    site.replaceHub([withPlan({})]);
    await site.wait(30_000);
    if (when === "after") {
      assert.equal(site.held(), ["PersistentVolumeClaim (v1) default/data"], "set-up");
      site.server.create(flag("outage"));
      await site.wait(1_000);
    }
    site.server.delete(flag("outage"));
    await site.wait(30_000);
    assert.equal(site.names(CLAIM), ["data"]);
  });

both("a held DELETE outlasts a second upgrade and a plan that only waits", async (control) => {
  const site = await outside({ reads: [SECRET] }, () => ({}));
  await site.put("a", {});
  const next = ({ metadata }, { read }) =>
    isUp(read, "outage") ? { requeueAfter: 5 } : { requests: [del(metadata.name)] };
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  assert.is(site.held().length, 1, "set-up");
  site.server.create(flag("outage"));
  await site.wait(1_000);
  if (!control) assert.is(await site.upgrade(site.version(next)), undefined, "set-up");
  site.server.delete(flag("outage"));
  await site.wait(60_000);
  assert.not.ok(site.sent.includes("DELETE /late"));
});

for (const how of ["fails", "has errors"])
  both(`an upgrade's delete is held, where its second rehearsed call ${how}`, async (control) => {
    const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
    await site.put("a", {});
    let calls = 0;
    const next = () => {
      if (++calls !== (control ? 1 : 2)) return { children: [x] };
      if (how === "fails") throw new Error("out of time");
      return { errors: ["the service is down"] };
    };
    await site.upgrade(site.version(next));
    await site.wait(30_000);
    assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
  });

for (const [what, kind, before, after] of [
  ["an orphan", CONFIG_MAP, { ...y, onRemoval: "orphan" }, y],
  ["a createOnly Secret", SECRET, { object: generated.object, createOnly: true }, { object: generated.object }],
])
  both(
    `an upgrade deletes nothing that lists ${what} without its option, and drops it after its status`,
    async (control) => {
      const site = await siteOf({ owns: [kind] }, () => ({ children: [before] }));
      await site.put("a", {});
      const listed = control ? { ...after, onRemoval: "delete" } : after;
      await site.upgrade(
        site.version(({ status }) => ({ status: { done: true }, children: status?.done ? [] : [listed] })),
      );
      await site.wait(30_000);
      assert.equal(site.names(kind), [before.object.metadata.name]);
    },
  );

both("an upgrade is held that drops a child which the running version keeps by its outcomes", async (control) => {
  const replacement = { object: generated.object };
  const running = ({ spec }, { read }) => {
    if (spec.plan === "1") return { children: [x, y] };
    const isDone = !control && read({ outcomes: true }).items?.some(({ name, ok }) => name === "s" && ok);
    return { children: isDone ? [x, replacement] : [x, y, replacement] };
  };
  const site = await siteOf({ owns: [CONFIG_MAP, SECRET] }, running);
  await site.put("a", 1);
  site.faults.failing = [{ resource: "secrets", code: 422 }];
  await site.put("a", 2);
  await site.wait(600_000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["x", "y"], []], "set-up");
  await site.upgrade(site.version(() => ({ children: [x, replacement] })));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both(
  "an old approval does not cover the next loss of an owner, while another approved delete is stuck",
  async (control) => {
    const site = await siteOf({ for: hubWidgets, owns: [CONFIG_MAP] }, obey, { hub: true });
    await site.put("a", { children: [x] });
    await site.put("b", { children: [y] });
    site.replaceHub();
    await site.wait(30_000);
    const { token } = site.run.engine.health("p").held;
    await site.put("a", { children: [x] });
    await site.wait(30_000);
    if (!control) site.faults.failing = [{ verb: "delete", name: "y", code: 403 }];
    site.run.engine.holds("p").configure({ approvals: [token] });
    await site.wait(600_000);
    assert.equal([site.names(CONFIG_MAP).includes("x"), site.held()], [true, undefined], "set-up");
    site.replaceHub();
    await site.wait(30_000);
    assert.ok(site.names(CONFIG_MAP).includes("x"));
  },
);

both("a restore's doubt outlasts a failed write of the record and a restart", async (control) => {
  const site = await sweeping({ owns: [CONFIG_MAP] }, (_, { read }) => ({ children: [x], deletes: sweep(read) }));
  if (!control) site.faults.failing = [{ resource: "configmaps", namespace: "kube-public", code: 500 }];
  site.replaceHub([withPlan({})], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  assert.equal(site.names(CLAIM), ["data"], "set-up");
  await site.run.stop().catch(() => {});
  site.faults.failing = [];
  await site.start();
  await site.wait(30_000);
  assert.equal(site.names(CLAIM), ["data"]);
});

both("an upgrade deletes nothing that renames its reconciler, and drops a child after its status", async (control) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  const next = ({ status }) => ({ status: { done: true }, children: status?.done ? [x] : [x, y] });
  await site.upgrade(site.version(next, { reconcilers: [{ name: control ? "main" : "widgets", for: WIDGET }] }));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("the old child waits, where a typing error gives it the name of its sibling", async (control) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [x, y] });
  site.faults.failing = [{ name: "z", code: 422 }];
  await site.put("a", { children: [x, control ? cm("z", "default") : x] });
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("an upgrade's held delete outlasts a time in which its owner was missing", async (control) => {
  const scopes = { for: hubWidgets, owns: [CONFIG_MAP], reads: [SECRET] };
  const site = await siteOf(scopes, ({ metadata }) => ({ children: [cm(metadata.name, "default")] }), { hub: true });
  await site.put("a", {});
  const next = (_, { read }) => (isUp(read, "outage") ? { requeueAfter: 5 } : { children: [] });
  await site.upgradeWithLate(site.version(next), () => site.put("late", {}));
  assert.equal(site.held(), ["ConfigMap (v1) default/late"], "set-up");
  await site.run.stop();
  if (!control) {
    const original = site.replaceHub();
    await site.start();
    await site.wait(30_000);
    await site.run.stop();
    site.hub = original;
  }
  site.server.create(flag("outage"));
  await site.start();
  await site.wait(30_000);
  site.server.delete(flag("outage"));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["late"]);
});

both("an upgrade deletes nothing that drops a child after two writes of its status", async (control) => {
  const site = await siteOf({ owns: [CONFIG_MAP] }, () => ({ children: [x, y] }));
  await site.put("a", {});
  const last = control ? 1 : 2;
  const next = ({ status: { step = 0 } = {} }) => ({
    status: { step: Math.min(step + 1, last) },
    children: step < last ? [x, y] : [x],
  });
  await site.upgrade(site.version(next));
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
});

both("an unrehearsed upgrade's DELETE is held, where the plan meets an outage by waiting", async (control) => {
  const meanwhile = control ? { errors: ["down"] } : { requeueAfter: 5 };
  const version =
    (requests) =>
    (_, { read }) =>
      isUp(read, "outage") ? meanwhile : { children: [x], requests };
  const site = await outside({ reads: [SECRET], owns: [CONFIG_MAP] }, version([]));
  await site.put("a", {});
  site.server.create(flag("outage"));
  await site.wait(1_000);
  assert.is(await site.upgrade(site.version(version([del("zone")]))), undefined, "set-up");
  site.server.delete(flag("outage"));
  await site.wait(30_000);
  assert.equal(site.sent, []);
});

test("ordinary work goes on while an upgrade rewrites every child", async () => {
  const version =
    (a) =>
    (_, { read }) => ({
      children: [{ object: { ...x.object, data: { a } } }, ...(isUp(read, "less") ? [] : [y])],
    });
  const site = await siteOf({ owns: [CONFIG_MAP], reads: [SECRET] }, version("1"));
  await site.put("a", {});
  const { engine } = site.run;
  const install = engine.install.bind(engine);
  engine.install = (next) =>
    install(
      next,
      Promise.resolve(site.server.create(flag("less"))).then(() => engine.catchUp()),
    );
  await site.upgrade(site.version(version("2")));
  assert.equal(
    [site.names(CONFIG_MAP), site.held(), engine.holds("p").record.unconfirmed],
    [["x"], undefined, undefined],
  );
});

test.run();
