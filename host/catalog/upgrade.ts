// Whether a version of a plugin may take over. No version does without a rehearsal, unless it has taken over before.
import { Failure, messageOf } from "../base/errors.js";
import { heldUpgrade, judgeUpgrade } from "../engine/gate/upgrade-hold.js";
import { Blocked } from "../engine/model/errors.js";
import type { Approval, Held } from "../engine/model/plugin.js";
import type { CatalogContext } from "./catalog-context.js";
import { LoadError } from "./load-error.js";
import { behaviourOf, type Loaded } from "./loader.js";

/** `known`: it has taken over before, here or on another replica. `first`: no version of this plugin has. */
export type History = "known" | "first" | "new";

const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;

const unavailable = (error: unknown): LoadError =>
  new LoadError("UpgradePending", messageOf(error), { blocked: new Blocked("Unavailable", messageOf(error)) });

function heldMessage(
  { deletions, failures = 0, changes = 0, examples }: Held,
  approval: Approval,
  limit = Infinity,
): string {
  const effects = [
    deletions > 0 && `delete ${count(deletions, "object")}`,
    failures > 0 && `fail on ${count(failures, "object")}`,
    approval === "Changes" && changes > 0 && `make ${count(changes, "other write")}`,
  ];
  const overLimit = deletions > limit ? `, and the limit is ${limit}` : "";
  return `the new version would ${effects.filter(Boolean).join(" and ")}, such as ${examples[0]}${overLimit}`;
}

/** `running` is the version that this replica runs. */
export async function historyOf(
  { definition, version }: Loaded,
  running: Loaded | undefined,
  context: CatalogContext,
  signal: AbortSignal,
): Promise<History> {
  const { engine, lastGood, readOnly } = context;
  const follows = lastGood?.isWriter() === false;
  if (readOnly || (!follows && running?.definition.revision === definition.revision)) return "known";
  const holds = engine.holds(definition.name);
  await holds.load().catch((error: unknown) => Promise.reject(unavailable(error)));
  const { revision, against } = holds.record;
  // A restore of etcd takes the record back along with the Plugin, so that it knows nothing of the version that runs.
  const mayHaveGoneBack = running && !follows && !lastGood?.isLocal && against !== running.definition.revision;
  if (revision === definition.revision && !mayHaveGoneBack) return "known";
  if (running && !follows) return "new";
  // One that cannot be read was a version all the same.
  const stored = await lastGood?.read(definition.name, signal).catch(() => "damaged" as const);
  holds.isExpected ||= typeof stored === "object" && stored.hasHoldRecord === true;
  const isSame = typeof stored === "object" && behaviourOf(stored) === behaviourOf(version);
  // Where the record names another, that one took over and could not be stored.
  if (isSame && !revision) return "known";
  return stored || revision ? "new" : "first";
}

/** Rejects with a LoadError where the version may not take over yet. */
export async function admitVersion(
  { definition, version }: Loaded,
  running: Loaded | undefined,
  history: History,
  { engine, lastGood, isLeader }: CatalogContext,
  signal: AbortSignal,
): Promise<void> {
  const holds = engine.holds(definition.name);
  const { approval = "Deletes" } = version.spec;
  const { limit } = holds.settings;
  const refusal = (held: Held | undefined): LoadError => {
    if (!held) return new LoadError("UpgradePending", "waiting for the leader to take the new version first");
    return new LoadError("UpgradeHeld", `${heldMessage(held, approval, limit)}; ${holds.waysOn(held)}`, { held });
  };
  const isFirst = history === "first" && !running;
  const follows = lastGood?.isWriter() === false;
  if (follows && history === "new") throw refusal(heldUpgrade(holds, definition.revision!));
  const findsNothing = isFirst && approval !== "Changes" && definition.owns.length === 0;
  if (history === "known" || findsNothing || (approval === "Never" && limit === undefined)) return;

  const findings = await engine
    .rehearseUpgrade(definition, running?.definition, { approval, isFirst }, signal)
    .catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      const blocked = error instanceof Blocked ? error : undefined;
      throw new LoadError("UpgradePending", `cannot tell yet what the new version would do: ${error.message}`, {
        blocked,
      });
    });
  signal.throwIfAborted();
  const isNotable = findings.changes.length + Object.keys(findings.unrehearsed).length > 0;
  if (follows && isNotable) throw refusal(heldUpgrade(holds, definition.revision!));
  // Under -f the leader learns only from the record that another version is on its way.
  if (!isNotable && !isLeader() && !(lastGood?.isLocal && history === "new")) return;
  const commit = holds.begin();
  const held = judgeUpgrade(holds, definition.revision!, findings);
  if (held) throw refusal(held);
  // A version that ran unrecorded could be rolled back with no rehearsal, and its late deletes forgotten.
  await commit().catch((error: unknown) => Promise.reject(unavailable(error)));
}
