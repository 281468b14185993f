import { createHash } from "node:crypto";
import type { Clock } from "../../base/clock.js";
import { jsonEqual, type Json } from "../../base/json.js";
import { ManualClock } from "../../base/manual-clock.js";
import type { KubeObject } from "../../kube/objects.js";
import type { ApiRequest, ApiResponse, Transport, WatchListener } from "../../kube/transport.js";
import { gcStepsFor, mayCreateGarbage, type GcStep } from "./garbage-collector.js";
import { discover } from "./discovery.js";
import { serve, type Backend } from "./endpoints.js";
import { CRDS, NAMESPACES } from "../../kube/built-in-kinds.js";
import { ServedKinds } from "../../kube/served-kinds.js";
import { collectionOf, kindsOfCrd, type Kind, type KindDeclaration } from "../../kube/kinds.js";
import { Reads } from "./reads.js";
import { StatusError, noSuchPath } from "./status-errors.js";
import { Registry, type Identity, type Write } from "./registry.js";
import type { DeleteOptions } from "./target.js";
import { parseRoute, type Route } from "./routes.js";
import { Storage, type Change } from "./storage.js";
import { WebhookCalls, type WebhookHandler } from "./webhooks.js";

export interface MemoryApiServerOptions {
  /** Tells one server's address and uids from another's. */
  name?: string;
  clock?: Clock;
  /** Custom kinds to serve without a CRD. */
  kinds?: KindDeclaration[];
  /** With false, garbage stays until `collectGarbage` is called. */
  collectsGarbage?: boolean;
}

/** An object, or just what names one. */
export type Reference = { apiVersion: string; kind: string } & (
  { namespace?: string; name: string } | { metadata: { namespace?: string; name: string } }
);

type WriteOptions = { manager?: string; subresource?: "status" | "approval" | "resize" };

export const SYSTEM_NAMESPACES = ["default", "kube-node-lease", "kube-public", "kube-system"];

function asResponse(error: unknown): ApiResponse {
  if (error instanceof StatusError) return error.response;
  throw error;
}

/**
 * One cluster in memory. The same requests in the same order give the same answers, uids included.
 * It allows everybody everything: wrap it in a FaultyTransport to inject errors.
 * Beside the Transport it has direct, synchronous methods, which throw a StatusError where the server would refuse.
 */
export class MemoryApiServer implements Transport {
  readonly server: string;
  /** They see what is sent through the Transport, and not the direct methods' writes. */
  webhooks: WebhookHandler | undefined;
  private readonly kinds: ServedKinds;
  private readonly backend: Backend;
  private mayHoldGarbage = false;

  constructor(private readonly options: MemoryApiServerOptions = {}) {
    const { name = "home", clock = new ManualClock() } = options;
    const storage = new Storage();
    const uidPrefix = createHash("sha256").update(name).digest("hex").slice(0, 8);
    this.server = `memory://${name}`;
    this.kinds = new ServedKinds(options.kinds);
    this.backend = { storage, registry: new Registry(storage, clock, uidPrefix), reads: new Reads(storage) };
    storage.subscribe((change) => this.changed(change));
    for (const name of SYSTEM_NAMESPACES)
      this.backend.registry.create({ kind: NAMESPACES, name, manager: "kube-apiserver" }, {});
  }

  async send(request: ApiRequest): Promise<ApiResponse> {
    return this.answering(request, (route) => {
      if (!route) return discover(this.kinds.all(), request.path, request.accept);
      const webhooks = this.webhooks && new WebhookCalls(this.webhooks, request, (kind) => this.versionsOf(kind));
      const attempt = (): ApiResponse =>
        this.writing(() => serve({ ...this.backend, webhooks }, this.kindAt(route), route, request));
      return webhooks ? webhooks.run(attempt).catch(asResponse) : attempt();
    });
  }

  async watch(request: ApiRequest, listener: WatchListener): Promise<ApiResponse> {
    return this.answering(request, (route) => {
      if (!route) throw noSuchPath();
      return this.backend.reads.watch(this.kindAt(route), route, listener, request.signal);
    });
  }

  /** The objects outlive a client, so that a new one can start on them. Its watches end by their own signals. */
  async close(): Promise<void> {}

  get(reference: Reference): KubeObject | undefined {
    const { kind, namespace, name } = this.writeTo(reference);
    return structuredClone(this.backend.storage.get(kind, namespace, name));
  }

  /** Without a type, every object. */
  list(type?: { apiVersion: string; kind: string }): KubeObject[] {
    const { storage } = this.backend;
    return structuredClone(type ? storage.list(this.kindOf(type)) : storage.everything().map(({ object }) => object));
  }

