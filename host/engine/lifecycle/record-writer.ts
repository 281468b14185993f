import { type Cancel, settlesWithin } from "../../base/clock.js";
import { messageOf } from "../../base/errors.js";
import { Task } from "../../base/task.js";
import type { PluginContext } from "../context/plugin-context.js";

// Under a steady stream of changes the queues may never be idle.
const LONGEST_WAIT_MS = 5_000;

/** Stores what many reconciles have each added a little to, once the queues are idle, so that it costs one write. */
export class RecordWriter {
  private readonly task: Task;
  private cancelTimer: Cancel | undefined;
  private lastError: string | undefined;

  constructor(
    private readonly plugin: PluginContext,
    /** Whether every object has had its turn. */
    private readonly isSettled: () => boolean,
  ) {
    this.task = new Task(plugin, () => this.write());
  }

  get busy(): boolean {
    return this.task.busy;
  }

  /** Cheap where there is nothing to store. */
  schedule(): void {
    const { inventory, holds, clock } = this.plugin;
    if (!holds.hasUnsaved && !inventory.notes.hasUnsaved) return;
    if (this.isSettled() && !this.lastError) void this.task.run();
    else this.cancelTimer ??= clock.after(LONGEST_WAIT_MS, () => void this.task.run());
  }

  async stop(): Promise<void> {
    this.cancelTimer?.();
    this.cancelTimer = () => {};
    await this.task.close();
  }

  /** For whoever takes over. It does not wait for an API server that is down. */
  async flush(): Promise<void> {
    const { holds, clock } = this.plugin;
    // Other unsaved edits are a rehearsal's, which `diff` must never store.
    if (holds.hasReports || (this.lastError && holds.hasUnsaved))
      await settlesWithin(clock, LONGEST_WAIT_MS, holds.flush());
  }

  private async write(): Promise<"done" | "retry"> {
    const { inventory, holds, log } = this.plugin;
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    const error = await holds.publish().then(async () => {
      const holdsAtLimit = holds.record.deletes?.changes.some(({ why }) => why === "limit") ?? false;
      const { edit, saved } = inventory.notes.toSave(holdsAtLimit);
      const failure = await inventory.tryUpdate(edit);
      if (!failure) saved();
      return holds.refusal ?? failure?.message;
    }, messageOf);
    if (error && error !== this.lastError) log.warn(error);
    this.lastError = error;
    return holds.hasUnsaved && error ? "retry" : "done";
  }
}
