// For code that runs on a ManualClock over a transport in memory.
import { setImmediate as nextTurn } from "node:timers/promises";

/** Lets every promise chain run as far as it can. */
export const settle = () => nextTurn();

/** Moves the clock on, and lets what each timer starts finish before the next one fires. */
export async function pass(clock, durationMs) {
  await settle();
  for (let leftMs = durationMs; leftMs > 0;) {
    // Never less than a millisecond, so that a timer which sets itself again cannot hold time still.
    const stepMs = Math.min(leftMs, Math.max(1, clock.untilNext() ?? leftMs));
    clock.advance(stepMs);
    leftMs -= stepMs;
    await settle();
  }
}
