// What waits for approval, as it is stored in the ConfigMap `reconcilium.holds.PLUGIN`. Keys may be added.
import { gunzipSync, gzipSync } from "node:zlib";
import { member } from "../../base/json.js";
import * as shape from "../../base/shape.js";
import type { End } from "../cache/cluster-cache.js";
import type { ObjectRef } from "../model/abi.js";
import type { WriteTrace } from "../model/observer.js";
import type { Held } from "../model/plugin.js";
import { describe } from "../model/scopes.js";
import { digest } from "../ownership/marks.js";
import { ConfigMapStore, decodeRecord, openRecord, VERSION_1 } from "../state/config-map-store.js";
import { type InventoryLocation, recordMetadata } from "../state/inventory.js";

export type HoldReason = "upgrade" | "limit" | "ownerMissing" | "ownerReplaced";

/** One object of one reconciler, or an owner that only its children still name. */
export interface OwnerKey {
  reconciler: string;
  key: string;
}

/** It never holds a value of the object's. */
export interface HeldChange extends OwnerKey {
  /** For a delete, the object's UID. */
  id: string;
  action: WriteTrace["action"] | "request" | "fail";
  target?: ObjectRef;
  /** In place of `target`, for an outside service. */
  request?: string;
  /** The fields that a write changes, or the message of a failure. */
  details?: string[];
  /** Of a release: the child's last owner may then delete it. */
  shared?: boolean;
  why: HoldReason;
  /** It was held for an upgrade before a restore, whose hold may end by itself. */
  alsoUpgrade?: true;
  limit?: number;
  /** After a restore: the UID of the owner that asks, if there is one. */
  ownerUid?: string;
  /** The serial of the first token that stands for it. */
  since?: number;
  /** It was approved with its upgrade, whose hold has ended. */
  approved?: true;
}

/** It gets a new token whenever changes join it. Each token stands for those that were there by then. */
export interface Hold {
  tokens: { serial: number; token: string }[];
  changes: HeldChange[];
}

export interface HoldRecord {
  version: 1;
  /** How many holds have ended. It is part of each token, so that none outlasts its hold. */
  ended: number;
  /** Of the version that last took over. */
  revision?: string;
  /** When that was rehearsed, in seconds. */
  rehearsedAt?: number;
  /** By `kindOf`, those whose children it saw. A wildcard's may be unknown by then, and a kind may not be served. */
  kinds?: string[];
  /** The endpoints whose new address some object may not have been judged with. */
  moved?: string[];
  /** The latest `rehearsedAt` of any version, which marks carry. */
  epoch?: number;
  /** The revision that it was compared with. */
  against?: string;
  /** The digest that a spec's tag was resolved to, by that spec's checksum. */
  pin?: { spec: string; digest: string };
  /** `others` are some of its writes that need no approval, and `unlisted` counts the rest. */
  upgrade?: Hold & { revision: string; others: HeldChange[]; unlisted: number };
  /** The deletes of the version that runs. */
  deletes?: Hold;
  /** By `ownerText`. */
  unconfirmed?: Record<string, Unconfirmed[]>;
  /** Likewise, the owners that a host saw deleted, and whose children it has yet to remove. */
  ends?: Record<string, End>;
}

/** Why some of an owner's deletes are to be held when its plan asks for them: a restore, or what a rehearsal left open. */
export type Unconfirmed = {
  why: "upgrade" | "ownerReplaced";
  /** The owner's `versionOf`. Once someone has edited it, its plan is their doing. Absent: no edit ends the doubt. */
  version?: string;
  /** The removals that a rehearsal has judged: those of both versions, and those of nested owners. */
  except?: string[];
  /** The revision in doubt, where there was none before it to compare with. */
  of?: string;
  /** The revision before. While a host still has that, it adds its deletes to `except`, whoever has edited the owner. */
  against?: string;
  /** It ends when that revision is gone: both versions had only kept these children, or a finalizer is at stake. */
  lapses?: true;
  /** What had failed when it would have ended. It covers nothing until one of these has succeeded. */
  retries?: string[];
} & (
  | /** All, up to its next whole plan that no other call follows from. */
    { scope: "plan" }
    /** The same, where that plan will not follow from this version's own writes, and so can be compared. */
  | { scope: "firstPlan" }
  /** Its cleanup's deletes by name. It was terminating already, and could not be planned. */
  | { scope: "cleanup" }
  /** Those of these UIDs, which its plans have only kept, or said nothing of. */
  | { scope: "children"; ids: string[] }
  /** These, which were in a hold until its plan stopped asking for them. A request is known by its description. */
  | { scope: "held"; ids: string[] }
);

