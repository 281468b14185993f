// Finds the children, of any owner, that would go with a Namespace or a CRD.
import { NAMESPACES } from "../../kube/built-in-kinds.js";
import { isOfKind } from "../../kube/kinds.js";
import type { PluginInformers } from "../cache/plugin-informers.js";
import type { ChildIntent, DeleteIntent, RemovalIntent } from "../diff/change-set.js";
import { isContainer, isInside, mustStay } from "../diff/containers.js";
import { refTo } from "../model/scopes.js";
import { ownershipOf } from "../ownership/verdict.js";

/** Says what a container that may be deleted holds of other owners'. EventHandlers enqueues its owner when that changes. */
export function withContents<T extends ChildIntent | RemovalIntent | DeleteIntent>(
  intent: T,
  informers: PluginInformers,
): T {
  const { ref, live, owner } = intent;
  if (!isContainer(ref)) return intent;
  const planned = intent.step === "child" ? intent.child : undefined;
  const stored = live && ownershipOf(live, owner, intent.observed).mark?.value;
  const mayGo = intent.step === "delete" ? live : planned?.onRemoval === "delete" || stored?.onRemoval === "delete";
  if (!mayGo) return intent;

  const container = live?.object ?? planned!.object;
  const namespace = isOfKind(ref, NAMESPACES) ? ref.name : undefined;
  const sources = informers.ofChildren.filter(
    ({ kind, resource }) =>
      isInside({ ...kind, namespace }, ref, container) && (!namespace || resource?.namespaced !== false),
  );
  const [holds] = sources.flatMap((informer) => {
    const inside = namespace ? informers.markedIn(informer, namespace) : informer.values();
    return [...inside].filter((it) => mustStay(it, owner)).map((it) => refTo(informer.cluster, it));
  });
  return { ...intent, holds, mayHoldMore: sources.some((it) => informers.unsynced.includes(it)) };
}
