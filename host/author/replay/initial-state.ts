// The part of a fixture that gives a recorded call its inputs again: objects, kinds and outside services.
import { isObject, type Json, type JsonObject, member } from "../../base/json.js";
import type { HttpQuery, ObjectQuery, ObjectRef } from "../../engine/model/abi.js";
import type { PluginDefinition } from "../../engine/model/plugin.js";
import { coversKind, identityOf } from "../../engine/model/scopes.js";
import { parseOrText } from "../../inspector/recorder/sensitivity.js";
import { BUILT_IN_KINDS } from "../../kube/built-in-kinds.js";
import { isOfKind } from "../../kube/kinds.js";
import { isKubeObject } from "../../kube/objects.js";
import { describe } from "../fixtures/kind-resolver.js";
import { requestKey } from "../fixtures/services.js";
import { type ReplayInput, requestOf } from "./file.js";
import { type Observation, rebuild, refOf } from "./rebuild-objects.js";

export type Scopes = Pick<PluginDefinition, "reconcilers" | "reads">;
type Read = { query: ObjectQuery & Partial<HttpQuery>; reply: JsonObject };

export function readsOf({ reads }: ReplayInput): Read[] {
  const parsed = reads.map(({ query, reply }) => ({ query: parseOrText(query), reply: parseOrText(reply) }));
  return parsed.filter(({ query, reply }) => isObject(query) && isObject(reply)) as unknown as Read[];
}

export function observationsIn({ query, reply }: Read, scopes: Scopes): Observation[] {
  const scope = scopes.reads.find((candidate) => query.kind && coversKind(candidate, query));
  const items = query.kind && Array.isArray(reply.items) ? reply.items.filter(isKubeObject) : [];
  return items.map((object) => ({ cluster: query.cluster, object, matched: scope ? [query, scope] : [query] }));
}

export function fixtureObject(
  { cluster, apiVersion, kind, namespace, name }: ObjectRef,
  fields: Json = {},
): JsonObject {
  const identity = { cluster: cluster || undefined, apiVersion, kind, metadata: { namespace, name } };
  return {
    ...identity,
    ...(fields as JsonObject),
    metadata: { ...(member(fields, "metadata") as JsonObject), ...identity.metadata },
  };
}

/** `children` need their namespaces. */
export function initialObjectsOf(observations: Observation[], children: ObjectRef[] = []): JsonObject[] {
  const byIdentity = new Map<string, Observation[]>();
  for (const observation of observations) {
    const identity = identityOf(refOf(observation));
    byIdentity.set(identity, [...(byIdentity.get(identity) ?? []), observation]);
  }
  for (const { cluster, namespace: name } of children) {
    if (!name || observations.some((it) => it.cluster === cluster && it.object.metadata.namespace === name)) continue;
    const observation = { cluster, object: { apiVersion: "v1", kind: "Namespace", metadata: { name } }, matched: [] };
    if (!byIdentity.has(identityOf(refOf(observation)))) byIdentity.set(identityOf(refOf(observation)), [observation]);
  }
  const uids = new Set(observations.map(({ object }) => object.metadata.uid));
  return [...byIdentity.values()].map((seen) => {
    const object = rebuild(seen);
    // The garbage collector would take an object whose owner is not in the fixture.
    const owners = object.metadata.ownerReferences?.filter(({ uid }) => uids.has(uid));
    const metadata = {
      ...object.metadata,
      resourceVersion: undefined,
      ownerReferences: owners?.length ? owners : undefined,
    };
    return fixtureObject(refOf(seen[0]!), { ...object, metadata });
  });
}

function kindsOf(reads: Read[]): JsonObject[] {
  const custom = reads.filter(({ query }) => query.kind && !BUILT_IN_KINDS.some((kind) => isOfKind(query, kind)));
  const kinds = custom.map(({ query: { cluster, apiVersion, kind }, reply: { served, namespaced, resource } }) => {
    const traits = served === false ? { served } : { namespaced, plural: resource };
    return [`${cluster} ${apiVersion} ${kind}`, { cluster, apiVersion, kind, ...traits }] as const;
  });
  return [...new Map(kinds).values()];
}

/** Endpoints answer the call's GETs as they did then. */
function endpointsOf(reads: Read[]): JsonObject {
  const endpoints: Record<string, JsonObject> = {};
  for (const { query, reply } of reads) {
    if (!query.http) continue;
    const { status, headers, body, base64, error } = reply;
    const stated = error === undefined ? { status, headers, body, base64 } : { unreachable: true };
    (endpoints[query.http.endpoint] ??= {})[requestKey("GET", query.http.path, query.http.pod)] = stated;
  }
  return endpoints;
}

export function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

/** All of a fixture's first keys but `objects`. */
export function settingsOf(recording: ReplayInput): JsonObject {
  const { now, config } = requestOf(recording);
  const reads = readsOf(recording);
  return {
    name: `${describe(recording.object)}, as recorded at ${recording.startedAt}`,
    now,
    config: unlessEmpty(config),
    kinds: unlessEmpty(kindsOf(reads)),
    endpoints: unlessEmpty(endpointsOf(reads)),
  };
}
