// A Namespace or CRD that a plan drops or deletes by name waits for what must stay in it.
import { test } from "uvu";
import * as assert from "uvu/assert";
import { pass } from "../../../support/time.js";
import { generated, ns, team, x } from "../objects.js";
import {
  A,
  CLAIM,
  claim,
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
  WIDGET,
  withControl,
} from "../site.js";
import { collectGarbage, deletesBy, deny, isGoing } from "../steps.js";

test.after.each(stopAll);

const both = withControl(test);
const owns = [NAMESPACE, CLAIM, CONFIG_MAP, SECRET];

test("a Namespace is spared for a restored claim that no plan lists", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [team, claim("data", "team")] });
  const { metadata, spec } = site.server.get(claim("data", "team").object);
  const { name, namespace, annotations } = metadata;
  await site.put("a", { children: [team] });
  site.server.delete(claim("data", "team").object);
  await site.wait(10_000);
  site.server.create({ ...CLAIM, metadata: { name, namespace, annotations }, spec });
  await site.wait(10_000);
  await site.put("a", { children: [] });
  assert.equal(site.names(CLAIM), ["data"]);
});

test("a Namespace takes along the other owners' children that a plan can bring back, and those of its own objects", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [team] });
  await site.put("b", { children: [cm("x", "team")] });
  const spec = { plan: JSON.stringify({ children: [{ ...secret("data", "team"), generate: { word: {} } }] }) };
  site.server.create({ ...WIDGET, metadata: { namespace: "team", name: "inner" }, spec });
  await site.wait(1000);
  assert.equal([site.names(CONFIG_MAP), site.names(SECRET)], [["x"], ["data"]], "set-up");
  await site.put("a", { children: [] });
  assert.equal(site.names(NAMESPACE), []);
});

for (const ends of [false, true])
  test(`a Namespace waits while the claims cannot be listed, where its owner ${ends ? "ends" : "drops it"}`, async () => {
    const site = await siteOf({ owns }, obey);
    await site.put("a", { children: [team, claim("data", "team")] });
    await site.run.stop();
    deny(site, "persistentvolumeclaims");
    const a = A;
    if (ends) site.server.delete(a);
    else site.server.patch(a, { spec: { plan: JSON.stringify({ children: [] }) } });
    await site.start();
    await site.wait(10_000);
    assert.equal(site.names(CLAIM), ["data"]);
    site.faults.denied = [];
    await site.wait(60_000);
    assert.equal([site.names(CLAIM), site.annotationsOf(team)], [["data"], ends ? [] : [RELEASED]]);
  });

test("a Namespace goes once the claim that was released in it has gone", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [team, claim("data", "team")] });
  await site.put("a", { children: [team] });
  assert.equal(site.annotationsOf(claim("data", "team")), [RELEASED]);
  site.server.delete(claim("data", "team").object);
  await site.put("a", { children: [] });
  assert.equal(site.names(NAMESPACE), []);
});

const spaceWith = (onRemoval) => ({ ...team, onRemoval });

for (const when of ["before", "with", "after"])
  test(`a Namespace is spared for a released claim, where it got onRemoval: delete ${when} the release`, async () => {
    const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM] }, obey);
    await site.put(
      "t",
      { children: [spaceWith(when === "before" ? "delete" : undefined), claim("data", "team")] },
      TENANT,
    );
    await site.put("t", { children: [spaceWith(when === "after" ? undefined : "delete")] }, TENANT);
    await site.put("t", { children: [team] }, TENANT);
    assert.equal(site.names(CLAIM), ["data"], "set-up");
    await site.put("t", { children: [] }, TENANT);
    await site.wait(60_000);
    assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
  });

const deletesClaim = [{ target: { ...CLAIM, namespace: "team", name: "data" } }];

test("a Namespace goes once the claim in it has been deleted by name", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [team, claim("data", "team")] });
  await site.put("a", { children: [], deletes: deletesClaim });
  await site.wait(1000);
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [[], []]);
});

