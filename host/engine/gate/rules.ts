// Whether a delete or a release may go, by why it is planned. These rules are pure, so a rehearsal asks them too.
import { NAMESPACES } from "../../kube/built-in-kinds.js";
import { isOfKind } from "../../kube/kinds.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { ChangeSet, DeleteIntent, Intent, Progress, RemovalIntent, Result, Tie } from "../diff/change-set.js";
import { isContainer, isInside } from "../diff/containers.js";
import { decideRemoval, lastOwnerDeletes } from "../diff/removal.js";
import type { ObjectRef } from "../model/abi.js";
import { type WriteError, writeError } from "../model/errors.js";
import { describe, identityOf } from "../model/scopes.js";
import { wasSeenToEnd } from "../ownership/owner.js";
import { ownerSeenAt } from "../ownership/proof.js";
import { ownershipOf } from "../ownership/verdict.js";
import { isPending } from "./cleanup.js";
import { type Doubt, doubtedOwner } from "./restore-signs.js";

type Removal = RemovalIntent | (DeleteIntent & { live: CachedObject });

/** It goes once other changes have succeeded. */
type Wait = { action: "wait"; error: WriteError };

/** Undefined lets the delete go, unless a hold or the deletion limit has it. */
export type Ruling =
  /** It stays for as long as the plan is like this one. */
  | { action: "keep"; error: WriteError }
  | Wait
  /** It needs approval, and may then still have to wait. */
  | { action: "hold"; why: Doubt; thereafter?: WriteError }
  | undefined;

const keep = (message: string): Ruling => ({ action: "keep", error: writeError("Kept", message) });
const wait = (message: string): Wait => ({ action: "wait", error: writeError("Kept", message) });
const retry = (message: string, cause?: WriteError["cause"]): Wait => ({
  action: "wait",
  error: writeError("Unavailable", message, cause),
});
const hold = (why: Doubt | undefined): Ruling => why && { action: "hold", why };

const deletesContainer = (intent: Removal): boolean =>
  isContainer(intent.ref) && (intent.step === "delete" || decideRemoval(intent, intent.live)?.type === "delete");

const isSharedContainer = ({ ref, live }: Removal): boolean => isContainer(ref) && lastOwnerDeletes(live);

const wasSkipped = ({ change, error }: Result): boolean => change.step === "delete" && error?.reason === "Kept";

const isListed = ({ change }: Result): boolean => change.step === "child";

const placeOf = (ref: ObjectRef): string => identityOf({ ...ref, name: "" });

/** Rules on the deletes of one change set. It reads `progress` when it is asked, which is after the earlier phases. */
export class Rules {
  private refusedNewChildren: { any?: ObjectRef; byPlace: Map<string, ObjectRef> } | undefined;
  /** `inTheWay` has the identities of the children that can only be made after the plan's delete of that name. */
  private failedWrites: { failed: Result[]; inTheWay: Set<string> } | undefined;

  constructor(
    private readonly set: ChangeSet,
    private readonly progress: Progress,
  ) {}

  ruleOn(intent: Intent, live: CachedObject): Ruling {
    if (intent.step === "prune") return this.ruleOnPruning({ ...intent, live }) ?? this.waitForSiblings(intent, live);
    if (intent.step !== "delete") return hold(doubtedOwner(intent, live));
    if (intent.holds) return keep(`it holds ${describe(intent.holds)}, which must stay; delete that first`);
    if (this.mustWait(intent, live)) return retry("it waits for the plan's other writes to succeed", "waits");
    return (
      this.waitForContents({ ...intent, live }) ??
      hold(doubtedOwner(intent, live)) ??
      this.waitForSiblings(intent, live)
    );
  }

  /** Only a sibling that has lost its owner reference can show a `--cascade=orphan` that the host did not see. */
  private waitForSiblings({ owner, observed }: Tie, live: CachedObject): Wait | undefined {
    const mark =
      this.set.missesChildren &&
      (!observed || !wasSeenToEnd(owner)) &&
      !owner.name.cluster &&
      !owner.orphanedBy &&
      live.ownedBy(owner.id);
    const hasEnded = mark && (owner.state !== "living" || owner.createdAt! > ownerSeenAt(live, mark));
    return hasEnded && mark.value.onRemoval === "delete" && !mark.value.referenced
      ? retry("it waits until the host can list the owner's other children")
      : undefined;
  }

