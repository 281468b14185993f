// A deleted owner's Namespace is spared for what must stay in it, and its finalizer still comes off.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { generated, HUB_WIDGET, isEnding, ns, onHub, team, withPlan, x } from "../objects.js";
import {
  A,
  claim,
  CLAIM,
  cm,
  CONFIG_MAP,
  NAMESPACE,
  obey,
  RELEASED,
  SECRET,
  secret,
  siteOf,
  stopAll,
  TENANT,
  WARNS,
  WIDGET,
  withControl,
} from "../site.js";
import { collectGarbage, emptyHub, isGoing, minutes, siteWithHub } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);
const owns = [NAMESPACE, CLAIM, CONFIG_MAP, SECRET];

for (const kind of [WIDGET, TENANT])
  test(`a deleted ${kind.kind}'s Namespace is spared for the claim in it`, async () => {
    const site = await siteOf({ for: kind, owns }, obey);
    await site.put("a", { children: [team, claim("data", "team")] }, kind);
    assert.equal(site.names(CLAIM), ["data"], "set-up");
    site.server.delete({ ...kind, namespace: kind === WIDGET ? "default" : undefined, name: "a" });
    await site.wait(1000);
    assert.equal(site.names(CLAIM), ["data"]);
  });

test("a Namespace loses its owner reference when a claim comes into it", async () => {
  const site = await siteOf({ for: TENANT, owns }, obey);
  await site.put("a", { children: [team] }, TENANT);
  assert.is(site.server.get(team.object).metadata.ownerReferences.length, 1);
  await site.put("a", { children: [team, claim("data", "team")] }, TENANT);
  site.server.delete({ ...TENANT, name: "a" });
  await site.wait(1000);
  assert.equal(site.names(CLAIM), ["data"]);
});

test("a claim outlasts a Tenant whose edit dropped the Namespace as it added the claim", async () => {
  const site = await siteOf({ for: TENANT, owns }, obey);
  await site.put("a", { children: [team] }, TENANT);
  await site.put("a", { children: [claim("data", "team")] }, TENANT);
  assert.equal(site.names(CLAIM), ["data"], "set-up");
  site.server.delete({ ...TENANT, name: "a" });
  await site.wait(1000);
  assert.equal(site.names(CLAIM), ["data"]);
});

test("a Namespace goes where its released claim was adopted again, to be deleted", async () => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM] }, obey);
  await site.put("t", { children: [team, claim("data", "team")] }, TENANT);
  await site.put("t", { children: [team] }, TENANT);
  await site.put("t", { children: [team, { ...claim("data", "team"), adopt: true, onRemoval: "delete" }] }, TENANT);
  assert.equal(site.run.last("t").errors, [], "set-up");
  site.server.delete({ ...TENANT, name: "t" });
  await site.wait(60_000);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [[], []]);
});

const withClaim = { children: [team, claim("data", "team")] };
const left = (site) => [site.names(NAMESPACE), site.names(CLAIM)];

for (const finalizer of [undefined, "example.com/tidy"])
  test(`a hub owner's Namespace is spared for its claim, with the finalizer ${finalizer}`, async () => {
    const site = await siteWithHub({ ...onHub(NAMESPACE, CLAIM, CONFIG_MAP, SECRET), finalizer }, obey);
    await site.put("a", withClaim);
    assert.equal(left(site), [["team"], ["data"]], "set-up");
    site.hub.delete(A);
    await site.wait(5_000);
    assert.equal([site.hub.list(WIDGET), left(site)], [[], [["team"], ["data"]]]);
  });

test("a Namespace is spared for a claim that the last plan of a deleted owner drops", async () => {
  const plan = ({ metadata }) => (metadata.deletionTimestamp ? { children: [team] } : withClaim);
  const site = await siteOf({ owns, finalizer: "example.com/tidy" }, plan);
  await site.put("a", {});
  assert.equal(left(site), [["team"], ["data"]], "set-up");
  site.server.delete(A);
  await site.wait(5_000);
  assert.equal([site.server.list(WIDGET), left(site)], [[], [["team"], ["data"]]]);
});