  create(object: KubeObject, options?: WriteOptions): KubeObject {
    return this.direct((registry) => registry.create(this.writeTo(object, options), object));
  }

  /** Forced, unless told otherwise. */
  apply(object: KubeObject, options: WriteOptions & { force?: boolean } = {}): KubeObject {
    return this.direct((registry) => registry.apply(this.writeTo(object, options), object, options.force ?? true));
  }

  /** A list is a JSON patch, and anything else a merge patch. */
  patch(reference: Reference, patch: Json, options?: WriteOptions): KubeObject {
    const type = Array.isArray(patch) ? "json" : "merge";
    return this.direct((registry) => registry.patch(this.writeTo(reference, options), type, patch));
  }

  delete(reference: Reference, options: DeleteOptions = {}): void {
    this.direct((registry) => registry.delete(this.writeTo(reference), options));
  }

  /** Fixes the identity of an object that is yet to be created. */
  pin(reference: Reference, identity: Identity): void {
    if (this.kinds.find(reference)) this.backend.registry.pin(this.writeTo(reference), identity);
  }

  /** Rises with each change to any object. */
  get revision(): number {
    return this.backend.storage.revision;
  }

  get openWatches(): number {
    return this.backend.reads.openWatches;
  }

  /** Calls the listener with each change as it is stored. The listener must neither write nor modify what it is given. */
  onChange(listener: (change: Change) => void): () => void {
    return this.backend.storage.subscribe(listener);
  }

  /** Ends every watch cleanly, as a server does now and then. */
  endWatches(): void {
    this.backend.reads.endWatches();
  }

  /** Forgets the past, so that a watch or a paged list from before now gets 410. */
  compact(): void {
    this.backend.storage.compact(0);
    this.backend.reads.expirePages();
  }

  collectGarbage(): void {
    while (this.mayHoldGarbage) {
      this.mayHoldGarbage = false;
      for (const step of gcStepsFor(this.backend.storage.everything(), this.kinds.all())) this.perform(step);
    }
  }

  private perform(step: GcStep): void {
    const { registry, storage } = this.backend;
    const { kind, object } = step.on;
    const { namespace, name } = object.metadata;
    const write = { kind, namespace, name, manager: "kube-controller-manager" };
    if (step.action === "delete") registry.delete(write, { propagationPolicy: step.propagationPolicy });
    else if (step.action === "patch") registry.patch(write, "merge", { metadata: step.metadata });
    else storage.remove(kind, object);
  }

  private changed(change: Change): void {
    const { collection, before, after } = change;
    this.mayHoldGarbage ||= mayCreateGarbage(change, this.backend.storage, this.kinds);
    if (collection !== collectionOf(CRDS) || jsonEqual(before?.spec, after?.spec)) return;
    const { name } = (after ?? before)!.metadata;
    this.kinds.define(name, after ? kindsOfCrd(after) : []);
    this.backend.reads.endWatches(name);
  }

  private answering<T>(request: ApiRequest, answer: (route: Route | undefined) => T): T | ApiResponse {
    request.signal?.throwIfAborted();
    try {
      return answer(parseRoute(request.path));
    } catch (error) {
      return asResponse(error);
    }
  }

  private writing<T>(write: () => T): T {
    const result = write();
    if (this.options.collectsGarbage !== false) this.collectGarbage();
    return result;
  }

  private direct<T>(write: (registry: Registry) => T): T {
    return structuredClone(this.writing(() => write(this.backend.registry)));
  }

  private versionsOf(kind: Kind): Kind[] {
    return this.kinds.all().filter((other) => collectionOf(other) === collectionOf(kind));
  }

  private kindAt({ apiVersion, plural }: Route): Kind {
    const kind = this.kinds.findByPlural(apiVersion, plural);
    if (!kind) throw noSuchPath();
    return kind;
  }

  private kindOf(type: { apiVersion: string; kind: string }): Kind {
    const kind = this.kinds.find(type);
    if (!kind) throw new StatusError(404, `${type.apiVersion} ${type.kind} is not served`);
    return kind;
  }

  private writeTo(reference: Reference, { manager = "test", subresource }: WriteOptions = {}): Write {
    const kind = this.kindOf(reference);
    const { namespace = "default", name } = "metadata" in reference ? reference.metadata : reference;
    return { kind, namespace: kind.namespaced ? namespace : undefined, name, manager, subresource };
  }
}

export { MemoryApiServer as World };
