// Whoever approves an upgrade should see all that it would do.
import { groupBy } from "../../base/collections.js";
import { stringifyJson } from "../../base/json.js";
import { inParallel } from "../../base/promises.js";
import { diffAsJsonPatch } from "../../kube/patches.js";
import { MAX_CONCURRENT_RECONCILES } from "../controller/controller.js";
import type { Given } from "../controller/plan-object.js";
import { traceOf } from "../controller/report.js";
import { traceOfRequest } from "../endpoints/requests.js";
import { type HeldChange, isDeletion, type OwnerKey } from "../gate/hold-record.js";
import type { CallTrace, WriteTrace } from "../model/observer.js";
import { beyond } from "./difference.js";
import { type Effect, type Effects, effectsOf } from "./effects.js";
import { objectAfter } from "./object-after.js";
import type { Rehearsal } from "./rehearsal.js";

const MOST_FIELDS = 20;

function fieldsOf({ source }: Effect): string[] | undefined {
  const [before, after] = [source?.intent?.live?.object, source && objectAfter(source)];
  return (
    before &&
    after &&
    diffAsJsonPatch(before, after)
      .slice(0, MOST_FIELDS)
      .map(({ path }) => path)
  );
}

function traceOfEffects({ finished, reconciler }: Effects, effects: Effect[], startedAt: number): CallTrace {
  const writes = effects.flatMap(({ source }): WriteTrace | [] => {
    if (!source) return [];
    const after = objectAfter(source);
    return {
      action: source.write!.action,
      target: source.ref,
      before: source.intent!.live?.text,
      after: after && stringifyJson(after),
    };
  });
  const requests = finished!.set?.requests.map((request) => traceOfRequest(reconciler!.plugin.endpoints, request));
  return traceOf(
    reconciler!,
    finished!,
    { causes: [], startedAt, queuedMs: 0, totalMs: 0 },
    { writes, requests, events: [] },
  );
}

/** Adds the fields that they change to the held `changes`, and gives the other writes that only the new version makes. */
export async function describeHold(
  changes: HeldChange[],
  writing: OwnerKey[],
  { next, running, given }: { next: Rehearsal; running?: Rehearsal; given: (key: string) => Given },
  { isFirst, traced }: { isFirst: boolean; traced?(trace: CallTrace): void },
): Promise<HeldChange[]> {
  const byId = groupBy(changes, ({ id }) => id);
  const others: HeldChange[] = [];
  await inParallel(writing, MAX_CONCURRENT_RECONCILES, async (owner) => {
    const first = await effectsOf(next, owner, given);
    const baseline = running && (await effectsOf(running, owner, given));
    const differing = new Set(beyond(first, baseline, isFirst));
    const effects = first.effects.filter((effect) => differing.has(effect) || byId.has(effect.change.id));
    for (const effect of effects) {
      const details = effect.change.details ?? fieldsOf(effect);
      for (const change of byId.get(effect.change.id) ?? []) change.details = details;
      const isListed =
        byId.has(effect.change.id) ||
        isDeletion(effect.change) ||
        (effect.isShared && byId.has(effect.source!.intent!.live!.uid));
      if (!isListed) others.push({ ...effect.change, ...owner, details, why: "upgrade" });
    }
    if (effects.length === 0 || !traced) return;
    const trace = traceOfEffects(first, effects, given(owner.key).now);
    // What the writes replace was made by the running version, which may have been given secrets that this one is not.
    traced({ ...trace, sensitive: trace.sensitive || baseline?.finished?.call?.sensitive === true });
  });
  return others;
}
