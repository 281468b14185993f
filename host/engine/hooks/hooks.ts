import type { Clock } from "../../base/clock.js";
import { groupOf, type KubeObject } from "../../kube/objects.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { Admission, HookName, Verdict } from "../model/hooks.js";
import type { AdmissionHook } from "../model/plugin.js";
import { admit, isFor } from "./admit.js";
import { convert, type Converted } from "./convert.js";
import { Deadline } from "./deadline.js";
import { UNLOADED } from "./hook-call.js";
import { PluginHooks } from "./plugin-hooks.js";

/** What a running plugin needs of its hooks. */
export type StartedHooks = Pick<PluginHooks, "problem" | "isConverting" | "beforeCrds" | "registersOn" | "stop">;

/** The most that the API server waits, where a request has no deadline of its own. */
export const ADMISSION_TIMEOUT_MS = 10_000;
export const CONVERSION_TIMEOUT_MS = 30_000;

/**
 * The admission hooks and conversions of every running plugin.
 *
 * It guarantees that an upgrade fails no call: what one version did not begin, the next one answers. It knows nothing
 * of HTTP, so fixtures and previews call it as the listener does.
 */
export class Hooks {
  private readonly running = new Map<string, PluginHooks>();
  /** Removed plugins that still convert, since releasing their finalizers may need that. */
  private readonly removed = new Map<string, { hooks: PluginHooks; cleanedUp: boolean }>();
  private registrar: (() => void) | undefined;

  constructor(private readonly clock: Clock) {}

  /** The plugins that have hooks or conversions, in the order in which the API server calls them. */
  get plugins(): PluginHooks[] {
    return [...this.running.keys()].sort().map((name) => this.running.get(name)!);
  }

  get(plugin: string): PluginHooks | undefined {
    return this.running.get(plugin);
  }

  /** Whether its admission calls would wait for no cache, other than those that need a conversion to sync. */
  isWarm(plugin: PluginHooks): boolean {
    return plugin.isWarm(this.plugins.flatMap(({ definition }) => definition.conversions ?? []));
  }

  /** From now on a plugin is ready only once it is told of its registration. `changed` asks for that. */
  setRegistrar(changed: () => void): void {
    this.registrar = changed;
  }

  start(plugin: PluginContext, healthChanged: () => void): StartedHooks {
    const { name, definition } = plugin;
    const wantsChanged = (): void => this.registrar?.();
    this.unloadRemoved(name);
    if (!definition.admission?.hooks.length && !definition.conversions?.length) {
      wantsChanged();

      return {
        problem: undefined,
        isConverting: true,
        beforeCrds: async () => {},
        registersOn: () => false,
        stop: async () => definition.guest.unload(),
      };
    }
    const stopped = (): boolean => {
      if (this.running.get(name) === hooks) this.running.delete(name);
      wantsChanged();
      return this.removed.get(name)?.hooks === hooks;
    };
    const registration = this.registrar && { admission: false, conversions: new Map() };
    const hooks: PluginHooks = new PluginHooks(plugin, { healthChanged, wantsChanged, stopped }, registration);
    this.running.set(name, hooks);
    wantsChanged();
    return hooks;
  }

  /** Call it before a plugin is stopped for good, and its result once its finalizers have been released, or cannot be. */
  removing(plugin: string): () => void {
    const hooks = this.running.get(plugin);
    if (!this.registrar || !hooks?.definition.conversions?.length) return () => {};
    const removal = { hooks, cleanedUp: false };
    this.removed.set(plugin, removal);
    return () => {
      removal.cleanedUp = true;
      this.registrar?.();
    };
  }

  /** Whether this plugin has been removed, and its conversions must stay registered a little longer. */
  isCleaningUp(plugin: string): boolean {
    return this.removed.get(plugin)?.cleanedUp === false;
  }

  /** Frees the modules of removed plugins, other than those that a CRD still names. */
  releaseRemoved(isRegistered: (plugin: string) => boolean): void {
    for (const [name, { cleanedUp }] of this.removed) if (cleanedUp && !isRegistered(name)) this.unloadRemoved(name);
  }

  /** The hooks that are for this write, the mutating ones first. */
  matching(admission: Admission): (HookName & Pick<AdmissionHook, "type">)[] {
    const found = this.plugins.flatMap(({ definition: { name: plugin, admission: settings } }) =>
      (settings?.hooks ?? [])
        .filter((it) => isFor(it, admission))
        .map(({ name, type }) => ({ plugin, hook: name, type })),
    );
    return [...found.filter(({ type }) => type === "mutate"), ...found.filter(({ type }) => type === "validate")];
  }

  /** A write that no running hook of this name is for is allowed: a registration can lag behind an upgrade. */
  async admit(name: HookName, admission: Admission, timeoutMs = ADMISSION_TIMEOUT_MS): Promise<Verdict> {
    return this.withDeadline(timeoutMs, async (deadline) => {
      const plugin = this.running.get(name.plugin);
      const hook = plugin?.definition.admission?.hooks.find((it) => it.name === name.hook && isFor(it, admission));
      return plugin && hook ? admit(plugin, hook, admission, deadline) : { result: "allowed", warnings: [] };
    });
  }

  /** The conversion is found by the kind, so that an upgrade may rename it. */
  async convert(
    { plugin: name }: Pick<HookName, "plugin">,
    objects: KubeObject[],
    to: string,
    timeoutMs = CONVERSION_TIMEOUT_MS,
  ): Promise<Converted> {
    const group = groupOf(to);
    const converter = (): PluginHooks | undefined => this.running.get(name) ?? this.removed.get(name)?.hooks;
    return this.withDeadline(timeoutMs, async (deadline) => {
      if (objects.length === 0) return { objects };
      const plugin = converter();
      const conversion = plugin?.definition.conversions?.find(
        (it) =>
          it.group === group &&
          objects.every(({ kind, apiVersion }) => kind === it.kind && groupOf(apiVersion) === group),
      );
      if (!plugin || !conversion)
        return { error: `plugin "${name}" has no conversion for ${objects[0]!.kind}.${group}` };
      const grant = plugin.grants.conversions.get(conversion)!;
      if (grant.state === "refused") return { error: `plugin "${name}" may not convert: ${grant.problem.message}` };
      const converted = await convert(plugin.plugin, conversion, objects, to, deadline);
      if (converted || plugin !== converter()) return converted;
      return { error: `plugin "${name}" cannot convert: ${UNLOADED.message}` };
    });
  }

  /** An attempt gives undefined where the plugin was replaced under it. */
  private async withDeadline<T>(ms: number, attempt: (deadline: Deadline) => Promise<T | undefined>): Promise<T> {
    const deadline = new Deadline(this.clock, ms);
    try {
      for (;;) {
        const result = await attempt(deadline);
        if (result) return result;
      }
    } finally {
      deadline.end();
    }
  }

  private unloadRemoved(plugin: string): void {
    this.removed.get(plugin)?.hooks.definition.guest.unload();
    this.removed.delete(plugin);
  }
}
