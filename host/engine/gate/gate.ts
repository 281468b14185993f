// Every change that cannot be undone passes here. No other file builds a request that deletes a user's object.
import { asDryRun, type ClusterRequest } from "../../kube/request.js";
import type { CachedObject } from "../cache/cached-object.js";
import { type ChangeSet, type Intent, type Result, type Target, undecidedIn, type Write } from "../diff/change-set.js";
import type { PlannedRequest } from "../model/abi.js";
import { type WriteError, writeError } from "../model/errors.js";
import { digest } from "../ownership/marks.js";
import { explain, type HeldChange, type HoldReason, isDeletion } from "./hold-record.js";
import type { Asker, Holds } from "./holds.js";
import type { DeletionLimit } from "./limit.js";
import { versionOf } from "./owner-record.js";
import { doubtedChildren, doubtedOwner, type Progress, Rules } from "./rules.js";

export interface DeleteGate {
  /** Says why this removal may not go now. For a delete that may, it gives the request. */
  admit(intent: Intent, live: CachedObject, write: Write, progress: Progress): Promise<Admission>;
}

type Admission = ClusterRequest | WriteError | undefined;

/** A release cannot be undone either: no plan can take the child back without `adopt`. */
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
export function heldRequest({ name, endpoint, method, path, pod }: PlannedRequest, ownerUid: string): Asked {
  const id = digest(JSON.stringify([ownerUid, endpoint, method, path, pod]));
  return {
    id,
    action: method === "DELETE" ? "delete" : "request",
    request: `${method} "${name}" of endpoint "${endpoint}"`,
  };
}

const causeOf = (why: HoldReason): "ownerReplaced" | undefined => (why === "ownerReplaced" ? why : undefined);

type Asked = Pick<HeldChange, "id" | "action" | "target" | "request" | "details" | "shared">;

const SHARED = { shared: true, details: ["its last owner may delete it"] };

/** How a reconcile ended. */
interface Ending {
  /** The owner wants no removal other than those of its change set. */
  conclusive: boolean;
  /** Another call is due, as after a new status. A rehearsal would have made that one too. */
  isCalledAgain: boolean;
  requestsPending: boolean;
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
  /** The UIDs of the children that the rules keep, and that no hold need list. */
  private readonly kept = new Set<string>();

  constructor(
    private readonly set: ChangeSet,
    private readonly asker: Asker,
    private readonly holds: Holds,
    private readonly limit: DeletionLimit,
  ) {}

  /** Call it before anything is sent. Gives a promise only where it has something to store first. */
  open(): Promise<void> | undefined {
    const { holds, asker } = this;
    const doubted = doubtedChildren(this.set, (id) => holds.reasonFor({ id, action: "delete" }, asker) !== undefined);
    if (doubted !== true && doubted.length === 0) return undefined;
    holds.noteRestore(asker, doubted === true ? undefined : doubted);
    return holds.flush();
  }

  async admit(intent: Intent, live: CachedObject, write: Write, progress: Progress): Promise<Admission> {
    const ruling = (this.rules ??= new Rules(this.set, progress)).ruleOn(intent, live);
    const isShared = write.type !== "delete" && live.marks.length > 1;
    const change = { id: live.uid, action: write.action, target: intent.ref, ...(isShared && SHARED) };
    if (ruling?.action === "wait") this.putOff(change, doubtedOwner(intent, live));
    if (ruling?.action === "keep") this.kept.add(live.uid);
    if (ruling && ruling.action !== "hold") return ruling.error;
    // A cleanup must neither wait for approval nor get round it, so the child's own mark decides once its owner has gone.
    const isUnapproved = this.holds.reasonFor(change, this.asker) === "upgrade" && !this.holds.isApproved(change);
    if (intent.step === "delete" && this.set.state !== "living" && isUnapproved)
      return writeError("Kept", explain("upgrade"));
    const why = ruling?.why ?? this.doubt(change, intent.step === "recreate");
    if (write.type === "delete") return (await this.ask(change, why)) ?? deleteRequest(intent, write);
    const doubt = why ?? this.doubtAboutDeletes;
    return doubt && this.ask(change, doubt);
  }

