// What a reconcile has shown about its owner's removals, for the hold record.
import type { CachedObject } from "../cache/cached-object.js";
import { type ChangeSet, type Intent, type Result, undecidedIn } from "../diff/change-set.js";
import type { PlannedRequest } from "../model/abi.js";
import type { HeldChange, Removal } from "./hold-record.js";
import { namesOf, type Report, versionOf } from "./owner-record.js";
import { failuresIn, successesIn } from "./retries.js";

/** How a reconcile ended. */
export interface Ending {
  /** The owner wants no other removal, and no other call is due, as after a new status. A rehearsal makes that one too. */
  isLastWord: boolean;
  /** The owner is missing and was not seen deleted, and this host saw it before or it lives on another cluster. */
  mayReturn: boolean;
  /** Whether any host has sent this request of the plan. */
  wasSent(request: PlannedRequest): boolean;
  /** By name. */
  failedRequests: string[];
}

/** What the gate saw of it. */
interface Judged {
  held: HeldChange[];
  /** By the id of each removal that the gate was asked about: false where the rules keep the object. */
  asked: Map<string, boolean>;
  /** The DELETE requests that are yet to be sent. */
  requests: Removal[];
}

export function reportOn(
  set: ChangeSet,
  results: Result[],
  { held, asked, requests }: Judged,
  owner: CachedObject | undefined,
  { isLastWord, mayReturn, failedRequests }: Ending,
): Report {
  const wanted = new Set(requests.map(({ id }) => id));
  const undecided = [...undecidedIn(set)];
  for (const { step, live } of unfinishedIn(set, results)) {
    if (asked.get(live!.uid) ?? step !== "child") wanted.add(live!.uid);
    else if (live!.owners.length > 0) undecided.push(live!.uid);
  }

  const failures = failuresIn(set, results, failedRequests);
  const listed = new Set(results.flatMap(({ change, live }) => (change.step === "child" && live ? live.uid : [])));
  // A plan may list a child only for as long as a read fails, or a write whose outcome it reads.
  const awaitsWrites = set.readsOutcomes && failures.length > 0;
  const settled = set.failedReads || awaitsWrites ? [] : listed;
  const decided = new Set([...asked.keys(), ...requests.flatMap(namesOf), ...settled]);
  for (const uid of undecided) decided.delete(uid);
  return {
    held,
    wanted,
    decided,
    listedForNow: awaitsWrites && !set.failedReads ? listed : undefined,
    listed,
    warns: set.warns,
    undecided: isLastWord ? undecided : undefined,
    isSilent: owner ? set.returnsEarly : mayReturn || wanted.size + set.doubts.length > 0,
    isInTrouble: set.hasErrors || !!set.failedReads || set.returnsEarly || (set.onlyWarns && !set.insists),
    failures,
    successes: successesIn(results),
    versions: owner && versionsOf(owner, results),
  };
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

function versionsOf(owner: CachedObject, results: Result[]): Report["versions"] {
  const own = results.filter(({ sent, live }) => sent && live?.uid === owner.uid);
  // A patch that got no answer may have landed.
  const isUnknown = own.some(({ change, error }) => change.step === "patch" && error?.reason === "Unavailable");
  return [versionOf(owner), isUnknown ? undefined : versionOf(own.findLast(({ error }) => !error)?.live ?? owner)];
}
