import { Outcome, outcomes, Plan, Resource } from "reconcilium/sdk";

const PENDING = "RemovalPending";
const MOST_NAMED = 20;

/** Lists, in a condition of the work, the objects that it no longer has and that the host has not removed. */
export function reportLeftovers(work: Resource, plan: Plan): void {
  const last = outcomes();
  if (!last || last.generation != work.generation) return;
  const left = last.items.filter((item) => item.cluster == "" && (item.reason == "Kept" || isHeld(item)));
  if (left.length == 0) {
    if (work.condition(PENDING).exists) plan.removeCondition(PENDING);
    return;
  }
  const notes = left.slice(0, MOST_NAMED).map<string>((item) => {
    return `${item.kind} ${item.namespace == "" ? "" : item.namespace + "/"}${item.name}: ${item.message}`;
  });
  if (left.length > MOST_NAMED) notes.push(`and ${left.length - MOST_NAMED} more`);
  plan.condition(PENDING, true, left.some((item) => isHeld(item)) ? "DeletionsHeld" : "Kept", notes.join("\n"));
}

function isHeld(item: Outcome): bool {
  return item.reason == "DeletionsHeld";
}
