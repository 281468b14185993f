// What waits for approval: the list that `approve` prints, with the values that this replica's rehearsal saw.
import { groupBy } from "../base/collections.js";
import { type HeldChange, type Hold, isDeletion, type OwnerKey, ownerText } from "../engine/gate/hold-record.js";
import { unapproved } from "../engine/gate/hold-record.js";
import type { Holds } from "../engine/gate/holds.js";
import { identityOf } from "../engine/model/scopes.js";
import { approvalOf, type Entry, entriesOf, headingOf, type HoldKind, OTHERS_HEADING } from "./hold-entries.js";
import { changeOf, count, wouldOf } from "./page/words.js";
import { formatChange } from "./recorder/changes.js";
import type { Recorder } from "./recorder/recorder.js";
import type { RehearsedWrite } from "./recorder/upgrade-log.js";
import { Search } from "./search.js";
import type { HeldView, HoldView, PluginStatus } from "./views.js";

const PAGE = 50;

export type PluginHolds = Pick<Holds, "record" | "settings">;

const idOf = ({ action, target }: Pick<Entry, "action" | "target">): string =>
  `${action} ${target && identityOf(target)}`;

/** The record has room for only some of the writes that need no approval. */
function unlistedIn(writes: RehearsedWrite[], listed: HeldChange[]): HeldChange[] {
  const known = new Set(listed.flatMap((it) => [idOf(it), isDeletion(it) && it.target && identityOf(it.target)]));
  return writes
    .filter((write) => !isDeletion(write) && !known.has(idOf(write)) && !known.has(identityOf(write.target)))
    .map((write) => ({ ...write, id: idOf(write), why: "upgrade" }));
}

/** One hold of one plugin. */
export class Listing {
  readonly entries: HeldView[];
  private readonly byOwner: Map<string, HeldChange[]>;
  private readonly totals: Pick<HoldView, "deletes" | "failures" | "writes" | "unlisted">;
  private texts: string[] | undefined;

  constructor(
    readonly plugin: string,
    readonly reason: HoldKind,
    private readonly approval: string,
    { changes, others = [], unlisted = 0 }: { changes: HeldChange[]; others?: HeldChange[]; unlisted?: number },
    writes: RehearsedWrite[] = [],
  ) {
    const rest = unlisted > 0 ? unlistedIn(writes, [...changes, ...others]) : [];
    const diffs = groupBy(
      writes.filter(({ diff }) => diff),
      idOf,
    );
    const view = (entry: Entry, heading: string): HeldView => {
      // Several owners may each patch one object.
      const own = diffs.get(idOf(entry))?.map(({ diff }) => diff!);
      const more = own?.reduce((sum, diff) => sum + diff.more, 0) ?? 0;
      return { ...entry, plugin, reason, heading, diff: own && { changes: own.flatMap((it) => it.changes), more } };
    };
    const held = [...groupBy(entriesOf(changes), ({ why }) => why).values()].flat();
    this.entries = [
      ...held.map((entry) => view(entry, headingOf(plugin, reason, entry.why))),
      ...entriesOf([...others, ...rest]).map((entry) => view(entry, OTHERS_HEADING)),
    ];
    this.byOwner = groupBy([...changes, ...others, ...rest], ownerText);
    const [deletes, failures] = [held.filter(isDeletion).length, held.filter((it) => it.action === "fail").length];
    unlisted = Math.max(0, unlisted - rest.length);
    this.totals = { deletes, failures, writes: this.entries.length - deletes - failures + unlisted, unlisted };
  }

  summaryFor(owner: OwnerKey): string | undefined {
    const [first, ...more] = this.byOwner.get(ownerText(owner)) ?? [];
    if (!first) return undefined;
    const others = more.length > 0 ? `, and make ${count(more.length, "more change")}` : "";
    return `a held upgrade would ${changeOf(first)}${others}`;
  }

  matching(search: Search): HeldView[] {
    if (search.words.length === 0) return this.entries;
    this.texts ??= this.entries.map(({ action, target, request, owner, details = [], diff }) =>
      [wouldOf({ action, target }), request, owner, ...details, ...(diff?.changes.map(formatChange) ?? [])]
        .join(" ")
        .toLowerCase(),
    );
    return this.entries.filter(({ target }, at) => search.matches(target, this.plugin, ["held"], this.texts![at]));
  }

  /** The page of matches that begins at `from`, or else the last. */
  view(words: string, from: number): HoldView {
    const found = this.matching(new Search(words));
    from = Math.max(0, Math.min(Math.floor(from / PAGE), Math.ceil(found.length / PAGE) - 1)) * PAGE;
    const page = { matches: found.length, from, pageSize: PAGE, entries: found.slice(from, from + PAGE) };
    return { reason: this.reason, approval: this.approval, ...this.totals, ...page };
  }
}

// The page asks at every poll, and a hold may have tens of thousands of changes.
const made = new WeakMap<Hold, { inputs: unknown[]; listing: Listing | undefined }>();

function cached(hold: Hold, inputs: unknown[], make: () => Listing | undefined): Listing | [] {
  if (!made.get(hold)?.inputs.every((input, at) => input === inputs[at])) made.set(hold, { inputs, listing: make() });
  return made.get(hold)!.listing ?? [];
}

export function listingsOf(recorder: Recorder, plugin: string, status: PluginStatus, holds: PluginHolds): Listing[] {
  const { upgrade, deletes } = holds.record;
  const { approvals } = holds.settings;
  const writes = recorder.upgrades.writesOf(plugin, upgrade?.revision);
  const approval = ({ tokens }: Hold, other?: Hold): string => approvalOf(tokens.at(-1)!.token, approvals, other);
  const ofUpgrade = (): Listing => new Listing(plugin, "UpgradeHeld", approval(upgrade!, deletes), upgrade!, writes);
  const ofDeletes = (): Listing | undefined => {
    const changes = unapproved(deletes, approvals);
    return changes[0] && new Listing(plugin, "DeletionsHeld", approval(deletes!, upgrade), { changes });
  };
  return [
    // The record may outlast the hold for a moment, and longer on a standby.
    upgrade && status.reason === "UpgradeHeld" ? cached(upgrade, [approvals, writes], ofUpgrade) : [],
    deletes ? cached(deletes, [approvals], ofDeletes) : [],
  ].flat();
}
