import { createHash, randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { messageOf } from "../../base/errors.js";
import { hasCode } from "../../kube/errors.js";
import { kindsOfCrd } from "../../kube/kinds.js";
import { objectKey } from "../../kube/objects.js";
import type { CachedObject } from "../cache/cached-object.js";
import { untilKnown } from "../cache/dependencies.js";
import type { EngineContext } from "../context/engine-context.js";
import { PluginContext } from "../context/plugin-context.js";
import { ReconcilerContext } from "../context/reconciler-context.js";
import { type Finished, updateOutcomes } from "../controller/outcomes.js";
import { type Given, type Planned, planObject } from "../controller/plan-object.js";
import type { OwnerKey } from "../gate/hold-record.js";
import { Blocked } from "../model/errors.js";
import type { PluginDefinition, Random } from "../model/plugin.js";
import { describe, hasSelectors, isWildcard, sameKind, splitKey } from "../model/scopes.js";
import { sharedKeys } from "../read/new-keys.js";
import { ObjectState } from "../state/object-state.js";
import { underSchema } from "./object-after.js";

// A plan that reads its own outcomes settles within these.
const MOST_ROUNDS = 3;

/** Gives every version the same time and keys and, for each object, the same random bytes, so that only their difference shows. */
export function sameForAll(now: number): (key: string) => Given {
  const seed = randomUUID();
  const random = (key: string): Random => {
    let draws = 0;
    return (outputLength) => createHash("shake256", { outputLength }).update(`${seed} ${draws++} ${key}`).digest();
  };
  const keys = sharedKeys();
  return (key) => ({ now, random: () => random(key), keys });
}

/** Works out change sets with a version of a plugin that need not be installed, for every shard. It sends nothing. */
export class Rehearsal {
  readonly plugin: PluginContext;
  private readonly reconcilers: Map<string, ReconcilerContext>;
  private readonly releases: (() => void)[];

  constructor(
    engine: EngineContext,
    definition: PluginDefinition,
    private readonly signal: AbortSignal,
  ) {
    // Every object that waits for a read listens.
    setMaxListeners(0, signal);
    this.plugin = new PluginContext(engine, definition);
    const kinds = definition.crds?.flatMap(kindsOfCrd);
    if (kinds?.length)
      this.plugin.comingSchemaOf = (ref) =>
        kinds.find((it) => sameKind(it, ref) && it.apiVersion === ref.apiVersion)?.schema;
    this.reconcilers = new Map(definition.reconcilers.map((it) => [it.name, new ReconcilerContext(this.plugin, it)]));
    this.releases = [...this.reconcilers.values()].map(({ informer }) => informer.hold());
  }

  /** Rejects with a Failure where the objects or their children cannot be seen. */
  async sync(): Promise<void> {
    const { inventory, informers, definition } = this.plugin;
    const blocked = (what: string, error: unknown): never => {
      throw new Blocked(hasCode(error, 403) ? "Forbidden" : "Unavailable", `${what}: ${messageOf(error)}`);
    };
    await inventory
      .load()
      .catch(
        (error: unknown) => definition.owns.some(isWildcard) && blocked(`cannot read ${inventory.description}`, error),
      );
    informers.watchChildren(inventory.content.kinds);
    for (const reconciler of this.reconcilers.values()) {
      await reconciler
        .identifyCluster()
        .catch((error: unknown) => blocked("cannot identify the owners' cluster", error));
      await this.waitForCaches(reconciler);
    }
  }

  /** Every object, and every owner that a child names; or only the latter. */
  owners(which: "all" | "withChildren" = "all"): OwnerKey[] {
    return [...this.reconcilers].flatMap(([name, reconciler]) => {
      const objects = which === "all" ? [...reconciler.informer.values()] : [];
      const keys = new Set(objects.map(({ namespace, name }) => objectKey(namespace, name)));
      for (const informer of this.plugin.informers.ofChildren) {
        for (const { owners } of informer.values()) {
          for (const mark of owners) if (reconciler.isNamedBy(mark, informer.cluster)) keys.add(mark.value.object);
        }
      }
      return [...keys].map((key) => ({ reconciler: name, key }));
    });
  }

  objectOf({ reconciler, key }: OwnerKey): CachedObject | undefined {
    const { namespace, name } = splitKey(key);
    return this.reconcilers.get(reconciler)?.informer.get(namespace, name);
  }

  /** The object once this version's CRD is applied, if that changes it. */
  underOwnSchema(owner: OwnerKey, live = this.objectOf(owner)): CachedObject | undefined {
    const scope = this.reconcilers.get(owner.reconciler)?.definition.for;
    const schema = scope && this.plugin.comingSchemaOf?.(scope);
    return live && schema && underSchema(live, schema);
  }

  /** The reconcilers that have this very object. */
  ownersAt({ namespace, name, uid }: CachedObject): OwnerKey[] {
    return [...this.reconcilers].flatMap(([reconciler, { informer }]) =>
      informer.entry(namespace, name)?.uid === uid ? { reconciler, key: objectKey(namespace, name) } : [],
    );
  }

  /** The terminating objects that have its finalizer, each with the reconciler of `next` that takes that over, if any. */
  finalizing(next: Rehearsal): { owner: OwnerKey; heir?: OwnerKey }[] {
    return [...this.reconcilers].flatMap(([reconciler, { informer, definition }]) => {
      const { finalizer } = definition;
      const isHeir = (it: OwnerKey): boolean => next.reconcilers.get(it.reconciler)!.definition.finalizer === finalizer;
      return (finalizer ? [...informer.values()] : [])
        .filter((it) => it.terminating && it.finalizers.includes(finalizer!))
        .map((it) => ({
          owner: { reconciler, key: objectKey(it.namespace, it.name) },
          heir: next.ownersAt(it).find(isHeir),
        }));
    });
  }

  /** False where the version brings the CRD that it needs, or there is none. */
  sees({ reconciler }: OwnerKey): boolean {
    return this.reconcilers.get(reconciler)?.informer.notServed !== true;
  }

  /**
   * Gives `use` each plan of one object, and returns what it made of them. It says how the plan's changes fare, since a
   * plugin that reads its outcomes is then called again. A version without this reconciler has no plan.
   */
  async plan<T extends { finished: Finished }>(
    { reconciler: name, key, assumed }: OwnerKey & { assumed?: CachedObject },
    given: (key: string) => Given,
    use: (planned: Planned, reconciler: ReconcilerContext) => Promise<T> | T,
  ): Promise<T[]> {
    const reconciler = this.reconcilers.get(name);
    if (!reconciler) return [];
    let wake = (): void => {};
    const state = new ObjectState(splitKey(key).namespace, splitKey(key).name, () => wake());
    // So that the server is asked whether a missing object has only left `for`.
    state.mayHaveFinalizer = hasSelectors(reconciler.definition.for);
    const rounds: T[] = [];
    try {
      for (let again = true; again && rounds.length < MOST_ROUNDS;) {
        const planned = await untilKnown(this.signal, async ({ reader }) => {
          wake = () => reader.enqueue({ type: "source" });
          state.assumed = assumed ?? this.underOwnSchema({ reconciler: name, key });
          state.dependencies.extend();
          const planned = await planObject(reconciler, state, given(key));
          return planned.result === "waiting" && !planned.problem ? undefined : planned;
        });
        rounds.push(await use(planned, reconciler));
        const { finished } = rounds.at(-1)!;
        again = finished.stale || (finished.plan !== undefined && updateOutcomes(state.applied!, finished));
      }
      return rounds;
    } finally {
      state.dependencies.clear();
    }
  }

  close(): void {
    for (const release of this.releases) release();
    this.plugin.close();
  }

  private async waitForCaches({ informer, definition }: ReconcilerContext): Promise<void> {
    await untilKnown(this.signal, (dependencies) => {
      const unsynced = [informer, ...this.plugin.informers.ofChildren].find(
        ({ ready, notServed }) => !ready && !notServed,
      );
      unsynced?.trackState(dependencies);
      const obstacle = unsynced
        ? unsynced.whyNotSynced(describe(unsynced.kind))
        : informer.resource && !definition.singleton
          ? this.plugin.checkRead(informer.resource, definition.for, dependencies)
          : undefined;
      if (obstacle?.reason) throw new Blocked(obstacle.reason, obstacle.message);
      return obstacle ? undefined : true;
    });
  }
}
