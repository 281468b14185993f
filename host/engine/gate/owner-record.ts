// One owner's part of the hold record, and what each of its reconciles changes in that. All of it is pure.
import { jsonEqual, stringifyJson } from "../../base/json.js";
import { SECRETS } from "../../kube/built-in-kinds.js";
import { isOfKind } from "../../kube/kinds.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { End } from "../cache/cluster-cache.js";
import { digest } from "../ownership/marks.js";
import {
  type HeldChange,
  type HoldRecord,
  isRestore,
  type OwnerKey,
  ownerText,
  type Removal,
  type Unconfirmed,
  withDeletes,
} from "./hold-record.js";
import { isRead } from "./retries.js";

/** The reconcile that asks for a delete. */
export interface Asker extends OwnerKey {
  /** Of the plugin's version. */
  revision: string;
  /** Of the version before, while this host has it. */
  previous?: string;
  /** That version would make the same writes. */
  isAgreed?: boolean;
  /** Whether what failed under this key has yet to succeed. Set where the record names the owner. */
  isRetrying?(key: string): boolean;
  object: CachedObject | undefined;
}

/** Another version has taken over, and this one works on until it is stopped. */
export const isOutgoing = ({ revision }: Asker, latest = revision): boolean => revision !== latest;

export interface OwnerRecord {
  /** By id. */
  held: Map<string, HeldChange>;
  unconfirmed: Unconfirmed[];
  end?: End;
}

/** What a reconcile has shown. */
export interface Report {
  held: HeldChange[];
  /** The removals that it wants and that have not happened. */
  wanted: Set<string>;
  /** Set for a whole plan that no other call follows from: the children that it has neither removed nor written. */
  undecided?: string[];
  /** What it has written as a child, or asked the gate about. */
  decided: Set<string>;
  /** The children that it lists while a write fails. They are not among `decided`. */
  listedForNow?: Set<string>;
  /** Its plan seems to have returned early, or it is missing and may be restored. So it may yet want any removal. */
  isSilent?: boolean;
  /** The children that it lists, even while a read or a write fails. */
  listed?: Set<string>;
  warns?: boolean;
  /** Its call failed, or its plan has errors or seems to have returned early. */
  isInTrouble?: boolean;
  /** The keys of its reads and writes that have failed, and of its writes that have succeeded. */
  failures?: string[];
  successes?: string[];
  /** The owner's `versionOf`, before and, if that is known, after the reconcile's own writes. Absent once it is gone. */
  versions?: [string, string?];
}

/** What the version before an upgrade makes of an object. */
export interface Comparison {
  /** The removals that it would send too, as in a doubt's `except`. */
  common: string[];
  /** It would make every write that the new version would. */
  agrees: boolean;
  /** It would but for writes to the object itself, and the call after those deletes nothing more. */
  isAlike: boolean;
  /** One of the two versions could not be asked, which may be for a passing fault. */
  isInconclusive: boolean;
}

// The API server's clock dates an object, and the host's a rehearsal.
export const CLOCK_SKEW_SECONDS = 300;

export const NO_RECORD: OwnerRecord = { held: new Map(), unconfirmed: [] };

/** By `ownerText`. */
export function ownersIn({ deletes, unconfirmed = {}, ends = {} }: HoldRecord): Map<string, OwnerRecord> {
  const owners = new Map<string, OwnerRecord>();
  const of = (owner: string): OwnerRecord =>
    owners.get(owner) ?? owners.set(owner, { held: new Map(), unconfirmed: [] }).get(owner)!;
  for (const change of deletes?.changes ?? []) of(ownerText(change)).held.set(change.id, change);
  for (const [owner, doubts] of Object.entries(unconfirmed)) of(owner).unconfirmed = doubts;
  for (const [owner, end] of Object.entries(ends)) of(owner).end = end;
  return owners;
}

