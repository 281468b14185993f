// What one version would do for one object, read from its change sets.
import { CachedObject } from "../cache/cached-object.js";
import type { ReconcilerContext } from "../context/reconciler-context.js";
import { finish, type Finished } from "../controller/outcomes.js";
import type { Given, Planned } from "../controller/plan-object.js";
import { executorFor } from "../controller/reconcile.js";
import { type Change, type Intent, isDefinite, type Progress, undecidedIn } from "../diff/change-set.js";
import { LAST_PRUNES } from "../diff/diff.js";
import { lastOwnerDeletes } from "../diff/removal.js";
import { digestOf } from "../endpoints/operation.js";
import { DryRunWriter } from "../execute/dry-run.js";
import { execute } from "../execute/execute.js";
import { assumedProgress, dryRunGate, heldRequest, isRemoval } from "../gate/gate.js";
import { type HeldChange, isDeletion, type OwnerKey } from "../gate/hold-record.js";
import { Rules } from "../gate/rules.js";
import type { PlannedRequest } from "../model/abi.js";
import { writeError } from "../model/errors.js";
import { addressOf } from "../model/http.js";
import type { PluginDefinition } from "../model/plugin.js";
import { describe, identityOf } from "../model/scopes.js";
import { digest } from "../ownership/marks.js";
import { objectAfter, ownerAfter } from "./object-after.js";
import type { Rehearsal } from "./rehearsal.js";

export interface Effect {
  change: Omit<HeldChange, "reconciler" | "key" | "why">;
  /** For a delete: what must succeed first. Only the server knows whether that will. */
  after?: string[];
  /** The object is made again at once, so only the deletion limit counts it. */
  recreates?: boolean;
  /** The child is released by each of its owners but the last, which deletes it. */
  isShared?: boolean;
  /** Only a call with no outcomes asks for it, as a version that is running no longer gets. */
  isAtStart?: boolean;
  /** Of a request: a digest of all that it sends. */
  content?: string;
  /** The write, and the version of its object. */
  source?: Change;
}

export interface Effects {
  /** `unknown`: its reads have no answer. `unsure`: it has not said which children it wants. */
  result: "planned" | "unsure" | "unknown" | "failed";
  effects: Effect[];
  /** The UIDs of the children that its calls only keep, or say nothing of. */
  undecided?: string[];
  /** The last call, for those who show it. */
  finished?: Finished;
  reconciler?: ReconcilerContext;
}

const LONGEST_MESSAGE = 300;
const REFUSED = writeError("Invalid", "it may be refused");

/** Two versions' writes are the same if this is. The version of the object that each was decided on does not count. */
export function idOfWrite({ change, source, content = "" }: Effect): string {
  if (!source || isDeletion(change)) return change.id + content;
  const body = JSON.stringify(source.write!.body, (key, value: unknown) =>
    key === "resourceVersion" ? undefined : typeof value === "bigint" ? String(value) : value,
  );
  const versions = /"\/metadata\/resourceVersion","value":"[^"]*"|clusterVersion\\":\d+/g;
  return digest(`${identityOf(source.ref)} ${source.write!.subresource} ${body.replace(versions, "")}`);
}

/** Whether it is a write, other than a removal, that is yet to succeed. */
const isDue = ({ step, write, refusal }: Change): boolean =>
  Boolean(write ?? refusal) && step !== "prune" && step !== "delete";

/** What makes a delete milder than a plain one. */
function sparedBy(intent: Intent): string[] {
  if (intent.step !== "delete") return [];
  const { evict, propagation } = intent.planned;
  return [...(evict ? ["disruption budget"] : []), ...(propagation === "Orphan" ? ["orphaning"] : [])];
}

/** The same request is another delete if it goes to another address, or is now to be repeated. */
function contentOf(request: PlannedRequest, { endpoints }: PluginDefinition): string {
  const endpoint = endpoints!.find(({ name }) => name === request.endpoint)!;
  return `${digestOf(request)} ${addressOf(endpoint)} ${request.repeatAfter !== undefined}`;
}

