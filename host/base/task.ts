import { type Backoff, backoffMs } from "../base/backoff.js";
import type { Cancel, Clock } from "../base/clock.js";
import { messageOf } from "../base/errors.js";
import type { Logger } from "../base/log.js";

const RETRY: Backoff = { firstMs: 500, longestMs: 60_000 };

const SOON: Backoff = { firstMs: 250, longestMs: 2_000 };

export type Next = "done" | "retry" | "retrySoon";

/** A work queue for one key: runs never overlap, and requests made during a run collapse into one more. */
export class Task {
  private running?: Promise<void>;
  private wanted = false;
  private closed = false;
  private failures = 0;
  private cancelRetry?: Cancel;

  /** `step` says whether it should be tried again, with back-off. One that throws is logged and tried again. */
  constructor(
    private readonly context: { clock: Clock; log: Logger },
    private readonly step: () => Promise<Next>,
  ) {}

  get busy(): boolean {
    return this.running !== undefined;
  }

  /** Resolves after a run that began after this call. Never rejects. */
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

  private async attempt(): Promise<Next> {
    try {
      return await this.step();
    } catch (error) {
      this.context.log.error(`a background task failed: ${messageOf(error)}`, {
        stack: (error as Error | undefined)?.stack,
      });
      return "retry";
    }
  }

  private async loop(): Promise<void> {
    while (this.wanted && !this.closed) {
      this.wanted = false;
      this.cancelRetry?.();
      const next = await this.attempt();
      if (next === "done") this.failures = 0;
      else if (!this.closed) {
        this.cancelRetry = this.context.clock.after(
          backoffMs(next === "retry" ? RETRY : SOON, ++this.failures),
          () => void this.run(),
        );
      }
    }
    this.running = undefined;
  }
}