for (const [what, drop, annotations] of [
  ["an edit drops both", (site) => site.server.apply(withPlan({ children: [] })), [RELEASED]],
  ["the owner is deleted", (site) => site.server.delete(A), []],
])
  for (const fails of [false, true])
    test(`a Namespace is spared where ${what}, and its release ${fails ? "fails at first" : "succeeds"}`, async () => {
      const site = await siteOf({ owns }, obey);
      await site.put("a", withClaim);
      assert.equal(left(site), [["team"], ["data"]], "set-up");
      const send = site.faults.send.bind(site.faults);
      let failures = Number(fails);
      site.faults.send = async (request) =>
        request.method === "PATCH" && /namespaces\/team(\?|$)/.test(request.path) && failures-- > 0
          ? { status: 500, headers: {}, body: '{"kind":"Status","code":500,"message":"etcd timed out"}' }
          : send(request);
      drop(site);
      for (let i = 0; i < 5; i++) await site.wait(5_000);
      assert.equal(left(site), [["team"], ["data"]]);
      assert.equal(site.annotationsOf(team), annotations, "it is released in the end");
    });

test("a Tenant's claim outlasts it, where its last plan has errors and lists only the Namespace", async () => {
  const site = await siteOf({ for: TENANT, owns }, obey);
  await site.put("a", withClaim, TENANT);
  await site.put("a", { children: [team], errors: ["bad size"] }, TENANT);
  site.server.delete({ ...TENANT, name: "a" });
  await site.wait(1000);
  assert.equal(site.names(CLAIM), ["data"]);
});

both("a claim outlasts a cleanup that deletes its Namespace by name", async (step) => {
  const plan = ({ metadata }) =>
    metadata.deletionTimestamp
      ? { children: [], deletes: step ? [{ target: { ...NAMESPACE, name: "n" } }] : undefined }
      : { children: [ns("n"), claim("data", "n")] };
  const site = await siteOf({ owns: [NAMESPACE, CLAIM], finalizer: "example.com/f" }, plan);
  await site.put("a", {});
  assert.ok(site.has("data", CLAIM), "set-up");
  site.server.delete(A);
  await site.wait(30_000);
  assert.not.ok(site.server.get(A), "the finalizer hangs");
  assert.ok(site.has("data", CLAIM), "the claim was deleted");
});

for (const finalizer of [undefined, "example.com/cleanup"])
  both(
    `a deleted owner's Namespace is released for its orphaned claim, with ${finalizer ? "a" : "no"} finalizer`,
    async (narrowed) => {
      const site = await siteOf({ for: TENANT, finalizer, owns: [NAMESPACE, CLAIM] }, (it) =>
        it.metadata.deletionTimestamp ? { children: [] } : obey(it),
      );
      await site.put("t", { children: [team, claim("data", "team")] }, TENANT);
      await site.put("t", { children: [team] }, TENANT);
      const next = (it) => (it.metadata.deletionTimestamp ? { children: [] } : obey(it));
      assert.not(await site.upgrade(site.version(next, narrowed ? { owns: [NAMESPACE] } : {})), "set-up");
      await site.wait(60_000);
      site.server.delete({ ...TENANT, metadata: { name: "t" } });
      for (let turn = 0; turn < 3; turn++) await site.wait(5000).then(() => site.server.collectGarbage());
      assert.equal([site.names(TENANT), site.names(NAMESPACE), site.names(CLAIM)], [[], ["team"], ["data"]]);
    },
  );

both("a deleted owner's Namespace waits for a released claim whose kind has left `owns`", async (step) => {
  const site = await siteWithHub({ for: HUB_WIDGET, owns: [NAMESPACE, CLAIM] }, obey);
  await site.put("a", { children: [ns("n"), claim("data", "n")] });
  await site.put("a", { children: [ns("n")] });
  assert.not(await site.upgrade(site.version(obey, step ? { owns: [NAMESPACE] } : {})), "set-up");
  site.hub.delete(A);
  await site.wait(10_000);
  assert.not(isGoing(site, "n", NAMESPACE), "n was deleted");
});

