// Looks for a plugin's marks in every kind that a cluster serves: a removed plugin has no manifest, and an upgraded one
// may have dropped a kind from `owns`.
import { messageOf } from "../../base/errors.js";
import { CachedObject } from "../../engine/cache/cached-object.js";
import { HOME, type Scope } from "../../engine/model/plugin.js";
import { isWildcard } from "../../engine/model/scopes.js";
import { groupKindOf, markKeysOf } from "../../engine/ownership/marks.js";
import { hasCode } from "../../kube/errors.js";
import type { Resource } from "../../kube/objects.js";
import { listMetadata } from "../../kube/list.js";
import type { KnownCluster } from "./clusters.js";

const CONCURRENT_LISTS = 8;
const MOST_NAMED = 5;

export interface Marked {
  cluster: KnownCluster;
  resource: Resource;
  live: CachedObject;
}

export interface SearchResult {
  /** The objects that have any plugin's mark. */
  marked: Marked[];
  /** Kinds that the plugin is known to own, and that could not be listed. */
  errors: string[];
  notes: string[];
  /** The kinds that could not be listed in full, and may have more marked objects. */
  unseen: Omit<Marked, "live">[];
}

/** `owned` is what the manifest and the inventory name. It says where to look if a kind cannot be listed whole. */
export async function searchCluster(cluster: KnownCluster, owned: Scope[]): Promise<SearchResult> {
  const { api, names } = cluster;
  const here = owned.filter((scope) => names.includes(scope.cluster ?? HOME));
  const where = api.name && ` on cluster "${api.name}"`;
  // By UID, since two groups can serve one object.
  const marked = new Map<string, Marked>();
  const errors: string[] = [];
  const unlisted: string[] = [];
  const unseen: SearchResult["unseen"] = [];

  const collect = async (resource: Resource, namespace?: string): Promise<void> => {
    for await (const object of listMetadata(api, resource, namespace)) {
      if (markKeysOf(object.metadata).length === 0) continue;
      const live = new CachedObject(object);
      marked.set(live.uid, { cluster, resource, live });
    }
  };
  const search = async (resource: Resource): Promise<void> => {
    const scopes = here.filter((scope) => groupKindOf(scope) === groupKindOf(resource));
    try {
      await collect(resource).catch(async (error: unknown) => {
        if (!hasCode(error, 404, 405)) unseen.push({ cluster, resource });
        const namespaces = new Set(scopes.map(({ namespace }) => namespace));
        if (!hasCode(error, 403) || namespaces.size === 0 || namespaces.has(undefined)) throw error;
        for (const namespace of namespaces) await collect(resource, namespace);
      });
    } catch (error) {
      // Some kinds, such as reviews, are never stored.
      if (hasCode(error, 404, 405)) return;
      if (scopes.length > 0) errors.push(`cannot list ${groupKindOf(resource)}${where}: ${messageOf(error)}`);
      else unlisted.push(groupKindOf(resource));
    }
  };

  for (const { apiVersion, kind } of here.filter((scope) => !isWildcard(scope))) {
    const lookup = api.discovery.lookup(apiVersion, kind);
    if (lookup.state === "failing") errors.push(`cannot list ${kind}${where}: ${lookup.message}`);
  }
  const isPreferred = (resource: Resource): boolean =>
    api.discovery.preferred(resource.group, resource.kind) === resource;
  const resources = api.discovery.all().filter(isPreferred).values();
  const work = async (): Promise<void> => {
    for (const resource of resources) await search(resource);
  };
  await Promise.all(Array.from({ length: CONCURRENT_LISTS }, work));

  const rest = unlisted.length > MOST_NAMED ? ` and ${unlisted.length - MOST_NAMED} more kinds` : "";
  const named = unlisted.sort().slice(0, MOST_NAMED).join(", ");
  const notes = named ? [`could not list ${named}${rest}${where}, so any children among them are missing`] : [];
  return { marked: [...marked.values()], errors, notes, unseen };
}
