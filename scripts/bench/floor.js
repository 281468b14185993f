// The least that a Node program can do for the job of `sync`: it parses its lists and watches, and sends one apply for
// each Work that differs. It knows only the benchmark's one overrider, checks no ownership and survives no fault.
import { Pool } from "undici";

const { SERVER, TOKEN, CA, STEP } = process.env;
const pool = new Pool(SERVER, { connect: { ca: CA }, bodyTimeout: 0 });
const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/apply-patch+yaml" };
const get = async (path) => (await pool.request({ method: "GET", path, headers })).body;
const keyOf = ({ metadata }) => `${metadata.namespace}/${metadata.name}`;
const queue = [];
let writing = 0;

async function inform(path, changed) {
  const { metadata, items } = await (await get(path)).json();
  const cache = new Map(items.map((item) => [keyOf(item), item]));
  let rest = "";
  (await get(`${path}?watch=true&resourceVersion=${metadata.resourceVersion}`))
    .setEncoding("utf8")
    .on("data", (text) => {
      const lines = (rest + text).split("\n");
      rest = lines.pop();
      for (const { object } of lines.map((line) => JSON.parse(line))) {
        cache.set(keyOf(object), object);
        changed?.(object);
      }
    });
  return cache;
}

function workFor({ metadata: { name, uid, labels }, spec }, cluster) {
  const selects = ({ targetCluster }) =>
    Object.entries(targetCluster.labelSelector.matchLabels).every(
      ([key, value]) => cluster.metadata.labels[key] === value,
    );
  const rules = [...policies.values()].flatMap((policy) => policy.spec.overrideRules.filter(selects));
  const added = rules.flatMap(({ overriders }) => overriders.labelsOverrider.map(({ value }) => value));
  const applied = rules.map(({ overriders }) => ({ policyName: "tier", overriders }));
  const place = { name: `${name}-work`, namespace: `karmada-es-${cluster.metadata.name}` };
  const allLabels = Object.assign({ "karmada.io/managed": "true" }, labels, ...added);
  const annotations = {
    "resourcetemplate.karmada.io/managed-annotations": "",
    "resourcetemplate.karmada.io/managed-labels": Object.keys(allLabels).join(),
    "resourcetemplate.karmada.io/uid": uid,
    "work.karmada.io/name": place.name,
    "work.karmada.io/namespace": place.namespace,
  };
  annotations["resourcetemplate.karmada.io/managed-annotations"] = Object.keys(annotations).join();
  const metadata = { name, labels: allLabels, annotations };
  return {
    apiVersion: "work.karmada.io/v1alpha1",
    kind: "Work",
    metadata: {
      ...place,
      annotations: rules.length > 0 ? { [OVERRIDES]: JSON.stringify(applied) } : undefined,
      finalizers: ["karmada.io/execution-controller"],
      ownerReferences: [{ apiVersion: "v1", kind: "Namespace", name, uid, controller: true }],
    },
    spec: { workload: { manifests: [{ apiVersion: "v1", kind: "Namespace", metadata, spec }] } },
  };
}

async function write() {
  for (let next = queue.pop(); next; next = queue.pop()) {
    const { namespace, name } = next.work.metadata;
    const path = `/apis/work.karmada.io/v1alpha1/namespaces/${namespace}/works/${name}?${APPLY}`;
    const body = JSON.stringify(next.work);
    const response = await pool.request({ method: "PATCH", path, headers, body });
    await response.body.dump();
    if (response.statusCode >= 300) throw new Error(`an apply got ${response.statusCode}`);
    next.done?.();
  }
  writing--;
}

function send(work, done) {
  queue.push({ work, done });
  if (writing < 16) void (writing++, write());
}

const OVERRIDES = "policy.karmada.io/applied-cluster-overrides";
const APPLY = "fieldManager=floor&force=true&fieldValidation=Ignore";

// floor-steps.js replaces these one by one.
const parts = {
  inform,
  send,
  plan: (namespace) => Array.from(clusters.values(), (cluster) => workFor(namespace, cluster)),
  differs: (work, live) => !live || live.metadata.annotations?.[OVERRIDES] !== work.metadata.annotations?.[OVERRIDES],
  changes: (planned) => planned.filter((work) => parts.differs(work, works.get(keyOf(work)))),
  reconcile: (namespace) => parts.changes(parts.plan(namespace)).forEach((work) => send(work)),
};
if (STEP) await (await import("./floor-steps.js")).addSteps(parts, STEP, () => ({ clusters, policies }));

function sync(namespace) {
  if (!/^(default$|kube-|karmada-)/.test(namespace.metadata.name)) parts.reconcile(namespace);
}

const [namespaces, clusters, policies, works] = await Promise.all([
  inform("/api/v1/namespaces", sync),
  inform("/apis/cluster.karmada.io/v1alpha1/clusters"),
  inform("/apis/policy.karmada.io/v1alpha1/clusteroverridepolicies", () => namespaces.forEach(sync)),
  parts.inform("/apis/work.karmada.io/v1alpha1/works"),
]);
namespaces.forEach(sync);
console.log("ready");
