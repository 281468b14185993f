// What a restored owner drops or deletes by name is held, even if it does so only in a later plan.
import { test } from "uvu";
import * as assert from "uvu/assert";
import {
  API,
  del,
  deleteOf,
  filler,
  flag,
  hasFlag,
  HUB_CONFIG_MAP,
  HUB_WIDGET,
  inDefault,
  migrates,
  onHub,
  OPTIONAL_SECRET,
  put,
  readingHub,
  readOnHub,
  refTo,
  withPlan,
  x,
  y,
  z,
} from "../objects.js";
import { A, CLAIM, claim, cm, CONFIG_MAP, obey, SECRET, siteOf, stopAll, TENANT, withControl } from "../site.js";
import { deny, minutes, outsideService, siteWithHub, siteWithService } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);

for (const sameUid of [true, false])
  for (const how of ["has errors", "writes a status"])
    test(`a restored owner's drop is held, where its first plan ${how} and it has ${sameUid ? "its UID" : "a new UID"}`, async () => {
      const settings = { ...CONFIG_MAP, cluster: "hub", namespace: "default", name: "settings" };
      const reconcile = (it, { read }) => {
        if (how === "writes a status")
          return { status: { seen: true }, children: it.status?.seen && obey(it).old ? [x] : [x, y] };
        const [found] = read(settings).items;
        return found ? { children: found.data.y ? [x, y] : [x] } : { children: [x, y], errors: ["no settings"] };
      };
      const site = await siteWithHub({ for: HUB_WIDGET, reads: [HUB_CONFIG_MAP], owns: [CONFIG_MAP] }, reconcile);
      for (const it of filler(20)) site.hub.create(it);
      site.hub.create(inDefault("settings", { y: "1" }));
      await site.put("a", {});
      assert.equal(site.names(CONFIG_MAP), ["x", "y"], "set-up");
      await site.run.stop();
      site.replaceHub([withPlan({ old: true })], sameUid ? site.hub.get(A).metadata.uid : undefined);
      await site.start();
      await site.wait(5000);
      site.hub.create(inDefault("settings", { other: "1" }));
      await site.wait(5000);
      assert.equal(site.names(CONFIG_MAP), ["x", "y"]);
    });

both("a restored owner's later delete is held, where its first write fails once", async (step) => {
  const plan = (it, context) => (it.spec.old ? migrates(it, context) : { children: [x, y] });
  const site = await siteWithHub({ ...onHub(CONFIG_MAP), owns: [CONFIG_MAP, SECRET], reads: [SECRET] }, plan);
  await site.put("a", {});
  if (step) site.faults.failing = [{ verb: "create", resource: "secrets", times: 1 }];
  site.replaceHub([{ ...A, spec: { old: true } }]);
  await site.wait(60_000);
  await site.wait(60_000);
  assert.ok(site.has("new", SECRET), "set-up");
  assert.ok(site.has("y"), "y was deleted");
});

both("a nested owner keeps its child, where the hub is restored with new UIDs", async (step) => {
  const plan = ({ kind, spec }) =>
    kind === "Widget"
      ? { children: [{ object: { ...TENANT, metadata: { name: "t" }, spec } }] }
      : { children: spec.big ? [x, y] : [x] };
  const reconcilers = [
    { name: "main", for: HUB_WIDGET },
    { name: "inner", for: TENANT },
  ];
  const site = await siteWithHub({ reconcilers, owns: [TENANT, CONFIG_MAP] }, plan);
  const backup = { ...A, spec: { big: false } };
  const { uid } = site.hub.create(backup).metadata;
  await site.wait(1000);
  site.hub.patch(A, { spec: { big: true } });
  await site.wait(1000);
  assert.ok(site.has("y"), "set-up");
  if (step) await site.restart(() => site.replaceHub([backup]));
  else await site.restart(() => site.replaceHub([backup], uid));
  await site.wait(60_000);
  assert.ok(site.has("y"), "y was deleted");
});

