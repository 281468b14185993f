// The half of a reconcile that writes nothing: the call, and the change set of its plan. Previews run only this half.
import { type Json, member } from "../../base/json.js";
import type { CachedObject } from "../cache/cached-object.js";
import { callPlugin, type CompletedCall } from "../call/call-plugin.js";
import type { Reconciled, ReconcilerContext } from "../context/reconciler-context.js";
import type { ChangeSet } from "../diff/change-set.js";
import { diff, finalizerRemoval } from "../diff/diff.js";
import { checkRequests } from "../endpoints/requests.js";
import type { ObjectRef, Plan, PlannedPatch } from "../model/abi.js";
import { Cancelled, PluginError, StaleObject } from "../model/errors.js";
import { formatRequest, formatTime } from "../model/format.js";
import type { CallTrace } from "../model/observer.js";
import { parsePlan } from "../model/parse.js";
import { type KeySource, type Random, type Waiting, waiting } from "../model/plugin.js";
import { hasSelectors, isSecret, type KindRef, matchesSelectors } from "../model/scopes.js";
import { Redactor } from "../report/redactor.js";
import { noteUnseenOrphaning, resolveGone } from "../resolve/gone-owner.js";
import { resolve } from "../resolve/snapshot.js";
import type { ObjectState } from "../state/object-state.js";

export interface Planned extends Reconciled, Pick<CallTrace, "result" | "message" | "failure" | "requeueAfter"> {
  /** Knows every secret value that the call has met. */
  redactor: Redactor;
  call?: CompletedCall;
  /** Set once it has passed its checks. */
  plan?: Plan;
  set?: ChangeSet;
  /** For a call that is `waiting`: why, if an operator must fix that. */
  problem?: Waiting;
  /** For a call that is `waiting`: the kind whose list another plan has changed. */
  lostOn?: KindRef;
  /** What kept it from having a change set, other than the plugin. */
  thrown?: unknown;
  /** The object, where it has left `for` and still exists. */
  departed?: CachedObject;
  /** It may only have left `for`, but the host had no need to ask. */
  mayHaveDeparted?: boolean;
}

/** What a call is told that no cache holds. */
export interface Given {
  now: number;
  /** Gives a source of random bytes, for one use. */
  random(): Random;
  keys?: KeySource;
}

// The controller watches for the deletion of an object that has left `for`. Until it can, that is polled for.
const POLL_SECONDS = 30;
const TERMINATING_POLL_SECONDS = 2;

function callReconciler(
  reconciler: ReconcilerContext,
  state: ObjectState,
  { self, ownerOn, redactor }: Planned,
  { now, random, keys }: Given,
): Promise<CompletedCall> {
  const { plugin, definition } = reconciler;
  const object = self.live!;
  if (isSecret(object)) redactor.addSecrets(() => [object.object]);
  const request = formatRequest({
    reconciler: JSON.stringify(definition.handler ?? definition.name),
    object: reconciler.project(object),
    config: plugin.configText,
    now: `"${formatTime(now)}"`,
  });
  redactor.addSecretsIn(request);
  const { outcomes } = state.appliedFor(object.uid);
  if (plugin.endpoints.anySensitive)
    for (const { body, base64 } of outcomes?.requests ?? []) redactor.addBody(body ?? base64);
  const ownerIdOn = (cluster: string): string => ownerOn(cluster).id;
  const { terminating } = object;
  return callPlugin(
    { plugin, dependencies: state.dependencies, redactor, outcomes, ownerIdOn, random, keys, terminating },
    request,
  );
}

function learnSecrets(redactor: Redactor, { children = [], patches = [] }: Plan): void {
  // A patch to a Secret, in the shape of Secrets.
  const secretsIn = ({ body }: PlannedPatch): Json[] =>
    Array.isArray(body) ? body.map((operation) => ({ data: member(operation, "value") })) : [body];
  redactor.addNames(() => children.flatMap(({ object }) => [object, object.metadata]));
  redactor.addSecrets(() => children.map(({ object }) => object).filter(isSecret));
  redactor.addSecrets(() => patches.filter(({ target }) => isSecret(target)).flatMap(secretsIn));
}

