import type { ChangeSet } from "../diff/change-set.js";
import { type OwnerKey, ownerText, type Unconfirmed } from "./hold-record.js";

/** What plans in doubt have written since the queues were last idle. Whoever acts on that is in the same doubt. */
export class DoubtedWrites {
  /** By each object's identity. */
  private readonly writes = new Map<string, { by: string; doubt: Unconfirmed }>();

  get isEmpty(): boolean {
    return this.writes.size === 0;
  }

  /** Call it before the set is sent, since a write has its readers called at once. */
  note({ changes }: ChangeSet, by: OwnerKey, doubt: Pick<Unconfirmed, "why" | "except"> | undefined): void {
    if (!doubt && this.isEmpty) return;
    const written = changes.flatMap(({ write, intent }) => (write ? intent!.identity : []));
    for (const key of written) {
      if (doubt)
        this.writes.set(key, { by: ownerText(by), doubt: { why: doubt.why, scope: "plan", except: doubt.except } });
      else this.writes.delete(key);
    }
  }

  /** The doubt about another owner's write to any of these objects. */
  doubtAbout(keys: string[], reader: OwnerKey): Unconfirmed | undefined {
    return keys.map((key) => this.writes.get(key)).find((it) => it && it.by !== ownerText(reader))?.doubt;
  }

  clear(): void {
    this.writes.clear();
  }
}
