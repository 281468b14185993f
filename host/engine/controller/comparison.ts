// Asks the version before an upgrade about a plan that its rehearsal did not see. What both would delete is ordinary work.
import { CachedObject } from "../cache/cached-object.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { Change, ChangeSet } from "../diff/change-set.js";
import { assumedProgress, isRemoval } from "../gate/gate.js";
import { type Asker, isOutgoing } from "../gate/owner-record.js";
import { Rules } from "../gate/rules.js";
import type { Mark } from "../ownership/marks.js";
import { ownerSeenAt } from "../ownership/proof.js";
import type { AppliedState, ObjectState } from "../state/object-state.js";
import { inputsOf } from "./gating.js";
import type { Planned } from "./plan-object.js";

// An object that never stops changing must still have its turn.
const MOST_OUTDATED = 3;

function removalsIn(set: ChangeSet): Change[] {
  const removals = set.changes.filter(({ intent, write }) => write && isRemoval(intent!, write));
  const rules = removals.length > 0 ? new Rules(set, assumedProgress(set)) : undefined;
  return removals.filter(({ intent }) => rules!.ruleOn(intent!, intent!.live!)?.action !== "keep");
}

/** Whether the call was shown a child, not its own, that another of the plugin's owners has written since that second began. */
function readsNewChild({ self, call, ownerOn }: Planned, { key }: Asker, since: number): boolean {
  const { plugin } = ownerOn(self.ref.cluster).name;
  const isOthers = ({ owners }: CachedObject): boolean => owners.every(({ value }) => value.object !== key);
  const isNew = (live: CachedObject, mark: Mark): boolean =>
    mark.value.plugin === plugin && ownerSeenAt(live, mark) >= since - 1;
  return [self.live, ...call!.queries.entries].some(
    (it) => it instanceof CachedObject && isOthers(it) && it.owners.some((mark) => isNew(it, mark)),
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

/** Puts in doubt the children that a plan drops just after an upgrade, where its rehearsal may not have seen the cause. */
function doubtUnseen(
  { holds, engine }: PluginContext,
  { outcomes }: AppliedState,
  asker: Asker,
  removals: Change[],
): void {
  // The object may have changed since it was rehearsed. Or the cause is another shard's write, which looks like anyone's.
  const isUnseen = !outcomes || (engine.sharded && outcomes.generation === (asker.object!.generation ?? null));
  if (!isUnseen || !holds.doubts.hasJustReplaced(asker.previous!, engine.clock.now())) return;
  const dropped = removals.filter(({ step, write }) => step === "prune" && write!.type === "delete");
  if (dropped.length === 0) return;
  const uids = dropped.map(({ intent }) => intent!.live!.uid);
  holds.doubts.noteUnrehearsed(asker, uids);
}

/** Another shard's writes are known only by their time. */
function readsUpgradesWrite({ holds, engine }: PluginContext, asker: Asker, planned: Planned): boolean {
  if (holds.doubts.writes.hasWritten(inputsOf(planned), asker)) return true;
  return engine.sharded && readsNewChild(planned, asker, holds.record.rehearsedAt ?? Infinity);
}

type Agreement =
  /** The version before is known to make the same writes. */
  | "agreed"
  | "unagreed"
  /** The plan must be dropped: a comparison that failed, or that saw a later state, would hold ordinary work. */
  | "tryAgain";

/** Call it before the gate opens, while the plugin has a previous version. */
export async function compareWithPrevious(
  plugin: PluginContext,
  state: ObjectState,
  asker: Asker,
  planned: Planned,
): Promise<Agreement> {
  const { previous, holds } = plugin;
  const applied = state.applied!;
  const set = planned.set!;
  const removals = removalsIn(set);
  if (set.state === "living") doubtUnseen(plugin, applied, asker, removals);
  // Its other writes may lead to deletes.
  const acts =
    removals.length + set.requests.length > 0 || set.changes.some(({ step, write }) => write && step !== "prune");
  if (!holds.doubts.mayCompare(asker) || !acts) return "unagreed";
  // Both versions may well drop a child for what the new one has written.
  const mayBeItsDoing = removals.length > 0 && holds.doubts.about(asker).length > 0;
  if (mayBeItsDoing && readsUpgradesWrite(plugin, asker, planned)) return "unagreed";
  const comparison = await previous!.compare(asker);
  const hasMovedOn = state.enqueued || Boolean(state.deferred?.length);
  if (!comparison) return "tryAgain";
  const isOutdated = !comparison.isAlike || comparison.common.length < removals.length;
  if (isOutdated && (hasMovedOn || comparison.isInconclusive) && ++applied.outdatedComparisons <= MOST_OUTDATED)
    return "tryAgain";
  applied.outdatedComparisons = 0;
  const { common, agrees, isAlike } = comparison;
  holds.doubts.noteCompared(asker, common, !isAlike);
  return agrees ? "agreed" : "unagreed";
}
