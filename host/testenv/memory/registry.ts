// The rules of a write: preconditions, server-set metadata, subresources, finalizers.
import type { Clock } from "../../base/clock.js";
import { jsonEqual, type Json } from "../../base/json.js";
import type { KubeObject, ObjectMeta } from "../../kube/objects.js";
import { CRDS, NAMESPACES } from "../../kube/built-in-kinds.js";
import type { Kind } from "../../kube/kinds.js";
import { conform, invalidValue } from "../../kube/schema.js";
import { checkedBody, checkPreconditions, patched, validated, type PatchType } from "./bodies.js";
import { trackApply, trackUpdate, type FieldManager } from "./managed-fields.js";
import { normalise } from "./normalise.js";
import {
  StatusError,
  alreadyExists,
  conflict,
  forbidden,
  invalid,
  notFound,
  unreadablePatch,
} from "./status-errors.js";
import { storageKey, type Storage, type Versions } from "./storage.js";
import { accepted, writesStatus } from "./subresources.js";
import type { DeleteOptions, Target } from "./target.js";
import type { WebhookCalls } from "./webhooks.js";

/** What a new object gets in place of the server's own values. */
export type Identity = { uid?: string; generation?: number; creationTimestamp?: string };

export interface Write extends Target {
  webhooks?: WebhookCalls;
}

export const ORPHAN_FINALIZER = "orphan";
export const FOREGROUND_FINALIZER = "foregroundDeletion";
const POLICY_FINALIZERS = new Map([
  ["Orphan", ORPHAN_FINALIZER],
  ["Foreground", FOREGROUND_FINALIZER],
]);
const STALE = "the object has been modified; please apply your changes to the latest version and try again";
const COUNTS_GENERATIONS = /^(Pod|.*Set|Deployment|.*Job|Ingress|.*Policy|PodDisruptionBudget|CustomResource.*)$/;

/** These wait for their contents to go first. */
const isContainer = (kind: Kind): boolean => kind === NAMESPACES || kind === CRDS;

const orphansByDefault = (kind: Kind): boolean => !kind.schema && ["Job", "ReplicationController"].includes(kind.kind);

export class Registry {
  private created = 0;
  private readonly pins = new Map<string, Identity>();

  constructor(
    private readonly storage: Storage,
    private readonly clock: Clock,
    private readonly uidPrefix: string,
  ) {}

  pin({ kind, namespace, name }: Write, identity: Identity): void {
    if (!this.storage.get(kind, namespace, name)) this.pins.set(storageKey(kind, namespace, name), identity);
  }

  create(write: Write, body: Json): KubeObject {
    const object = checkedBody(write, body);
    if (object.metadata.resourceVersion) {
      throw new StatusError(500, "resourceVersion should not be set on objects to be created");
    }
    return this.insert(write, this.updated(write, undefined, object));
  }

  replace(write: Write, body: Json): KubeObject {
    const [live, object] = [this.existing(write), checkedBody(write, body)];
    const { kind, name } = write;
    checkPreconditions(write, live, { uid: object.metadata.uid });
    if (kind.schema && !object.metadata.resourceVersion) {
      throw invalid(kind, name, [invalidValue("metadata.resourceVersion", 0, "must be specified for an update")]);
    }
    return this.update(write, live, this.updated(write, live, object));
  }

  patch(write: Write, type: PatchType, patch: Json): KubeObject {
    const live = this.existing(write);
    return this.update(write, live, this.updated(write, live, checkedBody(write, patched(live, type, patch))));
  }

  apply(write: Write, body: Json, force: boolean): KubeObject {
    const { kind, namespace, name, subresource } = write;
    const applied = checkedBody(write, body, unreadablePatch);
    if (applied.metadata.managedFields) throw new StatusError(400, "metadata.managedFields must be nil");
    const live = subresource ? this.existing(write) : this.storage.get(kind, namespace, name);
    const [undeclared] = kind.schema ? conform(applied, kind.schema).unknown : [];
    if (undeclared) throw unreadablePatch(`.${undeclared}: field not declared in schema`);
    const next = trackApply(live, applied, this.fieldManager(write), force);
    if (live) return this.update(write, live, next);
    const { uid } = applied.metadata;
    if (!uid) return this.insert(write, next);
    throw conflict(
      kind,
      name,
      `uid mismatch: the provided object specified UID ${uid}, and no existing object was found`,
    );
  }

  /** Gives the object if it has to wait for something, and undefined if it is gone. */
  delete(write: Write, { preconditions = {}, propagationPolicy }: DeleteOptions): KubeObject | undefined {
    const { kind, dryRun } = write;
    if (propagationPolicy && propagationPolicy !== "Background" && !POLICY_FINALIZERS.has(propagationPolicy)) {
      throw new StatusError(422, `propagationPolicy: Unsupported value: "${propagationPolicy}"`);
    }
    const live = this.existing(write);
    checkPreconditions(write, live, preconditions);
    write.webhooks?.validate(write, live);
    let { finalizers = [], deletionTimestamp, generation } = live.metadata;
    if (!deletionTimestamp && orphansByDefault(kind)) propagationPolicy ??= "Orphan";
    if (propagationPolicy) {
      const others = finalizers.filter((name) => name !== ORPHAN_FINALIZER && name !== FOREGROUND_FINALIZER);
      const wanted = POLICY_FINALIZERS.get(propagationPolicy);
      finalizers = wanted ? [...others, wanted] : others;
    }
    if (finalizers.length === 0 && !isContainer(kind)) return void (dryRun || this.storage.remove(kind, live));
    if (!deletionTimestamp && generation) generation++;
    deletionTimestamp ??= this.timestamp();
    const metadata = { ...live.metadata, finalizers, generation, deletionTimestamp, deletionGracePeriodSeconds: 0 };
    return this.store(write, live, normalise(kind, { ...live, metadata }));
  }

