// What the host's design adds to the floor, each in its barest form. A step includes those before it.
import { hash } from "node:crypto";
import fs from "node:fs";

const MARK = "owner.reconcilium.dev/floor";
const MODULE = new URL("../../dist/plugins/namespace-sync.wasm", import.meta.url);
const CONFIG = { skipNamespaces: ["kube-*"] };

const STEPS = {
  /** The real module runs in the pool, and its plan is thrown away. */
  async call(parts, caches) {
    const { createPool } = await import("#host/sandbox/pool.js");
    const guest = await createPool().load(fs.readFileSync(MODULE), { memoryBytes: 64 << 20, timeMs: 10_000 });
    const texts = new WeakMap();
    // Listed Namespaces lack their type.
    function textOf(object) {
      if (!texts.has(object))
        texts.set(
          object,
          JSON.stringify({
            apiVersion: "v1",
            kind: "Namespace",
            ...object,
            metadata: { ...object.metadata, managedFields: undefined },
          }),
        );
      return texts.get(object);
    }
    function read(query) {
      const { clusters, policies } = caches();
      const cache = { Cluster: clusters, ClusterOverridePolicy: policies }[JSON.parse(query).kind];
      return `{"items":[${Array.from(cache?.values() ?? [], textOf)}],"served":true}`;
    }
    const rest = JSON.stringify({ reconciler: "namespace", config: CONFIG, now: "2025-01-01T00:00:00Z" }).slice(1);
    parts.reconcile = async (namespace) => {
      const { plan, message } = await guest.call({ request: `{"object":${textOf(namespace)},${rest}`, read });
      if (!plan) throw new Error(`a call failed: ${message}`);
      const changes = parts.changes(parts.plan(namespace, plan));
      await Promise.all(changes.map((work) => new Promise((done) => parts.send(work, done))));
    };
  },

  /** The Works come from the plan. */
  parse(parts) {
    parts.plan = ({ metadata: { name, uid } }, plan) =>
      JSON.parse(plan).children.map(({ object }) => {
        object.metadata.ownerReferences = [{ apiVersion: "v1", kind: "Namespace", name, uid, controller: true }];
        return object;
      });
  },

  /** A Work differs if its hash does, whatever the plugin made it from. */
  hash(parts) {
    parts.hashOf = (live) => JSON.parse(live.metadata.annotations[MARK]).hash;
    parts.differs = (work, live) => {
      const digest = hash("sha256", JSON.stringify(work)).slice(0, 20);
      if (live && parts.hashOf(live) === digest) return false;
      const mark = { plugin: "floor", reconciler: "namespace", object: work.metadata.name, hash: digest };
      work.metadata.annotations = { ...work.metadata.annotations, [MARK]: JSON.stringify(mark) };
      return true;
    };
  },

  /** The host's informer and cache entries hold the Works. */
  async cache(parts) {
    const [{ connect }, { Cluster }, { Informer }, { CachedObject }] = await Promise.all(
      ["kube/kubeconfig", "kube/cluster", "store/informer", "engine/cache/cached-object"].map(
        (file) => import(`#host/${file}.js`),
      ),
    );
    const cluster = new Cluster("", (await connect({ kubeconfig: process.argv[2] })).transport);
    const decode = (object, text) => new CachedObject(object, text);
    const informer = new Informer(cluster, { apiVersion: "work.karmada.io/v1alpha1", kind: "Work" }, decode);
    informer.setTransform({ ...informer.mirror.transform, decode });
    const ready = new Promise((done) =>
      informer.subscribe({ stateChanged: () => informer.state.phase === "ready" && done() }),
    );
    parts.inform = () => ready.then(() => ({ get: (key) => informer.get(...key.split("/")) }));
    parts.hashOf = (live) => live.marks[0].value.hash;
  },

  /** The host's queue lets a limited number of objects reconcile at once. */
  async queue(parts) {
    const { systemClock } = await import("#host/base/clock.js");
    const { WorkQueue } = await import("#host/engine/controller/workqueue.js");
    const queue = new WorkQueue(systemClock, parts.reconcile);
    queue.concurrency = 32;
    parts.reconcile = (namespace) => queue.add(namespace, "fresh");
  },
};

export async function addSteps(parts, last, caches) {
  for (const [name, add] of Object.entries(STEPS)) {
    await add(parts, caches);
    if (name === last) return;
  }
}
