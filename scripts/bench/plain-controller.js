// The benchmark's job, written plainly with @kubernetes/client-node's informers and object API. It knows only the
// one overrider that the benchmark uses, and checks no ownership: both are in its favour.
import { KubeConfig, KubernetesObjectApi, makeInformer } from "@kubernetes/client-node";

const WORKERS = 4;
const config = new KubeConfig();
config.loadFromFile(process.argv[2]);
const api = KubernetesObjectApi.makeApiClient(config);

async function inform(apiVersion, kind, path) {
  const informer = makeInformer(config, path, () => api.list(apiVersion, kind));
  informer.on("error", () => informer.start());
  await informer.start();
  return informer;
}

const [namespaces, clusters, policies, works] = await Promise.all([
  inform("v1", "Namespace", "/api/v1/namespaces"),
  inform("cluster.karmada.io/v1alpha1", "Cluster", "/apis/cluster.karmada.io/v1alpha1/clusters"),
  inform(
    "policy.karmada.io/v1alpha1",
    "ClusterOverridePolicy",
    "/apis/policy.karmada.io/v1alpha1/clusteroverridepolicies",
  ),
  inform("work.karmada.io/v1alpha1", "Work", "/apis/work.karmada.io/v1alpha1/works"),
]);

function workFor({ metadata: { name, uid, labels }, spec }, cluster) {
  const selects = ({ targetCluster }) =>
    Object.entries(targetCluster.labelSelector.matchLabels).every(
      ([key, value]) => cluster.metadata.labels[key] === value,
    );
  const rules = policies.list().flatMap((policy) => policy.spec.overrideRules.filter(selects));
  const added = rules.flatMap(({ overriders }) => overriders.labelsOverrider.map(({ value }) => value));
  const place = { name: `${name}-work`, namespace: `karmada-es-${cluster.metadata.name}` };
  const annotations = {
    "resourcetemplate.karmada.io/uid": uid,
    "work.karmada.io/name": place.name,
    "work.karmada.io/namespace": place.namespace,
  };
  const metadata = { name, labels: Object.assign({ "karmada.io/managed": "true" }, labels, ...added), annotations };
  return {
    apiVersion: "work.karmada.io/v1alpha1",
    kind: "Work",
    metadata: {
      ...place,
      annotations:
        rules.length > 0 ? { "policy.karmada.io/applied-cluster-overrides": JSON.stringify(rules) } : undefined,
      finalizers: ["karmada.io/execution-controller"],
      ownerReferences: [{ apiVersion: "v1", kind: "Namespace", name, uid, controller: true }],
    },
    spec: { workload: { manifests: [{ apiVersion: "v1", kind: "Namespace", metadata, spec }] } },
  };
}

const queue = namespaces.list().filter(({ metadata }) => !/^(default$|kube-|karmada-)/.test(metadata.name));
for (let worker = 0; worker < WORKERS; worker++) {
  void (async () => {
    for (let namespace = queue.pop(); namespace; namespace = queue.pop()) {
      const wanted = clusters.list().map((cluster) => workFor(namespace, cluster));
      const missing = wanted.filter(({ metadata }) => !works.get(metadata.name, metadata.namespace));
      await Promise.all(missing.map((work) => api.create(work)));
    }
  })();
}
