// Loads saved objects as a restore of etcd would. Through the API server they would get new UIDs and timestamps,
// and so be other objects: owner references, ownership marks and reloader's hashes all depend on those.
import { until } from "../support/until.js";

const base64 = (text) => Buffer.from(text).toString("base64");

function keyOf({ apiVersion, kind, metadata: { namespace, name } }) {
  const [group] = apiVersion.split("/");
  const hasGroupInKey = kind === "CustomResourceDefinition" || (group.includes(".") && !group.endsWith(".k8s.io"));
  return ["/registry", hasGroupInKey && group, `${kind.toLowerCase()}s`, namespace, name].filter(Boolean).join("/");
}

export async function restoreObjects(cluster, objects) {
  for (const object of objects) {
    const response = await fetch(`${cluster.plane.etcdServer}/v3/kv/put`, {
      method: "POST",
      body: JSON.stringify({ key: base64(keyOf(object)), value: base64(JSON.stringify(object)) }),
    });
    if (!response.ok) throw new Error(`etcd refused ${keyOf(object)}: ${await response.text()}`);
  }
  for (const object of objects) {
    await until(
      `${keyOf(object)} is served`,
      async () => (await cluster.get(object)).metadata.uid === object.metadata.uid,
    );
  }
}
