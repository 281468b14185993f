import type { Logger } from "../base/log.js";
import type { Cluster } from "../kube/cluster.js";

/** What `run`'s flags say. */
export interface WebhookSettings {
  /** An empty host means every interface, and port 0 any free one. */
  listen: { host: string; port: number };
  /** How the API server reaches the listener. With neither, it is at the address that it listens on. */
  service?: { namespace: string; name: string; port?: number };
  url?: string;
  /** Holds tls.crt, tls.key and ca.crt. Without it the host makes its own. */
  certDir?: string;
  /** A ClusterRole. Once that is deleted, the garbage collector deletes the webhook configurations. */
  owner?: string;
  /** For one process on a developer's machine: it stores no Secret, and unregisters everything when it stops. */
  ephemeral?: boolean;
}

/** The plugins that ought to run, which the catalog knows before the engine does. */
export interface WantedPlugins {
  /** False until the catalog has read its source. */
  readonly listed: boolean;
  /** Undefined for a plugin that is not wanted. `digest` is set while a version runs. */
  state(name: string): { phase: string; digest?: string } | undefined;
  /** Whether its spec grants admission and does not suspend it, also where that spec is refused. */
  admissionGranted(name: string): boolean;
  names(): string[];
  subscribe(listener: () => void): void;
}

export interface WebhookContext {
  /** The home cluster, and the host's namespace there. */
  cluster: Cluster;
  namespace: string;
  /** Set where the host runs in a Pod. */
  podNamespace?: string;
  /** As in the engine's options. */
  catalog: string;
  /** Without it, the plugins that the engine runs are all that there are. */
  plugins?: WantedPlugins;
  isLeader(): boolean;
  /** Called as a request begins, with a name such as `/admit/PLUGIN/HOOK`. Its result is called with the HTTP status. */
  onRequest?(webhook: string): (code: number) => void;
  log: Logger;
}
