import { type Command, Option } from "commander";
import type { InstallOptions } from "../admin/install.js";
import { wholeNumber } from "./flags.js";
import { print, rbacFlags } from "./rbac.js";

export function register(program: Command): void {
  const approval = new Option("--approval <WHAT>", "what an upgrade needs approval for (default: Deletes)");
  const mode = new Option("--admission-mode <MODE>", "Warn tries its admission rules out (default: Enforce)");
  const policy = new Option("--failure-policy <POLICY>", "for a write whose hook does not answer (default: Fail)");
  rbacFlags(program.command("install"), "the host's account (default: reconcilium-system/reconcilium)")
    .description("print all that a cluster needs to run a plugin, for `kubectl apply -f -`")
    .option(
      "--max-deletions <N>",
      "deletes past this many in ten minutes wait for approval (default: no limit)",
      wholeNumber(0, 2 ** 31 - 1),
    )
    .addOption(approval.choices(["Deletes", "Changes", "Never"]))
    .addOption(mode.choices(["Enforce", "Warn"]))
    .addOption(policy.choices(["Fail", "Ignore"]))
    .action(async (file: string, flags: InstallOptions) => {
      const { installationOf } = await import("../admin/install.js");
      print(await installationOf(file, flags));
    });
}
