import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { InputError } from "../../base/errors.js";
import { member } from "../../base/json.js";
import type { Logger } from "../../base/log.js";
import { allDone } from "../../base/promises.js";
import { CONFIG_MAPS } from "../../engine/state/config-map-store.js";
import { ignoreNotFound } from "../../kube/errors.js";
import { METADATA_ONLY } from "../../kube/list.js";
import type { KubeObject } from "../../kube/objects.js";
import type { ClusterRequest } from "../../kube/request.js";
import { digestOf } from "../digest.js";
import { type FetchedModule, type Home, unzipModule } from "../module-fetcher.js";
import type { LastGoodStatus, PluginClient } from "../plugin-client.js";
import { decodeSpec, encodeSpec, type LastGoodStore, type PluginVersion } from "./store.js";

const LABEL = "reconcilium.dev/last-good";
// Not `reconcilium-`, which with any plugin's name is that plugin's record.
const NAME_PREFIX = "reconcilium.last-good.";

// A ConfigMap holds 1 MiB, and the checksum needs a little of it.
const MOST_MODULE_BYTES = 2 ** 20 - 1024;
// The copy must not make the Plugin too large for its status to be written.
const MOST_SPEC_BYTES = 256 * 1024;

const checksumOf = (name: string, { digest, spec, salt }: LastGoodStatus): string =>
  digestOf(JSON.stringify([name, digest, spec, salt]));

/**
 * Keeps a Plugin's last good version in two parts. The spec goes in the Plugin's status, where its config has the same
 * readers as before. The module goes in a ConfigMap of the host's namespace, with a salted checksum of that status.
 * A version counts only if both agree, so that the right to write one of them is not enough to choose what runs.
 */
export class ClusterStore implements LastGoodStore {
  constructor(
    private readonly home: Home,
    private readonly plugins: PluginClient,
    private readonly log: Logger,
  ) {}

  isWriter(): boolean {
    return this.plugins.isLeader();
  }

  async read(name: string, signal?: AbortSignal): Promise<PluginVersion | undefined> {
    const status = this.plugins.get(name)?.lastGood;
    if (!status) return undefined;
    const configMap = await this.getConfigMap(name, signal);
    if (!configMap || member(configMap.data, "checksum") !== checksumOf(name, status)) {
      const problem = configMap ? "does not match status.lastGood" : "is missing";
      throw new InputError(`ConfigMap ${this.home.namespace}/${NAME_PREFIX}${name} ${problem}`);
    }
    const spec = decodeSpec(name, status.spec);
    // A file needs no signature, so this would be a way around --trust-key.
    if ("file" in spec.source) throw new InputError("its source is a file");
    return { spec, digest: status.digest, module: await moduleIn(configMap) };
  }

  async write(name: string, version: PluginVersion | undefined, signal?: AbortSignal): Promise<void> {
    if (!this.isWriter()) return;
    if (!version) return this.delete(name, signal);
    const plugin = this.plugins.get(name);
    if (!plugin) return;
    const [spec, { digest }] = [encodeSpec(version.spec), version];
    if (Buffer.byteLength(spec) > MOST_SPEC_BYTES) {
      this.warnNotStored(name, `its spec is over ${MOST_SPEC_BYTES / 1024} KiB`);
      return this.delete(name, signal);
    }
    let status = plugin.lastGood;
    // The status goes first: if the ConfigMap then fails, the two disagree, and an older version cannot come back.
    if (status?.spec !== spec || status.digest !== digest) {
      const lastGood = { digest, spec, salt: randomUUID() };
      status = (await this.plugins.patchStatus(name, { status: { lastGood } }, signal)).lastGood;
    }
    await this.putConfigMap(name, checksumOf(name, status!), version, signal);
  }

  async prune(isWanted: (name: string) => boolean): Promise<void> {
    if (!this.isWriter()) return;
    const list = { method: "GET", accept: METADATA_ONLY, query: { labelSelector: LABEL } } as const;
    const { items } = await this.request<{ items: KubeObject[] | null }>(list);
    const names = (items ?? []).map(({ metadata }) => metadata.name).filter((name) => name.startsWith(NAME_PREFIX));
    const removed = names.map((name) => name.slice(NAME_PREFIX.length)).filter((name) => !isWanted(name));
    await allDone(removed.map((name) => this.delete(name)));
  }

  private warnNotStored(plugin: string, cause: string): void {
    this.log.warn("the last good version will not outlast a restart", { plugin, cause });
  }

  private async delete(name: string, signal?: AbortSignal): Promise<void> {
    const plugin = this.plugins.get(name);
    if (plugin && !plugin.lastGood) return;
    await this.request({ method: "DELETE", name: NAME_PREFIX + name, signal }).catch(ignoreNotFound);
    if (plugin) await this.plugins.patchStatus(name, { status: { lastGood: null } }, signal).catch(ignoreNotFound);
  }

  private getConfigMap(name: string, signal?: AbortSignal): Promise<KubeObject | undefined> {
    return this.request({ method: "GET", name: NAME_PREFIX + name, signal }).catch(ignoreNotFound);
  }

  private async putConfigMap(
    plugin: string,
    checksum: string,
    { module, digest }: PluginVersion,
    signal?: AbortSignal,
  ): Promise<void> {
    const stored = await this.getConfigMap(plugin, signal);
    const { bytes, signed } = module!;
    const isCurrent = stored !== undefined && member(stored.data, "checksum") === checksum;
    const held = isCurrent ? await moduleIn(stored) : undefined;
    if (held && digestOf(held.bytes) === digest && (!signed || held.signed === signed)) return;
    const zipped = await promisify(gzip)(bytes);
    const fits = zipped.length + (signed?.length ?? 0) <= MOST_MODULE_BYTES;
    if (isCurrent && !fits) return;
    const name = NAME_PREFIX + plugin;
    const body = {
      apiVersion: "v1",
      kind: "ConfigMap",
      metadata: { ...stored?.metadata, name, labels: { ...stored?.metadata.labels, [LABEL]: "true" } },
      data: { checksum, signed: fits ? signed : undefined },
      binaryData: fits ? { module: zipped.toString("base64") } : undefined,
    };
    await this.request(stored ? { method: "PUT", name, body, signal } : { method: "POST", body, signal });
  }

  private request<T = KubeObject>(request: Omit<ClusterRequest, "resource">): Promise<T> {
    const { cluster, namespace } = this.home;
    const beforeSend = request.method === "GET" ? undefined : (): void => this.plugins.assertLeader();
    return cluster.request<T>({ ...request, resource: CONFIG_MAPS, namespace, beforeSend });
  }
}

/** Undefined also where it is damaged: its source may still have it. */
async function moduleIn({ data, binaryData }: KubeObject): Promise<FetchedModule | undefined> {
  const encoded = member(binaryData, "module");
  if (typeof encoded !== "string") return undefined;
  const bytes = await unzipModule(Buffer.from(encoded, "base64")).catch(() => undefined);
  return bytes && { bytes, signed: member(data, "signed") as string | undefined };
}
