import type { Loaded } from "../catalog/loader.js";
import type { PluginSpec } from "../catalog/spec.js";
import type { EngineObserver } from "../engine/model/observer.js";
import type { Address } from "../operate/health.js";
import type { Protocol } from "../operate/traces/settings.js";
import type { WebhookSettings } from "../webhooks/options.js";
import type { ConnectionOptions } from "./connections.js";

export interface HostOptions extends ConnectionOptions {
  /** Files of Plugin documents, reloaded when they change. With neither these nor `plugins`, the cluster's Plugins run. */
  files?: string[];
  /** Used where there are no `files`. `catalog.set` changes one later. */
  plugins?: PluginSpec[];
  listen?: Address;
  /** The inspector's port on loopback. */
  inspect?: number;
  /** Without it, a module with hooks or conversions is refused. */
  webhooks?: WebhookSettings;
  leaderElect?: boolean;
  leaderElectName?: string;
  /** Seconds. */
  leaderElectLeaseDuration?: number;
  shards?: number;
  /** For the plugins whose spec has none. */
  maxDeletions?: number;
  /** Files of cosign public keys. */
  trustKeys?: string[];
  plainHttp?: string[];
  cacheDir?: string;
  observers?: EngineObserver[];
  /** Turns traces on. */
  traces?: Protocol;
  /** Called with each version that takes over. */
  onInstalled?(loaded: Loaded): void;
  /** It loads its plugins and stands by, for previews. Nothing is written, reloaded or stored. */
  readOnly?: boolean;
  /** Cancels a start in progress. */
  signal?: AbortSignal;
}

/** What has been started, to be stopped last first. */
export type Closers = (() => unknown)[];
