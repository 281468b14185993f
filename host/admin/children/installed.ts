// What is known of a plugin without a running host: from its Plugin, or from the files of `run -f`.
import { InputError } from "../../base/errors.js";
import { member } from "../../base/json.js";
import { NOWHERE } from "../../base/shape.js";
import { configure } from "../../catalog/definition.js";
import { digestOf } from "../../catalog/digest.js";
import { catalogOfFiles } from "../../catalog/file-source.js";
import { decodeSpec } from "../../catalog/last-good/store.js";
import { checksumOf } from "../../catalog/loader.js";
import { examineModule } from "../../catalog/local-modules.js";
import { describeSource, type ModuleFetcher } from "../../catalog/module-fetcher.js";
import type { LastGoodStatus } from "../../catalog/plugin-client.js";
import { checkSpec, PLUGINS, type PluginSpec, readPluginFiles } from "../../catalog/spec.js";
import type { HoldRecord } from "../../engine/gate/hold-record.js";
import { HOME, type PluginDefinition } from "../../engine/model/plugin.js";
import type { ConfigMapStore } from "../../engine/state/config-map-store.js";
import { hasCode } from "../../kube/errors.js";
import type { KubeObject } from "../../kube/objects.js";
import type { KnownCluster } from "./clusters.js";

export interface InstalledPlugin {
  name: string;
  /** Where it was looked for, in the form that ends a mark's `host`. */
  catalog: string;
  /** Its host's, if the user has named it. */
  namespace?: string;
  present: boolean;
  /** Absent where it is not known which version runs, or one of its clusters is not connected. */
  scopes?: Pick<PluginDefinition, "reconcilers" | "owns">;
  /** Another of the clusters has a Plugin of this name, so a second host may be at work. */
  hasNamesake: boolean;
}

export interface PluginQuery {
  name: string;
  namespace?: string;
  files: string[];
  clusters: KnownCluster[];
  fetcher: ModuleFetcher;
  holds: ConfigMapStore<HoldRecord>;
  note(text: string): void;
}

function getPlugin({ api }: KnownCluster, name: string, ...ignored: number[]): Promise<KubeObject | undefined> {
  return api.request({ method: "GET", resource: PLUGINS, name }).catch((error: unknown) => {
    if (!hasCode(error, 404, ...ignored)) throw error;
    return undefined;
  });
}

/** `runs` says whether the module with this digest, under this spec, is the version that the host runs. */
async function scopesFor(
  spec: PluginSpec,
  { fetcher, clusters }: PluginQuery,
  runs: (digest: string) => boolean | Promise<boolean>,
): Promise<InstalledPlugin["scopes"]> {
  const { bytes } = await fetcher.fetch(spec);
  const source = describeSource(spec.source);
  if (!(await runs(digestOf(bytes)))) throw new InputError(`${source} is not the version that last ran`);
  const { reconcilers, owns } = await configure(await examineModule(bytes, source), spec.config ?? {}, NOWHERE);
  for (const { cluster = HOME } of [...reconcilers.map((reconciler) => reconciler.for), ...owns]) {
    if (clusters.some(({ names }) => names.includes(cluster))) continue;
    throw new InputError(`it uses cluster "${cluster}"; give --cluster ${cluster}=PATH`);
  }
  return { reconcilers, owns };
}

/** Of the version that runs, which under a held or failed upgrade is not the one in the spec. */
async function runningScopes(plugin: KubeObject, query: PluginQuery): Promise<InstalledPlugin["scopes"]> {
  const lastGood = member(plugin.status, "lastGood") as LastGoodStatus | undefined;
  const spec = lastGood ? decodeSpec(query.name, lastGood.spec) : checkSpec(query.name, plugin.spec);
  return scopesFor(spec, query, (digest) => !lastGood || digest === lastGood.digest);
}

/** The files may have an upgrade that is held. */
function scopesInFile(spec: PluginSpec, query: PluginQuery): Promise<InstalledPlugin["scopes"]> {
  return scopesFor(spec, query, async (digest) => {
    try {
      await query.holds.load();
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
      throw new InputError(`cannot tell which version runs: ${error.message}`);
    }
    const { revision } = query.holds.content;
    return revision === undefined || revision === checksumOf({ spec, digest });
  });
}

export async function findPlugin(query: PluginQuery): Promise<InstalledPlugin> {
  const { name, namespace, files, clusters, note } = query;
  const fromFiles = files.length > 0;
  const spec = fromFiles ? (await readPluginFiles(files)).find((it) => it.name === name) : undefined;
  const plugin = fromFiles ? undefined : await getPlugin(clusters[0]!, name);
  const others = await Promise.all(clusters.slice(fromFiles ? 0 : 1).map((cluster) => getPlugin(cluster, name, 403)));
  const loading = spec ? scopesInFile(spec, query) : plugin && runningScopes(plugin, query);
  const scopes = await loading?.catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error;
    note(`children are judged without the manifest of "${name}": ${error.message}`);
    return undefined;
  });
  const catalog = fromFiles ? catalogOfFiles(files) : "cluster";
  return { name, catalog, namespace, present: loading !== undefined, scopes, hasNamesake: others.some(Boolean) };
}