test("a dropped Namespace is released after a living owner's delete by uid in it", async () => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CLAIM], deletes: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [team, claim("data", "team")] }, TENANT);
  site.server.create(cm("lock", "team").object);
  const { uid } = site.server.get(cm("lock", "team").object).metadata;
  await site.put(
    "a",
    { children: [], deletes: [{ target: { ...CONFIG_MAP, namespace: "team", name: "lock", uid } }] },
    TENANT,
  );
  await site.wait(3_600_000);
  assert.equal(site.names(CONFIG_MAP), [], "set-up");
  assert.equal(site.annotationsOf(team), [RELEASED]);
});

test("a claim outlasts a refused typing error in its Namespace's name", async () => {
  const site = await siteOf({ owns: [NAMESPACE, CLAIM] }, obey);
  const plan = (name) => ({
    children: [
      { ...team, object: { ...NAMESPACE, metadata: { name } } },
      { ...claim("data", name), onRemoval: "delete" },
    ],
  });
  await site.put("a", plan("team"));
  await site.put("a", plan("Team_"));
  assert.equal([site.names(NAMESPACE), site.names(CLAIM)], [["team"], ["data"]]);
});

test("a Namespace that `deletes` names waits while the plan lists a child in it", async () => {
  const site = await siteOf({ owns }, obey);
  await site.put("a", { children: [team, { ...secret("data", "team"), generate: { word: {} } }] });
  await site.put("a", {
    children: [{ ...secret("data", "team"), generate: { word: {} } }],
    deletes: [{ target: { ...NAMESPACE, name: "team" } }],
  });
  await site.wait(5_000);
  assert.equal([site.names(NAMESPACE), site.names(SECRET)], [["team"], ["data"]]);
});

both("a generated Secret outlasts a delete of its Namespace by name", async (step) => {
  const site = await siteOf({ owns: [NAMESPACE, SECRET, CONFIG_MAP] }, obey);
  await site.put("a", { children: [x, ns("n"), generated("password", "n")] });
  assert.ok(site.has("password", SECRET), "set-up");
  await site.put("a", { children: [x], deletes: step ? [{ target: { ...NAMESPACE, name: "n" } }] : undefined });
  await site.wait(10_000);
  assert.ok(site.has("password", SECRET), "the Secret was deleted");
});

test("a Namespace goes where the plan names the claim and the generated Secret in it too, and says why until then", async () => {
  const site = await siteOf({ owns: [NAMESPACE, SECRET, CLAIM] }, obey);
  const children = [ns("n"), claim("data", "n"), generated("password", "n")];
  await site.put("a", { children });
  await site.put("a", { deletes: [{ target: { ...NAMESPACE, name: "n" } }] });
  assert.match(site.run.last("a").events[0].message, /the plan deletes Namespace .* it holds PersistentVolumeClaim/);
  const deletes = children.map(({ object: { apiVersion, kind, metadata } }) => ({
    target: { apiVersion, kind, ...metadata },
  }));
  await site.put("a", { children: [], deletes });
  await site.wait(10_000);
  assert.equal(site.names(NAMESPACE), []);
});

both("a Namespace named in `deletes` waits for the generated Secret in it", async (silent) => {
  const site = await siteOf({ for: TENANT, owns: [SECRET, NAMESPACE] }, obey);
  await site.put("t", { children: [team, generated("s", "team")] }, TENANT);
  const deletes = [{ target: { ...NAMESPACE, name: "team" } }];
  await site.put("t", silent ? { deletes } : { children: [], deletes }, TENANT);
  site.server.collectGarbage();
  assert.ok(site.has("s", SECRET), "the Secret was deleted");
});

both("a Namespace that `deletes` names waits for a generated Secret, beside a nameless child", async (step) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP, SECRET] }, obey);
  await site.put("a", { children: [ns("n"), generated("s", "n")] }, TENANT);
  const deletes = [{ target: { ...NAMESPACE, name: "n" } }];
  await site.put("a", { children: [cm(step ? "" : "x", "default")], deletes }, TENANT);
  assert.not(isGoing(site, "n", NAMESPACE), "n was deleted");
});

