// The metrics that are read at each scrape. counters.ts has those that are counted as things happen.
import { AggregatorRegistry, collectDefaultMetrics, Registry } from "prom-client";
import { VERSION } from "../../base/version.js";
import type { EngineReport } from "../../engine/model/observer.js";
import type { ElectionStatus } from "../election/elector.js";
import { Families } from "./families.js";

export interface WantedPlugin {
  name: string;
  phase: string;
  held?: { deletions: number };
  /** Absent while no version runs. */
  orphans?: number;
}

const processMetrics = new Registry();
collectDefaultMetrics({ register: processMetrics });
// These are gauges with a counter's name, which promtool refuses.
for (const name of ["handles", "requests", "resources"])
  processMetrics.removeSingleMetric(`nodejs_active_${name}_total`);

export async function exposition(
  counted: Registry[],
  report: EngineReport,
  wanted: WantedPlugin[],
  election: ElectionStatus | undefined,
): Promise<string> {
  const out = new Families();
  out.gauge("reconcilium_build_info", "The host's version.", { version: VERSION }, 1);
  for (const { name: plugin, phase, held, orphans } of wanted) {
    // Suspension is asked for, and should set off no alert.
    if (phase === "Suspended") continue;
    out.gauge(
      "reconcilium_plugin_ready",
      "1 if the plugin runs as its spec says.",
      { plugin },
      Number(phase === "Ready"),
    );
    out.gauge("reconcilium_plugin_deletions_held", "Deletes that wait for approval.", { plugin }, held?.deletions ?? 0);
    if (orphans === undefined) continue;
    out.gauge("reconcilium_plugin_orphans", "Children that no owner will update or delete.", { plugin }, orphans);
  }
  for (const { name: plugin, reconcilers } of report.plugins) {
    for (const reconciler of reconcilers) {
      addController(out, `${plugin}/${reconciler.name}`, reconciler);
      const labels = { plugin, reconciler: reconciler.name };
      out.gauge("reconcilium_plugin_objects", "Objects that the reconciler is for.", labels, reconciler.objects);
    }
  }
  addCaches(out, report);
  if (election) addElection(out, election);
  const samples = await Promise.all([out.registry, ...counted].map((registry) => registry.getMetricsAsJSON()));
  return Registry.merge([AggregatorRegistry.aggregate(samples), processMetrics]).metrics();
}

type ReconcilerReport = EngineReport["plugins"][number]["reconcilers"][number];

function addController(out: Families, controller: string, { queue }: ReconcilerReport): void {
  const runtime = "controller_runtime";
  out.gauge(`${runtime}_active_workers`, "Reconciles in progress.", { controller }, queue.active);
  out.gauge(
    `${runtime}_max_concurrent_reconciles`,
    "The most reconciles that may be in progress just now. It rises while they wait for a slow server.",
    { controller },
    queue.limit,
  );

  const labels = { name: controller, controller };
  out.gauge("workqueue_depth", "Objects waiting in the queue.", labels, queue.depth);
  out.counter("workqueue_adds_total", "Objects put in the queue.", labels, queue.adds);
  out.counter("workqueue_retries_total", "Objects put back after a failure.", labels, queue.retries);
  out.gauge(
    "workqueue_unfinished_work_seconds",
    "The summed age of the reconciles in progress.",
    labels,
    queue.unfinishedMs / 1000,
  );
  out.gauge(
    "workqueue_longest_running_processor_seconds",
    "The age of the oldest reconcile in progress.",
    labels,
    queue.longestRunningMs / 1000,
  );
}

function addCaches(out: Families, { caches, reviews }: EngineReport): void {
  for (const { cluster, apiVersion, kind, scope, objects, silentMs } of caches) {
    const labels = { cluster, api_version: apiVersion, kind, scope };
    out.gauge("reconcilium_cache_objects", "Objects in one cache.", labels, objects);
    out.gauge(
      "reconcilium_watch_age_seconds",
      "Time since a cache last heard from its server.",
      labels,
      silentMs / 1000,
    );
  }
  out.gauge("reconcilium_review_cache_entries", "Access reviews in the cache.", {}, reviews.entries);
  out.counter("reconcilium_review_cache_hits_total", "Access checks answered from the cache.", {}, reviews.hits);
  out.counter("reconcilium_review_cache_misses_total", "Access checks that needed a review.", {}, reviews.misses);
}

function addElection(out: Families, { name, shards, held, waiting }: ElectionStatus): void {
  out.gauge(
    "leader_election_master_status",
    "1 if this replica holds the first Lease.",
    { name },
    Number(held.includes(0)),
  );
  out.gauge("reconcilium_shards", "The number of shards.", { name }, shards);
  out.gauge("reconcilium_shards_held", "The shards that this replica holds.", { name }, held.length);
  out.gauge(
    "reconcilium_replica_blocked",
    "1 if this replica cannot take part in the election.",
    { name },
    Number(waiting !== undefined),
  );
}
