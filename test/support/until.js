import { setTimeout as pause } from "node:timers/promises";

/** Polls until `check` gives something truthy, and returns it. A check that throws counts as not yet. */
export async function until(what, check, { timeoutMs = 60_000 } = {}) {
  const deadline = performance.now() + timeoutMs;
  for (let waitMs = 5; ; waitMs = Math.min(waitMs * 1.5, 100)) {
    let problem = "";
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      problem = `: ${error.message}`;
    }
    if (performance.now() > deadline) throw new Error(`timed out waiting until ${what}${problem}`);
    await pause(waitMs);
  }
}
