/**
 * `urgent`: the host holds something that is lost unless the plugin is called before it stops.
 * `edit`: someone changed the object itself. `fresh`: something that it reads or owns has changed.
 * `background`: start-up, timers, and changes for an object that is failing. `retry`: nothing has changed.
 */
export const PRIORITIES = ["urgent", "edit", "fresh", "background", "retry"] as const;
export type Priority = (typeof PRIORITIES)[number];

// A steady stream at one priority must not shut the lower ones out for ever.
const MOST_TIMES_PASSED_OVER = 16;

/** The order in which waiting work starts. Within a priority, groups take turns. */
export class PriorityQueue<T> {
  /** A group's iterator stays with it, since a new one would skip again all that was taken from its Set. */
  private readonly levels = PRIORITIES.map(() => ({
    passedOver: 0,
    groups: new Map<string, { items: Set<T>; oldest: Iterator<T> }>(),
  }));

  push(priority: Priority, group: string, item: T): void {
    const { groups } = this.levels[PRIORITIES.indexOf(priority)]!;
    const items = groups.get(group)?.items ?? new Set();
    if (items.add(item).size === 1) groups.set(group, { items, oldest: items.values() });
  }

  remove(priority: Priority, group: string, item: T): void {
    const { groups } = this.levels[PRIORITIES.indexOf(priority)]!;
    const items = groups.get(group)?.items;
    if (items?.delete(item) && items.size === 0) groups.delete(group);
  }

  /** The next item of this priority or a higher one. */
  shift(lowest: Priority): T | undefined {
    const levels = this.levels.slice(0, PRIORITIES.indexOf(lowest) + 1).filter(({ groups }) => groups.size > 0);
    const next = levels.find(({ passedOver }) => passedOver >= MOST_TIMES_PASSED_OVER) ?? levels[0];
    if (!next) return undefined;
    // Those below `lowest` count too, or a caller that often leaves them out would slow them many times over.
    for (const level of this.levels)
      if (level.groups.size > 0) level.passedOver = level === next ? 0 : level.passedOver + 1;
    const [name, group] = next.groups.entries().next().value!;
    const item = group.oldest.next().value as T;
    group.items.delete(item);
    next.groups.delete(name);
    if (group.items.size > 0) next.groups.set(name, group);
    return item;
  }
}
