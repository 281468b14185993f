// A host's registrations are named after its namespace and its -f paths, so a restart with others leaves the old ones.
// Those fail every write that they match.
import { member } from "../base/json.js";
import { SECRETS, WEBHOOK_CONFIGURATIONS } from "../kube/built-in-kinds.js";
import { hasCode } from "../kube/errors.js";
import type { KubeObject, Resource } from "../kube/objects.js";
import { type ClientConfig, type ClientConfigs, routeIn } from "./address.js";
import type { Webhook } from "./configurations.js";
import { configurationName, HOST_LABEL, secretName } from "./names.js";
import type { WebhookContext } from "./options.js";

const ACCESS_REVIEWS = { apiVersion: "authorization.k8s.io/v1", plural: "selfsubjectaccessreviews" };

/** Recognises what this host registered under an earlier name. */
export class Leftovers {
  private mayList: boolean | undefined;

  constructor(
    private readonly context: WebhookContext,
    private readonly clientConfigs: ClientConfigs,
    private readonly runs: (plugin: string) => boolean,
  ) {}

  /**
   * No two hosts can answer at one address. Nor can two in one namespace run the same plugin from files, since they
   * would share its records.
   */
  isInherited(config: ClientConfig | undefined, namespace: string | undefined, catalog: string | undefined): boolean {
    const plugin = routeIn(config)?.route.plugin;
    if (plugin === undefined) return false;
    const areFiles = [catalog, this.context.catalog].every((name) => name?.startsWith("files-"));
    const isSibling = areFiles && namespace === this.context.namespace;
    return this.clientConfigs.hasOurAddress(config) || (isSibling && this.runs(plugin));
  }

  /** Deletes those webhook configurations and their Secret. RBAC that names this host's own leaves no room for any. */
  async remove(): Promise<void> {
    const { cluster, log } = this.context;
    if (!(this.mayList ??= await this.askToList())) return;
    for (const resource of Object.values(WEBHOOK_CONFIGURATIONS)) {
      const query = { labelSelector: HOST_LABEL };
      const { items } = await cluster.request<{ items: KubeObject[] }>({ method: "GET", resource, query });
      for (const { metadata, webhooks } of items) {
        const { name, labels } = metadata;
        if (name === configurationName(this.context.namespace, this.context.catalog)) continue;
        const namespace = labels![HOST_LABEL]!;
        const catalog = name.split(".")[2] ?? "cluster";
        const configs = ((webhooks ?? []) as Webhook[]).map(({ clientConfig }) => clientConfig);
        if (!configs.some((config) => this.isInherited(config, namespace, catalog))) continue;
        await this.delete(resource, name);
        await this.delete(SECRETS, secretName(catalog), namespace);
        log.info("removed what this host had registered under an earlier name", { kind: resource.kind, name });
      }
    }
  }

  private async askToList(): Promise<boolean> {
    const { group, plural } = WEBHOOK_CONFIGURATIONS.validate;
    const body = { spec: { resourceAttributes: { verb: "list", group, resource: plural } } };
    const review = await this.context.cluster.request({ method: "POST", resource: ACCESS_REVIEWS, body, urgent: true });
    return member(review.status, "allowed") === true;
  }

  private async delete(resource: Resource, name: string, namespace?: string): Promise<void> {
    try {
      await this.context.cluster.request({ method: "DELETE", resource, namespace, name, urgent: true });
    } catch (error) {
      if (!hasCode(error, 404)) throw error;
    }
  }
}
