// The half of a reconcile that writes: from a change set, through the gate and the executor, to its outcomes.
import type { PluginContext } from "../context/plugin-context.js";
import type { ReconcilerContext } from "../context/reconciler-context.js";
import type { ChangeSet, Result } from "../diff/change-set.js";
import { retention } from "../diff/child.js";
import { isContainer } from "../diff/containers.js";
import { changeOf, diff } from "../diff/diff.js";
import { SentRequests } from "../endpoints/requests.js";
import { checksFor } from "../execute/checks.js";
import { execute, type Executor } from "../execute/execute.js";
import { withUnwatchedSpared } from "../execute/unwatched.js";
import type { Writer } from "../execute/writer.js";
import type { DeleteGate, Gate } from "../gate/gate.js";
import type { Asker } from "../gate/owner-record.js";
import { signsOfRestore } from "../gate/restore-signs.js";
import type { Plan, RequestOutcome } from "../model/abi.js";
import { isWildcard } from "../model/scopes.js";
import type { Listed } from "../read/query-handler.js";
import { withView } from "../resolve/patches.js";
import { snapshotWithoutPlan } from "../resolve/snapshot.js";
import { Targets } from "../resolve/targets.js";
import { finalizerUse } from "../state/inventory-format.js";
import type { ObjectState } from "../state/object-state.js";
import { compareWithPrevious, isOvertaken } from "./comparison.js";
import { askerFor, closeGate, gateFor, noteCreated } from "./gating.js";
import { finish, type Finished, updateOutcomes } from "./outcomes.js";
import { type Planned, planObject } from "./plan-object.js";
import type { Races, Verdict } from "./races.js";

/** All of an executor that a dry run has too. */
export function executorFor(
  { plugin, cluster }: ReconcilerContext,
  { set, self }: Planned,
  writer: Writer,
  gate: DeleteGate,
): Executor {
  return {
    writer,
    gate,
    check: checksFor(set!, writer, self, cluster),
    review: (intent, live) => withView(plugin, intent, live),
  };
}

/**
 * A later host must be able to release the finalizer, and to list the kinds of children under a wildcard. So these are
 * in the inventory first, and a change whose entry cannot be stored is refused.
 */
async function withUsesRecorded(
  set: ChangeSet,
  { plugin, definition }: ReconcilerContext,
  { self }: Planned,
  beforeSend: () => void,
): Promise<ChangeSet> {
  const { inventory, informers } = plugin;
  const use = finalizerUse(definition);
  const unlisted = use && (await inventory.addFinalizer(use, plugin.definition.serviceAccount, beforeSend));
  if (unlisted) return { ...set, changes: [changeOf("addFinalizer", { ref: self.ref, error: unlisted })] };

  const changes = [...set.changes];
  for (const [index, { intent, ref, lane, tier }] of changes.entries()) {
    if (intent?.step !== "child" || intent.child.keep || !intent.scopes.some(isWildcard)) continue;
    const kind = { cluster: ref.cluster, apiVersion: ref.apiVersion, kind: ref.kind };
    const error = await inventory.addKind(kind, beforeSend);
    if (error) changes[index] = changeOf("child", { ref, error }, lane, tier);
    else informers.watchChildren([kind]);
  }
  return { ...set, changes };
}

function gaveUp({ errors, events, requests, prune }: Plan): boolean {
  return Boolean(errors?.length || (!requests?.length && !prune && events?.some(({ type }) => type === "Warning")));
}

async function sendRequests(
  reconciler: ReconcilerContext,
  state: ObjectState,
  { set, self, call, plan }: Planned,
  { writer: { options }, now, gate }: { writer: Writer; now: number; gate: Gate },
): Promise<boolean> {
  const { endpoints, clock, requestRecord, definition } = reconciler.plugin;
  const { depth, beforeSend, span } = options;
  const applied = state.applied!;
  if (!requestRecord) return false;
  applied.requests ??= new SentRequests(
    endpoints,
    clock,
    requestRecord.of(reconciler.recordKey(state.key), applied.uid),
  );
  const sent = applied.requests;
  await sent.send(set!.requests, {
    call: { guest: definition.guest, request: call!.request, reads: call!.queries.reads, now },
    cleanup: self.live!.terminating,
    gaveUp: gaveUp(plan!),
    beforeSend,
    hold: (request, wasSent) => (request.method === "DELETE" ? gate.admitRequest(request, wasSent) : undefined),
    reader: state,
    span,
    depth,
    ended(urgent) {
      if (applied.outcomes) applied.outcomes = { ...applied.outcomes, requests: sent.outcomes };
      state.enqueue({ type: "outcomes", depth: depth + 1, urgent });
    },
  });
  return !sent.allSucceeded;
}

