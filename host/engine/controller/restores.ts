import type { ReconcilerContext } from "../context/reconciler-context.js";
import { HOME } from "../model/plugin.js";
import { splitKey } from "../model/scopes.js";

// Long enough for every watch to have listed again, and for a standby to take over.
const CATCHING_UP_MS = 600_000;

/**
 * Puts a reconciler's owners in doubt when a cluster has gone back in time. That includes those which it learns of only
 * afterwards: the ones that the restore brings back, and all of them on a replica that then takes over.
 */
export class Restores {
  private latest: { at: number; doubted: Set<string> } | undefined;

  constructor(private readonly context: ReconcilerContext) {}

  /** Says whether the plugin can delete anything that did not go back with `cluster`. */
  note(cluster: string, known: Iterable<string>): boolean {
    const { definition, clock, holds } = this.context.plugin;
    const { owns, deletes = [], endpoints = [] } = definition;
    const isElsewhere = [...owns, ...deletes].some((scope) => (scope.cluster ?? HOME) !== cluster);
    if (!isElsewhere && !endpoints.some(({ methods }) => methods.includes("DELETE"))) return false;
    this.latest = { at: clock.now(), doubted: new Set(known) };
    for (const key of this.latest.doubted) holds.noteRestore(this.context.ownerKey(key));
    return true;
  }

  /** Call it when the controller has met an object. */
  met(key: string): void {
    const { plugin, informer } = this.context;
    if (this.latest && plugin.clock.now() > this.latest.at + CATCHING_UP_MS) this.latest = undefined;
    if (!this.latest || this.latest.doubted.has(key)) return;
    const { namespace, name } = splitKey(key);
    const createdAt = informer.get(namespace, name)?.createdAt;
    if (createdAt === undefined || createdAt * 1000 > this.latest.at) return;
    this.latest.doubted.add(key);
    plugin.holds.noteRestore(this.context.ownerKey(key));
  }
}
