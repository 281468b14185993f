// The clusters that `children` reads.
import { Failure } from "../../base/errors.js";
import { secondsOf } from "../../engine/ownership/proof.js";
import { NAMESPACES } from "../../kube/built-in-kinds.js";
import type { Cluster } from "../../kube/cluster.js";
import { hasCode } from "../../kube/errors.js";

export interface KnownCluster {
  api: Cluster;
  /** Every connection that leads to it. Home has the name "". */
  names: string[];
  /** The UID of kube-system, by which marks on other clusters name this one. */
  uid?: string;
  /** In seconds. */
  createdAt?: number;
}

/** Home comes first. Two connections to one cluster give one entry. */
export async function identifyClusters(connections: Cluster[]): Promise<KnownCluster[]> {
  const clusters: KnownCluster[] = [];
  for (const api of connections) {
    await api.ping();
    await api.discovery.refresh();
    const core = api.discovery.lookup(NAMESPACES.apiVersion, NAMESPACES.kind);
    if (core.state === "failing") throw new Failure(core.message);
    const system = await api.request({ method: "GET", resource: NAMESPACES, name: "kube-system" }).catch((error) => {
      if (!hasCode(error, 403, 404)) throw error;
    });
    const [uid, createdAt] = [system?.metadata.uid, secondsOf(system?.metadata.creationTimestamp)];
    const same = clusters.find((other) => (uid ? other.uid === uid : other.api.server === api.server));
    if (same) same.names.push(api.name);
    else clusters.push({ api, names: [api.name], uid, createdAt });
  }
  return clusters;
}