  /** For a DELETE to an outside service that has yet to succeed. The cleanup of a terminating object is never held. */
  async admitRequest(request: PlannedRequest, ownerUid: string): Promise<WriteError | undefined> {
    if (this.set.state !== "living") return undefined;
    if (this.set.hasErrors) return writeError("Unavailable", "a plan that has errors deletes nothing");
    const change = heldRequest(request, ownerUid);
    return this.ask(change, this.doubt(change));
  }

  close(results: Result[], { conclusive, isCalledAgain, requestsPending }: Ending): void {
    const { set, asker, holds } = this;
    if (this.held.length === 0 && !holds.concerns(asker)) return;
    const { object } = asker;
    const unsent = requestsPending ? set.requests.map((it) => heldRequest(it, object!.uid)).filter(isDeletion) : [];
    for (const change of unsent) this.putOff(change);
    const unfinished = unfinishedIn(set, results).filter(({ live }) => !this.kept.has(live!.uid));
    const wanted = new Set([...unfinished.map(({ live }) => live!.uid), ...unsent.map(({ id }) => id)]);
    const undecided = conclusive ? undecidedIn(set) : undefined;
    // No plan has spoken of a missing owner's children, and one that could not be written may yet be replaced.
    const unseen = unfinished.filter((it) => set.state === "gone" || (it.step === "child" && it.child.recreate));
    const unconfirmed =
      undecided && !isCalledAgain ? [...undecided, ...unseen.map(({ live }) => live!.uid)] : undefined;
    const written = results.findLast(({ sent, error, live }) => sent && !error && live?.uid === object?.uid)?.live;
    const versions = object && ([versionOf(object), versionOf(written ?? object)] as [string, string]);
    holds.report(asker, { held: this.held, wanted, undecided, unconfirmed, versions });
  }

  /** A delete that waits for something else is held now, since nothing may show the doubt by the time that it is due. */
  private putOff(change: Asked, why = this.doubt(change)): void {
    const { reconciler, key } = this.asker;
    if (why && !this.holds.isApproved({ ...change, why })) this.held.push({ ...change, reconciler, key, why });
  }

  /** Why some delete of this change set needs an approval that it lacks, if so. Its releases then need that too. */
  private get doubtAboutDeletes(): HoldReason | undefined {
    this.doubts ??= this.set.changes.flatMap(({ write, intent }) => {
      const change = write?.type === "delete" && { id: intent!.live!.uid, action: write.action };
      const why = change && this.doubt(change);
      return why && !this.holds.isApproved({ ...change, why }) ? why : [];
    });
    return this.doubts[0];
  }

  /** Why a living owner's removal needs approval: a restore, whatever made it need that before, or an upgrade. */
  private doubt(change: Asked, recreates = false): HoldReason | undefined {
    if (this.set.state !== "living") return undefined;
    const unconfirmed = this.holds.unconfirmed(this.asker, change.id);
    if (unconfirmed === "ownerReplaced") return unconfirmed;
    // A recreation loses nothing that a rehearsal would have counted.
    return this.holds.reasonFor(change, this.asker) ?? (recreates ? undefined : unconfirmed);
  }

  private async ask(change: Asked, doubt: HoldReason | undefined): Promise<WriteError | undefined> {
    const { holds } = this;
    if (holds.isApproved({ ...change, why: doubt })) return undefined;
    const { limit } = holds.settings;
    if (!doubt) {
      const granted = limit === undefined || (await this.limit.take(change.id, limit, holds.hasReachedLimit));
      if (granted !== false) return granted === true ? undefined : granted;
      holds.reachLimit(limit!);
    }
    const why = doubt ?? "limit";
    const { reconciler, key } = this.asker;
    this.held.push({ ...change, reconciler, key, why, limit: doubt ? undefined : limit });
    const message = `${explain(why, limit)}; ${holds.howToApprove}`;
    return writeError("DeletionsHeld", message, causeOf(why));
  }
}

/** The intents whose objects may yet be removed: those that failed, and the removals that never had their turn. */
function unfinishedIn({ changes }: ChangeSet, results: Result[]): Intent[] {
  const errors = new Map(results.map(({ change, error }) => [change, error]));
  return changes.flatMap((change) => {
    const removes = change.step === "prune" || change.step === "delete";
    const isOpen = errors.has(change) ? errors.get(change) && (removes || change.step === "child") : removes;
    return isOpen && change.intent?.live ? change.intent : [];
  });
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
