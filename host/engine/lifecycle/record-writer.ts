import type { Cancel } from "../../base/clock.js";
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

  private async write(): Promise<"done" | "retry"> {
    const { inventory, holds, log } = this.plugin;
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    holds.publish();
    const holdsAtLimit = holds.record.deletes?.changes.some(({ why }) => why === "limit") ?? false;
    const error = await holds.save().then(
      async () => {
        const { edit, saved } = inventory.notes.toSave(holdsAtLimit);
        const failure = await inventory.tryUpdate(edit);
        if (!failure) saved();
        return failure?.message;
      },
      (cause: unknown) => `cannot write ${holds.description}: ${messageOf(cause)}`,
    );
    if (error && error !== this.lastError) log.warn(error);
    this.lastError = error;
    return holds.hasUnsaved && error ? "retry" : "done";
  }
}
