import { LRUCache } from "lru-cache";
import type { PluginContext } from "../context/plugin-context.js";
import type { Change, ChangeSet, Result } from "../diff/change-set.js";
import { StaleObject } from "../model/errors.js";
import type { Listed } from "../read/query-handler.js";

interface Admitted {
  changes: Change[];
  landed: Promise<void>;
}

/** `lostOn`: the plan must not be carried out. Otherwise call `end` once it has been. */
export type Verdict = { lostOn: Listed } | { lostOn?: undefined; end(results: Result[]): void };

const EXEMPT: Verdict = { end() {} };

const writes = ({ write, refusal }: Change): boolean => write !== undefined || refusal?.cause === "immutable";

const concerns = (lists: Listed[], change: Change): boolean =>
  lists.some(({ result, entries }) => result.mayBeChangedBy(change, entries));

/**
 * Keeps the plans of one plugin from racing. It guarantees that a plan is admitted only if the lists that its call made
 * show the writes of every plan admitted before it. Others' changes stop no plan, or a busy list would starve them all.
 */
export class Races {
  /** How many plans have ended. Note it before a call. */
  ended = 0;
  private readonly endedByKind = new Map<string, number>();
  private readonly inFlight = new Set<Admitted>();
  /** By identity, the writes that got no answer, and may have landed. */
  private readonly unanswered = new LRUCache<string, Change>({ max: 256 });

  /** The last list that a plan both read and wrote to, and that plan's object. */
  private lastShared: { query?: string; key: string } | "warned" | undefined;

  constructor(private readonly plugin: PluginContext) {}

  /** Other replicas' plans cannot be seen, so the sign of a race is that two objects write to a list that they read. */
  warnUnderShards(key: string, { changes }: ChangeSet, lists: Listed[]): void {
    const { lastShared } = this;
    if (lastShared === "warned") return;
    const { result } = lists.find((list) => changes.some((it) => writes(it) && concerns([list], it))) ?? {};
    if (!result) return;
    this.lastShared = { query: result.cause.query, key };
    if (!lastShared || lastShared.query !== result.cause.query || lastShared.key === key) return;
    this.lastShared = "warned";
    const message = `its plans change a list of ${result.query.kind} that they read, and may race with other shards'`;
    this.plugin.log.warn(message, { hint: "set `serial: true` on the reconciler" });
  }

  /** `since` is `ended` as it was before the call. Throws StaleObject where it cannot tell. */
  async admit(set: ChangeSet, lists: Listed[], since: number): Promise<Verdict> {
    const changes = set.changes.filter(writes);
    if (changes.length === 0 && set.requests.length === 0) return EXEMPT;
    // Only the server knows what a write leaves, so a plan that may matter is waited for.
    for (let obstacle; lists.length > 0 && (obstacle = this.obstacleTo(lists));) await obstacle;
    const lostOn = lists.find(
      ({ result, version }) => result.version !== version && (this.endedByKind.get(result.query.kind) ?? 0) > since,
    );
    if (lostOn) return { lostOn };

    let land!: () => void;
    const plan = { changes, landed: new Promise<void>((resolve) => (land = resolve)) };
    this.inFlight.add(plan);
    return {
      end: (results) => {
        this.inFlight.delete(plan);
        this.noteEnded(changes);
        for (const { change, error, sent } of results)
          if (sent && change.write && error?.reason === "Unavailable")
            this.unanswered.set(change.intent!.identity, change);
        land();
      },
    };
  }

  private noteEnded(changes: Change[]): void {
    this.ended++;
    for (const { ref } of changes) this.endedByKind.set(ref.kind, this.ended);
  }

  private obstacleTo(lists: Listed[]): Promise<void> | undefined {
    for (const { changes, landed } of this.inFlight) if (changes.some((it) => concerns(lists, it))) return landed;
    const change = this.unanswered.find((it) => concerns(lists, it));
    if (!change) return undefined;
    const { ref, resource, live, identity } = change.intent!;
    return this.plugin
      .cluster(ref.cluster)
      .cache.fetch(resource, ref, live)
      .then(
        () => {
          this.unanswered.delete(identity);
          this.noteEnded([change]);
        },
        () => Promise.reject(new StaleObject()),
      );
  }
}
