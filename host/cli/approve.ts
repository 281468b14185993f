import { type Command, Option } from "commander";
import type { Listing } from "../admin/approve.js";
import { ask } from "./ask.js";
import { label } from "./flags.js";

interface Flags {
  kubeconfig?: string;
  context?: string;
  namespace?: string;
  running?: boolean;
  yes?: boolean;
  output: "text" | "json";
}

export function register(program: Command): void {
  program
    .command("approve")
    .description("list all that a plugin has waiting for approval, and approve it")
    .argument("<PLUGIN>", "the Plugin's name")
    .option("-y, --yes", "do not ask first")
    .option("--running", "the running version's held deletes, even while an upgrade is held")
    .option("--kubeconfig <PATH>", "the home cluster's kubeconfig (default: as kubectl finds it)")
    .option("--context <NAME>", "the context to use in it")
    .option("--namespace <NS>", "the host's namespace, for a host that runs with -f", label)
    .addOption(
      new Option("-o, --output <FORMAT>", "with json and no --yes, it only lists")
        .choices(["text", "json"])
        .default("text"),
    )
    .action(run);
}

async function run(plugin: string, { yes = false, output, ...flags }: Flags): Promise<void> {
  const { approve, formatListing } = await import("../admin/approve.js");
  const confirm = async (listing: Listing): Promise<boolean> => {
    if (output === "json") return yes;
    console.log(formatListing(listing));
    return yes || listing.inFile || ask("\nApprove?");
  };
  const { listing, approved } = await approve(plugin, { ...flags, confirm });
  if (output === "json") console.log(JSON.stringify({ ...listing, approved }, null, 2));
  else if (listing.inFile) {
    const annotation = `metadata:\n  annotations:\n    reconcilium.dev/approve: "${listing.token}"`;
    console.log(`\nIts host runs it from a file. To approve this, put in the Plugin there:\n\n${annotation}`);
  } else console.log(approved ? "Approved." : "Nothing was approved.");
  // A script that says --yes must not take the listing for an approval.
  if (!approved && (yes || (output === "text" && !listing.inFile))) process.exitCode = 1;
}
