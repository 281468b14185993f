import { stringifyJson } from "../../base/json.js";
import { ApiError, hasCode } from "../../kube/errors.js";
import type { KubeObject } from "../../kube/objects.js";
import { asDryRun, type ClusterRequest } from "../../kube/request.js";
import { userOn } from "../auth/accounts.js";
import { shownToPlugin } from "../cache/bookkeeping.js";
import { CachedObject } from "../cache/cached-object.js";
import type { CacheChange } from "../cache/subscriptions.js";
import type { ClusterContext } from "../context/cluster-context.js";
import type { PluginContext } from "../context/plugin-context.js";
import { type Intent, mayForce, type Subject, type Target, type Write } from "../diff/change-set.js";
import type { ObjectRef } from "../model/abi.js";
import { conflictingManagers, writeErrorOf } from "../model/api-errors.js";
import type { WriteError } from "../model/errors.js";
import type { WriteTrace } from "../model/observer.js";
import type { ReconcileSpan } from "../model/tracing.js";
import { resolveClash } from "./recovery/clashes.js";
import { explainImmutable } from "./recovery/immutable.js";
import { avoidNulls } from "./recovery/nulls.js";
import type { Remedy } from "./recovery/remedy.js";

/** The plugin that writes. It need not be running, as when its finalizers are released. */
export type Sender = Pick<PluginContext, "name" | "account" | "cluster">;

export interface WriterOptions {
  /** See loop-detector.ts. */
  depth: number;
  beforeSend(): void;
  /** Whether traces have the objects before and after each write, which costs a print of each. */
  tracesObjects?: boolean;
  span?: ReconcileSpan;
}

export interface WriteReply {
  /** The object as it was last seen. */
  live: CachedObject | undefined;
  error?: WriteError;
  /** Nothing was written, since the object had changed. */
  wasStale?: boolean;
}

// Nulls in the plan, an emptied map and a clash each take one.
const MOST_REMEDIES = 3;

function textOf(object: KubeObject): string {
  return stringifyJson(shownToPlugin(object));
}

export function patchRequest(
  { resource, ref }: Pick<Target, "resource" | "ref">,
  write: Write,
  force: boolean,
): ClusterRequest {
  const { type, manager, subresource, body, text } = write;
  if (type === "delete") throw new Error("a delete must come from the gate");
  const query = {
    fieldManager: manager,
    force: force && type === "apply" ? "true" : undefined,
    // By default the server parses an apply twice, only to warn of repeated keys. Unknown fields fail either way.
    fieldValidation: type === "apply" ? "Ignore" : undefined,
  };
  const { namespace, name } = ref;
  return { method: "PATCH", patchType: type, resource, namespace, name, subresource, query, body: text ?? body };
}

/**
 * Sends one reconcile's writes, as its plugin.
 *
 * It guarantees that nothing is forced past a change that `decide` has not seen, and that each reply is in the cache
 * before the next decision. It assumes that every write but a create names the version that it was decided on.
 */
export class Writer {
  readonly writes: WriteTrace[] = [];
  /** What the server said in its `Warning` headers. The text may quote what was sent. */
  readonly warnings: { target: ObjectRef; text: string }[] = [];
  private readonly echoes = new Set<string>();

  constructor(
    protected readonly plugin: Sender,
    readonly options: WriterOptions,
  ) {}

  isEcho({ before, after }: CacheChange): boolean {
    return this.echoes.has(after ? `${after.uid} ${after.resourceVersion}` : before!.uid);
  }

  /** A delete comes with the gate's `request`. */
  async send(
    intent: Intent,
    live: CachedObject | undefined,
    write: Write,
    { request, mayRetry }: { request?: ClusterRequest; mayRetry: boolean },
  ): Promise<WriteReply> {
    let failure: unknown;
    try {
      return {
        live: await (request ? this.write(intent, live, write, request) : this.writeWithRecovery(intent, live, write)),
      };
    } catch (error) {
      failure = error;
    }
    let now = live;
    try {
      const fallback = conflictingManagers(failure).length > 0 ? write.onConflict : undefined;
      if (fallback) now = await this.write(intent, live, fallback);
      else if (mayRetry && (hasCode(failure, 409) || (hasCode(failure, 404) && live))) {
        now = await this.plugin.cluster(intent.ref.cluster).cache.fetch(intent.resource, intent.ref, live);
        if (now?.resourceVersion !== live?.resourceVersion) return { live: now, wasStale: true };
      }
    } catch (error) {
      failure = error;
    }
    return { live: now, error: this.recordFailure(intent, live, write, failure) };
  }

  /** Has the server judge a request. Throws ApiError. */
  dryRun({ ref }: Target, request: ClusterRequest, impersonate?: string): Promise<KubeObject> {
    const sent = this.asPlugin(ref, asDryRun(request));
    return this.plugin.cluster(ref.cluster).api.request(impersonate ? { ...sent, impersonate } : sent);
  }

  /** Why the server would not create this, if so. It says that a name is taken only once all else has passed. */
  async tryCreate(target: Target, body: KubeObject): Promise<WriteError | undefined> {
    const { resource, ref } = target;
    try {
      const query = { fieldValidation: "Strict" };
      return void (await this.dryRun(target, { method: "POST", resource, namespace: ref.namespace, query, body }));
    } catch (error) {
      return hasCode(error, 409) && error.reason === "AlreadyExists" ? undefined : writeErrorOf(error);
    }
  }

  protected request({ api }: ClusterContext, request: ClusterRequest): Promise<string> {
    return api.requestText(request);
  }

