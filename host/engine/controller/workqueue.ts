import { type Backoff, backoffMs } from "../../base/backoff.js";
import type { Cancel, Clock } from "../../base/clock.js";
import type { QueueReport } from "../model/observer.js";
import { PRIORITIES, type Priority, PriorityQueue } from "./priority-queue.js";

export const RETRY_BACKOFF: Backoff = { firstMs: 250, longestMs: 5 * 60_000 };
/** A run that takes this long is waiting for something, and another may start beside it. */
export const STALLED_MS = 500;
// Each run holds its plan, so the runs beyond the limit have limits too.
const MOST_RUNS = 256;
const MOST_RUNS_WHILE_BLOCKED = 1_024;

interface Entry<T> {
  item: T;
  group: string;
  priority: Priority;
  since: number;
}

interface Run {
  since: number;
  done: Promise<void>;
}

export interface WorkQueueOptions<T> {
  /** Within a priority, groups take turns. */
  groupOf?(item: T): string;
  /** Whether something that many items wait for is not answering. */
  isBlocked?(): boolean;
}

/**
 * Runs each item once at a time. An item that is added while it waits collapses; while it runs, it runs once more.
 *
 * Stalled runs do not keep an edit from starting. While the queue is blocked, they keep nothing but retries from it.
 */
export class WorkQueue<T> {
  private readonly order = new PriorityQueue<Entry<T>>();
  private readonly waiting = new Map<T, Entry<T>>();
  private readonly running = new Map<T, Run>();
  private readonly timers = new Map<T, { due: number; cancel: Cancel }>();
  private limit = 0;
  private retryLimit = Infinity;
  private waitingRetries = 0;
  private runningRetries = 0;
  private runningBeyondLimit = 0;

  private dispatching = false;
  private cancelStallCheck: Cancel | undefined;
  private adds = 0;
  private retries = 0;

  /** It starts paused. `work` must not reject. */
  constructor(
    private readonly clock: Clock,
    private readonly work: (item: T, waitedMs: number) => Promise<void>,
    private readonly options: WorkQueueOptions<T> = {},
  ) {}

  /** How many items may run at once; 0 pauses. */
  set concurrency(limit: number) {
    this.limit = limit;
    this.dispatchSoon();
  }

  /** How many of those may be retries. */
  set retryConcurrency(limit: number) {
    this.retryLimit = limit;
    this.dispatchSoon();
  }

  get busy(): boolean {
    const ready = this.waiting.size - (this.retryLimit > 0 ? 0 : this.waitingRetries);
    return this.running.size > 0 || (this.limit > 0 && ready > 0);
  }

  has(item: T): boolean {
    return this.waiting.has(item) || this.timers.has(item);
  }

  add(item: T, priority: Priority): void {
    const queued = this.waiting.get(item);
    if (queued && PRIORITIES.indexOf(queued.priority) <= PRIORITIES.indexOf(priority)) return;
    if (queued) this.stopWaiting(item);
    else this.adds++;
    const entry = {
      item,
      group: this.options.groupOf?.(item) ?? "",
      priority,
      since: queued?.since ?? this.clock.monotonic(),
    };
    this.waiting.set(item, entry);
    if (priority === "retry") this.waitingRetries++;
    if (!this.running.has(item)) this.order.push(priority, entry.group, entry);
    this.dispatchSoon();
  }

  /** The earliest time wins. Any run of the item before then cancels it, since that run sets its own. */
  addAfter(item: T, delayMs: number, beforeAdding?: () => void, priority: Priority = "background"): void {
    const due = this.clock.monotonic() + delayMs;
    if (due >= (this.timers.get(item)?.due ?? Infinity)) return;
    this.cancelTimer(item);
    const cancel = this.clock.after(delayMs, () => {
      this.timers.delete(item);
      beforeAdding?.();
      this.add(item, priority);
    });
    this.timers.set(item, { due, cancel });
  }

  retry(item: T, failures: number, beforeAdding?: () => void): void {
    this.retries++;
    this.addAfter(item, backoffMs(RETRY_BACKOFF, failures), beforeAdding, "retry");
  }