  existing({ kind, namespace, name }: Write): KubeObject {
    const live = this.storage.get(kind, namespace, name);
    if (!live) throw notFound(kind, name);
    return live;
  }

  private insert(write: Write, sent: KubeObject): KubeObject {
    const { kind, namespace, name, webhooks } = write;
    if (namespace) this.checkNamespace(write, namespace);
    const given = webhooks?.mutate(write, undefined, sent) ?? sent;
    const identity = this.pins.get(storageKey(kind, namespace, name)) ?? {};
    const metadata: ObjectMeta = {
      ...given.metadata,
      uid: identity.uid ?? `${this.uidPrefix}-0000-4000-8000-${String(this.created + 1).padStart(12, "0")}`,
      creationTimestamp: identity.creationTimestamp ?? this.timestamp(),
      generation: identity.generation ?? (kind.schema || COUNTS_GENERATIONS.test(kind.kind) ? 1 : undefined),
      resourceVersion: undefined,
      deletionTimestamp: undefined,
      deletionGracePeriodSeconds: undefined,
    };
    const object = validated(write, undefined, { ...given, metadata, ...(kind.hasStatus && { status: undefined }) });
    webhooks?.validate(write, undefined, object);
    const versions = webhooks?.convert(write, undefined, object);
    if (this.storage.get(kind, namespace, name)) throw alreadyExists(kind, name);
    this.created++;
    this.pins.delete(storageKey(kind, namespace, name));
    return write.dryRun ? object : this.storage.put(kind, object, versions);
  }

  private checkNamespace({ kind, name }: Write, namespace: string): void {
    const found = this.storage.get(NAMESPACES, undefined, namespace);
    if (!found) throw notFound(NAMESPACES, namespace);
    if (!found.metadata.deletionTimestamp) return;
    const message = `unable to create new content in namespace ${namespace} because it is being terminated`;
    throw forbidden(kind, name, { reason: "NamespaceTerminating", field: "metadata.namespace", message });
  }

  private update(write: Write, live: KubeObject, given: KubeObject): KubeObject {
    const { kind, name, subresource, webhooks } = write;
    const { uid, resourceVersion, creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds, generation } =
      live.metadata;
    if ((given.metadata.resourceVersion || resourceVersion) !== resourceVersion) throw conflict(kind, name, STALE);
    // The status of a custom kind takes nothing from the metadata that is sent, so its uid goes unchecked.
    if ((given.metadata.uid || uid) !== uid && !(subresource && kind.schema)) {
      throw invalid(kind, name, [invalidValue("metadata.uid", given.metadata.uid, "field is immutable")]);
    }
    const wanted = accepted(kind, subresource, live, webhooks?.mutate(write, live, given) ?? given);
    const fixed = {
      uid,
      resourceVersion,
      creationTimestamp,
      deletionTimestamp,
      deletionGracePeriodSeconds,
      generation,
    };
    const next = validated(write, live, { ...wanted, metadata: { ...wanted.metadata, ...fixed } });
    if (
      generation &&
      !writesStatus(subresource) &&
      !jsonEqual({ ...live, metadata: null }, { ...next, metadata: null })
    ) {
      next.metadata.generation = generation + 1;
    }
    webhooks?.validate(write, live, next);
    const stays = !deletionTimestamp || next.metadata.finalizers || isContainer(kind);
    if (stays) return this.store(write, live, next, webhooks?.convert(write, live, next));
    if (!write.dryRun) this.storage.remove(kind, live);
    return next;
  }

  private store({ kind, dryRun }: Write, live: KubeObject, next: KubeObject, versions?: Versions): KubeObject {
    if (jsonEqual(withoutTimes(live), withoutTimes(next))) return live;
    return dryRun ? next : this.storage.put(kind, next, versions);
  }

  /** Unlike an apply, an update comes to own the defaults that it causes. */
  private updated(write: Write, live: KubeObject | undefined, given: KubeObject): KubeObject {
    const { kind } = write;
    const next = normalise(
      kind,
      kind.schema ? (conform(given, kind.schema, { dropsNull: true }).value as KubeObject) : given,
    );
    next.metadata.managedFields = given.metadata.managedFields ?? undefined;
    return trackUpdate(live, next, this.fieldManager(write));
  }

  private fieldManager({ kind, manager, subresource }: Write): FieldManager {
    return { kind, manager, subresource, time: this.timestamp() };
  }

  timestamp(): string {
    return new Date(this.clock.now()).toISOString().replace(/\.\d+Z$/, "Z");
  }
}

function withoutTimes(object: KubeObject): KubeObject {
  const managedFields = object.metadata.managedFields?.map((entry) => ({ ...entry, time: undefined }));
  return { ...object, metadata: { ...object.metadata, managedFields } };
}