both("what a restored owner drops is held, where the write before it is refused once with 403", async (refused) => {
  const plan = ({ spec }, { read }) => {
    if (JSON.parse(spec.plan).latest) return { children: [x, y] };
    return { children: read(refTo(CONFIG_MAP, "z")).items.length > 0 ? [x, z] : [x, y, z] };
  };
  const site = await siteWithHub({ owns: [CONFIG_MAP, SECRET], reads: [CONFIG_MAP, SECRET], for: HUB_WIDGET }, plan);
  await site.put("a", { latest: true });
  site.faults.failing = [
    { verb: "create", name: "z", code: refused ? 403 : 500, message: "denied by a webhook", times: 1 },
  ];
  await site.restart(() => {
    site.replaceHub([withPlan({})]);
    for (let n = 0; n < 50; n++) site.hub.create(inDefault(`filler${n}`));
  });
  await minutes(site, 10);
  assert.ok(site.has("z"), "set-up");
  assert.ok(site.has("y"), "y was deleted with no approval");
  assert.is(site.held()?.length, 1);
});

const SERVICE = { apiVersion: "v1", kind: "Service" };
const extra = { ...SERVICE, namespace: "default", name: "extra", optional: true };

both("a restored owner's two reads fail, and one recovers first", async (forGood) => {
  const plan = ({ spec }, { read }) => {
    read(extra);
    return { children: read(OPTIONAL_SECRET).error || JSON.parse(spec.plan).latest ? [x, y] : [x] };
  };
  const scopes = { for: HUB_WIDGET, owns: [CONFIG_MAP], reads: [SECRET, SERVICE] };
  const site = await siteWithHub(scopes, plan);
  await site.put("a", { latest: true });
  await site.restart(() => {
    deny(site, "secrets", "services");
    site.replaceHub([withPlan({})]);
  });
  await minutes(site, 2);
  assert.ok(site.has("y"), "set-up");
  deny(site, ...(forGood ? ["services"] : []));
  await minutes(site, 10);
  assert.ok(site.has("y"), `y was deleted with no approval; held: ${site.held()}`);
  assert.is(site.held()?.length, 1);
});

both("a restored owner's held child outlasts an outage of the service that its plan writes to", async (outage) => {
  const dns = outsideService();
  const plugin = ({ spec }, { read }) => {
    const { to } = JSON.parse(spec.plan);
    const isDone = read({ outcomes: true }).requests?.some(({ ok }) => ok);
    const others = isDone ? [] : read({ ...CONFIG_MAP, owned: true }).items.map((it) => it.metadata.name);
    return {
      requests: [{ name: "point", endpoint: "api", method: "PUT", path: "/target", body: to }],
      children: [...new Set([to, ...others])].map((it) => cm(it, "default")),
    };
  };
  const scopes = { for: HUB_WIDGET, owns: [CONFIG_MAP], reads: [CONFIG_MAP], endpoints: API };
  const site = await siteOf(scopes, plugin, { hub: true, http: dns.http });
  await site.put("a", { to: "y" });
  await site.restart(() => site.replaceHub([{ ...A, spec: { plan: '{"to":"x"}' } }]));
  await minutes(site, 2);
  assert.equal([site.names(CONFIG_MAP).sort(), site.held()?.length], [["x", "y"], 1], "set-up");
  if (outage) dns.status = 503;
  await site.restart();
  await minutes(site, 2);
  dns.status = 200;
  await minutes(site, 10);
  assert.equal(site.names(CONFIG_MAP).sort(), ["x", "y"]);
});

test("a rebuilt hub's plan does not delete a generated Secret by name", async () => {
  const secret = { object: { ...SECRET, metadata: { name: "s", namespace: "default" } }, generate: { word: {} } };
  const off = { children: [x], deletes: [{ target: { ...SECRET, namespace: "default", name: "s" } }] };
  const site = await siteWithHub(readingHub(CONFIG_MAP, CLAIM, SECRET), obey);
  await site.put("a", off);
  await site.put("a", { children: [x, y, secret] });
  assert.equal(site.names(SECRET), ["s"], "set-up");
  await site.run.stop();
  site.replaceHub([withPlan(off)]);
  await site.start();
  assert.ok(site.held().includes("ConfigMap (v1) default/y"), "set-up: the restore is recognised");
  assert.equal(site.names(SECRET), ["s"]);
});