for (const hasSpace of [false, true])
  test(`a delete that can never succeed does not hang the finalizer, ${hasSpace ? "in the owner's Namespace" : "elsewhere"}`, async () => {
    const last = { children: [], deletes: [{ target: { ...CONFIG_MAP, namespace: "team", name: "x" } }] };
    const site = await siteOf({ owns, finalizer: "example.com/tidy" }, (it) =>
      it.metadata.deletionTimestamp ? last : obey(it),
    );
    if (!hasSpace) site.server.create(team.object);
    await site.put("a", { children: hasSpace ? [team] : [] });
    site.server.create(cm("x", "team").object);
    await site.wait(1000);
    site.server.delete(A);
    for (let i = 0; i < 10; i++) await site.wait(120_000);
    assert.equal(site.names(WIDGET), []);
  });

test("an owner that lives in its own Namespace can end", async () => {
  const plan = ({ metadata }) => ({ children: metadata.deletionTimestamp ? [] : [{ ...team, adopt: true }] });
  const site = await siteOf({ owns, finalizer: "example.com/tidy" }, plan);
  site.server.create(team.object);
  const owner = { ...WIDGET, metadata: { namespace: "team", name: "a" }, spec: {} };
  site.server.create(owner);
  await site.wait(1000);
  assert.ok(site.server.get(team.object).metadata.annotations, "set-up");
  site.server.delete(owner);
  for (let i = 0; i < 10; i++) await site.wait(120_000);
  assert.equal(site.names(WIDGET), []);
});

for (const inside of [false, true])
  test(`a finalizer comes off where the cleanup deletes a non-child ${inside ? "in" : "outside"} a spared Namespace`, async () => {
    const target = { ...CONFIG_MAP, namespace: inside ? "team" : "default", name: "lock" };
    const plan = ({ metadata }) =>
      metadata.deletionTimestamp
        ? { children: [], deletes: [{ target }] }
        : { children: [team, claim("data", "team")] };
    const site = await siteOf(
      { for: TENANT, owns: [NAMESPACE, CLAIM], deletes: [CONFIG_MAP], finalizer: "example.com/tidy" },
      plan,
    );
    await site.put("a", {}, TENANT);
    site.server.create(cm("lock", target.namespace).object);
    target.uid = site.server.get(cm("lock", target.namespace).object).metadata.uid;
    site.server.delete({ ...TENANT, name: "a" });
    await site.wait(3_600_000);
    assert.equal(site.names(CONFIG_MAP), [], "set-up");
    assert.equal(site.names(TENANT), []);
  });

test("a finalizer comes off while what its cleanup deleted in a spared Namespace is still terminating", async () => {
  const busy = { ...CONFIG_MAP, namespace: "team", name: "busy" };
  const plan = (object, { read }) =>
    object.metadata.deletionTimestamp
      ? { children: [], deletes: read(busy).items.map(() => ({ target: busy })) }
      : obey(object);
  const scopes = { owns: [NAMESPACE, CLAIM], reads: [CONFIG_MAP], deletes: [CONFIG_MAP], finalizer: "example.com/f" };
  const site = await siteOf(scopes, plan);
  await site.put("a", { children: [team, claim("data", "team")] });
  site.server.create({
    ...CONFIG_MAP,
    metadata: { namespace: "team", name: "busy", finalizers: ["example.com/busy"] },
  });
  site.server.delete(A);
  await site.wait(60_000);
  assert.equal([site.names(WIDGET), site.names(CLAIM)], [[], ["data"]]);
});

