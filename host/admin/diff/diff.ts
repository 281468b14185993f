// `diff` is a host that stands by: it loads the plugins, and sends each change set as a dry run.
import { type RunningHost, startHost } from "../../app/host.js";
import type { HostOptions } from "../../app/options.js";
import { Failure } from "../../base/errors.js";
import { createLogger } from "../../base/log.js";
import type { Loaded } from "../../catalog/loader.js";
import { PLUGINS, type PluginSpec } from "../../catalog/spec.js";
import type { PluginStatus } from "../../catalog/status.js";
import type { Engine } from "../../engine/engine.js";
import { judgeUpgrade } from "../../engine/gate/upgrade-hold.js";
import type { CallTrace } from "../../engine/model/observer.js";
import type { PluginDefinition } from "../../engine/model/plugin.js";
import { dryRun } from "../../engine/preview/dry-run.js";
import { count, nameOf } from "../../inspector/page/words.js";
import type { Cluster } from "../../kube/cluster.js";
import { ApiError, hasCode } from "../../kube/errors.js";
import { AdmissionPreview } from "./admission.js";
import { PreviewCollector } from "./collect.js";
import { previewCrds } from "./crds.js";
import { ACTIONS } from "./format.js";
import type { Hold, Preview, PreviewWrite } from "./preview.js";

// A shared child that all its owners drop is deleted, though in a dry run each of them only releases it.
const MAY_DELETE = ["delete", "evict", "recreate", "release"];
const PROGRESS_MS = 1_000;

export interface PreviewOptions extends Omit<HostOptions, "log"> {
  showSecrets?: boolean;
}

function totalsOf(writes: PreviewWrite[]): Preview["totals"] {
  const of = (...actions: string[]): number => writes.filter(({ action }) => actions.includes(action)).length;
  const change = writes.length - of("create", "delete", "evict", "recreate");
  return { create: of("create", "recreate"), change, delete: of("delete", "evict", "recreate") };
}

/** Adds what one plugin's reconcilers and CRDs would write. */
async function previewWrites(
  { engine, home }: RunningHost,
  definition: PluginDefinition,
  { showSecrets = false }: PreviewOptions,
  into: Preview,
  progress: (line: string) => void,
): Promise<void> {
  const plugin = definition.name;
  const collector = new PreviewCollector();
  const errors = new Set<string>();
  let toldAt = performance.now();
  const traced = (trace: CallTrace, total: number): void => {
    collector.add(trace);
    if (performance.now() - toldAt < PROGRESS_MS) return;
    toldAt = performance.now();
    progress(`planned ${collector.objects} of ${count(total, "object")}`);
  };
  await engine
    .rehearse(definition, new AbortController().signal, (rehearsal) => dryRun(rehearsal, traced))
    .catch((error: unknown) => {
      if (!(error instanceof Failure)) throw error;
      errors.add(error.message);
    });
  await previewCrds(home.cluster, definition, into);

  const health = engine.health(plugin);
  // A plugin that only waits for a CRD which it would itself create has no objects yet, and no error.
  const createsCrd = into.writes.some((write) => write.plugin === plugin && write.action === "create");
  if (health?.state === "Waiting" && !(health.reason === "NotServed" && createsCrd)) errors.add(health.message);
  collector.report(
    [...errors].map((message) => ({ plugin, message })),
    showSecrets,
    into,
  );
  into.objects += collector.objects;
}

/** Whether the host would hold this version, by the same rehearsal, and so on a settled cluster with the same token. */
async function holdOf(
  engine: Engine,
  definition: PluginDefinition,
  { approval = "Deletes" }: PluginSpec,
  writes: PreviewWrite[],
): Promise<Hold | undefined> {
  const { name: plugin, revision } = definition;
  if (!writes.some((write) => write.plugin === plugin && (approval === "Changes" || MAY_DELETE.includes(write.action))))
    return undefined;
  const holds = engine.holds(plugin);
  await holds.load();
  const running = holds.record.revision;
  if (running === revision) return undefined;
  const findings = await engine.rehearseUpgrade(
    definition,
    undefined,
    { approval, isFirst: !running },
    new AbortController().signal,
  );
  const held = judgeUpgrade(holds, revision!, findings);
  return held && { plugin, limit: holds.settings.limit, ...held };
}

/** The running host's records tell an upgrade from a first install. Its Plugins say where those are. */
async function hostNamespace(cluster: Cluster): Promise<string | undefined> {
  await cluster.ping();
  try {
    const { items } = await cluster.request<{ items: { status?: PluginStatus }[] }>({
      method: "GET",
      resource: PLUGINS,
    });
    return items.map(({ status }) => status?.hostNamespace).find(Boolean);
  } catch (error) {
    // A host under -f needs neither the CRD nor rights to it.
    if (!hasCode(error, 403, 404)) throw error;
  }
}

export async function runPreview(options: PreviewOptions, progress: (line: string) => void): Promise<Preview> {
  const { showSecrets = false, namespace } = options;
  const admission = new AdmissionPreview();
  const installed: Loaded[] = [];
  const host = await startHost({
    ...options,
    findNamespace: hostNamespace,
    log: createLogger({ level: "error", format: "text" }),
    readOnly: true,
    observers: [admission],
    onInstalled: (loaded) => installed.push(loaded),
  });
  try {
    await host.ready();
    const { engine, home } = host;
    const lists = { writes: [], requests: [], admission: [], held: [], warnings: [], errors: [] };
    const preview: Preview = { objects: 0, totals: totalsOf([]), ...lists };
    for (const { definition, version } of installed) {
      try {
        await previewWrites(host, definition, options, preview, progress);
        await admission.run({ home: home.cluster, hooks: engine.hooks, namespace, showSecrets }, definition, preview);
        const hold = await holdOf(engine, definition, version.spec, preview.writes);
        if (hold) preview.held.push(hold);
      } catch (error) {
        if (!(error instanceof Failure || error instanceof ApiError)) throw error;
        preview.errors.push({ plugin: definition.name, message: error.message });
      }
    }
    preview.writes.sort(
      (left, right) =>
        ACTIONS.indexOf(left.action) - ACTIONS.indexOf(right.action) ||
        nameOf(left.target).localeCompare(nameOf(right.target), "en"),
    );
    const checked = installed.some((it) => it.definition.admission) ? admission.objects.size : undefined;
    return { ...preview, totals: totalsOf(preview.writes), checked };
  } finally {
    await host.stop();
  }
}
