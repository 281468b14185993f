// Sends a change set. It decides nothing: `decide` says what to write, and the gate whether a delete may go.
import { groupBy, inRanks } from "../../base/collections.js";
import { allDone } from "../../base/promises.js";
import type { CachedObject } from "../cache/cached-object.js";
import type {
  ChangeSet,
  Decision,
  Intent,
  PatchIntent,
  Progress,
  Rejected,
  Result,
  Write,
} from "../diff/change-set.js";
import { isContainer } from "../diff/containers.js";
import { decide, LAST_PRUNES, PHASES } from "../diff/diff.js";
import { normalize } from "../diff/fields/normalize.js";
import { isThroughSubresource } from "../diff/patches.js";
import { whyNotRecreate } from "../diff/removal.js";
import { assumedProgress, type DeleteGate, isRemoval } from "../gate/gate.js";
import { isCleanedUp } from "../gate/cleanup.js";
import type { PlannedRequest } from "../model/abi.js";
import { isWriteError, type WriteError, writeError } from "../model/errors.js";
import type { Writer } from "./writer.js";

// Stale views and preparatory writes each take one.
const MOST_ATTEMPTS = 8;

export interface Executor {
  writer: Writer;
  gate: DeleteGate;
  /** Runs before each write, and may refuse it. */
  check?(intent: Intent, live: CachedObject | undefined, write: Write): Promise<WriteError | undefined> | undefined;
  /** Reads a subresource again, for a patch whose target an earlier change has written to. */
  review?(intent: PatchIntent, live: CachedObject): Promise<PatchIntent | Rejected>;
  /** Starts the requests to outside services that are due, and says whether any has yet to succeed. */
  sendRequests?(requests: PlannedRequest[]): Promise<boolean> | boolean;
}

/** One object, as the changes so far have left it. */
interface Attempt extends Omit<Result, "change"> {
  /** Someone else has changed it since the snapshot. */
  movedOn?: boolean;
}

const isStale = ({ error }: Result): boolean => error?.cause === "stale";

/** Gives a result for each change that had its turn, in the set's order. */
export async function execute(set: ChangeSet, executor: Executor): Promise<Result[]> {
  const progress = assumedProgress(set);
  const { results } = progress;
  const written = new Map<string, Attempt>();

  const run = (result: Result): Promise<unknown> | [] => {
    const { intent, write, refusal } = result.change;
    const earlier = intent && written.get(intent.identity);
    if (!intent || (!earlier && !write && refusal?.cause !== "immutable")) return [];
    const attempt = earlier
      ? afterEarlier(intent, earlier, executor, progress)
      : send(intent, result, write ?? refusal, executor, progress);
    return attempt.then(({ live, error, sent, movedOn }) => {
      Object.assign(result, { live, error, sent });
      written.set(intent.identity, { live, movedOn });
    });
  };
  const runLane = async (lane: Result[]): Promise<void> => {
    for (const tier of inRanks(lane, ({ change }) => change.tier)) await allDone(tier.flatMap(run));
  };
  const before = (phase: number): Result[] => results.filter(({ change }) => change.phase < phase);

  for (let phase = 0; phase <= PHASES.removeFinalizer; phase++) {
    // Nothing is written for an object without its finalizer, and nothing is lost to a plan that is out of date.
    if (phase === PHASES.child && results[0]?.change.step === "addFinalizer" && results[0].error) return before(phase);
    if (phase === PHASES.delete && results.some(isStale)) return before(phase);
    if (phase === PHASES.delete && executor.sendRequests)
      progress.requestsPending = await executor.sendRequests(set.requests);
    const due = results.filter(({ change }) => change.phase === phase);
    if (due.length > 0 && phase >= LAST_PRUNES && !isCleanedUp(progress, phase)) return before(phase);
    if (written.size === 0 && due.every(({ change }) => !change.write && !change.refusal)) continue;
    await allDone([...groupBy(due, ({ change }) => change.lane).values()].map(runLane));
  }
  return results;
}