/** `told` has the outcomes that the call was given. `again`: another call follows, with other outcomes. */
function finishRequests(sent: SentRequests, finished: Finished, told: RequestOutcome[], again: boolean): void {
  const { results, stale, plan } = finished;
  // What the plugin has made of a response, such as an id in the status, must not be lost with it.
  const isUnstored = ({ change, error }: Result): boolean =>
    !!error && error.cause !== "waits" && (change.step === "status" || error.reason === "Unavailable");
  if (!stale && !results.some(isUnstored)) sent.confirm(told, !again && !gaveUp(plan!));
  finished.errors.push(...sent.errors);
  const { requeueAfter } = sent;
  if (requeueAfter) finished.requeueAfter = Math.min(requeueAfter, finished.requeueAfter ?? Infinity);
}

/** Subscribes the object to whatever would let a refused change through. */
function trackObstacles(
  plugin: PluginContext,
  { dependencies }: ObjectState,
  { self, set }: Planned,
  results: Result[],
): void {
  for (const { change, error } of results) {
    if (!error) continue;
    const { intent, ref } = change;
    const inTheWay = error.reason === "NotOwned" || error.reason === "Conflict";
    if (inTheWay && (intent?.step === "child" || intent?.step === "patch"))
      new Targets(plugin, self.ref, dependencies).track(intent);
    const account =
      error.cause === "rbac" ? plugin.accountOn(ref.cluster) : error.reason === "Escalation" && set!.executor;
    if (account) plugin.cluster(ref.cluster).reviews.trackRbacChanges(account, dependencies);
  }
}

async function carryOut(
  reconciler: ReconcilerContext,
  state: ObjectState,
  planned: Planned,
  { writer, now, told, asker }: { writer: Writer; now: number; told: RequestOutcome[]; asker: Asker },
): Promise<Finished> {
  const { plugin, finalizer } = reconciler;
  let set = planned.set!;
  for (const { ref, doubt } of set.doubts) plugin.noteOrphan(ref, doubt);
  if (
    planned.result === "applied" &&
    set.state === "living" &&
    (finalizer || plugin.definition.owns.some(isWildcard))
  ) {
    set = await withUsesRecorded(set, reconciler, planned, writer.options.beforeSend);
    state.mayHaveFinalizer ||= finalizer !== undefined;
  }

  if ([set.changes, set.cascade].some((changes) => changes?.some(({ ref, write }) => write && isContainer(ref))))
    set = await withUnwatchedSpared(set, (cluster) => plugin.cluster(cluster).api);
  const gate = gateFor(reconciler, state, planned, set, asker);
  const unstored = await gate.open();
  const executor = executorFor(reconciler, planned, writer, gate);
  if (unstored) executor.check = async () => unstored;
  if (planned.plan) executor.sendRequests = () => sendRequests(reconciler, state, planned, { writer, now, gate });
  const results = await execute(set, executor);

  state.applied?.remember(results);
  trackObstacles(plugin, state, planned, results);
  state.departedUid = planned.departed?.uid;
  if (planned.departed) state.mayHaveFinalizer = results.some(({ error }) => error);
  const containerWaits = results.some(
    ({ change, error }) => error && change.step === "prune" && isContainer(change.ref),
  );
  for (const { change, live, sent, error } of results) {
    // The watch's word of a delete is only an echo, but a child may be listed too, or a container be waiting.
    const deleted = change.intent?.step === "delete" && sent && !error ? change.intent : undefined;
    if (deleted && (containerWaits || deleted.live!.ownedBy(deleted.owner.id)))
      state.enqueue({ type: "child", object: change.ref, change: "deleted", depth: writer.options.depth + 1 });
    if (change.intent?.step !== "child") continue;
    const mark = live?.ownedBy(change.intent.owner.id);
    const { child } = change.intent;
    if (mark) plugin.inventory.notes.complete(live!, mark, { kind: reconciler.kind, retain: retention(child) });
  }
  const finished = finish(plugin, planned, results);
  const hasLetGo =
    finished.conclusive && planned.plan?.children && !results.some((it) => it.change.step === "prune" && it.error);
  if (hasLetGo && set.state === "living" && planned.ownerOn(planned.self.ref.cluster).orphanedBy)
    reconciler.forgetOrphaning(state, planned.self.identity);
  const { applied } = state;
  const again = planned.plan && applied && updateOutcomes(applied, finished);
  if (again) state.enqueue({ type: "outcomes", depth: writer.options.depth + 1 });
  closeGate(gate, state, finished);
  noteCreated(plugin, asker, results);
  if (planned.plan && applied?.requests) finishRequests(applied.requests, finished, told, Boolean(again));
  return finished;
}

