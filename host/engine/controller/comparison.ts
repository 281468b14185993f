// Asks the version before an upgrade about a plan that its rehearsal did not see. What both would delete is ordinary work.
import { CachedObject } from "../cache/cached-object.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { Change, ChangeSet } from "../diff/change-set.js";
import { assumedProgress, isRemoval } from "../gate/gate.js";
import { type Asker, isOutgoing } from "../gate/owner-record.js";
import { Rules } from "../gate/rules.js";
import type { Mark } from "../ownership/marks.js";
import { ownerSeenAt } from "../ownership/proof.js";
import type { ObjectState } from "../state/object-state.js";
import type { Planned } from "./plan-object.js";

// An object that never stops changing must still have its turn.
const MOST_OUTDATED = 3;

function removalsIn(set: ChangeSet): Change[] {
  const removals = set.changes.filter(({ intent, write }) => write && isRemoval(intent!, write));
  const rules = removals.length > 0 ? new Rules(set, assumedProgress(set)) : undefined;
  return removals.filter(({ intent }) => rules!.ruleOn(intent!, intent!.live!)?.action !== "keep");
}

/** Whether the call was shown a child that another of the plugin's owners has written since that second began. */
function readsNewChild({ self, call, ownerOn }: Planned, { key }: Asker, since: number): boolean {
  const { plugin } = ownerOn(self.ref.cluster).name;
  const isNew = (live: CachedObject, mark: Mark): boolean =>
    mark.value.plugin === plugin && mark.value.object !== key && ownerSeenAt(live, mark) >= since - 1;
  return [self.live, ...call!.queries.entries].some(
    (it) => it instanceof CachedObject && it.owners.some((mark) => isNew(it, mark)),
  );
}

/** Whether a new version on another shard may be the cause of this plan's deletes. They are then left to that version. */
export async function isOvertaken({ holds }: PluginContext, asker: Asker, planned: Planned): Promise<boolean> {
  const set = planned.set!;
  const drops = set.state === "living" && removalsIn(set).some(({ step }) => step === "prune");
  if (!drops || !readsNewChild(planned, asker, 0)) return false;
  await holds.load();
  return (
    isOutgoing(asker, holds.record.revision) && readsNewChild(planned, asker, holds.record.rehearsedAt ?? Infinity)
  );
}

/**
 * Call it before the gate opens. It says whether the version before is known to make the same writes. With undefined the
 * plan must be dropped: a comparison that failed, or that saw a later state, would hold ordinary work.
 */
export async function compareWithPrevious(
  { previous, holds, engine }: PluginContext,
  state: ObjectState,
  asker: Asker,
  planned: Planned,
): Promise<boolean | undefined> {
  if (!previous) return false;
  const applied = state.applied!;
  const { outcomes } = applied;
  const set = planned.set!;
  const removals = removalsIn(set);
  // The object may have changed since it was rehearsed. Or the cause is another shard's write, which looks like anyone's.
  const isUnseen = !outcomes || (engine.sharded && outcomes.generation === (asker.object!.generation ?? null));
  if (isUnseen && set.state === "living" && holds.doubts.hasJustReplaced(previous.revision, engine.clock.now())) {
    const dropped = removals.filter(({ step, write }) => step === "prune" && write!.type === "delete");
    const uids = dropped.map(({ intent }) => intent!.live!.uid);
    // Both versions may well drop a child for what the new one has written.
    const isTainted = (): boolean => engine.sharded && readsNewChild(planned, asker, holds.record.rehearsedAt!);
    if (uids.length > 0) holds.doubts.noteUnrehearsed(asker, uids, isTainted() ? undefined : previous.revision);
  }
  // Its other writes may lead to deletes.
  const acts =
    removals.length + set.requests.length > 0 || set.changes.some(({ step, write }) => write && step !== "prune");
  if (!holds.doubts.mayCompare(asker) || !acts) return false;
  const comparison = await previous.compare(asker);
  const hasMovedOn = state.enqueued || Boolean(state.deferred?.length);
  if (!comparison) return undefined;
  const isOutdated = !comparison.isAlike || comparison.common.length < removals.length;
  if (isOutdated && hasMovedOn && ++applied.outdatedComparisons <= MOST_OUTDATED) return undefined;
  applied.outdatedComparisons = 0;
  const { common, agrees, isAlike } = comparison;
  holds.doubts.noteCompared(asker, common, !isAlike);
  return agrees;
}
