import { type Backoff, backoffMs } from "../../base/backoff.js";
import { sleep } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import { hasCode } from "../../kube/errors.js";
import type { PluginContext } from "../context/plugin-context.js";
import { type Waiting, waiting } from "../model/plugin.js";

const WHILE_BLOCKED: Backoff = { firstMs: 250, longestMs: 2_000 };
const IN_BACKGROUND: Backoff = { firstMs: 250, longestMs: 5 * 60_000 };

/** Tries until it works or the plugin stops. Failures go to `block`, or else the first is logged. */
export async function retrying(
  { stopping: { signal }, clock, log }: PluginContext,
  failure: string,
  action: () => Promise<void>,
  block?: (why: Waiting) => void,
): Promise<void> {
  for (let attempt = 1; !signal.aborted; attempt++) {
    try {
      return await action();
    } catch (error) {
      if (signal.aborted) return;
      const message = `${failure}: ${messageOf(error)}`;
      if (block) block(waiting(hasCode(error, 403) ? "Forbidden" : "Unavailable", message));
      else if (attempt === 1) log.warn(message);
      await sleep(clock, backoffMs(block ? WHILE_BLOCKED : IN_BACKGROUND, attempt), signal);
    }
  }
}
