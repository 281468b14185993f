// The host that `dev` runs, and the throw-away control plane under it.
import fs from "node:fs";
import { fileURLToPath } from "node:url";
import type { NamedKubeconfig } from "../../app/connections.js";
import { startHost, type RunningHost } from "../../app/host.js";
import { sleep, systemClock } from "../../base/clock.js";
import { readDocument } from "../../base/documents.js";
import { InputError } from "../../base/errors.js";
import { createLogger } from "../../base/log.js";
import type { Catalog } from "../../catalog/catalog.js";
import { PLUGINS } from "../../catalog/spec.js";
import { CRDS } from "../../kube/built-in-kinds.js";
import { Cluster } from "../../kube/cluster.js";
import { connect } from "../../kube/kubeconfig.js";
import { isLoopback } from "../../kube/proxies.js";
import { startControlPlane } from "../../testenv/control-plane/control-plane.js";
import type { WebhookSettings } from "../../webhooks/options.js";
import { printer } from "./output.js";

export interface DevHostOptions {
  /** Without one, a throw-away control plane stands in for every cluster. */
  kubeconfig?: string;
  context?: string;
  clusters?: NamedKubeconfig[];
  /** Where to keep the throw-away control plane's kubeconfig while it runs. */
  saveKubeconfig?: string;
  /** Run the control plane's Plugin resources, and not a folder. */
  hostOnly?: boolean;
  /** Needed only where the API server is not on this machine. */
  webhooks?: Pick<WebhookSettings, "listen" | "url">;
  signal: AbortSignal;
  progress(line: string): void;
  print(line: string): void;
}

const PLUGIN_CRD = fileURLToPath(new URL("../../catalog/crd.yaml", import.meta.url));
const POLL_MS = 50;

async function installPluginCrd(kubeconfig: string, signal: AbortSignal): Promise<void> {
  const cluster = new Cluster("", (await connect({ kubeconfig })).transport);
  try {
    await cluster.request({ method: "POST", resource: CRDS, body: (await readDocument(PLUGIN_CRD)).value, signal });
    while (cluster.discovery.lookup(PLUGINS.apiVersion, PLUGINS.kind).state !== "served") {
      await sleep(systemClock, POLL_MS);
      signal.throwIfAborted();
      await cluster.discovery.refresh();
    }
  } finally {
    await cluster.close();
  }
}

/** A server elsewhere could not reach the default listener, and would then refuse every write that a hook is for. */
async function defaultWebhooks(kubeconfig: string, context?: string): Promise<DevHostOptions["webhooks"]> {
  const { transport } = await connect({ kubeconfig, context });
  await transport.close();
  return isLoopback(new URL(transport.server)) ? { listen: { host: "127.0.0.1", port: 0 } } : undefined;
}

function reportStates(catalog: Catalog, progress: (line: string) => void): void {
  const said = new Map<string, string>();
  catalog.subscribe((name) => {
    const state = catalog.state(name);
    if (!state || state.phase === "Loading") return;
    const line =
      state.phase === "Ready" ? `running ${name} (${state.digest?.slice(0, 19)})` : `${name}: ${state.message}`;
    if (line !== said.get(name)) progress(line);
    said.set(name, line);
  });
}

export class DevHost {
  running: RunningHost | undefined;
  private readonly closers: (() => unknown)[] = [];

  constructor(private readonly options: DevHostOptions) {
    const file = options.saveKubeconfig;
    if (file && fs.existsSync(file)) throw new InputError(`--save-kubeconfig replaces no file, and ${file} exists`);
  }

  /** `wanted` names the clusters that the plugin uses. */
  async start(wanted: string[] = []): Promise<RunningHost> {
    const { context, hostOnly, signal, progress, print } = this.options;
    let { kubeconfig, clusters = [] } = this.options;
    if (kubeconfig === undefined) {
      const local = (kubeconfig = await this.startControlPlane());
      const missing = wanted.filter((name) => !clusters.some((given) => given.name === name));
      clusters = [...clusters, ...missing.map((name) => ({ name, kubeconfig: local }))];
    }
    const webhooks = this.options.webhooks ?? (await defaultWebhooks(kubeconfig, context));
    const host = await startHost({
      kubeconfig,
      context,
      clusters,
      plugins: hostOnly ? undefined : [],
      webhooks: webhooks && { ...webhooks, ephemeral: true },
      inspect: 0,
      observers: [printer(print)],
      log: createLogger({ level: "error", format: "text" }),
      signal,
    });
    this.closers.push(() => host.stop());
    progress(`inspector: ${host.inspectorUrl}`);
    reportStates(host.catalog, progress);
    return (this.running = host);
  }

  async stop(): Promise<void> {
    for (const close of this.closers.toReversed()) await close();
  }

  /** Gives its kubeconfig. */
  private async startControlPlane(): Promise<string> {
    const { saveKubeconfig: saved, hostOnly, signal, progress } = this.options;
    progress("starting a throw-away control plane");
    const plane = await startControlPlane({ controllerManager: true, progress });
    this.closers.push(() => plane.stop());
    if (hostOnly) await installPluginCrd(plane.kubeconfig, signal);
    if (saved) {
      fs.writeFileSync(saved, fs.readFileSync(plane.kubeconfig), { flag: "wx", mode: 0o600 });
      this.closers.push(() => fs.rmSync(saved, { force: true }));
    }
    progress(
      `to use it: ${plane.binaries.kubectl ?? "kubectl"} --kubeconfig ${saved ?? plane.kubeconfig} get namespaces`,
    );
    return plane.kubeconfig;
  }
}
