// The caches show only what running plugins own. A Namespace or a CRD cannot be brought back, so the server is asked too.
import { CLAIMS, NAMESPACES, SECRETS } from "../../kube/built-in-kinds.js";
import type { Cluster } from "../../kube/cluster.js";
import { hasCode } from "../../kube/errors.js";
import { isOfKind } from "../../kube/kinds.js";
import { listMetadata } from "../../kube/list.js";
import type { Resource } from "../../kube/objects.js";
import { CachedObject } from "../cache/cached-object.js";
import type { Change, ChangeSet, ChildIntent, Intent, RemovalIntent, Tie } from "../diff/change-set.js";
import { isContainer, mustStay } from "../diff/containers.js";
import { changeOf } from "../diff/diff.js";
import { writeErrorOf } from "../model/api-errors.js";
import { versionsOf } from "../model/crd-versions.js";
import { type WriteError, writeError } from "../model/errors.js";
import { HOME } from "../model/plugin.js";
import { describe, refTo } from "../model/scopes.js";
import { isStripped } from "../ownership/marks.js";

/** A CRD's own kind, or those in a Namespace that are hardest to bring back. Undefined where discovery fails. */
async function kindsIn({ discovery }: Cluster, { ref, live }: Intent): Promise<Resource[] | undefined> {
  if (isOfKind(ref, NAMESPACES)) return [CLAIMS, SECRETS];
  const { group, names } = live!.object.spec as { group: string; names: { kind: string } };
  // Any other version may need a conversion webhook that has gone already.
  const served = versionsOf(live!.object).filter((it) => it.served);
  const version = served.find(({ storage }) => storage) ?? served[0];
  const lookup = version && (await discovery.resolve(`${group}/${version.name}`, names.kind));
  if (!lookup || lookup.state === "notServed") return [];
  return lookup.state === "served" ? [lookup.resource] : undefined;
}

/** Why this container must wait, if it holds something that must stay and that the change set does not know. */
export async function checkUnwatched(api: Cluster, set: ChangeSet, intent: Intent): Promise<WriteError | undefined> {
  const namespace = isOfKind(intent.ref, NAMESPACES) ? intent.ref.name : undefined;
  // The rules do not see that another connection leads to the same cluster.
  const judged = set.changes.filter(({ step, ref }) => step !== "patch" && (ref.cluster ?? HOME) === api.name);
  const known = new Set(judged.map(({ intent }) => intent?.live?.uid));
  const { id, state } = (intent as Tie).owner;
  const goesWithOwner = ({ marks }: CachedObject): boolean =>
    state !== "living" && marks.length === 1 && marks[0]!.id === id && marks[0]!.value.onRemoval === "delete";
  const kinds = await kindsIn(api, intent);
  if (!kinds) return writeError("Unavailable", "it waits until the host can list its objects", "heldForOthers");
  for (const kind of kinds) {
    try {
      for await (const item of listMetadata(api, kind, namespace)) {
        const live = new CachedObject(item);
        if (known.has(live.uid) || !mustStay(live) || goesWithOwner(live)) continue;
        const message = `it holds ${describe(refTo(api.name, live))}, which must stay; delete that first`;
        return writeError("Unavailable", message, "heldForOthers");
      }
    } catch (error) {
      // The host is not given these rights for this alone.
      if (!hasCode(error, 403)) return writeError("Unavailable", writeErrorOf(error).message);
    }
  }
  return undefined;
}

/**
 * The garbage collector passes no gate. So the server is also asked before a container that exists gets an owner
 * reference, and before the finalizer comes off the owner of one that has a reference.
 */
export async function withUnwatchedSpared(set: ChangeSet, apiOf: (cluster?: string) => Cluster): Promise<ChangeSet> {
  const changes = [...set.changes];
  for (const change of [...set.changes, ...(set.cascade ?? [])].filter((it) => isLeftToCollector(it, set))) {
    const intent = change.intent as ChildIntent | RemovalIntent;
    const inDoubt = (await checkUnwatched(apiOf(intent.ref.cluster), set, intent))?.message;
    if (!inDoubt) continue;
    if (intent.step !== "child") changes.unshift(changeOf("orphan", { ...intent, step: "orphan", inDoubt }));
    else changes[changes.indexOf(change)] = changeOf("child", { ...intent, inDoubt }, change.lane, change.tier);
  }
  return { ...set, changes };
}

function isLeftToCollector(change: Change, { state, cascade }: ChangeSet): boolean {
  const { intent, write } = change;
  if (!write || !intent?.live || !("owner" in intent) || !isContainer(intent.ref)) return false;
  const mark = intent.live.ownedBy(intent.owner.id);
  const stored = mark?.value;
  if (intent.step !== "child") return Boolean(stored?.referenced && cascade?.includes(change));
  const mayGainReference = stored?.onRemoval !== "delete" || !!stored.shared || isStripped(intent.live, mark);
  const { onRemoval, keep } = intent.child;
  return state === "living" && (onRemoval ? onRemoval === "delete" : keep === true) && mayGainReference;
}
