// The writes of each held upgrade, with their values. They are masked as they come, so that they can be searched.
import { setImmediate } from "node:timers/promises";
import type { OwnerKey } from "../../engine/gate/hold-record.js";
import type { CallTrace, WriteTrace } from "../../engine/model/observer.js";
import { objectKey } from "../../kube/objects.js";
import { type Diff, diffOf } from "./changes.js";
import { Mask } from "./mask.js";
import { parseOrText, Sensitivity } from "./sensitivity.js";

const MOST_WRITES = 50_000;
const MOST_FIELDS = 500;
const FIELD_BYTES = 100;
const SLICE_MS = 10;

export interface RehearsedWrite extends OwnerKey, Pick<WriteTrace, "action" | "target"> {
  /** Absent for a delete, and once the memory for values is full. */
  diff?: Diff;
}

export class UpgradeLog {
  /** `writes` is absent until all are masked. */
  private readonly byPlugin = new Map<string, { revision: string; writes?: RehearsedWrite[] }>();

  /** `maxBytes` is for each upgrade's values. */
  constructor(private readonly maxBytes: number) {}

  /** It works in slices, since the running version goes on meanwhile. */
  async add(plugin: string, traces: CallTrace[], revision: string): Promise<void> {
    const entry = { revision, writes: this.writesOf(plugin, revision) };
    this.byPlugin.set(plugin, entry);
    const writes: RehearsedWrite[] = [];
    let [bytes, sliceEnd] = [0, 0];
    for (const trace of traces) {
      if (performance.now() > sliceEnd) sliceEnd = (await setImmediate(), performance.now() + SLICE_MS);
      if (this.byPlugin.get(plugin) !== entry) return;
      const owner = { reconciler: trace.reconciler, key: objectKey(trace.object.namespace, trace.object.name) };
      let mask: Mask | undefined;
      for (const write of trace.writes.slice(0, MOST_WRITES - writes.length)) {
        const hasRoom = write.after !== undefined && bytes < this.maxBytes;
        const diff = hasRoom ? maskedDiff((mask ??= new Mask(new Sensitivity([trace]))), trace, write) : undefined;
        if (diff) bytes += JSON.stringify(diff).length + diff.changes.length * FIELD_BYTES;
        writes.push({ ...owner, action: write.action, target: write.target, diff });
      }
    }
    entry.writes = writes;
  }

  /** `revision` is that of the version which is held now, if any. What is kept of another goes. */
  writesOf(plugin: string, revision: string | undefined): RehearsedWrite[] | undefined {
    if (this.byPlugin.get(plugin)?.revision !== revision) this.remove(plugin);
    return this.byPlugin.get(plugin)?.writes;
  }

  remove(plugin: string): void {
    this.byPlugin.delete(plugin);
  }
}

function maskedDiff(mask: Mask, trace: CallTrace, write: WriteTrace): Diff {
  const { before, after } = mask.numbering(() => mask.write(trace, write));
  // A copy, since a slice of a long value would keep all of it alive.
  return structuredClone(diffOf(before && parseOrText(before), parseOrText(after!), MOST_FIELDS));
}
