// Whether a new version may take over, by what its rehearsal found and what has been approved.
import { groupBy } from "../../base/collections.js";
import type { Held } from "../model/plugin.js";
import {
  approvedSerial,
  type HeldChange,
  type Hold,
  type HoldRecord,
  isDeletion,
  ownerText,
  revise,
  unapproved,
  type Unconfirmed,
} from "./hold-record.js";
import type { Holds } from "./holds.js";
import { namesOf, NO_RECORD, ownersIn, withDoubt, withOwners } from "./owner-record.js";

/** What a rehearsal found that the running version would not do. */
export interface Findings {
  /** When it ended, in seconds. */
  at?: number;
  /** The revision that it compared with, unless no difference needs approval. */
  against?: string;
  /** By `kindOf`, those whose children it saw, unless no difference needs approval. */
  kinds?: string[];
  /** The endpoints that have a new address. */
  moved?: string[];
  /** Each needs approval. */
  changes: HeldChange[];
  /** Its other writes, for the record. */
  others: HeldChange[];
  /** By `ownerText`, the objects whose last word it could not get. */
  unrehearsed: Record<string, Unconfirmed>;
}

// A ConfigMap holds about 20,000 changes, and those that need approval must fit.
const MOST_OTHERS = 2_000;

/** Gives what a new version waits for. Without that it has taken over. */
export function judgeUpgrade(
  holds: Holds,
  revision: string,
  { changes, others, unrehearsed, at, against, kinds, moved = [] }: Findings,
): Held | undefined {
  const upgradeIn = ({ upgrade, ended }: HoldRecord): Hold | undefined =>
    revise(upgrade?.revision === revision ? upgrade : undefined, changes, [ended, revision]);
  if (holds.record.upgrade?.revision !== revision) cancelUpgrade(holds);
  const hold = upgradeIn(holds.record);
  const { approvals } = holds.settings;
  if (hold && approvedSerial(hold, approvals) === 0) {
    const listed = {
      revision,
      others: others.slice(0, MOST_OTHERS),
      unlisted: Math.max(0, others.length - MOST_OTHERS),
    };
    holds.edit((record) => ({ ...record, upgrade: { ...upgradeIn(record)!, ...listed } }));
    return heldUpgrade(holds, revision);
  }
  // The deletes that came after the approved token stay held, and the rest need no other approval.
  const late = new Set(unapproved(hold, approvals).map(({ id }) => id));
  const deletes = changes
    .filter(isDeletion)
    .flatMap((it): HeldChange[] => (!late.has(it.id) ? [{ ...it, approved: true }] : it.why === "limit" ? [] : [it]));
  // What it was held for, it may ask for again.
  const asked = new Set(changes.map(({ id }) => id));
  const withdrawn = unapproved(holds.record.upgrade, approvals).filter((it) => isDeletion(it) && !asked.has(it.id));
  const replaced = holds.record.revision;
  holds.edit((record) => {
    const ended = record.ended + Number(Boolean(hold ?? record.upgrade));
    // A later version may have taken over while this edit could not be stored.
    const latest = (record.revision ?? replaced) === replaced ? revision : record.revision;
    const owners = ownersIn(record);
    // What an earlier version was approved for does not carry over.
    const isOpen = new Set(unapproved(record.deletes, approvals));
    for (const { held } of record.revision === revision ? [] : owners.values())
      for (const [id, change] of held) if (!isOpen.has(change)) held.delete(id);
    for (const [owner, changes] of groupBy(deletes, ownerText)) {
      const own = owners.get(owner) ?? NO_RECORD;
      owners.set(owner, { ...own, held: new Map([...own.held, ...changes.map((it) => [it.id, it] as const)]) });
    }
    for (const [owner, doubt] of Object.entries(unrehearsed))
      owners.set(owner, withDoubt(owners.get(owner) ?? NO_RECORD, doubt));
    for (const [owner, changes] of groupBy(withdrawn, ownerText)) {
      const ids = changes.flatMap(namesOf);
      owners.set(owner, withDoubt(owners.get(owner) ?? NO_RECORD, { why: "upgrade", scope: "held", ids }));
    }
    const version = {
      revision: latest,
      rehearsedAt: at,
      epoch: Math.max(at ?? 0, record.epoch ?? 0) || undefined,
      against,
      kinds,
    };
    // An object in doubt or in the hold may not have been judged since an earlier version moved an endpoint.
    const allMoved = [...new Set([...moved, ...((record.unconfirmed ?? record.deletes) ? (record.moved ?? []) : [])])];
    return withOwners({ ...record, ...version, moved: allMoved, ended, upgrade: undefined }, owners);
  });
  return undefined;
}

/** What this version waits for, by the record. */
export function heldUpgrade(holds: Holds, revision: string): Held | undefined {
  const { upgrade } = holds.record;
  if (upgrade?.revision !== revision) return undefined;
  const held = holds.summarize(upgrade, upgrade.changes);
  return { ...held, changes: held.changes! + upgrade.others.length + upgrade.unlisted };
}

/** No version waits any more, so its tokens stop working. */
export function cancelUpgrade(holds: Holds): void {
  if (holds.record.upgrade)
    holds.edit((record) => (record.upgrade ? { ...record, upgrade: undefined, ended: record.ended + 1 } : record));
}

/** Notes the version that runs, where no rehearsal had anything to record. */
export function confirmVersion(holds: Holds, revision: string): void {
  if (holds.record.revision !== revision) judgeUpgrade(holds, revision, { changes: [], others: [], unrehearsed: {} });
}
