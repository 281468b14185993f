import { Failure, messageOf } from "../../base/errors.js";
import type { Logger } from "../../base/log.js";
import { hasCode } from "../../kube/errors.js";
import type { CachedObject } from "../cache/cached-object.js";
import type { Held, HoldSettings, Waiting } from "../model/plugin.js";
import type { ConfigMapStore } from "../state/config-map-store.js";
import type { InventoryLocation } from "../state/inventory.js";
import {
  ANY_VERSION,
  approvedSerial,
  explain,
  type HeldChange,
  type Hold,
  type HoldReason,
  type HoldRecord,
  HOLDS_PREFIX,
  holdStore,
  onlyReleases,
  type OwnerKey,
  ownerText,
  subjectOf,
  summarize,
  unapproved,
  versionOf,
  withDeletes,
} from "./hold-record.js";

/** The reconcile that asks for a delete. */
export interface Asker extends OwnerKey {
  /** Of the plugin's version. */
  revision: string;
  object: CachedObject | undefined;
}

type Edit = (record: HoldRecord) => HoldRecord;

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
  /** By owner, what its reconciles have said since the last `publish`. With `wanted`, it wants no other delete. */
  private reports = new Map<string, { held: Map<string, HeldChange>; wanted?: Set<string>; undecided?: string[] }>();
  /** Set from the first delete that the limit holds, before that is published. */
  private reachedLimit = -1;
  private view!: {
    byId: Map<string, HeldChange>;
    owners: Set<string>;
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
    return this.reports.size + this.unsaved.length > 0;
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

  /** The owners that have held deletes. */
  get owners(): OwnerKey[] {
    return this.record.deletes?.changes ?? [];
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

  isApproved(id: string, toRelease = false): boolean {
    const change = this.view.byId.get(id);
    if (!change || (onlyReleases(change) && !toRelease)) return false;
    return change.approved || change.since! <= this.view.serial;
  }

  /** Why this delete is in the hold, other than for the limit. */
  reasonFor(id: string, owner: OwnerKey): HoldReason | undefined {
    const why = (this.view.byId.get(id) ?? this.reports.get(ownerText(owner))?.held.get(id))?.why;
    return why === "limit" ? undefined : why;
  }

  /** Whether no rehearsal saw this plan. Once someone has edited the object, its plan is their doing. */
  isUnrehearsed(asker: Asker, child?: string): boolean {
    const { version, children } = this.record.unrehearsed?.[ownerText(asker)] ?? {};
    if (!version || (child && children?.includes(child) === false) || asker.revision === this.record.outgoing)
      return false;
    return version === ANY_VERSION || (asker.object !== undefined && version === versionOf(asker.object));
  }

  /** The plugin's own write may raise an object's generation, and is nobody's edit. */
  noteOwnWrite(asker: Asker, after: CachedObject): void {
    const [owner, was, is] = [ownerText(asker), versionOf(asker.object!), versionOf(after)];
    const isAtThat = ({ unrehearsed }: HoldRecord): boolean => unrehearsed?.[owner]?.version === was;
    if (was === is || !isAtThat(this.record)) return;
    this.edit((record) => {
      const { unrehearsed } = record;
      return isAtThat(record)
        ? { ...record, unrehearsed: { ...unrehearsed, [owner]: { ...unrehearsed![owner], version: is } } }
        : record;
    });
  }

  concerns(owner: OwnerKey): boolean {
    const { unrehearsed, deletes } = this.record;
    if (!unrehearsed && !deletes && this.reports.size === 0) return false;
    const text = ownerText(owner);
    return this.view.owners.has(text) || this.reports.has(text) || unrehearsed?.[text] !== undefined;
  }

  reachLimit(limit: number): void {
    this.reachedLimit = limit;
  }

  /** With `wanted`, its plan stands in for a rehearsal, but for the children that it leaves `undecided`. */
  report(asker: Asker, held: HeldChange[], wanted?: Set<string>, undecided: string[] = []): void {
    const before = this.reports.get(ownerText(asker));
    const earlier = [...(before?.held.values() ?? [])].filter(({ id }) => wanted?.has(id) ?? true);
    // The version that is being replaced does not know what the next one wants.
    const decides = asker.revision !== this.record.outgoing;
    this.reports.set(ownerText(asker), {
      held: new Map([...earlier, ...held].map((it) => [it.id, it])),
      undecided:
        decides && wanted ? undecided.filter((id) => before?.undecided?.includes(id) ?? true) : before?.undecided,
      wanted: decides ? (wanted ?? before?.wanted) : undefined,
    });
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
    if (reports.size === 0) return;
    [this.reports, this.reachedLimit] = [new Map(), -1];
    this.edit((record) => {
      const stays = (change: HeldChange): boolean => reports.get(ownerText(change))?.wanted?.has(change.id) ?? true;
      const all = [
        ...(record.deletes?.changes.filter(stays) ?? []),
        ...[...reports.values()].flatMap(({ held }) => [...held.values()]),
      ];
      const unrehearsed = Object.entries(record.unrehearsed ?? {}).flatMap(([owner, entry]) => {
        const left = reports.get(owner)?.undecided?.filter((id) => entry.children?.includes(id) ?? true);
        return left?.length === 0 ? [] : [[owner, left ? { ...entry, children: left } : entry]];
      });
      return withDeletes(
        { ...record, unrehearsed: unrehearsed.length > 0 ? Object.fromEntries(unrehearsed) : undefined },
        all,
      );
    });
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
      const { upgrade, deletes, unrehearsed } = (this.store.content = edit(this.store.content));
      this.isRefused = Boolean(upgrade ?? deletes ?? unrehearsed);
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

  private index(): void {
    const { approvals, limit = Infinity } = this.settings;
    const wasOpen = new Set(this.view?.open.map(({ id }) => id));
    const wasKnown = this.view?.byId;
    const { deletes } = (this.record = this.unsaved.reduce((record, edit) => edit(record), this.store.content));
    const changes = deletes?.changes ?? [];
    const open = unapproved(deletes, approvals).filter((it) => it.why !== "limit" || it.limit! >= limit);
    const isOpen = new Set(open.map(({ id }) => id));

    this.view = {
      byId: new Map(changes.map((it) => [it.id, it])),
      owners: new Set(changes.map(ownerText)),
      open,
      serial: approvedSerial(deletes, approvals),
      limit: open.reduce((most, it) => Math.max(most, it.limit ?? -1), -1),
    };
    if (wasKnown) this.changed(changes.filter(({ id }) => !isOpen.has(id) && (wasOpen.has(id) || !wasKnown.has(id))));
  }
}
