import type { Clock } from "../base/clock.js";
import type { Logger } from "../base/log.js";
import type { Engine } from "../engine/engine.js";
import type { PluginDefinition } from "../engine/model/plugin.js";
import type { LastGoodStore } from "./last-good/store.js";
import type { Loaded, Loader } from "./loader.js";

export interface CatalogContext {
  engine: Pick<
    Engine,
    | "claimFinalizers"
    | "requireInstallable"
    | "install"
    | "suspend"
    | "remove"
    | "loading"
    | "retireAbsent"
    | "health"
    | "holds"
    | "rehearseUpgrade"
    | "uids"
  >;
  loader: Loader;
  /** Without one, the last good version is kept in memory only. */
  lastGood?: LastGoodStore;
  /** For the plugins whose spec has none. */
  maxDeletions?: number;
  /** Nothing is written, so no version needs a rehearsal. */
  readOnly?: boolean;
  isLeader(): boolean;
  /** Throws an InputError where the host was started without something that this version needs. */
  checkSupported?(definition: PluginDefinition): void;
  installed?(loaded: Loaded): void;
  clock: Clock;
  log: Logger;
}
