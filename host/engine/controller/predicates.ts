// Which changes to an object that the host has written to call for another look.
import { jsonEqual } from "../../base/json.js";
import type { CacheChange } from "../cache/tracked-informer.js";
import { changedUntracked } from "../diff/fields/drift.js";
import { appliedFields } from "../diff/fields/managed-fields.js";
import { childManager, type Mark } from "../ownership/marks.js";

/** Whoever changes one of a manager's fields takes it from that manager, so the field set tells. */
export function fieldsChanged({ before, after }: CacheChange, manager: string): boolean {
  return !before || !after || !jsonEqual(appliedFields(before, manager), appliedFields(after, manager));
}

/** A child's status, and fields that others own, do not concern its owner unless it read them. */
export function childDrifted(change: CacheChange, mark: Mark): boolean {
  const { before, after } = change;
  return (
    !before ||
    !after ||
    before.terminating !== after.terminating ||
    !jsonEqual(before.ownedBy(mark.id), after.ownedBy(mark.id)) ||
    fieldsChanged(change, childManager(mark)) ||
    !jsonEqual(before.references, after.references) ||
    changedUntracked(before, after)
  );
}
