// Finds the children, of any owner and any running plugin, that would go with a Namespace or a CRD.
import { NAMESPACES } from "../../kube/built-in-kinds.js";
import { isOfKind } from "../../kube/kinds.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { ChildIntent, Contents, DeleteIntent, RemovalIntent } from "../diff/change-set.js";
import { isContainer, isInside, mustStay } from "../diff/containers.js";
import { describe, refTo } from "../model/scopes.js";
import { ownershipOf } from "../ownership/verdict.js";

/** Says what a container that may be deleted holds of other owners'. EventHandlers enqueues its owner when that changes. */
export function withContents<T extends ChildIntent | RemovalIntent | DeleteIntent>(
  intent: T,
  plugin: PluginContext,
): T {
  const { ref, live, owner } = intent;
  if (!isContainer(ref)) return intent;
  const planned = intent.step === "child" ? intent.child : undefined;
  const stored = live && ownershipOf(live, owner, intent.observed).mark?.value;
  const mayGo = intent.step === "delete" ? live : planned?.onRemoval === "delete" || stored?.onRemoval === "delete";
  if (!mayGo) return intent;
  // Nothing is in one that is yet to be created, so it gets its owner reference.
  if (!live) return { ...intent, mayHoldMore: false };

  const container = live.object;
  const namespace = isOfKind(ref, NAMESPACES) ? ref.name : undefined;
  const { engine, name, informers: own } = plugin;
  const contents: Contents = { mayHoldMore: engine.isLoadingOther(name) };
  const running = engine.plugins();
  const others = running.flatMap(({ context }) => (context.name === name ? [] : context.informers));
  for (const informers of [own, ...others]) {
    for (const informer of informers.ofChildren) {
      const { kind, resource, cluster } = informer;
      if (!isInside({ ...kind, namespace }, ref, container) || (namespace && resource?.namespaced === false)) continue;
      const isUnsynced = informers.unsynced.includes(informer);
      if (informers === own || informer.loading) contents.mayHoldMore ||= isUnsynced;
      else if (isUnsynced) contents.inDoubt ??= `it waits until another plugin's ${kind.kind} children can be listed`;
      for (const inner of namespace ? informers.markedIn(informer, namespace) : informer.values()) {
        if (mustStay(inner, owner)) contents.holds ??= refTo(cluster, inner);
        const elsewhere = inner.terminating ? [] : inner.owners.filter((it) => it.value.cluster && it.id !== owner.id);
        if (elsewhere.some((mark) => running.some((it) => it.lacksOwner(mark, cluster))))
          contents.inDoubt ??= `it holds ${describe(refTo(cluster, inner))}, whose owner is missing from its cluster`;
      }
    }
  }
  return { ...intent, ...contents };
}
