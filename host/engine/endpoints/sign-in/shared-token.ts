import { type Backoff, backoffMs } from "../../../base/backoff.js";
import type { Clock } from "../../../base/clock.js";
import { messageOf } from "../../../base/errors.js";
import { NoAnswer } from "../../model/http.js";

export interface Token<T> {
  value: T;
  seconds: number;
}

const BACKOFF: Backoff = { firstMs: 1_000, longestMs: 60_000 };
// As shares of a token's life. The gap is the time that its issuer may be down without anyone noticing.
const RENEW_AT = 0.8;
const USE_UNTIL = 0.95;

/**
 * One token for all of an endpoint's exchanges.
 *
 * It guarantees one request to the issuer at a time, and back-off between them when it fails or its tokens are refused.
 */
export class SharedToken<T> {
  private held: { value: T; renewAt: number; expiresAt: number } | undefined;
  private renewing: Promise<T> | undefined;
  private failed: { error: NoAnswer; count: number; retryAt: number } | undefined;
  private dropped = { count: 0, nextAt: -Infinity };

  constructor(
    private readonly clock: Clock,
    private readonly issue: () => Promise<Token<T>>,
  ) {}

  /** Rejects with NoAnswer. */
  async current(): Promise<T> {
    const { held, failed } = this;
    const now = this.clock.monotonic();
    const mayAsk = now >= (failed?.retryAt ?? -Infinity);
    if (held && now < held.expiresAt) {
      if (now >= held.renewAt && mayAsk) this.renew().catch(() => {});
      return held.value;
    }
    if (!mayAsk) throw failed!.error;
    return this.renew();
  }

  /** Call it when the service has refused this token. It says whether `current` will give another. */
  drop(value: T): boolean {
    if (this.held?.value !== value) return true;
    const now = this.clock.monotonic();
    if (now < this.dropped.nextAt) return false;
    const count = now - this.dropped.nextAt > BACKOFF.longestMs ? 1 : this.dropped.count + 1;
    this.dropped = { count, nextAt: now + backoffMs(BACKOFF, count) };
    this.held = undefined;
    return true;
  }

  private renew(): Promise<T> {
    return (this.renewing ??= this.ask().finally(() => (this.renewing = undefined)));
  }

  private async ask(): Promise<T> {
    const askedAt = this.clock.monotonic();
    try {
      const { value, seconds } = await this.issue();
      const after = (share: number): number => askedAt + share * seconds * 1000;
      this.held = { value, renewAt: after(RENEW_AT), expiresAt: after(USE_UNTIL) };
      this.failed = undefined;
      return value;
    } catch (cause) {
      const count = (this.failed?.count ?? 0) + 1;
      const error = new NoAnswer("sign-in", `cannot sign in: ${messageOf(cause)}`);
      this.failed = { error, count, retryAt: this.clock.monotonic() + backoffMs(BACKOFF, count) };
      throw error;
    }
  }
}