function effectsIn({ set, self }: Planned, progress: Progress, definition: PluginDefinition): Effect[] {
  const rules = new Rules(set!, progress);
  const atWorst = new Rules(set!, {
    ...progress,
    results: progress.results.map((it) => (isDue(it.change) ? { ...it, error: REFUSED } : it)),
  });
  const requests = set!.requests.map((request) => ({ request, change: heldRequest(request, self.live!.uid) }));
  const waitsOf = (intent: Intent, phase: number): string[] => {
    const isLast = intent.step === "delete" || phase === LAST_PRUNES;
    const skipsChildren = set!.insists && intent.step === "delete" && intent.live!.ownedBy(intent.owner.id);
    const awaited = isLast ? set!.changes.filter((it) => isDue(it) && !(skipsChildren && it.step === "child")) : [];
    const writes = awaited.map(({ step, ref }) => `${step} ${identityOf(ref)}`);
    const rulings = [rules, atWorst].flatMap((it, index) => {
      const ruling = it.ruleOn(intent, intent.live!);
      return ruling && "error" in ruling && ruling.error.cause !== "waits" ? `${index} ${ruling.error.message}` : [];
    });
    return [...writes, ...(isLast ? requests.map(({ change }) => change.id) : []), ...rulings];
  };
  const foreseen = set!.cascade?.filter(({ write }) => write?.type === "delete") ?? [];
  const writes = [...set!.changes, ...foreseen].flatMap((source): Effect | [] => {
    const { write, intent, ref: target } = source;
    if (!write || !intent) return [];
    const { live } = intent;
    const { action } = write;
    const ruling = isRemoval(intent, write) ? rules.ruleOn(intent, live!) : undefined;
    const holds = intent.step === "prune" || intent.step === "delete" ? intent.holds : undefined;
    // The gate will keep or hold these, whichever version asks.
    if (ruling && ruling.action !== "wait" && !(holds && intent.step === "delete")) return [];
    const after = (): string[] => [...waitsOf(intent, source.phase), ...sparedBy(intent)];
    // A container is spared only while what it holds must stay, which this version may be about to change.
    if (holds) {
      const details = [`unless ${describe(holds)} in it still must stay`];
      return { change: { id: live!.uid, action: "delete", target, details }, after: after(), source };
    }
    if (write.type === "delete") return { change: { id: live!.uid, action, target }, after: after(), source };
    // It goes with its owner, whose finalizer may be about to come off.
    const wasOrphaned = intent.step === "child" && live?.ownedBy(intent.owner.id)?.value.onRemoval === "orphan";
    if (wasOrphaned && set!.state === "terminating" && intent.child.onRemoval === "delete")
      return { change: { id: live.uid, action: "delete", target }, source };
    const effect: Effect = { change: { id: `${action} ${identityOf(target)}`, action, target }, source };
    const isShared = intent.step === "prune" && lastOwnerDeletes(live!);
    return isShared ? { ...effect, isShared, after: after() } : effect;
  });
  const sent = requests.flatMap(({ request, change }, index): Effect | [] => {
    const content = contentOf(request, definition);
    if (request.method !== "DELETE") return { change, content };
    const before = request.independent ? [] : requests.slice(0, index).filter((it) => !it.request.independent);
    const isKeptBack = set!.hasErrors && set!.state === "living";
    return isKeptBack ? [] : { change, content, after: before.map((it) => it.change.id) };
  });
  return [...writes, ...sent];
}

/** The deletes that a later call makes possible only because an earlier one has planned `onRemoval: delete`. */
function unprotected(calls: (Finished | undefined)[]): Effect[] {
  const doomed = new Set<string | undefined>();
  return calls.flatMap((call) =>
    (call?.set?.changes ?? []).flatMap((source): Effect | [] => {
      const { intent, ref: target } = source;
      if (intent?.step === "child" && intent.child.onRemoval === "delete") doomed.add(intent.live?.uid);
      if (intent?.step !== "prune" || !doomed.has(intent.live.uid) || !call!.conclusive) return [];
      const isShared = intent.live.marks.length > 1;
      const change = isShared
        ? { id: `release ${intent.identity}`, action: "release" as const }
        : { id: intent.live.uid, action: "delete" as const };
      return { change: { ...change, target }, after: [`child ${intent.identity}`], isShared, source };
    }),
  );
}

/** Only the server can tell whether it takes a change in place. */
async function recreations(planned: Planned, reconciler: ReconcilerContext): Promise<Effect[]> {
  const changes = planned.set!.changes.filter(
    ({ intent, write }) => intent?.step === "child" && intent.child.recreate && write?.action === "update",
  );
  if (changes.length === 0) return [];
  const set = { ...planned.set!, changes };
  const writer = new DryRunWriter(reconciler.plugin);
  await execute(set, executorFor(reconciler, planned, writer, dryRunGate(set)));
  const deleted = new Set(
    writer.writes.flatMap(({ action, target }) => (action === "delete" ? identityOf(target) : [])),
  );
  const recreated = changes.filter(({ ref }) => deleted.has(identityOf(ref)));
  return recreated.map(({ intent, ref }) => ({
    change: { id: intent!.live!.uid, action: "delete", target: ref },
    recreates: true,
  }));
}