/** An earlier change has written to the same object, so this one is decided again. */
async function afterEarlier(
  intent: Intent,
  { live, movedOn }: Attempt,
  executor: Executor,
  progress: Progress,
): Promise<Attempt> {
  const isIndirect = intent.step === "patch" && live && !movedOn && isThroughSubresource(intent.patch);
  const current = isIndirect ? await executor.review!(intent, live) : intent;
  if ("error" in current) return { live, error: current.error };
  return send(current, { live, movedOn }, decide(current, live, movedOn), executor, progress);
}

async function send(
  intent: Intent,
  from: Attempt,
  first: Decision,
  executor: Executor,
  progress: Progress,
): Promise<Attempt> {
  let attempt = await converge(intent, from, first, executor, progress);
  const { cause, reason } = attempt.error ?? {};
  const isKeptBack =
    cause === "heldForOthers" || (reason === "Kept" && intent.step === "delete" && isContainer(intent.ref));
  if (isKeptBack && (intent.step === "prune" || intent.step === "delete") && intent.owner.state === "terminating") {
    // No finalizer waits for what the gate keeps back, so the garbage collector must not be left to delete it.
    const spared = { ...intent, live: intent.live!, step: "orphan" as const, inDoubt: attempt.error!.message };
    const { error, ...after } = await converge(spared, attempt, decide(spared, attempt.live), executor, progress);
    return { ...after, error: error ?? attempt.error };
  }
  if (intent.step !== "child" || intent.owner.state !== "living") return attempt;
  const again = (): Promise<Attempt> => converge(intent, attempt, decide(intent, attempt.live), executor, progress);

  const { live, error } = attempt;
  if (live && error?.cause === "immutable" && intent.child.recreate) {
    const kept = whyNotRecreate(intent, live, intent.child);
    // After the semicolon comes the advice to use `recreate`.
    if (kept) return { ...attempt, error: writeError("Invalid", `${error.message.split(";")[0]}, and ${kept}`) };
    const removal = { ...intent, live, step: "recreate" as const };
    const decision = (await executor.writer.tryCreate(intent, normalize(intent.child.object))) ?? decide(removal, live);
    attempt = await converge(removal, attempt, decision, executor, progress);
    if (!attempt.error) attempt = await again();
  }
  // A create leaves no proof where the API keeps no managedFields, or admission was slow. A second write names the UID.
  const lacksProof = attempt.live && !attempt.error && !attempt.live.ownedBy(intent.owner.id) && !intent.child.keep;
  return lacksProof ? again() : attempt;
}

/** Writes until the object is as it should be. Where the server shows that `live` was stale, it decides again. */
async function converge(
  intent: Intent,
  from: Attempt,
  write: Decision,
  executor: Executor,
  progress: Progress,
): Promise<Attempt> {
  const { writer, gate, check } = executor;
  let { live, movedOn, sent } = from;
  for (let attempt = 1; write && !isWriteError(write); attempt++) {
    const admitted = isRemoval(intent, write) ? await gate.admit(intent, live!, write, progress) : undefined;
    if (isWriteError(admitted)) return { live, movedOn, sent, error: admitted };
    const error = await check?.(intent, live, write);
    if (error) return { live, movedOn, sent, error };
    const reply = await writer.send(intent, live, write, { request: admitted, mayRetry: attempt < MOST_ATTEMPTS });
    [live, sent] = [reply.live, true];
    movedOn ||= reply.wasStale;
    if (reply.error || !(reply.wasStale || write.preparatory)) return { live, movedOn, sent, error: reply.error };
    write =
      attempt < MOST_ATTEMPTS
        ? decide(intent, live, movedOn)
        : writeError("Conflict", "something keeps undoing the host's marks on it");
  }
  return { live, movedOn, sent, error: write };
}
