// Runs several calls of one module under one deadline, on whichever thread it is given.
import { withDeadline } from "./deadline.js";
import { loadLibrary } from "./host-functions.js";
import { dropGrownMemory, type Executable, runInstance, type RunResult } from "./instance.js";
import type { GuestLog } from "./sandbox.js";

// The main thread checks a call's speculative reads without yielding, so their number is limited.
const SPECULATIVE_READS_PER_CALL = 32;

export interface Read {
  query: string;
  reply: string;
}

export interface Batch {
  executable: Executable;
  /** `known` holds the reads that earlier attempts at the call have had answered. */
  calls: { request: string; known: Read[] }[];
  /** Replies to use without asking. The main thread checks them before it accepts a result. */
  speculative: Read[];
  /** Calls after the first start only within this time. */
  startWithinMs: number;
  deadlineMs: number;
}

/** The reads that the main thread may not have seen yet, each with its position among the call's reads. */
export interface Progress {
  speculated: [position: number, index: number][];
  asking?: [position: number, query: string];
}

export interface Attempt extends Progress {
  /** Absent if the deadline cut it off. */
  result?: RunResult;
  logs: GuestLog[];
  /** Time in the module, without waits for the main thread. */
  runMs: number;
  waitedMs: number;
}

export type Ask = (call: number, progress: Progress) => Uint8Array | undefined;

/** Gives an attempt for each call that began, in order. Rejects if a library cannot be loaded. */
export async function runBatch(batch: Batch, ask: Ask): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  const speculativeBytes: Uint8Array[] = [];
  const batchStart = performance.now();
  let callStart = batchStart;
  let waitStart: number | undefined;

  function endWait(attempt: Attempt): void {
    if (waitStart !== undefined) attempt.waitedMs += performance.now() - waitStart;
    waitStart = undefined;
  }

  function read(attempt: Attempt, known: Read[], position: number, query: string): Uint8Array | undefined {
    const answered = known[position];
    if (answered?.query === query) return Buffer.from(answered.reply);
    const maySpeculate = !answered && attempt.speculated.length < SPECULATIVE_READS_PER_CALL;
    const index = maySpeculate ? batch.speculative.findIndex((candidate) => candidate.query === query) : -1;
    if (index >= 0) {
      attempt.speculated.push([position, index]);
      return (speculativeBytes[index] ??= Buffer.from(batch.speculative[index]!.reply));
    }
    attempt.asking = [position, query];
    waitStart = performance.now();
    const reply = ask(attempts.length - 1, { speculated: attempt.speculated, asking: attempt.asking });
    endWait(attempt);
    attempt.asking = undefined;
    return reply;
  }

  withDeadline(batch.deadlineMs, () => {
    for (const { request, known } of batch.calls) {
      const attempt: Attempt = { speculated: [], logs: [], runMs: 0, waitedMs: 0 };
      attempts.push(attempt);
      let position = 0;
      const host = { logs: attempt.logs, read: (query: string) => read(attempt, known, position++, query) };
      const result = runInstance(batch.executable, request, host);
      const now = performance.now();
      attempt.runMs = now - callStart - attempt.waitedMs;
      attempt.result = result;
      callStart = now;
      if (now - batchStart > batch.startWithinMs || libraryNeeded(attempt)) return;
    }
  });

  dropGrownMemory(batch.executable);
  const last = attempts.at(-1);
  if (last && !last.result) {
    endWait(last);
    last.runMs = performance.now() - callStart - last.waitedMs;
  }
  const library = libraryNeeded(last);
  if (library) await loadLibrary(library);
  return attempts;
}

function libraryNeeded(attempt: Attempt | undefined): string | undefined {
  return attempt?.result?.end === "stopped" ? attempt.result.needs : undefined;
}
