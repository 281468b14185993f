import type { LRUCache } from "lru-cache";
import { objectKey } from "../../kube/objects.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { End } from "../cache/cluster-cache.js";
import { Dependencies, type Reader, type Trigger } from "../cache/dependencies.js";
import { LoopThrottle } from "../cache/loop-detector.js";
import type { CacheChange, TrackedInformer } from "../cache/tracked-informer.js";
import type { ChildIntent, LastApplied, RemovalIntent, Result } from "../diff/change-set.js";
import { lastAppliedBy, lastAppliedOf, patchKey } from "../diff/patches.js";
import type { SentRequests } from "../endpoints/requests.js";
import type { OutcomesReply } from "../model/abi.js";
import { STALE, type WriteError } from "../model/errors.js";
import type { Cause } from "../model/observer.js";
import type { ReconcileSpan } from "../model/tracing.js";
import type { LastObserved } from "../ownership/owner.js";
import { isProved, ownershipOf } from "../ownership/verdict.js";

const MOST_CAUSES = 8;

/** A change that is either drift, or the echo of a write whose reply has not come yet. */
export interface DeferredEvent {
  informer: TrackedInformer;
  change: CacheChange;
  type: "child" | "object";
  matters(change: CacheChange): boolean;
}

/** What was last written for the object with this UID. A cache that saves writes: it is safe to lose at a restart. */
export class AppliedState {
  /** By the child's identity. */
  readonly children = new Map<string, LastObserved>();
  status: LastApplied | undefined;
  /** The version that a failed status write named. It may land all the same. */
  statusMayLandOn: string | undefined;
  /** By field manager and target. */
  patches: Map<string, LastApplied> | undefined;
  requests: SentRequests | undefined;
  outcomes: OutcomesReply | undefined;
  /** How many plans in a row were dropped since their comparison with the version before was outdated or inconclusive. */
  outdatedComparisons = 0;
  /** Digests of the Events last sent, so that none is repeated. */
  planEvents: string[] | undefined;
  /** Digests of the server's warnings that have been sent as Events. */
  serverWarnings: LRUCache<string, true> | undefined;
  warnings: { keys: string[]; at: number } | undefined;

  constructor(readonly uid: string) {}

  /** The next reconcile compares contents, and trusts no resourceVersion. */
  forgetVersions(): void {
    this.status = this.patches = undefined;
    for (const child of this.children.values()) child.appliedVersion = undefined;
  }

  remember(results: Result[]): void {
    this.patches = undefined;
    for (const { change, live, error, sent } of results) {
      const { intent } = change;
      if (intent?.step === "child") this.rememberChild(intent, live, error);
      else if (intent?.step === "orphan") this.rememberProtection(intent, live, error);
      else if (intent?.step === "prune" || intent?.step === "delete") {
        if (error && intent.observed) intent.observed.dropped = true;
        if (!error && intent.live && !live?.ownedBy(intent.owner.id)) this.children.delete(intent.identity);
      } else if (intent?.step === "status" && sent) {
        // A write that gets no reply may land all the same, now or later.
        this.status = live && !error ? lastAppliedOf(intent.status, intent.manager, live) : undefined;
        if (error && error !== STALE) this.statusMayLandOn = live?.resourceVersion;
      } else if (intent?.step === "patch" && live && !error) {
        const last = lastAppliedBy(intent, live, sent);
        if (last) (this.patches ??= new Map()).set(patchKey(intent), last);
      }
    }
  }

  private rememberChild(
    { ref, identity, child, owner, observed }: ChildIntent,
    live: CachedObject | undefined,
    error?: WriteError,
  ): void {
    const mark = live?.ownedBy(owner.id);
    if (live && mark) {
      const appliedVersion = error || child.keep || child.createOnly ? undefined : live.resourceVersion;
      const earlier = observed?.uid === live.uid ? observed : undefined;
      // A child that could not be written is still as the owner of that time wanted it.
      const { generation } = (error && earlier) || owner;
      const ownerUid = error ? earlier?.ownerUid : owner.uid;
      const unwritten = child.keep && !child.onRemoval ? earlier?.unwritten : undefined;
      this.children.set(identity, {
        ref,
        uid: live.uid,
        mark,
        ownerUid,
        generation,
        appliedVersion,
        unwritten,
      });
    } else if (!error || !live || !isProved(ownershipOf(live, owner, observed))) this.children.delete(identity);
  }

  private rememberProtection(
    { identity, owner, orphans, retain }: RemovalIntent,
    live: CachedObject | undefined,
    error?: WriteError,
  ): void {
    const observed = this.children.get(identity);
    if (!observed) return;
    observed.mark = live?.ownedBy(owner.id) ?? observed.mark;
    observed.unwritten = error && { orphans, retain };
  }
}

/** What a controller keeps for one object between its reconciles. */
export class ObjectState implements Reader {
  readonly key: string;
  readonly dependencies: Dependencies = new Dependencies(this);
  readonly loop = new LoopThrottle();
  applied: AppliedState | undefined;
  /** Reconciles in a row that must be retried. */
  failures = 0;
  /** Reconciles in a row that ran on a stale version of the object. */
  staleRuns = 0;
  /** The finalizer may be on the object though the cache does not show it, as after it has left `for`. */
  mayHaveFinalizer = false;
  /** Of the last object whose deletion a watch event told of, which is better evidence than its absence from a list. */
  ended: End | undefined;
  /** Of the object, while it is known to exist outside `for`. */
  departedUid: string | undefined;
  /** Of the object that had this name before the present one. */
  formerUid: string | undefined;
  /** In seconds, as of its last event. */
  createdAt: number | undefined;
  /** Another replica has had the object since. Should it come back, it gets a new state. */
  lost = false;
  /** Set while a reconcile is in progress. */
  deferred: DeferredEvent[] | undefined;
  declare span?: ReconcileSpan;
  /** In a rehearsal: the object as a write that was not sent would have left it. */
  declare assumed?: CachedObject;
  private causes: Cause[] | undefined;

  constructor(
    readonly namespace: string,
    readonly name: string,
    private readonly schedule: (state: ObjectState, trigger: Trigger) => void,
  ) {
    this.key = objectKey(namespace, name);
  }

  get enqueued(): boolean {
    return this.causes !== undefined;
  }

  enqueue(trigger: Trigger): void {
    this.noteTrigger(trigger);
    this.schedule(this, trigger);
  }

  noteTrigger({ depth, urgent, ...cause }: Trigger): void {
    this.loop.noteTrigger(depth);
    if ((this.causes ??= []).length < MOST_CAUSES) this.causes.push(cause);
  }

  /** Why it is being reconciled now. */
  takeCauses(): Cause[] {
    const causes = this.causes ?? [];
    this.causes = undefined;
    return causes;
  }

  /** An object that is created again under the same name starts afresh. */
  appliedFor(uid: string): AppliedState {
    if (this.applied?.uid === uid) return this.applied;
    this.formerUid = this.applied?.uid;
    return (this.applied = new AppliedState(uid));
  }
}
