import type { Change, Result } from "../diff/change-set.js";
import { identityOf, type KindRef } from "../model/scopes.js";
import { type OwnerKey, ownerText, type Unconfirmed } from "./hold-record.js";

/** A list does not show the objects that a write has taken out of it, so its kind must stand for them. */
export const kindOf = (ref: KindRef): string => identityOf({ ...ref, namespace: undefined, name: "" });

/** What plans in doubt have written since the queues were last idle. Whoever acts on that is in the same doubt. */
export class DoubtedWrites {
  /** By each object's identity, and by `kindOf`. */
  private readonly writes = new Map<string, { by: string; doubt: Unconfirmed }>();

  /** Who made each write that has been cleared, by the object's identity. A paused owner may read it much later. */
  readonly earlier = new Map<string, string>();
  /** The identities of those that got no answer, and may yet land. */
  private readonly unanswered = new Set<string>();

  get isEmpty(): boolean {
    return this.writes.size === 0;
  }

  /** Call it before the set is sent, since a write has its readers called at once. */
  note(changes: Change[], by: OwnerKey, doubt: Pick<Unconfirmed, "why" | "except"> | undefined): void {
    if (!doubt && this.isEmpty) return;
    const entry = doubt && {
      by: ownerText(by),
      doubt: { why: doubt.why, scope: "plan" as const, except: doubt.except },
    };
    for (const { write, intent } of changes) {
      if (write && entry) this.writes.set(intent!.identity, entry).set(kindOf(intent!.ref), entry);
      else if (write) this.writes.delete(intent!.identity);
    }
  }

  noteResults(results: Result[]): void {
    for (const { change, error } of this.isEmpty ? [] : results) {
      const identity = identityOf(change.ref);
      if (error?.reason === "Unavailable" && !error.cause && this.writes.has(identity)) this.unanswered.add(identity);
      else this.unanswered.delete(identity);
    }
  }

  mayYetLand(identity: string): boolean {
    return this.unanswered.has(identity);
  }

  /** The doubt about another owner's write to any of these objects. */
  doubtAbout(keys: string[], reader: OwnerKey): Unconfirmed | undefined {
    return keys.map((key) => this.writes.get(key)).find((it) => it && it.by !== ownerText(reader))?.doubt;
  }

  /** Whether another owner's plan in doubt has ever written to any of these objects. */
  hasWritten(identities: string[], reader: OwnerKey): boolean {
    const writerOf = (key: string): string | undefined => this.writes.get(key)?.by ?? this.earlier.get(key);
    return identities.some((key) => (writerOf(key) ?? ownerText(reader)) !== ownerText(reader));
  }

  /** `earlier` is of use only while there is a previous version to compare with. */
  clear(keepsEarlier: boolean): void {
    for (const [key, { by }] of this.writes) {
      if (keepsEarlier) this.earlier.set(key, by);
      if (!this.unanswered.has(key)) this.writes.delete(key);
    }
  }
}
