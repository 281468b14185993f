import { Json } from "reconcilium/sdk";

export function configMapsOf(pod: Json): string[] {
  return namesAt(
    pod,
    [".env[*].valueFrom.configMapKeyRef.name", ".envFrom[*].configMapRef.name"],
    [".configMap.name", ".projected.sources[*].configMap.name"],
  );
}

export function secretsOf(pod: Json): string[] {
  return namesAt(
    pod,
    [".env[*].valueFrom.secretKeyRef.name", ".envFrom[*].secretRef.name"],
    [".secret.secretName", ".projected.sources[*].secret.name"],
  );
}

/** Sorted and distinct, so that the hash does not depend on where or how often a name is used. */
function namesAt(pod: Json, inContainers: string[], inVolumes: string[]): string[] {
  const names = new Set<string>();
  collect(names, pod, ".initContainers[*]", inContainers);
  collect(names, pod, ".containers[*]", inContainers);
  collect(names, pod, ".volumes[*]", inVolumes);
  return names.values().sort();
}

function collect(names: Set<string>, pod: Json, holders: string, paths: string[]): void {
  for (let p = 0; p < paths.length; p++) {
    const found = pod.all(holders + paths[p]);
    for (let i = 0; i < found.length; i++) if (found[i].asString() != "") names.add(found[i].asString());
  }
}
