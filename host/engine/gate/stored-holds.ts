import { Failure, messageOf } from "../../base/errors.js";
import { hasCode } from "../../kube/errors.js";
import type { ConfigMapStore } from "../state/config-map-store.js";
import type { InventoryLocation } from "../state/inventory.js";
import { type HoldRecord, holdStore } from "./hold-record.js";

type Edit = (record: HoldRecord) => HoldRecord;

// Past this, the edits that the server keeps refusing become one.
const MOST_REFUSED_EDITS = 50;

/**
 * One plugin's hold record, with the edits that are yet to be stored.
 *
 * It guarantees that an edit counts on this replica at once, and is kept until it has been stored.
 */
export abstract class StoredHolds {
  record: HoldRecord;
  /** Why the last write was refused, if it was. */
  refusal: string | undefined;
  /** An earlier host stored a record, so one that cannot be read is not taken as empty. */
  isExpected = false;
  protected readonly store: ConfigMapStore<HoldRecord>;
  protected unsaved: Edit[] = [];

  constructor(plugin: string, location: InventoryLocation) {
    this.store = holdStore(plugin, location);
    this.record = this.store.content;
  }

  /** The record without the edits that are yet to be stored. */
  get stored(): HoldRecord {
    return this.store.content;
  }

  get description(): string {
    return `the plugin's holds, ${this.store.description}`;
  }

  /** Whether only this process knows that an upgrade has left something held or in doubt. */
  get wouldForgetUpgrade(): boolean {
    const { deletes, unconfirmed = {} } = this.record;
    const open = [...(deletes?.changes ?? []), ...Object.values(unconfirmed).flat()];
    // A stored record that names another version has the next host rehearse this one.
    return Boolean(this.refusal) && !this.store.content.revision && open.some(({ why }) => why === "upgrade");
  }

  /** A host that may not read ConfigMaps, and never could, has no record. Rejects for any other failure. */
  async load(): Promise<void> {
    await this.store.load().catch((error: unknown) => {
      if (!hasCode(error, 403) || (this.isExpected && !this.stored.revision))
        throw new Failure(`cannot read ${this.description}: ${messageOf(error)}`);
    });
    this.update();
  }

  edit(edit: Edit): void {
    this.unsaved.push(edit);
    this.update();
  }

  /** Where the record is forbidden or too large, the host goes on without, so only other failures reject. */
  async save(): Promise<void> {
    const edits = [...this.unsaved];
    const edit: Edit = (stored) =>
      edits.filter((it) => this.unsaved.includes(it)).reduce((record, next) => next(record), stored);
    try {
      await this.store.update(edit, undefined, () => (this.unsaved = this.unsaved.filter((it) => !edits.includes(it))));
      this.refusal = undefined;
    } catch (error) {
      const message = `cannot write ${this.description}`;
      if (!hasCode(error, 403, 413, 422)) throw new Failure(`${message}: ${messageOf(error)}`);
      this.refusal = `${message}, so they last only until a restart: ${messageOf(error)}`;
      const { record } = this;
      if (this.unsaved.length > MOST_REFUSED_EDITS) this.unsaved = [() => record];
    }
    this.update();
  }

  /** Gives a function that stores the edits made since, and undoes them where that rejects. Call it before any await. */
  begin(): () => Promise<void> {
    const earlier = this.unsaved.length;
    return () => this.commit(this.unsaved.slice(earlier));
  }

  async delete(beforeSend: () => void): Promise<void> {
    await this.load();
    await this.store.delete(beforeSend);
  }

  /** Runs after every change of `record`. */
  protected abstract index(): void;

  private async commit(edits: Edit[]): Promise<void> {
    await this.save().catch((error: unknown) => {
      this.unsaved = this.unsaved.filter((it) => !edits.includes(it));
      this.update();
      throw error;
    });
  }

  private update(): void {
    this.record = this.unsaved.reduce((record, edit) => edit(record), this.store.content);
    this.index();
  }
}