  /** Resolves when the item's present run, if any, is over. */
  async finished(item: T): Promise<void> {
    await this.running.get(item)?.done;
  }

  remove(item: T): void {
    this.stopWaiting(item);
    this.cancelTimer(item);
  }

  async stop(): Promise<void> {
    this.concurrency = 0;
    await Promise.all([...this.running.values()].map(({ done }) => done));
    for (const { cancel } of this.timers.values()) cancel();
    this.timers.clear();
  }

  report(): QueueReport {
    const now = this.clock.monotonic();
    const ages = [...this.running.values()].map(({ since }) => now - since);
    return {
      depth: this.waiting.size,
      active: ages.length,
      limit: Math.max(ages.length, Math.min(this.mostRuns, this.limit + this.stalled)),
      adds: this.adds,
      retries: this.retries,
      unfinishedMs: ages.reduce((sum, age) => sum + age, 0),
      longestRunningMs: Math.max(0, ...ages),
    };
  }

  private cancelTimer(item: T): void {
    this.timers.get(item)?.cancel();
    this.timers.delete(item);
  }

  // Never in the caller's stack: one event may still be on its way to other caches, and a burst should collapse first.
  private dispatchSoon(): void {
    if (this.dispatching) return;
    this.dispatching = true;
    queueMicrotask(() => {
      this.dispatching = false;
      while (this.startWithinLimit());
      while (this.startBeyondLimit());
      this.scheduleStallCheck();
    });
  }

  private get mostRuns(): number {
    return this.options.isBlocked?.() ? MOST_RUNS_WHILE_BLOCKED : MOST_RUNS;
  }

  private get isFull(): boolean {
    return this.running.size - this.runningBeyondLimit >= this.limit;
  }

  private get stalled(): number {
    const stalledSince = this.clock.monotonic() - STALLED_MS;
    let count = 0;
    // They are in the order in which they started.
    for (const { since } of this.running.values()) {
      if (since > stalledSince) break;
      count++;
    }
    return count;
  }

  private startWithinLimit(): boolean {
    const lowest = this.runningRetries < this.retryLimit ? "retry" : "background";
    const entry = !this.isFull && this.order.shift(lowest);
    if (entry) this.start(entry, false);
    return Boolean(entry);
  }

  private startBeyondLimit(): boolean {
    if (!this.isFull || this.waiting.size === 0) return false;
    if (this.running.size >= Math.min(this.limit + this.stalled, this.mostRuns)) return false;
    const entry = this.order.shift(this.options.isBlocked?.() ? "background" : "edit");
    if (entry) this.start(entry, true);
    return Boolean(entry);
  }

  private scheduleStallCheck(): void {
    if (this.limit > 0 && this.isFull && this.waiting.size > 0) {
      this.cancelStallCheck ??= this.clock.after(STALLED_MS / 2, () => {
        this.cancelStallCheck = undefined;
        this.dispatchSoon();
      });
    } else {
      this.cancelStallCheck?.();
      this.cancelStallCheck = undefined;
    }
  }

  private stopWaiting(item: T): void {
    const entry = this.waiting.get(item);
    if (entry?.priority === "retry") this.waitingRetries--;
    if (entry) this.order.remove(entry.priority, entry.group, entry);
    this.waiting.delete(item);
  }

  private start({ item, since, priority }: Entry<T>, beyondLimit: boolean): void {
    const now = this.clock.monotonic();
    const count = (change: 1 | -1): void => {
      if (priority === "retry") this.runningRetries += change;
      if (beyondLimit) this.runningBeyondLimit += change;
    };
    this.remove(item);
    const run = { since: now, done: Promise.resolve() };
    this.running.set(item, run);
    count(1);
    run.done = this.work(item, now - since).then(() => {
      this.running.delete(item);
      count(-1);

      const again = this.waiting.get(item);
      if (again) this.order.push(again.priority, again.group, again);
      this.dispatchSoon();
    });
  }
}
