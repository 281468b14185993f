// Where two versions' effects on one object differ, and where they agree.
import { groupBy } from "../../base/collections.js";
import type { RemovalIntent } from "../diff/change-set.js";
import { isDeletion } from "../gate/hold-record.js";
import { exceptionFor } from "../gate/owner-record.js";
import { type Effect, type Effects, idOfWrite } from "./effects.js";

/** The removals among these, for a doubt's `except`. One that rests on the guess that every write succeeds is left out. */
export function exceptionsFor(effects: Effect[]): string[] {
  return effects.flatMap(({ change, after, source }) => {
    if (after?.includes("outcomes")) return [];
    if (change.action === "release") return exceptionFor({ ...change, id: source!.intent!.live!.uid });
    return isDeletion(change) ? exceptionFor(change) : [];
  });
}

/** What `next` would do for one object beyond what the running version would. */
export function beyond(next: Effects, running: Effects | undefined, isFirst: boolean): Effect[] {
  // The running version itself may have the answer that its rehearsal lacks, from a read or to a request.
  const { failedReads, requests = [], readsOutcomes } = running?.finished?.set ?? {};
  const isGuess = failedReads !== undefined || (requests.length > 0 && readsOutcomes);
  const isSure = (it: Effect): boolean =>
    !it.isAtStart && !(isDeletion(it.change) && (it.source ? isGuess : failedReads));
  const same = groupBy(running?.effects.filter(isSure) ?? [], idOfWrite);
  return next.effects.filter((effect) => {
    const { change, source } = effect;
    if (change.action === "fail") return running?.result === "planned" || running?.result === "unsure";
    // A delete that waits under the running version is not one that it would send, unless this one waits for that too.
    if (running)
      return !same.get(idOfWrite(effect))?.some(({ after = [] }) => after.every((it) => effect.after?.includes(it)));
    // With no version to compare with, a deleted owner's children are none of this one's doing. Nor is a first version
    // held for other objects that it deletes by name: that is a janitor's ordinary work.
    const { state } = next.finished!.set!;
    const { live, owner } = (source?.intent ?? {}) as Partial<RemovalIntent>;
    if (!isDeletion(change)) return true;
    if (source?.step === "prune" || live?.ownedBy(owner!.id)) return state === "living";
    return !isFirst && (state === "living" || source !== undefined);
  });
}
