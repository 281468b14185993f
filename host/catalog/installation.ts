// The life cycle of one plugin, wherever its spec is read from.
import type { Cancel } from "../base/clock.js";
import { Failure, messageOf } from "../base/errors.js";
import type { Logger } from "../base/log.js";
import { type Next, Task } from "../base/task.js";
import type { PluginDefinition } from "../engine/model/plugin.js";
import type { CatalogContext } from "./catalog-context.js";
import { loadLastGood, usesWithdrawnGrant } from "./last-good/restore.js";
import { asLoadError, LoadError } from "./load-error.js";
import type { Loaded } from "./loader.js";
import { fetchPinned, pinOf, sharePin, withDigest } from "./pins.js";
import { type PluginState, stateOf } from "./plugin-state.js";
import { type Outcome, saveVersion } from "./save-version.js";
import type { BadSpec, PluginSpec } from "./spec.js";
import { admitVersion, historyOf } from "./upgrade.js";

/** Undefined means that the plugin is to be removed. */
export type DesiredSpec = PluginSpec | BadSpec | undefined;

/** The version that the engine has. */
interface Current {
  loaded: Loaded;
  /** False for a version with none before it, which is installed while it is rehearsed so that its caches fill. */
  admitted: boolean;
  /** Set until it may reconcile. */
  start?: () => void;
}

type State =
  /** The desired spec is being fetched and checked, or is being removed. */
  | { is: "loading"; current?: Current }
  /** It is sound, and is being tried on every object. */
  | { is: "rehearsing"; current: Current }
  /** The desired version has taken over. */
  | { is: "running"; current: Current }
  /** It did not load, or it is held. The last good version runs, if there is one. */
  | { is: "refused"; failure: LoadError; current?: Current }
  /** The spec says so. Its finalizers and children stay. */
  | { is: "suspended"; current?: undefined };

/** What is known of one desired spec. A newer spec aborts it. */
interface Attempt extends Outcome {
  desired: DesiredSpec;
  aborter: AbortController;
  /** So that the same bad module is not compiled over and over. */
  rejected?: { fingerprint: string; failure: LoadError };
  /** What its tag was resolved to. */
  digest?: string;
  unwatch?: Cancel;
}

export interface InstallationListener {
  changed(): void;
  gone(): void;
  /** The plugin has a version to install, or none, or a reason for having none. Resolves once it may go on. */
  loaded(result?: PluginDefinition | LoadError): Promise<void> | void;
}

/**
 * Follows one plugin's desired spec, and runs the last good version while that does not load or is held.
 *
 * It guarantees that a version reconciles only after `admitVersion` has passed it, or it is the last good one; and only
 * once it has been offered to the store, so that a crash cannot bring back the version before.
 */
export class Installation {
  private at: State = { is: "loading" };
  private attempt: Attempt = { desired: undefined, aborter: new AbortController() };
  private readonly task: Task;
  private readonly saver: Task;
  private readonly log: Logger;

  constructor(
    private readonly name: string,
    private readonly context: CatalogContext,
    private readonly listener: InstallationListener,
  ) {
    this.task = new Task(context, () => this.step(this.attempt));
    this.saver = new Task(context, () => this.save(this.attempt));
    this.log = context.log.with({ plugin: name });
  }

  get wanted(): boolean {
    return this.attempt.desired !== undefined;
  }

  /** Whether the spec lets the plugin take part in admission, whatever else is wrong with it. */
  get admissionGranted(): boolean {
    const { desired } = this.attempt;
    return desired?.admission !== undefined && !desired.suspend;
  }

  /** A rehearsal may take long, and the version before works meanwhile. */
  get isReady(): boolean {
    const { at } = this;
    return this.state.phase !== "Loading" || (at.is === "rehearsing" && !at.current.start);
  }

  get state(): PluginState {
    const { at } = this;
    const digest = this.running?.version.digest;
    if (at.is === "loading") return { phase: "Loading", reason: "Loading", message: "loading the module", digest };
    if (at.is === "rehearsing")
      return { phase: "Loading", reason: "Loading", message: "rehearsing it on every object", digest };
    const health = this.context.engine.health(this.name) ?? { state: "Loading", message: "starting" };
    return stateOf(at.is === "refused" ? at.failure : undefined, digest ? { digest, health } : undefined);
  }

  /** Resolves once the spec has been tried. */
  setDesired(desired: DesiredSpec): Promise<void> {
    this.abandonAttempt();
    this.attempt = { desired, aborter: new AbortController(), stopped: this.attempt.stopped, isHeld: true };
    // At once, since the version that is running must not wait for the fetch of the next.
    this.configureHolds();
    this.at = { is: "loading", current: this.at.current };
    this.listener.changed();
    return this.task.restart();
  }

