// Rehearses a new version on every object, and finds what it would do that the running one would not.
import { Failure } from "../../base/errors.js";
import { inParallel } from "../../base/promises.js";
import type { CachedObject } from "../cache/cached-object.js";
import { MAX_CONCURRENT_RECONCILES } from "../controller/controller.js";
import type { Finished } from "../controller/outcomes.js";
import type { Tie } from "../diff/change-set.js";
import { kindOf } from "../gate/doubted-writes.js";
import {
  type HeldChange,
  type HoldReason,
  isDeletion,
  type OwnerKey,
  ownerText,
  type Removal,
  type Unconfirmed,
} from "../gate/hold-record.js";
import { versionOf } from "../gate/owner-record.js";
import { doubtedOwner } from "../gate/restore-signs.js";
import type { Findings } from "../gate/upgrade-hold.js";
import { addressOf, type Endpoint } from "../model/http.js";
import type { CallTrace } from "../model/observer.js";
import { type Approval, type PluginDefinition, revisionOf } from "../model/plugin.js";
import { isWildcard } from "../model/scopes.js";
import type { Mark } from "../ownership/marks.js";
import { beyond, exceptionsFor } from "./difference.js";
import { type Effect, type Effects, effectsOf, ownersWrittenBy } from "./effects.js";
import { freedChildren } from "./freed-children.js";
import { describeHold } from "./hold-details.js";
import { type Rehearsal, sameForAll } from "./rehearsal.js";

export interface UpgradeOptions {
  approval: Approval;
  limit?: number;
  /** No version is known to have run. It may still find the children of an earlier Plugin of its name. */
  isFirst: boolean;
  /** The deletes that have been approved already. */
  isApproved(change: Removal): boolean;
  /** Is shown each call whose writes are held. */
  traced?(trace: CallTrace): void;
}

type Terms = Pick<Unconfirmed, "except" | "lapses"> & { endsWithEdit?: boolean };

const MOST_NESTING = 5;

/** An owner that is missing from another cluster, or with its CRD, may be restored, and is planned only then. */
function mayComeBack(last: Finished | undefined): boolean {
  const { state, changes = [], doubts = [] } = last?.set ?? {};
  return (
    state === "gone" &&
    (doubts.length > 0 || changes.some(({ intent }) => intent && doubtedOwner(intent, intent.live!)))
  );
}

/**
 * Whether the call has left open only what the running version leaves open too, as for a mistyped spec. The edit that
 * mends that is ordinary work, even for a host that can no longer compare the two.
 */
function isAsUndecided(
  { finished: next, undecided = [] }: Effects,
  { finished: running, undecided: before }: Effects,
): boolean {
  if (!next?.call || next.result === "waiting" || !running?.call || running.result === "waiting") return false;
  if (next.call.queries.failedReads.length > 0) return false;
  if (!running.conclusive) return true;
  const open = new Set(before);
  return next.conclusive && undecided.every((uid) => open.has(uid));
}

/** Whether the plan keeps its children in the ordinary course of things, and not because something is missing. */
const keepsByChoice = ({ conclusive, set, call }: Finished): boolean =>
  conclusive && !set!.warns && !call!.queries.hasEmptyReads;

function mayLeadOn(last: Finished | undefined): boolean {
  const { state, changes = [], requests = [] } = last?.set ?? {};
  return state === "living" && (requests.length > 0 || changes.some(({ write, refusal }) => write ?? refusal));
}

/** With no version running, any may have moved. */
function movedEndpoints({ endpoints = [] }: PluginDefinition, before: PluginDefinition | undefined): string[] {
  const isAsBefore = (it: Endpoint): boolean =>
    before?.endpoints?.some((other) => other.name === it.name && addressOf(other) === addressOf(it)) === true;
  return endpoints.flatMap((it) => (isAsBefore(it) ? [] : it.name));
}

const shareOf = (owner: OwnerKey, { change }: Effect): string => `${ownerText(owner)} ${change.id}`;

/** A shared child is deleted if all its owners drop it. `dropping` has their `shareOf`, or an owner that may drop any. */
function withSharedDeleted(found: [OwnerKey, Effect][], dropping: Set<string>): [OwnerKey, Effect][] {
  return found.map(([owner, effect]) => {
    const { isShared, change, source } = effect;
    const mayDrop = ({ value: { plugin, reconciler, object: key } }: Mark): boolean =>
      plugin === (source!.intent as Tie).owner.name.plugin &&
      (dropping.has(shareOf({ reconciler, key }, effect)) || dropping.has(ownerText({ reconciler, key })));
    if (!isShared || !source!.intent!.live!.marks.every(mayDrop)) return [owner, effect];
    return [owner, { change: { id: source!.intent!.live!.uid, action: "delete", target: change.target } }];
  });
}