for (const cleanup of ["drops all", "lists all", "warns"])
  both(
    `a finalizer comes off with a Namespace, a claim and a generated Secret, where the cleanup ${cleanup}`,
    async (step) => {
      const ending = { "drops all": { children: [] }, warns: WARNS }[cleanup];
      const scopes = { for: HUB_WIDGET, finalizer: "example.com/f", owns: [CONFIG_MAP, SECRET, NAMESPACE, CLAIM] };
      const site = await siteWithHub(scopes, (it) => (it.metadata.deletionTimestamp && ending) || obey(it));
      const kept = [ns("n"), claim("data", "n")];
      await site.put("a", { children: [...kept, cm("y", "n"), { ...secret("s", "n"), createOnly: true }] });
      if (step) site.replaceHub([withPlan({ children: kept })]);
      await site.wait(30_000);
      site.hub.delete(A);
      await site.wait(60_000);
      assert.equal([site.hub.get(A), site.has("data", CLAIM), site.has("y")], [undefined, true, step]);
    },
  );

test("a restored owner's finalizer comes off, where its claim is in the earlier owner's Namespace", async () => {
  const site = await siteWithHub(
    { ...onHub(NAMESPACE, CLAIM, CONFIG_MAP, SECRET), finalizer: "example.com/tidy" },
    obey,
  );
  await site.put("a", withClaim);
  await site.run.stop();
  site.hub = emptyHub(site);
  const spec = { plan: JSON.stringify({ children: [claim("data", "team")] }) };
  site.hub.create({ ...WIDGET, metadata: { namespace: "default", name: "a" }, spec });
  await site.start();
  site.hub.delete(A);
  await site.wait(120_000);
  assert.equal([site.hub.list(WIDGET), left(site)], [[], [["team"], ["data"]]]);
});

const finalizer = "example.com/p";

both("a Namespace is spared for a removed plugin's claim, where its owner has a finalizer", async (ends) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE], finalizer }, (it) =>
    isEnding(it) ? { children: [] } : obey(it),
  );
  await site.put("t", { children: [ns("team", { onRemoval: "orphan" })] }, TENANT);
  site.run.install({ name: "q", for: WIDGET, owns: [CLAIM] }, obey);
  await site.put("a", { children: [claim("data", "team")] });
  await site.restart();
  await site.put("t", { children: [ns("team")] }, TENANT);
  if (ends) site.server.delete({ ...TENANT, metadata: { name: "t" } });
  else await site.put("t", { children: [] }, TENANT);
  await collectGarbage(site);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
});

both("a Namespace waits for a released claim that no cache has, where the cleanup patches that", async (patches) => {
  const target = { ...CLAIM, namespace: "team", name: "data" };
  const cleanup = () => ({
    children: [],
    patches: patches
      ? [{ target: { ...target, uid }, type: "merge", body: { metadata: { labels: { kept: "yes" } } } }]
      : [],
  });
  const site = await siteOf({ owns: [NAMESPACE], patches: [CLAIM], finalizer }, (it) =>
    isEnding(it) ? cleanup() : obey(it),
  );
  await site.put("a", { children: [ns("team")] });
  const { object } = claim("data", "team");
  const { uid } = site.server.create({
    ...object,
    metadata: { ...object.metadata, annotations: { "reconcilium.dev/released": "q" } },
  }).metadata;
  site.server.delete(A);
  await collectGarbage(site);
  assert.equal(
    [site.names(WIDGET), site.names(NAMESPACE), site.names(CLAIM)],
    [[], ["team"], ["data"]],
    JSON.stringify(site.run.traces.map((it) => it.message)),
  );
});

const CRD = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

for (const finalizer of [undefined, "example.com/tidy"])
  both(
    `a Namespace is spared for its claim, where the plan gives it a plain owner reference, finalizer ${finalizer}`,
    async (gives) => {
      const plan = ({ metadata: { name, uid } }) => ({
        children: [
          {
            object: {
              ...NAMESPACE,
              metadata: { name: "team", ...(gives && { ownerReferences: [{ ...TENANT, name, uid }] }) },
            },
            onRemoval: "delete",
          },
          claim("data", "team"),
        ],
      });
      const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM], finalizer }, plan);
      await site.put("a", {}, TENANT);
      await site.wait(60_000);
      assert.equal(site.names(CLAIM), ["data"], "set-up");
      site.server.delete({ ...TENANT, name: "a" });
      await site.wait(60_000);
      assert.equal([site.names(TENANT), site.names(CLAIM)], [[], ["data"]]);
    },
  );

