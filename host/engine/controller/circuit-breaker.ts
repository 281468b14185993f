import type { Cancel, Clock } from "../../base/clock.js";
import { type Waiting, waiting } from "../model/plugin.js";

// When the last call failed for this many objects and worked for none, the fault is the plugin's and not theirs.
const FAILING_OBJECTS = 5;
const PAUSE_MS = 1_000;

/** Slows the retries of a reconciler whose every call fails to one a second, until a call succeeds. */
export class CircuitBreaker {
  private readonly failing = new Set<string>();
  private readonly healthy = new Set<string>();
  private lastFailure = "";
  private cancelPause: Cancel | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly pauseEnded: () => void,
  ) {}

  private get tripped(): boolean {
    return this.failing.size >= FAILING_OBJECTS && this.healthy.size === 0;
  }

  get problem(): Waiting | undefined {
    return this.tripped ? waiting("CallsFailing", `every call fails, so it is slowed: ${this.lastFailure}`) : undefined;
  }

  /** How many retries may run at once, out of `most`. */
  concurrency(most: number): number {
    return !this.tripped ? most : this.cancelPause ? 0 : 1;
  }

  succeeded(key: string): void {
    this.failing.delete(key);
    this.healthy.add(key);
  }

  failed(key: string, message: string): void {
    if (!this.tripped) this.lastFailure = message;
    this.healthy.delete(key);
    this.failing.add(key);
    if (!this.tripped) return;
    this.cancelPause ??= this.clock.after(PAUSE_MS, () => {
      this.cancelPause = undefined;
      this.pauseEnded();
    });
  }

  /** Says whether that changes what it says of the plugin. */
  forget(key: string): boolean {
    const wasTripped = this.tripped;
    this.failing.delete(key);
    this.healthy.delete(key);
    return this.tripped !== wasTripped;
  }

  stop(): void {
    this.cancelPause?.();
  }
}
