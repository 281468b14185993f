// The plugins that a host should run, whether files, the cluster or a command asked for them.
import { messageOf } from "../base/errors.js";
import { notifyAll } from "../base/listeners.js";
import { allDone } from "../base/promises.js";
import { Task } from "../base/task.js";
import type { PluginDefinition } from "../engine/model/plugin.js";
import type { CatalogContext } from "./catalog-context.js";
import { type DesiredSpec, Installation, type InstallationListener } from "./installation.js";
import { LoadError } from "./load-error.js";
import type { PluginState } from "./plugin-state.js";
import type { BadSpec, PluginSpec } from "./spec.js";

/** Where the desired specs come from: files, or the cluster's Plugin resources. */
export interface SpecSource {
  /** Why the set of plugins is not known yet. */
  readonly problem?: string;
  /** Resolves true when the catalog names every plugin that is wanted at this moment. */
  catchUp(): Promise<boolean>;
  /** This replica has become the leader. */
  onAcquired?(): void;
  close(): Promise<void>;
}

export class Catalog {
  private readonly installations = new Map<string, Installation>();
  private readonly listeners = new Set<(name: string) => void>();
  private readonly cleanup: Task;
  private specSource?: SpecSource;
  private started = false;

  /** Until the host has started, this hears of each plugin that has loaded, and keeps it from going on. */
  private opening?: { loaded(name: string, result?: PluginDefinition | LoadError): Promise<void>; open(): void };

  constructor(readonly context: CatalogContext) {
    this.cleanup = new Task(context, () => this.cleanUpRemoved());
    context.engine.loading = () => this.states().flatMap(({ name, phase }) => (phase === "Loading" ? name : []));
  }

  isLeader(): boolean {
    return this.context.isLeader();
  }

  /** Rejects if one of these does not load and has no last good version. None is installed before `follow`. */
  load(specs: Map<string, PluginSpec | BadSpec>): Promise<void> {
    const waiting = new Set(specs.keys());
    let open!: () => void;
    const opened = new Promise<void>((resolve) => (open = resolve));
    return new Promise<void>((resolve, reject) => {
      const loaded = (name: string, result?: PluginDefinition | LoadError): Promise<void> => {
        if (result instanceof LoadError) {
          reject(
            "error" in specs.get(name)! ? result : new LoadError(result.reason, `plugin "${name}": ${result.message}`),
          );
        } else if (result) this.context.engine.claimFinalizers(result);
        if (waiting.delete(name) && waiting.size === 0) resolve();
        return opened;
      };
      this.opening = { loaded, open };
      for (const [name, desired] of specs) void this.setDesired(name, desired);
      if (specs.size === 0) resolve();
    });
  }

  /** Installs, upgrades or suspends. Resolves once that has been tried; `state` then says how it went. */
  set(spec: PluginSpec): Promise<void> {
    return this.setDesired(spec.name, spec);
  }

  setDesired(name: string, desired: DesiredSpec): Promise<void> {
    return this.installationOf(name).setDesired(desired);
  }

  /** The approvals have changed, and the spec has not. */
  approve(name: string, approvals: string[]): void {
    this.installations.get(name)?.approve(approvals);
  }

  /** Whether `names` has every plugin that is wanted. */
  get listed(): boolean {
    return this.started && !this.specSource?.problem;
  }

  names(): string[] {
    return [...this.installations].filter(([, installation]) => installation.wanted).map(([name]) => name);
  }

  state(name: string): PluginState | undefined {
    const installation = this.installations.get(name);
    return installation?.wanted ? installation.state : undefined;
  }

  admissionGranted(name: string): boolean {
    return this.installations.get(name)?.admissionGranted ?? false;
  }

  states(): (PluginState & { name: string })[] {
    return this.names().map((name) => ({ name, ...this.state(name)! }));
  }

  /** Ready once each plugin has synced, or waits for a stated reason. */
  readiness(): { ready: boolean; lines: string[] } {
    if (this.specSource?.problem) return { ready: false, lines: [this.specSource.problem] };
    const states = this.states();
    return {
      ready: this.names().every((name) => this.installations.get(name)!.isReady),
      lines: states.map(({ name, reason, message }) => `${name}: ${reason}: ${message}`),
    };
  }

  ready(): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!this.readiness().ready) return;
        this.listeners.delete(check);
        resolve();
      };
      this.listeners.add(check);
      check();
    });
  }

  /** The listener gets the name of each plugin whose state may have changed, and "" once the source has synced. */
  subscribe(listener: (name: string) => void): void {
    this.listeners.add(listener);
  }

  changed(name: string): void {
    notifyAll(this.listeners, this.context.log, name);
  }

  /** Follows `load`. With no source, only `set` changes the plugins. */
  follow(source?: SpecSource): void {
    this.opening?.open();
    this.opening = undefined;
    this.specSource = source;
    this.started = true;
    this.onAcquired();
    this.changed("");
  }

  /** Does what was left undone while no replica led: statuses, and the removal of plugins that went meanwhile. */
  onAcquired(): void {
    this.specSource?.onAcquired?.();
    for (const installation of this.installations.values()) installation.onAcquired();
    void this.cleanup.restart();
  }

  /** Another replica has stored or held a version of this plugin. */
  lastGoodChanged(name: string): void {
    this.installations.get(name)?.lastGoodChanged();
  }

  async close(): Promise<void> {
    const closing = [this.specSource, this.cleanup, ...this.installations.values()].map((part) => part?.close());
    this.opening?.open();
    this.context.loader.fetcher.close();
    await Promise.all(closing);
  }

  private installationOf(name: string): Installation {
    let installation = this.installations.get(name);
    if (!installation) {
      const listener: InstallationListener = {
        changed: () => this.changed(name),
        gone: () => void this.installations.delete(name),
        loaded: (result) => this.opening?.loaded(name, result),
      };
      installation = new Installation(name, this.context, listener);
      this.installations.set(name, installation);
    }
    return installation;
  }

  private async cleanUpRemoved(): Promise<"done" | "retry"> {
    try {
      const { engine, lastGood } = this.context;
      if (!this.specSource || !(this.isLeader() || lastGood?.isWriter())) return "done";
      if (!(await this.specSource.catchUp())) return "retry";
      const retired = this.isLeader() ? engine.retireAbsent(this.names()) : Promise.resolve();
      await allDone([retired, lastGood?.prune((name) => this.installations.has(name)) ?? Promise.resolve()]);
      return "done";
    } catch (error) {
      this.context.log.warn("cannot clean up after removed plugins yet", { cause: messageOf(error) });
      return "retry";
    }
  }
}