export function withOwners(record: HoldRecord, owners: Map<string, OwnerRecord>): HoldRecord {
  const byOwner = <T>(pick: (it: OwnerRecord) => T | undefined): Record<string, T> | undefined => {
    const entries = [...owners].flatMap(([owner, it]) => (pick(it) ? [[owner, pick(it)]] : []));
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  const unconfirmed = byOwner((it) => (it.unconfirmed.length > 0 ? it.unconfirmed : undefined));
  const changes = [...owners.values()].flatMap(({ held }) => [...held.values()]);
  return withDeletes({ ...record, unconfirmed, ends: byOwner(({ end }) => end) }, changes);
}

/** It changes when someone edits the object's spec or data. A resourceVersion would change with any controller's write. */
export function versionOf(live: CachedObject): string {
  // A digest of a Secret would let those who can read the record guess at its values.
  if (live.generation !== undefined || isOfKind(live, SECRETS)) return `${live.uid} ${live.generation}`;
  const { apiVersion, kind, metadata, status, ...content } = live.object;
  return `${live.uid} ${digest(stringifyJson(content))}`;
}

/** Whether the doubt is about every delete of the owner's, rather than those of a list. */
export const isAboutAll = (doubt: Unconfirmed): boolean => !("ids" in doubt);

/** How `except` names a removal. The entry of a release or an eviction must not let its object be deleted. */
export const exceptionFor = ({ id, action }: Pick<Removal, "id" | "action">): string =>
  action === "delete" ? id : `${action} ${id}`;

/** A request may come back with other content, or under another name. */
export const namesOf = ({ id, request }: Pick<Removal, "id" | "request">): string[] => (request ? [id, request] : [id]);

export function isAbout(doubt: Unconfirmed, removal: Removal): boolean {
  const isExcepted = doubt.except?.includes(removal.id) || doubt.except?.includes(exceptionFor(removal));
  return (!("ids" in doubt) || namesOf(removal).some((it) => doubt.ids.includes(it))) && !isExcepted;
}

export const needsPrevious = ({ scope, lapses }: Unconfirmed): boolean =>
  lapses === true && (scope === "children" || scope === "cleanup");

/** What follows from a version's own writes is its doing, whatever the one before would make of them. */
export const isComparable = ({ scope, against, version }: Unconfirmed, revision: string, current: string): boolean =>
  against === revision && (scope !== "plan" || (version ?? current) !== current);

/** The revision before would send the `common` deletes too. `differs`: the plan has writes that the other lacks. */
export function afterComparing(doubt: Unconfirmed, common: string[], current: string, differs: boolean): Unconfirmed {
  const except = [...new Set([...(doubt.except ?? []), ...common])];
  const compared = { ...doubt, version: doubt.version && current, except };
  return differs && doubt.scope === "firstPlan" ? { ...compared, scope: "plan", retries: undefined } : compared;
}

const distinct = (doubts: Unconfirmed[]): Unconfirmed[] =>
  doubts.filter((doubt, index) => doubts.findIndex((it) => jsonEqual({ ...it }, { ...doubt })) === index);

/** Doubts of its kind make way where an edit has ended them, by the owner's `current` version, or a later upgrade has. */
export function withDoubt(record: OwnerRecord, doubt: Unconfirmed, current = doubt.version): OwnerRecord {
  const hasEnded = (it: Unconfirmed): boolean =>
    (it.why === doubt.why && Boolean(it.version && current) && it.version !== current) ||
    (doubt.scope === "firstPlan" && needsPrevious(it));
  return { ...record, unconfirmed: distinct([...record.unconfirmed.filter((it) => !hasEnded(it)), doubt]) };
}

/**
 * `approved` has the ids of the held changes that were approved when the reconcile ended. A version that is `outgoing`
 * does not know what the next one wants.
 */
export function afterReconcile(
  before: OwnerRecord,
  report: Report,
  approved: Set<string>,
  outgoing: boolean,
): OwnerRecord {
  const { wanted, decided, undecided, isSilent, versions } = report;
  const isGone = !versions && !isSilent && undecided?.length === 0;
  const held = new Map(before.held);
  const open = { upgrade: [] as string[], ownerReplaced: [] as string[], ownerMissing: [] as string[] };
  for (const { id, request, why, alsoUpgrade, approved: isOfUpgrade = why === "upgrade" } of before.held.values()) {
    if (wanted.has(id) || (isOfUpgrade && outgoing)) continue;
    // An approval that was not needed must not serve for the next restore.
    if (isRestore(why) && approved.has(id)) held.delete(id);
    else if (!undecided || (approved.has(id) && (isSilent || undecided.includes(id)))) continue;
    else {
      // There is nothing to approve until it is asked for again, and then it must be held again.
      held.delete(id);
      if (why !== "limit" && !approved.has(id) && !decided.has(id) && !isGone)
        open[alsoUpgrade ? "upgrade" : why].push(...namesOf({ id, request }));
    }
  }
  for (const change of report.held) {
    const { why, alsoUpgrade } = (!approved.has(change.id) && held.get(change.id)) || change;
    held.set(
      change.id,
      isRestore(change.why) && (why === "upgrade" || alsoUpgrade) ? { ...change, alsoUpgrade: true } : change,
    );
  }
  let record = before;
  for (const why of ["upgrade", "ownerReplaced"] as const)
    if (open[why].length > 0) record = withDoubt(record, { why, scope: "held", ids: open[why] });
  // No plan has dropped these, so an edit may.
  if (open.ownerMissing.length > 0)
    record = withDoubt(record, { why: "ownerReplaced", scope: "children", ids: open.ownerMissing }, versions?.[0]);
  const unconfirmed = distinct(record.unconfirmed.flatMap((it) => remaindersOf(it, report, outgoing)));
  const needsEnd = versions ? before.end?.orphanedBy : !undecided || wanted.size > 0;
  return { held, unconfirmed, end: needsEnd ? before.end : undefined };
}

const sizeOf = (doubt: Unconfirmed): number => ("ids" in doubt ? doubt.ids.length : Infinity);

/** What is left of a doubt after a reconcile. */
function remaindersOf(before: Unconfirmed, report: Report, outgoing: boolean): Unconfirmed[] {
  const { undecided, isInTrouble, failures = [], successes = [], versions } = report;
  // The plugin's own write may raise an object's generation, and is nobody's edit. Nor is one that leaves it in trouble.
  const [was, is] = versions ?? [];
  const isStillInTrouble = before.scope === "firstPlan" ? isInTrouble === true : failures.some(isRead);
  // Nor one that the version in doubt has yet to see.
  const isUnedited = (before.version ?? was) === was || isStillInTrouble || (outgoing && before.why === "upgrade");
  const updated = { ...before };
  if (before.version && versions && isUnedited) updated.version = is;
  if (before.retries?.some((key) => successes.includes(key))) delete updated.retries;
  if (!undecided || (outgoing && before.why === "upgrade")) return [updated];
  if (before.scope === "cleanup") return versions ? [updated] : [];

  const { retries, ...doubt } = updated;
  if (retries && !isUnedited) return [];
  const still = retries?.filter((key) => failures.includes(key)) ?? [];
  if (still.length > 0 && still.length === retries!.length) return [updated];
  const rest = remainderOf(doubt, report, isUnedited);
  const hasNarrowed = !rest || sizeOf(rest) < sizeOf(doubt);
  const mayFollow = versions && isUnedited && failures.length > 0 && doubt.scope !== "held" && hasNarrowed;
  // An edit may be what lets a read succeed.
  const version = doubt.version ?? (failures.some(isRead) ? undefined : is);
  const retry = mayFollow && { ...doubt, version, retries: failures };
  return [rest ?? [], retry || []].flat();
}

/** The doubt after a whole plan that no other call follows from. */
function remainderOf(doubt: Unconfirmed, report: Report, isUnedited: boolean): Unconfirmed | undefined {
  const { decided, undecided = [], isSilent, versions } = report;
  const { why, against, of, lapses } = doubt;
  // A read may fail for good. Should it recover, the doubt's `retries` cover the plan that follows.
  const isTakenBack = (id: string): boolean =>
    why === "ownerReplaced" && doubt.scope === "children" && report.listed?.has(id) === true;
  const unmentioned = "ids" in doubt ? doubt.ids.filter((id) => !decided.has(id) && !isTakenBack(id)) : [];
  if (doubt.scope === "held") {
    // A write may fail for good, and the edit that then drops a listed child is ordinary work.
    if (unmentioned.length > 0 && unmentioned.every((id) => report.listedForNow?.has(id)))
      return { why, scope: "children", ids: unmentioned, version: versions?.[1] };
    const mayAskAgain = versions || isSilent || undecided.length > 0;
    if (unmentioned.length === 0 || !mayAskAgain || (versions && !isUnedited)) return undefined;
    // No plan can list a request or a delete by name again. So once one is in order, an edit ends a restore's doubt.
    const isOver = why === "ownerReplaced" && !isSilent && !report.isInTrouble;
    return { ...doubt, ids: unmentioned, version: doubt.version ?? (isOver ? versions?.[1] : undefined) };
  }
  const version = against ? doubt.version : (doubt.version ?? versions?.[1]);
  // A janitor has no children, and only waits until its object is due. That is no outage, but a hub that is
  // being restored may be empty at first.
  const isJanitor = versions && isAboutAll(doubt) && undecided.length === 0 && !(isRestore(why) && report.warns);
  if ((isSilent && !isJanitor) || (!versions && undecided.length > 0))
    return doubt.scope === "firstPlan" ? doubt : { ...doubt, version };
  // What the plan does not mention, it may yet ask for.
  const kept = undecided.filter((id) => isAbout(doubt, { id, action: "delete" }));
  const ids = [...new Set([...kept, ...(versions && isUnedited ? unmentioned : [])])];
  return ids.length > 0 ? { why, version, against, of, lapses, scope: "children", ids } : undefined;
}
