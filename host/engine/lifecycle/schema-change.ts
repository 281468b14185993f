// A CRD's new schema changes what the server gives for each object, with no event and under the same resourceVersion.
import { sleep } from "../../base/clock.js";
import { jsonEqual } from "../../base/json.js";
import { collectionOf, type Kind, kindsOfCrd } from "../../kube/kinds.js";
import { conform } from "../../kube/schema.js";
import type { TrackedInformer } from "../cache/tracked-informer.js";
import type { PluginContext } from "../context/plugin-context.js";
import { HOME } from "../model/plugin.js";

// API servers take up to 5 s to serve a change. A CRD that someone has since extended by hand never matches.
const MOST_LISTS = 7;
const PAUSE_MS = 1_000;

function isOutdated(informer: TrackedInformer, { apiVersion, kind, schema }: Kind): boolean {
  if (informer.cluster !== HOME || informer.selection.apiVersion !== apiVersion || informer.selection.kind !== kind)
    return false;
  for (const { object } of informer.values()) if (!jsonEqual(conform(object, schema!).value, object)) return true;
  return false;
}

/** Lists the module's own kinds until the caches show its schemas. `updated` names the CRDs that this host has just changed. */
export async function relistUntilCurrent(
  { definition: { crds = [] }, engine, clock, stopping }: PluginContext,
  informers: () => TrackedInformer[],
  updated: Set<string>,
): Promise<void> {
  for (const kind of crds.flatMap(kindsOfCrd)) {
    // A cache that holds only some fields of its objects cannot be checked.
    const isDue = (lists: number): boolean =>
      (lists === 0 && updated.has(collectionOf(kind))) || informers().some((it) => isOutdated(it, kind));
    for (let lists = 0; lists < MOST_LISTS && !stopping.signal.aborted && isDue(lists); lists++) {
      if (lists > 0) await sleep(clock, PAUSE_MS, stopping.signal);
      await engine.cluster(HOME).cache.relist(kind.group, kind.kind);
    }
  }
}
