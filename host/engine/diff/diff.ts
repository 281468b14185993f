// From a plan and the objects that it concerns to its change set. Nothing in this folder waits, sends or changes anything.
import type { CachedObject } from "../cache/cached-object.js";
import type { ObjectRef, Outcome, Plan, PlannedChild } from "../model/abi.js";
import { isWriteError, STALE } from "../model/errors.js";
import { identitiesOf, identityOf } from "../model/scopes.js";
import type { OwnerState, Protection } from "../ownership/owner.js";
import { ownershipOf } from "../ownership/verdict.js";
import type {
  Change,
  ChangeSet,
  ChildIntent,
  Decision,
  DeleteIntent,
  FinalizerIntent,
  Intent,
  PatchIntent,
  Rejected,
  RemovalIntent,
  StatusIntent,
  Step,
  Subject,
} from "./change-set.js";
import { decideChild, retention } from "./child.js";
import { isContainer, isInside } from "./containers.js";
import { defaultRemoval, tierOf } from "./content.js";
import { decideGeneration, witnessAmong } from "./generation.js";
import { decideFinalizer } from "./ownership-patches.js";
import { decidePatchOn, decideStatus } from "./patches.js";
import { decideOrphaning, decideRemoval, deleteOf, whyNotRecreate } from "./removal.js";

/** All that a plan's change set depends on. `resolve` gathers it. */
export interface Snapshot {
  plan: Plan;
  self: Subject;
  state: OwnerState;
  finalizer?: Pick<FinalizerIntent, "plugin" | "finalizer">;
  /** In the plan's order, as are `patches` and `deletes`. */
  children: (ChildIntent | Rejected)[];
  /** The identities that the plan's children name. Undefined where it could mean any, so that none may be pruned. */
  named: Set<string> | undefined;
  /** The owner's children, other than the objects in `children`. */
  others: RemovalIntent[];
  /** Whether every cache that could hold a child has synced. */
  seesAllChildren: boolean;
  /** Of the plan before. */
  outcomes?: Outcome[] | null;
  status?: StatusIntent;
  patches: (PatchIntent | Rejected)[];
  deletes: (DeleteIntent | Rejected)[];
}

/**
 * Children go before patches, so that no workload is rolled onto a ConfigMap that is yet to be written.
 * What cannot be undone goes last.
 */
export const PHASES: Record<Step, number> = {
  addFinalizer: 0,
  child: 1,
  recreate: 1,
  orphan: 2,
  prune: 3,
  status: 3,
  patch: 3,
  delete: 4,
  removeFinalizer: 6,
};
/** The tier of a plan's `deletes`, which go before the containers that it drops. Those that it names go in between. */
const BY_NAME = -100;
/** The phase of the children that go with their owner's finalizer. */
export const LAST_PRUNES = 5;

/** The next write that takes `live` towards the intent. `movedOn`: someone else has changed it since the call. */
export function decide(intent: Intent, live: CachedObject | undefined, movedOn = false): Decision {
  if (intent.step === "child") return decideChild(intent, live) ?? decideGeneration(intent, live);
  if (intent.step === "patch") return movedOn && intent.view ? STALE : decidePatchOn(intent, live);
  // A status made from an older version may undo someone else's.
  if (movedOn && (intent.step === "status" || intent.step === "addFinalizer")) return STALE;
  // What was judged was this object, and not another that has taken its name since.
  if (!live || live.uid !== intent.live?.uid) return undefined;
  switch (intent.step) {
    case "status":
      return decideStatus(intent, live);
    case "addFinalizer":
    case "removeFinalizer":
      return decideFinalizer(intent, live);
    case "orphan":
      return decideOrphaning(intent, live);
    case "prune":
      return decideRemoval(intent, live);
    case "recreate":
      return whyNotRecreate(intent, live) ? undefined : deleteOf(live);
    case "delete":
      return live.terminating ? undefined : movedOn ? STALE : deleteOf(live, intent.planned);
  }
}

export function changeOf(step: Step, entry: Intent | Rejected, lane = "", tier = 0): Change {
  const intent = "error" in entry ? undefined : entry;
  const decision = "error" in entry ? entry.error : decide(entry, entry.live);
  const refusal = isWriteError(decision) ? decision : undefined;
  const write = isWriteError(decision) ? undefined : decision;
  return { step, ref: entry.ref, intent, write, refusal, phase: PHASES[step], lane, tier };
}

