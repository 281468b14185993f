import type { Clock } from "../../base/clock.js";
import type { Reader } from "../cache/dependencies.js";

const MOST_ABANDONED = 3;
// Calls are told the time to the second, so a GET that is the same after this long does not hold it.
const PROOF_MS = 1_000;

/**
 * Finds the calls that can never finish, since each run asks for something new: a GET with the time or a nonce in it.
 * A call that follows a chain of pages is not one, since each run of it first asks what the last one waited for.
 */
export class UnsettledReads {
  private readonly waits = new WeakMap<Reader, { query: string; abandoned: number; since: number }>();

  constructor(private readonly clock: Clock) {}

  /** Call it before each read. False: it has no answer, and must not be fetched. */
  admit(reader: Reader, query: string, isAnswered: boolean): boolean {
    const last = this.waits.get(reader);
    if (isAnswered) {
      if (last?.query === query) this.waits.delete(reader);
      return true;
    }
    const now = this.clock.monotonic();
    const wait = last?.query === query ? last : { query, abandoned: last ? last.abandoned + 1 : 0, since: now };
    this.waits.set(reader, wait);
    return wait.abandoned < MOST_ABANDONED || now - wait.since >= PROOF_MS;
  }
}
