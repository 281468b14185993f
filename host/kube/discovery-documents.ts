// Reads /api and /apis, in the aggregated format or in the older one with a request for each group version.
import { messageOf } from "../base/errors.js";
import { hasCode } from "./errors.js";
import { groupOf, type Resource } from "./objects.js";
import { apiPath } from "./request.js";
import type { ApiRequest, ApiResponse } from "./transport.js";

export type Send = (request: ApiRequest) => Promise<ApiResponse>;

export interface GroupVersion {
  apiVersion: string;
  resources: Resource[];
  /** Set where the server cannot say what this version holds. */
  problem?: string;
}

export interface DiscoveryDocument {
  /** Within a group, the preferred version comes first. */
  versions: GroupVersion[];
  etag?: string;
}

interface AggregatedResource {
  resource: string;
  responseKind?: { kind?: string };
  scope: string;
  subresources?: { subresource: string }[];
}

interface Aggregated {
  items?: {
    metadata?: { name?: string };
    versions?: { version: string; freshness?: string; resources?: AggregatedResource[] }[];
  }[];
}

interface Plain {
  versions?: string[];
  groups?: { versions: { groupVersion: string }[]; preferredVersion?: { groupVersion: string } }[];
}

const aggregatedAs = (version: string): string =>
  `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`;
// Kubernetes 1.29 has the same format as a beta.
const ACCEPT = [aggregatedAs("v2"), aggregatedAs("v2beta1"), "application/json"].join();
const TIMEOUT_MS = 10_000;

/** `isCurrent` says which versions of `previous` need no request of their own. */
export async function readDiscovery(
  send: Send,
  path: string,
  previous: DiscoveryDocument | undefined,
  isCurrent: (apiVersion: string) => boolean,
): Promise<DiscoveryDocument> {
  const reply = await send({ method: "GET", path, accept: ACCEPT, ifNoneMatch: previous?.etag, timeoutMs: TIMEOUT_MS });
  if (reply.status === 304 && previous) return previous;
  const known = new Map(previous?.versions.map((version) => [version.apiVersion, version]));
  const body: unknown = JSON.parse(reply.body);
  const aggregated = reply.contentType?.includes("as=APIGroupDiscoveryList");
  const versions = aggregated
    ? fromAggregated(body as Aggregated)
    : await Promise.all(
        namesInPlain(body as Plain).map((name) => (isCurrent(name) && known.get(name)) || readVersion(send, name)),
      );
  // A version that cannot answer is unknown, not empty: what it last served still stands.
  for (const version of versions) {
    if (version.problem) version.resources = known.get(version.apiVersion)?.resources ?? version.resources;
  }
  return { versions, etag: aggregated ? reply.etag : undefined };
}

function resourceOf(apiVersion: string, rest: Omit<Resource, "apiVersion" | "group" | "version">): Resource {
  return { apiVersion, group: groupOf(apiVersion), version: apiVersion.slice(apiVersion.indexOf("/") + 1), ...rest };
}

function fromAggregated({ items }: Aggregated): GroupVersion[] {
  return (items ?? []).flatMap((group) =>
    (group.versions ?? []).map(({ version, freshness, resources }) => {
      const apiVersion = group.metadata?.name ? `${group.metadata.name}/${version}` : version;
      return {
        apiVersion,
        problem: freshness === "Stale" ? `the server behind ${apiVersion} does not answer` : undefined,
        resources: (resources ?? []).flatMap(({ resource: plural, responseKind, scope, subresources }) => {
          const kind = responseKind?.kind;
          const hasStatus = subresources?.some(({ subresource }) => subresource === "status") ?? false;
          return kind ? resourceOf(apiVersion, { kind, plural, namespaced: scope === "Namespaced", hasStatus }) : [];
        }),
      };
    }),
  );
}

function namesInPlain({ versions, groups }: Plain): string[] {
  if (!versions && !groups) throw new Error("the answer is not a discovery document");
  const grouped = (groups ?? []).flatMap((group) => [group.preferredVersion ?? [], group.versions].flat());
  return [...new Set([...(versions ?? []), ...grouped.map(({ groupVersion }) => groupVersion)])];
}

async function readVersion(send: Send, apiVersion: string): Promise<GroupVersion> {
  try {
    const { body } = await send({ method: "GET", path: apiPath(apiVersion), timeoutMs: TIMEOUT_MS });
    const listed = (JSON.parse(body) as { resources?: { name: string; kind: string; namespaced: boolean }[] })
      .resources;
    const names = new Set(listed?.map(({ name }) => name));
    const resources = (listed ?? [])
      .filter(({ name }) => !name.includes("/"))
      .map(({ name, kind, namespaced }) =>
        resourceOf(apiVersion, { kind, plural: name, namespaced, hasStatus: names.has(`${name}/status`) }),
      );
    return { apiVersion, resources };
  } catch (error) {
    const problem = hasCode(error, 404) ? undefined : `cannot discover ${apiVersion}: ${messageOf(error)}`;
    return { apiVersion, resources: [], problem };
  }
}
