import type { ChangeSet } from "../diff/change-set.js";
import type { KindRef } from "../model/scopes.js";
import type { MarkValue } from "../ownership/marks.js";
import { DoubtedWrites, kindOf } from "./doubted-writes.js";
import { isRestore, type OwnerKey, type Removal, type Unconfirmed } from "./hold-record.js";
import type { Holds } from "./holds.js";
import {
  afterComparing,
  type Asker,
  CLOCK_SKEW_SECONDS,
  isAbout,
  isAboutAll,
  isComparable,
  isOutgoing,
  needsPrevious,
  versionOf,
  withDoubt,
} from "./owner-record.js";
import { retryKeyOf } from "./retries.js";

const SETTLING_SECONDS = 300;

/** Where the version before can be asked, nothing waits for a person, and so the doubt may as well cover all. */
const isCompared = ({ scope, against }: Unconfirmed, { previous }: Asker): boolean =>
  scope === "firstPlan" && previous !== undefined && against === previous;

const awaitsRetry = (doubt: Unconfirmed, asker: Asker): boolean =>
  !isCompared(doubt, asker) && doubt.retries?.every((key) => asker.isRetrying?.(key)) === true;

/**
 * Which owners' plans are not to be trusted with a delete yet, after an upgrade or a restore.
 *
 * A doubt is part of the hold record, but no hold: nobody is asked anything until a plan wants a delete that it covers.
 */
export class Doubts {
  readonly writes = new DoubtedWrites();
  /** By cluster, how many of its rewinds the plugin has heard of. */
  private readonly rewinds = new Map<string, number>();

  constructor(private readonly holds: Pick<Holds, "record" | "settings" | "of" | "note" | "byOwner" | "concerns">) {}

  /** Those that apply to this reconcile, or will once what has failed succeeds. */
  about(asker: Asker): Unconfirmed[] {
    const { object, previous, revision } = asker;
    return this.holds.of(asker).unconfirmed.filter((doubt) => {
      const isEdited = doubt.version && (!object || doubt.version !== versionOf(object));
      // It is about a later version than the asker's, or one that has been rolled back.
      const isOthers = doubt.against
        ? doubt.against === revision
        : doubt.scope !== "held" && doubt.of !== revision && isOutgoing(asker, this.holds.record.revision);
      const isMoot = doubt.why === "upgrade" && isOthers;
      const hasLapsed = needsPrevious(doubt) && doubt.against !== previous;
      return !isEdited && !isMoot && !hasLapsed && (doubt.scope === "cleanup") === Boolean(object?.terminating);
    });
  }

  /** Why the owner's plan is not to be trusted with this removal, if so. `createdAt` is for a child of its own. */
  reasonFor(asker: Asker, removal: Removal, createdAt = 0): Unconfirmed["why"] | undefined {
    const isOwnMaking = createdAt > (this.holds.record.rehearsedAt ?? Infinity) + CLOCK_SKEW_SECONDS;
    const covering = this.about(asker).filter((it) => {
      const hasPrevious = asker.previous !== undefined && it.against === asker.previous;
      const isTooNew = isOwnMaking && it.why === "upgrade" && isAboutAll(it) && !hasPrevious;
      return !isTooNew && !awaitsRetry(it, asker) && isAbout(it, removal);
    });
    return (covering.find(({ why }) => isRestore(why)) ?? covering[0])?.why;
  }

  /** Whether the record already has a restore's doubt about this very child, even one that an edit has ended. */
  knowsRestore(owner: OwnerKey, child: string): boolean {
    const { held, unconfirmed } = this.holds.of(owner);
    return (
      held.get(child)?.why === "ownerReplaced" ||
      unconfirmed.some((it) => isRestore(it.why) && "ids" in it && it.ids.includes(child))
    );
  }

  /** Takes a cluster's count of rewinds, and says whether the plugin had missed any. */
  hearOfRewinds(cluster: string, count: number): boolean {
    const heard = this.rewinds.get(cluster) ?? count;
    this.rewinds.set(cluster, count);
    return heard < count;
  }

