import { scryptSync } from "node:crypto";
import { LRUCache } from "lru-cache";
import { isObject, stringifyJson } from "../base/json.js";
import type { PluginDefinition } from "../engine/model/plugin.js";
import type { CallLimits, Sandbox } from "../sandbox/sandbox.js";
import { definePlugin } from "./definition.js";
import { digestOf } from "./digest.js";
import type { PluginVersion } from "./last-good/store.js";
import { limitsOf } from "./limits.js";
import { LoadError } from "./load-error.js";
import { describeSource, type FetchedModule, type ModuleFetcher } from "./module-fetcher.js";
import type { PluginSpec } from "./spec.js";

/** A module with its settings, fetched but not yet checked. */
export interface Candidate {
  fingerprint: string;
  version: PluginVersion;
  load(): Promise<Loaded>;
}

export interface Loaded {
  fingerprint: string;
  version: PluginVersion;
  definition: PluginDefinition;
  bytes: Uint8Array;
  limits: CallLimits;
}

const checksums = new LRUCache<string, string>({
  max: 64,
  memoMethod: (text) => scryptSync(text, "reconcilium", 10, { cost: 4096 }).toString("hex"),
});

/** The order of keys is the file's or the server's, and means nothing. */
function sorted(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sorted);
  return isObject(value)
    ? Object.keys(value)
        .sort()
        .flatMap((key) => (value[key] === undefined ? [] : { [key]: sorted(value[key]) }))
    : value;
}

/** The same for two versions whose reconcilers would behave alike. */
export function behaviourOf({ digest, spec }: PluginVersion): string {
  const { config, serviceAccount, clusters, limits, endpoints, crds } = spec;
  return digestOf(stringifyJson(sorted([digest, config, serviceAccount, clusters, limits, endpoints, crds])));
}

/** The same for two versions that would behave alike in all things. */
export function fingerprintOf(version: PluginVersion): string {
  return `${behaviourOf(version)} ${stringifyJson(sorted(version.spec.admission ?? null))}`;
}

/** `behaviourOf`, fit to be stored and shown: the hash is slow, so that a weak password in the config is not cheap to guess. */
export function checksumOf(version: PluginVersion): string {
  return checksums.memo(`${behaviourOf(version)} ${version.spec.name}`);
}

export class Loader {
  constructor(
    readonly fetcher: ModuleFetcher,
    private readonly sandbox: Sandbox,
  ) {}

  async fetch(spec: PluginSpec, signal?: AbortSignal): Promise<Candidate> {
    return this.candidateOf(spec, await this.fetcher.fetch(spec, signal));
  }

  /** A stored version's own module and no other: the stored copy if that is intact and trusted, or else its source's. */
  async refetch({ spec, digest, module }: PluginVersion, signal?: AbortSignal): Promise<Candidate> {
    if (module && digestOf(module.bytes) === digest && (await this.fetcher.admitsCopy(spec.source, module))) {
      return this.candidateOf(spec, module);
    }
    const candidate = await this.fetch(spec, signal);
    if (candidate.version.digest === digest) return candidate;
    throw new LoadError("DigestMismatch", `${describeSource(spec.source)} no longer holds ${digest}`);
  }

  private candidateOf(spec: PluginSpec, module: FetchedModule): Candidate {
    const { bytes, pinned } = module;
    const version = { spec: pinned ? { ...spec, source: { oci: pinned } } : spec, digest: digestOf(bytes), module };
    const fingerprint = fingerprintOf(version);
    const load = async (): Promise<Loaded> => {
      try {
        const definition = { ...(await definePlugin({ ...spec, bytes }, this.sandbox)), revision: checksumOf(version) };
        return { fingerprint, version, definition, bytes, limits: limitsOf(spec) };
      } catch (error) {
        if (!(error instanceof LoadError) || !["InvalidModule", "InvalidManifest"].includes(error.reason)) throw error;
        throw new LoadError(error.reason, `${describeSource(spec.source)}: ${error.message}`);
      }
    };
    return { fingerprint, version, load };
  }
}
