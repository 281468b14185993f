export type Cancel = () => void;

/** Time as a dependency, so that queues, leases and fixtures can run on a paused clock. */
export interface Clock {
  /** Milliseconds since the epoch. For timestamps only: it can jump. */
  now(): number;
  /** Milliseconds that never run backwards. For deadlines and durations. */
  monotonic(): number;
  after(delayMs: number, action: () => void): Cancel;
}

// Node fires a longer timer at once.
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Date.now(),
  monotonic: () => performance.now(),
  after(delayMs, action) {
    const timer = setTimeout(action, Math.min(delayMs, LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};

/** Says whether the work, which must not reject, ends within the delay. */
export function settlesWithin(clock: Clock, delayMs: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const cancel = clock.after(delayMs, () => resolve(false));
    void work.then(() => resolve(true)).then(cancel);
  });
}

/** Resolves after the delay, or at once when the signal aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const finish = (): void => {
      cancel();
      signal?.removeEventListener("abort", finish);
      resolve();
    };
    const cancel = clock.after(delayMs, finish);
    signal?.addEventListener("abort", finish);
  });
}