  /** Shows readers what a write has left, ahead of the watch, and gives that. */
  protected observe({ ref, live }: Subject, { type }: Write, text: string): CachedObject | undefined {
    const { api, cache } = this.plugin.cluster(ref.cluster);
    let after = type === "delete" ? undefined : cache.informers.echoOf(ref, text);
    if (!after) {
      const reply = api.parse(text);
      const { deletionTimestamp, finalizers } = reply.metadata ?? {};
      if (reply.kind === "Status" || (type === "delete" && !deletionTimestamp)) {
        this.echoes.add(live!.uid);
        return void cache.informers.deleted(ref.apiVersion, ref.kind, live!);
      }
      // Taking the last finalizer off may or may not have deleted the object; the watch will tell.
      after = deletionTimestamp && !finalizers?.length ? new CachedObject(reply) : cache.informers.wrote(reply, text);
    }
    this.echoes.add(`${after.uid} ${after.resourceVersion}`);
    return after;
  }

  protected async applyRemedy(
    intent: Intent,
    live: CachedObject | undefined,
    { first, retry }: Remedy,
    remedies: number,
  ): Promise<CachedObject | undefined> {
    if (first) live = await this.write(intent, live, first);
    const body = retry.body as KubeObject;
    const metadata = live ? { ...body.metadata, resourceVersion: live.resourceVersion } : body.metadata;
    return this.writeWithRecovery(intent, live, { ...retry, body: { ...body, metadata }, text: undefined }, remedies);
  }

  protected async write(
    intent: Intent,
    live: CachedObject | undefined,
    write: Write,
    request?: ClusterRequest,
  ): Promise<CachedObject | undefined> {
    const { action, subresource } = write;
    const { ref: target, identity, resource } = intent;
    const cluster = this.plugin.cluster(target.cluster);
    const view = intent.step === "patch" ? intent.view : undefined;
    const besideSpec = !view && (subresource !== undefined || action === "finalizer");
    const replied = cluster.cache.loops.beginWrite(identity, this.options.depth, besideSpec);
    try {
      const reply = await (request ? this.transmit(target, write, request) : this.patch(intent, write));
      if (view || action === "evict") {
        const shown = view
          ? { subresource, before: textOf(view), after: textOf(cluster.api.parse(reply)) }
          : { before: live!.text };
        this.writes.push({ action, target, ...shown });
        // The reply is of another kind, so the next call would not see the write. If this fails, the watch brings it.
        return await cluster.cache.fetch(resource, target, live).catch(() => live);
      }
      const after = this.observe({ ref: target, identity, resource, live }, write, reply);
      this.writes.push(
        this.options.tracesObjects ? { action, target, before: live?.text, after: after?.text } : { action, target },
      );
      return after;
    } finally {
      replied();
    }
  }

  /** Where validation refuses an apply for a reason that can be removed, removes it and applies again. */
  private async writeWithRecovery(
    intent: Intent,
    live: CachedObject | undefined,
    write: Write,
    remedies = MOST_REMEDIES,
  ): Promise<CachedObject | undefined> {
    try {
      return await this.write(intent, live, write);
    } catch (error) {
      if (write.type !== "apply" || remedies === 0 || !hasCode(error, 422)) throw error;
      const dryRun = (trial: Write): Promise<KubeObject> => this.dryRun(intent, patchRequest(intent, trial, false));
      const refused = { write, live, error, dryRun };
      const remedy = avoidNulls(refused) ?? (await resolveClash(refused)) ?? error;
      if (remedy instanceof ApiError) throw remedy;
      return this.applyRemedy(intent, live, remedy, remedies - 1);
    }
  }

  /** Forces only after learning whom it would force against, where that matters. */
  private patch(target: Target, write: Write): Promise<string> {
    const { force } = write;
    const sent = this.transmit(target.ref, write, patchRequest(target, write, force === true));
    if (typeof force !== "object") return sent;
    return sent.catch((error: unknown) => {
      const managers = conflictingManagers(error);
      if (managers.length === 0 || !managers.every((manager) => mayForce(force, manager))) throw error;
      return this.transmit(target.ref, write, patchRequest(target, write, true));
    });
  }

  private transmit(target: ObjectRef, { action }: Write, request: ClusterRequest): Promise<string> {
    request.onWarning = (text) => void this.warnings.push({ target, text });
    const span = this.options.span?.write(action, request.method, target);
    if (span) request.traceparent = span.traceparent;
    const reply = this.request(this.plugin.cluster(target.cluster), this.asPlugin(target, request));
    if (span)
      reply.then(
        () => span.end(true),
        (error: unknown) => span.end(false, error instanceof ApiError ? error.code : undefined),
      );
    return reply;
  }

  private asPlugin({ cluster }: ObjectRef, request: ClusterRequest): ClusterRequest {
    request.impersonate = userOn(cluster, this.plugin.account);
    request.flow = this.plugin.name;
    request.owner = this;
    request.beforeSend = this.options.beforeSend;
    return request;
  }

  private recordFailure({ ref }: Target, live: CachedObject | undefined, write: Write, failure: unknown): WriteError {
    const { action, subresource } = write;
    const refusal = writeErrorOf(failure);
    const error =
      refusal.cause === "immutable" && action === "update" ? explainImmutable(refusal, failure, write, live!) : refusal;
    const { reason, message } = error;
    if (reason === "NotServed") void this.plugin.cluster(ref.cluster).api.discovery.refresh();
    const body = write.body as KubeObject;
    const after =
      action === "create" ? textOf({ ...body, metadata: { ...body.metadata, resourceVersion: undefined } }) : undefined;
    const through = subresource && subresource !== "status" && { subresource };
    this.writes.push({ action, target: ref, ...through, before: live?.text, after, refusal: { reason, message } });
    return error;
  }
}
