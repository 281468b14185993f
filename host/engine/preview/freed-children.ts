// A terminating object's children go once its finalizer is off, whether or not the new version knows of them.
import type { Given } from "../controller/plan-object.js";
import { changeOf } from "../diff/diff.js";
import { lastOwnerDeletes } from "../diff/removal.js";
import type { OwnerKey } from "../gate/hold-record.js";
import { snapshotWithoutPlan } from "../resolve/snapshot.js";
import { beyond } from "./difference.js";
import { type Effect, effectsOf } from "./effects.js";
import type { Rehearsal } from "./rehearsal.js";

/** The deletes that follow where `next` takes off a finalizer that `running` keeps, and that no plan of `next` shows. */
export async function freedChildren(
  next: Rehearsal,
  running: Rehearsal,
  given: (key: string) => Given,
): Promise<[OwnerKey, Effect][]> {
  const freed: [OwnerKey, Effect][] = [];
  for (const { owner, heir } of running.finalizing(next)) {
    const { changes = [], unlisted = [] } = (heir && (await effectsOf(next, heir, given)).finished?.set) ?? {};
    if (heir && !changes.some(({ step }) => step === "removeFinalizer")) continue;
    const intents = [...changes.map(({ intent }) => intent), ...unlisted];
    const seen = new Set(intents.map((it) => it && "owner" in it && it.live?.ownedBy(it.owner.id) && it.live.uid));
    const baseline = await effectsOf(running, owner, given);
    const { others } = snapshotWithoutPlan(baseline.finished!, running.plugin);
    const effects = others.flatMap((child): Effect | [] => {
      const source = changeOf("prune", child);
      const { live, ref: target, identity } = child;
      if (!source.write || seen.has(live.uid)) return [];
      if (source.write.type === "delete") return { change: { id: live.uid, action: "delete", target }, source };
      const change = { id: `release ${identity}`, action: "release" as const, target };
      return lastOwnerDeletes(live) ? { change, source, isShared: true } : [];
    });
    for (const effect of beyond({ ...baseline, effects }, baseline, false)) freed.push([owner, effect]);
  }
  return freed;
}
