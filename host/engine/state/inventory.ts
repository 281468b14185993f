import { messageOf } from "../../base/errors.js";
import { jsonEqual } from "../../base/json.js";
import type { Cluster } from "../../kube/cluster.js";
import type { KubeObject, ObjectMeta } from "../../kube/objects.js";
import { Cancelled, type WriteError, writeError } from "../model/errors.js";
import type { ServiceAccount } from "../model/plugin.js";
import type { KindRef } from "../model/scopes.js";
import { MarkNotes } from "../ownership/migrations.js";
import { CONFIG_MAPS, ConfigMapStore, type RecordMetadata } from "./config-map-store.js";
import { type FinalizerUse, INVENTORY_FORMAT, type InventoryContent } from "./inventory-format.js";

export const RECORD_LABEL = "reconcilium.dev/record";
/** On the parts of a plugin's record of sent requests. */
export const PLUGIN_LABEL = "reconcilium.dev/requests-of";
const NAME_PREFIX = "reconcilium-";

/** Where one installation keeps its records. */
export interface InventoryLocation {
  api: Cluster;
  namespace: string;
  catalog: string;
}

const has = <T>(list: T[], item: T): boolean => list.some((other) => jsonEqual(other, item));
const including = <T>(list: T[], item: T): T[] => (has(list, item) ? list : [...list, item]);

export function recordMetadata(name: string, { namespace, catalog }: InventoryLocation): RecordMetadata {
  return { namespace, name, labels: { [RECORD_LABEL]: catalog } };
}

export async function listRecords({ api, namespace }: InventoryLocation, labelSelector: string): Promise<ObjectMeta[]> {
  const request = { method: "GET" as const, resource: CONFIG_MAPS, namespace, query: { labelSelector } };
  return (await api.request<{ items: KubeObject[] | null }>(request)).items?.map(({ metadata }) => metadata) ?? [];
}

export async function pluginsWithRecords(location: InventoryLocation): Promise<string[]> {
  const pluginOf = ({ name, labels }: ObjectMeta): string | [] =>
    labels?.[PLUGIN_LABEL] ?? /^reconcilium(?:-|\.holds\.)(.+)/.exec(name)?.[1] ?? [];
  return [...new Set((await listRecords(location, `${RECORD_LABEL}=${location.catalog}`)).flatMap(pluginOf))];
}

/** What a plugin has used that a later host could not learn from its manifest. Add a thing before its first use. */
export class Inventory extends ConfigMapStore<InventoryContent> {
  readonly notes = new MarkNotes();

  constructor(
    readonly plugin: string,
    location: InventoryLocation,
  ) {
    super(location.api, recordMetadata(NAME_PREFIX + plugin, location), INVENTORY_FORMAT);
  }

  override get description(): string {
    return `the plugin's record, ${super.description}`;
  }

  override async load(): Promise<void> {
    await super.load();
    this.notes.load(this.content);
  }

  addKind(kind: KindRef, beforeSend: () => void): Promise<WriteError | undefined> | undefined {
    if (has(this.content.kinds, kind)) return undefined;
    return this.tryUpdate((content) => ({ ...content, kinds: including(content.kinds, kind) }), beforeSend);
  }

  addFinalizer(
    use: FinalizerUse,
    serviceAccount: ServiceAccount | undefined,
    beforeSend: () => void,
  ): Promise<WriteError | undefined> | undefined {
    if (has(this.content.finalizers, use) && jsonEqual(this.content.serviceAccount, serviceAccount)) return undefined;
    return this.tryUpdate(
      (content) => ({ ...content, serviceAccount, finalizers: including(content.finalizers, use) }),
      beforeSend,
    );
  }

  replaceFinalizer(old: FinalizerUse, successors: FinalizerUse[], beforeSend: () => void): Promise<void> {
    const others = (uses: FinalizerUse[]): FinalizerUse[] => uses.filter((use) => !has([old, ...successors], use));
    return this.update(
      (content) => ({ ...content, finalizers: [...others(content.finalizers), ...successors] }),
      beforeSend,
    );
  }

  async tryUpdate(
    edit: (content: InventoryContent) => InventoryContent,
    beforeSend?: () => void,
  ): Promise<WriteError | undefined> {
    try {
      return void (await this.update(edit, beforeSend));
    } catch (error) {
      if (error instanceof Cancelled) throw error;
      return writeError("Unavailable", `cannot write ${this.description}: ${messageOf(error)}`, "inventory");
    }
  }
}
