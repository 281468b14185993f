import type { Lookup } from "../../kube/discovery.js";
import { denial } from "../auth/accounts.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { Dependencies } from "../cache/dependencies.js";
import { PartialObject } from "../cache/partial-object.js";
import type { CacheChange } from "../cache/subscriptions.js";
import type { TrackedInformer } from "../cache/tracked-informer.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { Rejected, Target } from "../diff/change-set.js";
import type { ObjectRef } from "../model/abi.js";
import { writeErrorOf } from "../model/api-errors.js";
import { StaleObject, type WriteError, writeError } from "../model/errors.js";
import type { Scope, ServiceAccount } from "../model/plugin.js";
import {
  coversKind,
  coversObject,
  describe,
  identityOf,
  inheritedNamespace,
  isWildcard,
  outside,
  type ScopeList,
} from "../model/scopes.js";

export interface ScopedTarget extends Target {
  scopes: Scope[];
}

function notSyncedError(informer: TrackedInformer, ref: ObjectRef): WriteError {
  const { reason = "Unavailable", message } = informer.whyNotSynced(describe(ref));
  return writeError(reason, message, reason === "Forbidden" ? "rbac" : undefined);
}

/**
 * Finds the objects that one plan names: their resource, their namespace, the scopes that hold them, and their content.
 * Where it cannot, the owner is enqueued when that changes. A method gives no promise if there is nothing to wait for.
 */
export class Targets {
  constructor(
    readonly plugin: PluginContext,
    readonly owner: ObjectRef,
    readonly dependencies: Dependencies,
  ) {}

  /** Throws where the list has no scope for this kind. */
  scopesOfKind(ref: ObjectRef, list: ScopeList): Scope[] {
    const scopes = (this.plugin.definition[list] ?? []).filter((scope) => coversKind(scope, ref));
    if (scopes.length === 0) throw outside(ref, list);
    return scopes;
  }

  /** Waits a short while for discovery, where it does not know the kind yet. */
  discover(ref: ObjectRef, list: ScopeList): Promise<void> | undefined {
    const [scope] = this.scopesOfKind(ref, list);
    return this.lookUp(ref).state === "served"
      ? undefined
      : this.informerFor(scope!, ref).waitForSync(this.plugin.clock);
  }

  /** Throws where no scope in the list holds the object. */
  place(named: ObjectRef, list: ScopeList, lookup = this.lookUp(named)): ScopedTarget | Rejected {
    const candidates = this.scopesOfKind(named, list);
    if (lookup.state !== "served") {
      const informer = this.informerFor(candidates[0]!, named);
      informer.trackState(this.dependencies);
      return { ref: named, error: notSyncedError(informer, named) };
    }
    const { resource } = lookup;
    const { apiVersion, kind, name } = named;
    const namespace = resource.namespaced ? named.namespace || inheritedNamespace(named, this.owner) : undefined;
    const ref = { cluster: named.cluster || undefined, apiVersion, kind, namespace, name };
    if (resource.namespaced && !namespace) return { ref, error: writeError("Invalid", "it needs a namespace") };
    const scopes = candidates.filter((scope) => coversObject(scope, ref));
    if (scopes.length === 0) throw outside(ref, list);
    return { ref, identity: identityOf(ref), resource, scopes };
  }

  /** Gets the target into the cache, whole. Fails where the cache cannot say whether it exists. */
  load(target: ScopedTarget): Promise<WriteError | undefined> | undefined {
    const { ref, scopes } = target;
    const isLoaded = (scope: Scope): boolean => {
      const informer = this.informerFor(scope, ref);
      // A wildcard's informer would otherwise stop with this reconcile, and list again for the next.
      if (isWildcard(scope)) informer.trackState(this.dependencies);
      return informer.ready && !(informer.entry(ref.namespace, ref.name) instanceof PartialObject);
    };
    return scopes.every(isLoaded) ? undefined : this.waitFor(target);
  }

  /** Call `load` first. Throws StaleObject if the cache has since taken the target in part. */
  cached({ ref, scopes }: ScopedTarget): CachedObject | undefined {
    for (const scope of scopes) {
      const live = this.informerFor(scope, ref).entry(ref.namespace, ref.name);
      if (live instanceof PartialObject) throw new StaleObject();
      if (live) return live;
    }
    return undefined;
  }

  /** Enqueues the owner when the target changes: in any way, unless there is a predicate with a name of its own. */
  track({ ref, scopes }: ScopedTarget, name?: string, affectedBy?: (change: CacheChange) => boolean): void {
    for (const scope of scopes) this.informerFor(scope, ref).trackObject(this.dependencies, ref, name, affectedBy);
  }

  /**
   * Whether the executor may do all this, and with `asPlugin` the plugin's account too. The server would refuse that
   * account's write, but whether a write is needed says something of its target.
   */
  async authorize(
    { resource, ref }: Target,
    { verbs, subresource, asPlugin }: { verbs: string[]; subresource?: string; asPlugin?: boolean },
    executor: ServiceAccount | undefined,
  ): Promise<WriteError | undefined> {
    const { reviews } = this.plugin.cluster(ref.cluster);
    const own = asPlugin ? this.plugin.accountOn(ref.cluster) : undefined;
    for (const account of [own, executor].filter((it) => it !== undefined)) {
      for (const verb of verbs) {
        const access = { verb, resource, subresource, namespace: ref.namespace, name: ref.name };
        const review = await reviews.answer(account, access, this.dependencies);
        if (review.state === "failed") return writeError("Unavailable", review.message);
        if (review.state !== "denied") continue;
        const message = denial(account, access);
        return account === own ? writeError("Forbidden", message, "rbac") : writeError("ExecutorDenied", message);
      }
    }
    return undefined;
  }

  private lookUp({ cluster, apiVersion, kind }: ObjectRef): Lookup {
    return this.plugin.cluster(cluster).api.discovery.lookup(apiVersion, kind);
  }

  private informerFor(scope: Scope, ref: ObjectRef): TrackedInformer {
    const informer = this.plugin.informers.informerFor(scope, ref);
    if (isWildcard(scope)) this.dependencies.untilEnd(informer.hold());
    return informer;
  }

  private async waitFor({ ref, scopes }: ScopedTarget): Promise<WriteError | undefined> {
    for (const scope of scopes) {
      const informer = this.informerFor(scope, ref);
      await informer.waitForSync(this.plugin.clock);
      if (!informer.ready || isWildcard(scope)) informer.trackState(this.dependencies);
      if (!informer.ready) return notSyncedError(informer, ref);
      const entry = informer.entry(ref.namespace, ref.name);
      if (!(entry instanceof PartialObject)) continue;
      informer.trackObject(this.dependencies, ref, "content", () => false);
      const error = await informer.load([entry]).catch(writeErrorOf);
      if (error) return error;
    }
    return undefined;
  }
}
