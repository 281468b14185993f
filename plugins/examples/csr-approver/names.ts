// Whether a name or an address is a node's to have in a certificate.
import { config, Json, list, matchesGlob, Resource } from "reconcilium/sdk";

export const ADDRESSES = ".status.addresses[*].address";
// Clients that trust the cluster's CA expect the API server or a Service under these.
const RESERVED = [
  "kubernetes",
  "kubernetes.default",
  "kubernetes.default.*",
  "*.svc",
  "*.svc.cluster.local",
  "localhost",
];

/** Why the node may not have this name, or "". A kubelet writes its own Node's addresses, so they alone prove nothing. */
export function objectionTo(node: Resource, given: string): string {
  const name = canonical(given);
  if (matchesAny(RESERVED, name) || isApiServers(name, node)) return `${given} belongs to the cluster itself`;
  if (name == node.name) return "";
  if (!holds(node.all(ADDRESSES), name)) return `${given} is not one of ${node.name}'s addresses`;
  if (!matchesAny(config().get("allowedAddresses").asStrings(), name)) return `${given} is not in allowedAddresses`;
  // Not with `where`, which would miss another spelling.
  const nodes = list("v1", "Node").select(ADDRESSES).all();
  for (let i = 0; i < nodes.length; i++) {
    const other = nodes[i];
    if (other.name != node.name && (other.name == name || holds(other.all(ADDRESSES), name))) {
      return `${given} is ${other.name}'s too`;
    }
  }
  return "";
}

/** One spelling: lower case, no final dot, and an IPv6 address with all its groups and no leading zeros. */
export function canonical(address: string): string {
  const name = (address.endsWith(".") ? address.slice(0, -1) : address).toLowerCase();
  if (!name.includes(":")) return name;
  const missing = max(0, 9 - name.split(":").length);
  const groups = name.replace("::", ":" + "0:".repeat(missing)).split(":");
  return groups.map<string>((group: string) => I32.parseInt("0" + group, 16).toString(16)).join(":");
}

function isApiServers(name: string, node: Resource): bool {
  const service = list("v1", "Service").inNamespace("default").named("kubernetes").select(".spec.clusterIPs").first();
  if (service && holds(service.all(".spec.clusterIPs[*]"), name)) return true;
  // An API server shares its address with the node that it runs on. No kubelet may give itself this label.
  if (node.labels.has("node-role.kubernetes.io/control-plane")) return false;
  const slice = list("discovery.k8s.io/v1", "EndpointSlice").inNamespace("default").named("kubernetes").first();
  return slice ? holds(slice.all(".endpoints[*].addresses[*]"), name) : false;
}

function holds(addresses: Json[], name: string): bool {
  for (let i = 0; i < addresses.length; i++) if (canonical(addresses[i].asString()) == name) return true;
  return false;
}

function matchesAny(globs: string[], name: string): bool {
  for (let i = 0; i < globs.length; i++) if (matchesGlob(globs[i].toLowerCase(), name)) return true;
  return false;
}
