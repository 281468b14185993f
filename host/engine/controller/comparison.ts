// Asks the version before an upgrade about a plan that its rehearsal did not see. What both would delete is ordinary work.
import type { PluginContext } from "../context/plugin-context.js";
import { type Change, type ChangeSet, isDefinite } from "../diff/change-set.js";
import { assumedProgress, isRemoval } from "../gate/gate.js";
import type { Asker } from "../gate/owner-record.js";
import { decidesAll, Rules } from "../gate/rules.js";
import type { AppliedState } from "../state/object-state.js";

function removalsIn(set: ChangeSet): Change[] {
  const removals = set.changes.filter(({ intent, write }) => write && isRemoval(intent!, write));
  const rules = removals.length > 0 ? new Rules(set, assumedProgress(set)) : undefined;
  return removals.filter(({ intent }) => rules!.ruleOn(intent!, intent!.live!)?.action !== "keep");
}

/** Call it before the gate opens. It says whether the version before is known to make the same writes. */
export async function compareWithPrevious(
  { previous, holds, engine }: PluginContext,
  { outcomes }: AppliedState,
  asker: Asker,
  set: ChangeSet,
): Promise<boolean> {
  if (!previous) return false;
  const removals = removalsIn(set);
  // The object may have changed since it was rehearsed. Or the cause is another shard's write, which looks like anyone's.
  const isUnseen = !outcomes || (engine.sharded && outcomes.generation === (asker.object!.generation ?? null));
  if (isUnseen && set.state === "living" && holds.doubts.hasJustReplaced(previous.revision, engine.clock.now())) {
    const dropped = removals.filter(({ step, write }) => step === "prune" && write!.type === "delete");
    const uids = dropped.map(({ intent }) => intent!.live!.uid);
    if (uids.length > 0) holds.doubts.noteUnrehearsed(asker, uids);
  }
  // Its other writes may lead to deletes.
  const acts =
    removals.length + set.requests.length > 0 || set.changes.some(({ step, write }) => write && step !== "prune");
  if (!holds.doubts.mayCompare(asker) || !acts) return false;
  const { common, agrees, isAlike } = await previous.compare(asker);
  holds.doubts.noteCompared(asker, common, !isAlike && decidesAll(set, []) && !set.returnsEarly && isDefinite(set));
  return agrees;
}
