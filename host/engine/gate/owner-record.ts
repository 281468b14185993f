// One owner's part of the hold record, and what each of its reconciles changes in that. All of it is pure.
import { stringifyJson } from "../../base/json.js";
import { SECRETS } from "../../kube/built-in-kinds.js";
import { isOfKind } from "../../kube/kinds.js";
import type { CachedObject } from "../cache/cached-object.js";
import { digest } from "../ownership/marks.js";
import {
  type HeldChange,
  type HoldRecord,
  isRestore,
  ownerText,
  type Unconfirmed,
  withDeletes,
} from "./hold-record.js";

export interface OwnerRecord {
  /** By id. */
  held: Map<string, HeldChange>;
  unconfirmed?: Unconfirmed;
}

/** What a reconcile has shown. */
export interface Report {
  held: HeldChange[];
  /** The removals that it wants and that have not happened. */
  wanted: Set<string>;
  /** Set for a whole plan that no other call follows from: the children that it has neither dropped nor written. */
  undecided?: string[];
  /** The plan only asks to be called again, so it may yet want what it has asked for by name. */
  waits?: boolean;
  /** The owner's `versionOf`, before and, if that is known, after the reconcile's own writes. Absent once it is gone. */
  versions?: [string, string?];
}

export const NO_RECORD: OwnerRecord = { held: new Map() };

/** By `ownerText`. */
export function ownersIn({ deletes, unconfirmed = {} }: HoldRecord): Map<string, OwnerRecord> {
  const owners = new Map<string, OwnerRecord>();
  const of = (owner: string): OwnerRecord => owners.get(owner) ?? owners.set(owner, { held: new Map() }).get(owner)!;
  for (const change of deletes?.changes ?? []) of(ownerText(change)).held.set(change.id, change);
  for (const [owner, doubt] of Object.entries(unconfirmed)) of(owner).unconfirmed = doubt;
  return owners;
}

export function withOwners(record: HoldRecord, owners: Map<string, OwnerRecord>): HoldRecord {
  const doubts = [...owners].flatMap(([owner, { unconfirmed }]) => (unconfirmed ? [[owner, unconfirmed]] : []));
  const changes = [...owners.values()].flatMap(({ held }) => [...held.values()]);
  return withDeletes({ ...record, unconfirmed: doubts.length > 0 ? Object.fromEntries(doubts) : undefined }, changes);
}

/** It changes when someone edits the object's spec or data. A resourceVersion would change with any controller's write. */
export function versionOf(live: CachedObject): string {
  // A digest of a Secret would let those who can read the record guess at its values.
  if (live.generation !== undefined || isOfKind(live, SECRETS)) return `${live.uid} ${live.generation}`;
  const { apiVersion, kind, metadata, status, ...content } = live.object;
  return `${live.uid} ${digest(stringifyJson(content))}`;
}

/** Adds a doubt, and narrows none. */
export function withDoubt(record: OwnerRecord, later: Unconfirmed): OwnerRecord {
  const earlier = record.unconfirmed ?? later;
  const unconfirmed = {
    why: earlier.why === "upgrade" ? later.why : earlier.why,
    version: earlier.version && later.version,
    children: earlier.children && later.children && [...new Set([...earlier.children, ...later.children])],
  };
  return { ...record, unconfirmed };
}

/**
 * `approved` has the ids of the held changes that were approved when the reconcile ended. A version that `isOutgoing`
 * does not know what the next one wants.
 */
export function afterReconcile(
  before: OwnerRecord,
  report: Report,
  approved: Set<string>,
  isOutgoing: boolean,
): OwnerRecord {
  const { wanted, waits, versions } = report;
  const undecided = report.undecided && new Set(report.undecided);
  const held = new Map(before.held);
  const stillDoubted: string[] = [];
  for (const { id, why, inherited, ...change } of before.held.values()) {
    const isOfUpgrade = why === "upgrade" || change.approved;
    if (wanted.has(id) || (isOfUpgrade && (isOutgoing || (waits && !inherited)))) continue;
    // An approval that was not needed must not serve for the next restore.
    if (undecided?.has(id) === false || (isRestore(why) && approved.has(id))) held.delete(id);
    else if (undecided && versions && isRestore(why)) {
      // The owner is back and lets the child be, so there is nothing to approve until it drops it again.
      held.delete(id);
      if (why === "ownerReplaced") stillDoubted.push(id);
    }
  }
  for (const change of report.held) held.set(change.id, change);
  const { unconfirmed } =
    stillDoubted.length > 0 ? withDoubt(before, { why: "ownerReplaced", children: stillDoubted }) : before;
  const isOpen = isOutgoing && unconfirmed?.why === "upgrade";
  return {
    held,
    unconfirmed: unconfirmed && remainderOf(unconfirmed, isOpen ? { ...report, undecided: undefined } : report),
  };
}

function remainderOf(doubt: Unconfirmed, { undecided, wanted, versions }: Report): Unconfirmed | undefined {
  // The plugin's own write may raise an object's generation, and is nobody's edit.
  const [was, is] = versions ?? [];
  const version = doubt.version && doubt.version === was ? is : doubt.version;
  if (!undecided) return { ...doubt, version };
  // No plan has spoken of a missing owner's children.
  const unconfirmed = versions ? undecided : [...undecided, ...wanted];
  const children = unconfirmed.filter((uid) => doubt.children?.includes(uid) ?? true);
  return children.length > 0 ? { why: doubt.why, version: version ?? is, children } : undefined;
}
