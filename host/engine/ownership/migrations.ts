// Turns what earlier releases stored into today's forms. No other file knows of them.
// An upgrade rewrites no child, so what an old mark lacks is noted in the plugin's inventory instead.
import { jsonEqual } from "../../base/json.js";
import type { ManagedFieldsEntry } from "../../kube/objects.js";
import { isSecret } from "../model/scopes.js";
import { childManager, isChildManager, type Mark, type MarkedObject, type MarkValue } from "./marks.js";
import { lastWriteOf, secondsOf } from "./proof.js";

// Of each kind of note. Together they leave a sixth of a ConfigMap free.
const MOST_OWNERS = 30_000;
const MOST_SECRETS = 3_000;
// The rest of that room is for the Secrets that are retained.
const MOST_PLAIN_SECRETS = 2_000;

type Retain = NonNullable<MarkValue["retain"]>;

export interface Notes {
  /** By the owner's id. */
  kinds: ReadonlyMap<string, string>;
  /** By the Secret's UID. */
  retained: ReadonlyMap<string, Retain>;
}

/** Release 0.1 wrote no UID, no kind and no list of the managers that it adopted a child from. 0.2 wrote no `retain`. */
export function migrateMark(mark: Mark, live: MarkedObject, notes?: Notes): Mark {
  const { adopted, uid, earlier, hash } = mark.value;
  // Only a child that is made once has no hash. Any other that no plan has named yet may have been generated.
  const noted = isSecret(live) ? (notes?.retained.get(live.uid) ?? (hash === undefined ? [] : true)) : undefined;
  const { kind = notes?.kinds.get(mark.id), retain = noted } = mark.value;
  if (kind === mark.value.kind && retain === mark.value.retain && !adopted) return mark;
  const adoption = adopted && {
    earlier: earlier ?? earlierManagers(mark, live.managedFields ?? []),
    adopting: uid === undefined || undefined,
  };
  return { id: mark.id, value: { ...mark.value, kind, retain, ...adoption } };
}

/** Only an apply can come to share a field after our own, and that leaves a later time. */
function earlierManagers(mark: Mark, entries: ManagedFieldsEntry[]): string[] | undefined {
  const ours = entries.some(({ manager, operation }) => manager === childManager(mark) && operation === "Apply");
  if (!ours) return undefined;
  const ourTime = lastWriteOf(mark, entries) ?? 0;
  const earlier = entries.filter(({ operation, time }) => operation !== "Apply" || (secondsOf(time) ?? 0) < ourTime);
  return earlier.map(({ manager = "" }) => manager).filter((manager) => !isChildManager(manager));
}

/** The parts of an inventory that are there for earlier releases' sake. */
export interface OldInventory {
  /** By kind, the ids of the owners whose marks name none. */
  owners?: Record<string, string[]>;
  retained?: Record<string, Retain>;
  /** Release 0.2 kept its held deletes here, with no list of them. */
  deletions?: { holds?: { limit: number }[] };
}

/** The limit that 0.2 had reached. The next plans show again what it held, and that gets the same token. */
export function limitReachedBefore({ deletions }: OldInventory): number | undefined {
  return deletions?.holds?.[0]?.limit;
}

export class MarkNotes implements Notes {
  readonly kinds = new Map<string, string>();
  readonly retained = new Map<string, Retain>();
  private unsaved = { owners: [] as string[], secrets: [] as string[] };

  get hasUnsaved(): boolean {
    return this.unsaved.owners.length + this.unsaved.secrets.length > 0;
  }

  load({ owners = {}, retained = {} }: OldInventory): void {
    for (const [kind, ids] of Object.entries(owners)) for (const id of ids) this.kinds.set(id, kind);
    for (const [uid, retain] of Object.entries(retained))
      if (!this.unsaved.secrets.includes(uid)) this.retained.set(uid, retain);
  }

  /** Call it for each child that a plan names, with its mark, and with what a new mark would say. */
  complete(live: MarkedObject, mark: Mark, { kind, retain }: { kind: string; retain: Retain | undefined }): void {
    const { id, value } = mark;
    if (!value.kind && !value.referenced && !this.kinds.has(id)) {
      this.kinds.set(id, kind);
      this.unsaved.owners.push(id);
    }
    if (retain === undefined || value.retain !== undefined || !isSecret(live)) return;
    if (jsonEqual(migrateMark(mark, live, this).value.retain, retain)) return;
    this.retained.set(live.uid, retain);
    this.unsaved.secrets.push(live.uid);
  }

  /**
   * The edit that stores what is new, and what to call once it has. 0.2's holds go only once today's record has one in
   * their place: an idle queue does not show that every object has been planned.
   */
  toSave(holdsAtLimit: boolean): { edit<T extends OldInventory>(stored: T): T; saved(): void } {
    const unsaved = structuredClone(this.unsaved);
    const saved = (): void => {
      this.unsaved.owners.splice(0, unsaved.owners.length);
      this.unsaved.secrets.splice(0, unsaved.secrets.length);
    };
    const edit = <T extends OldInventory>(stored: T): T => {
      const next = structuredClone(stored);
      const known = new Set(Object.values(next.owners ?? {}).flat());
      for (const id of unsaved.owners.filter((id) => !known.has(id)).slice(0, Math.max(0, MOST_OWNERS - known.size))) {
        ((next.owners ??= {})[this.kinds.get(id)!] ??= []).push(id);
      }
      let count = Object.keys(next.retained ?? {}).length;
      for (const uid of unsaved.secrets) {
        const retain = this.retained.get(uid)!;
        const isNew = next.retained?.[uid] === undefined;
        if (isNew && count >= (retain ? MOST_SECRETS : MOST_PLAIN_SECRETS)) continue;
        (next.retained ??= {})[uid] = retain;
        count += Number(isNew);
      }
      if (holdsAtLimit) delete next.deletions?.holds;
      return next;
    };
    return { edit, saved };
  }
}
