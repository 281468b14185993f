// What a reconcile tells the gate and the hold record, before its writes and after them.
import { jsonEqual } from "../../base/json.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { ReconcilerContext } from "../context/reconciler-context.js";
import type { ChangeSet, Result } from "../diff/change-set.js";
import { checkUnwatched } from "../execute/unwatched.js";
import { kindOf } from "../gate/doubted-writes.js";
import { Gate } from "../gate/gate.js";
import { type Asker, isOutgoing } from "../gate/owner-record.js";
import { retriesIn } from "../gate/retries.js";
import { HOME, revisionOf } from "../model/plugin.js";
import { wasSeenToEnd } from "../ownership/owner.js";
import type { AppliedState, ObjectState } from "../state/object-state.js";
import { type Finished, isHeld } from "./outcomes.js";
import type { Planned } from "./plan-object.js";

/** By name, and an empty name for a failure that is of no one request. */
function failedRequestsOf({ requests }: Partial<AppliedState> = {}): string[] {
  if (!requests?.errors.some((error) => !isHeld(error))) return [];
  return ["", ...(requests.outcomes ?? []).flatMap(({ name, ok }) => (ok ? [] : name))];
}

/** Call it once any further call has been enqueued. */
export function closeGate(
  gate: Gate,
  { applied, enqueued }: ObjectState,
  { self, ownerOn, results, conclusive }: Finished,
): void {
  const mayBeRestored = applied !== undefined || (self.ref.cluster ?? HOME) !== HOME;
  gate.close(results, {
    isLastWord: conclusive && !enqueued && !applied?.requests?.isSending,
    mayReturn: mayBeRestored && !wasSeenToEnd(ownerOn(self.ref.cluster), applied?.uid),
    failedRequests: failedRequestsOf(applied),
    wasSent: (request) => applied?.requests?.wasSent(request) ?? false,
  });
}

/**
 * Should this host not remove all the children, no later one could tell that an owner on another cluster was deleted,
 * or that any was deleted with `--cascade=orphan`.
 */
function noteEnd({ plugin, hasChildrenElsewhere }: ReconcilerContext, asker: Asker, planned: Planned): void {
  const { state, complete, changes, unlisted = [] } = planned.set!;
  const { endedUids: uids, orphanedBy } = planned.ownerOn(planned.self.ref.cluster);
  if (!uids) return;
  // An object that has only left `for` has no prunes.
  const mayHaveMore = !complete && !planned.departed && !planned.mayHaveDeparted;
  const isNeeded = orphanedBy
    ? mayHaveMore || unlisted.length > 0 || changes.some(({ step }) => step === "child")
    : state === "gone" && hasChildrenElsewhere && (mayHaveMore || changes.some(({ step }) => step === "prune"));
  if (isNeeded && !jsonEqual({ ...plugin.holds.endOf(asker) }, { uids, orphanedBy }))
    plugin.holds.noteEnd(asker, { uids, orphanedBy });
}

export function noteCreated({ engine, holds }: PluginContext, asker: Asker, results: Result[]): void {
  // A host that is alone knows whether another version is taking over.
  if (!engine.replicated && !isOutgoing(asker, holds.record.revision)) return;
  const uids = results.flatMap(({ change, live }) => (change.write?.action === "create" && live ? live.uid : []));
  if (uids.length > 0) holds.noteCreated(asker, uids);
}

/** All that a call has read, as `DoubtedWrites` knows it. */
export const inputsOf = ({ self, call }: Planned): string[] => [
  self.identity,
  ...call!.queries.byIdentity.keys(),
  ...call!.queries.lists.map(({ result }) => kindOf(result.query)),
];

export function askerFor(reconciler: ReconcilerContext, { key }: ObjectState, { self }: Planned): Asker {
  const { definition, previous } = reconciler.plugin;
  return {
    ...reconciler.ownerKey(key),
    revision: revisionOf(definition),
    previous: previous?.revision,
    object: self.live,
  };
}

/** `set` is the plan's change set as it will be sent. The gate is yet to be opened. */
export function gateFor(
  reconciler: ReconcilerContext,
  state: ObjectState,
  planned: Planned,
  set: ChangeSet,
  asker: Asker,
): Gate {
  const { plugin } = reconciler;
  // No trigger tells an object's first call of the writes that came before it.
  if (!plugin.holds.doubts.writes.isEmpty && planned.call && !state.applied?.outcomes)
    plugin.holds.doubts.noteCauses(asker, inputsOf(planned));
  noteEnd(reconciler, asker, planned);
  const isRetrying = plugin.holds.concerns(asker) ? retriesIn(set, failedRequestsOf(state.applied)) : undefined;
  return new Gate(set, { ...asker, isRetrying }, plugin.holds, plugin.limit, {
    allHolds: plugin.engine.allHolds,
    checkUnwatched: (intent) => checkUnwatched(plugin.cluster(intent.ref.cluster).api, set, intent),
  });
}