both("a finalizer comes off where a dropped CRD's old version cannot be converted", async (broken) => {
  const schema = { openAPIV3Schema: { type: "object" } };
  const crd = {
    ...CRD,
    metadata: { name: "things.addon.example.com" },
    spec: {
      group: "addon.example.com",
      scope: "Namespaced",
      names: { kind: "Thing", plural: "things" },
      versions: [
        { name: "v1alpha1", served: true, storage: false, schema },
        { name: "v1", served: true, storage: true, schema },
      ],
    },
  };
  const plan = ({ metadata }) => ({
    children: metadata.deletionTimestamp ? [] : [{ object: crd, onRemoval: "delete" }],
  });
  const site = await siteOf({ owns: [CRD], finalizer: "example.com/tidy" }, plan);
  await site.put("a", {});
  await site.wait(60_000);
  assert.ok(site.has(crd.metadata.name, CRD), "set-up");
  if (broken) site.failGet = /\/v1alpha1\/things/;
  site.server.delete(A);
  await site.wait(3_600_000);
  assert.equal([site.names(WIDGET), site.has(crd.metadata.name, CRD)], [[], false]);
});

both("a Tenant's finalizer keeps the collector from a Namespace that the gate found must stay", async (referenced) => {
  const kind = referenced ? TENANT : WIDGET;
  const plan = ({ metadata }) => ({
    children: metadata.deletionTimestamp ? [] : [team],
  });
  const site = await siteOf({ for: kind, owns: [NAMESPACE], finalizer: "example.com/tidy" }, plan);
  await site.put("a", {}, kind);
  const { object } = claim("data", "team");
  site.server.create({
    ...object,
    metadata: { ...object.metadata, annotations: { "reconcilium.dev/released": "q" } },
  });
  await site.wait(60_000);
  site.server.delete(referenced ? { ...TENANT, name: "a" } : A);
  await site.wait(60_000);
  assert.equal([site.names(kind), site.names(CLAIM)], [[], ["data"]]);
});

const T = { ...TENANT, metadata: { name: "t" } };
const unmark = (site, { object }) => {
  const keys = Object.keys(site.server.get(object).metadata.annotations).filter((it) => it.startsWith("owner."));
  site.server.patch(object, { metadata: { annotations: Object.fromEntries(keys.map((it) => [it, null])) } });
};

for (const end of ["deleted", "edited"])
  both(`an unmarked claim outlasts its Namespace's Tenant, which is ${end}`, async (step) => {
    const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM, CONFIG_MAP] }, obey);
    const data = claim("data", "team");
    await site.put("t", { children: [team, data, x] }, TENANT);
    site.server.patch(T, { spec: { plan: "{" } });
    await site.wait(5_000);
    if (step) unmark(site, data);
    await site.wait(5_000);
    if (end === "deleted") site.server.delete(T);
    else await site.put("t", { children: [x] }, TENANT);
    await site.wait(60_000);
    await collectGarbage(site);
    assert.equal([isGoing(site, "team", NAMESPACE), site.names(CLAIM)], [false, ["data"]]);
  });

both("a waiting Namespace is spared for a kept Secret that loses its mark", async (step) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, SECRET, CONFIG_MAP] }, obey);
  const s = generated("s", "team");
  await site.put("t", { children: [team, s, x] }, TENANT);
  await site.put("t", { children: [x] }, TENANT);
  if (step) unmark(site, s);
  await minutes(site, 5);
  const before = isGoing(site, "team", NAMESPACE);
  await site.restart();
  await minutes(site, 1);
  assert.equal([before, isGoing(site, "team", NAMESPACE)], [false, false]);
});

