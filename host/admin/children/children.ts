// Lists a plugin's children, and releases or deletes its orphans, with no running host.
import { type ConnectionOptions, Connections } from "../../app/connections.js";
import { inRanks } from "../../base/collections.js";
import { InputError, messageOf } from "../../base/errors.js";
import { silentLogger } from "../../base/log.js";
import { ModuleFetcher } from "../../catalog/module-fetcher.js";
import { tierOf } from "../../engine/diff/content.js";
import { holdStore } from "../../engine/gate/hold-record.js";
import { isCopy } from "../../engine/ownership/verdict.js";
import { Inventory } from "../../engine/state/inventory.js";
import { identifyClusters } from "./clusters.js";
import { type ChildRow, rowOf } from "./format.js";
import { findPlugin, type InstalledPlugin, type PluginQuery } from "./installed.js";
import { type Action, keepHolders, orphansAmong, remove } from "./removal.js";
import { type Marked, searchCluster } from "./search.js";
import { type Child, ChildStates } from "./states.js";

export interface ChildrenOptions extends Omit<ConnectionOptions, "log"> {
  files?: string[];
  plainHttp?: string[];
  assumeRemoved?: boolean;
  action?: Action;
  /** Is shown the orphans, and how many objects the action would change. Without it, nobody is asked. */
  confirm?(orphans: ChildRow[], objects: number): Promise<boolean>;
  note(text: string): void;
}

export interface ChildrenReport {
  /** With an action: the orphans, each with its result. */
  children: ChildRow[];
  /** Why the list may not be whole. */
  errors: string[];
}

async function loadInventory({ name, clusters, note }: PluginQuery, namespace: string): Promise<Inventory> {
  const { api } = clusters[0]!;
  const inventory = new Inventory(name, { api, namespace, catalog: "" });
  await inventory.load().catch((error: unknown) => note(`cannot read ${inventory.description}: ${messageOf(error)}`));
  return inventory;
}

async function survey(query: PluginQuery, namespace: string, options: ChildrenOptions): Promise<ChildrenReport> {
  const { name, clusters, note } = query;
  const { action, confirm, assumeRemoved = false } = options;
  const [plugin, inventory] = await Promise.all([findPlugin(query), loadInventory(query, namespace)]);
  const owned = [...(plugin.scopes?.owns ?? []), ...inventory.content.kinds];
  const found = await Promise.all(clusters.map((cluster) => searchCluster(cluster, owned)));
  const [marked, errors] = [found.flatMap((it) => it.marked), found.flatMap((it) => it.errors)];
  for (const text of found.flatMap((it) => it.notes)) note(text);

  const judge = (installed: InstalledPlugin, objects: Marked[]): Promise<Child[]> => {
    if (assumeRemoved && (installed.present || installed.hasNamesake)) {
      throw new InputError(`--assume-removed cannot hold: the Plugin "${name}" exists`);
    }
    const states = new ChildStates(installed, clusters, assumeRemoved);
    return Promise.all(
      objects.flatMap((object) =>
        object.live.marks
          .filter((mark) => mark.value.plugin === name && !isCopy(object.live, mark))
          .map((mark) => states.judge(object, mark, inventory.notes)),
      ),
    );
  };
  const children = await judge(plugin, marked);
  if (!plugin.present && children.length === 0) note(`there is no Plugin "${name}", and no object has its mark`);
  if (!action) return { children: children.map((child) => rowOf(child)), errors };

  const unknown = children.filter(({ state }) => state === "Unknown");
  if (unknown[0]) note(`leaving ${unknown.length} whose state is unknown, such as one where ${unknown[0].reason}`);
  const searched = { marked, unseen: found.flatMap((it) => it.unseen) };
  let orphans = orphansAmong(children, action, searched);
  const affected = orphans.filter(({ kept }) => !kept);
  if (confirm && affected.length > 0) {
    const rows = orphans.flatMap(({ children, kept }) =>
      children.map((child) => rowOf(child, kept ? { result: "kept", message: kept } : undefined)),
    );
    if (!(await confirm(rows, affected.length))) return { children: [], errors: [...errors, "nothing was changed"] };
    // An owner or the Plugin may have come back while the question stood.
    const still = orphansAmong(await judge(await findPlugin(query), affected), action, searched);
    orphans = [...still, ...orphans.filter(({ kept }) => kept)];
  }
  const rows: ChildRow[] = [];
  for (const tier of inRanks(orphans, ({ live }) => -tierOf(live))) {
    const results = await Promise.all(tier.map((orphan) => remove(orphan, action)));
    for (const [index, { children }] of tier.entries()) rows.push(...children.map((it) => rowOf(it, results[index])));
    const failed = tier.filter((_, index) => results[index]!.result === "failed");
    if (action === "delete") keepHolders(orphans, failed);
  }
  return { children: rows, errors };
}

export async function childrenOf(name: string, options: ChildrenOptions): Promise<ChildrenReport> {
  const { files = [], plainHttp, note } = options;
  const connections = new Connections({ ...options, log: silentLogger });
  try {
    const home = await connections.home;
    const holds = holdStore(name, { api: home.cluster, namespace: home.namespace, catalog: "" });
    const fetcher = new ModuleFetcher({ home: () => connections.home, plainHttp, log: silentLogger });
    const clusters = await identifyClusters(connections.clusters);
    const query = { name, namespace: options.namespace, files, clusters, fetcher, holds, note };
    return await survey(query, home.namespace, options);
  } finally {
    await connections.close();
  }
}
