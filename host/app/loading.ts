// The first part of a start, which writes nothing: the connections, and the plugins that files or a command name.
import path from "node:path";
import { catalogOfFiles } from "../catalog/file-source.js";
import { type InitialPlugin, loadInitialPlugins, readInitialSpecs } from "../catalog/initial-plugins.js";
import { FileStore } from "../catalog/last-good/file-store.js";
import { Loader } from "../catalog/loader.js";
import { defaultCacheDir, ModuleFetcher } from "../catalog/module-fetcher.js";
import type { Metrics } from "../operate/metrics/metrics.js";
import { createPool } from "../sandbox/pool.js";
import { Connections } from "./connections.js";
import type { Closers, HostOptions } from "./options.js";

export interface Loading {
  connections: Connections;
  home: Awaited<Connections["home"]>;
  loader: Loader;
  /** Absent where the cluster's Plugins are to run. */
  initial?: InitialPlugin[];
  /** Present where files are to be followed. */
  fileStore?: FileStore;
}

export async function connectAndLoad(options: HostOptions, metrics: Metrics, closers: Closers): Promise<Loading> {
  const { files = [], readOnly, signal } = options;
  let opened: Connections | undefined;
  // Not before the files have been read, unless their last good versions are needed.
  const connect = (): Connections => (opened ??= new Connections(options, metrics));
  closers.push(() => opened?.close());
  const fileStore =
    files.length > 0 && !readOnly ? new FileStore(lastGoodFolder(options), () => connect().home) : undefined;
  const given =
    files.length > 0
      ? await readInitialSpecs(files, fileStore)
      : options.plugins?.map((spec) => ({ name: spec.name, desired: spec }));
  const connections = connect();
  const loader = await createLoader(options, connections, closers);
  const giveUp = (): void => void connections.close();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", giveUp);
  try {
    const initial = given && (await loadInitialPlugins(given, { loader, lastGood: fileStore }, signal));
    return { connections, home: await connections.home, loader, initial, fileStore };
  } finally {
    signal?.removeEventListener("abort", giveUp);
  }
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
  const fetcher = new ModuleFetcher({ home: () => connections.home, cacheDir, trustKeys, plainHttp, log });
  return new Loader(fetcher, sandbox);
}
