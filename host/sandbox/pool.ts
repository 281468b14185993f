// Shares the workers fairly between plugins. piscina never has more tasks than threads, so all waiting is here.
import { availableParallelism } from "node:os";
import { type Logger, silentLogger } from "../base/log.js";
import { Job, notStarted } from "./job.js";
import { PluginQueue } from "./plugin-queue.js";
import { compileProgram } from "./program.js";
import type { Call, CallLimits, CallResult, Guest, Sandbox } from "./sandbox.js";
import { Workers } from "./workers.js";

// With one thread, a plugin that spins would stop all others.
const MIN_THREADS = 2;
// One main thread cannot keep more than this busy.
const MAX_DEFAULT_THREADS = 4;

// Enough to outweigh a plugin's own slow reconciles, and yet a flood of urgent calls cannot shut others out for good.
const URGENT_HEAD_START_MS = 2_500;

const rankOf = ({ usedMs, goesFirst }: PluginQueue): number => usedMs - (goesFirst ? URGENT_HEAD_START_MS : 0);

class Pool implements Sandbox {
  private readonly workers: Workers;
  private readonly loaded = new Set<PluginQueue>();
  private readonly waiting = new Set<PluginQueue>();
  private running = 0;
  private runningSlow = 0;
  /** The `usedMs` of the plugin served last. An idle plugin resumes from here, so idling earns no priority. */
  private floorMs = 0;
  private dispatchDue = false;
  private closed = false;

  constructor(
    private readonly threads: number,
    log: Logger,
  ) {
    this.workers = new Workers(threads, log);
  }

  async load(bytes: Uint8Array, limits: CallLimits): Promise<Guest> {
    return this.guestOf(new PluginQueue(await compileProgram(bytes, limits)));
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const queue of this.loaded) this.unload(queue);
    await this.workers.close();
  }

  /** The queue is dropped on unload, since callers may keep the guest. */
  private guestOf(queue: PluginQueue | undefined): Guest {
    if (queue && !this.closed) this.loaded.add(queue);
    return {
      call: (call) => this.submit(queue, call),
      clone: () => this.guestOf(queue && new PluginQueue(queue.program)),
      unload: () => {
        if (queue) this.unload(queue);
        queue = undefined;
      },
    };
  }

  private unload(queue: PluginQueue): void {
    this.loaded.delete(queue);
    this.waiting.delete(queue);
    for (const job of queue.takeAll()) job.stop();
    this.dispatchSoon();
  }

  private submit(queue: PluginQueue | undefined, call: Call): Promise<CallResult> {
    return new Promise((settle) => {
      if (!queue || !this.loaded.has(queue)) return settle(notStarted());
      queue.usedMs = Math.max(queue.usedMs, this.floorMs);
      queue.add(new Job(queue.program, call, settle, queue.speculativeReads));
      this.waiting.add(queue);
      this.dispatchSoon();
    });
  }

  /** Calls that are submitted in one iteration of the event loop go in one batch. */
  private dispatchSoon(): void {
    if (this.dispatchDue) return;
    this.dispatchDue = true;
    setImmediate(() => {
      this.dispatchDue = false;
      this.dispatch();
    });
  }

  private dispatch(): void {
    for (let queue = this.next(); queue; queue = this.next()) void this.serve(queue);
  }

  private next(): PluginQueue | undefined {
    if (this.running >= this.threads) return undefined;
    // Neither one plugin, nor all the slow ones together, may hold every worker.
    const maxWorkers = this.threads - 1;
    let best: PluginQueue | undefined;
    for (const queue of this.waiting) {
      queue.dropAbandoned();
      if (!queue.isUrgent) {
        if (!queue.wantsWorker || queue.running >= (queue.spinning ? 1 : maxWorkers)) continue;
        if (queue.likelySlow && this.runningSlow >= maxWorkers) continue;
      }
      if (!best || rankOf(queue) < rankOf(best)) best = queue;
    }
    return best;
  }

  private async serve(queue: PluginQueue): Promise<void> {
    const slow = queue.likelySlow ? 1 : 0;
    const started = queue.startBatch();
    const { jobs, batch } = started;
    if (queue.waiting === 0) this.waiting.delete(queue);
    if (!slow && !jobs[0]!.call.urgent) this.floorMs = Math.max(this.floorMs, queue.usedMs);
    this.running++;
    this.runningSlow += slow;
    const start = performance.now();
    await this.workers
      .run(batch, (call, progress) => jobs[call]!.answer(progress, batch.speculative))
      .then(
        (attempts) => queue.finishBatch(started, attempts),
        (error: unknown) => {
          if (this.closed) for (const job of jobs) job.stop();
          else queue.failBatch(started, error, performance.now() - start);
        },
      );
    this.running--;
    this.runningSlow -= slow;
    if (!this.loaded.has(queue)) this.unload(queue);
    else if (queue.waiting > 0) this.waiting.add(queue);
    this.dispatch();
  }
}

export function createPool({ threads, log = silentLogger }: { threads?: number; log?: Logger } = {}): Sandbox {
  // One more than the cores, so that a busy plugin can use them all and still leave a worker free.
  const byDefault = Math.min(availableParallelism() + 1, MAX_DEFAULT_THREADS);
  return new Pool(Math.max(threads ?? byDefault, MIN_THREADS), log);
}