  private ruleOnPruning(intent: RemovalIntent): Ruling {
    const { state, onlyWarns, insists } = this.set;
    const { live, owner, observed, ref } = intent;
    const stored = ownershipOf(live, owner, observed).mark?.value;
    if (!stored) return keep("someone has removed its mark");
    const [retain, onRemoval] = [intent.retain ?? stored.retain, intent.orphans ? "orphan" : stored.onRemoval];
    if (state !== "living") {
      const waiting = this.waitForContents(intent);
      // The hold of what a container holds has no end but approval, so the container joins that.
      const why = doubtedOwner(intent, live) ?? this.doubtAboutContents(intent);
      return why ? { action: "hold", why, thereafter: waiting?.error } : waiting;
    }
    if (retain && onRemoval !== "orphan" && !(retain === true && insists))
      return keep("no plan could bring its content back; it goes with its owner, or when a plan's `deletes` names it");
    const home = owner.reference && { ...owner.reference, cluster: ref.cluster, namespace: owner.namespace };
    if (home && (deletesContainer(intent) || isSharedContainer(intent)) && isInside(home, ref, live.object))
      return keep("it holds its own owner; it goes with that, or when a plan's `deletes` names it");
    if (onlyWarns && !insists)
      return keep("the plan names no child and has a Warning; if it is meant to revoke, it must set `prune`");
    const refused = insists ? undefined : (this.refusedNewChildren ??= this.findRefusedNewChildren());
    // Nothing is revoked by a release, so that can wait for any new child.
    const replacement =
      refused?.byPlace.get(placeOf(ref)) ??
      refused?.byPlace.get(placeOf({ ...ref, namespace: "*" })) ??
      (onRemoval === "orphan" && refused?.any);
    if (replacement)
      return wait(`it waits for ${describe(replacement)}, which may be its replacement, and was refused`);
    return this.waitForContents(intent) ?? hold(doubtedOwner(intent, live));
  }

  /** A container must not take along what could not be deleted by itself just now. */
  private waitForContents(intent: Removal): Wait | undefined {
    const deletes = deletesContainer(intent);
    if (!deletes && !intent.holds && !isSharedContainer(intent)) return undefined;
    const living = this.set.state === "living";
    const blocks = (result: Result): boolean => {
      const { change, error } = result;
      const { step, intent: inner, write } = change;
      if (step !== "prune" && step !== "delete") return (step === "child" || step === "patch") && living;
      const failed = error !== undefined && (living || isPending(step, error));
      // Whether it must stay is known only once what was to stay in it has been deleted by name.
      if (!deletes) return step === "delete" && inner?.live !== undefined && (!error || failed);
      // A terminating owner's plan may list an object that is not its own, and which it will never remove.
      const ruling = inner?.live && (write || living) ? this.ruleOn(inner, inner.live) : undefined;
      return (
        failed ||
        wasSkipped(result) ||
        error?.reason === "DeletionsHeld" ||
        (ruling !== undefined && ruling.action !== "hold")
      );
    };
    const inTheWay = this.contentsOf(intent).filter(blocks);
    if (inTheWay.length > 0) {
      const message = `it holds ${describe(inTheWay[0]!.change.ref)}, which must go first`;
      // A cleanup will never send what it skips, so its finalizer must not wait for that.
      return !living && deletes && inTheWay.every(wasSkipped) ? retry(message, "heldForOthers") : wait(message);
    }
    if (deletes && intent.inDoubt) return retry(intent.inDoubt, "heldForOthers");
    if (deletes && intent.mayHoldMore) return retry("it waits until the host can list the children that may be in it");
    return undefined;
  }

  private doubtAboutContents(intent: RemovalIntent): Doubt | undefined {
    const doubtOf = ({ change: { step, intent: inner } }: Result): Doubt | undefined =>
      (step === "prune" || step === "delete") && inner?.live ? doubtedOwner(inner, inner.live) : undefined;
    return deletesContainer(intent) ? this.contentsOf(intent).map(doubtOf).find(Boolean) : undefined;
  }

  private contentsOf({ ref, live }: Pick<RemovalIntent, "ref" | "live">): Result[] {
    const container = live.object;
    return this.progress.results.filter(({ change }) => isInside(change.ref, ref, container));
  }

