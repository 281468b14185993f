import { config, list, type Plan } from "reconcilium/plugin";
import type { ConfigMap } from "reconcilium/plugin/kinds";

/** Runs for each ConfigMap labelled replicate=true, and again whenever anything that it read changes. */
export function reconcile({ metadata: source, data, binaryData }: ConfigMap): Plan {
  const namespaces = list("v1", "Namespace", {
    labelSelector: config().namespaces,
    select: [".metadata.deletionTimestamp"],
  });

  // These copies are the whole set: the host removes any other that it has made for this ConfigMap.
  const children = namespaces
    .filter(({ metadata }) => metadata.name !== source.namespace && !metadata.deletionTimestamp)
    .map(({ metadata }): ConfigMap => ({
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { name: source.name, namespace: metadata.name },
      data,
      binaryData,
    }));
  return { children };
}
