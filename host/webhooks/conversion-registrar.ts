import { Failure } from "../base/errors.js";
import { jsonEqual } from "../base/json.js";
import type { Hooks } from "../engine/hooks/hooks.js";
import type { PluginHooks, Registration } from "../engine/hooks/plugin-hooks.js";
import { unservedIn } from "../engine/model/crd-versions.js";
import { CRDS } from "../kube/built-in-kinds.js";
import { type ClientConfigs, routeIn } from "./address.js";
import { awaitsMigration, clientConfigOf, effectOfUnregistering, registering, unregistering } from "./crd-patches.js";
import type { Leftovers } from "./leftovers.js";
import { CONVERTER_ANNOTATION, HOST_LABEL } from "./names.js";
import { isSynced, type Objects, type Stored, type Watch } from "./objects.js";
import type { WebhookContext } from "./options.js";
import { standingOf } from "./plugins.js";

const crdsOf = ({ grants }: PluginHooks): string[] =>
  [...grants.conversions.values()].flatMap((grant) => (grant.state === "granted" ? grant.to : []));

/** Keeps CRDs' `spec.conversion` in step with the plugins. It takes none from another webhook unasked. */
export class ConversionRegistrar {
  private readonly labelled: Watch;
  /** The CRDs that plugins convert, which may not exist or have our label yet. */
  private readonly named = new Map<string, Watch>();
  /** The CRDs that it has converted. If another host takes one, that host is running, and no leftover. */
  private readonly held = new Set<string>();

  constructor(
    private readonly hooks: Hooks,
    private readonly context: WebhookContext,
    private readonly objects: Objects,
    private readonly clientConfigs: ClientConfigs,
    private readonly leftovers: Leftovers,
  ) {
    this.labelled = objects.watch(CRDS, { labelSelector: `${HOST_LABEL}=${context.namespace}` });
  }

  /** The CRDs that this host has registered or should, by name. */
  get crds(): Stored[] {
    const ours = [...this.labelled.informer.values()].filter((crd) => this.holderOf(crd) !== undefined);
    const named = [...this.named].flatMap(([name, { informer }]) => informer.get("", name) ?? []);
    return [...ours.filter(({ name }) => !this.named.has(name)), ...named];
  }

  get isLoading(): boolean {
    return [this.labelled, ...this.named.values()].some(({ informer }) => informer.state.phase === "loading");
  }

  /** Starts and stops watches, and frees the modules that no CRD needs any more. */
  followPlugins(): void {
    const wanted = new Set(this.hooks.plugins.flatMap(crdsOf));
    for (const [name, watch] of this.named) if (!wanted.has(name) && this.named.delete(name)) watch.release();
    for (const name of wanted) if (!this.named.has(name)) this.named.set(name, this.objects.watch(CRDS, { name }));
    const inUse = this.crds.filter((crd) => !awaitsMigration(crd.object));
    this.hooks.releaseRemoved((plugin) => inUse.some((crd) => this.holderOf(crd) === plugin));
  }

  /** Throws a Failure where one of them cannot be registered. */
  statesOf(plugin: PluginHooks): Registration["conversions"] {
    const states: Registration["conversions"] = new Map();
    for (const [conversion, grant] of plugin.grants.conversions) {
      if (grant.state !== "granted") continue;
      const watch = this.named.get(grant.to);
      if (!watch || !isSynced(watch)) continue;
      const crd = watch.informer.get("", grant.to);
      if (!crd) {
        states.set(conversion, "noCrd");
        continue;
      }
      const converter = this.converterFor(crd);
      if (converter !== plugin.definition.name) throw new Failure(whyTaken(crd, plugin.definition.name, converter));
      const config = clientConfigOf(crd.object);
      const isRegistered = routeIn(config)?.route.plugin === converter && this.clientConfigs.reaches(config);
      states.set(conversion, isRegistered && unservedIn(crd.object).length === 0 ? "registered" : "unregistered");
    }
    return states;
  }

