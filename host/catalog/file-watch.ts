import fs from "node:fs";
import type { Cancel, Clock } from "../base/clock.js";

const INTERVAL_MS = 300;

function stateOf(file: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = fs.statSync(file);
    return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
  } catch {
    return "missing";
  }
}

/**
 * Calls back when files have changed and then held still, and once at first, for a change since they were read.
 * It polls, since change events miss a swapped symbolic link, which is how a Pod's mounted ConfigMap changes.
 */
export function watchFiles(files: string[], clock: Clock, changed: () => void): Cancel {
  let seen: string | undefined;
  let reported: string | undefined;
  const poll = (): void => {
    cancel = clock.after(INTERVAL_MS, poll);
    const state = files.map(stateOf).join();
    if (state === seen && state !== reported) {
      reported = state;
      changed();
    }
    seen = state;
  };
  let cancel = clock.after(INTERVAL_MS, poll);
  return () => cancel();
}
