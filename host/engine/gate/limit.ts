import type { Clock } from "../../base/clock.js";
import type { WriteError } from "../model/errors.js";
import { limitReachedBefore } from "../ownership/migrations.js";
import type { InventoryContent } from "../state/inventory-format.js";
import type { Inventory } from "../state/inventory.js";

const WINDOW_SECONDS = 600;

/** Counts a plugin's deletes in its inventory before they are sent, so that no restart or other replica starts afresh. */
export class DeletionLimit {
  /** When each delete was counted. One that fails and is tried again counts once. */
  private readonly counted = new Map<string, number>();
  /** The deletes that the next write of the inventory will count. */
  private batch: { size: number; granted: Promise<number | WriteError> } | undefined;

  constructor(
    private readonly inventory: Inventory,
    private readonly clock: Clock,
  ) {}

  /** Whether there is room for this delete in ten minutes. There is none while earlier ones are `held` by the limit. */
  async take(id: string, limit: number, held: boolean): Promise<boolean | WriteError> {
    const now = this.clock.now() / 1000;
    for (const [key, at] of this.counted) {
      if (at > now - WINDOW_SECONDS) break;
      this.counted.delete(key);
    }
    if (this.counted.has(id)) return true;
    if (held || (limitReachedBefore(this.inventory.content) ?? -1) >= limit) return false;

    // Deletes that ask at the same time share one write.
    const batch = (this.batch ??= this.beginBatch(limit));
    const position = batch.size++;
    const granted = await batch.granted;
    if (typeof granted !== "number") return granted;
    if (position < granted) this.counted.set(id, now);
    return position < granted;
  }

  private beginBatch(limit: number): NonNullable<DeletionLimit["batch"]> {
    let granted = 0;
    const edit = (content: InventoryContent): InventoryContent => {
      if (this.batch === batch) this.batch = undefined;
      const now = Math.floor(this.clock.now() / 1000);
      const recent = Object.entries(content.deletions?.sent ?? {}).filter(
        ([second]) => Number(second) > now - WINDOW_SECONDS,
      );
      granted = Math.max(0, Math.min(batch.size, limit - recent.reduce((sum, [, count]) => sum + count, 0)));
      const sent = Object.fromEntries(recent);
      return granted > 0
        ? { ...content, deletions: { sent: { ...sent, [now]: (sent[now] ?? 0) + granted } } }
        : content;
    };
    const batch = { size: 0, granted: this.inventory.tryUpdate(edit).then((error) => error ?? granted) };
    return batch;
  }
}
