import { jsonEqual } from "../base/json.js";
import type { Hooks } from "../engine/hooks/hooks.js";
import type { PluginHooks } from "../engine/hooks/plugin-hooks.js";
import { WEBHOOK_CONFIGURATIONS } from "../kube/built-in-kinds.js";
import type { OwnerReference } from "../kube/objects.js";
import { type ClientConfigs, routeIn } from "./address.js";
import { type Exemptions, sameWebhooks, type Webhook, webhooksOf } from "./configurations.js";
import { configurationName, HOST_LABEL, parseWebhookName, type Route } from "./names.js";
import { isSynced, type Objects, type Stored, type Watch } from "./objects.js";
import type { WebhookContext } from "./options.js";
import { standingOf } from "./plugins.js";

type Type = keyof typeof WEBHOOK_CONFIGURATIONS;

const TYPES = Object.keys(WEBHOOK_CONFIGURATIONS) as Type[];
// Or AKS adds selectors of its own, which the host would take away again. They exempt kube-system, as ours do.
const ANNOTATIONS = { "admissions.enforcer/disabled": "true" };

/** The name tells where someone has changed the address. */
const routeOf = ({ name, clientConfig }: Webhook): Route | undefined =>
  routeIn(clientConfig)?.route ?? parseWebhookName(name);

/** Keeps the host's mutating and validating webhook configurations in step with its plugins. An empty one is deleted. */
export class AdmissionRegistrar {
  private readonly name: string;
  private readonly watches: Record<Type, Watch>;

  constructor(
    private readonly hooks: Hooks,
    private readonly context: WebhookContext,
    private readonly objects: Objects,
    private readonly clientConfigs: ClientConfigs,
    private readonly exemptions: Exemptions,
  ) {
    const name = (this.name = configurationName(context.namespace, context.catalog));
    this.watches = {
      mutate: objects.watch(WEBHOOK_CONFIGURATIONS.mutate, { name }),
      validate: objects.watch(WEBHOOK_CONFIGURATIONS.validate, { name }),
    };
  }

  get isEmpty(): boolean {
    return TYPES.every((type) => !this.live(type));
  }

  /** Throws where the configurations cannot be watched. */
  get isSynced(): boolean {
    return TYPES.every((type) => isSynced(this.watches[type]));
  }

  isRegistered(plugin: PluginHooks): boolean {
    return TYPES.every((type) => {
      const live = this.liveWebhooks(type, plugin.definition.name);
      const reachable = live.every(({ clientConfig }) => this.clientConfigs.reaches(clientConfig));
      return reachable && sameWebhooks(this.webhooksOf(plugin, type), live, "clientConfig");
    });
  }

  /** Until `reachable`, it adds no webhook. */
  async write(ownerReferences: OwnerReference[] | undefined, reachable: boolean): Promise<void> {
    for (const type of TYPES) await this.writeOne(type, this.wanted(type, reachable), ownerReferences);
  }

  async unregisterAll(): Promise<void> {
    for (const type of TYPES) await this.writeOne(type, [], undefined);
  }

  private live(type: Type): Stored | undefined {
    return this.watches[type].informer.get("", this.name);
  }

  private liveWebhooks(type: Type, plugin?: string): Webhook[] {
    const webhooks = (this.live(type)?.object.webhooks ?? []) as Webhook[];
    return plugin ? webhooks.filter((webhook) => routeOf(webhook)?.plugin === plugin) : webhooks;
  }

  private webhooksOf(plugin: PluginHooks, type: Type): Webhook[] {
    return webhooksOf(plugin, type, this.exemptions, this.clientConfigs);
  }

  private wanted(type: Type, reachable: boolean): Webhook[] {
    const registered = this.liveWebhooks(type).flatMap((webhook) => routeOf(webhook)?.plugin ?? []);
    const names = new Set([...registered, ...this.hooks.plugins.map(({ definition }) => definition.name)]);
    return [...names].sort().flatMap((name) => {
      const plugin = this.hooks.get(name);
      if (plugin?.knowsGrants && reachable && this.hooks.isWarm(plugin)) return this.webhooksOf(plugin, type);
      const standing = standingOf(name, this.hooks, this.context.plugins);
      if (!plugin && standing !== "loading" && standing !== "broken") return [];
      // What they should be is not known yet, so they only follow the certificate.
      return this.liveWebhooks(type, name).flatMap((webhook) => {
        const route = routeOf(webhook)!;
        const isDropped = plugin && !plugin.definition.admission?.hooks.some((hook) => hook.name === route.hook);
        return isDropped ? [] : { ...webhook, clientConfig: this.clientConfigs.for(route) };
      });
    });
  }

  private async writeOne(
    type: Type,
    webhooks: Webhook[],
    ownerReferences: OwnerReference[] | undefined,
  ): Promise<void> {
    const { namespace, log } = this.context;
    const [resource, live, before] = [WEBHOOK_CONFIGURATIONS[type], this.live(type), this.liveWebhooks(type)];
    const metadata = {
      name: this.name,
      labels: { [HOST_LABEL]: namespace },
      annotations: ANNOTATIONS,
      ownerReferences,
    };
    if (webhooks.length === 0) {
      if (live) await this.objects.delete(resource, live);
    } else if (!live) await this.objects.create(resource, { metadata, webhooks });
    else {
      const { labels, ownerReferences: owners } = live.object.metadata;
      const isMarked = labels?.[HOST_LABEL] === namespace && (!ownerReferences || jsonEqual(ownerReferences, owners));
      if (!isMarked || !sameWebhooks(webhooks, before))
        await this.objects.patch(resource, live, { metadata, webhooks });
    }
    const logMissing = (message: string, these: Webhook[], from: Webhook[]): void => {
      for (const webhook of these)
        if (!from.some(({ name }) => name === webhook.name)) log.info(message, { ...routeOf(webhook) });
    };
    logMissing("webhook registered", webhooks, before);
    logMissing("webhook unregistered", before, webhooks);
  }
}
