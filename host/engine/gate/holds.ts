import { groupBy } from "../../base/collections.js";
import { Failure, messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/log.js";
import { hasCode } from "../../kube/errors.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { Held, HoldSettings, Waiting } from "../model/plugin.js";
import type { ConfigMapStore } from "../state/config-map-store.js";
import type { InventoryLocation } from "../state/inventory.js";
import {
  approvedSerial,
  covers,
  explain,
  type HeldChange,
  type Hold,
  type HoldReason,
  type HoldRecord,
  HOLDS_PREFIX,
  holdStore,
  type OwnerKey,
  ownerKey,
  ownerText,
  type Removal,
  subjectOf,
  summarize,
  unapproved,
  type Unconfirmed,
} from "./hold-record.js";
import {
  afterReconcile,
  NO_RECORD,
  type OwnerRecord,
  ownersIn,
  type Report,
  versionOf,
  withDoubt,
  withOwners,
} from "./owner-record.js";

/** The reconcile that asks for a delete. */
export interface Asker extends OwnerKey {
  /** Of the plugin's version. */
  revision: string;
  object: CachedObject | undefined;
}

type Edit = (record: HoldRecord) => HoldRecord;
type OwnerEdit = [owner: string, edit: (record: OwnerRecord) => OwnerRecord];

function applied(edits: OwnerEdit[], owners: Map<string, OwnerRecord>): Map<string, OwnerRecord> {
  for (const [owner, edit] of edits) owners.set(owner, edit(owners.get(owner) ?? NO_RECORD));
  return owners;
}

/**
 * What one plugin has waiting for approval, over all its versions and replicas.
 *
 * It guarantees that a token approves only the changes that its hold had when the token was made, and nothing once
 * that hold has ended. A held delete stays until its owner's reconcile has carried it out, or no longer wants it.
 * A record that cannot be stored holds all the same, on this replica.
 */
export class Holds {
  settings: HoldSettings = { approvals: [] };
  /** What is stored, with the edits that are yet to be. */
  record: HoldRecord;
  private readonly store: ConfigMapStore<HoldRecord>;
  private unsaved: Edit[] = [];
  /** The last write was forbidden, so the store's content is ahead of the ConfigMap. */
  private isRefused = false;
  /** What reconciles have shown since the last `publish`. */
  private reports: OwnerEdit[] = [];
  private nextFlush: Promise<void> | undefined;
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
    private readonly log: Logger,
  ) {
    this.store = holdStore(plugin, location);
    this.record = this.store.content;
    this.index();
  }

  get description(): string {
    return `the plugin's holds, ${this.store.description}`;
  }

  get hasUnsaved(): boolean {
    return this.reports.length + this.unsaved.length > 0;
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
    const [count, noun] = held.deletions > 0 ? [held.deletions, "delete"] : [changes, "release"];
    const subject = `${count} ${count === 1 ? `${noun} is` : `${noun}s are`} held, such as of ${held.examples[0]}`;
    const example = open.find((change) => subjectOf(change) === held.examples[0])!;
    return {
      state: "Waiting",
      reason: "DeletionsHeld",
      message: `${subject}: ${explain(example.why, example.limit)}; ${this.waysOn(held)}`,
      held,
    };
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
    if (this.isRefused) return `to go on, annotate the Plugin with reconcilium.dev/approve=${token}`;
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
    return this.view.byId.get(asked.id)?.some((it) => this.hasApproval(it) && covers(it, asked)) ?? false;
  }

  /** Why this removal is in the hold, other than for the limit. A delete is, also where another owner asked for it. */
  reasonFor({ id, action }: Removal, owner: OwnerKey): HoldReason | undefined {
    const others = action === "release" ? [] : (this.view.byId.get(id) ?? []);
    const change = this.of(owner).held.get(id) ?? others.find((it) => ownerText(it) !== ownerText(owner));
    return change?.why === "limit" ? undefined : change?.why;
  }

  /** Why the owner's plan is not to be trusted with this child yet, if so. */
  unconfirmed(asker: Asker, child: string): Unconfirmed["why"] | undefined {
    const { why, version, children } = this.of(asker).unconfirmed ?? {};
    const isEdited = version && (!asker.object || version !== versionOf(asker.object));
    const isOutgoing = why === "upgrade" && asker.revision === this.record.outgoing;
    return isEdited || isOutgoing || children?.includes(child) === false ? undefined : why;
  }

  concerns(owner: OwnerKey): boolean {
    return this.view.byOwner.size > 0 && this.view.byOwner.has(ownerText(owner));
  }

  reachLimit(limit: number): void {
    this.reachedLimit = limit;
  }

  /** The owner, or what it reads, has gone back in time. */
  noteRestore(owner: OwnerKey, children?: string[]): void {
    this.note(owner, (record) => withDoubt(record, { why: "ownerReplaced", children }));
  }

  report(asker: Asker, report: Report): void {
    // The version that is being replaced does not know what the next one wants.
    const shown =
      asker.revision === this.record.outgoing ? { ...report, undecided: undefined, unconfirmed: undefined } : report;
    const approved = new Set([...this.of(asker).held.values()].flatMap((it) => (this.hasApproval(it) ? it.id : [])));
    this.note(asker, (record) => afterReconcile(record, shown, approved));
  }

  /** A host that may not read ConfigMaps has no record. Rejects for any other failure. */
  async load(): Promise<void> {
    if (this.isRefused) return;
    await this.store.load().catch((error: unknown) => {
      if (!hasCode(error, 403)) throw new Failure(`cannot read ${this.description}: ${messageOf(error)}`);
    });
    this.index();
  }

  /** Puts what reconciles have reported in the record. */
  publish(): void {
    const { reports } = this;
    if (reports.length === 0) return;
    [this.reports, this.reachedLimit] = [[], -1];
    this.edit((record) => withOwners(record, applied(reports, ownersIn(record))));
  }

  /** Stores what has been reported. Those who ask together share one write, and a failure is left to the next `save`. */
  flush(): Promise<void> {
    return (this.nextFlush ??= this.store.idle.then(() => {
      this.nextFlush = undefined;
      this.publish();
      return this.save().catch(() => {});
    }));
  }

  /** Rejects where it should be tried again. */
  async save(beforeSend?: () => void): Promise<void> {
    const edits = [...this.unsaved];
    const edit: Edit = (stored) =>
      edits.filter((it) => this.unsaved.includes(it)).reduce((record, next) => next(record), stored);
    const saved = (): void => void (this.unsaved = this.unsaved.filter((it) => !edits.includes(it)));
    try {
      const before = this.store.content;
      await this.store.update(edit, beforeSend, saved);
      this.isRefused &&= this.store.content === before;
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
      const { upgrade, deletes, unconfirmed } = (this.store.content = edit(this.store.content));
      this.isRefused = Boolean(upgrade ?? deletes ?? unconfirmed);
      const message = `cannot write ${this.description}, so they last only until a restart: ${messageOf(error)}`;
      if (this.isRefused) this.log.warn(message, { plugin: this.plugin });
      saved();
    }
    this.index();
  }

  edit(edit: Edit): void {
    this.unsaved.push(edit);
    this.index();
  }

  async delete(beforeSend: () => void): Promise<void> {
    await this.load();
    await this.store.delete(beforeSend);
  }

  summarize({ tokens }: Hold, changes: HeldChange[]): Held {
    return summarize(tokens.at(-1)!.token, changes, `${this.location.namespace}/${HOLDS_PREFIX}${this.plugin}`);
  }

  private of(owner: OwnerKey): OwnerRecord {
    return this.view.byOwner.get(ownerText(owner)) ?? NO_RECORD;
  }

  private hasApproval({ approved, since }: HeldChange): boolean {
    return approved || since! <= this.view.serial;
  }

  private note(owner: OwnerKey, edit: OwnerEdit[1]): void {
    this.reports.push([ownerText(owner), edit]);
    applied(this.reports.slice(-1), this.view.byOwner);
  }

  private index(): void {
    const { approvals, limit = Infinity } = this.settings;
    const wasOpen = new Set(this.view?.open.map(({ id }) => id));
    const wasKnown = this.view?.byId;
    const { deletes } = (this.record = this.unsaved.reduce((record, edit) => edit(record), this.store.content));
    const changes = deletes?.changes ?? [];
    const open = unapproved(deletes, approvals).filter((it) => it.why !== "limit" || it.limit! >= limit);
    const isOpen = new Set(open.map(({ id }) => id));

    this.view = {
      byId: groupBy(changes, ({ id }) => id),
      byOwner: applied(this.reports, ownersIn(this.record)),
      open,
      serial: approvedSerial(deletes, approvals),
      limit: open.reduce((most, it) => Math.max(most, it.limit ?? -1), -1),
    };
    if (wasKnown) this.changed(changes.filter(({ id }) => !isOpen.has(id) && (wasOpen.has(id) || !wasKnown.has(id))));
  }
}
