import { isDeepStrictEqual } from "node:util";
import { Failure } from "../../base/errors.js";
import type { EngineContext } from "../context/engine-context.js";
import { isDeletion, type OwnerKey } from "../gate/hold-record.js";
import type { Comparison } from "../gate/owner-record.js";
import { Blocked } from "../model/errors.js";
import { type PluginDefinition, revisionOf } from "../model/plugin.js";
import { beyond, exceptionsFor } from "./difference.js";
import { type Effect, effectsOf } from "./effects.js";
import { Rehearsal, sameForAll } from "./rehearsal.js";

const UNKNOWN: Comparison = { common: [], agrees: false, isAlike: false, isInconclusive: true };

/** The version that an upgrade replaced. It is kept for the objects that could not be rehearsed then, and sends nothing. */
export class PreviousVersion {
  readonly revision: string;
  private readonly definition: PluginDefinition;
  private readonly closing = new AbortController();
  private rehearsals: [previous: Rehearsal, current: Rehearsal] | undefined;
  private synced: Promise<unknown> | undefined;

  /** Call it before `previous` is stopped, which unloads its guest. It may not outlast its grants. */
  static keep(
    engine: EngineContext,
    previous: PluginDefinition,
    current: PluginDefinition,
  ): PreviousVersion | undefined {
    const hasGrants =
      isDeepStrictEqual(previous.serviceAccount, current.serviceAccount) &&
      (previous.endpoints ?? []).every((it) => current.endpoints?.some((other) => isDeepStrictEqual(it, other)));
    return hasGrants ? new PreviousVersion(engine, previous, current) : undefined;
  }

  private constructor(
    private readonly engine: EngineContext,
    previous: PluginDefinition,
    private readonly current: PluginDefinition,
  ) {
    this.revision = revisionOf(previous);
    this.definition = { ...previous, guest: previous.guest.clone() };
  }

  /** Calls both versions on the object as it is now. Undefined: a server has failed, so it is worth trying again. */
  async compare(owner: OwnerKey): Promise<Comparison | undefined> {
    const { engine, closing } = this;
    if (closing.signal.aborted) return UNKNOWN;
    const [previous, current] = (this.rehearsals ??= [
      new Rehearsal(engine, this.definition, closing.signal),
      new Rehearsal(engine, { ...this.current, crds: undefined }, closing.signal),
    ]);
    try {
      await (this.synced ??= Promise.all([previous.sync(), current.sync()]));
      const given = sameForAll(engine.clock.now());
      const next = await effectsOf(current, owner, given);
      if (!next.finished?.plan) return UNKNOWN;
      const before = await effectsOf(previous, owner, given);
      // It would first undo the new version's status, which is no reason to think that its deletes would wait for long.
      const status = `status ${next.finished.self.identity}`;
      for (const effect of before.effects) effect.after = effect.after?.filter((it) => it !== status);
      const own = beyond(next, before, false);
      const ids = new Set(own.map(({ change }) => change.id));
      const isToSelf = ({ change, source }: Effect): boolean =>
        !isDeletion(change) && source?.intent!.identity === next.finished!.self.identity;
      return {
        common: exceptionsFor(next.effects.filter(({ change }) => !ids.has(change.id))),
        agrees: own.length === 0,
        isAlike: own.every(isToSelf),
        isInconclusive: before.result === "unknown",
      };
    } catch (error) {
      if (!(error instanceof Failure) && !closing.signal.aborted) throw error;
      this.synced = undefined;
      return error instanceof Blocked && error.reason === "Unavailable" ? undefined : UNKNOWN;
    }
  }

  /**
   * Call it while no comparison is in progress. It may be needed for months, and must not watch its own kinds meanwhile.
   * Says whether it is still needed, and closes if not.
   */
  rest(): boolean {
    const { engine, revision } = this;
    const { doubts } = engine.holds(this.current.name);
    const isNeeded = doubts.need(revision) || (engine.sharded && doubts.hasJustReplaced(revision, engine.clock.now()));
    if (isNeeded) this.stopWatching();
    else this.close();
    return isNeeded;
  }

  close(): void {
    if (this.closing.signal.aborted) return;
    this.closing.abort();
    this.engine.holds(this.current.name).doubts.writes.earlier.clear();
    this.stopWatching();
    this.definition.guest.unload();
  }

  private stopWatching(): void {
    for (const rehearsal of this.rehearsals ?? []) rehearsal.close();
    this.rehearsals = this.synced = undefined;
  }
}
