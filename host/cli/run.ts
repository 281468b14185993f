import { setFlagsFromString } from "node:v8";
import { type Command, Option } from "commander";
import { InputError, messageOf } from "../base/errors.js";
import { createLogger, LOG_LEVELS, type LogOptions } from "../base/log.js";
import type { HostOptions } from "../app/host.js";
import { tracesProtocol } from "../operate/traces/settings.js";
import { type ConnectionFlags, connectionFlags } from "./connection-flags.js";
import { address, label, port, positiveNumber, registries, repeated, wholeNumber } from "./flags.js";
import { type WebhookFlags, webhookFlags, webhookSettings } from "./webhook-flags.js";

interface Flags extends Omit<HostOptions, "log">, ConnectionFlags, WebhookFlags {
  file?: string[];
  trustKey?: string[];
  kubeApiQps?: number;
  logLevel: LogOptions["level"];
  logFormat?: LogOptions["format"];
}

const V8_FLAGS = [
  // Left alone, V8 lets garbage grow to several times the live heap, which is most of a Pod's memory.
  "--heap-growing-percent=30",
  // The host's work is spread over many functions, so deep inlining costs the compiler more than it saves.
  "--max-inlined-bytecode-size-cumulative=100",
];

export function register(program: Command): void {
  const command = connectionFlags(program.command("run"))
    .description("run the operator")
    .option("-f, --file <FILE>", "run the Plugin documents in this file, not the cluster's (repeatable)", repeated)
    .option("--namespace <NS>", "where Leases and records go (default: the Pod's own, else default)", label)
    .addOption(
      new Option("--listen <HOST:PORT>", "where /healthz, /readyz and /metrics are served")
        .argParser(address)
        .default(address("127.0.0.1:8080"), "127.0.0.1:8080"),
    )
    .option("--leader-elect", "work only while holding a Lease")
    .option("--leader-elect-name <NAME>", "the Lease's name (default: reconcilium)", label)
    .option("--leader-elect-lease-duration <SECONDS>", "how long a Lease lasts (default: 15)", wholeNumber(2, 3600))
    .option("--shards <N>", "spread objects over replicas, with one Lease a shard", wholeNumber(1, 256))
    .option(
      "--max-deletions <N>",
      "hold a plugin's deletes past this many, unless its spec.maxDeletions is set (default: no limit)",
      wholeNumber(0, 1_000_000_000),
    )
    .option("--kube-api-qps <N>", "most requests a second to each cluster (default: no limit)", positiveNumber)
    .option("--max-writes <N>", "most writes in flight to each cluster (default: 16)", wholeNumber(1, 1024))
    .option("--trust-key <FILE>", "admit only registry modules that cosign signed with this key (repeatable)", repeated)
    .option("--plain-http <HOST[:PORT]>", "a registry that has no TLS (repeatable)", registries)
    .option(
      "--cache-dir <DIR>",
      "where pulled modules, and the last good versions of -f, are kept (default: in the user's cache folder)",
    )
    .addOption(new Option("--inspect [PORT]", "serve the inspector page on loopback").preset("8081").argParser(port))
    .addOption(new Option("--log-level <LEVEL>", "the least that is logged").choices(LOG_LEVELS).default("info"))
    .addOption(
      new Option("--log-format <FORMAT>", "text on a terminal by default, else json").choices(["text", "json"]),
    );
  webhookFlags(command).action(run);
}

async function run({ file, cluster, trustKey, kubeApiQps, logLevel, logFormat, ...flags }: Flags): Promise<void> {
  if ((flags.leaderElectName ?? flags.leaderElectLeaseDuration) && !flags.leaderElect && !flags.shards) {
    // Replicas that were meant to elect a leader would all write at once.
    throw new InputError("--leader-elect-name and --leader-elect-lease-duration need --leader-elect or --shards");
  }
  const webhooks = webhookSettings(flags);
  const log = createLogger({ level: logLevel, format: logFormat });
  // A last resort: a fault in one plugin's background work must not stop the others.
  process.on("unhandledRejection", (error) => {
    log.error(`unhandled rejection: ${messageOf(error)}`, { stack: (error as Error | undefined)?.stack });
  });
  // The main thread has its limits by now. Left set, these flags would override the smaller ones of the worker threads.
  for (const limit of ["max-old-space-size", "max-semi-space-size"]) {
    const given = `${process.env.NODE_OPTIONS} ${process.execArgv}`.replaceAll("_", "-");
    if (given.includes(limit)) setFlagsFromString(`--${limit}=0`);
  }
  const stopping = new AbortController();
  const stopped = new Promise((resolve) => stopping.signal.addEventListener("abort", resolve));
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.on(signal, () => {
      if (stopping.signal.aborted) process.exit(1);
      log.info("stopping", { signal });
      stopping.abort();
    });
  }
  const { startHost } = await import("../app/host.js");
  const options = { ...flags, files: file, clusters: cluster, trustKeys: trustKey, qps: kubeApiQps, webhooks };
  try {
    const host = await startHost({
      ...options,
      traces: tracesProtocol(process.env, log),
      log,
      signal: stopping.signal,
    });
    // The address holds the token, so no log level may hide it.
    if (host.inspectorUrl) createLogger({ format: logFormat }).info("inspector", { url: host.inspectorUrl });
    // Not sooner: once a flag has changed, Node cannot use the compiled code that it ships with.
    for (const flag of V8_FLAGS) setFlagsFromString(flag);
    await stopped;
    await host.stop();
  } catch (error) {
    if (!stopping.signal.aborted || error !== stopping.signal.reason) throw error;
  }
  log.info("stopped");
}
