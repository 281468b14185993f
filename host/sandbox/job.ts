import { messageOf } from "../base/errors.js";
import type { Attempt, Progress, Read } from "./batch.js";
import { explainCrash } from "./crash.js";
import { formatBytes, LIMITS, PAGE_BYTES } from "./limits.js";
import type { Program } from "./program.js";
import type { Call, CallResult, FailureKind } from "./sandbox.js";
import type { SpeculativeReads } from "./speculative-reads.js";

type ForcedEnd = { end: "stopped" } | { end: "failed"; kind: FailureKind; message: string };

const MIN_SLACK_MS = 10;

export function notStarted(): CallResult {
  return { end: "stopped", logs: [], durationMs: 0, memoryBytes: 0 };
}

/**
 * One call, over all its attempts. An attempt that was interrupted, or that used a stale speculative read, is repeated
 * with the replies so far. This assumes that the plugin is a pure function, and guarantees that the caller sees each
 * read once.
 */
export class Job {
  readonly known: Read[] = [];
  /** Set when the host ends the call, whatever the module goes on to do. */
  private forcedEnd?: ForcedEnd;
  private readBytes = 0;
  private answeringMs = 0;
  private slackMs = MIN_SLACK_MS;

  constructor(
    private readonly program: Program,
    readonly call: Call,
    readonly settle: (result: CallResult | Promise<CallResult>) => void,
    private readonly speculativeReads?: SpeculativeReads,
  ) {}

  /** The approximate size of what an attempt sends to its worker. */
  get bytes(): number {
    return this.call.request.length + this.readBytes;
  }

  /** Enough for the whole time limit, and for waits as long as the last attempt's. */
  get fullDeadlineMs(): number {
    return this.program.limits.timeMs + this.slackMs;
  }

  /** The reply that a blocked attempt waits for. Undefined tells it to stop. */
  answer(progress: Progress, speculative: Read[]): string | undefined {
    return this.confirm(progress, speculative) && progress.asking ? this.read(...progress.asking) : undefined;
  }

  /** Settles the call and gives true, unless it needs another attempt. */
  conclude(attempt: Attempt, speculative: Read[]): boolean {
    const { result, runMs: durationMs } = attempt;
    const confirmed = this.confirm(attempt, speculative);
    if (confirmed && attempt.asking) this.read(...attempt.asking);
    // After a stale speculative read, the logs describe data that this call never read.
    const logs = confirmed ? attempt.logs : [];
    const memoryBytes = (result?.pages ?? 0) * PAGE_BYTES;
    const report = { logs, durationMs, memoryBytes };
    if (confirmed && durationMs >= this.program.limits.timeMs) this.forcedEnd ??= this.timeout();

    if (this.forcedEnd) this.settle({ ...this.forcedEnd, ...report });
    else if (confirmed && result?.end === "plan")
      this.settle({ end: "plan", plan: result.plan, logs, durationMs, memoryBytes });
    else if (confirmed && result?.end === "crashed") {
      this.settle(explainCrash(this.program, result).then((why) => ({ end: "failed", ...why, ...report })));
    } else {
      this.slackMs = Math.max(this.slackMs, 2 * attempt.waitedMs);
      return false;
    }
    return true;
  }

  stop(): void {
    this.settle(notStarted());
  }

  /** Its worker had to be abandoned, or died. */
  lose(error: unknown, durationMs: number): void {
    const crash: ForcedEnd = {
      end: "failed",
      kind: "trap",
      message: `the call's worker was lost: ${messageOf(error)}`,
    };
    this.settle({
      ...(durationMs >= this.program.limits.timeMs ? this.timeout() : crash),
      logs: [],
      durationMs,
      memoryBytes: 0,
    });
  }

  private timeout(): ForcedEnd {
    const { timeMs } = this.program.limits;
    const limit = timeMs >= 1000 ? `${timeMs / 1000}s` : `${timeMs}ms`;
    const message = `the call timed out after ${limit}: look for an endless loop, or raise spec.limits.time`;
    return { end: "failed", kind: "timeout", message };
  }

  private confirm({ speculated }: Progress, speculative: Read[]): boolean {
    return speculated.every(
      ([position, index]) => this.read(position, speculative[index]!.query) === speculative[index]!.reply,
    );
  }

  private read(position: number, query: string): string | undefined {
    const answered = this.known[position];
    if (answered?.query === query) return answered.reply;
    if (this.forcedEnd) return undefined;
    if (answered) return this.refuse("the plugin asked another query when it was run again on the same input");
    if (position >= LIMITS.readsPerCall) {
      return this.refuse(`the call made too many reads: the limit is ${LIMITS.readsPerCall}`);
    }
    const reply = this.ask(query);
    if (reply === undefined) return void (this.forcedEnd ??= { end: "stopped" });
    if ((this.readBytes += query.length + reply.length) > LIMITS.readBytesPerCall) {
      return this.refuse(`the call read too much: the limit is ${formatBytes(LIMITS.readBytesPerCall)}`);
    }
    if (this.answeringMs > LIMITS.answeringMsPerCall) {
      return this.refuse(`the call's reads took too long to answer: the limit is ${LIMITS.answeringMsPerCall / 1000}s`);
    }
    const read = { query, reply };
    this.known.push(read);
    this.speculativeReads?.observe(read);
    return reply;
  }

  private ask(query: string): string | undefined {
    const start = performance.now();
    try {
      return this.call.read(query);
    } catch (error) {
      return this.refuse(`the host could not answer a read: ${messageOf(error)}`);
    } finally {
      this.answeringMs += performance.now() - start;
    }
  }

  private refuse(message: string): undefined {
    this.forcedEnd = { end: "failed", kind: "protocol", message };
  }
}
