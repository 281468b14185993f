// A hold's changes as they are listed, alike by `approve` and on the page.
import { explain, type HeldChange, type Hold, subjectOf } from "../engine/gate/hold-record.js";

export type HoldKind = "UpgradeHeld" | "DeletionsHeld";

export type Entry = Pick<HeldChange, "action" | "target" | "request" | "details"> & {
  owner: string;
  reconciler: string;
  why: string;
};

export const OTHERS_HEADING = "It would also:";

const ORDER = ["delete", "evict", "release", "fail", "create", "request"];
const { compare } = new Intl.Collator("en", { numeric: true });

/** What is lost comes first. */
export function entriesOf(changes: HeldChange[]): Entry[] {
  const rank = ({ action }: HeldChange): number => (ORDER.includes(action) ? ORDER.indexOf(action) : ORDER.length);
  return [...new Map(changes.map((change) => [change.id, { change, subject: subjectOf(change) }])).values()]
    .sort((left, right) => rank(left.change) - rank(right.change) || compare(left.subject, right.subject))
    .map(({ change: { action, target, request, details, key, reconciler, why, limit } }) => ({
      action,
      target,
      request,
      details,
      owner: key,
      reconciler,
      why: why === "upgrade" || why === "limit" ? why : explain(why, limit),
    }));
}

export function headingOf(plugin: string, reason: HoldKind, why: string): string {
  if (why === "limit") return `Past its deletion limit, ${plugin} would:`;
  if (why !== "upgrade") return `Held because ${why}:`;
  return reason === "UpgradeHeld"
    ? `The new version of ${plugin} would:`
    : `This version of ${plugin} was not approved to:`;
}

/** The annotation's value that approves `token`. The approval of the plugin's `other` hold may still be at work. */
export function approvalOf(token: string, approvals: string[], other: Hold | undefined): string {
  return [...approvals.filter((it) => other?.tokens.some((known) => known.token === it)), token].join(",");
}
