import { groupBy } from "../../base/collections.js";
import { messageOf } from "../../base/errors.js";
import type { End } from "../cache/cluster-cache.js";
import type { Held, HoldSettings, Waiting } from "../model/plugin.js";
import type { InventoryLocation } from "../state/inventory.js";
import { Doubts } from "./doubts.js";
import {
  approvedSerial,
  covers,
  type HeldChange,
  type Hold,
  type HoldReason,
  HOLDS_PREFIX,
  type OwnerKey,
  ownerKey,
  ownerText,
  type Removal,
  summarize,
  unapproved,
  whatIsHeld,
} from "./hold-record.js";
import {
  afterReconcile,
  type Asker,
  isOutgoing,
  NO_RECORD,
  type OwnerRecord,
  ownersIn,
  type Report,
  versionOf,
  withDoubt,
  withOwners,
} from "./owner-record.js";
import { StoredHolds } from "./stored-holds.js";

/** `revision` is that of the version which last took over, if the record has one. */
type OwnerEdit = [owner: string, edit: (record: OwnerRecord, revision?: string) => OwnerRecord];

function applied(edits: OwnerEdit[], owners: Map<string, OwnerRecord>, revision?: string): Map<string, OwnerRecord> {
  for (const [owner, edit] of edits) owners.set(owner, edit(owners.get(owner) ?? NO_RECORD, revision));
  return owners;
}

/**
 * What one plugin has waiting for approval, over all its versions and replicas.
 *
 * It guarantees that a token approves only the changes that its hold had when the token was made, and nothing once
 * that hold has ended. A held delete stays until its owner's reconcile has carried it out, or no longer wants it.
 */
export class Holds extends StoredHolds {
  settings: HoldSettings = { approvals: [] };
  readonly doubts: Doubts = new Doubts(this);
  /** What reconciles have shown since the last `publish`. */
  private reports: OwnerEdit[] = [];
  private hasCreated = false;
  private nextFlush: Promise<string | void> | undefined;
  /** Set from the first delete that the limit holds, before that is published. */
  private reachedLimit = -1;
  private view!: {
    byId: Map<string, HeldChange[]>;
    /** With the reports. */
    byOwner: Map<string, OwnerRecord>;
    open: HeldChange[];
    serial: number;
    limit: number;
  };

  constructor(
    private readonly plugin: string,
    private readonly location: InventoryLocation,
    /** Hears of every change, with the owners whose held deletes may now go. */
    private readonly changed: (freed: OwnerKey[]) => void,
  ) {
    super(plugin, location);
    this.index();
  }

  get hasUnsaved(): boolean {
    return this.reports.length + this.unsaved.length > 0;
  }

  get hasReports(): boolean {
    return this.reports.length > 0;
  }

  get howToApprove(): string {
    const where = this.location.catalog === "cluster" ? "" : ` --namespace ${this.location.namespace}`;
    return `to see it all and go on, run \`reconcilium approve ${this.plugin}${where}\``;
  }

  /** The deletes of the running version that wait. */
  get problem(): Waiting | undefined {
    const { open } = this.view;
    if (open.length === 0) return undefined;
    const { changes, failures, ...summary } = this.summarize(this.record.deletes!, open);
    const held = changes ? { ...summary, changes } : summary;
    return {
      state: "Waiting",
      reason: "DeletionsHeld",
      message: `${whatIsHeld(held, open)}; ${this.waysOn(held)}`,
      held,
    };
  }

  /** By `ownerText`. */
  get byOwner(): ReadonlyMap<string, OwnerRecord> {
    return this.view.byOwner;
  }

  /** The owners that the record names. */
  get owners(): OwnerKey[] {
    return [...this.view.byOwner.keys()].map(ownerKey);
  }

  /** Raising the limit is a decision, and so ends what it held. */
  get hasReachedLimit(): boolean {
    return Math.max(this.reachedLimit, this.view.limit) >= (this.settings.limit ?? Infinity);
  }

  /** A file has no annotation to set, so its message names the token too. */
  waysOn({ token }: Held): string {
    if (this.refusal) return `to go on, annotate the Plugin with reconcilium.dev/approve=${token}`;
    return (
      this.howToApprove +
      (this.location.catalog === "cluster"
        ? ""
        : `, or annotate the Plugin in its file with reconcilium.dev/approve=${token}`)
    );
  }

  configure(settings: HoldSettings): void {
    this.settings = settings;
    this.index();
  }

  isApproved(asked: Removal): boolean {
    const isLeft = (it: HeldChange): boolean => this.of(it).held.has(it.id);
    return this.view.byId.get(asked.id)?.some((it) => this.hasApproval(it) && covers(it, asked) && isLeft(it)) ?? false;
  }

  /** It sees those that have only just been reported too. */
  findUnapproved(matches: (change: HeldChange) => boolean): HeldChange | undefined {
    for (const { held } of this.view.byOwner.values())
      for (const change of held.values()) if (matches(change) && !this.isApproved(change)) return change;
    return undefined;
  }