  approve(approvals: string[]): void {
    if (!this.attempt.desired) return;
    this.attempt.desired = { ...this.attempt.desired, approvals };
    this.configureHolds();
    if (this.mayBeHeld) void this.task.restart();
  }

  /** A standby leaves the store to the leader, so a new leader checks what it holds. */
  onAcquired(): void {
    // What a standby waited for is no news for the status.
    if (this.at.is === "refused" && this.at.failure.reason === "UpgradePending")
      this.at = { is: "loading", current: this.at.current };
    void (this.mayBeHeld ? this.task : this.saver).restart();
  }

  /** A standby may have missed a version that the leader ran, or have resolved a tag to another. */
  lastGoodChanged(): void {
    if (this.context.lastGood?.isWriter() === false) void this.task.restart();
  }

  async close(): Promise<void> {
    this.abandonAttempt();
    await Promise.all([this.task.close(), this.saver.close()]);
  }

  private get running(): Loaded | undefined {
    return this.at.current?.admitted ? this.at.current.loaded : undefined;
  }

  /** A try that is in progress may be about to end in a hold. */
  private get mayBeHeld(): boolean {
    return this.task.busy || this.attempt.isHeld === true;
  }

  private abandonAttempt(): void {
    this.attempt.aborter.abort();
    this.attempt.unwatch?.();
    this.attempt.unwatch = undefined;
  }

  /** The running version keeps its own limit under an invalid spec, whose mistake may be in that very key. */
  private configureHolds(): void {
    const { desired } = this.attempt;
    if (!desired) return;
    const kept = "error" in desired ? this.running?.version.spec.maxDeletions : undefined;
    const limit = desired.maxDeletions ?? kept ?? this.context.maxDeletions;
    const { approval } = "error" in desired ? (this.running?.version.spec ?? {}) : desired;
    this.context.engine.holds(this.name).configure({ approval, limit, approvals: desired.approvals ?? [] });
  }

  private async step(attempt: Attempt): Promise<Next> {
    const { desired, aborter } = attempt;
    const { signal } = aborter;
    let failure = await this.apply(attempt).then(() => undefined, asLoadError);
    // A registry cannot be watched, and a tag may be pushed again.
    const remote = desired !== undefined && "source" in desired && "oci" in desired.source;
    let retry = failure !== undefined && (remote || failure.isTransient);
    if (desired && failure && !signal.aborted) {
      const problem = await this.restore(desired, signal).then(() => undefined, messageOf);
      retry ||= problem !== undefined;
      if (problem && !this.running) failure = failure.adding(`the last good version cannot be restored: ${problem}`);
    }
    await this.listener.loaded(desired?.suspend ? undefined : failure);
    // A newer spec has asked for another step.
    if (signal.aborted) return "done";
    if (!desired && !failure) return (this.listener.gone(), "done");

    if (failure && failure.message !== (this.at.is === "refused" && this.at.failure.message)) this.logFailure(failure);
    // Before the status reports this version, so that a rollout which waits for Ready finds it stored.
    attempt.isHeld = failure?.isHold;
    attempt.hasFailed = failure !== undefined;
    await this.saver.restart();
    if (signal.aborted) return "done";
    const { current } = this.at;
    if (current?.admitted) current.start = void current.start?.();
    this.at = failure
      ? { is: "refused", failure, current }
      : current
        ? { is: "running", current }
        : { is: "suspended" };
    this.listener.changed();
    // Nothing runs, and what it waits for, such as a role, may be there any moment.
    return !retry ? "done" : failure?.waitsFor?.blocked && !this.running ? "retrySoon" : "retry";
  }

  private logFailure({ reason, message, isHold }: LoadError): void {
    const outcome = reason === "UpgradePending" ? "pending" : isHold ? "held" : "refused";
    const what = this.running ? `upgrade ${outcome}; the last good version keeps running` : `plugin ${outcome}`;
    this.log[isHold ? "warn" : "error"](this.wanted ? what : "cannot remove the plugin yet", {
      reason,
      cause: message,
    });
  }

  private async apply(attempt: Attempt): Promise<void> {
    const { desired, aborter } = attempt;
    const { engine, lastGood } = this.context;
    const { current } = this.at;
    if (!desired) {
      this.at = { is: "loading" };
      await engine.remove(this.name);
      await lastGood?.write(this.name, undefined, aborter.signal);
      return this.log.info("plugin removed");
    }
    if (desired.suspend || (current && usesWithdrawnGrant(current.loaded, desired))) {
      attempt.stopped = true;
      this.at = { is: "loading" };
      if (current) await engine.suspend(this.name).then(() => this.log.info("plugin suspended"));
    }
    if ("error" in desired) throw desired.error;
    // No other plugin may delete a Namespace around what this one has on hold.
    if (desired.suspend) await engine.holds(this.name).load();
    else await this.takeOver(await this.load(desired, attempt), desired, aborter.signal);
  }

