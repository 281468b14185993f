// Where modules come from, and when they may have changed.
import type { KeyObject } from "node:crypto";
import path from "node:path";
import { promisify } from "node:util";
import { gunzip } from "node:zlib";
import { cacheFolder } from "../base/cache-folder.js";
import { type Cancel, systemClock } from "../base/clock.js";
import { InputError, messageOf } from "../base/errors.js";
import { readInput } from "../base/files.js";
import { member } from "../base/json.js";
import type { Logger } from "../base/log.js";
import type { Cluster } from "../kube/cluster.js";
import { ApiError } from "../kube/errors.js";
import type { KubeObject } from "../kube/objects.js";
import { authsIn, type RegistryCredentials, storedCredentials } from "../kube/registry-login.js";
import { nameSelector } from "../kube/selectors.js";
import { LIMITS } from "../sandbox/limits.js";
import type { Entry } from "../store/informer.js";
import { Informers } from "../store/informers.js";
import { entryOf } from "../store/mirror.js";
import { digestOf } from "./digest.js";
import { watchFiles } from "./file-watch.js";
import { readBundled } from "./local-modules.js";
import { formatReference, parseReference, type Reference } from "./oci/reference.js";
import { LoadError, naming, withReason } from "./load-error.js";
import type { PluginSpec, ModuleSource } from "./spec.js";

export interface Home {
  cluster: Cluster;
  /** The host's own. */
  namespace: string;
  /** Set where the host runs in a Pod. */
  podNamespace?: string;
}

export interface FetcherOptions {
  /** Called only by sources that need it, so that a bad file is reported even where there is no cluster. */
  home(): Promise<Home>;
  cacheDir?: string;
  trustKeys?: KeyObject[];
  /** Registries that have no TLS. */
  plainHttp?: string[];
  log: Logger;
}

export interface FetchedModule {
  bytes: Uint8Array;
  /** From a registry: its reference, with the digest that was pulled. */
  pinned?: string;
  /** From a registry, under --trust-key: its manifest and signature. */
  signed?: string;
}

export const defaultCacheDir = (): string => path.join(cacheFolder(), "modules");

export function unzipModule(zipped: Uint8Array): Promise<Uint8Array> {
  return promisify(gunzip)(zipped, { maxOutputLength: LIMITS.moduleBytes });
}

export function describeSource(source: ModuleSource): string {
  if ("configMap" in source) return `ConfigMap ${source.configMap.namespace}/${source.configMap.name}`;
  if ("bundled" in source) return `bundled module "${source.bundled}"`;
  return "file" in source ? source.file : "oci" in source ? source.oci : "the module";
}

export class ModuleFetcher {
  private configMaps?: Informers<Entry>;

  constructor(private readonly options: FetcherOptions) {}

  fetch(spec: PluginSpec, signal?: AbortSignal): Promise<FetchedModule> {
    const { source } = spec;
    return withReason("SourceUnavailable", async () => {
      if ("bytes" in source) return { bytes: source.bytes };
      if ("file" in source) return { bytes: await readInput(source.file) };
      return naming(describeSource(source), async () => {
        if ("oci" in source) return this.pull(source.oci, spec, signal);
        return {
          bytes: await ("bundled" in source
            ? readBundled(source.bundled)
            : this.readConfigMap(source.configMap, signal)),
        };
      });
    });
  }

  /** Whether --trust-key admits a stored copy of a module from this source. */
  async admitsCopy(source: ModuleSource, { bytes, signed }: FetchedModule): Promise<boolean> {
    const { trustKeys = [] } = this.options;
    if (trustKeys.length === 0 || "file" in source) return true;
    return signed !== undefined && (await import("./oci/signed.js")).provesSigned(signed, bytes, trustKeys);
  }

  /** `changed` may be called when nothing has. A registry is not watched. */
  async watch(source: ModuleSource, changed: () => void): Promise<Cancel> {
    if ("file" in source) return watchFiles([source.file], systemClock, changed);
    if (!("configMap" in source)) return () => {};
    const { cluster } = await this.options.home();
    this.configMaps ??= new Informers(cluster, entryOf, { log: this.options.log });
    const { namespace, name } = source.configMap;
    const held = this.configMaps.acquire({
      apiVersion: "v1",
      kind: "ConfigMap",
      namespace,
      fieldSelector: nameSelector(name),
    });
    const unsubscribe = held.informer.subscribe({ changed });
    return () => {
      unsubscribe();
      held.release();
    };
  }

  close(): void {
    this.configMaps?.close();
  }

  private async get(
    plural: string,
    at: { namespace?: string; name: string },
    signal?: AbortSignal,
  ): Promise<KubeObject> {
    const home = await this.options.home();
    const { namespace = home.namespace, name } = at;
    try {
      return await home.cluster.request({
        method: "GET",
        resource: { apiVersion: "v1", plural },
        namespace,
        name,
        signal,
      });
    } catch (error) {
      throw error instanceof ApiError ? new InputError(error.message) : error;
    }
  }

  private async readConfigMap(
    at: { namespace: string; name: string; key: string },
    signal?: AbortSignal,
  ): Promise<Uint8Array> {
    if (this.options.trustKeys?.length) {
      throw new LoadError(
        "Untrusted",
        "this host has a --trust-key, and a ConfigMap bears no signature; use source.oci",
      );
    }
    const { binaryData } = await this.get("configmaps", at, signal);
    const encoded = member(binaryData, at.key);
    if (typeof encoded !== "string") {
      const keys = Object.keys(binaryData ?? {}).join(", ") || "none";
      throw new InputError(`binaryData has no key "${at.key}"; its keys are: ${keys}`);
    }
    const bytes = Buffer.from(encoded, "base64");
    // A ConfigMap holds 1 MiB at most, so a module may be in gzip.
    if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;
    return unzipModule(bytes).catch((error: unknown) => {
      throw new LoadError("InvalidModule", `cannot unpack "${at.key}": ${messageOf(error)}`);
    });
  }

  private async pull(text: string, spec: PluginSpec, signal?: AbortSignal): Promise<FetchedModule> {
    const { cacheDir = defaultCacheDir(), trustKeys, plainHttp = [], log } = this.options;
    const reference = parseReference(text);
    const credentials = (): Promise<RegistryCredentials[]> => this.credentialsFor(reference, spec, signal);
    const [{ pullThroughCache }, { encodeSigned }] = await Promise.all([
      import("./oci/cache.js"),
      import("./oci/signed.js"),
    ]);
    const options = { trustKeys, plainHttp: plainHttp.includes(reference.registry), credentials, signal };
    const artifact = await pullThroughCache(reference, cacheDir, options, log);
    const pinned = formatReference({ ...reference, digest: digestOf(artifact.manifest) });
    return { bytes: artifact.module, pinned, signed: encodeSigned(artifact) };
  }

  /** Like the kubelet, it passes over a secret that is missing or malformed, unless that leaves no credential. */
  private async credentialsFor(
    reference: Reference,
    spec: PluginSpec,
    signal?: AbortSignal,
  ): Promise<RegistryCredentials[]> {
    const found: RegistryCredentials[] = [];
    const errors: InputError[] = [];
    for (const at of spec.pullSecrets ?? []) {
      try {
        const { data } = await this.get("secrets", at, signal);
        found.push(...storedCredentials(reference, authsIn(data, `pull secret "${at.name}"`)));
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        errors.push(error);
      }
    }
    if (found.length === 0 && errors[0]) throw errors[0];
    for (const { message } of errors)
      this.options.log.warn("cannot use a pull secret", { plugin: spec.name, cause: message });
    return found;
  }
}