  /**
   * Why this removal is in the hold, other than for the limit. A delete is, also where another owner asked for it; and a
   * request, also where its content has changed.
   */
  reasonFor({ id, action, request }: Removal, owner: OwnerKey): HoldReason | undefined {
    const { held } = this.of(owner);
    const isAlike = (it: HeldChange): boolean =>
      request
        ? it.request === request && !this.hasApproval(it)
        : action !== "release" && ownerText(it) !== ownerText(owner);
    const change = held.get(id) ?? (request ? [...held.values()] : this.view.byId.get(id))?.find(isAlike);
    return change?.why === "limit" ? undefined : change?.why;
  }

  endOf(owner: OwnerKey): End | undefined {
    return this.of(owner).end;
  }

  noteEnd(owner: OwnerKey, end: End | undefined): void {
    this.note(owner, (record) => ({ ...record, end }));
  }

  concerns(owner: OwnerKey): boolean {
    return this.view.byOwner.size > 0 && this.view.byOwner.has(ownerText(owner));
  }

  reachLimit(limit: number): void {
    this.reachedLimit = limit;
  }

  /** The owner, or what it reads, has gone back in time. */
  noteRestore(owner: OwnerKey & Partial<Asker>, children?: string[]): void {
    const current = owner.object && versionOf(owner.object);
    // What was approved before the owner went back was not approved for this.
    const spent = children ? new Set() : this.approvedFor(owner);
    this.note(owner, (record) => {
      const open = new Map([...record.held].filter(([id]) => !spent.has(id)));
      const scope = children ? { scope: "children" as const, ids: children } : { scope: "plan" as const };
      return withDoubt({ ...record, held: open }, { why: "ownerReplaced", ...scope }, current);
    });
    // At once, so that what is held again gets a new token.
    if (spent.size > 0) this.enterReports();
  }

  /** A new version may have been rehearsed before these children existed. */
  noteCreated(asker: Asker, children: string[]): void {
    this.note(asker, (record, revision) =>
      isOutgoing(asker, revision)
        ? withDoubt(record, { why: "upgrade", version: versionOf(asker.object!), scope: "children", ids: children })
        : record,
    );
    this.hasCreated = true;
  }

  report(asker: Asker, report: Report): void {
    const approved = this.approvedFor(asker);
    this.note(asker, (record, revision) => afterReconcile(record, report, approved, isOutgoing(asker, revision)));
  }

  /** Puts what reconciles have reported in the record, and stores that. */
  publish(): Promise<void> {
    this.enterReports();
    return this.save();
  }

  /** Like `publish`, and those who ask together share one write. Says why that failed, if it did. */
  flush(): Promise<string | void> {
    return (this.nextFlush ??= this.store.idle.then(() => {
      this.nextFlush = undefined;
      return this.publish().catch(messageOf);
    }));
  }

  summarize({ tokens }: Hold, changes: HeldChange[]): Held {
    return summarize(tokens.at(-1)!.token, changes, `${this.location.namespace}/${HOLDS_PREFIX}${this.plugin}`);
  }

  private enterReports(): void {
    const { reports } = this;
    if (reports.length === 0) return;
    [this.reports, this.reachedLimit] = [[], -1];
    this.edit((record) => withOwners(record, applied(reports, ownersIn(record), record.revision)));
    // Only the server knows which version has taken over.
    if (this.hasCreated) this.store.distrust();
    this.hasCreated = false;
  }

  of(owner: OwnerKey): OwnerRecord {
    return this.view.byOwner.get(ownerText(owner)) ?? NO_RECORD;
  }

  private hasApproval({ approved, since }: HeldChange): boolean {
    return approved || since! <= this.view.serial;
  }

  private approvedFor(owner: OwnerKey): Set<string> {
    return new Set([...this.of(owner).held.values()].flatMap((it) => (this.hasApproval(it) ? it.id : [])));
  }

  /** It counts at once, and is stored by the next `publish`. */
  note(owner: OwnerKey, edit: OwnerEdit[1]): void {
    this.reports.push([ownerText(owner), edit]);
    applied(this.reports.slice(-1), this.view.byOwner, this.record.revision);
  }

  protected index(): void {
    const { approvals, limit = Infinity } = this.settings;
    const wasOpen = new Set(this.view?.open.map(({ id }) => id));
    const wasKnown = this.view?.byId;
    const { deletes, revision } = this.record;
    const changes = deletes?.changes ?? [];
    const open = unapproved(deletes, approvals).filter((it) => it.why !== "limit" || it.limit! >= limit);
    const isOpen = new Set(open.map(({ id }) => id));

    this.view = {
      byId: groupBy(changes, ({ id }) => id),
      byOwner: applied(this.reports, ownersIn(this.record), revision),
      open,
      serial: approvedSerial(deletes, approvals),
      limit: open.reduce((most, it) => Math.max(most, it.limit ?? -1), -1),
    };
    if (wasKnown) this.changed(changes.filter(({ id }) => !isOpen.has(id) && (wasOpen.has(id) || !wasKnown.has(id))));
  }
}