both("the finalizer comes off, once the mark is taken off a child that cannot be deleted", async (inside) => {
  const plan = (it) => (isEnding(it) ? { children: [] } : obey(it));
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP], finalizer: "example.com/tidy" }, plan);
  const child = cm("x", inside ? "team" : "default");
  await site.put("t", { children: [team, child] }, TENANT);
  site.faults.failing = [{ verb: "delete", name: "x", code: 403 }];
  site.server.delete(T);
  await minutes(site, 1);
  assert.ok(site.has("t", TENANT), "set-up");
  unmark(site, child);
  site.faults.failing = [];
  await minutes(site, 30);
  await collectGarbage(site);
  const last = site.run.last("t");
  assert.equal(site.names(TENANT), [], `${last.message} ${last.errors}`);
});

for (const drops of [false, true])
  both(
    `a Namespace stays for a released claim, where the cleanup deletes it by name${drops ? " and drops it" : ""}`,
    async (byName) => {
      const cleanup = byName
        ? { ...(drops && { children: [] }), deletes: [{ target: { ...NAMESPACE, name: "team" } }] }
        : { children: [] };
      const site = await siteOf({ for: TENANT, owns: [NAMESPACE], finalizer }, (it) =>
        isEnding(it) ? cleanup : obey(it),
      );
      await site.put("t", { children: [team] }, TENANT);
      const { object } = claim("data", "team");
      site.server.create({ ...object, metadata: { ...object.metadata, annotations: { [RELEASED]: "q" } } });
      site.server.delete(T);
      await site.wait(5000);
      await collectGarbage(site);
      assert.equal([site.names(TENANT), isGoing(site, "team", NAMESPACE), site.names(CLAIM)], [[], false, ["data"]]);
    },
  );

for (const [how, cleanup] of Object.entries({ lists: { children: [team] }, "says nothing of": {} }))
  both(`a Namespace stays for a released claim, where the cleanup ${how} it`, async (step) => {
    const site = await siteOf({ for: TENANT, owns: [NAMESPACE], finalizer }, (it) =>
      isEnding(it) ? (step ? cleanup : { children: [] }) : obey(it),
    );
    await site.put("t", { children: [team] }, TENANT);
    const { object } = claim("data", "team");
    site.server.create({ ...object, metadata: { ...object.metadata, annotations: { [RELEASED]: "q" } } });
    site.server.delete(T);
    await site.wait(5000);
    await collectGarbage(site);
    assert.equal([site.names(TENANT), site.names(CLAIM)], [[], ["data"]]);
  });

both("a child without its reference outlasts its Namespace's Tenant, whose cleanup still lists both", async (lists) => {
  const plan = (it) => (isEnding(it) && !lists ? { children: [] } : obey(it));
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM, CONFIG_MAP], finalizer }, plan);
  const data = { ...claim("data", "team"), onRemoval: "delete" };
  await site.put("t", { children: [team, data, cm("x", "team")] }, TENANT);
  await site.restart(() => {
    site.server.patch(data.object, { metadata: { ownerReferences: null } });
    site.server.delete({ ...TENANT, metadata: { name: "t" } });
  });
  const onClaim = site.run.writes().flatMap(({ action, target }) => (target.name === "data" ? action : []));
  assert.equal(onClaim, ["release"], "set-up");
  await collectGarbage(site);
  assert.equal([site.names(TENANT), isGoing(site, "team", NAMESPACE), site.names(CLAIM)], [[], false, ["data"]]);
});

both("a Namespace whose delete by name is refused is not left to be collected with a released claim", async (names) => {
  const deletes = [{ target: { ...NAMESPACE, name: "team", resourceVersion: "1" } }];
  const plan = (it) => (names && it.metadata.deletionTimestamp ? { deletes } : { children: [team] });
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE], finalizer: "example.com/p" }, plan);
  await site.put("t", {}, TENANT);
  const { object } = claim("data", "team");
  site.server.create({
    ...object,
    metadata: { ...object.metadata, annotations: { "reconcilium.dev/released": "db" } },
  });
  deletes[0].target.uid = site.server.get(team.object).metadata.uid;
  site.server.delete({ ...TENANT, metadata: { name: "t" } });
  await collectGarbage(site);
  assert.equal([site.names(TENANT), site.names(CLAIM)], [[], ["data"]]);
});

test.run();
