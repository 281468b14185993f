// The author's loop: build on save, and swap the module into a running host.
import { once } from "node:events";
import { requireAddresses, type SettingFlags, withSettings } from "../../admin/settings.js";
import { sleep, systemClock } from "../../base/clock.js";
import { InputError } from "../../base/errors.js";
import { check } from "../../base/shape.js";
import { endpointSettings } from "../../catalog/endpoint-grants.js";
import type { Manifest } from "../../catalog/manifest.js";
import type { PluginSpec } from "../../catalog/spec.js";
import { scopesOf } from "../../engine/model/plugin.js";
import { DebugBuilder } from "../build/debug-builder.js";
import { fingerprint, POLL_MS, sourceFingerprint } from "../source-watch.js";
import { DevHost, type DevHostOptions } from "./dev-host.js";

export interface DevOptions
  extends DevHostOptions, Pick<SettingFlags, "config" | "endpoint" | "endpoints" | "headersFrom" | "serviceAccount"> {
  dir: string;
}

/**
 * The plugin is granted all that it asks for, and has the user's own permissions unless an account is named. No save
 * waits for approval, since there is no Plugin to annotate.
 */
async function specOf(bytes: Uint8Array, manifest: Manifest, options: DevOptions): Promise<PluginSpec> {
  const clusters = [...new Set(scopesOf(manifest).flatMap(({ cluster }) => cluster ?? []))];
  const spec = {
    name: manifest.name,
    source: { bytes },
    clusters,
    admission: {},
    approval: "Never" as const,
    serviceAccount: options.serviceAccount,
  };
  const { config, endpoints = {} } = await withSettings(spec, manifest, options);
  requireAddresses(manifest, endpoints);
  return { ...spec, config, endpoints: check({ value: endpoints, where: () => "--endpoint" }, endpointSettings) };
}

/** Prints a build error and gives undefined, since the next save may fix it. */
async function buildSpec(builder: DebugBuilder, options: DevOptions): Promise<PluginSpec | undefined> {
  const { dir, progress } = options;
  try {
    progress(`building ${dir}`);
    const { bytes, manifest, warnings } = await builder.plugin();
    for (const warning of warnings) progress(warning);
    return await specOf(bytes, manifest, options);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    for (const line of error.message.split("\n")) progress(line);
    return undefined;
  }
}

async function swapIn(host: DevHost, spec: PluginSpec): Promise<void> {
  const { catalog } = host.running ?? (await host.start(spec.clusters));
  for (const renamed of catalog.names().filter((name) => name !== spec.name))
    await catalog.setDesired(renamed, undefined);
  await catalog.set(spec);
}

async function rebuildOnSave(host: DevHost, options: DevOptions): Promise<void> {
  const { dir, config, signal, progress } = options;
  const sourcesNow = (): string => sourceFingerprint(dir) + (config ? fingerprint(config) : "");
  if (sourceFingerprint(dir) === "")
    throw new InputError(`${dir} holds no plugin; \`reconcilium init DIR\` starts one`);
  while (!signal.aborted) {
    const builder = new DebugBuilder(dir);
    const built = sourcesNow();
    const spec = await buildSpec(builder, options);
    if (spec) await swapIn(host, spec);
    else progress(host.running ? "the last good build keeps running" : "waiting for changes");
    while (!signal.aborted && sourcesNow() === built && !builder.isStale()) await sleep(systemClock, POLL_MS, signal);
  }
}

async function runInstalled(host: DevHost, { signal, progress }: DevOptions): Promise<void> {
  await host.start();
  progress("waiting for Plugins; Ctrl-C ends it");
  if (!signal.aborted) await once(signal, "abort");
}

export async function develop(options: DevOptions): Promise<void> {
  const host = new DevHost(options);
  try {
    await (options.hostOnly ? runInstalled : rebuildOnSave)(host, options);
  } catch (error) {
    if (!options.signal.aborted) throw error;
  } finally {
    await host.stop();
  }
}
