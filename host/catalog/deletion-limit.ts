import { Failure } from "../base/errors.js";
import type { DeletionSettings, HeldDeletions } from "../engine/model/plugin.js";
import type { CatalogContext } from "./catalog-context.js";
import { LoadError } from "./load-error.js";
import { fingerprintOf, type Loaded } from "./loader.js";
import { APPROVE, type BadSpec, type PluginSpec } from "./spec.js";

function upgradeHeld(held: HeldDeletions, limit: number): LoadError {
  const { deletions, examples, token } = held;
  const message =
    `the new version would delete ${deletions} ${deletions === 1 ? "object" : "objects"}, such as ${examples[0]}, ` +
    `and the limit is ${limit}; to let it take over, annotate the Plugin with ${APPROVE}=${token}`;
  return new LoadError("UpgradeHeld", message, held);
}

/** What is known of the version that a new one would replace. */
export interface Predecessor {
  running?: Loaded;
  /** The spec has changed since the plugin was added, so an earlier one may have run. */
  edited: boolean;
}

/**
 * One plugin's deletion limit: it passes the limit and the approvals to the engine, and checks each new version.
 *
 * It guarantees that a version which replaces another passes `check` only once it has been planned, with no more
 * unapproved deletes than the limit; and that a replica which follows the store takes no version before the leader.
 */
export class DeletionLimit {
  private settings: DeletionSettings = { approvals: [] };

  constructor(
    private readonly name: string,
    private readonly context: CatalogContext,
  ) {}

  get isSet(): boolean {
    return this.settings.limit !== undefined;
  }

  /** `running` keeps its own limit under an invalid spec, whose mistake may be in that very key. */
  follow(desired: PluginSpec | BadSpec, running?: Loaded): void {
    const { engine, maxDeletions, readOnly } = this.context;
    if (readOnly) return;
    const kept = "error" in desired ? running?.version.spec.maxDeletions : undefined;
    this.settings = { limit: desired.maxDeletions ?? kept ?? maxDeletions, approvals: desired.approvals ?? [] };
    engine.limitDeletions(this.name, this.settings);
  }

  /** Whether `check` would plan this version, which takes as long as a restart. */
  async plans(loaded: Loaded, predecessor: Predecessor, signal: AbortSignal): Promise<boolean> {
    return (await this.historyOf(loaded, predecessor, signal)) !== undefined;
  }

  /** Rejects with a LoadError where this version may not take over yet. */
  async check(loaded: Loaded, predecessor: Predecessor, signal: AbortSignal): Promise<void> {
    const history = await this.historyOf(loaded, predecessor, signal);
    if (!history) return;
    const { definition } = loaded;
    let held;
    try {
      held = await this.context.engine.planDeletions(definition, signal);
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      // Once installed it reports what it waits for, and serves the conversions that its caches may need.
      if (history === "unknown" && (!predecessor.edited || definition.conversions)) return;
      throw new LoadError("UpgradePending", `cannot tell yet what the new version would delete: ${error.message}`);
    }
    const { limit = Infinity } = this.settings;
    if (held.deletions > limit) throw upgradeHeld(held, limit);
    // This replica planned at another moment than the leader, which may hold the version.
    if (history === "stored" && this.context.lastGood?.isWriter() === false) {
      throw new LoadError("UpgradePending", "waiting for the leader to take the new version first");
    }
  }

  /** Notes the version that has taken over, or with none, that the plugin has been removed. */
  async record(running: Loaded | undefined, signal: AbortSignal): Promise<void> {
    if (!this.isSet) return;
    await this.context.versionRecord?.write(this.name, running?.fingerprint, signal);
  }

  /** Undefined where there is nothing to check. */
  private async historyOf(
    { fingerprint, definition }: Loaded,
    { running, edited }: Predecessor,
    signal: AbortSignal,
  ): Promise<"stored" | "known" | "unknown" | undefined> {
    const { lastGood, versionRecord } = this.context;
    if (!this.isSet) return undefined;
    if (running && lastGood?.isWriter() !== false) return "known";
    try {
      const stored = await lastGood?.read(this.name, signal);
      if (stored) return fingerprintOf(stored) === fingerprint ? undefined : "stored";
      const isSame = await versionRecord?.matches(this.name, fingerprint, signal);
      if (isSame !== undefined) return isSame ? undefined : "known";
    } catch {
      // There may have been a version, though it cannot be had.
      return "known";
    }
    if (running) return "known";
    // A Plugin that was deleted and made again, or restored from a backup, finds its earlier children.
    return edited || definition.owns.length > 0 ? "unknown" : undefined;
  }
}