export function diff(resolved: Snapshot): ChangeSet {
  const snapshot = withOwnContents(resolved);
  // A child that a plan deletes by name is not pruned as well, unless that delete is for another object. Where it is
  // spared, its mark stays to spare it from the next call too. No delete that is given up may leave a container unchecked.
  const isGivenUp = ({ ref, error: { reason } }: Rejected): boolean =>
    snapshot.state !== "living" && isContainer(ref) && reason !== "Unavailable" && reason !== "Forbidden";
  const byName = snapshot.deletes.filter((it) => ("error" in it ? !isGivenUp(it) : it.live));
  const deleted = new Set(byName.map(({ ref }) => identityOf(ref)));
  const { plan, self, state, finalizer, status } = snapshot;
  const hasErrors = Boolean(plan.errors?.length);
  const named = hasErrors ? undefined : snapshot.named;
  const complete = !hasErrors && (!plan.children || (named !== undefined && snapshot.seesAllChildren));
  const changes: Change[] = [];
  const doubts: ChangeSet["doubts"] = [];

  const hasFinalizer = finalizer && self.live?.finalizers.includes(finalizer.finalizer);
  if (finalizer && !hasFinalizer && state === "living") {
    changes.push(changeOf("addFinalizer", { ...self, ...finalizer, step: "addFinalizer" }));
  }

  // Clusters do not wait for each other.
  const children = snapshot.children.map((it) => changeOf("child", it, it.ref.cluster, tierOf(it.ref)));
  const witness = self.live?.generation === undefined ? -1 : witnessAmong(children, snapshot.outcomes ?? []);
  if (witness >= 0) {
    const { intent, lane, tier } = children[witness]!;
    children[witness] = changeOf("child", { ...(intent as ChildIntent), notesGeneration: true }, lane, tier);
  }
  const orphanings = toOrphan(children, snapshot).map((it) => changeOf("orphan", it));
  changes.push(...children, ...orphanings.filter(({ write }) => write));

  const letsGo = Boolean(hasFinalizer && state !== "living" && complete && !plan.hold);
  const cascade: Change[] = [];
  for (const it of [...snapshot.others, ...(state === "living" ? [] : listedChildren(snapshot))]) {
    // Once its owner has gone, a later host could not tell how that was deleted; nor on another cluster, that it was.
    const isDropped = named?.has(it.identity) === false || (state !== "living" && it.owner.orphans);
    if (deleted.has(it.identity) || !(isDropped || letsGo)) continue;
    const ownership = ownershipOf(it.live, it.owner, it.observed);
    // A container waits to see what comes of the deletes in it.
    const phase = !isDropped ? LAST_PRUNES : isContainer(it.ref) ? PHASES.delete : PHASES.prune;
    const change = { ...changeOf("prune", it, "prune", -tierOf(it.ref)), phase };
    if (!isDropped && !it.owner.name.cluster) cascade.push(change);
    else if (ownership.verdict === "doubted") doubts.push({ ref: it.ref, doubt: ownership.doubt });
    else changes.push(change);
  }

  // Status goes first, since a patch to the object itself would outdate the version that the status must name.
  if (status) changes.push(changeOf("status", status, "", -1));
  const patchesTo = new Map<string, number>();
  for (const patch of snapshot.patches) {
    const identity = identityOf(patch.ref);
    const earlier = patchesTo.get(identity) ?? 0;
    patchesTo.set(identity, earlier + 1);
    changes.push(changeOf("patch", patch, "", earlier));
  }
  for (const deletion of snapshot.deletes)
    changes.push(changeOf("delete", deletion, "prune", isContainer(deletion.ref) ? BY_NAME + 1 : BY_NAME));

  if (letsGo) changes.push(changeOf("removeFinalizer", { ...self, ...finalizer!, step: "removeFinalizer" }));
  const { requests = [], executor, prune: insists } = plan;
  const warns = plan.events?.some(({ type }) => type === "Warning");
  const onlyWarns = plan.children?.length === 0 && warns;
  const unchecked = snapshot.others.flatMap(({ identity }) => (named?.has(identity) ? identity : []));
  const kept = snapshot.children.flatMap((it) => ("child" in it && it.child.keep && it.live ? it.live.uid : []));
  const undecided = plan.children ? kept : !snapshot.seesAllChildren || snapshot.others.map(({ live }) => live.uid);
  const waits = plan.children
    ? warns && kept.length > 0
    : warns || plan.requeueAfter !== undefined || snapshot.others.length > 0;
  const returnsEarly = waits && !plan.deletes?.length && requests.length === 0;
  const unpruned = plan.children && !snapshot.named ? snapshot.others[0]?.ref : undefined;
  const terms = { undecided, hasErrors, unpruned, warns, onlyWarns, returnsEarly, insists, unchecked, complete };
  const missesChildren = !snapshot.seesAllChildren;
  return { changes, cascade, requests, state, executor, doubts, unlisted: snapshot.others, missesChildren, ...terms };
}

/** For a child that is only kept: what an earlier plan had asked for, and could not be written. */
function unwrittenOf(entry: Intent | Rejected | undefined): Protection | undefined {
  const { child, observed, live } = (entry ?? {}) as Partial<ChildIntent>;
  return child?.keep && !child.onRemoval && observed?.uid === live?.uid ? observed?.unwritten : undefined;
}

