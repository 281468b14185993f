// A read or a write that fails may succeed much later, and a delete may follow from that. A doubt must last until then.
// But it may also fail for good, so the doubt holds nothing up meanwhile.
import type { Change, ChangeSet, Result } from "../diff/change-set.js";
import { identityOf } from "../model/scopes.js";
import { digest } from "../ownership/marks.js";

export const retryKeyOf = ({ step, ref }: Change): string => `${step} ${digest(identityOf(ref))}`;

export const isRead = (key: string): boolean => key.startsWith("read ");

function otherKeys({ failedReads = [] }: ChangeSet, failedRequests: string[]): string[] {
  return [...failedReads.map((it) => `read ${digest(it)}`), ...failedRequests.map((name) => `request ${name}`)];
}

/** The keys of what has failed, for a doubt's `retries`. */
export function failuresIn(set: ChangeSet, results: Result[], failedRequests: string[]): string[] {
  const failed = results.filter(
    ({ error }) => error && !["Kept", "DeletionsHeld"].includes(error.reason) && error.cause !== "heldForOthers",
  );
  return [...failed.map(({ change }) => retryKeyOf(change)), ...otherKeys(set, failedRequests)];
}

export const successesIn = (results: Result[]): string[] =>
  results.flatMap(({ change, sent, error }) => (sent && !error ? retryKeyOf(change) : []));

/** Says whether what failed under a key had yet to succeed when this plan was made. */
export function retriesIn(set: ChangeSet, failedRequests: string[]): (key: string) => boolean {
  const isDue = new Map(set.changes.map((it) => [retryKeyOf(it), Boolean(it.write ?? it.refusal)]));
  for (const key of otherKeys(set, failedRequests)) isDue.set(key, true);
  // A child that the plan no longer lists was never written, and an object may go without the host's delete.
  return (key) => isDue.get(key) ?? /^(child|delete|prune) /.test(key);
}
