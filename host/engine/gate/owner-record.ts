// One owner's part of the hold record, and what each of its reconciles changes in that. All of it is pure.
import { jsonEqual, stringifyJson } from "../../base/json.js";
import { SECRETS } from "../../kube/built-in-kinds.js";
import { isOfKind } from "../../kube/kinds.js";
import type { CachedObject } from "../cache/cached-object.js";
import { digest } from "../ownership/marks.js";
import {
  type HeldChange,
  type HoldRecord,
  isRestore,
  ownerText,
  type Removal,
  type Unconfirmed,
  withDeletes,
} from "./hold-record.js";

export interface OwnerRecord {
  /** By id. */
  held: Map<string, HeldChange>;
  unconfirmed: Unconfirmed[];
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
  /** Its plan seems to have returned early, or it is missing and may be restored. So it may yet want any removal. */
  isSilent?: boolean;
  /** The owner's `versionOf`, before and, if that is known, after the reconcile's own writes. Absent once it is gone. */
  versions?: [string, string?];
}

// The API server's clock dates an object, and the host's a rehearsal.
const CLOCK_SKEW_SECONDS = 300;

export const NO_RECORD: OwnerRecord = { held: new Map(), unconfirmed: [] };

/** By `ownerText`. */
export function ownersIn({ deletes, unconfirmed = {} }: HoldRecord): Map<string, OwnerRecord> {
  const owners = new Map<string, OwnerRecord>();
  const of = (owner: string): OwnerRecord =>
    owners.get(owner) ?? owners.set(owner, { held: new Map(), unconfirmed: [] }).get(owner)!;
  for (const change of deletes?.changes ?? []) of(ownerText(change)).held.set(change.id, change);
  for (const [owner, doubts] of Object.entries(unconfirmed)) of(owner).unconfirmed = doubts;
  return owners;
}

export function withOwners(record: HoldRecord, owners: Map<string, OwnerRecord>): HoldRecord {
  const doubts = [...owners].flatMap(([owner, { unconfirmed }]) =>
    unconfirmed.length > 0 ? [[owner, unconfirmed]] : [],
  );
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

const isAbout = ({ children, except }: Unconfirmed, id: string): boolean =>
  (children?.includes(id) ?? true) && !except?.includes(id);

/** The doubt that covers a removal, a restore's first. Its object was created so many seconds after the last rehearsal. */
export function reasonIn(
  doubts: Unconfirmed[],
  { id, request }: Pick<Removal, "id" | "request">,
  secondsLater: number,
): Unconfirmed["why"] | undefined {
  const covering = doubts.filter((doubt) => {
    const isTooNew = doubt.why === "upgrade" && !doubt.children && secondsLater > CLOCK_SKEW_SECONDS;
    return !doubt.followUp && !isTooNew && isAbout(doubt, (doubt.children && request) || id);
  });
  return (covering.find(({ why }) => isRestore(why)) ?? covering[0])?.why;
}

const distinct = (doubts: Unconfirmed[]): Unconfirmed[] =>
  doubts.filter((doubt, index) => doubts.findIndex((it) => jsonEqual({ ...it }, { ...doubt })) === index);

/** Doubts of its kind that an edit has ended, by the owner's `current` version, make way. */
export function withDoubt(
  { held, unconfirmed }: OwnerRecord,
  doubt: Unconfirmed,
  current = doubt.version,
): OwnerRecord {
  const hasEnded = ({ why, version }: Unconfirmed): boolean =>
    why === doubt.why && Boolean(version && current) && version !== current;
  return { held, unconfirmed: distinct([...unconfirmed.filter((it) => !hasEnded(it)), doubt]) };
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
  const { wanted, decided, undecided, isSilent, versions } = report;
  const isGone = !versions && !isSilent && undecided?.length === 0;
  const held = new Map(before.held);
  const open = { upgrade: [] as string[], ownerReplaced: [] as string[] };
  for (const { id, request, why, approved: isOfUpgrade = why === "upgrade" } of before.held.values()) {
    if (wanted.has(id) || (isOfUpgrade && isOutgoing)) continue;
    // An approval that was not needed must not serve for the next restore.
    if (isRestore(why) && approved.has(id)) held.delete(id);
    else if (!undecided || (approved.has(id) && (isSilent || undecided.includes(id)))) continue;
    else {
      // There is nothing to approve until it is asked for again, and then it must be held again.
      held.delete(id);
      if (why !== "limit" && !approved.has(id) && !decided.has(id) && !isGone)
        open[why === "upgrade" ? why : "ownerReplaced"].push(request ?? id);
    }
  }
  for (const change of report.held) held.set(change.id, change);
  let record = before;
  for (const why of ["upgrade", "ownerReplaced"] as const)
    if (open[why].length > 0)
      record = withDoubt(record, { why, children: open[why], wasHeld: why === "upgrade" || undefined }, versions?.[0]);
  return { held, unconfirmed: distinct(record.unconfirmed.flatMap((it) => remainderOf(it, report, isOutgoing) ?? [])) };
}

function remainderOf(
  doubt: Unconfirmed,
  { decided, undecided, isSilent, versions }: Report,
  isOutgoing: boolean,
): Unconfirmed | undefined {
  // The plugin's own write may raise an object's generation, and is nobody's edit.
  const [was, is] = versions ?? [];
  const version = doubt.version && doubt.version === was ? is : doubt.version;
  if (isOutgoing && doubt.why === "upgrade") return { ...doubt, version };
  if (!undecided) return { ...doubt, version, followUp: undefined };
  if (doubt.followUp) return undefined;
  if (doubt.wasHeld) {
    const children = doubt.children!.filter((id) => !decided.has(id));
    return children.length > 0 && (versions || isSilent || undecided.length > 0) ? { ...doubt, children } : undefined;
  }
  // A janitor has no children, and only waits until its object is due. That is no outage.
  const isJanitor = versions && doubt.why === "upgrade" && !doubt.children && undecided.length === 0;
  if ((isSilent && !isJanitor) || (!versions && undecided.length > 0)) return { ...doubt, version: version ?? is };
  // What the plan does not mention, it may yet ask for.
  const lasts = versions && (doubt.version ?? was) === was;
  const unmentioned = (lasts && doubt.children?.filter((id) => !decided.has(id))) || [];
  const children = [...new Set([...undecided.filter((uid) => isAbout(doubt, uid)), ...unmentioned])];
  return children.length > 0 ? { why: doubt.why, version: version ?? is, children } : undefined;
}
