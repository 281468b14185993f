import fs from "node:fs/promises";
import path from "node:path";
import { installationOf } from "../admin/install.js";
import { parseDocuments } from "../base/documents.js";
import { type JsonObject, member } from "../base/json.js";
import { PLUGINS } from "../catalog/spec.js";
import type { Cluster } from "../kube/cluster.js";
import { ApiError } from "../kube/errors.js";
import type { KubeObject } from "../kube/objects.js";
import { apply } from "./seed.js";
import type { Stop, TourPlugin } from "./tour.js";
import { waitFor } from "./wait.js";

export const HOST_NAMESPACE = "reconcilium-system";

/** One of the demo's clusters, on which it does what an operator would. */
export class Site {
  constructor(
    readonly kubeconfig: string,
    readonly client: Cluster,
    private readonly signal: AbortSignal,
  ) {}

  /** As `reconcilium install … | kubectl apply -f -` does. Without a module, the plugin is a bundled one. */
  async install({ name, set }: TourPlugin, module?: Uint8Array): Promise<void> {
    const { kubeconfig, client, signal } = this;
    const file = module ? path.join(path.dirname(kubeconfig), `${name}.wasm`) : name;
    if (module) await fs.writeFile(file, module);
    const serviceAccount = { namespace: HOST_NAMESPACE, name };
    const { yaml } = await installationOf(file, { kubeconfig, serviceAccount, set });
    for (const { value } of parseDocuments(yaml, name)) await apply(client, value as KubeObject, signal);
  }

  /** Gives the server's answer to the write that is to be denied, if there is one. */
  async prepare({ plugin: name, upgrade, denied, allowed }: NonNullable<Stop["first"]>): Promise<string | undefined> {
    const { client, signal } = this;
    await waitFor(`${name} is ready`, signal, async () => {
      const { status } = await client.request({ method: "GET", resource: PLUGINS, name, signal });
      const conditions = (member(status, "conditions") ?? []) as JsonObject[];
      return conditions.find(({ type, status }) => type === "Ready" && status === "True");
    });
    if (upgrade) await this.install({ name, ...upgrade });
    const refusal = denied && (await waitFor(`${name} denies a write`, signal, () => this.refusalOf(denied)));
    if (allowed) await apply(client, allowed, signal);
    return refusal;
  }

  /** A dry run, since the API server takes a moment to hear of a new webhook. */
  private async refusalOf(object: KubeObject): Promise<string | undefined> {
    try {
      return void (await apply(this.client, object, this.signal, "All"));
    } catch (error) {
      if (error instanceof ApiError && error.code >= 400 && error.code < 500) return error.message;
      throw error;
    }
  }
}