const UNCOMPARED = { message: "it is yet to be compared with the previous version", requeueAfter: 2 };
const OVERTAKEN = { message: "another shard has started a new version", requeueAfter: 5 };

function dropped({ self, ownerOn, redactor, call }: Planned, why: Partial<Planned>): Planned {
  return { self, ownerOn, redactor, call, result: "waiting", ...why };
}

function lostRace({ result: { query } }: Listed): Pick<Planned, "message" | "lostOn"> {
  const message = `another of the plugin's plans changed its list of ${query.kind}, so it is called again in its turn`;
  return { message, lostOn: query };
}

/** Never rejects. */
export async function reconcile(
  reconciler: ReconcilerContext,
  state: ObjectState,
  { now, writer, races }: { now: number; writer: Writer; races: Races },
): Promise<Finished> {
  const { plugin } = reconciler;
  const told = state.applied?.outcomes?.requests ?? [];
  const since = races.ended;
  const planned = await planObject(reconciler, state, { now, random: () => plugin.engine.random });
  if (planned.result === "gone" && !planned.departed && planned.set)
    void plugin.requestRecord?.remove(reconciler.recordKey(state.key));
  if (!planned.set && planned.self.live && (planned.result === "failed" || planned.problem)) {
    // What keeps a child from being lost cannot wait for the plugin to be mended, and nor can what the gate must note.
    const set = diff(snapshotWithoutPlan(planned, plugin, state.applied));
    const concernsGate = plugin.holds.concerns(reconciler.ownerKey(state.key)) || signsOfRestore(set).length > 0;
    if (concernsGate || set.changes.some(({ write }) => write)) planned.set = set;
  }
  if (!planned.set) return finish(plugin, planned, []);
  let finished: Finished | undefined;
  let verdict: Verdict | undefined;
  try {
    let asker = askerFor(reconciler, state, planned);
    if (plugin.engine.sharded && planned.plan && (await isOvertaken(plugin, asker, planned)))
      return finish(plugin, dropped(planned, OVERTAKEN), []);
    if (plugin.previous && planned.plan) {
      const agreement = await compareWithPrevious(plugin, state, asker, planned);
      if (agreement === "tryAgain") return finish(plugin, dropped(planned, UNCOMPARED), []);
      asker = { ...asker, isAgreed: agreement === "agreed" };
    }
    const lists = planned.call?.queries.lists ?? [];
    verdict = await races.admit(planned.set, lists, since);
    if (plugin.engine.sharded && !reconciler.definition.serial) races.warnUnderShards(state.key, planned.set, lists);
    if (verdict.lostOn) return finish(plugin, dropped(planned, lostRace(verdict.lostOn)), []);
    return (finished = await carryOut(reconciler, state, planned, { writer, now, told, asker }));
  } catch (thrown) {
    // Any of its writes may have landed.
    state.applied?.forgetVersions();
    return finish(plugin, { ...planned, thrown }, []);
  } finally {
    if (!verdict?.lostOn) verdict?.end(finished?.results ?? []);
  }
}