export async function effectsOf(
  rehearsal: Rehearsal,
  owner: OwnerKey & { assumed?: CachedObject },
  given: (key: string) => Given,
  withRecreations = false,
): Promise<Effects> {
  if (!rehearsal.sees(owner)) return { result: "unknown", effects: [] };
  const rounds = await rehearsal.plan(owner, given, async (planned, reconciler) => {
    const progress = assumedProgress(planned.set ?? { changes: [] });
    const effects = planned.set ? effectsIn(planned, progress, rehearsal.plugin.definition) : [];
    if (planned.set && withRecreations) effects.push(...(await recreations(planned, reconciler)));
    return { finished: finish(rehearsal.plugin, planned, progress.results), effects, reconciler };
  });
  // A later round's deletes depend on how the writes fare.
  const first = new Set(rounds[0]?.effects.map(({ change }) => change.id));
  for (const effect of rounds.flatMap(({ effects }) => effects))
    if (!first.has(effect.change.id) && effect.after) effect.after.push("outcomes");
  const last = rounds.at(-1);
  if (!last) return { result: "planned", effects: [] };
  const { finished, reconciler } = last;
  if (rounds.length > 1) {
    const listed = new Set(finished.set?.changes.map(({ intent }) => intent?.step === "child" && intent.live?.uid));
    for (const effect of rounds[0]!.effects)
      effect.isAtStart = effect.source?.step === "prune" && listed.has(effect.source.intent!.live!.uid);
  }
  // A write to the object itself, such as a new status, would have it called again.
  const after = owner.assumed ? undefined : ownerAfter(finished);
  const later = after ? [await effectsOf(rehearsal, { ...owner, assumed: after }, given)] : [];
  const failures = later.flatMap(({ effects }) => effects.filter(({ change }) => change.action === "fail"));
  // The server may take one version's status and refuse the other's.
  const ownWrites =
    later.length > 0 &&
    last.effects.filter(({ source }) => source?.intent?.identity === finished.self.identity).map(idOfWrite);
  // The deletes of every round would be sent.
  const earlier = [
    ...later.flatMap(({ effects }) =>
      effects.map((it) => ({ ...it, after: [...(it.after ?? []), `own writes ${ownWrites}`] })),
    ),
    ...rounds.slice(0, -1).flatMap(({ effects }) => effects),
    ...unprotected([...rounds, ...later].map((it) => it.finished)),
  ].filter(({ change, isShared }) => isShared || isDeletion(change));
  const effects = [
    ...new Map([...earlier, ...last.effects].map((it) => [it.change.id + it.source?.tier, it])).values(),
  ];
  if (finished.result === "failed") {
    const details = [finished.redactor.redact(finished.message!).slice(0, LONGEST_MESSAGE)];
    const change = {
      id: `fail ${finished.self.live!.uid}`,
      action: "fail" as const,
      target: finished.self.ref,
      details,
    };
    return { result: "failed", effects: [...earlier, { change }], finished, reconciler };
  }
  const isWhole = finished.conclusive && isDefinite(finished.set!) && later.every(({ result }) => result === "planned");
  const result = failures.length > 0 ? "failed" : !finished.set ? "unknown" : isWhole ? "planned" : "unsure";
  const undecided = [finished.set ? undecidedIn(finished.set) : [], later[0]?.undecided ?? []].flat();
  return { result, undecided, effects: [...effects, ...failures], finished, reconciler };
}

/** The other owners that these effects change, each as it would then be. */
export function ownersWrittenBy(
  rehearsal: Rehearsal,
  { effects, finished }: Effects,
): (OwnerKey & { assumed: CachedObject })[] {
  return effects.flatMap(({ source }) => {
    const intent = source?.intent;
    const isEdit = intent?.step === "child" || (intent?.step === "patch" && !intent.view);
    if (!isEdit || !intent.live || intent.identity === finished!.self.identity) return [];
    return rehearsal.ownersAt(intent.live).flatMap((owner) => {
      const after = objectAfter(source!);
      return after ? { ...owner, assumed: new CachedObject(after) } : [];
    });
  });
}
