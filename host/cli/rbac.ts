import type { Command } from "commander";
import { printable } from "../base/log.js";
import type { Printed, RbacOptions } from "../admin/rbac/rbac.js";
import { account, label, registries, repeated } from "./flags.js";

/** `install` takes these too. */
export function rbacFlags(command: Command, hostAccountHelp: string): Command {
  return command
    .argument("<FILE|REF>", "a module, a bundled plugin's name, a registry's reference, or a file of Plugin documents")
    .option("--name <NAME>", "the Plugin's name (default: the document's, else the module's)", label)
    .option("--service-account <NS/NAME>", "the plugin's account (default: the document's, else default/NAME)", account)
    .option("--host-account <NS/NAME>", hostAccountHelp, account)
    .option("--config <FILE>", "the plugin's config, in YAML or JSON")
    .option("--set <KEY=VALUE>", "one value of the config (repeatable)", repeated)
    .option("--endpoint <NAME=URL>", "where an outside service is (repeatable)", repeated)
    .option("--headers-from <NAME=NS/SECRET>", "the Secret with that service's credentials (repeatable)", repeated)
    .option("--endpoints <FILE>", "all that spec.endpoints can say, such as how to sign in")
    .option("--skip-crds", "leave the module's CRDs to someone else")
    .option("--cluster <NAME>", "print what that connection's account needs, on that cluster")
    .option("--executors", "its plans name executors, which the host must be able to check")
    .option(
      "--bind <ROLE>",
      "let it bind this ClusterRole, or Role/NAME, without holding its rights (repeatable)",
      repeated,
    )
    .option("--crd <FILE>", "learn plurals and subresources from these CRDs (repeatable)", repeated)
    .option("--kubeconfig <PATH>", "learn them from this cluster")
    .option("--context <NAME>", "the kubeconfig's context")
    .option("--trust-key <FILE>", "insist on a cosign signature by this key (repeatable)", repeated)
    .option("--plain-http <HOST[:PORT]>", "a registry that has no TLS (repeatable)", registries);
}

export function print({ yaml, notes }: Printed): void {
  for (const note of notes) console.error(`note: ${printable(note)}`);
  process.stdout.write(yaml);
}

export function register(program: Command): void {
  rbacFlags(program.command("rbac"), "also print what the host's account needs for this plugin")
    .description("print the least RBAC that a plugin needs")
    .action(async (file: string, flags: RbacOptions) => {
      const { rbacFor } = await import("../admin/rbac/rbac.js");
      print(await rbacFor(file, flags));
    });
}
