// Every change that cannot be undone passes here. No other file builds a request that deletes a user's object.
import { asDryRun, type ClusterRequest } from "../../kube/request.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { ChangeSet, Intent, Progress, Result, Target, Write } from "../diff/change-set.js";
import { isContainer, isInside } from "../diff/containers.js";
import { digestOf } from "../endpoints/operation.js";
import type { PlannedRequest } from "../model/abi.js";
import { type WriteError, writeError } from "../model/errors.js";
import { describe } from "../model/scopes.js";
import { digest } from "../ownership/marks.js";
import { ownerSeenAt } from "../ownership/proof.js";
import {
  explain,
  type HeldChange,
  type HoldReason,
  isDeletion,
  isRestore,
  type OwnerKey,
  ownerText,
} from "./hold-record.js";
import type { Holds } from "./holds.js";
import type { DeletionLimit } from "./limit.js";
import type { Asker } from "./owner-record.js";
import { type Ending, reportOn } from "./report.js";
import { doubtedOwner, signsOfRestore } from "./restore-signs.js";
import { Rules } from "./rules.js";

export interface DeleteGate {
  /** Says why this removal may not go now. For a delete that may, it gives the request. */
  admit(intent: Intent, live: CachedObject, write: Write, progress: Progress): Promise<Admission>;
}

type Admission = ClusterRequest | WriteError | undefined;

/** A release may not be undone either: any later owner needs `adopt` to take the child back. */
export const isRemoval = ({ step }: Intent, { type }: Write): boolean => type === "delete" || step === "prune";

export function deleteRequest(
  { resource, ref }: Pick<Target, "resource" | "ref">,
  { action, body }: Write,
): ClusterRequest {
  const { namespace, name } = ref;
  if (action !== "evict") return { method: "DELETE", resource, namespace, name, body };
  const eviction = { apiVersion: "policy/v1", kind: "Eviction", metadata: { namespace, name }, deleteOptions: body };
  // The server asks a refused client to wait ten seconds, which the queue does better than a worker.
  return { method: "POST", resource, namespace, name, subresource: "eviction", body: eviction, retries: 0 };
}

/** A request to an outside service, as a hold lists it. The path is left out of the list, since it may be sensitive. */
export function heldRequest(request: PlannedRequest, ownerUid: string): Asked {
  const { name, endpoint, method } = request;
  const id = digest(ownerUid + digestOf(request));
  return {
    id,
    action: method === "DELETE" ? "delete" : "request",
    request: `${method} "${name}" of endpoint "${endpoint}"`,
  };
}

const causeOf = (why: HoldReason): "heldForOthers" | undefined =>
  why === "ownerReplaced" ? "heldForOthers" : undefined;

type Asked = Pick<HeldChange, "id" | "action" | "target" | "request" | "details" | "shared">;

const SHARED = { shared: true, details: ["its last owner may delete it"] };

/** What the gate must know before it lets a Namespace or a CRD go. */
interface Surroundings {
  /** Those of every plugin, running or not. */
  allHolds(): Holds[];
  /** Asks the server what else the container holds. */
  checkUnwatched(intent: Intent): Promise<WriteError | undefined>;
}

/**
 * The gate for one reconcile.
 *
 * It guarantees that a delete or a release goes only if the rules let it and it is in no hold that lacks approval, and a
 * delete only once the limit has counted it, or it is approved. It assumes that `open` and `close` are called.
 */
export class Gate implements DeleteGate {
  private rules: Rules | undefined;
  private doubts: HoldReason[] | undefined;
  private readonly held: HeldChange[] = [];
  private readonly asked = new Map<string, boolean>();

  constructor(
    private readonly set: ChangeSet,
    private readonly asker: Asker,
    private readonly holds: Holds,
    private readonly limit: DeletionLimit,
    private readonly surroundings: Surroundings,
  ) {}

  /** Stores what the children show of a restore or an orphaning, before they are rewritten. With an error, none may be. */
  async open(): Promise<WriteError | undefined> {
    const { holds, asker } = this;
    holds.doubts.noteUnrecorded(this.set, asker);
    const doubted = signsOfRestore(this.set);
    // An owner that has gone back in time shows that only in the marks of the children that were written last.
    const hasGoneBack = doubted.some(({ uid, isSameOwner }) => isSameOwner && !holds.doubts.knowsRestore(asker, uid));
    const listed = doubted.flatMap(({ uid, isListed }) =>
      isListed && holds.doubts.reasonFor(asker, { id: uid, action: "delete" }) !== "ownerReplaced" ? uid : [],
    );
    if (hasGoneBack) holds.noteRestore(asker);
    // By these it knows this restore again, should their marks stay as they are.
    const noted = hasGoneBack ? doubted.map(({ uid }) => uid) : listed;
    if (noted.length > 0) holds.noteRestore(asker, noted);
    const isRestored = doubted.some(({ isListed }) => isListed);
    if (isRestored) holds.doubts.writes.note(this.set.changes, asker, { why: "ownerReplaced" });
    else holds.doubts.noteWrites(this.set, asker);
    const failure = (isRestored || holds.endOf(asker)?.orphanedBy) && holds.hasUnsaved && (await holds.flush());
    // An orphaning that cannot be stored is best carried out at once.
    return failure && isRestored ? writeError("Unavailable", failure, "inventory") : undefined;
  }