for (const last of ["drops them", "lists them"])
  test(`a restore that brings back a terminating owner does not cost its successor's child, where the cleanup ${last}`, async () => {
    const plan = ({ metadata }) => ({ children: metadata.deletionTimestamp && last !== "lists them" ? [] : [x] });
    const site = await siteWithHub({ for: HUB_WIDGET, owns: [CONFIG_MAP], finalizer: "example.com/tidy" }, plan);
    await site.put("a", {});
    const { uid, creationTimestamp, finalizers } = site.hub.get(A).metadata;
    site.hub.delete(A);
    await site.wait(60_000);
    await site.put("a", {});
    await site.wait(60_000);
    assert.equal(site.names(CONFIG_MAP), ["x"], "set-up");
    await site.run.stop();
    site.replaceHub([]);
    site.hub.pin(A, { uid, creationTimestamp });
    site.hub.create({ ...withPlan({}), metadata: { ...A.metadata, finalizers } });
    site.hub.delete(A);
    await site.start();
    await site.wait(60_000);
    assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], ["ConfigMap (v1) default/x"]]);
  });

test("a child whose mark names no owner's UID stays held when the owner's successor is deleted", async () => {
  const site = await siteWithHub(onHub(CONFIG_MAP, SECRET), obey);
  await site.put("a", { children: [x] });
  await site.run.stop();
  const { metadata } = site.server.get(x.object);
  const [[key, text]] = Object.entries(metadata.annotations);
  const mark = {
    ...JSON.parse(text),
    uid: metadata.uid,
    ownerUid: undefined,
    generation: undefined,
    clusterVersion: undefined,
  };
  site.server.patch(x.object, { metadata: { annotations: { [key]: JSON.stringify(mark) } } });
  site.clock.advance(60_000);
  site.replaceHub([withPlan({ children: [] })]);
  await site.start();
  assert.equal(site.held(), ["ConfigMap (v1) default/x"], "set-up");
  site.hub.delete(A);
  await site.wait(30_000);
  assert.equal(site.names(CONFIG_MAP), ["x"]);
});

/** Deletes the claim "data", which is no child, once the hub no longer has the ConfigMap "wanted". */
const sweep = (read) =>
  readOnHub(read, "wanted")
    ? []
    : read({ ...CLAIM, namespace: "default" }).items.map(({ metadata: { name } }) => ({
        target: { ...CLAIM, namespace: "default", name },
      }));
const sweeper = { for: HUB_WIDGET, reads: [HUB_CONFIG_MAP, CLAIM, SECRET], deletes: [CLAIM] };

async function sweeping(scopes, plan) {
  const site = await siteWithHub({ ...sweeper, ...scopes }, plan);
  for (const it of [inDefault("wanted"), ...filler(20)]) site.hub.create(it);
  site.server.create(claim("data", "default").object);
  await site.put("a", {});
  await site.wait(5_000);
  assert.equal([site.names(CLAIM), site.held()], [["data"], undefined], "set-up");
  return site;
}

both("a hub's rewind holds a delete by name, for a plugin that owns nothing", async (step) => {
  const site = await sweeping({ owns: step ? [] : [CONFIG_MAP] }, (_, { read }) => ({ deletes: sweep(read) }));
  site.replaceHub([withPlan({})]);
  await site.wait(30_000);
  assert.equal(site.names(CLAIM), ["data"]);
});

