// What the catalog says of a plugin: in its status, /readyz, the metrics and the inspector.
import type { Held, PluginHealth } from "../engine/model/plugin.js";
import type { LoadError } from "./load-error.js";

export interface PluginState {
  /** `Loading` ends by itself. `Waiting` and `Refused` have a message that says what to fix. */
  phase: "Ready" | "Loading" | "Waiting" | "Refused" | "Suspended";
  reason: string;
  message: string;
  /** Of the module that is running. */
  digest?: string;
  /** What waits for approval: an upgrade, or else the deletes of the version that is running. */
  held?: Held;
}

/** `failure` is why the desired version is not the one `running`. */
export function stateOf(
  failure: LoadError | undefined,
  running?: { digest: string; health: PluginHealth },
): PluginState {
  const { digest, health } = running ?? {};
  const hold = health?.state === "Waiting" && health.held ? health : undefined;
  // With no version before it, this is no upgrade: the plugin itself waits.
  const blocked = !running && failure?.waitsFor?.blocked;
  if (blocked) return { phase: "Waiting", reason: blocked.reason, message: blocked.message };
  if (failure) {
    const kept = digest ? `; the last good version, ${digest}, is still running` : "";
    const held = failure.waitsFor?.held ?? hold?.held;
    return {
      phase: failure.reason === "UpgradePending" ? "Waiting" : "Refused",
      reason: failure.reason,
      message: failure.message + kept + (hold ? `, and of its own deletes, ${hold.message}` : ""),
      digest,
      ...(held && { held }),
    };
  }
  if (!health) return { phase: "Suspended", reason: "Suspended", message: "spec.suspend is true" };
  if (health.state === "Ready") return { phase: "Ready", reason: "Running", message: "the plugin is running", digest };
  const reason = "reason" in health ? health.reason : "Loading";
  return { phase: health.state, reason, message: health.message, digest, ...(hold && { held: hold.held }) };
}
