import type { Cancel } from "../../base/clock.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { QueueProgress } from "../gate/deletion-limiter.js";
import { Cancelled } from "../model/errors.js";

// Under a steady stream of changes the queues may never be idle.
const LONGEST_WAIT_MS = 5_000;

/** Stores what many reconciles have each added a little to, once the queues are idle, so that it costs one write. */
export class InventoryWriter {
  private cancelTimer: Cancel | undefined;
  private writing = false;
  private askedAgain = false;
  private lastError: string | undefined;
  private stopped = false;

  constructor(
    private readonly plugin: PluginContext,
    private readonly progress: () => QueueProgress,
    private readonly written: () => void,
  ) {}

  get busy(): boolean {
    return this.writing;
  }

  /** Cheap where there is nothing to store. */
  schedule(): void {
    const { inventory, deletions } = this.plugin;
    if (this.stopped || !(deletions.active || inventory.notes.hasUnsaved)) return;
    if (this.progress() === "busy") this.writeLater();
    else void this.write();
  }

  stop(): void {
    this.stopped = true;
    this.cancelTimer?.();
  }

  private writeLater(): void {
    this.cancelTimer ??= this.plugin.engine.clock.after(LONGEST_WAIT_MS, () => void this.write());
  }

  private readonly beforeSend = (): void => {
    if (this.stopped) throw new Cancelled();
  };

  private async write(): Promise<void> {
    this.cancelTimer?.();
    this.cancelTimer = undefined;
    if (this.writing) return void (this.askedAgain = true);
    const { inventory, deletions, informers, log } = this.plugin;
    this.writing = true;
    try {
      const synced = informers.unsynced.length === 0;
      const unpublished = deletions.active
        ? await deletions.publish(this.progress(), synced, this.beforeSend)
        : undefined;
      const unsaved = await inventory.saveNotes(this.beforeSend);
      const message = (unpublished ?? unsaved)?.message;
      if (message && message !== this.lastError) log.warn(message);
      this.lastError = message;
      if (unpublished && !this.stopped) this.writeLater();
    } catch (error) {
      if (!(error instanceof Cancelled)) throw error;
    } finally {
      this.writing = false;
    }
    this.written();
    if (!this.askedAgain) return;
    this.askedAgain = false;
    this.schedule();
  }
}
