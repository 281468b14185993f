import type { Cancel, Clock } from "./clock.js";

interface Timer {
  due: number;
  action: () => void;
}

/** A clock that moves only when told to. */
export class ManualClock implements Clock {
  private elapsed = 0;
  private readonly timers = new Set<Timer>();

  constructor(private readonly epochMs: number = Date.UTC(2030, 0, 1)) {}

  now(): number {
    return this.epochMs + this.elapsed;
  }

  monotonic(): number {
    return this.elapsed;
  }

  after(delayMs: number, action: () => void): Cancel {
    const timer = { due: this.elapsed + Math.max(0, delayMs), action };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  }

  /** Milliseconds until the next timer, if there is one. */
  untilNext(): number | undefined {
    const timer = this.earliest();
    return timer && timer.due - this.elapsed;
  }

  /** Moves time on, firing each timer at its own moment. */
  advance(durationMs: number): void {
    const end = this.elapsed + durationMs;
    for (let timer = this.earliest(); timer && timer.due <= end; timer = this.earliest()) {
      this.timers.delete(timer);
      this.elapsed = timer.due;
      timer.action();
    }
    this.elapsed = end;
  }

  private earliest(): Timer | undefined {
    let first: Timer | undefined;
    for (const timer of this.timers) if (!first || timer.due < first.due) first = timer;
    return first;
  }
}
