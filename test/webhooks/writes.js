// Which writes a hook judges.
import * as assert from "uvu/assert";
import { standInCrd } from "../support/cluster.js";
import { until } from "../support/until.js";
import { CONFIG_MAP, hook, withHooks } from "./definitions.js";
import { cluster, grant, HOST_NAMESPACE, refusalOf, registrations, twoVersionCrd } from "./setup.js";
import { becomes, configMap, hostSuite, install, namespace, run, SECRET, start, stop } from "./one-host.js";

export const test = hostSuite("writes");

const DEPLOYMENT = { apiVersion: "apps/v1", kind: "Deployment" };
const POD = { apiVersion: "v1", kind: "Pod" };
const ALLOWED = "it was allowed";
const containers = [{ name: "app", image: "app" }];

function deployment(name, labels) {
  const template = { metadata: { labels: { name } }, spec: { containers } };
  const spec = { replicas: 1, selector: { matchLabels: { name } }, template };
  return { ...DEPLOYMENT, metadata: { namespace, name, labels }, spec };
}

const scale = (ref, replicas) => cluster.patch(ref, { spec: { replicas } }, { subresource: "scale" });

/** With no more than `rbac` prints for a mutating hook. */
async function accountFor(apiGroup, resource) {
  const serviceAccount = { namespace, name: namespace };
  await grant(serviceAccount, [{ apiGroups: [apiGroup], resources: [resource], verbs: ["get", "patch"] }]);
  return serviceAccount;
}

test("a write to `scale` is judged as an update of the whole object", async () => {
  await start();
  const hooks = [
    hook("awake", "mutate", DEPLOYMENT),
    hook("limit", "validate", { ...DEPLOYMENT, labelSelector: "limited" }),
  ];
  const serviceAccount = await accountFor("apps", "deployments");
  await install(withHooks("policy", hooks, { serviceAccount }), (object, { admission, oldObject }) => {
    const { replicas } = object.spec;
    if (admission === "awake") return { object: { ...object, spec: { ...object.spec, replicas: replicas || 2 } } };
    return replicas > 5 ? { deny: `${object.kind} from ${oldObject.spec.replicas} to ${replicas}` } : {};
  });
  const limited = await cluster.create(deployment("limited", { limited: "yes" }));
  assert.is((await scale(limited, 5)).spec.replicas, 5);
  assert.match(await refusalOf(scale(limited, 50)), /403 .*Deployment from 5 to 50/);
  assert.is((await scale(limited, 0)).spec.replicas, 2);
  assert.is((await scale(await cluster.create(deployment("free")), 50)).spec.replicas, 50);
});

test("so is a custom kind's, at its own path, and also where only another version can be scaled", async () => {
  await start();
  const crd = twoVersionCrd("Pool");
  crd.spec.versions[0].subresources = { scale: { specReplicasPath: ".spec.size", statusReplicasPath: ".status.seen" } };
  const [V1, V2] = ["v1", "v2"].map((version) => ({ apiVersion: `hooks.example.com/${version}`, kind: "Pool" }));
  const conversions = [{ name: "pool", group: "hooks.example.com", kind: "Pool" }];
  const hooks = [hook("cap", "mutate", V2), hook("odd", "validate", V1)];
  await install(withHooks("policy", hooks, { conversions, crds: [crd] }), (object, { to, admission }) => {
    const { size, replicas } = object.spec ?? {};
    if (to) return { object: { ...object, spec: object.spec && { size: replicas, replicas: size } } };
    if (admission === "cap") return { object: { ...object, spec: { replicas: Math.min(replicas, 9) } } };
    return size % 2 ? {} : { deny: `${size} is even` };
  });
  const pool = await cluster.create({ ...V1, metadata: { namespace, name: "a" }, spec: { size: 1 } });
  assert.match(await refusalOf(scale(pool, 4)), "4 is even");
  assert.is((await scale(pool, 50)).spec.replicas, 9);
  await stop();
  await cluster.delete(crd);
});

test("a Pod's hook sees debug containers, evictions, and labels that come with a status", async () => {
  await start();
  const hooks = [hook("check", "validate", { ...POD, labelSelector: "guarded" }, ["UPDATE", "DELETE"])];
  const seen = [];
  const serviceAccount = await accountFor("", "pods");
  await install(withHooks("policy", hooks, { serviceAccount }), (object, { operation, oldObject }) => {
    seen.push(operation);
    return { deny: `no ${operation} of ${oldObject.metadata.name}` };
  });
  const create = (name, labels) =>
    cluster.create({ ...POD, metadata: { namespace, name, labels }, spec: { containers } });
  const pod = await create("a", { guarded: "yes" });
  await cluster.patch(pod, { status: { message: "as a kubelet writes" } }, { subresource: "status" });
  assert.equal(seen, []);
  for (const [subresource, body] of [
    ["ephemeralcontainers", { spec: { ephemeralContainers: [{ name: "debug", image: "shell" }] } }],
    ["status", { metadata: { labels: { guarded: null } } }],
    ["status", { metadata: { annotations: { a: "b" } } }],
  ]) {
    assert.match(await refusalOf(cluster.patch(pod, body, { subresource })), "no UPDATE of a");
  }
  const evict = (name) =>
    cluster.request("POST", `/api/v1/namespaces/${namespace}/pods/${name}/eviction`, {
      body: { apiVersion: "policy/v1", kind: "Eviction", metadata: { name } },
    });
  assert.match((await evict("a")).body.message, "no DELETE of a");
  await create("b");
  assert.equal([(await evict("b")).status, (await evict("missing")).status], [201, 404]);
});

