import type * as abi from "./abi.js";
import { ask, request } from "./runtime/call.js";
import type { Config, ObjectOf, Query } from "./types.js";

/** The Plugin's `spec.config`, checked against the schema in plugin.yaml and with its defaults filled in. */
export function config(): Config {
  return request().config!;
}

/**
 * The objects of a kind, sorted by namespace and name. The reconciled object is reconciled again when they change.
 * If the host cannot tell what there is, the call ends here and is made again when it can.
 *
 * @example
 * const pods = list("v1", "Pod", { namespace: "shop", labelSelector: "app=web", select: [".status.phase"] });
 */
export function list<ApiVersion extends string, Kind extends string>(
  apiVersion: ApiVersion,
  kind: Kind,
  query?: Query,
): ObjectOf<ApiVersion, Kind>[] {
  return readObjects({ ...query, apiVersion, kind }).items as ObjectOf<ApiVersion, Kind>[];
}

/**
 * One object, or undefined if there is none. Unless `query` names a namespace, it is sought in the reconciled object's.
 *
 * @example
 * const settings = get("v1", "ConfigMap", "settings");
 */
export function get<ApiVersion extends string, Kind extends string>(
  apiVersion: ApiVersion,
  kind: Kind,
  name: string | undefined,
  query?: Omit<Query, "name">,
): ObjectOf<ApiVersion, Kind> | undefined {
  const { object, oldObject } = request();
  const namespace = query?.namespace || (object ?? oldObject)?.metadata?.namespace;
  const { items, namespaced } = readObjects({ ...query, apiVersion, kind, name, namespace });
  if (namespaced && !namespace) throw new Error(`get() needs the namespace of ${kind} "${name}"`);
  return items[0] as ObjectOf<ApiVersion, Kind> | undefined;
}

/**
 * Like {@link list}, but goes on where the kind is not served or cannot be read. Then `items` is undefined, so that it
 * cannot be taken for an empty list.
 *
 * @example
 * const hasPrometheus = tryList("monitoring.coreos.com/v1", "ServiceMonitor", { owned: true }).served;
 */
export function tryList<ApiVersion extends string, Kind extends string>(
  apiVersion: ApiVersion,
  kind: Kind,
  query?: Query,
): Omit<abi.ObjectsReply, "items"> & { items?: ObjectOf<ApiVersion, Kind>[] } {
  const reply = readObjects({ ...query, apiVersion, kind, optional: true });
  return { ...reply, items: reply.served && !reply.error ? (reply.items as ObjectOf<ApiVersion, Kind>[]) : undefined };
}

function readObjects(query: abi.ObjectQuery): abi.ObjectsReply {
  const isUnset = (key: "name" | "namespace"): boolean => key in query && !query[key];
  const lacksSelector = "labelSelector" in query && query.labelSelector == null;
  if (isUnset("name") || lacksSelector || Object.values(query.where ?? {}).includes(undefined)) {
    return { items: [], served: true };
  }
  const reply = ask({ ...query, namespace: query.namespace || undefined }) as abi.ObjectsReply;
  // Only the host knows whether the kind has namespaces.
  return isUnset("namespace") && reply.namespaced ? { ...reply, items: [] } : reply;
}

/** What {@link httpGet} takes beside the endpoint and the path. */
export type HttpOptions = Omit<abi.HttpQuery["http"], "endpoint" | "path">;

/**
 * A GET from an outside service that plugin.yaml names. The object is reconciled again when the answer changes. With no
 * answer, a 429 or a 5xx, the call ends here and is made again later. Put a user's text through `encodeURIComponent`.
 *
 * @example
 * const { status, body } = httpGet("vault", `/secrets/${encodeURIComponent(name)}`, { maxAge: 60 });
 */
export function httpGet(endpoint: string, path: string, options?: HttpOptions): abi.HttpResponse {
  return ask({ http: { endpoint, path, ...options } }) as abi.HttpResponse;
}

/** Like {@link httpGet}, but gives `{ error }` where that would end the call. */
export function tryHttpGet(endpoint: string, path: string, options?: HttpOptions): abi.HttpReply {
  return ask({ http: { endpoint, path, ...options }, optional: true }) as abi.HttpReply;
}

/** What became of each write and request of one plan. */
export interface Outcomes extends abi.OutcomesReply {
  generation: number;
  items: abi.Outcome[];
}

/**
 * What became of this object's last plan. It is undefined until this host has carried one out, as after a restart:
 * leave the status alone until then.
 */
export function outcomes(): Outcomes | undefined {
  const reply = ask({ outcomes: true }) as abi.OutcomesReply;
  return reply.items ? (reply as Outcomes) : undefined;
}