  /** A place is a kind in a namespace. A child that a quota refuses may need the room of the one that it replaces. */
  private findRefusedNewChildren(): NonNullable<Rules["refusedNewChildren"]> {
    const children = this.progress.results.filter(isListed);
    const isOwned = ({ change: { intent }, live }: Result): boolean => {
      const mark = intent?.step === "child" && !live?.terminating && live?.ownedBy(intent.owner.id)?.value;
      // An adoption can write its mark, and then have its content refused.
      return Boolean(mark && (mark.hash !== "" || intent.child.createOnly));
    };
    const owned = children.filter(isOwned).map(({ change }) => change.intent!.identity);
    const existing = new Set([...(this.set.unchecked ?? []), ...owned]);
    // A plan in trouble may only keep the child that was refused before.
    const isPutOff = ({ change: { intent } }: Result): boolean =>
      intent?.step === "child" &&
      Boolean(
        intent.child.keep && (this.set.failedReads ?? (this.set.warns && !intent.live?.ownedBy(intent.owner.id))),
      );
    const refused = children.filter(
      (it) =>
        (it.error ?? isPutOff(it)) && (it.error?.cause === "duplicate" || !existing.has(identityOf(it.change.ref))),
    );
    const refs = refused.flatMap(({ change, error }) => (error?.cause === "quota" ? [] : change.ref));
    // A child in a Namespace that is refused may be the replacement of one of its kind in any other.
    const isMissing = ({ change, live }: Result): boolean => refs.includes(change.ref) && (!live || live.terminating);
    const missing = refused.flatMap((it) =>
      isOfKind(it.change.ref, NAMESPACES) && isMissing(it) ? it.change.ref.name : [],
    );
    const placesOf = (ref: ObjectRef): ObjectRef[] =>
      missing.includes(ref.namespace!) ? [ref, { ...ref, namespace: "*" }] : [ref];
    return {
      any: refused[0]?.change.ref,
      byPlace: new Map(refs.flatMap((ref) => placesOf(ref).map((it) => [placeOf(it), ref]))),
    };
  }

  /** A plan's `deletes` wait for its other writes, since one of those may be the copy of what is to be deleted. */
  private mustWait({ owner, identity, ref: target }: DeleteIntent, live: CachedObject): boolean {
    const { failed, inTheWay } = (this.failedWrites ??= this.findFailedWrites());
    const isExcused = ({ change: { step, ref }, error }: Result): boolean => {
      if (step !== "child") return false;
      // Two deletes that each make way for a child must not wait for each other.
      if (inTheWay.has(identity) && inTheWay.has(identityOf(ref))) return true;
      // A child waits for a replacement as it would if it were dropped.
      const mark = live.ownedBy(owner.id) && ownershipOf(live, owner).mark?.value;
      const makesRoom = error!.cause === "quota" && placeOf(ref) === placeOf(target);
      return !!mark && (this.set.insists === true || (makesRoom && !mark.retain && mark.onRemoval === "delete"));
    };
    return this.progress.requestsPending || !failed.every(isExcused);
  }

  private findFailedWrites(): NonNullable<Rules["failedWrites"]> {
    const { changes, state } = this.set;
    const targets = new Set(
      changes.flatMap(({ step, intent }) => (step === "delete" && intent?.live ? intent.identity : [])),
    );
    const failed = this.progress.results.filter(
      ({ change: { step }, error }) =>
        error && ["child", "status", "patch"].includes(step) && (state === "living" || isPending(step, error)),
    );
    const blocked = failed.flatMap(({ change: { step, ref }, error }) =>
      step === "child" && (error!.reason === "NotOwned" || error!.cause === "immutable") ? identityOf(ref) : [],
    );
    return { failed, inTheWay: new Set(blocked.filter((it) => targets.has(it))) };
  }
}

/** Whether the owner wants no delete other than those of this change set, or of its `undecided`. */
export function decidesAll({ complete, undecided, onlyWarns, insists, state }: ChangeSet, results: Result[]): boolean {
  const hidesDelete = ({ change: { step, intent }, error }: Result): boolean =>
    error !== undefined && (step === "addFinalizer" || (step === "delete" && !intent));
  return complete && undecided !== true && !(onlyWarns && !insists && state === "living") && !results.some(hidesDelete);
}
