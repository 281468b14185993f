// The version of a plugin that last took over, stored so that it outlasts the process.
import { InputError } from "../../base/errors.js";
import { parseJson, stringifyJson, type Json } from "../../base/json.js";
import type { FetchedModule } from "../module-fetcher.js";
import { checkSpec, type PluginSpec } from "../spec.js";

export interface PluginVersion {
  /** A registry source is pinned to the digest that was pulled. */
  spec: PluginSpec;
  /** Of the module. */
  digest: string;
  /** Absent where it did not fit in the store. One that was read from a store has not been verified. */
  module?: FetchedModule;
  /** The plugin had a hold record in the cluster. Only a local store notes that. */
  hasHoldRecord?: boolean;
}

export interface LastGoodStore {
  /** Each replica has its own, so it may be behind the others'. */
  readonly isLocal?: boolean;
  /** False where another replica decides what is stored. `write` and `prune` then do nothing. */
  isWriter(): boolean;
  /** Undefined where none was stored. Rejects where one was, and cannot be read or trusted. */
  read(name: string, signal?: AbortSignal): Promise<PluginVersion | undefined>;
  /** Undefined deletes it. Nothing is written if the store holds this already. */
  write(name: string, version: PluginVersion | undefined, signal?: AbortSignal): Promise<void>;
  /** Deletes the versions of plugins that were removed while no host ran. */
  prune(isWanted: (name: string) => boolean): Promise<void>;
}

export function encodeSpec({ name, place, suspend, approvals, ...spec }: PluginSpec): string {
  return stringifyJson(spec);
}

export function decodeSpec(name: string, text: string): PluginSpec {
  let spec: Json;
  try {
    spec = parseJson(text);
  } catch {
    // The parser's message would quote the config.
    throw new InputError("its stored spec is not JSON");
  }
  return checkSpec(name, spec);
}
