import vm from "node:vm";

const KEY = "reconcilium.sandbox.action";
const script = new vm.Script(`globalThis[Symbol.for("${KEY}")]()`);
const slots = globalThis as Record<symbol, unknown>;

/**
 * Cuts `action` off wherever it is, WebAssembly included, and keeps the thread. No `finally` inside it runs then.
 * Each use starts a watchdog thread, which costs more than a small call does.
 */
export function withDeadline(timeMs: number, action: () => void): void {
  slots[Symbol.for(KEY)] = action;
  try {
    script.runInThisContext({ timeout: Math.min(Math.ceil(timeMs), 2 ** 31 - 1) });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
  } finally {
    slots[Symbol.for(KEY)] = undefined;
  }
}
