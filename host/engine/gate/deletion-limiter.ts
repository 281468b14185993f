import type { Clock } from "../../base/clock.js";
import { jsonEqual } from "../../base/json.js";
import { type Dependencies, Dependency } from "../cache/dependencies.js";
import { type WriteError, writeError } from "../model/errors.js";
import type { ShardAssignment, Waiting } from "../model/plugin.js";
import type { DeletionLog, StoredHold } from "../state/inventory-format.js";
import type { Inventory } from "../state/inventory.js";
import type { Deletion, DeletionPolicy } from "./deletion-policy.js";

const WINDOW_SECONDS = 600;

/** A held delete. It stays for as long as its owner's last reconcile asked for it. */
class HeldDelete extends Dependency {
  constructor(
    readonly deletion: Deletion,
    readonly shardKey: string,
    unused: () => void,
  ) {
    super(unused);
  }
}

/** How much the plugin's controllers have done of what there is to do. */
export type QueueProgress = "busy" | "idle" | "complete";

/**
 * Holds a plugin's deletes once those of ten minutes would pass its limit.
 *
 * It guarantees that a delete is counted in the inventory before it is sent, so that neither a restart nor another
 * replica starts the count afresh; and that a hold ends only by approval, by a higher limit, or when no plan wants its
 * deletes any more. It assumes that every delete goes through `admit`.
 */
export class DeletionLimiter {
  private readonly held = new Map<string, HeldDelete>();
  /** The shard keys of owners that stopped asking for a held delete, and have not had a sound plan since. */
  private readonly undecided = new Set<string>();
  /** When each delete was counted. One that fails and is tried again counts once. */
  private readonly counted = new Map<string, number>();
  /** The deletes that the next write of the inventory will count. */
  private batch: { size: number; granted: Promise<number | WriteError> } | undefined;
  /** The limit that was reached. Set from the first held delete, before any hold is stored. */
  private reachedLimit: number | undefined;
  /** This replica's hold as last published, which the inventory may not have yet. */
  private published: StoredHold | undefined;

  constructor(
    private readonly policy: DeletionPolicy,
    private readonly inventory: Inventory,
    private readonly assignment: ShardAssignment,
    private readonly clock: Clock,
  ) {}

  /** Whether `publish` may have anything to do. */
  get active(): boolean {
    return this.reachedLimit !== undefined || Boolean(this.inventory.content.deletions?.holds.length);
  }

  get problem(): Waiting | undefined {
    const { holds } = this;
    if (!holds[0]) return undefined;
    const held = this.policy.combine(holds);
    const { token, deletions } = held;
    const { limit } = holds[0];
    const message =
      `${deletions} ${deletions === 1 ? "delete is" : "deletes are"} held, past the limit of ${limit} in ten minutes; ` +
      `to let them go ahead, annotate the Plugin with reconcilium.dev/approve=${token}`;
    return { state: "Waiting", reason: "DeletionsHeld", message, held };
  }

  /** Undefined lets the delete go. For one that is held, the reader is enqueued when that may have changed. */
  async admit(deletion: Deletion, shardKey: string, dependencies: Dependencies): Promise<WriteError | undefined> {
    const { uid } = deletion;
    const { limit } = this.policy.settings;
    if (limit === undefined || this.policy.isApproved(uid) || this.wasCounted(uid)) return undefined;
    const granted = !this.binds(this.reachedLimit) && (await this.count(limit));
    if (granted === true) return void this.counted.set(uid, this.clock.now() / 1000);
    if (granted) return granted;
    this.reachedLimit = limit;
    const unused = (): void => {
      this.held.delete(uid);
      this.undecided.add(shardKey);
    };
    const held = this.held.get(uid) ?? new HeldDelete(deletion, shardKey, unused);
    this.held.set(uid, dependencies.track(held));
    // The settings may have changed during the count.
    if (this.policy.settings.limit !== limit || this.policy.isApproved(uid)) held.notify({ type: "retry" });
    return writeError("DeletionsHeld", `the plugin has reached its limit of ${limit} deletes in ten minutes`);
  }

  /** The reader still wants this delete, though it cannot ask for it yet. If it is held, it stays in the token. */
  keepHeld(uid: string, dependencies: Dependencies): void {
    const held = this.held.get(uid);
    if (held) dependencies.track(held);
  }

  /** This owner's reconcile has asked for every delete that it wants. */
  decided(shardKey: string): void {
    this.undecided.delete(shardKey);
  }

  /** Enqueues the owners of the deletes that may go now. */
  settingsChanged(): void {
    const holding = this.binds(this.reachedLimit);
    for (const [uid, held] of this.held) if (!holding || this.policy.isApproved(uid)) held.notify({ type: "retry" });
  }

