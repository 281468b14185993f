import type { CachedObject } from "../cache/cached-object.js";
import type { CacheChange, TrackedInformer } from "../cache/tracked-informer.js";
import type { ReconcilerContext } from "../context/reconciler-context.js";
import { mustStay } from "../diff/containers.js";
import { sameKind, splitKey } from "../model/scopes.js";
import { type Mark, ownerId } from "../ownership/marks.js";
import type { ObjectState } from "../state/object-state.js";
import type { Controller } from "./controller.js";
import { childDrifted, fieldsChanged } from "./predicates.js";

/** Maps events on one reconciler's objects, and on their children, to the objects that its controller must reconcile. */
export class EventHandlers {
  private readonly context: ReconcilerContext;
  readonly stop: () => void;

  constructor(
    private readonly controller: Controller,
    stateChanged: () => void,
  ) {
    this.context = controller.context;
    this.stop = this.context.informer.hold({
      changed: (change) => this.objectChanged(change),
      rewound: () => controller.rewound(),
      stateChanged: () => {
        // Objects may have gone while the informer was not ready.
        if (this.context.informer.ready) controller.enqueueKnown({ type: "source" });
        this.enqueueNew();
        stateChanged();
      },
    });
  }

  /** Enqueues every object that is assigned to this replica, and that it has not seen yet. */
  enqueueNew(): void {
    const { controller } = this;
    const { informer } = this.context;
    for (const entry of informer.ready ? informer.values() : []) {
      const isNew = !controller.knows(entry.namespace, entry.name);
      const state = controller.stateOf(entry.namespace, entry.name);
      // No event told of those that a restore brought back while the informer was not ready.
      if (!entry.terminating) this.context.forgetEnd(entry, state);
      if (isNew) state?.enqueue({ type: "start" });
    }
  }

  childChanged(informer: TrackedInformer, change: CacheChange): void {
    const { before, after } = change;
    const marks = [...(after?.owners ?? []), ...(before?.owners.filter(({ id }) => !after?.ownedBy(id)) ?? [])];
    for (const mark of marks) {
      const state = this.ownerOf(informer, mark);
      // An owner that is not known yet is reconciled whatever changed, if only to be forgotten again.
      const matters = (it: CacheChange): boolean => !state?.applied || childDrifted(it, mark);
      if (state) this.controller.enqueueUnlessEcho(state, { informer, change, type: "child", matters });
    }
    if (after && !(before && mustStay(before) && before.marks.length === after.marks.length))
      this.spareContainers(informer, after);
  }

  /**
   * Enqueues the owners of an informer's children. This is how an owner that was deleted unseen is found.
   * `source` says that the informer has just synced again, so that even the owners which are up to date need it.
   */
  enqueueOwners(informer: TrackedInformer, type: "start" | "source"): void {
    for (const live of informer.values()) {
      if (type === "source") this.spareContainers(informer, live);
      for (const mark of live.owners) {
        const state = this.ownerOf(informer, mark);
        if (state && (type === "source" || !(state.applied || state.enqueued))) state.enqueue({ type });
      }
    }
    if (type === "start") return;
    // A child that went while its informer was not ready left no trace in it.
    const { kind } = informer;
    this.controller.enqueueKnown({ type }, ({ applied }) =>
      [...(applied?.children.values() ?? [])].some(({ ref }) => sameKind(ref, kind)),
    );
  }

  enqueueAround(informer: TrackedInformer, child: CachedObject): void {
    const marks = this.context.plugin.informers.containersOf(informer, child).flatMap((it) => it.live.owners);
    for (const mark of marks) if (mark.value.referenced) this.ownerOf(informer, mark)?.enqueue({ type: "source" });
  }

  /** A container may be any plugin's. */
  private spareContainers(informer: TrackedInformer, child: CachedObject): void {
    if (mustStay(child))
      for (const plugin of this.context.plugin.engine.plugins()) plugin.enqueueAround(informer, child);
  }

  /** The owner that this mark names, if it is an object of this reconciler that is assigned to this replica. */
  private ownerOf({ cluster }: TrackedInformer, mark: Mark): ObjectState | undefined {
    if (!this.context.isNamedBy(mark, cluster)) return undefined;
    const { object } = mark.value;
    const { namespace, name } = splitKey(object);
    // The id is a hash, and worth checking only for an object that is not known anyway.
    const genuine =
      this.controller.knows(namespace, name) || mark.id === ownerId(this.context.ownerName(object, cluster));
    return genuine ? this.controller.stateOf(namespace, name) : undefined;
  }

  private objectChanged(change: CacheChange): void {
    const { before, after } = change;
    const { informer, project, definition, statusManager } = this.context;
    const { namespace, name, finalizers, createdAt } = (after ?? before)!;
    const state = this.controller.stateOf(namespace, name);
    if (after ? after.terminating : !change.inferred) this.context.noteEnd((after ?? before)!, state);
    else if (after) this.context.forgetEnd(after, state);
    if (!state) return;
    const { finalizer = "" } = definition;
    state.mayHaveFinalizer = finalizers.includes(finalizer);
    state.createdAt = createdAt;
    if (!before || !after || project(before) !== project(after)) {
      return state.enqueue(informer.triggerFor(change, { type: "object" }));
    }
    // The plugin did not select what changed, but it may be something that the host keeps on the object.
    const lostFinalizer = before.finalizers.includes(finalizer) && !state.mayHaveFinalizer;
    const matters = (it: CacheChange): boolean =>
      !state.applied ||
      lostFinalizer ||
      state.applied.statusMayLandOn === before.resourceVersion ||
      fieldsChanged(it, statusManager);
    this.controller.enqueueUnlessEcho(state, { informer, change, type: "object", matters });
  }
}