export const HOLDS_PREFIX = "reconcilium.holds.";
const DATA_KEY = "holds.json.gz";
const MOST_TOKENS = 1_000;
const MOST_EXAMPLES = 5;
const MOST_BYTES = 64 * 2 ** 20;

export const ownerText = ({ reconciler, key }: OwnerKey): string => `${reconciler} ${key}`;
export function ownerKey(text: string): OwnerKey {
  const at = text.indexOf(" ");
  return { reconciler: text.slice(0, at), key: text.slice(at + 1) };
}
export const isDeletion = ({ action }: Pick<HeldChange, "action">): boolean =>
  action === "delete" || action === "evict";
export const isRestore = (why: HoldReason | undefined): boolean => why === "ownerMissing" || why === "ownerReplaced";
export const subjectOf = ({ target, request, key }: HeldChange): string =>
  target ? describe(target) : `${request} for ${key}`;
const distinct = (changes: HeldChange[]): HeldChange[] => [...new Map(changes.map((it) => [it.id, it])).values()];

export type Removal = Pick<HeldChange, "id" | "action" | "shared" | "request" | "ownerUid"> & { why?: HoldReason };

/** Each does less than the next: an eviction respects a disruption budget. Any other change counts as a delete. */
const MILDER = ["release", "evict"];
const milderIn = ({ action, shared }: Removal): string | undefined => MILDER.find((it) => it === action && !shared);
const rankOf = (removal: Removal): number => (milderIn(removal) ? MILDER.indexOf(removal.action) : MILDER.length);

const restoreOf = ({ why, ownerUid = "" }: Removal): string | undefined =>
  isRestore(why) ? why + ownerUid : undefined;

/** An approval covers nothing harsher than was shown, and a later restore is another question. */
export function covers(approved: Removal, asked: Removal): boolean {
  const isSameRestore = !restoreOf(asked) || restoreOf(asked) === restoreOf(approved);
  return isSameRestore && rankOf(asked) <= rankOf(approved);
}

/** What a token stands for, of one change. */
const keyOf = (it: HeldChange): string => [it.id, milderIn(it), restoreOf(it)].filter(Boolean).join(":");

export function explain(why: HoldReason, limit?: number): string {
  return {
    upgrade: "its version was not approved for this delete",
    limit: `the plugin has reached its limit of ${limit} deletes in ten minutes`,
    ownerMissing: "the owner is missing from its cluster, and the host did not see it deleted, as after a restore",
    ownerReplaced: "the owner was replaced, or it or another cluster went back in time, as after a restore",
  }[why];
}

/** The hold with exactly these changes. A token depends only on `salt` and its changes, so `diff` can foretell it. */
export function revise(
  hold: Hold | undefined,
  changes: HeldChange[],
  salt: (string | number | undefined)[],
): Hold | undefined {
  if (changes.length === 0) return undefined;
  const known = new Map(hold?.changes.filter((it) => !it.approved).map((it) => [keyOf(it), it.since]));
  const serial = (hold?.tokens.at(-1)?.serial ?? 0) + 1;
  const open = [...new Set(changes.filter(({ approved }) => !approved).map(keyOf))];
  const plain = digest([...salt.filter(Boolean), ...open.sort()].join(" "));
  // Changes may leave a hold and come back, and the token that they had may have been approved meanwhile.
  const token = hold?.tokens.some((it) => it.token === plain) ? digest(plain + serial) : plain;
  const tokens = [...(hold?.tokens ?? []), ...(open.some((id) => !known.has(id)) ? [{ serial, token }] : [])];
  return {
    tokens: tokens.slice(-MOST_TOKENS),
    changes: changes.map((it) => ({ ...it, since: known.get(keyOf(it)) ?? serial })),
  };
}

