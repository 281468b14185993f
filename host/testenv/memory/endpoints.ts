// Turns an HTTP request for an object into a read or a write.
import { messageOf } from "../../base/errors.js";
import { member, parseJson, type Json, type JsonObject } from "../../base/json.js";
import type { ApiRequest, ApiResponse } from "../../kube/transport.js";
import type { Kind } from "../../kube/kinds.js";
import type { PatchType } from "./bodies.js";
import { evict } from "./eviction.js";
import type { Reads } from "./reads.js";
import { StatusError, jsonResponse, noSuchPath } from "./status-errors.js";
import type { Registry, Write } from "./registry.js";
import type { DeleteOptions } from "./target.js";
import type { Route } from "./routes.js";
import { ScaleEndpoint } from "./scale.js";
import type { Storage } from "./storage.js";
import { hasSubresource, isPod } from "./subresources.js";
import type { WebhookCalls } from "./webhooks.js";

export interface Backend {
  storage: Storage;
  registry: Registry;
  reads: Reads;
  webhooks?: WebhookCalls;
}

const SUCCESS = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Success" };

function bodyOf(request: ApiRequest): Json {
  try {
    return parseJson(request.body || "{}");
  } catch (error) {
    throw new StatusError(400, `the body is not JSON: ${messageOf(error)}`);
  }
}

function nameIn(body: Json, storage: Storage): string {
  const text = (key: string): string => String(member(member(body, "metadata"), key) ?? "");
  return text("name") || (text("generateName") && text("generateName") + String(storage.revision).padStart(5, "0"));
}

const notAllowed = (): StatusError =>
  new StatusError(405, "the server does not allow this method on the requested resource");

function patchTypeOf({ contentType = "" }: ApiRequest, { query }: Route): PatchType | "apply" {
  const type = /^application\/(apply|merge|json)-patch\+/.exec(contentType)?.[1] as PatchType | "apply" | undefined;
  if (!type) throw new StatusError(415, `the in-memory server does not take a patch of type ${contentType}`);
  if (type === "apply" && !query.get("fieldManager"))
    throw new StatusError(422, "fieldManager: Required value: is required for apply patch");
  return type;
}

const isForced = ({ query }: Route): boolean => query.get("force") === "true";

function patch({ storage, registry }: Backend, write: Write, route: Route, request: ApiRequest): ApiResponse {
  const type = patchTypeOf(request, route);
  if (type !== "apply") return jsonResponse(200, registry.patch(write, type, bodyOf(request)));
  const existed = storage.get(write.kind, write.namespace, write.name) !== undefined;
  return jsonResponse(existed ? 200 : 201, registry.apply(write, bodyOf(request), isForced(route)));
}

function serveScale(scale: ScaleEndpoint, route: Route, request: ApiRequest): Json {
  if (request.method === "GET") return scale.get();
  if (request.method === "PUT") return scale.replace(bodyOf(request));
  if (request.method !== "PATCH") throw notAllowed();
  const type = patchTypeOf(request, route);
  return type === "apply" ? scale.apply(bodyOf(request), isForced(route)) : scale.patch(type, bodyOf(request));
}

function remove({ storage, registry }: Backend, write: Write, { query }: Route, request: ApiRequest): ApiResponse {
  const { kind, namespace, name } = write;
  const uid = storage.get(kind, namespace, name)?.metadata.uid;
  // The options are either all in the body or all in the query.
  const options = (request.body ? bodyOf(request) : Object.fromEntries(query)) as DeleteOptions & JsonObject;
  const waiting = registry.delete({ ...write, dryRun: options.dryRun !== undefined }, options);
  const details = { name, group: kind.group || undefined, kind: kind.plural, uid };
  return jsonResponse(200, waiting ?? { ...SUCCESS, details });
}

export function serve(backend: Backend, kind: Kind, route: Route, request: ApiRequest): ApiResponse {
  const { storage, registry, reads, webhooks } = backend;
  const { namespace, name = "", subresource, query } = route;
  const manager = query.get("fieldManager") || "unknown";
  const write = { kind, namespace, name, subresource, manager, dryRun: query.has("dryRun"), webhooks };
  if (namespace ? !kind.namespaced : kind.namespaced && (name || request.method !== "GET")) throw noSuchPath();
  if (subresource === "scale") {
    return jsonResponse(200, serveScale(new ScaleEndpoint(registry, storage, write), route, request));
  }
  if (subresource === "eviction" && isPod(kind)) {
    if (request.method !== "POST") throw notAllowed();
    evict(registry, storage, write, bodyOf(request));
    return jsonResponse(201, { ...SUCCESS, code: 201 });
  }
  if (subresource && !hasSubresource(kind, subresource)) throw noSuchPath();
  if (subresource && request.method === "DELETE") throw notAllowed();

  switch (`${request.method} ${name ? "object" : "collection"}`) {
    case "GET collection":
      return jsonResponse(200, reads.list(kind, route));
    case "GET object":
      return jsonResponse(200, registry.existing(write));
    case "POST collection": {
      const body = bodyOf(request) as JsonObject;
      if (kind.group === "authorization.k8s.io") return jsonResponse(201, { ...body, status: { allowed: true } });
      return jsonResponse(201, registry.create({ ...write, name: nameIn(body, storage) }, body));
    }
    case "PUT object":
      return jsonResponse(200, registry.replace(write, bodyOf(request)));
    case "PATCH object":
      return patch(backend, write, route, request);
    case "DELETE object":
      return remove(backend, write, route, request);
    default:
      throw notAllowed();
  }
}