async function planLiving(
  reconciler: ReconcilerContext,
  state: ObjectState,
  planned: Planned,
  given: Given,
): Promise<void> {
  const endSpan = state.span?.call();
  const { end, queries, privateKeys } = (planned.call = await callReconciler(reconciler, state, planned, given));
  endSpan?.(end.type);
  if (end.type === "cancelled") throw new Cancelled();
  if (end.type === "failed")
    return void Object.assign(planned, { result: "failed", failure: end.kind, message: end.message });
  if (end.type === "waiting") {
    const { reason, message, signIn } = end.on;
    const problem = reason && waiting(signIn ? "SignInFailed" : reason, message);
    return void Object.assign(planned, { result: "waiting", message, problem });
  }
  const plan = parsePlan(end.text);
  learnSecrets(planned.redactor, plan);
  if (plan.status && reconciler.definition.singleton)
    throw new PluginError("plan", "a singleton has no status to write; report in an Event, a gauge or a child");

  // An endpoint may well say a Pod's name, which would then be masked in the label that tells Pods apart.
  if (planned.call.sensitive && (plan.metrics ?? plan.events))
    planned.redactor.addNames(() => queries.entries.map(({ namespace, name }) => ({ namespace, name })));
  reconciler.plugin.endpoints.checkAddressesKept(plan, planned.self.ref);
  if (plan.requests) checkRequests(plan.requests, reconciler.plugin.endpoints, planned.redactor);
  const sources = { read: (ref: ObjectRef) => queries.shown(ref), random: given.random(), privateKeys };
  const memory = { dependencies: state.dependencies, applied: state.applied! };
  const snapshot = await resolve(reconciler, planned, memory, plan, sources);
  const { children, others } = snapshot;
  if (others.length > 0 || !snapshot.seesAllChildren || snapshot.state !== "living") {
    const all = [...others, ...children.filter((it) => "owner" in it)];
    if (await noteUnseenOrphaning(reconciler, planned, state, all)) throw new StaleObject();
  }
  planned.set = diff(snapshot);
  if (queries.failedReads.length > 0) planned.set.failedReads = queries.failedReads;
  planned.set.readsOutcomes = queries.hasReadOutcomes;
  planned.plan = plan;
  planned.requeueAfter = plan.requeueAfter;
}

async function planGone(reconciler: ReconcilerContext, state: ObjectState, planned: Planned): Promise<void> {
  const { set, alive, unasked } = await resolveGone(reconciler, planned, state);
  const { finalizer, definition } = reconciler;
  planned.mayHaveDeparted = unasked && hasSelectors(definition.for);
  if (!alive) return void (planned.set = set);
  if (!alive.terminating) reconciler.forgetEnd(alive, state);
  const releasesAll = alive.terminating && planned.ownerOn(planned.self.ref.cluster).orphans;
  planned.set = {
    ...set,
    changes: set.changes.filter(({ step }) => releasesAll || step === "orphan"),
    undecided: true,
  };
  // The read has put it back in the cache, and so enqueued it.
  if (matchesSelectors(definition.for, alive.object)) return;
  planned.departed = alive;
  if (finalizer) planned.set.changes.push(...finalizerRemoval({ ...planned.self, ...finalizer, live: alive }).changes);
  const isHeld = reconciler.plugin.holds.concerns(reconciler.ownerKey(state.key));
  if (set.changes.length > 0 || isHeld)
    planned.requeueAfter = alive.terminating ? TERMINATING_POLL_SECONDS : POLL_SECONDS;
}

/** Never rejects. The caller must end the call on `state.dependencies`. */
export async function planObject(reconciler: ReconcilerContext, state: ObjectState, given: Given): Promise<Planned> {
  const { self, ownerOn } = reconciler.reconciled(state);
  const planned: Planned = { self, ownerOn, result: self.live ? "applied" : "gone", redactor: new Redactor() };
  planned.redactor.addNames(() => [self.ref]);
  try {
    if (self.live) await planLiving(reconciler, state, planned, given);
    else if (self.resource) await planGone(reconciler, state, planned);
  } catch (error) {
    if (!(error instanceof PluginError)) return { ...planned, thrown: error };
    return { ...planned, result: "failed", failure: error.kind, message: error.message };
  }
  return planned;
}
