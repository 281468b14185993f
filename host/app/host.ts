// The composition root. `run`, `demo` and `dev` all start one here.
import path from "node:path";
import { systemClock as clock } from "../base/clock.js";
import { InputError } from "../base/errors.js";
import { VERSION } from "../base/version.js";
import { Catalog } from "../catalog/catalog.js";
import { ClusterSource } from "../catalog/cluster-source.js";
import { catalogOfFiles, FileSource, readSpecs } from "../catalog/file-source.js";
import { ClusterStore } from "../catalog/last-good/cluster-store.js";
import { FileStore } from "../catalog/last-good/file-store.js";
import { LoadError, naming } from "../catalog/load-error.js";
import { Loader } from "../catalog/loader.js";
import { defaultCacheDir, type Home, ModuleFetcher } from "../catalog/module-fetcher.js";
import { PluginClient } from "../catalog/plugin-client.js";
import type { PluginState } from "../catalog/plugin-state.js";
import { Engine } from "../engine/engine.js";
import type { PluginDefinition } from "../engine/model/plugin.js";
import { ShardElector } from "../operate/election/elector.js";
import { serveHealth } from "../operate/health.js";
import { Metrics } from "../operate/metrics/metrics.js";
import { throttled } from "../operate/metrics/throttled.js";
import { createPool } from "../sandbox/pool.js";
import { Webhooks } from "../webhooks/webhooks.js";
import { Connections } from "./connections.js";
import type { Closers, HostOptions } from "./options.js";

export type { HostOptions };

export interface RunningHost {
  engine: Engine;
  catalog: Catalog;
  home: Home;
  inspectorUrl?: string;
  /** Resolves once each plugin has synced, or waits for a stated reason. */
  ready(): Promise<void>;
  stop(): Promise<void>;
}

// Well within the 30 s that a Pod is given by default.
const STOP_GRACE_MS = 10_000;

/** Nothing is written unless each given plugin, or its last good version, loads. A rejection leaves nothing open. */
export async function startHost(options: HostOptions): Promise<RunningHost> {
  const closers: Closers = [];
  let stopping: Promise<void> | undefined;
  const closeAll = async (): Promise<void> => {
    for (const close of closers.toReversed()) await close();
  };
  const stop = (): Promise<void> => (stopping ??= closeAll());
  try {
    return { ...(await assemble(options, closers)), stop };
  } catch (error) {
    await stop();
    options.signal?.throwIfAborted();
    throw error;
  }
}

