// A host that starts after a hub's restore knows it by a mark with a higher generation than the owner has. So where an
// edit changes no child, one of them gets the new generation all the same.
import type { CachedObject } from "../cache/cached-object.js";
import type { Outcome } from "../model/abi.js";
import { identityOf } from "../model/scopes.js";
import type { Change, ChildIntent, Write } from "./change-set.js";
import { writeMark } from "./ownership-patches.js";

/** The index of the child to note it on, or -1 where that is not needed. `outcomes` are those of the plan before. */
export function witnessAmong(children: Change[], outcomes: Outcome[]): number {
  const hasFailed = ({ identity }: ChildIntent): boolean =>
    outcomes.some((it) => !it.ok && identityOf(it) === identity);
  let witness = -1;
  for (const [index, { intent, write, refusal }] of children.entries()) {
    if (intent?.step !== "child" || !intent.owner.name.cluster || refusal || (write && hasFailed(intent))) continue;
    const noted = intent.live?.ownedBy(intent.owner.id)?.value.generation;
    if (write || noted === intent.owner.generation) return -1;
    if (witness < 0 && noted !== undefined && !intent.live!.terminating) witness = index;
  }
  return witness;
}

export function decideGeneration(intent: ChildIntent, live: CachedObject | undefined): Write | undefined {
  const { state, id, generation, clusterVersion } = intent.owner;
  const value = intent.notesGeneration && state === "living" && live?.ownedBy(id)?.value;
  if (!value || !(value.generation! < generation!)) return undefined;
  return writeMark(live!, { id, value: { ...value, generation, clusterVersion } });
}
