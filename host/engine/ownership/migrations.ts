// Turns what earlier releases stored into today's forms. No other file knows of them.
// An upgrade rewrites no child, so what an old mark lacks is noted in the plugin's inventory instead.
import type { ManagedFieldsEntry } from "../../kube/objects.js";
import { childManager, isChildManager, type Mark, type MarkedObject } from "./marks.js";
import { lastWriteOf, secondsOf } from "./proof.js";

// At 23 bytes each, these leave a third of a ConfigMap free.
const MOST_NOTES = 30_000;

/** Release 0.1 wrote no UID, no kind, and no list of the managers that it adopted a child from. */
export function migrateMark(mark: Mark, live: MarkedObject, recordedKind: string | undefined): Mark {
  const { kind = recordedKind, adopted, uid, earlier } = mark.value;
  if (kind === mark.value.kind && !adopted) return mark;
  const adoption = adopted && {
    earlier: earlier ?? earlierManagers(mark, live.managedFields ?? []),
    adopting: uid === undefined || undefined,
  };
  return { id: mark.id, value: { ...mark.value, kind, ...adoption } };
}

/** Only an apply can come to share a field after our own, and that leaves a later time. */
function earlierManagers(mark: Mark, entries: ManagedFieldsEntry[]): string[] | undefined {
  const ours = entries.some(({ manager, operation }) => manager === childManager(mark) && operation === "Apply");
  if (!ours) return undefined;
  const ourTime = lastWriteOf(mark, entries) ?? 0;
  const earlier = entries.filter(({ operation, time }) => operation !== "Apply" || (secondsOf(time) ?? 0) < ourTime);
  return earlier.map(({ manager = "" }) => manager).filter((manager) => !isChildManager(manager));
}

/** The part of an inventory that completes old marks. */
export interface StoredNotes {
  /** By kind, the ids of the owners whose marks name none. */
  owners?: Record<string, string[]>;
}

export class MarkNotes {
  private readonly kinds = new Map<string, string>();
  private unsaved: string[] = [];

  get hasUnsaved(): boolean {
    return this.unsaved.length > 0;
  }

  kindOf(ownerId: string): string | undefined {
    return this.kinds.get(ownerId);
  }

  load({ owners = {} }: StoredNotes): void {
    for (const [kind, ids] of Object.entries(owners)) for (const id of ids) this.kinds.set(id, kind);
  }

  /** Call it for each child that a plan names, with the mark that it has. */
  complete({ id, value }: Mark, ownerKind: string): void {
    if (value.kind || value.referenced || this.kinds.has(id)) return;
    this.kinds.set(id, ownerKind);
    this.unsaved.push(id);
  }

  /** The edit that stores what is new. Losing it only leaves children behind, and the next start notes them anew. */
  takeUnsaved(): (stored: StoredNotes) => StoredNotes {
    const ids = this.unsaved.splice(0);
    return (stored) => {
      const owners = structuredClone(stored.owners ?? {});
      const known = new Set(Object.values(owners).flat());
      const added = ids.filter((id) => !known.has(id)).slice(0, Math.max(0, MOST_NOTES - known.size));
      for (const id of added) (owners[this.kinds.get(id)!] ??= []).push(id);
      return { owners };
    };
  }
}