export function withDeletes(record: HoldRecord, changes: HeldChange[]): HoldRecord {
  const deletes = revise(record.deletes, changes, [record.ended]);
  return { ...record, deletes, ended: record.ended + Number(record.deletes !== undefined && !deletes) };
}

/** The serial of the latest token that is approved, or 0. */
export function approvedSerial(hold: Hold | undefined, approvals: string[]): number {
  return hold?.tokens.findLast(({ token }) => approvals.includes(token))?.serial ?? 0;
}

export function unapproved(hold: Hold | undefined, approvals: string[]): HeldChange[] {
  const serial = approvedSerial(hold, approvals);
  return hold?.changes.filter(({ approved, since }) => !approved && since! > serial) ?? [];
}

export function summarize(token: string, changes: HeldChange[], configMap: string): Held {
  const all = distinct(changes);
  const [deletions, failures] = [all.filter(isDeletion), all.filter(({ action }) => action === "fail")];
  const named = (list: HeldChange[]): string[] => list.map(subjectOf).sort();
  const writes = all.filter((it) => !isDeletion(it) && it.action !== "fail");
  const examples = [...named(deletions), ...named(failures), ...named(writes)].slice(0, MOST_EXAMPLES);
  return { token, deletions: deletions.length, changes: writes.length, failures: failures.length, examples, configMap };
}

export function whatIsHeld({ deletions, changes: releases, examples: [example] }: Held, changes: HeldChange[]): string {
  const [count, noun] = deletions > 0 ? [deletions, "delete"] : [releases, "release"];
  const { why, limit } = changes.find((change) => subjectOf(change) === example)!;
  return `${count} ${count === 1 ? `${noun} is` : `${noun}s are`} held, such as of ${example}: ${explain(why, limit)}`;
}

const { count, listOf, mapOf, text } = shape;
const change = openRecord(
  { id: text, action: text, reconciler: text, key: text, why: text },
  { since: count, limit: count },
);
const hold = { tokens: listOf(openRecord({ serial: count, token: text })), changes: listOf(change) };
const content = openRecord(
  { version: VERSION_1, ended: count },
  {
    revision: text,
    rehearsedAt: count,
    kinds: listOf(text),
    moved: listOf(text),
    epoch: count,
    pin: openRecord({ spec: text, digest: shape.matching(/^sha256:[0-9a-f]{64}$/, "a digest") }),
    upgrade: openRecord({ ...hold, revision: text, others: listOf(change), unlisted: count }),
    deletes: openRecord(hold),
    ends: mapOf(openRecord({ uids: listOf(text) }, { orphanedBy: text })),
    unconfirmed: mapOf(
      listOf(
        openRecord(
          { why: text, scope: text },
          { version: text, ids: listOf(text), except: listOf(text), retries: listOf(text) },
        ),
      ),
    ),
  },
);

export function holdStore(plugin: string, location: InventoryLocation): ConfigMapStore<HoldRecord> {
  return new ConfigMapStore<HoldRecord>(location.api, recordMetadata(HOLDS_PREFIX + plugin, location), {
    empty: { version: 1, ended: 0 },
    outlastsDeletion: true,
    encode: (record) => ({ binaryData: { [DATA_KEY]: gzipSync(JSON.stringify(record)).toString("base64") } }),
    decode: ({ binaryData }) => {
      const zipped = Buffer.from(String(member(binaryData, DATA_KEY)), "base64");
      return decodeRecord(DATA_KEY, () => gunzipSync(zipped, { maxOutputLength: MOST_BYTES }).toString(), content);
    },
  });
}