  /** Brings `problem` and the inventory up to date with the deletes that are held. */
  async publish(
    progress: QueueProgress,
    seesAllChildren: boolean,
    beforeSend: () => void,
  ): Promise<WriteError | undefined> {
    const { isOurs } = this;
    const before = this.published ?? this.inventory.content.deletions?.holds.find(isOurs);
    const held = [...this.held.values()].filter(({ deletion }) => !this.policy.isApproved(deletion.uid));
    // After a start the held deletes are found again one by one, and the token should not change meanwhile.
    if (progress === "busy" && held.length <= (before?.deletions ?? 0)) return undefined;
    if (held.length > 0 && this.binds(this.reachedLimit)) {
      const summary = this.policy.summarize(held.map(({ deletion }) => deletion));
      const shardKey = held.map((it) => it.shardKey).sort()[0]!;
      this.published = { ...summary, limit: this.reachedLimit!, shardKey };
      // The approval may have come while no host was running.
      this.policy.combine(this.holds);
      this.settingsChanged();
    } else {
      const approved = before !== undefined && this.policy.approvedTokens.includes(before.token);
      // An owner that has no sound plan just now may still want its deletes. After a start, any owner may be one.
      const knowsOwners = this.published !== undefined && seesAllChildren;
      const unwanted = progress === "complete" || (knowsOwners && this.undecided.size === 0);
      if (!unwanted && !approved && this.binds(before?.limit)) return undefined;
      this.undecided.clear();
      this.published = this.reachedLimit = undefined;
    }
    const ours = this.published ? [this.published] : [];
    const edit = (log: DeletionLog): DeletionLog => {
      const holds = [...log.holds.filter((hold) => !isOurs(hold)), ...ours].sort((a, b) =>
        a.token < b.token ? -1 : 1,
      );
      return jsonEqual(holds, log.holds) ? log : { ...log, holds };
    };
    return this.inventory.editDeletions(edit, beforeSend);
  }

  /** This replica has lost a shard, whose new holder publishes for it. */
  forgetUnassigned(): void {
    if (this.published && !this.assignment.isAssigned(this.published.shardKey)) this.published = undefined;
    if (this.held.size === 0 && !this.published) this.reachedLimit = undefined;
  }

  private readonly isOurs = ({ shardKey }: StoredHold): boolean => this.assignment.isAssigned(shardKey);

  /** Every replica's holds that still stand. */
  private get holds(): StoredHold[] {
    const stored = this.inventory.content.deletions?.holds ?? [];
    const all = this.published ? [this.published, ...stored.filter((hold) => !this.isOurs(hold))] : stored;
    return all.filter(({ limit }) => this.binds(limit));
  }

  /** Whether a hold that began under this limit still stands. Raising the limit is a decision, and so ends it. */
  private binds(limit: number | undefined): boolean {
    return limit !== undefined && limit >= (this.policy.settings.limit ?? Infinity);
  }

  private wasCounted(uid: string): boolean {
    const oldest = this.clock.now() / 1000 - WINDOW_SECONDS;
    for (const [key, at] of this.counted) {
      if (at > oldest) break;
      this.counted.delete(key);
    }
    return this.counted.has(uid);
  }

  /** Counts one delete if there is room. Deletes that ask at the same time share one write. */
  private async count(limit: number): Promise<boolean | WriteError> {
    const batch = (this.batch ??= this.beginBatch(limit));
    const position = batch.size++;
    const granted = await batch.granted;
    return typeof granted === "number" ? position < granted : granted;
  }

  private beginBatch(limit: number): NonNullable<DeletionLimiter["batch"]> {
    let granted = 0;
    const edit = (log: DeletionLog): DeletionLog => {
      if (this.batch === batch) this.batch = undefined;
      const now = Math.floor(this.clock.now() / 1000);
      const recent = Object.entries(log.sent).filter(([second]) => Number(second) > now - WINDOW_SECONDS);
      const room = limit - recent.reduce((sum, [, count]) => sum + count, 0);
      granted = log.holds.some((hold) => this.binds(hold.limit)) ? 0 : Math.max(0, Math.min(batch.size, room));
      return granted > 0
        ? { ...log, sent: { ...Object.fromEntries(recent), [now]: (log.sent[now] ?? 0) + granted } }
        : log;
    };
    // Each delete checks for itself that this replica may still send it.
    const batch = { size: 0, granted: this.inventory.editDeletions(edit, () => {}).then((error) => error ?? granted) };
    return batch;
  }
}
