import type { Cancel, Clock } from "../base/clock.js";

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 60_000;

/** A step that brings something up to date. Runs never overlap, requests made during one collapse into one more. */
export class Task {
  private running?: Promise<void>;
  private wanted = false;
  private closed = false;
  private failures = 0;
  private cancelRetry?: Cancel;

  /** `step` handles its own errors, and says whether it should be tried again, with back-off. */
  constructor(
    private readonly clock: Clock,
    private readonly step: () => Promise<"done" | "retry">,
  ) {}

  /** Resolves after a run that began after this call. */
  run(): Promise<void> {
    this.wanted = true;
    this.running ??= Promise.resolve().then(() => this.loop());
    return this.running;
  }

  /** Like `run`, for when the input has changed and earlier failures say nothing about it. */
  restart(): Promise<void> {
    this.failures = 0;
    return this.run();
  }

  async close(): Promise<void> {
    this.closed = true;
    this.cancelRetry?.();
    await this.running;
  }

  private async loop(): Promise<void> {
    while (this.wanted && !this.closed) {
      this.wanted = false;
      this.cancelRetry?.();
      if ((await this.step()) === "done") this.failures = 0;
      else if (!this.closed) {
        const delayMs = Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LONGEST_RETRY_MS);
        this.cancelRetry = this.clock.after(delayMs, () => void this.run());
      }
    }
    this.running = undefined;
  }
}
