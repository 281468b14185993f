import type { Logger } from "../base/log.js";
import { naming } from "../catalog/load-error.js";
import type { Home } from "../catalog/module-fetcher.js";
import { HOME } from "../engine/model/plugin.js";
import { Cluster } from "../kube/cluster.js";
import { connect } from "../kube/kubeconfig.js";
import type { Metrics } from "../operate/metrics/metrics.js";

export interface NamedKubeconfig {
  name: string;
  kubeconfig: string;
  context?: string;
}

export interface ConnectionOptions {
  kubeconfig?: string;
  context?: string;
  clusters?: NamedKubeconfig[];
  namespace?: string;
  /** Asked where no namespace is given. */
  findNamespace?(home: Cluster): Promise<string | undefined>;
  qps?: number;
  maxWrites?: number;
  log: Logger;
}

/** The home cluster, and the clusters that plugins may be granted. */
export class Connections {
  readonly clusters: Cluster[] = [];
  /** Resolves once home answers. The others need not: a dead one stops only the plugins that use it. */
  readonly home: Promise<Home & { version: string }>;
  /** Resolves once the kubeconfigs have been read. */
  readonly opened: Promise<Home>;

  constructor(
    private readonly options: ConnectionOptions,
    private readonly metrics?: Metrics,
  ) {
    this.opened = this.openAll();
    this.home = this.opened.then(async (home) => ({ ...home, version: await home.cluster.ping() }));
    // The error reaches whoever awaits `home`. A bad file may end the start before anyone does.
    this.home.catch(() => {});
  }

  async close(): Promise<void> {
    await this.opened.catch(() => {});
    await Promise.all(this.clusters.map((cluster) => cluster.close()));
  }

  private async openAll(): Promise<Home> {
    const home = await this.open(HOME, this.options);
    for (const other of this.options.clusters ?? []) {
      await naming(`--cluster ${other.name}`, () => this.open(other.name, other));
    }
    const found = this.options.namespace ?? (await this.options.findNamespace?.(home.cluster));
    return { ...home, namespace: found ?? home.namespace };
  }

  private async open(name: string, { kubeconfig, context }: Partial<NamedKubeconfig>): Promise<Home> {
    const { qps, maxWrites, log, namespace } = this.options;
    const { transport, podNamespace } = await connect({ kubeconfig, context });
    const onResponse = this.metrics?.requestCounter(transport.server);
    const cluster = new Cluster(name, transport, {
      qps,
      maxWrites,
      onResponse,
      log: log.with({ cluster: name || undefined }),
    });
    this.clusters.push(cluster);
    return { cluster, namespace: namespace ?? podNamespace ?? "default", podNamespace };
  }
}
