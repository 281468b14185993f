import type { Attempt, Batch } from "./batch.js";
import type { Job } from "./job.js";
import type { Program } from "./program.js";
import { SpeculativeReads } from "./speculative-reads.js";

const BATCH_CALLS = 64;
const BATCH_BYTES = 4 * 1024 * 1024;
/** About how long a batch holds its worker, and so how long another plugin may wait for it. */
const BATCH_MS = 5;
/** A call that is still running by then is cut off and run again alone, so that the rest of its batch need not wait. */
const BATCH_DEADLINE_MS = 50;
/** A plugin gets another worker only for at least this much waiting work, which is about what one takes to start. */
const BACKLOG_MS = 100;
/** A slow call gives way to its plugin's other calls for at most this long. */
const SLOW_CALL_MAX_WAIT_MS = 1_000;

/** Its next attempt runs alone, and asks for its replies again one by one, so that they are never all copied at once. */
const isLarge = (job: Job): boolean => job.bytes > BATCH_BYTES;

export interface RunningBatch {
  jobs: Job[];
  batch: Batch;
  /** One call, with its whole time limit. */
  alone: boolean;
}

/** One plugin's waiting calls, and the worker time that it has used. */
export class PluginQueue {
  readonly speculativeReads = new SpeculativeReads();
  /** Worker time used, on a scale common to all plugins. The least goes first. */
  usedMs = 0;
  running = 0;
  /** A call has used up its time limit, and none has finished since. */
  spinning = false;
  private urgent: Job[] = [];
  private quick: Job[] = [];
  private slow: Job[] = [];
  private slowWaitingSince = 0;
  private runningAlone = 0;
  private overran = false;
  private urgentOverran = false;
  private typicalCallMs = 0.1;

  constructor(readonly program: Program) {}

  get waiting(): number {
    return this.urgent.length + this.quick.length + this.slow.length;
  }

  /** Its next batch is urgent, and is cut off if it is not short, so it may have any worker that is free. */
  get isUrgent(): boolean {
    return this.urgent.length > 0;
  }

  /** Its urgent calls have been short, so they may also go ahead of other plugins. */
  get goesFirst(): boolean {
    return this.isUrgent && !this.urgentOverran;
  }

  /** Its next batch is likely to hold a worker for a long time. */
  get likelySlow(): boolean {
    return !this.isUrgent && (this.overran || this.slowIsNext());
  }

  get wantsWorker(): boolean {
    if (this.running === this.runningAlone || this.slow.length > 0) return this.waiting > 0;
    return this.quick.length * this.typicalCallMs >= BACKLOG_MS;
  }

  add(job: Job): void {
    (job.call.urgent ? this.urgent : this.quick).push(job);
  }

  takeAll(): Job[] {
    return [...this.urgent.splice(0), ...this.quick.splice(0), ...this.slow.splice(0)];
  }

  dropAbandoned(): void {
    const isWanted = (job: Job): boolean => !job.call.abandoned?.() || (job.stop(), false);
    if (this.urgent[0]?.call.abandoned?.()) this.urgent = this.urgent.filter(isWanted);
    if (this.slow[0]?.call.urgent) this.slow = this.slow.filter(isWanted);
  }

  startBatch(): RunningBatch {
    const alone = this.slowIsNext();
    const from = alone ? this.slow : this.urgent.length > 0 ? this.urgent : this.quick;
    const jobs = from.splice(0, alone ? 1 : this.batchSize(from));
    this.running++;
    if (alone) this.runningAlone++;
    const batch = {
      executable: this.program.executable,
      calls: jobs.map((job) => ({ request: job.call.request, known: isLarge(job) ? [] : job.known })),
      speculative: alone ? [] : this.speculativeReads.forNextBatch(),
      startWithinMs: BATCH_MS,
      deadlineMs: alone ? jobs[0]!.fullDeadlineMs : BATCH_DEADLINE_MS,
    };
    return { jobs, batch, alone };
  }

  /** Settles the batch's finished calls, and queues the others again. */
  finishBatch(started: RunningBatch, attempts: Attempt[]): void {
    this.release(started);
    const again: Job[] = [];
    for (const [index, job] of started.jobs.entries()) {
      const attempt = attempts[index];
      if (attempt) {
        this.usedMs += attempt.runMs;
        this.typicalCallMs += (Math.min(attempt.runMs, BATCH_MS) - this.typicalCallMs) / 8;
        this.overran = attempt.runMs >= (attempt.result ? BATCH_DEADLINE_MS : BATCH_DEADLINE_MS / 2);
        if (job.call.urgent) this.urgentOverran = this.overran;
        this.spinning = !attempt.result && (this.spinning || attempt.runMs >= this.program.limits.timeMs);
        if (job.conclude(attempt, started.batch.speculative)) continue;
      }
      // A call that was cut off while it waited for a read is not slow, and now has that reply.
      if (isLarge(job) || (attempt && !attempt.result && (this.overran || started.alone))) this.addSlow(job);
      else again.push(job);
    }
    if (started.jobs[0]!.call.urgent) this.urgent = again.concat(this.urgent);
    else this.quick = again.concat(this.quick);
  }

  /** The worker was lost. Each call is run alone, to find out which one caused that. */
  failBatch(started: RunningBatch, error: unknown, elapsedMs: number): void {
    this.release(started);
    this.usedMs += elapsedMs;
    this.overran = true;
    for (const job of started.jobs) {
      if (started.alone) job.lose(error, elapsedMs);
      else this.addSlow(job);
    }
  }

  private batchSize(jobs: Job[]): number {
    const most = Math.min(Math.ceil(BATCH_MS / this.typicalCallMs), BATCH_CALLS, jobs.length);
    let size = 0;
    for (let bytes = 0; size < most && bytes < BATCH_BYTES; size++) bytes += jobs[size]!.bytes;
    return size;
  }

  private release({ alone }: RunningBatch): void {
    this.running--;
    if (!alone) return;
    this.runningAlone--;
    this.slowWaitingSince = performance.now();
  }

  private addSlow(job: Job): void {
    if (this.slow[job.call.urgent ? "unshift" : "push"](job) === 1) this.slowWaitingSince = performance.now();
  }

  private slowIsNext(): boolean {
    if (this.slow.length === 0 || this.isUrgent) return false;
    if (this.slow[0]!.call.urgent) return true;
    return this.waiting === this.slow.length || performance.now() - this.slowWaitingSince > SLOW_CALL_MAX_WAIT_MS;
  }
}
