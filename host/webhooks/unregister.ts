import { CRDS, SECRETS, WEBHOOK_CONFIGURATIONS } from "../kube/built-in-kinds.js";
import type { Cluster } from "../kube/cluster.js";
import { hasCode } from "../kube/errors.js";
import type { KubeObject } from "../kube/objects.js";
import { type CrdPatch, effectOfUnregistering, unregistering } from "./crd-patches.js";
import { FIELD_MANAGER, HOST_LABEL } from "./names.js";

/** The patch holds the whole list of versions, so it must not land on another. */
function guarded(crd: KubeObject): CrdPatch {
  const patch = unregistering(crd);
  return { ...patch, metadata: { ...patch.metadata, resourceVersion: crd.metadata.resourceVersion } };
}

/** Removes all that the hosts of a namespace have registered, and their certificates. It yields a line for each. */
export async function* unregister(cluster: Cluster, namespace: string, dryRun: boolean): AsyncIterable<string> {
  // The configurations go first, since their webhooks may stand in the way of the rest.
  for (const resource of [...Object.values(WEBHOOK_CONFIGURATIONS), CRDS, SECRETS]) {
    const target = { resource, namespace: resource === SECRETS ? namespace : undefined };
    const query = { labelSelector: `${HOST_LABEL}=${namespace}` };
    const { items } = await cluster.request<{ items: KubeObject[] }>({ method: "GET", ...target, query });
    for (const item of items) {
      const { name } = item.metadata;
      const write =
        resource === CRDS
          ? ({
              method: "PATCH",
              patchType: "merge",
              body: guarded(item),
              query: { fieldManager: FIELD_MANAGER },
            } as const)
          : ({ method: "DELETE" } as const);
      try {
        if (!dryRun) await cluster.request({ ...target, name, ...write });
      } catch (error) {
        // The garbage collector may be at the same work.
        if (!hasCode(error, 404)) throw error;
      }
      yield `${resource.kind} ${name}${resource === CRDS ? `: ${effectOfUnregistering(item)}` : " deleted"}${dryRun ? " (dry run)" : ""}`;
    }
  }
}