  async admit(intent: Intent, live: CachedObject, write: Write, progress: Progress): Promise<Admission> {
    const ruling = (this.rules ??= new Rules(this.set, progress)).ruleOn(intent, live);
    const isShared = write.type !== "delete" && live.marks.length > 1;
    const change = { id: live.uid, action: write.action, target: intent.ref, ...(isShared && SHARED) };
    if (ruling?.action === "wait") this.putOff(change, doubtedOwner(intent, live) ?? this.doubt(change, live));
    this.asked.set(live.uid, ruling?.action !== "keep");
    if (ruling && ruling.action !== "hold") return ruling.error;
    // A cleanup must neither wait for approval nor get round it, so the child's own mark decides once its owner has gone.
    if (intent.step === "delete" && this.set.state !== "living" && this.lacksUpgradeApproval(change))
      return writeError("Kept", explain("upgrade"));
    const why =
      ruling?.why ?? this.doubt(change, live, intent.step === "recreate") ?? this.doubtAboutUnlisted(intent, live);
    if (write.type === "delete")
      return (
        (await this.ask(change, why)) ??
        ruling?.thereafter ??
        (isContainer(intent.ref) ? await this.checkContents(intent, live) : undefined) ??
        deleteRequest(intent, write)
      );
    const doubt = why ?? this.doubtAboutDeletes(progress);
    return doubt && ((await this.ask(change, doubt)) ?? ruling?.thereafter);
  }

  /**
   * For each attempt at a DELETE to an outside service. The cleanup of a terminating object is never held, and nor is a
   * request that `wasSent` before, by this host or an earlier one.
   */
  async admitRequest(request: PlannedRequest, wasSent: boolean): Promise<WriteError | undefined> {
    if (this.set.state !== "living") return undefined;
    if (this.set.hasErrors) return writeError("Unavailable", "a plan that has errors deletes nothing");
    const change = heldRequest(request, this.asker.object!.uid);
    this.asked.set(change.id, true).set(change.request!, true);
    return wasSent && !this.mayBeNew(request, change) ? undefined : this.ask(change, this.doubt(change));
  }

  close(results: Result[], ending: Ending): void {
    const { set, asker, holds } = this;
    holds.doubts.writes.noteResults(results);
    if (this.held.length === 0 && !holds.concerns(asker)) return;
    const { object } = asker;
    // A plan that has errors sends none, and no rehearsal has compared them.
    const requests = (set.hasErrors && set.state === "living" ? [] : set.requests).flatMap((request) => {
      const change = heldRequest(request, object!.uid);
      return isDeletion(change) && (!ending.wasSent(request) || this.mayBeNew(request, change)) ? change : [];
    });
    for (const change of requests) this.putOff(change, this.doubt(change));
    holds.report(asker, reportOn(set, results, { held: this.held, asked: this.asked, requests }, object, ending));
  }

  /** Whether an upgrade may have made another delete of a request that was sent before, as by a new address. */
  private mayBeNew({ endpoint }: PlannedRequest, change: Asked): boolean {
    const { holds, asker } = this;
    if (holds.of(asker).held.get(change.id)?.why === "upgrade") return true;
    return Boolean(holds.record.moved?.includes(endpoint) && this.doubt(change));
  }

  private lacksUpgradeApproval(change: Asked): boolean {
    const { holds, asker } = this;
    return (
      (holds.reasonFor(change, asker) ?? holds.doubts.reasonFor(asker, change)) === "upgrade" &&
      !holds.isApproved(change)
    );
  }

  /** A delete that waits for something else is held now, since nothing may show the doubt by the time that it is due. */
  private putOff(change: Asked, why: HoldReason | undefined): void {
    if (why && !this.holds.isApproved(this.entry(change, why))) this.held.push(this.entry(change, why));
  }

