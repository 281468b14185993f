import { LRUCache } from "lru-cache";
import type { Read } from "./batch.js";

const REMEMBERED_QUERIES = 32;
const BATCH_CHARACTERS = 4 * 1024 * 1024;
// A stale reply costs a second run, so one that has changed must repeat this often before it is used again.
const REPEATS_AFTER_CHANGE = 4;
const FORGET_AFTER_BATCHES = 8;

interface Observation {
  read: Read;
  repeatsNeeded: number;
  batch: number;
}

/**
 * A cache of the replies that were the same for a plugin's recent calls. They are sent with each batch, so that the
 * worker need not wait for the main thread. `Job` checks each one that was used, and runs the call again if it was stale.
 * That saves about 7% of the CPU of the benchmark `sync`, and none of `ten`'s.
 */
export class SpeculativeReads {
  private readonly seen = new LRUCache<string, Observation>({ max: REMEMBERED_QUERIES });
  private batch = 0;

  observe(read: Read): void {
    if (read.reply.length > BATCH_CHARACTERS) return;
    const before = this.seen.get(read.query);
    // Most calls of a batch repeat the reads of its first call.
    if (before?.batch === this.batch && before.repeatsNeeded === 0 && before.read.reply === read.reply) return;
    let repeatsNeeded = 1;
    if (before)
      repeatsNeeded = before.read.reply === read.reply ? Math.max(0, before.repeatsNeeded - 1) : REPEATS_AFTER_CHANGE;
    this.seen.set(read.query, { read, repeatsNeeded, batch: this.batch });
  }

  forNextBatch(): Read[] {
    this.batch++;
    const speculative: Read[] = [];
    let room = BATCH_CHARACTERS;
    for (const { read, repeatsNeeded, batch } of [...this.seen.values()]) {
      if (this.batch - batch > FORGET_AFTER_BATCHES) this.seen.delete(read.query);
      else if (repeatsNeeded === 0 && read.reply.length <= room) {
        speculative.push(read);
        room -= read.reply.length;
      }
    }
    return speculative;
  }
}