test("an object that breaks a rule can still be deleted, or let go by its owner", async () => {
  const ownerReferences = [{ ...CONFIG_MAP, name: "owner", uid: "1", blockOwnerDeletion: true }];
  const finalizers = ["example.com/a", "example.com/protect"];
  const [bad, trap, good] = await Promise.all(
    ["bad", "trap", "good"].map((name) =>
      cluster.create(configMap(name, { [name]: "" }, { ownerReferences, finalizers })),
    ),
  );
  await start();
  const hooks = [hook("keep", "mutate"), hook("check", "validate")];
  await install(withHooks("policy", hooks), (object, { admission, oldObject }) => {
    const has = ({ metadata }) => metadata.finalizers?.includes("example.com/protect");
    if (admission === "keep") {
      const metadata = { ...object.metadata, finalizers: oldObject.metadata.finalizers };
      return object.metadata.deletionTimestamp ? { object: { ...object, metadata } } : {};
    }
    if ("trap" in object.data) throw new Error("unreachable");
    if ("bad" in object.data) return { deny: "it is bad" };
    return has(oldObject) && !has(object) ? { deny: "it is protected" } : {};
  });
  const edit = (object, metadata, data) => refusalOf(cluster.patch(object, { metadata, data }));
  assert.match(await edit(good, { finalizers: null }), "it is protected");
  assert.match(await edit(bad, { finalizers: [...finalizers, "example.com/more"] }), "it is bad");
  for (const object of [bad, trap]) {
    // What the garbage collector sends to the dependents of an owner that is being deleted.
    assert.is(await edit(object, { ownerReferences: [{ ...ownerReferences[0], blockOwnerDeletion: false }] }), ALLOWED);
    assert.is(await edit(object, { ownerReferences: null }), ALLOWED);
    assert.is(await edit(object, { finalizers: finalizers.slice(1) }), ALLOWED);
  }
  for (const object of [bad, trap, good]) await cluster.delete(object, { propagationPolicy: "Foreground" });
  assert.match(await edit(bad, { finalizers: ["foregroundDeletion"] }, { smuggled: "yes" }), "it is bad");
  for (const object of [bad, trap, good]) {
    assert.is(await edit(object, { finalizers: ["foregroundDeletion"] }), ALLOWED);
    assert.is(await edit(object, { finalizers: null }), ALLOWED);
    assert.is(await cluster.get(object), undefined);
  }
});

test("a Pod that someone was allowed to delete may be finished by its kubelet", async () => {
  const pod = await cluster.create({ ...POD, metadata: { namespace, name: "a" }, spec: { containers, nodeName: "n" } });
  await cluster.delete(pod);
  await start();
  await install(withHooks("policy", [hook("check", "validate", POD, ["DELETE"])]), () => ({ deny: "no" }));
  assert.is(await refusalOf(cluster.delete(pod, { gracePeriodSeconds: 0 })), ALLOWED);
});

test("outside a Pod, only the host's own records are exempt in its namespace", async () => {
  await start({});
  const hooks = [CONFIG_MAP, { apiVersion: "v1", kind: "Secret" }].map((kind) => hook("check", "validate", kind));
  await install(withHooks("policy", hooks), () => ({ deny: "not here" }));
  const create = (name, metadata) => refusalOf(cluster.create(configMap(name, {}, metadata)));
  assert.match(await create("mine", { namespace: HOST_NAMESPACE }), "not here");
  assert.match(await create(undefined, { namespace: HOST_NAMESPACE, generateName: "mine-" }), "not here");
  assert.match(await create("reconcilium-policy"), "not here");
  assert.is(await create("reconcilium-policy", { namespace: HOST_NAMESPACE }), ALLOWED);
  // Its hook is registered and nothing answers, and it must make its Secret again.
  await stop();
  await cluster.delete(SECRET);
  await start({});
  assert.ok(await cluster.get(SECRET));
});

test("a namespace in `for` is refused once discovery says that the kind has none", async () => {
  const kind = { apiVersion: "scoped.example.com/v1", kind: "Region" };
  await start();
  const scope = { ...kind, namespace };
  run.install({ name: "reconciles", for: scope }, () => ({}));
  run.install(withHooks("admits", [hook("check", "validate", scope)]), () => ({}));
  await cluster.installCrds([standInCrd(kind.apiVersion, kind.kind, { namespaced: false })]);
  await cluster.create({ ...kind, metadata: { name: "north" } });
  for (const name of ["reconciles", "admits"]) {
    await until(`${name} has found the kind`, () => !/NotServed|Loading/.test(JSON.stringify(run.engine.health(name))));
    assert.match(JSON.stringify(run.engine.health(name)), "Region is cluster-scoped");
    await becomes(name, "InvalidManifest");
  }
  await run.settled();
  assert.equal([run.calls(), await registrations()], [[], []]);
});
