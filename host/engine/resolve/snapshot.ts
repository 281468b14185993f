// Settles all that a plan's change set needs waiting for: discovery, caches and access reviews. Nothing is written here.
import { member } from "../../base/json.js";
import type { Entry } from "../../store/cache.js";
import type { Dependencies } from "../cache/dependencies.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { Reconciled, ReconcilerContext } from "../context/reconciler-context.js";
import type { ChildIntent, Rejected, Target, Tie } from "../diff/change-set.js";
import type { Snapshot } from "../diff/diff.js";
import { createOnlyAmong } from "../diff/fields/create-only-paths.js";
import { omittedKeys, withGenerated, withPrivateKeys } from "../diff/generate.js";
import type { ObjectRef, Plan } from "../model/abi.js";
import type { Random } from "../model/plugin.js";
import { identityOf } from "../model/scopes.js";
import { belongsTo } from "../ownership/claim.js";
import { rivalMark } from "../ownership/verdict.js";
import type { AppliedState } from "../state/object-state.js";
import { otherChildren, placeChildren } from "./children.js";
import { withContents } from "./contents.js";
import { resolveDeletes } from "./deletes.js";
import { resolvePatches } from "./patches.js";
import { Targets } from "./targets.js";

/** What the call that made a plan was given. */
interface Sources {
  /** Gives an object as the call's queries saw it. */
  read(ref: ObjectRef): Entry | undefined;
  random: Random;
  privateKeys: string[];
}

/** Throws a PluginError where the plan breaks a rule. */
export async function resolve(
  reconciler: ReconcilerContext,
  { self, ownerOn }: Reconciled,
  { dependencies, applied }: { dependencies: Dependencies; applied: AppliedState },
  plan: Plan,
  { read, random, privateKeys }: Sources,
): Promise<Snapshot> {
  const { plugin } = reconciler;
  const { state } = ownerOn(self.ref.cluster);
  const targets = new Targets(plugin, self.ref, dependencies);
  const shown = (ref: ObjectRef): Entry | undefined => (identityOf(ref) === self.identity ? self.live : read(ref));

  const { placed, named } = await placeChildren(targets, plan, state);
  const patches = plan.patches?.length ? await resolvePatches(targets, plan, shown, { ownerOn, applied }) : [];
  const tieOf = ({ ref, identity }: Target): Tie => ({
    owner: ownerOn(ref.cluster),
    observed: applied.children.get(identity),
  });
  const deletes =
    plan.deletes?.length && !plan.errors?.length
      ? await resolveDeletes(targets, plan, { shown, named, tieOf, state })
      : [];

  const uids = new Set<string>();
  const children = placed.map((entry): ChildIntent | Rejected => {
    if ("error" in entry) return entry;
    const { ref, identity, resource, scopes } = entry;
    const live = targets.cached(entry);
    if (live) uids.add(live.uid);
    const { owner, observed } = tieOf(entry);
    const rival = live && rivalMark(live, owner);
    if (rival) return { ref, error: belongsTo(live, rival) };
    // A plan with errors deletes nothing.
    const planned = plan.errors?.length ? { ...entry.child, recreate: false } : entry.child;
    const kept = omittedKeys(plan.errors?.length ? { ...planned, onRemoval: undefined } : planned, live, {
      owner,
      observed,
    });
    const child = withPrivateKeys(withGenerated(planned, live, random, kept), privateKeys, live, { owner, observed });
    const fixed = createOnlyAmong(kept, planned);
    const keptKeys = kept.filter((key) => !member(planned.object.data, key) && !fixed.includes(key));
    const intent = { step: "child" as const, ref, identity, resource, scopes, live, child, keptKeys, owner, observed };
    return withContents(intent, plugin);
  });

  const { unsynced } = plugin.informers;
  // Only a finalizer waits for these, so only then are they worth a subscription.
  if (plan.children && state !== "living") for (const informer of unsynced) informer.trackState(dependencies);

  return {
    plan,
    self,
    state,
    finalizer: reconciler.finalizer,
    children,
    named: plan.children && named,
    others: otherChildren(plugin, ownerOn, applied.children, { uids, named }),
    seesAllChildren: unsynced.length === 0,
    outcomes: applied.outcomes?.items,
    status: plan.status && {
      ...self,
      step: "status",
      status: plan.status,
      manager: reconciler.statusManager,
      last: applied.status,
    },
    patches,
    deletes: deletes.map((it) => ("error" in it ? it : withContents(it, plugin))),
  };
}

/** For an owner that has no plan. One that is gone wants no child, and any other says nothing of them. */
export function snapshotWithoutPlan(
  { self, ownerOn }: Reconciled,
  plugin: PluginContext,
  applied?: AppliedState,
): Snapshot {
  const others = otherChildren(plugin, ownerOn, applied?.children);
  const { state } = ownerOn(self.ref.cluster);
  const [plan, named] = self.live ? [{}] : [{ children: [] }, new Set<string>()];
  const seesAllChildren = !self.live && plugin.informers.unsynced.length === 0;
  return { plan, named, self, state, others, children: [], patches: [], deletes: [], seesAllChildren };
}
