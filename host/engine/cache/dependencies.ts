// Reading is subscribing: whoever reads a Dependency is enqueued when it changes, until a later call no longer reads it.
import type { Cause } from "../model/observer.js";
import type { ReconcileSpan } from "../model/tracing.js";

export interface Trigger extends Cause {
  /** See loop-detector.ts. */
  depth?: number;
  /** It goes ahead of all others. */
  urgent?: boolean;
}

export interface Reader {
  enqueue(trigger: Trigger): void;
  /** Of its reconcile in progress, where traces are on. */
  span?: ReconcileSpan;
}

/** Something that can be read and can change. */
export class Dependency {
  readonly readers = new Set<Reader>();

  /** `unused` runs when the last reader leaves, and frees whatever kept the dependency current. */
  constructor(private readonly unused?: () => void) {}

  notify(trigger: Trigger): void {
    for (const reader of this.readers) reader.enqueue(trigger);
  }

  leave(reader: Reader): void {
    if (this.readers.delete(reader) && this.readers.size === 0) this.unused?.();
  }
}

/** Repeats `attempt`, each time that what it read has changed, until it gives something. It is given its reader. */
export async function untilKnown<T>(
  signal: AbortSignal,
  attempt: (dependencies: Dependencies) => Promise<T | undefined> | T | undefined,
): Promise<T> {
  let wake!: () => void;
  const enqueue = (): void => wake();
  const dependencies = new Dependencies({ enqueue });
  signal.addEventListener("abort", enqueue);
  try {
    for (;;) {
      signal.throwIfAborted();
      const woken = new Promise<void>((resolve) => (wake = resolve));
      const result = await attempt(dependencies);
      if (result !== undefined) return result;
      await woken;
    }
  } finally {
    signal.removeEventListener("abort", enqueue);
    dependencies.clear();
  }
}

/** What one reader depends on. */
export class Dependencies {
  private held: Dependency[] = [];
  private fresh: Set<Dependency> | undefined;
  private releases: (() => void)[] | undefined;

  constructor(readonly reader: Reader) {}

  /** Subscribes at once rather than when the call ends: a change in between would otherwise be lost. */
  track<T extends Dependency>(dependency: T): T {
    dependency.readers.add(this.reader);
    (this.fresh ??= new Set()).add(dependency);
    return dependency;
  }

  /** Runs `release` when the present call ends, with its writes. */
  untilEnd(release: () => void): void {
    (this.releases ??= []).push(release);
  }

  /**
   * Ends a call, and drops what only earlier calls read. Old subscriptions go after new ones are made, so what both
   * calls read is never without a reader, and keeps its cache.
   */
  commit(): void {
    const fresh = this.fresh;
    for (const dependency of this.held) if (!fresh?.has(dependency)) dependency.leave(this.reader);
    this.held = fresh ? [...fresh] : [];
    this.releases?.forEach((release) => release());
    this.fresh = this.releases = undefined;
  }

  /** Ends a call that was cut short. It may have been about to read the rest, so everything is kept. */
  extend(): void {
    for (const dependency of this.held) this.track(dependency);
    this.commit();
  }

  clear(): void {
    this.extend();
    this.commit();
  }
}
