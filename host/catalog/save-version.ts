// Makes the hold record and the last good store name the version that runs.
import { Failure } from "../base/errors.js";
import { jsonEqual } from "../base/json.js";
import { cancelUpgrade, confirmVersion } from "../engine/gate/upgrade-hold.js";
import type { CatalogContext } from "./catalog-context.js";
import type { Loaded } from "./loader.js";

/** What has come of one desired spec so far. */
export interface Outcome {
  /** It has stopped the plugin, so the stored version must go too. */
  stopped?: boolean;
  /** Its last step ended in a hold, or could not tell. */
  isHeld?: boolean;
  /** Its last step failed, so the version that runs is not the desired one. */
  hasFailed?: boolean;
  /** The versions that had taken over, and that were held, when its module first ran. */
  replaced?: { revision?: string; held?: string };
}

/** Rejects where it must be tried again. A version that merely failed to be restored stays in the store. */
export async function saveVersion(
  name: string,
  running: Loaded | undefined,
  outcome: Outcome,
  { engine, lastGood, isLeader }: CatalogContext,
  signal: AbortSignal,
): Promise<void> {
  const { stopped, isHeld, hasFailed } = outcome;
  let isBehind = false;
  // The holds go first: other replicas take a version once it is the last good one.
  const holds = engine.holds(name);
  if (!isHeld && (isLeader() || lastGood?.isLocal)) {
    await holds.load();
    const { revision, upgrade } = holds.record;
    const known = { revision, held: upgrade?.revision };
    // A standby that could not load the version which took over must not undo that by becoming the leader.
    isBehind = Boolean(hasFailed && running && revision && revision !== running.definition.revision);
    // Under -f each replica has its own file, so what another has recorded since this one was read is newer.
    const replaced = lastGood?.isLocal ? (outcome.replaced ??= known) : known;
    if (isLeader() && replaced.held === known.held) cancelUpgrade(holds);
    if (isLeader() && running && !isBehind && jsonEqual(replaced, known))
      confirmVersion(holds, running.definition.revision!);
  }
  await holds.save();
  // The next host would take the last good version with no rehearsal, and know nothing of what is held for it.
  if (running && holds.wouldForgetUpgrade) throw new Failure(holds.refusal);
  const version =
    running && lastGood?.isLocal && holds.stored.revision
      ? { ...running.version, hasHoldRecord: true }
      : running?.version;
  if ((running && !isBehind) || stopped) await lastGood?.write(name, version, signal);
}