  /** A container must not take along what another owner, of any plugin, may not delete yet. No finalizer waits for that. */
  private async checkContents(intent: Intent, { object }: CachedObject): Promise<WriteError | undefined> {
    const isEnding = (holds: Holds, owner: OwnerKey): boolean =>
      this.set.state === "terminating" && holds === this.holds && ownerText(owner) === ownerText(this.asker);
    for (const holds of this.surroundings.allHolds()) {
      const held = holds.findUnapproved(
        (it) => !!it.target && isInside(it.target, intent.ref, object) && !isEnding(holds, it),
      );
      if (held)
        return writeError("Unavailable", `it holds ${describe(held.target!)}, whose removal is held`, "heldForOthers");
    }
    return this.surroundings.checkUnwatched(intent);
  }

  private entry(change: Asked, why: HoldReason): HeldChange {
    const { reconciler, key, object } = this.asker;
    return { ...change, reconciler, key, why, ownerUid: isRestore(why) ? object?.uid : undefined };
  }

  /** Why some delete of this change set needs an approval that it lacks, if so. Its releases then need that too. */
  private doubtAboutDeletes(progress: Progress): HoldReason | undefined {
    if (this.doubts) return this.doubts[0];
    // The gate's own rules must not be asked before their turn, since they remember what had failed by then.
    const rules = new Rules(this.set, progress);
    this.doubts = this.set.changes.flatMap(({ write, intent }) => {
      const change = write?.type === "delete" && { id: intent!.live!.uid, action: write.action };
      const why = change && this.doubt(change, intent!.live);
      const isKept = why && rules.ruleOn(intent!, intent!.live!)?.action === "keep";
      return why && !isKept && !this.holds.isApproved(this.entry(change, why)) ? why : [];
    });
    return this.doubts[0];
  }

  /** Of a child that this version has never listed: another version's, which no rehearsal compared it with. */
  private doubtAboutUnlisted(intent: Intent, live: CachedObject): HoldReason | undefined {
    const mark = intent.step === "prune" && !intent.observed && live.ownedBy(intent.owner.id);
    if (!mark || this.set.state !== "living") return undefined;
    const { doubts } = this.holds;
    // A replica that still runs the version before may get the Lease.
    const isNewer = doubts.isOfLaterVersion(this.asker, ownerSeenAt(live, mark));
    return isNewer || doubts.wasOverlooked(intent.ref, mark.value, live.createdAt) ? "upgrade" : undefined;
  }

  /** Why a living owner's removal needs approval: a restore, whatever made it need that before, or an upgrade. */
  private doubt(change: Asked, live?: CachedObject, recreates = false): HoldReason | undefined {
    if (this.set.state !== "living") return undefined;
    const isChild = live?.owners.some(
      ({ value }) => ownerText({ ...value, key: value.object }) === ownerText(this.asker),
    );
    const unconfirmed = this.holds.doubts.reasonFor(this.asker, change, isChild ? live!.createdAt : undefined);
    if (unconfirmed === "ownerReplaced") return unconfirmed;
    // A recreation loses nothing that a rehearsal would have counted.
    return this.holds.reasonFor(change, this.asker) ?? (recreates ? undefined : unconfirmed);
  }

  private async ask(change: Asked, doubt: HoldReason | undefined): Promise<WriteError | undefined> {
    const { holds } = this;
    const why = doubt ?? "limit";
    if (holds.isApproved(this.entry(change, why))) return undefined;
    const { limit } = holds.settings;
    if (!doubt) {
      const granted = limit === undefined || (await this.limit.take(change.id, limit, holds.hasReachedLimit));
      if (granted !== false) return granted === true ? undefined : granted;
      holds.reachLimit(limit!);
    }
    this.held.push({ ...this.entry(change, why), limit: doubt ? undefined : limit });
    const message = `${explain(why, limit)}; ${holds.howToApprove}`;
    return writeError("DeletionsHeld", message, causeOf(why));
  }
}

/** A dry run shows the deletes that would follow once its other writes succeed, and those that need approval. */
export function dryRunGate(set: ChangeSet): DeleteGate {
  const rules = new Rules(set, assumedProgress(set));
  return {
    async admit(intent, live, write) {
      const ruling = rules.ruleOn(intent, live);
      if (ruling?.action === "keep") return ruling.error;
      return write.type === "delete" ? asDryRun(deleteRequest(intent, write)) : undefined;
    },
  };
}

/** As if every write that is not refused beforehand had succeeded. */
export function assumedProgress({ changes }: Pick<ChangeSet, "changes">): Progress {
  return {
    results: changes.map((change) => ({ change, live: change.intent?.live, error: change.refusal })),
    requestsPending: false,
  };
}

/** For a change set that should hold no delete. */
export const closedGate: DeleteGate = { admit: async () => writeError("Invalid", "nothing may be deleted here") };