both("a Namespace waits for a generated Secret whose kind has left `owns`", async (step) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE, CONFIG_MAP, SECRET] }, obey);
  await site.put("a", { children: [ns("n"), x, generated("s", "n")] }, TENANT);
  await site.put("a", { children: [ns("n"), x] }, TENANT);
  assert.ok(site.has("s", SECRET), "set-up");
  assert.not(await site.upgrade(site.version(obey, step ? { owns: [NAMESPACE, CONFIG_MAP] } : {})), "set-up");
  await site.put("a", { children: [x] }, TENANT);
  assert.not(isGoing(site, "n", NAMESPACE), "n was deleted");
});

test("a Namespace goes where the host may list neither claims nor Secrets, and waits while such a list fails", async () => {
  const site = await siteOf({ owns: [NAMESPACE] }, obey);
  await site.put("a", { children: [ns("n")] });
  site.failGet = /secrets/;
  site.server.apply({ ...A, spec: { plan: '{"children":[]}' } });
  await site.wait(30_000);
  assert.not(isGoing(site, "n", NAMESPACE));
  site.failGet = undefined;
  site.faults.denied = [{ resource: "secrets" }, { resource: "persistentvolumeclaims" }];
  await site.wait(600_000);
  assert.ok(isGoing(site, "n", NAMESPACE));
});

for (const last of ["drops it", "is deleted"])
  both(`a Namespace waits for what a plan still names in it, where its other owner ${last}`, async (shared) => {
    const site = await siteOf({ owns: [NAMESPACE, CONFIG_MAP] }, obey);
    await site.put("a", { children: [ns("team", { shared: true }), cm("data", "team")] });
    await site.put("b", { children: shared ? [ns("team", { shared: true })] : [] });
    await site.put("a", { children: [cm("data", "team")] });
    if (last === "drops it") await site.put("b", { children: [] });
    else site.server.delete({ ...WIDGET, metadata: { namespace: "default", name: "b" } });
    await site.wait(5000);
    assert.equal([site.names(NAMESPACE), site.names(CONFIG_MAP), deletesBy(site.run)], [["team"], ["data"], []]);
  });

both("a Namespace waits for an object in it that the plan still patches", async (patches) => {
  const site = await siteOf({ owns: [NAMESPACE, CONFIG_MAP], patches: [CONFIG_MAP], reads: [CONFIG_MAP] }, obey);
  await site.put("a", { children: [team] });
  const { uid } = site.server.create(cm("theirs", "team").object).metadata;
  const target = { ...CONFIG_MAP, namespace: "team", name: "theirs", uid };
  const patch = { target, type: "merge", body: { data: { b: "2" } } };
  await site.put("a", patches ? { children: [], patches: [patch] } : { children: [cm("ours", "team")] });
  assert.equal(site.names(NAMESPACE), ["team"]);
});

both(
  "a dropped Namespace waits, where it holds the owner of children that the plan still names",
  async (holdsOwner) => {
    const site = await siteOf({ owns: [NAMESPACE, SECRET] }, obey);
    for (const name of ["team", "other"]) site.server.create({ ...NAMESPACE, metadata: { name } });
    const namespace = { object: { ...NAMESPACE, metadata: { name: "team" } }, onRemoval: "delete", adopt: true };
    const password = { ...secret("password"), generate: { p: {} } };
    for (const children of [[namespace, password], [password]]) {
      const metadata = { namespace: holdsOwner ? "team" : "other", name: "a" };
      site.server.apply({ ...WIDGET, metadata, spec: { plan: JSON.stringify({ children }) } });
      await site.wait(5000);
    }
    site.server.collectGarbage();
    await site.wait(5000);
    assert.ok(site.has("password", SECRET));
  },
);