async function assemble(options: HostOptions, closers: Closers): Promise<Omit<RunningHost, "stop">> {
  const { log, files = [], readOnly } = options;
  const metrics = new Metrics();
  let opened: Connections | undefined;
  // Not before the files have been read, unless their last good versions are needed.
  const connect = (): Connections => (opened ??= new Connections(options, metrics));
  closers.push(() => opened?.close());
  const fileStore =
    files.length > 0 && !readOnly ? new FileStore(lastGoodFolder(options), () => connect().opened) : undefined;
  const given = options.plugins && new Map(options.plugins.map((spec) => [spec.name, spec]));
  const initial = files.length > 0 ? await readSpecs(files, fileStore) : given;
  const connections = connect();
  const loader = await createLoader(options, connections, closers);
  const home = await connections.opened.catch(async (error: unknown) => {
    // Whoever tries a plugin out with no cluster at hand learns of its faults first.
    for (const [name, spec] of initial ?? []) {
      if ("source" in spec && !spec.suspend)
        await naming(`plugin "${name}"`, async () => (await loader.fetch(spec)).load());
    }
    throw error;
  });
  const elector = await electorFor(options, home);
  const isLeader = (): boolean => elector?.isAssigned("") ?? true;
  const inspecting = options.inspect !== undefined;
  const recorder = inspecting ? new (await import("../inspector/recorder/recorder.js")).Recorder() : undefined;
  const catalogName = files.length > 0 ? catalogOfFiles(files) : initial ? "command" : "cluster";
  const traces =
    options.traces && (await (await import("../operate/traces/traces.js")).startTraces(options.traces, log));
  closers.push(() => traces?.stop());
  const engine = new Engine({
    clusters: connections.clusters,
    namespace: home.namespace,
    catalog: catalogName,
    observers: [
      metrics,
      { health: (name) => catalog.changed(name) },
      ...(recorder ? [recorder] : []),
      ...(options.observers ?? []),
    ],
    tracer: traces?.tracer,
    assignment: elector,
    sharded: (options.shards ?? 1) > 1,
    readOnly,
    log,
  });
  const plugins = initial ? undefined : new PluginClient(home.cluster, isLeader, log);
  const catalog: Catalog = new Catalog({
    engine,
    loader,
    lastGood: plugins && !readOnly ? new ClusterStore(home, plugins, log) : fileStore,
    isLeader,
    maxDeletions: options.maxDeletions,
    readOnly,
    checkSupported: (definition) => checkSupported(definition, engine, options),
    installed(loaded) {
      recorder?.installed(loaded.definition, loaded.bytes, loaded.limits);
      options.onInstalled?.(loaded);
    },
    clock,
    log,
  });
  let webhooks: Webhooks | undefined;
  closers.push(async () => {
    // The catalog may be waiting on a server that is gone, so it is awaited only once the connections have closed.
    const closing = catalog.close();
    const cancel = clock.after(STOP_GRACE_MS, () => {
      log.warn("giving up on the requests in flight");
      void connections.close();
    });
    await elector?.stop();
    // Not sooner: the host's last writes may pass through its own hooks.
    await webhooks?.close();
    await engine.stop();
    cancel();
    await connections.close();
    await closing;
  });

  const giveUp = (): void => void connections.close();
  options.signal?.throwIfAborted();
  options.signal?.addEventListener("abort", giveUp);
  await catalog.load(initial ?? new Map()).catch(async (error: unknown) => {
    // A module's own faults are reported even where there is no cluster. Any other may be the cluster's.
    if (error instanceof LoadError && error.reason === "InstallRefused") await connections.home;
    throw error;
  });
  const { version: kubernetes } = await connections.home;
  options.signal?.removeEventListener("abort", giveUp);

  if (options.webhooks && !readOnly) {
    const { Webhooks } = await import("../webhooks/webhooks.js");
    const onRequest = (path: string): ((code: number) => void) => metrics.webhookRequest(path);
    const context = { ...home, catalog: catalogName, plugins: catalog, isLeader, onRequest, log };
    webhooks = await Webhooks.start(engine.hooks, options.webhooks, context);
  }
  const countOrphans = throttled(() => engine.orphans(), clock);
  const states = (): (PluginState & { name: string; orphans?: number })[] => {
    const orphans = countOrphans();
    return catalog.states().map((state) => ({ ...state, orphans: orphans.get(state.name) }));
  };
  const health =
    options.listen &&
    (await serveHealth(options.listen, {
      readiness() {
        const { ready, lines } = catalog.readiness();
        const readiness = { ready: ready && catalog.listed, lines };
        return webhooks?.readiness(readiness) ?? readiness;
      },
      metrics: () => metrics.render(engine.report(), states(), elector?.status, engine.gauges()),
    }));
  closers.push(() => health?.close());
  const inspector =
    recorder &&
    (await (
      await import("../inspector/server.js")
    ).startInspector({
      recorder,
      report: () => engine.report(),
      states,
      staleness: (plugin, owner) => engine.staleness(plugin, owner),
      holds: (plugin) => engine.holds(plugin),
      fromFiles: catalogName !== "cluster",
      election: elector,
      port: options.inspect!,
      log,
    }));
  closers.push(() => inspector?.close());

  catalog.follow(
    plugins
      ? new ClusterSource(plugins, catalog, home.namespace)
      : fileStore && new FileSource(files, initial!, catalog),
  );
  elector?.subscribe(() => catalog.onAcquired());
  elector?.subscribe(() => webhooks?.onAcquired());
  elector?.start(engine);
  // The first step of a stop, while /readyz still answers.
  closers.push(() => webhooks?.drain());
  log.info("started", {
    version: VERSION,
    server: home.cluster.server,
    kubernetes,
    namespace: home.namespace,
  });
  if (health) log.info("listening", { address: health.url });
  return { engine, catalog, home, inspectorUrl: inspector?.url, ready: () => catalog.ready() };
}

function lastGoodFolder({ cacheDir = defaultCacheDir(), files = [] }: HostOptions): string {
  return path.join(cacheDir, "last-good", catalogOfFiles(files));
}

async function createLoader(
  { log, plainHttp, cacheDir, trustKeys: keyFiles }: HostOptions,
  connections: Connections,
  closers: Closers,
): Promise<Loader> {
  const trustKeys = keyFiles && (await (await import("../catalog/oci/cosign.js")).readTrustKeys(keyFiles));
  const sandbox = createPool({ log });
  closers.push(() => sandbox.close());
  return new Loader(new ModuleFetcher({ home: () => connections.home, cacheDir, trustKeys, plainHttp, log }), sandbox);
}

function checkSupported(definition: PluginDefinition, engine: Engine, { webhooks, readOnly }: HostOptions): void {
  engine.requireClusters(definition);
  if (webhooks || readOnly || !(definition.admission ?? definition.conversions)) return;
  throw new InputError(
    `the module has ${definition.admission ? "admission hooks" : "conversions"}, and the host serves no webhooks; ` +
      "give it --webhook-listen, or set the chart's webhooks.enabled",
  );
}

async function electorFor(options: HostOptions, { cluster, namespace }: Home): Promise<ShardElector | undefined> {
  const { leaderElect, shards, leaderElectName: name, leaderElectLeaseDuration: seconds, log } = options;
  if (!leaderElect && shards === undefined) return undefined;
  const [{ ShardElector }, { leaseTiming }] = await Promise.all([
    import("../operate/election/elector.js"),
    import("../operate/election/lease.js"),
  ]);
  return new ShardElector(cluster, {
    namespace,
    name,
    shards,
    log,
    timing: seconds ? leaseTiming(seconds) : undefined,
  });
}