function isOrphaned(entry: ChildIntent | Rejected, { keep, onRemoval }: PlannedChild): boolean {
  if (unwrittenOf(entry)?.orphans) return true;
  const stored = keep && "owner" in entry ? entry.live?.ownedBy(entry.owner.id)?.value.onRemoval : undefined;
  return (onRemoval ?? stored ?? defaultRemoval(entry.ref)) === "orphan";
}

/** Adds to each container that may be deleted what its own owner leaves in it. */
function withOwnContents(snapshot: Snapshot): Snapshot {
  const { plan, state, children, others, deletes } = snapshot;
  const mayGo = (it: Intent | Rejected): boolean => "mayHoldMore" in it;
  if (!children.some(mayGo) && !others.some(mayGo) && !deletes.some(mayGo)) return snapshot;
  const isLeft = (it: RemovalIntent): boolean =>
    !it.live.terminating &&
    (ownershipOf(it.live, it.owner, it.observed).verdict === "doubted" ||
      !it.live.marks.some(({ id }) => id === it.owner.id) ||
      decideRemoval(it, it.live)?.action === "release");
  const ending = state === "living" ? [] : listedChildren(snapshot).filter(({ live, owner }) => live.ownedBy(owner.id));
  const orphaned = children.filter((it, index) => isOrphaned(it, plan.children![index]!));
  const staying = [...orphaned, ...[...others, ...ending].filter(isLeft)];
  // A plan that prunes nothing has no ruling that keeps these.
  const isRetained = (it: RemovalIntent): boolean =>
    !it.live.terminating && Boolean(it.retain ?? ownershipOf(it.live, it.owner, it.observed).mark?.value.retain);
  if (!snapshot.named && state === "living" && deletes.some(mayGo)) staying.push(...others.filter(isRetained));
  const named = new Set(deletes.flatMap((it) => ("error" in it || !it.live ? [] : it.identity)));
  const noted = <T extends Intent | Rejected>(it: T): T => {
    if (!mayGo(it)) return it;
    const { ref, live, holds, child } = it as ChildIntent;
    const isIn = (inner: { ref: ObjectRef }): boolean =>
      isInside(inner.ref, ref, live?.object ?? child.object) && !("planned" in it && named.has(identityOf(inner.ref)));
    return { ...it, holds: holds ?? staying.find(isIn)?.ref };
  };
  return { ...snapshot, children: children.map(noted), others: others.map(noted), deletes: deletes.map(noted) };
}

/** What a terminating owner's plan still lists, as it would be removed. */
function listedChildren({ plan, children }: Snapshot): RemovalIntent[] {
  return children.flatMap((it, index) => {
    if ("error" in it || !it.live) return [];
    return { ...it, live: it.live, step: "prune" as const, orphans: isOrphaned(it, plan.children![index]!) };
  });
}

/** The change set of an object that has left `for`, or whose plugin no longer has this finalizer. */
export function finalizerRemoval(intent: Omit<FinalizerIntent, "step">): ChangeSet {
  const changes = [changeOf("removeFinalizer", { ...intent, step: "removeFinalizer" })];
  return { changes, requests: [], state: "living", complete: true, doubts: [] };
}

/**
 * A child's mark is written with its content. In case that fails, a plan's wish to orphan or retain it is a change of its
 * own, since the next plan may drop the child, or its owner may be deleted. So is taking a container from the garbage
 * collector. Neither needs a write if the first succeeds.
 */
function toOrphan(children: Change[], { plan, others, self }: Snapshot): RemovalIntent[] {
  const listed = children.flatMap(({ ref, intent, write, refusal }, index): RemovalIntent[] => {
    const unwritten = unwrittenOf(intent);
    if (!write && !refusal && !unwritten) return [];
    const { onRemoval, keep } = plan.children![index]!;
    const orphans = unwritten?.orphans || (onRemoval ?? (!keep && defaultRemoval(ref))) === "orphan";
    if (intent?.step === "child") {
      const retain = retention(intent.child) || unwritten?.retain;
      return intent.live && (orphans || retain || intent.holds)
        ? [{ ...intent, live: intent.live, step: "orphan", orphans, retain }]
        : [];
    }
    const identities = orphans ? identitiesOf(ref, self.ref) : [];
    return others
      .filter(({ identity }) => identities.includes(identity))
      .map((it) => ({ ...it, step: "orphan", orphans }));
  });
  const unlisted = others.filter(
    (it) =>
      (it.holds || it.inDoubt || it.orphans || it.retain) && !listed.some(({ identity }) => identity === it.identity),
  );
  return [...listed, ...unlisted.map((it): RemovalIntent => ({ ...it, step: "orphan" }))];
}