  /** The plugin of this host that should convert it, if any. The one that does so now goes on until it has gone. */
  converterFor(crd: Stored): string | undefined {
    const holder = this.holderOf(crd);
    if (holder !== undefined && this.keeps(holder, crd)) return holder;
    const config = clientConfigOf(crd.object);
    const isFree = !config || (holder !== undefined && routeIn(config));
    const invited = crd.object.metadata.annotations?.[CONVERTER_ANNOTATION];
    const names = this.hooks.plugins.flatMap((plugin) =>
      crdsOf(plugin).includes(crd.name) ? plugin.definition.name : [],
    );
    return names.find((name) => isFree || name === invited);
  }

  /** Without a plugin, it unregisters. `mayServe` says that the plugin's admission hooks are in place. */
  async write(crd: Stored, plugin: string | undefined, mayServe = false): Promise<void> {
    const { namespace, catalog, log } = this.context;
    const holder = this.holderOf(crd);
    if (plugin === undefined) {
      if (holder === undefined) return;
      // Requests then fail with a message that names the plugin.
      if (awaitsMigration(crd.object)) return this.write(crd, holder);
      await this.objects.patch(CRDS, crd, unregistering(await this.objects.whole(CRDS, crd)));
      return log.warn(`conversion unregistered: ${effectOfUnregistering(crd.object)}`, {
        plugin: holder,
        crd: crd.name,
      });
    }
    const config = this.clientConfigs.for({ plugin });
    const serves = mayServe && unservedIn(crd.object).length > 0;
    const { labels, annotations } = crd.object.metadata;
    const converter = `${catalog}/${plugin}`;
    const isMarked = labels?.[HOST_LABEL] === namespace && annotations?.[CONVERTER_ANNOTATION] === converter;
    if (serves || !isMarked || !jsonEqual(config, clientConfigOf(crd.object))) {
      const serving = serves ? await this.objects.whole(CRDS, crd) : undefined;
      await this.objects.patch(CRDS, crd, registering(namespace, converter, config, serving));
    }
    this.held.add(crd.name);
    if (!isMarked) log.info("conversion registered", { plugin, crd: crd.name });
  }

  private holderOf({ name, object }: Stored): string | undefined {
    const [catalog, plugin] = object.metadata.annotations?.[CONVERTER_ANNOTATION]?.split("/") ?? [];
    const namespace = object.metadata.labels?.[HOST_LABEL];
    if (namespace === this.context.namespace && catalog === this.context.catalog) return plugin;
    const config = clientConfigOf(object);
    const isOurs = this.held.has(name)
      ? this.clientConfigs.hasOurAddress(config)
      : this.leftovers.isInherited(config, namespace, catalog);
    return isOurs ? routeIn(config)!.route.plugin : undefined;
  }

  /** Unconverted objects lose fields when they are written, so a conversion that fails is the lesser harm. */
  private keeps(holder: string, crd: Stored): boolean {
    const config = clientConfigOf(crd.object);
    if (config && !routeIn(config)) return false;
    const plugin = this.hooks.get(holder);
    if (plugin) {
      const grants = [...plugin.grants.conversions.values()];
      return grants.some((grant) => grant.state !== "granted" || grant.to === crd.name);
    }
    const standing = standingOf(holder, this.hooks, this.context.plugins);
    return this.hooks.isCleaningUp(holder) || (standing !== "absent" && standing !== "running");
  }
}

function whyTaken({ name, object: { metadata } }: Stored, plugin: string, converter: string | undefined): string {
  if (converter !== undefined) return `the CRD ${name} is converted by plugin "${converter}"`;
  const cause = metadata.labels?.[HOST_LABEL] ? "is converted by another host" : "has a conversion webhook already";
  const command = `kubectl annotate --overwrite crd ${name} ${CONVERTER_ANNOTATION}=${plugin}`;
  return `the CRD ${name} ${cause}; to let this plugin take over, run \`${command}\``;
}
