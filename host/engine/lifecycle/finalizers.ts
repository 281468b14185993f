import { Failure, InputError } from "../../base/errors.js";
import { jsonEqual } from "../../base/json.js";
import { allDone } from "../../base/promises.js";
import { groupOf, type Resource } from "../../kube/objects.js";
import { ListWatch } from "../../store/list-watch.js";
import { CachedObject } from "../cache/cached-object.js";
import type { ClusterContext } from "../context/cluster-context.js";
import type { EngineContext } from "../context/engine-context.js";
import type { PluginContext } from "../context/plugin-context.js";
import { finalizerRemoval } from "../diff/diff.js";
import { execute } from "../execute/execute.js";
import { Writer } from "../execute/writer.js";
import { closedGate } from "../gate/gate.js";
import { Cancelled } from "../model/errors.js";
import type { PluginDefinition } from "../model/plugin.js";
import { coversObject, describe, identityOf, type KindRef, refTo, sameKind, selectionFor } from "../model/scopes.js";
import { type FinalizerUse, finalizerUse } from "../state/inventory-format.js";
import type { Inventory } from "../state/inventory.js";
import { retrying } from "./retrying.js";

const sameFinalizer = (left: FinalizerUse, right: FinalizerUse): boolean =>
  left.finalizer === right.finalizer && sameKind(left, right);

/** Lists without the reconciler's selectors: an object may have left them while no host was watching. */
export async function objectsWithFinalizer(
  use: FinalizerUse,
  { api }: ClusterContext,
): Promise<{ resource?: Resource; objects: CachedObject[] }> {
  const lookup = await api.discovery.resolve(use.apiVersion, use.kind);
  if (lookup.state === "failing") throw new Failure(lookup.message);
  const resource =
    lookup.state === "served" ? lookup.resource : api.discovery.preferred(groupOf(use.apiVersion), use.kind);
  const objects: CachedObject[] = [];
  if (!resource) return { objects };
  await new ListWatch(api, selectionFor(use, resource), resource).each(new AbortController().signal, (item) => {
    if (item.metadata.finalizers?.includes(use.finalizer)) objects.push(new CachedObject(item));
  });
  return { resource, objects };
}

/**
 * Which plugin has which finalizer, and the release of those that no plugin has any more.
 *
 * It guarantees that two plugins never share a finalizer on a kind, and that none is released from an object while a
 * plugin that is installed or suspended claims it. It assumes that a plugin's inventory lists all that it has used.
 */
export class Finalizers {
  private readonly claims = new Map<string, FinalizerUse[]>();

  constructor(private readonly engine: EngineContext) {}

  /** Replaces the plugin's earlier claims. Throws an InputError, and changes nothing, if another plugin has one. */
  claim(definition: PluginDefinition): void {
    this.claims.set(definition.name, this.requireFree(definition));
  }

  requireFree({ name, reconcilers }: PluginDefinition): FinalizerUse[] {
    const uses = reconcilers.flatMap((reconciler) => finalizerUse(reconciler) ?? []);
    for (const [other, taken] of this.claims) {
      const clash = other !== name && uses.find((use) => taken.some((it) => sameFinalizer(it, use)));
      if (!clash) continue;
      const { cluster, apiVersion, kind, finalizer } = clash;
      throw new InputError(
        `plugin "${other}" has the finalizer ${finalizer} on ${describe({ cluster, apiVersion, kind })} already`,
      );
    }
    return uses;
  }

  unclaim(plugin: string): void {
    this.claims.delete(plugin);
  }

  on(kind: KindRef): string[] {
    return [...this.claims.values()].flat().flatMap((use) => (sameKind(use, kind) ? use.finalizer : []));
  }

  /** Takes a finalizer off every object that no plugin claims it on. Rejects if it must be tried again. */
  async release({ plugin, content }: Inventory, use: FinalizerUse, beforeSend: () => void): Promise<void> {
    const cluster = this.engine.cluster(use.cluster);
    const { resource, objects } = await objectsWithFinalizer(use, cluster);
    // The plugin's next version may have it, or another plugin, as after a rename.
    const successors = [...this.claims.values()].flat().filter((it) => sameFinalizer(it, use));
    const sender = { name: plugin, account: content.serviceAccount, cluster: () => cluster };
    const writer = new Writer(sender, { depth: 0, beforeSend });
    const releaseFrom = async (live: CachedObject): Promise<void> => {
      const ref = refTo(cluster.name, live);
      const subject = { ref, identity: identityOf(ref), resource: resource!, live };
      const set = finalizerRemoval({ ...subject, plugin, finalizer: use.finalizer });
      const error = (await execute(set, { writer, gate: closedGate }))[0]?.error;
      if (error) throw new Failure(`cannot release finalizer ${use.finalizer} of ${describe(ref)}: ${error.message}`);
    };
    await allDone(objects.filter((object) => !successors.some((it) => coversObject(it, object))).map(releaseFrom));
  }

  /** Releases what the inventory lists and the plugin no longer claims, as after an upgrade that dropped or narrowed it. */
  async retireUnused(plugin: PluginContext): Promise<void> {
    const { inventory, name, stopping } = plugin;
    const claimed = this.claims.get(name) ?? [];
    // It ends with this version, since the next may use the finalizer again.
    const beforeSend = whileLeader(this.engine, stopping.signal);
    for (const old of inventory.content.finalizers.filter((use) => !claimed.some((it) => jsonEqual(it, use)))) {
      await retrying(plugin, `cannot release the finalizer ${old.finalizer}, which is no longer in use`, async () => {
        if (!this.engine.isLeader()) return;
        await this.release(inventory, old, beforeSend);
        // Objects keep the finalizer under the plugin's new claims, so the inventory must list those.
        const successors = (this.claims.get(name) ?? []).filter((use) => sameFinalizer(use, old));
        await inventory.replaceFinalizer(old, successors, beforeSend);
      });
    }
  }
}

/** A `beforeSend` for work that only the leader may do. */
export function whileLeader(engine: EngineContext, stopping?: AbortSignal): () => void {
  return () => {
    if (stopping?.aborted || !engine.isLeader()) throw new Cancelled();
  };
}