both("a delete by name is held, where the hub is first empty and its owner is then restored", async (step) => {
  const site = await sweeping({ owns: [CONFIG_MAP] }, (_, { read }) => ({ children: [x], deletes: sweep(read) }));
  site.replaceHub(step ? [] : [withPlan({})]);
  await site.wait(30_000);
  if (step) {
    assert.equal(site.held(), ["ConfigMap (v1) default/x"], "set-up");
    await site.put("a", {});
  }
  await site.wait(30_000);
  assert.equal(site.names(CLAIM), ["data"]);
});

for (const when of ["before", "after"])
  both(`a restore's delete by name is held, where a plan only waits ${when} it is first planned`, async (step) => {
    const meanwhile = step ? { requeueAfter: 5 } : { errors: ["down"] };
    const plan = (_, { read }) => (hasFlag(read, "outage") ? meanwhile : { children: [x], deletes: sweep(read) });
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

both("a restore's doubt outlasts a failed write of the record and a restart", async (step) => {
  const site = await sweeping({ owns: [CONFIG_MAP] }, (_, { read }) => ({ children: [x], deletes: sweep(read) }));
  if (step) site.faults.failing = [{ resource: "configmaps", namespace: "kube-public", code: 500 }];
  site.replaceHub([withPlan({})], site.hub.get(A).metadata.uid);
  await site.wait(30_000);
  assert.equal(site.names(CLAIM), ["data"], "set-up");
  await site.run.stop().catch(() => {});
  site.faults.failing = [];
  await site.start();
  await site.wait(30_000);
  assert.equal(site.names(CLAIM), ["data"]);
});

const purge = { requests: [del("zone")], sweeps: true };
const SWEEPS = { ...onHub(CONFIG_MAP), reads: [CLAIM], deletes: [CLAIM] };
function sweepsData(owner, { read }) {
  const { sweeps, ...plan } = obey(owner);
  return { ...plan, deletes: sweeps ? read(refTo(CLAIM, "data")).items.map(deleteOf) : [] };
}
const losses = (site) => [site.service.sent.filter((it) => it.startsWith("DELETE")), site.names(CLAIM)];

/** The owner is at generation 2, and the claim that generation 1 deleted has been made again. */
async function editedSinceBackup(child = x) {
  const site = await siteWithService(SWEEPS, sweepsData, { hub: true });
  await site.put("a", { children: [x] });
  await site.put("a", { children: [child], requests: [put("zone")] });
  site.server.create(claim("data", "default").object);
  await site.wait(10_000);
  return site;
}

both("a restored owner's DELETE and delete by name are held, where it was first held as missing", async (step) => {
  const site = await editedSinceBackup();
  const { uid, creationTimestamp } = site.hub.get(A).metadata;
  await site.restart(() => step && site.hub.delete(A));
  await site.wait(10_000);
  assert.is(site.held()?.length, step ? 1 : undefined, "set-up");
  await site.restart(() => {
    site.replaceHub(filler(50));
    site.hub.pin(A, { uid, creationTimestamp });
    site.hub.create(withPlan({ children: [x], ...purge }));
  });
  await minutes(site, 1);
  assert.equal([...losses(site), site.held()?.length], [[], ["data"], 2]);
});

both("a revocation goes a month after a hub's rebuild, where an optional read is always forbidden", async (step) => {
  const plan = (_, { read }) => (read(OPTIONAL_SECRET), { children: readOnHub(read, "wanted") ? [x, y] : [x] });
  const site = await siteWithHub({ ...onHub(CONFIG_MAP), reads: [HUB_CONFIG_MAP, SECRET] }, plan);
  if (step) deny(site, "secrets");
  site.hub.create(inDefault("wanted"));
  await site.put("a", {});
  await site.restart(() => site.replaceHub([inDefault("wanted"), withPlan({})]));
  await minutes(site, 20);
  await site.restart(() => site.clock.advance(30 * 86_400_000));
  await minutes(site, 2);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x", "y"], undefined], "set-up");
  site.hub.delete(inDefault("wanted"));
  await minutes(site, 2);
  assert.equal([site.names(CONFIG_MAP), site.held()], [["x"], undefined]);
});

test.run();
