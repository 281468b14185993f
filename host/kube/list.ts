// Lists a page at a time, for those that look at each object once and need no cache.
import type { Cluster } from "./cluster.js";
import type { KubeObject, Resource } from "./objects.js";

export const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
const PAGE_SIZE = "500";

export async function* listPages(
  api: Cluster,
  resource: Resource,
  namespace?: string,
  accept?: string,
): AsyncGenerator<KubeObject[]> {
  const { apiVersion, kind } = resource;
  let token: string | undefined;
  do {
    const page = await api.request<{ metadata?: { continue?: string }; items: KubeObject[] | null }>({
      method: "GET",
      resource,
      namespace,
      accept,
      query: { limit: PAGE_SIZE, continue: token },
      retries: 2,
    });
    yield (page.items ?? []).map((item) => ({ ...item, apiVersion, kind }));
    token = page.metadata?.continue || undefined;
  } while (token);
}

export async function* listMetadata(api: Cluster, resource: Resource, namespace?: string): AsyncGenerator<KubeObject> {
  for await (const page of listPages(api, resource, namespace, METADATA_ONLY)) yield* page;
}