  /** Call it before the set is sent. Whoever acts on the writes of a plan in doubt is in the same doubt. */
  noteWrites({ changes }: ChangeSet, asker: Asker): void {
    const isAgreed = (doubt: Unconfirmed): boolean => !!asker.isAgreed && isCompared(doubt, asker);
    const doubts = this.holds.concerns(asker) ? this.about(asker).filter((it) => isAboutAll(it) && !isAgreed(it)) : [];
    this.writes.note(
      changes,
      asker,
      doubts.find((it) => !awaitsRetry(it, asker)),
    );
    for (const doubt of doubts.filter((it) => awaitsRetry(it, asker)))
      this.writes.note(
        changes.filter((it) => doubt.retries!.includes(retryKeyOf(it))),
        asker,
        doubt,
      );
  }

  /** The owner's next plan follows from the host's writes to these objects, given by identity. */
  noteCauses(owner: OwnerKey, objects: string[]): void {
    const doubt = this.writes.doubtAbout(objects, owner);
    if (doubt) this.holds.note(owner, (record) => withDoubt(record, doubt));
  }

  /** Whether the version that runs took over so lately that its first writes may still be landing. */
  isSettling(now: number): boolean {
    return now / 1000 <= this.holds.record.rehearsedAt! + SETTLING_SECONDS;
  }

  hasJustReplaced(revision: string, now: number): boolean {
    return this.holds.record.against === revision && this.isSettling(now);
  }

  /** Whether another version than the asker's had taken over by this second. */
  isOfLaterVersion(asker: Asker, second: number): boolean {
    const { revision, rehearsedAt = Infinity } = this.holds.record;
    return isOutgoing(asker, revision) && second >= rehearsedAt - CLOCK_SKEW_SECONDS;
  }

  /** Doubts the children that are new to this host, if a version wrote them that a restored or lost record lacks. */
  noteUnrecorded({ state, changes, unlisted = [] }: ChangeSet, asker: Asker): void {
    const { epoch = 0 } = this.holds.record;
    if (state !== "living" || !asker.object || this.holds.settings.approval === "Never") return;
    const ids = [...changes.map(({ intent }) => intent), ...unlisted].flatMap((it) =>
      it && "owner" in it && !it.observed && (it.live?.ownedBy(it.owner.id)?.value.epoch ?? 0) > epoch
        ? it.live!.uid
        : [],
    );
    const doubt: Unconfirmed = { why: "upgrade", scope: "held", ids: [...new Set(ids)] };
    if (ids.length > 0) this.holds.note(asker, (record) => withDoubt(record, doubt));
  }

  /** Whether an earlier version left this child, and this one was rehearsed without its kind. */
  wasOverlooked(ref: KindRef, { epoch }: MarkValue, createdAt: number): boolean {
    const { kinds, rehearsedAt, epoch: current } = this.holds.record;
    return kinds?.includes(kindOf(ref)) === false && epoch !== current && createdAt <= rehearsedAt!;
  }

  /** The owner's plan drops these children, and no rehearsal saw that. */
  noteUnrehearsed(asker: Asker, ids: string[]): void {
    const version = versionOf(asker.object!);
    const doubt: Unconfirmed = { why: "upgrade", scope: "children", ids, version, against: asker.previous };
    this.holds.note(asker, (record) => ({ ...record, unconfirmed: [...record.unconfirmed, doubt] }));
  }

  /** Whether any owner may yet be compared with this revision. */
  need(revision: string): boolean {
    for (const { unconfirmed } of this.holds.byOwner.values())
      if (unconfirmed.some(({ against }) => against === revision)) return true;
    return false;
  }

  mayCompare(asker: Asker): boolean {
    return this.holds.of(asker).unconfirmed.some((it) => isComparable(it, asker.previous!, versionOf(asker.object!)));
  }

  /** The version before would send the `common` deletes too. */
  noteCompared(asker: Asker, common: string[], differs: boolean): void {
    const current = versionOf(asker.object!);
    const compared = (it: Unconfirmed): Unconfirmed =>
      isComparable(it, asker.previous!, current) ? afterComparing(it, common, current, differs) : it;
    this.holds.note(asker, (record) => ({ ...record, unconfirmed: record.unconfirmed.map(compared) }));
  }
}
