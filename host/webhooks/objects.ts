import { Failure } from "../base/errors.js";
import type { JsonObject } from "../base/json.js";
import { versionsOf } from "../engine/model/crd-versions.js";
import { CRDS } from "../kube/built-in-kinds.js";
import type { Cluster } from "../kube/cluster.js";
import { ApiError, hasCode } from "../kube/errors.js";
import type { KubeObject, Resource } from "../kube/objects.js";
import type { ClusterRequest } from "../kube/request.js";
import { nameSelector } from "../kube/selectors.js";
import type { Entry, Informer, Selection } from "../store/informer.js";
import { Informers } from "../store/informers.js";
import { entryOf } from "../store/mirror.js";
import { FIELD_MANAGER } from "./names.js";

export type Stored = Entry & { object: KubeObject };

export interface Watch {
  informer: Informer<Stored>;
  release(): void;
}

function decode(object: KubeObject): Stored {
  object.metadata.managedFields = undefined;
  // A CRD's schemas can be megabytes.
  if (object.kind === CRDS.kind) {
    const versions = versionsOf(object).map(({ name, served, storage }) => ({ name, served, storage }));
    object.spec = { conversion: (object.spec as JsonObject).conversion, versions };
  }
  return { ...entryOf(object), object };
}

/** Throws where the watch has failed. False means that it is still listing. */
export function isSynced({ informer: { state } }: Watch): boolean {
  if ("message" in state) throw new ApiError(state.phase === "forbidden" ? 403 : 0, state.phase, state.message);
  return state.phase === "ready";
}

/** The host's watches on what it registers, and its writes to that. Each write is under the version that it saw. */
export class Objects {
  private readonly informers: Informers<Stored>;

  constructor(
    private readonly cluster: Cluster,
    private readonly changed: () => void,
  ) {
    this.informers = new Informers(cluster, decode);
  }

  watch({ apiVersion, kind }: Resource, { name, ...rest }: Partial<Selection> & { name?: string }): Watch {
    const { informer, release } = this.informers.acquire({
      apiVersion,
      kind,
      fieldSelector: name && nameSelector(name),
      ...rest,
    });
    informer.subscribe({ changed: this.changed, stateChanged: this.changed });
    return { informer, release };
  }

  /** By apply, since RBAC can limit that to one name. No object has this version, so an existing one gives 409. */
  async create(
    resource: Resource,
    { metadata, ...content }: JsonObject & { metadata: JsonObject & { name: string } },
  ): Promise<void> {
    const { apiVersion, kind } = resource;
    const body = { apiVersion, kind, metadata: { ...metadata, resourceVersion: "1" }, ...content };
    try {
      this.informers.wrote(await this.send(resource, metadata, { method: "PATCH", patchType: "apply", body }));
    } catch (error) {
      // Here it is the namespace that is missing, which no watch will mend.
      throw hasCode(error, 404) ? new Failure(error.message) : error;
    }
  }

  /** With what the watch leaves out. */
  whole(resource: Resource, live: Stored): Promise<KubeObject> {
    return this.send(resource, live, { method: "GET" });
  }

  async patch(
    resource: Resource,
    live: Stored,
    { metadata, ...content }: JsonObject & { metadata?: JsonObject },
  ): Promise<void> {
    const body = { metadata: { ...metadata, resourceVersion: live.resourceVersion }, ...content };
    this.informers.wrote(await this.send(resource, live, { method: "PATCH", patchType: "merge", body }));
  }

  async delete(resource: Resource, live: Stored): Promise<void> {
    const body = { preconditions: { resourceVersion: live.resourceVersion } };
    await this.send(resource, live, { method: "DELETE", body });
    this.informers.deleted(resource.apiVersion, resource.kind, live);
  }

  async catchUp(): Promise<void> {
    await Promise.all([...this.informers.all()].map((informer) => informer.catchUp()));
  }

  close(): void {
    this.informers.close();
  }

  private send(
    resource: Resource,
    { namespace, name }: { namespace?: string; name: string },
    request: Pick<ClusterRequest, "method" | "patchType" | "body">,
  ): Promise<KubeObject> {
    const query = request.patchType && { fieldManager: FIELD_MANAGER };
    // Urgent, since every write slot may be taken by a write that waits on the webhook that this one repairs.
    return this.cluster.request({
      resource,
      namespace,
      name,
      query,
      urgent: true,
      retries: 1,
      timeoutMs: 10_000,
      ...request,
    });
  }
}

/** The object has changed since its watch last spoke, which is about to say so. */
export const isStale = (error: unknown): boolean => hasCode(error, 404, 409);