const CRD = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };
const crd = (scope) => {
  const versions = [{ name: "v1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }];
  const spec = { group: "example.org", scope, names: { kind: "App", plural: "apps" }, versions };
  return { object: { ...CRD, metadata: { name: "apps.example.org" }, spec }, onRemoval: "delete", recreate: true };
};

test("`recreate` deletes no CRD", async () => {
  const site = await siteOf({ owns: [CRD] }, obey);
  await site.put("a", { children: [crd("Namespaced")] });
  await site.put("a", { children: [crd("Cluster")] });
  assert.not(site.run.writes().some(({ action }) => action === "delete"));
  assert.match(JSON.stringify(site.run.last("a").errors), "would delete all that is in it");
});

test("a CRD waits for a released object of its kind that no running plugin watches", async () => {
  const site = await siteOf({ owns: [CRD] }, obey);
  await site.put("a", { children: [crd("Namespaced")] });
  await site.wait(5000);
  const metadata = { namespace: "default", name: "shop", annotations: { [RELEASED]: "q/0" } };
  site.server.create({ apiVersion: "example.org/v1", kind: "App", metadata });
  await site.put("a", { children: [] });
  assert.match(JSON.stringify(site.run.last("a").errors), "default/shop, which must stay");
});

both("a restored Namespace gets no owner reference while it holds a claim that must stay", async (wasReferenced) => {
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE] }, obey);
  await site.put("t", { children: [wasReferenced ? team : { ...team, onRemoval: "orphan" }] }, TENANT);
  const { annotations } = site.server.get(team.object).metadata;
  const tenant = { ...TENANT, metadata: { name: "t" } };
  await site.restart(async () => {
    site.server.delete(tenant);
    if (site.has("team", NAMESPACE)) site.server.delete(team.object);
    await pass(site.clock, 60_000);
    site.server.create({ ...NAMESPACE, metadata: { name: "team", annotations } });
    const { object } = claim("data", "team");
    site.server.create({
      ...object,
      metadata: { ...object.metadata, annotations: { "reconcilium.dev/released": "db" } },
    });
    site.server.create({ ...tenant, spec: { plan: JSON.stringify({ children: [team] }) } });
  });
  await site.wait(5000);
  site.server.delete(tenant);
  await collectGarbage(site);
  assert.equal(site.names(CLAIM), ["data"]);
});

both("a restored Namespace that is only kept gets no owner reference while it holds a released claim", async (keep) => {
  const T = { ...TENANT, metadata: { name: "t" } };
  const site = await siteOf({ for: TENANT, owns: [NAMESPACE] }, obey);
  await site.put("t", { children: [team] }, TENANT);
  const { annotations } = site.server.get(team.object).metadata;
  await site.restart(async () => {
    site.server.delete(T);
    site.server.collectGarbage();
    await pass(site.clock, 60_000);
    site.server.create({ ...NAMESPACE, metadata: { name: "team", annotations } });
    const { object } = claim("data", "team");
    site.server.create({ ...object, metadata: { ...object.metadata, annotations: { [RELEASED]: "db" } } });
    const first = keep ? { object: team.object, keep } : team;
    site.server.create({ ...T, spec: { plan: JSON.stringify({ children: [first] }) } });
  });
  await site.put("t", { children: [team] }, TENANT);
  site.server.delete(T);
  await collectGarbage(site);
  assert.equal(site.names(CLAIM), ["data"]);
});

/** A site whose connection "hub" leads to the host's own cluster. */
async function siteThatIsItsHub(scopes, reconcile) {
  const site = await siteOf(scopes, reconcile, { hub: true, identifiesHub: true });
  await site.restart(() => void (site.hub = site.server));
  return site;
}

const viaHub = (it) => ({ ...it, cluster: "hub" });

both("a Namespace waits for a claim that the plan lists through a second connection", async (isAlias) => {
  const data = isAlias ? viaHub(claim("data", "team")) : claim("data", "team");
  const site = await siteThatIsItsHub({ owns: [NAMESPACE, isAlias ? viaHub(CLAIM) : CLAIM] }, obey);
  await site.put("a", { children: [team, data] });
  await site.wait(30_000);
  assert.equal(site.names(CLAIM), ["data"], "set-up");
  const { uid } = site.server.get(data.object).metadata;
  await site.put("a", { children: [data] });
  await collectGarbage(site);
  assert.is(site.server.get(data.object)?.metadata.uid, uid);
});

test.run();
