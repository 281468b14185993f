import { type Backoff, backoffMs } from "../../base/backoff.js";
import type { Clock } from "../../base/clock.js";
import { HTTP_LIMITS, type HttpAnswer, NoAnswer } from "../model/http.js";

const BACKOFF: Backoff = { firstMs: 1_000, longestMs: 60_000 };

/** `Retry-After` is a number of seconds or a date. A date is read against the service's own clock where it shows that. */
function askedDelayMs({ headers }: HttpAnswer, now: number): number | undefined {
  const asked = headers["retry-after"]?.trim() ?? "";
  const delayMs = /^\d+(\.\d+)?$/.test(asked)
    ? Number(asked) * 1000
    : Date.parse(asked) - (Date.parse(headers.date ?? "") || now);
  return delayMs > 0 ? Math.min(delayMs, HTTP_LIMITS.retryAfterSeconds * 1000) : undefined;
}

/** The servers that have asked to be left alone, by origin: an endpoint's URL has one, and each of its Pods another. */
export class Pauses {
  private readonly pauses = new Map<string, { status: number; until: number; count: number }>();

  constructor(private readonly clock: Clock) {}

  /** Throws NoAnswer while nothing may be sent there. */
  check(origin: string): void {
    const pause = this.pauses.get(origin);
    if (!pause || pause.until <= this.clock.monotonic()) return;
    throw new NoAnswer(
      "paused",
      `the service answered ${pause.status}, and is being left alone for a while`,
      pause.until,
    );
  }

  /** Gives the end of the pause that this answer asks for, if it does. */
  note(origin: string, answer: HttpAnswer): number | undefined {
    const { status } = answer;
    const now = this.clock.monotonic();
    for (const [key, { until }] of this.pauses) if (now - until > BACKOFF.longestMs) this.pauses.delete(key);
    // GitHub's limits come as 403.
    const askedMs = [403, 429, 503].includes(status) ? askedDelayMs(answer, this.clock.now()) : undefined;
    if (askedMs === undefined && status !== 429) return undefined;
    const last = this.pauses.get(origin) ?? { until: -Infinity, count: 0 };
    // Those that were in flight when the pause began do not lengthen the next.
    const count = last.count + Number(now >= last.until);
    const until = Math.max(last.until, now + (askedMs ?? backoffMs(BACKOFF, count)));
    this.pauses.set(origin, { status, until, count });
    return until;
  }
}
