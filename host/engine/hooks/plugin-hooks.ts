import { groupOf } from "../../kube/objects.js";
import type { TrackedInformer } from "../cache/tracked-informer.js";
import type { PluginContext } from "../context/plugin-context.js";
import type { Conversion, PluginDefinition, PluginHealth, Waiting } from "../model/plugin.js";
import { HookGrants } from "./grants.js";
import { AdmissionReads } from "./reads.js";

/** What the API server has been told of one plugin's hooks. */
export interface Registration {
  /** Its admission hooks are permitted, and the webhook configurations say what this version needs. */
  admission: boolean;
  /** A conversion is absent until its CRD has been looked at. */
  conversions: Map<Conversion, "registered" | "unregistered" | "noCrd">;
  problem?: Waiting;
}

export interface HooksListener {
  /** The plugin's health may have changed. */
  healthChanged(): void;
  /** What should be registered may have changed. */
  wantsChanged(): void;
  /** Says whether its guest must stay loaded, for conversions. */
  stopped(): boolean;
}

/**
 * The hooks of one version of one plugin.
 *
 * It answers from the moment that it exists, on every replica, whether or not the plugin's reconcilers may run.
 */
export class PluginHooks {
  readonly definition: PluginDefinition;
  readonly grants: HookGrants;
  readonly reads: AdmissionReads;
  stopped = false;
  private readonly caches: TrackedInformer[];
  private readonly releases: (() => void)[];

  /** Conversions that this replica has seen missing from their CRDs. What it listed meanwhile may be wrong. */
  private readonly lapsed = new Set<Conversion>();
  private relisting = 0;
  private wake = (): void => {};

  constructor(
    readonly plugin: PluginContext,
    private readonly listener: HooksListener,
    /** Undefined where nothing registers hooks, as in a preview. */
    private registration: Registration | undefined,
  ) {
    this.definition = plugin.definition;
    this.reads = new AdmissionReads(plugin.engine.clock);
    this.grants = new HookGrants(plugin, () => {
      this.reads.wakeAll();
      this.changed();
      listener.wantsChanged();
    });
    this.caches = this.definition.admission ? plugin.informers.all : [];
    this.releases = this.caches.map((cache) => cache.hold({ changed() {}, stateChanged: listener.wantsChanged }));
  }

  get problem(): PluginHealth | undefined {
    const problem = this.registration?.problem ?? this.grants.problem;
    if (problem) return problem;
    if (!this.knowsGrants) return { state: "Loading", message: "asking about its hooks' permissions" };
    return this.isRegistered ? undefined : { state: "Loading", message: "registering its webhooks" };
  }

  get isRegistered(): boolean {
    return (this.registration?.admission ?? true) && this.isConverting;
  }

  /** Whether the caches of the converted kinds can be trusted. Until then no reconcile may run. */
  get isConverting(): boolean {
    return this.conversionsAre("registered") && this.relisting === 0;
  }

  /** Whether admission calls would have to wait for nothing, other than the caches of these conversions' kinds. */
  isWarm(conversions: Conversion[]): boolean {
    const isConverted = ({ kind: { apiVersion, kind } }: TrackedInformer): boolean =>
      conversions.some((it) => it.kind === kind && it.group === groupOf(apiVersion));
    const isLoading = (cache: TrackedInformer): boolean => !cache.ready && !cache.whyNotSynced("").reason;
    return this.caches.every((cache) => !isLoading(cache) || isConverted(cache));
  }

  /** Resolves once a CRD may gain a version: the hooks are registered, and so is the conversion of each CRD that exists. */
  async beforeCrds(): Promise<void> {
    while (!this.stopped && (this.registration?.admission === false || !this.conversionsAre("registered", "noCrd"))) {
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }

  /** Whether a conversion is going to be registered on this CRD. */
  registersOn(crd: string): boolean {
    const grants = [...this.grants.conversions.values()];
    return this.registration !== undefined && grants.some((grant) => grant.state === "granted" && grant.to === crd);
  }

  setRegistration(registration: Registration): void {
    this.registration = registration;
    for (const [conversion, state] of registration.conversions) {
      if (state !== "registered") this.lapsed.add(conversion);
      else if (this.lapsed.delete(conversion)) void this.relist(conversion);
    }
    this.changed();
  }

  /** Unloads the guest, and resolves once no call reads from the plugin's caches. The next version takes the rest. */
  async stop(): Promise<void> {
    this.stopped = true;
    if (!this.listener.stopped()) this.definition.guest.unload();

    this.wake();
    // Also lets the next version take hold of the reviews and caches that it shares with this one.
    await this.reads.close();
    this.grants.close();
    for (const release of this.releases.splice(0)) release();
  }

  get knowsGrants(): boolean {
    return [...this.grants.admission.values()].every(({ state }) => state !== "unknown");
  }

  /** Whether every hook can be registered, other than those whose kinds nobody can write to. */
  get isPermitted(): boolean {
    return [...this.grants.admission.values()].every(
      (grant) => grant.state === "granted" || grant.problem?.reason === "NotServed",
    );
  }

  private conversionsAre(...states: string[]): boolean {
    const { registration, definition } = this;
    const stateOf = (conversion: Conversion): string => registration?.conversions.get(conversion) ?? "";
    return !registration || (definition.conversions ?? []).every((it) => states.includes(stateOf(it)));
  }

  private changed(): void {
    if (this.stopped) return;
    this.wake();
    this.listener.healthChanged();
  }

  private async relist({ group, kind }: Conversion): Promise<void> {
    this.relisting++;
    await this.plugin.engine.cluster().cache.relist(group, kind);
    this.relisting--;
    this.changed();
  }
}
