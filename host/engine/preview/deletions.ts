// What a version would delete, read from its change sets.
import { groupBy } from "../../base/collections.js";
import { Failure } from "../../base/errors.js";
import { inParallel } from "../../base/promises.js";
import type { ReconcilerContext } from "../context/reconciler-context.js";
import { MAX_CONCURRENT_RECONCILES } from "../controller/controller.js";
import { finish, type Finished } from "../controller/outcomes.js";
import type { Given, Planned } from "../controller/plan-object.js";
import { executorFor } from "../controller/reconcile.js";
import type { Change } from "../diff/change-set.js";
import { deleteOf } from "../diff/removal.js";
import { DryRunWriter } from "../execute/dry-run.js";
import { execute } from "../execute/execute.js";
import type { Deletion } from "../gate/deletion-policy.js";
import { dryRunGate } from "../gate/gate.js";
import type { Rehearsal } from "./rehearsal.js";

/** A shared child is released by each owner but the last, and so is deleted if they all drop it. */
function deletionsAmong(changes: Change[]): Deletion[] {
  return [...groupBy(changes, ({ intent }) => intent!.live!.uid)].flatMap(([uid, all]) => {
    const { marks } = all[0]!.intent!.live!;
    const owners = new Set(all.map(({ intent }) => intent?.step === "prune" && intent.owner.id));
    const droppedByAll =
      marks.length > 1 &&
      marks.every(({ id }) => owners.has(id)) &&
      marks.some(({ value }) => value.onRemoval === "delete");
    return droppedByAll || all.some(({ write }) => write!.type === "delete") ? { uid, ref: all[0]!.ref } : [];
  });
}

/** Rejects with a Failure where it cannot tell yet. */
export async function plannedDeletions(rehearsal: Rehearsal, given: Given): Promise<Deletion[]> {
  const { plugin } = rehearsal;
  const losses: Change[] = [];
  const read = async (planned: Planned, reconciler: ReconcilerContext): Promise<{ finished: Finished }> => {
    const changes = planned.set?.changes ?? [];
    for (const change of changes) {
      const { step, intent, write } = change;
      if (write && (step === "prune" || step === "delete")) losses.push(change);
      if (intent?.step !== "child" || !intent.child.recreate || write?.action !== "update") continue;
      // Only the server can tell whether it takes the change in place.
      const writer = new DryRunWriter({
        plugin: plugin.name,
        account: plugin.definition.serviceAccount,
        cluster: plugin.cluster,
      });
      await execute({ ...planned.set!, changes: [change] }, executorFor(reconciler, planned, writer, dryRunGate));
      if (writer.writes.some(({ action }) => action === "delete"))
        losses.push({ ...change, write: deleteOf(intent.live!) });
    }
    return {
      finished: finish(
        plugin,
        planned,
        changes.map((change) => ({ change, live: change.intent?.live, error: change.refusal })),
      ),
    };
  };
  const owners = rehearsal.owners();
  const unplanned: string[] = [];
  await inParallel(owners, MAX_CONCURRENT_RECONCILES, async (owner) => {
    const { finished } = (await rehearsal.plan(owner, given, read)).at(-1)!;
    if (finished.result === "waiting") unplanned.push(finished.message!);
  });
  // One object that cannot be planned must not block every upgrade. The limit on running deletes covers it.
  if (unplanned.length > 0 && unplanned.length === owners.length) throw new Failure(unplanned[0]);
  return deletionsAmong(losses);
}
