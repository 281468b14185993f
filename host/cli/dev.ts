import { type Command, Option } from "commander";
import type { DevOptions } from "../author/dev/dev.js";
import { InputError } from "../base/errors.js";
import { printable } from "../base/log.js";
import { type ConnectionFlags, connectionFlags } from "./connection-flags.js";
import { account, address, repeated } from "./flags.js";
import { type WebhookFlags, webhookSettings } from "./webhook-flags.js";

type Flags = ConnectionFlags &
  WebhookFlags &
  Pick<
    DevOptions,
    "config" | "endpoint" | "endpoints" | "headersFrom" | "serviceAccount" | "saveKubeconfig" | "hostOnly"
  >;

export function register(program: Command): void {
  const save = new Option(
    "--save-kubeconfig <FILE>",
    "keep the throw-away control plane's kubeconfig here while it runs",
  );
  const hostOnly = new Option(
    "--host-only",
    "build nothing, and run the Plugins that you install on that control plane",
  );
  const command = program
    .command("dev")
    .description("run a plugin, rebuild it on save, and print what each call does")
    .argument("[dir]", "the folder that holds plugin.yaml", ".")
    .option("--config <FILE>", "a YAML or JSON file that holds the plugin's config")
    .option("--endpoint <NAME=URL>", "where an outside service is (repeatable)", repeated)
    .option("--headers-from <NAME=NS/SECRET>", "the Secret with that service's credentials (repeatable)", repeated)
    .option("--endpoints <FILE>", "all that spec.endpoints can say, such as how to sign in")
    .option("--service-account <NS/NAME>", "run it as this account, as a sign-in with no Secret needs", account)
    .option("--webhook-listen <HOST:PORT>", "serve hooks here, for an API server on another machine", address)
    .option("--webhook-url <URL>", "the https URL at which that server reaches them")
    .addOption(save.conflicts("kubeconfig"))
    .addOption(hostOnly.conflicts(["kubeconfig", "config", "endpoint", "endpoints", "headersFrom", "serviceAccount"]));
  connectionFlags(command, "a throw-away local control plane").action(dev);
}

async function dev(dir: string, { cluster, ...flags }: Flags): Promise<void> {
  if (flags.context && !flags.kubeconfig) throw new InputError("--context needs --kubeconfig: dev never looks for one");
  if (flags.webhookListen && !flags.webhookUrl) throw new InputError("--webhook-listen needs --webhook-url");
  const webhooks = webhookSettings(flags);
  const stopping = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.abort());
  const { develop } = await import("../author/dev/dev.js");
  await develop({
    ...flags,
    dir,
    clusters: cluster,
    webhooks,
    signal: stopping.signal,
    progress: (line) => console.error(printable(line)),
    print: (line) => console.log(printable(line)),
  });
}