  private async load(spec: PluginSpec, attempt: Attempt): Promise<Loaded> {
    const { signal } = attempt.aborter;
    const { loader } = this.context;
    attempt.unwatch ??= await loader.fetcher.watch(spec.source, () => void this.task.restart());
    if (signal.aborted) attempt.unwatch();
    const pinned = await fetchPinned(spec, this.context, signal);
    const { fingerprint, version, load } =
      pinned ?? (await loader.fetch(attempt.digest ? withDigest(spec, attempt.digest) : spec, signal));
    signal.throwIfAborted();
    const { current } = this.at;
    // The same module may have moved to another source.
    if (fingerprint === current?.loaded.fingerprint) return (current.loaded = { ...current.loaded, version });
    if (fingerprint === attempt.rejected?.fingerprint) throw attempt.rejected.failure;
    const loaded = await load().catch((error: unknown) => {
      if (error instanceof LoadError) attempt.rejected = { fingerprint, failure: error };
      throw error;
    });
    attempt.digest = pinOf(spec, version);
    return loaded;
  }

  private async takeOver(loaded: Loaded, spec: PluginSpec, signal: AbortSignal): Promise<void> {
    const { context } = this;
    const isInstalled = (): boolean => this.at.current?.loaded === loaded;
    if (isInstalled() && this.running && context.lastGood?.isWriter() !== false) return;
    try {
      context.checkSupported?.(loaded.definition);
      await this.listener.loaded(loaded.definition);
      signal.throwIfAborted();
      context.engine.requireInstallable(loaded.definition);
      // A removal that was under way may have taken the settings from the engine.
      this.configureHolds();
      const history = await historyOf(loaded, this.running, context, signal);
      // A restart with a new version is an upgrade like any other, once the version before is back.
      if (history === "new" && !this.running) await this.restore(spec, signal).catch(() => {});
      signal.throwIfAborted();
      if (!this.running && !isInstalled()) this.install(loaded, false);
      if (this.at.is === "loading") this.at = { is: "rehearsing", current: this.at.current! };
      if (this.running !== loaded) await admitVersion(loaded, this.running, history, context, signal);
      signal.throwIfAborted();
      if (!isInstalled()) this.install(loaded, true);
      else if (!this.running) this.admitted(this.at.current!, "plugin installed");
      sharePin(spec, loaded.version, context);
    } catch (error) {
      if (!isInstalled()) loaded.definition.guest.unload();
      throw error;
    }
  }

  /** It reconciles nothing until the step ends. Throws a LoadError if the engine refuses it. */
  private install(loaded: Loaded, admitted: boolean): void {
    const current: Current = { loaded, admitted: false };
    const message = this.running ? "plugin upgraded" : "plugin installed";
    this.context.engine.install(loaded.definition, new Promise((resolve) => (current.start = resolve)));
    // A standby that follows the leader's version still has its own failure to report.
    this.at = this.at.is === "refused" ? { ...this.at, current } : { is: "loading", current };
    if (admitted) this.admitted(current, message);
  }

  private admitted(current: Current, message: string): void {
    current.admitted = true;
    this.attempt.stopped = false;
    this.attempt.replaced = undefined;
    this.configureHolds();
    this.context.installed?.(current.loaded);
    this.log.info(message, { digest: current.loaded.definition.digest });
  }

  private async restore(desired: PluginSpec | BadSpec, signal: AbortSignal): Promise<void> {
    const { engine, checkSupported } = this.context;
    const loaded = await loadLastGood(this.name, desired, this.context, { running: this.running, signal });
    if (!loaded) return;
    try {
      checkSupported?.(loaded.definition);
      await this.listener.loaded(loaded.definition);
      const holds = engine.holds(this.name);
      holds.isExpected ||= loaded.version.hasHoldRecord === true;
      if (!this.running) await holds.load();
      const { revision = loaded.definition.revision } = holds.record;
      if (!this.running && revision !== loaded.definition.revision) throw new Failure("another version has run since");
      signal.throwIfAborted();
      this.install(loaded, true);
    } catch (error) {
      loaded.definition.guest.unload();
      throw error;
    }
  }

  private async save(attempt: Attempt): Promise<Next> {
    const { signal } = attempt.aborter;
    if (!attempt.desired || this.context.readOnly) return "done";
    try {
      await saveVersion(this.name, this.running, attempt, this.context, signal);
      return "done";
    } catch (error) {
      if (signal.aborted) return "done";
      this.log.warn("cannot store the last good version yet", { cause: messageOf(error) });
      return "retry";
    }
  }
}