/** Rejects with a Failure where it cannot tell yet. The running version is called only where the two might differ. */
export async function rehearseUpgrade(
  next: Rehearsal,
  running: Rehearsal | undefined,
  options: UpgradeOptions,
): Promise<Findings> {
  const { approval, limit, isFirst, isApproved } = options;
  const given = sameForAll(next.plugin.clock.now());
  await next.sync();
  // A version whose rights have gone does nothing.
  await running?.sync().catch((error: unknown) => {
    if (!(error instanceof Failure)) throw error;
    running = undefined;
  });

  const matters = ({ change, isShared, recreates }: Effect): boolean =>
    !recreates &&
    (approval === "Changes" ||
      (approval === "Deletes" && (isDeletion(change) || change.action === "fail" || isShared === true)));
  /** The caches move on meanwhile, so a difference counts only if it lasts through two calls of each version. */
  const compare = async (
    owner: OwnerKey,
    first: Effects,
    assumed?: CachedObject,
  ): Promise<{ suspects: Effect[]; effects: Effect[] }> => {
    const baseline = running && (await effectsOf(running, owner, given));
    const suspects = beyond(first, baseline, isFirst);
    if (!baseline || suspects.length === 0) return { suspects, effects: suspects };
    const ids = new Set(suspects.map(({ change }) => change.id));
    const last = await effectsOf(next, { ...owner, assumed }, given);
    const lasting = beyond(last, baseline, isFirst).filter(({ change }) => ids.has(change.id));
    const again = lasting.length > 0 ? await effectsOf(running!, owner, given) : baseline;
    return { suspects, effects: beyond({ ...last, effects: lasting }, again, isFirst) };
  };

  const listOwners = (): OwnerKey[] => {
    const own = next.owners(isFirst && approval !== "Changes" && limit === undefined ? "withChildren" : "all");
    return [...own, ...(running?.owners().filter((owner) => !next.sees(owner)) ?? [])];
  };
  const owners = listOwners();
  const watched = next.plugin.informers.ofChildren.filter(({ notServed }) => !notServed);
  const kinds = approval === "Never" ? undefined : watched.map(({ kind }) => kindOf(kind));
  const unrehearsed: Findings["unrehearsed"] = {};
  const against = running && approval !== "Never" ? revisionOf(running.plugin.definition) : undefined;
  const { comingSchemaOf } = next.plugin;
  const readsChangedKind =
    comingSchemaOf && next.plugin.definition.reads.some((it) => isWildcard(it) || comingSchemaOf(it));
  const putOff = (owner: OwnerKey, last?: Finished, { endsWithEdit, ...terms }: Terms = {}): void => {
    const object = next.objectOf(owner) ?? running?.objectOf(owner) ?? last?.departed;
    if (approval === "Never" || (!object && next.sees(owner) && !mayComeBack(last) && !last?.thrown)) return;
    const scope = object?.terminating ? "cleanup" : "firstPlan";
    if (scope === "cleanup" && (!against || last?.set?.complete)) return;
    // Once the new CRD is applied, neither version sees what it drops.
    const comparedWith =
      next.underOwnSchema(owner, object) ||
      (readsChangedKind && !(last?.plan && last.conclusive && !last.set!.returnsEarly))
        ? undefined
        : against;
    const version = object && endsWithEdit ? versionOf(object) : undefined;
    unrehearsed[ownerText(owner)] = {
      why: "upgrade",
      scope,
      version,
      against: comparedWith,
      of: comparedWith ? undefined : revisionOf(next.plugin.definition),
      ...terms,
      ...(scope === "cleanup" && { lapses: true }),
    };
  };
  const differences: [OwnerKey, Effect][] = [];
  const deletes: [OwnerKey, Effect][] = [];
  const writing: OwnerKey[] = [];
  const unknown: string[] = [];
  const dropping = new Set<string>();
  // What is kept of an effect must not hold on to its plan.
  const brief = (owner: OwnerKey, { source, ...effect }: Effect): [OwnerKey, Effect] => [
    owner,
    effect.isShared ? { ...effect, source } : effect,
  ];
  /** One owner may be another's child, and drop its own children for what that one writes to it. */
  const followWrites = async (from: Effects, depth: number): Promise<Effect[]> => {
    const seen: Effect[] = [];
    for (const { assumed, ...owner } of depth < MOST_NESTING ? ownersWrittenBy(next, from) : []) {
      const first = await effectsOf(next, { ...owner, assumed }, given);
      const weighty = first.effects.filter((it) => matters(it) && (isDeletion(it.change) || it.isShared));
      for (const effect of weighty) if (effect.isShared) dropping.add(shareOf(owner, effect));
      const found = weighty.length > 0 ? await compare(owner, { ...first, effects: weighty }, assumed) : undefined;
      differences.push(...(found?.effects ?? []).map((effect) => brief(owner, effect)));
      seen.push(...weighty, ...(await followWrites(first, depth + 1)));
    }
    return seen;
  };
  /** What the limit counts. A DELETE request that the running version plans too has been sent, or counts when it is. */
  const forLimit = async (owner: OwnerKey, first: Effects): Promise<Effect[]> => {
    const objects = first.effects.filter(({ change, isShared }) => (isDeletion(change) && change.target) || isShared);
    const requests = first.effects.filter(({ change }) => isDeletion(change) && !change.target);
    if (requests.length === 0 || first.finished!.set!.state !== "living") return objects;
    return [...objects, ...(await compare(owner, { ...first, effects: requests })).effects];
  };
  await inParallel(owners, MAX_CONCURRENT_RECONCILES, async (owner) => {
    const first = await effectsOf(next, owner, given, limit !== undefined);
    const nested = await followWrites(first, 1);
    for (const effect of first.effects) if (effect.isShared) dropping.add(shareOf(owner, effect));
    if (first.finished?.result === "waiting") unknown.push(first.finished.message!);
    if (first.effects.length > 0) writing.push(owner);
    const weighed = limit === undefined ? [] : await forLimit(owner, first);
    deletes.push(...weighed.map((effect) => brief(owner, effect)));
    const weighty = first.effects.filter(matters);
    const { suspects = [], effects = [] } =
      weighty.length > 0 ? await compare(owner, { ...first, effects: weighty }) : {};
    differences.push(...effects.map((effect) => brief(owner, effect)));
    const { finished } = first;
    const isUnplanned = first.result !== "planned" || mayComeBack(finished) || effects.length < suspects.length;
    if (isUnplanned) dropping.add(ownerText(owner));
    // What follows from its writes is known only once they have been sent.
    if (!isUnplanned && !mayLeadOn(finished)) return;
    // A release needs no approval, unless it leads to a delete, and that is among the differences.
    const judged = first.effects.filter((it) => !it.recreates && !(isDeletion(it.change) && suspects.includes(it)));
    const except = exceptionsFor([...judged, ...nested]);
    const isPlanned = first.result === "planned";
    const isAlike = !isPlanned && running && isAsUndecided(first, await effectsOf(running, owner, given));
    putOff(owner, finished, {
      except: except.length > 0 ? except : undefined,
      endsWithEdit: isPlanned || (running ? isAlike : first.result !== "unknown" && !finished?.set?.failedReads),
      lapses: (isAlike && keepsByChoice(finished!)) || undefined,
    });
  });
  const known = new Set(differences.map(([, { change }]) => change.id));
  for (const [owner, effect] of running ? await freedChildren(next, running, given) : []) {
    if (effect.isShared) dropping.add(shareOf(owner, effect));
    if (matters(effect) && !known.has(effect.change.id)) differences.push(brief(owner, effect));
  }
  // A version that can plan nothing at all should not replace one that can.
  if (
    running &&
    unknown.length > 0 &&
    unknown.length === owners.length &&
    (await effectsOf(running, owners[0]!, given)).result !== "unknown"
  ) {
    throw new Failure(unknown[0]);
  }

  const held = (found: [OwnerKey, Effect][], why: HoldReason): HeldChange[] =>
    withSharedDeleted(found, dropping)
      .filter(
        ([, effect]) =>
          !isApproved(effect.change) &&
          (isDeletion(effect.change) || (why === "upgrade" && matters({ change: effect.change }))),
      )
      .map(([owner, { change }]) => ({ ...change, ...owner, why }));
  const [unapproved, counted] = [held(differences, "upgrade"), held(deletes, "limit")];
  const ids = new Set(unapproved.map(({ id }) => id));
  const overLimit = new Set(counted.map(({ id }) => id)).size > (limit ?? Infinity);
  const changes = [...unapproved, ...(overLimit ? counted.filter(({ id }) => !ids.has(id)) : [])];
  const inOrder = (list: HeldChange[]): HeldChange[] =>
    list.sort((a, b) => (a.id + ownerText(a) < b.id + ownerText(b) ? -1 : 1));

  const others = changes.length > 0 ? await describeHold(changes, writing, { next, running, given }, options) : [];
  // Objects that came during the rehearsal were not part of it.
  const rehearsed = new Set(owners.map(ownerText));
  for (const owner of listOwners()) if (!rehearsed.has(ownerText(owner))) putOff(owner);
  const moved = isFirst ? [] : movedEndpoints(next.plugin.definition, running?.plugin.definition);
  const at = Math.ceil(next.plugin.clock.now() / 1000);
  return { changes: inOrder(changes), others: inOrder(others), unrehearsed, at, against, kinds, moved };
}
